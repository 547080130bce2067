//! Bars and funding events, as rows and as columns.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::{Interval, Price, Quantity, Rate, Time};

/// One bar, named by its open time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bar {
    pub time: Time,
    pub open: Price,
    pub high: Price,
    pub low: Price,
    pub close: Price,
    /// In the base asset; `None` where the data has no volume.
    pub volume: Option<Quantity>,
}

/// Columns of equal length in rising time order. There may be gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bars<'a> {
    pub interval: Interval,
    pub time: &'a [Time],
    pub open: &'a [Price],
    pub high: &'a [Price],
    pub low: &'a [Price],
    pub close: &'a [Price],
    pub volume: Option<&'a [Quantity]>,
}

impl Bars<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        self.time.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.time.is_empty()
    }

    #[inline(always)]
    pub fn bar(&self, row: usize) -> Bar {
        Bar {
            time: self.time[row],
            open: self.open[row],
            high: self.high[row],
            low: self.low[row],
            close: self.close[row],
            volume: self.volume.map(|volume| volume[row]),
        }
    }

    /// Starts fetching what an order at this row's close will read: that close, and the next bar.
    #[inline(always)]
    pub fn prefetch(&self, row: usize) {
        let next = row.wrapping_add(1);
        for time_or_close in [self.time.as_ptr().cast(), self.close.as_ptr()] {
            prefetch(time_or_close.wrapping_add(row));
            prefetch(time_or_close.wrapping_add(next));
        }
        for prices in [self.open, self.high, self.low] {
            prefetch(prices.as_ptr().wrapping_add(next));
        }
        if let Some(volume) = self.volume {
            prefetch(volume.as_ptr().wrapping_add(next));
        }
    }

    pub fn last(&self) -> Option<Bar> {
        self.len().checked_sub(1).map(|row| self.bar(row))
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Bar> + ExactSizeIterator {
        (0..self.len()).map(move |row| self.bar(row))
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        Self {
            interval: self.interval,
            time: &self.time[rows.clone()],
            open: &self.open[rows.clone()],
            high: &self.high[rows.clone()],
            low: &self.low[rows.clone()],
            close: &self.close[rows.clone()],
            volume: self.volume.map(|volume| &volume[rows]),
        }
    }

    /// The first row that opens at or after `time`, or the length.
    #[inline]
    pub fn row_from(&self, time: Time) -> usize {
        row_from(self.time, self.interval, time)
    }

    /// The bar that opens exactly at `time`.
    #[inline]
    pub fn opening_at(&self, time: Time) -> Option<Bar> {
        let row = self.row_from(time);
        (self.time.get(row) == Some(&time)).then(|| self.bar(row))
    }

    /// The bars that open in `from..to`.
    pub fn between(&self, from: Time, to: Time) -> Self {
        let end = self.row_from(to);
        self.slice(self.row_from(from).min(end)..end)
    }

    /// The bars that have closed by `now`.
    pub fn known_at(&self, now: Time) -> Self {
        self.slice(0..self.rows_known_at(now))
    }

    /// How many bars have closed by `now`.
    #[inline]
    pub fn rows_known_at(&self, now: Time) -> usize {
        self.row_from((now - self.interval).next())
    }

    /// The same, and found at once if no gap lies between the row `earlier` and that one.
    #[inline(always)]
    pub fn rows_known_after(&self, earlier: usize, now: Time) -> usize {
        let open = (now - self.interval).next();
        match self.time.get(earlier) {
            Some(&time) if time < open => {
                earlier + row_from(&self.time[earlier..], self.interval, open)
            }
            _ => self.row_from(open),
        }
    }

    /// These bars as one that opens at `time`.
    pub fn merged(&self, time: Time) -> Option<Bar> {
        let total = |volume: &[Quantity]| {
            Quantity::from_units(volume.iter().map(|part| part.units()).sum())
        };
        let (low, high) = extremes(self.low, self.high);
        Some(Bar {
            time,
            open: *self.open.first()?,
            high,
            low,
            close: *self.close.last()?,
            volume: self.volume.map(total),
        })
    }

    /// Adds the bars up to a coarser `interval`, which theirs must divide. Only spans that lie
    /// wholly inside `covered` are kept: a part of a bar would pass for the whole of it.
    pub fn resample(&self, interval: Interval, covered: Range<Time>) -> BarColumns {
        let mut rest = self.between(covered.start.ceil(interval), covered.end.floor(interval));
        let most_rows = (interval.millis() / self.interval.millis()) as usize;
        let mut coarse = BarColumns::new(interval, self.volume.is_some());
        while let Some(first) = rest.time.first() {
            let open = first.floor(interval);
            let rows = rest.slice(0..most_rows.clamp(1, rest.len())).row_from(open + interval);
            coarse.extend(rest.slice(0..rows).merged(open));
            rest = rest.slice(rows..rest.len());
        }
        coarse
    }

    /// From the first bar's open to the last bar's close.
    pub fn span(&self) -> Option<Range<Time>> {
        Some(*self.time.first()?..*self.time.last()? + self.interval)
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn extremes(lows: &[Price], highs: &[Price]) -> (Price, Price) {
    let (mut low, mut high) = (Price::LARGEST.units(), 0);
    for (lower, higher) in lows.iter().zip(highs) {
        (low, high) = (low.min(lower.units()), high.max(higher.units()));
    }
    (Price::from_units(low), Price::from_units(high))
}

/// The first of the rising `opens` of bars that is at or after `time`, or their number.
#[inline(always)]
pub fn row_from(opens: &[Time], interval: Interval, time: Time) -> usize {
    #[cold]
    #[inline(never)]
    fn search(opens: &[Time], time: Time) -> usize {
        opens.partition_point(|&open| open < time)
    }
    let Some(first) = opens.first().filter(|&&first| first < time) else { return 0 };
    // Without gaps the row follows from the time, which spares a search's cache misses.
    let before = (time.millis() - 1).wrapping_sub(first.millis()) as u64;
    let guess = (before / interval.millis() as u64 + 1).min(opens.len() as u64) as usize;
    if opens[guess - 1] >= time {
        search(&opens[..guess], time)
    } else if opens.get(guess).is_some_and(|&open| open < time) {
        search(opens, time)
    } else {
        guess
    }
}

#[inline(always)]
fn prefetch<T>(_place: *const T) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address is harmless.
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_place.cast());
    }
}

