//! A sim's predictions at one time, each with its record so far.

use std::collections::BTreeMap;

use paperfloor_core::{Interval, Time};

use super::{
    Bounds, Lack, Measure, Sim,
    bounds::{AIM, central_range, mean},
    contained,
};
use crate::Known;

const HORIZONS: [Interval; 8] = [
    Interval::MINUTE.times(5),
    Interval::HOUR,
    Interval::HOUR.times(4),
    Interval::DAY,
    Interval::WEEK,
    Interval::DAY.times(30),
    Interval::DAY.times(90),
    Interval::DAY.times(365),
];
/// Past predictions that a record looks at, one horizon apart so that no outcomes overlap.
const MOST_SCORED: i64 = 100;
const FEWEST_SCORED: usize = 10;

/// The past predictions of one market that have come due. While its history stays as it is, each
/// is worked out once, so a close adds at most one for each horizon.
#[derive(Default)]
pub struct Ledger(BTreeMap<(&'static str, Interval), BTreeMap<Time, Option<Judged>>>);

/// The bounds that all readers share, the outcome before them, and their own outcome.
type Judged = (Bounds, f64, f64);

pub struct Publication {
    pub predictions: Vec<Prediction>,
    /// Each measure that it could not predict, and the data that it would need.
    pub lacking: Vec<(&'static str, Lack)>,
    /// Its model broke down, which is a fault in Paperfloor.
    pub failed: bool,
}

pub struct Prediction {
    pub measure: &'static Measure,
    pub horizon: Interval,
    pub bounds: Bounds,
    /// 9, for bounds that aim at 90%, and less as far as history is short.
    pub confidence: f64,
    /// How much of the bounds stays, out of 10, when the newest data is taken away.
    pub certainty: f64,
    /// `None` until enough predictions have come due.
    pub record: Option<Record>,
}

/// How the same prediction has fared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Record {
    pub scored: usize,
    /// The share of outcomes within their bounds.
    pub coverage: f64,
    /// From -1 to 1. Above 0, it beat a band of one width around the last outcome.
    pub skill: f64,
}

impl Record {
    /// Out of 10. It is 5 where coverage is on aim and there is no skill.
    pub fn correctness(&self) -> f64 {
        let calibration = (1.0 - (self.coverage - AIM).abs() / 0.4).max(0.0);
        5.0 * calibration * (1.0 + self.skill)
    }

    fn of(past: &[Judged]) -> Option<Self> {
        if past.len() < FEWEST_SCORED {
            return None;
        }
        let held = |(bounds, _, outcome): &&Judged| (bounds.lower..=bounds.upper).contains(outcome);
        // The rival's width is chosen with hindsight, so skill is if anything understated.
        let (low, high) = central_range(past.iter().map(|(_, last, next)| next - last).collect());
        let own = mean(past.iter().map(|&(it, _, next)| penalty(it.lower, it.upper, next)));
        let rival =
            mean(past.iter().map(|&(_, last, next)| penalty(last + low, last + high, next)));
        Some(Self {
            scored: past.len(),
            coverage: past.iter().filter(held).count() as f64 / past.len() as f64,
            skill: if own + rival > 0.0 { (rival - own) / (rival + own) } else { 0.0 },
        })
    }
}

/// Winkler's interval score: the width, and a charge for each miss by its size.
fn penalty(lower: f64, upper: f64, outcome: f64) -> f64 {
    upper - lower + 2.0 / (1.0 - AIM) * (lower - outcome).max(outcome - upper).max(0.0)
}

impl Sim {
    /// Whole numbers of bars.
    pub fn horizons(&self, bar: Interval) -> impl Iterator<Item = Interval> {
        let long_enough =
            HORIZONS.into_iter().filter(move |it| *it >= bar.max(self.shortest_horizon));
        long_enough.take(3).map(move |horizon| bar.times(horizon.millis() / bar.millis()))
    }

    pub fn publish(&self, known: &Known, ledger: &mut Ledger) -> Publication {
        let mut published = Publication { predictions: vec![], lacking: vec![], failed: false };
        for measure in self.measures {
            let predict = |horizon| measure.scored(known, horizon, ledger);
            let all = || self.horizons(known.bars.interval).map(predict).collect();
            match contained::<Result<Vec<_>, _>>(all) {
                Some(Ok(predictions)) => published.predictions.extend(predictions),
                Some(Err(lack)) => published.lacking.push((measure.name, lack)),
                None => published.failed = true,
            }
        }
        published
    }
}

impl Measure {
    fn scored(
        &'static self,
        known: &Known,
        horizon: Interval,
        ledger: &mut Ledger,
    ) -> Result<Prediction, Lack> {
        let (bounds, bar) = (self.predict(known, horizon)?, known.bars.interval);
        let before = known.now - bar.times(known.bars_in(horizon).div_ceil(10) as i64);
        let earlier = self.predict(&known.back_to(before), horizon);
        let origin = |back| known.now.floor(horizon) - horizon.times(back);
        let kept = ledger.0.entry((self.name, horizon)).or_default();
        kept.retain(|&time, _| time >= origin(MOST_SCORED));
        let past = (1..=MOST_SCORED).map(origin).filter_map(|time| {
            let judged = kept.entry(time).or_insert_with(|| self.judged(known, horizon, time));
            self.as_read(known, time, (*judged)?)
        });
        Ok(Prediction {
            measure: self,
            horizon,
            bounds,
            confidence: 10.0 * AIM * bounds.support.sqrt(),
            certainty: earlier.map_or(0.0, |earlier| 10.0 * overlap(&bounds, &earlier)),
            record: Record::of(&past.collect::<Vec<_>>()),
        })
    }

    /// Of the predictions at these times, each made from what was known then.
    pub fn record(
        &self,
        known: &Known,
        horizon: Interval,
        origins: impl Iterator<Item = Time>,
    ) -> Option<Record> {
        let judged = |origin| self.as_read(known, origin, self.judged(known, horizon, origin)?);
        Record::of(&origins.filter_map(judged).collect::<Vec<_>>())
    }

    fn judged(&self, known: &Known, horizon: Interval, origin: Time) -> Option<Judged> {
        let (then, due) = (known.back_to(origin), known.back_to(origin + horizon));
        let (last, next) = ((self.outcome)(&then, horizon)?, (self.outcome)(&due, horizon)?);
        Some(((self.forecast)(&then, horizon).ok()?, last, next))
    }

    /// With the bounds that this reader was shown at `origin`.
    fn as_read(&self, known: &Known, origin: Time, (shared, last, next): Judged) -> Option<Judged> {
        let then = self.own_part.map(|_| known.back_to(origin));
        Some((self.for_reader(shared, then.as_ref().unwrap_or(known)).ok()?, last, next))
    }
}

/// What two ranges share, as a part of what they span.
fn overlap(a: &Bounds, b: &Bounds) -> f64 {
    let span = a.upper.max(b.upper) - a.lower.min(b.lower);
    if span > 0.0 { (a.upper.min(b.upper) - a.lower.max(b.lower)).max(0.0) / span } else { 1.0 }
}

#[cfg(test)]
mod tests {
    use paperfloor_core::{
        BarColumns, Costs, Instrument, Market, MarketData, MarketId, Price, Rules,
    };

    use super::*;
    use crate::Fills;

    #[test]
    fn a_record_is_measured_against_a_band_around_the_last_outcome() {
        // Nine outcomes stay at 0 and one jumps to 2. Bounds of ±1 cost 2 each, and 20 for the
        // miss: 4 on average. The rival's band runs from 0 to 2, and costs 2.
        let bounds = Bounds::around(0.0, 1.0, 1.0);
        let past = Vec::from_iter((0..10).map(|at| (bounds, 0.0, if at == 0 { 2.0 } else { 0.0 })));
        let record = Record::of(&past).unwrap();
        assert_eq!((record.scored, record.coverage), (10, 0.9));
        assert!((record.skill + 1.0 / 3.0).abs() < 1e-9);
        assert!((record.correctness() - 10.0 / 3.0).abs() < 1e-9);
        assert_eq!(Record::of(&past[1..]), None);
    }

    #[test]
    fn a_model_that_breaks_down_spares_the_rest() {
        const SOUND: Measure = Measure {
            name: "sound",
            unit: "",
            own_part: None,
            forecast: |_, _| Ok(Bounds::around(1.0, 1.0, 1.0)),
            outcome: |_, _| None,
        };
        const MEASURES: &[Measure] = &[
            Measure { forecast: |_, _| panic!("on purpose"), ..SOUND },
            Measure {
                name: "wild",
                forecast: |_, _| Ok(Bounds::around(f64::NAN, 1.0, 1.0)),
                ..SOUND
            },
            SOUND,
        ];
        let sim = Sim { measures: MEASURES, ..crate::sims::statistical::SIM };
        let instrument =
            Instrument::assumed("XUSDT".parse().unwrap(), Market::Perp, Price::whole(1));
        let (bars, costs) = (BarColumns::new(Interval::MINUTE, false), Costs::default());
        let law = Default::default();
        let instruments = [instrument];
        let rules = Rules::new(&instruments, &costs, &law);
        let data = MarketData::new(MarketId(0), bars.view());
        let known = Known::at(Time::default(), &data, rules, Fills::default());
        let published = sim.publish(&known, &mut Ledger::default());
        assert_eq!((published.failed, published.lacking[0].0), (true, "wild"));
        assert_eq!(published.predictions.len(), 3);
        assert_eq!(
            crate::sims::Predictions::default().of(&MEASURES[0], &known, Interval::DAY),
            None
        );
    }
}
