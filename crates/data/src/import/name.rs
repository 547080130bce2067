//! What a file's name says of its content.

use std::path::Path;

use paperfloor_core::{Interval, Market, Symbol};

use super::FileKind;

const MONEY: [&str; 11] =
    ["USDT", "USDC", "BUSD", "FDUSD", "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD"];
const STABLECOINS: &[&str] = MONEY.split_at(4).0;
const QUOTE_COINS: [&str; 3] = ["BTC", "ETH", "BNB"];

/// As freqtrade names files, and as Binance's archive names files and folders.
const OTHER_DATA: [&str; 10] = [
    "trades",
    "aggTrades",
    "index",
    "indexPriceKlines",
    "premiumIndex",
    "premiumIndexKlines",
    "open_interest",
    "metrics",
    "bookTicker",
    "bookDepth",
];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct NameHints {
    pub symbol: Option<Symbol>,
    pub market: Option<Market>,
    /// As Kraken names its history: `XBTUSD_1440`.
    pub in_minutes: bool,
    /// As Yahoo names a coin: `BTC-USD`.
    pub dashed_pair: bool,
    pub kind: Option<FileKind>,
    pub interval: Option<Interval>,
    /// freqtrade writes every kind as time, open, high, low, close and volume; a funding rate is
    /// the open.
    pub freqtrade: bool,
    /// Such as trades or index prices, which lie beside bars and must not pass for them.
    pub other_data: bool,
}

impl NameHints {
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, extension) = name.split_once('.').unwrap_or((&name, ""));
        let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).collect();
        let says = |word: &str| words.iter().any(|own| own.eq_ignore_ascii_case(word));
        // Binance's archive gives every kind of file the same name, in different folders.
        let folders: Vec<_> = path.iter().collect();
        let under = |outer: &str, inner: &[&str]| {
            folders.windows(2).any(|pair| pair[0] == outer && inner.iter().any(|i| pair[1] == *i))
        };
        let archived = |kind| under("daily", &[kind]) || under("monthly", &[kind]);

        let freqtrade = freqtrade_pair(stem, extension);
        let tradingview = tradingview_symbol(&name);
        let perp = ["futures", "perp", "perps", "perpetual", "swap", "um"].into_iter().any(says)
            || tradingview.is_some_and(|symbol| symbol.ends_with(".P"))
            || under("um", &["daily", "monthly"]);
        let spot = freqtrade.as_ref().is_some_and(|(_, spot)| *spot)
            || says("spot")
            || tradingview.is_some_and(|symbol| STABLECOINS.iter().any(|it| symbol.ends_with(it)))
            || under("spot", &["daily", "monthly"]);
        let kind = if says("funding") || says("fundingRate") {
            Some(FileKind::Funding)
        } else {
            let mark = says("mark") || says("markPrice") || archived("markPriceKlines");
            mark.then_some(FileKind::Mark)
        };
        let dashed = |word: &str| stem.split('-').skip(1).any(|part| part == word);
        let other_data = stem.starts_with("leverage_tiers_")
            || OTHER_DATA.iter().any(|word| dashed(word) || archived(word));
        Self {
            other_data,
            freqtrade: freqtrade.is_some(),
            symbol: freqtrade.map(|(symbol, _)| symbol).or_else(|| symbol_in(&words, stem)),
            market: spot.then_some(Market::Spot).or(perp.then_some(Market::Perp)),
            in_minutes: stem.split_once('_').is_some_and(|(_, rest)| rest.parse::<u16>().is_ok()),
            dashed_pair: is_dashed_pair(stem),
            kind,
            interval: words.iter().find_map(|word| word.parse().ok()),
        }
    }
}

/// `BTC_USDT-1m.json` is spot, and `BTC_USDT_USDT-1m-futures.feather` is not.
fn freqtrade_pair(stem: &str, extension: &str) -> Option<(Symbol, bool)> {
    ["json", "json.gz", "feather", "parquet"].contains(&&*extension.to_lowercase()).then_some(())?;
    let mut parts = stem.split('-');
    let assets: Vec<_> = parts.next()?.split('_').collect();
    parts.next()?.parse::<Interval>().ok()?;
    let spot = match (assets.len(), parts.next()) {
        (2, None) => true,
        (2 | 3, Some("futures" | "mark" | "funding_rate")) => false,
        _ => return None,
    };
    Some((assets[..2].concat().parse().ok()?, spot))
}

