use std::collections::BTreeSet;

use paperfloor_core::{Action, Code, Event, Rate, Wallet};
use paperfloor_engine::Engine;
use paperfloor_strategy::{Evaluator, StrategyDriver, Traded};

use super::*;
use crate::{Finding, Verdict};

fn buy_low_sell_high() -> Strategy {
    sma_cross(json!({
        "size": {"quantity": 10, "leverage": 1},
        "long": {"enter": "close <= 100", "exit": "close > 100"},
    }))
}

#[test]
fn every_figure_matches_a_derivation() {
    // 10 bought at 100 and sold at 110; bought at 100 and sold at 100.1; bought at 100 and held.
    let closes = [1000, 1000, 900, 1100, 1000, 1001, 1000, 1050];
    let mut world = World::new(
        [bars_through(Interval::DAY, closes)],
        json!({"taker_fee": "0.001", "slippage_bps": 0}),
    );
    world.cash = money("2000");
    let paid_at = START + Interval::DAY.times(2);
    world.funding = vec![FundingEvent::new(paid_at, "0.001".parse().unwrap(), None)];
    let strategy = sma_cross(json!({
        "size": {"quantity": 10, "leverage": 1},
        "long": {"enter": "close == 100", "exit": "close > 100"},
    }));
    let run = world.run(&strategy, 99);
    let figures = &run.figures;

    // Fees are 1 + 1.1, 1 + 1.001 and 1. Funding is 0.001 of 10 at 90.
    assert_eq!((figures.fees, figures.funding), (money("5.101"), money("-0.9")));
    assert_eq!(figures.final_equity, money("2144.999"));
    assert_eq!(figures.total_return, 0.072_499_5);
    // The second trade gained 1 on price, and lost after its two fees.
    assert_eq!((figures.trades, figures.win_rate), (2, Some(0.5)));
    assert_eq!(figures.profit_factor, Some(96.9031));
    // The second close: 2000 − 100 − 1 − 0.9.
    assert_eq!(figures.max_drawdown, 0.05095);
    assert_eq!((figures.exposure, run.open_positions.len()), (0.5714, 1));
    let curve: Vec<_> = run.equity_curve.iter().map(|(_, equity)| equity.to_string()).collect();
    let expected = ["2000", "2000", "1898.1", "2098.1", "2097", "2097", "2095.999", "2144.999"];
    assert_eq!(curve, expected);

    let held = world.backtest(|backtest| backtest.buy_and_hold());
    assert_eq!((held.total_return, held.max_drawdown), (0.05, 0.1));
    // 144.999 + 5.101 on a turnover of 5101.
    let verdict = Verdict::new(&run, &held, 1, None);
    assert_eq!((verdict.cost_bps, verdict.break_even_cost_bps), (Some(10.0), Some(294.256)));
    assert_eq!(verdict.finding, Finding::TooFewTrades);
}

#[test]
fn a_run_whose_every_order_is_refused_says_why() {
    let world = World::new([bars_through(Interval::DAY, [1000, 1000, 1100])], json!({}));
    let run = world.run(&sma_cross(json!({"long": {"enter": "close > 0"}})), 0);
    assert_eq!(run.unusable().map(|fault| fault.code()), Some(Code::AGENT_EXIT_PLAN_REQUIRED));
    assert!(world.run(&buy_low_sell_high(), 0).unusable().is_none());
}

/// The wallet's own equity at every close, one advance at a time.
fn stepped_equity(setup: Setup, strategy: &Strategy) -> Vec<(Time, f64)> {
    let evaluator = Evaluator::new(setup.sources.to_vec());
    let plan = strategy.compile(&Params::new()).unwrap();
    let signals: Vec<_> =
        (0..setup.markets.len()).map(|source| evaluator.signals(&plan, source).unwrap()).collect();
    let traded = setup.markets.iter().zip(&signals);
    let mut driver = StrategyDriver::new(traded.map(|(data, signals)| Traded {
        market: data.id,
        bars: data.bars,
        signals,
    }));
    let (mut wallet, mut now, mut ignore) = (Wallet::default(), START, |_: &Event| {});
    let deposit = Action::Deposit { amount: setup.cash };
    wallet.act(&deposit, now, setup.rules, |_| None, &mut ignore).unwrap();
    let engine = Engine::new(setup.markets, setup.rules);
    let opens = BTreeSet::from_iter(setup.markets.iter().flat_map(|data| data.bars.time));
    let step = |open: &Time| {
        let close = *open + Interval::HOUR;
        now = engine.advance(&mut wallet, now..close, &mut driver, &mut ignore).unwrap();
        (now, engine.equity_at(&wallet, now).unwrap().to_f64())
    };
    opens.into_iter().map(step).collect()
}

