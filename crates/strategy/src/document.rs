//! A strategy as its author writes it, in TOML or JSON.

use std::{borrow::Cow, collections::BTreeMap, convert::Infallible, fmt, str::FromStr};

use paperfloor_core::{Market, Money, NumberError, SCALE, json_as_text};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

/// Rules that say when to enter and leave a position. `strategy reference` teaches the language.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Strategy {
    /// A short name for lists and reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The idea behind it, for readers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The market that it trades, where there is a choice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market: Option<Market>,
    /// Named numbers, which a run may override and a sweep may vary.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub params: Params,
    /// Named expressions, for use in rules and in each other.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub values: BTreeMap<String, Formula>,
    /// How much each entry buys or sells.
    #[serde(default)]
    pub size: Size,
    /// Stops and targets for both sides.
    #[serde(default, skip_serializing_if = "Exits::is_empty")]
    pub exits: Exits,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub long: Option<Rules>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub short: Option<Rules>,
}

impl Strategy {
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or("strategy")
    }
}

/// The rules of one side, read at each bar's close.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    /// When flat and this holds, open a position at the next open.
    pub enter: Formula,
    /// When this holds, close the position at the next open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit: Option<Formula>,
    /// Stops and targets for this side; each replaces the shared one of its kind.
    #[serde(default, skip_serializing_if = "Exits::is_empty")]
    pub exits: Exits,
}

/// What a term decides. An entry takes at most one term of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TermKind {
    Size,
    Leverage,
    Stop,
    Target,
    Trail,
    Holding,
}

macro_rules! terms {
    ($($(#[$doc:meta])* $table:ident {
        $($field:ident: $term:ident of $kind:ident, $meaning:literal;)*
    })*) => {
        /// One number of an entry order.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Term {
            $($($term,)*)*
        }

        impl Term {
            pub fn field(self) -> &'static str {
                match self { $($(Self::$term => stringify!($field),)*)* }
            }

            pub fn kind(self) -> TermKind {
                match self { $($(Self::$term => TermKind::$kind,)*)* }
            }
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
            #[serde(deny_unknown_fields)]
            pub struct $table {
                $(
                    #[doc = $meaning]
                    #[serde(default, skip_serializing_if = "Option::is_none")]
                    pub $field: Option<Formula>,
                )*
            }

            impl $table {
                pub(crate) fn terms(&self) -> impl Iterator<Item = (Term, &Formula)> {
                    [$((Term::$term, &self.$field)),*]
                        .into_iter()
                        .filter_map(|(term, formula)| Some((term, formula.as_ref()?)))
                }
            }
        )*
    };
}

terms! {
    /// One way of sizing, and on perpetuals a leverage. Each is a number or an expression.
    Size {
        quantity: Quantity of Size, "Units of the asset.";
        notional: Notional of Size, "The position's value.";
        margin: Margin of Size, "The margin to put up; the position's value is margin × leverage.";
        equity_pct: EquityPct of Size, "The position's value, as a percentage of equity.";
        risk_pct: RiskPct of Size, "The percentage of equity lost at the stop, before costs.";
        leverage: Leverage of Leverage, "Required on perpetuals.";
    }
    /// Each is a number or an expression, read once, at the close that signals the entry.
    Exits {
        stop_loss: StopLoss of Stop, "The stop, as a price.";
        stop_loss_pct: StopLossPct of Stop, "The stop, as a percentage of the fill price.";
        stop_loss_distance: StopLossDistance of Stop, "The stop, as a price distance from the fill.";
        take_profit: TakeProfit of Target, "The target, as a price.";
        take_profit_pct: TakeProfitPct of Target, "The target, as a percentage of the fill price.";
        take_profit_distance: TakeProfitDistance of Target, "The target, as a price distance from the fill.";
        trailing_stop_pct: TrailingStopPct of Trail, "A stop this percentage behind the best price.";
        trailing_stop_distance: TrailingStopDistance of Trail, "A stop this far behind the best price.";
        max_holding_minutes: MaxHoldingMinutes of Holding, "Close after this many minutes.";
        max_holding_bars: MaxHoldingBars of Holding, "Close after the time of this many bars.";
    }
}

impl Exits {
    fn is_empty(&self) -> bool {
        self.terms().next().is_none()
    }
}

/// An expression of the rule language, or a plain number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula(String);

impl Formula {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Formula {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl FromStr for Formula {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(text.into())
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

json_as_text!(Formula);

pub type Params = BTreeMap<String, Param>;

/// A parameter's value: a decimal of up to 8 places. JSON carries it as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(transparent)]
pub struct Param(Money);

impl Param {
    /// The value in units of 10^-8.
    pub const fn units(self) -> i128 {
        self.0.units()
    }

    pub const fn from_units(units: i128) -> Self {
        Self(Money::from_units(units))
    }
}

impl From<i64> for Param {
    fn from(whole: i64) -> Self {
        Self::from_units(i128::from(whole) * i128::from(SCALE))
    }
}

impl FromStr for Param {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        text.parse().map(Self)
    }
}

impl fmt::Display for Param {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl Serialize for Param {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let number: serde_json::Number =
            self.to_string().parse().map_err(serde::ser::Error::custom)?;
        number.serialize(out)
    }
}

impl JsonSchema for Param {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Param".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "number"})
    }
}
