//! Policies, reports, alerts and the loop on a live floor.

use std::{fs, thread};

use paperfloor_api::{Keeper, deliver_alerts};
use paperfloor_testkit::standin::{Answer, Trouble};

use super::*;
use crate::harness::caveats;

fn daily_alerts(world: &World) -> Vec<String> {
    deliver_alerts(world.home.service.home().unwrap()).unwrap();
    let posts = world.exchange.take_requests().into_iter().filter(|it| it.url.path() == "/hook");
    let alerts = posts.map(|it| serde_json::from_slice::<Value>(&it.body).unwrap()["alert"].take());
    alerts.filter(|it| it["kind"] == "daily").map(|it| it["text"].to_string()).collect()
}

/// It is 23:00 on the day before the tests' own, and the agent holds ETHUSDT with its stop at 990.
fn on_the_eve(eth: Listed) -> World {
    let world = World::new([eth]);
    world.exchange.set_time(at("00:00:20") - Interval::HOUR);
    world.exchange.serve("/hook", Answer::json(&json!({})));
    let world = world.open(json!({}));
    let webhook = format!("{}/hook", world.exchange.url());
    world.home.operator().ok("alert setup", json!({"webhook": webhook}));
    world.buy("ETHUSDT", 990);
    world
}

#[test]
fn the_move_limit_sees_a_day_that_the_floor_never_followed() {
    let eth = flat("ETHUSDT", &[("01:00:00", [1000, 1200, 1000, 1200])]);
    let world = World::new([eth]).open(json!({}));
    let limit = |bps: u32| {
        world.home.operator().ok("policy set", json!({"limits": {"abnormal_move_halt_bps": bps}}))
    };
    limit(2000);
    world.agent().refused("order place", entry("ETHUSDT", 1190), "abnormal_move_halt_active");
    limit(2001);
    world.buy("ETHUSDT", 1190);
    world.exchange.fail("/24hr", Trouble::Status(403), usize::MAX);
    world.agent().ok("position close", json!({"symbol": "ETHUSDT"}));
    world.agent().refused("order place", entry("ETHUSDT", 1190), "market_move_required");
    // A context's own figure is the agent's word.
    let mut calm = crate::gate::context(0, 1200);
    (calm["symbol"], calm["generated_at"]) = (json!("ETHUSDT"), json!(at("05:00:00")));
    calm["market_data"][1]["data"]["symbol"] = json!("ETHUSDT");
    let thesis = crate::gate::order(calm, json!({"invalidation_price": 1190}));
    world.agent().refused("context run", thesis, "market_move_required");
    world.replays_offline();
}

#[test]
fn only_a_lone_trader_or_the_operator_may_wait_for_the_clock() {
    let world = World::new([]).open(json!({}));
    let passed = json!({"to": at("05:00:00")});
    world.agent().ok("clock advance", passed.clone());
    world.home.operator().ok("trader add", json!({"trader": "rival"}));
    world.agent().refused("clock advance", passed.clone(), "forbidden");
    world.home.operator().ok("clock advance", passed);
}

#[test]
fn reports_say_when_the_floor_is_behind_and_health_when_its_feed_is_stale() {
    let world = World::new([flat("ETHUSDT", &[])]).open(json!({}));
    let operator = world.home.operator();
    let is_behind =
        || caveats(&operator.call("report paper", json!({}))).contains(&"not_caught_up");
    let trouble = || operator.ok("report health", json!({}))["alerts"][0]["kind"].clone();
    world.buy("ETHUSDT", 990);
    assert!(!is_behind());
    world.set_time("06:00:20");
    assert!(is_behind());
    world.exchange.fail("/klines", Trouble::Status(403), usize::MAX);
    operator.ok("account show", json!({}));
    assert_eq!((is_behind(), trouble()), (true, json!("stale_feed")));
    world.exchange.heal();
    world.set_time("06:00:30");
    operator.ok("account show", json!({}));
    assert_eq!((is_behind(), trouble()), (false, Value::Null));
}

#[test]
fn a_server_reports_the_day_of_a_floor_that_has_gone_idle() {
    let world = on_the_eve(flat("ETHUSDT", &[]));
    world.agent().ok("position close", json!({"symbol": "ETHUSDT"}));
    world.set_time("00:05:20");
    let _keeper = Keeper::start(world.process().into(), |_, _| {});
    let told = (0..600).find_map(|_| {
        thread::sleep(Duration::from_millis(50));
        daily_alerts(&world).pop()
    });
    assert!(told.unwrap().contains("1 closed"));
}

#[test]
fn a_days_report_waits_until_the_day_is_settled() {
    let mut eth = flat("ETHUSDT", &[]);
    let row = eth.bars.view().row_from(at("00:00:00") - MINUTE.times(10));
    eth.bars.low[row] = Price::whole(980);
    let world = on_the_eve(eth);
    world.exchange.fail("ETHUSDT", Trouble::Status(403), usize::MAX);
    world.set_time("00:05:20");
    world.agent().ok("account show", json!({}));
    assert_eq!(daily_alerts(&world), [""; 0]);
    world.exchange.heal();
    world.set_time("00:06:20");
    world.agent().ok("account show", json!({}));
    assert!(daily_alerts(&world)[0].contains("1 closed"));
}

#[test]
fn the_loop_runs_on_kraken_and_says_when_nothing_could_give_it_a_thesis() {
    let mut eth = flat("ETHUSDT", &[]);
    fund_hourly(&mut eth);
    let world = World::new([eth]);
    world.exchange.fail("/fapi/", Trouble::Status(451), usize::MAX);
    let world = world.open(json!({}));
    let (operator, path) = (world.home.operator(), world.home.folder().join("signals.csv"));
    let cycle = |rows: &str| {
        fs::write(&path, format!("time,symbol,content\n{rows}")).unwrap();
        operator.call("loop run", json!({"once": true, "path": path}))
    };
    assert!(caveats(&cycle("")).contains(&"no_thesis_source"));
    operator.ok("profile init", json!({"margin": 100}));
    operator.ok("profile enable", json!({}));
    let traded = cycle("2025-06-02 05:00:00,ETH,看多\n");
    assert_eq!(traded["data"]["decision"], "ALLOW", "{traded}");
    assert_eq!(caveats(&traded), ["untrusted_text"]);
    assert_eq!(world.fills("agent"), ["05:00:20 ETHUSDT buy 1000.01 order"]);
}

#[test]
fn a_cycle_that_cannot_reach_its_venue_is_filed_under_its_own_day() {
    let world = World::new([]);
    world.exchange.fail("/fapi/", Trouble::Status(403), usize::MAX);
    world.home.operator().refused("run-loop", json!({"once": true}), "loop_cycle_failed");
    let cycle = world.home.operator().ok("loop status", json!({}))["last_cycle"].take();
    assert_eq!([&cycle["action"], &cycle["time"]], [&json!("ERROR"), &json!(at("05:00:20"))]);
}
