//! One trader's money, orders and positions.
//!
//! Rules decide on events, and only [`Wallet::apply`] changes the books, so a wallet's events
//! rebuild it without bars, instruments or rules.

mod act;
mod apply;
mod band;
mod checks;
mod deal;
mod fill;
mod funding;
mod limits;
mod margin;
mod place;
mod session;
mod settle;
mod take;
mod valuation;

use serde::{Deserialize, Serialize};

pub use self::{
    band::WakeBand,
    limits::{WALLET_LIMIT, WalletLimits},
    session::Session,
    valuation::{PositionValue, Valuation},
};
use crate::{
    CancelReason, Code, Event, Fault, Holding, MarketId, Money, Order, OrderId, Position,
    PositionId, Problem, Quantity, Rules, Time, order::is_default,
};

/// Rises whenever the same actions and bars would give other events.
pub const RULES_VERSION: u32 = 2;

const NO_SUCH_ORDER: Problem = Code::NOT_FOUND.problem(
    "No such order is working.",
    "It may have filled or been cancelled: see `order list`, or name one of `working`.",
);
const NO_SUCH_POSITION: Problem = Code::NOT_FOUND.problem(
    "No such position is open.",
    "It may have closed: see `trade list`, or name one of `open`.",
);
const WHICH_POSITION: Problem = Code::INVALID_ARGUMENT
    .problem("Several positions are open in this symbol.", "Give one of `open` as `position_id`.");
/// How many ids a refusal lists.
const MOST_LISTED: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wallet {
    deposits: Money,
    realized_pnl: Money,
    fees: Money,
    funding: Money,
    slippage: Money,
    available: Money,
    /// Oldest first, like `orders`.
    positions: Vec<Position>,
    orders: Vec<Order>,
    orders_placed: u64,
    positions_opened: u64,
    /// When an order or an exit was last set. Bars that open later have nothing set midway.
    last_set: Time,
    /// For each market, the last bar that was traded in while it was forming.
    #[serde(default, skip_serializing_if = "is_default")]
    volume_taken: Vec<(MarketId, Time, Quantity)>,
    /// By rising venue. An emptied one stays, for what the trader did to its copy of the venue.
    #[serde(default, skip_serializing_if = "is_default")]
    holdings: Vec<Holding>,
    #[serde(default, skip_serializing_if = "is_default")]
    allowance: Option<Box<limits::Allowance>>,
}

impl Wallet {
    pub fn deposits(&self) -> Money {
        self.deposits
    }

    /// Equity less unrealized profit.
    #[inline]
    pub fn balance(&self) -> Money {
        self.deposits + self.realized_pnl - self.fees + self.funding
    }

    /// Cash that is neither margin nor reserved for an order.
    pub fn available(&self) -> Money {
        self.available
    }

    /// Oldest first.
    #[inline]
    pub fn positions(&self) -> &[Position] {
        &self.positions
    }

    /// The working orders, oldest first.
    #[inline]
    pub fn orders(&self) -> &[Order] {
        &self.orders
    }

    #[inline]
    pub fn positions_in(&self, market: MarketId) -> impl Iterator<Item = &Position> {
        self.positions.iter().filter(move |position| position.market == market)
    }

    #[inline]
    pub fn orders_in(&self, market: MarketId) -> impl Iterator<Item = &Order> {
        self.orders.iter().filter(move |order| order.market == market)
    }

    /// Whether the market has neither a position nor a working order.
    #[inline]
    pub fn is_idle(&self, market: MarketId) -> bool {
        self.positions_in(market).next().is_none() && self.orders_in(market).next().is_none()
    }

    pub fn order(&self, id: OrderId) -> Result<&Order, Fault> {
        self.order_place(id).map(|at| &self.orders[at]).ok_or_else(|| {
            let working = self.orders.iter().map(|order| order.order_id).take(MOST_LISTED);
            NO_SUCH_ORDER.at("order_id").with("working", working.collect::<Vec<_>>())
        })
    }

    #[inline]
    pub fn position(&self, id: PositionId) -> Result<&Position, Fault> {
        let found = self.position_place(id).map(|at| &self.positions[at]);
        found.ok_or_else(|| naming(NO_SUCH_POSITION, "position_id", self.positions.iter()))
    }

    /// The position that a caller means by naming only its symbol.
    pub fn only_position(&self, market: MarketId) -> Result<&Position, Fault> {
        let mut open = self.positions_in(market);
        match (open.next(), open.next()) {
            (Some(position), None) => Ok(position),
            (None, _) => Err(naming(NO_SUCH_POSITION, "symbol", self.positions.iter())),
            _ => Err(naming(WHICH_POSITION, "position_id", self.positions_in(market))),
        }
    }

    #[inline]
    fn order_place(&self, id: OrderId) -> Option<usize> {
        self.orders.iter().position(|order| order.order_id == id)
    }

    #[inline]
    fn position_place(&self, id: PositionId) -> Option<usize> {
        self.positions.iter().position(|position| position.position_id == id)
    }
}

/// Decides events by the rules, books each at once, and hands it to the sink.
struct Clerk<'a, S> {
    wallet: &'a mut Wallet,
    rules: Rules<'a>,
    sink: &'a mut S,
}

impl<S: FnMut(&Event)> Clerk<'_, S> {
    #[inline(always)]
    fn emit(&mut self, event: &Event) {
        self.wallet.emit(event, self.sink);
    }

    #[cold]
    fn cancel(&mut self, at: usize, time: Time, reason: CancelReason) {
        let Order { market, order_id, .. } = self.wallet.orders[at];
        self.emit(&Event::OrderCancelled { time, market, order_id, reason });
    }

    #[inline]
    fn cancel_all(&mut self, time: Time, reason: CancelReason, which: impl Fn(&Order) -> bool) {
        while let Some(at) = self.wallet.orders.iter().position(&which) {
            self.cancel(at, time, reason);
        }
    }
}

#[cold]
fn naming<'a>(problem: Problem, field: &str, open: impl Iterator<Item = &'a Position>) -> Fault {
    let ids: Vec<_> = open.map(|position| position.position_id).take(MOST_LISTED).collect();
    problem.at(field).with("open", ids)
}
