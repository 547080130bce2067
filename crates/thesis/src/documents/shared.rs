//! The parts that several documents have.

use std::borrow::Cow;

use paperfloor_core::{Direction, Money, Quantity, Rate};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de::IgnoredAny};
use serde_json::{Value, json};

use crate::{DirectionPolicy, Fraction, Positive};

// Any JSON, which decoding passes over without copying it. A doc comment would be published.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub struct Opaque(#[schemars(with = "Value")] IgnoredAny);

/// A flag with one allowed value. The scan checks that value, at any depth.
#[derive(Clone, Copy, Debug)]
pub struct Always<const VALUE: bool>;

impl<'de, const VALUE: bool> Deserialize<'de> for Always<VALUE> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(input).map(|_| Self)
    }
}

impl<const VALUE: bool> JsonSchema for Always<VALUE> {
    fn schema_name() -> Cow<'static, str> {
        format!("Always_{VALUE}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"const": VALUE})
    }
}

/// Declares a struct of required flags.
macro_rules! flags {
    ($(#[$attribute:meta])* $name:ident { $($flag:ident = $value:literal),* $(,)? }) => {
        #[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
        $(#[$attribute])*
        pub struct $name {
            $(#[schemars(required)] pub $flag: Option<super::shared::Always<$value>>,)*
        }
    };
}
pub(super) use flags;

macro_rules! safety {
    ($(#[$attribute:meta])* $name:ident) => {
        flags! {
            /// What the document promises not to be.
            $(#[$attribute])*
            $name {
                public_readonly_market_data = true,
                public_readonly = true,
                paper_or_watch_only = true,
                real_orders = false,
                signed_requests = false,
                reads_api_keys = false,
                binance_account_state = false,
            }
        }
    };
}

safety!(Safety);
safety!(
    #[serde(deny_unknown_fields)]
    ClosedSafety
);

/// The one value that a struct of flags allows.
pub(super) fn safe<T: JsonSchema>() -> Value {
    let schema = crate::read::inlined_schema::<T>();
    let flags = schema["properties"].as_object().into_iter().flatten();
    flags.map(|(name, flag)| (name.clone(), json!(flag["const"]))).collect()
}

/// Where a document came from.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Provenance {
    #[schemars(required)]
    pub source: Option<String>,
    pub agent: Option<String>,
    pub research_cycle_run_id: Option<String>,
    pub generated_at: Option<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Stance {
    #[serde(alias = "long", alias = "Long")]
    Long,
    #[serde(alias = "short", alias = "Short")]
    Short,
    #[serde(alias = "watch_only")]
    WatchOnly,
}

impl Stance {
    pub const fn direction(self) -> Option<Direction> {
        match self {
            Self::Long => Some(Direction::Long),
            Self::Short => Some(Direction::Short),
            Self::WatchOnly => None,
        }
    }
}

impl From<Direction> for Stance {
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::Long => Self::Long,
            Direction::Short => Self::Short,
        }
    }
}

/// The size of a paper order, and what goes with it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct PaperIntent {
    /// The notional is this times the leverage. It outranks `requested_notional_usdt`.
    pub requested_margin_usdt: Option<Positive<Money>>,
    pub requested_notional_usdt: Option<Positive<Money>>,
    pub paper_leverage: Option<Positive<Rate>>,
    /// Another name for `paper_leverage`.
    pub requested_leverage: Option<Positive<Rate>>,
    /// Another name for `paper_leverage`.
    pub leverage: Option<Positive<Rate>>,
    /// Allows another position on the same side of the symbol.
    pub allow_multiple_open_positions_per_symbol: Option<bool>,
    /// Allows so many positions on the same side of the symbol.
    pub max_concurrent_positions_per_symbol: Option<Positive<u32>>,
    /// Lets a profile choose a side, where there is no thesis.
    pub allow_agent_direction_override: Option<bool>,
    /// In a profile: the side to take where there is no thesis.
    pub paper_direction: Option<Stance>,
    /// Another name for `paper_direction`.
    pub direction: Option<Stance>,
    pub direction_policy: Option<DirectionPolicy>,
    /// Accepted, and without effect: Paperfloor scores no signal.
    pub allow_signal_reject_override: Option<bool>,
    /// Accepted, and without effect: Paperfloor scores no signal.
    pub min_signal_score: Option<Opaque>,
    /// For `add`: the side of the position.
    pub side: Option<Stance>,
    /// For `reduce`.
    pub reduce_fraction: Option<Fraction>,
    /// For `reduce`.
    pub reduce_notional_usdt: Option<Positive<Money>>,
    /// For `reduce`.
    pub reduce_quantity: Option<Positive<Quantity>>,
    /// Must be true for `add` and `reduce`.
    pub agent_authorized: Option<bool>,
    /// False keeps a thesis to watching.
    pub allow_tradecat_paper_gate_to_decide: Option<bool>,
    pub real_order: Option<Always<false>>,
}

impl PaperIntent {
    pub(crate) fn leverage(&self) -> Option<Rate> {
        Some(self.paper_leverage.or(self.requested_leverage).or(self.leverage)?.0)
    }

    /// How many positions it allows in one symbol.
    pub(crate) fn most_positions(&self) -> u32 {
        match (
            self.max_concurrent_positions_per_symbol,
            self.allow_multiple_open_positions_per_symbol,
        ) {
            (_, Some(false)) | (None, None) => 1,
            (Some(most), _) => most.0,
            (None, Some(true)) => u32::MAX,
        }
    }
}
