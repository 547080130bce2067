//! Turning a request into an order, or refusing it. Nothing here changes the wallet.

use super::{
    WHICH_POSITION,
    checks::{Footing, within},
    margin::{Stake, Terms},
    naming,
};
use crate::{
    Book, Bracket, Code, Entry, ExitPlan, Exits, Fault, Instrument, Liquidity, Market, MarketId,
    Money, Order, OrderId, OrderRequest, OrderType, Position, Price, Problem, Quantity, Rate,
    Round, Rules, Side, Size, Time, Value, Wallet, costs::in_range,
};

const SIZE_REQUIRED: Problem = Code::AGENT_SIZING_REQUIRED
    .problem("The order has no size.", "Give one of `quantity`, `notional` or `margin`.");
const TWO_SIZES: Problem = Code::INVALID_ARGUMENT.problem(
    "The order has more than one size.",
    "Give only one of `quantity`, `notional` or `margin`.",
);
const LEVERAGE_REQUIRED: Problem = Code::AGENT_SIZING_REQUIRED.problem(
    "An order that opens a perpetual position needs a leverage.",
    "Give `leverage`, from 1 to `max_leverage`, and the law's `required_exits`, such as `stop_loss_pct`.",
);
const SPOT_LEVERAGE: Problem =
    Code::INVALID_ARGUMENT.problem("Spot has no leverage.", "Leave `leverage` out.");
const PRICE_REQUIRED: Problem = Code::INVALID_ARGUMENT
    .problem("A limit or stop order needs a price.", "Give `price`, or place a market order.");
const PRICE_UNUSED: Problem = Code::INVALID_ARGUMENT.problem(
    "A market order takes no price.",
    "Leave `price` out, or set `type` to `limit` or `stop`.",
);
const OFF_TICK: Problem = Code::INVALID_ARGUMENT
    .problem("The price is not a multiple of the tick.", "Use one of the `nearest` prices.");
const OFF_STEP: Problem = Code::INVALID_ARGUMENT
    .problem("The quantity is not a multiple of the step.", "Use one of the `nearest` quantities.");
const TOO_SMALL: Problem = Code::INVALID_ARGUMENT.problem(
    "The order is smaller than the market's minimum.",
    "Order at least `step_size`, worth at least `min_notional`.",
);
const LARGER_THAN_HELD: Problem = Code::INVALID_ARGUMENT.problem(
    "The order is larger than the position that it would reduce.",
    "Order at most `held`. A position never flips: close it, then open the other side.",
);
const NOTHING_TO_SELL: Problem = Code::INVALID_ARGUMENT.problem(
    "There is no holding to sell.",
    "Spot cannot be sold short: buy first, or trade the perpetual.",
);
const OTHER_SYMBOL: Problem = Code::INVALID_ARGUMENT
    .problem("That position is in another market.", "Name the position's own `symbol`.");
const ALREADY_OPEN: Problem = Code::POSITION_ALREADY_OPEN.problem(
    "A position or a working entry already exists on this side.",
    "Give `position_id` to add to a position, or set `allow_multiple` to open another.",
);
const PAST_BRACKET: Problem = Code::LAW_VIOLATION.problem(
    "The market does not allow this leverage on a position of this size.",
    "Use at most `max_leverage`, or a smaller size.",
);
const PAST_LAST_BRACKET: Problem = Code::LAW_VIOLATION.problem(
    "The position would be larger than the market allows.",
    "Keep its notional within `max_notional`.",
);
const NOT_ENOUGH_CASH: Problem = Code::INSUFFICIENT_MARGIN.problem(
    "The order's margin and fee are more than is available.",
    "Order at most `max_quantity`, or free cash by closing a position or cancelling an order.",
);
pub(super) const NO_PRICE: Problem = Code::MARKET_DATA_STALE.problem(
    "No price is known yet for this symbol.",
    "Wait for a bar to close, or give the order a limit price.",
);

