//! Context floors, and contexts on the other floors.

use paperfloor_core::{FundingEvent, Interval, Market, Price};
use paperfloor_feeds::Settings;
use paperfloor_testkit::standin::{Listed, StandIn, Trouble};

use super::*;
use crate::harness::caveats;

/// Bars of `length` minutes from minute `first`, as open, high, low and close.
fn klines(first: i64, length: i64, bars: &[[i64; 4]]) -> Value {
    let row = |(at, [open, high, low, close]): (i64, &[i64; 4])| {
        let [start, end] = [at, at + 1].map(|at| minute(first + at * length).millis());
        json!([start, open, high, low, close, "5000", end - 1])
    };
    item("klines", "/fapi/v1/klines", (0..).zip(bars).map(row).collect())
}

const QUIET: [i64; 4] = [100, 101, 99, 100];
const DIP: [i64; 4] = [100, 100, 90, 100];

#[test]
fn fault_3_entries_and_closes_walk_the_book_and_no_further() {
    let home = context_floor();
    let thin = |minutes| {
        let mut context = context(minutes, 100);
        context["market_data"][0]["data"] = json!({"bids": [["99", "0.5"], ["98", "0.25"]], "asks": [["101", "0.5"], ["100", "0.5"]]});
        context
    };
    let ran = home.operator().ok("context run", order(thin(0), json!({})));
    let execution = ["quantity", "price", "cancel_reason"].map(|it| &ran["paper_execution"][it]);
    assert_eq!(execution, ["1", "100.5", "book_exhausted"]);
    home.operator().ok("position close", json!({"symbol": "XUSDT"}));
    let expected =
        ["order buy 0.5 100", "order buy 0.5 101", "order sell 0.5 99", "order sell 0.25 98"];
    assert_eq!(fills(&home), expected);
    assert_eq!(account(&home)["positions"][0]["quantity"], "0.25");

    let mut bookless = context_of("YUSDT", minute(0), 100);
    bookless["market_data"].as_array_mut().unwrap().remove(0);
    home.operator().refused("context run", order(bookless, json!({})), "market_data_stale");
}

#[test]
fn fault_4_margin_is_reserved_funding_is_paid_and_a_position_can_be_liquidated() {
    let home = context_floor();
    let agent = home.trader("agent");
    let levered = |margin| {
        let intent = json!({"requested_margin_usdt": margin, "paper_leverage": 10});
        order(
            context(0, 100),
            json!({"paper_intent": intent, "invalidation_price": null, "take_profit_price": 120}),
        )
    };
    agent.refused("context run", levered(1001), "insufficient_margin");
    agent.ok("context run", levered(100));
    assert_eq!(account(&home)["available"], "900");
    // 10 held, at a mark of 100 and a rate of 0.0003, pay 0.3. The event is told of twice.
    let event =
        json!([{"fundingTime": minute(2).millis(), "fundingRate": "0.0003", "markPrice": "100"}]);
    let funding = item("funding_rate", "/fapi/v1/fundingRate", event);
    for minutes in [3, 4] {
        agent.ok("context run", watch(plus_item(context(minutes, 100), funding.clone())));
    }
    assert_eq!(account(&home)["funding"], "-0.3");
    agent.ok("context run", watch(context(5, 80)));
    assert_eq!(fills(&home)[1], "liquidation sell 10 80");
    assert_eq!(account(&home)["equity"], "899.7");
    assert_sound(&home);
}

#[test]
fn fault_7_a_stop_sees_the_bars_between_contexts_even_in_a_refused_call() {
    for (length, bars) in [(1, &[QUIET, QUIET, DIP, QUIET][..]), (5, &[QUIET, DIP])] {
        let home = long_floor();
        let later = plus_item(context(10, 100), klines(0, length, bars));
        home.trader("agent").refused(
            "context run",
            json!({"input": later}),
            "agent_sizing_required",
        );
        assert_eq!(fills(&home), ["order buy 2 100", "stop_loss sell 2 95"]);
        assert_sound(&home);
    }
}

