//! Builds an entry order from a strategy's terms at one close.

use paperfloor_core::{
    Direction, ExitRequest, Fault, Interval, Liquidity, Market, MarketId, Money, OrderRequest,
    Overflow, Price, Quantity, Rate, Round, SCALE, Value,
};
use paperfloor_engine::{Observer, Turn};

use crate::{SideSignals, document::Term, plan::Amount};

impl SideSignals {
    /// Whether its entry orders differ from one close to another.
    pub(super) fn varies(&self) -> bool {
        self.terms.iter().any(|term| {
            matches!(term, (Term::EquityPct | Term::RiskPct, _) | (_, Amount::Varying(_)))
        })
    }
}

/// `None` while a term is not ready.
pub fn entry_order(
    side: &SideSignals,
    direction: Direction,
    (market, interval, row): (MarketId, Interval, usize),
    turn: &Turn<impl Observer>,
) -> Result<Option<OrderRequest>, Fault> {
    let instrument = turn.rules().instrument(market);
    let mut order = OrderRequest::new(market, direction.opening_side());
    order.has_exit_rule = side.exit.is_some();
    let (mut share, mut risk) = (None, None);
    for (term, amount) in &side.terms {
        let units = match amount {
            Amount::Fixed(units) => *units,
            Amount::Varying(column) => match column.units(row) {
                Some(units) => units.round() as i128,
                None => return Ok(None),
            },
        };
        let price = || Price::checked(units).map(Some).map_err(|_| Overflow);
        let rate = || Rate::checked(units).map(Some).map_err(|_| Overflow);
        let money = || Money::checked(units).map(Some).map_err(|_| Overflow);
        let exits = &mut order.exits;
        match term {
            Term::Quantity => {
                let quantity = Quantity::checked(units).map_err(|_| Overflow)?;
                // A written quantity is refused if it is off the step; a computed one nearly
                // always is off it.
                let computed = matches!(amount, Amount::Varying(_));
                order.quantity =
                    Some(if computed { instrument.on_step(quantity) } else { quantity });
            }
            Term::Notional => order.notional = money()?,
            Term::Margin => order.margin = money()?,
            Term::EquityPct => share = rate()?,
            Term::RiskPct => risk = rate()?,
            Term::Leverage => {
                order.leverage = rate()?.filter(|_| instrument.market == Market::Perp)
            }
            Term::StopLoss => exits.stop_loss = price()?,
            Term::StopLossPct => exits.stop_loss_pct = rate()?,
            Term::StopLossDistance => exits.stop_loss_distance = price()?,
            Term::TakeProfit => exits.take_profit = price()?,
            Term::TakeProfitPct => exits.take_profit_pct = rate()?,
            Term::TakeProfitDistance => exits.take_profit_distance = price()?,
            Term::TrailingStopPct => exits.trailing_stop_pct = rate()?,
            Term::TrailingStopDistance => exits.trailing_stop_distance = price()?,
            Term::MaxHoldingMinutes => exits.max_holding_minutes = minutes(units, Interval::MINUTE),
            Term::MaxHoldingBars => exits.max_holding_minutes = minutes(units, interval),
        }
    }
    if instrument.market == Market::Spot {
        order.notional = order.notional.or(order.margin.take());
    }
    if let Some(percent) = share {
        order.notional = Some(share_of_equity(percent, &order, turn)?);
    }
    if let Some((percent, close)) = risk.and_then(|risk| Some((risk, turn.last_price(market)?))) {
        let at_risk = Value::from_money(percent_of(equity(turn)?, percent)?)?;
        let distance = stop_distance(&order.exits, close);
        order.quantity = Some(instrument.on_step(at_risk.quantity_at(distance)?));
    }
    Ok(Some(order))
}

/// A count of `each`, in whole minutes, rounded up.
fn minutes(count_units: i128, each: Interval) -> Option<u32> {
    let length = (count_units.max(0) as u128).saturating_mul(each.millis() as u128);
    let minutes = length.div_ceil((Interval::MINUTE.millis() * SCALE) as u128);
    Some(minutes.try_into().unwrap_or(u32::MAX))
}

fn equity(turn: &Turn<impl Observer>) -> Result<Money, Overflow> {
    turn.wallet().equity(|market| turn.last_price(market))
}

fn percent_of(amount: Money, percent: Rate) -> Result<Money, Overflow> {
    let times = Value::from_money(amount)?.times(percent, Round::Down)?;
    Ok(Money::from_units(times.units() / 100))
}

fn share_of_equity(
    percent: Rate,
    order: &OrderRequest,
    turn: &Turn<impl Observer>,
) -> Result<Money, Overflow> {
    let (equity, rules) = (equity(turn)?, turn.rules());
    let wanted = percent_of(equity, percent)?;
    let leverage = order.leverage.unwrap_or(Rate::whole(1));
    if percent.units() > 100 * leverage.units() {
        return Ok(wanted);
    }
    // "All of it" must leave room for the fee, or it would always be refused. The two units
    // allow for margin and fee each being rounded up.
    let fee = rules.costs.fee_rate(rules.instrument(order.market).market, Liquidity::Taker);
    let outlay_rate = (SCALE * SCALE - 1) / leverage.units().max(1) + 1 + fee.units();
    let spendable = Value::from_money(equity - Money::from_units(2))?;
    let most = spendable.quantity_at(Price::from_units(outlay_rate))?;
    Ok(wanted.min(Money::from_units(most.units())))
}

/// From `close` to the nearest stop. A stop on the wrong side is the wallet's to refuse.
fn stop_distance(exits: &ExitRequest, close: Price) -> Price {
    let close = i128::from(close.units());
    let of_close = |percent: Rate| close * i128::from(percent.units()) / i128::from(100 * SCALE);
    let given = |distance: Price| i128::from(distance.units());
    let distances = [
        exits.stop_loss.map(|stop| (close - given(stop)).abs()),
        exits.stop_loss_pct.map(of_close),
        exits.stop_loss_distance.map(given),
        exits.trailing_stop_pct.map(of_close),
        exits.trailing_stop_distance.map(given),
    ];
    let nearest = distances.into_iter().flatten().min().unwrap_or(close);
    Price::from_units(nearest.clamp(1, close.max(1)) as i64)
}
