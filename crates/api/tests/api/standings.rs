//! The scorecard on one floor.

use paperfloor_core::{FundingEvent, Market};
use serde_json::{Value, json};

use crate::harness::{TestHome, minute};

/// After the first, each opens at the close before.
fn closes(prices: &[i64]) -> Vec<[i64; 4]> {
    let opens = prices[..1].iter().chain(prices);
    opens
        .zip(prices)
        .map(|(&open, &close)| [open, open.max(close), open.min(close), close])
        .collect()
}

#[test]
fn the_figures_match_a_derivation() {
    let home = TestHome::trading(Market::Perp, &closes(&[100, 110, 99]), 1000);
    let order =
        json!({"symbol": "XUSDT", "side": "buy", "quantity": 5, "leverage": 1, "stop_loss": 60});
    home.trader("agent").ok("order place", order);
    home.trader("agent").refused(
        "order place",
        json!({"symbol": "XUSDT", "side": "buy"}),
        "position_already_open",
    );
    home.operator().ok("clock advance", json!({"bars": 2}));
    home.operator().ok("trader add", json!({"trader": "late"}));
    home.operator().ok("trader pause", json!({"trader": "late"}));
    let board = home.operator().ok("floor standings", json!({"period": "1m"}));
    let [late, agent] = [0, 1].map(|row| &board["standings"][row]);
    // Equity goes from 1,000 to 1,050 and 995: +5% and −5.238%, at exposures of 50% and 52.38%. The
    // market does +10% and −10%, so with the exposures swapped, random traders do +5.238% and −5%.
    let expected = json!({"entrant": "agent", "rank": 1, "tied": true, "return_pct": -0.119,
        "max_drawdown_pct": 5.238, "exposure_pct": 51.2, "turnover": 0.25, "refusals": 1,
        "vs_random": {"mean_pct": -0.238, "low_pct": null, "high_pct": null}});
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(name, value)| assert_eq!(agent[name], *value, "{name}"));
    assert_eq!((&late["return_pct"], &late["pauses"]), (&json!(0.0), &json!(1)));
    assert_eq!((&board["verdict"], &board["buy_and_hold_pct"]), (&json!("too_early"), &json!(0.0)));
    home.trader("agent").refused("floor standings", json!({}), "forbidden");
}

#[test]
fn stated_confidence_is_set_against_what_came_of_it_open_losses_too() {
    let home =
        TestHome::trading(Market::Perp, &closes(&[100, 102, 102, 101, 101, 103, 103, 102]), 1000);
    let agent = home.trader("agent");
    for (trade, confidence) in [0.9, 0.8, 0.3, 1.0].into_iter().enumerate() {
        if trade % 2 == 0 {
            let context = crate::gate::context(1 + 2 * trade as i64, 100);
            agent.ok("context run", crate::gate::order(context, json!({"confidence": confidence})));
        } else {
            let mut order = json!({"symbol": "XUSDT", "side": "buy", "quantity": 1, "leverage": 1,
                "stop_loss": 90, "confidence": 80});
            let refused = agent.refused("order place", order.clone(), "invalid_argument");
            assert_eq!(refused["field_path"], "confidence");
            order["confidence"] = json!(confidence);
            agent.ok("order place", order);
        }
        agent.ok("clock advance", json!({}));
        if trade < 3 {
            agent.ok("position close", json!({"symbol": "XUSDT"}));
            agent.ok("clock advance", json!({}));
        }
    }
    let band = |from: u32, count: u32, stated: f64, won: f64| json!({"entrant": "agent", "from_pct": from, "to_pct": from + 20, "forecasts": count, "stated_pct": stated, "won_pct": won});
    let expected = Value::from([band(20, 1, 30.0, 100.0), band(80, 3, 90.0, 33.3)]);
    assert_eq!(home.operator().ok("floor standings", json!({}))["calibration"], expected);
}

#[test]
fn tokens_held_through_a_pool_in_a_rising_market_are_no_edge() {
    let home = TestHome::new();
    let rising = Vec::from_iter((0..=60).map(|minute| 1000 + 10 * minute));
    home.store("XUSDT", Market::Perp, &crate::harness::minutes(&closes(&rising)), &[]);
    crate::venues::open(&home, json!({"pools": [{"fee": 0, "gas": 0, "depth": 1e12}]}));
    let operator = home.operator();
    operator.ok("trader add", json!({"trader": "provider"}));
    home.trader("agent").ok("venue buy", json!({"amount": 10_000}));
    home.trader("provider").ok("venue provide", json!({"amount": 10_000}));
    operator.ok("clock advance", json!({"bars": 60}));
    let board = operator.ok("floor standings", json!({"period": "1m"}));
    for (row, exposure) in [(0, 100.0), (1, 50.0)] {
        let standing = &board["standings"][row];
        crate::venues::assert_near(&standing["exposure_pct"], exposure, 0.5);
        assert_eq!(standing["edge"], false, "{standing}");
    }
}

#[test]
fn reading_them_at_every_step_changes_nothing() {
    let home = TestHome::new();
    let operator = home.operator();
    let prices = Vec::from_iter((0..=900).map(|minute| 1000 + minute * 37 % 101));
    // Large, and on the hour: a mark that saw one too early would show.
    let funding = |hour: i64| FundingEvent::new(minute(60 * hour), "0.01".parse().unwrap(), None);
    let funding = Vec::from_iter((1..15).map(funding));
    home.store("XUSDT", Market::Perp, &crate::harness::minutes(&closes(&prices)), &funding);
    crate::venues::open(&home, json!({"pools": [{}], "lending": [{}]}));
    let config = json!({"notional": 5000, "leverage": 1});
    for bot in ["holder", "random"] {
        operator.ok("trader add", json!({"trader": bot, "specialization": bot, "config": config}));
    }
    let mut board = home.standings_either_way("1h");
    for (step, to) in [2, 60, 61, 120, 240, 255, 420, 480, 700, 900].into_iter().enumerate() {
        home.trader("agent").ok("venue buy", json!({"venue": "XUSDT", "amount": 500}));
        home.standings_either_way("1h");
        operator.ok("trader add", json!({"trader": format!("late-{step}")}));
        operator.ok("clock advance", json!({"to": minute(to)}));
        board = home.standings_either_way("1h");
    }
    assert_eq!(board["samples"], 15);
}

#[test]
fn a_namesake_of_a_removed_floor_inherits_nothing() {
    let home = TestHome::trading(Market::Perp, &closes(&[100, 110, 99]), 1000);
    let operator = home.operator();
    operator.ok("floor standings", json!({}));
    operator.ok("floor remove", json!({"floor": "main"}));
    assert!(!home.folder().join("cache").exists());
    crate::venues::open(&home, json!({}));
    operator.ok("trader add", json!({"trader": "other"}));
    assert_eq!(operator.ok("floor standings", json!({}))["standings"][1]["entrant"], "other");
}
