//! The one way into a journal: lock, catch up, check the request id, act, record, answer.

use std::{
    mem::take,
    time::{SystemTime, UNIX_EPOCH},
};

use paperfloor_core::{Fault, RULES_VERSION, Time};
use paperfloor_journal::{
    Durability, Hash, Head, Journal, NewEntry, Reader, Receipt, Rows, Transaction,
};
use paperfloor_monitor::Finding;
use serde_json::value::{RawValue, to_raw_value};

use crate::{
    Entry, Name, Outcome, Seat, State,
    entry::Journaled,
    retries::{Earlier, derived_id, first_answer},
};

pub fn wall_clock() -> Time {
    let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Time::from_millis(since_1970.as_millis() as i64)
}

/// A call, as it will be recorded.
#[derive(Clone)]
pub struct Call {
    pub seat: Seat,
    pub command: String,
    /// In canonical form: equal calls have equal bytes.
    pub args: Box<RawValue>,
    pub request_id: Option<String>,
    /// Whether the command is one that changes state.
    pub changes: bool,
    pub transport: &'static str,
}

impl Call {
    /// For a new floor's entry, whose caller's arguments are in the home's journal.
    pub fn founding(command: &str) -> Self {
        Self { changes: true, ..Self::unasked(command) }
    }

    fn durability(&self) -> Durability {
        if self.changes { Durability::Synced } else { Durability::Written }
    }

    /// For work that nobody called for.
    pub fn unasked(command: &str) -> Self {
        Self {
            seat: Seat::Operator,
            command: command.into(),
            args: to_raw_value(&serde_json::Map::new()).expect("an empty object"),
            request_id: None,
            changes: false,
            transport: "inner",
        }
    }
}

/// What a reply says about its own entry.
pub struct Stamp {
    pub audit_id: String,
    pub request_id: String,
    pub now: Time,
}

/// A rendered envelope.
pub struct Answer {
    pub json: String,
    /// What the journal keeps in full. Without it, the journal keeps the reply's hash.
    pub kept: Option<Box<RawValue>>,
    pub fault: Option<Fault>,
}

/// One call's hold on a state. If the call is refused, whatever it emitted is undone.
pub struct Turn<'a, S: State> {
    transaction: &'a mut Transaction<Journaled<S>>,
    write: Write<S>,
    trader: Option<Name>,
    actions: Vec<S::Action>,
    events: Vec<S::Event>,
    if_refused: Vec<S::Event>,
    rows: Rows,
    /// What the state found in the entry that was appended, once there is one.
    findings: Option<Vec<Finding>>,
    /// The call goes on toward this time, so this entry does not answer it.
    pub(crate) goes_on_to: Option<Time>,
}

