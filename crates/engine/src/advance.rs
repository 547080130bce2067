//! The loop over bars.

use std::ops::Range;

use paperfloor_core::{
    Event, Fault, MarketData, MarketId, Money, Overflow, Price, Rules, Session, Time, Wallet,
};

use crate::{
    Changed, Driver, Observer, Soonest, Turn,
    cursor::{Cursor, Work},
    observer::inlined,
};

/// With several markets, each is scanned this many bars past need, so that a busy one does not
/// make the others restart their scans at every wake.
const LOOK_AHEAD: usize = 64;

/// Markets, each with its cursor.
type Followed<'c, 'a> = (&'c mut [Cursor], &'a [MarketData<'a>]);

/// How an advance moves. The default skips quiet bars and runs to the end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pace {
    /// Stop at the close of the first bar with a fill, once the driver has acted there.
    pub stop_at_fill: bool,
    /// Settle every bar. The events are the same; it exists to prove and to time the skipping.
    pub step_every_bar: bool,
}

/// Markets and rules, over which any number of wallets can be moved.
#[derive(Clone, Copy, Debug)]
pub struct Engine<'a> {
    /// Of one interval, by rising id. A market that is left out stands still.
    pub markets: &'a [MarketData<'a>],
    pub rules: Rules<'a>,
    pub pace: Pace,
}

