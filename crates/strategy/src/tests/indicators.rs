//! Indicators against their textbook definitions, and the promise that drift makes no signal.

use std::cmp::Ordering;

use super::*;
use crate::language::{
    functions::{Body, Function},
    indicator::Unit,
};

/// Past the first tile, so that a restart there is covered.
const ROWS: usize = 4300;

/// A call of the function with ordinary arguments.
pub fn typical_call(function: &Function) -> String {
    let arguments = function.parameters().map(|parameter| match parameter.name {
        "x" => "close",
        "y" if function.name() == "pow" => "0.5",
        "y" => "open[3]",
        "top" => "high",
        "bottom" => "low",
        "when" => "close > open",
        "interval" => "'15m'",
        "name" => "'BTCUSDT'",
        "series" | "entity" | "concept" => "'X'",
        "back" => "1",
        "n" | "b" => "14",
        "fast" | "a" => "7",
        "slow" | "c" => "28",
        "k" | "skip" => "2",
        "step" => "0.02",
        "most" => "0.2",
        other => panic!("no typical value for {other}"),
    });
    format!("{}({})", function.name(), arguments.collect::<Vec<_>>().join(", "))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
    mean(&values.iter().map(|value| (value - mean(values)).powi(2)).collect::<Vec<_>>())
}

fn weighted(values: &[f64], weights: &[f64]) -> f64 {
    values.iter().zip(weights).map(|(v, w)| v * w).sum::<f64>() / weights.iter().sum::<f64>()
}

/// Seeded with the simple average of the first `length`.
fn smoothed(values: &[f64], length: usize, weight: f64) -> f64 {
    values[length..]
        .iter()
        .fold(mean(&values[..length]), |last, value| last + weight * (value - last))
}

/// The exponential average at each value from the `length`th on.
fn emas(values: &[f64], length: usize) -> Vec<f64> {
    let (mut averages, weight) = (vec![mean(&values[..length])], 2.0 / (length as f64 + 1.0));
    for (before, value) in values[length..].iter().enumerate() {
        averages.push(averages[before] + weight * (value - averages[before]));
    }
    averages
}

/// Hull's average over 16: the 4-bar weighted average of twice the 8-bar one less the 16-bar one.
fn hull(values: &[f64]) -> f64 {
    let places: Vec<_> = (1..=16).map(f64::from).collect();
    let wma = |values: &[f64], n: usize| weighted(&values[values.len() - n..], &places[..n]);
    let known = (0..4).rev().map(|back| &values[..values.len() - back]);
    wma(&known.map(|known| 2.0 * wma(known, 8) - wma(known, 16)).collect::<Vec<_>>(), 4)
}

/// Kaufman's average, between the speeds of 2 bars and 30.
fn kaufman(values: &[f64], length: usize) -> f64 {
    values.windows(length + 1).fold(values[length - 1], |last, window| {
        let path: f64 = window.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
        // TA-Lib takes a flat stretch as wholly efficient.
        let efficiency = if path == 0.0 { 1.0 } else { (window[length] - window[0]).abs() / path };
        let speed = efficiency * (2.0 / 3.0 - 2.0 / 31.0) + 2.0 / 31.0;
        last + speed * speed * (window[length] - last)
    })
}

