//! Puts a file's rows in order, drops its duplicates and finds its interval.

use std::{cmp::Reverse, collections::HashMap};

use paperfloor_core::{
    BarColumns, Code, Fault, FundingEvent, Interval, Problem, Quantity, SCALE, Time,
};
use rayon::prelude::*;

use super::{
    Counts, local_time,
    plan::{Plan, Stamp},
    row::Batch,
    step,
};
use crate::{OwnedRows, merge::shortest_step, series::opens_on_grid};

pub const DUPLICATES_DIFFER: Problem = Code::INVALID_ARGUMENT.problem(
    "Two rows have the same time and different values, and no volume to choose by.",
    "Remove the wrong row. If the times are local and the clocks went back, pass `timezone`.",
);
pub const INTERVAL_UNKNOWN: Problem = Code::INVALID_ARGUMENT.problem(
    "The rows do not show how long a bar is.",
    "Pass `interval`, such as `--interval 1h`.",
);
const STAMPS_UNCLEAR: Problem = Code::INVALID_ARGUMENT.problem(
    "The times run from one bar past midnight to midnight, as if each were its bar's close.",
    "Head the column `close_time` or `open_time`, or call it `close_time` or `time` in `--columns`.",
);
const IRREGULAR: Problem = Code::INVALID_ARGUMENT.problem(
    "The bars' times do not keep to one interval.",
    "Mend or remove the row, or pass the right `interval`. Monthly bars cannot be imported.",
);

/// Returns the interval, which funding does not have.
pub fn tidy(
    batch: &mut Batch,
    plan: &Plan,
    (given, named): (Option<Interval>, Option<Interval>),
    notes: &mut Vec<&'static str>,
) -> Result<Option<Interval>, Fault> {
    settle_repeated_hours(batch);
    let bars = match &mut batch.rows {
        OwnedRows::Bars(bars) => bars,
        OwnedRows::Funding(events) => {
            tidy_funding(events, &mut batch.counts)?;
            if plan.assumes_utc {
                local_time::check_funding(events)?;
            }
            return Ok(None);
        }
        _ => unreachable!("a batch holds bars or funding"),
    };
    // Zero volume would let nothing fill, and a file that has only zeros has simply not kept it.
    if bars.volume.take_if(|volume| volume.iter().all(|&one| one == Quantity::ZERO)).is_some() {
        batch.counts.empty_volumes = 0;
        notes.push("Every volume is zero or empty, so the bars are stored without volume.");
    }
    if !bars.time.is_sorted_by(|one, next| one < next) {
        sort(bars);
        if plan.assumes_utc {
            local_time::check_repeats(bars.view())?;
        }
        drop_duplicates(bars, &mut batch.counts)?;
    }
    // Two rows show one step, which may be a gap.
    let stated = given.or(named.filter(|_| bars.time.len() < 3));
    let interval = stated.or_else(|| usual_step(&bars.time));
    bars.interval = interval.ok_or_else(|| INTERVAL_UNKNOWN.at("interval"))?;
    batch.counts.restamped = move_to_opens(&mut bars.time, bars.interval, plan.stamp)?;
    if plan.assumes_utc {
        local_time::check_bars(bars.view())?;
    }
    if let Some(volumes) = bars.volume.as_mut().filter(|_| plan.volume_in_quote) {
        for (volume, close) in volumes.iter_mut().zip(&bars.close) {
            let units = volume.units().saturating_mul(SCALE.into()) / i128::from(close.units());
            *volume = Quantity::from_units(units).min(Quantity::LARGEST);
        }
        notes.push(
            "Yahoo counts a coin's volume in the quote currency, so it is divided by the close.",
        );
    }
    Ok(Some(bars.interval))
}

/// Returns how many times were moved.
fn move_to_opens(times: &mut [Time], interval: Interval, stamp: Stamp) -> Result<u64, Fault> {
    let (first, last) = (times[0], times[times.len() - 1]);
    let is_midnight = |time: Time| time.floor(Interval::DAY) == time;
    let ends_days = interval < Interval::DAY && is_midnight(first - interval) && is_midnight(last);
    if stamp == Stamp::Unstated && ends_days {
        return Err(STAMPS_UNCLEAR.at("columns").with("first", first).with("last", last));
    }
    if stamp != Stamp::Close {
        return restamp(times, interval);
    }
    // A close is written as the next open, or a second or a millisecond before it.
    let (grain, early) =
        if interval >= Interval::MINUTE { (Interval::MINUTE, 1000) } else { (Interval::SECOND, 1) };
    for time in &mut *times {
        *time = Time::from_millis(time.millis() + early).floor(grain) - interval;
    }
    restamp(times, interval).map(|_| times.len() as u64)
}

/// A time in the hour that clocks repeat is its second occurrence if the first has gone by, or if
/// only the second keeps the file's pace.
fn settle_repeated_hours(batch: &mut Batch) {
    let (first, last) = batch.rows.view().first_and_last();
    let backwards = first > last;
    if backwards {
        batch.repeated.reverse();
    }
    for &(row, second) in &batch.repeated {
        let rows = batch.rows.view();
        let earlier = |by: usize| {
            let at = if backwards { row + by } else { row.checked_sub(by)? };
            (at < rows.len()).then(|| rows.time(at))
        };
        let Some(previous) = earlier(1) else { continue };
        let pace = earlier(2).map(|before| step(before, previous));
        if rows.time(row) <= previous || pace == Some(step(previous, second)) {
            batch.rows.set_time(row, second);
        }
    }
}

