//! Outside agents in an arena, who hold nothing but a token.

use std::thread;

use paperfloor_api::{Caller, Control, Request, SeatKind, Transport, commands};
use serde_json::{Value, json};

use crate::{
    arenas::{arena, walk},
    harness::{Home, holder},
};

struct Agent<'a>(&'a Home, String);

impl Agent<'_> {
    fn call(&self, command: &str, args: Value) -> Value {
        let (caller, control) = (Caller::Token(self.1.clone()), Control::default());
        let request =
            Request { command: command.into(), args, caller, transport: Transport::Rest, control };
        serde_json::from_str(&self.0.service.call(request).json).unwrap()
    }

    #[track_caller]
    fn ok(&self, command: &str, args: Value) -> Value {
        let mut envelope = self.call(command, args);
        assert_eq!(envelope["ok"], true, "{command}: {}", envelope["error"]);
        envelope["data"].take()
    }

    fn buy(&self) {
        let order = json!({"symbol": "SYM1USDT", "side": "buy", "notional": 5000, "leverage": 1, "stop_loss_pct": 20});
        self.ok("order place", order);
    }
}

fn admitted<'a, const N: usize>(
    home: &'a Home,
    mut file: Value,
    names: [&str; N],
) -> [Agent<'a>; N] {
    file["entrants"] = names.iter().map(|name| json!({"name": name})).collect();
    let mut tokens = home.arena(&file).unwrap().entrant_tokens.into_iter();
    assert!(home.arena(&file).unwrap().entrant_tokens.is_empty());
    names.map(|_| Agent(home, tokens.next().unwrap().token))
}

#[test]
fn one_token_plays_every_episode_and_can_skip_none() {
    let home = Home::new();
    home.market(1, 60, |_, _| 0.01);
    let [agent] = admitted(&home, arena(3, 4, &[]), ["ada"]);
    for episode in 1..=3 {
        for _ in 0..2 {
            let seated = agent.ok("arena next", json!({}));
            assert_eq!((&seated["episode"], &seated["done"]), (&json!(episode), &json!(false)));
        }
        assert_eq!(home.board()["verdict"], "unfinished");
        agent.buy();
        let step = agent.ok("clock advance", json!({"bars": 2}));
        let seen = agent.ok("market bars", json!({"symbol": "SYM1USDT", "limit": 2}));
        assert_eq!(step["new_bars"][0]["bars"], seen["bars"]);
        assert_eq!(step["account"], agent.ok("account show", json!({})));
        assert_eq!(agent.ok("clock advance", json!({"bars": 9}))["ended"], true);
    }
    // Half of its equity, through four rises of 1%: 2.03%.
    let returns = home.results("ada").into_iter().map(|it| it["return_pct"].as_f64().unwrap());
    assert_eq!(returns.map(|it| (it * 100.0).round()).collect::<Vec<_>>(), [203.0; 3]);
    assert_eq!(agent.ok("arena next", json!({}))["done"], true);
}

#[test]
fn a_shared_clock_waits_for_everyone_and_shows_nobody_anothers_fills() {
    let home = Home::new();
    home.market(1, 60, walk);
    let [ada, bea] = admitted(&home, arena(2, 6, &[]), ["ada", "bea"]);
    thread::scope(|scope| {
        scope.spawn(|| {
            while ada.ok("arena next", json!({}))["done"] == false {
                let whole = ada.ok("clock advance", json!({"bars": 6}));
                assert_eq!((&whole["ended"], &whole["fill_count"]), (&json!(true), &json!(0)));
            }
        });
        while bea.ok("arena next", json!({}))["done"] == false {
            bea.buy();
            let filled = bea.ok("clock advance", json!({"until": "event", "request_id": "first"}));
            assert_eq!(filled["fills"][0]["trader"], "bea");
            assert_eq!(
                bea.ok("clock advance", json!({"until": "event", "request_id": "first"})),
                filled
            );
            let ended = [(); 5].map(|()| bea.ok("clock advance", json!({}))["ended"] == true);
            assert_eq!(ended, [false, false, false, false, true]);
        }
    });
    assert_eq!(home.board()["played"], 4);
    assert_eq!(home.ok("journal replay", json!({"floor": "trial.e2.out"}))["identical"], true);
}

#[test]
fn an_absent_agent_times_out_three_times_and_is_then_not_waited_for() {
    let home = Home::new();
    home.market(1, 200, walk);
    let mut file = arena(1, 100, &[]);
    file["seconds_per_turn"] = 1.into();
    let [ada, _] = admitted(&home, file, ["ada", "bea"]);
    assert_eq!(ada.ok("clock advance", json!({"bars": 100}))["ended"], true);
    assert_eq!(["ada", "bea"].map(|name| home.results(name)[0]["cut_short"].clone()), [0, 4]);
}

#[test]
fn a_viewer_is_shown_no_episode_that_is_still_to_be_played_and_none_unmasked() {
    let home = Home::new();
    home.market(1, 100, walk);
    let program = json!({"name": "idle", "every": "1w", "program": {"command": ["true"]}});
    let mut file = arena(2, 4, &[holder(), program, json!({"name": "ada"})]);
    file["probe"] = true.into();
    let ada = Agent(&home, home.arena(&file).unwrap().entrant_tokens.remove(0).token);
    let token = home.ok("token create", json!({"seat": "viewer"}))["token"].take();
    let viewer = Agent(&home, token.as_str().unwrap().into());
    let opens = |floor| viewer.call("floor show", json!({"floor": floor}))["ok"] == true;
    let shown = || {
        let results = viewer.ok("arena results", json!({"entrant": "holder"}))["results"].take();
        let samples = viewer.ok("arena show", json!({}))["samples"].take();
        json!([results.as_array().unwrap().len(), samples, opens("trial.e1"), opens("trial.e2")])
    };
    assert!(opens("trial.e1.out"));
    assert_eq!(shown(), json!([0, 0, false, false]));
    for then in [json!([1, 1, true, false]), json!([2, 2, true, true])] {
        ada.ok("clock advance", json!({"bars": 4}));
        ada.ok("arena next", json!({}));
        assert_eq!(shown(), then);
    }

    let probe = "trial.e1.probe.out";
    let rules = json!({"size": {"notional": 500, "leverage": 1},
        "long": {"enter": "close > open", "exit": "close < open"}});
    let run = ada.ok("backtest run", json!({"strategy": rules}))["backtest_id"].take();
    assert!(home.ok("backtest show", json!({"backtest_id": run})).to_string().contains("XUSDT"));
    let named = [
        json!({}),
        json!({"floor": probe}),
        json!({"floor": probe, "trader": "ada"}),
        json!({"audit_id": format!("{probe}:1")}),
        json!({"backtest_id": run}),
    ];
    // `data list` tells what the home has, and not what an episode is.
    let open = commands().iter().filter(|it| it.seats.contains(&SeatKind::Viewer));
    for spec in open.filter(|spec| spec.name != "data list") {
        for args in &named {
            let reply = viewer.call(spec.name, args.clone()).to_string();
            assert!(
                !reply.contains("XUSDT") && !reply.contains("2024-01"),
                "{}: {reply}",
                spec.name
            );
        }
    }
}