fn deepest_fall(equities: impl Iterator<Item = f64>) -> f64 {
    let fall =
        |(peak, depth): (f64, f64), equity: f64| (peak.max(equity), depth.max(1.0 - equity / peak));
    equities.fold((f64::MIN_POSITIVE, 0.0), fall).1
}

#[test]
fn skipping_blocks_finds_the_drawdown_of_every_close() {
    for seed in 0..12 {
        // Symbols that start late and have gaps; some walks trend, so some runs keep making peaks.
        let ragged = |symbol: u64| {
            let whole = walk(seed * 9 + symbol, Interval::HOUR, 2500, (seed % 2) as f64 * 0.6);
            let kept = |row: u64| symbol == 0 || row > 100 * symbol && row % 97 > 3 * symbol;
            let mut bars = BarColumns::new(Interval::HOUR, false);
            bars.extend((0..).zip(whole.view().iter()).filter(|&(row, _)| kept(row)).map(|r| r.1));
            bars
        };
        let mut world = World::new((0..=seed % 3).map(ragged), json!({}));
        let rate = Rate::from_units(30_000);
        let event =
            |count: i64| FundingEvent::new(START + Interval::HOUR.times(8 * count), rate, None);
        world.funding = (1..320).map(event).collect();
        let (above, below) =
            ("sma(close, fast) > sma(close, slow)", "sma(close, fast) < sma(close, slow)");
        let slow = [3, 9, 150, 40][seed as usize % 4];
        let strategy = sma_cross(json!({
            "params": {"fast": 2, "slow": slow},
            "size": {"equity_pct": 90, "leverage": 20},
            "long": {"enter": above, "exit": below},
            "short": {"enter": below, "exit": above},
        }));

        let stepped = world.setup(|setup| stepped_equity(setup, &strategy));
        let equities = stepped.iter().map(|point| point.1);
        let expected = deepest_fall([world.cash.to_f64()].into_iter().chain(equities));
        let run = world.run(&strategy, 10);
        assert!(run.figures.trades > 5, "seed {seed}");
        assert!((run.figures.max_drawdown - expected).abs() < 1e-9, "seed {seed}");
        let drawn = deepest_fall(run.equity_curve.iter().map(|point| point.1.to_f64()));
        assert!((drawn - expected).abs() < 1e-6, "seed {seed}");
        for (time, equity) in &run.equity_curve[1..] {
            let (_, exact) = stepped.iter().find(|point| point.0 == *time).unwrap();
            assert!((equity.to_f64() - exact).abs() < 0.006, "seed {seed} at {time}");
        }
    }
}

#[test]
fn markets_that_close_at_weekends_have_fewer_periods_a_year() {
    let mut weekdays = BarColumns::new(Interval::DAY, false);
    let every_day = walk(0, Interval::DAY, 7 * 52 + 1, 0.0);
    weekdays.extend(every_day.view().iter().enumerate().filter(|row| row.0 % 7 < 5).map(|r| r.1));
    let periods = |bars| World::new([bars], json!({})).run(&buy_low_sell_high(), 0).periods_a_year;
    assert_eq!((periods(every_day), periods(weekdays)), (365.0, 261.0));
}

#[test]
fn a_long_run_measures_the_same_beside_its_trading_as_on_one_thread() {
    let world = World::new((0..2).map(|seed| walk(seed, Interval::MINUTE, 66_000, 0.0)), json!({}));
    let strategy = sma_cross(json!({"params": {"fast": 5, "slow": 30}}));
    let [alone, beside] = [1, 2].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| world.run(&strategy, 50))
    });
    assert!(alone.figures.trades > 2048, "stretches are handed over more than once");
    assert_eq!((alone.figures, alone.equity_curve), (beside.figures, beside.equity_curve));
}
