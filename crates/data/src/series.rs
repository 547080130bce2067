//! What a series is, and what the catalog keeps about it.

use std::{cmp::Reverse, fmt, ops::Range};

use bytemuck::{Pod, Zeroable};
use paperfloor_core::{
    Bars, Fault, FundingEvent, Instrument, Interval, Market, Price, Quantity, SCALE, Symbol, Time,
    VenueRow,
};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ContentHash, Store};

/// The source of imported files. A fetched series has its venue's name.
pub const FILE_SOURCE: &str = "file";
/// The source of generated markets.
pub const SYNTHETIC_SOURCE: &str = "synthetic";

const GAPS_KEPT: usize = 5;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum SeriesKind {
    Bars,
    Funding,
    Mark,
    // Funding events that pay a stock's dividends. They follow from its bars and the facts.
    Dividends,
    // These are series of `VenueRow`s, each stamped with the start of its period.
    Pool,
    Lending,
    Collection,
    // The rest are series of `Reading`s.
    OpenInterest,
    OpenInterestValue,
    LongShortRatio,
    TopAccountRatio,
    TopPositionRatio,
    TakerRatio,
}

impl fmt::Display for SeriesKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// One value of open interest or of a ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Reading {
    /// The source's own stamp.
    pub time: Time,
    /// When the value could first be known. It rises with `time`.
    pub known_at: Time,
    pub value: Quantity,
}

impl Reading {
    /// The readings that could be known by `now`.
    pub fn known_by(readings: &[Self], now: Time) -> &[Self] {
        &readings[..readings.partition_point(|reading| reading.known_at <= now)]
    }
}

/// Names a series. Series of different sources are never joined.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SeriesKey {
    pub symbol: Symbol,
    pub market: Market,
    pub kind: SeriesKind,
    /// `None` for funding, which keeps no fixed timetable.
    pub interval: Option<Interval>,
    pub source: String,
}

/// A span with no rows: from the first missing one up to the next that is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gap {
    pub from: Time,
    pub to: Time,
}

/// The holes in a series.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gaps {
    pub count: u64,
    /// Rows missing from all of them together.
    pub missing: u64,
    /// Up to five, longest first.
    pub longest: Vec<Gap>,
}

impl Gaps {
    /// Finds where a whole row or more is missing. Half a row's slack allows for the long day
    /// at the end of daylight saving.
    pub fn find(times: impl Iterator<Item = Time>, interval: Interval) -> Self {
        let (mut gaps, mut expected) = (Self::default(), Time::NEVER);
        for time in times {
            let late = time.millis() - expected.millis();
            if late > interval.millis() / 2 {
                gaps.count += 1;
                gaps.missing += ((late + interval.millis() / 2) / interval.millis()) as u64;
                gaps.longest.push(Gap { from: expected, to: time });
                gaps.longest.sort_by_key(|gap| Reverse(gap.to.millis() - gap.from.millis()));
                gaps.longest.truncate(GAPS_KEPT);
            }
            expected = time + interval;
        }
        gaps
    }
}

/// A stored series, as the catalog lists it and a floor pins it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeriesInfo {
    pub key: SeriesKey,
    pub hash: ContentHash,
    pub rows: u64,
    /// The first row's time; a bar's time is its open.
    pub first: Time,
    pub last: Time,
    pub gaps: Gaps,
    /// Whether every bar opens on a multiple of its interval. Others, such as days that start at
    /// a local midnight, cannot be added up to coarser bars.
    pub aligned: bool,
    /// The largest step of which every price is a multiple; zero where there are no prices.
    pub price_grid: Price,
    pub has_volume: bool,
    /// The user's own tick, which outranks a published one.
    pub tick_size: Option<Price>,
    pub step_size: Option<Quantity>,
    /// The venue's rules, where they were fetched with the bars.
    pub published: Option<Instrument>,
}

