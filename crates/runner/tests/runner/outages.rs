//! What providers do wrong, and that it costs the other traders nothing.

use std::thread;

use paperfloor_runner::Stop;
use paperfloor_testkit::standin::{Answer, ScriptedModel};
use serde_json::json;

use crate::harness::*;

fn busy(seconds: u32) -> Answer {
    Answer { headers: vec![("retry-after", seconds.to_string())], ..status(429) }
}

#[test]
fn a_passing_fault_is_tried_again_within_the_turn() {
    for provider in PROVIDERS {
        let server = ScriptedModel::start(|number, seen| match number {
            0 => status(529),
            1 => busy(0),
            _ => seen.reply("", &[buy(), end_turn()]),
        });
        let home = Home::new();
        home.run(&roster(1, &[model("ada", provider, &server)])).unwrap();
        assert_eq!((home.outcomes("ada"), home.orders("ada")), (vec![json!("done")], 1));
    }
}

#[test]
fn every_other_fault_is_a_recorded_wait_and_is_not_sent_again() {
    let faults = [
        (status(400), "provider_refused"),
        (status(401), "provider_refused"),
        (Answer::new("text/html", "<html>Sign in</html>"), "upstream_bad_reply"),
        (Answer::json(&json!({"error": {"message": KEY}})), "upstream_bad_reply"),
        (Answer::new("application/json", vec![b' '; 2 << 20]), "limit_exceeded"),
        (busy(3600), "rate_limited"),
    ];
    for provider in PROVIDERS {
        let script = faults.clone();
        let server = ScriptedModel::start(move |number, seen| match number % 2 {
            0 => waits(seen),
            _ => script[number / 2].0.clone(),
        });
        let home = Home::new();
        home.run(&roster(12, &[model("ada", provider, &server)])).unwrap();
        assert_eq!(home.outcomes("ada"), ["done", "failed"].repeat(6));
        let details = home.column("turn", "ada", "detail");
        for (detail, (_, code)) in details.iter().skip(1).step_by(2).zip(&faults) {
            let detail = detail.as_str().unwrap();
            assert!(detail.starts_with(code) && !detail.contains(KEY), "{provider}: {detail}");
        }
    }
}

#[test]
fn an_outage_stalls_no_other_trader() {
    // One provider, whose rate limit for one model must not hold the other back.
    let server = ScriptedModel::start(|_, seen| match seen.url.path() {
        "/v1/chat/completions" if String::from_utf8_lossy(&seen.body).contains("\"down\"") => {
            busy(3600)
        }
        _ => waits(seen),
    });
    let mut down = model("down", "openai", &server);
    down["model"]["name"] = "down".into();
    let home = Home::new();
    let report = home.run(&roster(8, &[down, model("well", "openai", &server)])).unwrap();
    assert_eq!(report.stopped, Some(Stop::HistoryEnded));
    assert_eq!(home.outcomes("well"), ["done"; 8]);
    let (f, s) = ("failed", "skipped");
    assert_eq!(home.outcomes("down"), [f, f, s, f, s, s, s, f]);
}

#[test]
fn a_silent_provider_uses_up_its_turns_time() {
    let server = ScriptedModel::start(|_, _| {
        loop {
            thread::park();
        }
    });
    let mut trader = model("ada", "anthropic", &server);
    trader["model"]["budget"] = json!({"seconds_per_turn": 1});
    let home = Home::new();
    home.run(&roster(1, &[trader, holder()])).unwrap();
    assert_eq!((home.outcomes("ada"), home.orders("holder")), (vec![json!("out_of_time")], 1));
}

#[test]
fn a_provider_that_falls_silent_after_each_first_reply_is_asked_ever_more_seldom() {
    let server = ScriptedModel::start(|number, seen| {
        if number % 2 == 0 {
            return seen.reply("", &[("account_show", json!({}))]);
        }
        loop {
            thread::park();
        }
    });
    let mut trader = model("ada", "openai", &server);
    trader["model"]["budget"] = json!({"seconds_per_turn": 2});
    let home = Home::new();
    home.run(&roster(3, &[trader, holder()])).unwrap();
    assert_eq!(home.outcomes("ada"), ["out_of_time", "out_of_time", "skipped"]);
}

#[test]
fn history_is_kept_when_nobody_can_use_it() {
    let server = ScriptedModel::start(|_, _| status(503));
    let home = Home::new();
    let report = home.run(&roster(20, &[model("ada", "openai", &server)])).unwrap();
    assert_eq!((report.stopped, home.outcomes("ada").len()), (Some(Stop::NoTraderCanAct), 4));
}

#[test]
fn a_wrong_key_stops_the_run_before_the_clock_moves() {
    let server =
        ScriptedModel::start(|number, seen| if number == 0 { status(401) } else { waits(seen) });
    let (home, roster) = (Home::new(), roster(2, &[model("ada", "openai", &server), holder()]));
    let fault = home.run(&roster).err().unwrap();
    assert_eq!(
        (fault.code().name, &fault.details()["trader"]),
        ("provider_refused", &json!("ada"))
    );
    home.run(&roster).unwrap();
    assert_eq!(home.outcomes("ada"), ["done"; 2]);
}
