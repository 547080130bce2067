//! Kraken Futures' linear perpetuals.
//!
//! They are priced in dollars. Each takes the name of its Binance twin, `BTCUSDT` for
//! `PF_XBTUSD`, so that one strategy or prompt runs on either venue.

use std::time::Duration;

use paperfloor_core::{
    Bar, Bracket, Fault, FundingEvent, Instrument, Interval, Market, Price, Quantity, Rate, SCALE,
    Symbol, Time,
};
use paperfloor_data::stacked;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    exchange::{CONNECTIONS, Exchange, Served, exchange},
    records::*,
    source::*,
};
use crate::{Guard, Pool, Request, Route, Service};

pub(super) static EXCHANGE: Exchange = Exchange {
    markets: &[Served { market: Market::Perp, api: &KRAKEN, stream: &KRAKEN_STREAM }],
    domains: &["kraken.com", "cryptofacilities.com"],
    intervals: &["1m", "5m", "15m", "30m", "1h", "4h", "12h", "1d"],
    priced_in_usd: Some(
        "Kraken's perpetuals are priced in US dollars: BTCUSDT stands for PF_XBTUSD.",
    ),
    open: |guard, _| Box::new(Kraken { guard, tickers: Mutex::default() }),
};

/// Kraken publishes no limit for its public reads, so this one is ours.
const CALLS: Pool = Pool { name: "calls", limit: 600, window: Duration::from_secs(60) };

static KRAKEN: Service = exchange(Service::new(
    "kraken",
    "PAPERFLOOR_KRAKEN_URL",
    "https://futures.kraken.com",
    &[
        Route::get("/derivatives/api/v3/instruments|tickers", &[]).in_pool(CALLS),
        Route::get("/derivatives/api/v3/tickers/*", &[]).in_pool(CALLS),
        Route::get("/derivatives/api/v3/orderbook|historical-funding-rates", &["symbol"])
            .in_pool(CALLS),
        Route::get("/api/charts/v1/trade|mark/*/*", &["from", "to"]).in_pool(CALLS),
    ],
));

static KRAKEN_STREAM: Service = exchange(Service::new(
    "kraken_stream",
    "PAPERFLOOR_KRAKEN_STREAM_URL",
    "wss://futures.kraken.com",
    &[Route::get("/ws/v1", &[]).in_pool(CONNECTIONS)],
));

