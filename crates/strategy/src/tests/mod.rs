mod causality;
mod driving;
mod indicators;
mod language;
mod sharing;

use paperfloor_core::{Bar, BarColumns, Interval, Price, Quantity, Time};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{Evaluator, Series, Source, Strategy};

/// A Monday, at midnight.
const START: Time = Time::from_millis(1_704_067_200_000);

fn minute(count: i64) -> Time {
    START + Interval::MINUTE.times(count)
}

/// Minute bars with these closes, each opening at the close before it.
fn closing_at(closes: &[f64]) -> BarColumns {
    let price = |row: usize| closes[row].to_string().parse::<Price>().unwrap();
    let mut bars = BarColumns::new(Interval::MINUTE, true);
    bars.extend((0..closes.len()).map(|row| {
        let (open, close) = (price(row.saturating_sub(1)), price(row));
        let (high, low, volume) = (open.max(close), open.min(close), Some(Quantity::whole(1000)));
        Bar { time: minute(row as i64), open, high, low, close, volume }
    }));
    bars
}

/// A walk in ticks of 0.1 from 50,000, with flat stretches, bars without volume, and gaps.
fn walk(rows: usize, seed: u64) -> BarColumns {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (mut bars, mut ticks, mut time) = (BarColumns::new(Interval::MINUTE, true), 500_000, 0);
    let price = |ticks: i64| Price::from_units(ticks * 10_000_000);
    for row in 0..rows {
        let reach = if row % 500 > 450 { 0 } else { 200 };
        let open = ticks;
        ticks += random.random_range(-reach..=reach);
        time += if random.random_ratio(1, 400) { random.random_range(2..90) } else { 1 };
        bars.push(Bar {
            time: minute(time),
            open: price(open),
            high: price(open.max(ticks) + random.random_range(0..=reach)),
            low: price(open.min(ticks) - random.random_range(0..=reach)),
            close: price(ticks),
            volume: Some(Quantity::from_units(random.random_range(0..=reach as i128) * 1_234_567)),
        });
    }
    bars
}

fn source<'a>(symbol: &str, bars: &'a BarColumns) -> Source<'a> {
    Source { symbol: symbol.parse().unwrap(), bars: bars.view(), funding: &[], facts: &[] }
}

/// An expression's value on each bar of the first source.
fn values_over(expression: &str, sources: Vec<Source>) -> Vec<Option<f64>> {
    let series =
        Series::compile(&expression.into()).unwrap_or_else(|f| panic!("{expression}: {f}"));
    let rows = sources[0].bars.len();
    let column = Evaluator::new(sources).column(&series, 0).unwrap();
    (0..rows).map(|row| column.get(row)).collect()
}

fn values(expression: &str, bars: &BarColumns) -> Vec<Option<f64>> {
    values_over(expression, vec![source("BTCUSDT", bars)])
}

fn strategy(toml: &str) -> Strategy {
    toml::from_str(toml).unwrap()
}
