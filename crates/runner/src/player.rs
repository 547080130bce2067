//! A trader that is given turns, and all that it can reach during one.

use std::time::Duration;

use paperfloor_api::{Ending, Hosted, Step, find};
use paperfloor_core::{Fault, Interval, Time};
use serde_json::Value;

const SHORTEST_TRY: Duration = Duration::from_secs(2);

/// One trader's seat, for one turn.
pub trait Desk {
    /// Calls the registry, and returns the envelope.
    fn call(&self, command: &str, args: Value) -> Value;

    /// Journals steps of the turn.
    fn record(&self, steps: &[Step]) -> Result<(), Fault>;

    /// Of the wall clock, since the turn was begun or resumed.
    fn elapsed(&self) -> Duration;

    /// Returns early if the run is stopping.
    fn pause(&self, length: Duration);

    fn is_stopping(&self) -> bool;
}

pub struct Turn {
    pub number: u64,
    pub now: Time,
    /// The time between two turns.
    pub every: Interval,
    /// As it stood when this turn was begun or resumed.
    pub past: Hosted,
    /// What an earlier run left of this turn. Empty for a new one.
    pub steps: Vec<Step>,
    /// How many turns in a row it has held the clock to no purpose.
    pub(crate) silences: u32,
    /// The longest of its other turns in this run.
    pub(crate) slowest: Duration,
}

impl Turn {
    /// How much of its time for a turn the player gets. Each silence halves it, but never to less
    /// than a sound player would need.
    pub(crate) fn allows(&self, whole: Duration) -> Duration {
        let halved = whole / 2_u32.saturating_pow(self.silences);
        halved.max(2 * self.slowest).max(SHORTEST_TRY).min(whole)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct End {
    pub outcome: Ending,
    pub detail: Option<String>,
}

impl End {
    const MOST_DETAIL_CHARACTERS: usize = 500;

    /// Keeps the end of a long detail, where a conclusion or an error stands.
    pub fn with(outcome: Ending, detail: &str) -> Self {
        let excess = detail.trim().chars().count().saturating_sub(Self::MOST_DETAIL_CHARACTERS);
        let detail: String = detail.trim().chars().skip(excess).collect();
        Self { outcome, detail: Some(detail).filter(|detail| !detail.is_empty()) }
    }
}

impl From<Ending> for End {
    fn from(outcome: Ending) -> Self {
        Self { outcome, detail: None }
    }
}

pub trait Player: Send {
    /// `None` leaves the turn open for the next run. A fault does too, and stops this run.
    fn play(&mut self, desk: &dyn Desk, turn: &Turn) -> Result<Option<End>, Fault>;

    /// Whether its budget allows no further turn.
    fn is_spent(&self, _past: &Hosted) -> bool {
        false
    }
}

/// The clock is shared, so a player who asks to move it has ended its turn.
pub(crate) fn ends_the_turn(command: &str) -> bool {
    find(command).is_some_and(|spec| spec.command().name == "clock advance")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_silence_halves_the_wait_down_to_what_the_player_has_needed() {
        // silences, the slowest sound turn, and the seconds allowed of 120
        let cases = [(0, 0, 120), (1, 0, 60), (3, 5, 15), (5, 5, 10), (99, 0, 2), (2, 100, 120)];
        for (silences, slowest, allowed) in cases {
            let (now, every, past) = (Time::default(), Interval::HOUR, Hosted::default());
            let slowest = Duration::from_secs(slowest);
            let turn = Turn { number: 1, now, every, past, steps: vec![], silences, slowest };
            assert_eq!(turn.allows(Duration::from_secs(120)).as_secs(), allowed, "{silences}");
        }
    }
}
