//! Dividends are paid once, whatever the basis of the file that the prices came from.

use super::*;

const YFINANCE: &str = "Date,Open,High,Low,Close,Volume,Dividends,Stock Splits\n";

/// A week at 50 that falls to 48 on Wednesday, when 2 is paid.
fn week(header: &str, before: &str, tail: impl Fn(u32) -> &'static str) -> String {
    let row = |day| {
        let price = if day < 14 { before } else { "48" };
        format!("2024-02-{day},{price},{price},{price},{price},100000{}\n", tail(day))
    };
    (9..=16)
        .filter(|day| ![10, 11].contains(day))
        .map(row)
        .fold(header.into(), |all: String, row| all + &row.replace("-9,", "-09,"))
}

fn bare(before: &str) -> String {
    week("date,open,high,low,close,volume\n", before, |_| "")
}

fn with_dividends(before: &str) -> String {
    week(YFINANCE, before, |day| if day == 14 { ",2,0" } else { ",0,0" })
}

fn free() -> Value {
    json!({"taker_fee": 0, "maker_fee": 0, "slippage_bps": 0})
}

/// What 1,000 has become after holding ten shares through the week.
fn held(home: &TestHome, side: &str) -> Value {
    let strategy = json!({"size": {"quantity": 10, "leverage": 1}, "exits": {"stop_loss_pct": 20},
        side: {"enter": "true", "exit": "false"}});
    let args = json!({"strategy": strategy, "cash": 1000, "costs": free()});
    home.operator().ok("backtest run", args)["final_equity"].take()
}

#[test]
fn a_long_receives_the_dividend_and_a_short_pays_it_whichever_file_comes_first() {
    let files =
        [("ACME.csv", bare("50")), ("ACME-paid.csv", "date,dividend\n2024-02-14,2\n".into())];
    for order in [[0, 1], [1, 0]] {
        let home = TestHome::new();
        order.iter().for_each(|&at| drop(home.import_facts(files[at].0, &files[at].1)));
        assert_eq!([held(&home, "long"), held(&home, "short")], ["1000", "1000"]);
        home.operator().ok("facts remove", json!({"family": "security", "subject": "ACME"}));
        assert_eq!([held(&home, "long"), held(&home, "short")], ["980", "1020"]);
    }
}

#[test]
fn buying_and_holding_receives_the_dividend_too() {
    let home = TestHome::new();
    home.import_facts("ACME.csv", bare("50"));
    let strategy =
        json!({"size": {"quantity": 1, "leverage": 1}, "long": {"enter": "true", "exit": "false"}});
    let held = || {
        let run = home.operator().ok("backtest run", json!({"strategy": strategy}));
        run["buy_and_hold"]["total_return"].as_f64().unwrap()
    };
    assert_eq!(held(), -0.04);
    home.import_facts("ACME-paid.csv", "date,dividend\n2024-02-14,2\n");
    assert_eq!(held(), 0.0);
}

#[test]
fn a_floor_pays_who_held_into_the_ex_date_and_not_who_bought_on_it() {
    for market in ["perp", "spot"] {
        let home = TestHome::new();
        let (operator, path) = (home.operator(), home.file("ACME.csv", with_dividends("50")));
        operator.ok("data import", json!({"path": path, "market": market, "adjusted": false}));
        operator.ok("floor create", json!({"start": "2024-02-13", "costs": free()}));
        let buy = json!({"symbol": "ACME", "side": "buy", "quantity": 10, "leverage": 1, "stop_loss": 40});
        for trader in ["early", "late"] {
            operator.ok("trader add", json!({"trader": trader}));
            home.trader(trader).ok("order place", buy.clone());
            operator.ok("clock advance", json!({"bars": 1}));
        }
        let paid = |trader| home.trader(trader).ok("account show", json!({}))["funding"].take();
        assert_eq!([paid("early"), paid("late")], ["20", "0"], "{market}");
        assert_eq!(operator.ok("journal replay", json!({}))["identical"], true);
    }
}

#[test]
fn prices_with_their_dividends_taken_out_are_stored_as_they_traded() {
    // 50.11 × (1 − 2 / 50.11) is 48.11 on the last day before; 49.37 on the others is 47.3995…
    let adjusted = format!("{}", 49.37 * (1.0 - 2.0 / 50.11));
    let text = with_dividends(&adjusted).replace(
        &format!("2024-02-13{}", format!(",{adjusted}").repeat(4)),
        "2024-02-13,48.11,48.11,48.11,48.11",
    );
    let home = TestHome::new();
    home.import_facts("ACME.csv", text);
    let page = home.operator().ok("market bars", json!({"symbol": "ACME"}));
    let cents = Vec::from_iter(closes(&page).iter().map(|close| (close * 1e6).round() / 1e4));
    assert_eq!(cents, [4937.0, 4937.0, 5011.0, 4800.0, 4800.0, 4800.0]);

    // yfinance's heading says adjusted, and round prices say raw.
    let path = home.file("ROUND.csv", with_dividends("48"));
    let refusal = home.operator().refused("data import", json!({"path": path}), "invalid_argument");
    assert_eq!(refusal["field_path"], "adjusted");
    home.operator().ok("data import", json!({"path": path, "adjusted": true}));
    assert_eq!(closes(&home.operator().ok("market bars", json!({"symbol": "ROUND"})))[0], 50.0);
}

#[test]
fn actions_from_another_file_are_not_applied_to_prices_that_hold_them_already() {
    let cases =
        [("date,splits\n2024-02-14,4\n", "48"), ("date,dividend\n2024-02-14,2\n", "47.99995273")];
    for (actions, before) in cases {
        let home = TestHome::new();
        home.import_facts("ACME.csv", bare(before));
        home.import_facts("ACME-actions.csv", actions);
        assert_near(&held(&home, "long"), 1000.0, 0.001);
        home.operator().ok("floor create", json!({}));
    }
}
