//! Orders between two closes.

use std::thread;

use paperfloor_api::{Caller, Control, Request, Transport};

use super::*;

#[test]
fn a_market_order_walks_the_book_and_the_rest_is_cancelled() {
    for venue in VENUES {
        let world = World::new([flat("ETHUSDT", &[])]).open(json!({"venue": venue}));
        let level = |at: &str, size| (price(at), Quantity::whole(size));
        let book = (vec![level("999", 1)], vec![level("1001", 1), level("1004", 2)]);
        world.exchange.change("ETHUSDT", |eth| eth.book = Some(book.clone()));
        let order = json!({"symbol": "eth/usdt", "side": "buy", "quantity": 5, "leverage": 2, "stop_loss": 900});
        let placed = world.agent().ok("order place", order);
        // (1,001 + 2 × 1,004) ÷ 3.
        let expected = json!({"order_id": "o1", "status": "cancelled", "filled_quantity": "3", "average_price": "1003"});
        assert_eq!(placed, expected, "{venue}");
        world.replays_offline();
    }
}

#[test]
fn a_large_order_reads_a_deeper_book() {
    let world = World::new([flat("ETHUSDT", &[])]).open(json!({}));
    let side = |sign: i64| {
        (1..=150)
            .map(|n| (Price::whole(1000 + sign * n), Quantity::from_units(1_000_000)))
            .collect()
    };
    world.exchange.change("ETHUSDT", |eth| eth.book = Some((side(-1), side(1))));
    let order = json!({"symbol": "ETHUSDT", "side": "buy", "quantity": "0.5", "leverage": 1, "stop_loss": 900});
    let placed = world.agent().ok("order place", order);
    // Fifty levels of 0.01, from 1,001 to 1,050.
    assert_eq!((&placed["status"], &placed["average_price"]), (&json!("filled"), &json!("1025.5")));
}

#[test]
fn a_stop_that_the_forming_bar_has_hit_cannot_be_withdrawn() {
    let attempts = [
        ("position update", json!({"symbol": "ETHUSDT", "stop_loss": 950})),
        ("position close", json!({"symbol": "ETHUSDT"})),
    ];
    for venue in VENUES {
        for (command, args) in &attempts {
            let eth = flat("ETHUSDT", &[("05:02:00", [1000, 1000, 980, 1000])]);
            let world = World::new([eth]).open(json!({"venue": venue}));
            world.buy("ETHUSDT", 990);
            world.set_time("05:02:50");
            world.agent().refused(command, args.clone(), "not_found");
            let stopped = ["05:02:00 ETHUSDT sell 989.9 stop_loss"];
            assert_eq!(world.fills("agent")[1..], stopped, "{venue} {command}");
            world.set_time("05:04:20");
            assert_eq!(world.fills("agent")[1..], stopped, "{venue} {command}");
            world.replays_offline();
        }
    }
}

#[test]
fn an_entry_that_the_forming_bar_has_filled_survives_a_cancel_a_pause_and_a_halt() {
    for command in ["order cancel", "trader pause", "floor halt"] {
        let world =
            World::new([flat("ETHUSDT", &[("05:02:00", [1000, 1000, 980, 1000])])]).open(json!({}));
        let order = json!({"symbol": "ETHUSDT", "side": "buy", "type": "limit", "price": 985,
            "quantity": 1, "leverage": 1, "stop_loss": 900});
        assert_eq!(world.agent().ok("order place", order)["status"], "working");
        world.set_time("05:02:50");
        let args = if command == "order cancel" { json!({"order_id": "o1"}) } else { json!({}) };
        world.home.operator().call(command, args);
        let held = &world.home.operator().ok("account show", json!({}))["positions"];
        assert_eq!(held[0]["entry_price"], "985", "{command}");
        world.replays_offline();
    }
}

#[test]
fn a_low_from_before_an_order_does_not_reach_it() {
    let world =
        World::new([flat("ETHUSDT", &[("05:00:00", [1000, 1000, 980, 1000])])]).open(json!({}));
    world.set_time("05:00:50");
    world.buy("ETHUSDT", 990);
    world.set_time("05:03:20");
    assert_eq!(world.fills("agent"), ["05:00:50 ETHUSDT buy 1000.01 order"]);
}

