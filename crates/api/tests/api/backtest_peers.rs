//! The example strategy against other backtesters. The expected figures are what vectorbt 1.2.0
//! and RaptorBT 1.2.0 both printed for the same bars; backtesting.py 0.6.6 agrees on the runs.

use paperfloor_core::{Bar, BarColumns, Interval, Market, Price, Quantity};
use paperfloor_strategy::Strategy;
use serde_json::{Value, json};

use crate::harness::{TestHome, minute};

/// Final equity, trades (one that is still open among them) and drawdown.
type Printed = (&'static str, u64, &'static str);

/// 50,000 bars from a generator that any language can repeat.
fn seeded_bars() -> BarColumns {
    let mut state = 42_u64;
    let mut draw = |below: u64| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        ((state >> 33) % below) as i64
    };
    let (mut bars, mut close) = (BarColumns::new(Interval::MINUTE, true), 500_000);
    for row in 0..50_000 {
        let open = close;
        close = open + draw(801) - 400;
        let ticks = [open, open.max(close) + draw(150), open.min(close) - draw(150), close];
        let [open, high, low, close] = ticks.map(|ticks| Price::from_units(ticks * 10_000_000));
        bars.push(Bar {
            time: minute(row),
            open,
            high,
            low,
            close,
            volume: Some(Quantity::whole(1000)),
        });
    }
    bars
}

/// Takes the 20/50 run, and the best of the peers' 400-way sweeps without and with stops.
fn agrees(home: &TestHome, expected: [(Value, Printed); 3]) {
    let example = include_str!("../../../../examples/strategies/sma-cross.toml");
    let mut strategy = json!(toml::from_str::<Strategy>(example).unwrap());
    let stops = json!({"stop_loss_pct": 1, "take_profit_pct": 2});
    for ((params, printed), exits) in expected.into_iter().zip([json!({}), json!({}), stops]) {
        strategy["exits"] = exits;
        let costs = json!({"taker_fee": "0.0005", "slippage_bps": 0});
        let terms =
            json!({"strategy": strategy, "params": params, "cash": 1_000_000, "costs": costs});
        let run = home.operator().ok("backtest run", terms);
        let equity =
            format!("{:.2}", run["final_equity"].as_str().unwrap().parse::<f64>().unwrap());
        let trades = run["trades"].as_u64().unwrap() + run["open_positions"].as_u64().unwrap();
        let drawdown = format!("{:.8}", run["max_drawdown"].as_f64().unwrap());
        assert_eq!((&*equity, trades, &*drawdown), printed);
    }
}

#[test]
fn the_example_agrees_with_the_peers_on_seeded_bars() {
    let home = TestHome::new();
    home.store("BTCUSDT", Market::Perp, &seeded_bars(), &[]);
    let expected = [
        (json!({}), ("996751.05", 558, "0.00326502")),
        (json!({"fast": 85, "slow": 210}), ("999345.28", 129, "0.00101713")),
        (json!({"fast": 85, "slow": 210}), ("999507.64", 129, "0.00090826")),
    ];
    agrees(&home, expected);
}

#[test]
fn the_example_agrees_with_the_peers_on_real_bars() {
    let Some(path) = paperfloor_testkit::real_data("perps/BTC_USDT_USDT-1m-futures.feather") else {
        return;
    };
    let home = TestHome::new();
    // The peers know no tick, and fill a stop or a target between two of them.
    home.operator().ok("data import", json!({"path": path, "tick_size": "0.00000001"}));
    let expected = [
        (json!({}), ("995327.52", 493, "0.00476630")),
        (json!({"fast": 65, "slow": 270}), ("999974.08", 99, "0.00102905")),
        (json!({"fast": 65, "slow": 270}), ("1000547.04", 99, "0.00094283")),
    ];
    agrees(&home, expected);
}
