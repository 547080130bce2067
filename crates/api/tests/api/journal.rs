//! Every call is recorded, and the record can be checked.

use std::fs;

use serde_json::{Value, json};

use crate::harness::TestHome;

fn traded() -> TestHome {
    let home = TestHome::with_floor();
    let agent = home.trader("agent");
    let order = json!({"symbol": "BTCUSDT", "side": "buy", "notional": 1000, "leverage": 5,
        "stop_loss_pct": 1, "take_profit_pct": 1, "reason": "a hunch"});
    agent.ok("order place", order);
    agent.ok("clock advance", json!({"bars": 3000}));
    home
}

#[test]
fn reads_and_refusals_are_entries_too() {
    let home = TestHome::with_floor();
    let agent = home.trader("agent");
    let calls = ["account show", "order place", "no such", "floor halt", "help"];
    let replies = calls.map(|command| agent.call(command, json!({})));
    let listed = agent.ok("journal list", json!({}))["entries"].take();
    let own = &listed.as_array().unwrap()[1..];
    assert_eq!(own.len(), calls.len());
    for ((entry, reply), command) in own.iter().zip(&replies).zip(calls) {
        assert_eq!(entry["command"], command);
        assert_eq!((&entry["audit_id"], &entry["ok"]), (&reply["audit_id"], &reply["ok"]));
    }
}

#[test]
fn a_trader_who_asks_for_the_homes_journal_is_not_given_the_floors() {
    let home = TestHome::with_floor();
    home.trader("agent").refused("journal list", json!({"of_home": true}), "forbidden");
}

#[test]
fn a_context_floor_shows_no_time_before_its_first_context() {
    let home = TestHome::new();
    home.operator().ok("floor create", json!({"clock": "context"}));
    let shown = home.operator().ok("floor show", json!({}));
    let first = &home.operator().ok("journal list", json!({}))["entries"][0];
    assert_eq!([shown.get("now"), shown.get("start"), first.get("at")], [Some(&Value::Null); 3]);
}

#[test]
fn default_pages_of_short_and_of_long_rows_leave_none_out() {
    let home = TestHome::with_floor();
    let operator = home.operator();
    let bid = json!({"symbol": "BTCUSDT", "side": "buy", "notional": 200, "leverage": 1,
        "stop_loss_pct": 5, "max_holding_minutes": 1});
    for _ in 0..90 {
        operator.ok("token create", json!({"seat": "viewer"}));
        operator.ok("order place", bid.clone());
        operator.ok("clock advance", json!({"bars": 3}));
    }
    // The trader has a token too.
    for (command, list, count) in [("token list", "tokens", 91), ("fill list", "fills", 180)] {
        let (mut rows, mut args) = (Vec::new(), json!({}));
        loop {
            let page = operator.call(command, args);
            rows.extend(page["data"][list].as_array().unwrap().clone());
            let Some(cursor) = page["page"]["next_cursor"].as_str() else { break };
            args = json!({"cursor": cursor});
        }
        assert_eq!(rows.len(), count, "{command}");
        assert_eq!(json!(rows), operator.ok(command, json!({"limit": 1000}))[list]);
    }
}

#[test]
fn the_same_calls_give_the_same_head_and_replay_identically() {
    let [first, second] = [traded(), traded()].map(|home| {
        let replayed = home.operator().ok("journal replay", json!({}));
        assert_eq!((&replayed["identical"], &replayed["actions"]), (&json!(true), &json!(3)));
        home.operator().ok("journal verify", json!({}))
    });
    assert_eq!(first, second);
    assert_eq!(first["entries"], 5);
}

#[test]
fn a_changed_byte_is_caught_and_the_floor_takes_no_more_calls() {
    if paperfloor_testkit::lacks_journal_files() {
        return;
    }
    let home = traded().restarted();
    let path = home.folder().join("floors/main.db");
    let mut bytes = fs::read(&path).unwrap();
    while let Some(at) = bytes.windows(7).position(|window| window == b"a hunch") {
        bytes[at] = b'A';
    }
    fs::write(&path, bytes).unwrap();
    let error = home.operator().refused("journal verify", json!({}), "journal_corrupt");
    assert_eq!(error["details"]["entry"], 3);
    home.trader("agent").refused("clock advance", json!({}), "journal_corrupt");
}

#[test]
fn an_earlier_head_shows_a_cut_tail() {
    if paperfloor_testkit::lacks_journal_files() {
        return;
    }
    let home = traded().restarted();
    let path = home.folder().join("floors/main.db");
    let before = fs::read(&path).unwrap();
    home.trader("agent").ok("clock advance", json!({}));
    let head = home.operator().ok("journal verify", json!({}))["head"].take();
    home.operator().ok("journal verify", json!({"head": head}));

    let home = home.restarted();
    fs::write(&path, before).unwrap();
    home.operator().refused("journal verify", json!({"head": head}), "journal_corrupt");
}

#[test]
fn the_chain_can_be_checked_from_an_export_alone() {
    let home = traded();
    let path = home.folder().join("journal.jsonl");
    let reply = home.operator().call("journal export", json!({"path": path}));
    let text = fs::read_to_string(&path).unwrap();
    assert_eq!(reply["manifest"]["hash"], blake3::hash(text.as_bytes()).to_string());
    let head = text.lines().fold([0; 32], |previous, line| {
        let body = line.split_once(r#""entry":"#).unwrap().1.strip_suffix('}').unwrap();
        blake3::hash(&[&previous, body.as_bytes()].concat()).into()
    });
    assert_eq!(reply["data"]["head"], blake3::Hash::from(head).to_string());
    home.operator().refused("journal export", json!({"path": path}), "invalid_argument");
}

#[test]
fn lists_are_rebuilt_from_the_entries() {
    let home = traded();
    let lists =
        || ["order list", "fill list", "trade list"].map(|it| home.operator().ok(it, json!({})));
    let before: [Value; 3] = lists();
    assert_eq!(before[1]["fills"].as_array().unwrap().len(), 2);
    home.operator().ok("journal reindex", json!({}));
    assert_eq!(lists(), before);
}

#[test]
fn pages_of_the_journal_hold_each_entry_once() {
    let home = TestHome::with_floor();
    (0..150).for_each(|_| drop(home.trader("agent").ok("account show", json!({}))));
    let (mut cursor, mut ids) = (Value::Null, Vec::new());
    loop {
        let args = json!({"cursor": cursor, "trader": "agent"});
        let mut page = home.operator().call("journal list", args);
        assert!(page.to_string().len() < 8000);
        let entries = page["data"]["entries"].as_array().unwrap();
        ids.extend(entries.iter().map(|entry| entry["audit_id"].clone()));
        cursor = page["page"]["next_cursor"].take();
        if cursor.is_null() {
            break;
        }
    }
    // The hundredth call in one bar draws an alert, whose entry is not the trader's.
    let own = (2..=153).filter(|&number| number != 103);
    assert_eq!(ids, own.map(|number| json!(format!("main:{number}"))).collect::<Vec<_>>());
}
