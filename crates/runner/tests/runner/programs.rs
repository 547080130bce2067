//! Child processes as traders.

use std::fs;

use paperfloor_testkit::standin::ScriptedModel;
use serde_json::{Value, json};

use crate::harness::*;

fn shell(script: &str) -> Value {
    json!({"name": "ada", "program": {"command": ["sh", "-c", script]}})
}

fn order_line() -> String {
    format!("echo '{}'; read reply", json!({"command": "order place", "args": buy().1}))
}

#[test]
fn a_program_lives_across_turns_and_is_told_of_the_end() {
    let script = format!(
        r#"until [ -e over ]; do {}; echo '{{"command": "clock advance"}}'; read -r moved
           case $moved in *'"ended":true'*) echo $PAPERFLOOR_TURN > over; esac; done"#,
        order_line()
    );
    let home = Home::new();
    home.run(&roster(3, &[shell(&script)])).unwrap();
    assert_eq!((home.outcomes("ada"), home.orders("ada")), (vec![json!("done"); 3], 3));
    assert_eq!(fs::read_to_string(home.folder.path().join("over")).unwrap(), "1\n");
}

#[test]
fn a_program_gets_its_own_token_but_no_key_and_no_path_to_the_home() {
    let server = ScriptedModel::start(|_, seen| waits(seen));
    let mut program = shell(
        r#"env > seen; echo '{"command": "trader list"}'; read -r reply; echo "$reply" > reply
           echo "mine is $PAPERFLOOR_TOKEN" >&2"#,
    );
    program["program"]["env"] = json!(["MINE"]);
    let home = Home::new();
    home.run(&roster(1, &[program, model("bea", "openai", &server)])).unwrap();
    let [seen, reply] =
        ["seen", "reply"].map(|it| fs::read_to_string(home.folder.path().join(it)).unwrap());
    assert!(seen.contains("MINE=mine") && !seen.contains(KEY) && !seen.contains("CARGO"), "{seen}");
    assert!(!seen.contains(home.service.home().unwrap().folder().to_str().unwrap()), "{seen}");
    assert!(reply.contains("\"forbidden\""), "{reply}");
    assert_eq!(home.column("turn", "ada", "detail"), ["mine is [token]"]);
    let token = seen.lines().find_map(|line| line.strip_prefix("PAPERFLOOR_TOKEN=")).unwrap();
    let seat = home.service.home().unwrap().seat_of(token);
    assert_eq!(seat.unwrap_err().code().name, "unauthorized", "it ends with the run");
}

#[test]
fn a_program_that_fails_or_hangs_loses_only_its_turn() {
    let script = format!(
        "case $PAPERFLOOR_TURN in 1) echo oops >&2; exit 3;; 3) exec yes;; *) {};; esac",
        order_line()
    );
    let mut program = shell(&script);
    program["program"]["seconds_per_turn"] = 2.into();
    let home = Home::new();
    home.run(&roster(4, &[program])).unwrap();
    assert_eq!(home.outcomes("ada"), ["failed", "done", "out_of_time", "done"]);
    assert_eq!(home.column("turn", "ada", "detail")[0], "oops\nexit status: 3");
    assert_eq!(home.orders("ada"), 2);
}

#[test]
fn a_program_that_cannot_start_stops_the_run() {
    let trader = json!({"name": "ada", "program": {"command": ["./nowhere"]}});
    let fault = Home::new().run(&roster(1, &[trader])).err().unwrap();
    assert_eq!(fault.details()["trader"], "ada");
}

#[test]
fn a_key_that_a_program_prints_stays_out_of_the_journal() {
    let mut program = shell("echo using $TEST_KEY");
    program["program"]["env"] = json!(["TEST_KEY"]);
    let home = Home::new();
    home.run(&roster(1, &[program])).unwrap();
    assert_eq!(home.column("turn", "ada", "detail"), ["using [hidden]"]);
}

#[cfg(unix)]
#[test]
fn what_a_program_started_ends_with_it() {
    let home = Home::new();
    let pipe = home.folder.path().join("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    // The read ends once no writer is left.
    let heard = std::thread::spawn(|| fs::read_to_string(pipe).unwrap());
    let mut program = shell("(echo began; sleep 60; echo survived) > pipe & wait");
    program["program"]["seconds_per_turn"] = 2.into();
    home.run(&roster(1, &[program])).unwrap();
    assert_eq!(home.outcomes("ada"), ["out_of_time"]);
    assert_eq!(heard.join().unwrap(), "began\n");
}

#[test]
fn a_program_is_told_what_happened_meanwhile_and_nothing_of_anothers() {
    let script = format!(
        r#"{}; for turn in 1 2; do echo '{{"command": "clock advance"}}'; read -r moved
           printf '%s\n' "$moved" >> heard; done"#,
        order_line()
    );
    let home = Home::new();
    home.run(&roster(2, &[shell(&script), holder()])).unwrap();
    let heard = fs::read_to_string(home.folder.path().join("heard")).unwrap();
    assert!(!heard.contains("holder"), "{heard}");
    let data = |line| serde_json::from_str::<Value>(line).unwrap()["data"].take();
    let [first, last] = Vec::from_iter(heard.lines().map(data)).try_into().unwrap();
    let gist = |it: &Value| json!([it["now"], it["ended"], it["fill_count"]]);
    assert_eq!(gist(&first), json!(["2024-01-01T04:00:00Z", false, 1]));
    assert_eq!(gist(&last), json!(["2024-01-01T05:00:00Z", true, 0]));
    assert_eq!(first["account"]["positions"][0]["quantity"], first["fills"][0]["quantity"]);
    let newest = first["new_bars"][0]["bars"].as_array().unwrap().last().unwrap();
    assert_eq!(newest[0], "2024-01-01T03:59:00Z");
}
