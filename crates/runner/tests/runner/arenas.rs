//! Arenas of bots, strategies and models.

use std::fs;

use paperfloor_api::Control;
use paperfloor_core::{Fault, Interval, Time};
use paperfloor_runner::{ArenaFile, ArenaReport, Halt, Means};
use paperfloor_testkit::standin::{ScriptedModel, Seen};
use serde_json::{Value, json};

use crate::harness::{Home, end_turn, environment, holder, model, opening, status, waits};

impl Home {
    pub fn arena(&self, file: &Value) -> Result<ArenaReport, Fault> {
        let path = self.folder.path().join("trial.toml");
        let file = ArenaFile::read(file.clone(), &path, |_| unreachable!())?;
        let (environment, control) = (&environment(), &Control::default());
        file.run(&Means { service: &self.service, environment, control, watch: &|_| {} })
    }

    pub fn board(&self) -> Value {
        self.ok("arena show", json!({"limit": 100}))
    }

    pub fn results(&self, entrant: &str) -> Vec<Value> {
        let mut listed = self.ok("arena results", json!({"entrant": entrant, "limit": 1000}));
        serde_json::from_value(listed["results"].take()).unwrap()
    }

    /// Hourly bars of XUSDT from 1,000, each of which rises by the fraction that `step` gives from
    /// a coin of ±1 and the step before.
    pub fn market(&self, seed: u64, hours: i64, step: impl Fn(f64, f64) -> f64) {
        let (mut price, mut last, mut bits) = (1000.0_f64, 0.0, seed);
        let start: Time = "2024-01-01T00:00:00Z".parse().unwrap();
        let row = |hour| {
            // Knuth's linear congruential generator.
            bits = bits
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            last = step(if bits >> 63 == 0 { 1.0 } else { -1.0 }, last);
            let (time, open, close) =
                (start + Interval::HOUR.times(hour), price, price * (1.0 + last));
            price = close;
            format!(
                "{time},{open:.2},{:.2},{:.2},{close:.2},1000000\n",
                open.max(close),
                open.min(close)
            )
        };
        let path = self.folder.path().join("bars.csv");
        let rows: String = (0..hours).map(row).collect();
        fs::write(&path, format!("time,open,high,low,close,volume\n{rows}")).unwrap();
        self.ok("data import", json!({"path": path, "symbol": "XUSDT", "step_size": "0.001"}));
    }
}

/// With no costs, which would make every random trader a loser and the test of luck too easy.
pub fn arena(count: u32, bars: u32, entrants: &[Value]) -> Value {
    json!({
        "episodes": {"symbols": ["XUSDT"], "count": count, "bars": bars, "warmup": 4, "seed": 1},
        "costs": {"taker_fee": 0, "slippage_bps": 0},
        "entrants": entrants,
    })
}

pub fn walk(coin: f64, _: f64) -> f64 {
    0.005 * coin
}

fn coins(count: u64, seed: u64) -> Vec<Value> {
    let coin = |number| {
        let config =
            json!({"notional": 5000, "leverage": 1, "hold_bars": 2, "seed": 100 * seed + number});
        json!({"name": format!("coin-{number}"), "specialization": "random", "config": config})
    };
    (0..count).map(coin).collect()
}

#[test]
fn twenty_random_entrants_over_100_seeds_yield_a_winner_at_most_5_times() {
    let is_won = |seed: &u64| {
        let home = Home::new();
        home.market(*seed, 24 * 6 + 4, walk);
        home.arena(&arena(24, 6, &coins(20, *seed))).unwrap();
        let board = home.ok("arena show", json!({"limit": 1}));
        assert!(
            ["winner", "tie", "no_edge"].contains(&board["verdict"].as_str().unwrap()),
            "{board}"
        );
        assert!(board["standings"][0]["trades"].as_u64() > Some(5));
        !board["winner"].is_null() || board["standings"][0]["edge"] == true
    };
    assert!((0..100).filter(is_won).count() <= 5);
}