/// The rows of any series, in rising time order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows<'a> {
    Bars(Bars<'a>),
    Funding(&'a [FundingEvent]),
    Readings(&'a [Reading]),
    Venue(SeriesKind, &'a [VenueRow]),
}

impl Rows<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::Bars(bars) => bars.len(),
            Self::Funding(events) => events.len(),
            Self::Readings(readings) => readings.len(),
            Self::Venue(_, rows) => rows.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn time(&self, row: usize) -> Time {
        match self {
            Self::Bars(bars) => bars.time[row],
            Self::Funding(events) => events[row].time,
            Self::Readings(readings) => readings[row].time,
            Self::Venue(_, rows) => rows[row].time,
        }
    }

    /// The first row at or after `time`, or the length.
    pub fn row_from(&self, time: Time) -> usize {
        match self {
            Self::Bars(bars) => bars.row_from(time),
            Self::Funding(events) => events.partition_point(|event| event.time < time),
            Self::Readings(readings) => readings.partition_point(|reading| reading.time < time),
            Self::Venue(_, rows) => rows.partition_point(|row| row.time < time),
        }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        match self {
            Self::Bars(bars) => Self::Bars(bars.slice(rows)),
            Self::Funding(events) => Self::Funding(&events[rows]),
            Self::Readings(readings) => Self::Readings(&readings[rows]),
            Self::Venue(kind, all) => Self::Venue(*kind, &all[rows]),
        }
    }

    /// The first and last rows' times; zero where there are no rows.
    pub fn first_and_last(&self) -> (Time, Time) {
        let ends = self.len().checked_sub(1).map(|last| (self.time(0), self.time(last)));
        ends.unwrap_or_default()
    }

    /// Funding has no interval, but no venue settles less often than every eight hours.
    pub fn gaps(&self, interval: Option<Interval>) -> Gaps {
        let times = (0..self.len()).map(|row| self.time(row));
        Gaps::find(times, interval.unwrap_or(Interval::HOUR.times(8)))
    }
}

impl Store {
    /// Lends a stored series' rows, whatever their kind.
    pub fn with_rows<T>(
        &self,
        series: &SeriesInfo,
        read: impl FnOnce(Rows) -> T,
    ) -> Result<T, Fault> {
        Ok(match series.key.kind {
            SeriesKind::Bars | SeriesKind::Mark => read(Rows::Bars(self.bars(series.hash)?.view())),
            SeriesKind::Funding | SeriesKind::Dividends => {
                read(Rows::Funding(self.funding(series.hash)?.view()))
            }
            kind @ (SeriesKind::Pool | SeriesKind::Lending | SeriesKind::Collection) => {
                read(Rows::Venue(kind, self.venue_rows(series.hash)?.view()))
            }
            _ => read(Rows::Readings(self.readings(series.hash)?.view())),
        })
    }

    /// Stores rows, and gives their entry for the catalog.
    pub fn put_series(&self, key: SeriesKey, rows: Rows) -> Result<SeriesInfo, Fault> {
        let put = || match rows {
            Rows::Bars(bars) => self.put_bars(bars),
            Rows::Funding(events) => self.put_funding(events),
            Rows::Readings(readings) => self.put_readings(readings),
            Rows::Venue(_, rows) => self.put_venue_rows(rows),
        };
        let bars = if let Rows::Bars(bars) = rows { Some(bars) } else { None };
        let survey = || {
            let on_grid = |bars: Bars| opens_on_grid(bars.time, bars.interval);
            (rows.gaps(key.interval), bars.is_none_or(on_grid), bars.map(price_grid))
        };
        let (hash, (gaps, aligned, price_grid)) = rayon::join(put, survey);
        let (first, last) = rows.first_and_last();
        Ok(SeriesInfo {
            key,
            hash: hash?,
            rows: rows.len() as u64,
            first,
            last,
            gaps,
            aligned,
            price_grid: price_grid.unwrap_or_default(),
            has_volume: bars.is_some_and(|bars| bars.volume.is_some()),
            tick_size: None,
            step_size: None,
            published: None,
        })
    }
}

/// Whether every time is a multiple of the interval. Only a time after a gap costs a division.
pub(crate) fn opens_on_grid(times: &[Time], interval: Interval) -> bool {
    let on_grid = |time: Time| time.floor(interval) == time;
    times.first().is_none_or(|&first| on_grid(first))
        && times.windows(2).all(|pair| pair[0] + interval == pair[1] || on_grid(pair[1]))
}

/// The largest step of which every price is a multiple.
pub fn price_grid(bars: Bars) -> Price {
    fn common_step(step: u64, units: u64) -> u64 {
        if step == 0 { units } else { common_step(units % step, step) }
    }
    let columns = [bars.open, bars.high, bars.low, bars.close].into_par_iter();
    let of_column =
        |prices: &[Price]| prices.iter().map(|p| p.units().unsigned_abs()).fold(0, common_step);
    Price::from_units(columns.map(of_column).reduce(|| 0, common_step) as i64)
}

impl SeriesInfo {
    /// From the first row's time to the last bar's close.
    pub fn span(&self) -> Range<Time> {
        self.first..self.last + self.key.interval.unwrap_or(Interval::MINUTE)
    }

    /// The finest decimal place in the prices, from 1 down to 0.00000001.
    pub fn finest_place(&self) -> Price {
        let mut place = SCALE;
        while self.price_grid.units() % place != 0 {
            place /= 10;
        }
        Price::from_units(place)
    }

    /// The milliseconds of `window` that the series covers, less its longest gaps.
    pub(crate) fn coverage(&self, window: &Range<Time>) -> i64 {
        let within = |span: Range<Time>| {
            (span.end.min(window.end).millis() - span.start.max(window.start).millis()).max(0)
        };
        let holes = self.gaps.longest.iter().map(|gap| within(gap.from..gap.to));
        within(self.span()) - holes.sum::<i64>()
    }
}
