//! Risk policies: each limit on its edge, and whom they bind.

use paperfloor_core::Market;

use super::*;

fn set(home: &TestHome, limits: Value) {
    home.operator().ok("policy set", json!({"input": {"limits": limits}}));
}

fn plain_order() -> Value {
    json!({"symbol": "XUSDT", "side": "buy", "quantity": 2, "leverage": 2, "stop_loss": 95})
}

/// At minute 20 the wallet has won 20, lost 10, and at minute 4 lost 20. It holds a long of 2 from
/// 100, with its stop at 95 and the price at 98. So the day's loss is 10, the equity 986, the
/// drawdown 34, the notional 196 and the risk 10.
fn seasoned() -> TestHome {
    let home = long_floor();
    let agent = home.trader("agent");
    agent.ok("context run", watch(context(1, 110)));
    agent.ok("position close", json!({"symbol": "XUSDT"}));
    for (minutes, exit) in [(1, 95), (3, 90)] {
        agent.ok("context run", order(context(minutes, 100), json!({})));
        agent.ok("context run", watch(context(minutes + 1, exit)));
    }
    agent.ok("context run", order(context(5, 100), json!({})));
    agent.ok("context run", watch(context(20, 98)));
    home
}

#[test]
fn fault_2_every_limit_is_fed_from_the_ledger_and_trips_on_its_edge() {
    // The next order, at 98 with its stop at 93.1, adds 196 of notional and 9.8 of risk.
    let intent =
        json!({"requested_margin_usdt": 98, "allow_multiple_open_positions_per_symbol": true});
    let next = order(context(20, 98), json!({"paper_intent": intent, "invalidation_price": 93.1}));
    let cases = [
        // The limit, the last value that refuses, the first that allows, and the code.
        ("max_daily_loss_usdt", "10", "10.01", "daily_loss_limit_reached"),
        ("max_drawdown_usdt", "34", "34.01", "drawdown_limit_reached"),
        ("max_consecutive_losses", "2", "3", "consecutive_loss_limit_reached"),
        ("max_open_positions", "1", "2", "max_open_positions_reached"),
        ("max_positions_per_symbol", "1", "2", "max_positions_per_symbol_reached"),
        ("max_symbol_notional_usdt", "391.99", "392", "max_symbol_notional_reached"),
        ("max_total_notional_usdt", "391.99", "392", "max_total_notional_reached"),
        ("max_symbol_risk_usdt", "19.79", "19.8", "max_symbol_risk_reached"),
        ("max_symbol_risk_pct", "0.02008", "0.02009", "max_symbol_risk_pct_reached"),
        ("max_leverage", "1.99", "2", "max_leverage_exceeded"),
        ("min_agent_confidence", "0.71", "0.7", "agent_confidence_below_minimum"),
        ("abnormal_move_halt_bps", "150", "151", "abnormal_move_halt_active"),
        ("cooldown_minutes_after_close", "17", "16", "cooldown_active"),
    ];
    let home = seasoned();
    let agent = home.trader("agent");
    let would_be = || {
        agent.ok("context run", with(next.clone(), json!({"mode": "watch"})))["risk_decision"]
            .take()
    };
    for (limit, refusing, allowing, code) in cases {
        set(&home, json!({limit: allowing}));
        let allowed = would_be();
        assert_eq!(allowed["reasons"], json!([]), "{limit}: {allowed}");
        assert!(allowed["checks"].as_array().unwrap().iter().any(|check| check["name"] == limit));
        set(&home, json!({limit: refusing}));
        agent.refused("context run", next.clone(), code);
    }
    // The fourteenth: the refusals above have started it.
    set(&home, json!({"cooldown_minutes_after_reject": 1}));
    agent.refused("context run", next, "cooldown_active");
    assert_sound(&home);
}

#[test]
fn fault_2_the_reject_cooldown_outlasts_a_restart_and_does_not_renew_itself() {
    let home = context_floor();
    set(&home, json!({"cooldown_minutes_after_reject": 10, "max_leverage": 2}));
    let reckless = order(context(0, 100), json!({"paper_intent": {"paper_leverage": 3}}));
    home.operator().refused("context run", reckless, "max_leverage_exceeded");
    let home = home.restarted();
    let error = home.operator().refused(
        "context run",
        order(context(9, 100), json!({})),
        "cooldown_active",
    );
    assert_eq!(error["details"]["until"], json!(minute(10)));
    home.operator().ok("context run", order(context(10, 100), json!({})));
    assert_sound(&home);
}

