//! Products and quotients of fixed-point numbers, each rounded once in a stated direction.

use std::{fmt, hint::cold_path, num::ParseIntError, str::FromStr};

use crate::{Money, Overflow, Price, Quantity, Rate, SCALE, json_as_text};

/// Toward minus infinity, or toward plus infinity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Round {
    Down,
    Up,
}

// Ordinary amounts are not negative and fit 64 bits, where a product needs no check and a division
// by a constant compiles to a multiplication. Each function tries that first, and falls back on
// `scaled`.

/// Marks a branch as the rare one, so that the others keep their values in registers.
#[inline(always)]
fn rarely<T>(value: T) -> T {
    cold_path();
    value
}

/// `a × b`.
#[inline(always)]
pub(crate) fn product(a: i128, b: i64) -> Result<i128, Overflow> {
    match (u64::try_from(a), u64::try_from(b)) {
        (Ok(a), Ok(b)) => Ok(i128::from(a) * i128::from(b)),
        _ => rarely(scaled(a, b.into(), 1, Round::Down)),
    }
}

/// `a ÷ divisor`, if `a` is not negative and that takes only a 64-bit division once powers of two
/// are shifted out.
#[inline(always)]
fn short_quotient(a: i128, divisor: i64, round: Round) -> Option<u64> {
    let (twos, divisor) = (divisor.trailing_zeros(), divisor as u64);
    let lift = if round == Round::Up { divisor - 1 } else { 0 };
    // One bit is left spare, for the lift.
    (a as u128 >> 63 >> twos == 0)
        .then(|| ((a as u128 + u128::from(lift)) >> twos) as u64 / (divisor >> twos))
}

/// The same for either sign, with no branch on it: the sign of a profit is a coin toss.
#[inline(always)]
fn signed_quotient(a: i128, divisor: i64, round: Round) -> Option<i64> {
    let up = i64::from(round == Round::Up);
    let a = a.wrapping_sub(up.into());
    // A negative number's floor is the complement of its complement's.
    let sign = a >> 127;
    let floor = short_quotient(a ^ sign, divisor, Round::Down)? as i64 ^ sign as i64;
    floor.checked_add(up)
}

/// `a ÷ 10^8`, for a result within the range of money and quantities.
#[inline(always)]
fn unscaled(a: i128, round: Round) -> Result<i128, Overflow> {
    match short_quotient(a, SCALE, round) {
        Some(units) => Ok(units.into()),
        None => bounded(rarely(scaled(a, 1, SCALE.into(), round))?),
    }
}

#[inline(always)]
fn bounded(units: i128) -> Result<i128, Overflow> {
    Money::checked(units).map(Money::units).map_err(|_| Overflow)
}

/// `a × b ÷ divisor` for a positive divisor, exact even where the product passes 128 bits.
#[inline(never)]
pub(crate) fn scaled(a: i128, b: i128, divisor: i128, round: Round) -> Result<i128, Overflow> {
    let divisor = u128::try_from(divisor).ok().filter(|&divisor| divisor > 0).ok_or(Overflow)?;
    let (size, rest) = match a.unsigned_abs().carrying_mul(b.unsigned_abs(), 0) {
        (low, 0) => (low / divisor, low % divisor),
        (low, high) if high < divisor => long_division(high, low, divisor),
        _ => return Err(Overflow),
    };
    let negative = (a < 0) != (b < 0);
    let away = rest > 0 && negative == (round == Round::Down);
    let size = i128::try_from(size.saturating_add(away.into())).map_err(|_| Overflow)?;
    Ok(if negative { -size } else { size })
}

/// The quotient and remainder of a 256-bit number, a bit at a time.
#[cold]
fn long_division(high: u128, low: u128, divisor: u128) -> (u128, u128) {
    (0..128).rev().fold((0, high), |(size, rest), bit| {
        let rest = rest << 1 | low >> bit & 1;
        (size << 1 | u128::from(rest >= divisor), rest % divisor)
    })
}

/// Price times quantity, unrounded: a number of 16 places. JSON carries its units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Value(pub(crate) i128);

impl Value {
    #[inline(always)]
    pub fn of(price: Price, quantity: Quantity) -> Result<Self, Overflow> {
        product(quantity.units(), price.units()).map(Self)
    }

    #[inline(always)]
    pub fn from_money(amount: Money) -> Result<Self, Overflow> {
        product(amount.units(), SCALE).map(Self)
    }

    #[inline(always)]
    pub fn plus(self, other: Self) -> Result<Self, Overflow> {
        self.0.checked_add(other.0).map(Self).ok_or(Overflow)
    }

    #[inline(always)]
    pub fn minus(self, other: Self) -> Result<Self, Overflow> {
        self.0.checked_sub(other.0).map(Self).ok_or(Overflow)
    }

    #[inline(always)]
    pub fn money(self, round: Round) -> Result<Money, Overflow> {
        unscaled(self.0, round).map(Money::from_units)
    }

    /// [`Self::money`], rounded down, for what is as often negative as not.
    #[inline(always)]
    pub(crate) fn gain(self) -> Result<Money, Overflow> {
        match signed_quotient(self.0, SCALE, Round::Down) {
            Some(units) => Ok(Money::from_units(units.into())),
            None => rarely(self.money(Round::Down)),
        }
    }

    /// In units of 10^-8, for statistics.
    #[inline(always)]
    #[expect(clippy::float_arithmetic, reason = "for statistics, never for a ledger")]
    pub fn float_units(self) -> f64 {
        crate::float(self.0) / SCALE as f64
    }

