//! One family of one symbol, or every family of a few.

use paperfloor_core::{Fault, Interval, Market, Symbol};
use paperfloor_feeds::{Family, Venue, check_period, in_parallel};
use paperfloor_floor::FloorView;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Place, PublicRead,
    families::{Extent, Families, Found, Reader},
    from_floor, from_venue,
    replay::Replay,
};
use crate::Reply;

const DEFAULT_PERIOD: Interval = Interval::MINUTE.times(5);

/// Read one family of public data for a symbol: bars, the book, tickers, funding, the premium,
/// open interest, long/short ratios or taker volume. A replay floor answers from its own data, or
/// says that the family is missing.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketRead {
    symbol: Symbol,
    family: Family,
    /// The newest rows, or the best levels of each side. Default 20.
    #[schemars(range(min = 1, max = 1000))]
    limit: Option<u32>,
    /// Of bars and statistics. Default: 5m, or for a replay floor's bars its own.
    interval: Option<Interval>,
    #[serde(flatten)]
    place: Place,
}

public_read!(MarketRead, "market read", r#"{"symbol": "BTCUSDT", "family": "klines", "limit": 5}"#);

impl PublicRead for MarketRead {
    type Found = Families;

    fn asks(&self) -> (&[Symbol], Place) {
        (std::slice::from_ref(&self.symbol), self.place)
    }

    fn of_floor(&self, view: &FloorView) -> Result<Reply<Families>, Fault> {
        let replay = Replay { view, market: self.place.market };
        Ok(from_floor(view, self.read(&replay, replay.market_of(&self.symbol)?)?))
    }

    fn of_venue(&self, venue: &Venue) -> Result<Reply<Families>, Fault> {
        Ok(from_venue(venue, self.read(venue, venue.market())?))
    }
}

impl MarketRead {
    fn read(&self, reader: &dyn Reader, market: Market) -> Result<Families, Fault> {
        let (period, rows) =
            (self.interval.unwrap_or(DEFAULT_PERIOD), self.limit.unwrap_or(20) as usize);
        if self.family >= Family::OpenInterestHistory {
            check_period(period)?;
        }
        let extent = Extent { interval: self.interval, period, rows, levels: rows };
        let found = reader.read(&self.symbol, self.family, extent)?;
        Ok(Families::one(self.symbol.clone(), market, found))
    }
}

/// Read all ten families for up to five symbols. Those that cannot be had are named in `missing`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketBundle {
    #[schemars(length(min = 1, max = 5))]
    symbols: Vec<Symbol>,
    /// Default: all.
    #[schemars(length(min = 1, max = 10))]
    families: Option<Vec<Family>>,
    /// The newest rows of each list. Default: 12 for one symbol, and fewer for more.
    #[schemars(range(min = 1, max = 500))]
    limit: Option<u32>,
    /// Levels of each side of the book. Default 5.
    #[schemars(range(min = 1, max = 1000))]
    levels: Option<u32>,
    /// Of bars. Default: `period`, or a replay floor's own.
    interval: Option<Interval>,
    /// Of open interest, ratios and taker volume. Default 5m.
    period: Option<Interval>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize, JsonSchema)]
pub struct Bundles {
    bundles: Vec<Families>,
}

public_read!(
    MarketBundle,
    "market bundle",
    r#"{"symbols": ["BTCUSDT", "ETHUSDT"]}"#,
    "market-bundle"
);

impl PublicRead for MarketBundle {
    type Found = Bundles;

    fn asks(&self) -> (&[Symbol], Place) {
        (&self.symbols, self.place)
    }

    fn of_floor(&self, view: &FloorView) -> Result<Reply<Bundles>, Fault> {
        let replay = Replay { view, market: self.place.market };
        Ok(from_floor(view, self.gather(&replay, |symbol| replay.market_of(symbol))?))
    }

    fn of_venue(&self, venue: &Venue) -> Result<Reply<Bundles>, Fault> {
        let market_of = |symbol: &Symbol| venue.listing(symbol).map(|_| venue.market());
        Ok(from_venue(venue, self.gather(venue, market_of)?))
    }
}

impl MarketBundle {
    /// `market_of` refuses an unknown symbol, which must not pass for ten missing families.
    fn gather(
        &self,
        reader: &dyn Reader,
        market_of: impl Fn(&Symbol) -> Result<Market, Fault>,
    ) -> Result<Bundles, Fault> {
        let period = self.period.unwrap_or(DEFAULT_PERIOD);
        check_period(period).map_err(|fault| fault.at("period"))?;
        // These keep the reply under 8 KB.
        let (rows, levels) = [(12, 5), (6, 5), (3, 5), (1, 5), (1, 2)][self.symbols.len() - 1];
        let (rows, levels) =
            (self.limit.unwrap_or(rows) as usize, self.levels.unwrap_or(levels) as usize);
        let extent = Extent { interval: self.interval, period, rows, levels };
        let empty = |symbol: &Symbol| {
            let market = market_of(symbol).map_err(|fault| fault.at("symbols"))?;
            Ok(Families::one(symbol.clone(), market, Found::default()))
        };
        let mut bundles = self.symbols.iter().map(empty).collect::<Result<Vec<_>, Fault>>()?;
        let families = Family::ALL
            .into_iter()
            .filter(|it| self.families.as_ref().is_none_or(|own| own.contains(it)));
        let wanted: Vec<_> =
            families.flat_map(|family| (0..bundles.len()).map(move |at| (at, family))).collect();
        let read =
            in_parallel(&wanted, |&(at, family)| reader.read(&self.symbols[at], family, extent));
        for ((at, family), result) in wanted.into_iter().zip(read) {
            bundles[at].add(family, result);
        }
        Ok(Bundles { bundles })
    }
}