#[test]
fn totals_count_other_symbols_and_the_days_loss_ends_at_midnight() {
    let home = seasoned();
    let other = |minutes| order(context_of("YUSDT", minute(minutes), 100), json!({}));
    set(
        &home,
        json!({"max_total_notional_usdt": 395, "max_open_positions": 1, "max_daily_loss_usdt": 5}),
    );
    let error = home.operator().refused("context run", other(20), "daily_loss_limit_reached");
    let all =
        ["daily_loss_limit_reached", "max_open_positions_reached", "max_total_notional_reached"];
    assert_eq!(error["details"]["reasons"], json!(all));
    set(
        &home,
        json!({"max_symbol_notional_usdt": 200, "max_positions_per_symbol": 1, "max_daily_loss_usdt": 5}),
    );
    home.operator().refused("context run", other(1439), "daily_loss_limit_reached");
    home.operator().ok("context run", other(1440));
}

#[test]
fn a_limit_whose_input_is_missing_refuses_the_thesis() {
    let home = context_floor();
    let stopless =
        json!({"invalidation_price": null, "max_holding_minutes": 5, "confidence": null});
    let mut tickerless = context(0, 100);
    tickerless["market_data"].as_array_mut().unwrap().pop();
    let cases = [
        ("min_agent_confidence", "agent_confidence_required"),
        ("max_symbol_risk_usdt", "agent_symbol_risk_required"),
        ("max_symbol_risk_pct", "agent_symbol_risk_pct_required"),
        ("abnormal_move_halt_bps", "market_move_required"),
    ];
    for (limit, code) in cases {
        set(&home, json!({limit: 1}));
        home.operator().refused("context run", order(tickerless.clone(), stopless.clone()), code);
    }
}

#[test]
fn the_switches_and_block_lists_stop_entries_and_never_a_close() {
    let cases = [
        (json!({"kill_switch": true}), "portfolio_kill_switch_active"),
        (json!({"new_entries_enabled": false}), "new_entries_disabled"),
        (json!({"blocks": {"blocked_symbols": ["x/usdt"]}}), "strategy_symbol_blocked"),
        (json!({"blocks": {"blocked_sides": ["LONG"]}}), "strategy_side_blocked"),
        (json!({"blocks": {"blocked_signal_types": ["spike"]}}), "strategy_signal_type_blocked"),
    ];
    for (policy, code) in cases {
        let home = long_floor();
        let agent = home.trader("agent");
        agent.refused("policy set", policy.clone(), "forbidden");
        home.operator().ok("policy set", policy);
        let spike = with(context(0, 100), json!({"source_event": {"signal_type": "spike"}}));
        agent.refused("context run", order(spike, json!({})), code);
        agent.ok("order place", json!({"symbol": "XUSDT", "side": "sell", "quantity": 1}));
        agent.ok("position close", json!({"symbol": "XUSDT"}));
        assert_eq!(account(&home)["positions"], json!([]));
        assert_sound(&home);
    }
}

#[test]
fn a_blocked_type_of_signal_is_not_got_around_by_silence_or_by_spelling() {
    let home = long_floor();
    let agent = home.trader("agent");
    home.operator().ok("policy set", json!({"blocks": {"blocked_signal_types": ["spike"]}}));
    let of = |symbol, kind: Value| {
        with(context_of(symbol, minute(0), 100), json!({"source_event": {"signal_type": kind}}))
    };
    let (unnamed, blocked) = ("agent_signal_type_required", "strategy_signal_type_blocked");
    for (kind, code) in [(json!(null), unnamed), (json!(""), unnamed), (json!(" Spike"), blocked)] {
        agent.refused("context run", order(of("YUSDT", kind), json!({})), code);
    }
    agent.refused("order place", with(plain_order(), json!({"symbol": "YUSDT"})), unnamed);
    let add = json!({"action": "add", "symbol": "XUSDT", "paper_intent": {"side": "LONG",
        "requested_margin_usdt": 10, "paper_leverage": 2, "agent_authorized": true}});
    let adding = |kind| json!({"thesis": add, "input": of("XUSDT", json!(kind))});
    agent.refused("position manage", adding("spike"), blocked);
    agent.ok("position manage", adding("calm"));
    agent.ok("context run", order(of("YUSDT", json!("calm")), json!({})));
    assert_sound(&home);
}

#[test]
fn a_policy_changes_only_what_it_names_and_no_misspelt_switch_is_passed_over() {
    let home = context_floor();
    let operator = home.operator();
    let set = |input| operator.ok("policy set", json!({"input": input}));
    set(json!({"kill_switch": {"active": true}, "new_entries_enabled": false}));
    let after = set(json!({"limits": {"max_leverage": 3}}));
    assert_eq!([&after["kill_switch"], &after["new_entries_enabled"]], [true, false]);
    let after = set(json!({"kill_switch": {"active": false}}));
    assert_eq!(
        [&after["kill_switch"], &after["limits"]["max_leverage"]],
        [&json!(false), &json!("3")]
    );
    for key in ["killSwitch", "New-Entries-Enabled", "MaxLeverage"] {
        operator.refused("policy set", json!({"input": {"limits": {}, key: 1}}), "misplaced_limit");
    }
    let stop =
        json!({"invalidation_price": null, "invalidationPrice": 95, "max_holding_minutes": 5});
    operator.refused("context run", order(context(0, 100), stop), "misplaced_exit");
}

