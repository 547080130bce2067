//! Checks of a whole journal. They read on a connection of their own, and hold up no call.

use std::collections::BTreeSet;

use paperfloor_core::{Action, Code, Fault, OrderRequest, Problem, RULES_VERSION, Time};
use paperfloor_data::Store;
use paperfloor_journal::{Hash, Head, Rows, Stored};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{
    Chore, Entry, Floor, FloorAction, FloorEvent, FloorState, Gateway, Name, State,
    decide::Decision,
};

const HEAD_MISSING: Problem = Code::JOURNAL_CORRUPT.problem(
    "No entry has this hash: the journal's tail was cut or rewritten, or it is another journal.",
    "Check that `head` came from this floor, then restore its journal from a backup.",
);

/// The first entry whose actions now give other events.
#[derive(Serialize, JsonSchema)]
pub struct Mismatch {
    pub audit_id: String,
    pub command: String,
    pub recorded_rules_version: u32,
    pub current_rules_version: u32,
}

pub struct Replayed {
    pub head: Head,
    pub actions: u64,
    pub mismatch: Option<Mismatch>,
}

impl<S: State> Gateway<S> {
    /// Rehashes every entry. A head from an earlier check must still be in the chain.
    pub fn verify(&self, earlier: Option<Hash>) -> Result<Head, Fault> {
        self.verify_each(earlier, |_| {})
    }

    /// The same, showing each entry to `visit`.
    pub fn verify_each(
        &self,
        earlier: Option<Hash>,
        mut visit: impl FnMut(&Stored),
    ) -> Result<Head, Fault> {
        let mut seen = earlier.is_none();
        let head = self.journal.verify(|entry| {
            seen |= Some(entry.hash) == earlier;
            visit(entry);
        })?;
        let missing = || HEAD_MISSING.at("head").with("entry", head.number + 1);
        seen.then_some(head).ok_or_else(missing)
    }
}

impl Floor {
    /// Rehashes the data files that the floor has pinned.
    pub fn verify_data(&self) -> Result<(), Fault> {
        let (markets, charter) =
            self.gateway().peek(|state, _| Ok((state.markets.clone(), state.charter.clone())))?;
        let hashes = markets.ids().flat_map(|id| markets.listing(id).history.hashes());
        let hashes: BTreeSet<_> = hashes.chain(charter.venue_files()).collect();
        hashes.into_iter().try_for_each(|hash| self.store.verify(hash))
    }

    /// Decides every recorded action again, from an empty floor.
    pub fn replay(&self) -> Result<Replayed, Fault> {
        let mut replay = Replay::new(self.name(), &self.store);
        let head = self.gateway().reader()?.walk(Head::default(), |stored| replay.take(stored))?;
        Ok(Replayed { head, actions: replay.actions, mismatch: replay.mismatch })
    }
}

/// A floor's entries being decided again, wherever they come from.
pub struct Replay<'a> {
    floor: &'a Name,
    store: &'a Store,
    /// It stops changing at a mismatch.
    pub state: FloorState,
    pub actions: u64,
    pub mismatch: Option<Mismatch>,
}

impl<'a> Replay<'a> {
    pub fn new(floor: &'a Name, store: &'a Store) -> Self {
        Self { floor, store, state: FloorState::default(), actions: 0, mismatch: None }
    }

    pub fn take(&mut self, stored: &Stored) -> Result<(), Fault> {
        let entry = Entry::<FloorAction, FloorEvent>::read(stored)?;
        let brought = BTreeSet::from_iter(entry.events.iter().flat_map(FloorEvent::all_files));
        brought.into_iter().try_for_each(|hash| self.store.verify(hash))?;
        self.actions += entry.actions.len() as u64;
        if self.mismatch.is_none() && !self.decides_the_same(&entry, stored.number) {
            self.mismatch = Some(Mismatch {
                audit_id: format!("{}:{}", self.floor, stored.number),
                command: entry.command,
                recorded_rules_version: entry.rules,
                current_rules_version: RULES_VERSION,
            });
        }
        Ok(())
    }

    /// An entry holds its inputs first, then what its actions decided, and any notes.
    fn decides_the_same(&mut self, entry: &Entry<FloorAction, FloorEvent>, number: u64) -> bool {
        let (state, rows) = (&mut self.state, &mut Rows::discarding());
        if number == 1 && !matches!(entry.events.first(), Some(FloorEvent::Created(_))) {
            return false;
        }
        let inputs = entry.events.iter().take_while(|event| event.is_input()).count();
        let (inputs, recorded) = entry.events.split_at(inputs);
        for event in inputs {
            if !state.may_take(event, number) {
                return false;
            }
            state.apply(event, number, rows);
        }
        let mut decided = Vec::new();
        for action in &entry.actions {
            let decision = state.may_ask(action).then(|| state.decide(action, self.store));
            let Some(Ok(Decision { events, .. })) = decision else { return false };
            events.iter().for_each(|event| state.apply(event, number, rows));
            decided.extend(events);
        }
        let is_note = |event: &&FloorEvent| matches!(event, FloorEvent::Gate(it) if it.is_note());
        let (notes, recorded): (Vec<_>, Vec<_>) = recorded.iter().partition(is_note);
        notes.into_iter().for_each(|event| state.apply(event, number, rows));
        let json = |events: Vec<&FloorEvent>| serde_json::to_vec(&events).expect("plain data");
        json(decided.iter().collect()) == json(recorded) && entry.at == state.now
    }
}

impl FloorState {
    /// Deciding trusts the commands to ask only for what they can: no wallet names its own price
    /// on a replay floor, none gives itself money, and no clock goes back.
    fn may_ask(&self, action: &FloorAction) -> bool {
        let is_fed = self.charter.feed.is_some();
        let may_do = |action: &Action| match action {
            Action::Deposit { .. } | Action::Delist { .. } => false,
            Action::Place(OrderRequest { book, .. }) | Action::Close { book, .. } => {
                is_fed || book.is_none()
            }
            _ => true,
        };
        let may_reach = |to: &Time| *to == self.now || (self.now..=self.charter.end).contains(to);
        match action {
            FloorAction::Trade { action, .. } | FloorAction::Judged { action, .. } => {
                may_do(action)
            }
            FloorAction::Advance { to } => may_reach(to),
            FloorAction::AdvanceWithMoves { to, moves } => {
                may_reach(to) && moves.values().flat_map(|it| &it.actions).all(|it| may_do(&it.1))
            }
            FloorAction::Chore { chore, .. } => is_fed || matches!(chore, Chore::Duty),
            FloorAction::SettleMarket { .. } => self.takes_contexts(),
            _ => true,
        }
    }

    /// No action decides an input, so a journal could otherwise change its law or its prices midway.
    fn may_take(&self, input: &FloorEvent, entry: u64) -> bool {
        match input {
            FloorEvent::Created(_) => entry == 1,
            FloorEvent::Listed(_) => entry == 1 || self.charter.feed.is_some(),
            FloorEvent::Input(_) => self.charter.feed.is_some(),
            FloorEvent::Forked(forked) => forked.fits(self),
            _ => true,
        }
    }
}
