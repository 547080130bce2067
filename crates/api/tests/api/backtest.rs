//! Backtests and sweeps as each seat meets them.

use std::fs;

use paperfloor_core::Market;
use serde_json::{Value, json};

use crate::harness::{TestHome, caveats, minute, minutes};

/// Arguments with a moving-average strategy on BTCUSDT, and these besides.
fn crossing(more: Value) -> Value {
    let mut args = json!({"symbols": ["BTCUSDT"], "strategy": {
        "params": {"fast": 5, "slow": 20},
        "size": {"notional": 1000, "leverage": 1},
        "long": {
            "enter": "crossover(sma(close, fast), sma(close, slow))",
            "exit": "crossunder(sma(close, fast), sma(close, slow))",
        },
    }});
    args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    args
}

fn grid() -> Value {
    json!({"fast": [3, 5, 8], "slow": ["20..50 by 10"]})
}

#[test]
fn a_kept_run_is_shown_again_after_its_data_is_gone() {
    let home = TestHome::new();
    home.operator().ok("data synthesize", json!({"symbol": "BTCUSDT", "bars": 3000}));
    let ran = home.operator().call("backtest run", crossing(json!({"interval": "2m"})));
    assert!(caveats(&ran).contains(&"synthetic_data"));
    home.operator().ok("data remove", json!({"symbol": "BTCUSDT"}));
    let home = home.restarted();
    let operator = home.operator();
    for _ in ["from its memo", "run again"] {
        let shown = operator.call("backtest show", json!({"backtest_id": "b1"}));
        assert_eq!((&shown["data"], &shown["quality"]), (&ran["data"], &ran["quality"]));
        home.lose_memos();
    }
    assert_eq!(
        operator.ok("backtest list", json!({}))["backtests"][0]["trades"],
        ran["data"]["trades"]
    );

    let (mut trades, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let page = operator.call("backtest trades", json!({"backtest_id": "b1", "cursor": cursor}));
        assert!(page.to_string().len() < 8000);
        trades.extend(page["data"]["trades"].as_array().unwrap().clone());
        cursor = page["page"]["next_cursor"].clone();
        if cursor.is_null() {
            break;
        }
    }
    assert!(trades.len() > 20 && ran["data"]["trades"] == trades.len());
    assert!((1..).zip(&trades).all(|(n, trade)| trade["position_id"] == format!("p{n}")));

    for (table, rows) in [("trades", trades.len()), ("equity", 1501)] {
        let path = home.folder().join(format!("{table}.csv"));
        operator.ok("backtest export", json!({"backtest_id": "b1", "path": path, "table": table}));
        assert_eq!(fs::read_to_string(path).unwrap().lines().count(), rows + 1, "{table}");
    }
}

#[test]
fn trials_add_up_for_one_seat_on_overlapping_data() {
    let home = TestHome::with_floor();
    let trials = |command: &str, more| {
        home.operator().ok(command, crossing(more))["verdict"]["trials"].clone()
    };
    let first = home.operator().ok("backtest run", crossing(json!({"request_id": "once"})));
    let middle = &first["equity_curve"][30][0];
    assert_eq!(trials("backtest run", json!({"request_id": "once"})), 1, "a retry is no trial");
    assert_eq!(trials("backtest sweep", json!({"grid": grid(), "to": middle})), 13);
    assert_eq!(trials("backtest run", json!({"from": middle})), 2, "the sweep ended earlier");
    assert_eq!(trials("backtest run", json!({"symbols": ["ETHUSDT"]})), 1);
    assert_eq!(
        trials("backtest run", json!({"symbols": ["ETHUSDT", "BTCUSDT"], "interval": "5m"})),
        16
    );
    assert_eq!(trials("backtest run", json!({})), 16);
    assert_eq!(trials("backtest run", json!({})), 17);
    assert_eq!(
        home.trader("agent").ok("backtest run", crossing(json!({})))["verdict"]["trials"],
        1
    );
}

