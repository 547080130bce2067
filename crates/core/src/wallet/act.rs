//! The one gate for actions.

use super::{
    Clerk,
    checks::Footing,
    fill::Offer,
    place::{NO_PRICE, Role, check_held, check_step},
};
use crate::{
    Action, Book, CancelReason, Cause, Code, Event, ExitKind, ExitPlan, ExitRequest, Exits, Fault,
    FillRule, Interval, Market, MarketId, Money, Order, OrderStatus, OrderType, Outcome, Overflow,
    Position, PositionId, Price, Problem, Quantity, Rules, Size, Time, VenueAction, Verb, Wallet,
    costs::in_range,
};

const LARGEST_DEPOSIT: Money = Money::whole(1_000_000_000_000_000);
/// A further order against a position replaces its oldest, since none may be refused.
const MOST_REDUCING_ORDERS: usize = 100;

const NOTHING_TO_UPDATE: Problem = Code::INVALID_ARGUMENT
    .problem("The update names no exit.", "Give an exit to set, such as `stop_loss`, or to clear.");

impl Wallet {
    /// Decides an action at `now`, applies its events and hands each to `sink`. `prices` gives
    /// each market's last known close. The law comes first, then the wallet's limits, then its
    /// cash. A refusal changes nothing and emits nothing.
    pub fn act(
        &mut self,
        action: &Action,
        now: Time,
        rules: Rules,
        prices: impl Fn(MarketId) -> Option<Price>,
        sink: &mut impl FnMut(&Event),
    ) -> Result<Option<Outcome>, Fault> {
        if self.allowance.is_some() {
            self.check_allowance(action, now, rules, &prices)?;
        }
        match action {
            Action::Place(request) => {
                let order = self.decide_order(request, now, rules, prices)?;
                self.send(&order, &request.book, rules, sink)
            }
            Action::Close { position_id, quantity, book } => {
                let position = self.position(*position_id)?;
                if let &Some(quantity) = quantity {
                    check_step(quantity, rules.instrument(position.market))?;
                    check_held(quantity, position, "quantity")?;
                }
                let order =
                    self.closing_order(position, quantity.unwrap_or(position.quantity), now);
                self.send(&order, book, rules, sink)
            }
            _ => Clerk { wallet: self, rules, sink }.manage(action, now, prices),
        }
    }

    #[inline(always)]
    fn send(
        &mut self,
        order: &Order,
        book: &Option<Book>,
        rules: Rules,
        sink: &mut impl FnMut(&Event),
    ) -> Result<Option<Outcome>, Fault> {
        let status = match book {
            Some(book) if order.order_type != OrderType::Stop => {
                // A copy, so that the usual order needs no place in memory before the wallet's.
                let order = *order;
                self.atomically(rules, sink, move |clerk| Ok(clerk.walk(&order, book)?))?
            }
            _ => {
                Clerk { wallet: self, rules, sink }.place(order);
                OrderStatus::Working
            }
        };
        Ok(Some(Outcome { order_id: order.order_id, status }))
    }

    /// Whether the action would open or add to a position, which stale data must refuse.
    pub fn adds_risk(&self, action: &Action) -> bool {
        match action {
            Action::Place(request) => {
                !matches!(self.role(request, Market::Perp), Ok(Role::Reduces(_)))
            }
            Action::Venue(action) => action.verb.adds_risk(),
            _ => false,
        }
    }

    #[inline(always)]
    fn closing_order(&self, position: &Position, quantity: Quantity, now: Time) -> Order {
        let (side, size) = (position.side.closing_side(), Size::Quantity(quantity));
        let position_id = Some(position.position_id);
        Order { position_id, ..self.market_order(position.market, side, size, now) }
    }

