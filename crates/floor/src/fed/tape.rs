//! The minutes that a floor has taken in for one market.
//!
//! The newest lie loose in the floor's state, and the rest in column files that are merged as they
//! pile up. So the state hardly grows, and settling reads only the minutes that are unsettled.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use paperfloor_core::{
    Bar, BarColumns, Bars, Fault, FundingEvent, Interval, MarketData, MarketId, Price, Rate, Time,
};
use paperfloor_data::{ContentHash, Store};
use serde::{Deserialize, Serialize};

use super::MINUTE;

/// More minutes than this are filed.
pub(super) const MOST_LOOSE: usize = 240;
/// This many files of like size become one.
const MERGED_AT: usize = 8;

/// Closed one-minute bars, and the funding events up to their close, in rising time order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Minutes {
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "as_rows")]
    pub bars: Vec<Bar>,
    #[serde(default, skip_serializing_if = "Vec::is_empty", with = "as_rows")]
    pub marks: Vec<Bar>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub funding: Vec<FundingEvent>,
}

/// The minute that was running at `at`, as far as it had got.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Glimpse {
    pub at: Time,
    /// `None` before the minute's first trade.
    pub bar: Option<Bar>,
    pub mark: Option<Bar>,
    /// The venue's change over 24 hours. It is read only where a policy limits it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub day_change_pct: Option<Rate>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Segment {
    first: Time,
    rows: usize,
    bars: ContentHash,
    marks: Option<ContentHash>,
    funding: Option<ContentHash>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tape {
    segments: Vec<Segment>,
    loose: Minutes,
    /// Every wanted bar that opens before this time is here. Minutes that no wallet followed are
    /// left out.
    pub through: Time,
    /// No wallet will settle an earlier minute.
    unsettled_from: Time,
    /// When the last bar closed, and at what price.
    last_close: Option<(Time, Price)>,
    /// The symbol is delisted.
    pub ended: bool,
    pub glimpse: Option<Glimpse>,
    #[serde(skip)]
    whole: OnceLock<Arc<Columns>>,
    #[serde(skip)]
    unsettled: OnceLock<Arc<Columns>>,
}

/// What a tape gains. Hashed and kept for ever, so its JSON must never change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Extension {
    through: Time,
    unsettled_from: Time,
    last_close: Option<(Time, Price)>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    ended: bool,
    rows: Rows,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Rows {
    Loose(Minutes),
    /// A file that holds the new minutes, the loose ones, and all but the first `kept` files'.
    Filed {
        kept: usize,
        segment: Segment,
    },
}

impl Tape {
    pub(super) fn loose_minutes(&self) -> usize {
        self.loose.bars.len()
    }

    /// The last price that was seen, and when.
    pub(super) fn last_seen(&self) -> Option<(Time, Price)> {
        self.last_close.max(self.glimpse.and_then(|seen| Some((seen.at, seen.bar?.close))))
    }

    pub(super) fn delisted_at(&self) -> Option<Time> {
        self.ended.then(|| self.last_seen().map_or(Time::EARLIEST, |(time, _)| time))
    }

    /// The bar that was forming at `time`, if it was seen.
    pub fn forming_at(&self, time: Time) -> Option<Bar> {
        self.glimpse?.bar.filter(|bar| bar.time == time.floor(MINUTE))
    }

    pub fn glimpsed_price(&self) -> Option<Price> {
        Some(self.glimpse?.bar?.close)
    }

    /// The last close, where the tape reaches the minute of `now`.
    pub fn last_close(&self, now: Time) -> Option<Price> {
        let current = |(time, _): &(Time, Price)| *time <= now && self.through >= now.floor(MINUTE);
        self.last_close.filter(current).map(|(_, price)| price)
    }

    pub(crate) fn hashes(&self) -> impl Iterator<Item = ContentHash> {
        self.segments.iter().flat_map(Segment::hashes)
    }

    /// All of it. The cost grows with the floor's age.
    pub(crate) fn whole(&self, store: &Store) -> Result<&Columns, Fault> {
        cached(&self.whole, || self.since(Time::EARLIEST, store))
    }

