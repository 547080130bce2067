//! The checks on exits, and the law's limits.

use serde::Serialize;

use crate::{
    Code, Direction, ExitPlan, ExitRequest, Exits, Fault, Holding, Law, Level, Market, MarketId,
    Money, Order, Price, Problem, Rate, RequiredExit, Round, Rules, Value, Wallet, costs::in_range,
    law::MOST_OPEN,
};

const EXIT_GIVEN_TWICE: Problem = Code::INVALID_ARGUMENT
    .problem("An exit is given in two ways.", "Keep this field or `also_given`, not both.");
const EXIT_REQUIRED: Problem = Code::AGENT_EXIT_PLAN_REQUIRED.problem(
    "The floor's law requires an exit that the position would not have.",
    "Give one of the fields in `one_of`.",
);
const WRONG_SIDE: Problem = Code::INVALID_ARGUMENT.problem(
    "The exit is on the wrong side of the price.",
    "A long's stop lies below the price and its target above; a short's the other way round.",
);
const PAST_LIQUIDATION: Problem = Code::INVALID_ARGUMENT.problem(
    "The position would be liquidated before it reached its stop.",
    "Put the stop between the price and `liquidation_price`, or use less leverage.",
);
const STOP_TOO_FAR: Problem = Code::LAW_VIOLATION.problem(
    "The stop is farther from the entry than the floor's law allows.",
    "Put it between the price and `boundary`.",
);
pub(super) const SYMBOL_BARRED: Problem = Code::LAW_VIOLATION
    .problem("The floor's law does not allow this symbol.", "Trade one of `allowed`.");
const OVER_LIMIT: Problem = Code::LAW_VIOLATION.problem(
    "The order would pass a limit of the floor's law.",
    "Keep `requested` within `limit`. Open positions and working entries count toward totals.",
);

const STOP: [&str; 3] = ["stop_loss", "stop_loss_pct", "stop_loss_distance"];
const TARGET: [&str; 3] = ["take_profit", "take_profit_pct", "take_profit_distance"];
const TRAIL: [&str; 3] = ["trailing_stop_distance", "trailing_stop_pct", "trailing_stop_distance"];
const HOLDING: &str = "max_holding_minutes";

