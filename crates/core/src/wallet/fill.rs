//! What a fill at a given price does to the books, whichever rule chose the price.

use super::{
    Clerk,
    margin::{Stake, Terms},
};
use crate::{
    CancelReason, Cause, Direction, Entry, Event, Exits, Fill, FillRule, Instrument, Liquidity,
    Market, Money, Opening, Order, OrderProgress, Overflow, Position, PositionId, Price, Quantity,
    Round, Side, Time, Trade, Value, exact::share,
};

/// A price on offer, and how it came about.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub time: Time,
    pub price: Price,
    /// The price before slippage.
    pub reference: Price,
    pub liquidity: Liquidity,
    pub rule: FillRule,
    pub ambiguous: bool,
}

impl Offer {
    /// A taker's offer with no slippage.
    #[inline(always)]
    pub fn at(price: Price, time: Time, rule: FillRule) -> Self {
        Self { time, price, reference: price, liquidity: Liquidity::Taker, rule, ambiguous: false }
    }

    #[inline(always)]
    fn slippage(&self, side: Side, quantity: Quantity) -> Result<Money, Overflow> {
        match (self.price.units() - self.reference.units()) * side.direction().sign() {
            ..=0 => Ok(Money::ZERO),
            worse => Value::of(Price::from_units(worse), quantity)?.money(Round::Up),
        }
    }
}

impl Exits {
    #[inline(always)]
    fn reached_by(&self, price: Price, side: Direction) -> bool {
        self.stop(side).is_some_and(|stop| side.at_or_below(price, stop))
            || self.take_profit.is_some_and(|target| side.at_or_below(target, price))
    }
}

impl<S: FnMut(&Event)> Clerk<'_, S> {
    /// Fills up to `room` of the entry at place `at`, and returns its position's place and the
    /// quantity. A position that it opens counts its holding time from `held_from`.
    pub(super) fn enter(
        &mut self,
        at: usize,
        offer: &Offer,
        room: Quantity,
        held_from: Time,
    ) -> Result<Option<(usize, Quantity)>, Overflow> {
        let order = &self.wallet.orders[at];
        let (&Order { order_id, market, side, .. }, &Offer { time, price, .. }) = (order, offer);
        let Some(entry @ Entry { leverage, .. }) = &order.entry else { return Ok(None) };
        let (instrument, direction) = (self.rules.instrument(market), side.direction());
        let fee_rate = self.rules.costs.fee_rate(instrument.market, offer.liquidity);
        let terms = Terms { leverage: *leverage, fee_rate };
        let place = self.wallet.joined_by(order, instrument).unwrap_or(self.wallet.positions.len());
        let joined = self.wallet.positions.get(place);

        let mut exits = joined.map_or_else(Exits::default, |position| position.exits);
        if order.filled == Quantity::ZERO {
            let held_from = joined.map_or(held_from, |position| position.held_from);
            exits = entry.exits.over(exits, direction, [price; 2], held_from);
            if exits.reached_by(price, direction) {
                return self.abandon(at, time, CancelReason::PastExit);
            }
        }
        let wanted = order.size.quantity_at(price, instrument)?;
        if wanted == Quantity::ZERO {
            return self.abandon(at, time, CancelReason::TooSmall);
        }
        let funds = self.wallet.available + order.reserved;
        let mut quantity = wanted.min(room);
        let mut cost = Value::of(price, quantity)?;
        let mut outlay = terms.outlay(cost)?;
        let fits = outlay.total() <= funds;
        if !fits {
            quantity = terms.affordable(funds, price, instrument)?;
            cost = Value::of(price, quantity)?;
            outlay = terms.outlay(cost)?;
            if quantity == Quantity::ZERO || cost < Value::from_money(instrument.min_notional)? {
                return self.abandon(at, time, CancelReason::InsufficientMargin);
            }
        }
        let left = wanted - quantity;
        let reserved = match left {
            Quantity::ZERO => Money::ZERO,
            _ => terms.outlay(Value::of(price, left)?)?.total().min(funds - outlay.total()),
        };
        let stake = Stake { quantity, cost, margin: outlay.margin };
        let stake = joined.map_or(Ok(stake), |position| position.stake().plus(stake))?;
        let fresh_id = PositionId(self.wallet.positions_opened + 1);
        let position_id = joined.map_or(fresh_id, |position| position.position_id);
        let fill = Event::Filled(Fill {
            time,
            market,
            position_id,
            order: Some(OrderProgress { order_id, left, reserved }),
            side,
            quantity,
            price,
            fee: outlay.fee,
            liquidity: offer.liquidity,
            cause: Cause::Order,
            rule: offer.rule,
            ambiguous: offer.ambiguous,
            slippage: offer.slippage(side, quantity)?,
            realized_pnl: Money::ZERO,
            margin: outlay.margin,
            liquidation_price: stake.liquidation_price(direction, instrument)?,
        });

        match joined {
            None => {
                let (side, leverage) = (direction, terms.leverage);
                let opening =
                    Opening { time, market, position_id, side, leverage, held_from, exits };
                self.emit(&Event::PositionOpened(opening));
            }
            Some(position) if position.exits != exits => {
                self.emit(&Event::ExitsSet { time, market, position_id, exits });
            }
            Some(_) => {}
        }
        self.emit(&fill);
        if !fits {
            self.cancel(at, time, CancelReason::InsufficientMargin);
        }
        let opposed =
            |order: &&Order| order.market == market && order.side != side && order.entry.is_some();
        while let Some(&Order { order_id, .. }) = self.wallet.orders.iter().find(opposed) {
            self.emit(&Event::OrderTurned { time, market, order_id, position_id });
        }
        Ok(Some((place, quantity)))
    }

    #[cold]
    fn abandon<T>(
        &mut self,
        at: usize,
        time: Time,
        why: CancelReason,
    ) -> Result<Option<T>, Overflow> {
        self.cancel(at, time, why);
        Ok(None)
    }

    /// How much of the position at `place` the order at `at` would take, with its own progress.
    /// An order whose notional buys nothing there is cancelled.
    #[inline(always)]
    pub(super) fn reduction(
        &mut self,
        at: usize,
        place: usize,
        offer: &Offer,
        room: Quantity,
    ) -> Result<Option<(Quantity, OrderProgress)>, Overflow> {
        let order = &self.wallet.orders[at];
        let wanted = order.size.quantity_at(offer.price, self.rules.instrument(order.market))?;
        if wanted == Quantity::ZERO {
            return self.abandon(at, offer.time, CancelReason::TooSmall);
        }
        let held = self.wallet.positions[place].quantity;
        let (quantity, order_id) = (wanted.min(held).min(room), order.order_id);
        Ok(Some((
            quantity,
            OrderProgress { order_id, left: wanted - quantity, reserved: Money::ZERO },
        )))
    }

    /// Closes `quantity` of the position at place `at`.
    pub(super) fn leave(
        &mut self,
        at: usize,
        quantity: Quantity,
        offer: &Offer,
        cause: Cause,
        order: Option<OrderProgress>,
    ) -> Result<(), Overflow> {
        let position = &self.wallet.positions[at];
        let &Position { position_id, market, side: direction, .. } = position;
        let (instrument, side) = (self.rules.instrument(market), direction.closing_side());
        let (cost, worth) = (position.cost_of(quantity)?, Value::of(offer.price, quantity)?);
        let margin = share(position.margin.units(), quantity, position.quantity, Round::Down)?;
        let margin = Money::from_units(margin);
        let realized_pnl = direction.profit(cost, worth)?.max(-margin);
        let remains = margin + realized_pnl;
        let fee = match cause {
            Cause::Liquidation => remains,
            _ => {
                let rate = self.rules.costs.fee_rate(instrument.market, offer.liquidity);
                worth.times(rate, Round::Up)?.min(remains)
            }
        };
        let rest = Stake {
            quantity: position.quantity - quantity,
            cost: position.cost.minus(cost)?,
            margin: position.margin - margin,
        };
        let ends = rest.quantity == Quantity::ZERO;
        self.emit(&Event::Filled(Fill {
            time: offer.time,
            market,
            position_id,
            order,
            side,
            quantity,
            price: offer.price,
            fee,
            liquidity: offer.liquidity,
            cause,
            rule: offer.rule,
            ambiguous: offer.ambiguous,
            slippage: offer.slippage(side, quantity)?,
            realized_pnl,
            margin: -margin,
            liquidation_price: if ends {
                None
            } else {
                rest.liquidation_price(direction, instrument)?
            },
        }));
        if ends {
            let trade = self.wallet.positions[at].as_trade(quantity, offer, cause)?;
            let its_own = |order: &Order| order.position_id == Some(position_id);
            self.cancel_all(offer.time, CancelReason::PositionClosed, its_own);
            self.emit(&Event::PositionClosed(trade));
        }
        Ok(())
    }
}

