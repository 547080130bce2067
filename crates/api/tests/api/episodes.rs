//! Masked episodes keep the market and hide its name.

use std::collections::{BTreeMap, BTreeSet};

use paperfloor_api::{Caller, SeatKind, commands};
use paperfloor_core::{Bar, BarColumns, FundingEvent, Interval, Market, Price, Quantity, Time};
use paperfloor_data::{Wanted, synthetic_market};
use paperfloor_floor::{Disguise, Draw, Past, Regime};
use serde_json::{Value, json};

use crate::harness::{Client, TestHome, caveats};

/// No example names these, and the exchange's own ticks and brackets are known for both.
const REAL: [&str; 2] = ["QTUMUSDT", "THETAUSDT"];
const SEED: u64 = 918_273_645;

fn time(value: &Value) -> Time {
    value.as_str().unwrap().parse().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_str().unwrap().parse().unwrap()
}

/// Four days of minutes in August 2019, near 50,000 and on a grid of 0.1.
fn market(seed: u64) -> (BarColumns, Vec<FundingEvent>) {
    let (mut bars, funding) = synthetic_market(seed, 4 * 1440);
    let back = Interval::WEEK.times(230);
    bars.time.iter_mut().for_each(|time| *time = *time - back);
    let moved = |it: &FundingEvent| {
        FundingEvent::new(
            it.time - back,
            it.rate,
            bars.view().opening_at(it.time - back).map(|bar| bar.open),
        )
    };
    let funding = funding.iter().map(moved).collect();
    (bars, funding)
}

fn stocked() -> TestHome {
    let home = TestHome::new();
    for (seed, symbol) in (1..).zip(REAL) {
        let (bars, funding) = market(seed);
        home.store(symbol, Market::Perp, &bars, &funding);
    }
    home
}

fn episode(floor: &str, seed: u64) -> Value {
    json!({"floor": floor, "symbols": REAL, "interval": "5m", "bars": 250, "seed": seed})
}

/// The masked floor `main`, with the trader `agent`.
fn masked() -> TestHome {
    let home = stocked();
    home.operator().ok("episode create", episode("main", SEED));
    home.operator().ok("trader add", json!({"trader": "agent"}));
    home
}

/// An agent that knows no symbol, date or price beforehand.
pub fn trade_blind(agent: &Client) -> Vec<String> {
    let symbol = agent.ok("market symbols", json!({}))["symbols"][0]["symbol"].take();
    let order = json!({"symbol": symbol, "side": "buy", "notional": 2000, "leverage": 5,
        "stop_loss_pct": 0.4, "take_profit_pct": 0.4, "request_id": "first-order"});
    let held = json!({"symbol": symbol, "side": "sell", "notional": 900, "leverage": 2, "stop_loss_pct": 30});
    let calls = [
        ("order place", order),
        ("clock advance", json!({"bars": 100})),
        ("order place", held),
        ("clock advance", json!({"bars": 100})),
    ];
    calls.map(|(command, args)| agent.ok(command, args).to_string()).into()
}

/// Every command, with no arguments and with its example, about `symbol` at a time of `day`.
fn walk(client: &Client, seat: SeatKind, symbol: &str, day: &str) -> Vec<String> {
    let mut replies = Vec::new();
    let mut specs: Vec<_> = commands().iter().filter(|it| it.seats.contains(&seat)).collect();
    // The rest must meet a floor that has not ended.
    specs.sort_by_key(|spec| spec.name == "clock advance");
    for spec in specs {
        let example = spec.example.replace("BTCUSDT", symbol);
        let example: Value = serde_json::from_str(&example).unwrap();
        let mut attempts = vec![json!({}), example.clone(), json!({"symbol": symbol})];
        let probes = [
            ("from", json!(day)),
            ("to", json!(day)),
            ("as_of", json!(day)),
            ("as_of", json!("2999-01-01")),
            ("symbols", json!([symbol])),
            ("interval", json!("1m")),
            ("interval", json!("7m")),
            ("market", json!("spot")),
            ("venue", json!("binance")),
            ("of_home", json!(true)),
            ("audit_id", json!("home:5")),
            ("leverage", json!(999)),
            ("notional", json!(1e12)),
            ("quantity", json!("0.00000001")),
        ];
        for (field, value) in probes {
            if spec.input_schema()["properties"].get(field).is_some() {
                attempts.push(example.clone());
                attempts.last_mut().unwrap()[field] = value;
            }
        }
        let asked = |args: Value| format!("{} {}", spec.name, client.bytes(spec.name, args));
        replies.extend(attempts.into_iter().map(asked));
    }
    replies
}

