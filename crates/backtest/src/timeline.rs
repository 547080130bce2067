//! The bar closes of all traded markets on one axis of time, shared by every trial.

use std::{borrow::Cow, ops::Range, sync::OnceLock};

use multiversion::multiversion;
use paperfloor_core::{Bars, Interval, MarketData, MarketId, Price, Time, row_from};
use rayon::prelude::*;

/// Rows whose lowest and highest close are kept, so that most of them need never be read.
pub const BLOCK: usize = 64;
const DAYS_A_YEAR: f64 = 365.0;

pub struct Closes<'a> {
    /// One for each row. A gap repeats the last close; rows before the first bar hold its open.
    pub prices: Cow<'a, [Price]>,
    extremes: OnceLock<Vec<[Price; 2]>>,
}

impl Closes<'_> {
    /// The lowest and highest of each block.
    #[inline]
    pub fn extremes(&self) -> &[[Price; 2]] {
        self.extremes.get_or_init(|| block_extremes(&self.prices))
    }
}

pub struct Timeline<'a> {
    interval: Interval,
    /// Each time at which a bar of some market opens.
    opens: Cow<'a, [Time]>,
    /// By [`MarketId`]; empty for a market that is not traded.
    closes: Vec<Closes<'a>>,
    /// The last row of each UTC day that has one.
    pub day_ends: Vec<usize>,
}

impl<'a> Timeline<'a> {
    /// Takes the bars that lie wholly in `span`. `None` if there are none.
    pub fn new(markets: &[MarketData<'a>], span: &Range<Time>) -> Option<Self> {
        let within = |market: &MarketData<'a>| bars_within(market.bars, span);
        let first = within(markets.first()?);
        let differs = |bars: &Bars| !is_same(bars.time, first.time);
        let others: Vec<_> = markets[1..].par_iter().map(within).filter(differs).collect();
        let (opens, interval) =
            (others.into_iter().fold(first.time.into(), merged), first.interval);
        if opens.is_empty() {
            return None;
        }
        let places = markets.iter().map(|market| market.id.index() + 1).max()?;
        let closes = (0..places).into_par_iter().map(|place| {
            let market = markets.iter().find(|market| market.id.index() == place);
            let prices = market.map(|market| aligned(within(market), &opens)).unwrap_or_default();
            Closes { extremes: OnceLock::new(), prices }
        });
        let mut timeline = Self { interval, closes: closes.collect(), opens, day_ends: Vec::new() };
        let mut row = 0;
        while let Some(open) = timeline.opens.get(row) {
            row = timeline.row_from(row, open.next().ceil(Interval::DAY));
            timeline.day_ends.push(row - 1);
        }
        Some(timeline)
    }

    pub fn rows(&self) -> usize {
        self.opens.len()
    }

    /// From the first bar's open to the last bar's close.
    pub fn span(&self) -> Range<Time> {
        self.span_of(0..self.rows())
    }

    pub fn span_of(&self, rows: Range<usize>) -> Range<Time> {
        self.opens[rows.start]..self.close_time(rows.end - 1)
    }

    pub fn close_time(&self, row: usize) -> Time {
        self.opens[row] + self.interval
    }

    #[inline]
    pub fn closes(&self, market: MarketId) -> &Closes<'a> {
        &self.closes[market.index()]
    }

    /// How many rows close before `time`, given that at least `known` do.
    #[inline(always)]
    pub fn rows_closed_before(&self, known: usize, time: Time) -> usize {
        self.row_from(known, time - self.interval)
    }

    #[inline(always)]
    fn row_from(&self, known: usize, open: Time) -> usize {
        known + row_from(&self.opens[known..], self.interval, open)
    }

    /// Fewer than 365 where markets close at weekends, or bars are longer than a day.
    pub fn periods_a_year(&self) -> f64 {
        let Range { start, end } = self.span();
        let millis = end.ceil(Interval::DAY).millis() - start.floor(Interval::DAY).millis();
        DAYS_A_YEAR * self.day_ends.len() as f64 / (millis / Interval::DAY.millis()) as f64
    }
}

pub fn bars_within<'a>(bars: Bars<'a>, span: &Range<Time>) -> Bars<'a> {
    bars.known_at(span.end).between(span.start, span.end)
}

fn is_same(one: &[Time], other: &[Time]) -> bool {
    bytemuck::cast_slice::<_, i64>(one) == bytemuck::cast_slice::<_, i64>(other)
}

fn merged<'a>(opens: Cow<'a, [Time]>, bars: Bars<'a>) -> Cow<'a, [Time]> {
    if is_same(&opens, bars.time) {
        return opens;
    }
    let mut all = [&opens, bars.time].concat();
    // The stable sort merges two sorted runs in one pass.
    all.sort();
    all.dedup();
    all.into()
}

fn aligned<'a>(bars: Bars<'a>, opens: &[Time]) -> Cow<'a, [Price]> {
    if bars.len() == opens.len() {
        return bars.close.into();
    }
    let (mut row, mut last) = (0, bars.open.first().copied().unwrap_or_default());
    let close_at = |open| {
        if bars.time.get(row) == Some(open) {
            (row, last) = (row + 1, bars.close[row]);
        }
        last
    };
    opens.iter().map(close_at).collect()
}

#[multiversion(targets("x86_64+avx2"))]
fn block_extremes(prices: &[Price]) -> Vec<[Price; 2]> {
    let mut extremes = Vec::with_capacity(prices.len().div_ceil(BLOCK));
    for block in prices.chunks(BLOCK) {
        let (mut low, mut high) = (i64::MAX, i64::MIN);
        for price in block {
            (low, high) = (low.min(price.units()), high.max(price.units()));
        }
        extremes.push([low, high].map(Price::from_units));
    }
    extremes
}
