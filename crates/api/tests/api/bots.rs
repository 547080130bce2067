//! Bots on a floor.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use paperfloor_api::{Caller, Control, Request, Transport};
use paperfloor_core::{FundingEvent, Interval, Market, Rate, Time};
use paperfloor_data::synthetic_market;
use serde_json::{Value, json};

use crate::{
    harness::{Client, TestHome, minute, minutes},
    venues::deals,
};

pub fn hire(operator: &Client, name: &str, specialization: &str, mut config: Value) {
    (config["notional"], config["leverage"]) = (json!(1000), json!(2));
    let args = json!({"trader": name, "specialization": specialization, "config": config});
    operator.ok("trader add", args);
}

pub fn fills(home: &TestHome, name: &str) -> Vec<Value> {
    let mut listed = home.trader(name).ok("fill list", json!({"limit": 10_000}));
    serde_json::from_value(listed["fills"].take()).unwrap()
}

pub fn lines(rows: &Value, fields: &[&str]) -> Vec<String> {
    let line =
        |row: &Value| Vec::from_iter(fields.iter().map(|it| row[it].as_str().unwrap())).join(" ");
    rows.as_array().unwrap().iter().map(line).collect()
}

const ROSTER: [&str; 6] =
    ["holder", "trend_follower", "market_maker", "arbitrageur", "defi_yield", "nft_minter"];

/// Spot and a perpetual on the same seeded bars. Longs pay 0.1% every 8 hours for the first two
/// days, and then receive 1%. The clock starts after a day and a half.
fn roster() -> TestHome {
    let (home, (bars, _)) = (TestHome::new(), synthetic_market(3, 4400));
    let event = |count: i64| {
        let rate = Rate::from_units(if count < 7 { 100_000 } else { -1_000_000 });
        FundingEvent::new(bars.time[0] + Interval::HOUR.times(8 * count), rate, None)
    };
    home.store("XUSDT", Market::Perp, &bars, &Vec::from_iter((0..10).map(event)));
    home.store("XUSDT", Market::Spot, &bars, &[]);
    let floor =
        json!({"market": "both", "start": bars.time[2160], "lending": [{}], "collections": [{}]});
    home.operator().ok("floor create", floor);
    ROSTER.iter().for_each(|name| hire(&home.operator(), name, name, json!({})));
    home
}

#[test]
fn specializations_differ_and_fill_alike_however_the_advance_is_split() {
    let (whole, mut split) = (roster(), roster());
    whole.operator().ok("clock advance", json!({"bars": 2200}));
    for bars in [1, 1, 1, 58, 7, 600, 331, 1, 1200] {
        split.operator().ok("clock advance", json!({"bars": bars}));
        split = split.restarted();
    }
    let mut seen = BTreeSet::new();
    for name in ROSTER {
        let made_on = |home| [fills(home, name), deals(home, name)].concat();
        let made = made_on(&whole);
        assert!(!made.is_empty() && seen.insert(json!(made).to_string()), "{name}");
        assert_eq!(made, made_on(&split), "{name}");
        let status = whole.trader(name).ok("trader status", json!({}));
        assert_eq!((&status["specialization"], &status["refused"]), (&json!(name), &Value::Null));
    }
    let legs = lines(&json!(fills(&whole, "arbitrageur")), &["market", "side"]);
    assert_eq!(legs, ["perp sell", "spot buy", "perp buy", "spot sell"]);
    assert_eq!(split.operator().ok("journal replay", json!({}))["identical"], true);
}

/// Closes of 1,000 and 1,001 in turn, and then these. Each bar opens at the close before it.
fn after_a_calm(closes: &[i64]) -> TestHome {
    let closes: Vec<_> = (0..101).map(|row| 1000 + row % 2).chain(closes.iter().copied()).collect();
    let bar = |at: &[i64]| [at[0], at[0].max(at[1]), at[0].min(at[1]), at[1]];
    let home = TestHome::new();
    home.store("XUSDT", Market::Perp, &minutes(&Vec::from_iter(closes.windows(2).map(bar))), &[]);
    let costs = json!({"taker_fee": 0, "maker_fee": 0, "slippage_bps": 0});
    home.operator().ok("floor create", json!({"costs": costs, "start": minute(99)}));
    home
}

