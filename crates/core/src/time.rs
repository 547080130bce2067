//! Instants and bar lengths, in milliseconds.

use std::{
    fmt,
    ops::{Add, Sub},
    str::FromStr,
};

use bytemuck::{Pod, Zeroable};
use jiff::{Timestamp, civil::DateTime, tz::Offset};

use crate::json_as_text;

/// Milliseconds since 1970, in UTC. JSON carries it as RFC 3339.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Time(i64);

impl Time {
    /// Before every time that input may hold: the year 1800.
    pub const EARLIEST: Self = Self(-5_364_662_400_000);
    /// After every time that input may hold: the year 9000.
    pub const NEVER: Self = Self(221_845_392_000_000);

    #[inline]
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    #[inline]
    pub const fn millis(self) -> i64 {
        self.0
    }

    /// One millisecond later: the first instant after this one.
    #[inline(always)]
    pub const fn next(self) -> Self {
        self.later(1)
    }

    /// Saturates, by a branch that is never taken, which costs less than doing so without one.
    #[inline(always)]
    const fn later(self, millis: i64) -> Self {
        match self.0.checked_add(millis) {
            Some(sum) => Self(sum),
            None => Self::end_of_range(millis),
        }
    }

    #[cold]
    #[inline(never)]
    const fn end_of_range(toward: i64) -> Self {
        Self(if toward < 0 { i64::MIN } else { i64::MAX })
    }

    /// Reads a Unix stamp in seconds, milliseconds, microseconds or nanoseconds. From 1980 to
    /// 2100 the four do not overlap, and any other stamp is no plausible date.
    pub fn from_stamp(stamp: i64) -> Option<Self> {
        const PLAUSIBLE_MILLIS: std::ops::Range<i64> = 315_532_800_000..4_102_444_800_000;
        [stamp, stamp.saturating_mul(1000), stamp / 1000, stamp / 1_000_000]
            .into_iter()
            .find(|millis| PLAUSIBLE_MILLIS.contains(millis))
            .map(Self)
    }

    /// The open of the bar that holds this instant. Weeks start on Monday.
    pub fn floor(self, interval: Interval) -> Self {
        let origin = if interval.0 % Interval::WEEK.0 == 0 { 4 * Interval::DAY.0 } else { 0 };
        Self(self.0 - (self.0 - origin).rem_euclid(interval.0))
    }

    /// The first bar boundary at or after this instant.
    pub fn ceil(self, interval: Interval) -> Self {
        Self(self.0 - 1).floor(interval) + interval
    }
}

impl Add<Interval> for Time {
    type Output = Self;

    #[inline]
    fn add(self, interval: Interval) -> Self {
        self.later(interval.0)
    }
}

impl Sub<Interval> for Time {
    type Output = Self;

    #[inline]
    fn sub(self, interval: Interval) -> Self {
        self.later(interval.0.wrapping_neg())
    }
}

impl FromStr for Time {
    type Err = &'static str;

    /// A time without an offset is in UTC.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let written = || {
            let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
            text.parse::<Timestamp>().ok().or_else(in_utc).map(|at| Self(at.as_millisecond()))
        };
        written()
            .or_else(|| Self::from_stamp(text.parse().ok()?))
            .filter(|time| (Self::EARLIEST..=Self::NEVER).contains(time))
            .ok_or("expected a time, such as \"2025-06-01\" or \"2025-06-01T08:00:00Z\"")
    }
}

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let shown = (*self).clamp(Self::EARLIEST, Self::NEVER);
        fmt::Display::fmt(&Timestamp::from_millisecond(shown.0).map_err(|_| fmt::Error)?, out)
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

json_as_text!(Time);

/// A fixed length of time, such as a bar's: `1m`, `4h`, `1d`, `1w`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval(i64);

impl Interval {
    pub const SECOND: Self = Self(1000);
    pub const MINUTE: Self = Self::SECOND.times(60);
    pub const HOUR: Self = Self::MINUTE.times(60);
    pub const DAY: Self = Self::HOUR.times(24);
    pub const WEEK: Self = Self::DAY.times(7);
    const UNITS: [(&str, Self); 5] = [
        ("w", Self::WEEK),
        ("d", Self::DAY),
        ("h", Self::HOUR),
        ("m", Self::MINUTE),
        ("s", Self::SECOND),
    ];

    /// Whole seconds, from one second to a year.
    pub fn from_millis(millis: i64) -> Option<Self> {
        let fits = (Self::SECOND.0..=366 * Self::DAY.0).contains(&millis);
        (fits && millis % Self::SECOND.0 == 0).then_some(Self(millis))
    }

    #[inline]
    pub const fn millis(self) -> i64 {
        self.0
    }

    #[inline]
    pub const fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count))
    }

    /// Whether bars of this length add up to bars of the other.
    #[inline]
    pub const fn divides(self, coarser: Self) -> bool {
        coarser.0 % self.0 == 0
    }
}

impl FromStr for Interval {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let (count, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        // Exchanges write a month as `1M`, so reading it as a minute would be a silent misread.
        if unit == "M" {
            return Err("months have no fixed length: write \"30d\", or \"1m\" for a minute");
        }
        let unit = if unit.eq_ignore_ascii_case("min") { "m" } else { unit };
        Self::UNITS
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(unit))
            .and_then(|(_, length)| Self::from_millis(length.times(count.parse().ok()?).0))
            .ok_or("expected an interval, such as \"1m\", \"15m\", \"4h\" or \"1d\"")
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (name, length) =
            Self::UNITS.iter().find(|(_, length)| length.divides(*self)).ok_or(fmt::Error)?;
        write!(out, "{}{name}", self.0 / length.0)
    }
}

impl fmt::Debug for Interval {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

json_as_text!(Interval);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_time_is_the_same_instant() {
        let spellings = [
            "2026-03-01",
            "2026-03-01 00:00",
            "2026-03-01T00:00:00Z",
            "2026-03-01T09:00:00+09:00",
            "1772323200",
            "1772323200000",
            "1772323200000000",
        ];
        for text in spellings {
            assert_eq!(text.parse(), Ok(Time(1_772_323_200_000)), "{text}");
        }
        assert_eq!(Time(1_772_323_200_000).to_string(), "2026-03-01T00:00:00Z");
        assert!("12".parse::<Time>().is_err());
    }

    #[test]
    fn weeks_start_on_monday() {
        let saturday: Time = "2027-01-02T18:00:00Z".parse().unwrap();
        assert_eq!(saturday.floor(Interval::WEEK).to_string(), "2026-12-28T00:00:00Z");
        assert_eq!(saturday.ceil(Interval::WEEK).to_string(), "2027-01-04T00:00:00Z");
        assert_eq!(saturday.ceil(Interval::HOUR), saturday);
    }

    #[test]
    fn intervals_use_their_largest_whole_unit() {
        for (text, shown) in [("60m", "1h"), ("4H", "4h"), ("90min", "90m"), ("7d", "1w")] {
            assert_eq!(text.parse::<Interval>().unwrap().to_string(), shown);
        }
        for text in ["1M", "0m", "m", "5", "99999999999999999999d"] {
            assert!(text.parse::<Interval>().is_err(), "{text}");
        }
    }
}