impl<S: State> Turn<'_, S> {
    pub fn state(&self) -> &S {
        &self.transaction.state.0
    }

    /// Entries and index rows, as they stood before this call.
    pub fn reader(&self) -> &Reader {
        self.transaction.reader()
    }

    /// The entry before this call's.
    pub fn head(&self) -> Head {
        self.transaction.head()
    }

    /// The number that this call's entry will have.
    pub fn number(&self) -> u64 {
        self.head().number + 1
    }

    pub fn emit(&mut self, event: S::Event) {
        let number = self.number();
        self.transaction.state.0.apply(&event, number, &mut self.rows);
        self.events.push(event);
    }

    /// For what a refusal itself leaves behind, in the refusal's own entry.
    pub(crate) fn emit_if_refused(&mut self, event: S::Event) {
        self.if_refused.push(event);
    }

    /// The events of this call so far.
    pub fn events(&self) -> &[S::Event] {
        &self.events
    }

    pub(crate) fn record(&mut self, action: S::Action) {
        self.actions.push(action);
    }

    /// Files the entry among this trader's own records, which the trader may read.
    pub fn concerns(&mut self, trader: &Name) {
        self.trader = Some(trader.clone());
    }

    /// Rebuilds the index rows from the entries, and returns how many entries there are.
    pub fn reindex(&mut self) -> Result<u64, Fault> {
        self.transaction.reindex().map(|()| self.head().number)
    }

    fn undo(&mut self) -> Result<(), Fault> {
        self.actions.clear();
        if !self.events.is_empty() {
            (self.events, self.rows) = (Vec::new(), Rows::default());
            self.transaction.reload()?;
        }
        Ok(())
    }

    fn now(&self) -> Time {
        self.state().clock().unwrap_or_else(wall_clock)
    }

    /// Records what has been emitted since the last entry, if anything, as the floor's own work.
    pub(crate) fn append_unasked(&mut self, command: &str) -> Result<(), Fault> {
        if self.events.is_empty() {
            return Ok(());
        }
        self.append(&Call::unasked(command), self.now(), Outcome::Elsewhere)
    }

    fn append(&mut self, call: &Call, at: Time, outcome: Outcome) -> Result<(), Fault> {
        let number = self.number();
        let (actions, events) = (take(&mut self.actions), take(&mut self.events));
        let (trader, mut rows) = (self.trader.take(), take(&mut self.rows));
        let entry = Entry {
            rules: RULES_VERSION,
            at,
            seat: call.seat.clone(),
            trader,
            command: call.command.clone(),
            request_id: call.request_id.clone(),
            changes: call.changes,
            args: call.args.clone(),
            actions,
            events,
            outcome,
        };
        entry.index(number, &mut rows);
        self.findings = Some(self.transaction.state.0.observe(&entry));
        let body = (self.write)(&entry);
        let (wall_time, transport) = (wall_clock(), call.transport);
        self.transaction.append(NewEntry { body: &body, rows, wall_time, transport })
    }
}

/// As a pointer, it is compiled only in this crate.
type Write<S> = fn(&Entry<<S as State>::Action, <S as State>::Event>) -> Vec<u8>;
type FollowUp<S> = dyn Fn(&mut Turn<S>, Vec<Finding>) -> Result<(), Fault> + Send + Sync;
type Check<S> = dyn Fn(&[<S as State>::Event]) -> Result<(), Fault> + Send + Sync;

/// A named journal of calls: a floor's, or the home's.
pub struct Gateway<S: State> {
    name: Name,
    pub(crate) journal: Journal<Journaled<S>>,
    write: Write<S>,
    /// Runs after each entry, under the same lock and in the same commit.
    pub(crate) follow_up: Option<Box<FollowUp<S>>>,
    /// May refuse a call for the events that it has emitted.
    pub(crate) check: Option<Box<Check<S>>>,
}

impl<S: State> Gateway<S> {
    pub(crate) fn new(name: Name, journal: Journal<Journaled<S>>) -> Self {
        let write: Write<S> = |entry| serde_json::to_vec(entry).expect("entries are plain data");
        Self { name, journal, write, follow_up: None, check: None }
    }

    pub fn name(&self) -> &Name {
        &self.name
    }

    pub fn audit_id(&self, entry: u64) -> String {
        format!("{}:{entry}", self.name)
    }

    /// Runs `work` under the lock, and returns the rendered reply or refusal once it is committed.
    /// An error means that nothing could be recorded.
    pub fn call<R>(
        &self,
        call: &Call,
        work: impl FnOnce(&mut Turn<S>) -> Result<R, Fault>,
        render: impl FnOnce(&Stamp, Result<R, Fault>) -> Answer,
    ) -> Result<Answer, Fault> {
        self.take_turn(call, |turn| self.answer(turn, call, work, render))
    }

    /// As [`Self::call`], but the answer holds only once [`Self::settle`] has taken the receipt.
    pub fn call_unsettled<R>(
        &self,
        call: &Call,
        work: impl FnOnce(&mut Turn<S>) -> Result<R, Fault>,
        render: impl FnOnce(&Stamp, Result<R, Fault>) -> Answer,
    ) -> Result<(Answer, Receipt), Fault> {
        self.journal.transact_unsettled(call.durability(), |transaction| {
            self.in_turn(transaction, call, |turn| self.answer(turn, call, work, render))
        })
    }