#[test]
fn any_page_of_trades_is_the_same_from_a_memo_and_needs_no_bars() {
    let home = TestHome::new();
    let operator = home.operator();
    home.store("XUSDT", Market::Perp, &minutes(&[[100; 4]; 2050]), &[]);
    let strategy =
        json!({"size": {"quantity": 1, "leverage": 1}, "long": {"enter": "true", "exit": "true"}});
    // In at the open of each odd bar, and out at the next.
    assert_eq!(operator.ok("backtest run", json!({"strategy": strategy}))["trades"], 1024);
    let check = |cursor: u32, limit: u32| {
        let page = json!({"backtest_id": "b1", "cursor": cursor, "limit": limit});
        let page = operator.call("backtest trades", page);
        let ids = page["data"]["trades"].as_array().unwrap().iter().map(|it| &it["position_id"]);
        let expected = (cursor + 1..=1024).take(limit as usize).map(|n| json!(format!("p{n}")));
        assert_eq!(Vec::from_iter(ids.cloned()), Vec::from_iter(expected));
        let next = (cursor + limit < 1024).then(|| (cursor + limit).to_string());
        assert_eq!(page["page"]["next_cursor"], json!(next));
    };
    let pages = [(5000, 1), (1024, 5), (1000, 24), (511, 2), (250, 6), (0, 10_000)];
    pages.iter().for_each(|&(cursor, limit)| check(cursor, limit));
    fs::remove_dir_all(home.folder().join("data")).unwrap();
    pages[1..].iter().for_each(|&(cursor, limit)| check(cursor, limit));
}

#[test]
fn a_trader_sees_only_its_own_runs() {
    let home = TestHome::with_floor();
    home.operator().ok("trader add", json!({"trader": "rival"}));
    let ids = [home.operator(), home.trader("rival"), home.trader("agent")]
        .map(|seat| seat.ok("backtest run", crossing(json!({})))["backtest_id"].clone());
    assert_eq!(ids, ["b1", "main/rival/b1", "main/agent/b1"]);
    for command in ["backtest show", "backtest trades"] {
        for id in &ids[..2] {
            home.trader("agent").refused(command, json!({"backtest_id": id}), "not_found");
        }
        home.operator().ok(command, json!({"backtest_id": ids[2]}));
    }
    let listed = |list: Value| list["backtests"].as_array().unwrap().len();
    assert_eq!(listed(home.trader("agent").ok("backtest list", json!({}))), 1);
    assert_eq!(listed(home.operator().ok("backtest list", json!({}))), 3);
}

#[test]
fn nothing_past_the_clock_changes_a_traders_backtest() {
    let replies = [(300, 0), (900, 40)].map(|(rows, jump)| {
        let price = |row: i64| 100 + row * row % 17 + if row > 203 { jump } else { 0 };
        let bars: Vec<_> = (0..rows).map(|row| [price(row); 4]).collect();
        let home = TestHome::new();
        home.store("BTCUSDT", Market::Perp, &minutes(&bars), &[]);
        home.operator().ok("floor create", json!({"start": minute(203)}));
        home.operator().ok("trader add", json!({"trader": "agent"}));
        let agent = home.trader("agent");
        let far =
            agent.call("backtest run", crossing(json!({"to": minute(800), "interval": "2m"})));
        assert_eq!(far["data"]["to"], json!(minute(202)));
        [
            far.to_string(),
            agent.bytes("backtest run", crossing(json!({"from": minute(500)}))),
            agent.bytes("backtest sweep", crossing(json!({"grid": grid(), "walk_forward": {}}))),
            agent.bytes("backtest list", json!({})),
        ]
    });
    assert_eq!(replies[0], replies[1]);
}

