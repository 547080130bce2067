//! Deciding an action at a venue, or refusing it. Nothing here changes the wallet.

use super::checks::{SYMBOL_BARRED, within};
use crate::{
    Code, Deal, Fault, Holding, MarketId, Money, Price, Problem, Quantity, Rules, Time, Venue,
    VenueAction, VenueId, Verb, Wallet, venue::Draft,
};

const NO_SUCH_VENUE: Problem =
    Code::NOT_FOUND.problem("This floor has no such venue.", "See `venue list`.");
const NO_FRESH_ROW: Problem = Code::MARKET_DATA_STALE.problem(
    "The venue has no recent data, so it takes no new money.",
    "Wait until `venue list` shows it as fresh. What is held there can still be taken out.",
);
const NO_REWARDS: Problem = Code::INVALID_ARGUMENT
    .problem("There are no rewards to claim.", "Provide liquidity, and let the clock move.");
const NOT_ENOUGH_CASH: Problem = Code::INSUFFICIENT_MARGIN.problem(
    "The action and its gas cost more than is available.",
    "Keep `needed` within `available`, or free some cash.",
);

impl Wallet {
    /// What it has at each venue where it has anything.
    pub fn holdings(&self) -> impl Iterator<Item = &Holding> {
        self.holdings.iter().filter(|holding| !holding.is_empty())
    }

    pub fn holding(&self, venue: VenueId) -> Option<&Holding> {
        self.holdings().find(|holding| holding.venue == venue)
    }

    /// What an action would come to at `now`, leaving aside the law, limits and free cash.
    pub fn quote(&self, action: &VenueAction, now: Time, rules: Rules) -> Result<Deal, Fault> {
        Ok(self.draft(action, now, rules)?.0)
    }

    fn draft(
        &self,
        action: &VenueAction,
        now: Time,
        rules: Rules,
    ) -> Result<(Deal, Holding), Fault> {
        let &VenueAction { venue: id, verb, .. } = action;
        let venue = rules.venues.get(id.index()).ok_or_else(|| NO_SUCH_VENUE.at("venue"))?;
        let dealer = venue.spec.terms.dealer();
        action.check(dealer)?;
        let row = venue.row(now).filter(|_| !verb.adds_risk() || venue.is_fresh(now));
        let row = row.ok_or_else(|| NO_FRESH_ROW.at("venue"))?;
        let (gas, zero) = (venue.spec.gas, Money::ZERO);
        let (market, dealt_on) = (venue.spec.market, Time::NEVER);
        let fresh = Holding { venue: id, market, dealt_on, ..Holding::default() };
        let held = self.holdings.iter().find(|holding| holding.venue == id).unwrap_or(&fresh);
        let deal = Deal {
            time: now,
            venue: id,
            verb,
            quantity: Quantity::ZERO,
            cash: -gas,
            fee: zero,
            gas,
            realized_pnl: zero,
            rewards: zero,
        };
        let mut draft = Draft { action, row, deal, holding: held.caught_up(venue, row, now)? };
        match verb {
            Verb::ClaimRewards if draft.holding.rewards == zero => {
                return Err(NO_REWARDS.at("venue"));
            }
            Verb::ClaimRewards => draft.pay_out_rewards(),
            _ => dealer.deal(&mut draft)?,
        }
        if verb == Verb::WithdrawLiquidity && draft.holding.liquidity.quantity == Quantity::ZERO {
            draft.pay_out_rewards();
        }
        Ok((draft.deal, draft.holding))
    }

    pub(super) fn decide_deal(
        &self,
        action: &VenueAction,
        now: Time,
        rules: Rules,
        prices: impl Fn(MarketId) -> Option<Price>,
    ) -> Result<(Deal, Holding), Fault> {
        let (deal, holding) = self.draft(action, now, rules)?;
        let field = action.size_field();
        if action.verb.adds_risk() {
            self.check_deal(&deal, &rules.venues[action.venue.index()], field, rules, prices)?;
        }
        if self.available + deal.cash < Money::ZERO {
            let fault = NOT_ENOUGH_CASH.at(field).with("needed", -deal.cash);
            return Err(fault.with("available", self.available).with("gas", deal.gas));
        }
        Ok((deal, holding))
    }

    /// The law. A pool counts as the symbol that it follows, and any other venue as its own name.
    fn check_deal(
        &self,
        deal: &Deal,
        venue: &Venue,
        field: &str,
        rules: Rules,
        prices: impl Fn(MarketId) -> Option<Price>,
    ) -> Result<(), Fault> {
        let (law, notional, spec) = (rules.law, deal.notional(), venue.spec);
        let symbol = spec.market.map_or(&spec.name, |market| &rules.instrument(market).symbol);
        if let Some(allowed) = law.symbols.as_ref().filter(|allowed| !allowed.contains(symbol)) {
            return Err(SYMBOL_BARRED.at("venue").with("allowed", allowed));
        }
        let held = self.holding(deal.venue);
        if let Some(most) = law.max_open_positions.filter(|_| held.is_none()) {
            within("max_open_positions", self.open_count(rules) + 1, most as usize, "venue")?;
        }
        let here = match spec.market {
            Some(_) => self.exposure(&prices, |id| rules.instrument(id).symbol == *symbol)?,
            None => held.map_or(Money::ZERO, Holding::cost),
        };
        let limits = [
            ("max_order_notional", Money::ZERO, law.max_order_notional),
            ("max_symbol_notional", here, law.max_symbol_notional),
            ("max_total_notional", self.total_exposure(&prices)?, law.max_total_notional),
        ];
        limits.into_iter().try_for_each(|(name, held, limit)| {
            limit.map_or(Ok(()), |limit| within(name, held + notional, limit, field))
        })
    }
}