#[test]
fn a_trend_follower_joins_a_breakout_and_leaves_when_it_fades() {
    let home = after_a_calm(&[1010, 1020, 1030, 1040, 1050, 1040, 1030, 1020, 1010]);
    hire(&home.operator(), "bot", "trend_follower", json!({"lookback_bars": "2", "stop": 100}));
    home.operator().ok("clock advance", json!({"bars": 9}));
    // The second 1,040 is the first close that is no higher than that of two bars before,
    // and 1,030 then breaks out downward.
    let made = lines(&json!(fills(&home, "bot")), &["side", "price", "cause"]);
    assert_eq!(made, ["buy 1010 order", "sell 1040 order", "sell 1030 order"]);
}

#[test]
fn a_market_maker_leans_its_quotes_against_its_inventory() {
    let home = after_a_calm(&[990, 990]);
    hire(&home.operator(), "bot", "market_maker", json!({}));
    let distances = |price: f64| {
        home.operator().ok("clock advance", json!({}));
        let orders = home.trader("bot").ok("account show", json!({}))["orders"].take();
        let quote = |side| orders.as_array().unwrap().iter().find(|it| it["side"] == side).unwrap();
        let quoted = |side| quote(side)["price"].as_str().unwrap().parse::<f64>().unwrap();
        (price / quoted("buy") - 1.0, quoted("sell") / price - 1.0)
    };
    // Half of 1.58 deviations of 60 moves of 0.1% each.
    let (bid, ask) = distances(1000.0);
    assert!((bid - 0.00613).abs() < 3e-5 && (ask - 0.00613).abs() < 3e-5, "{bid} {ask}");
    // One lot of three: 1 + 1/3 below, and 1 - 1/3 above.
    let (bid, ask) = distances(990.0);
    assert!((bid / ask - 2.0).abs() < 0.02, "{bid} {ask}");
}

#[test]
fn a_paused_bot_does_nothing_and_refusals_are_counted() {
    let home = after_a_calm(&[1000; 20]);
    let operator = home.operator();
    hire(&operator, "resting", "holder", json!({}));
    let config = json!({"notional": 1000, "leverage": 1});
    operator.ok(
        "trader add",
        json!({"trader": "poor", "cash": 10, "specialization": "holder", "config": config}),
    );
    operator.ok("trader pause", json!({"trader": "resting"}));
    assert_eq!(operator.ok("clock advance", json!({"bars": 5}))["fill_count"], 0);
    let status = operator.ok("trader status", json!({"trader": "poor"}));
    assert_eq!(status["refused"]["counts"], json!({"insufficient_margin": 5}));
    operator.ok("trader resume", json!({"trader": "resting"}));
    assert_eq!(operator.ok("clock advance", json!({"bars": 10}))["fill_count"], 1);
}

#[test]
fn a_bot_that_could_not_work_is_refused_with_the_cause() {
    let home = after_a_calm(&[1000]);
    let sized = |key: &str, value: Value| json!({"notional": 100, "leverage": 1, key: value});
    let cases = [
        ("trend_folower", json!({}), "invalid_argument", "specialization"),
        ("holder", json!({"leverage": 1}), "agent_sizing_required", "config.notional"),
        ("holder", json!({"notional": 1}), "agent_sizing_required", "config.leverage"),
        ("holder", sized("notional", json!(0)), "invalid_argument", "config.notional"),
        ("holder", sized("leverage", json!(21)), "law_violation", "config.leverage"),
        ("holder", sized("symbol", json!("YUSDT")), "not_found", "config.symbol"),
        ("holder", sized("market", json!("spot")), "not_found", "config.market"),
        ("market_maker", sized("sprad", json!(1)), "invalid_argument", "config.sprad"),
        ("market_maker", sized("max_lots", json!(0)), "invalid_argument", "config.max_lots"),
        ("arbitrageur", sized("symbol", json!("XUSDT")), "invalid_argument", "specialization"),
        ("defi_yield", sized("symbol", json!("XUSDT")), "invalid_argument", "specialization"),
        ("nft_minter", sized("symbol", json!("XUSDT")), "invalid_argument", "specialization"),
        ("holder", sized("venue", json!("LEND")), "invalid_argument", "specialization"),
        ("strategy", json!({}), "invalid_argument", "strategy"),
    ];
    for (specialization, config, code, field) in cases {
        let args = json!({"trader": "bot", "specialization": specialization, "config": config});
        assert_eq!(home.operator().refused("trader add", args, code)["field_path"], field);
    }
    assert_eq!(home.operator().ok("trader list", json!({}))["traders"], json!([]));
}

