//! Strategies on a floor, and the indicators that they read.

use paperfloor_core::{Bar, BarColumns, Interval, Market, Quantity};
use paperfloor_data::synthetic_market;
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::harness::{Client, TestHome, caveats, minute, minutes};

/// Bars that rise, fall, rise and fall, two at a time, each opening at the close before it.
fn zigzag() -> Vec<[i64; 4]> {
    let closes = [100, 100, 101, 102, 101, 100, 101, 102, 101, 100, 100];
    closes.windows(2).map(|at| [at[0], at[0].max(at[1]), at[0].min(at[1]), at[1]]).collect()
}

fn follower() -> Value {
    json!({"mode": "paper", "strategy": {
        "name": "Follow it!",
        "size": {"quantity": 1, "leverage": 1},
        "long": {"enter": "close > open", "exit": "close < open"},
    }})
}

fn with(mut args: Value, pointer: &str, field: &str, value: Value) -> Value {
    args.pointer_mut(pointer).unwrap()[field] = value;
    args
}

/// Each fill as `minute side price`.
fn fills(client: &Client, args: Value) -> Vec<String> {
    let show = |fill: &Value| {
        let text = |field: &str| fill[field].as_str().unwrap();
        format!("{} {} {}", &text("time")[15..16], text("side"), text("price"))
    };
    client.ok("fill list", args)["fills"].as_array().unwrap().iter().map(show).collect()
}

#[test]
fn a_traders_strategy_trades_its_wallet_across_a_restart_and_replays() {
    let home = TestHome::trading(Market::Perp, &zigzag(), 1000);
    let started = home.trader("agent").ok("strategy start", follower());
    assert_eq!((&started["trader"], &started["status"]), (&json!("agent"), &json!("running")));
    home.trader("agent").refused("strategy start", follower(), "already_exists");
    let advanced = home.trader("agent").ok("clock advance", json!({"until": "event"}));
    assert_eq!((&advanced["now"], &advanced["fill_count"]), (&json!(minute(3)), &json!(1)));

    let home = home.restarted();
    home.trader("agent").ok("clock advance", json!({"bars": 99}));
    let expected = ["2 buy 101", "4 sell 101", "6 buy 101", "8 sell 101"];
    assert_eq!(fills(&home.trader("agent"), json!({})), expected);
    assert_eq!(home.operator().ok("journal replay", json!({}))["identical"], true);
}

#[test]
fn the_operators_strategy_gets_a_trader_that_other_traders_cannot_see() {
    let home = TestHome::trading(Market::Perp, &zigzag(), 1000);
    let (operator, agent) = (home.operator(), home.trader("agent"));
    let start = |args| operator.ok("strategy start", args);
    assert_eq!(start(follower())["trader"], "follow-it");
    let second = start(with(follower(), "", "cash", json!(500)));
    assert_eq!((&second["trader"], &second["equity"]), (&json!("follow-it-2"), &json!("500")));
    operator.refused(
        "strategy start",
        with(follower(), "", "trader", json!("agent")),
        "already_exists",
    );

    assert_eq!(operator.ok("strategy list", json!({}))["strategies"].as_array().unwrap().len(), 2);
    assert_eq!(agent.ok("strategy list", json!({}))["strategies"], json!([]));
    agent.refused("strategy stop", json!({}), "not_found");
    agent.refused("strategy stop", json!({"trader": "follow-it"}), "forbidden");
    operator.refused("strategy stop", json!({}), "invalid_argument");
}

