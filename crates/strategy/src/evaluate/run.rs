//! Computes the nodes of one symbol's rules.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::{Deref, Range},
    sync::Arc,
};

use bytemuck::Pod;
use paperfloor_core::{Bars, FundingEvent, Interval, Price, Time, float};
use rayon::prelude::*;

use super::{
    buffer::Buffer,
    kernels::{self, Order, Truth},
};
use crate::language::{
    graph::{Field, Frame, Node, NodeId, ONE, Op},
    indicator::{Indicator, Memory, Unit},
};
use crate::{FactName, FactSeries, facts::as_known};

/// Rows computed at a time: few enough to stay in the processor's cache. A windowed indicator
/// starts afresh on each tile, which bounds its drift and lets tiles run in parallel. Tiles are
/// counted from the first bar, so neither later bars nor threads can change a value.
const TILE: usize = 4096;

/// Below this, waking another thread costs more than it saves.
pub const FEWEST_PARALLEL_ROWS: usize = 16 * TILE;

/// A funding rate older than this says nothing about now.
const FUNDING_LASTS: Interval = Interval::DAY;

pub struct FrameData<'a> {
    pub frame: Frame,
    pub bars: Bars<'a>,
    pub funding: &'a [FundingEvent],
    pub facts: &'a [FactSeries],
}

pub struct Run<'a> {
    pub frames: Vec<FrameData<'a>>,
    pub stored: BTreeMap<NodeId, Arc<Buffer>>,
    /// A tile of each constant, which serves for every tile.
    pub constants: BTreeMap<NodeId, Buffer>,
    pub parallel: bool,
}

enum Rows<'a> {
    /// With their rough copy, if there is one.
    Stored(&'a [f64], Option<&'a [f32]>),
    Computed(Buffer),
}

impl Deref for Rows<'_> {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        match self {
            Self::Stored(values, _) => values,
            Self::Computed(buffer) => buffer.view(),
        }
    }
}

pub fn constant_tile(value: f64) -> Buffer {
    Buffer::filled(TILE, |out| out.fill(value)).with_rough_copy()
}