    pub fn settle(&self, receipt: Receipt) -> Result<(), Fault> {
        self.journal.settle(receipt)
    }

    fn answer<R>(
        &self,
        turn: &mut Turn<S>,
        call: &Call,
        work: impl FnOnce(&mut Turn<S>) -> Result<R, Fault>,
        render: impl FnOnce(&Stamp, Result<R, Fault>) -> Answer,
    ) -> Result<Answer, Fault> {
        let result = match first_answer(turn.reader(), call)? {
            Earlier::Same(number, json) => {
                let now = turn.now();
                turn.append(call, now, Outcome::RetryOf(number))?;
                return Ok(Answer { json, kept: None, fault: None });
            }
            Earlier::Other(fault) => Err(fault),
            Earlier::None => work(turn).and_then(|it| self.checked(turn, it)),
        };
        if result.is_err() {
            turn.undo()?;
            take(&mut turn.if_refused).into_iter().for_each(|event| turn.emit(event));
        }
        let number = turn.number();
        let request_id = call.request_id.clone().unwrap_or_else(|| derived_id(number));
        let stamp = Stamp { audit_id: self.audit_id(number), request_id, now: turn.now() };
        let answer = render(&stamp, result);
        let goal = turn.goes_on_to.filter(|_| answer.fault.is_none());
        turn.append(call, stamp.now, goal.map_or_else(|| outcome(&answer), Outcome::Partway))?;
        Ok(answer)
    }

    /// Records a part of a call that is answered from another journal, or work that no call asked
    /// for. A refusal records nothing.
    pub fn beside<R>(
        &self,
        call: &Call,
        work: impl FnOnce(&mut Turn<S>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        self.take_turn(call, |turn| {
            let result = work(turn).and_then(|it| self.checked(turn, it));
            if result.is_err() {
                turn.undo()?;
            } else if !turn.events.is_empty() {
                let now = turn.now();
                turn.append(call, now, Outcome::Elsewhere)?;
            }
            Ok(result)
        })?
    }

    /// Looks at the newest state and rows, leaving no entry.
    pub fn peek<R>(&self, look: impl FnOnce(&S, &Reader) -> Result<R, Fault>) -> Result<R, Fault> {
        self.journal.peek(|transaction| look(&transaction.state.0, transaction.reader()))?
    }

    /// A fixed view for long reads, which holds up no other call.
    pub fn reader(&self) -> Result<Reader, Fault> {
        self.journal.reader()
    }

    fn checked<R>(&self, turn: &Turn<S>, result: R) -> Result<R, Fault> {
        self.check.iter().try_for_each(|check| check(&turn.events)).map(|()| result)
    }

    fn take_turn<R>(
        &self,
        call: &Call,
        work: impl FnOnce(&mut Turn<S>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        self.journal.transact(call.durability(), |it| self.in_turn(it, call, work))
    }

    fn in_turn<R>(
        &self,
        transaction: &mut Transaction<Journaled<S>>,
        call: &Call,
        work: impl FnOnce(&mut Turn<S>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let (trader, rows) = (call.seat.trader().cloned(), Rows::default());
        let mut turn = Turn {
            transaction,
            write: self.write,
            trader,
            actions: Vec::new(),
            events: Vec::new(),
            if_refused: Vec::new(),
            rows,
            findings: None,
            goes_on_to: None,
        };
        let result = work(&mut turn)?;
        if let (Some(follow_up), Some(findings)) = (&self.follow_up, turn.findings.take()) {
            follow_up(&mut turn, findings)?;
        }
        Ok(result)
    }
}

fn outcome(answer: &Answer) -> Outcome {
    match (&answer.fault, &answer.kept) {
        (Some(fault), _) => Outcome::Refused {
            code: fault.code().name.into(),
            field_path: fault.field_path().map(String::from),
            details: to_raw_value(fault.details()).expect("details are JSON"),
        },
        (None, Some(kept)) => Outcome::Reply(kept.clone()),
        (None, None) => Outcome::ReplyHash(Hash::of(answer.json.as_bytes())),
    }
}
