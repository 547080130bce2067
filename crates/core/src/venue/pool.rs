//! A constant-product pool of one token against cash.
//!
//! Liquidity is counted as Uniswap counts it: at a price p, one unit is 1/√p tokens and √p in cash.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Holding, INDEX_ONE, ONE, Venue, VenueKind, VenueRow, VenueState, Verb, YEAR,
    dealer::{Dealer, Draft, Sizing, TOO_THIN},
    rest_of, rows_by,
};
use crate::{
    Fault, Interval, Money, Overflow, Price, Quantity, Rate, Round, Time,
    exact::{scaled, share},
};

/// A square root of 1.
const ROOT_ONE: i128 = 100_000_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pool {
    /// The share of what is paid in that a swap leaves to the providers.
    pub fee: Rate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct PoolState {
    /// Before the fee and price impact.
    pub price: Price,
    pub fee: Rate,
    pub token_reserve: Quantity,
    pub cash_reserve: Money,
    /// The last week's fee income as a yearly fraction, before impermanent loss.
    pub fee_yield: Rate,
}

/// Tokens and cash side by side: a pool's reserves, or a provider's part of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Pair {
    pub tokens: Quantity,
    pub cash: Money,
}

/// A swap's two legs, and the part of the cash that is its fee.
#[derive(Clone, Copy)]
struct Swap {
    tokens: Quantity,
    cash: Money,
    fee: Money,
}

fn root(price: Price) -> i128 {
    (i128::from(price.units()) * (ROOT_ONE * ROOT_ONE / ONE)).isqrt()
}

impl Pair {
    pub fn of_liquidity(units: Quantity, price: Price, round: Round) -> Result<Self, Overflow> {
        let root = root(price);
        Ok(Self {
            tokens: Quantity::from_units(scaled(units.units(), ROOT_ONE, root, round)?),
            cash: Money::from_units(scaled(units.units(), root, ROOT_ONE, round)?),
        })
    }

    pub fn reserves(row: &VenueRow) -> Result<Self, Overflow> {
        let cash = row.size.units() / 2;
        let tokens = scaled(cash, ONE, row.price.units().into(), Round::Down)?;
        Ok(Self { tokens: Quantity::from_units(tokens), cash: Money::from_units(cash) })
    }

    pub fn worth(self, price: Price) -> Result<Money, Overflow> {
        let tokens = scaled(self.tokens.units(), price.units().into(), ONE, Round::Down)?;
        self.cash.plus(Money::from_units(tokens))
    }
}

/// What `paid` takes out of a pool, where `kept` of each 10^8 is left after the fee.
fn taken_out(paid: i128, kept: i128, into: i128, out_of: i128) -> Result<i128, Overflow> {
    let paid = paid.checked_mul(kept).ok_or(Overflow)?;
    let after = into.checked_mul(ONE).and_then(|into| into.checked_add(paid)).ok_or(Overflow)?;
    scaled(paid, out_of, after, Round::Down)
}

impl Pool {
    fn spend(self, reserves: Pair, cash: Money) -> Result<Swap, Overflow> {
        let (into, out_of) = (reserves.cash.units(), reserves.tokens.units());
        let tokens = taken_out(cash.units(), rest_of(self.fee), into, out_of)?;
        self.bought(Quantity::from_units(tokens), cash)
    }

    /// Fails where the pool has too few tokens.
    fn buy(self, reserves: Pair, tokens: Quantity) -> Result<Swap, Overflow> {
        let left = (reserves.tokens - tokens).units().checked_mul(rest_of(self.fee));
        let wanted = tokens.units().checked_mul(ONE).ok_or(Overflow)?;
        let cash = scaled(reserves.cash.units(), wanted, left.ok_or(Overflow)?, Round::Up)?;
        self.bought(tokens, Money::checked(cash).map_err(|_| Overflow)?)
    }

    fn bought(self, tokens: Quantity, cash: Money) -> Result<Swap, Overflow> {
        let fee = scaled(cash.units(), self.fee.units().into(), ONE, Round::Up)?;
        Ok(Swap { tokens, cash, fee: Money::from_units(fee) })
    }

    fn sell(self, reserves: Pair, tokens: Quantity) -> Result<Swap, Overflow> {
        let out = |kept| {
            taken_out(tokens.units(), kept, reserves.tokens.units(), reserves.cash.units())
                .map(Money::from_units)
        };
        let cash = out(rest_of(self.fee))?;
        Ok(Swap { tokens, cash, fee: out(ONE)? - cash })
    }

