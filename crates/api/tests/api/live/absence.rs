//! What happens while nobody calls.

use std::{collections::BTreeMap, sync::mpsc, thread};

use paperfloor_api::{Caller, Control, Keeper, Request, Transport};

use super::*;

fn crossing() -> Value {
    json!({
        "size": {"quantity": "0.5", "leverage": 2}, "exits": {"stop_loss_pct": "0.3"},
        "long": {"enter": "crossover(sma(close, 3), sma(close, 12))", "exit": "crossunder(sma(close, 3), sma(close, 12))"},
    })
}

/// ETH falls through its stop at 09:00, and SOL gaps past its liquidation price at 10:00.
fn six_hours(venue: &str, step: Interval) -> World {
    let eth = flat("ETHUSDT", &[("09:00:00", [1000, 1000, 980, 985])]);
    let sol = flat("SOLUSDT", &[("10:00:00", [800, 800, 800, 800])]);
    let mut markets = [eth, sol, wandering("BTCUSDT")];
    if venue == "kraken" {
        markets.iter_mut().for_each(fund_hourly);
    }
    let world = World::new(markets).open(json!({"venue": venue}));
    world.buy("ETHUSDT", 990);
    world.buy("SOLUSDT", 950);
    for (trader, interval) in [("quick", "1m"), ("slow", "5m")] {
        let start = json!({"mode": "paper", "trader": trader, "strategy": crossing(),
            "symbols": ["BTCUSDT"], "interval": interval});
        world.home.operator().ok("strategy start", start);
    }
    while world.exchange.now() < at("11:00:20") {
        world.exchange.advance(step);
        world.agent().ok("account show", json!({}));
    }
    world
}

fn a_stopped_floor_ends_as_one_that_never_stopped(venue: &str) {
    let (stopped, awake) = (six_hours(venue, Interval::HOUR.times(6)), six_hours(venue, MINUTE));
    // Entries take the ask, a tick above 1,000. The stop fills at 990 less 1 bp, down to the tick.
    let expected = [
        "05:00:20 ETHUSDT buy 1000.01 order",
        "05:00:20 SOLUSDT buy 1000.01 order",
        "09:00:00 ETHUSDT sell 989.9 stop_loss",
        "10:00:00 SOLUSDT sell 800 liquidation",
    ];
    assert_eq!(stopped.fills("agent"), expected);
    // Two positions of 1 each pay 0.01% of 1,000.
    assert_eq!(stopped.agent().ok("account show", json!({}))["funding"], "-0.2");
    for trader in ["agent", "quick", "slow"] {
        for read in ["fill list", "trade list", "account show"] {
            let page = if read == "account show" { json!({}) } else { json!({"limit": 10_000}) };
            let [stopped, awake] =
                [&stopped, &awake].map(|it| it.home.trader(trader).ok(read, page.clone()));
            assert_eq!(stopped, awake, "{trader}: {read}");
        }
    }
    assert!(stopped.fills("quick").len() > 20 && stopped.fills("slow").len() > 4);
    stopped.replays_offline();
    awake.replays_offline();
}

#[test]
fn six_hours_off_change_no_fill_on_binance() {
    a_stopped_floor_ends_as_one_that_never_stopped("binance");
}

#[test]
fn six_hours_off_change_no_fill_on_kraken() {
    a_stopped_floor_ends_as_one_that_never_stopped("kraken");
}

#[test]
fn a_live_strategy_trades_as_its_backtest_does() {
    for venue in VENUES {
        let world = six_hours(venue, Interval::HOUR.times(2));
        let quick = world.home.trader("quick");
        let run = json!({"strategy": crossing(), "symbols": ["BTCUSDT"], "interval": "1m",
            "from": at("05:00:00"), "cash": 10_000});
        let (tested, account) =
            (quick.ok("backtest run", run), quick.ok("account show", json!({})));
        let trades = quick.ok("trade list", json!({"limit": 10_000}));
        assert_eq!(tested["trades"], trades["trades"].as_array().unwrap().len(), "{venue}");
        assert_eq!(tested["final_equity"], account["equity"], "{venue}");
        assert_eq!(tested["fees"], account["fees"], "{venue}");
    }
}