#[test]
fn indicators_follow_their_definitions() {
    let bars = walk(ROWS, 2);
    for row in [100, 4095, 4096, 4105, ROWS - 1] {
        let known =
            |prices: &[Price]| prices[..=row].iter().map(|p| p.to_f64()).collect::<Vec<_>>();
        let (high, low, close) = (known(&bars.high), known(&bars.low), known(&bars.close));
        let volume: Vec<_> =
            bars.volume.as_ref().unwrap()[..=row].iter().map(|v| v.to_f64()).collect();
        let last = |values: &[f64]| values[values.len() - 14..].to_vec();
        let steps = |part: &dyn Fn(usize) -> f64| (1..=row).map(part).collect::<Vec<_>>();
        let gains = steps(&|at| (close[at] - close[at - 1]).max(0.0));
        let losses = steps(&|at| (close[at - 1] - close[at]).max(0.0));
        let ranges = steps(&|at| high[at].max(close[at - 1]) - low[at].min(close[at - 1]));
        let wilder = |values: &[f64]| smoothed(values, 14, 1.0 / 14.0);
        let ema = |length: usize| smoothed(&close, length, 2.0 / (length as f64 + 1.0));
        let (window, now) = (last(&close), close[row]);
        let top = last(&high).into_iter().fold(f64::MIN, f64::max);
        let bottom = last(&low).into_iter().fold(f64::MAX, f64::min);
        let deviation = mean(&window.iter().map(|v| (v - mean(&window)).abs()).collect::<Vec<_>>());
        let places: Vec<_> = (1..=14).map(f64::from).collect();
        let slope = (weighted(&window, &places) - mean(&window)) * 7.5 / variance(&places);
        let (up, down) = (mean(&last(&gains)), mean(&last(&losses)));
        let today = bars.view().row_from(bars.time[row].floor(Interval::DAY));
        let lower = close[row - 14..row].iter().filter(|&&earlier| earlier < now).count();
        let double = emas(&emas(&close, 14), 14);
        let &[.., triple_before, triple] = &emas(&double, 14)[..] else { unreachable!() };
        let ages: Vec<_> = places.iter().rev().copied().collect();
        let width = 2.0 * smoothed(&ranges, 14, 2.0 / 15.0);

        let cases = [
            ("hma(close, 16)", hull(&close)),
            ("tema(close, 14)", 3.0 * (ema(14) - double[double.len() - 1]) + triple),
            ("trix(close, 14)", 100.0 * (triple / triple_before - 1.0)),
            ("kama(close, 14)", kaufman(&close, 14)),
            ("cog(close, 14)", -weighted(&ages, &window)),
            ("kc_upper(close, 14, 2)", ema(14) + width),
            ("kc_lower(close, 14, 2)", ema(14) - width),
            ("sma(close, 14)", mean(&window)),
            ("wma(close, 14)", weighted(&window, &places)),
            ("vwma(close, 14)", weighted(&window, &last(&volume))),
            ("vwap(close)", weighted(&close[today..], &volume[today..])),
            ("ema(close, 14)", ema(14)),
            ("rma(close, 14)", wilder(&close)),
            ("macd(close, 12, 26)", ema(12) - ema(26)),
            ("slope(close, 14)", slope),
            ("linreg(close, 14)", mean(&window) + slope * 6.5),
            ("rsi(close, 14)", 100.0 * wilder(&gains) / (wilder(&gains) + wilder(&losses))),
            ("cmo(close, 14)", 100.0 * (up - down) / (up + down)),
            ("efficiency(close, 14)", (up - down).abs() / (up + down)),
            ("roc(close, 14)", 100.0 * (now / close[row - 14] - 1.0)),
            ("tr", ranges[row - 1]),
            ("atr(14)", wilder(&ranges)),
            ("stoch(close, high, low, 14)", 100.0 * (now - bottom) / (top - bottom)),
            ("wpr(14)", -100.0 * (top - now) / (top - bottom)),
            ("cci(close, 14)", (now - mean(&window)) / (0.015 * deviation)),
            ("dev(close, 14)", deviation),
            ("variance(close, 14)", variance(&window)),
            ("bb_lower(close, 14, 2)", mean(&window) - 2.0 * variance(&window).sqrt()),
            ("percentrank(close, 14)", 100.0 * lower as f64 / 14.0),
            ("correlation(close, 5 - close, 14)", -1.0),
            ("cum(volume)", volume.iter().sum()),
        ];
        for (expression, expected) in cases {
            let value = values(expression, &bars)[row].unwrap();
            let close_enough = (value - expected).abs() <= 1e-8 * expected.abs().max(1.0);
            assert!(close_enough, "{expression} on bar {row}: {value}, not {expected}");
        }
    }
}

#[test]
fn every_indicator_is_ready_when_its_warm_up_says_and_scales_with_its_unit() {
    let bars = walk(300, 3);
    let mut tenfold = bars.clone();
    for prices in [&mut tenfold.open, &mut tenfold.high, &mut tenfold.low, &mut tenfold.close] {
        prices.iter_mut().for_each(|price| *price = Price::from_units(price.units() * 10));
    }
    let studies = Function::all().filter_map(|function| match function.body {
        Body::Study(study) => Some((typical_call(function), study.unit)),
        _ => None,
    });
    for (call, unit) in studies {
        let needs = Series::compile(&call.as_str().into()).unwrap().needs(Interval::MINUTE);
        let (plain, scaled) = (values(&call, &bars), values(&call, &tenfold));
        let first = plain.iter().position(Option::is_some);
        assert_eq!(first, Some(needs.unwrap().warm_up_bars as usize), "{call}");

        let factor = match unit {
            Unit::Input if call != "accdist()" => 10.0,
            Unit::InputSquared => 100.0,
            _ => 1.0,
        };
        let (plain, scaled) = (plain[299].unwrap(), scaled[299].unwrap());
        assert!((scaled - factor * plain).abs() <= 1e-9 * scaled.abs(), "{call}");
    }
}

