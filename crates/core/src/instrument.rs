//! What an exchange publishes about a symbol: tick, step, minimum and leverage brackets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Fault, Market, Money, Price, Problem, Quantity, Rate, Round, Symbol};

const BAD_RULES: Problem = Code::INVALID_ARGUMENT.problem(
    "The instrument's rules cannot be traded on.",
    "Give a positive tick and step, and brackets with rising caps and maintenance rates below 1.",
);

/// A place in the floor's list of instruments, which only ever grows.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct MarketId(pub u32);

impl MarketId {
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The margin rules for notionals from the previous bracket's cap up to this one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bracket {
    /// The largest notional in this bracket.
    pub cap: Money,
    pub max_leverage: Rate,
    /// Maintenance margin is notional × this rate − `maintenance_amount`.
    pub maintenance_rate: Rate,
    pub maintenance_amount: Money,
}

impl Bracket {
    /// Where no published table is known: 1% maintenance and 20×, up to a trillion.
    pub const ASSUMED: Self = Self {
        cap: Money::whole(1_000_000_000_000),
        max_leverage: Rate::whole(20),
        maintenance_rate: Rate::from_units(1_000_000),
        maintenance_amount: Money::ZERO,
    };
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Instrument {
    pub symbol: Symbol,
    pub market: Market,
    pub tick_size: Price,
    pub step_size: Quantity,
    /// The smallest order that may open or add to a position; zero for no minimum.
    pub min_notional: Money,
    /// By rising cap. Spot does not use them.
    pub brackets: Vec<Bracket>,
}

impl Instrument {
    /// The rules for a symbol whose published ones are not known.
    pub fn assumed(symbol: Symbol, market: Market, tick_size: Price) -> Self {
        Self {
            symbol,
            market,
            tick_size,
            step_size: Quantity::from_units(1),
            min_notional: Money::ZERO,
            brackets: vec![Bracket::ASSUMED],
        }
    }

    /// Rules from outside must pass this before they are traded on.
    pub fn validate(&self) -> Result<(), Fault> {
        let sound = |bracket: &Bracket| {
            (Rate::ZERO..Rate::whole(1)).contains(&bracket.maintenance_rate)
                && bracket.maintenance_amount >= Money::ZERO
        };
        let brackets = (self.market == Market::Spot || !self.brackets.is_empty())
            && self.brackets.iter().all(sound)
            && self.brackets.is_sorted_by(|a, b| a.cap < b.cap);
        let checks = [
            ("tick_size", self.tick_size > Price::ZERO),
            ("step_size", self.step_size > Quantity::ZERO),
            ("min_notional", self.min_notional >= Money::ZERO),
            ("brackets", brackets),
        ];
        match checks.iter().find(|(_, holds)| !holds) {
            Some((field, _)) => Err(BAD_RULES.at(*field).with("symbol", &self.symbol)),
            None => Ok(()),
        }
    }

    /// The nearest multiple of the tick, and never less than one tick.
    #[inline]
    pub fn on_tick(&self, price: Price, round: Round) -> Price {
        let (units, tick) = (price.units().unsigned_abs(), self.tick_size.units().unsigned_abs());
        let ticks = if round == Round::Up { units.div_ceil(tick) } else { units / tick };
        Price::clamped((ticks.max(1) * tick) as i64)
    }

    /// The size rounded down to the step.
    #[inline(always)]
    pub fn on_step(&self, quantity: Quantity) -> Quantity {
        let (units, step) = (quantity.units(), self.step_size.units());
        let excess = match (u64::try_from(units), u64::try_from(step)) {
            (_, Ok(1)) => 0,
            (Ok(units), Ok(step)) => (units % step).into(),
            _ => {
                std::hint::cold_path();
                units.rem_euclid(step)
            }
        };
        Quantity::from_units(units - excess)
    }
}
