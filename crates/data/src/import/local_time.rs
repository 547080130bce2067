//! Signs that times written with no zone are a local clock's, and not UTC.

use std::{collections::BTreeSet, sync::LazyLock};

use paperfloor_core::{Bars, Code, Fault, FundingEvent, Interval, Problem, Time};

use super::{
    Zone,
    cell_time::{TimeError, Written},
    step,
};

const LOOKS_LOCAL: Problem = Code::INVALID_ARGUMENT.problem(
    "The times carry no zone, and look like a local clock's.",
    "Pass their zone, such as `--timezone America/New_York`, or `--timezone UTC` if it is that.",
);

/// A market that never trades in this many of the day's hours keeps an exchange's sessions.
const HOURS_SHUT: u32 = 8;
/// Fewer days may be a few samples of a market that never shuts.
const DAYS_OF_SESSIONS: usize = 3;
/// Venues that settle less often than hourly do so on these marks of the UTC day.
const FUNDING_GRID: Interval = Interval::HOUR.times(4);

/// One zone for each hour and timetable on which clocks are commonly changed.
static CHANGING: LazyLock<[Zone; 5]> = LazyLock::new(|| {
    ["America/New_York", "Europe/London", "Europe/Berlin", "Europe/Athens", "Australia/Sydney"]
        .map(|name| name.parse().expect("the zones' rules are bundled"))
});

fn refuse(sign: &str, time: Option<Time>) -> Result<(), Fault> {
    time.map_or(Ok(()), |time| {
        Err(LOOKS_LOCAL.at("timezone").with("sign", sign).with("time", time))
    })
}

fn placings(time: Time) -> impl Iterator<Item = Result<(Time, Option<Time>), TimeError>> {
    CHANGING.iter().map(move |zone| Written::Local(time).in_zone(Some(zone)))
}

/// For bars in order, before their duplicates are dropped.
pub fn check_repeats(bars: Bars) -> Result<(), Fault> {
    let differs =
        |&row: &usize| bars.time[row] == bars.time[row - 1] && bars.bar(row) != bars.bar(row - 1);
    let mut twice = (1..bars.len()).filter(differs).map(|row| bars.time[row]);
    let repeated = twice.find(|&time| placings(time).any(|it| matches!(it, Ok((_, Some(_))))));
    refuse("an hour comes twice where clocks go back", repeated)
}

pub fn check_bars(Bars { time: times, interval, .. }: Bars) -> Result<(), Fault> {
    if interval > Interval::HOUR {
        let grid = interval.min(Interval::DAY);
        let off_grid = |time: &Time| grid.divides(Interval::DAY) && time.floor(grid) != *time;
        let first = times.first().copied().filter(off_grid);
        return refuse("the bars do not divide the UTC day", first);
    }
    let an_hour_late =
        |pair: &&[Time]| step(pair[0] + interval, pair[1]) == Interval::HOUR.millis();
    let mut holes = times.windows(2).filter(an_hour_late).map(|pair| pair[0] + interval);
    let skipped = holes.find(|&time| placings(time).any(|it| it.is_err()));
    refuse("an hour is missing where clocks go forward", skipped)?;
    let first = times.first().copied().filter(|_| keeps_sessions(times));
    refuse("the market keeps an exchange's hours", first)
}

fn keeps_sessions(times: &[Time]) -> bool {
    let (mut hours, mut days) = (0_u32, BTreeSet::new());
    for &time in times {
        let day = time.floor(Interval::DAY);
        hours |= 1 << (step(day, time) / Interval::HOUR.millis());
        if hours.count_ones() > 24 - HOURS_SHUT {
            return false;
        }
        days.insert(day);
    }
    days.len() >= DAYS_OF_SESSIONS
}

pub fn check_funding(events: &[FundingEvent]) -> Result<(), Fault> {
    let seldom = |pair: &[FundingEvent]| pair[0].time + FUNDING_GRID <= pair[1].time;
    let judged = events.len() > 1 && events.windows(2).all(seldom);
    let off_grid = events.iter().map(|it| it.time).find(|&time| time.floor(FUNDING_GRID) != time);
    refuse("funding falls outside its hours in UTC", off_grid.filter(|_| judged))
}