    /// Runs work that fills as it goes on a copy, so that a failure halfway changes nothing.
    #[cold]
    pub(super) fn atomically<T>(
        &mut self,
        rules: Rules,
        sink: &mut impl FnMut(&Event),
        work: impl FnOnce(&mut Clerk<&mut dyn FnMut(&Event)>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let (mut wallet, mut events) = (self.clone(), Vec::new());
        let mut buffer: &mut dyn FnMut(&Event) = &mut |event| events.push(*event);
        let result = work(&mut Clerk { wallet: &mut wallet, rules, sink: &mut buffer })?;
        *self = wallet;
        events.iter().for_each(sink);
        Ok(result)
    }
}

impl Position {
    /// The exits after an update, which passes the same checks as an entry.
    fn updated_exits(
        &self,
        set: &ExitRequest,
        clear: &[ExitKind],
        now: Time,
        rules: Rules,
        last: Option<Price>,
    ) -> Result<Exits, Fault> {
        let plan = set.plan()?;
        if plan == ExitPlan::default() && clear.is_empty() {
            return Err(NOTHING_TO_UPDATE.at("stop_loss"));
        }
        let mut kept = self.exits;
        for kind in clear {
            match kind {
                ExitKind::StopLoss => kept.stop_loss = None,
                ExitKind::TakeProfit => kept.take_profit = None,
                ExitKind::TrailingStop => kept.trailing_stop = None,
                ExitKind::TimeStop => kept.time_stop = None,
            }
        }
        let &Position { side, entry_price, liquidation_price, held_from, .. } = self;
        let price = last.ok_or_else(|| NO_PRICE.at("symbol"))?;
        let over = |exits| plan.over(exits, side, [entry_price, price], held_from);
        let footing = Footing { side, price, entry_price, liquidation_price };
        footing.check(&over(Exits::default()), &plan, rules.law)?;
        let mut exits = over(kept);
        if plan.max_holding_minutes.is_some() {
            // A time already past must not close the position at an open already past.
            exits.time_stop = exits.time_stop.map(|due| due.max(now));
        }
        if !clear.is_empty() && rules.instrument(self.market).market == Market::Perp {
            rules.law.check_required(&exits)?;
        }
        Ok(exits)
    }
}

impl<S: FnMut(&Event)> Clerk<'_, S> {
    /// The actions that place no order of the caller's.
    #[cold]
    fn manage(
        &mut self,
        action: &Action,
        time: Time,
        prices: impl Fn(MarketId) -> Option<Price>,
    ) -> Result<Option<Outcome>, Fault> {
        match *action {
            Action::Deposit { amount } => {
                let most = LARGEST_DEPOSIT - self.wallet.deposits;
                in_range("cash", amount, Money::from_units(1), most)?;
                self.emit(&Event::Deposited { time, amount });
            }
            Action::Cancel { order_id } => {
                self.wallet.order(order_id)?;
                self.cancel_all(time, CancelReason::Requested, |order| order.order_id == order_id);
                return Ok(Some(Outcome { order_id, status: OrderStatus::Cancelled }));
            }
            Action::UpdateExits { position_id, ref set, ref clear } => {
                let position = self.wallet.position(position_id)?;
                let (market, last) = (position.market, prices(position.market));
                let exits = position.updated_exits(set, clear, time, self.rules, last)?;
                self.emit(&Event::ExitsSet { time, market, position_id, exits });
            }
            Action::Veto { order_id } => {
                self.cancel_all(time, CancelReason::Vetoed, |order| order.order_id == order_id);
            }
            Action::CancelEntries(reason) => {
                self.cancel_all(time, reason, |order| order.entry.is_some());
            }
            Action::CloseAll => {
                self.cancel_all(time, CancelReason::Halted, |_| true);
                for at in 0..self.wallet.positions.len() {
                    let position = &self.wallet.positions[at];
                    self.place(&self.wallet.closing_order(position, position.quantity, time));
                }
                self.leave_venues(time);
            }
            Action::Delist { market, price } => {
                in_range("price", price, Price::from_units(1), Price::LARGEST)?;
                let offer = Offer::at(price, time, FillRule::LastPrice);
                self.wallet
                    .atomically(self.rules, self.sink, |clerk| Ok(clerk.delist(market, &offer)?))?;
            }
            Action::Venue(ref action) => self.deal(action, time, &prices)?,
            Action::SetLimits(limits) => {
                limits.validate()?;
                self.emit(&Event::LimitsSet(limits));
            }
            Action::Place(_) | Action::Close { .. } => unreachable!("`act` places orders itself"),
        }
        Ok(None)
    }