    pub(crate) fn unsettled(&self, store: &Store) -> Result<&Columns, Fault> {
        cached(&self.unsettled, || self.since(self.unsettled_from, store))
    }

    /// The minutes from `from` on, and at least the one bar before them.
    pub fn since(&self, from: Time, store: &Store) -> Result<Columns, Fault> {
        self.during(from..Time::NEVER, store)
    }

    /// At least the minutes that open in `span` and the one bar before them, and little more.
    pub(crate) fn during(&self, span: Range<Time>, store: &Store) -> Result<Columns, Fault> {
        let starting_before = |time| self.segments.partition_point(|segment| segment.first < time);
        let first = match self.loose.bars.first() {
            Some(bar) if bar.time < span.start => self.segments.len(),
            _ => starting_before(span.start).saturating_sub(1),
        };
        let end = starting_before(span.end).max(first);
        self.joined(&self.segments[first..end], span, store)
    }

    /// These files, and then the loose minutes.
    fn joined(
        &self,
        files: &[Segment],
        span: Range<Time>,
        store: &Store,
    ) -> Result<Columns, Fault> {
        let mut columns = Columns::new(MINUTE);
        for segment in files {
            let stored = store.bars(segment.bars)?;
            append(&mut columns.bars, with_one_before(stored.view(), &span));
            if let Some(hash) = segment.marks {
                append(&mut columns.marks, store.bars(hash)?.view().between(span.start, span.end));
            }
            if let Some(hash) = segment.funding {
                columns.funding.extend(store.funding(hash)?.view());
            }
        }
        if self.loose.bars.first().is_none_or(|bar| bar.time < span.end) {
            columns.extend(&self.loose);
        }
        Ok(columns)
    }

    /// Every funding event, at a cost that hardly grows, since there are few.
    pub(super) fn funding(&self, store: &Store) -> Result<Vec<FundingEvent>, Fault> {
        let mut events = Vec::new();
        for hash in self.segments.iter().filter_map(|segment| segment.funding) {
            events.extend(store.funding(hash)?.view());
        }
        events.extend(&self.loose.funding);
        Ok(events)
    }

    /// Prepares to add the minutes up to `through`, filing them where more than `most_loose`
    /// would lie loose.
    pub(super) fn extension(
        &self,
        mut new: Minutes,
        (through, ended): (Time, bool),
        unsettled_from: Time,
        most_loose: usize,
        store: &Store,
    ) -> Result<Extension, Fault> {
        let span = self.through..through.max(self.through);
        new.bars.retain(|bar| span.contains(&bar.time));
        new.marks.retain(|bar| span.contains(&bar.time));
        new.funding.retain(|event| span.start < event.time && event.time <= span.end);
        let last_close = new.bars.last().map(|bar| (bar.time + MINUTE, bar.close));
        let rows = match self.loose_minutes() + new.bars.len() {
            count if count > most_loose => self.file(&new, count, store)?,
            _ => Rows::Loose(new),
        };
        let last_close = last_close.or(self.last_close);
        Ok(Extension { through: span.end, unsettled_from, last_close, ended, rows })
    }

    /// The same, for a market that every wallet has settled as far as the tape goes.
    pub(crate) fn continued_by(
        &self,
        new: Minutes,
        through: Time,
        store: &Store,
    ) -> Result<Extension, Fault> {
        self.extension(new, (through, false), self.through, MOST_LOOSE, store)
    }

    fn file(&self, new: &Minutes, mut rows: usize, store: &Store) -> Result<Rows, Fault> {
        let tier = |rows: usize| (rows / MOST_LOOSE).max(1).ilog(MERGED_AT);
        let mut kept = self.segments.len();
        loop {
            let newest = self.segments[..kept].iter().rev().map(|segment| segment.rows);
            let peers: Vec<_> = newest.take_while(|&other| tier(other) <= tier(rows)).collect();
            if peers.len() + 1 < MERGED_AT {
                break;
            }
            (kept, rows) = (kept - peers.len(), rows + peers.iter().sum::<usize>());
        }
        let mut all = self.joined(&self.segments[kept..], Time::EARLIEST..Time::NEVER, store)?;
        all.extend(new);
        let Columns { bars, marks, funding } = &all;
        let segment = Segment {
            first: bars.time[0],
            rows,
            bars: store.put_bars(bars.view())?,
            marks: (!marks.time.is_empty()).then(|| store.put_bars(marks.view())).transpose()?,
            funding: (!funding.is_empty()).then(|| store.put_funding(funding)).transpose()?,
        };
        Ok(Rows::Filed { kept, segment })
    }

