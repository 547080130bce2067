//! What a journal entry holds, and how entries fold into state and index rows.

use paperfloor_core::{Code, Fault, Kind, Problem, Time};
use paperfloor_journal::{Hash, Machine, Rows, Stored, number_key};
use paperfloor_monitor::Finding;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::value::RawValue;

use crate::{FloorEvent, Name, Seat};

/// Index rows of entry numbers, under the trader whom they concern.
pub const CALLS: &str = "call";
pub(crate) const BEGUN: &str = "begun";
pub(crate) const REQUESTS: &str = "request";

const UNREADABLE: Problem = Code::new("format_too_new", Kind::Failure).problem(
    "This entry holds something that only a newer Paperfloor can read.",
    "Upgrade Paperfloor.",
);

/// State that changes only by events.
pub trait State: Default + Serialize + DeserializeOwned {
    /// What was asked for, in the form in which it can be decided again.
    type Action: Serialize + DeserializeOwned;
    type Event: Serialize + DeserializeOwned;

    /// Cannot refuse: the event has happened. `entry` is the number of the entry that holds it.
    fn apply(&mut self, event: &Self::Event, entry: u64, rows: &mut Rows);

    /// Learns from a whole entry, once its events are applied.
    fn observe<A>(&mut self, _: &Entry<A, Self::Event>) -> Vec<Finding> {
        Vec::new()
    }

    /// The time, where the state keeps a clock of its own.
    fn clock(&self) -> Option<Time>;
}

/// The hashed body of an entry: one call, and all that came of it.
#[derive(Serialize, Deserialize)]
pub struct Entry<A, E> {
    pub rules: u32,
    /// The clock when the call was answered.
    pub at: Time,
    pub seat: Seat,
    /// The trader who made the call, or whose wallet it changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trader: Option<Name>,
    pub command: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// Whether the command is one that changes state, so that its request id is a retry key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changes: bool,
    pub args: Box<RawValue>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<A>,
    #[serde(default = "Vec::new", skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<E>,
    pub outcome: Outcome,
}

/// An entry whose actions and events are left as JSON.
pub type PlainEntry = Entry<Box<RawValue>, Box<RawValue>>;

/// A floor's entry, without its actions.
pub type FloorEntry = Entry<IgnoredAny, FloorEvent>;

/// Not generic, so that it is compiled only in this crate.
pub fn read_floor_entry(stored: &Stored) -> Result<FloorEntry, Fault> {
    Entry::read(stored)
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The whole envelope, less any token.
    Reply(Box<RawValue>),
    /// The hash of an envelope that can be computed again.
    ReplyHash(Hash),
    Refused {
        code: String,
        field_path: Option<String>,
        details: Box<RawValue>,
    },
    /// The call was a retry, and got the reply of this entry.
    RetryOf(u64),
    /// The call is answered from another journal.
    Elsewhere,
    /// One batch of a long advance, which goes on toward this time in later entries.
    Partway(Time),
}

impl Outcome {
    pub fn refusal(&self) -> Option<&str> {
        match self {
            Self::Refused { code, .. } => Some(code),
            _ => None,
        }
    }
}

impl<A: DeserializeOwned, E: DeserializeOwned> Entry<A, E> {
    pub fn read(stored: &Stored) -> Result<Self, Fault> {
        serde_json::from_slice(&stored.body).map_err(|error| {
            UNREADABLE.with("entry", stored.number).with("cause", error.to_string())
        })
    }

    /// Writes the rows by which the call itself is found.
    pub(crate) fn index(&self, number: u64, rows: &mut Rows) {
        if let Some(trader) = &self.trader {
            rows.put(CALLS, trader.as_str(), &number_key(number), &number);
        }
        if let (Outcome::Partway(_), Some(id)) = (&self.outcome, &self.request_id) {
            rows.put(BEGUN, &self.seat.to_string(), id, &number);
        }
        let settles_the_id = match &self.outcome {
            Outcome::Reply(_) => true,
            Outcome::Refused { code, .. } => code != Code::REQUEST_ID_CONFLICT.name,
            _ => false,
        };
        if let Some(id) = self.request_id.as_ref().filter(|_| self.changes && settles_the_id) {
            rows.put(REQUESTS, &self.seat.to_string(), id, &number);
        }
    }
}

/// A state as its journal keeps it.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Journaled<S>(pub S);

impl<S: State> Machine for Journaled<S> {
    const SNAPSHOT_VERSION: &'static str = env!("STATE_SOURCES");

    fn absorb(&mut self, stored: &Stored, rows: &mut Rows) -> Result<(), Fault> {
        let entry = Entry::<IgnoredAny, S::Event>::read(stored)?;
        entry.events.iter().for_each(|event| self.0.apply(event, stored.number, rows));
        // What it finds again was recorded at the time, in the next entry.
        self.0.observe(&entry);
        entry.index(stored.number, rows);
        Ok(())
    }
}
