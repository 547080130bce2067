//! Choosing windows of history by a seed, spread over kinds of market.

use std::ops::Range;

use paperfloor_core::{Bars, Code, Fault, Price, Problem, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Past, dice::Dice};
use crate::home::some_of;

/// Of a window's bars, and of its warm-up's, at most one in this many may be missing.
const MOST_MISSING: usize = 10;

const TOO_SHORT: Problem = Code::NOT_FOUND.problem(
    "The symbols do not share enough unbroken history for these episodes.",
    "Ask for fewer `bars`, less `warmup` or a finer `interval`, or add history with `data fetch`.",
);

const SPLIT_IN_THE_WAY: Problem = Code::INVALID_ARGUMENT.problem(
    "Too little history is left between these symbols' stock splits, which no episode may hold.",
    "Ask for fewer `bars` or less `warmup`, or choose times away from `split_at`.",
);

/// A third of the windows that the history offers, by what its markets did together.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Regime {
    /// The rest.
    Calm,
    /// Of those that did not crash, the half that ended furthest from their start.
    Trending,
    /// The third with the deepest falls from a peak.
    Crashing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Window {
    /// Where the clock starts.
    pub start: Time,
    pub end: Time,
    /// How many bars before the start can be read.
    pub warmup: u32,
    /// `None` where the history offers too few windows to compare.
    pub regime: Option<Regime>,
    /// Whether it shares traded bars with another window of its draw.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overlaps: bool,
}

/// Which windows are wanted.
#[derive(Clone, Debug)]
pub struct Draw {
    pub seed: u64,
    pub count: usize,
    pub bars: u32,
    pub warmup: u32,
    /// By default, as many of each.
    pub regime: Option<Regime>,
    /// The traded bars lie inside it. The warm-up may come before.
    pub within: Range<Time>,
    /// No window or warm-up holds one of these: at raw prices a split would pass for a crash.
    pub splits: Vec<Time>,
}

impl Past {
    /// The regimes are equal shares of the history and are drawn from equally, so the draw favours
    /// neither longs nor shorts beyond what the history did. Windows overlap only where there are
    /// too few otherwise. Their order tells nothing of their regime or their date.
    pub fn windows(&self, draw: &Draw) -> Result<Vec<Window>, Fault> {
        let (markets, mut dice) =
            (self.bars()?, Dice::new("paperfloor episode draw", draw.seed, &[]));
        let wanted = match (draw.regime, draw.count) {
            (None, count @ 2..) => count,
            (_, count) => 3 * count,
        };
        let (phase, mut stride) = (dice.any(), u64::from(draw.bars).max(1));
        let mut offered = self.offered(&markets, draw, stride, phase);
        if offered.len() < wanted {
            // Starting flush with the history may still fit them all side by side.
            offered = self.offered(&markets, draw, stride, 0);
        }
        while offered.len() < wanted && stride > 1 {
            stride = stride * 3 / 4;
            offered = self.offered(&markets, draw, stride, phase);
        }
        let mut piles = by_regime(&markets, offered);
        piles.retain(|pile| draw.regime.is_none() || pile[0].regime == draw.regime);
        dice.shuffle(&mut piles);
        piles.iter_mut().for_each(|pile| dice.shuffle(pile));
        let deepest = piles.iter().map(Vec::len).max().unwrap_or(0);
        let dealt = (0..deepest).flat_map(|round| piles.iter().filter_map(move |it| it.get(round)));
        let mut windows: Vec<_> = dealt.take(draw.count).copied().collect();
        if windows.len() < draw.count {
            let unsplit = || self.windows(&Draw { splits: Vec::new(), ..draw.clone() });
            if !draw.splits.is_empty() && unsplit().is_ok() {
                return Err(SPLIT_IN_THE_WAY.at("bars").with("split_at", some_of(&draw.splits)));
            }
            let fault = TOO_SHORT.at("bars").with("windows", windows.len());
            let stored = markets.iter().map(Bars::len).min();
            return Err(fault.with("interval", self.interval()).with("stored_bars", stored));
        }
        windows.sort_by_key(|window| window.start);
        for later in 1..windows.len() {
            if windows[later].start < windows[later - 1].end {
                (windows[later].overlaps, windows[later - 1].overlaps) = (true, true);
            }
        }
        dice.shuffle(&mut windows);
        Ok(windows)
    }