#[test]
fn a_coarse_bar_counts_although_contexts_came_while_it_was_forming() {
    let home = long_floor();
    for minutes in [6, 8] {
        home.operator().ok(
            "context run",
            watch(plus_item(context(minutes, 100), klines(0, 5, &[QUIET, QUIET]))),
        );
    }
    home.operator()
        .ok("context run", watch(plus_item(context(11, 100), klines(0, 5, &[QUIET, DIP, QUIET]))));
    assert_eq!(fills(&home)[1..], ["stop_loss sell 2 95"]);
}

#[test]
fn bars_from_before_an_entry_or_after_the_context_reach_no_stop() {
    let home = context_floor();
    let all = klines(0, 1, &[DIP, DIP, DIP, QUIET, QUIET, QUIET, DIP]);
    let mid_bar =
        with(context(0, 100), json!({"generated_at": minute(2) + Interval::SECOND.times(30)}));
    home.operator().ok("context run", order(plus_item(mid_bar, all.clone()), json!({})));
    home.operator().ok("context run", watch(plus_item(context(5, 100), all)));
    assert_eq!(fills(&home), ["order buy 2 100"]);
}

#[test]
fn without_bars_exits_meet_the_last_price_and_the_reply_says_so() {
    let cases = [
        (json!({}), context(3, 90), "stop_loss sell 2 90"),
        (json!({"take_profit_price": 104}), context(3, 106), "take_profit sell 2 106"),
        (json!({"max_holding_minutes": 3}), context(3, 101), "time_stop sell 2 101"),
    ];
    for (exits, later, fill) in cases {
        let home = context_floor();
        home.operator().ok("context run", order(context(0, 100), exits));
        let reply = home.operator().call("context run", watch(later));
        assert_eq!(fills(&home)[1], fill);
        for code in ["context_prices", "bars_missing", "funding_missing"] {
            assert!(caveats(&reply).contains(&code), "{code}");
        }
    }
}

#[test]
fn a_silent_symbol_holds_up_no_other_and_its_late_bars_still_count() {
    let home = long_floor();
    let agent = home.trader("agent");
    agent.ok("context run", order(context_of("YUSDT", minute(30), 100), json!({})));
    let update = json!({"symbol": "XUSDT", "stop_loss": 80});
    agent.refused("position update", update, "market_data_stale");
    agent.ok("context run", watch(plus_item(context(31, 100), klines(0, 1, &[QUIET, QUIET, DIP]))));
    assert_eq!(fills(&home)[2], "stop_loss sell 2 95");
    assert_eq!(agent.ok("fill list", json!({}))["fills"][2]["time"], json!(minute(2)));
    assert_sound(&home);
}

#[test]
fn a_close_without_a_fresh_book_waits_for_the_next_context() {
    let home = long_floor();
    home.operator().ok("context run", watch(context_of("YUSDT", minute(30), 7)));
    assert_eq!(
        home.operator().ok("position close", json!({"symbol": "XUSDT"}))["status"],
        "working"
    );
    home.operator().ok("context run", watch(context(31, 103)));
    assert_eq!(fills(&home)[1], "order sell 2 103");
}

#[test]
fn an_older_context_cannot_bring_back_a_price() {
    let home = context_floor();
    home.operator().ok("context run", watch(context(2, 125)));
    home.operator().ok("context run", order(context(1, 100), json!({})));
    assert_eq!(fills(&home), ["order buy 1.6 125"]);
    assert_eq!(home.operator().ok("market quote", json!({"symbol": "XUSDT"}))["price"], "125");
    home.operator().refused("clock advance", json!({}), "invalid_argument");
}

#[test]
fn on_a_replay_floor_a_contexts_prices_fill_nothing() {
    let home = TestHome::trading(Market::Perp, &[QUIET; 4], 1000);
    let agent = home.trader("agent");
    agent.refused("context run", order(context(3, 100), json!({})), "context_from_the_future");
    agent.refused("context build", json!({"symbol": "XUSDT"}), "forbidden");
    let stopless = json!({"invalidation_price": null, "max_holding_minutes": 5});
    agent.refused("context run", order(context(1, 96), stopless), "agent_exit_plan_required");
    let reply = agent.call("context run", order(context(1, 96), json!({})));
    assert_eq!(reply["data"]["paper_execution"]["status"], "WORKING");
    assert!(caveats(&reply).contains(&"context_is_evidence"));
    agent.ok("clock advance", json!({}));
    assert_eq!(fills(&home), ["order buy 2 100"]);
    assert_sound(&home);
}