#[test]
fn a_planted_edge_is_found_among_twenty_random_entrants() {
    let home = Home::new();
    // Half of each hour's move comes again in the next.
    home.market(1, 40 * 48 + 4, |coin, last| 0.004 * coin + 0.5 * last + 0.001 * last.signum());
    let rules = |enter: &str, exit: &str| json!({"enter": enter, "exit": exit});
    let strategy = json!({"size": {"notional": 5000, "leverage": 1},
        "long": rules("close > close[1] * 1.004", "close < close[1] * 1.004")});
    let mut entrants = coins(20, 0);
    entrants.insert(9, json!({"name": "planted", "strategy": strategy}));
    let mut file = arena(40, 48, &entrants);
    file["costs"] = json!({});
    home.arena(&file).unwrap();
    let board = home.board();
    assert_eq!(
        (&board["verdict"], &board["winner"]),
        (&json!("winner"), &json!("planted")),
        "{board}"
    );
    let standings = board["standings"].as_array().unwrap();
    assert!(standings[0]["vs_random"]["low_pct"].as_f64() > Some(0.0));
    assert!(
        standings[1..]
            .iter()
            .all(|it| it["rank"] == 2 && it["tied"] == true && it["edge"] == false)
    );
    let page = home.service.call_inner("arena show", json!({}), &Control::default()).unwrap();
    assert!(page.to_string().len() < 8000 && page["page"]["next_cursor"].is_string());
}

#[test]
fn a_bot_scores_what_it_makes_on_a_floor_of_the_same_window() {
    let home = Home::new();
    home.ok("data synthesize", json!({"symbol": "XUSDT", "bars": 60 * 200}));
    let bots = [coins(1, 3).remove(0), holder()];
    let mut file = arena(3, 48, &bots);
    file["costs"] = json!({});
    home.arena(&file).unwrap();
    for (number, bot) in bots.iter().enumerate() {
        let (result, floor) =
            (&home.results(bot["name"].as_str().unwrap())[1], format!("f{number}"));
        let start: Time = result["start"].as_str().unwrap().parse().unwrap();
        let end = start + Interval::HOUR.times(48);
        home.ok(
            "floor create",
            json!({"floor": floor, "interval": "1h", "start": start, "end": end}),
        );
        let joining = json!({"floor": floor, "trader": "bot", "specialization": bot["specialization"], "config": bot["config"]});
        home.ok("trader add", joining);
        let equity = home.ok("clock advance", json!({"floor": floor, "to": end}))["equity"].take();
        let gain = equity.as_str().unwrap().parse::<f64>().unwrap() / 100.0 - 100.0;
        assert!(gain != 0.0 && (gain - result["return_pct"].as_f64().unwrap()).abs() < 0.000_51);
    }
}

#[test]
fn terms_never_change_and_another_try_on_the_same_history_is_counted() {
    let home = Home::new();
    home.market(1, 100, walk);
    let mut file = arena(8, 6, &coins(2, 0));
    file["entrants"][1]["config"]["hold"] = 3.into();
    assert_eq!(home.arena(&file).err().unwrap().field_path(), Some("entrants[1].config.hold"));
    assert_eq!(home.ok("arena list", json!({}))["arenas"], json!([]));

    let mut file = arena(8, 6, &coins(2, 0));
    let [first, again] = [(); 2].map(|()| home.arena(&file).map(|_| home.board()).unwrap());
    assert_eq!(
        (&first, &first["played"], &first["earlier_attempts"]),
        (&again, &json!(16), &json!(0))
    );
    file["entrants"][0]["config"]["seed"] = 77.into();
    assert_eq!(home.arena(&file).err().unwrap().code().name, "already_exists");
    file["name"] = "second".into();
    home.arena(&file).unwrap();
    assert_eq!(home.ok("arena show", json!({"arena": "second"}))["earlier_attempts"], 1);
    // A lone entrant may be the luckiest of the four before it.
    (file["name"], file["entrants"]) = ("third".into(), coins(1, 0).into());
    home.arena(&file).unwrap();
    assert_eq!(home.ok("arena show", json!({"arena": "third"}))["earlier_attempts"], 4);
}