/// What an order would do.
#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Opens,
    Adds(&'a Position),
    Reduces(&'a Position),
}

impl Book {
    /// The levels that an order on this side takes.
    pub(super) fn facing(&self, side: Side) -> impl Iterator<Item = (Price, Quantity)> {
        let levels = if side == Side::Buy { &self.asks } else { &self.bids };
        levels.iter().copied().filter(|&(price, size)| price > Price::ZERO && size > Quantity::ZERO)
    }
}

impl OrderRequest {
    /// The field that gives its size.
    #[inline(always)]
    pub(super) fn size_field(&self) -> &'static str {
        match (self.notional, self.margin) {
            (Some(_), _) => "notional",
            (_, Some(_)) => "margin",
            _ => "quantity",
        }
    }

    #[inline(always)]
    fn size(&self, leverage: Rate, instrument: &Instrument) -> Result<Size, Fault> {
        let positive =
            |amount| in_range(self.size_field(), amount, Money::from_units(1), Money::LARGEST);
        match (self.quantity, self.notional, self.margin) {
            (Some(quantity), None, None) => check_step(quantity, instrument).map(Size::Quantity),
            (None, Some(notional), None) => positive(notional).map(|()| Size::Notional(notional)),
            (None, None, Some(margin)) => {
                positive(margin)?;
                Ok(Size::Notional(Value::from_money(margin)?.times(leverage, Round::Down)?))
            }
            (None, None, None) => Err(SIZE_REQUIRED.at("quantity")),
            _ => Err(TWO_SIZES.at(self.size_field())),
        }
    }

    #[inline(always)]
    fn check_price(&self, instrument: &Instrument) -> Result<(), Fault> {
        let price = match (self.order_type, self.price) {
            (OrderType::Market, None) => return Ok(()),
            (OrderType::Market, Some(_)) => return Err(PRICE_UNUSED.at("price")),
            (_, None) => return Err(PRICE_REQUIRED.at("price")),
            (_, Some(price)) => price,
        };
        in_range("price", price, Price::from_units(1), Price::LARGEST)?;
        let nearest = [Round::Down, Round::Up].map(|round| instrument.on_tick(price, round));
        if self.order_type == OrderType::Limit && nearest[0] != price {
            let fault = OFF_TICK.at("price").with("tick_size", instrument.tick_size);
            return Err(fault.with("nearest", nearest));
        }
        Ok(())
    }

    #[inline(always)]
    fn leverage(&self, joined: Option<&Position>, rules: Rules) -> Result<Rate, Fault> {
        let (one, most) = (Rate::whole(1), rules.law.max_leverage);
        if rules.instrument(self.market).market == Market::Spot {
            let plain = self.leverage.is_none_or(|leverage| leverage == one);
            return if plain { Ok(one) } else { Err(SPOT_LEVERAGE.at("leverage")) };
        }
        let leverage = self.leverage.or(joined.map(|position| position.leverage));
        let leverage = leverage.ok_or_else(|| {
            let fault = LEVERAGE_REQUIRED.at("leverage").with("max_leverage", most);
            fault.with("required_exits", &rules.law.required_exits)
        })?;
        within("max_leverage", leverage, most, "leverage")?;
        in_range("leverage", leverage, one, most).map(|()| leverage)
    }

    /// The best quote that it would take, else the last close.
    #[inline(always)]
    pub(super) fn last_price(&self, prices: impl Fn(MarketId) -> Option<Price>) -> Option<Price> {
        if let Some(book) = &self.book
            && let Some((price, _)) = book.facing(self.side).next()
        {
            return Some(price);
        }
        prices(self.market)
    }
}

#[inline(always)]
pub(super) fn check_step(quantity: Quantity, instrument: &Instrument) -> Result<Quantity, Fault> {
    in_range("quantity", quantity, Quantity::from_units(1), Quantity::LARGEST)?;
    let (below, step) = (instrument.on_step(quantity), instrument.step_size);
    if below == quantity {
        return Ok(quantity);
    }
    let nearest: Vec<_> = [below, below + step].into_iter().filter(|&size| size >= step).collect();
    Err(OFF_STEP.at("quantity").with("step_size", step).with("nearest", nearest))
}

#[inline(always)]
pub(super) fn check_held(
    quantity: Quantity,
    position: &Position,
    field: &str,
) -> Result<(), Fault> {
    if quantity <= position.quantity {
        return Ok(());
    }
    let fault = LARGER_THAN_HELD.at(field).with("position_id", position.position_id);
    Err(fault.with("held", position.quantity))
}

#[cold]
fn too_small(field: &str, instrument: &Instrument, price: Price) -> Fault {
    let fault = TOO_SMALL.at(field).with("step_size", instrument.step_size);
    fault.with("min_notional", instrument.min_notional).with("price", price)
}

