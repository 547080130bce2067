//! A player at a floor: when its turn comes, and how the turn is begun and ended.

use std::{
    cell::Cell,
    thread,
    time::{Duration, Instant},
};

use paperfloor_api::{Caller, Control, Ending, Host, Name, Request, Service, Step, Transport};
use paperfloor_core::{Fault, Interval, Time};
use serde_json::Value;

use crate::{Desk, End, Player, Turn};

/// After this many failed turns in a row, a player is taken to be down.
const FAILURES_WHEN_DOWN: u32 = 3;
const STOPS_WITHIN: Duration = Duration::from_millis(20);

/// What all the seats of one run share.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub service: &'a Service,
    pub host: &'a Host,
    pub control: &'a Control,
    /// Whether the clock waits for every turn, as it does on history.
    pub clock_waits: bool,
}

pub(crate) struct Seat {
    name: Name,
    every: Interval,
    player: Box<dyn Player>,
    /// In a row, and how many of them used up their time.
    failures: u32,
    silences: u32,
    slowest: Duration,
    turns_to_skip: u64,
}

impl Seat {
    pub fn new(name: Name, every: Interval, player: Box<dyn Player>) -> Self {
        Self {
            name,
            every,
            player,
            failures: 0,
            silences: 0,
            slowest: Duration::ZERO,
            turns_to_skip: 0,
        }
    }

    pub fn wrapped(self, wrap: impl FnOnce(Box<dyn Player>) -> Box<dyn Player>) -> Self {
        Self { player: wrap(self.player), ..self }
    }

    /// Turns fall on whole multiples of the cadence, so a resumed run keeps the same ones. `None`
    /// for a player who is paused or has spent its budget.
    pub fn next_turn(&self, host: &Host, now: Time) -> Result<Option<Time>, Fault> {
        let (past, is_active) = host.hosted(&self.name)?;
        Ok(match past.latest.turn {
            _ if past.is_mid_turn() => Some(now),
            _ if !is_active || self.player.is_spent(&past) => None,
            0 => Some(now),
            _ => Some(now.max(past.latest.at.floor(self.every) + self.every)),
        })
    }

    pub fn is_down(&self) -> bool {
        self.failures >= FAILURES_WHEN_DOWN
    }

    pub fn take_turn(&mut self, table: Table, now: Time) -> Result<(), Fault> {
        let Table { host, .. } = table;
        let desk = Sitting {
            table,
            trader: &self.name,
            began: Instant::now(),
            last_reply: Cell::default(),
        };
        let (past, is_active) = host.hosted(&self.name)?;
        let (past, steps) = match past.is_mid_turn() {
            // What it saw is no longer true.
            true if past.latest.at != now => return desk.end(Ending::Interrupted.into()),
            true if !is_active => return desk.end(Ending::Paused.into()),
            true => host.steps(&self.name, past.latest.turn).map(|steps| (past, steps))?,
            false => {
                desk.record(&[Step::Began])?;
                (host.hosted(&self.name)?.0, Vec::new())
            }
        };
        if self.turns_to_skip > 0 {
            self.turns_to_skip -= 1;
            return desk.end(Ending::Skipped.into());
        }
        let (number, every, slowest) = (past.latest.turn, self.every, self.slowest);
        let silences = if table.clock_waits { self.silences } else { 0 };
        let turn = Turn { number, now, every, past, steps, silences, slowest };
        let Some(end) = self.player.play(&desk, &turn)? else { return Ok(()) };
        // A slow model that keeps answering is no outage. One that falls silent early is.
        let silent = end.outcome == Ending::OutOfTime && desk.last_reply.get() < desk.elapsed() / 4;
        let failed = silent || end.outcome == Ending::Failed;
        if failed {
            (self.failures, self.silences) = (self.failures + 1, silences + u32::from(silent));
        } else {
            (self.failures, self.silences, self.slowest) = (0, 0, slowest.max(desk.elapsed()));
        }
        // Each try holds the clock, so the tries grow rarer by halves.
        if failed && table.clock_waits {
            self.turns_to_skip = 2_u64.saturating_pow(self.failures - 1) - 1;
        }
        desk.end(end)
    }
}

struct Sitting<'a> {
    table: Table<'a>,
    trader: &'a Name,
    began: Instant,
    /// How far into the turn the model last answered.
    last_reply: Cell<Duration>,
}

impl Sitting<'_> {
    fn end(&self, End { outcome, detail }: End) -> Result<(), Fault> {
        self.record(&[Step::Ended { outcome, detail }])
    }
}

impl Desk for Sitting<'_> {
    fn call(&self, command: &str, args: Value) -> Value {
        let (floor, trader) = (self.table.host.floor().to_string(), self.trader.to_string());
        let caller = Caller::Trader { floor: Some(floor), trader: Some(trader) };
        serde_json::from_str(&call_as(self.table.service, caller, command, args))
            .expect("an envelope is JSON")
    }

    fn record(&self, steps: &[Step]) -> Result<(), Fault> {
        if steps.iter().any(|step| matches!(step, Step::Replied(_))) {
            self.last_reply.set(self.elapsed());
        }
        self.table.host.record(self.trader, steps)
    }

    fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    fn pause(&self, length: Duration) {
        pause(self.table.control, length);
    }

    fn is_stopping(&self) -> bool {
        self.table.control.is_cancelled()
    }
}

/// Stopping a run never cancels a trader's call, which it would take for a refusal.
pub(crate) fn call_as(service: &Service, caller: Caller, command: &str, args: Value) -> String {
    let (command, transport, control) = (command.into(), Transport::Inner, Control::default());
    service.call(Request { command, args, caller, transport, control }).json
}

pub(crate) fn pause(control: &Control, length: Duration) {
    let began = Instant::now();
    while began.elapsed() < length && !control.is_cancelled() {
        thread::sleep(STOPS_WITHIN.min(length));
    }
}
