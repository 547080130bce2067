//! How far one market is known to be quiet for one wallet.

use std::{cell::Cell, ops::Range};

use paperfloor_core::{Direction, FundingEvent, MarketData, Price, Time, WakeBand, Wallet};

use crate::scan::{quiet_bars, quiet_trades};

/// Due before every time, since the band must be asked for again.
const STALE: Time = Time::from_millis(i64::MIN);

pub(crate) struct Cursor {
    /// The market needs nothing before this time, so other markets' events pass it by.
    due: Cell<Time>,
    band: WakeBand,
    /// The rows before this one are quiet, and the band's trailing stop has followed them.
    scanned: usize,
    /// The wallet's trailing stops have followed the rows before this one.
    followed: usize,
    /// Nothing happens in a bar that closes before this time.
    clear_until: Time,
    /// Whether the bar at `scanned` closes at `clear_until` and must be settled.
    found: bool,
    /// The last time looked up, and how many bars had closed by then.
    known: Cell<(Time, usize)>,
    /// The next funding event, and the time at which it is settled.
    funding: (usize, Time),
}

/// What a market needs at its due time.
pub(crate) enum Work<'a> {
    Bar { row: usize, funding: &'a [FundingEvent] },
    Gap(&'a [FundingEvent]),
}

impl Cursor {
    pub fn new() -> Self {
        Self {
            due: STALE.into(),
            band: WakeBand::OPEN,
            scanned: 0,
            followed: 0,
            clear_until: Time::EARLIEST,
            found: false,
            known: (Time::EARLIEST, 0).into(),
            funding: (0, Time::EARLIEST),
        }
    }

    /// For any event in the market.
    #[inline(always)]
    pub fn make_stale(&self) {
        self.due.set(STALE);
    }

    #[inline(always)]
    pub fn due(&self) -> Time {
        self.due.get()
    }

    #[inline(always)]
    pub fn has_trail(&self) -> bool {
        self.band.trail.is_some()
    }

    #[inline(always)]
    fn rows_known_at(&self, data: &MarketData, now: Time) -> usize {
        let (time, mut rows) = self.known.get();
        if time != now {
            rows = data.bars.rows_known_after(rows.saturating_sub(1), now);
            self.known.set((now, rows));
        }
        rows
    }

    #[inline(always)]
    pub fn last_price(&self, data: &MarketData, now: Time) -> Option<Price> {
        Some(data.bars.close[self.rows_known_at(data, now).checked_sub(1)?])
    }

    /// If it is stale, starts again from the first bar that closes after `now`.
    #[inline(always)]
    pub fn refresh(&mut self, data: &MarketData, wallet: &Wallet, now: Time, every_bar: bool) {
        if self.due() != STALE {
            return;
        }
        (self.band, self.found) = (WakeBand::OPEN, false);
        match every_bar {
            true => self.band = WakeBand::SHUT,
            false => self.band.narrow(wallet, data.id, || {
                *data.bars.time.get(data.bars.rows_known_at(now)).unwrap_or(&now)
            }),
        }
        // No bar leaves an open band, so there is nothing to scan for.
        if self.band.until == Time::NEVER
            && self.band == (WakeBand { holds: self.band.holds, ..WakeBand::OPEN })
        {
            self.clear_until = Time::NEVER;
        } else {
            let row = self.rows_known_at(data, now);
            (self.scanned, self.followed, self.clear_until) = (row, row, now);
        }
    }

    /// Finds when the market is next due. A time past `bound` means only that there is none up to
    /// it. `ahead` rows past the bound are scanned too, to be asked less often.
    #[inline(always)]
    pub fn look(&mut self, data: &MarketData, now: Time, bound: Time, ahead: usize) {
        let funding = if self.band.holds { self.funding_due(data, now) } else { Time::NEVER };
        let bound = bound.min(funding);
        if !self.found && self.clear_until <= bound && self.clear_until < Time::NEVER {
            self.scan(data, bound, ahead);
        }
        self.due.set(self.clear_until.min(funding));
    }

    #[inline(always)]
    fn scan(&mut self, data: &MarketData, bound: Time, ahead: usize) {
        let (bars, start) = (&data.bars, self.scanned);
        if self.band.until == Time::EARLIEST {
            self.found = start < bars.len();
        } else {
            let end = (self.rows_known_at(data, bound) + ahead).clamp(start, bars.len());
            let limit = match self.band.until {
                Time::NEVER => end,
                until => bars.row_from(until).clamp(start, end),
            };
            self.scanned += quiet_rows(data, start..limit, &mut self.band);
            self.found = self.scanned < end;
        }
        let next_open = bars.time.get(self.scanned);
        self.clear_until = next_open.map_or(Time::NEVER, |&open| open + bars.interval);
    }

    /// When the first funding event that is not settled by `now` will be: at the close of its
    /// bar, or in a gap at its own time.
    #[inline(always)]
    fn funding_due(&mut self, data: &MarketData, now: Time) -> Time {
        if self.funding.1 <= now {
            self.funding = next_funding(data, now);
        }
        self.funding.1
    }

    /// What must be settled at `time`, when it is due.
    #[inline(always)]
    pub fn work<'a>(&mut self, data: &MarketData<'a>, time: Time) -> Work<'a> {
        let just_before = Time::from_millis(time.millis() - 1);
        let mut funding: &[FundingEvent] = &[];
        if self.funding_due(data, just_before) == time {
            let pending = &data.funding[self.funding.0..];
            funding = &pending[..pending.iter().take_while(|event| event.time <= time).count()];
        }
        if self.found && self.clear_until == time {
            self.known.set((time, self.scanned + 1));
            return Work::Bar { row: self.scanned, funding };
        }
        let closes_now = |&row: &usize| data.bars.time[row] + data.bars.interval == time;
        let row = self.rows_known_at(data, time).checked_sub(1).filter(closes_now);
        row.map_or(Work::Gap(funding), |row| Work::Bar { row, funding })
    }

    /// Moves the wallet's trailing stop over the skipped bars that have closed by `time`.
    #[inline(always)]
    pub fn catch_up(&mut self, data: &MarketData, wallet: &mut Wallet, time: Time) {
        if self.has_trail() && self.due() != STALE {
            self.follow(data, wallet, time);
        }
    }

    fn follow(&mut self, data: &MarketData, wallet: &mut Wallet, time: Time) {
        let Some((side, trail)) = self.band.trail else { return };
        let rows = self.followed..self.rows_known_at(data, time).max(self.followed);
        self.followed = rows.end;
        let best = match side {
            _ if rows.end == self.scanned => Some(&trail.best),
            Direction::Long => data.bars.high[rows].iter().max(),
            Direction::Short => data.bars.low[rows].iter().min(),
        };
        if let Some(&best) = best {
            wallet.follow(data.id, best);
        }
    }
}