#[test]
fn every_function_takes_no_bars_and_too_few() {
    for (call, rows) in
        Function::all().map(typical_call).flat_map(|call| [(call.clone(), 0), (call, 2)])
    {
        assert_eq!(values(&call, &walk(rows, 1)).len(), rows, "{call}");
    }
}

#[test]
fn a_window_may_be_longer_than_a_tile() {
    let sums = values("sum(bar_index, 5000)", &walk(9000, 1));
    assert_eq!(sums[4998], None);
    for row in [4999, 8191, 8192] {
        assert_eq!(sums[row], Some(5000.0 * (row as f64 - 2499.5)), "{row}");
    }
}

#[test]
fn a_steady_rise_gives_the_trend_indicators_their_extremes() {
    let bars = closing_at(&(0..100).map(|n| f64::from(100 + n)).collect::<Vec<_>>());
    let holds = [
        "aroon_up(14) == 100 and aroon_down(14) == 0",
        "plus_di(14) > 99 and minus_di(14) == 0 and adx(14) > 99",
        "supertrend(3, 10) == hl2 - 3",
        "sar(0.02, 0.2) < low and mfi(hlc3, 14) == 100 and cmf(14) == 1",
        "tsi(close, 13, 25) == 1 and ultosc(7, 14, 28) == 100",
        "dema(close, 9) == close and median(close, 5) == close[2]",
    ];
    for rule in holds {
        assert_eq!(values(rule, &bars)[99], Some(1.0), "{rule}");
    }
}

#[test]
fn averages_compare_as_whole_number_arithmetic_does() {
    // Moves of a tick or none, at a price whose sums pass 2^53 units, make ties common.
    let mut random = ChaCha8Rng::seed_from_u64(4);
    let ticks: Vec<i64> = (0..9000).map(|_| 9_876_543 + random.random_range(0..2)).collect();
    let bars = closing_at(&ticks.iter().map(|&tick| tick as f64 / 100.0).collect::<Vec<_>>());
    for (fast, slow) in [(3, 6), (7, 21), (500, 1000)] {
        let sum = |row: usize, length: usize| ticks[row + 1 - length..=row].iter().sum::<i64>();
        let on_paper = |row| (sum(row, fast) * slow as i64).cmp(&(sum(row, slow) * fast as i64));
        assert!((slow..9000).any(|row| on_paper(row) == Ordering::Equal));
        for x in ["close", "close / 3", "close * 1.1 + 0.07"] {
            let (a, b) = (format!("sma({x}, {fast})"), format!("sum({x}, {slow}) / {slow}"));
            for expression in [format!("({a} > {b}) - ({a} < {b})"), format!("sign({a} - {b})")] {
                let signs = values(&expression, &bars);
                let wrong =
                    (slow..9000).find(|&row| signs[row] != Some(f64::from(on_paper(row) as i8)));
                assert_eq!(wrong, None, "{expression}");
            }
        }
    }
}

#[test]
fn a_flat_stretch_after_a_busy_one_makes_no_signal() {
    let mut bars = walk(3400, 5);
    let last = bars.view().last().unwrap();
    let flat = Bar { open: last.close, high: last.close, low: last.close, ..last };
    bars.extend((1..=60).map(|n| Bar { time: last.time + Interval::MINUTE.times(n), ..flat }));
    let equal_on_paper = [
        "sma(roc(close, 1), 5) == 0",
        "sma(sma(roc(close, 1), 3), 3) == wma(roc(close, 1), 3)",
        "sma(hlc3 / 7, 20) == wma(hlc3 / 7, 30)",
        "hma(close / 7, 16) == linreg(close / 7, 9)",
        "vwma(hlc3, 20) == close",
        "slope(close / 7, 20) == 0",
        "stdev(close / 7, 20) == 0 and dev(close / 7, 20) == 0",
        "bb_upper(close, 20, 2) == close",
        "cci(hlc3 / 7, 20) == 0 and cmo(close / 7, 20) == 0",
        "0.1 + 0.2 == 0.3",
    ];
    for rule in equal_on_paper {
        assert_eq!(values(rule, &bars)[3435..], [Some(1.0); 25], "{rule}");
    }
}

#[test]
fn a_mean_of_prices_is_the_librarys_to_the_bit() {
    let mut bars = walk(9000, 1);
    // From here on, sums are too large to be exact.
    bars.close[8500..].iter_mut().for_each(|it| *it = Price::from_units(it.units() * 1000 + 1));
    for length in [1, 2, 7, 300, 4200] {
        // `nz` changes no price, and leaves the mean to TA-Lib.
        let [own, library] =
            ["close", "nz(close)"].map(|x| values(&format!("sma({x}, {length})"), &bars));
        assert_eq!(own, library, "{length}");
    }
}
