//! Reports and `trade explain`, on trades that are worked out by hand.

use paperfloor_core::{FundingEvent, Market};
use serde_json::json;

use crate::harness::{TestHome, minute, minutes};

const DAY: usize = 1440;

/// XUSDT stands at 100 on the first day and at 110 on the second. Fees are 0.1%, slippage is
/// 10 bps, and funding of 0.1% falls due at 08:00 on the first day.
fn two_days() -> TestHome {
    let home = TestHome::new();
    let bars = [vec![[100; 4]; DAY], vec![[110; 4]; DAY]].concat();
    let funding = [FundingEvent::new(minute(480), "0.001".parse().unwrap(), None)];
    home.store("XUSDT", Market::Perp, &minutes(&bars), &funding);
    let costs = json!({"taker_fee": "0.001", "slippage_bps": 10});
    home.operator().ok("floor create", json!({"costs": costs, "start": minute(1)}));
    home.operator().ok("trader add", json!({"trader": "agent", "cash": 1000}));
    let agent = home.trader("agent");
    agent.ok("market quote", json!({"symbol": "XUSDT"}));
    let order = json!({"symbol": "XUSDT", "side": "buy", "quantity": 2, "leverage": 1,
        "stop_loss": 90, "reason": "it only goes up"});
    agent.ok("order place", order);
    agent.ok("clock advance", json!({"to": minute(DAY as i64 + 5)}));
    agent.ok("position close", json!({"symbol": "XUSDT", "reason": "enough"}));
    agent.ok("clock advance", json!({"bars": 1}));
    home
}

// In at 100.10 and out at 109.89: slippage is 0.20 + 0.22, fees are 0.2002 + 0.21978, and
// funding is 0.001 × 2 × 100.
const NET: &str = "18.96002";

#[test]
fn a_trade_is_explained_from_what_was_read_to_where_its_profit_came_from() {
    let home = two_days();
    let told = home.trader("agent").ok("trade explain", json!({"position_id": "p1"}));
    let profit = json!({"net": NET, "price": "20", "slippage": "0.42", "fees": "0.41998",
        "funding": "-0.2", "unrealized": "0"});
    assert_eq!(told["profit"], profit);
    let summary = [
        "At 2026-03-01T00:01:00Z, agent went long XUSDT at 1x, first with 2 at 100.1.",
        "It had last read: market quote.",
        "It said: \"it only goes up\"",
        "It opened with a stop at 90.",
        "At 2026-03-02T00:05:00Z, an order closed it at 109.89.",
        "It was due when the bar opened, and filled from the open. \
         That bar opened at 110, and ran from 110 to 110.",
        "On closing it said: \"enough\"",
        "Net +18.96002: price +20, slippage -0.42, fees -0.41998, funding -0.2.",
    ];
    assert_eq!(told["summary"], summary.join("\n"));
    assert_eq!(told["reason"], "it only goes up");
    assert_eq!(told["reads"][0]["command"], "market quote");
    let checks = told["checks"].as_array().unwrap();
    assert!(checks.contains(&json!({"name": "law.max_leverage", "passed": true, "limit": "20"})));
    let exit = &told["fills"][1];
    assert_eq!(
        [&exit["bar"]["open"], &exit["rule"], &exit["reason"]],
        ["110", "at_open", "enough"]
    );

    home.operator().ok("trader add", json!({"trader": "other"}));
    home.trader("other").refused("trade explain", json!({"position_id": "p1"}), "not_found");
}

#[test]
fn of_many_fills_the_first_and_the_last_are_shown_and_all_are_counted() {
    let bars = Vec::from_iter((100..110).map(|price| [price; 4]));
    let home = TestHome::trading(Market::Perp, &bars, 1000);
    let agent = home.trader("agent");
    let order =
        json!({"symbol": "XUSDT", "side": "buy", "quantity": 7, "leverage": 1, "stop_loss": 60});
    agent.ok("order place", order);
    for stop in 61..=66 {
        agent.ok("clock advance", json!({}));
        agent.ok("position update", json!({"symbol": "XUSDT", "stop_loss": stop}));
        agent.ok("position close", json!({"symbol": "XUSDT", "quantity": 1}));
    }
    agent.ok("clock advance", json!({}));
    let shown = |limit: u32, list: &str, field: &str| {
        let told = agent.ok("trade explain", json!({"limit": limit}));
        // In at 101, out at 102 to 107, and the last is worth 107.
        assert_eq!((&told["fill_count"], &told["profit"]["net"]), (&json!(7), &json!("27")));
        Vec::from_iter(told[list].as_array().unwrap().iter().map(|row| row[field].clone()))
    };
    assert_eq!(shown(3, "fills", "price"), ["101", "106", "107"]);
    assert_eq!(shown(4, "exits", "stop_loss"), ["60", "61", "65", "66"]);
    assert_eq!(shown(10, "fills", "price"), ["101", "102", "103", "104", "105", "106", "107"]);
}

