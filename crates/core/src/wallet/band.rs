//! The prices and times within which a bar can do nothing to a wallet.

use crate::{Direction, Event, MarketId, OrderType, Position, Price, Time, Trail, Wallet};

/// A bar is quiet if it opens before `until`, its low is above `low`, its high is below `high`,
/// its mark bar likewise, and it does not reach the trailing stop. Waking early is always correct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WakeBand {
    pub low: Price,
    pub high: Price,
    pub mark_low: Price,
    pub mark_high: Price,
    pub until: Time,
    /// A trailing stop that quiet bars move. Tell the wallet with [`Wallet::follow`].
    pub trail: Option<(Direction, Trail)>,
    /// Whether funding events concern the wallet.
    pub holds: bool,
}

impl WakeBand {
    /// A band that no price leaves.
    pub const OPEN: Self = Self {
        low: Price::ZERO,
        high: Price::from_units(i64::MAX),
        mark_low: Price::ZERO,
        mark_high: Price::from_units(i64::MAX),
        until: Time::NEVER,
        trail: None,
        holds: false,
    };

    /// A band that the next bar leaves, whatever its prices.
    pub const SHUT: Self = Self { until: Time::EARLIEST, holds: true, ..Self::OPEN };

    /// Wakes at or below `level`, as `side` sees it.
    #[inline(always)]
    pub fn wake_below(&mut self, side: Direction, level: Price) {
        match side {
            Direction::Long => self.low = self.low.max(level),
            Direction::Short => self.high = self.high.min(level),
        }
    }

    /// Wakes at or above `level`, as `side` sees it.
    #[inline(always)]
    pub fn wake_above(&mut self, side: Direction, level: Price) {
        self.wake_below(side.closing_side().direction(), level);
    }

    /// Narrows it to what a wallet has in a market, for the bars from the one that opens at
    /// `next_open`. It then holds until an event in that market.
    #[inline(always)]
    pub fn narrow(&mut self, wallet: &Wallet, market: MarketId, next_open: impl Fn() -> Time) {
        for order in wallet.orders_in(market) {
            match (order.order_type, order.resting_price()) {
                (_, None) => return *self = Self::SHUT,
                (OrderType::Limit, Some(limit)) => self.wake_below(order.side.direction(), limit),
                (_, Some(trigger)) => self.wake_above(order.side.direction(), trigger),
            }
        }
        for position in wallet.positions_in(market) {
            self.watch(position, &next_open);
        }
    }

    #[inline(always)]
    fn watch(&mut self, position: &Position, next_open: impl Fn() -> Time) {
        let (side, exits) = (position.side, &position.exits);
        self.holds = true;
        if let Some(level) = position.liquidation_price {
            self.wake_below(side, level);
            match side {
                Direction::Long => self.mark_low = self.mark_low.max(level),
                Direction::Short => self.mark_high = self.mark_high.min(level),
            }
        }
        if let Some(stop) = exits.stop_loss {
            self.wake_below(side, stop);
        }
        if let Some(target) = exits.take_profit {
            self.wake_above(side, target);
        }
        if let Some(due) = position.closing.map(|_| Time::EARLIEST).or(exits.time_stop) {
            self.until = self.until.min(due);
        }
        let Some(trail) = exits.trailing_stop else { return };
        let next_open = next_open();
        // The high of a bar in which the trail was set may have come before it.
        if position.since.stop > next_open
            || position.entered_inside.is_some_and(|(bar, _)| bar == next_open)
        {
            self.until = Time::EARLIEST;
        }
        if self.trail.is_none() {
            self.trail = Some((side, trail));
        } else {
            self.wake_below(side, trail.trigger(side));
            self.wake_above(side, trail.best);
        }
    }
}

impl Wallet {
    /// Moves the trailing stop of the market's band to the best price of the bars that were skipped.
    #[inline]
    pub fn follow(&mut self, market: MarketId, best: Price) {
        let mut held = self.positions.iter_mut().filter(|position| position.market == market);
        if let Some(position) = held.find(|position| position.exits.trailing_stop.is_some()) {
            position.follow(best);
        }
    }

    /// Records the trailing stops that bars have moved, so that events alone rebuild the wallet.
    pub fn record_trails(&mut self, time: Time, sink: &mut impl FnMut(&Event)) {
        for at in 0..self.positions.len() {
            let Position { position_id, market, exits, trail_moved, .. } = self.positions[at];
            if let Some(Trail { best, .. }) = exits.trailing_stop.filter(|_| trail_moved) {
                self.emit(&Event::TrailMoved { time, market, position_id, best }, sink);
            }
        }
    }
}

impl Position {
    #[inline(always)]
    pub(super) fn follow(&mut self, price: Price) {
        if let Some(trail) = &mut self.exits.trailing_stop
            && !self.side.at_or_below(price, trail.best)
        {
            (trail.best, self.trail_moved) = (price, true);
        }
    }
}