    pub(super) fn extend(&mut self, extension: &Extension) {
        let &Extension { through, unsettled_from, last_close, ended, ref rows } = extension;
        (self.through, self.unsettled_from) = (through, unsettled_from);
        (self.last_close, self.ended) = (last_close, ended);
        (self.whole, self.unsettled) = Default::default();
        match rows {
            Rows::Loose(new) => {
                self.loose.bars.extend(&new.bars);
                self.loose.marks.extend(&new.marks);
                self.loose.funding.extend(&new.funding);
            }
            Rows::Filed { kept, segment } => {
                self.segments.splice(kept.., [segment.clone()]);
                self.loose = Minutes::default();
            }
        }
    }
}

impl Extension {
    /// The files that it brings.
    pub(crate) fn hashes(&self) -> Vec<ContentHash> {
        match &self.rows {
            Rows::Loose(_) => Vec::new(),
            Rows::Filed { segment, .. } => segment.hashes().collect(),
        }
    }
}

impl Segment {
    fn hashes(&self) -> impl Iterator<Item = ContentHash> + use<> {
        [Some(self.bars), self.marks, self.funding].into_iter().flatten()
    }
}

fn with_one_before<'a>(bars: Bars<'a>, span: &Range<Time>) -> Bars<'a> {
    let end = bars.row_from(span.end);
    bars.slice(bars.row_from(span.start).saturating_sub(1).min(end)..end)
}

fn cached(
    cell: &OnceLock<Arc<Columns>>,
    load: impl FnOnce() -> Result<Columns, Fault>,
) -> Result<&Columns, Fault> {
    let fill = |columns: Columns| cell.get_or_init(|| columns.into());
    Ok(cell.get().map_or_else(|| load().map(fill), Ok)?)
}

/// One market's prices, held in memory.
#[derive(Clone, Debug)]
pub struct Columns {
    pub bars: BarColumns,
    pub marks: BarColumns,
    pub funding: Vec<FundingEvent>,
}

impl Columns {
    pub fn new(interval: Interval) -> Self {
        let (bars, marks) = (BarColumns::new(interval, true), BarColumns::new(interval, false));
        Self { bars, marks, funding: Vec::new() }
    }

    pub fn data(&self, id: MarketId) -> MarketData<'_> {
        let marks = Some(self.marks.view()).filter(|marks| !marks.is_empty());
        MarketData { marks, funding: &self.funding, ..MarketData::new(id, self.bars.view()) }
    }

    fn extend(&mut self, minutes: &Minutes) {
        self.bars.volume.take_if(|_| minutes.bars.iter().any(|bar| bar.volume.is_none()));
        self.bars.extend(minutes.bars.iter().copied());
        self.marks.extend(minutes.marks.iter().copied());
        self.funding.extend(&minutes.funding);
    }
}

/// Bars without volume make the whole a series without volume.
pub(crate) fn append(columns: &mut BarColumns, bars: Bars) {
    columns.time.extend(bars.time);
    columns.open.extend(bars.open);
    columns.high.extend(bars.high);
    columns.low.extend(bars.low);
    columns.close.extend(bars.close);
    match (&mut columns.volume, bars.volume) {
        (Some(volume), Some(more)) => volume.extend(more),
        (volume, _) => *volume = None,
    }
}

/// Bars as arrays, which take half the room of objects in a journal that gains some every minute.
mod as_rows {
    use paperfloor_core::Bar;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(bars: &[Bar], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(
            bars.iter().map(|it| (it.time, it.open, it.high, it.low, it.close, it.volume)),
        )
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Bar>, D::Error> {
        let bar =
            |(time, open, high, low, close, volume)| Bar { time, open, high, low, close, volume };
        Ok(Vec::deserialize(input)?.into_iter().map(bar).collect())
    }
}
