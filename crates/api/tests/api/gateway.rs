//! Seats, tokens, pauses, request ids and bad arguments.

use paperfloor_api::{Caller, SeatKind, commands};
use paperfloor_core::Market;
use serde_json::{Value, json};

use crate::harness::TestHome;

const FLAT: [[i64; 4]; 6] = [[100; 4]; 6];

fn long(extra: Value) -> Value {
    let mut order = json!({"symbol": "XUSDT", "side": "buy", "quantity": 1, "leverage": 2,
        "stop_loss": 90});
    order.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    order
}

#[test]
fn a_retry_gets_the_first_reply_even_after_a_restart() {
    let home = TestHome::trading(Market::Spot, &FLAT, 1000);
    let buy = |id| json!({"symbol": "XUSDT", "side": "buy", "quantity": "0.5", "request_id": id});
    let first = home.trader("agent").bytes("order place", buy("r-41"));
    home.operator().ok("clock advance", json!({}));

    let home = home.restarted();
    let agent = home.trader("agent");
    let respelled =
        json!({"request_id": "r-41", "quantity": 0.50, "side": "BUY", "symbol": "x/usdt"});
    assert_eq!(agent.bytes("order place", respelled), first);
    let other = json!({"symbol": "XUSDT", "side": "buy", "quantity": 2, "request_id": "r-41"});
    agent.refused("order place", other, "request_id_conflict");
    let found = agent.ok("request show", json!({"request_id": "r-41"}));
    assert_eq!(found["reply"].to_string(), first);
    agent.ok("clock advance", json!({}));
    assert_eq!(agent.ok("account show", json!({}))["positions"][0]["quantity"], "0.5");

    assert_eq!(agent.ok("order place", buy("r-42"))["order_id"], "o2");
}

#[test]
fn a_refusal_leaves_its_id_free_and_a_derived_id_is_a_retry_key() {
    let home = TestHome::trading(Market::Perp, &FLAT, 1000);
    let agent = home.trader("agent");
    let no_stop = long(json!({"stop_loss": null, "request_id": "a"}));
    agent.refused("order place", no_stop, "agent_exit_plan_required");
    assert_eq!(agent.ok("request show", json!({"request_id": "a"}))["ok"], false);
    agent.ok("order place", long(json!({"request_id": "a"})));

    let moved = agent.call("clock advance", json!({}));
    assert_eq!(agent.call("clock advance", json!({"request_id": moved["request_id"]})), moved);
    agent.refused("clock advance", json!({"request_id": "entry-999"}), "request_id_conflict");
}

#[test]
fn a_token_is_shown_once_fixes_the_seat_and_can_be_revoked() {
    let home = TestHome::trading(Market::Perp, &FLAT, 1000);
    let add = json!({"trader": "other", "request_id": "add"});
    let token = home.operator().ok("trader add", add.clone())["token"].as_str().unwrap().to_owned();
    assert_eq!(home.operator().ok("trader add", add).get("token"), None);

    let other = home.seat(Caller::Token(token.clone()));
    assert_eq!(other.ok("account show", json!({}))["trader"], "other");
    other.refused("account show", json!({"trader": "agent"}), "forbidden");
    other.refused("account show", json!({"floor": "elsewhere"}), "forbidden");
    other.refused("clock advance", json!({}), "forbidden");
    other.refused("journal show", json!({"audit_id": "main:2"}), "not_found");

    home.operator().refused("token revoke", json!({"token": token, "typo": 1}), "invalid_argument");
    home.operator().ok("token revoke", json!({"token": token}));
    other.refused("account show", json!({}), "unauthorized");

    assert!(!home.journaled().contains(&token));
}

#[test]
fn each_seat_is_kept_to_its_own_commands() {
    let home = TestHome::with_floor();
    for (name, kind) in
        [("trader", SeatKind::Trader), ("viewer", SeatKind::Viewer), ("bridge", SeatKind::Bridge)]
    {
        let token = home.operator().ok("token create", json!({"seat": name}))["token"].take();
        let client = home.seat(Caller::Token(token.as_str().unwrap().into()));
        for spec in commands() {
            if !spec.seats.contains(&kind) {
                client.refused(spec.name, json!({}), "forbidden");
                continue;
            }
            if spec.input_schema()["properties"].get("path").is_some() {
                client.refused(spec.name, json!({"path": "signals.csv"}), "forbidden");
            }
            assert!(kind != SeatKind::Viewer || !spec.changes, "a viewer may {}", spec.name);
        }
    }
}

