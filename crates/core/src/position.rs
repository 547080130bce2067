//! An open position. A spot holding is a long whose margin is all that was paid for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Cause, Exits, FillRule, MarketId, Money, Overflow, Price, Quantity, Rate, Side, Time, Value,
    order::counted_id,
};

counted_id! {
    /// `p1`, `p2`, …
    PositionId, "p"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Long,
    Short,
}

impl Direction {
    #[inline]
    pub const fn sign(self) -> i64 {
        match self {
            Self::Long => 1,
            Self::Short => -1,
        }
    }

    #[inline]
    pub const fn opening_side(self) -> Side {
        match self {
            Self::Long => Side::Buy,
            Self::Short => Side::Sell,
        }
    }

    #[inline]
    pub const fn closing_side(self) -> Side {
        match self {
            Self::Long => Side::Sell,
            Self::Short => Side::Buy,
        }
    }

    /// Whether `a` is at or below `b` as a long sees it; a short sees prices upside down.
    #[inline(always)]
    pub fn at_or_below(self, a: Price, b: Price) -> bool {
        (b.units() - a.units()) * self.sign() >= 0
    }

    /// The higher price as a long sees it.
    #[inline(always)]
    pub fn higher(self, a: Price, b: Price) -> Price {
        if self.at_or_below(a, b) { b } else { a }
    }

    /// The lower price as a long sees it.
    #[inline(always)]
    pub fn lower(self, a: Price, b: Price) -> Price {
        if self.at_or_below(a, b) { a } else { b }
    }

    /// The profit of what cost `cost` and is now worth `worth`, rounded down.
    #[inline(always)]
    pub(crate) fn profit(self, cost: Value, worth: Value) -> Result<Money, Overflow> {
        match self {
            Self::Long => worth.minus(cost),
            Self::Short => cost.minus(worth),
        }?
        .gain()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub position_id: PositionId,
    pub market: MarketId,
    pub side: Direction,
    /// Of the order that opened it.
    pub leverage: Rate,
    pub opened_at: Time,
    pub quantity: Quantity,
    /// The average, rounded against the trader. Profit is reckoned from the unrounded `cost`.
    pub entry_price: Price,
    pub cost: Value,
    pub margin: Money,
    /// `None` on spot, and where no price can use up the margin.
    pub liquidation_price: Option<Price>,
    pub exits: Exits,
    /// A target or time stop that has acted, and whose rest works as a market close.
    pub closing: Option<Cause>,
    pub realized_pnl: Money,
    pub entry_fees: Money,
    pub exit_fees: Money,
    /// Received is positive.
    pub funding: Money,
    pub slippage: Money,
    pub(crate) held_from: Time,
    pub(crate) since: Since,
    /// The last bar inside which an order added to it, and by which rule.
    pub(crate) entered_inside: Option<(Time, FillRule)>,
    /// The time and rate of the last funding event that paid it.
    pub(crate) last_receipt: Option<(Time, Rate)>,
    /// Whether the trailing stop has moved since an event last recorded it.
    pub(crate) trail_moved: bool,
    pub(crate) exited: Exited,
}

/// When each level was set. A bar that opened earlier tests it against its close alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Since {
    pub liquidation: Time,
    pub stop: Time,
    pub target: Time,
}

/// Totals over the fills that have reduced a position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Exited {
    pub quantity: Quantity,
    pub cost: Value,
    pub proceeds: Value,
    pub ambiguous: bool,
}

impl Position {
    /// The profit at a price. Margin is isolated, so the loss stops there.
    #[inline]
    pub fn unrealized_pnl(&self, price: Price) -> Result<Money, Overflow> {
        Ok(self.side.profit(self.cost, Value::of(price, self.quantity)?)?.max(-self.margin))
    }
}
