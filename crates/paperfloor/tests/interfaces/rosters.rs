//! Rosters through the binary: killed and resumed, hosted by `serve`, and live.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::mpsc::{self, Receiver},
    thread,
};

use paperfloor_core::{Interval, Time};
use paperfloor_testkit::standin::{Listed, ScriptedModel, StandIn};
use serde_json::{Value, json};

use crate::{
    live::{beside, exchange},
    support::{Home, Running, code, data, parse, text, until},
};

const KEY: &str = "not-a-real-key-0123456789";
const HISTORY: &str = r#"
[data]
import = [{ path = "bars.csv", symbol = "BTCUSDT" }]
[floor]
name = "main"
start = 2025-01-01T01:00:00Z
end = 2025-01-01T04:00:00Z
"#;
const LIVE: &str = "[floor]\nname = 'main'\nclock = 'live'\nsymbols = ['BTCUSDT']\n";

/// Buys at every turn, but never answers the request of this number. It tells when that has come.
fn buyer(silent_at: usize) -> (ScriptedModel, Receiver<()>) {
    let (fell_silent, silence) = mpsc::channel();
    let model = ScriptedModel::start(move |number, seen| {
        if number == silent_at {
            _ = fell_silent.send(());
            loop {
                thread::park();
            }
        }
        let order = json!({"symbol": "BTCUSDT", "side": "buy", "notional": 500, "leverage": 1,
            "stop_loss_pct": 20, "allow_multiple": true});
        seen.reply("", &[("order_place", order), ("clock_advance", json!({}))])
    });
    (model, silence)
}

fn write_roster(home: &Home, floor: &str, models: &[(&str, &ScriptedModel)]) {
    let trader = |(name, model): &(&str, &ScriptedModel)| {
        let settings = format!("name = 'm', url = '{}', key_env = 'TEST_KEY'", model.url);
        format!("[[traders]]\nname = '{name}'\nmodel = {{ {settings} }}\n")
    };
    home.bars_file();
    let traders: String = models.iter().map(trader).collect();
    fs::write(home.0.path().join("roster.toml"), format!("{floor}{traders}")).unwrap();
}

fn with_roster(home: &Home, mut command: Command) -> Command {
    command.arg(home.0.path().join("roster.toml")).arg("--json").env("TEST_KEY", KEY);
    command
}

fn floor_run(home: &Home, flags: &str) -> Value {
    let output = with_roster(home, home.command(&format!("floor run {flags}"))).output().unwrap();
    assert!(![&output.stdout, &output.stderr].iter().any(|it| text(it).contains(KEY)));
    parse(text(&output.stdout))
}

fn outcomes(home: &Home, trader: &str) -> Vec<Value> {
    let listed = home.call("turn list", json!({"trader": trader}));
    let turns = listed["data"]["turns"].as_array().into_iter().flatten();
    turns.map(|turn| turn["outcome"].clone()).collect()
}

#[test]
fn a_killed_run_is_resumed_by_one_runner_and_repeats_nothing() {
    let (home, (model, silence)) = (Home::empty(), buyer(1));
    write_roster(&home, HISTORY, &[("ada", &model)]);
    let first = Running::new(with_roster(&home, home.command("floor run")));
    silence.recv().unwrap();
    assert_eq!(code(&floor_run(&home, "")), "floor_already_running");
    drop(first);

    assert_eq!(data(floor_run(&home, ""))["stopped"], "history_ended");
    assert_eq!(outcomes(&home, "ada"), ["done", "interrupted", "done"]);
    assert_eq!((home.list("fill list", "fills").len(), model.requests().len()), (2, 3));
    home.assert_journal_is_sound();
}

#[test]
fn only_the_operator_runs_a_roster() {
    let (home, (model, _)) = (Home::with_floor("perp", "1000"), buyer(usize::MAX));
    write_roster(&home, "[floor]\nname = 'main'\n", &[("bea", &model)]);
    for seat in ["trader", "viewer"] {
        assert_eq!(code(&floor_run(&home, &format!("--token {}", home.token(seat)))), "forbidden");
    }
    assert_eq!(model.requests().len(), 0);
}