#[test]
fn a_sweep_is_ranked_paged_and_small_by_default() {
    let home = TestHome::with_floor();
    let operator = home.operator();
    let wide = json!({"fast": ["2..9"], "slow": ["20..50 by 10"]});
    for walk_forward in [Value::Null, json!({})] {
        let more = json!({"grid": wide, "rank_by": "final_equity", "walk_forward": walk_forward});
        let reply = operator.bytes("backtest sweep", crossing(more));
        assert!(reply.len() < 8000 && reply.contains(r#""combinations":32"#), "{reply}");
    }
    let page = |limit, cursor: Value| {
        operator
            .call("backtest show", json!({"backtest_id": "b1", "limit": limit, "cursor": cursor}))
    };
    let (all, first) = (page(99, Value::Null), page(20, Value::Null));
    let rest = page(20, first["page"]["next_cursor"].clone());
    let results = |reply: &Value| reply["data"]["results"].as_array().unwrap().clone();
    assert_eq!([results(&first), results(&rest)].concat(), results(&all));
    assert!(rest["page"].is_null());

    let equity = |row: &Value| row["final_equity"].as_str().unwrap().parse::<f64>().unwrap();
    assert!(results(&all).is_sorted_by(|a, b| equity(a) >= equity(b)));
    let last = &results(&all)[31];
    let alone = operator.ok("backtest run", crossing(json!({"params": last["params"]})));
    assert_eq!(alone["final_equity"], last["final_equity"]);

    for (id, table, rows) in [("b1", "results", 32), ("b2", "out_of_sample", 2501)] {
        let path = home.folder().join(format!("{table}.parquet"));
        let args = json!({"backtest_id": id, "path": path, "table": table});
        assert_eq!(operator.ok("backtest export", args)["rows"], rows);
    }
}

#[test]
fn own_signals_are_acted_on_from_the_next_bar() {
    let bars = [100, 101, 103, 106, 110, 115].map(|open| [open, open + 1, open, open + 1]);
    let home = TestHome::trading(Market::Perp, &bars, 1000);
    home.operator().ok("clock advance", json!({"bars": 5}));
    let path = home.folder().join("signals.csv");
    fs::write(&path, format!("Time;Position\r\n{};-1\r\n{};2,5\r\n", minute(3), minute(1)))
        .unwrap();
    let rows = json!([{"time": minute(1), "position": 2.5}, {"time": minute(3), "position": -1}]);

    // 2.5 from 103 to 110, then a short of 1 from 110 to the last close of 116.
    let terms =
        |name: &str, signals| json!({name: signals, "leverage": 1, "cash": 1000, "floor": "main"});
    let from_file = home.operator().ok("backtest run", terms("signals", json!(path)));
    let from_rows = home.trader("agent").ok("backtest run", terms("targets", rows.clone()));
    assert_eq!([&from_file["final_equity"], &from_rows["final_equity"]], ["1011.5"; 2]);
    fs::remove_file(&path).unwrap();
    assert_eq!(home.operator().ok("backtest show", json!({"backtest_id": "b1"})), from_file);

    home.trader("agent").refused("backtest run", terms("signals", json!(path)), "forbidden");
    home.operator().refused("backtest run", json!({"targets": rows}), "agent_sizing_required");
    let late = terms("targets", json!([{"time": minute(99), "position": 1}]));
    home.operator().refused("backtest run", late, "invalid_argument");
}

#[test]
fn a_bad_request_names_its_field_and_keeps_nothing() {
    let home = TestHome::with_floor();
    let no_exit = json!({"size": {"notional": 100, "leverage": 1}, "long": {"enter": "close > 0"}});
    let huge = json!({"fast": ["1..1000"], "slow": ["1..1000"]});
    let cases = [
        ("run", json!({"strategy": null}), "invalid_argument", "strategy"),
        ("run", json!({"leverage": 2}), "invalid_argument", "leverage"),
        ("run", json!({"params": {"fats": 2}}), "invalid_argument", "params.fats"),
        ("run", json!({"symbols": null}), "invalid_argument", "symbols"),
        ("run", json!({"symbols": ["NOPE"]}), "not_found", "symbols"),
        ("run", json!({"cash": 0}), "invalid_argument", "cash"),
        ("run", json!({"from": "2030-01-02", "to": "2030-01-01"}), "invalid_argument", "from"),
        ("run", json!({"strategy": no_exit}), "agent_exit_plan_required", "strategy.stop_loss"),
        ("sweep", json!({"grid": huge}), "limit_exceeded", "grid"),
        (
            "sweep",
            json!({"grid": grid(), "walk_forward": {"folds": 99}}),
            "limit_exceeded",
            "walk_forward.folds",
        ),
    ];
    for (command, more, code, field) in cases {
        let error = home.operator().refused(&format!("backtest {command}"), crossing(more), code);
        assert_eq!(error["field_path"], field);
    }
    assert_eq!(home.operator().ok("backtest list", json!({}))["backtests"], json!([]));
}

#[test]
fn orders_that_the_cash_cannot_pay_for_are_reported() {
    let reply =
        TestHome::with_floor().operator().call("backtest run", crossing(json!({"cash": 10})));
    assert!(caveats(&reply).contains(&"orders_refused"));
    assert!(reply["data"]["refused"]["orders"]["insufficient_margin"].as_u64() > Some(10));
}