/// Points the home at an exchange whose BTCUSDT stays near 100, but for a dip in minute 300.
pub fn minute_exchange(home: &TestHome) -> StandIn {
    let mut bars = crate::harness::minutes(&[QUIET; 3000]);
    bars.low[300] = Price::whole(90);
    let exchange = StandIn::start(minute(200) + Interval::SECOND.times(20));
    exchange.list(Listed::new("BTCUSDT", bars));
    home.service.home().unwrap().guard_with(Settings::from_vars(exchange.env()).unwrap());
    exchange
}

fn run_built(home: &TestHome, args: Value) {
    let built = home.operator().ok("context build", json!({"symbol": "BTCUSDT"}));
    home.operator().ok("context run", with(args, json!({"context_id": built["context_id"]})));
}

#[test]
fn a_built_context_reaches_back_to_the_last_minute_that_the_floor_settled() {
    let home = context_floor();
    let exchange = minute_exchange(&home);
    run_built(&home, json!({"thesis": thesis()}));
    exchange.set_time(minute(2900));
    run_built(&home, json!({"mode": "watch"}));
    let stopped = home.operator().ok("fill list", json!({}))["fills"][1].take();
    assert_eq!([&stopped["time"], &stopped["price"]], [&json!(minute(300)), &json!("95")]);
    assert_sound(&home);
}

#[test]
fn no_bad_page_hides_a_stop_or_a_funding_payment_from_a_built_context() {
    for trouble in [Trouble::EmptyPage, Trouble::ShortPage, Trouble::HoledPage] {
        let home = context_floor();
        let exchange = minute_exchange(&home);
        exchange.change("BTCUSDT", |listed| {
            listed.bars.low.swap(300, 600);
            listed.funding[1].rate = "0.001".parse().unwrap();
        });
        run_built(&home, json!({"thesis": thesis()}));
        exchange.set_time(minute(900));
        exchange.fail("/klines", trouble.clone(), 1);
        exchange.fail("/fundingRate", trouble.clone(), 1);
        run_built(&home, json!({"mode": "watch"}));
        let trade = home.operator().ok("trade list", json!({}))["trades"][0].take();
        assert_eq!(trade["closed_at"], json!(minute(600)), "{trouble:?}");
        // The 200 bought 2.01999798 at 99.01, which paid 0.1% of 100 at 08:00.
        assert_eq!(trade["funding"], "-0.2019998", "{trouble:?}");
    }
}

#[test]
fn only_a_restriction_moves_a_context_to_kraken() {
    let home = context_floor();
    let exchange = minute_exchange(&home);
    let hourly = |hour: i64| FundingEvent::new(minute(hour * 60), Default::default(), None);
    exchange.change("BTCUSDT", |listed| listed.funding = (-30..50).map(hourly).collect());
    let build = json!({"symbol": "BTCUSDT"});
    exchange.fail("/fapi/", Trouble::Status(403), 1);
    home.operator().refused("context build", build.clone(), "upstream_refused");
    exchange.fail("/fapi/", Trouble::Status(451), usize::MAX);
    let built = home.operator().call("context build", build);
    assert_eq!(built["provenance"][0]["source"], "kraken", "{built}");
    assert_eq!(built["data"]["accepted_families"].as_array().unwrap().len(), 7, "{built}");
    run_built(&home, json!({"thesis": thesis()}));
    exchange.set_time(minute(400));
    run_built(&home, json!({"mode": "watch"}));
    assert_eq!(fills(&home), ["order buy 2.01999798 99.01", "stop_loss sell 2.01999798 95"]);
}

