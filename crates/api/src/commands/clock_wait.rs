//! `clock advance` on a live floor, whose clock cannot be moved, only waited for.

use std::{
    thread,
    time::{Duration, Instant},
};

use paperfloor_core::{Event, Fault, Interval, Time};
use paperfloor_floor::{FloorEvent, Name, read_floor_entry};
use paperfloor_journal::Reader;

use crate::Context;

/// Hosts give a tool call about a minute, and the last look at the venue needs some of it.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(43);
const CANCELLED_WITHIN: Duration = Duration::from_millis(25);

/// Gathers what happens to the caller's wallet, or to every wallet, from the moment it is made.
pub(super) struct Vigil<'a> {
    context: &'a Context<'a>,
    last_entry: u64,
    pub events: Vec<FloorEvent>,
}

impl<'a> Vigil<'a> {
    pub fn begin(context: &'a Context<'a>) -> Result<Self, Fault> {
        let last_entry = context.floor()?.gateway().peek(|_, reader| reader.newest())?;
        Ok(Self { context, last_entry, events: Vec::new() })
    }

    /// Says whether `limit`, or else a fill where one is waited for, came in time.
    pub fn wait(&mut self, limit: Time, for_a_fill: bool) -> Result<bool, Fault> {
        let (context, began) = (self.context, Instant::now());
        let live = &context.service.live;
        let deadline = live.now() + Interval::SECOND.times(LONGEST_WAIT.as_secs() as i64);
        let pause = context.home.guard()?.settings().timeout / 10;
        let mut last_look = Duration::ZERO;
        loop {
            let reached = self.gather()? >= limit;
            if reached || for_a_fill && self.has_a_fill() {
                return Ok(true);
            }
            if live.now() >= deadline || began.elapsed() + last_look >= LONGEST_WAIT {
                return Ok(false);
            }
            let paused = Instant::now();
            while paused.elapsed() < pause {
                context.control.check()?;
                thread::sleep(CANCELLED_WITHIN.min(pause));
            }
            context.control.progress(began.elapsed().as_secs(), LONGEST_WAIT.as_secs());
            // Within a minute the clock is moved only if that could end the wait.
            let ends_midway = limit.floor(Interval::MINUTE) <= context.view()?.now();
            context.catch_up_again(ends_midway)?;
            last_look = paused.elapsed();
        }
    }

    /// Reads the new entries, whoever made them, and gives the time up to which all is settled.
    pub fn gather(&mut self) -> Result<Time, Fault> {
        let own = self.context.seat().trader();
        self.context.floor()?.gateway().peek(|state, reader| {
            self.events.extend(wallet_events(reader, &mut self.last_entry, own)?);
            Ok(self.context.stale_since(state).unwrap_or(state.now))
        })
    }

    fn has_a_fill(&self) -> bool {
        self.events
            .iter()
            .flat_map(FloorEvent::wallet_events)
            .any(|it| matches!(it, Event::Filled(_)))
    }
}

/// Of one trader or of all, in the entries after `last`, which moves on to the newest.
pub(super) fn wallet_events(
    reader: &Reader,
    last: &mut u64,
    own: Option<&Name>,
) -> Result<Vec<FloorEvent>, Fault> {
    let concerns = |event: &FloorEvent| match event {
        FloorEvent::Wallet { trader, .. } => own.is_none_or(|own| own == trader),
        _ => false,
    };
    let mut events = Vec::new();
    while let Some(stored) = reader.entry(*last + 1)? {
        let entry = read_floor_entry(&stored)?;
        events.extend(entry.events.into_iter().filter(concerns));
        *last = stored.number;
    }
    Ok(events)
}