#[test]
fn serve_hosts_a_live_roster_in_which_a_silent_model_holds_nobody_up() {
    let (exchange, home) = (exchange(), Home::empty());
    let ((well, _), (stuck, silence)) = (buyer(usize::MAX), buyer(0));
    write_roster(&home, LIVE, &[("stuck", &stuck), ("well", &well)]);
    let serve = beside(&exchange, &home, "serve --listen 127.0.0.1:0 --roster");
    let _server = Running::new(with_roster(&home, serve));
    silence.recv().unwrap();
    until("the first turn", || outcomes(&home, "well") == ["done"]);
    exchange.advance(Interval::HOUR);
    until("the second turn", || outcomes(&home, "well") == ["done"; 2]);
    assert_eq!(outcomes(&home, "stuck"), [Value::Null]);
    assert_eq!(home.ok("journal replay", json!({}))["identical"], true);
}

#[test]
fn a_server_that_cannot_listen_starts_no_roster() {
    let (home, (model, _)) = (Home::empty(), buyer(usize::MAX));
    write_roster(&home, HISTORY, &[("ada", &model)]);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let serve = home.command(&format!("serve --listen {} --roster", taken.local_addr().unwrap()));
    let output = with_roster(&home, serve).output().unwrap();
    assert_eq!(code(&parse(text(&output.stdout))), "address_unavailable");
    assert_eq!((home.list("floor list", "floors").len(), model.requests().len()), (0, 0));
}

fn example(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/rosters").join(file)
}

#[test]
fn every_trader_of_the_offline_examples_trades() {
    for file in ["bots.toml", "program.toml"] {
        let home = Home::empty();
        let output = home.command("floor run --json").arg(example(file)).output().unwrap();
        let report = data(parse(text(&output.stdout)));
        assert_eq!(report["stopped"], "history_ended");
        for standing in report["standings"].as_array().unwrap() {
            assert_ne!(standing["equity"], "10000", "{standing}");
            assert_eq!(standing["cut_short"].as_u64().unwrap_or(0), 0, "{standing}");
        }
    }
}

#[test]
fn the_examples_with_models_run_against_stand_ins() {
    let now: Time = "2025-03-10T05:00:20Z".parse().unwrap();
    let (exchange, (model, _)) = (StandIn::start(now), buyer(usize::MAX));
    for symbol in ["BTCUSDT", "ETHUSDT"] {
        let span = now - Interval::DAY.times(10)..now + Interval::DAY;
        exchange.list(Listed::seeded(symbol, Interval::MINUTE, span, 1));
    }
    let start = |home: &Home, file, line| {
        let roster = fs::read_to_string(example(file)).unwrap();
        let roster = roster.replace("http://127.0.0.1:8080/v1", &model.url);
        fs::write(home.0.path().join("roster.toml"), roster).unwrap();
        let mut command = with_roster(home, beside(&exchange, home, line));
        command.env("ANTHROPIC_API_KEY", KEY).env("PAPERFLOOR_ANTHROPIC_URL", &model.url);
        Running::new(command)
    };
    let home = Home::empty();
    let mut run = start(&home, "models.toml", "floor run --until 2025-03-03T05:00:00Z");
    assert_eq!(data(parse(&run.read_line().unwrap()))["stopped"], "until_reached");
    assert_eq!(outcomes(&home, "fader"), ["done"; 2]);

    let home = Home::empty();
    let _run = start(&home, "live.toml", "floor run");
    until("the model's turn", || outcomes(&home, "claude") == ["done"]);
}

#[cfg(unix)]
#[test]
fn a_program_calls_the_command_line_without_being_told_where_the_home_is() {
    let home = Home::empty();
    let script = "env > seen; paperfloor order place --symbol BTCUSDT --side buy --notional 500 \
        --leverage 1 --stop-loss-pct 20 --allow-multiple";
    let trader = format!("[[traders]]\nname = 'ada'\nprogram.command = ['sh', '-c', '{script}']\n");
    write_roster(&home, &format!("{HISTORY}{trader}"), &[]);
    assert_eq!(data(floor_run(&home, ""))["stopped"], "history_ended");
    assert_eq!(outcomes(&home, "ada"), ["done"; 3]);
    assert_eq!(home.list("fill list", "fills").len(), 3);
    let seen = fs::read_to_string(home.0.path().join("seen")).unwrap();
    let names = seen.lines().filter_map(|line| line.strip_prefix("PAPERFLOOR_")?.split('=').next());
    assert_eq!(BTreeSet::from_iter(names), ["TOKEN", "TURN", "URL"].into());
}
