//! Stops, targets, trailing stops and time stops: as asked for, as planned, and as in force.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Direction, Interval, Price, Rate, Time, order::is_default};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExitKind {
    StopLoss,
    TakeProfit,
    TrailingStop,
    TimeStop,
}

/// Exits as a caller writes them. Each kind may be given in one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExitRequest {
    /// The stop, as a price.
    #[serde(skip_serializing_if = "is_default")]
    pub stop_loss: Option<Price>,
    /// The stop, as a percentage of the first fill price.
    #[serde(skip_serializing_if = "is_default")]
    pub stop_loss_pct: Option<Rate>,
    /// The stop, as a price distance from the first fill.
    #[serde(skip_serializing_if = "is_default")]
    pub stop_loss_distance: Option<Price>,
    /// The target, as a price.
    #[serde(skip_serializing_if = "is_default")]
    pub take_profit: Option<Price>,
    /// The target, as a percentage of the first fill price.
    #[serde(skip_serializing_if = "is_default")]
    pub take_profit_pct: Option<Rate>,
    /// The target, as a price distance from the first fill.
    #[serde(skip_serializing_if = "is_default")]
    pub take_profit_distance: Option<Price>,
    /// A stop that follows the best price by this percentage.
    #[serde(skip_serializing_if = "is_default")]
    pub trailing_stop_pct: Option<Rate>,
    /// A stop that follows the best price at this price distance.
    #[serde(skip_serializing_if = "is_default")]
    pub trailing_stop_distance: Option<Price>,
    /// Close the position once it has been held this long.
    #[serde(skip_serializing_if = "is_default")]
    pub max_holding_minutes: Option<u32>,
}

/// Where an exit lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Price(Price),
    Percent(Rate),
    Distance(Price),
}

impl Level {
    /// The trigger on the losing (`-1`) or winning (`1`) side of `base`.
    #[inline(always)]
    pub(crate) fn trigger(self, base: Price, direction: Direction, toward: i64) -> Price {
        let sign = direction.sign() * toward;
        match self {
            Self::Price(price) => price,
            Self::Percent(percent) => {
                base.moved::<100>(sign * percent.units(), direction.closing_side().worse())
            }
            Self::Distance(distance) => Price::clamped(base.units() + sign * distance.units()),
        }
    }
}

/// An order's exits, which become prices at its first fill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExitPlan {
    #[serde(skip_serializing_if = "is_default")]
    pub stop_loss: Option<Level>,
    #[serde(skip_serializing_if = "is_default")]
    pub take_profit: Option<Level>,
    #[serde(skip_serializing_if = "is_default")]
    pub trailing_stop: Option<Level>,
    #[serde(skip_serializing_if = "is_default")]
    pub max_holding_minutes: Option<u32>,
}

impl ExitPlan {
    /// Replaces those of `exits` that this plan names. Levels count from `base`, a trailing stop
    /// starts at `last`, and holding time counts from `held_from`.
    #[inline(always)]
    pub(crate) fn over(
        &self,
        mut exits: Exits,
        direction: Direction,
        [base, last]: [Price; 2],
        held_from: Time,
    ) -> Exits {
        if let Some(level) = self.stop_loss {
            exits.stop_loss = Some(level.trigger(base, direction, -1));
        }
        if let Some(level) = self.take_profit {
            exits.take_profit = Some(level.trigger(base, direction, 1));
        }
        // Naming the same trailing stop again must not give back what it has locked in.
        if let Some(gap) = self.trailing_stop
            && exits.trailing_stop.is_none_or(|trail| trail.gap != gap)
        {
            exits.trailing_stop = Some(Trail { gap, best: last });
        }
        if let Some(minutes) = self.max_holding_minutes {
            let due = held_from + Interval::MINUTE.times(minutes.into());
            exits.time_stop = Some(due.min(Time::NEVER));
        }
        exits
    }
}

/// A stop that follows the best price, moving only when a bar closes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trail {
    pub gap: Level,
    pub best: Price,
}

impl Trail {
    #[inline]
    pub fn trigger(&self, direction: Direction) -> Price {
        self.gap.trigger(self.best, direction, -1)
    }
}

/// The exits in force on a position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exits {
    #[serde(skip_serializing_if = "is_default")]
    pub stop_loss: Option<Price>,
    #[serde(skip_serializing_if = "is_default")]
    pub take_profit: Option<Price>,
    #[serde(skip_serializing_if = "is_default")]
    pub trailing_stop: Option<Trail>,
    /// The position closes at the first open at or after this time.
    #[serde(skip_serializing_if = "is_default")]
    pub time_stop: Option<Time>,
}

impl Exits {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        matches!(
            self,
            Self { stop_loss: None, take_profit: None, trailing_stop: None, time_stop: None }
        )
    }

    /// The nearer of the fixed stop and the trailing stop.
    #[inline(always)]
    pub fn stop(&self, direction: Direction) -> Option<Price> {
        let Some(trail) = &self.trailing_stop else { return self.stop_loss };
        let trailing = trail.trigger(direction);
        Some(self.stop_loss.map_or(trailing, |fixed| direction.higher(fixed, trailing)))
    }
}