    /// A fee or a funding payment.
    #[inline(always)]
    pub fn times(self, rate: Rate, round: Round) -> Result<Money, Overflow> {
        let units = match short_quotient(self.0, SCALE, Round::Down) {
            // The rest is below 10^8, so the low words tell whether there is one.
            Some(whole) if whole.wrapping_mul(SCALE as u64) == self.0 as u64 => {
                unscaled(product(whole.into(), rate.units())?, round)?
            }
            _ => bounded(rarely(scaled(
                self.0,
                rate.units().into(),
                (SCALE * SCALE).into(),
                round,
            ))?)?,
        };
        Ok(Money::from_units(units))
    }

    /// The margin at a leverage, rounded up.
    #[inline(always)]
    pub fn margin(self, leverage: Rate) -> Result<Money, Overflow> {
        if leverage == Rate::whole(1) {
            return self.money(Round::Up);
        }
        let short = short_quotient(self.0, leverage.units(), Round::Up).map(i128::from);
        let long = || bounded(scaled(self.0, 1, leverage.units().into(), Round::Up)?);
        short.map_or_else(long, Ok).map(Money::from_units)
    }

    /// What this buys at a price, rounded down, and at most [`Quantity::LARGEST`].
    #[inline]
    pub fn quantity_at(self, price: Price) -> Result<Quantity, Overflow> {
        let units = scaled(self.0, 1, price.units().into(), Round::Down)?;
        Ok(Quantity::from_units(units).min(Quantity::LARGEST))
    }

    /// The average price of a quantity.
    #[inline]
    pub fn price_of(self, quantity: Quantity, round: Round) -> Result<Price, Overflow> {
        Price::checked(scaled(self.0, 1, quantity.units(), round)?).map_err(|_| Overflow)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl FromStr for Value {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        text.parse().map(Self)
    }
}

json_as_text!(Value);

/// The share of `units` that goes with `part` of `whole`.
#[inline(always)]
pub(crate) fn share(
    units: i128,
    part: Quantity,
    whole: Quantity,
    round: Round,
) -> Result<i128, Overflow> {
    if part == whole {
        Ok(units)
    } else {
        rarely(scaled(units, part.units(), whole.units(), round))
    }
}

impl Price {
    /// The nearest price that can be stored, from zero to [`Self::LARGEST`].
    #[inline(always)]
    pub(crate) fn clamped(units: i64) -> Self {
        Self::from_units(units.clamp(0, Self::LARGEST.units()))
    }

    /// This price moved by `change` in `PER`: 100 for percent, 10,000 for basis points.
    #[inline(always)]
    pub(crate) fn moved<const PER: i64>(self, change: i64, round: Round) -> Self {
        let (units, per) = (self.units(), PER * SCALE);
        let step = signed_quotient(i128::from(units) * i128::from(change), per, round);
        let step = step.unwrap_or_else(|| {
            cold_path();
            let step = scaled(units.into(), change.into(), per.into(), round).unwrap_or_default();
            step.clamp(i64::MIN.into(), i64::MAX.into()) as i64
        });
        Self::clamped(units.saturating_add(step))
    }
}

impl Quantity {
    /// A fraction of this quantity, rounded down.
    #[inline(always)]
    pub(crate) fn times(self, fraction: Rate) -> Result<Self, Overflow> {
        unscaled(product(self.units(), fraction.units())?, Round::Down).map(Self::from_units)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotients_round_toward_the_named_infinity() {
        for (a, down, up) in [(7, 1, 2), (-7, -2, -1), (12, 2, 2), (-12, -2, -2), (0, 0, 0)] {
            for (round, expected) in [(Round::Down, down), (Round::Up, up)] {
                assert_eq!(signed_quotient(a, 6, round), Some(expected));
                assert_eq!(short_quotient(a, 6, round), (a >= 0).then_some(expected as u64));
                assert_eq!(scaled(a, 1, 6, round), Ok(expected.into()));
            }
        }
    }

    #[test]
    fn short_and_long_paths_agree_at_every_size() {
        let sizes = (0..33).flat_map(|power| [-7, 1, 3].map(|digit| digit * 10_i128.pow(power)));
        let sizes = sizes.chain((60..76).flat_map(|power| [1 << power, -1 << power]));
        for units in sizes.flat_map(|units| [units - 1, units, units + 1]) {
            let long =
                |times, divisor, round| scaled(units, times, divisor, round).map(Money::from_units);
            for round in [Round::Down, Round::Up] {
                assert_eq!(Value(units).money(round), long(1, 10_i128.pow(8), round));
                for rate in [-45_001, 45_001] {
                    let fee = Value(units).times(Rate::from_units(rate), round);
                    assert_eq!(fee, long(rate.into(), 10_i128.pow(16), round));
                }
            }
            assert_eq!(Value(units).gain(), long(1, 10_i128.pow(8), Round::Down));
            assert_eq!(Value(units).margin(Rate::whole(3)), long(1, 300_000_000, Round::Up));
        }
    }

    #[test]
    fn a_product_past_128_bits_still_divides_exactly() {
        let ten = |power| 10_i128.pow(power);
        // 10^30 × 10^20 ÷ (3 × 10^25) is 25 threes and a third.
        let threes = ten(25) / 3;
        assert_eq!(scaled(ten(30), ten(20), 3 * ten(25), Round::Down), Ok(threes));
        assert_eq!(scaled(ten(30), ten(20), 3 * ten(25), Round::Up), Ok(threes + 1));
        assert_eq!(scaled(-ten(30), ten(20), 3 * ten(25), Round::Down), Ok(-threes - 1));
        assert_eq!(scaled(ten(30), ten(20), ten(11), Round::Down), Err(Overflow));
    }
}