impl Run<'_> {
    fn data(&self, node: &Node) -> &FrameData<'_> {
        self.frames.iter().find(|data| data.frame == node.frame).expect("every frame is loaded")
    }

    fn input<T: Pod>(&self, node: &Node, index: usize) -> &[T] {
        self.stored[&node.inputs[index].id].view()
    }

    /// Computes a whole node, whose stored inputs are there already.
    pub fn compute(&self, node: &Node) -> Buffer {
        let rows = self.data(node).bars.len();
        let words = rows.div_ceil(64);
        let truths = |index| self.input::<Truth>(node, index).iter();
        let pairs = || truths(0).zip(truths(1));
        match &node.op {
            Op::Order => Buffer::filled(words, |out| self.order(node, rows, out)),
            Op::Compare(relation) => {
                Buffer::filled(words, |out| kernels::compare(*relation, self.input(node, 0), out))
            }
            Op::ConditionBack(bars) => {
                Buffer::filled(words, |out| kernels::back(*bars, self.input(node, 0), out))
            }
            Op::Not => Buffer::collect(truths(0).map(|truth| truth.negated())),
            Op::And => Buffer::collect(pairs().map(|(a, b)| a.and(*b))),
            Op::Or => Buffer::collect(pairs().map(|(a, b)| a.or(*b))),
            Op::Funding => self.funding(node),
            Op::Fact(name, back) => self.fact(node, name, *back),
            Op::Align => self.align(node),
            Op::ValueWhen(skipped) => self.value_when(node, *skipped),
            Op::Indicator(indicator) if !node.is_windowed() => self.accumulated(node, indicator),
            _ => self.column(node),
        }
    }

    fn order(&self, node: &Node, rows: usize, out: &mut [Order]) {
        self.tiles(out, TILE / 64, rows, |tile, out| {
            match [0, 1].map(|side| self.read(&node.inputs[side], tile.clone())) {
                [Rows::Stored(a, Some(rough_a)), Rows::Stored(b, Some(rough_b))] => {
                    kernels::order_roughly([a, b], [rough_a, rough_b], out);
                }
                [a, b] => kernels::order(&a, &b, out),
            }
        });
    }

    fn tiles<T: Send>(
        &self,
        out: &mut [T],
        per_tile: usize,
        rows: usize,
        work: impl Fn(Range<usize>, &mut [T]) + Sync,
    ) {
        let work =
            |(tile, out): (usize, &mut [T])| work(tile * TILE..rows.min((tile + 1) * TILE), out);
        if self.parallel && rows >= FEWEST_PARALLEL_ROWS {
            out.par_chunks_mut(per_tile).enumerate().for_each(work);
        } else {
            out.chunks_mut(per_tile).enumerate().for_each(work);
        }
    }

    fn column(&self, node: &Node) -> Buffer {
        let rows = self.data(node).bars.len();
        Buffer::filled(rows, |out| {
            self.tiles(out, TILE, rows, |tile, out| self.write(node, tile, out))
        })
    }

    fn whole(&self, node: &Node) -> Rows<'_> {
        match self.stored.get(&node.id) {
            Some(column) => Rows::Stored(column.view(), None),
            None => Rows::Computed(self.column(node)),
        }
    }

    fn read(&self, node: &Node, rows: Range<usize>) -> Rows<'_> {
        let (buffer, rows) = match (self.stored.get(&node.id), self.constants.get(&node.id)) {
            (Some(column), _) => (column.as_ref(), rows),
            (_, Some(tile)) if rows.len() <= TILE => (tile, 0..rows.len()),
            _ => {
                return Rows::Computed(Buffer::filled(rows.len(), |out| {
                    self.write(node, rows, out)
                }));
            }
        };
        Rows::Stored(&buffer.view()[rows.clone()], buffer.rough().map(|rough| &rough[rows]))
    }

    /// Computes some rows of a number that needs no column of its own.
    fn write(&self, node: &Node, rows: Range<usize>, out: &mut [f64]) {
        let input = |index: usize| self.read(&node.inputs[index], rows.clone());
        match &node.op {
            Op::Constant(bits) => out.fill(f64::from_bits(*bits)),
            Op::Field(field) => write_field(*field, &self.data(node).bars, rows, out),
            Op::Math(math) => {
                let (a, b) = (input(0), (node.inputs.len() > 1).then(|| input(1)));
                kernels::math(*math, &a, b.as_ref().unwrap_or(&a), out);
            }
            Op::Back(bars) => {
                let earlier = rows.start.saturating_sub(*bars)..rows.end.saturating_sub(*bars);
                let (before_first, rest) = out.split_at_mut(rows.len() - earlier.len());
                before_first.fill(f64::NAN);
                rest.copy_from_slice(&self.read(&node.inputs[0], earlier));
            }
            Op::Choose => {
                kernels::choose(self.input(node, 0), rows.start, [&input(1), &input(2)], out)
            }
            Op::Indicator(indicator) => {
                let window = rows.start.saturating_sub(indicator.lookback())..rows.end;
                if indicator.is_mean()
                    && !rows.is_empty()
                    && window.len() == rows.len() + indicator.lookback()
                    && let Some(prices) = prices(&node.inputs[0], &self.data(&node.inputs[0]).bars)
                    && kernels::mean_prices(&prices[window.clone()], indicator.lookback() + 1, out)
                {
                    return;
                }
                let inputs: Vec<_> =
                    node.inputs.iter().map(|input| self.read(input, window.clone())).collect();
                indicate(node, indicator, &inputs, 0..window.len(), out);
            }
            stored => unreachable!("{stored:?} is computed before its readers"),
        }
    }

    fn accumulated(&self, node: &Node, indicator: &Indicator) -> Buffer {
        let inputs: Vec<_> = node.inputs.iter().map(|input| self.whole(input)).collect();
        let times = self.data(node).bars.time;
        Buffer::filled(times.len(), |out| {
            let mut start = 0;
            while let Some(first) = times.get(start) {
                let until = match indicator.memory() {
                    Memory::Day => first.floor(Interval::DAY) + Interval::DAY,
                    _ => Time::NEVER,
                };
                let end = start + 1 + times[start + 1..].partition_point(|&time| time < until);
                indicate(node, indicator, &inputs, start..end, &mut out[start..end]);
                start = end;
            }
        })
    }

    fn funding(&self, node: &Node) -> Buffer {
        let FrameData { bars, funding, .. } = self.data(node);
        let known = |event: &FundingEvent| {
            (event.time..(event.time + FUNDING_LASTS).next(), event.rate.units() as f64)
        };
        latest_known(bars, funding.iter().map(known))
    }

    fn fact(&self, node: &Node, name: &FactName, back: usize) -> Buffer {
        let FrameData { bars, facts, .. } = self.data(node);
        let revisions = facts.iter().find(|(own, _)| own == name).map_or(&[][..], |it| &it.1);
        latest_known(bars, as_known(revisions, back).map(|(at, value)| (at..Time::NEVER, value)))
    }

    fn align(&self, node: &Node) -> Buffer {
        let (source, values) = (&self.data(&node.inputs[0]).bars, self.whole(&node.inputs[0]));
        // Where the bar that is due is missing, an older one must not pass for it.
        let known = |(&open, &value)| {
            let close = open + source.interval;
            (close..close + source.interval, value)
        };
        latest_known(&self.data(node).bars, source.time.iter().zip(&*values).map(known))
    }

    fn value_when(&self, node: &Node, skipped: usize) -> Buffer {
        let (condition, values) = (self.input(node, 0), self.whole(&node.inputs[1]));
        let mut latest = VecDeque::from(vec![f64::NAN; skipped + 1]);
        Buffer::collect(values.iter().enumerate().map(|(row, &value)| {
            if Truth::at(condition, row) == Some(true) {
                latest.pop_front();
                latest.push_back(value);
            }
            latest[0]
        }))
    }
}

