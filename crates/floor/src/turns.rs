//! What the journal keeps of the turns of hosted traders: models and programs.

use paperfloor_core::{Fault, Time};
use paperfloor_feeds::models::{Briefing, Completion};
use paperfloor_journal::{Hash, Order, Reader, Rows, Span, number_key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Desk, FloorEvent, FloorState, Name, read_floor_entry};

/// Index rows of [`TurnRecord`]s, by number.
pub const TURNS: &str = "turn";
/// Index rows that name the entries of one turn.
const STEPS: &str = "turn_step";
const MOST_STEPS: usize = 100_000;

/// Hashed and kept for ever, so a variant's JSON must never change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Began,
    /// Holds from this turn until the next such step.
    Briefed(Box<Briefing>),
    /// A message to the model.
    Told(String),
    /// The conversation is about to be sent.
    Asked,
    Replied(Box<Completion>),
    /// The provider gave no reply.
    Failed {
        code: String,
        details: Map<String, Value>,
    },
    /// What the model was shown for one of its calls.
    Answered {
        call_id: String,
        ok: bool,
        content: String,
    },
    /// The notebook's new text.
    Noted(String),
    /// The id of the token that a program was given.
    Admitted(String),
    Ended {
        outcome: Ending,
        detail: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The trader ended its turn, or used all of the turn's calls.
    Done,
    /// The model's reply could not be used, even after a repair.
    Untidy,
    OutOfTime,
    BudgetSpent,
    /// Its provider, or its program, failed.
    Failed,
    /// It was not asked, after failing several times.
    Skipped,
    Paused,
    /// The runner died during the turn.
    Interrupted,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TurnRecord {
    pub turn: u64,
    pub at: Time,
    /// Null while the turn is open.
    pub outcome: Option<Ending>,
    /// The model's replies.
    pub calls: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Why it ended so, or what the trader said last.
    pub detail: Option<String>,
}

/// All of a hosted trader's turns so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hosted {
    pub latest: TurnRecord,
    pub steps: u64,
    pub calls: u64,
    pub tokens: u64,
    pub tokens_estimated: bool,
    /// Turns that ended as anything but [`Ending::Done`].
    pub cut_short: u64,
    pub notebook: String,
    pub model: Option<String>,
    briefing: Option<Hash>,
    pub token_id: Option<String>,
    /// How many fills the trader had when the turn before the latest began, and when the latest did.
    fills: [u64; 2],
}

impl Hosted {
    pub fn is_mid_turn(&self) -> bool {
        self.latest.turn > 0 && self.latest.outcome.is_none()
    }

    pub fn is_briefed_with(&self, briefing: &Briefing) -> bool {
        self.briefing == Some(hash_of(briefing))
    }

    /// The cursor with which `fill list` gives the fills since the turn before the latest.
    pub fn fills_cursor(&self) -> String {
        number_key(self.fills[0])
    }
}

fn hash_of(briefing: &Briefing) -> Hash {
    Hash::of(&serde_json::to_vec(briefing).expect("a briefing is plain data"))
}

impl FloorState {
    /// A bot's specialization, a model's name, `program` or `agent`.
    pub fn kind_of(&self, trader: &Name) -> String {
        let own = &self.traders[trader];
        let ruled = own.strategy.as_ref().map(|_| "strategy");
        match self.hosted.get(trader) {
            Some(Hosted { model: Some(model), .. }) => model.clone(),
            Some(Hosted { token_id: Some(_), .. }) => "program".into(),
            _ => own.specialization().or(ruled).unwrap_or("agent").into(),
        }
    }

    pub(crate) fn apply_step(&mut self, trader: &Name, step: &Step, entry: u64, rows: &mut Rows) {
        let fills = self.traders.get(trader).map_or(0, |trader| trader.records.fills);
        let hosted = self.hosted.entry(trader.clone()).or_default();
        hosted.steps += 1;
        let latest = &mut hosted.latest;
        match step {
            Step::Began => {
                *latest = TurnRecord { turn: latest.turn + 1, at: self.now, ..Default::default() };
                hosted.fills = [hosted.fills[1], fills];
            }
            Step::Briefed(briefing) => {
                hosted.model = Some(briefing.model.clone());
                hosted.briefing = Some(hash_of(briefing));
            }
            Step::Replied(completion) => {
                let usage = completion.usage;
                latest.calls += 1;
                latest.input_tokens += u64::from(usage.input_tokens);
                latest.output_tokens += u64::from(usage.output_tokens);
                hosted.calls += 1;
                hosted.tokens += usage.total();
                hosted.tokens_estimated |= usage.estimated;
            }
            Step::Noted(text) => hosted.notebook.clone_from(text),
            Step::Admitted(token_id) => hosted.token_id = Some(token_id.clone()),
            Step::Ended { outcome, detail } => {
                (latest.outcome, latest.detail) = (Some(*outcome), detail.clone());
                hosted.cut_short += u64::from(*outcome != Ending::Done);
            }
            Step::Told(_) | Step::Asked | Step::Failed { .. } | Step::Answered { .. } => {}
        }
        rows.put(TURNS, trader.as_str(), &number_key(latest.turn), latest);
        rows.put(STEPS, &format!("{trader}/{}", latest.turn), &number_key(entry), &entry);
    }
}

impl Desk<'_, '_> {
    /// Adds a step to the latest turn of [`Self::trader`].
    pub fn record_step(&mut self, step: Step) -> Result<(), Fault> {
        let trader = self.trader()?.0.clone();
        self.turn.concerns(&trader);
        self.emit(FloorEvent::Turn { trader, step });
        Ok(())
    }
}

/// The steps of one turn, in order.
pub fn steps_of(reader: &Reader, trader: &Name, turn: u64) -> Result<Vec<Step>, Fault> {
    let owner = &format!("{trader}/{turn}");
    let span = Span { kind: STEPS, owner, after: None, order: Order::Rising, limit: MOST_STEPS };
    let mut steps = Vec::new();
    for (_, number) in reader.rows(span)? {
        let Some(stored) = reader.entry(number)? else { continue };
        for event in read_floor_entry(&stored)?.events {
            if let FloorEvent::Turn { step, .. } = event {
                steps.push(step);
            }
        }
    }
    Ok(steps)
}

/// The turn during which an entry was made, among a trader's first `turns`.
pub fn turn_of(
    entry: u64,
    trader: &Name,
    turns: u64,
    reader: &Reader,
) -> Result<Option<u64>, Fault> {
    let (mut low, mut high) = (1, turns);
    while low <= high {
        let turn = low + (high - low) / 2;
        let edge = |order| {
            let owner = &format!("{trader}/{turn}");
            let found =
                reader.rows::<u64>(Span { kind: STEPS, owner, after: None, order, limit: 1 });
            found.map(|mut rows| rows.pop().map_or(0, |(_, number)| number))
        };
        if entry < edge(Order::Rising)? {
            high = turn - 1;
        } else if entry > edge(Order::Falling)? {
            low = turn + 1;
        } else {
            return Ok(Some(turn));
        }
    }
    Ok(None)
}
