//! What each exchange's adapter provides: single requests, decoded and nothing more.

use std::{ops::Range, str::FromStr};

use paperfloor_core::{
    Bar, Book, Code, Fault, FundingEvent, Interval, Kind, Money, NumberError, Parsed, Price,
    Problem, Quantity, Rate, Time, deserialize_text, parse_units,
};
use serde::{Deserialize, Deserializer};

use super::records::*;
use crate::{Request, problems::BAD_REPLY};

pub const FAMILY_UNAVAILABLE: Code = Code::new("family_unavailable", Kind::NotFound);
pub(super) const NOT_OFFERED: Problem = FAMILY_UNAVAILABLE.problem(
    "This venue and market do not offer that family of data.",
    "Leave it out, or read it from Binance's perpetuals.",
);

/// Which bars to ask for.
#[derive(Clone, Copy)]
pub(crate) enum Page {
    /// So many from this time. The reply may stop where that many would.
    Window(Time, usize),
    /// The first ones that exist from this time, however much later they are.
    Onward(Time, usize),
    /// A reply that ends with the newest bar.
    Newest,
}

/// Rows by the venue's own name for their symbol.
pub(super) type ByNative<T> = Result<Vec<(String, T)>, Fault>;

pub(crate) trait Source: Send + Sync {
    fn families(&self) -> &'static [Family];

    fn page_rows(&self) -> usize;

    fn time(&self) -> Result<Time, Fault>;
    fn listings(&self) -> Result<Vec<Listing>, Fault>;
    fn bars(
        &self,
        listing: &Listing,
        kind: BarKind,
        interval: Interval,
        page: Page,
    ) -> Result<Vec<Bar>, Fault>;

    /// The first events from `start`, or the newest. Oldest first, and one for each time.
    fn funding(
        &self,
        listing: &Listing,
        start: Option<Time>,
        limit: usize,
        now: Time,
    ) -> Result<Vec<FundingEvent>, Fault>;
    /// The time between events as it is set at this moment.
    fn funding_interval(&self, listing: &Listing) -> Result<Interval, Fault>;
    /// Whether there is an event on every hour, and at no other time.
    fn funds_every_hour(&self) -> bool;

    fn depth(&self, listing: &Listing, levels: usize, now: Time) -> Result<Depth, Fault>;
    // Without a listing these three give every symbol, in one request.
    fn book_tickers(&self, listing: Option<&Listing>) -> ByNative<BookTicker>;
    fn day_tickers(&self, listing: Option<&Listing>) -> ByNative<DayTicker>;
    fn premium_indexes(&self, listing: Option<&Listing>, now: Time) -> ByNative<PremiumIndex>;
    fn open_interest(&self, listing: &Listing) -> Result<Quantity, Fault>;

    /// At most 500 periods.
    fn samples(
        &self,
        _listing: &Listing,
        statistic: Statistic,
        _period: Interval,
        _span: Range<Time>,
    ) -> Result<Vec<Sample>, Fault> {
        Err(NOT_OFFERED.with("family", statistic.family()))
    }

    /// The socket to open, and the message that subscribes to these symbols.
    fn stream(&self, listings: &[Listing]) -> (Request, String);
    /// The stream that a message belongs to, and a time that its market has reached.
    fn stream_time(&self, message: &str) -> Option<(String, Time)>;
}

/// A string or a number from a venue, rounded to 8 places. An empty string is zero.
#[derive(Clone, Copy, Default)]
pub(crate) struct Decimal {
    units: i128,
    pub rounded: bool,
}

impl FromStr for Decimal {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        let text = if text.is_empty() { "0" } else { text };
        let Parsed { units, rounded } = parse_units(text.as_bytes())?;
        Quantity::checked(units).map(|_| Self { units, rounded })
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        deserialize_text(input)
    }
}

impl Decimal {
    pub fn price(self) -> Result<Price, Fault> {
        Price::checked(self.units).map_err(|_| bad_reply("a price out of range"))
    }

    pub fn rate(self) -> Result<Rate, Fault> {
        Rate::checked(self.units).map_err(|_| bad_reply("a rate out of range"))
    }

    pub fn quantity(self) -> Quantity {
        Quantity::from_units(self.units)
    }

    pub fn money(self) -> Money {
        Money::from_units(self.units)
    }
}

/// A time in milliseconds from a venue. Arithmetic on it cannot overflow.
#[derive(Clone, Copy, Deserialize)]
#[serde(from = "i64")]
pub(super) struct Millis(pub Time);

impl From<i64> for Millis {
    fn from(millis: i64) -> Self {
        Self(Time::from_millis(millis).clamp(Time::EARLIEST, Time::NEVER))
    }
}

pub(super) fn bad_reply(cause: &'static str) -> Fault {
    BAD_REPLY.with("cause", cause)
}

pub(super) fn bar(
    time: Millis,
    [open, high, low, close]: [Decimal; 4],
    volume: Decimal,
    kind: BarKind,
) -> Result<Bar, Fault> {
    let (open, high, low, close) = (open.price()?, high.price()?, low.price()?, close.price()?);
    let sound = Price::ZERO < low && low <= open.min(close) && open.max(close) <= high;
    if !sound || volume.units < 0 {
        return Err(bad_reply("a bar whose prices contradict each other"));
    }
    let volume = (kind == BarKind::Trade).then(|| volume.quantity());
    Ok(Bar { time: time.0, open, high, low, close, volume })
}

#[derive(Deserialize)]
pub(super) struct Sides {
    #[serde(rename = "T")]
    time: Option<Millis>,
    bids: Vec<(Decimal, Decimal)>,
    asks: Vec<(Decimal, Decimal)>,
}

impl Sides {
    /// Sorts the sides and keeps their best `levels`. `time` serves where the reply has none.
    pub fn depth(self, levels: usize, time: Time) -> Result<Depth, Fault> {
        let side = |rows: Vec<(Decimal, Decimal)>, sign: i64| {
            let rows = rows.into_iter().map(|(price, size)| Ok((price.price()?, size.quantity())));
            let mut side = rows.collect::<Result<Vec<_>, Fault>>()?;
            side.retain(|&(price, size)| price > Price::ZERO && size > Quantity::ZERO);
            side.sort_by_key(|(price, _)| price.units() * sign);
            side.truncate(levels);
            Ok::<_, Fault>(side)
        };
        let (bids, asks) = (side(self.bids, -1)?, side(self.asks, 1)?);
        if bids.first().zip(asks.first()).is_some_and(|(bid, ask)| bid.0 > ask.0) {
            return Err(bad_reply("a crossed book"));
        }
        Ok(Depth { time: self.time.map_or(time, |own| own.0), book: Book { bids, asks } })
    }
}