fn tidy_funding(events: &mut Vec<FundingEvent>, counts: &mut Counts) -> Result<(), Fault> {
    events.sort_by_key(|event| (event.time, Reverse(event.mark())));
    let differ =
        |pair: &&[FundingEvent]| pair[0].time == pair[1].time && pair[0].rate != pair[1].rate;
    if let Some(pair) = events.windows(2).find(differ) {
        return Err(DUPLICATES_DIFFER.with("rows", pair));
    }
    let read = events.len();
    events.dedup_by_key(|event| event.time);
    counts.duplicates = (read - events.len()) as u64;
    Ok(())
}

/// By time, and among equal times the most volume first, then the order of the file.
fn sort(bars: &mut BarColumns) {
    let mut order: Vec<u32> = (0..bars.time.len() as u32).collect();
    let volume = |row: u32| bars.volume.as_ref().map(|volume| volume[row as usize]);
    order.par_sort_by_key(|&row| (bars.time[row as usize], Reverse(volume(row))));
    keep(bars, &order);
}

/// Keeps these rows, in this order. One column at a time is copied, to spare memory.
fn keep(bars: &mut BarColumns, rows: &[u32]) {
    fn pick<T: Copy + Send + Sync>(column: &mut Vec<T>, rows: &[u32]) {
        *column = rows.par_iter().map(|&row| column[row as usize]).collect();
    }
    pick(&mut bars.time, rows);
    for prices in [&mut bars.open, &mut bars.high, &mut bars.low, &mut bars.close] {
        pick(prices, rows);
    }
    bars.volume.iter_mut().for_each(|volume| pick(volume, rows));
}

fn drop_duplicates(bars: &mut BarColumns, counts: &mut Counts) -> Result<(), Fault> {
    let view = bars.view();
    let mut kept: Vec<u32> = Vec::with_capacity(view.len());
    for row in 0..view.len() {
        match kept.last().map(|&last| last as usize).filter(|&at| view.time[at] == view.time[row]) {
            None => kept.push(row as u32),
            Some(winner) => {
                let (winner, loser) = (view.bar(winner), view.bar(row));
                if winner != loser && winner.volume.is_none() {
                    return Err(DUPLICATES_DIFFER.with("rows", [winner, loser]));
                }
                counts.duplicates += 1;
                counts.differing_duplicates += u64::from(winner != loser);
            }
        }
    }
    if counts.duplicates > 0 {
        keep(bars, &kept);
    }
    Ok(())
}

/// How often each value occurs. Runs of one value, the common case, cost no look-up.
fn tally(values: impl Iterator<Item = i64>) -> HashMap<i64, usize> {
    let (mut counts, mut values) = (HashMap::new(), values.peekable());
    while let Some(value) = values.next() {
        let run = std::iter::from_fn(|| values.next_if_eq(&value)).count();
        *counts.entry(value).or_default() += 1 + run;
    }
    counts
}

fn commonest(counts: &HashMap<i64, usize>) -> Option<i64> {
    counts.iter().max_by_key(|&(&value, &count)| (count, Reverse(value))).map(|(&value, _)| value)
}

/// The commonest step or, in a thin market that skips most bars, a shorter one that divides all.
fn usual_step(times: &[Time]) -> Option<Interval> {
    let second = |time: Time| Time::from_millis(time.millis().div_euclid(1000) * 1000);
    let steps = tally(times.windows(2).map(|pair| step(second(pair[0]), second(pair[1]))));
    let (usual, shortest) = (commonest(&steps)?, *steps.keys().min()?);
    let thin = shortest > 0
        && steps[&shortest] * 10 >= steps[&usual]
        && steps.keys().all(|step| step % shortest == 0);
    Interval::from_millis(if thin { shortest } else { usual })
}

/// Moves bars stamped a little late, or in their last second, to their open; returns how many.
fn restamp(times: &mut [Time], interval: Interval) -> Result<u64, Fault> {
    let length = interval.millis();
    if opens_on_grid(times, interval) {
        return Ok(0);
    }
    let phase_of = |time: &Time| step(time.floor(interval), time.floor(Interval::SECOND));
    let phase = commonest(&tally(times.iter().map(phase_of))).unwrap_or(0);
    let last_second = length - Interval::SECOND.millis();
    // Daylight saving shifts long bars by a whole hour, and they really do open then.
    let grid = length.min(Interval::HOUR.millis());
    let (mut moved, mut previous) = (0, Time::EARLIEST - interval);
    for time in times {
        let into_bar = step(time.floor(interval), *time);
        let (late, fits) = if phase == last_second {
            (into_bar, into_bar >= last_second)
        } else {
            let late = (into_bar - phase).rem_euclid(length) % grid;
            (late, late <= grid / 4)
        };
        let open = Time::from_millis(time.millis() - late);
        if !fits || step(previous, open) < shortest_step(interval) {
            return Err(IRREGULAR.at("interval").with("time", *time).with("interval", interval));
        }
        moved += u64::from(late > 0);
        (*time, previous) = (open, open);
    }
    Ok(moved)
}