    /// The most liquidity that `cash` pays for, once its tokens are bought from the pool.
    fn liquidity_for(self, reserves: Pair, price: Price, cash: Money) -> Quantity {
        let cost = |units| {
            let part = Pair::of_liquidity(Quantity::from_units(units), price, Round::Up)?;
            self.buy(reserves, part.tokens)?.cash.plus(part.cash)
        };
        let units = (0..Quantity::LARGEST.units().ilog2()).rev().fold(0, |units, bit| {
            let more = units | 1 << bit;
            if cost(more).is_ok_and(|cost| cost <= cash) { more } else { units }
        });
        Quantity::from_units(units)
    }

    /// A modelled pool, worth `depth` at the first of a market's closes. After each close
    /// arbitrageurs trade until the fee leaves them no profit, and others trade `daily_turnover`
    /// of its worth a day without moving it. Providers earn the fee on both.
    pub fn following(
        self,
        closes: impl Iterator<Item = (Time, Price)>,
        interval: Interval,
        depth: Money,
        daily_turnover: Rate,
    ) -> Result<Vec<VenueRow>, Overflow> {
        let (fee, kept) = (i128::from(self.fee.units()), rest_of(self.fee));
        let yearly = scaled(daily_turnover.units().into(), fee * 365, ONE, Round::Down)?;
        let mut rows = Vec::<VenueRow>::new();
        for (time, close) in closes {
            let (Some(first), Some(last)) = (rows.first(), rows.last()) else {
                let size = Quantity::from_units(depth.units());
                rows.push(VenueRow { time, price: close, size, ..VenueRow::default() });
                continue;
            };
            let least = scaled(close.units().into(), kept, ONE, Round::Up)?;
            let most = scaled(close.units().into(), ONE, kept, Round::Down)?;
            let price = Price::clamped(i128::from(last.price.units()).clamp(least, most) as i64);
            let (before, after) = (root(last.price), root(price));
            // What arbitrage put in for each unit of liquidity: cash, or tokens at the new price.
            let put_in = match after >= before {
                true => after - before,
                false => scaled(before - after, after, before, Round::Down)?,
            };
            let earned = scaled(put_in * (INDEX_ONE / ROOT_ONE), fee, kept, Round::Down)?
                + earned_over(interval, yearly, price)?;
            let size = scaled(first.size.units(), after, root(first.price), Round::Down)?;
            let (size, index) = (Quantity::from_units(size), last.index + earned);
            rows.push(VenueRow { time, price, size, index, ..VenueRow::default() });
        }
        Ok(rows)
    }

    /// A pool at these closes, with the depth and the fee yield that were last recorded by each.
    /// A record older than `max_age` yields nothing. The price goes on, since one that stood still
    /// while its market fell would be free insurance.
    pub fn recorded(
        closes: impl Iterator<Item = (Time, Price)>,
        interval: Interval,
        records: &[VenueRow],
        max_age: Interval,
    ) -> Result<Vec<VenueRow>, Overflow> {
        let (mut rows, mut index) = (Vec::new(), 0);
        for (time, price) in closes {
            let known = records[..rows_by(records, time)].last();
            if let Some(record) = known {
                let rate = if time < record.time + max_age { record.rate } else { Rate::ZERO };
                index += earned_over(interval, rate.units().into(), price)?;
                rows.push(VenueRow { time, price, rate, index, ..*record });
            }
        }
        Ok(rows)
    }
}

impl Dealer for Pool {
    fn kind(&self) -> VenueKind {
        VenueKind::Pool
    }

    fn state(&self, venue: &Venue, row: &VenueRow, _: Time) -> Result<VenueState, Overflow> {
        let known = venue.rows;
        let week = rows_by(known, Time::from_millis((row.time - Interval::WEEK).millis() - 1));
        let (first, reserves) = (&known[week], Pair::reserves(row)?);
        let share = scaled(row.index - first.index, ONE, unit_worth(row.price), Round::Down)?;
        let span = (row.time.millis() - first.time.millis()).max(1);
        let yearly = scaled(share, YEAR.millis().into(), span.into(), Round::Down)?;
        Ok(VenueState::Pool(PoolState {
            price: row.price,
            fee: self.fee,
            token_reserve: reserves.tokens,
            cash_reserve: reserves.cash,
            fee_yield: Rate::checked(yearly).unwrap_or(Rate::LARGEST),
        }))
    }

    fn sizing(&self, verb: Verb) -> Option<Sizing> {
        match verb {
            Verb::Buy => Some(Sizing::Either),
            Verb::Sell | Verb::WithdrawLiquidity => Some(Sizing::Quantity),
            Verb::ProvideLiquidity => Some(Sizing::Amount),
            Verb::ClaimRewards => Some(Sizing::Nothing),
            Verb::Mint => None,
        }
    }

