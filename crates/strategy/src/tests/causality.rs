//! No rule can see the future.

use paperfloor_core::{FundingEvent, Rate};
use proptest::{
    prelude::{Strategy, *},
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::{indicators::typical_call, *};
use crate::language::functions::Function;

const ROWS: usize = 4400;

/// Two symbols and their funding. From `cut` on, they are another story or have not happened.
struct History {
    bars: [BarColumns; 2],
    funding: Vec<FundingEvent>,
}

impl History {
    fn new(last_row: usize, sequel: Option<u64>) -> Self {
        let cut = walk(ROWS, 0).time[last_row] + Interval::MINUTE;
        let bars = [0, 1].map(|seed| {
            let mut bars = BarColumns::new(Interval::MINUTE, true);
            bars.extend(walk(ROWS, seed).view().known_at(cut).iter());
            // A finer tick and far higher prices, which would upset any scale fitted to the data.
            let other = |price: Price| Price::from_units(price.units() * 1000 + 1);
            let later = sequel.map(|sequel| walk(ROWS + 600, sequel + seed));
            for bar in later.iter().flat_map(|later| later.view().between(cut, Time::NEVER).iter())
            {
                let [open, high, low, close] = [bar.open, bar.high, bar.low, bar.close].map(other);
                bars.push(Bar { open, high, low, close, ..bar });
            }
            bars
        });
        let funding =
            (0..100).map(|hour| (minute(hour * 60), hour % 7 - 3)).filter_map(|(at, rate)| {
                let rate = if at <= cut { rate } else { sequel? as i64 };
                Some(FundingEvent::new(at, Rate::from_units(rate * 1000), None))
            });
        Self { bars, funding: funding.collect() }
    }

    fn bits(&self, expression: &str) -> Vec<Option<u64>> {
        let sources = ["BTCUSDT", "ETHUSDT"].iter().zip(&self.bars);
        let sources =
            sources.map(|(name, bars)| Source { funding: &self.funding, ..source(name, bars) });
        let values = values_over(expression, sources.collect());
        values.into_iter().map(|value| value.map(f64::to_bits)).collect()
    }
}

fn first_difference(expression: &str, cut: &History, continued: &History) -> Option<usize> {
    cut.bits(expression).iter().zip(continued.bits(expression)).position(|(a, b)| *a != b)
}

#[test]
fn no_function_changes_when_later_bars_arrive() {
    for cut in [46, 4200] {
        let (known, continued) = (History::new(cut, None), History::new(cut, Some(9)));
        assert!(known.bars[0].time.len() < continued.bars[0].time.len());
        for call in Function::all().map(typical_call) {
            assert_eq!(first_difference(&call, &known, &continued), None, "{call}");
        }
    }
}

#[test]
fn history_beyond_its_reach_changes_no_function() {
    let walked = walk(9000, 4);
    let (all, mut bounded) = (walked.view(), 0);
    let coarse = ["higher('5m', ema(close, 9))".to_owned(), "sma(rsi(close, 5), 30)[9]".to_owned()];
    for call in Function::all().map(typical_call).chain(coarse) {
        let needs = Series::compile(&call.as_str().into()).unwrap().needs(all.interval).unwrap();
        let Some(reach) = needs.reach_bars.filter(|_| needs.symbols.is_empty()) else { continue };
        let last = |bars| {
            *values_over(&call, vec![Source { bars, ..source("BTCUSDT", &walked) }]).last().unwrap()
        };
        // Row 8,900 lies outside the walk's flat stretches.
        let (whole, cut) = (last(all.slice(0..8901)), last(all.slice(8900 - reach as usize..8901)));
        let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-7 * a.abs();
        assert!(whole == cut || whole.zip(cut).is_some_and(is_near), "{call}: {whole:?} {cut:?}");
        bounded += 1;
    }
    assert!(bounded > 70, "{bounded}");
}

#[test]
fn a_coarse_bar_that_ends_in_a_gap_does_not_wait_for_the_next_bar() {
    let (traded, mut other) = (closing_at(&[1.0; 5]), closing_at(&[5.0, 6.0, 7.0]));
    other.time[2] = minute(9);
    for known in [2, 3] {
        let other = Source { bars: other.view().slice(0..known), ..source("ETHUSDT", &other) };
        let sources = vec![source("BTCUSDT", &traded), other];
        assert_eq!(values_over("higher('5m', symbol('ETHUSDT', close))", sources)[4], Some(6.0));
    }
}

fn expressions() -> impl Strategy<Value = String> {
    let calls: Vec<_> = Function::all().map(typical_call).collect();
    select(calls.clone()).prop_recursive(3, 12, 2, move |inner| {
        let operator = select(&["+", "-", "*", "/", ">", "<=", "=="][..]);
        let wrapper =
            select(&["higher('5m', _)", "higher('1h', _)", "symbol('ETHUSDT', _)", "_[70]"][..]);
        prop_oneof![
            (inner.clone(), operator, inner.clone())
                .prop_map(|(a, op, b)| format!("({a} {op} {b})")),
            (wrapper, inner.clone()).prop_map(|(wrapper, x)| wrapper.replace('_', &x)),
            (select(calls.clone()), inner).prop_map(|(call, x)| call.replacen(
                "(close",
                &format!("({x}"),
                1
            )),
        ]
    })
}

proptest! {
    #![proptest_config(Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_expression_changes_when_later_bars_arrive(
        expression in expressions(),
        cut in prop_oneof![0..600_usize, 4000..ROWS],
        sequel in 2..1000_u64,
    ) {
        let (known, continued) = (History::new(cut, None), History::new(cut, Some(sequel)));
        prop_assert_eq!(first_difference(&expression, &known, &continued), None);
    }

    #[test]
    fn no_text_panics_the_compiler(text in r#"([-+*/()\[\],?:<>=!'". 0-9e×]|close|sma|not|and|higher){0,14}"#) {
        if let Err(fault) = Series::compile(&text.as_str().into()) {
            let column = fault.details()["column"].as_u64().unwrap() as usize;
            prop_assert!((1..=text.chars().count() + 1).contains(&column));
        }
    }
}