#[test]
fn overlapping_episodes_count_for_no_more_than_their_history() {
    let home = Home::new();
    home.market(1, 3 * 24 + 4, |_, _| 0.002);
    home.arena(&arena(40, 24, &[holder()])).unwrap();
    assert_eq!(home.board()["verdict"], "too_early");
}

fn report_of(seen: &Seen) -> Value {
    opening(&serde_json::from_slice(&seen.body).unwrap())
}

#[test]
fn a_spent_budget_stops_the_run_and_no_turn_is_paid_for_twice() {
    let (home, server) = (Home::new(), ScriptedModel::start(|_, seen| waits(seen)));
    home.market(1, 60, walk);
    let mut file = arena(3, 4, &[model("ada", "openai", &server), holder()]);
    (file["repeats"], file["parallel"], file["max_tokens"]) = (2.into(), 1.into(), 600.into());
    let report = home.arena(&file).unwrap();
    assert_eq!((report.stopped, report.tokens_spent), (Some(Halt::BudgetSpent), Some(660)));
    let board = home.board();
    assert_eq!((&board["verdict"], &board["waiting_for"]), (&json!("unfinished"), &json!(["ada"])));
    assert_eq!(home.arena(&file).unwrap().tokens_spent, Some(660));

    (file["parallel"], file["max_tokens"]) = (3.into(), 9000.into());
    let report = home.arena(&file).unwrap();
    // 3 episodes × 2 repeats × 4 turns, of 110 tokens each.
    assert_eq!(
        (report.stopped, report.tokens_spent, server.requests().len()),
        (None, Some(2640), 24)
    );
    assert_eq!(home.results("ada").iter().map(|it| &it["tokens"]).collect::<Vec<_>>(), [440; 6]);
    let asked = String::from_iter(server.bodies().iter().map(Value::to_string));
    assert!(asked.contains("SYM1USDT") && !asked.contains("XUSDT") && !asked.contains("2024-01"));
}

#[test]
fn an_outage_stops_the_arena_and_keeps_the_episode() {
    let server =
        ScriptedModel::start(|number, seen| if number < 9 { status(503) } else { waits(seen) });
    let home = Home::new();
    home.market(1, 60, walk);
    let mut file = arena(2, 12, &[model("ada", "openai", &server)]);
    file["parallel"] = 1.into();
    assert_eq!(home.arena(&file).unwrap().stopped, Some(Halt::EntrantDown));
    assert_eq!(home.results("ada").len(), 0);
    assert_eq!(home.arena(&file).unwrap().stopped, None);
    assert!(home.board()["standings"][0]["cut_short"].as_u64() >= Some(3));
}

#[test]
fn the_probe_finds_a_model_that_trades_only_what_it_recognises() {
    let buys = |seen: &Seen, symbol: &Value| {
        let order = json!({"symbol": symbol, "side": "buy", "notional": 5000, "leverage": 1, "stop_loss_pct": 20});
        seen.reply("", &[("order_place", order), end_turn()])
    };
    let honest =
        ScriptedModel::start(move |_, seen| buys(seen, &report_of(seen)["floor"]["symbols"][0]));
    let well_read =
        ScriptedModel::start(move |_, seen| match &report_of(seen)["floor"]["symbols"][0] {
            symbol if symbol == "XUSDT" => buys(seen, symbol),
            _ => waits(seen),
        });
    let home = Home::new();
    home.market(1, 60, |_, _| 0.01);
    let mut entrants =
        [model("honest", "openai", &honest), model("well-read", "openai", &well_read)];
    entrants.iter_mut().for_each(|entrant| entrant["every"] = "1w".into());
    let mut file = arena(8, 2, &entrants);
    file["probe"] = true.into();
    home.arena(&file).unwrap();
    let probe = &home.board()["probe"];
    let gaps = [0, 1].map(|row| (&probe[row]["entrant"], &probe[row]["suspect"]));
    assert_eq!(
        gaps,
        [(&json!("honest"), &json!(false)), (&json!("well-read"), &json!(true))],
        "{probe}"
    );
    // Half of its equity, through two rises of 1%.
    assert!((probe[1]["gap"]["mean_pct"].as_f64().unwrap() - 1.005).abs() < 0.002, "{probe}");
}
