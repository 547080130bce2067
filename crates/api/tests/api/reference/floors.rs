//! Facts behind a floor's clock, and in rules.

use paperfloor_api::{TimeSemantics, commands};
use paperfloor_core::{Bar, BarColumns, Interval, Market, Price, Time};

use super::*;
use crate::harness::caveats;

/// Daily bars of XUSDT from 1 July 2020, at 100, 101 and so on, with the GDP sample.
fn summer() -> TestHome {
    let (home, mut bars) = (TestHome::new(), BarColumns::new(Interval::DAY, false));
    bars.extend((0..90).map(|day| {
        let (time, price) = (
            "2020-07-01".parse::<Time>().unwrap() + Interval::DAY.times(day),
            Price::whole(100 + day),
        );
        Bar { time, open: price, high: price, low: price, close: price, volume: None }
    }));
    home.store("XUSDT", Market::Perp, &bars, &[]);
    home.import_facts("GDP.csv", GDP);
    home
}

fn open_floor(home: &TestHome) {
    let costs = json!({"taker_fee": 0, "maker_fee": 0, "slippage_bps": 0});
    home.operator().ok("floor create", json!({"start": "2020-07-10", "costs": costs}));
    home.operator().ok("trader add", json!({"trader": "agent"}));
}

#[test]
fn a_trader_reads_the_floors_own_facts_up_to_its_clock() {
    let home = summer();
    open_floor(&home);
    let agent = home.trader("agent");
    let values =
        || column(&agent.ok("macro series", json!({"series": "GDP"}))["observations"], "value");
    assert_eq!(values(), json!(["210"]));
    agent.refused("macro series", json!({"series": "GDP", "as_of": "2020-08-01"}), "forbidden");
    agent.refused(
        "macro series",
        json!({"series": "GDP", "path": home.folder().join("a.csv")}),
        "forbidden",
    );

    home.import_facts("GDP.csv", "realtime_start,date,value\n2020-06-01,2020-01-01,1\n");
    home.operator().ok("facts remove", json!({"family": "macro", "subject": "GDP"}));
    agent.ok("clock advance", json!({"to": "2020-08-02"}));
    assert_eq!(values(), json!(["210", "190"]));
    assert_eq!(caveats(&agent.call("macro series", json!({"series": "CPI"}))), ["nothing_known"]);
    assert_eq!(home.operator().ok("journal replay", json!({}))["identical"], true);
}

#[test]
fn a_floor_that_is_fed_takes_facts_as_they_are_imported() {
    let home = TestHome::new();
    home.operator().ok("floor create", json!({"clock": "context", "start": "2020-08-02"}));
    home.operator().ok("trader add", json!({"trader": "agent"}));
    home.import_facts("GDP.csv", GDP);
    let series = home.trader("agent").ok("macro series", json!({"series": "GDP"}));
    assert_eq!(column(&series["observations"], "value"), json!(["210", "190"]));
    assert_eq!(home.operator().ok("journal replay", json!({}))["identical"], true);
}

#[test]
fn rules_read_a_series_as_it_was_known_at_each_close() {
    let home = summer();
    let values = |expression: &str, from: &str| {
        let args = json!({"symbol": "XUSDT", "expression": expression, "from": from, "limit": 2});
        let values = home.operator().ok("market indicator", args)["values"].take();
        json!([values[0][1], values[1][1]])
    };
    // A release of 30 July is known at 05:00 on the 31st, after the close of the 30th's bar.
    assert_eq!(values("macro('GDP')", "2020-07-30"), json!(["210", "190"]));
    assert_eq!(values("macro('GDP', 1)", "2020-07-30"), json!([null, "210"]));
    assert_eq!(values("macro('GDP') - macro('GDP', 1)", "2020-08-27"), json!(["-20", "-15"]));

    let row = |start, val, filed| json!({"start": start, "end": "2020-06-30", "val": val, "accn": filed, "form": "10-K", "filed": filed});
    let rows = [
        row("2020-04-01", 5, "2020-07-20"),
        row("2019-07-01", 18, "2020-07-20"),
        row("2020-04-01", 4, "2020-08-10"),
    ];
    home.import_facts("facts.json", json!({"cik": 7, "entityName": "X", "facts": {"us-gaap": {"Revenues": {"units": {"USD": rows}}}}}));
    assert_eq!(values("filing('7', 'Revenues')", "2020-08-10"), json!(["5", "4"]));
    assert_eq!(values("annual('7', 'Revenues')", "2020-07-20"), json!([null, "18"]));
    let unknown = json!({"symbol": "XUSDT", "expression": "macro('GPD')"});
    home.operator().refused("market indicator", unknown, "not_found");
}

