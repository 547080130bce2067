//! Equity at every bar close, without visiting most of them.
//!
//! Between two fills, equity follows from the closes alone. A block's lowest and highest close
//! bound it, and a block is read only if it could hold a new peak or a deeper fall.

use std::ops::Range;

use paperfloor_core::{
    Direction, MarketId, Money, Position, Price, Quantity, SCALE, Time, Value, float,
};

use crate::{
    statistics,
    timeline::{BLOCK, Timeline},
};

/// Stretches that are measured together; their number bounds memory, and they stay in cache.
const BATCH: usize = 512;

/// A position as a line in its market's price. Money is in units of 10^-8.
#[derive(Clone, Copy, Debug)]
pub struct Holding {
    pub market: MarketId,
    /// In wholes; negative for a short, like `cost`.
    pub quantity: f64,
    pub cost: f64,
    /// Margin is isolated, so a loss stops here.
    pub worst: f64,
}

/// As much of a position as its equity depends on.
#[derive(Clone, Copy)]
pub struct Stake {
    market: MarketId,
    side: Direction,
    quantity: Quantity,
    cost: Value,
    margin: Money,
}

impl Stake {
    #[inline(always)]
    pub fn of(&Position { market, side, quantity, cost, margin, .. }: &Position) -> Self {
        Self { market, side, quantity, cost, margin }
    }
}

impl Holding {
    #[inline(always)]
    fn of(position: Stake) -> Self {
        let sign = position.side.sign() as f64;
        Self {
            market: position.market,
            quantity: sign * float(position.quantity.units()) / SCALE as f64,
            cost: sign * position.cost.float_units(),
            worst: -float(position.margin.units()),
        }
    }

    #[inline(always)]
    fn profit(&self, price: Price) -> f64 {
        let profit = self.quantity * price.units() as f64 - self.cost;
        if profit > self.worst { profit } else { self.worst }
    }
}

/// Rows over which the wallet did not change.
struct Stretch {
    rows: Range<usize>,
    balance: f64,
    holdings: Range<usize>,
}

/// The deepest fall from a peak so far. A place is a count of rows, so 0 is the start.
#[derive(Clone, Copy, Debug)]
pub struct Drawdown {
    /// A fraction of the peak.
    pub depth: f64,
    /// Where the deepest fall began and ended.
    pub places: [usize; 2],
    peak: f64,
    peak_place: usize,
}

impl Drawdown {
    #[inline(always)]
    fn unmoved_by(&self, low: f64, high: f64) -> bool {
        high <= self.peak && self.peak - low <= self.peak * self.depth
    }

    #[inline(always)]
    fn see(&mut self, row: usize, equity: f64) {
        if equity > self.peak {
            (self.peak, self.peak_place) = (equity, row + 1);
        } else if !self.unmoved_by(equity, equity) {
            self.depth = (self.peak - equity) / self.peak;
            self.places = [self.peak_place, row + 1];
        }
    }
}

/// What is kept of a wallet's equity. Money is in units of 10^-8.
pub struct Equity {
    pub start: f64,
    /// At each of the timeline's day ends.
    pub daily: Vec<f64>,
    pub drawdown: Drawdown,
    /// Closes at which a position was open.
    pub exposed_rows: usize,
    /// By place: the rows that were asked for, and both ends of the deepest fall.
    pub curve: Vec<(usize, f64)>,
}

impl Equity {
    pub fn returns(&self) -> Vec<f64> {
        statistics::returns(self.start, &self.daily)
    }
}

pub struct Meter<'a> {
    timeline: &'a Timeline<'a>,
    stretches: Vec<Stretch>,
    holdings: Vec<Holding>,
    next_row: usize,
    /// Falling, so that the next is the last.
    curve_rows: Vec<usize>,
    /// Equity at both ends of the deepest fall.
    fall: [f64; 2],
    equity: Equity,
}

impl<'a> Meter<'a> {
    /// The curve gets up to `points` evenly spaced closes, of which the last is the final one.
    pub fn new(timeline: &'a Timeline<'a>, cash: f64, points: usize) -> Self {
        let (rows, points) = (timeline.rows(), points.min(timeline.rows()));
        let drawdown = Drawdown { depth: 0.0, places: [0; 2], peak: cash, peak_place: 0 };
        let daily = Vec::with_capacity(timeline.day_ends.len());
        Self {
            timeline,
            stretches: Vec::with_capacity(BATCH),
            holdings: Vec::with_capacity(BATCH),
            next_row: 0,
            curve_rows: (1..=points).rev().map(|point| point * rows / points - 1).collect(),
            fall: [cash; 2],
            equity: Equity { start: cash, daily, drawdown, exposed_rows: 0, curve: Vec::new() },
        }
    }

