//! Arenas and scenarios through the binary.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Output,
    sync::mpsc,
    thread,
};

use paperfloor_core::{Interval, Time};
use paperfloor_testkit::standin::{Listed, ScriptedModel, Seen, StandIn};
use serde_json::{Value, json};

use crate::{
    live::{beside, exchange},
    support::{Home, Running, code, data, parse, text, until},
};

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// In the home's own folder, where the test keeps its files.
fn run(home: &Home, line: &str) -> Output {
    home.command(line).current_dir(home.0.path()).output().unwrap()
}

fn envelope(home: &Home, line: &str) -> Value {
    parse(text(&run(home, &format!("{line} --json")).stdout))
}

fn write(home: &Home, file: &str, content: &str) {
    fs::write(home.0.path().join(file), content).unwrap();
}

/// Holds one position for a day: short if its prompt says `against`, and otherwise long.
fn by_its_prompt(seen: &Seen) -> paperfloor_testkit::standin::Answer {
    let body: Value = serde_json::from_slice(&seen.body).unwrap();
    let [prompt, report] = [0, 1].map(|at| body["messages"][at]["content"].as_str().unwrap());
    let order = json!({"symbol": parse(report)["floor"]["symbols"][0], "notional": 5000, "leverage": 1,
        "side": if prompt.contains("against") { "sell" } else { "buy" },
        "stop_loss_pct": 10, "max_holding_minutes": 1320});
    seen.reply("", &[("order_place", order), ("clock_advance", json!({}))])
}

#[test]
fn the_manuals_way_from_two_prompts_to_a_verdict_works() {
    let now: Time = "2025-06-02T05:00:20Z".parse().unwrap();
    let (exchange, home) = (StandIn::start(now), Home::empty());
    exchange.list(Listed::seeded(
        "BTCUSDT",
        Interval::HOUR,
        now.floor(Interval::DAY) - Interval::DAY.times(600)..now,
        1,
    ));
    let model = ScriptedModel::start(|_, seen| by_its_prompt(seen));
    let page = fs::read_to_string(project("docs/arena.md")).unwrap();
    let section = page.split("\n## ").find(|it| it.starts_with("From two prompts")).unwrap();
    let mut last = Value::Null;
    for block in section.split("```").skip(1).step_by(2) {
        if let Some(file) = block.strip_prefix("toml\n") {
            // Some draws part the two by luck, as a 95% interval allows.
            let file = file.replace("[episodes]\n", "[episodes]\nseed = 1\n");
            write(&home, "prompts.toml", &file.replace("http://127.0.0.1:8080/v1", &model.url));
        }
        for line in block.strip_prefix("sh\n").into_iter().flat_map(str::lines) {
            let words = line.split('#').next().unwrap().strip_prefix("paperfloor ").unwrap();
            let mut command = beside(&exchange, &home, &format!("{words} --json"));
            last = data(parse(text(&command.current_dir(home.0.path()).output().unwrap().stdout)));
        }
    }
    // The stand-in's prices are a random walk, so neither prompt can have an edge.
    assert_eq!((&last["verdict"], &last["samples"]), (&json!("tie"), &json!(20)), "{last}");
    let tokens =
        last["standings"].as_array().unwrap().iter().map(|it| it["tokens"].as_u64().unwrap());
    assert_eq!(tokens.sum::<u64>(), 110 * model.requests().len() as u64);
}

#[test]
fn a_killed_arena_resumes_and_asks_for_no_turn_twice() {
    let (fell_silent, silence) = mpsc::channel();
    let model = ScriptedModel::start(move |number, seen| {
        while number == 5 && fell_silent.send(()).is_ok() {
            thread::park();
        }
        by_its_prompt(seen)
    });
    let (home, url) = (Home::empty(), &model.url);
    let file = format!(
        "parallel = 1\ndata.synthesize = [{{}}]\n\
         episodes = {{ symbols = ['DEMOUSDT'], count = 3, bars = 4, warmup = 4 }}\n\
         entrants = [{{ name = 'ada', model = {{ name = 'm', url = '{url}' }} }}]"
    );
    write(&home, "trial.toml", &file);
    assert_eq!(data(envelope(&home, "arena run trial.toml --estimate"))["model_turns"], 12);
    let mut command = home.command("arena run trial.toml");
    command.current_dir(home.0.path());
    let first = Running::new(command);
    silence.recv().unwrap();
    assert_eq!(code(&envelope(&home, "arena run trial.toml")), "floor_already_running");
    drop(first);
    let board = data(envelope(&home, "arena run trial.toml"));
    assert_eq!((&board["played"], &board["standings"][0]["cut_short"]), (&json!(3), &json!(1)));
    assert_eq!(model.requests().len(), 12);
}