    #[cold]
    fn deal(
        &mut self,
        action: &VenueAction,
        time: Time,
        prices: &dyn Fn(MarketId) -> Option<Price>,
    ) -> Result<(), Fault> {
        let (deal, holding) = self.wallet.decide_deal(action, time, self.rules, prices)?;
        self.emit(&Event::Dealt(deal));
        self.emit(&Event::HoldingSet(holding));
        Ok(())
    }

    /// What a venue refuses stays: items that nobody bids for, or dust that cannot pay its gas.
    fn leave_venues(&mut self, time: Time) {
        for at in 0..self.wallet.holdings.len() {
            let venue = self.wallet.holdings[at].venue;
            for verb in [Verb::WithdrawLiquidity, Verb::Sell] {
                self.deal(&VenueAction::new(venue, verb), time, &|_| None).ok();
            }
        }
    }

    #[inline(always)]
    fn place(&mut self, order: &Order) {
        if let (None, Some(position_id)) = (&order.entry, order.position_id)
            && !self.wallet.orders.is_empty()
        {
            self.make_way(*order, position_id);
        }
        self.emit(&Event::OrderPlaced(*order));
    }

    /// Cancels what a new reducing order replaces.
    #[cold]
    fn make_way(&mut self, order: Order, position_id: PositionId) {
        let (time, reason) = (order.placed_at, CancelReason::Superseded);
        if order.closes(&self.wallet.positions[self.wallet.reduced_by(&order)]) {
            self.cancel_all(time, reason, |other| other.adds_to(position_id));
        }
        let rival = |other: &Order| other.reduces(position_id);
        if self.wallet.orders.iter().filter(|other| rival(other)).count() >= MOST_REDUCING_ORDERS
            && let Some(oldest) = self.wallet.orders.iter().position(rival)
        {
            self.cancel(oldest, time, reason);
        }
    }

    /// Places the order, and fills it level by level for as long as it is marketable.
    fn walk(&mut self, order: &Order, book: &Book) -> Result<OrderStatus, Overflow> {
        let &Order { order_id, placed_at: time, market, side, price: limit, .. } = order;
        let (instrument, direction) = (self.rules.instrument(market), side.direction());
        self.place(order);
        if order.entry.is_some() && self.wallet.holds_back(order) {
            return Ok(OrderStatus::Working);
        }
        let (mut best, mut complete) = (None, false);
        for (price, size) in book.facing(side) {
            let Some(at) = self.wallet.order_place(order_id) else { break };
            let (price, room) = (instrument.on_tick(price, side.worse()), instrument.on_step(size));
            if room == Quantity::ZERO
                || limit.is_some_and(|limit| !direction.at_or_below(price, limit))
            {
                continue;
            }
            let reference = *best.get_or_insert(price);
            let offer = Offer { reference, ..Offer::at(price, time, FillRule::Book) };
            let working = self.wallet.orders[at];
            let wanted = working.size.quantity_at(price, instrument)?;
            if working.entry.is_some() {
                let filled = self.enter(at, &offer, room, time.floor(Interval::MINUTE))?;
                complete = filled.is_some_and(|(_, quantity)| quantity == wanted);
                continue;
            }
            let place = self.wallet.reduced_by(&working);
            if let Some((quantity, progress)) = self.reduction(at, place, &offer, room)? {
                self.leave(place, quantity, &offer, Cause::Order, Some(progress))?;
                complete = quantity == wanted;
            }
        }
        if limit.is_none() {
            self.cancel_all(time, CancelReason::BookExhausted, |order| order.order_id == order_id);
        }
        Ok(match self.wallet.order_place(order_id) {
            Some(_) => OrderStatus::Working,
            None if complete => OrderStatus::Filled,
            None => OrderStatus::Cancelled,
        })
    }

    fn delist(&mut self, market: MarketId, offer: &Offer) -> Result<(), Overflow> {
        self.cancel_all(offer.time, CancelReason::Delisted, |order| order.market == market);
        while let Some(at) = self.wallet.positions.iter().position(|held| held.market == market) {
            self.leave(at, self.wallet.positions[at].quantity, offer, Cause::Delisting, None)?;
        }
        Ok(())
    }
}
