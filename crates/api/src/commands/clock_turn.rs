//! `clock advance` where outside agents share an arena's floor: it ends the caller's turn.

use std::{
    thread,
    time::{Duration, Instant},
};

use paperfloor_core::{Fault, Interval, Time};
use paperfloor_floor::{Call, Desk, Outcome, Seat, find_request};

use super::clock_wait::LONGEST_WAIT;
use crate::Context;

const FIRST_PAUSE: Duration = Duration::from_micros(250);
const LONGEST_PAUSE: Duration = Duration::from_millis(25);

impl Context<'_> {
    /// Whether the call ends a turn. A retry does not: the gateway answers it from the journal.
    pub(super) fn takes_turns(&self) -> Result<bool, Fault> {
        if self.seat().trader().is_none() {
            return Ok(false);
        }
        self.floor()?.gateway().peek(|state, reader| {
            if state.table().is_none() || state.traders.len() < 2 {
                return Ok(false);
            }
            let id = self.call.request_id.as_deref();
            let earlier = id.map(|id| find_request(reader, self.seat(), id)).transpose()?.flatten();
            Ok(!earlier.is_some_and(|(_, it)| matches!(it.outcome, Outcome::Reply(_))))
        })
    }

    /// Says when the turn was ended, and whether the caller's next came in time. Whoever waits
    /// moves the clock as soon as it may move, so no runner is needed.
    pub(super) fn end_turn(
        &self,
        limit: impl FnOnce(Time, Interval) -> Result<Time, Fault>,
        at_a_fill: bool,
    ) -> Result<(Time, bool), Fault> {
        let (from, until) = self.as_the_table(|desk| {
            let (now, interval) = (desk.state().now, desk.state().charter.interval);
            Ok((now, desk.end_turn(limit(now, interval)?, at_a_fill)?))
        })?;
        let (began, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            let (now, may_move) = (self.floor()?.gateway())
                .peek(|state, reader| Ok((state.now, state.closing(reader)?.is_some())))?;
            if now >= until || began.elapsed() >= LONGEST_WAIT {
                self.floor()?.publish_sims();
                return Ok((from, now >= until));
            }
            self.control.check()?;
            if may_move {
                self.as_the_table(|desk| desk.close_turn())?;
            } else {
                thread::sleep(pause);
                pause = (pause * 5 / 4).min(LONGEST_PAUSE);
            }
        }
    }

    /// In an entry of the operator's, since it holds other traders' fills. The caller's own entry
    /// comes later, and syncs this one to the disk with it.
    fn as_the_table<T>(
        &self,
        work: impl FnOnce(&mut Desk) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let (floor, call) = (self.floor()?, Call::unasked("clock advance"));
        floor.gateway().beside(&call, |turn| {
            work(&mut Desk::new(floor, turn, &Seat::Operator, self.named_trader()))
        })
    }
}
