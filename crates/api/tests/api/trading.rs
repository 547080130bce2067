//! Orders through the whole path: registry, gateway, exchange and journal.

use paperfloor_core::{FundingEvent, Market};
use serde_json::json;

use crate::harness::{TestHome, caveats, minute, minutes};

#[test]
fn cash_position_and_stop_outlive_a_restart() {
    let bars = [[2000; 4], [2000; 4], [2000; 4], [1950, 1950, 1880, 1890], [1890; 4]];
    let home = TestHome::trading(Market::Perp, &bars, 5000);
    let order = json!({"symbol": "XUSDT", "side": "buy", "quantity": "0.4", "leverage": 4,
        "stop_loss": 1900});
    home.trader("agent").ok("order place", order);
    home.trader("agent").ok("clock advance", json!({}));

    let home = home.restarted();
    let agent = home.trader("agent");
    let account = agent.ok("account show", json!({}));
    // The margin is 0.4 × 2000 ÷ 4.
    assert_eq!(account["available"], "4800");
    assert_eq!(account["positions"][0]["stop_loss"], "1900");
    let moved = agent.ok("clock advance", json!({"until": "event"}));
    assert_eq!(
        (&moved["now"], &moved["fills"][0]["cause"]),
        (&json!(minute(4)), &json!("stop_loss"))
    );
    assert_eq!(agent.ok("trade list", json!({}))["trades"][0]["net_pnl"], "-40");
}

#[test]
fn an_update_of_exits_passes_the_same_gate() {
    let home = TestHome::trading(Market::Perp, &[[100; 4]; 4], 1000);
    let agent = home.trader("agent");
    let order =
        json!({"symbol": "XUSDT", "side": "buy", "quantity": 1, "leverage": 2, "stop_loss": 90});
    agent.ok("order place", order);
    agent.ok("clock advance", json!({}));
    let no_stop = json!({"symbol": "XUSDT", "clear": "stop_loss"});
    agent.refused("position update", no_stop, "agent_exit_plan_required");
    let updated = agent.ok("position update", json!({"position_id": "p1", "take_profit_pct": 5}));
    assert_eq!((&updated["stop_loss"], &updated["take_profit"]), (&json!("90"), &json!("105")));
}

#[test]
fn until_event_stops_every_trader_at_the_first_fill_of_any() {
    let bars = [[100; 4], [100; 4], [100, 100, 94, 96], [96, 96, 89, 90], [90; 4]];
    let home = TestHome::trading(Market::Spot, &bars, 1000);
    home.operator().ok("trader add", json!({"trader": "other"}));
    for (trader, price) in [("agent", 90), ("other", 95)] {
        let bid = json!({"symbol": "XUSDT", "side": "buy", "quantity": 1, "type": "limit", "price": price});
        home.trader(trader).ok("order place", bid);
    }
    for (now, trader) in [(3, "other"), (4, "agent")] {
        let moved = home.operator().ok("clock advance", json!({"until": "event"}));
        assert_eq!((&moved["now"], &moved["fill_count"]), (&json!(minute(now)), &json!(1)));
        assert_eq!(moved["fills"][0]["trader"], trader);
    }
    // Both now hold spot with no exit, so no further fill can come.
    let refusal =
        home.operator().refused("clock advance", json!({"until": "event"}), "invalid_argument");
    assert_eq!(refusal["field_path"], "until");
    assert_eq!(home.operator().ok("floor show", json!({}))["now"], json!(minute(4)));
    let bounded = json!({"until": "event", "bars": 9});
    assert_eq!(home.operator().ok("clock advance", bounded)["ended"], true);
}

#[test]
fn a_span_without_funding_records_says_so() {
    let home = TestHome::new();
    let funding = [FundingEvent::new(minute(0), "0.0001".parse().unwrap(), None)];
    home.store("XUSDT", Market::Perp, &minutes(&[[100; 4]; 600]), &funding);
    home.operator().ok("floor create", json!({"start": minute(0)}));
    let lacks = |to| {
        caveats(&home.operator().call("clock advance", json!({"to": minute(to)})))
            .contains(&"funding_missing")
    };
    assert_eq!([lacks(479), lacks(480)], [false, true]);
}

#[test]
fn funding_that_begins_late_breaks_off_or_ends_early_is_missing_from_then_on() {
    // The hours of the records, and whether any lack by hours 7, 17 and 30.
    let cases: [(&[i64], _); 4] = [
        (&[0, 8, 16, 24, 32], [false, false, false]),
        (&[9, 17, 25, 33], [true, true, true]),
        (&[0, 8, 24, 32], [false, true, true]),
        (&[0, 8, 16], [false, false, true]),
    ];
    for (hours, expected) in cases {
        let home = TestHome::new();
        let record =
            |hour: &i64| FundingEvent::new(minute(60 * hour), "0.0001".parse().unwrap(), None);
        let funding = Vec::from_iter(hours.iter().map(record));
        home.store("XUSDT", Market::Perp, &minutes(&[[100; 4]; 2000]), &funding);
        home.operator().ok("floor create", json!({"start": minute(0)}));
        let lacks = |hour: i64| {
            home.operator().ok("clock advance", json!({"to": minute(60 * hour)}));
            caveats(&home.operator().call("floor overview", json!({}))).contains(&"funding_missing")
        };
        assert_eq!([7, 17, 30].map(lacks), expected, "{hours:?}");
    }
}

#[test]
fn a_note_names_all_its_symbols_or_none() {
    for (markets, named) in [(25, Some(25)), (26, None), (27, None)] {
        let home = TestHome::new();
        for number in 0..markets {
            home.store(&format!("S{number}USDT"), Market::Perp, &minutes(&[[100; 4]; 3]), &[]);
        }
        home.operator().ok("floor create", json!({"start": minute(1)}));
        let reply = home.operator().call("floor overview", json!({}));
        let mut notes = reply["quality"].as_array().unwrap().iter();
        let note = notes.find(|it| it["code"] == "funding_missing").unwrap();
        assert_eq!(note["symbols"].as_array().map(Vec::len), named);
    }
}

#[test]
fn the_law_is_hashed_and_a_floor_cannot_be_made_twice() {
    let home = TestHome::with_floor();
    let create =
        |floor, law| home.operator().ok("floor create", json!({"floor": floor, "law": law}));
    let main = home.trader("agent").ok("floor show", json!({}));
    assert_eq!(main.get("end"), None);
    assert_eq!(create("same", json!({"max_leverage": "20.0"}))["law_hash"], main["law_hash"]);
    assert_ne!(create("other", json!({"max_leverage": 5}))["law_hash"], main["law_hash"]);
    home.operator().refused("floor create", json!({"floor": "Main"}), "already_exists");
    let unlawful = json!({"floor": "bad", "law": {"max_leverage": 0}});
    home.operator().refused("floor create", unlawful, "invalid_argument");
    assert_eq!(home.operator().ok("floor list", json!({}))["floors"].as_array().unwrap().len(), 3);
}
