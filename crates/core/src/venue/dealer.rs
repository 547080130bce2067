//! What each kind of venue must say for itself, and the bookkeeping that all of them share.

use super::{
    Deal, Holding, INDEX_ONE, Lot, ONE, Venue, VenueAction, VenueKind, VenueRow, VenueState, Verb,
};
use crate::{
    Code, Fault, Money, Overflow, Problem, Quantity, Round, Time,
    costs::in_range,
    exact::{scaled, share},
};

/// A trader holds at most one part in this many of a venue: more would change what it pays.
const LARGEST_PART: i128 = 20;

const NOT_DONE_HERE: Problem = Code::INVALID_ARGUMENT.problem(
    "This kind of venue does not take this action.",
    "Pools take all but mint; lending pools provide, withdraw and claim; collections the rest.",
);
const SIZE_REQUIRED: Problem =
    Code::AGENT_SIZING_REQUIRED.problem("The action has no size.", "Give this field.");
const SIZE_UNUSED: Problem = Code::INVALID_ARGUMENT.problem(
    "The action does not take this size here.",
    "Leave it out. Buying from a pool takes `amount` or `quantity`, and items go by `quantity`.",
);
const WHOLE_ITEMS: Problem =
    Code::INVALID_ARGUMENT.problem("Items cannot be split.", "Give a whole number.");
const TOO_SMALL: Problem =
    Code::INVALID_ARGUMENT.problem("The amount is too small to buy anything.", "Give more.");
const MORE_THAN_HELD: Problem = Code::INVALID_ARGUMENT.problem(
    "The wallet does not hold that much at this venue.",
    "Give at most `held`; see `holdings` in `account show`.",
);
pub(super) const TOO_THIN: Problem = Code::INVALID_ARGUMENT.problem(
    "The venue cannot take so much now.",
    "Give at most `most`, or wait for the venue's next price.",
);
const TOO_LARGE_A_PART: Problem = Code::INVALID_ARGUMENT.problem(
    "The wallet would hold more than a twentieth of the venue.",
    "Keep the whole holding within `most`: a larger one would change what the venue pays.",
);

/// The rules of one kind of venue. `row` is always the last that is known.
pub(crate) trait Dealer {
    fn kind(&self) -> VenueKind;

    /// `venue` ends at `now`.
    fn state(&self, venue: &Venue, row: &VenueRow, now: Time) -> Result<VenueState, Overflow>;

    /// `None` for a verb that it does not take.
    fn sizing(&self, verb: Verb) -> Option<Sizing>;

    /// Any verb that it takes but a claim, which is the same everywhere.
    fn deal(&self, draft: &mut Draft) -> Result<(), Fault>;

    /// A holding's value without its rewards, and its impermanent loss.
    fn worth(&self, holding: &Holding, row: &VenueRow) -> Result<(Money, Money), Overflow>;

    /// The index at `now`, and the rewards that the holding has earned since its own.
    fn earned(
        &self,
        holding: &Holding,
        _: &Venue,
        row: &VenueRow,
        _: Time,
    ) -> Result<(i128, i128), Overflow> {
        let (units, rise) = (holding.liquidity.quantity.units(), row.index - holding.index.units());
        Ok((row.index, scaled(units, rise, INDEX_ONE, Round::Down)?))
    }

    /// Gives a trader a fresh copy of the venue, as each new row does.
    fn renew(&self, _: &mut Holding, _: &VenueRow) -> Result<(), Overflow> {
        Ok(())
    }
}

/// How an action's size is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sizing {
    Quantity,
    /// A whole quantity.
    Items,
    Amount,
    Either,
    Nothing,
}

impl Lot {
    pub(super) fn add(&mut self, quantity: Quantity, cost: Money) {
        (self.quantity, self.cost) = (self.quantity + quantity, self.cost + cost);
    }

    /// Takes `quantity` out, or else all.
    pub(super) fn take(&mut self, quantity: Option<Quantity>) -> Result<Self, Fault> {
        let (held, quantity) = (self.quantity, quantity.unwrap_or(self.quantity));
        if held == Quantity::ZERO || quantity > held {
            return Err(MORE_THAN_HELD.at("quantity").with("held", held));
        }
        let cost = Money::from_units(share(self.cost.units(), quantity, held, Round::Up)?);
        self.add(-quantity, -cost);
        Ok(Self { quantity, cost })
    }
}

impl VenueAction {
    /// The field that gives its size.
    pub(crate) fn size_field(&self) -> &'static str {
        if self.amount.is_some() { "amount" } else { "quantity" }
    }

    pub(crate) fn check(&self, dealer: &dyn Dealer) -> Result<(), Fault> {
        let sizing = dealer.sizing(self.verb);
        let sizing = sizing.ok_or_else(|| NOT_DONE_HERE.at("venue").with("kind", dealer.kind()))?;
        let (by_quantity, by_amount) = match sizing {
            Sizing::Either => (self.amount.is_none(), self.quantity.is_none()),
            Sizing::Quantity | Sizing::Items => (true, false),
            Sizing::Amount => (false, true),
            Sizing::Nothing => (false, false),
        };
        match (self.quantity, self.amount) {
            (_, Some(_)) if !by_amount => Err(SIZE_UNUSED.at("amount")),
            (Some(_), _) if !by_quantity => Err(SIZE_UNUSED.at("quantity")),
            (None, None) if self.verb.adds_risk() => {
                Err(SIZE_REQUIRED.at(if by_amount { "amount" } else { "quantity" }))
            }
            (Some(count), _) if sizing == Sizing::Items && count.units() % ONE != 0 => {
                Err(WHOLE_ITEMS.at("quantity"))
            }
            (Some(size), _) => {
                in_range("quantity", size, Quantity::from_units(1), Quantity::LARGEST)
            }
            (_, Some(size)) => in_range("amount", size, Money::from_units(1), Money::LARGEST),
            (None, None) => Ok(()),
        }
    }
}

/// A deal and the holding after it, while they are worked out.
pub(crate) struct Draft<'a> {
    pub action: &'a VenueAction,
    pub row: &'a VenueRow,
    pub deal: Deal,
    pub holding: Holding,
}

impl Draft<'_> {
    /// Books a purchase, and returns what it cost less its fee.
    pub(super) fn pay(
        &mut self,
        quantity: Quantity,
        cash: Money,
        fee: Money,
    ) -> Result<Money, Fault> {
        if quantity == Quantity::ZERO {
            return Err(TOO_SMALL.at("amount"));
        }
        (self.deal.quantity, self.deal.fee) = (quantity, fee);
        self.deal.cash -= cash;
        Ok(cash - fee)
    }

    pub(super) fn receive(&mut self, given: Lot, cash: Money, fee: Money) {
        (self.deal.quantity, self.deal.fee) = (given.quantity, fee);
        self.deal.cash += cash;
        self.deal.realized_pnl += cash + fee - given.cost;
    }

    pub fn pay_out_rewards(&mut self) {
        let rewards = std::mem::take(&mut self.holding.rewards);
        self.deal.rewards = rewards;
        self.deal.cash += rewards;
        self.deal.realized_pnl += rewards;
    }

    pub(super) fn check_part(&self, held: Quantity, whole: Quantity) -> Result<(), Fault> {
        let most = Quantity::from_units(whole.units() / LARGEST_PART);
        let fault = || TOO_LARGE_A_PART.at(self.action.size_field()).with("most", most);
        if held > most { Err(fault()) } else { Ok(()) }
    }
}