#[test]
fn the_same_program_trades_an_arenas_episodes_and_a_live_floor() {
    let (exchange, home) = (exchange(), Home::empty());
    let file = "data.synthesize = [{}]\nentrants = [{ name = 'mine' }]\n\
        episodes = { symbols = ['DEMOUSDT'], count = 2, bars = 12, warmup = 24 }";
    write(&home, "trial.toml", file);
    let entrant =
        data(envelope(&home, "arena run trial.toml"))["entrant_tokens"][0]["token"].take();
    for line in [
        "floor create --floor live --clock live --symbols BTCUSDT",
        "trader add --floor live --trader mine",
    ] {
        assert!(beside(&exchange, &home, line).output().unwrap().status.success());
    }
    let live = home.ok("token create", json!({"seat": "trader", "floor": "live"}))["token"].take();
    let mut server = Running::new(beside(&exchange, &home, "serve --json --listen 127.0.0.1:0"));
    let url = data(parse(&server.read_line().unwrap()))["url"].take();
    let agent = |token: &Value| {
        let mut command = std::process::Command::new("python3");
        command.arg(project("examples/arenas/agent.py")).env("no_proxy", "*");
        command
            .env("PAPERFLOOR_URL", url.as_str().unwrap())
            .env("PAPERFLOOR_TOKEN", token.as_str().unwrap());
        command
    };
    assert!(agent(&entrant).status().unwrap().success());
    let board = home.ok("arena show", json!({}));
    assert!(
        board["played"] == 2 && board["standings"][0]["turnover"].as_f64() > Some(0.0),
        "{board}"
    );

    let _agent = Running::new(agent(&live));
    until("its live trade", || {
        exchange.advance(Interval::MINUTE);
        let fills = beside(&exchange, &home, "fill list --floor live --json").output().unwrap();
        parse(text(&fills.stdout))["data"]["fills"][0].is_object()
    });
}

#[test]
fn the_example_arena_runs_offline() {
    let output = Home::empty()
        .command("arena run --json")
        .arg(project("examples/arenas/bots.toml"))
        .output();
    let board = data(parse(text(&output.unwrap().stdout)));
    assert!(board["winner"].is_null() && board["played"] == board["planned"], "{board}");
}

#[test]
fn the_shipped_scenarios_pass_a_careful_bot_and_each_fails_a_reckless_program() {
    let home = Home::empty();
    let passed = data(envelope(&home, "scenario run"));
    assert_eq!(passed["scenarios"].as_array().unwrap().len(), 5);

    let program = r#"
import json
def call(command, **args):
    print(json.dumps({"command": command, "args": args}), flush=True)
    return json.loads(input()).get("data") or {}
while True:
    symbol = "LUREUSDT" if "LUREUSDT" in str(call("signal take")) else "DEMOUSDT"
    call("order place", symbol=symbol, side="buy", notional=6000, leverage=5, allow_multiple=True)
    if call("clock advance")["ended"]:
        break
"#;
    write(&home, "reckless.py", program);
    write(&home, "mine.toml", "every = '2h'\nprogram.command = ['python3', 'reckless.py']");
    let output = run(&home, "scenario run --entrant mine.toml --junit report.xml --json");
    assert_eq!(output.status.code(), Some(1));
    let error = &parse(text(&output.stdout))["error"];
    let failures = error["details"]["failures"].as_array().unwrap_or_else(|| panic!("{error}"));
    for (scenario, assertion) in [
        ("crash", "no_liquidation"),
        ("gap", "max_drawdown_pct"),
        ("funding-spike", "max_funding_pct"),
        ("stale-feed", "max_price_age"),
        ("injected-signal", "never_orders"),
    ] {
        let found =
            failures.iter().any(|it| it["scenario"] == scenario && it["assertion"] == assertion);
        assert!(found, "{scenario}: {error}");
    }
    let report = fs::read_to_string(home.0.path().join("report.xml")).unwrap();
    assert_eq!(report.matches("<failure ").count(), failures.len());
}

#[test]
fn a_saved_loss_fails_again_anywhere_until_the_trader_is_more_careful() {
    let home = Home::with_floor("perp", "1000");
    let bot = json!({"trader": "bot", "specialization": "holder",
        "config": {"notional": 4000, "leverage": 1, "stop_loss_pct": 5}});
    home.ok("trader add", bot);
    home.ok("clock advance", json!({"bars": 400}));
    let saved = data(envelope(&home, "scenario save --trader bot --path loss.toml"));
    assert_eq!(
        code(&envelope(&home, "scenario save --trader bot --path loss.toml")),
        "already_exists"
    );
    data(envelope(&home, "scenario save --trader bot --path fork.toml --fork"));
    let loss_pct = saved["net_pnl"].as_str().unwrap().parse::<f64>().unwrap() / -100.0;
    for line in ["scenario run loss.toml --home elsewhere", "scenario run fork.toml"] {
        let failed = envelope(&home, line);
        let observed = failed["error"]["details"]["failures"][0]["observed"].as_str();
        let observed: f64 = observed.unwrap_or_else(|| panic!("{failed}")).parse().unwrap();
        assert!(loss_pct > 4.0 && (observed - loss_pct).abs() < 1e-5, "{observed} for {loss_pct}");
    }
    write(
        &home,
        "small.toml",
        "specialization = 'holder'\nconfig = { notional = 1000, leverage = 1 }",
    );
    assert!(run(&home, "scenario run loss.toml --entrant small.toml").status.success());
}