#[test]
fn a_policy_only_tightens_the_law_and_a_calls_own_only_tightens_the_floors() {
    let home = context_floor();
    set(&home, json!({"max_leverage": 50}));
    let run = |leverage| {
        order(
            context(0, 100),
            json!({"paper_intent": {"paper_leverage": leverage}, "invalidation_price": 99}),
        )
    };
    home.operator().refused("context run", run(21), "law_violation");
    let own = |leverage| json!({"policy": {"limits": {"max_leverage": leverage}}});
    home.operator().refused("context run", with(run(5), own(4)), "max_leverage_exceeded");
    set(&home, json!({"max_leverage": 4}));
    home.operator().refused("context run", with(run(5), own(10)), "max_leverage_exceeded");
    let off =
        json!({"enabled": false, "kill_switch": {"active": true}, "limits": {"max_leverage": 1}});
    home.operator().ok("policy set", json!({"input": off}));
    home.operator().ok("context run", run(5));
}

#[test]
fn a_policy_binds_plain_orders_working_entries_and_moved_stops() {
    let home = TestHome::trading(
        Market::Perp,
        &[[100; 4], [100; 4], [100, 110, 100, 110], [110; 4]],
        1000,
    );
    let agent = home.trader("agent");
    set(&home, json!({"max_symbol_risk_usdt": 12, "abnormal_move_halt_bps": 1000}));
    agent.refused(
        "order place",
        with(plain_order(), json!({"quantity": 3})),
        "max_symbol_risk_reached",
    );
    agent.ok("order place", plain_order());
    let second = with(
        plain_order(),
        json!({"allow_multiple": true, "quantity": "0.4", "type": "limit", "price": 96}),
    );
    agent.refused(
        "order place",
        with(second.clone(), json!({"quantity": 3})),
        "max_symbol_risk_reached",
    );
    agent.ok("order place", second.clone());
    agent.ok("clock advance", json!({}));
    let stop_at = |price| json!({"symbol": "XUSDT", "stop_loss": price});
    agent.refused("position update", stop_at(94), "max_symbol_risk_reached");
    agent.ok("position update", stop_at(97));
    agent.ok("clock advance", json!({}));
    agent.refused("order place", second, "abnormal_move_halt_active");
    home.operator().ok("policy set", json!({"kill_switch": true}));
    assert_eq!(account(&home)["orders"], json!([]));
    assert_sound(&home);
}

#[test]
fn a_policy_stops_a_strategy_in_the_middle_of_an_advance() {
    // Each rise is bought at 101, and sold at 100 after the fall that follows.
    let bars: Vec<_> =
        [[100, 101, 100, 101], [101, 101, 100, 100]].into_iter().cycle().take(20).collect();
    let home = TestHome::trading(Market::Perp, &bars, 1000);
    set(&home, json!({"max_consecutive_losses": 2}));
    let rules = json!({"enter": "close > open", "exit": "close < open"});
    let strategy = json!({"name": "chase", "size": {"quantity": 1, "leverage": 1}, "long": rules});
    home.trader("agent").ok("strategy start", json!({"mode": "paper", "strategy": strategy}));
    home.operator().ok("clock advance", json!({"bars": 18}));
    assert_eq!(fills(&home), ["order buy 1 101", "order sell 1 100"].repeat(2));
    assert_eq!(home.operator().ok("policy show", json!({}))["standing"]["consecutive_losses"], 2);
    assert_sound(&home);
}

#[test]
fn leaving_the_thesis_out_gets_around_no_limit() {
    let home = TestHome::trading(Market::Perp, &[[100; 4]; 4], 1000);
    let agent = home.trader("agent");
    let rules = json!({"enter": "true", "exit": "false"});
    let strategy = json!({"size": {"quantity": 1, "leverage": 1}, "long": rules});
    let start = json!({"mode": "paper", "strategy": strategy});
    agent.ok("strategy start", start.clone());
    set(&home, json!({"min_agent_confidence": 0.7}));
    agent.ok("clock advance", json!({}));
    let refused = agent.ok("strategy stop", json!({}))["refused"].take();
    assert!(refused["counts"]["agent_confidence_required"].is_u64(), "{refused}");
    agent.refused("strategy start", start, "agent_confidence_required");
    agent.refused("order place", plain_order(), "agent_confidence_required");
    agent.ok("context run", order(context(2, 100), json!({})));
    agent.ok("clock advance", json!({}));
    agent.ok("order place", json!({"symbol": "XUSDT", "side": "sell", "quantity": 2}));
    assert_sound(&home);

    let home = context_floor();
    set(&home, json!({"abnormal_move_halt_bps": 100}));
    let mut tickerless = context(0, 100);
    tickerless["market_data"].as_array_mut().unwrap().pop();
    home.operator().ok("context run", watch(tickerless));
    home.operator().refused("order place", plain_order(), "market_move_required");
}
