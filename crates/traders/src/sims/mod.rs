//! Small models that publish bounded predictions. To add one, write its file and name it in
//! [`SIMS`].
//!
//! A prediction is a function of a bounded stretch of data that ends at its time. So it cannot
//! depend on how the clock got there, and bars that nobody asks about cost nothing.

pub mod amm;
mod bounds;
pub mod microstructure;
mod publish;
pub mod statistical;
pub mod tokenomics;

use std::{
    cell::RefCell,
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
};

use paperfloor_core::{Bars, Interval, MarketId, Time};

pub use self::{
    bounds::Bounds,
    publish::{Ledger, Prediction, Publication, Record},
};
use crate::Known;

pub const SIMS: &[Sim] = &[statistical::SIM, microstructure::SIM, amm::SIM, tokenomics::SIM];

/// No forecast reads more bars than this.
pub const WINDOW: usize = 720;
const FEWEST_BARS: usize = 20;
/// In a whole.
pub(crate) const BASIS_POINTS: f64 = 10_000.0;

pub struct Sim {
    pub name: &'static str,
    /// The model, in a sentence.
    pub model: &'static str,
    /// It predicts over the first three horizons that are as long as this, and as a bar.
    pub shortest_horizon: Interval,
    pub measures: &'static [Measure],
}

/// One thing that a sim predicts.
pub struct Measure {
    pub name: &'static str,
    pub unit: &'static str,
    /// What is added to the forecast for one reader, from its own fills.
    pub own_part: Option<fn(&Known) -> f64>,
    /// Over the horizon that starts now. All readers share it, so it must not read fills.
    pub forecast: fn(&Known, Interval) -> Result<Bounds, Lack>,
    /// What it came to over the horizon that ends now. It must not read fills either.
    pub outcome: fn(&Known, Interval) -> Option<f64>,
}

/// The data without which there is no prediction.
pub type Lack = &'static str;

impl Measure {
    fn predict(&self, known: &Known, horizon: Interval) -> Result<Bounds, Lack> {
        self.for_reader((self.forecast)(known, horizon)?, known)
    }

    /// Nothing unbounded is ever published.
    fn for_reader(&self, shared: Bounds, known: &Known) -> Result<Bounds, Lack> {
        let own = self.own_part.map_or(0.0, |part| part(known));
        let bounds = Bounds {
            lower: shared.lower + own,
            value: shared.value + own,
            upper: shared.upper + own,
            ..shared
        };
        bounds.is_sound().then_some(bounds).ok_or("data on which its model gives finite bounds")
    }
}

/// The sims' predictions, as bots read them. Each is worked out once for all the bots of a floor.
#[derive(Default)]
pub struct Predictions(RefCell<BTreeMap<Asked, Option<Bounds>>>);

type Asked = (Time, MarketId, Interval, &'static str);

/// Bounds the memory of a long advance.
const MOST_KEPT: usize = 100_000;

impl Predictions {
    /// `None` where the sim lacks data, which a bot must cope with.
    pub fn of(&self, measure: &Measure, known: &Known, horizon: Interval) -> Option<Bounds> {
        let forecast = || contained(|| (measure.forecast)(known, horizon))?.ok();
        let mut kept = self.0.borrow_mut();
        if kept.len() >= MOST_KEPT {
            kept.clear();
        }
        let asked = (known.now, known.id, horizon, measure.name);
        let shared = (*kept.entry(asked).or_insert_with(forecast))?;
        contained(|| measure.for_reader(shared, known))?.ok()
    }
}

/// Whatever goes wrong in one model stays in it.
fn contained<T>(model: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(model)).ok()
}

fn enough_bars(known: &Known) -> Result<(), Lack> {
    if known.bars.len() > FEWEST_BARS { Ok(()) } else { Err("more than 20 closed bars") }
}

/// The bars of the horizon that ends now, after `before` earlier ones, unless one is missing.
fn unbroken<'a>(known: &Known<'a>, horizon: Interval, before: usize) -> Option<Bars<'a>> {
    let count = known.bars_in(horizon) + before;
    let (bars, interval) = (known.newest(count), known.bars.interval);
    let first = known.now.floor(interval) - interval.times(count as i64);
    (bars.len() == count && bars.time[0] >= first).then_some(bars)
}
