//! What a trader can do at a venue, and what it then holds there.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Venue, VenueId, VenueRow, pool::Pair};
use crate::{MarketId, Money, Overflow, Quantity, Time, order::is_default};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    /// A pool's tokens by `quantity` or `amount`, or a collection's items by `quantity`.
    Buy,
    /// A `quantity` of tokens or items, or else all.
    Sell,
    /// A `quantity` of new items.
    Mint,
    /// An `amount` of cash, to a pool or a lending pool.
    ProvideLiquidity,
    /// A `quantity` of liquidity, or else all of it and its rewards.
    WithdrawLiquidity,
    ClaimRewards,
}

impl Verb {
    pub fn adds_risk(self) -> bool {
        matches!(self, Self::Buy | Self::Mint | Self::ProvideLiquidity)
    }
}

/// Build one as `VenueAction { amount, ..VenueAction::new(venue, verb) }`. It settles at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VenueAction {
    pub venue: VenueId,
    pub verb: Verb,
    #[serde(default, skip_serializing_if = "is_default")]
    pub quantity: Option<Quantity>,
    /// The most cash to spend, gas aside.
    #[serde(default, skip_serializing_if = "is_default")]
    pub amount: Option<Money>,
}

impl VenueAction {
    pub fn new(venue: VenueId, verb: Verb) -> Self {
        Self { venue, verb, quantity: None, amount: None }
    }
}

/// An action at a venue, as it was settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deal {
    pub time: Time,
    pub venue: VenueId,
    pub verb: Verb,
    /// Tokens, items, or units of liquidity. A lending pool's unit is 1 in cash.
    pub quantity: Quantity,
    /// The change in free cash, after `fee` and `gas`.
    pub cash: Money,
    /// The pool's fee, or royalty and market fee.
    pub fee: Money,
    pub gas: Money,
    /// With any `rewards`, and before `fee` and `gas`.
    pub realized_pnl: Money,
    /// The fee income or interest that was paid out.
    pub rewards: Money,
}

impl Deal {
    /// What limits count it as.
    pub fn notional(&self) -> Money {
        if self.verb.adds_risk() { -self.cash - self.gas } else { Money::ZERO }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lot {
    pub quantity: Quantity,
    /// What was paid for it, less fees.
    pub cost: Money,
}

/// What a wallet has at one venue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    pub venue: VenueId,
    /// The market that the venue follows, toward whose limits it counts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub market: Option<MarketId>,
    /// Tokens or items.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owned: Lot,
    #[serde(default, skip_serializing_if = "is_default")]
    pub liquidity: Lot,
    /// What went into a pool, against which impermanent loss is measured.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) provided: Pair,
    /// Unclaimed when the venue's index stood at `index`.
    pub(crate) rewards: Money,
    pub(crate) index: Quantity,
    /// The row on which the trader last dealt. What it did to its copy of the venue lasts until
    /// the next, so that splitting a deal saves no price impact.
    pub(crate) dealt_on: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) reserves: Pair,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) bought: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) sold: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) minted: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HoldingValue<'a> {
    pub holding: &'a Holding,
    /// Tokens and liquidity at the pool's price, or items at the net bid. Without `rewards`.
    pub value: Money,
    /// Fee income or interest that has not been claimed.
    pub rewards: Money,
    /// What the liquidity is worth less than the tokens and cash that went into it.
    pub impermanent_loss: Money,
    /// `value + rewards − cost`.
    pub unrealized_pnl: Money,
}

impl Holding {
    pub fn cost(&self) -> Money {
        self.owned.cost + self.liquidity.cost
    }

    pub fn is_empty(&self) -> bool {
        self.owned.quantity == Quantity::ZERO && self.liquidity.quantity == Quantity::ZERO
    }

    /// With its rewards brought up to `now`, and its copy of the venue up to `row`.
    pub(crate) fn caught_up(
        mut self,
        venue: &Venue,
        row: &VenueRow,
        now: Time,
    ) -> Result<Self, Overflow> {
        let dealer = venue.spec.terms.dealer();
        let (index, rewards) = dealer.earned(&self, venue, row, now)?;
        self.rewards += Money::checked(rewards).map_err(|_| Overflow)?;
        self.index = Quantity::from_units(index);
        if self.dealt_on != row.time {
            self.dealt_on = row.time;
            dealer.renew(&mut self, row)?;
        }
        Ok(self)
    }

    pub fn value(&self, venue: &Venue, now: Time) -> Result<HoldingValue<'_>, Overflow> {
        let row = venue.row(now).expect("a wallet holds only what it dealt in on an earlier row");
        let (value, impermanent_loss) = venue.spec.terms.dealer().worth(self, row)?;
        let rewards = self.caught_up(venue, row, now)?.rewards;
        let unrealized_pnl = value + rewards - self.cost();
        Ok(HoldingValue { holding: self, value, rewards, impermanent_loss, unrealized_pnl })
    }
}
