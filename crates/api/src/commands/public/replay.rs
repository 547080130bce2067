//! The families as a replay floor's own data gives them, up to its clock.

use paperfloor_core::{Fault, Interval, Market, MarketData, MarketId, Problem, Symbol, Time};
use paperfloor_data::{Reading, SeriesKind};
use paperfloor_feeds::{FAMILY_UNAVAILABLE, Family};
use paperfloor_floor::FloorView;

use super::families::{Day, Extent, Found, Klines, Reader};
use crate::commands::market::{bars_for, coarse_bars};

const NOT_STORED: Problem = FAMILY_UNAVAILABLE.problem(
    "This floor has no stored data of that family up to its clock.",
    "History has no books or premiums. Open interest and ratios need `data fetch` with kind `statistics` before the floor is made.",
);

/// Stored statistics come every five minutes.
const STORED_PERIOD: Interval = Interval::MINUTE.times(5);

pub(super) struct Replay<'a> {
    pub view: &'a FloorView,
    pub market: Option<Market>,
}

impl Replay<'_> {
    pub fn market_of(&self, symbol: &Symbol) -> Result<Market, Fault> {
        let markets = &self.view.markets;
        Ok(markets.instrument(markets.find(symbol, self.market)?).market)
    }
}

/// The bars of the 24 hours before the clock, as one. Less than a day would pass for a day.
pub(super) fn last_day(view: &FloorView, id: MarketId) -> Result<Option<Day>, Fault> {
    let start = view.now() - Interval::DAY;
    view.with_data(id, start..view.now(), |MarketData { bars, .. }| {
        let whole = bars.interval.divides(Interval::DAY)
            && bars.time.first().is_some_and(|it| *it <= start);
        bars.between(start, view.now()).merged(start).filter(|_| whole).map(Day::of_bar)
    })
}

impl Reader for Replay<'_> {
    fn read(&self, symbol: &Symbol, family: Family, extent: Extent) -> Result<Found, Fault> {
        let (view, rows) = (self.view, extent.rows);
        let id = view.markets.find(symbol, self.market)?;
        let (data, mut found) = (view.data(id)?, Found::default());
        let missing = || NOT_STORED.at("family").with("family", family).with("symbol", symbol);
        // Open interest and account ratios are levels, so a longer period takes every nth one.
        let newest = |kind, period: Interval| {
            view.with_readings(id, kind, |all: &[Reading]| {
                let on_period = all.iter().rev().filter(|one| one.time.floor(period) == one.time);
                on_period.take(rows).map(|one| (one.known_at, one.value)).collect::<Vec<_>>()
            })
        };
        let table = |kinds: &[SeriesKind], period| {
            let columns =
                kinds.iter().map(|kind| newest(*kind, period)).collect::<Result<Vec<_>, _>>()?;
            let any = columns.iter().any(|column| !column.is_empty());
            any.then(|| Found::table(family, period, columns, rows)).ok_or_else(missing)
        };
        match family {
            Family::Klines => {
                let interval = extent.interval.unwrap_or(data.bars.interval);
                let all = Time::EARLIEST..Time::NEVER;
                let newest_first =
                    coarse_bars(bars_for(&data, interval)?, interval, all, view.now(), false);
                found.klines = Some(Klines::of(interval, newest_first, rows));
            }
            Family::DayTicker => found.day_ticker = Some(last_day(view, id)?.ok_or_else(missing)?),
            Family::FundingRate if !data.funding.is_empty() => {
                let events = data.funding[data.funding.len().saturating_sub(rows)..].iter();
                found.funding_rate = Some(events.map(|event| (event.time, event.rate)).collect());
            }
            Family::OpenInterest => {
                let last = newest(SeriesKind::OpenInterest, STORED_PERIOD)?.into_iter().next();
                let current = last.filter(|(known_at, _)| *known_at + Interval::HOUR >= view.now());
                found.open_interest = Some(current.ok_or_else(missing)?.1);
            }
            Family::OpenInterestHistory => {
                return table(
                    &[SeriesKind::OpenInterest, SeriesKind::OpenInterestValue],
                    extent.period,
                );
            }
            Family::LongShortRatios => {
                let top = [SeriesKind::TopAccountRatio, SeriesKind::TopPositionRatio];
                return table(&[SeriesKind::LongShortRatio, top[0], top[1]], extent.period);
            }
            Family::TakerBuySellVolume => return table(&[SeriesKind::TakerRatio], STORED_PERIOD),
            _ => return Err(missing()),
        }
        Ok(found)
    }
}
