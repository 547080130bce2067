//! How a strategy or a bot acts while the clock moves.

use paperfloor_core::{Action, Fault, MarketId, Outcome, Price, Rules, Time, Wallet};

use crate::{Engine, Observer, cursor::Cursor, observer::inlined};

pub trait Driver {
    /// The first bar close at or after `earliest` at which to act, or [`Time::NEVER`]. It is asked
    /// again whenever the wallet may have changed, so the answer may depend on the wallet.
    fn next_wake(&mut self, wallet: &Wallet, earliest: Time) -> Time;

    /// The same, given that only `changed` markets have changed since it was last asked. A driver
    /// of many markets need then not look at the others.
    #[inline(always)]
    fn next_wake_after(&mut self, _changed: Changed, wallet: &Wallet, earliest: Time) -> Time {
        self.next_wake(wallet, earliest)
    }

    /// Acts at the time it asked for, after the bars that closed then have been settled.
    /// An error ends the advance, so a refused order should usually not be passed on.
    fn act(&mut self, turn: &mut Turn<impl Observer>) -> Result<(), Fault>;
}

/// Markets in which a wallet may have changed. Among more than 64, it names some that have not.
#[derive(Clone, Copy, Debug)]
pub struct Changed(u64);

impl Changed {
    pub const ALL: Self = Self(u64::MAX);
    pub(crate) const NONE: Self = Self(0);

    #[inline(always)]
    pub fn has(self, market: MarketId) -> bool {
        self.0.wrapping_shr(market.0) & 1 == 1
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, market: MarketId) {
        self.0 |= 1_u64.wrapping_shl(market.0);
    }
}

/// For a wallet that is traded from outside.
pub struct NoDriver;

impl Driver for NoDriver {
    fn next_wake(&mut self, _: &Wallet, _: Time) -> Time {
        Time::NEVER
    }

    fn act(&mut self, _: &mut Turn<impl Observer>) -> Result<(), Fault> {
        Ok(())
    }
}

/// A driver's view at a bar's close, and its way to the wallet.
pub struct Turn<'a, O> {
    pub(crate) engine: &'a Engine<'a>,
    pub(crate) wallet: &'a mut Wallet,
    pub(crate) observer: &'a mut O,
    pub(crate) cursors: &'a [Cursor],
    pub(crate) now: Time,
    pub(crate) changed: Changed,
}

impl<'a, O: Observer> Turn<'a, O> {
    pub fn now(&self) -> Time {
        self.now
    }

    pub fn wallet(&self) -> &Wallet {
        self.wallet
    }

    pub fn rules(&self) -> Rules<'a> {
        self.engine.rules
    }

    /// For a driver that logs its actions among the events.
    pub fn observer(&mut self) -> &mut O {
        self.observer
    }

    #[inline]
    pub fn last_price(&self, market: MarketId) -> Option<Price> {
        last_price(self.engine, self.cursors, market, self.now)
    }

    /// Sends an action through the same gate as any caller's. Its orders work from the next bar.
    #[inline(always)]
    pub fn submit(&mut self, action: &Action) -> Result<Option<Outcome>, Fault> {
        let (engine, cursors, now) = (self.engine, self.cursors, self.now);
        let prices = |market| last_price(engine, cursors, market, now);
        let sink = &mut inlined(
            #[inline(always)]
            |event| {
                if let Some(market) = event.market() {
                    self.changed.add(market);
                    if let Some(place) = engine.place_of(market) {
                        cursors[place].make_stale();
                    }
                }
                self.observer.record(event);
            },
        );
        self.wallet.act(action, now, engine.rules, prices, sink)
    }
}

#[inline]
fn last_price(engine: &Engine, cursors: &[Cursor], market: MarketId, now: Time) -> Option<Price> {
    let place = engine.place_of(market)?;
    cursors[place].last_price(&engine.markets[place], now)
}
