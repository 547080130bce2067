//! Orders that are still working.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Direction, ExitPlan, Instrument, MarketId, Money, Overflow, Position, PositionId, Price,
    Quantity, Rate, Round, Time, Value,
};

/// An id that counts from 1 in each wallet, and travels as a letter and the number.
macro_rules! counted_id {
    ($(#[$doc:meta])* $name:ident, $letter:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(out, concat!($letter, "{}"), self.0)
            }
        }

        impl std::str::FromStr for $name {
            type Err = &'static str;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                let text = text.trim();
                let number = text.strip_prefix($letter).unwrap_or(text).parse();
                number.map(Self).map_err(|_| concat!("expected an id, such as \"", $letter, "1\""))
            }
        }

        $crate::json_as_text!($name);
    };
}
pub(crate) use counted_id;

counted_id! {
    /// `o1`, `o2`, …
    OrderId, "o"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Buy,
    Sell,
}

impl Side {
    /// The position that an order on this side opens.
    #[inline]
    pub const fn direction(self) -> Direction {
        match self {
            Self::Buy => Direction::Long,
            Self::Sell => Direction::Short,
        }
    }

    /// The rounding of a price that goes against this side.
    #[inline]
    pub const fn worse(self) -> Round {
        match self {
            Self::Buy => Round::Up,
            Self::Sell => Round::Down,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OrderType {
    #[default]
    Market,
    Limit,
    Stop,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OrderStatus {
    Working,
    Filled,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    Quantity(Quantity),
    /// Becomes a quantity at the order's first fill price.
    Notional(Money),
}

impl Size {
    #[inline]
    pub const fn quantity(self) -> Option<Quantity> {
        match self {
            Self::Quantity(quantity) => Some(quantity),
            Self::Notional(_) => None,
        }
    }

    #[inline]
    pub const fn notional(self) -> Option<Money> {
        match self {
            Self::Quantity(_) => None,
            Self::Notional(notional) => Some(notional),
        }
    }

    #[inline(always)]
    pub fn quantity_at(self, price: Price, instrument: &Instrument) -> Result<Quantity, Overflow> {
        Ok(match self {
            Self::Quantity(quantity) => quantity,
            Self::Notional(notional) => {
                instrument.on_step(Value::from_money(notional)?.quantity_at(price)?)
            }
        })
    }

    #[inline(always)]
    pub fn value_at(self, price: Price) -> Result<Value, Overflow> {
        match self {
            Self::Quantity(quantity) => Value::of(price, quantity),
            Self::Notional(notional) => Value::from_money(notional),
        }
    }
}

/// The terms of an order that opens a position or adds to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub leverage: Rate,
    #[serde(default, skip_serializing_if = "is_default")]
    pub exits: ExitPlan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Order {
    pub order_id: OrderId,
    pub placed_at: Time,
    pub market: MarketId,
    pub side: Side,
    /// A stop order that has been triggered is a market order.
    #[serde(rename = "type")]
    pub order_type: OrderType,
    #[serde(default, skip_serializing_if = "is_default")]
    pub triggered_at: Option<Time>,
    /// The limit or the trigger.
    #[serde(default, skip_serializing_if = "is_default")]
    pub price: Option<Price>,
    /// What is left to fill.
    pub size: Size,
    #[serde(default, skip_serializing_if = "is_default")]
    pub filled: Quantity,
    /// Margin and fee, held back from `available`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reserved: Money,
    /// The position that it adds to or reduces.
    #[serde(default, skip_serializing_if = "is_default")]
    pub position_id: Option<PositionId>,
    /// `None` for an order that can only reduce.
    #[serde(default, skip_serializing_if = "is_default")]
    pub entry: Option<Entry>,
}

impl Order {
    /// A bar that opened before this time can fill the order only at its close.
    #[inline]
    pub(crate) fn since(&self) -> Time {
        self.triggered_at.unwrap_or(self.placed_at)
    }

    /// Its limit or trigger, unless it fills at any price.
    #[inline]
    pub(crate) fn resting_price(&self) -> Option<Price> {
        self.price.filter(|_| self.order_type != OrderType::Market)
    }

    /// What limits count it as. A sell limit or a buy stop priced below the market fills at the
    /// market, so its own price would let any size through.
    #[inline(always)]
    pub(crate) fn notional(&self, last: Option<Price>) -> Result<Value, Overflow> {
        let price = match (self.order_type, self.side) {
            (OrderType::Limit, Side::Buy) | (OrderType::Stop, Side::Sell) => self.price,
            _ => self.resting_price().max(last),
        };
        self.size.value_at(price.unwrap_or_default())
    }

    #[inline]
    pub(crate) fn reduces(&self, position: PositionId) -> bool {
        self.entry.is_none() && self.position_id == Some(position)
    }

    /// Whether it is a market order for all of the position.
    pub(crate) fn closes(&self, position: &Position) -> bool {
        self.reduces(position.position_id)
            && self.order_type == OrderType::Market
            && self.size.quantity() >= Some(position.quantity)
    }

    #[inline]
    pub(crate) fn adds_to(&self, position: PositionId) -> bool {
        self.entry.is_some() && self.position_id == Some(position)
    }
}

/// Keeps what is usually absent out of stored JSON.
pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