#[test]
fn a_strategy_that_starts_inside_its_bar_sees_all_of_that_bar() {
    let eth = flat(
        "ETHUSDT",
        &[("05:10:00", [1000, 1030, 1000, 1000]), ("05:40:00", [1000, 1000, 960, 1000])],
    );
    let world = World::new([eth]).open(json!({}));
    world.set_time("05:30:20");
    let strategy = json!({"size": {"quantity": 1, "leverage": 1}, "exits": {"stop_loss_pct": 5},
        "long": {"enter": "high - low == 70 and sma(close, 20) == 1000"}});
    let start =
        json!({"mode": "paper", "strategy": strategy, "symbols": ["ETHUSDT"], "interval": "1h"});
    world.agent().ok("strategy start", start);
    world.set_time("06:05:20");
    assert_eq!(world.fills("agent"), ["06:00:00 ETHUSDT buy 1000.1 order"]);
}

fn symbols(count: usize) -> Vec<String> {
    (b'A'..).take(count).map(|letter| format!("COIN{}USDT", letter as char)).collect()
}

/// A floor with a resting order in each market, and a stand-in with this many days of bars.
fn resting_orders(symbols: &[String], days: i64) -> World {
    let span = at("00:00:00") - Interval::DAY..at("06:00:00") + Interval::DAY.times(days);
    let markets = symbols.iter().map(|symbol| Listed::seeded(symbol, MINUTE, span.clone(), 3));
    let world = World::new(markets).open(json!({}));
    for symbol in symbols {
        let order = json!({"symbol": symbol, "side": "buy", "type": "limit", "price": 9,
            "quantity": 1, "leverage": 1, "stop_loss": 8});
        world.agent().ok("order place", order);
    }
    world.requests();
    world
}

fn counted(requests: Vec<String>) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    requests.into_iter().for_each(|path| *counts.entry(path).or_default() += 1);
    counts
}

#[test]
fn a_week_on_ten_symbols_takes_the_fewest_requests() {
    let world = resting_orders(&symbols(10), 7);
    world.exchange.advance(Interval::WEEK);
    let shown = world.agent().call("account show", json!({}));
    assert_eq!(shown["effective_as_of"], json!(world.exchange.now()));
    // A week is 10,080 minutes, and a page holds 1,500: seven pages of bars and seven of marks.
    let expected = [
        ("exchangeInfo", 1),
        ("fundingInfo", 1),
        ("fundingRate", 10),
        ("klines", 70),
        ("markPriceKlines", 70),
        ("time", 1),
    ];
    assert_eq!(
        counted(world.requests()),
        expected.map(|(path, count)| (path.into(), count)).into()
    );
    world.replays_offline();
}

#[test]
fn processes_that_catch_up_at_once_fetch_and_fill_once() {
    let world =
        World::new([flat("ETHUSDT", &[("09:00:00", [1000, 1000, 980, 985])])]).open(json!({}));
    world.buy("ETHUSDT", 990);
    world.requests();
    world.set_time("11:00:20");
    let processes = [(); 4].map(|()| world.process());
    thread::scope(|scope| {
        for service in &processes {
            scope.spawn(|| {
                let (command, caller) = ("account show".into(), Caller::Operator);
                let (transport, control) = (Transport::Cli, Control::default());
                let shown =
                    service.call(Request { command, args: json!({}), caller, transport, control });
                let shown: Value = serde_json::from_str(&shown.json).unwrap();
                assert_eq!(
                    (&shown["data"]["positions"], &shown["data"]["funding"]),
                    (&json!([]), &json!("-0.1"))
                );
            });
        }
    });
    assert_eq!(counted(world.requests())["klines"], 1);
    assert_eq!(world.fills("agent").len(), 2);
    world.replays_offline();
}

#[test]
fn the_state_stays_small_and_every_minute_is_kept() {
    let world = resting_orders(&symbols(1), 21);
    let floor = world.home.service.home().unwrap().floor(None).unwrap();
    let size =
        || floor.gateway().peek(|state, _| Ok(serde_json::to_vec(state).unwrap().len())).unwrap();
    // Seventy filings, and then an absence that takes two rounds.
    for step in [MINUTE.times(250); 70].into_iter().chain([Interval::DAY.times(8)]) {
        world.exchange.advance(step);
        world.agent().ok("account show", json!({}));
        // The monitor's part, of fixed size, is some 1,200 of these.
        assert!(size() < 9200, "{} bytes", size());
    }
    let view = floor.view(&paperfloor_api::Seat::Operator).unwrap();
    let kept = view.data(Default::default()).unwrap();
    let minutes = 70 * 250 + 8 * 1440;
    assert_eq!((kept.bars.len(), kept.marks.unwrap().len()), (minutes, minutes));
    assert_eq!(kept.bars.span(), Some(at("05:00:00")..world.exchange.now().floor(MINUTE)));
    // A read of ten minutes loads no more than them and the loose ones, wherever they lie.
    for row in (1..minutes - 10).step_by(83) {
        let span = kept.bars.time[row]..kept.bars.time[row + 10];
        let lent = view.with_data(Default::default(), span.clone(), |data| {
            assert!(data.bars.len() < 252);
            Vec::from_iter(data.bars.between(span.start - MINUTE, span.end).iter())
        });
        assert_eq!(lent.unwrap(), Vec::from_iter(kept.bars.slice(row - 1..row + 10).iter()));
    }
    world.replays_offline();
}

