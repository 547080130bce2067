//! Which of a stock's actions its prices were already adjusted for, as the prices show it.

use paperfloor_core::Price;

/// A smaller split cannot be told from a day's move.
const SMALLEST_VISIBLE_SPLIT: f64 = 1.2;
/// The closes before a dividend by which its bars are judged.
const CLOSES_JUDGED: usize = 20;
/// No exchange's tick is finer than this many significant digits.
const TRADED_DIGITS: f64 = 6.0;
/// Yahoo's prices have passed through 32-bit floats.
const FLOAT_ERROR: f64 = 1.2e-7;

/// Whether the close at `row` fell from the one before as a split makes it. `None` where that
/// cannot be told.
pub(crate) fn jumps(closes: &[Price], row: usize, ratio: f64) -> Option<bool> {
    let (before, after) = (closes.get(row.checked_sub(1)?)?, closes.get(row)?);
    let (size, fall) = (libm::log(ratio), libm::log(before.to_f64() / after.to_f64()));
    let visible = size.abs() >= libm::log(SMALLEST_VISIBLE_SPLIT);
    visible.then(|| (fall - size).abs() < size.abs() / 2.0)
}

/// Whether the last of these closes, times `scale`, lie on an exchange's ticks. Taking a dividend
/// out leaves them with endless decimals.
pub(crate) fn look_traded(closes: &[Price], scale: f64) -> bool {
    let judged = &closes[closes.len().saturating_sub(CLOSES_JUDGED)..];
    let on_a_tick = |close: &&Price| {
        let price = close.to_f64() * scale;
        let tick = libm::pow(10.0, libm::log10(price).floor() + 1.0 - TRADED_DIGITS);
        (price - (price / tick).round() * tick).abs() <= price * FLOAT_ERROR + 1e-8 * scale
    };
    judged.iter().filter(on_a_tick).count() * 5 >= judged.len() * 4
}