struct Kraken {
    guard: Guard,
    /// One reply holds four families for every symbol, so it is asked for once.
    tickers: Mutex<Vec<Ticker>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    server_time: Time,
    #[serde(default)]
    instruments: Vec<Contract>,
    #[serde(default)]
    tickers: Vec<Ticker>,
    order_book: Option<Sides>,
    #[serde(default)]
    rates: Vec<HourlyRate>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contract {
    symbol: String,
    tradeable: bool,
    tick_size: Option<Decimal>,
    /// The decimal places of a size; negative for lots of ten or more.
    contract_value_trade_precision: Option<i32>,
    opening_date: Option<Time>,
    #[serde(default)]
    retail_margin_levels: Vec<MarginLevel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MarginLevel {
    num_non_contract_units: Option<Decimal>,
    initial_margin: Decimal,
    maintenance_margin: Decimal,
}

/// A market that has not traded, or has no book, leaves those fields out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ticker {
    symbol: String,
    last: Option<Decimal>,
    open24h: Option<Decimal>,
    high24h: Option<Decimal>,
    low24h: Option<Decimal>,
    vol24h: Option<Decimal>,
    volume_quote: Option<Decimal>,
    bid: Option<Decimal>,
    bid_size: Option<Decimal>,
    ask: Option<Decimal>,
    ask_size: Option<Decimal>,
    mark_price: Option<Decimal>,
    index_price: Option<Decimal>,
    /// Dollars an hour on one contract, which may be far below 8 decimal places.
    funding_rate: Option<f64>,
    open_interest: Option<Decimal>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HourlyRate {
    timestamp: Time,
    relative_funding_rate: Decimal,
}

#[derive(Deserialize)]
struct Candles {
    candles: Vec<Candle>,
}

#[derive(Deserialize)]
struct Candle {
    time: Millis,
    open: Decimal,
    high: Decimal,
    low: Decimal,
    close: Decimal,
    #[serde(default)]
    volume: Decimal,
}

impl Contract {
    /// `None` for inverse and dated contracts, and for ticks finer than 8 decimal places.
    fn listing(self) -> Option<Listing> {
        let base = self.symbol.strip_prefix("PF_")?.strip_suffix("USD")?;
        let tick = self.tick_size.filter(|tick| !tick.rounded)?.price().ok()?;
        let places =
            self.contract_value_trade_precision.filter(|places| (-9..=8).contains(places))?;
        let name = format!("{}USDT", if base == "XBT" { "BTC" } else { base });
        let symbol: Symbol = name.parse().ok()?;
        let mut instrument = Instrument::assumed(symbol.clone(), Market::Perp, tick);
        instrument.step_size = Quantity::from_units(10_i128.pow((8 - places) as u32));
        if let Some(brackets) = brackets(&self.retail_margin_levels).filter(|all| !all.is_empty()) {
            instrument.brackets = brackets;
        }
        instrument.validate().ok()?;
        Some(Listing {
            symbol,
            quote: "USD".into(),
            status: if self.tradeable { Status::Trading } else { Status::Delisted },
            listed_at: self.opening_date,
            delisted_at: None,
            instrument,
            native: self.symbol,
        })
    }
}

/// A level names the notional at which it starts, so its cap is the start of the next.
fn brackets(levels: &[MarginLevel]) -> Option<Vec<Bracket>> {
    let start = |level: &MarginLevel| Some(level.num_non_contract_units?.money());
    let mut brackets: Vec<Bracket> = Vec::new();
    for (at, level) in levels.iter().enumerate() {
        let leverage = SCALE.checked_div(level.initial_margin.rate().ok()?.units())?;
        let bracket = Bracket {
            cap: levels.get(at + 1).map_or(Some(Bracket::ASSUMED.cap), start)?,
            max_leverage: Rate::whole(leverage),
            maintenance_rate: level.maintenance_margin.rate().ok()?,
            ..Bracket::ASSUMED
        };
        brackets.push(stacked(brackets.last(), bracket));
    }
    Some(brackets)
}

impl Kraken {
    fn get(&self, route: &str, listing: Option<&Listing>) -> Result<Reply, Fault> {
        let request = Request::get(&KRAKEN, format!("/derivatives/api/v3/{route}"));
        self.guard.json(&request.query_if("symbol", listing.map(|listing| &listing.native)))
    }

    fn tickers<T>(
        &self,
        listing: Option<&Listing>,
        read: impl Fn(&Ticker) -> Option<T>,
    ) -> ByNative<T> {
        let mut tickers = self.tickers.lock();
        if tickers.is_empty() {
            *tickers = self.get("tickers", None)?.tickers;
        }
        let wanted = |ticker: &&Ticker| listing.is_none_or(|one| one.native == ticker.symbol);
        let rows = tickers.iter().filter(wanted);
        Ok(rows.filter_map(|ticker| Some((ticker.symbol.clone(), read(ticker)?))).collect())
    }
}

fn price(field: Option<Decimal>) -> Option<Price> {
    field?.price().ok().filter(|price| *price > Price::ZERO)
}

impl Source for Kraken {
    fn families(&self) -> &'static [Family] {
        &Family::ALL[..7]
    }

    fn page_rows(&self) -> usize {
        2000
    }

    /// There is no route for the time, but every reply carries it, and this one is small.
    fn time(&self) -> Result<Time, Fault> {
        Ok(self.get("tickers/PF_XBTUSD", None)?.server_time)
    }

    fn listings(&self) -> Result<Vec<Listing>, Fault> {
        let contracts = self.get("instruments", None)?.instruments;
        Ok(contracts.into_iter().filter_map(Contract::listing).collect())
    }

    fn bars(
        &self,
        listing: &Listing,
        kind: BarKind,
        interval: Interval,
        page: Page,
    ) -> Result<Vec<Bar>, Fault> {
        let (from, to) = match page {
            Page::Window(start, rows) => {
                (Some(start), Some(start + interval.times(rows as i64 - 1)))
            }
            Page::Onward(start, _) => (Some(start), None),
            Page::Newest => (None, None),
        };
        let seconds = |time: Option<Time>| time.map(|time| time.millis() / 1000);
        let ticks = if kind == BarKind::Mark { "mark" } else { "trade" };
        let request =
            Request::get(&KRAKEN, format!("/api/charts/v1/{ticks}/{}/{interval}", listing.native));
        let request = request.query_if("from", seconds(from)).query_if("to", seconds(to));
        let convert =
            |one: Candle| bar(one.time, [one.open, one.high, one.low, one.close], one.volume, kind);
        self.guard.json::<Candles>(&request)?.candles.into_iter().map(convert).collect()
    }

    /// A rate is stamped with the start of its hour, and is settled at the end.
    fn funding(
        &self,
        listing: &Listing,
        start: Option<Time>,
        _limit: usize,
        now: Time,
    ) -> Result<Vec<FundingEvent>, Fault> {
        let event = |row: &HourlyRate| {
            Ok(FundingEvent::new(
                row.timestamp + Interval::HOUR,
                row.relative_funding_rate.rate()?,
                None,
            ))
        };
        let rates = self.get("historical-funding-rates", Some(listing))?.rates;
        let mut events = rates.iter().map(event).collect::<Result<Vec<_>, Fault>>()?;
        events.retain(|event| start.is_none_or(|start| start <= event.time) && event.time <= now);
        Ok(events)
    }

    fn funding_interval(&self, _listing: &Listing) -> Result<Interval, Fault> {
        Ok(Interval::HOUR)
    }

    fn funds_every_hour(&self) -> bool {
        true
    }

    fn depth(&self, listing: &Listing, levels: usize, _now: Time) -> Result<Depth, Fault> {
        let reply = self.get("orderbook", Some(listing))?;
        reply.order_book.ok_or_else(|| bad_reply("no book"))?.depth(levels, reply.server_time)
    }

    fn book_tickers(&self, listing: Option<&Listing>) -> ByNative<BookTicker> {
        self.tickers(listing, |ticker| {
            let (bid_size, ask_size) = (ticker.bid_size?.quantity(), ticker.ask_size?.quantity());
            Some(BookTicker {
                bid: price(ticker.bid)?,
                bid_size,
                ask: price(ticker.ask)?,
                ask_size,
            })
        })
    }

    fn day_tickers(&self, listing: Option<&Listing>) -> ByNative<DayTicker> {
        self.tickers(listing, |ticker| {
            Some(DayTicker {
                last: price(ticker.last)?,
                open: price(ticker.open24h)?,
                high: price(ticker.high24h)?,
                low: price(ticker.low24h)?,
                volume: ticker.vol24h?.quantity(),
                quote_volume: ticker.volume_quote?.money(),
            })
        })
    }

    fn premium_indexes(&self, listing: Option<&Listing>, now: Time) -> ByNative<PremiumIndex> {
        self.tickers(listing, |ticker| {
            let index = price(ticker.index_price)?;
            // A float serves here because this estimate is only shown, and never charged.
            let rate = (ticker.funding_rate? / index.to_f64() * SCALE as f64).round();
            Some(PremiumIndex {
                mark: price(ticker.mark_price)?,
                index,
                next_funding_rate: Rate::checked(rate as i128).ok()?,
                next_funding_time: now.floor(Interval::HOUR) + Interval::HOUR,
            })
        })
    }

    fn open_interest(&self, listing: &Listing) -> Result<Quantity, Fault> {
        let mut rows = self.tickers(Some(listing), |ticker| ticker.open_interest)?;
        Ok(rows.pop().ok_or_else(|| bad_reply("no open interest"))?.1.quantity())
    }

    /// Kraken documents no candle feed, so its ticker serves as the clock.
    fn stream(&self, listings: &[Listing]) -> (Request, String) {
        let products: Vec<_> = listings.iter().map(|listing| &listing.native).collect();
        let subscription = json!({"event": "subscribe", "feed": "ticker", "product_ids": products});
        (Request::get(&KRAKEN_STREAM, "/ws/v1"), subscription.to_string())
    }

    fn stream_time(&self, message: &str) -> Option<(String, Time)> {
        let message: Value = serde_json::from_str(message).ok()?;
        Some((message["product_id"].as_str()?.into(), Millis::from(message["time"].as_i64()?).0))
    }
}
