//! One bar, in order. Rules are written for a long, and `Direction` mirrors them for a short.

use super::{
    Clerk, Session,
    fill::Offer,
    session::{First, Loss},
};
use crate::{
    Bar, Cause, Event, Fault, FillRule, Liquidity, MarketId, Order, OrderType, Overflow, Position,
    Price, Quantity, Rules, Time, Wallet,
};

type Done = Result<(), Overflow>;

impl Wallet {
    /// Settles the bars that close at one time, at most one for each market. Each step runs over
    /// all of them, oldest position or order first, before the next begins.
    #[inline(always)]
    pub fn settle(
        &mut self,
        sessions: &mut [Session],
        rules: Rules,
        sink: &mut impl FnMut(&Event),
    ) -> Done {
        let mut clerk = Clerk { wallet: self, rules, sink };
        clerk.trade(sessions)?;
        clerk.each_position(
            sessions,
            #[inline(always)]
            |clerk, at, session| clerk.end_bar(at, session),
        )
    }

    /// Settles one market against its forming one-minute `bar` as it stands at `now`. The closed
    /// bar is settled as usual later, and nothing in it happens twice.
    pub fn settle_forming(
        &mut self,
        market: MarketId,
        bar: Bar,
        mark: Option<Bar>,
        now: Time,
        rules: Rules,
        sink: &mut impl FnMut(&Event),
    ) -> Result<(), Fault> {
        self.atomically(rules, sink, |clerk| {
            let before = clerk.wallet.taken_while_forming(market, bar.time);
            let mut sessions = [Session::forming(market, bar, mark, now)];
            clerk.trade(&mut sessions)?;
            let quantity = sessions[0].taken;
            if quantity != before {
                clerk.emit(&Event::VolumeTaken { market, bar: bar.time, quantity });
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn taken_while_forming(&self, market: MarketId, bar: Time) -> Quantity {
        let found = self.volume_taken.iter().find(|taken| (taken.0, taken.1) == (market, bar));
        found.map_or(Quantity::ZERO, |taken| taken.2)
    }
}

/// The two instants at which a bar has one known price.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    Open,
    Close,
}

impl Edge {
    #[inline(always)]
    fn price(self, bar: &Bar) -> Price {
        if self == Self::Open { bar.open } else { bar.close }
    }

    #[inline(always)]
    fn offer(self, session: &Session) -> Offer {
        match self {
            Self::Open => Offer::at(session.bar.open, session.bar.time, FillRule::AtOpen),
            Self::Close => Offer::at(session.bar.close, session.end, FillRule::AtClose),
        }
    }

    /// Whether this edge decides for something set at `since`.
    #[inline(always)]
    fn tests(self, session: &Session, since: Time) -> bool {
        if self == Self::Open { since <= session.bar.time } else { session.came_midway(since) }
    }
}

impl<S: FnMut(&Event)> Clerk<'_, S> {
    #[inline(always)]
    fn trade(&mut self, sessions: &mut [Session]) -> Done {
        for session in sessions.iter_mut() {
            session.taken = self.wallet.taken_while_forming(session.market, session.bar.time);
        }
        self.each_position(
            sessions,
            #[inline(always)]
            |clerk, at, session| {
                // One that this bar opened while it was forming has not met the open.
                match clerk.wallet.positions[at].opened_at < session.bar.time
                    || session.entry_inside(&clerk.wallet.positions[at]).is_none()
                {
                    true => clerk.exits_at(Edge::Open, at, session),
                    false => Ok(()),
                }
            },
        )?;
        self.each_order(
            sessions,
            #[inline(always)]
            |clerk, at, session| clerk.order_at(Edge::Open, at, session),
        )?;
        sessions.iter_mut().for_each(|session| session.past_open = true);
        self.each_order(
            sessions,
            #[inline(always)]
            |clerk, at, session| clerk.order_inside(at, session),
        )?;
        self.each_position(
            sessions,
            #[inline(always)]
            |clerk, at, session| clerk.exits_inside(at, session),
        )?;
        if sessions.iter().any(|session| session.bar.time < self.wallet.last_set) {
            self.trade_at_close(sessions)?;
        }
        Ok(())
    }

    /// What was set while a bar was running meets only that bar's close.
    #[cold]
    fn trade_at_close(&mut self, sessions: &mut [Session]) -> Done {
        self.each_position(sessions, |clerk, at, session| {
            clerk.exits_at(Edge::Close, at, session)
        })?;
        self.each_order(sessions, |clerk, at, session| clerk.order_at(Edge::Close, at, session))
    }

    #[inline(always)]
    fn each_position(
        &mut self,
        sessions: &mut [Session],
        mut step: impl FnMut(&mut Self, usize, &mut Session) -> Done,
    ) -> Done {
        let mut at = 0;
        while let Some(&Position { position_id, market, .. }) = self.wallet.positions.get(at) {
            let Some(session) = sessions.iter_mut().find(|session| session.market == market) else {
                at += 1;
                continue;
            };
            step(self, at, session)?;
            let stays = |position: &Position| position.position_id == position_id;
            at += usize::from(self.wallet.positions.get(at).is_some_and(stays));
        }
        Ok(())
    }

    #[inline(always)]
    fn each_order(
        &mut self,
        sessions: &mut [Session],
        mut step: impl FnMut(&mut Self, usize, &mut Session) -> Done,
    ) -> Done {
        let mut at = 0;
        while let Some(&Order { order_id, market, .. }) = self.wallet.orders.get(at) {
            let count = self.wallet.orders.len();
            if let Some(session) = sessions.iter_mut().find(|session| session.market == market) {
                step(self, at, session)?;
            }
            // A fill that closes a position ends older orders too.
            at = match &self.wallet.orders {
                orders if orders.len() == count => at + 1,
                orders => orders.partition_point(|order| order.order_id <= order_id),
            };
        }
        Ok(())
    }

    /// Step 1, and the same at the close for levels that were set during the bar.
    #[inline(always)]
    fn exits_at(&mut self, edge: Edge, at: usize, session: &mut Session) -> Done {
        if self.losses_at(edge, at, session)? {
            return Ok(());
        }
        let position = &self.wallet.positions[at];
        let (side, exits, price) = (position.side, &position.exits, edge.price(&session.bar));
        let on_target = exits.take_profit.is_some_and(|target| side.at_or_below(target, price));
        let cause = position.closing.or(on_target.then_some(Cause::TakeProfit));
        let overdue = edge == Edge::Open
            && position.closing.is_none()
            && exits.time_stop.is_some_and(|due| due <= session.bar.time);
        let cause = cause.filter(|_| edge.tests(session, position.since.target));
        match cause.or(overdue.then_some(Cause::TimeStop)) {
            Some(cause) => self.wind_down(at, session, edge.offer(session), cause),
            None => Ok(()),
        }
    }

    /// Liquidates or stops the position if the edge has reached that far, and says whether it did.
    #[inline(always)]
    fn losses_at(
        &mut self,
        edge: Edge,
        at: usize,
        session: &mut Session,
    ) -> Result<bool, Overflow> {
        let position = &self.wallet.positions[at];
        let (side, price) = (position.side, edge.price(&session.bar));
        let loss = if edge.tests(session, position.since.liquidation)
            && let Some(level) = position.liquidation_price
            && side.at_or_below(edge.price(&session.mark), level)
        {
            Loss { level: side.lower(level, price), cause: Cause::Liquidation }
        } else if edge.tests(session, position.since.stop)
            && position.exits.stop(side).is_some_and(|stop| side.at_or_below(price, stop))
        {
            Loss { level: price, cause: Cause::StopLoss }
        } else {
            return Ok(false);
        };
        self.cut_loss(at, session, loss, edge.offer(session))?;
        Ok(true)
    }

    /// Step 2, and the same at the close for orders that were placed during the bar.
    #[inline(always)]
    fn order_at(&mut self, edge: Edge, at: usize, session: &mut Session) -> Done {
        let order = &self.wallet.orders[at];
        if !edge.tests(session, order.since()) {
            return Ok(());
        }
        let (side, price) = (order.side.direction(), edge.price(&session.bar));
        let taker = || self.slipped(edge.offer(session), order.market, order.side);
        let offer = match (order.order_type, order.resting_price()) {
            (_, None) => taker(),
            (OrderType::Stop, Some(trigger)) if side.at_or_below(trigger, price) => taker(),
            (OrderType::Limit, Some(limit))
                if edge == Edge::Open
                    && order.placed_at > session.previous_open
                    && side.at_or_below(price, limit) =>
            {
                let offer = taker();
                Offer { price: side.lower(offer.price, limit), ..offer }
            }
            (OrderType::Limit, Some(limit))
                if edge == Edge::Close && !side.at_or_below(limit, price) =>
            {
                Offer {
                    liquidity: Liquidity::Maker,
                    ..Offer::at(limit, session.end, FillRule::AtClose)
                }
            }
            _ => return Ok(()),
        };
        self.fill_order(at, session, offer).map(drop)
    }

    /// Step 3.
    #[inline(always)]
    fn order_inside(&mut self, at: usize, session: &mut Session) -> Done {
        let order = &self.wallet.orders[at];
        let Some(level) = session.reaches(order) else { return Ok(()) };
        let is_limit = order.order_type == OrderType::Limit;
        let mut offer = match is_limit {
            true => Offer {
                liquidity: Liquidity::Maker,
                ..Offer::at(level, session.bar.time, FillRule::AtLimit)
            },
            false => {
                let offer = Offer::at(level, session.bar.time, FillRule::AtTrigger);
                self.slipped(offer, order.market, order.side)
            }
        };
        let reduced = self.wallet.positions.iter().find(|held| order.reduces(held.position_id));
        if let Some(position) = reduced {
            let comes_first = session.loss_inside(position).is_none_or(|loss| match is_limit {
                true => session.limit_or_loss(position, level, loss) == First::Gain,
                false => !position.side.at_or_below(level, loss.level),
            });
            if !comes_first {
                return Ok(());
            }
            offer.ambiguous = !is_limit && session.target_inside(position).is_some();
        }
        match self.fill_order(at, session, offer)? {
            Some(entered) if is_limit => self.losses_at(Edge::Open, entered, session).map(drop),
            _ => Ok(()),
        }
    }

    /// Step 4.
    #[inline(always)]
    fn exits_inside(&mut self, at: usize, session: &mut Session) -> Done {
        let position = &self.wallet.positions[at];
        match (session.loss_inside(position), session.target_inside(position)) {
            (Some(loss), target) => self.loss_inside(at, session, loss, target),
            (None, Some(target)) => {
                let offer = Offer::at(target, session.bar.time, FillRule::AtTrigger);
                self.wind_down(at, session, offer, Cause::TakeProfit)
            }
            (None, None) => Ok(()),
        }
    }

    fn loss_inside(
        &mut self,
        at: usize,
        session: &mut Session,
        mut loss: Loss,
        target: Option<Price>,
    ) -> Done {
        let (position, bar) = (&self.wallet.positions[at], session.bar);
        let &Position { position_id, side, .. } = position;
        let first = target.map(|target| session.first_of(position, target, loss));
        let passed_over = self.wallet.orders.iter().any(|order| {
            order.reduces(position_id)
                && order.order_type == OrderType::Limit
                && session.reaches(order).is_some_and(|limit| {
                    session.limit_or_loss(position, limit, loss) == First::Unknown
                })
        });
        let entry = session.entry_inside(position);
        // The low may have come before a stop order's entry, unless the bar also ends down there.
        let maybe_earlier =
            entry == Some(FillRule::AtTrigger) && !side.at_or_below(bar.close, loss.level);
        let trailing =
            loss.cause == Cause::StopLoss && position.exits.stop_loss != Some(loss.level);
        let rule = match first {
            Some(First::Loss) => FillRule::ByFinerBars,
            _ if trailing => FillRule::AtTrailingStop,
            _ => FillRule::AtTrigger,
        };
        if entry.is_none() {
            // Slippage can lift an entry at the open over a level that the open was already past.
            loss.level = side.lower(loss.level, bar.open);
        }
        if let (Some(First::Gain), Some(target)) = (first, target) {
            let offer = Offer::at(target, bar.time, FillRule::ByFinerBars);
            self.wind_down(at, session, offer, Cause::TakeProfit)?;
            if self.wallet.position_place(position_id).is_none() {
                return Ok(());
            }
        }
        let ambiguous = first == Some(First::Unknown) || passed_over || maybe_earlier;
        self.cut_loss(
            at,
            session,
            loss,
            Offer { ambiguous, ..Offer::at(loss.level, bar.time, rule) },
        )
    }

    /// Step 5. A trailing stop moves only now, so the high that moves it can never also be
    /// assumed to have come before the low of its own bar.
    #[inline(always)]
    fn end_bar(&mut self, at: usize, session: &mut Session) -> Done {
        if !session.funding.is_empty() {
            self.fund(at, session, false)?;
        }
        let position = &mut self.wallet.positions[at];
        if position.exits.trailing_stop.is_some() && position.since.stop < session.end {
            position.follow(session.best_after(position, position.since.stop));
        }
        Ok(())
    }
}

impl Session<'_> {
    /// A resting order's price, if the bar went far enough to fill it.
    #[inline(always)]
    fn reaches(&self, order: &Order) -> Option<Price> {
        let (level, side) = (order.resting_price()?, order.side.direction());
        let reached = match order.order_type {
            OrderType::Limit => !side.at_or_below(level, self.bar.worst(side)),
            _ => side.at_or_below(level, self.bar.best(side)),
        };
        (reached && order.since() <= self.bar.time).then_some(level)
    }

    /// Whether a reducing limit order or the position's loss came first, when the bar reached both.
    fn limit_or_loss(&self, position: &Position, limit: Price, loss: Loss) -> First {
        let through = Price::from_units(limit.units() + position.side.sign());
        match position.side.at_or_below(through, self.bar.open) {
            true => First::Gain,
            false => self.first_of(position, through, loss),
        }
    }
}
