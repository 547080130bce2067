//! The sims, as a floor publishes them.

use paperfloor_core::{Fault, Market, MarketId, Rules, Time};
use paperfloor_floor::Seat;
use paperfloor_testkit::real_data;
use paperfloor_traders::{Fills, Known, sims::statistical};
use serde_json::{Value, json};

use crate::{
    harness::{TestHome, minute, minutes},
    venues::number,
};

#[test]
fn predictions_are_bounded_scored_and_the_same_however_the_clock_got_there() {
    let (home, other) = (TestHome::with_floor(), TestHome::with_floor());
    let agent = home.trader("agent");
    let list = |home: &TestHome| {
        home.trader("agent").ok("prediction list", json!({"symbol": "BTCUSDT", "limit": 99}))
    };
    let early = list(&home);
    assert_eq!(
        early["lacking"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["measure"] == "funding_rate")
            .count(),
        1
    );
    for bars in [1, 999, 2000] {
        agent.ok("clock advance", json!({"bars": bars}));
        list(&home);
    }
    other.operator().ok("clock advance", json!({"bars": 3000}));
    let late = list(&home);
    assert_eq!(late, list(&other));
    assert_ne!(late["predictions"][0]["value"], early["predictions"][0]["value"]);

    let predictions = late["predictions"].as_array().unwrap();
    assert_eq!(predictions.len(), 5 * 3);
    for it in predictions {
        assert!(
            ["lower_bound", "value", "upper_bound"].map(|field| number(&it[field])).is_sorted()
        );
        for score in ["confidence", "correctness", "certainty"] {
            assert!((0.0..=10.0).contains(&number(&it[score])), "{it}");
        }
    }
    assert_eq!(predictions[0]["scored"], 100);
    assert_ne!(predictions[0]["correctness"], predictions[1]["correctness"]);
    let status = agent.ok("sim status", json!({"sim_type": "statistical"}));
    assert_eq!((&status["sims"][0]["running"], &status["sims"][1]), (&json!(true), &Value::Null));
}

#[test]
fn once_a_market_is_read_the_clock_publishes_and_no_read_computes() -> Result<(), Fault> {
    let home = TestHome::with_floor();
    let (agent, floor) = (home.trader("agent"), home.service.home()?.floor(None)?);
    let list = json!({"symbol": "ETHUSDT", "limit": 99});
    agent.ok("prediction list", list.clone());
    let order = json!({"symbol": "ETHUSDT", "side": "buy", "notional": 500, "leverage": 1, "stop_loss_pct": 20});
    agent.ok("order place", order);
    let (symbol, reader) = ("ETHUSDT".parse().unwrap(), "agent".parse().unwrap());
    for bars in [1, 7, 600] {
        agent.ok("clock advance", json!({"bars": bars}));
        let (view, computes) = (floor.view(&Seat::Operator)?, |_| panic!("the read computes"));
        let read = floor.bulletin(&view, (&symbol, Market::Perp), Some(&reader), computes)?;
        assert_eq!(read.time, view.now());
    }
    let published = agent.ok("prediction list", list.clone());
    drop(floor);
    assert_eq!(home.restarted().trader("agent").ok("prediction list", list), published);
    Ok(())
}

#[test]
fn pages_give_each_prediction_once_and_a_paused_trader_gets_none() {
    let home = TestHome::with_floor();
    let agent = home.trader("agent");
    let (mut paged, mut cursor) = (Vec::new(), Value::Null);
    while paged.is_empty() || !cursor.is_null() {
        let bytes = agent.bytes("prediction list", json!({"cursor": cursor}));
        assert!(bytes.len() < 8192, "{}", bytes.len());
        let page: Value = serde_json::from_str(&bytes).unwrap();
        paged.extend(page["data"]["predictions"].as_array().unwrap().clone());
        cursor = page["page"]["next_cursor"].clone();
    }
    assert_eq!(paged.len(), 2 * 4 * 3);
    assert_eq!(agent.ok("prediction list", json!({"limit": 99}))["predictions"], json!(paged));
    agent.refused("prediction list", json!({"sim_type": "astrology"}), "invalid_argument");
    agent.refused("prediction list", json!({"symbol": "NONEUSDT"}), "not_found");
    home.operator().ok("trader pause", json!({}));
    agent.refused("prediction list", json!({}), "trader_paused");
    agent.refused("sim status", json!({}), "trader_paused");
}

#[test]
fn a_traders_fills_move_its_own_trading_cost_alone() {
    let home = TestHome::new();
    home.store("XUSDT", Market::Perp, &minutes(&[[10; 4]; 40]), &[]);
    let operator = home.operator();
    operator.ok("floor create", json!({"start": minute(30)}));
    for name in ["one", "two"] {
        operator.ok("trader add", json!({"trader": name}));
    }
    let order =
        json!({"symbol": "XUSDT", "side": "buy", "quantity": 1, "leverage": 1, "stop_loss": 9});
    home.trader("one").ok("order place", order);
    operator.ok("clock advance", json!({}));
    let cost = |name| {
        let listed =
            home.trader(name).ok("prediction list", json!({"sim_type": "market_microstructure"}));
        number(&listed["predictions"][3]["value"])
    };
    // The floor lists 5 + 1. The fill paid 5 and a whole tick, 0.01 of 10.01, and weighs a sixth.
    assert!((cost("one") - (5.0 * 6.0 + 5.0 + 100.0 / 10.01) / 6.0).abs() < 1e-5);
    assert_eq!(cost("two"), 6.0);
}

/// The model's constants were chosen on the perpetuals of BTC, ETH, SOL and LTC in May 2025.
#[test]
fn price_bounds_hold_87_to_93_percent_of_real_outcomes_that_they_were_not_tuned_on()
-> Result<(), Fault> {
    let perps = ["ADA", "BNB", "LINK", "XRP", "LAYER"]
        .map(|it| format!("perps/{it}_USDT_USDT-1m-futures.feather"));
    let sets = [
        &perps[..],
        &["crash-2021-05/BTC_USDT-1m.json".into(), "crash-2021-05/ETH_USDT-1m.json".into()],
        &["formats/cryptodatadownload/Binance_BTCUSDT_1h.csv".into()],
    ];
    for files in sets {
        // For each horizon: outcomes within bounds, and all outcomes.
        let mut totals = [(0.0, 0.0); 3];
        for file in files {
            let Some(path) = real_data(file) else { return Ok(()) };
            let home = TestHome::new();
            home.operator()
                .ok("data import", json!({"path": path, "symbol": "XUSDT", "market": "perp"}));
            home.operator().ok("floor create", json!({}));
            let view = home.service.home()?.floor(None)?.view(&Seat::Operator)?;
            let view = view.at(Time::NEVER, &Seat::Operator);
            let (data, instruments) = (view.data(MarketId(0))?, view.markets.instruments());
            let rules = Rules::new(instruments, &view.charter.costs, &view.charter.law);
            let (bars, span) = (data.bars, data.bars.span().unwrap());
            let known = Known::at(span.end, &data, rules, Fills::default());
            for (horizon, total) in statistical::SIM.horizons(bars.interval).zip(&mut totals) {
                let origins = bars.time.iter().copied().step_by(bars.len() / 1500);
                let record = statistical::PRICE.record(&known, horizon, origins).unwrap();
                total.0 += record.coverage * record.scored as f64;
                total.1 += record.scored as f64;
            }
        }
        let coverage = totals.map(|(held, all)| held / all);
        println!("{}: {coverage:.3?}", files[0]);
        assert!(coverage.iter().all(|it| (0.87..=0.93).contains(it)), "{coverage:?}");
    }
    Ok(())
}