    /// Liquidity goes in and out at the row's price, and only its tokens meet the trader's copy
    /// of the pool. So moving that copy first gains nothing.
    fn deal(&self, draft: &mut Draft) -> Result<(), Fault> {
        let (reserves, price) = (draft.holding.reserves, draft.row.price);
        let (quantity, amount) = (draft.action.quantity, draft.action.amount.unwrap_or_default());
        match draft.action.verb {
            Verb::Buy => {
                let most = Quantity::from_units(reserves.tokens.units() / 2);
                let swap = match quantity {
                    Some(tokens) if tokens > most => {
                        return Err(TOO_THIN.at("quantity").with("most", most));
                    }
                    Some(tokens) => self.buy(reserves, tokens)?,
                    None => self.spend(reserves, amount)?,
                };
                let Swap { tokens, cash, fee } = draft.take_tokens(swap);
                let cost = draft.pay(tokens, cash, fee)?;
                draft.holding.owned.add(tokens, cost);
            }
            Verb::Sell => {
                let given = draft.holding.owned.take(quantity)?;
                let swap = draft.sell_tokens(*self, given.quantity)?;
                draft.receive(given, swap.cash, swap.fee);
            }
            Verb::ProvideLiquidity => {
                let pooled =
                    Pair::of_liquidity(draft.holding.liquidity.quantity, price, Round::Up)?;
                let worth = pooled.worth(price)? + amount;
                draft.check_part(Quantity::from_units(worth.units()), draft.row.size)?;
                let units = self.liquidity_for(reserves, price, amount);
                let part = Pair::of_liquidity(units, price, Round::Up)?;
                let swap = draft.take_tokens(self.buy(reserves, part.tokens)?);
                let cost = draft.pay(units, swap.cash + part.cash, swap.fee)?;
                draft.holding.liquidity.add(units, cost);
                draft.holding.provided.tokens += part.tokens;
                draft.holding.provided.cash += part.cash;
            }
            Verb::WithdrawLiquidity => {
                let held = draft.holding.liquidity.quantity;
                let given = draft.holding.liquidity.take(quantity)?;
                let part = Pair::of_liquidity(given.quantity, price, Round::Down)?;
                let swap = draft.sell_tokens(*self, part.tokens)?;
                draft.receive(given, swap.cash + part.cash, swap.fee);
                let Pair { tokens, cash } = &mut draft.holding.provided;
                let part_of = |units| share(units, given.quantity, held, Round::Down);
                *tokens -= Quantity::from_units(part_of(tokens.units())?);
                *cash -= Money::from_units(part_of(cash.units())?);
            }
            Verb::Mint | Verb::ClaimRewards => unreachable!("neither is dealt by a pool"),
        }
        Ok(())
    }

    fn worth(&self, holding: &Holding, row: &VenueRow) -> Result<(Money, Money), Overflow> {
        let (owned, units) = (holding.owned.quantity, holding.liquidity.quantity);
        let pooled = Pair::of_liquidity(units, row.price, Round::Down)?.worth(row.price)?;
        let tokens = Pair { tokens: owned, cash: Money::ZERO }.worth(row.price)?;
        Ok((pooled + tokens, holding.provided.worth(row.price)? - pooled))
    }

    fn renew(&self, holding: &mut Holding, row: &VenueRow) -> Result<(), Overflow> {
        Pair::reserves(row).map(|reserves| holding.reserves = reserves)
    }
}

impl Draft<'_> {
    fn take_tokens(&mut self, swap: Swap) -> Swap {
        self.holding.reserves.tokens -= swap.tokens;
        self.holding.reserves.cash += swap.cash;
        swap
    }

    fn sell_tokens(&mut self, pool: Pool, tokens: Quantity) -> Result<Swap, Overflow> {
        let swap = pool.sell(self.holding.reserves, tokens)?;
        self.holding.reserves.tokens += swap.tokens;
        self.holding.reserves.cash -= swap.cash;
        Ok(swap)
    }
}

/// One unit of liquidity, in the units of the index.
fn unit_worth(price: Price) -> i128 {
    2 * root(price) * (INDEX_ONE / ROOT_ONE)
}

fn earned_over(interval: Interval, yearly: i128, price: Price) -> Result<i128, Overflow> {
    let (share, year) = (yearly * i128::from(interval.millis()), i128::from(YEAR.millis()));
    scaled(unit_worth(price), share, ONE * year, Round::Down)
}
