//! The scorecard while a live floor runs.

use super::*;

#[test]
fn buying_and_holding_counts_the_hours_in_which_nobody_held_anything() {
    let moves = [("05:30:00", [1000, 1100, 1000, 1100]), ("06:30:00", [1100, 1210, 1100, 1210])];
    let costs = json!({"taker_fee": 0, "slippage_bps": 0});
    let world =
        World::new([flat("XUSDT", &moves)]).open(json!({"symbols": ["XUSDT"], "costs": costs}));
    world.set_time("06:10:20");
    world.buy("XUSDT", 1050);
    world.set_time("06:45:20");
    let board = world.home.operator().ok("floor standings", json!({"period": "1h"}));
    let equity: f64 =
        world.agent().ok("account show", json!({}))["equity"].as_str().unwrap().parse().unwrap();
    assert_eq!((&board["samples"], &board["buy_and_hold_pct"]), (&json!(2), &json!(10.0)));
    let mean = board["standings"][0]["return_pct"].as_f64().unwrap();
    assert!(equity > 10_100.0 && (2.0 * mean - (equity / 100.0 - 100.0)).abs() < 0.002, "{board}");
}

#[test]
fn reading_them_as_the_floor_runs_changes_nothing() {
    let mut market = wandering("XUSDT");
    fund_hourly(&mut market);
    let world = World::new([market, wandering("YUSDT")]).open(json!({}));
    let order = |symbol| {
        json!({"symbol": symbol, "side": "buy", "notional": 2000, "leverage": 1,
        "stop_loss_pct": 40, "max_holding_minutes": 100})
    };
    let mut board = Value::Null;
    for (time, symbol) in [("05:10:20", "XUSDT"), ("06:00:00", "YUSDT"), ("08:00:00", "XUSDT")] {
        world.set_time(time);
        world.home.standings_either_way("1h");
        world.agent().ok("order place", order(symbol));
        board = world.home.standings_either_way("1h");
    }
    assert_eq!(board["standings"][0]["trades"], 2);
}