/// Which of an exit's three fields gave a level.
fn field(names: [&'static str; 3], level: Option<Level>) -> &'static str {
    match level {
        None | Some(Level::Price(_)) => names[0],
        Some(Level::Percent(_)) => names[1],
        Some(Level::Distance(_)) => names[2],
    }
}

#[inline(always)]
fn level(
    names: [&'static str; 3],
    price: Option<Price>,
    percent: Option<Rate>,
    distance: Option<Price>,
) -> Result<Option<Level>, Fault> {
    let given =
        [price.map(Level::Price), percent.map(Level::Percent), distance.map(Level::Distance)];
    let level = match (price, percent, distance) {
        (None, None, None) => return Ok(None),
        (Some(price), None, None) => Level::Price(price),
        (None, Some(percent), None) => Level::Percent(percent),
        (None, None, Some(distance)) => Level::Distance(distance),
        _ => {
            let mut fields = given.into_iter().flatten().map(|level| field(names, Some(level)));
            let (first, second) = (fields.next().unwrap_or_default(), fields.next());
            return Err(EXIT_GIVEN_TWICE.at(first).with("also_given", second));
        }
    };
    let name = field(names, Some(level));
    match level {
        Level::Percent(percent) => in_range(name, percent, Rate::from_units(1), Rate::LARGEST),
        Level::Price(price) | Level::Distance(price) => {
            in_range(name, price, Price::from_units(1), Price::LARGEST)
        }
    }?;
    Ok(Some(level))
}

impl ExitRequest {
    #[inline(always)]
    pub(super) fn plan(&self) -> Result<ExitPlan, Fault> {
        in_range(HOLDING, self.max_holding_minutes.unwrap_or(1), 1, u32::MAX)?;
        Ok(ExitPlan {
            stop_loss: level(STOP, self.stop_loss, self.stop_loss_pct, self.stop_loss_distance)?,
            take_profit: level(
                TARGET,
                self.take_profit,
                self.take_profit_pct,
                self.take_profit_distance,
            )?,
            trailing_stop: level(TRAIL, None, self.trailing_stop_pct, self.trailing_stop_distance)?,
            max_holding_minutes: self.max_holding_minutes,
        })
    }
}

/// The position that exits are checked against.
pub(super) struct Footing {
    pub side: Direction,
    /// The price now, which the exits must lie on either side of.
    pub price: Price,
    pub entry_price: Price,
    pub liquidation_price: Option<Price>,
}

impl Footing {
    /// `plan` tells which field to blame.
    #[inline(always)]
    pub fn check(&self, exits: &Exits, plan: &ExitPlan, law: &Law) -> Result<(), Fault> {
        if let Some(stop) = exits.stop_loss {
            self.check_stop(stop, law).map_err(|fault| fault.at(field(STOP, plan.stop_loss)))?;
        }
        if let Some(trail) = &exits.trailing_stop {
            let checked = self.check_stop(trail.trigger(self.side), law);
            checked.map_err(|fault| fault.at(field(TRAIL, Some(trail.gap))))?;
        }
        match exits.take_profit {
            Some(target) if self.side.at_or_below(target, self.price) || target == Price::ZERO => {
                Err(self.wrong_side(target).at(field(TARGET, plan.take_profit)))
            }
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn check_stop(&self, stop: Price, law: &Law) -> Result<(), Fault> {
        if self.side.at_or_below(self.price, stop) {
            return Err(self.wrong_side(stop));
        }
        let farthest = law.max_stop_distance_pct;
        let distance = (self.entry_price.units() - stop.units()) * self.side.sign();
        let allowed = i128::from(self.entry_price.units()) * i128::from(farthest.units());
        if i128::from(distance) * i128::from(Rate::whole(100).units()) >= allowed {
            let boundary = Level::Percent(farthest).trigger(self.entry_price, self.side, -1);
            return Err(STOP_TOO_FAR
                .with("max_stop_distance_pct", farthest)
                .with("boundary", boundary));
        }
        match self.liquidation_price {
            Some(level) if self.side.at_or_below(stop, level) => {
                Err(PAST_LIQUIDATION.with("liquidation_price", level).with("price", self.price))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn wrong_side(&self, trigger: Price) -> Fault {
        WRONG_SIDE.with("side", self.side).with("price", self.price).with("trigger", trigger)
    }
}

/// Refuses `requested` if it is past the law's limit of that `name`.
#[inline(always)]
pub(super) fn within<T>(name: &str, requested: T, limit: T, field: &str) -> Result<(), Fault>
where
    T: PartialOrd + Serialize,
{
    if requested <= limit {
        return Ok(());
    }
    Err(OVER_LIMIT.at(field).with("rule", name).with("limit", limit).with("requested", requested))
}

impl Law {
    #[inline]
    pub(super) fn check_required(&self, exits: &Exits) -> Result<(), Fault> {
        let stop = exits.stop_loss.is_some() || exits.trailing_stop.is_some();
        let (target, time) = (exits.take_profit.is_some(), exits.time_stop.is_some());
        for required in &self.required_exits {
            let (has, fields): (_, &[&str]) = match required {
                RequiredExit::StopLoss => (stop, &[STOP[0], STOP[1], TRAIL[1]]),
                RequiredExit::TakeProfit => (target, &[TARGET[0], TARGET[1]]),
                RequiredExit::TimeStop => (time, &[HOLDING]),
                RequiredExit::Any => (stop || target || time, &[STOP[0], TARGET[0], HOLDING]),
            };
            if !has {
                let fault = EXIT_REQUIRED.at(fields[0]).with("one_of", fields);
                return Err(fault.with("required_exits", &self.required_exits));
            }
        }
        Ok(())
    }
}

impl Rules<'_> {
    #[inline(always)]
    pub(super) fn check_symbol(&self, market: MarketId) -> Result<(), Fault> {
        match &self.law.symbols {
            Some(allowed) if !allowed.contains(&self.instrument(market).symbol) => {
                Err(SYMBOL_BARRED.at("symbol").with("allowed", allowed))
            }
            _ => Ok(()),
        }
    }
}

impl Wallet {
    /// The law's limits on counts and notionals, were this entry of `notional` placed.
    #[inline(always)]
    pub(super) fn check_limits(
        &self,
        order: &Order,
        notional: Value,
        size_field: &str,
        rules: Rules,
        prices: impl Fn(MarketId) -> Option<Price>,
    ) -> Result<(), Fault> {
        let law = rules.law;
        let entries = || self.orders.iter().filter(|order| order.entry.is_some());
        within(
            "max_working_orders",
            entries().count() + 1,
            law.max_working_orders as usize,
            "symbol",
        )?;
        let most_positions = law.max_open_positions.unwrap_or(MOST_OPEN) as usize;
        if self.positions.len() + self.orders.len() + self.holdings.len() >= most_positions
            && self.opens_anew(order, rules)
        {
            within("max_open_positions", self.open_count(rules) + 1, most_positions, "symbol")?;
        }
        if let Some(limit) = law.max_order_notional {
            within("max_order_notional", notional.money(Round::Up)?, limit, size_field)?;
        }
        let symbol = &rules.instrument(order.market).symbol;
        if let Some(limit) = law.max_symbol_notional {
            let held =
                self.exposure(&prices, |market| rules.instrument(market).symbol == *symbol)?;
            within("max_symbol_notional", held + notional.money(Round::Up)?, limit, size_field)?;
        }
        if let Some(limit) = law.max_total_notional {
            let held = self.total_exposure(&prices)?;
            within("max_total_notional", held + notional.money(Round::Up)?, limit, size_field)?;
        }
        Ok(())
    }

    /// Positions, entries that would make one, and holdings at venues.
    #[cold]
    pub(super) fn open_count(&self, rules: Rules) -> usize {
        let opens = |order: &&Order| order.entry.is_some() && self.opens_anew(order, rules);
        self.positions.len() + self.orders.iter().filter(opens).count() + self.holdings().count()
    }

    /// Whether an entry would make a position that nothing older accounts for.
    #[inline(always)]
    fn opens_anew(&self, order: &Order, rules: Rules) -> bool {
        match rules.instrument(order.market).market {
            Market::Perp => order.position_id.is_none(),
            Market::Spot => {
                let &Order { market, order_id, .. } = order;
                self.positions_in(market).next().is_none()
                    && self.orders_in(market).all(|other| other.order_id >= order_id)
            }
        }
    }

    /// [`Self::exposure`] in every market, and the cost of the holdings that follow none.
    #[cold]
    pub fn total_exposure(
        &self,
        prices: impl Fn(MarketId) -> Option<Price>,
    ) -> Result<Money, crate::Overflow> {
        let apart = self.holdings().filter(|holding| holding.market.is_none());
        Ok(self.exposure(prices, |_| true)? + apart.map(Holding::cost).sum())
    }

    /// The notional of the positions and working entries in the markets that `counts` picks, and
    /// the cost of what is held in pools that follow those markets.
    #[cold]
    pub fn exposure(
        &self,
        prices: impl Fn(MarketId) -> Option<Price>,
        counts: impl Fn(MarketId) -> bool,
    ) -> Result<Money, crate::Overflow> {
        let mut total = Value::default();
        for position in self.positions.iter().filter(|position| counts(position.market)) {
            let price = prices(position.market).unwrap_or(position.entry_price);
            total = total.plus(Value::of(price, position.quantity)?)?;
        }
        for order in
            self.orders.iter().filter(|order| order.entry.is_some() && counts(order.market))
        {
            total = total.plus(order.notional(prices(order.market))?)?;
        }
        let pooled = self.holdings().filter(|holding| holding.market.is_some_and(&counts));
        Ok(total.money(Round::Up)? + pooled.map(Holding::cost).sum())
    }
}