#[test]
fn a_delisted_symbol_settles_at_its_last_price_and_holds_nothing_back() {
    for venue in VENUES {
        let mut luna = flat("LUNAUSDT", &[("06:59:00", [1000, 1000, 970, 970])]);
        luna.delisted_at = Some(at("07:00:00"));
        let mut markets = [luna, flat("ETHUSDT", &[("07:30:00", [1000, 1000, 980, 985])])];
        markets.iter_mut().filter(|_| venue == "kraken").for_each(fund_hourly);
        let world = World::new(markets).open(json!({"venue": venue}));
        world.buy("LUNAUSDT", 950);
        world.buy("ETHUSDT", 990);
        world.set_time("07:45:20");
        let exits =
            ["07:00:00 LUNAUSDT sell 970 delisting", "07:30:00 ETHUSDT sell 989.9 stop_loss"];
        assert_eq!(world.fills("agent")[2..], exits, "{venue}");
        world.agent().refused("order place", entry("LUNAUSDT", 950), "market_not_trading");
        world.replays_offline();
    }
}

#[test]
fn the_keeper_settles_a_stop_with_no_call_whether_the_stream_works_or_not() {
    for stream_fails in [false, true] {
        let eth = flat("ETHUSDT", &[("05:03:00", [1000, 1000, 980, 985])]);
        let world = World::impatient([eth], Duration::from_secs(1)).open(json!({}));
        world.buy("ETHUSDT", 990);
        if stream_fails {
            world.exchange.fail("/market/", paperfloor_testkit::standin::Trouble::CutBody, 1000);
        }
        world.set_time("05:05:20");
        let (reports, reported) = mpsc::channel();
        let _keeper = Keeper::start(world.process().into(), move |_, trouble| {
            _ = reports.send(trouble.cloned())
        });
        let floor = world.home.service.home().unwrap().floor(None).unwrap();
        let fills =
            || floor.gateway().peek(|state, _| Ok(state.trader(None)?.1.records.fills)).unwrap();
        let settled = (0..1200).any(|_| {
            thread::sleep(Duration::from_millis(50));
            fills() == 2
        });
        assert!(settled, "{:?}", reported.try_iter().collect::<Vec<_>>());
    }
}

#[test]
fn a_floor_that_is_removed_or_replaced_is_not_left_stale() {
    for is_replaced in [false, true] {
        let world = World::impatient([flat("ETHUSDT", &[])], Duration::from_millis(500));
        let world = world.open(json!({}));
        world.buy("ETHUSDT", 990);
        let (operator, backup) = (world.home.operator(), world.home.folder().join("backup"));
        operator.ok("floor backup", json!({"path": backup}));
        world.exchange.fail("/klines", paperfloor_testkit::standin::Trouble::CutBody, usize::MAX);
        world.set_time("05:05:20");
        let (reports, reported) = mpsc::channel();
        let _keeper = Keeper::start(world.process().into(), move |_, trouble| {
            _ = reports.send(trouble.is_some())
        });
        let is_stale = || reported.recv_timeout(Duration::from_secs(60)).unwrap();
        assert!(is_stale());
        if is_replaced {
            operator.ok("floor restore", json!({"path": backup, "replace": true}));
            world.exchange.heal();
            world.set_time("05:07:20");
        } else {
            operator.ok("floor remove", json!({"floor": "main"}));
        }
        assert!(!is_stale());
    }
}

#[test]
fn a_floor_whose_removal_was_cut_short_is_stale() {
    let world = World::new([flat("ETHUSDT", &[])]).open(json!({}));
    let journal = world.home.service.home().unwrap().shelf().floor("main");
    journal.lock().unwrap().retire().unwrap();
    let (reports, reported) = mpsc::channel();
    let _keeper = Keeper::start(world.process().into(), move |_, trouble| {
        _ = reports.send(trouble.map(|fault| fault.code().name))
    });
    assert_eq!(reported.recv_timeout(Duration::from_secs(60)), Ok(Some("storage_failed")));
}