    /// The wallet stood as it is from the last call's `until` to just before this one.
    #[inline(always)]
    pub fn held(&mut self, until: Time, balance: Money, stakes: impl Iterator<Item = Stake>) {
        let end = self.timeline.rows_closed_before(self.next_row, until);
        self.hold(end, float(balance.units()), stakes.map(Holding::of));
    }

    #[inline(always)]
    pub fn hold(&mut self, end_row: usize, balance: f64, holdings: impl Iterator<Item = Holding>) {
        if end_row == self.next_row {
            return;
        }
        let first = self.holdings.len();
        for holding in holdings {
            self.holdings.push(holding);
        }
        let (rows, holdings) = (self.next_row..end_row, first..self.holdings.len());
        self.stretches.push(Stretch { rows, balance, holdings });
        self.next_row = end_row;
        if self.stretches.len() == BATCH {
            self.measure();
        }
    }

    pub fn finish(mut self) -> Equity {
        self.measure();
        let Equity { start, drawdown, curve, .. } = &mut self.equity;
        if !curve.is_empty() {
            curve.extend(drawdown.places.into_iter().zip(self.fall).chain([(0, *start)]));
            curve.sort_by_key(|&(place, _)| place);
            curve.dedup_by_key(|&mut (place, _)| place);
        }
        self.equity
    }

    #[inline(never)]
    fn measure(&mut self) {
        let before = self.equity.drawdown;
        // The fall between day ends is nearly the whole fall. Knowing it first spares a losing
        // strategy, which is always near its low, from reading all but its last days.
        let Drawdown { depth, places, .. } = self.sample();
        let mut drawdown = Drawdown { depth, places, ..before };
        for stretch in &self.stretches {
            self.search(stretch, &mut drawdown);
        }
        if drawdown.places != before.places {
            let peak = self.at_place(drawdown.places[0]).unwrap_or(before.peak);
            self.fall = [peak, self.at_place(drawdown.places[1]).unwrap_or(peak)];
        }
        self.equity.drawdown = drawdown;
        self.stretches.clear();
        self.holdings.clear();
    }

    /// Notes day ends, curve points and exposure. Returns the drawdown that day ends show.
    fn sample(&mut self) -> Drawdown {
        let mut daily_drawdown = self.equity.drawdown;
        for stretch in &self.stretches {
            let due = |row: &usize| *row < stretch.rows.end;
            while let Some(row) =
                self.timeline.day_ends.get(self.equity.daily.len()).copied().filter(due)
            {
                let equity = self.at(stretch, row);
                self.equity.daily.push(equity);
                daily_drawdown.see(row, equity);
            }
            while let Some(row) = self.curve_rows.pop_if(|row| due(row)) {
                self.equity.curve.push((row + 1, self.at(stretch, row)));
            }
            self.equity.exposed_rows += stretch.rows.len() * stretch.holdings.len().min(1);
        }
        daily_drawdown
    }

    #[inline]
    fn search(&self, stretch: &Stretch, drawdown: &mut Drawdown) {
        let (rows, holdings) = (&stretch.rows, &self.holdings[stretch.holdings.clone()]);
        if holdings.is_empty() {
            return drawdown.see(rows.start, stretch.balance);
        }
        for block in rows.start / BLOCK..rows.end.div_ceil(BLOCK) {
            let (mut low, mut high) = (stretch.balance, stretch.balance);
            for holding in holdings {
                let extremes = self.timeline.closes(holding.market).extremes()[block];
                let [one, other] = extremes.map(|price| holding.profit(price));
                let (least, most) =
                    if holding.quantity > 0.0 { (one, other) } else { (other, one) };
                (low, high) = (low + least, high + most);
            }
            if !drawdown.unmoved_by(low, high) {
                let rows = rows.start.max(block * BLOCK)..rows.end.min((block + 1) * BLOCK);
                let equities = &mut [stretch.balance; BLOCK][..rows.len()];
                for holding in holdings {
                    let prices = &self.timeline.closes(holding.market).prices[rows.clone()];
                    equities.iter_mut().zip(prices).for_each(|(sum, &p)| *sum += holding.profit(p));
                }
                rows.zip(equities).for_each(|(row, &mut equity)| drawdown.see(row, equity));
            }
        }
    }

    fn at(&self, stretch: &Stretch, row: usize) -> f64 {
        self.holdings[stretch.holdings.clone()].iter().fold(stretch.balance, |sum, holding| {
            sum + holding.profit(self.timeline.closes(holding.market).prices[row])
        })
    }

    /// `None` for a place before this batch.
    fn at_place(&self, place: usize) -> Option<f64> {
        let row = place.checked_sub(1)?;
        let index = self.stretches.partition_point(|stretch| stretch.rows.end <= row);
        let stretch = self.stretches.get(index).filter(|stretch| stretch.rows.contains(&row))?;
        Some(self.at(stretch, row))
    }
}
