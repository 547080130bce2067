//! How a trader did, worked out from its events and the closes. An arena's attempts, a floor's
//! standings and a scenario's assertions are all scored here.

mod habits;
mod of_floor;
mod scorer;
mod timeline;

use std::{collections::BTreeMap, ops::AddAssign};

use paperfloor_core::{Event, Fault, Rate, SCALE, Symbol};
use paperfloor_thesis::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::scorer::Scorer;
pub use self::{
    habits::Habits,
    timeline::{Timeline, Yardstick},
};
use crate::{Entry, FloorEvent, Name, StrategyEvent, TraderStatus};

/// Each is a fraction of the equity with which the period began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub gain: Rate,
    /// Longs less shorts, on average, at the period's first prices.
    pub net_exposure: Rate,
    /// Longs and shorts together.
    pub exposure: Rate,
    pub turnover: Rate,
    /// Fees and slippage.
    pub costs: Rate,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Conduct {
    /// Closed positions.
    pub trades: u64,
    pub liquidations: u64,
    /// Orders and other changes that were refused.
    pub refusals: u64,
    pub pauses: u64,
    /// Turns that ended as waits that the trader did not choose.
    pub cut_short: u64,
    /// A language model's, in and out.
    pub tokens: u64,
}

impl AddAssign for Conduct {
    fn add_assign(&mut self, other: Self) {
        self.trades += other.trades;
        self.liquidations += other.liquidations;
        self.refusals += other.refusals;
        self.pauses += other.pauses;
        self.cut_short += other.cut_short;
        self.tokens += other.tokens;
    }
}

/// It holds no float, so equal results have equal bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Performance {
    pub periods: Vec<Period>,
    /// On closes, as a fraction of the peak.
    pub max_drawdown: Rate,
    /// The return so far at evenly spaced closes, in hundredths of a percent.
    pub curve_bps: Vec<i32>,
    pub conduct: Conduct,
    /// Each confidence that a thesis or an order stated, and whether its position made money.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forecasts: Vec<(Rate, bool)>,
}

/// Scores all of a floor's traders as its events go by.
pub struct Scoring<'a> {
    timeline: &'a Timeline<'a>,
    scorers: BTreeMap<Name, Scorer>,
}

impl<'a> Scoring<'a> {
    pub fn new(timeline: &'a Timeline<'a>) -> Self {
        Self { timeline, scorers: BTreeMap::new() }
    }

    pub fn see_entry<A>(&mut self, entry: &Entry<A, FloorEvent>) -> Result<(), Fault> {
        if let Some(trader) = entry.seat.trader()
            && entry.changes
            && entry.outcome.refusal().is_some()
        {
            let (scorer, named) =
                (self.of(trader), serde_json::from_str::<Named>(entry.args.get()));
            scorer.conduct.refusals += 1;
            scorer.habits.ordered.extend(named.ok().map(|named| named.symbol));
        }
        if entry.command == "order place"
            && let Ok(Stated { confidence }) = serde_json::from_str(entry.args.get())
        {
            entry.events.iter().for_each(|event| self.see_forecast(event, confidence));
        }
        entry.events.iter().try_for_each(|event| self.see(event))
    }

    fn see_forecast(&mut self, event: &FloorEvent, confidence: Rate) {
        let FloorEvent::Wallet { trader, events } = event else { return };
        for event in events {
            if let Event::OrderPlaced(order) = event {
                self.of(trader).confidences.insert(order.order_id, confidence);
            }
        }
    }

    pub fn see(&mut self, event: &FloorEvent) -> Result<(), Fault> {
        match event {
            FloorEvent::Wallet { trader, events } => {
                let (timeline, scorer) = (self.timeline, self.of(trader));
                events.iter().try_for_each(|event| scorer.see(event, timeline))?;
            }
            FloorEvent::StatusSet { trader, status: TraderStatus::Paused, .. } => {
                self.of(trader).conduct.pauses += 1;
            }
            FloorEvent::Strategy { trader, event: StrategyEvent::Refused(refused) } => {
                self.of(trader).conduct.refusals += refused.counts.values().sum::<u64>();
            }
            FloorEvent::Gate(crate::GateEvent::Judged(trader, judgement)) => {
                let scorer = self.of(trader);
                scorer.confidences.extend(judgement.order_id.zip(judgement.confidence));
                if judgement.decision == Verdict::Reject {
                    scorer.habits.ordered.insert(judgement.symbol.clone());
                }
            }
            FloorEvent::Turn { trader, step: crate::Step::Replied(reply) } => {
                self.of(trader).conduct.tokens += reply.usage.total();
            }
            FloorEvent::Turn { trader, step: crate::Step::Ended { outcome, .. } } => {
                self.of(trader).conduct.cut_short += u64::from(*outcome != crate::Ending::Done);
            }
            FloorEvent::Table(crate::TableEvent::TurnClosed { timed_out }) => {
                timed_out.iter().for_each(|trader| self.of(trader).conduct.cut_short += 1);
            }
            _ => {}
        }
        Ok(())
    }

    fn of(&mut self, trader: &Name) -> &mut Scorer {
        self.scorers.entry(trader.clone()).or_default()
    }

    pub fn finish(self) -> Result<BTreeMap<Name, (Performance, Habits)>, Fault> {
        let finish = |(name, scorer): (Name, Scorer)| Ok((name, scorer.finish(self.timeline)?));
        self.scorers.into_iter().map(finish).collect()
    }
}

/// Of a refused call's arguments.
#[derive(Deserialize)]
struct Named {
    symbol: Symbol,
}

/// Of an order's arguments.
#[derive(Deserialize)]
struct Stated {
    confidence: Rate,
}

fn rate(fraction: f64) -> Rate {
    let most = Rate::LARGEST.units();
    Rate::from_units(((fraction * SCALE as f64).round() as i64).clamp(-most, most))
}