#[test]
fn a_strategy_file_is_a_bot_too() {
    let home = after_a_calm(&[1010, 1020, 1030]);
    let strategy = json!({"params": {"level": 1}, "size": {"quantity": 1, "leverage": 1},
        "long": {"enter": "close > level", "exit": "close < level"}});
    let config = json!({"params": {"level": 1015}});
    home.operator()
        .ok("trader add", json!({"trader": "bot", "strategy": strategy, "config": config}));
    home.operator().ok("clock advance", json!({"bars": 9}));
    assert_eq!(lines(&json!(fills(&home, "bot")), &["side", "price"]), ["buy 1020"]);
    let listed = home.operator().ok("trader list", json!({}));
    assert_eq!(listed["traders"][0]["specialization"], "strategy");
}

#[test]
fn a_specialization_is_found_however_it_is_spelled() {
    let home = TestHome::with_floor();
    hire(&home.operator(), "bot", "Trend-Follower", json!({}));
    let status = home.operator().ok("trader status", json!({"trader": "bot"}));
    assert_eq!(status["specialization"], "trend_follower");
}

#[test]
fn a_long_advance_commits_in_batches_and_a_retry_finishes_it() {
    let home = TestHome::with_floor();
    let operator = home.operator();
    (0..100).for_each(|number| hire(&operator, &format!("bot-{number}"), "holder", json!({})));
    let start = operator.ok("clock advance", json!({}))["now"].take();
    let advance = json!({"bars": 1500, "request_id": "long"});

    let own = Arc::new(OnceLock::<Control>::new());
    let seen = own.clone();
    let control = own.get_or_init(|| Control::new(move |_, _| seen.wait().cancel())).clone();
    let (command, args) = ("clock advance".into(), advance.clone());
    let request =
        Request { command, args, caller: Caller::Operator, transport: Transport::Cli, control };
    assert!(home.service.call(request).json.contains("cancelled"));

    let start: Time = serde_json::from_value(start).unwrap();
    let after = |bars| json!(start + Interval::MINUTE.times(bars));
    assert_eq!(operator.call("trader list", json!({}))["as_of"], after(1000));
    let home = home.restarted();
    for _ in 0..2 {
        assert_eq!(home.operator().ok("clock advance", advance.clone())["now"], after(1500));
    }
    home.operator().ok("journal verify", json!({}));
    assert_eq!(home.operator().ok("journal replay", json!({}))["identical"], true);
}

/// The list is whole: a new dependency of either crate has to be argued for here.
#[test]
fn a_bot_has_no_path_to_a_market_but_the_gateway() {
    let dependencies = |manifest: &'static str| {
        let tables = manifest
            .split("\n[")
            .filter(|it| it.lines().next().unwrap().ends_with("dependencies]"));
        let built = tables.filter(|table| !table.starts_with("dev-"));
        built.flat_map(|it| it.lines().skip(1)).filter_map(|it| it.split(['.', ' ']).next())
    };
    let pure = [
        "",
        "paperfloor-core",
        "bytemuck",
        "jiff",
        "libm",
        "multiversion",
        "schemars",
        "serde",
        "serde_json",
        "serde_path_to_error",
        "strsim",
    ];
    for manifest in
        [include_str!("../../../traders/Cargo.toml"), include_str!("../../../core/Cargo.toml")]
    {
        assert!(dependencies(manifest).count() > 3);
        dependencies(manifest).for_each(|name| assert!(pure.contains(&name), "{name}"));
    }
}