#[test]
fn a_start_that_could_never_trade_is_refused_and_adds_no_trader() {
    let home = TestHome::trading(Market::Perp, &zigzag(), 1000);
    let cases = [
        ("", "mode", Value::Null, "invalid_argument", "mode"),
        ("", "mode", json!("live"), "invalid_argument", "mode"),
        ("", "strategy", Value::Null, "invalid_argument", "strategy"),
        ("", "symbols", json!(["YUSDT"]), "law_violation", "symbols"),
        ("", "interval", json!("90s"), "invalid_argument", "interval"),
        ("", "params", json!({"fast": 1}), "invalid_argument", "params.fast"),
        (
            "/strategy/size",
            "leverage",
            Value::Null,
            "agent_sizing_required",
            "strategy.size.leverage",
        ),
        ("/strategy/size", "leverage", json!(21), "law_violation", "strategy.size.leverage"),
        ("/strategy/long", "exit", Value::Null, "agent_exit_plan_required", "strategy.exits"),
        ("/strategy/long", "exit", json!("symbol('Y', close) > 1"), "not_found", "strategy"),
    ];
    for (pointer, field, value, code, path) in cases {
        let error = home.operator().refused(
            "strategy start",
            with(follower(), pointer, field, value),
            code,
        );
        assert_eq!(error["field_path"], path, "{error}");
    }
    assert_eq!(
        home.operator().ok("trader list", json!({}))["traders"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn a_sweep_starts_as_its_best_combination_and_only_for_the_seat_that_may_see_it() {
    let home = TestHome::with_floor();
    let strategy = json!({"params": {"n": 2}, "size": {"notional": 100, "leverage": 1},
        "long": {"enter": "close > ema(close, n)", "exit": "close < ema(close, n)"}});
    let sweep = json!({"strategy": strategy, "symbols": ["ETHUSDT"], "interval": "5m", "grid": {"n": [3, 9, 27]}});
    let swept = home.operator().ok("backtest sweep", sweep);
    let start = json!({"mode": "paper", "backtest_id": swept["backtest_id"]});
    home.trader("agent").refused("strategy start", start.clone(), "not_found");
    let started = home.operator().ok("strategy start", start);
    assert_eq!(started["params"], swept["results"][0]["params"]);
    assert_eq!((&started["symbols"], &started["interval"]), (&json!(["ETHUSDT"]), &json!("5m")));
}

#[test]
fn a_pause_or_a_halt_stops_entries_and_lets_exit_rules_act() {
    for [hold, release] in [["trader pause", "trader resume"], ["floor halt", "floor resume"]] {
        let home = TestHome::trading(Market::Perp, &zigzag(), 1000);
        let operator = home.operator();
        home.trader("agent").ok("strategy start", follower());
        for (command, bars) in [(hold, 2), (release, 3)] {
            operator.ok("clock advance", json!({"bars": bars}));
            operator.ok(command, json!({}));
        }
        operator.ok("clock advance", json!({"bars": 99}));
        let expected = ["2 buy 101", "4 sell 101", "7 buy 102", "8 sell 101"];
        assert_eq!(fills(&operator, json!({})), expected, "{hold}");
        assert_eq!(operator.ok("journal replay", json!({}))["identical"], true);
    }
}

#[test]
fn stopping_closes_the_position_unless_it_is_kept() {
    for (keep, expected) in [(false, &["2 buy 101", "3 sell 102"][..]), (true, &["2 buy 101"])] {
        let home = TestHome::trading(Market::Spot, &zigzag(), 1000);
        let agent = home.trader("agent");
        agent.ok("strategy start", follower());
        agent.ok("clock advance", json!({"bars": 2}));
        assert_eq!(agent.ok("strategy stop", json!({"keep_positions": keep}))["status"], "stopped");
        agent.ok("clock advance", json!({"bars": 99}));
        assert_eq!(fills(&agent, json!({})), expected);
        assert_eq!(home.operator().ok("journal replay", json!({}))["identical"], true);
    }
}

#[test]
fn refused_entries_are_counted_over_advances() {
    let home = TestHome::trading(Market::Perp, &zigzag(), 50);
    let agent = home.trader("agent");
    agent.ok("strategy start", follower());
    for bars in [3, 99] {
        agent.ok("clock advance", json!({"bars": bars}));
    }
    let listed = agent.ok("strategy list", json!({}));
    assert_eq!(listed["strategies"][0]["refused"]["counts"], json!({"insufficient_margin": 4}));
}

#[test]
fn rules_may_read_coarser_bars_than_the_floors() {
    let home = TestHome::trading(Market::Perp, &zigzag(), 1000);
    let agent = home.trader("agent");
    let slow = with(follower(), "/strategy/long", "exit", json!("close < close[1]"));
    let started = agent.call("strategy start", with(slow, "", "interval", json!("3m")));
    assert!(caveats(&started).contains(&"warming_up"));
    agent.ok("clock advance", json!({"bars": 99}));
    // The three-minute bars run from 100 to 102, then to 101, then to 100.
    assert_eq!(fills(&agent, json!({})), ["3 buy 102", "6 sell 101"]);
}

#[test]
fn an_indicator_ends_at_the_clock_and_pages_both_ways() {
    let home = TestHome::trading(Market::Perp, &zigzag(), 1000);
    let agent = home.trader("agent");
    agent.ok("clock advance", json!({"bars": 4}));
    let average = json!({"symbol": "XUSDT", "expression": "sma(close, 3)"});
    let values = |envelope: &Value| {
        let rows = envelope["data"]["values"].as_array().unwrap();
        rows.iter().map(|row| row[1].clone()).collect::<Value>()
    };
    let ask = |field: &str, value| {
        agent.call("market indicator", with(average.clone(), "", field, value))
    };
    assert_eq!(
        values(&ask("to", json!("2030-01-01"))),
        json!([null, null, "101", "101.333333333", "101"])
    );

    let newest = ask("limit", json!(2));
    assert_eq!(
        (values(&newest), &newest["known_at"]),
        (json!(["101.333333333", "101"]), &json!(minute(5)))
    );
    assert_eq!(
        values(&ask("cursor", newest["page"]["next_cursor"].clone())),
        json!([null, null, "101"])
    );
    assert_eq!(values(&ask("from", json!(minute(4)))), json!(["101"]));
    // The third two-minute bar has not closed.
    assert_eq!(values(&ask("interval", json!("2m"))), json!([null, null]));
    assert_eq!(ask("as_of", json!(minute(6)))["error"]["code"], "forbidden");
    assert_eq!(ask("expression", json!("1 + smaa(close, 3)"))["error"]["details"]["column"], 5);
}

#[test]
fn an_indicator_reads_stored_symbols_where_there_is_no_floor() {
    let home = TestHome::new();
    home.store("XUSDT", Market::Perp, &minutes(&zigzag()), &[]);
    home.store("YUSDT", Market::Spot, &minutes(&[[4; 4]; 10]), &[]);
    let ratio =
        json!({"symbol": "XUSDT", "expression": "close / symbol('YUSDT', close)", "limit": 1});
    assert_eq!(home.operator().ok("market indicator", ratio)["values"], json!([[minute(9), "25"]]));
}

const BARS: u32 = 1200;
const WARM_UP: i64 = 200;

fn strategies() -> impl Strategy<Value = Value> {
    let pairs = select(vec![
        ("ema(close, fast)", "sma(hlc3, 3 * fast)"),
        ("rsi(close, fast)", "50"),
        ("close", "higher('15m', ema(close, fast))"),
        ("roc(close, fast)", "symbol('AUSDT', roc(close, 9))"),
        ("close", "supertrend(1.5, fast)"),
    ]);
    let sizes = select(vec![
        json!({"quantity": "0.05", "leverage": 2}),
        json!({"notional": "4000 + 10 * fast", "leverage": 1}),
        json!({"margin": 900, "leverage": 10}),
        json!({"equity_pct": 100, "leverage": 1}),
        json!({"risk_pct": "0.2", "leverage": 5}),
    ]);
    let exits = select(vec![
        json!({"stop_loss_pct": "0.2", "take_profit_pct": "0.3"}),
        json!({"trailing_stop_distance": "3 * atr(fast)"}),
        json!({"stop_loss": "close - 4 * atr(7)", "max_holding_bars": "fast"}),
        json!({"trailing_stop_pct": "0.4", "take_profit_distance": "5 * stdev(close, 20)"}),
    ]);
    let shape = (3..20, any::<[bool; 3]>());
    (pairs, sizes, exits, shape).prop_map(
        |((a, b), size, exits, (fast, [crosses, short, leaves]))| {
            let [up, down] = match crosses {
                true => ["crossover", "crossunder"].map(|cross| format!("{cross}({a}, {b})")),
                false => [">", "<"].map(|relation| format!("{a} {relation} {b}")),
            };
            let side =
                |enter: &str, exit: &str| json!({"enter": enter, "exit": leaves.then_some(exit)});
            json!({"params": {"fast": fast}, "size": size, "exits": exits,
            "long": side(&up, &down), "short": short.then(|| side(&down, &up))})
        },
    )
}

/// AUSDT as it is, and BUSDT with gaps and so little volume that orders fill in parts.
fn two_markets(seed: u64) -> TestHome {
    let home = TestHome::new();
    let (bars, funding) = synthetic_market(seed, BARS);
    home.store("AUSDT", Market::Perp, &bars, &funding);
    let (bars, funding) = synthetic_market(seed + 1, BARS);
    let mut thin = BarColumns::new(Interval::MINUTE, true);
    let kept = bars.view().iter().enumerate().filter(|(row, _)| !(40..47).contains(&(row % 130)));
    thin.extend(
        kept.map(|(row, bar)| Bar { volume: Some(Quantity::whole(row as i128 % 3)), ..bar }),
    );
    home.store("BUSDT", Market::Perp, &thin, &funding);
    home
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        cases: 24,
        failure_persistence: None,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_strategy_trades_the_same_in_a_backtest_and_on_a_floor(
        strategy in strategies(),
        seed in 0..1000_u64,
        interval in select(&["1m", "5m"][..]),
        steps in prop::collection::vec((1..120_u32, any::<bool>()), 0..12),
    ) {
        let home = two_markets(seed);
        let from = synthetic_market(seed, 1).0.time[0] + Interval::MINUTE.times(WARM_UP);
        let symbols = json!(["BUSDT", "AUSDT"]);
        let run = json!({"strategy": strategy, "symbols": symbols, "interval": interval, "from": from, "cash": 10_000});
        let backtest = home.operator().ok("backtest run", run);
        let id = &backtest["backtest_id"];

        let operator = home.operator();
        operator.ok("floor create", json!({"symbols": symbols, "interval": interval, "start": from}));
        operator.ok("strategy start", json!({"mode": "paper", "backtest_id": id}));
        for (bars, until_event) in steps {
            operator.ok("clock advance", json!({"bars": bars, "until": until_event.then_some("event")}));
        }
        operator.ok("clock advance", json!({"bars": BARS}));

        let trades = operator.ok("backtest trades", json!({"backtest_id": id, "limit": 10_000}));
        prop_assert!(backtest["trades"].as_u64() > Some(0));
        prop_assert_eq!(&operator.ok("trade list", json!({"limit": 10_000}))["trades"], &trades["trades"]);
        let account = operator.ok("account show", json!({}));
        for (own, tested) in [("equity", "final_equity"), ("fees", "fees"), ("funding", "funding")] {
            prop_assert_eq!(&account[own], &backtest[tested]);
        }
        prop_assert_eq!(&operator.ok("journal replay", json!({}))["identical"], true);
    }
}

#[test]
fn an_indicator_read_from_recent_bars_equals_one_read_from_the_first() {
    let home = TestHome::new();
    home.operator().ok("data synthesize", json!({"symbol": "BTCUSDT", "bars": 30_000}));
    for (rule, interval) in [("rsi(close, 14)", "1m"), ("ema(close, 9) - sma(close, 50)", "5m")] {
        let values = |expression: String| {
            let args = json!({"symbol": "BTCUSDT", "expression": expression, "interval": interval});
            home.operator().ok("market indicator", args)["values"].take()
        };
        // A running sum never forgets, so with it every bar is read.
        assert_eq!(values(rule.into()), values(format!("{rule} + 0 * cum(close)")), "{rule}");
    }
}