impl<'a> Engine<'a> {
    pub fn new(markets: &'a [MarketData<'a>], rules: Rules<'a>) -> Self {
        Self { markets, rules, pace: Pace::default() }
    }

    /// Moves the clock from `span.start` to `span.end`, and returns the time reached. It settles
    /// the bars that close, and wakes the driver, after the start and up to and with the end, so
    /// an advance split anywhere gives the same fills. After an error, discard the wallet.
    #[inline(never)]
    pub fn advance(
        &self,
        wallet: &mut Wallet,
        span: Range<Time>,
        driver: &mut impl Driver,
        observer: &mut impl Observer,
    ) -> Result<Time, Fault> {
        let mut cursors: Vec<_> = self.markets.iter().map(|_| Cursor::new()).collect();
        self.run((&mut cursors, self.markets), wallet, span, driver, observer)
    }

    /// The same, with the loop compiled a second time for a lone market. That is
    /// quicker, and worth its code only where trades are very many.
    pub fn advance_busily(
        &self,
        wallet: &mut Wallet,
        span: Range<Time>,
        driver: &mut impl Driver,
        observer: &mut impl Observer,
    ) -> Result<Time, Fault> {
        match self.markets {
            lone @ [_] => self.run((&mut [Cursor::new()], lone), wallet, span, driver, observer),
            _ => self.advance(wallet, span, driver, observer),
        }
    }

    #[inline(always)]
    fn run(
        &self,
        (cursors, markets): Followed<'_, 'a>,
        wallet: &mut Wallet,
        span: Range<Time>,
        driver: &mut impl Driver,
        observer: &mut impl Observer,
    ) -> Result<Time, Fault> {
        let (mut sessions, mut changed, mut trails) = (Vec::new(), Changed::ALL, false);
        let (mut now, mut end) = (span.start, span.end.max(span.start));
        let (mut unreported, mut earliest_wake) = (now.next(), now.next());
        loop {
            let wake = driver.next_wake_after(changed, wallet, earliest_wake).max(earliest_wake);
            changed = Changed::NONE;
            let bound = wake.min(end);
            let due = match bound > now {
                true => self.next_due((cursors, markets), wallet, now, bound, &mut trails),
                false => Soonest::NONE,
            };
            if due.time <= bound && due.time < Time::NEVER {
                let (due, places) = (due.time, if markets.len() == 1 { 0..1 } else { due.places });
                if unreported < due {
                    observer.held(wallet, unreported..due);
                }
                (now, unreported, earliest_wake) = (due, due, due);
                let filled;
                (filled, changed) = self.settle(
                    (&mut cursors[places.clone()], &markets[places]),
                    &mut sessions,
                    wallet,
                    now,
                    observer,
                )?;
                if filled && self.pace.stop_at_fill {
                    end = now;
                }
                continue;
            }
            now = bound;
            if trails {
                for (cursor, data) in cursors.iter_mut().zip(markets) {
                    cursor.catch_up(data, wallet, now);
                }
            }
            if wake > end || wake >= Time::NEVER {
                break;
            }
            let mut turn = Turn { engine: self, wallet, observer, cursors, now, changed };
            driver.act(&mut turn)?;
            (changed, earliest_wake) = (turn.changed, now.next());
        }
        if unreported <= now {
            observer.held(wallet, unreported..now.next());
        }
        wallet.record_trails(now, &mut |event| observer.record(event));
        Ok(now)
    }

    /// The first time after `now` at which any market needs settling; past `bound` if none does.
    /// Sets `trails` on meeting a trailing stop.
    #[inline(always)]
    fn next_due(
        &self,
        (cursors, markets): Followed,
        wallet: &Wallet,
        now: Time,
        bound: Time,
        trails: &mut bool,
    ) -> Soonest {
        let ahead = if cursors.len() > 1 { LOOK_AHEAD } else { 0 };
        let mut first = Soonest::NONE;
        for (place, cursor) in cursors.iter_mut().enumerate() {
            let bound = bound.min(first.time);
            if cursor.due() <= bound {
                let data = &markets[place];
                cursor.refresh(data, wallet, now, self.pace.step_every_bar);
                cursor.look(data, now, bound, ahead);
                *trails |= cursor.has_trail();
            }
            first.see(place, cursor.due());
        }
        first
    }

    /// Settles the markets that are due at `time`. Says whether anything filled, and which they were.
    #[inline(always)]
    fn settle(
        &self,
        (cursors, markets): Followed<'_, 'a>,
        sessions: &mut Vec<Session<'a>>,
        wallet: &mut Wallet,
        time: Time,
        observer: &mut impl Observer,
    ) -> Result<(bool, Changed), Overflow> {
        let (mut filled, mut changed) = (false, Changed::NONE);
        let sink = &mut inlined(
            #[inline(always)]
            |event| {
                filled |= matches!(event, Event::Filled(_));
                observer.record(event);
            },
        );
        let is_alone = cursors.len() == 1;
        for (cursor, data) in cursors.iter_mut().zip(markets) {
            if cursor.due() != time {
                continue;
            }
            match cursor.work(data, time) {
                Work::Bar { row, funding } => {
                    cursor.catch_up(data, wallet, time - data.bars.interval);
                    // For one session, every search among them compiles to a comparison.
                    match is_alone {
                        true => wallet.settle(
                            &mut [Session::closed(data, row, funding)],
                            self.rules,
                            sink,
                        )?,
                        false => sessions.push(Session::closed(data, row, funding)),
                    }
                }
                Work::Gap(funding) => {
                    cursor.catch_up(data, wallet, time);
                    for event in funding {
                        wallet.settle_gap(data, event, self.rules, sink)?;
                    }
                }
            }
            cursor.make_stale();
            changed.add(data.id);
        }
        if !sessions.is_empty() {
            self.settle_together(sessions, wallet, sink)?;
        }
        Ok((filled, changed))
    }

    #[cold]
    fn settle_together(
        &self,
        sessions: &mut Vec<Session>,
        wallet: &mut Wallet,
        sink: &mut impl FnMut(&Event),
    ) -> Result<(), Overflow> {
        wallet.settle(sessions, self.rules, sink)?;
        sessions.clear();
        Ok(())
    }

    /// Where a market stands in `markets`.
    #[inline(always)]
    pub(crate) fn place_of(&self, market: MarketId) -> Option<usize> {
        match self.markets.get(market.index()) {
            Some(data) if data.id == market => Some(market.index()),
            _ => self.markets.iter().position(|data| data.id == market),
        }
    }

    /// The close of the market's last bar known at `now`.
    #[inline]
    pub fn last_price(&self, market: MarketId, now: Time) -> Option<Price> {
        self.markets[self.place_of(market)?].last_price(now)
    }

    /// The wallet's equity at the closes known at `now`.
    #[inline]
    pub fn equity_at(&self, wallet: &Wallet, now: Time) -> Result<Money, Overflow> {
        Ok(wallet.equity(|market| self.last_price(market, now))?
            + wallet.venue_pnl(self.rules, now)?)
    }
}