#[test]
fn a_backtest_and_a_floor_trade_alike_on_a_release_and_its_revision() {
    let home = summer();
    let strategy = json!({"size": {"quantity": 1, "leverage": 1},
        "long": {"enter": "macro('GDP') < 192", "exit": "macro('GDP') > 192"}});
    let costs = json!({"taker_fee": 0, "maker_fee": 0, "slippage_bps": 0});
    let run = home
        .operator()
        .ok("backtest run", json!({"strategy": strategy, "cash": 1000, "costs": costs}));
    // Bought at the open of 1 August, and sold at that of 29 August.
    assert_eq!(run["final_equity"], "1028");
    open_floor(&home);
    home.operator().ok("facts remove", json!({"family": "macro", "subject": "GDP"}));
    let kept = home.operator().ok("backtest show", json!({"backtest_id": run["backtest_id"]}));
    assert_eq!(kept["final_equity"], "1028");

    let agent = home.trader("agent");
    agent.ok("strategy start", json!({"mode": "paper", "strategy": strategy}));
    agent.ok("clock advance", json!({"to": "2020-09-10"}));
    assert_eq!(column(&agent.ok("fill list", json!({}))["fills"], "price"), json!(["131", "159"]));
}

#[test]
fn a_split_is_never_traded_as_a_crash() {
    let home = TestHome::new();
    home.import_facts("ACME.csv", HISTORY.replace(",100,", ",100000,"));
    let strategy = json!({"size": {"quantity": 10, "leverage": 1}, "long": {"enter": "true", "exit": "false"}});
    let costs = json!({"taker_fee": 0, "maker_fee": 0, "slippage_bps": 0});
    let run = home
        .operator()
        .call("backtest run", json!({"strategy": strategy, "cash": 1000, "costs": costs}));
    // Ten new shares, bought at 48.30 / 2 and worth 24.50 at the end, were paid 0.08 each.
    assert_near(&run["data"]["final_equity"], 1004.3, 1e-5);
    assert!(caveats(&run).contains(&"split_adjusted"));

    let refusal = home.operator().refused("floor create", json!({}), "invalid_argument");
    assert_eq!(refusal["details"]["split_at"], "2024-02-14T05:00:00Z");
    home.operator().ok("floor create", json!({"start": "2024-02-15"}));
    home.operator().ok("trader add", json!({"trader": "agent"}));
    let first_close = || {
        closes(
            &home.trader("agent").ok("market bars", json!({"symbol": "ACME", "adjust": "splits"})),
        )[0]
    };
    assert_eq!(first_close(), 46.99);
    home.trader("agent").ok("clock advance", json!({"bars": 1}));
    assert_eq!(first_close(), 23.495);
}

#[test]
fn forks_and_bundles_carry_the_pinned_facts() {
    let (home, other) = (summer(), TestHome::new());
    let pinned = home.service.home().unwrap().fact_files().unwrap().hashes()[0];
    open_floor(&home);
    home.operator().ok("facts remove", json!({"family": "macro", "subject": "GDP"}));
    let path = home.folder().join("main.bundle");
    home.operator().ok("bundle export", json!({"path": path}));
    other.operator().ok("bundle verify", json!({"path": path}));
    home.operator().ok("floor fork", json!({"from": "main:2", "floor": "copy"}));
    let series = home.operator().ok("macro series", json!({"floor": "copy", "series": "GDP"}));
    assert_eq!(column(&series["observations"], "value"), json!(["210"]));

    std::fs::remove_file(home.service.home().unwrap().store().path(pinned)).unwrap();
    let again = json!({"floor": "main", "path": home.folder().join("again.bundle")});
    assert_eq!(home.operator().call("bundle export", again)["ok"], false);
}

#[test]
fn a_masked_floor_refuses_every_family() {
    let home = summer();
    let episode =
        json!({"floor": "main", "symbols": ["XUSDT"], "bars": 30, "warmup": 10, "seed": 1});
    home.operator().ok("episode create", episode);
    home.operator().ok("trader add", json!({"trader": "agent"}));
    let agent = home.trader("agent");
    let queries = commands().iter().filter(|spec| spec.time == TimeSemantics::KnownByAsOf);
    let queries: Vec<_> = queries.collect();
    assert_eq!(queries.len(), 12);
    for spec in queries {
        agent.refused(spec.name, spec.example_args(), "forbidden");
    }
    let symbol = agent.ok("market symbols", json!({}))["symbols"][0]["symbol"].take();
    agent.refused("market bars", json!({"symbol": symbol, "adjust": "all"}), "forbidden");
    agent.refused(
        "market indicator",
        json!({"symbol": symbol, "expression": "macro('GDP')"}),
        "not_found",
    );
}

#[test]
fn a_backtest_that_ends_within_a_splits_day_sees_no_crash() {
    let home = TestHome::new();
    let hours = (0..36).map(|hour| {
        let price = if hour < 29 { 100 } else { 50 };
        format!(
            "2024-02-{}T{:02}:00:00Z,{price},{price},{price},{price},9999\n",
            13 + hour / 24,
            hour % 24
        )
    });
    let bars = format!("time,open,high,low,close,volume\n{}", hours.collect::<String>());
    home.import_facts("ACME.csv", bars);
    home.import_facts("splits.csv", "symbol,date,splits\nACME,2024-02-14 00:00:00-05:00,2\n");
    let strategy = json!({"size": {"quantity": 10, "leverage": 1}, "long": {"enter": "true", "exit": "false"}});
    let costs = json!({"taker_fee": 0, "maker_fee": 0, "slippage_bps": 0});
    let run = json!({"strategy": strategy, "cash": 1000, "costs": costs});
    assert_eq!(home.operator().ok("backtest run", run)["final_equity"], "1000");
}
