//! Fixed-point numbers with 8 decimal places.

use std::{
    fmt,
    iter::Sum,
    ops::{Add, AddAssign, Neg, Sub, SubAssign},
    str::FromStr,
};

use bytemuck::{Pod, Zeroable};

use crate::{Code, Fault, Problem, json_as_text};

/// Units in a whole.
pub const SCALE: i64 = 100_000_000;
const PLACES: i32 = 8;

const TOO_LARGE: Problem = Code::LIMIT_EXCEEDED
    .problem("The amounts are too large for exact arithmetic.", "Use a smaller size or price.");

/// A result that does not fit its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overflow;

impl From<Overflow> for Fault {
    #[cold]
    fn from(_: Overflow) -> Self {
        TOO_LARGE.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberError {
    Malformed,
    TooLarge,
    TooPrecise,
}

impl fmt::Display for NumberError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Malformed => "expected a decimal number, such as \"0.25\"",
            Self::TooLarge => "expected a smaller number",
            Self::TooPrecise => "expected at most 8 decimal places",
        })
    }
}

impl std::error::Error for NumberError {}

/// A decimal in units of 10^-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parsed {
    pub units: i128,
    /// Whether digits past the eighth place were rounded (half away from zero).
    pub rounded: bool,
}

/// Reads `-12.5`, `.5` or `2.854e-05` without passing through a float.
pub fn parse_units(text: &[u8]) -> Result<Parsed, NumberError> {
    let (negative, text) = match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    };
    let (mantissa, exponent) = match text.iter().position(|byte| matches!(byte, b'e' | b'E')) {
        Some(at) => (&text[..at], parse_exponent(&text[at + 1..])?),
        None => (text, 0),
    };
    let (whole, fraction) = match mantissa.iter().position(|&byte| byte == b'.') {
        Some(at) => (&mantissa[..at], &mantissa[at + 1..]),
        None => (mantissa, &[][..]),
    };
    let digits = || whole.iter().chain(fraction);
    if digits().next().is_none() || !digits().all(u8::is_ascii_digit) {
        return Err(NumberError::Malformed);
    }
    let kept = whole.len() as i64 + i64::from(exponent) + i64::from(PLACES);
    let (mut units, mut rounded, mut round_up) = (0_i128, false, false);
    for (place, &digit) in (0..).zip(digits()) {
        if place < kept {
            let shifted = units.checked_mul(10).and_then(|n| n.checked_add((digit - b'0').into()));
            units = shifted.ok_or(NumberError::TooLarge)?;
        } else {
            rounded |= digit != b'0';
            round_up |= place == kept && digit >= b'5';
        }
    }
    let zeros = kept - (whole.len() + fraction.len()) as i64;
    if zeros > 0 && units != 0 {
        let padded = 10_i128.checked_pow(zeros as u32).and_then(|by| units.checked_mul(by));
        units = padded.ok_or(NumberError::TooLarge)?;
    }
    units = units.checked_add(round_up.into()).ok_or(NumberError::TooLarge)?;
    Ok(Parsed { units: if negative { -units } else { units }, rounded })
}

fn parse_exponent(text: &[u8]) -> Result<i16, NumberError> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or(NumberError::Malformed)
}

/// `units as f64`, which is a library call, in a few instructions for all ordinary amounts.
#[inline(always)]
#[expect(clippy::float_arithmetic, reason = "for statistics, never for a ledger")]
pub fn float(units: i128) -> f64 {
    #[cold]
    #[inline(never)]
    fn wide(units: i128) -> f64 {
        units as f64
    }
    if let Ok(units) = i64::try_from(units) {
        return units as f64;
    }
    // Below 2^85 both parts are exact, so their sum is rounded once, as the cast is.
    match i32::try_from(units >> 54) {
        Ok(_) => (units >> 32) as i64 as f64 * 4_294_967_296.0 + f64::from(units as u32),
        Err(_) => wide(units),
    }
}

fn write_units(units: i128, out: &mut fmt::Formatter) -> fmt::Result {
    let (size, scale) = (units.unsigned_abs(), SCALE as u128);
    let (whole, mut fraction, mut places) = (size / scale, (size % scale) as u32, PLACES as usize);
    let sign = if units < 0 { "-" } else { "" };
    if fraction == 0 {
        return write!(out, "{sign}{whole}");
    }
    while fraction % 10 == 0 {
        fraction /= 10;
        places -= 1;
    }
    write!(out, "{sign}{whole}.{fraction:0places$}")
}

