//! Dates, and the instants at which they start and end in a source's time zone.

use std::{fmt, str::FromStr, sync::LazyLock};

use paperfloor_core::{Interval, Time, json_as_text};
use paperfloor_data::{Written, Zone};

pub(crate) static NEW_YORK: LazyLock<Zone> = LazyLock::new(|| zone("America/New_York"));
pub(crate) static ST_LOUIS: LazyLock<Zone> = LazyLock::new(|| zone("America/Chicago"));

fn zone(name: &str) -> Zone {
    name.parse().expect("the zones' rules are bundled")
}

/// A date, held as its midnight in UTC. JSON carries it as `2025-06-01`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(Time);

impl Day {
    /// The date in UTC.
    pub fn of(time: Time) -> Self {
        Self(time.floor(Interval::DAY))
    }

    pub(crate) fn in_zone(time: Time, zone: &Zone) -> Self {
        Self::of(zone.wall_clock(time))
    }

    pub fn midnight(self) -> Time {
        self.0
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0 + Interval::DAY)
    }

    pub(crate) fn next_weekday(self) -> Self {
        // Day 0 was a Thursday.
        let days = match (self.0.millis() / Interval::DAY.millis()).rem_euclid(7) {
            1 => 3,
            2 => 2,
            _ => 1,
        };
        Self(self.0 + Interval::DAY.times(days))
    }

    pub(crate) fn at(self, hour: i64, zone: &Zone) -> Time {
        placed(self.0 + Interval::HOUR.times(hour), zone)
    }

    pub(crate) fn end(self, zone: &Zone) -> Time {
        self.next().at(0, zone)
    }
}

/// The instant of a wall-clock time. Where the clocks repeat or skip it, the later choice.
pub(crate) fn placed(local: Time, zone: &Zone) -> Time {
    match Written::Local(local).in_zone(Some(zone)) {
        Ok((first, second)) => second.unwrap_or(first),
        Err(_) => placed(local + Interval::HOUR, zone),
    }
}

impl FromStr for Day {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self::of).map_err(|_| "expected a date, such as \"2025-06-01\"")
    }
}

impl fmt::Display for Day {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.to_string()[..10])
    }
}

json_as_text!(Day);

/// When a user says that a file became known.
#[derive(Clone, Copy)]
pub enum KnownAt {
    On(Day),
    At(Time),
}

impl KnownAt {
    /// A bare date is its end, by default in New York. A file in hand is known by `now`.
    pub fn time(self, zone: Option<&Zone>, now: Time) -> Time {
        match self {
            Self::On(day) => day.end(zone.unwrap_or(&*NEW_YORK)).min(now),
            Self::At(time) => time,
        }
    }
}

impl FromStr for KnownAt {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let time = text.parse::<Time>()?;
        let local = matches!(Written::read(text.as_bytes(), None), Ok(Written::Local(_)));
        let day = Day::of(time);
        Ok(if local && day.midnight() == time { Self::On(day) } else { Self::At(time) })
    }
}

impl fmt::Display for KnownAt {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::On(day) => fmt::Display::fmt(day, out),
            Self::At(time) => fmt::Display::fmt(time, out),
        }
    }
}

json_as_text!(KnownAt);