/// What must appear in no reply.
struct Secrets {
    words: Vec<String>,
    prices: BTreeSet<String>,
}

impl Secrets {
    fn of(home: &TestHome) -> Self {
        let catalog = home.service.home().unwrap().catalog().unwrap();
        let mut words: Vec<_> = catalog.iter().map(|series| series.hash.to_string()).collect();
        words.extend(["QTUM", "THETA", "2019-0", r#""source":"file""#].map(String::from));
        words.extend([SEED.to_string(), home.folder().display().to_string()]);
        let mut prices = BTreeSet::new();
        for (bars, _) in [1, 2].map(market) {
            words.push(format!(":{}", &bars.time[0].millis().to_string()[..4]));
            let all = [bars.open, bars.high, bars.low, bars.close].concat();
            // A round number may as well be a limit or a balance.
            prices.extend(all.iter().map(Price::to_string).filter(|it| !it.ends_with("00")));
        }
        Self { words, prices }
    }

    #[track_caller]
    fn are_kept_by(&self, reply: &str) {
        let told = self.words.iter().find(|word| reply.contains(word.as_str()));
        assert_eq!(told, None, "in {reply}");
        let numbers = reply.split(|it: char| !it.is_ascii_alphanumeric() && it != '.');
        assert_eq!(numbers.into_iter().find(|it| self.prices.contains(*it)), None, "in {reply}");
    }
}

#[test]
fn no_reply_to_a_trader_holds_a_real_symbol_date_or_price() {
    let home = masked();
    let (agent, secrets) = (home.trader("agent"), Secrets::of(&home));
    let mut replies = trade_blind(&agent);
    for symbol in ["SYM2USDT", "SYM1USDT", "QTMUSDT"] {
        replies.extend(walk(&agent, SeatKind::Trader, symbol, "2080-01-03"));
    }
    let refused = replies.iter().filter(|it| it.contains(r#""ok":false"#)).count();
    assert!(refused > 100 && replies.len() - refused > 100, "{refused} of {}", replies.len());
    replies.iter().for_each(|reply| secrets.are_kept_by(reply));

    // The scan itself must be able to fail.
    let real = home.operator().bytes("market bars", json!({"symbol": REAL[0]}));
    assert!(real.contains("2019-0") && real.split('"').any(|it| secrets.prices.contains(it)));
}

#[test]
fn a_right_guess_gets_the_same_replies_as_in_a_home_without_the_real_data() {
    let replies = [false, true].map(|emptied| {
        let home = masked();
        for symbol in REAL.iter().filter(|_| emptied) {
            home.operator().ok("data remove", json!({"symbol": symbol}));
        }
        assert_eq!(home.service.home().unwrap().catalog().unwrap().is_empty(), emptied);
        let agent = home.trader("agent");
        trade_blind(&agent);
        [REAL[0], "SYM1USDT"].map(|it| walk(&agent, SeatKind::Trader, it, "2019-08-07")).concat()
    });
    replies[0].iter().zip(&replies[1]).for_each(|(stocked, emptied)| assert_eq!(stocked, emptied));
}

#[test]
fn a_viewer_reads_the_whole_journal_and_learns_nothing() {
    let home = masked();
    let (operator, secrets) = (home.operator(), Secrets::of(&home));
    trade_blind(&home.trader("agent"));
    operator.ok("episode reveal", json!({}));
    let token = operator.ok("token create", json!({"seat": "viewer"}))["token"].take();
    let viewer = home.seat(Caller::Token(token.as_str().unwrap().into()));
    viewer.refused("episode reveal", json!({}), "forbidden");
    home.trader("agent").refused("episode reveal", json!({}), "forbidden");
    assert_eq!(
        viewer.ok("journal show", json!({"audit_id": "main:1"}))["command"],
        "episode create"
    );
    for (journal, entry) in
        ["main", "home"].into_iter().flat_map(|it| (1..12).map(move |n| (it, n)))
    {
        secrets.are_kept_by(
            &viewer.bytes("journal show", json!({"audit_id": format!("{journal}:{entry}")})),
        );
    }
}

#[test]
fn returns_funding_and_the_calendar_are_kept() {
    let home = masked();
    let (operator, agent) = (home.operator(), home.trader("agent"));
    agent.ok("clock advance", json!({"bars": 250}));
    let mask = operator.ok("episode reveal", json!({}));
    let shift = Interval::WEEK.times(mask["shift_weeks"].as_i64().unwrap());
    assert_eq!(time(&agent.ok("floor show", json!({}))["start"]), time(&mask["start"]) + shift);
    for pair in mask["symbols"].as_array().unwrap() {
        let seed = REAL.iter().position(|real| pair["real"] == *real).unwrap() as u64 + 1;
        let (minutes, funding) = market(seed);
        let real = minutes.view().resample(Interval::MINUTE.times(5), Time::EARLIEST..Time::NEVER);
        let reply = agent.call("market bars", json!({"symbol": pair["masked"], "limit": 1000}));
        assert!(caveats(&reply).contains(&"masked_data"));
        let rows = reply["data"]["bars"].as_array().unwrap();
        assert_eq!(rows.len(), 200 + 250);
        let scale = number(&pair["masked_price"]) / number(&pair["real_price"]);
        for row in rows {
            let bar = real.view().opening_at(time(&row[0]) - shift).unwrap();
            // Rounding to 14 bits moves a price by 2^-15 at most, and the two ticks by 2e-6.
            for (column, price) in (1..).zip([bar.open, bar.high, bar.low, bar.close]) {
                assert!(
                    (number(&row[column]) / scale / price.to_f64() - 1.0).abs() < 3.3e-5,
                    "{row}"
                );
            }
            let turnover = number(&row[5]) * scale / bar.volume.unwrap().to_f64();
            // Half a percent, and one step of 1 in at least 250.
            assert!((turnover / number(&pair["turnover_factor"]) - 1.0).abs() < 0.009, "{row}");
        }
        let read = json!({"symbol": pair["masked"], "family": "funding_rate"});
        let span = time(&rows[0][0]) - shift..=time(&mask["end"]);
        let events = funding.iter().filter(|event| span.contains(&event.time));
        let expected: Vec<_> = events.map(|event| (event.time + shift, event.rate)).collect();
        assert_eq!(agent.ok("market read", read)["funding_rate"], json!(expected));
    }
}

#[test]
fn the_same_trades_earn_the_same_masked_and_unmasked() {
    let results = [false, true].map(|unmasked| {
        let home = stocked();
        let mut args = episode("main", SEED);
        args["unmasked"] = unmasked.into();
        home.operator().ok("episode create", args);
        home.operator().ok("trader add", json!({"trader": "agent"}));
        let agent = home.trader("agent");
        let symbol = agent.ok("market symbols", json!({}))["symbols"][0]["symbol"].take();
        let order = json!({"symbol": symbol, "side": "buy", "notional": 30_000, "leverage": 5, "stop_loss_pct": 15});
        agent.ok("order place", order);
        agent.ok("clock advance", json!({"bars": 250}));
        assert_eq!(home.operator().ok("journal replay", json!({}))["identical"], true);
        let account = agent.ok("account show", json!({}));
        let size = &account["positions"][0];
        let cost = number(&size["quantity"]) * number(&size["entry_price"]);
        ["unrealized_pnl", "fees", "funding"].map(|figure| number(&account[figure]) / cost)
    });
    for (masked, real) in results[0].iter().zip(results[1]) {
        assert!(real != 0.0 && (masked - real).abs() < 7e-5, "{results:?}");
    }
}

#[test]
fn a_seed_gives_one_episode_and_every_market_has_the_same_rules() {
    let head = |seed| {
        let home = stocked();
        home.operator().ok("episode create", episode("main", seed));
        let mut symbols = home.operator().ok("market symbols", json!({}))["symbols"].take();
        symbols.as_array_mut().unwrap().iter_mut().for_each(|it| _ = it["symbol"].take());
        assert_eq!(symbols[0], symbols[1]);
        home.operator().ok("journal verify", json!({}))["head"].take()
    };
    assert_eq!(head(1), head(1));
    assert_ne!(head(1), head(2));
}

/// Hourly bars that close at these prices.
fn hours(closes: impl IntoIterator<Item = Price>) -> BarColumns {
    let mut bars = BarColumns::new(Interval::HOUR, true);
    bars.extend((0..).zip(closes).map(|(row, close)| {
        let time = "2021-03-01".parse::<Time>().unwrap() + Interval::HOUR.times(row);
        let volume = Some(Quantity::whole(1000));
        Bar { time, open: close, high: close, low: close, close, volume }
    }));
    bars
}

fn past_of(bars: &BarColumns) -> (TestHome, Past) {
    let home = TestHome::new();
    home.store("XUSDT", Market::Perp, bars, &[]);
    let (own, symbols) = (home.service.home().unwrap(), ["XUSDT".parse().unwrap()]);
    let selections = Past::select(&own.catalog().unwrap(), &symbols, None, Wanted::default());
    let past = Past::open(own.store(), &selections.unwrap()).unwrap();
    (home, past)
}

fn draw(seed: u64, count: usize, bars: u32, warmup: u32) -> Draw {
    let within = Time::EARLIEST..Time::NEVER;
    Draw { seed, count, bars, warmup, regime: None, within, splits: Vec::new() }
}

#[test]
fn windows_are_spread_over_the_regimes_and_overlap_only_where_they_must() {
    // After one bar of warm-up, blocks of ten bars: flat, rising, then falling to a half.
    let block = |kind: usize, row: i64| 1000 + [0, 30 * row, 300 - 70 * row][kind];
    let closes = (0..30).flat_map(|at| (1..=10).map(move |row| block(at % 3, row)));
    let closes = closes.enumerate().map(|(row, it)| if row % 30 == 29 { 1000 } else { it });
    let bars = hours([1000].into_iter().chain(closes).map(Price::whole));
    let (_home, past) = past_of(&bars);

    let windows = past.windows(&draw(5, 30, 10, 1)).unwrap();
    assert_eq!(BTreeSet::from_iter(windows.iter().map(|it| it.start)).len(), 30);
    assert!(!windows.is_sorted_by_key(|it| it.start));
    for window in &windows {
        let block = (bars.view().row_from(window.start) - 1) / 10;
        let regime = [Regime::Calm, Regime::Trending, Regime::Crashing][block % 3];
        assert_eq!((window.regime, window.overlaps), (Some(regime), false));
    }
    let mut counts = BTreeMap::new();
    for window in past.windows(&draw(6, 12, 10, 1)).unwrap() {
        *counts.entry(window.regime).or_insert(0) += 1;
    }
    assert_eq!(Vec::from_iter(counts.into_values()), [4, 4, 4]);
    let alone = (0..20).map(|seed| past.windows(&draw(seed, 1, 10, 1)).unwrap()[0].regime);
    assert_eq!(BTreeSet::from_iter(alone).len(), 3);
    assert!(past.windows(&draw(5, 60, 10, 1)).unwrap().iter().any(|it| it.overlaps));
    assert!(past.windows(&draw(5, 300, 10, 1)).is_err());
}

#[test]
fn the_real_tick_cannot_be_counted_in_masked_prices() {
    // A coin near 0.35 with a tick of 0.0001: 3,500 ticks is its real price.
    let ticks = (0..600).map(|row: i64| 3500 + row * row % 197 - 98);
    let (_home, past) = past_of(&hours(ticks.map(|ticks| Price::from_units(ticks * 10_000))));
    let window = past.windows(&draw(1, 1, 300, 200)).unwrap()[0];
    let (masked, real) = (past.masked(&window, 1).unwrap(), past.unmasked(&window, 1).unwrap());
    let pair = &masked.mask.unwrap().symbols[0];
    let spacing = 0.0001 * pair.masked_price.to_f64() / pair.real_price.to_f64();
    let (masked, real) = (&masked.markets[0].bars.close, &real.markets[0].bars.close);
    assert!(on_lattice(masked.iter().map(|it| it.to_f64()), spacing) < 0.3);
    for row in 1..real.len() {
        let order = masked[row].cmp(&masked[0]);
        assert!(order == real[row].cmp(&real[0]) || order.is_eq());
    }
}

/// 1 where all are multiples of the spacing, and about 1 / √count where they ignore it.
fn on_lattice(values: impl ExactSizeIterator<Item = f64>, spacing: f64) -> f64 {
    let count = values.len() as f64;
    let phases = values.map(|it| (std::f64::consts::TAU * it / spacing).sin_cos());
    let (sin, cos) = phases.fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    f64::hypot(sin, cos) / count
}

/// The one masked market of 1,800 of these bars, and its disguise.
fn disguised(bars: &BarColumns) -> (BarColumns, Disguise) {
    let (_home, past) = past_of(bars);
    let episode = past.masked(&past.windows(&draw(1, 1, 1600, 200)).unwrap()[0], 1).unwrap();
    (episode.markets[0].bars.clone(), episode.mask.unwrap().symbols.remove(0))
}

#[test]
fn the_real_step_cannot_be_counted_in_masked_volumes() {
    // A thin market, whose bars hold 1 to 20 steps of 0.001.
    let mut bars = hours([Price::whole(50_000); 1800]);
    let steps = |row: i128| Quantity::from_units((1 + row * row % 199 % 20) * 100_000);
    bars.volume = Some((0..1800).map(steps).collect());
    let (masked, pair) = disguised(&bars);
    let step = 0.001 * pair.turnover_factor.to_f64() * 50_000.0 / pair.masked_price.to_f64();
    let volumes = Vec::from_iter(masked.volume.unwrap().iter().map(|it| it.to_f64()));
    assert!(on_lattice(volumes.iter().copied(), step) < 0.1);
    assert!(volumes.iter().any(|&volume| volume < step / 4.0), "the least would tell the step");
}

#[test]
fn a_busy_markets_turnover_and_its_gaps_of_one_tick_are_gone() {
    // 20,000 an hour near 50,000 is 24 billion a day. Each bar opens one tick of 0.1 higher.
    let tenths = |count: i64| Price::from_units(count * 10_000_000);
    let mut bars = hours((0..1800).map(|row: i64| tenths(500_000 + row * row % 997)));
    for row in 1..1800 {
        let (open, close) =
            (Price::from_units(bars.close[row - 1].units() + 10_000_000), bars.close[row]);
        (bars.open[row], bars.high[row], bars.low[row]) = (open, open.max(close), open.min(close));
    }
    bars.volume = Some(vec![Quantity::whole(20_000); 1800]);
    let (masked, _) = disguised(&bars);
    let a_day = 24.0 * masked.volume.unwrap()[0].to_f64() * masked.close[0].to_f64();
    assert!((0.99e9..3.02e9).contains(&a_day), "{a_day}");
    assert_eq!(masked.open[1..], masked.close[..1799]);
    // The real closes take 499 levels within 0.2%, and 0.003% apart there is room for 67.
    assert!(BTreeSet::from_iter(masked.close).len() <= 67);
}

#[test]
fn an_episode_needs_no_warm_up_and_may_then_take_all_of_the_history() {
    let home = TestHome::new();
    home.store("XUSDT", Market::Perp, &hours([100, 110, 120].map(Price::whole)), &[]);
    let operator = home.operator();
    let args = json!({"floor": "main", "symbols": ["XUSDT"], "bars": 3, "warmup": 0, "seed": 1});
    operator.ok("episode create", args);
    operator.ok("trader add", json!({"trader": "agent"}));
    let agent = home.trader("agent");
    assert_eq!(agent.ok("market bars", json!({"symbol": "SYM1USDT"}))["bars"], json!([]));
    assert_eq!(agent.ok("clock advance", json!({"bars": 3}))["ended"], true);
    let held = operator.ok("floor standings", json!({}))["buy_and_hold_pct"].take();
    assert!((held.as_f64().unwrap() - 20.0).abs() < 0.1, "{held}");
}

#[test]
fn no_window_or_warm_up_holds_a_split() {
    let bars = hours([Price::whole(100); 101]);
    let ((_home, past), split) = (past_of(&bars), bars.time[35]);
    let avoiding = |count, length| Draw { splits: vec![split], ..draw(1, count, length, 5) };
    let windows = past.windows(&avoiding(12, 10)).unwrap();
    assert!(
        windows.iter().all(|it| it.end <= split || split <= it.start - Interval::HOUR.times(5))
    );
    assert_eq!(past.windows(&avoiding(1, 70)).unwrap_err().details()["split_at"], json!([split]));
}

#[test]
fn bad_episodes_are_refused_by_field_and_leave_no_floor() {
    let home = stocked();
    let cases = [
        ("bars", json!(5000), "not_found", "bars"),
        ("symbols", json!(["NOPEUSDT"]), "not_found", "symbols"),
        ("interval", json!("11m"), "invalid_argument", "interval"),
        ("law", json!({"symbols": ["SYM1USDT"]}), "invalid_argument", "law.symbols"),
        ("costs", json!({"taker_fee": 1}), "invalid_argument", "costs.taker_fee"),
        ("from", json!("2030-01-01"), "not_found", "from"),
    ];
    for (field, value, code, path) in cases {
        let mut args = episode("main", 1);
        args[field] = value;
        assert_eq!(home.operator().refused("episode create", args, code)["field_path"], path);
    }
    assert_eq!(home.operator().ok("floor list", json!({}))["floors"], json!([]));

    let mut args = episode("main", 1);
    args["law"] = json!({"symbols": [REAL[0]]});
    let law = home.operator().ok("episode create", args)["law"].take();
    let mask = home.operator().ok("episode reveal", json!({}));
    let pair = mask["symbols"].as_array().unwrap().iter().find(|it| it["real"] == REAL[0]);
    assert_eq!(law["symbols"], json!([pair.unwrap()["masked"]]));
}

#[test]
fn a_real_perpetual_keeps_its_returns_and_pays_the_same_funding() {
    let Some(folder) = paperfloor_testkit::real_data("perps") else { return };
    let home = TestHome::new();
    let operator = home.operator();
    for kind in ["1m-futures", "8h-funding_rate", "8h-mark"] {
        let path = folder.join(format!("ADA_USDT_USDT-{kind}.feather"));
        operator.ok("data import", json!({"path": path}));
    }
    let [masked, real] = [("masked", false), ("real", true)].map(|(floor, unmasked)| {
        let args = json!({"floor": floor, "symbols": ["ADAUSDT"], "interval": "1h", "bars": 72,
            "warmup": 24, "seed": 3, "unmasked": unmasked});
        let symbol = operator.ok("episode create", args)["symbols"][0].take();
        operator.ok("trader add", json!({"floor": floor, "trader": "agent"}));
        let agent = crate::forks::on(&home, floor);
        let order = json!({"symbol": symbol, "side": "buy", "notional": 5000, "leverage": 1, "stop_loss_pct": 45});
        agent.ok("order place", order);
        let funding = number(&agent.ok("clock advance", json!({"bars": 72}))["funding"]);
        let bars = agent.ok("market bars", json!({"symbol": symbol, "limit": 96}))["bars"].take();
        (funding, Vec::from_iter(bars.as_array().unwrap().iter().map(|bar| number(&bar[4]))))
    });
    assert!(real.0 != 0.0 && (masked.0 / real.0 - 1.0).abs() < 0.002, "{} {}", masked.0, real.0);
    assert_eq!((masked.1.len(), real.1.len()), (96, 96));
    for (masked, real) in masked.1.windows(2).zip(real.1.windows(2)) {
        // Each of two closes moves by at most half of ADA's tick of 0.0001, and is rounded.
        let error = (masked[1] / masked[0]) / (real[1] / real[0]) - 1.0;
        assert!(error.abs() < 0.000_101 / real[0].min(real[1]) + 6.3e-5, "{error}");
    }
}
