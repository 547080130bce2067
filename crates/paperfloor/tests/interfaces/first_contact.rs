//! `demo` and `init`.

use std::process::Command;

use paperfloor_core::Money;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Home, Mcp, code, data, paperfloor, parse, text};

fn stopped_traders(summary: &Value) -> Vec<&Value> {
    let standings = summary["standings"].as_array().unwrap().iter();
    standings.filter(|it| it["status"] != "active").map(|it| &it["trader"]).collect()
}

fn stop_outs(summary: &Value) -> usize {
    let trades = summary["trades"].as_array().unwrap();
    trades.iter().filter(|trade| trade["cause"] == "stop_loss").count()
}

#[test]
fn the_demo_tells_its_story_and_leaves_the_home_alone() {
    let home = Home::empty();
    let output = home.run("demo");
    let story = text(&output.stdout);
    assert!(output.status.success(), "{output:?}");
    let events = ["[agent_exit_plan_required]", "stopped out", "runaway, by rule"];
    for once in events.into_iter().chain(["drawdown", "replay is identical"]) {
        assert_eq!(story.matches(once).count(), 1, "{once}:\n{story}");
    }
    assert!(story.lines().next().unwrap().contains("synthetic"));
    assert!(!home.folder().exists());
}

#[test]
fn a_demo_in_a_named_home_is_kept_and_can_be_run_again() {
    let home = Home::empty();
    let demo = || {
        let output = home.command("demo --json --home").arg(home.folder()).output().unwrap();
        data(parse(text(&output.stdout)))
    };
    let (first, second) = (demo(), demo());
    assert_eq!(stop_outs(&first), 1);
    assert_eq!(stopped_traders(&first), ["runaway"]);
    assert_eq!((&first["trades"], &first["standings"]), (&second["trades"], &second["standings"]));

    let money = |value: &Value| Money::deserialize(value).unwrap();
    let trades = first["trades"].as_array().unwrap().iter();
    let equity = trades.fold(Money::whole(10_000), |sum, trade| sum + money(&trade["net_pnl"]));
    assert_eq!(
        money(&home.ok("account show --floor demo-2 --trader agent", json!({}))["equity"]),
        equity
    );
}

#[test]
fn a_traders_token_runs_no_demo_in_its_home() {
    let home = Home::with_floor("perp", "5000");
    let mut demo = home.command("demo --json --home");
    let output = demo.arg(home.folder()).env("PAPERFLOOR_TOKEN", home.token("trader")).output();
    assert_eq!(code(&parse(text(&output.unwrap().stdout))), "forbidden");
    assert_eq!(home.list("floor list", "floors").len(), 1);
}

#[test]
fn the_demo_trades_a_users_own_file() {
    let home = Home::empty();
    let output = home.command("demo --json --data").arg(home.bars_file()).output().unwrap();
    // The agent buys the flat market, which then falls by a tenth.
    let summary = data(parse(text(&output.stdout)));
    assert_eq!(summary["refused"], "agent_exit_plan_required");
    assert_eq!(stop_outs(&summary), 1);
    assert_eq!(home.run("demo --data nowhere.csv").status.code(), Some(1));
}

#[test]
fn the_demo_trades_a_folder_of_real_history() {
    let Some(folder) = paperfloor_testkit::real_data("crash-2021-05") else { return };
    let output = paperfloor().args(["demo", "--json", "--data"]).arg(folder).output().unwrap();
    let summary = data(parse(text(&output.stdout)));
    assert_eq!(summary["symbol"], "BTCUSDT");
    assert_eq!(summary["journal"]["identical"], true);
    assert!(stop_outs(&summary) >= 1);
    assert_eq!(stopped_traders(&summary), ["runaway"]);
}

#[test]
fn init_labels_its_synthetic_market_and_a_second_run_changes_nothing() {
    let home = Home::empty();
    let first = home.call("init", json!({}));
    assert!(first["quality"].to_string().contains("synthetic"), "{first}");
    let first = data(first);
    assert_eq!((&first["equity"], &first["created"]), (&json!("10000"), &json!(true)));

    let order = json!({"symbol": first["symbols"][0], "side": "buy", "notional": 500, "leverage": 1, "stop_loss_pct": 5});
    home.ok("order place", order);
    home.ok("clock advance", json!({}));
    let before = home.ok("account show", json!({}));
    let second = home.ok("init", json!({}));
    assert_eq!((&second["equity"], &second["created"]), (&before["equity"], &json!(false)));
    assert!(second["note"].as_str().unwrap().contains("not live"), "{second}");
    assert_eq!(home.ok("account show", json!({})), before);
}

#[test]
fn init_prefers_real_data_to_synthetic() {
    let home = Home::empty();
    home.ok("data synthesize", json!({"bars": 100}));
    home.ok("data import", json!({"path": home.bars_file(), "symbol": "ETHUSDT"}));
    assert_eq!(home.ok("init", json!({}))["symbols"], json!(["ETHUSDT"]));
}

#[cfg(unix)]
#[test]
fn the_lines_that_init_prints_start_a_working_server() {
    let home = Home::empty();
    let mut init = paperfloor();
    init.args(["init", "--json", "--home", "it's $MY \"home\""]).current_dir(home.0.path());
    let ready = data(parse(text(&init.output().unwrap().stdout)));
    let connections = ready["connect"].as_array().unwrap();
    let hosts: Vec<_> = connections.iter().map(|connection| &connection["host"]).collect();
    assert_eq!(hosts, ["Claude Code", "Claude Desktop", "Codex", "Cursor"]);
    for connection in connections {
        let paste = connection["paste"].as_str().unwrap();
        let words: Vec<String> = match paste.split_once(" mcp add paperfloor -- ") {
            Some((_, line)) => vec!["/bin/sh".into(), "-c".into(), format!("exec {line}")],
            None => {
                let server = &parse(paste)["mcpServers"]["paperfloor"];
                let words =
                    [&server["command"]].into_iter().chain(server["args"].as_array().unwrap());
                words.map(|word| word.as_str().unwrap().into()).collect()
            }
        };
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().env("PAPERFLOOR_OFFLINE", "1");
        // The lines never hold a database's password.
        command.envs(paperfloor_testkit::suite_journal().map(|url| ("PAPERFLOOR_JOURNAL", url)));
        assert_eq!(data(Mcp::start(command).call("account_show", json!({})))["equity"], "10000");
    }
}

#[test]
fn an_assistants_init_makes_the_seat_that_it_was_started_for() {
    let home = Home::empty();
    let mut mcp = home.mcp("--floor lab --trader ada");
    let ready = data(mcp.call("init", json!({})));
    assert_eq!((&ready["floor"], &ready["trader"]), (&json!("lab"), &json!("ada")));
    assert_eq!(data(mcp.call("account_show", json!({})))["trader"], "ada");
}

#[test]
fn an_assistant_cannot_init_its_way_into_a_home_in_use() {
    let home = Home::with_floor("perp", "5000");
    home.ok("floor create", json!({"floor": "spare"}));
    assert_eq!(code(&home.mcp("--floor spare").call("init", json!({}))), "forbidden");
    assert_eq!(code(&home.mcp("--floor main").call("init", json!({"trader": "bob"}))), "forbidden");
}
