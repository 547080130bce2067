//! Splits and dividends, where they meet bars.

use paperfloor_core::{
    BarColumns, Bars, Code, Fault, Instrument, Interval, MarketId, Problem, Symbol, Time,
};
use paperfloor_data::Store;
use paperfloor_facts::{
    Cited, FactFiles, Facts, Origin,
    actions::{Action, Adjust, Adjustment, POLICY},
};
use paperfloor_floor::{Charter, Listing};
use schemars::JsonSchema;
use serde::Serialize;

use super::credit;
use crate::{Caveat, Reply};

/// So many keep a default page of bars under 8 KB.
const IDS_SHOWN: usize = 6;
const FILES_SHOWN: usize = 2;

pub const INCOMPLETE: Caveat = Caveat {
    code: "dividend_left_out",
    message: "A dividend has no factor, since no close above it is stored for the days before it.",
};

const SPLIT_IN_SPAN: Problem = Code::INVALID_ARGUMENT.problem(
    "A symbol splits between the floor's start and its end, and a position is not carried through a split.",
    "Set `end` or `start` so that `split_at` is outside, or leave the symbol out of `law.symbols` \
     to read it without trading it.",
);

/// How a page of bars was adjusted. `security actions` gives every factor.
#[derive(Serialize, JsonSchema)]
pub struct Adjusted {
    policy: &'static str,
    /// How many actions changed these bars.
    actions: usize,
    /// The earliest six.
    action_ids: Vec<String>,
}

/// The actions by which one read of bars is adjusted.
pub struct Adjusting {
    actions: Vec<Action>,
    origins: Vec<Origin>,
}

impl Adjusting {
    pub fn new(facts: &Facts, symbol: &Symbol, adjust: Adjust) -> Result<Self, Fault> {
        Self::of(facts.actions_in_effect(symbol.as_str(), adjust)?)
    }

    /// The splits that the prices show by `end`. Most are dated as known only once their ex-date
    /// is over, and a backtest that ended within it would take the split for a crash.
    pub fn splits_by(
        end: Time,
        (files, store): (&FactFiles, &Store),
        symbol: &Symbol,
    ) -> Result<Self, Fault> {
        let facts = files.open(store, end + Interval::DAY.times(2))?;
        let mut cited = facts.actions_in_effect(symbol.as_str(), Adjust::Splits)?;
        cited.retain(|it| it.record.terms.effective_at <= end);
        Self::of(cited)
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }

    fn of(cited: Vec<Cited<'_, Action>>) -> Result<Self, Fault> {
        let origins = cited.iter().map(|it| it.fact.origin()).collect::<Result<_, _>>()?;
        Ok(Self { origins, actions: cited.into_iter().map(|it| it.record).collect() })
    }

    /// `None` where they stay as they are.
    pub fn apply(&self, bars: Bars) -> Option<BarColumns> {
        Adjustment::of(&self.actions, Some(bars)).apply(bars)
    }

    /// Tells what changed a page whose first bar opens at `first`.
    pub fn tell<T>(&self, bars: Bars, first: Option<Time>, reply: &mut Reply<T>) -> Adjusted {
        let Adjustment { factors, incomplete } = Adjustment::of(&self.actions, Some(bars));
        let touches = |at: Time| first.is_some_and(|first| first + bars.interval <= at);
        let used = factors.into_iter().filter(|factor| touches(factor.effective_at));
        let mut action_ids: Vec<_> = used.flat_map(|factor| factor.action_ids).collect();
        for (action, origin) in self.actions.iter().zip(&self.origins) {
            if action_ids.contains(&action.action_id) {
                reply.observed_at = reply.observed_at.or(reply.known_at);
                reply.known_at = reply.known_at.max(Some(action.known_at));
                credit(&mut reply.notes, origin.clone());
            }
        }
        reply.notes.evidence.truncate(FILES_SHOWN);
        if incomplete {
            reply.notes.caveat(INCOMPLETE, None);
        }
        let actions = action_ids.len();
        action_ids.truncate(IDS_SHOWN);
        Adjusted { policy: POLICY, actions, action_ids }
    }
}

/// A floor fills at raw prices, where a split would pass for a crash.
pub fn refuse_splits(
    facts: &Facts,
    (charter, listings): (&Charter, &[Listing]),
    store: &Store,
) -> Result<(), Fault> {
    for Listing { instrument: Instrument { symbol, .. }, history, .. } in listings {
        if charter.law.symbols.as_ref().is_some_and(|tradable| !tradable.contains(symbol)) {
            continue;
        }
        let times = facts.split_times(symbol, history.data(MarketId::default(), store)?.bars)?;
        if let Some(time) = times.iter().find(|&&time| charter.start < time && time < charter.end) {
            return Err(SPLIT_IN_SPAN.at("end").with("symbol", symbol).with("split_at", time));
        }
    }
    Ok(())
}