#[test]
fn a_paused_trader_can_only_ask_its_status_and_its_stop_still_fires() {
    let bars = [[100; 4], [100; 4], [100, 100, 85, 88], [88; 4]];
    let home = TestHome::trading(Market::Perp, &bars, 1000);
    let (operator, agent) = (home.operator(), home.trader("agent"));
    agent.ok("order place", long(json!({})));
    agent.ok("clock advance", json!({}));
    agent.ok("order place", long(json!({"type": "limit", "price": 95, "allow_multiple": true})));
    operator.ok("trader pause", json!({"reason": "review"}));

    for spec in commands().iter().filter(|spec| spec.seats.contains(&SeatKind::Trader)) {
        let reply = agent.call(spec.name, serde_json::from_str(spec.example).unwrap());
        let allowed = ["help", "describe", "agent guide", "trader status"].contains(&spec.name);
        let expected = if allowed { Value::Null } else { "trader_paused".into() };
        assert_eq!(reply["error"]["code"], expected, "{}", spec.name);
    }
    operator.refused("order place", long(json!({"allow_multiple": true})), "trader_paused");
    assert_eq!(operator.ok("order list", json!({}))["orders"][1]["cancel_reason"], "paused");

    operator.ok("clock advance", json!({}));
    operator.ok("trader resume", json!({}));
    let account = agent.ok("account show", json!({}));
    assert_eq!((&account["equity"], &account["positions"]), (&json!("990"), &json!([])));
}

#[test]
fn a_halt_stops_new_risk_and_can_close_everything() {
    let home = TestHome::trading(Market::Perp, &FLAT, 1000);
    let (operator, agent) = (home.operator(), home.trader("agent"));
    agent.ok("order place", long(json!({"quantity": 2})));
    agent.ok("clock advance", json!({}));
    operator.ok("floor halt", json!({}));
    agent.refused("order place", long(json!({"allow_multiple": true})), "floor_halted");
    agent.ok("position close", json!({"symbol": "XUSDT", "quantity": 1}));
    operator.ok("floor halt", json!({"close_positions": true}));
    agent.ok("clock advance", json!({}));
    assert_eq!(agent.ok("account show", json!({}))["positions"], json!([]));
    operator.ok("floor resume", json!({}));
    agent.ok("order place", long(json!({})));
}

#[test]
fn naming_a_trader_on_the_cli_takes_its_seat() {
    let home = TestHome::with_floor();
    home.operator().ok("trader add", json!({"trader": "other"}));
    let cli = home.seat(Caller::Cli);
    cli.refused("clock advance", json!({"trader": "agent"}), "forbidden");
    cli.ok("clock advance", json!({}));
    cli.ok("trader pause", json!({"trader": "agent"}));
    cli.refused("market quote", json!({"symbol": "BTCUSDT", "trader": "agent"}), "trader_paused");
    for command in ["prediction list", "sim status", "venue list"] {
        cli.refused(command, json!({"trader": "agent"}), "trader_paused");
    }
}

#[test]
fn bad_arguments_name_their_field_and_change_nothing() {
    let home = TestHome::trading(Market::Perp, &FLAT, 1000);
    let agent = home.trader("agent");
    let huge: Value = serde_json::from_str("1e400").unwrap();
    let cases = [
        ("quantiy", json!(1), "invalid_argument"),
        ("quantity", json!("NaN"), "invalid_argument"),
        ("quantity", huge, "invalid_argument"),
        ("quantity", json!(-1), "invalid_argument"),
        ("quantity", json!({"deep": [1]}), "invalid_argument"),
        ("stop_loss", json!("soon"), "invalid_argument"),
        ("max_holding_minutes", json!("plenty"), "invalid_argument"),
        ("max_holding_minutes", json!(u64::MAX), "invalid_argument"),
        ("side", json!("up"), "invalid_argument"),
        ("side", Value::Null, "invalid_argument"),
        ("reason", json!("x".repeat(5000)), "limit_exceeded"),
        ("request_id", json!("a\nb"), "invalid_argument"),
        ("symbol", json!("YUSDT"), "law_violation"),
    ];
    for (field, value, code) in cases {
        let error = agent.refused("order place", long(json!({field: value})), code);
        assert_eq!(error["field_path"], field, "{error}");
    }
    let unknown = agent.refused("order place", long(json!({"quantiy": 1})), "invalid_argument");
    assert_eq!(unknown["details"]["nearest"], "quantity");
    agent.refused("order place", json!([1]), "invalid_argument");
    assert_eq!(
        agent.refused("order plase", json!({}), "unknown_command")["details"]["nearest"],
        "order place"
    );
    assert_eq!(agent.ok("order list", json!({}))["orders"], json!([]));
}

#[test]
fn a_secret_in_the_wrong_argument_is_refused_and_not_recorded() {
    let home = TestHome::with_floor();
    let token = home.operator().ok("token create", json!({"seat": "viewer"}))["token"].take();
    let url = "postgres://me:made-up-word@127.0.0.1:1/db"; // pragma: allowlist secret
    home.operator().refused("token revoke", json!({"token_id": token}), "invalid_argument");
    home.operator().refused("floor restore", json!({"path": url}), "invalid_argument");
    let journaled = home.journaled();
    assert!(!journaled.contains(token.as_str().unwrap()) && !journaled.contains("made-up-word"));
}
