//! A pool that lends out cash, and pays interest that compounds.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Holding, INDEX_ONE, ONE, Venue, VenueKind, VenueRow, VenueState, Verb, YEAR,
    dealer::{Dealer, Draft, Sizing},
    rest_of,
};
use crate::{
    Fault, Interval, Money, Overflow, Quantity, Rate, Round, SCALE, Time, costs::in_range,
    exact::scaled,
};

/// Yearly rates as fractions, by the share of the pool that is lent out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RateCurve {
    /// What borrowers pay when nothing is lent. Default 0.
    pub base_rate: Rate,
    /// What is added on the way up to the optimal utilisation. Default 0.04.
    pub slope1: Rate,
    /// What is added from there up to full utilisation. Default 0.6.
    pub slope2: Rate,
    /// Default 0.8.
    pub optimal_utilisation: Rate,
    /// The share of interest that the pool keeps. Default 0.1.
    pub reserve_factor: Rate,
}

impl Default for RateCurve {
    fn default() -> Self {
        let percent = |count: i64| Rate::from_units(count * SCALE / 100);
        Self {
            base_rate: Rate::ZERO,
            slope1: percent(4),
            slope2: percent(60),
            optimal_utilisation: percent(80),
            reserve_factor: percent(10),
        }
    }
}

impl RateCurve {
    /// Field paths are relative: put a fault [`within`](Fault::within) its argument.
    pub fn validate(&self) -> Result<(), Fault> {
        let (least, most) = (Rate::from_units(1), Rate::from_units(SCALE - 1));
        in_range("base_rate", self.base_rate, Rate::ZERO, Rate::whole(1))?;
        in_range("slope1", self.slope1, Rate::ZERO, Rate::whole(1))?;
        in_range("slope2", self.slope2, Rate::ZERO, Rate::whole(3))?;
        in_range("optimal_utilisation", self.optimal_utilisation, least, most)?;
        in_range("reserve_factor", self.reserve_factor, Rate::ZERO, Rate::whole(1))
    }

    /// For a valid curve, and a utilisation from 0 to 1.
    pub fn borrow_rate(&self, utilisation: Rate) -> Rate {
        let (used, optimal) = (utilisation.units(), self.optimal_utilisation.units());
        let gentle = self.slope1.units() * used.min(optimal) / optimal;
        let steep = self.slope2.units() * (used - optimal).max(0) / (SCALE - optimal);
        Rate::from_units(self.base_rate.units() + gentle + steep)
    }

    pub fn supply_rate(&self, utilisation: Rate) -> Rate {
        let paid = i128::from(self.borrow_rate(utilisation).units() * utilisation.units());
        Rate::from_units((paid * rest_of(self.reserve_factor) / (ONE * ONE)) as i64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct LendingState {
    /// What a lender earns now, as a yearly fraction.
    pub supply_rate: Rate,
    /// The share that is lent out, where it is known.
    pub utilisation: Option<Rate>,
    /// All that others have supplied, where it is known.
    pub supplied: Option<Money>,
}

pub(super) struct Lending;

impl Dealer for Lending {
    fn kind(&self) -> VenueKind {
        VenueKind::Lending
    }

    fn state(&self, venue: &Venue, row: &VenueRow, now: Time) -> Result<VenueState, Overflow> {
        Ok(VenueState::Lending(LendingState {
            supply_rate: if venue.is_fresh(now) { row.rate } else { Rate::ZERO },
            utilisation: Some(row.utilisation).filter(|used| *used > Rate::ZERO),
            supplied: Some(Money::from_units(row.size.units())).filter(|all| *all > Money::ZERO),
        }))
    }

    fn sizing(&self, verb: Verb) -> Option<Sizing> {
        match verb {
            Verb::ProvideLiquidity => Some(Sizing::Amount),
            Verb::WithdrawLiquidity => Some(Sizing::Quantity),
            Verb::ClaimRewards => Some(Sizing::Nothing),
            Verb::Buy | Verb::Sell | Verb::Mint => None,
        }
    }

    fn deal(&self, draft: &mut Draft) -> Result<(), Fault> {
        let Some(amount) = draft.action.amount else {
            let given = draft.holding.liquidity.take(draft.action.quantity)?;
            draft.receive(given, given.cost, Money::ZERO);
            return Ok(());
        };
        let units = Quantity::from_units(amount.units());
        if draft.row.size > Quantity::ZERO {
            draft.check_part(draft.holding.liquidity.quantity + units, draft.row.size)?;
        }
        let cost = draft.pay(units, amount, Money::ZERO)?;
        draft.holding.liquidity.add(units, cost);
        Ok(())
    }

    fn worth(&self, holding: &Holding, _: &VenueRow) -> Result<(Money, Money), Overflow> {
        Ok((Money::from_units(holding.liquidity.quantity.units()), Money::ZERO))
    }

    /// Unclaimed interest earns interest too.
    fn earned(
        &self,
        holding: &Holding,
        venue: &Venue,
        row: &VenueRow,
        now: Time,
    ) -> Result<(i128, i128), Overflow> {
        let (index, from) = (grown(row, now, venue.spec.max_age)?, holding.index.units());
        let earning = holding.liquidity.quantity.units() + holding.rewards.units();
        Ok((index, scaled(earning, index - from, from.max(1), Round::Down)?))
    }
}

/// The row's index at a later time. Its rate holds for `max_age`, and then nothing is paid.
fn grown(row: &VenueRow, now: Time, max_age: Interval) -> Result<i128, Overflow> {
    let millis = i128::from((now.millis() - row.time.millis()).min(max_age.millis()));
    let year = i128::from(YEAR.millis()) * ONE;
    let interest = scaled(row.index, i128::from(row.rate.units()) * millis, year, Round::Down)?;
    row.index.checked_add(interest).ok_or(Overflow)
}

/// Gives rates their index. Each is paid from its own time on, so none is used before it is known.
pub fn lending_rows(rates: &[VenueRow], max_age: Interval) -> Result<Vec<VenueRow>, Overflow> {
    let mut rows = Vec::with_capacity(rates.len());
    for rate in rates {
        let index = rows.last().map_or(Ok(INDEX_ONE), |last| grown(last, rate.time, max_age))?;
        rows.push(VenueRow { index, ..*rate });
    }
    Ok(rows)
}