#[test]
fn a_floor_says_that_its_clock_is_not_set_until_its_first_context() {
    let home = context_floor();
    let is_unset =
        || caveats(&home.operator().call("account show", json!({}))).contains(&"clock_not_set");
    assert!(is_unset());
    home.operator().ok("floor halt", json!({}));
    home.operator().ok("floor resume", json!({}));
    let recent = json!({"kind": "recent"});
    for (read, args) in
        [("report daily", json!({})), ("report alerts", recent), ("nothing", json!({}))]
    {
        let reply = home.operator().bytes(read, args);
        assert!(reply.contains(r#""as_of":null"#) && !reply.contains("1970-"), "{reply}");
    }
    home.operator().ok("context run", watch(context(0, 100)));
    assert!(!is_unset());
}

#[test]
fn a_day_that_comes_up_again_and_again_is_reported_whole() {
    let home = context_floor();
    let (agent, symbols) = (home.trader("agent"), ["AUSDT", "BUSDT", "CUSDT"]);
    for symbol in symbols {
        agent.ok("context run", order(context_of(symbol, minute(0), 100), json!({})));
    }
    // Each late context books a loss of 10 on the first day, and then an order on the second.
    let at = minute(1).millis();
    let fall =
        item("klines", "/fapi/v1/klines", json!([[at, 100, 100, 90, 100, 1000, at + 59_999]]));
    for symbol in symbols {
        let late = plus_item(context_of(symbol, minute(1500), 100), fall.clone());
        agent.ok("context run", order(late, json!({})));
    }
    let day = |date| home.operator().ok("report daily", json!({"date": date}))["day"].take();
    assert_eq!(day("2026-03-01")["net_pnl_usdt"], "-30");
    assert_eq!([&day("2026-03-01")["fills_count"], &day("2026-03-02")["fills_count"]], [6, 3]);
}

#[test]
fn a_funding_rate_that_is_published_late_is_still_paid() {
    let home = long_floor();
    let rates = |hours: &[i64]| {
        let row = |hour: &i64| json!({"fundingTime": minute(hour * 60).millis(), "fundingRate": "0.001", "markPrice": 100});
        item("funding_rate", "/fapi/v1/fundingRate", hours.iter().map(row).collect())
    };
    home.operator().ok("context run", watch(plus_item(context(60, 100), rates(&[-1, 0]))));
    home.operator().ok("context run", watch(plus_item(context(61, 100), rates(&[-1, 0, 1]))));
    assert_eq!(account(&home)["funding"], "-0.2");
}

#[test]
fn a_built_context_passes_and_trades_at_the_exchanges_book() {
    let home = context_floor();
    let _exchange = minute_exchange(&home);
    let agent = home.trader("agent");
    let event = json!({"event_id": "e-1", "signal_type": "breakout"});
    let built = agent
        .ok("context build", json!({"symbol": "btc/usdt", "source_event": event, "full": true}));
    assert_eq!(built["accepted_families"].as_array().unwrap().len(), 10, "{}", built["findings"]);
    assert_eq!(built["findings"], json!([]));
    let audit = agent.ok("context audit", json!({"input": built["context"]}));
    assert_eq!(audit["context_id"], built["context_id"]);
    let thesis = with(thesis(), json!({"invalidation_price": null, "max_holding_minutes": 30}));
    let ran = agent.ok("context run", json!({"context_id": built["context_id"], "thesis": thesis}));
    assert_eq!(ran["paper_execution"]["price"], built["ask"]);
}

#[test]
fn on_a_live_floor_the_venues_book_fills_and_the_contexts_does_not() {
    let now = minute(5) + Interval::SECOND.times(20);
    let (venue, mut home) = (StandIn::start(now), TestHome::new());
    let mut listed = Listed::new("XUSDT", crate::harness::minutes(&[QUIET; 9]));
    let level = |price: &str| vec![(price.parse().unwrap(), "50".parse().unwrap())];
    listed.book = Some((level("99.5"), level("100")));
    venue.list(listed);
    home.service = crate::harness::service_in(home.folder()).with_clock(move || now);
    home.service.home().unwrap().guard_with(Settings::from_vars(venue.env()).unwrap());
    home.operator().ok("floor create", json!({"clock": "live", "venue": "binance"}));
    home.operator().ok("trader add", json!({"trader": "agent"}));
    home.trader("agent").ok("context run", order(context(5, 96), json!({})));
    let close =
        json!({"action": "close", "symbol": "XUSDT", "close_intent": {"close_fraction": 1}});
    home.trader("agent").ok("position manage", json!({"thesis": close}));
    assert_eq!(fills(&home), ["order buy 2 100", "order sell 2 99.5"]);
    assert_sound(&home);
}