/// For each bar, the newest of `facts` known at its close. A fact comes with the span from when
/// it became known until it goes stale.
fn latest_known(bars: &Bars, facts: impl Iterator<Item = (Range<Time>, f64)>) -> Buffer {
    let (mut facts, mut stale_from, mut latest) = (facts.peekable(), Time::EARLIEST, f64::NAN);
    Buffer::collect(bars.time.iter().map(|&open| {
        let close = open + bars.interval;
        while let Some((fresh, value)) = facts.next_if(|(fresh, _)| fresh.start <= close) {
            (stale_from, latest) = (fresh.end, value);
        }
        if close < stale_from { latest } else { f64::NAN }
    }))
}

/// Runs an indicator over `span` of its inputs, writing the last rows of that span. After an
/// input that is not ready it warms up again, as it did at the start.
fn indicate(
    node: &Node,
    indicator: &Indicator,
    inputs: &[Rows],
    span: Range<usize>,
    out: &mut [f64],
) {
    // Prices are always ready, and never so far apart that a sum could lose the smaller.
    let is_price = |input: &Arc<Node>| {
        matches!(input.op, Op::Field(Field::Open | Field::High | Field::Low | Field::Close))
    };
    let plain = node.inputs.iter().all(is_price);
    let unbroken = plain || inputs.iter().all(|input| kernels::all_ready(&input[span.clone()]));
    if !unbroken || span.len() < out.len() + indicator.lookback() {
        let unready = if unbroken { out.len().min(indicator.lookback()) } else { out.len() };
        out[..unready].fill(f64::NAN);
    }
    let first_written = span.end - out.len();
    let mut start = span.start;
    while start + indicator.lookback() < span.end {
        let broken = |&row: &usize| inputs.iter().any(|input| !input[row].is_finite());
        let end =
            if unbroken { span.end } else { (start..span.end).find(broken).unwrap_or(span.end) };
        if start + indicator.lookback() < end {
            let stretch: Vec<&[f64]> = inputs.iter().map(|input| &input[start..end]).collect();
            let out = &mut out[start + indicator.lookback() - first_written..end - first_written];
            indicator.compute(&stretch, out);
            if !plain && indicator.unit() == Unit::Input {
                kernels::clear_residue(stretch[0], out);
            }
        }
        start = end + 1;
    }
}

fn prices<'a>(node: &Node, bars: &Bars<'a>) -> Option<&'a [Price]> {
    match node.op {
        Op::Field(Field::Open) => Some(bars.open),
        Op::Field(Field::High) => Some(bars.high),
        Op::Field(Field::Low) => Some(bars.low),
        Op::Field(Field::Close) => Some(bars.close),
        _ => None,
    }
}

fn write_field(field: Field, bars: &Bars, rows: Range<usize>, out: &mut [f64]) {
    fn each(out: &mut [f64], values: impl Iterator<Item = f64>) {
        out.iter_mut().zip(values).for_each(|(out, value)| *out = value);
    }
    let bars = bars.slice(rows.clone());
    let counted =
        |unit: Interval| bars.time.iter().map(move |time| time.millis().div_euclid(unit.millis()));
    let whole = |number: i64| number as f64 * ONE;
    match (field, bars.volume) {
        (Field::Open, _) => kernels::prices(bars.open, out),
        (Field::High, _) => kernels::prices(bars.high, out),
        (Field::Low, _) => kernels::prices(bars.low, out),
        (Field::Close, _) => kernels::prices(bars.close, out),
        (Field::Volume, Some(volume)) => each(out, volume.iter().map(|it| float(it.units()))),
        (Field::Volume, None) => out.fill(f64::NAN),
        (Field::Index, _) => each(out, rows.map(|row| whole(row as i64))),
        (Field::Minute, _) => each(out, counted(Interval::MINUTE).map(|n| whole(n.rem_euclid(60)))),
        (Field::Hour, _) => each(out, counted(Interval::HOUR).map(|n| whole(n.rem_euclid(24)))),
        // 1970 began on a Thursday, which is day 5.
        (Field::Weekday, _) => {
            each(out, counted(Interval::DAY).map(|n| whole((n + 4).rem_euclid(7) + 1)))
        }
    }
}
