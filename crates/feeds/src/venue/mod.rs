//! One interface to every exchange's public data.

mod bars;
mod exchange;
mod funding;
mod listings;
mod records;
mod source;

// A new exchange is named here, and nowhere else. The first that answers is preferred.
mod binance;
mod kraken;
exchange::venues!(Binance: binance, Kraken: kraken);

/// The allowlist: every request that Paperfloor can send to an exchange.
pub mod services {
    pub use super::{binance::services::*, exchange::EXCHANGES};
}

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use paperfloor_core::{Code, Fault, Interval, Market, Problem, Quantity, Symbol, Time};
use parking_lot::Mutex;
pub use records::*;
pub(crate) use source::Decimal;
pub use source::FAMILY_UNAVAILABLE;

use self::{
    listings::Listings,
    source::{ByNative, NOT_OFFERED, Source},
};
use crate::{Guard, Service, guard::Socket, problems::REFUSED};

const BAD_PERIOD: Problem = Code::INVALID_ARGUMENT
    .problem("Statistics are not published for this period.", "Use one of `allowed`.");

const PERIODS: [&str; 9] = ["5m", "15m", "30m", "1h", "2h", "4h", "6h", "12h", "1d"];
/// Statistics are kept for 30 days. A request that starts on the very edge is refused.
const STATISTICS_KEPT: Interval = Interval::HOUR.times(30 * 24 - 1);

/// Refuses a period for which no statistics are published.
pub fn check_period(period: Interval) -> Result<(), Fault> {
    let known = PERIODS.contains(&&*period.to_string());
    known.then_some(()).ok_or_else(|| BAD_PERIOD.at("interval").with("allowed", PERIODS))
}

/// One market of one exchange, as of one reading of the exchange's own clock. Connect again for
/// a later time. Threads may share it.
pub struct Venue {
    name: VenueName,
    market: Market,
    now: Time,
    guard: Guard,
    api: &'static Service,
    source: Box<dyn Source>,
    listings: Mutex<Arc<Listings>>,
}

impl Venue {
    /// Reads the server's time, in one request. This machine's clock decides nothing.
    pub fn connect(guard: &Guard, name: VenueName, market: Market) -> Result<Self, Fault> {
        let (api, source) =
            (name.served(market)?.api, (name.exchange().open)(guard.clone(), market));
        let (now, guard) = (source.time()?, guard.clone());
        guard.set_clock(api, now)?;
        Ok(Self { name, market, now, guard, api, source, listings: Mutex::default() })
    }

    /// The first venue that answers for this market. Where none does, the fault is the first
    /// one's, with what each said under `venues`.
    pub fn first_answering(guard: &Guard, market: Market) -> Result<Self, Fault> {
        let (mut first, mut codes) = (None, BTreeMap::new());
        for name in VenueName::with_market(market) {
            match Self::connect(guard, name, market) {
                Ok(venue) => return Ok(venue),
                Err(fault) => {
                    codes.insert(name.to_string(), fault.code().name);
                    first.get_or_insert(fault);
                }
            }
        }
        Err(first.expect("some venue has each market").with("venues", codes))
    }

    pub fn name(&self) -> VenueName {
        self.name
    }

    pub fn market(&self) -> Market {
        self.market
    }

    /// The server's time at connection.
    pub fn now(&self) -> Time {
        self.now
    }

    /// The families that this venue and market offer.
    pub fn families(&self) -> &'static [Family] {
        self.source.families()
    }

    /// The best `levels` of each side, up to 1,000.
    pub fn depth(&self, symbol: &Symbol, levels: usize) -> Result<Depth, Fault> {
        self.source.depth(&self.listing(symbol)?, levels.min(1000), self.now)
    }

    /// One symbol's, or without one every symbol's in a single request. So are the next two.
    pub fn book_tickers(&self, symbol: Option<&Symbol>) -> BySymbol<BookTicker> {
        self.by_symbol(symbol, |listing| self.source.book_tickers(listing))
    }

    pub fn day_tickers(&self, symbol: Option<&Symbol>) -> BySymbol<DayTicker> {
        self.by_symbol(symbol, |listing| self.source.day_tickers(listing))
    }

    pub fn premium_indexes(&self, symbol: Option<&Symbol>) -> BySymbol<PremiumIndex> {
        self.require(Family::PremiumIndex)?;
        self.by_symbol(symbol, |listing| self.source.premium_indexes(listing, self.now))
    }

    /// In the base asset.
    pub fn open_interest(&self, symbol: &Symbol) -> Result<Quantity, Fault> {
        self.require(Family::OpenInterest)?;
        self.source.open_interest(&self.listing(symbol)?)
    }

    /// The finished periods that are stamped inside `span`, as far back as the venue keeps them.
    pub fn samples(
        &self,
        symbol: &Symbol,
        statistic: Statistic,
        period: Interval,
        span: Range<Time>,
    ) -> Result<Vec<Sample>, Fault> {
        self.require(statistic.family())?;
        check_period(period)?;
        let listing = self.listing(symbol)?;
        let mut start = span.start.max(self.now - STATISTICS_KEPT).ceil(period);
        let end = span.end.min(self.now + Interval::SECOND);
        let mut samples = Vec::new();
        while start < end {
            let window = start..end.min(start + period.times(500));
            let page = match self.source.samples(&listing, statistic, period, window.clone()) {
                // The top traders' ratios may want a key, which Paperfloor never has.
                Err(fault) if fault.problem() == REFUSED && fault.details()["status"] == 401 => {
                    break;
                }
                page => page?,
            };
            let inside = |one: &Sample| window.contains(&one.time) && one.known_at <= self.now;
            samples.extend(page.into_iter().filter(inside));
            start = window.end;
        }
        samples.sort_by_key(|sample| sample.time);
        samples.dedup_by_key(|sample| sample.time);
        Ok(samples)
    }

    pub fn require(&self, family: Family) -> Result<(), Fault> {
        if self.families().contains(&family) {
            return Ok(());
        }
        Err(NOT_OFFERED.with("family", family).with("venue", self.name).with("market", self.market))
    }

    pub(crate) fn subscribe(&self, listings: &[Listing]) -> Result<Socket, Fault> {
        let (request, subscription) = self.source.stream(listings);
        self.guard.subscribe(&request, &subscription)
    }

    pub(crate) fn stream_time(&self, message: &str) -> Option<(String, Time)> {
        self.source.stream_time(message)
    }

    fn by_symbol<T>(
        &self,
        symbol: Option<&Symbol>,
        read: impl FnOnce(Option<&Listing>) -> ByNative<T>,
    ) -> BySymbol<T> {
        let one = symbol.map(|symbol| self.listing(symbol)).transpose()?;
        let mut rows: BTreeMap<_, _> = read(one.as_ref())?.into_iter().collect();
        let listings = one.map_or_else(|| self.listings(), |one| Ok(vec![one]))?;
        let named = |listing: Listing| Some((listing.symbol, rows.remove(&listing.native)?));
        Ok(listings.into_iter().filter_map(named).collect())
    }
}

/// A symbol of which the venue has nothing to say is left out.
pub type BySymbol<T> = Result<BTreeMap<Symbol, T>, Fault>;
