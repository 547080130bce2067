//! The signal loop and alerts as real processes, against the loopback stand-in.

use std::{collections::BTreeSet, fs, process::Command};

use paperfloor_core::{Interval, Money, Time};
use paperfloor_testkit::standin::{Answer, Listed, StandIn, Trouble};
use serde_json::{Value, json};

use crate::support::{Home, Running, code, data, parse, text, until};

const SYMBOLS: [&str; 2] = ["AAAUSDT", "BBBUSDT"];
const STEP: Interval = Interval::HOUR.times(8);
const STEPS: i64 = 21;

/// Says that it was asked, and which seat it had. Waits while the file `hold` exists.
const ANALYST: &str = r#"
grep -q '"market_data"' || exit 1
"$1" floor halt --json > seat.json
echo "$PAPERFLOOR_TOKEN" > token
touch asked
while [ -e hold ]; do sleep 0.05; done
echo '{"direction": "LONG", "rationale": "a surge"}'
"#;

struct Scene {
    home: Home,
    server: StandIn,
}

fn monday() -> Time {
    "2025-06-02T00:30:00Z".parse().unwrap()
}

fn money(value: &Value) -> Money {
    value.as_str().unwrap().parse().unwrap()
}

impl Scene {
    fn new() -> Self {
        let scene = Self { home: Home::empty(), server: StandIn::start(monday()) };
        let span = monday() - Interval::DAY..monday() + Interval::DAY.times(8);
        for (seed, symbol) in (1..).zip(SYMBOLS) {
            scene.server.list(Listed::seeded(symbol, Interval::MINUTE, span.clone(), seed));
        }
        scene.server.serve("/hook", Answer::json(&json!({})));
        scene.ok(&format!("alert setup --webhook {}/hook", scene.server.url()));
        scene.ok("signal register --dataset signal_flow --layout flow \
            --link https://docs.google.com/spreadsheets/d/flow");
        scene.ok("floor create --clock context");
        scene.ok("trader add --trader agent --cash 1000");
        scene.ok("profile init --margin 100");
        scene.ok("profile enable");
        fs::write(scene.home.0.path().join("analyst.sh"), ANALYST).unwrap();
        scene.publish(0);
        scene
    }

    /// One signal for each step so far, newest first.
    fn publish(&self, step: i64) {
        let row =
            |at: i64| format!("{},{},surge\n", monday() + STEP.times(at), SYMBOLS[at as usize % 2]);
        let rows: String = (0..=step).rev().map(row).collect();
        let sheet = Answer::new("text/csv", format!("time,symbol,type\n{rows}"));
        self.server.serve("/spreadsheets/d/flow/export", sheet);
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.home.command(line);
        command.arg("--json").envs(self.server.env()).current_dir(self.home.0.path());
        command
    }

    fn looping(&self, line: &str) -> Command {
        let analyst = format!("sh analyst.sh '{}'", env!("CARGO_BIN_EXE_paperfloor"));
        let mut command = self.command(line);
        command.args(["--thesis-command", &analyst]);
        command
    }

    fn ok(&self, line: &str) -> Value {
        data(reply(self.command(line)))
    }

    fn alert_ids(&self) -> Vec<String> {
        let posts = self.server.take_requests().into_iter().filter(|it| it.url.path() == "/hook");
        posts
            .filter_map(|it| parse(text(&it.body))["alert"]["id"].as_str().map(String::from))
            .collect()
    }
}

fn reply(mut command: Command) -> Value {
    parse(text(&command.output().unwrap().stdout))
}

