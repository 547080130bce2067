//! Placing, cancelling and listing orders.

use paperfloor_core::{
    Action, Code, Event, ExitRequest, Fault, Fill, FillRule, Market, Money, OrderId, OrderRequest,
    OrderStatus, OrderType, PositionId, Price, Quantity, Rate, Round, Side, Symbol, Value,
    in_range,
};
use paperfloor_floor::{ClockKind, Desk, FLOOR_HALTED, FloorEvent, ORDERS, OrderRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MOST_REASON_CHARACTERS, account::own_rows};
use crate::{Command, Context, Done, Notes, Reply, Risk, SeatKind, paging::MOST_ROWS, seats};

/// Place a paper order. To open a perpetual position give one size, a leverage and a stop; an
/// order against an open position reduces it. It fills from the book on a live floor, and from
/// the next bar on a replay floor.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OrderPlace {
    symbol: Symbol,
    side: Side,
    /// Default: market.
    #[serde(rename = "type")]
    order_type: Option<OrderType>,
    /// A limit order's limit, or a stop order's trigger.
    price: Option<Price>,
    /// The size in the base asset.
    quantity: Option<Quantity>,
    /// The size in the quote currency.
    notional: Option<Money>,
    /// The size as margin: the notional is margin times leverage.
    margin: Option<Money>,
    /// Needed to open a perpetual; none on spot.
    leverage: Option<Rate>,
    #[serde(flatten)]
    exits: ExitRequest,
    /// The position to add to or reduce.
    position_id: Option<PositionId>,
    /// Open a second position on the same side.
    allow_multiple: Option<bool>,
    /// Picks spot where the floor has both markets.
    market: Option<Market>,
    /// Your chance that it makes money, from 0 to 1. Only scored.
    confidence: Option<Rate>,
    /// Why; kept in the journal.
    #[schemars(length(max = MOST_REASON_CHARACTERS))]
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct OrderState {
    order_id: OrderId,
    status: OrderStatus,
    /// What it took from the book at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    filled_quantity: Option<Quantity>,
    #[serde(skip_serializing_if = "Option::is_none")]
    average_price: Option<Price>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<&'static str>,
}

/// Performs an action that places or cancels one order.
pub(super) fn submit(desk: &mut Desk, action: Action) -> Result<Reply<OrderState>, Fault> {
    let outcome = desk.trade(action)?.expect("the action concerns one order");
    let (mut quantity, mut value) = (Quantity::ZERO, Value::default());
    for event in desk.events().iter().flat_map(FloorEvent::wallet_events) {
        if let Event::Filled(fill @ Fill { rule: FillRule::Book, .. }) = event {
            quantity += fill.quantity;
            value = value.plus(Value::of(fill.price, fill.quantity)?)?;
        }
    }
    let filled_quantity = Some(quantity).filter(|quantity| *quantity > Quantity::ZERO);
    let average_price = filled_quantity.map(|all| value.price_of(all, Round::Down)).transpose()?;
    let (order_id, status) = (outcome.order_id, outcome.status);
    let waits = status == OrderStatus::Working && desk.state().charter.clock == ClockKind::Replay;
    let next =
        waits.then_some("It can fill from the next bar, once `clock advance` moves the clock.");
    let state = OrderState { order_id, status, filled_quantity, average_price, next };
    Ok(Reply::new(state).noted(Notes::of_trader(&desk.view(), desk.trader()?.1)?))
}

impl Command for OrderPlace {
    const NAME: &str = "order place";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::TRADING;
    const EXAMPLE: &str = r#"{"symbol": "ETHUSDT", "side": "buy", "notional": "500",
        "leverage": "2", "stop_loss_pct": "2", "take_profit_pct": "4"}"#;
    const ERRORS: &[Code] = &[
        Code::AGENT_SIZING_REQUIRED,
        Code::AGENT_EXIT_PLAN_REQUIRED,
        Code::LAW_VIOLATION,
        paperfloor_core::WALLET_LIMIT,
        Code::INSUFFICIENT_MARGIN,
        Code::POSITION_ALREADY_OPEN,
        Code::MARKET_DATA_STALE,
        FLOOR_HALTED,
    ];
    const TOOL: bool = true;
    type Output = OrderState;

    fn run(self, context: &Context) -> Result<Done<OrderState>, Fault> {
        in_range("confidence", self.confidence.unwrap_or_default(), Rate::ZERO, Rate::whole(1))?;
        context.list(&self.symbol, self.market)?;
        let place = |desk: &Desk| {
            let market = desk.tradable(&self.symbol, self.market)?;
            let request = OrderRequest {
                order_type: self.order_type.unwrap_or_default(),
                price: self.price,
                quantity: self.quantity,
                notional: self.notional,
                margin: self.margin,
                leverage: self.leverage,
                exits: self.exits,
                position_id: self.position_id,
                allow_multiple: self.allow_multiple.unwrap_or(false),
                ..OrderRequest::new(market, self.side)
            };
            Ok(Action::Place(request))
        };
        context.on_wallet(place, submit)
    }
}

/// Cancel what is left of a working order.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OrderCancel {
    order_id: OrderId,
    /// Why; kept in the journal.
    #[schemars(length(max = MOST_REASON_CHARACTERS))]
    reason: Option<String>,
}

impl Command for OrderCancel {
    const NAME: &str = "order cancel";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::TRADING;
    const EXAMPLE: &str = r#"{"order_id": "o2"}"#;
    const ERRORS: &[Code] = &[Code::MARKET_DATA_STALE];
    const TOOL: bool = true;
    type Output = OrderState;

    fn run(self, context: &Context) -> Result<Done<OrderState>, Fault> {
        context.on_wallet(|_| Ok(Action::Cancel { order_id: self.order_id }), submit)
    }
}

/// List orders, oldest first: working, filled and cancelled, with the reason.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OrderList {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Orders {
    orders: Vec<OrderRecord>,
}

impl Command for OrderList {
    const NAME: &str = "order list";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    type Output = Orders;

    fn run(self, context: &Context) -> Result<Done<Orders>, Fault> {
        let page = (self.limit, self.cursor);
        context.on_floor(|desk| own_rows(desk, ORDERS, page, |orders| Orders { orders }))
    }
}