impl Wallet {
    #[inline(always)]
    pub(super) fn role(&self, request: &OrderRequest, market: Market) -> Result<Role<'_>, Fault> {
        let (id, direction) = (request.market, request.side.direction());
        let toward = |position: &'_ Position| position.side == direction;
        if let Some(named) = request.position_id {
            return match self.position(named)? {
                position if position.market != id => Err(OTHER_SYMBOL.at("position_id")),
                position if toward(position) => Ok(Role::Adds(position)),
                position => Ok(Role::Reduces(position)),
            };
        }
        let mut open = self.positions_in(id);
        let first = open.next();
        let working = || self.orders_in(id).find(|order| order.side == request.side);
        match (market, first) {
            (Market::Spot, Some(holding)) if toward(holding) => Ok(Role::Adds(holding)),
            (Market::Spot, Some(holding)) => Ok(Role::Reduces(holding)),
            (Market::Spot, None) if request.side == Side::Sell => Err(NOTHING_TO_SELL.at("side")),
            (Market::Spot, None) => Ok(Role::Opens),
            (_, Some(position)) if !toward(position) => {
                if request.allow_multiple && self.positions_in(id).all(|held| self.is_closing(held))
                {
                    Ok(Role::Opens)
                } else if open.next().is_some() {
                    Err(naming(WHICH_POSITION, "position_id", self.positions_in(id)))
                } else {
                    Ok(Role::Reduces(position))
                }
            }
            _ if request.allow_multiple => Ok(Role::Opens),
            (_, Some(position)) => {
                Err(ALREADY_OPEN.at("side").with("position_id", position.position_id))
            }
            (_, None) => match working() {
                Some(order) => Err(ALREADY_OPEN.at("side").with("order_id", order.order_id)),
                None => Ok(Role::Opens),
            },
        }
    }

    /// Whether all of it is on its way out at market.
    #[inline]
    pub fn is_closing(&self, position: &Position) -> bool {
        position.closing.is_some() || self.orders.iter().any(|order| order.closes(position))
    }

    /// The next order, as one that does nothing yet.
    #[inline(always)]
    pub(super) fn market_order(
        &self,
        market: MarketId,
        side: Side,
        size: Size,
        now: Time,
    ) -> Order {
        Order {
            order_id: OrderId(self.orders_placed + 1),
            placed_at: now,
            market,
            side,
            order_type: OrderType::Market,
            triggered_at: None,
            price: None,
            size,
            filled: Quantity::ZERO,
            reserved: Money::ZERO,
            position_id: None,
            entry: None,
        }
    }

    #[inline(always)]
    pub(super) fn decide_order(
        &self,
        request: &OrderRequest,
        now: Time,
        rules: Rules,
        prices: impl Fn(MarketId) -> Option<Price>,
    ) -> Result<Order, Fault> {
        let (instrument, field) = (rules.instrument(request.market), request.size_field());
        request.check_price(instrument)?;
        let order = |size, position: Option<&Position>| Order {
            order_type: request.order_type,
            price: request.price,
            position_id: position.map(|position| position.position_id),
            ..self.market_order(request.market, request.side, size, now)
        };
        let joined = match self.role(request, instrument.market)? {
            Role::Opens => None,
            Role::Adds(position) => Some(position),
            Role::Reduces(position) => {
                let size = request.size(position.leverage, instrument)?;
                let price = request.price.or_else(|| request.last_price(prices));
                let price = price.unwrap_or(position.entry_price);
                // A fill too large to book would stop the clock, so it is refused now.
                size.value_at(price)?.money(Round::Up)?;
                match size.quantity_at(price, instrument)? {
                    Quantity::ZERO => return Err(too_small(field, instrument, price)),
                    quantity => check_held(quantity, position, field)?,
                }
                return Ok(order(size, Some(position)));
            }
        };
        rules.check_symbol(request.market)?;
        if let (None, None, None) = (request.quantity, request.notional, request.margin) {
            return Err(SIZE_REQUIRED.at("quantity"));
        }
        let leverage = request.leverage(joined, rules)?;
        let size = request.size(leverage, instrument)?;
        let entry = Entry { leverage, exits: request.exits.plan()? };
        // A spot buy joins whatever holding there is when it fills, so it outlives this one.
        let mut order = order(size, joined.filter(|_| instrument.market == Market::Perp));
        order.entry = Some(entry);
        order.reserved = self.check_entry(request, &order, &entry, joined, rules, prices)?;
        Ok(order)
    }

    /// Returns what the entry must reserve.
    #[inline(always)]
    fn check_entry(
        &self,
        request: &OrderRequest,
        order: &Order,
        &Entry { leverage, exits: ref plan }: &Entry,
        joined: Option<&Position>,
        rules: Rules,
        prices: impl Fn(MarketId) -> Option<Price>,
    ) -> Result<Money, Fault> {
        let (instrument, field) = (rules.instrument(order.market), request.size_field());
        let (side, last) = (order.side.direction(), request.last_price(&prices));
        let price = order.price.or(last).ok_or_else(|| NO_PRICE.at("symbol"))?;
        let held = joined.map_or_else(Exits::default, |position| position.exits);
        let exits = ExitPlan::over(plan, held, side, [price; 2], order.placed_at);
        if instrument.market == Market::Perp && !request.has_exit_rule {
            rules.law.check_required(&exits)?;
        }
        let quantity = order.size.quantity_at(price, instrument)?;
        let cost = Value::of(price, quantity)?;
        if quantity == Quantity::ZERO || cost < Value::from_money(instrument.min_notional)? {
            return Err(too_small(field, instrument, price));
        }
        let notional = order.notional(last)?;
        self.check_limits(order, notional, field, rules, &prices)?;

        let fee = |liquidity| rules.costs.fee_rate(instrument.market, liquidity);
        let terms = Terms { leverage, fee_rate: fee(Liquidity::Taker).max(fee(Liquidity::Maker)) };
        let outlay = terms.outlay(order.size.value_at(price)?)?;
        if outlay.total() > self.available
            && outlay.total() > self.after_reversal(request, price)?
        {
            let fault = NOT_ENOUGH_CASH.at(field).with("needed", outlay.total());
            let most = terms.affordable(self.available, price, instrument)?;
            return Err(fault.with("available", self.available).with("max_quantity", most));
        }
        let (mut total, mut stake) = (notional, Stake { quantity, cost, margin: outlay.margin });
        if order.size.notional().is_some() {
            stake.margin = cost.margin(leverage)?;
        }
        if let Some(position) = joined {
            stake = stake.plus(position.stake())?;
            total = total.plus(Value::of(last.unwrap_or(price), position.quantity)?)?;
            for add in self.orders.iter().filter(|add| add.adds_to(position.position_id)) {
                total = total.plus(add.notional(last)?)?;
            }
        }
        let highest = joined.map_or(leverage, |position| position.leverage.max(leverage));
        check_bracket(total, highest, field, instrument)?;
        if !exits.is_empty() {
            let entry_price = match joined {
                Some(_) => stake.cost.price_of(stake.quantity, order.side.worse())?,
                None => price,
            };
            let liquidation_price = stake.liquidation_price(side, instrument)?;
            Footing { side, price, entry_price, liquidation_price }
                .check(&exits, plan, rules.law)?;
        }
        Ok(outlay.total().min(self.available))
    }

    /// What would be available once the positions that an entry reverses had closed at `price`.
    /// The entry waits for them, and its fill is checked against what they really free.
    #[cold]
    fn after_reversal(&self, entry: &OrderRequest, price: Price) -> Result<Money, Fault> {
        let reversed =
            |held: &&Position| held.side != entry.side.direction() && self.is_closing(held);
        self.positions_in(entry.market).filter(reversed).try_fold(self.available, |funds, held| {
            Ok(funds + held.margin + held.unrealized_pnl(price)?)
        })
    }
}

#[inline(always)]
fn check_bracket(
    notional: Value,
    leverage: Rate,
    size_field: &str,
    instrument: &Instrument,
) -> Result<(), Fault> {
    let brackets = match instrument.market {
        Market::Perp => &instrument.brackets[..],
        Market::Spot => &[Bracket::ASSUMED],
    };
    let notional = notional.money(Round::Up).ok();
    match notional.and_then(|notional| brackets.iter().find(|bracket| notional <= bracket.cap)) {
        Some(bracket) if leverage <= bracket.max_leverage => Ok(()),
        Some(bracket) => {
            Err(PAST_BRACKET.at("leverage").with("max_leverage", bracket.max_leverage))
        }
        None => {
            let most = brackets.last().map(|bracket| bracket.cap);
            Err(PAST_LAST_BRACKET.at(size_field).with("max_notional", most))
        }
    }
}