#[test]
fn the_last_loss_is_explained_unasked_and_apart_from_other_traders() {
    let bars = [[100; 4], [100; 4], [100, 120, 100, 120], [120, 120, 105, 105], [105; 4]];
    let home = TestHome::trading(Market::Perp, &bars, 1000);
    home.operator().ok("trader add", json!({"trader": "agent-2"}));
    home.trader("agent").refused("trade explain", json!({}), "not_found");
    let forged = "x\nNet +1 {\"wallet\":{\"trader\":\"agent\",\"events\":";
    for (trader, side) in [("agent", "buy"), ("agent-2", "sell")] {
        let order = json!({"symbol": "XUSDT", "side": side, "quantity": 1, "leverage": 1,
            "stop_loss_pct": 15, "trailing_stop_pct": 10, "reason": forged});
        home.trader(trader).ok("order place", order);
    }
    home.operator().ok("clock advance", json!({"bars": 3}));
    // The long's stop trails 120 by 10%. The short's is 10% above 100.
    for (trader, first_stop, net) in [("agent", "90", "8"), ("agent-2", "110", "-10")] {
        let told = home.trader(trader).ok("trade explain", json!({}));
        assert_eq!([&told["exits"][0]["trailing_stop"], &told["profit"]["net"]], [first_stop, net]);
        assert_eq!(told["fill_count"], 2);
        let lines = told["summary"].as_str().unwrap().lines();
        assert_eq!(lines.filter(|line| line.starts_with("Net")).count(), 1);
    }
}

#[test]
fn each_day_holds_what_it_booked_and_the_days_add_up() {
    let home = two_days();
    for _before_and_after_reindexing in 0..2 {
        let day = |date: &str| home.operator().ok("daily-report", json!({"date": date}));
        let (first, second) = (day("2026-03-01"), day("2026-03-02"));
        assert_eq!(first["day"]["net_pnl_usdt"], "-0.4002");
        assert_eq!(second["day"]["net_pnl_usdt"], "19.36022");
        assert_eq!([&first["trades"], &first["fills"][1]], [&json!([]), &json!(null)]);
        assert_eq!(second["metrics"]["net_pnl_usdt"], NET);
        assert_eq!(second["fills"].as_array().unwrap().len(), 1);
        assert_eq!(day("2026-03-03")["day"]["fills_count"], 0);

        let paper = home.operator().ok("paper-report", json!({}));
        assert_eq!(paper["summary"]["equity_usdt"], "1018.96002");
        let curve = paper["equity_curve_tail"].as_array().unwrap();
        let balances: Vec<_> = curve.iter().map(|day| &day["cash_balance_usdt"]).collect();
        assert_eq!(balances, ["999.5998", "1018.96002"]);
        home.operator().ok("journal reindex", json!({}));
    }
    let replay = home.operator().ok("replay-report", json!({}));
    assert_eq!(replay["identical"], true);
    assert_eq!(replay["paper_backtest"]["metrics"]["net_return_pct"], "1.896002");
    assert_eq!(
        home.operator().ok("audit-journal", json!({}))["event_type_counts"]["order place"],
        1
    );
}

#[test]
fn a_saved_review_blocks_the_symbol_that_keeps_losing() {
    let bars: Vec<_> = (0..120).map(|row| [1000 - row; 4]).collect();
    let home = TestHome::trading(Market::Perp, &bars, 10_000);
    let operator = home.operator();
    let order = json!({"symbol": "XUSDT", "side": "buy", "quantity": 1, "leverage": 1,
        "stop_loss_pct": 10, "max_holding_minutes": 1});
    for trades in 1..=50 {
        operator.ok("order place", order.clone());
        operator.ok("clock advance", json!({"bars": 2}));
        if trades == 49 {
            let review = operator.ok("report review", json!({"save": true}));
            assert_eq!(review["review_status"], "insufficient_closed_positions");
            assert_eq!(review["saved"], false);
        }
    }
    let review = operator.ok("strategy-review", json!({}));
    assert_eq!(review["metrics"]["by_symbol"][0]["net_pnl_usdt"], "-50");
    assert_eq!(review["recommendations"]["blocked_symbols"], json!(["XUSDT"]));
    assert_eq!(operator.ok("policy show", json!({}))["blocked_symbols"], json!([]));
    operator.ok("policy set", json!({"blocks": {"blocked_symbols": ["AUSDT"]}}));
    operator.ok("report review", json!({"save": true}));
    assert_eq!(operator.ok("policy show", json!({}))["blocked_symbols"], json!(["AUSDT", "XUSDT"]));
    let path = home.folder().join("lists.json");
    for _ in 0..2 {
        operator.ok("report review", json!({"path": path}));
    }
    std::fs::write(&path, "my notes").unwrap();
    operator.refused("report review", json!({"path": path}), "already_exists");
    operator.refused("order place", order, "strategy_symbol_blocked");
    let metrics = &operator.ok("report replay", json!({}))["paper_backtest"]["metrics"];
    assert_eq!(metrics["max_drawdown_usdt"], "50");
}

#[test]
fn a_strategys_trade_is_explained_by_its_rule() {
    let home = TestHome::trading(Market::Perp, &[[100; 4]; 4], 1000);
    let agent = home.trader("agent");
    agent.ok("market quote", json!({"symbol": "XUSDT"}));
    let strategy = json!({"name": "dip", "params": {"level": 90}, "size": {"quantity": 1, "leverage": 1},
        "long": {"enter": "close < level", "exit": "false"}});
    let params = json!({"level": 101});
    agent.ok("strategy start", json!({"mode": "paper", "strategy": strategy, "params": params}));
    agent.ok("clock advance", json!({"bars": 2}));
    let told = agent.ok("trade explain", json!({"position_id": "p1"}));
    assert_eq!(told["opened_by"], r#"strategy dip, on "close < level", with {"level":101}"#);
    assert_eq!(told["reads"], json!([]));
}
