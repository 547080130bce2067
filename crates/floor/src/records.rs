//! A trader's orders, fills and closed trades, as index rows that events write.

use std::collections::BTreeMap;

use paperfloor_core::{
    CancelReason, Cause, Direction, Event, Fill, FillRule, Instrument, Liquidity, Market, Money,
    Order, OrderId, OrderStatus, OrderType, PositionId, Price, Quantity, Rate, Side, Symbol, Time,
    Trade,
};
use paperfloor_journal::{Rows, number_key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Name;

pub const ORDERS: &str = "order";
pub const FILLS: &str = "fill";
pub const TRADES: &str = "trade";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OrderRecord {
    pub order_id: OrderId,
    pub placed_at: Time,
    pub symbol: Symbol,
    pub market: Market,
    pub side: Side,
    #[serde(rename = "type")]
    pub order_type: OrderType,
    pub status: OrderStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Price>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<Quantity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notional: Option<Money>,
    pub filled_quantity: Quantity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position_id: Option<PositionId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cancel_reason: Option<CancelReason>,
    /// The journal entry that placed it, which holds its exits and its reason.
    pub entry: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FillRecord {
    /// On a replay floor, the open of its bar.
    pub time: Time,
    pub position_id: PositionId,
    /// Absent for an exit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub order_id: Option<OrderId>,
    pub symbol: Symbol,
    pub market: Market,
    pub side: Side,
    pub quantity: Quantity,
    pub price: Price,
    pub fee: Money,
    pub liquidity: Liquidity,
    pub cause: Cause,
    pub rule: FillRule,
    /// The bar could not tell what came first, and the trader got the worse case.
    pub ambiguous: bool,
}

/// A closed position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TradeRecord {
    pub position_id: PositionId,
    pub symbol: Symbol,
    pub market: Market,
    pub side: Direction,
    pub quantity: Quantity,
    pub leverage: Rate,
    pub opened_at: Time,
    pub closed_at: Time,
    pub entry_price: Price,
    pub exit_price: Price,
    /// From price alone, after slippage.
    pub realized_pnl: Money,
    /// Of entry and exit together.
    pub fees: Money,
    /// Received is positive.
    pub funding: Money,
    pub slippage: Money,
    /// What the trade did to the wallet: `realized_pnl - fees + funding`.
    pub net_pnl: Money,
    pub cause: Cause,
    pub ambiguous: bool,
}

impl OrderRecord {
    fn new(order: &Order, instrument: &Instrument, entry: u64) -> Self {
        Self {
            order_id: order.order_id,
            placed_at: order.placed_at,
            symbol: instrument.symbol.clone(),
            market: instrument.market,
            side: order.side,
            order_type: order.order_type,
            status: OrderStatus::Working,
            price: order.price,
            quantity: order.size.quantity(),
            notional: order.size.notional(),
            filled_quantity: order.filled,
            position_id: order.position_id,
            cancel_reason: None,
            entry,
        }
    }
}

impl FillRecord {
    pub fn new(fill: &Fill, instrument: &Instrument) -> Self {
        Self {
            time: fill.time,
            position_id: fill.position_id,
            order_id: fill.order.map(|order| order.order_id),
            symbol: instrument.symbol.clone(),
            market: instrument.market,
            side: fill.side,
            quantity: fill.quantity,
            price: fill.price,
            fee: fill.fee,
            liquidity: fill.liquidity,
            cause: fill.cause,
            rule: fill.rule,
            ambiguous: fill.ambiguous,
        }
    }
}

impl TradeRecord {
    pub fn new(trade: &Trade, instrument: &Instrument) -> Self {
        Self {
            position_id: trade.position_id,
            symbol: instrument.symbol.clone(),
            market: instrument.market,
            side: trade.side,
            quantity: trade.quantity,
            leverage: trade.leverage,
            opened_at: trade.opened_at,
            closed_at: trade.closed_at,
            entry_price: trade.entry_price,
            exit_price: trade.exit_price,
            realized_pnl: trade.realized_pnl,
            fees: trade.fees(),
            funding: trade.funding,
            slippage: trade.slippage,
            net_pnl: trade.net_pnl(),
            cause: trade.cause,
            ambiguous: trade.ambiguous,
        }
    }
}

/// What it takes to write a trader's rows without ever reading one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Records {
    pub working: BTreeMap<OrderId, OrderRecord>,
    pub fills: u64,
    pub trades: u64,
    pub deals: crate::Dealings,
}

impl Records {
    pub(crate) fn apply(
        &mut self,
        event: &Event,
        instrument: &Instrument,
        (trader, entry): (&Name, u64),
        rows: &mut Rows,
    ) {
        let trader = trader.as_str();
        let mut update = |id: OrderId, change: &dyn Fn(&mut OrderRecord), rows: &mut Rows| {
            let Some(order) = self.working.get_mut(&id) else { return };
            change(order);
            rows.put(ORDERS, trader, &number_key(id.0), order);
            if order.status != OrderStatus::Working {
                self.working.remove(&id);
            }
        };
        match *event {
            Event::OrderPlaced(order) => {
                let record = OrderRecord::new(&order, instrument, entry);
                rows.put(ORDERS, trader, &number_key(order.order_id.0), &record);
                self.working.insert(order.order_id, record);
            }
            Event::OrderCancelled { order_id, reason, .. } => {
                let cancel = |order: &mut OrderRecord| {
                    (order.status, order.cancel_reason) = (OrderStatus::Cancelled, Some(reason));
                };
                update(order_id, &cancel, rows);
            }
            Event::OrderTurned { order_id, position_id, .. } => {
                update(order_id, &|order| order.position_id = Some(position_id), rows);
            }
            Event::Filled(fill) => {
                if let Some(progress) = fill.order {
                    let advance = |order: &mut OrderRecord| {
                        order.filled_quantity += fill.quantity;
                        order.position_id = Some(fill.position_id);
                        if progress.left == Quantity::ZERO {
                            order.status = OrderStatus::Filled;
                        }
                    };
                    update(progress.order_id, &advance, rows);
                }
                self.fills += 1;
                rows.put(
                    FILLS,
                    trader,
                    &number_key(self.fills),
                    &FillRecord::new(&fill, instrument),
                );
            }
            Event::PositionClosed(trade) => {
                self.trades += 1;
                let record = TradeRecord::new(&trade, instrument);
                rows.put(TRADES, trader, &number_key(self.trades), &record);
            }
            _ => {}
        }
    }
}