/// How many of `rows` are quiet by both their trade bars and their mark bars.
#[inline(always)]
fn quiet_rows(data: &MarketData, rows: Range<usize>, band: &mut WakeBand) -> usize {
    let (bars, trail) = (&data.bars, band.trail);
    let (low, high) = (&bars.low[rows.clone()], &bars.high[rows.clone()]);
    let quiet = quiet_trades(low, high, band);
    let Some(marks) = data.marks.as_ref().filter(|_| quiet > 0) else { return quiet };
    let marks = marks.between(bars.time[rows.start], bars.time[rows.start + quiet - 1].next());
    let calm = quiet_bars(marks.low, marks.high, band.mark_low, band.mark_high);
    let Some(&time) = marks.time.get(calm) else { return quiet };
    // The trailing stop has followed too far, so it follows again up to the mark's bar.
    let fewer = bars.row_from(time) - rows.start;
    band.trail = trail;
    quiet_trades(&low[..fewer], &high[..fewer], band)
}

#[cold]
fn next_funding(data: &MarketData, now: Time) -> (usize, Time) {
    let bars = &data.bars;
    let settled = bars.time.get(bars.rows_known_at(now)).map_or(now, |&open| open.min(now));
    let next = data.funding.partition_point(|event| event.time <= settled);
    let due = data.funding.get(next).map_or(Time::NEVER, |event| {
        let holder = bars.row_from(event.time).checked_sub(1);
        holder.map_or(event.time, |row| event.time.max(bars.time[row] + bars.interval))
    });
    (next, due)
}