impl Position {
    #[inline(always)]
    fn as_trade(&self, last: Quantity, offer: &Offer, cause: Cause) -> Result<Trade, Overflow> {
        let exited = &self.exited;
        let (entry_price, exit_price) = match exited.quantity == last {
            true => (self.entry_price, offer.price),
            false => (
                exited.cost.price_of(exited.quantity, self.side.opening_side().worse())?,
                exited.proceeds.price_of(exited.quantity, self.side.closing_side().worse())?,
            ),
        };
        Ok(Trade {
            market: self.market,
            position_id: self.position_id,
            side: self.side,
            leverage: self.leverage,
            opened_at: self.opened_at,
            closed_at: offer.time,
            quantity: exited.quantity,
            entry_price,
            exit_price,
            realized_pnl: self.realized_pnl,
            entry_fees: self.entry_fees,
            exit_fees: self.exit_fees,
            funding: self.funding,
            slippage: self.slippage,
            cause,
            ambiguous: exited.ambiguous,
        })
    }
}

impl super::Wallet {
    /// The place of the open position that an entry's next fill would add to.
    #[inline(always)]
    pub(super) fn joined_by(&self, order: &Order, instrument: &Instrument) -> Option<usize> {
        match instrument.market {
            Market::Perp => self.position_place(order.position_id?),
            Market::Spot => self.positions.iter().position(|held| held.market == order.market),
        }
    }

    #[inline(always)]
    pub(super) fn reduced_by(&self, order: &Order) -> usize {
        let place = order.position_id.and_then(|id| self.position_place(id));
        place.expect("a reducing order ends with its position")
    }

    /// Whether an entry must wait for the position on the other side to close.
    #[inline(always)]
    pub(super) fn holds_back(&self, order: &Order) -> bool {
        self.positions_in(order.market).any(|held| held.side != order.side.direction())
    }
}
