//! The loops over bars, written so that they compile to vector instructions.

use bytemuck::{Pod, Zeroable};
use multiversion::multiversion;
use paperfloor_core::Price;

use crate::language::graph::{DRIFT, Math, Relation, difference};

/// How one number compares with another on 64 bars. Both bits are set where they are equal, and
/// neither where one is not ready.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Order {
    at_least: u64,
    at_most: u64,
}

/// A condition on 64 bars. Neither bit is set where it is not ready.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Truth {
    pub yes: u64,
    pub no: u64,
}

impl Truth {
    #[inline]
    pub fn negated(self) -> Self {
        Self { yes: self.no, no: self.yes }
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self { yes: self.yes & other.yes, no: self.no | other.no }
    }

    #[inline]
    pub fn or(self, other: Self) -> Self {
        Self { yes: self.yes | other.yes, no: self.no & other.no }
    }

    #[inline]
    pub fn at(words: &[Self], row: usize) -> Option<bool> {
        let (word, bit) = (words[row / 64], 1 << (row % 64));
        ((word.yes | word.no) & bit != 0).then_some(word.yes & bit != 0)
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn compare(relation: Relation, orders: &[Order], out: &mut [Truth]) {
    let Relation { above, below, equal } = relation;
    let [above, below, equal] = [above, below, equal].map(|holds| u64::from(holds).wrapping_neg());
    for (out, &Order { at_least, at_most }) in out.iter_mut().zip(orders) {
        let yes = at_least & (at_most & equal | !at_most & above) | at_most & !at_least & below;
        *out = Truth { yes, no: (at_least | at_most) ^ yes };
    }
}

/// A condition as it was `bars` earlier.
#[multiversion(targets("x86_64+avx2"))]
pub fn back(bars: usize, truths: &[Truth], out: &mut [Truth]) {
    let (before_first, out) = out.split_at_mut(truths.len().min(bars / 64));
    before_first.fill(Truth::default());
    let Some((first, out)) = out.split_first_mut() else { return };
    let joined = |near: u64, far: u64| near << (bars % 64) | far >> 1 >> (63 - bars % 64);
    *first = Truth { yes: joined(truths[0].yes, 0), no: joined(truths[0].no, 0) };
    // `yes` and `no` alternate, so each word's predecessor lies two back.
    let words: &[u64] = bytemuck::cast_slice(truths);
    for ((out, &near), &far) in bytemuck::cast_slice_mut(out).iter_mut().zip(&words[2..]).zip(words)
    {
        *out = joined(near, far);
    }
}

/// Nearly always all 64 pairs are plainly apart, and then their signs are the whole answer. The
/// bits are gathered in words as wide as the floats, which keeps them in vector lanes.
macro_rules! plainly {
    ($a:expr, $b:expr, $word:ty, $margin:expr) => {{
        let (mut below, mut apart) = (0_u64, <$word>::MAX);
        for first in (0..64).step_by(<$word>::BITS as usize) {
            let mut part: $word = 0;
            for bit in 0..<$word>::BITS as usize {
                let (a, b) = ($a[first + bit], $b[first + bit]);
                part |= <$word>::from(a < b).wrapping_neg() & 1 << bit;
                apart &= <$word>::from((a - b).abs() > $margin * a.abs()).wrapping_neg();
            }
            below |= u64::from(part) << first;
        }
        (apart != 0).then_some(Order { at_least: !below, at_most: below })
    }};
}

#[multiversion(targets("x86_64+avx2"))]
pub fn order(a: &[f64], b: &[f64], out: &mut [Order]) {
    let ((a_words, a_rest), (b_words, b_rest)) = (a.as_chunks::<64>(), b.as_chunks::<64>());
    for ((a, b), word) in a_words.iter().zip(b_words).zip(&mut *out) {
        *word = match plainly!(a, b, u64, 4.0 * DRIFT) {
            Some(order) => order,
            None => closely(a, b),
        };
    }
    if let Some(last) = out.get_mut(a_words.len()) {
        *last = closely(a_rest, b_rest);
    }
}

/// The same result as [`order`], from half the memory wherever rough copies settle it.
#[multiversion(targets("x86_64+avx2"))]
pub fn order_roughly(exact: [&[f64]; 2], rough: [&[f32]; 2], out: &mut [Order]) {
    let rows = exact[0].len();
    let mut words = rough[0].as_chunks::<64>().0.iter().zip(rough[1].as_chunks::<64>().0);
    for (first, out) in (0..).step_by(64).zip(out.chunks_mut(1)) {
        if let Some((a, b)) = words.next()
            && let Some(settled) = plainly!(a, b, u32, 2.0 * f32::EPSILON)
        {
            out[0] = settled;
        } else {
            let word = first..rows.min(first + 64);
            order(&exact[0][word.clone()], &exact[1][word], out);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn roughen(exact: &[f64], out: &mut [f32]) {
    out.iter_mut().zip(exact).for_each(|(out, &exact)| *out = exact as f32);
}

#[inline(always)]
fn closely(a: &[f64], b: &[f64]) -> Order {
    let mut order = Order::default();
    for (bit, (&a, &b)) in a.iter().zip(b).enumerate() {
        let gap = difference(a, b);
        order.at_least |= u64::from(gap >= 0.0) << bit;
        order.at_most |= u64::from(gap <= 0.0) << bit;
    }
    order
}

/// `yes` or `no` by a condition, for the rows from `first` on.
pub fn choose(truths: &[Truth], first: usize, [yes, no]: [&[f64]; 2], out: &mut [f64]) {
    for (((out, row), &yes), &no) in out.iter_mut().zip(first..).zip(yes).zip(no) {
        // An index, because a branch on a market's condition is a coin toss.
        let (truth, bit) = (truths[row / 64], row % 64);
        *out =
            [f64::NAN, yes, no, no][(truth.yes >> bit & 1 | (truth.no >> bit & 1) << 1) as usize];
    }
}

#[multiversion(targets("x86_64+avx2"))]
pub fn math(math: Math, a: &[f64], b: &[f64], out: &mut [f64]) {
    // One loop for each common operation, so that no loop branches on which it is.
    macro_rules! each {
        ($math:expr) => {
            for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
                *out = $math.apply(a, b);
            }
        };
    }
    match math {
        Math::Add => each!(Math::Add),
        Math::Subtract => each!(Math::Subtract),
        Math::Multiply => each!(Math::Multiply),
        Math::Divide => each!(Math::Divide),
        Math::Abs => each!(Math::Abs),
        rare => each!(rare),
    }
}

/// 2^52, whose mantissa holds a smaller whole number as it is.
const LOW: u64 = 0x4330_0000_0000_0000;

/// The same as `units as f64`, for which AVX2 has no instruction: each half of the integer is
/// placed in a float's mantissa, and one rounding joins them.
#[multiversion(targets("x86_64+avx2"))]
pub fn prices(prices: &[Price], out: &mut [f64]) {
    const HIGH: u64 = 0x4530_0000_8000_0000; // 2^84 + 2^63
    const BOTH: u64 = 0x4530_0000_8010_0000; // 2^84 + 2^63 + 2^52
    for (out, price) in out.iter_mut().zip(prices) {
        let units = price.units() as u64;
        let high = f64::from_bits((units >> 32) ^ HIGH) - f64::from_bits(BOTH);
        *out = high + f64::from_bits(units & 0xFFFF_FFFF | LOW);
    }
}

/// The mean of each run of `length` prices, of which there are as many as `out` holds. Says whether
/// every sum was below 2^52. The means are then TA-Lib's to the bit, without its wait for two float
/// additions and a division at each bar.
#[multiversion(targets("x86_64+avx2+fma"))]
pub fn mean_prices(prices: &[Price], length: usize, out: &mut [f64]) -> bool {
    let (first, later) = prices.split_at(length);
    let mut sum = first.iter().fold(0_i64, |sum, price| sum.saturating_add(price.units()));
    if sum >> 52 != 0 {
        return false;
    }
    let sums: &mut [i64] = bytemuck::cast_slice_mut(out);
    sums[0] = sum;
    for ((out, newest), oldest) in sums[1..].iter_mut().zip(later).zip(prices) {
        sum = sum.wrapping_add(newest.units() - oldest.units());
        *out = sum;
    }
    let (mut bits, count) = (0, length as f64);
    for out in sums {
        bits |= *out;
        let sum = f64::from_bits(*out as u64 | LOW) - f64::from_bits(LOW);
        // Corrected by its exact remainder, this is the rounded quotient: a whole number over a
        // small one never lies near the middle between two floats.
        let near = sum * count.recip();
        *out = near.mul_add(-count, sum).mul_add(count.recip(), near).to_bits() as i64;
    }
    bits >> 52 == 0
}

#[multiversion(targets("x86_64+avx2"))]
pub fn all_ready(values: &[f64]) -> bool {
    values.iter().fold(true, |ready, value| ready & value.is_finite())
}

/// Zeroes what a running sum leaves behind of inputs that have since left its window. `out` ends
/// where `input` does.
#[multiversion(targets("x86_64+avx2"))]
pub fn clear_residue(input: &[f64], out: &mut [f64]) {
    // The bits of sizes sort as the sizes do, and integers reduce in vector lanes.
    let size = |value: &f64| value.abs().to_bits() as i64;
    let noise = DRIFT * f64::from_bits(input.iter().map(size).fold(0, i64::max) as u64);
    if out.iter().fold(true, |clear, value| clear & (value.abs() >= noise)) {
        return;
    }
    let (before, beside) = input.split_at(input.len() - out.len());
    let mut largest = before.iter().fold(0.0, |largest, value| value.abs().max(largest));
    for (value, input) in out.iter_mut().zip(beside) {
        if input.abs() > largest {
            largest = input.abs();
        }
        if value.abs() < DRIFT * largest {
            *value = 0.0;
        }
    }
}