#[test]
fn a_floor_of_both_markets_trades_spot_too() {
    let falls = [("06:00:00", [1000, 1000, 980, 985])];
    let markets =
        [flat("ETHUSDT", &[]), flat("ETHUSDT", &falls).spot(), flat("ONLYUSDT", &[]).spot()];
    let world = World::new(markets).open(json!({"market": "both"}));
    let spot = json!({"symbol": "ETHUSDT", "market": "spot", "side": "buy", "quantity": 1, "stop_loss": 990});
    world.agent().ok("order place", spot);
    world.agent().ok("order place", json!({"symbol": "ONLYUSDT", "side": "buy", "quantity": 1}));
    world.buy("ETHUSDT", 990);
    world.set_time("09:00:20");
    let account = world.agent().ok("account show", json!({}));
    let held: Vec<_> = account["positions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| [&it["symbol"], &it["market"]])
        .collect();
    assert_eq!(json!(held), json!([["ONLYUSDT", "spot"], ["ETHUSDT", "perp"]]));
    assert_eq!(account["funding"], "-0.1");
    assert_eq!(world.fills("agent")[3], "06:00:00 ETHUSDT sell 989.9 stop_loss");
    world.replays_offline();
}

#[test]
fn a_floor_lists_only_what_it_may() {
    let world = World::new([flat("ETHUSDT", &[])]);
    let create = |args: Value, code| {
        world.home.operator().refused("floor create", args, code)["field_path"].clone()
    };
    assert_eq!(create(json!({"clock": "live", "symbols": ["ETHUSDX"]}), "not_found"), "symbols");
    assert_eq!(create(json!({"clock": "live", "venue": "file"}), "invalid_argument"), "venue");
    assert_eq!(create(json!({"clock": "live", "interval": "1h"}), "invalid_argument"), "interval");
    assert_eq!(
        create(json!({"clock": "live", "venue": "kraken", "market": "spot"}), "invalid_argument"),
        "market"
    );
    let world = world.open(json!({"symbols": ["ETHUSDT"]}));
    world.agent().refused("order place", entry("BTCUSDT", 950), "law_violation");

    let open = World::new([flat("ETHUSDT", &[])]).open(json!({}));
    let unknown = open.agent().refused("order place", entry("ETHUSDX", 950), "not_found");
    assert_eq!(unknown["details"]["nearest"], "ETHUSDT");
    let off_step = json!({"symbol": "ETHUSDT", "side": "buy", "quantity": "1.0005", "leverage": 1, "stop_loss": 900});
    let refusal = open.agent().refused("order place", off_step, "invalid_argument");
    assert_eq!(refusal["details"]["step_size"], "0.001");
}

#[test]
fn a_retry_gets_its_first_reply_even_with_the_venue_gone() {
    let world = World::new([flat("ETHUSDT", &[])]).open(json!({}));
    let mut order = entry("ETHUSDT", 990);
    order["request_id"] = "r-1".into();
    let first = world.agent().bytes("order place", order.clone());
    assert_eq!(world.agent().bytes("order place", order.clone()), first);
    world.exchange.fail("", paperfloor_testkit::standin::Trouble::Status(451), 1000);
    assert_eq!(world.agent().bytes("order place", order), first);
    assert_eq!(world.fills("agent").len(), 1);
}

/// Calls `clock advance`, and sets the stand-in's clock once the call is waiting. The call is held
/// meanwhile, since a clock that leapt during its look at the venue would time it out.
fn advance_while(world: &World, args: Value, meanwhile: impl FnOnce(&Control)) -> Value {
    let (waiting, is_waiting) = std::sync::mpsc::channel();
    let released = Arc::new(std::sync::OnceLock::new());
    let held = released.clone();
    let control = Control::new(move |_, _| {
        _ = waiting.send(());
        held.wait();
    });
    let caller = Caller::Trader { floor: None, trader: None };
    let (command, transport) = ("clock advance".into(), Transport::Mcp);
    let request = Request { command, args, caller, transport, control: control.clone() };
    thread::scope(|scope| {
        let call = scope.spawn(|| world.home.service.call(request));
        is_waiting.recv().unwrap();
        meanwhile(&control);
        released.set(()).unwrap();
        serde_json::from_str(&call.join().unwrap().json).unwrap()
    })
}

#[test]
fn clock_advance_waits_for_a_bar_a_fill_its_limit_or_a_cancellation() {
    let eth = flat("ETHUSDT", &[("05:02:00", [1000, 1000, 980, 985])]);
    let world = World::new([eth]).open(json!({}));
    world.buy("ETHUSDT", 990);
    let bar = &advance_while(&world, json!({}), |_| world.set_time("05:01:01"))["data"];
    assert_eq!((&bar["now"], &bar["timed_out"]), (&json!(at("05:01:01")), &Value::Null));

    let event = json!({"until": "event"});
    let quiet = advance_while(&world, event.clone(), |_| world.set_time("05:01:46"));
    assert_eq!(
        (&quiet["data"]["timed_out"], &quiet["data"]["fill_count"]),
        (&json!(true), &json!(0))
    );
    let cancelled = advance_while(&world, event.clone(), Control::cancel);
    assert_eq!(cancelled["error"]["code"], "cancelled");
    let stopped = &advance_while(&world, event, |_| world.set_time("05:03:06"))["data"];
    assert_eq!(
        (&stopped["fills"][0]["cause"], &stopped["timed_out"]),
        (&json!("stop_loss"), &Value::Null)
    );
}

#[test]
fn a_floor_follows_the_venues_rules_and_leaves_no_position_off_the_step() {
    let world = World::new([flat("ETHUSDT", &[])]).open(json!({"venue": "binance"}));
    let (agent, mut half) = (world.agent(), entry("ETHUSDT", 990));
    half["quantity"] = "0.5".into();
    agent.ok("order place", half.clone());
    world.exchange.change("ETHUSDT", |it| (it.tick, it.step) = (price("0.5"), Quantity::whole(1)));
    world.set_time("06:10:20");
    let limit = json!({"symbol": "ETHUSDT", "side": "sell", "type": "limit", "quantity": "0.5"});
    let at_price = |price: &str| {
        let mut order = limit.clone();
        order["price"] = price.into();
        order
    };
    let refusal = agent.call("order place", at_price("1010.01"));
    assert_eq!(refusal["error"]["details"]["tick_size"], "0.5", "{refusal}");
    agent.ok("order place", at_price("1010.5"));

    agent.ok("position close", json!({"symbol": "ETHUSDT"}));
    let refusal = agent.call("order place", half);
    assert_eq!(refusal["error"]["details"]["step_size"], "1", "{refusal}");
    world.replays_offline();
}
