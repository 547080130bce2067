//! What every command declares must be true.

use paperfloor_api::{ArenaPlan, Spec, TimeSemantics, commands};
use serde_json::{Value, json};

use crate::{harness::TestHome, public::exchange};

/// A floor on which `agent` holds position p1 in BTCUSDT and has order o2 working, with whatever
/// else this command's example names.
fn prepared_for(spec: &Spec) -> TestHome {
    if spec.family() == "venue" {
        return crate::venues::dealt_everywhere();
    }
    if spec.name == "context run" {
        return TestHome::new();
    }
    let home = TestHome::with_floor();
    let operator = home.operator();
    let entry = json!({"symbol": "BTCUSDT", "side": "buy", "quantity": "0.01", "leverage": 2,
        "stop_loss_pct": 20, "request_id": "first-order"});
    operator.ok("order place", entry);
    operator.ok("clock advance", json!({"bars": 1}));
    let exit = json!({"symbol": "BTCUSDT", "side": "sell", "quantity": "0.005", "type": "limit",
        "price": 90_000});
    operator.ok("order place", exit);
    if spec.time == TimeSemantics::KnownByAsOf || spec.family() == "facts" {
        home.import_reference_samples();
    }
    if spec.name == "strategy stop" {
        let start = paperfloor_api::find("strategy start").unwrap();
        operator.ok(start.name, serde_json::from_str(start.example).unwrap());
    }
    if spec.name == "intent handoff" {
        operator
            .ok("position manage", paperfloor_api::find("position manage").unwrap().example_args());
    }
    if spec.name == "episode reveal" {
        operator.ok("episode create", json!({"symbols": ["BTCUSDT"], "bars": 100, "seed": 1}));
    }
    if spec.name == "bundle verify" {
        operator.ok("bundle export", spec.example_args());
    }
    if spec.example.contains("prompts") {
        home.service
            .open_arena(arena_of_bots())
            .unwrap()
            .play_declared(None, &Default::default())
            .unwrap();
    }
    if spec.name == "scenario save" {
        operator.ok("position close", json!({"symbol": "BTCUSDT"}));
        operator.ok("clock advance", json!({}));
    }
    if spec.name == "floor restore" {
        operator.ok("floor backup", json!({"path": spec.example_args()["path"]}));
    }
    if spec.name == "profile enable" {
        operator.ok("profile init", json!({}));
    }
    if spec.name == "data import" {
        let bars = "time,open,high,low,close,volume\n\
            2025-01-01T00:00:00Z,5,6,4,5,9\n2025-01-01T00:01:00Z,5,6,4,5,9\n";
        std::fs::write("bars.csv", bars).unwrap();
    }
    if spec.example.contains("signals.csv") {
        std::fs::write("signals.csv", "time,symbol\n2025-01-01 08:00,BTC\n").unwrap();
    }
    if spec.name == "signal take" {
        operator.ok("floor create", json!({"floor": "signals", "clock": "context"}));
        operator.ok("trader add", json!({"floor": "signals", "trader": "agent"}));
    }
    if spec.example.contains("backtest_id") {
        operator.ok("backtest run", paperfloor_api::find("backtest run").unwrap().example_args());
    }
    home
}

pub fn arena_of_bots() -> ArenaPlan {
    let bot = |number| {
        let config = json!({"notional": 1000, "leverage": 1, "seed": number, "hold_bars": 2});
        let play = json!({"bot": {"specialization": "random", "config": config}});
        serde_json::from_value(
            json!({"name": format!("coin-{number}"), "kind": "random", "play": play}),
        )
    };
    let episodes =
        json!({"symbols": ["BTCUSDT"], "count": 6, "bars": 24, "interval": "5m", "seed": 1});
    ArenaPlan {
        name: "prompts".parse().unwrap(),
        episodes: serde_json::from_value(episodes).unwrap(),
        repeats: 1,
        probe: false,
        cash: "10000".parse().unwrap(),
        costs: Default::default(),
        law: Default::default(),
        seconds_per_turn: 1,
        entrants: (0..40).map(bot).collect::<Result<_, _>>().unwrap(),
    }
}

#[test]
fn every_example_works_and_its_reply_is_small() {
    // Examples name files by relative paths. No other test depends on the working folder.
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(folder.path()).unwrap();
    // `loop start` runs the binary again, so the binary's own tests run it.
    for spec in commands().iter().filter(|spec| spec.name != "loop start") {
        let home = prepared_for(spec);
        let _exchange = ["data fetch", "loop run", "market probe"]
            .contains(&spec.name)
            .then(|| exchange(&home));
        let _minutes = (spec.name == "context build").then(|| crate::gate::minute_exchange(&home));
        let _outlets = (spec.name == "alert setup").then(|| crate::alerts::outlets(&home));
        let described = home.operator().call("describe", json!({"command": spec.name}));
        let reply = home.operator().call(spec.name, described["data"]["example"].clone());
        assert_eq!(reply["ok"], true, "{}: {}", spec.name, reply["error"]);
        let undated = crate::harness::caveats(&reply).contains(&"clock_not_set");
        assert_eq!(reply["known_at"].is_null(), undated, "{}", spec.name);
        for envelope in [described, reply] {
            let bytes = envelope.to_string().len();
            assert!(bytes < 8000, "{} gave {bytes} bytes in {}", spec.name, envelope["schema"]);
        }
    }
    std::env::set_current_dir(env!("CARGO_MANIFEST_DIR")).unwrap();
}

#[test]
fn every_argument_has_one_plain_type() {
    fn check(schema: &Value, path: &str) {
        assert!(schema["type"].is_string(), "{path} has no plain type: {schema}");
        for union in ["$ref", "anyOf", "oneOf", "allOf"] {
            assert!(schema.get(union).is_none(), "{path} uses {union}");
        }
        if schema["type"] == "array" {
            check(&schema["items"], &format!("{path}[]"));
        }
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            check(property, &format!("{path}.{name}"));
        }
    }
    for spec in commands() {
        assert!(!spec.summary().is_empty(), "{} has no description", spec.name);
        check(spec.input_schema(), spec.name);
    }
}
