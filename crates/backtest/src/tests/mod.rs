mod luck;
mod runs;
mod sweeps;

use paperfloor_core::{
    Bar, BarColumns, Costs, FundingEvent, Instrument, Interval, Law, Market, MarketData, MarketId,
    Money, Price, Rules, Time,
};
use paperfloor_strategy::{Params, Source, Strategy};
use serde_json::{Value, json};

use crate::{Backtest, Combinations, Detail, RankBy, Run, Search, Setup, statistics::draws};

/// 2024-01-01.
const START: Time = Time::from_millis(1_704_067_200_000);
const TICK: i64 = 10_000_000;

/// Bars from rows of open, high, low and close, in ticks of 0.1.
fn bars(interval: Interval, rows: impl IntoIterator<Item = [i64; 4]>) -> BarColumns {
    let mut bars = BarColumns::new(interval, false);
    for (row, prices) in (0..).zip(rows) {
        let [open, high, low, close] = prices.map(|ticks| Price::from_units(ticks * TICK));
        bars.push(Bar { time: START + interval.times(row), open, high, low, close, volume: None });
    }
    bars
}

/// Each bar opens at the last close, and has no wicks.
fn bars_through(interval: Interval, ticks: impl IntoIterator<Item = i64>) -> BarColumns {
    let ticks = Vec::from_iter(ticks);
    bars(interval, ticks.windows(2).map(|p| [p[0], p[0].max(p[1]), p[0].min(p[1]), p[1]]))
}

/// From 10,000, in steps of about 50 that repeat `memory` of the step before.
fn walk(seed: u64, interval: Interval, rows: usize, memory: f64) -> BarColumns {
    let (mut price, mut step) = (100_000.0, 0.0);
    let next = |draw: f64| {
        step = memory * step + draw * 0.005;
        price *= 1.0 + step;
        price as i64
    };
    bars_through(interval, draws(seed).take(rows + 1).map(next))
}

fn money(text: &str) -> Money {
    text.parse().unwrap()
}

fn sma_cross(changes: Value) -> Strategy {
    let mut strategy = json!({
        "params": {"fast": 20, "slow": 50},
        "size": {"quantity": "0.1", "leverage": 1},
        "long": {
            "enter": "crossover(sma(close, fast), sma(close, slow))",
            "exit": "crossunder(sma(close, fast), sma(close, slow))",
        },
    });
    strategy.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(strategy).unwrap()
}

fn search(strategy: &Strategy, grid: Value) -> Search<'_> {
    static NO_PARAMS: Params = Params::new();
    let combinations = Combinations::new(&serde_json::from_value(grid).unwrap(), None).unwrap();
    Search {
        strategy,
        params: &NO_PARAMS,
        combinations,
        rank_by: RankBy::Sharpe,
        walk_forward: None,
    }
}

/// Everything that a setup borrows.
struct World {
    bars: Vec<BarColumns>,
    funding: Vec<FundingEvent>,
    costs: Costs,
    cash: Money,
    span: std::ops::Range<Time>,
}

impl World {
    fn new(bars: impl IntoIterator<Item = BarColumns>, costs: Value) -> Self {
        Self {
            bars: Vec::from_iter(bars),
            funding: Vec::new(),
            costs: serde_json::from_value(costs).unwrap(),
            cash: Money::whole(1_000_000),
            span: Time::EARLIEST..Time::NEVER,
        }
    }

    fn setup<T>(&self, work: impl FnOnce(Setup) -> T) -> T {
        let (mut markets, mut sources, mut instruments) = (Vec::new(), Vec::new(), Vec::new());
        for (id, bars) in (0..).zip(&self.bars) {
            let (symbol, bars) = (format!("COIN{id}").parse().unwrap(), bars.view());
            let funding = &self.funding;
            markets.push(MarketData { funding, ..MarketData::new(MarketId(id), bars) });
            sources.push(Source { symbol: Clone::clone(&symbol), bars, funding, facts: &[] });
            instruments.push(Instrument::assumed(symbol, Market::Perp, Price::from_units(TICK)));
        }
        let law = Law::default();
        let rules = Rules::new(&instruments, &self.costs, &law);
        let (span, cash) = (self.span.clone(), self.cash);
        work(Setup { markets: &markets, sources: &sources, rules, stocks: &[], span, cash })
    }

    fn backtest<T>(&self, work: impl FnOnce(&Backtest) -> T) -> T {
        self.setup(|setup| work(&Backtest::new(setup).unwrap()))
    }

    fn run(&self, strategy: &Strategy, points: usize) -> Run {
        let plan = strategy.compile(&Params::new()).unwrap();
        self.backtest(|backtest| backtest.run(&plan, Detail { points, trades: true }).unwrap())
    }
}