    /// A window every `stride` bars, wherever every market has its bars.
    fn offered(&self, markets: &[Bars], draw: &Draw, stride: u64, phase: u64) -> Vec<Window> {
        let interval = self.interval();
        let (lead, length) = (interval.times(draw.warmup.into()), interval.times(draw.bars.into()));
        let first = markets.iter().map(|bars| bars.span().map_or(Time::NEVER, |it| it.start)).max();
        let earliest = (first.unwrap_or(Time::NEVER) + lead).max(draw.within.start);
        let is_whole = |window: &Window| {
            let has = |bars: &Bars, span: Range<Time>, count: u32| {
                let (found, count) = (bars.between(span.start, span.end), count as usize);
                found.len() >= count - count / MOST_MISSING
                    && (count == 0 || found.span().is_some_and(|found| found.end >= span.end))
            };
            let is_split = |&time: &Time| window.start - lead < time && time < window.end;
            !draw.splits.iter().any(is_split)
                && markets.iter().all(|bars| {
                    has(bars, window.start - lead..window.start, draw.warmup)
                        && has(bars, window.start..window.end, draw.bars)
                })
        };
        let opens = markets[0].between(earliest, Time::NEVER).time;
        (opens.iter().skip((phase % stride) as usize).step_by(stride as usize))
            .map(|&start| (start, start + length))
            .take_while(|(_, end)| *end <= draw.within.end)
            .map(|(start, end)| Window {
                start,
                end,
                warmup: draw.warmup,
                regime: None,
                overlaps: false,
            })
            .filter(is_whole)
            .collect()
    }
}

/// No pile is empty.
fn by_regime(markets: &[Bars], offered: Vec<Window>) -> Vec<Vec<Window>> {
    if offered.len() < 3 {
        return offered.into_iter().map(|window| vec![window]).collect();
    }
    let mut scored: Vec<_> = offered.into_iter().map(|it| (course(markets, &it), it)).collect();
    scored.sort_by(|(a, _), (b, _)| a.deepest_fall.total_cmp(&b.deepest_fall));
    let crashing = scored.split_off(scored.len() - scored.len() / 3);
    scored.sort_by(|(a, _), (b, _)| a.change.abs().total_cmp(&b.change.abs()));
    let trending = scored.split_off(scored.len() - scored.len() / 2);
    let piles =
        [(Regime::Calm, scored), (Regime::Trending, trending), (Regime::Crashing, crashing)];
    let named = |(regime, pile): (Regime, Vec<(Course, Window)>)| {
        pile.into_iter().map(|(_, window)| Window { regime: Some(regime), ..window }).collect()
    };
    piles.map(named).into()
}

/// On closes, as fractions, summed over the markets.
#[derive(Default)]
struct Course {
    change: f64,
    deepest_fall: f64,
}

fn course(markets: &[Bars], window: &Window) -> Course {
    let mut course = Course::default();
    for bars in markets {
        let rows =
            bars.rows_known_at(window.start).saturating_sub(1)..bars.rows_known_at(window.end);
        let closes = &bars.close[rows];
        let share = |part: Price, whole: Price| part.units() as f64 / whole.units() as f64;
        let (mut peak, mut lowest) = (closes[0], 1.0_f64);
        for &close in closes {
            peak = peak.max(close);
            lowest = lowest.min(share(close, peak));
        }
        course.change += share(closes[closes.len() - 1], closes[0]) - 1.0;
        course.deepest_fall += 1.0 - lowest;
    }
    course
}