macro_rules! fixed_point {
    ($(#[$doc:meta])* $name:ident($units:ty), at most $largest:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name($units);

        impl $name {
            pub const ZERO: Self = Self(0);
            /// The largest value that input may hold.
            pub const LARGEST: Self = Self::whole($largest);

            #[inline]
            pub const fn from_units(units: $units) -> Self {
                Self(units)
            }

            #[inline]
            pub const fn whole(number: $units) -> Self {
                Self(number * SCALE as $units)
            }

            /// The value in units of 10^-8.
            #[inline]
            pub const fn units(self) -> $units {
                self.0
            }

            /// Takes units from outside, refusing a size past [`Self::LARGEST`].
            pub fn checked(units: i128) -> Result<Self, NumberError> {
                let fits = units.unsigned_abs() <= Self::LARGEST.0.unsigned_abs().into();
                fits.then_some(Self(units as $units)).ok_or(NumberError::TooLarge)
            }

            #[inline]
            pub fn plus(self, other: Self) -> Result<Self, Overflow> {
                self.0.checked_add(other.0).map(Self).ok_or(Overflow)
            }

            #[inline]
            pub fn minus(self, other: Self) -> Result<Self, Overflow> {
                self.0.checked_sub(other.0).map(Self).ok_or(Overflow)
            }

            /// For indicators and statistics; the result never returns to a ledger.
            #[inline]
            #[expect(clippy::float_arithmetic, reason = "the one way out to floats")]
            pub fn to_f64(self) -> f64 {
                float(self.0.into()) / SCALE as f64
            }
        }

        impl FromStr for $name {
            type Err = NumberError;

            fn from_str(text: &str) -> Result<Self, NumberError> {
                match parse_units(text.trim().as_bytes())? {
                    Parsed { rounded: true, .. } => Err(NumberError::TooPrecise),
                    Parsed { units, .. } => Self::checked(units),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                write_units(self.0.into(), out)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, out)
            }
        }

        json_as_text!($name);
    };
}

fixed_point! {
    /// Quote currency for one unit of an asset.
    Price(i64), at most 10_000_000_000
}
fixed_point! {
    /// An amount of an asset.
    Quantity(i128), at most 1_000_000_000_000_000_000
}
fixed_point! {
    /// An amount of the quote currency.
    Money(i128), at most 1_000_000_000_000_000_000
}
fixed_point! {
    /// A pure number: a fee rate, a percentage, a leverage.
    Rate(i64), at most 1_000_000
}

/// Amounts enter at no more than `LARGEST`, a trillionth of the range, so an overflow in a sum is
/// a bug and panics.
macro_rules! summable {
    ($name:ident) => {
        impl Add for $name {
            type Output = Self;

            #[inline]
            fn add(self, other: Self) -> Self {
                Self(self.0.strict_add(other.0))
            }
        }

        impl Sub for $name {
            type Output = Self;

            #[inline]
            fn sub(self, other: Self) -> Self {
                Self(self.0.strict_sub(other.0))
            }
        }

        impl Neg for $name {
            type Output = Self;

            #[inline]
            fn neg(self) -> Self {
                Self::ZERO - self
            }
        }

        impl AddAssign for $name {
            #[inline]
            fn add_assign(&mut self, other: Self) {
                *self = *self + other;
            }
        }

        impl SubAssign for $name {
            #[inline]
            fn sub_assign(&mut self, other: Self) {
                *self = *self - other;
            }
        }

        impl Sum for $name {
            fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
                parts.fold(Self::ZERO, Add::add)
            }
        }
    };
}

summable!(Quantity);
summable!(Money);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_read_exactly_and_written_plainly() {
        let cases = [
            ("0.30", Ok("0.3")),
            ("-12", Ok("-12")),
            (".5", Ok("0.5")),
            ("2.854e-05", Ok("0.00002854")),
            ("1E3", Ok("1000")),
            ("0E-16", Ok("0")),
            ("12345678901.12345678", Ok("12345678901.12345678")),
            ("0.000000001", Err(NumberError::TooPrecise)),
            ("1e400", Err(NumberError::TooLarge)),
            ("NaN", Err(NumberError::Malformed)),
            ("1.2.3", Err(NumberError::Malformed)),
            ("", Err(NumberError::Malformed)),
        ];
        for (text, expected) in cases {
            let read = text.parse::<Money>().map(|money| money.to_string());
            assert_eq!(read, expected.map(String::from), "{text}");
        }
    }

    #[test]
    fn the_quick_float_is_the_cast() {
        for shift in 0..127 {
            let size = (i128::MAX / 3 + 12_345) >> shift;
            for units in [size, -size, 1 << shift, -(1 << shift) - 1] {
                assert_eq!(float(units), units as f64, "{units}");
            }
        }
    }

    #[test]
    fn extra_places_round_half_away_from_zero() {
        for (text, units) in [("0.000000015", 2), ("-0.000000015", -2), ("1.4e-8", 1), ("5e-10", 0)]
        {
            assert_eq!(parse_units(text.as_bytes()), Ok(Parsed { units, rounded: true }), "{text}");
        }
    }

    #[test]
    fn a_json_number_keeps_digits_that_a_float_would_lose() {
        let money: Money = serde_json::from_str("12345678901.12345678").unwrap();
        assert_eq!(money.units(), 1_234_567_890_112_345_678);
    }
}