/// `BINANCE_BTCUSDT, 60.csv` is spot, and `BINANCE_BTCUSDT.P, 60.csv` is not.
fn tradingview_symbol(name: &str) -> Option<&str> {
    Some(name.split_once(", ")?.0.split_once('_')?.1)
}

/// `BTC-USD`, but not `BRK-B`.
pub fn is_dashed_pair(name: &str) -> bool {
    name.split(['-', '_', ' ']).nth(1).is_some_and(is_money) && name.contains('-')
}

pub fn is_money(asset: &str) -> bool {
    MONEY.contains(&asset)
}

/// A pair in one word (`EURUSD60`) or two (`BTC-USD`), or a name that is only a ticker (`AAPL`).
fn symbol_in(words: &[&str], stem: &str) -> Option<Symbol> {
    let words: Vec<_> = words.iter().map(|word| word.to_uppercase()).collect();
    let is_quote = |word: &str| is_money(word) || QUOTE_COINS.contains(&word);
    let joined = words.iter().enumerate().find_map(|(at, word)| {
        let pair = word.trim_end_matches(|c: char| c.is_ascii_digit());
        MONEY.iter().chain(&QUOTE_COINS).find(|quote| pair.ends_with(*quote) && !is_quote(pair))?;
        // A dated contract is not the perpetual.
        let expiry = words.get(at + 1).filter(|next| {
            next.len() == 6 && next.starts_with('2') && stem.contains(&format!("_{next}-"))
        });
        Some(expiry.map_or(pair.into(), |expiry| format!("{pair}_{expiry}")))
    });
    let split = || words.windows(2).find(|pair| is_money(&pair[1])).map(|pair| pair.concat());
    // In `prices_btc.csv` the coin is no quote, so a coin counts as one only after another coin.
    let coins = || words.windows(2).find(|p| p.iter().all(|w| is_quote(w))).map(|p| p.concat());
    let ticker = || {
        let plain = stem.len() <= 6 && stem.bytes().all(|byte| byte.is_ascii_uppercase());
        plain.then(|| stem.to_owned())
    };
    joined.or_else(split).or_else(coins).or_else(ticker)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_symbol_market_and_kind() {
        let (spot, perp, mark) = (Some(Market::Spot), Some(Market::Perp), Some(FileKind::Mark));
        let cases = [
            ("BTC_USDT-1m.json", Some("BTCUSDT"), spot, None),
            ("BTC_USDT-1m.csv", Some("BTCUSDT"), None, None),
            ("1000PEPE_USDT_USDT-8h-mark.feather", Some("1000PEPEUSDT"), None, mark),
            ("BINANCE_BTCUSDT.P, 60.csv", Some("BTCUSDT"), perp, None),
            ("BINANCE_BTCUSDT, 60.csv", Some("BTCUSDT"), spot, None),
            ("FX_EURUSD, 60.csv", Some("EURUSD"), None, None),
            ("BTCUSDT_261225-1h-2026-10.zip", Some("BTCUSDT_261225"), None, None),
            ("spot/daily/klines/ETHBTC-1h-2025-01-01.zip", Some("ETHBTC"), spot, None),
            ("um/daily/markPriceKlines/ETHUSDT-1h-2025-01-01.zip", Some("ETHUSDT"), perp, mark),
            ("eth-btc spot.csv", Some("ETHBTC"), spot, None),
            ("AAPL.csv", Some("AAPL"), None, None),
            ("prices_btc.csv", None, None, None),
            ("bars.csv", None, None, None),
        ];
        for (name, symbol, market, kind) in cases {
            let hints = NameHints::of(Path::new(name));
            let read = (hints.symbol.as_ref().map(Symbol::as_str), hints.market, hints.kind);
            assert_eq!(read, (symbol, market, kind), "{name}");
        }
    }
}