#[test]
fn a_week_with_three_kills_trades_each_signal_once_and_its_reports_add_up() {
    let scene = Scene::new();
    let file = |name| scene.home.0.path().join(name);
    let cycles = || scene.ok("loop status")["archive"]["cycle_count"].take();
    let mut alerts = Vec::new();
    for step in 0..STEPS {
        scene.server.set_time(monday() + STEP.times(step));
        scene.publish(step);
        alerts.extend(scene.alert_ids());
        // Dropping a process kills it.
        let killed = match step {
            4 => {
                fs::remove_file(file("asked")).unwrap();
                fs::write(file("hold"), "").unwrap();
                let _process = Running::new(scene.looping("loop run"));
                until("the thesis command", || file("asked").exists());
                assert_eq!(code(&reply(scene.looping("loop run --once"))), "loop_already_running");
                true
            }
            10 => {
                scene.server.fail("/depth", Trouble::Timeout, 1);
                let _process = Running::new(scene.looping("loop run"));
                let hangs = || scene.server.take_requests().iter().any(|it| it.status == 0);
                until("the request for a book", hangs);
                true
            }
            16 => {
                let (before, _process) = (cycles(), Running::new(scene.looping("loop run")));
                until("the end of a cycle", || cycles() != before);
                true
            }
            _ => false,
        };
        if killed {
            fs::remove_file(file("hold")).ok();
            assert_eq!(scene.ok("report health")["alerts"][0]["kind"], "loop_died");
        }
        let cycle = data(reply(scene.looping("loop run --once")));
        let action = if step == 16 { "SKIPPED_DUPLICATE_EVENT" } else { "PROCESSED" };
        assert_eq!(cycle["action"], action, "step {step}: {cycle}");
    }
    assert_eq!(code(&parse(&fs::read_to_string(file("seat.json")).unwrap())), "forbidden");
    scene.server.advance(STEP);
    scene.ok("loop run --once");
    assert_eq!(scene.ok("loop stop")["state"], "stopped");

    let replay = scene.ok("report replay --limit 100");
    assert_eq!(replay["identical"], true);
    let opened =
        replay["decision_trace"].as_array().unwrap().iter().filter(|it| it["decision"] == "ALLOW");
    let events: BTreeSet<_> = opened.map(|it| it["latest_event"]["event_id"].as_str()).collect();
    let trades = scene.home.list("trade list", "trades");
    let orders = scene.home.list("order list", "orders");
    assert_eq!([events.len(), orders.len(), trades.len()], [STEPS as usize; 3]);

    let account = scene.ok("account show");
    let profit = money(&account["equity"]) - Money::whole(1000);
    let date = |day| monday() + Interval::DAY.times(day);
    let days: Vec<_> =
        (0..8).map(|day| scene.ok(&format!("report daily --date {}", date(day)))).collect();
    let over_days = |field: &str| days.iter().map(|it| money(&it["day"][field])).sum::<Money>();
    assert_eq!(over_days("net_pnl_usdt"), profit);
    assert_eq!(over_days("fees_usdt"), money(&account["fees"]));
    assert_eq!(days.iter().map(|it| it["opened_count"].as_i64().unwrap()).sum::<i64>(), STEPS);
    assert_eq!(trades.iter().map(|it| money(&it["net_pnl"])).sum::<Money>(), profit);
    assert_eq!(money(&replay["paper_backtest"]["metrics"]["net_pnl_usdt"]), profit);
    assert_eq!(
        money(&scene.ok("report review")["metrics"]["by_signal_type"][0]["net_pnl_usdt"]),
        profit
    );
    assert_eq!(scene.ok("report paper")["summary"]["equity_usdt"], account["equity"]);
    assert_eq!(scene.ok("report journal")["run_count"], STEPS + 2);
    assert_eq!(scene.ok("report health --verify")["status"], "healthy");
    alerts.extend(scene.alert_ids());
    let each_day: Vec<_> = (2..9).map(|day| format!("main:daily:2025-06-0{day}")).collect();
    assert_eq!(alerts, each_day);
}

#[test]
fn the_loop_starts_once_in_the_background_and_stops_when_asked() {
    let scene = Scene::new();
    let started = data(reply(scene.looping("loop start")));
    let (again, running) = (scene.ok("start"), scene.ok("status"));
    until("a trade", || scene.ok("loop status")["archive"]["opened_count"] == 1);
    let (stopped, stopped_again) = (scene.ok("loop stop"), scene.ok("stop"));
    assert_eq!([&started["event"], &again["event"]], ["started", "already_running"]);
    assert_eq!(
        [&running["pid"], &running["heartbeat"]["status"]],
        [&started["pid"], &json!("fresh")]
    );
    assert_eq!([&stopped["event"], &stopped_again["event"]], ["stopped", "not_running"]);
    assert_eq!(scene.ok("report health")["status"], "healthy");
}

#[test]
fn a_thesis_command_that_hangs_is_ended_and_opens_nothing() {
    let scene = Scene::new();
    fs::write(scene.home.0.path().join("hold"), "").unwrap();
    let ran = scene.looping("run-loop --once --thesis-timeout-seconds 1").output().unwrap();
    assert_eq!(ran.status.code(), Some(1));
    let cycle = &parse(text(&ran.stdout))["error"]["details"];
    assert_eq!(
        [&cycle["reason"], &cycle["order_id"]],
        [&json!("thesis_command_failed"), &Value::Null]
    );
}

#[test]
fn a_killed_loop_leaves_no_token_that_lasts() {
    let scene = Scene::new();
    let file = |name| scene.home.0.path().join(name);
    fs::write(file("hold"), "").unwrap();
    let process = Running::new(scene.looping("loop run --thesis-timeout-seconds 4"));
    until("the thesis command", || file("asked").exists());
    drop(process);
    fs::remove_file(file("hold")).unwrap();
    let token = fs::read_to_string(file("token")).unwrap();
    let show = || reply(scene.command(&format!("account show --token {}", token.trim())));
    until("the token's end", || show()["error"]["code"] == "unauthorized");
    let tokens = scene.home.list("token list", "tokens");
    assert_eq!(tokens.last().unwrap()["revoked"], false, "it ran out by itself");
}

#[test]
fn a_watching_loops_command_may_only_read() {
    let scene = Scene::new();
    for mode in ["watch", "paper"] {
        data(reply(scene.looping(&format!("loop run --once --mode {mode}"))));
        scene.server.advance(STEP);
        scene.publish(1);
    }
    let tokens = scene.home.list("token list", "tokens");
    assert_eq!([&tokens[1]["seat"], &tokens[2]["seat"]], ["viewer", "trader"]);
}

#[test]
fn a_server_sends_alerts_by_itself() {
    let scene = Scene::new();
    let _server = Running::new(scene.command("serve --listen 127.0.0.1:0"));
    scene.ok("trader pause --trader agent");
    until("the alert", || scene.alert_ids() == ["main:trader_paused:1"]);
}
