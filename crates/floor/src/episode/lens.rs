//! Shifting and rescaling one market's rows.
//!
//! Scaling alone would hide nothing. Real prices and volumes are multiples of a known tick and
//! step, so the smallest differences between masked ones would give the scale, and the real price.

use paperfloor_core::{BarColumns, Bars, FundingEvent, Interval, Price, Quantity, SCALE, Time};
use paperfloor_data::SeriesKind;
use paperfloor_traders::scrambled;

use super::{Cut, Disguise};

pub(super) const TICK: Price = Price::from_units(10_000);
pub(super) const STEP: Quantity = Quantity::from_units(100_000);
/// A price is blurred by half of at most this share of the starting price.
const WIDEST_BLUR: i64 = 2000;
/// Of a float's 52 bits, so that prices lie 0.003% to 0.006% apart and finer ticks vanish. Any
/// coarser, and rounding would rival the cost of a trade.
const PRICE_BITS: u32 = 14;
/// An open that is within this share of the close before becomes that close. Such a gap is mostly
/// one tick, and even rounded, the mean of many would tell it.
const WIDEST_CLOSED_GAP: i64 = 20_000;
/// An amount is blurred by half of this share, in case its real step is not known.
const AMOUNT_BLUR: f64 = 0.01;

pub(super) struct Lens {
    shift: Interval,
    price: f64,
    turnover: f64,
    /// The spacing of the real prices, in their own units, and of the real volumes.
    grid: i64,
    step: f64,
    key: u64,
}

impl Lens {
    /// It learns only from the bars before `start`, so that no later one shows in an earlier.
    pub fn new(cut: &Cut, disguise: &Disguise, (start, shift): (Time, Interval), key: u64) -> Self {
        let warm_up = cut.bars.view().known_at(start);
        let (grid, step) = match warm_up.is_empty() {
            true => (cut.instrument.tick_size, cut.instrument.step_size),
            false => (paperfloor_data::price_grid(warm_up), finest_place(warm_up)),
        };
        Self {
            shift,
            price: disguise.masked_price.to_f64() / disguise.real_price.to_f64(),
            turnover: disguise.turnover_factor.to_f64(),
            grid: grid.units().min(disguise.real_price.units() / WIDEST_BLUR).max(1),
            step: step.to_f64(),
            key,
        }
    }

    pub fn change(&self, cut: &mut Cut) {
        cut.finer.iter_mut().chain([&mut cut.bars]).for_each(close_small_gaps);
        let optional = [&mut cut.finer, &mut cut.marks, &mut cut.funding_marks];
        optional.into_iter().flatten().chain([&mut cut.bars]).for_each(|bars| self.bars(bars));
        for event in &mut cut.funding {
            let mark = event.mark().map(|mark| self.price(mark));
            *event = FundingEvent::new(event.time + self.shift, event.rate, mark);
        }
        for (kind, readings) in &mut cut.readings {
            for reading in readings {
                reading.value = match kind {
                    SeriesKind::OpenInterest => self.amount(reading.value, reading.time.next()),
                    SeriesKind::OpenInterestValue => {
                        on_step(reading.value.to_f64() * self.turnover)
                    }
                    _ => reading.value,
                };
                reading.time = reading.time + self.shift;
                reading.known_at = reading.known_at + self.shift;
            }
        }
    }

    fn bars(&self, bars: &mut BarColumns) {
        for (volume, &time) in bars.volume.iter_mut().flatten().zip(&bars.time) {
            *volume = self.amount(*volume, time);
        }
        bars.time.iter_mut().for_each(|time| *time = *time + self.shift);
        let prices = [&mut bars.open, &mut bars.high, &mut bars.low, &mut bars.close];
        prices.into_iter().flatten().for_each(|price| *price = self.price(*price));
    }

    /// Each real level moves by up to half a spacing, and is then rounded. Equal prices stay equal,
    /// and no two change places.
    fn price(&self, real: Price) -> Price {
        let (level, past) = (real.units() / self.grid, real.units() % self.grid);
        let mut blur = self.wobble(level) * (self.grid - past) as f64;
        if past > 0 {
            blur += self.wobble(level + 1) * past as f64;
        }
        let ticks = (real.units() as f64 + blur) * self.price / TICK.units() as f64;
        let dropped = 1 << (52 - PRICE_BITS);
        let ticks = f64::from_bits((ticks.to_bits() + dropped / 2) & !(dropped - 1)) + 0.5;
        let most = Price::LARGEST.units() / TICK.units();
        Price::from_units((ticks as i64).clamp(1, most) * TICK.units())
    }

    /// Each loses a random part of one step, which spreads the lattice out evenly, down to zero.
    fn amount(&self, real: Quantity, time: Time) -> Quantity {
        let (real, lot) = (real.to_f64(), !(2 * time.millis()));
        let spread = real - self.step.min(real) * (0.5 + self.wobble(lot));
        on_step(spread * (1.0 + AMOUNT_BLUR * self.wobble(lot - 1)) * self.turnover / self.price)
    }

    /// From −0.5 to 0.5.
    fn wobble(&self, lot: i64) -> f64 {
        let bits =
            scrambled(self.key.wrapping_add((lot as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        f64::from((bits >> 32) as u32) / 4_294_967_296.0 - 0.5
    }
}

fn close_small_gaps(bars: &mut BarColumns) {
    for row in 1..bars.time.len() {
        let before = bars.close[row - 1];
        if (bars.open[row].units() - before.units()).abs() <= before.units() / WIDEST_CLOSED_GAP {
            bars.open[row] = before;
            bars.high[row] = bars.high[row].max(before);
            bars.low[row] = bars.low[row].min(before);
        }
    }
}

/// The finest decimal place in the volumes, from 1 down.
fn finest_place(bars: Bars) -> Quantity {
    let mut place = i128::from(SCALE);
    for volume in bars.volume.into_iter().flatten() {
        while volume.units() % place != 0 {
            place /= 10;
        }
    }
    Quantity::from_units(place)
}

fn on_step(amount: f64) -> Quantity {
    Quantity::from_units(i128::from((amount / STEP.to_f64() + 0.5) as i64) * STEP.units())
}
