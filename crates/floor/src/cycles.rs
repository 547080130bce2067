//! What the signal loop leaves in a floor's journal: the events it has seen, and its cycles.

use std::{collections::BTreeMap, ops::AddAssign};

use paperfloor_core::{Fault, Money, OrderId, Symbol, Time};
use paperfloor_journal::{Reader, Rows, number_key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Name,
    daily::{Daily, Shelf},
};

/// The archive of cycles, by number.
pub const CYCLES: Shelf = ("cycle", "");
const CYCLE_DAYS: Shelf = ("cycle_day", "");
const SEEN: &str = "seen";

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CycleAction {
    /// The gate decided on an event.
    Processed,
    SkippedNoEvent,
    SkippedDuplicateEvent,
    SkippedStaleEvent,
    /// Fresh events wait for a thesis in the watched folder.
    SkippedNoThesis,
    Error,
}

/// Enough of a signal to tell which it was. `signal_type` is a sheet's own text.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignalRef {
    pub event_id: String,
    pub time: Time,
    pub symbol: Symbol,
    pub signal_type: String,
}

/// An event that is on its way to the gate.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub trader: Name,
    pub event: SignalRef,
    /// The hash of a thesis from the watched folder, which serves one event only.
    pub thesis: Option<String>,
}

/// A step of a cycle that failed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub step: String,
    pub code: String,
    /// What went wrong, and the way out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Whether prices or signals could not be had.
    pub feed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cycle {
    pub cycle: u64,
    /// On the venue's clock, or this machine's where the venue did not answer.
    pub time: Time,
    pub action: CycleAction,
    pub latest_event: Option<SignalRef>,
    /// The gate's: `ALLOW`, `WATCH_ONLY` or `REJECT`.
    pub decision: Option<String>,
    /// The code of a refusal or an error.
    pub reason: Option<String>,
    pub order_id: Option<OrderId>,
    /// The entry that holds the gate's whole decision.
    pub audit_id: Option<String>,
    /// Fresh events that later cycles will take.
    pub waiting: usize,
    pub errors: Vec<Failure>,
    pub equity_usdt: Money,
}

/// Hashed and kept for ever, so a variant's JSON must never change.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoopEvent {
    Started {
        patience_seconds: u32,
        wall_time: Time,
    },
    Stopped,
    Claimed(Claim),
    /// The gate never decided on the claimed event, so a later cycle may take it.
    Released,
    Cycled {
        cycle: Box<Cycle>,
        wall_time: Time,
    },
    /// Events that were handed to the trader, outside the loop.
    Taken {
        trader: Name,
        event_ids: Vec<String>,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CycleCounts {
    pub cycle_count: u64,
    pub opened_count: u64,
    pub rejected_count: u64,
    pub cycle_counts: BTreeMap<CycleAction, u64>,
    /// By the code of the refusal or error.
    pub reasons: BTreeMap<String, u64>,
}

impl CycleCounts {
    fn of(cycle: &Cycle) -> Self {
        let refused = cycle.action == CycleAction::Processed && cycle.reason.is_some();
        Self {
            cycle_count: 1,
            opened_count: cycle.order_id.is_some().into(),
            rejected_count: refused.into(),
            cycle_counts: [(cycle.action, 1)].into(),
            reasons: cycle.reason.iter().map(|code| (code.clone(), 1)).collect(),
        }
    }
}

impl AddAssign for CycleCounts {
    fn add_assign(&mut self, other: Self) {
        self.cycle_count += other.cycle_count;
        self.opened_count += other.opened_count;
        self.rejected_count += other.rejected_count;
        for (action, count) in other.cycle_counts {
            *self.cycle_counts.entry(action).or_default() += count;
        }
        for (code, count) in other.reasons {
            *self.reasons.entry(code).or_default() += count;
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct LoopLog {
    /// How long a silence is normal. Set from a loop's start until its orderly stop.
    pub patience_seconds: Option<u32>,
    /// The wall time of the last sign of life.
    pub heartbeat: Option<Time>,
    pub claim: Option<Claim>,
    pub last: Option<Cycle>,
    pub counts: CycleCounts,
    pub cycles_without_feed: u32,
    /// The entry of the last of these events.
    pub last_entry: u64,
    days: Daily<CycleCounts>,
}

impl LoopLog {
    pub(crate) fn apply(&mut self, event: &LoopEvent, entry: u64, rows: &mut Rows) {
        self.last_entry = entry;
        match event {
            LoopEvent::Started { patience_seconds, wall_time } => {
                (self.patience_seconds, self.heartbeat) =
                    (Some(*patience_seconds), Some(*wall_time));
            }
            LoopEvent::Stopped => self.patience_seconds = None,
            LoopEvent::Claimed(claim) => self.claim.insert(claim.clone()).mark(true, rows),
            LoopEvent::Released => self.claim.take().iter().for_each(|it| it.mark(false, rows)),
            LoopEvent::Cycled { cycle, wall_time } => {
                rows.put(CYCLES.0, CYCLES.1, &number_key(cycle.cycle), cycle);
                self.counts += CycleCounts::of(cycle);
                *self.days.on(cycle.time, CYCLE_DAYS, rows) += CycleCounts::of(cycle);
                let fed = !cycle.errors.iter().any(|error| error.feed);
                self.cycles_without_feed = if fed { 0 } else { self.cycles_without_feed + 1 };
                (self.claim, self.heartbeat) = (None, Some(*wall_time));
                self.last = Some(Cycle::clone(cycle));
            }
            LoopEvent::Taken { trader, event_ids } => {
                event_ids.iter().for_each(|id| rows.put(SEEN, trader.as_str(), id, &true));
            }
        }
    }

    pub fn day(&self, time: Time, reader: &Reader) -> Result<CycleCounts, Fault> {
        self.days.of_day(time, CYCLE_DAYS, reader)
    }
}

impl Claim {
    fn mark(&self, seen: bool, rows: &mut Rows) {
        for id in self.thesis.iter().chain([&self.event.event_id]) {
            rows.put(SEEN, self.trader.as_str(), id, &seen);
        }
    }
}

/// Whether the trader has ever had the event, or the thesis, of this id.
pub fn has_seen(trader: &Name, id: &str, reader: &Reader) -> Result<bool, Fault> {
    Ok(reader.row(SEEN, trader.as_str(), id)?.unwrap_or(false))
}