/// Bars held in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BarColumns {
    pub interval: Interval,
    pub time: Vec<Time>,
    pub open: Vec<Price>,
    pub high: Vec<Price>,
    pub low: Vec<Price>,
    pub close: Vec<Price>,
    pub volume: Option<Vec<Quantity>>,
}

impl BarColumns {
    pub fn new(interval: Interval, with_volume: bool) -> Self {
        Self {
            interval,
            time: Vec::new(),
            open: Vec::new(),
            high: Vec::new(),
            low: Vec::new(),
            close: Vec::new(),
            volume: with_volume.then(Vec::new),
        }
    }

    #[inline]
    pub fn push(&mut self, bar: Bar) {
        self.time.push(bar.time);
        self.open.push(bar.open);
        self.high.push(bar.high);
        self.low.push(bar.low);
        self.close.push(bar.close);
        if let Some(volume) = &mut self.volume {
            volume.push(bar.volume.unwrap_or_default());
        }
    }

    pub fn view(&self) -> Bars<'_> {
        Bars {
            interval: self.interval,
            time: &self.time,
            open: &self.open,
            high: &self.high,
            low: &self.low,
            close: &self.close,
            volume: self.volume.as_deref(),
        }
    }
}

impl Extend<Bar> for BarColumns {
    fn extend<I: IntoIterator<Item = Bar>>(&mut self, bars: I) {
        bars.into_iter().for_each(|bar| self.push(bar));
    }
}

/// One recorded funding settlement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct FundingEvent {
    /// Cut to the minute.
    pub time: Time,
    pub rate: Rate,
    // Zero stands for none, so that the row can be mapped from a file.
    mark: Price,
}

impl FundingEvent {
    pub fn new(time: Time, rate: Rate, mark: Option<Price>) -> Self {
        Self { time: time.floor(Interval::MINUTE), rate, mark: mark.unwrap_or_default() }
    }

    pub fn mark(&self) -> Option<Price> {
        (self.mark > Price::ZERO).then_some(self.mark)
    }
}
