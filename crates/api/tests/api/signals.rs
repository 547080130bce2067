//! Signal sheets and single cycles of the loop, against the loopback stand-in.

use std::{fs, time::Duration};

use paperfloor_core::{Bar, Price};
use paperfloor_feeds::Settings;
use paperfloor_floor::{Claim, FloorEvent, LoopEvent, SignalRef};
use paperfloor_testkit::standin::{Answer, Listed, StandIn, Trouble};
use serde_json::{Value, json};

use crate::harness::{TestHome, caveats, minute, minutes, plain_call};

const FLOW: &str = "/spreadsheets/d/flow/export";
const PANEL: &str = "/spreadsheets/d/panel/export";
const BOARDS: &str =
    "5m 异动榜,序号,交易对,变化\n,1,X,1%\n1h 异动榜,序号,交易对,变化\n,1,Y,2%\n,2,X,3%\n";
/// In this minute alone, XUSDT falls from 100 to 90.
const DIP: i64 = 230;

/// A context floor with an enabled profile, whose stop is 1.5% away, and a flow with no rows yet.
struct Scene {
    home: TestHome,
    server: StandIn,
}

impl Scene {
    fn new(clock: &str) -> Self {
        let (home, server) = (TestHome::new(), StandIn::start(minute(200)));
        let level = minutes(&[[100; 4]; 4000]);
        let mut dipping = minutes(&[]);
        let dip = |bar: Bar| Bar {
            low: Price::whole(if bar.time == minute(DIP) { 90 } else { 100 }),
            ..bar
        };
        dipping.extend(level.view().iter().map(dip));
        server.list(Listed::new("XUSDT", dipping)).list(Listed::new("YUSDT", level));
        let settings = Settings::from_vars(server.env()).unwrap();
        let settings = Settings { timeout: Duration::from_secs(2), ..settings };
        home.service.home().unwrap().guard_with(settings);
        let operator = home.operator();
        for (dataset, layout) in [("signal_flow", "flow"), ("anomaly_panel", "panel")] {
            let link = format!("https://docs.google.com/spreadsheets/d/{layout}/edit#gid=0");
            operator
                .ok("signal register", json!({"dataset": dataset, "layout": layout, "link": link}));
        }
        operator.ok("floor create", json!({"clock": clock}));
        operator.ok("trader add", json!({"trader": "agent"}));
        operator.ok("profile init", json!({"margin": 100}));
        operator.ok("profile enable", json!({}));
        server.serve(PANEL, Answer::new("text/csv", BOARDS));
        let scene = Self { home, server };
        scene.publish(&[]);
        scene
    }

    /// Each row is a minute, a symbol and its content.
    fn publish(&self, rows: &[(i64, &str, &str)]) {
        let row = |(at, symbol, content): &(i64, _, _)| {
            format!("{},{symbol},surge,{content}\n", minute(*at))
        };
        let text =
            format!("time,symbol,type,content\n{}", rows.iter().map(row).collect::<String>());
        self.server.serve(FLOW, Answer::new("text/csv; charset=utf-8", text));
    }

    fn ok(&self, command: &str, args: Value) -> Value {
        self.home.operator().ok(command, args)
    }

    fn cycle_with(&self, mut args: Value) -> Value {
        args["once"] = true.into();
        self.ok("loop run", args)
    }

    fn cycle(&self) -> Value {
        self.cycle_with(json!({}))
    }

    /// The details of a cycle that must fail.
    fn failed_cycle(&self, mut args: Value) -> Value {
        args["once"] = true.into();
        self.home.operator().refused("loop run", args, "loop_cycle_failed")["details"].take()
    }

    fn count(&self, field: &str) -> Value {
        self.ok("report paper", json!({}))["summary"][field].take()
    }
}

#[test]
fn sheets_are_read_as_each_payload_and_marked_untrusted() {
    let scene = Scene::new("context");
    scene.publish(&[(1, "X", "a"), (2, "Y", "b"), (2, "Y", "b"), (3, "GONE", "c")]);
    let read = |args| scene.home.trader("agent").call("signal read", args);
    let flow = read(json!({"venue": "binance", "limit": 1}));
    assert_eq!(caveats(&flow), ["untrusted_text", "clock_not_set"]);
    let data = &flow["data"];
    assert_eq!([&data["total"], &data["duplicate_count"], &data["rejected_count"]], [2, 1, 1]);
    assert_eq!(data["events"][0]["symbol"], "YUSDT");
    let rest = read(json!({"venue": "binance", "cursor": flow["page"]["next_cursor"]}));
    assert_eq!(rest["data"]["events"][0]["symbol"], "XUSDT");

    let panel = &read(json!({"dataset": "anomaly_panel"}))["data"];
    assert_eq!(panel["symbols"], json!(["XUSDT", "YUSDT"]));
    assert_eq!(panel["sections"][1], json!({"name": "1h 异动榜", "row_count": 2}));
    let of =
        |dataset, payload| read(json!({"dataset": dataset, "payload": payload}))["data"].take();
    assert_eq!(of("anomaly_panel", "anomaly_signal_events")["total"], 2);
    assert_eq!(of("signal_flow", "sheet_events")["total"], 3);
    assert_eq!(of("signal_flow", "rows")["rows"][3]["symbol"], "GONE");
    let joined =
        || read(json!({"payload": "signal_events", "panel": "anomaly_panel"}))["data"].take();
    assert_eq!(joined()["events"][1]["related_anomaly_panel"]["section"], "1h 异动榜");
    scene.server.serve(PANEL, Answer::new("text/html", "<html>Sign in</html>"));
    assert_eq!(joined()["source_error"]["code"], "sheet_not_public");
    assert_eq!(read(json!({"path": "signals.csv"}))["error"]["code"], "forbidden");
}

#[test]
fn a_replay_floor_has_no_signals_and_no_loop() {
    let home = TestHome::with_floor();
    home.trader("agent").refused("signal read", json!({}), "forbidden");
    home.operator().refused("loop run", json!({"once": true}), "forbidden");
}

#[test]
fn no_number_of_later_events_and_no_edit_of_the_sheet_brings_an_event_back() {
    let scene = Scene::new("context");
    let first = (199, "Y", "看多");
    scene.publish(&[first]);
    assert_eq!(scene.cycle()["decision"], "ALLOW");
    scene.ok("position close", json!({"symbol": "YUSDT"}));
    let contents: Vec<_> = (0..600).map(|number| number.to_string()).collect();
    let rows: Vec<_> = contents.iter().map(|it| (200, "X", &**it)).chain([first]).collect();
    scene.publish(&rows);
    assert_eq!(scene.home.trader("agent").ok("signal take", json!({"limit": 0}))["total"], 600);
    assert_eq!(scene.ok("signal take", json!({}))["events"], json!([]));
    assert_eq!(scene.cycle()["action"], "SKIPPED_DUPLICATE_EVENT");
    assert_eq!(scene.count("paper_orders_count"), 2);
    let review = scene.ok("report review", json!({}));
    assert_eq!(review["metrics"]["by_signal_type"][0]["name"], "surge");
}

#[test]
fn a_stop_acts_between_polls_whatever_the_sheet_does_and_however_long_the_loop_was_away() {
    let cases = [
        ("context", 260, false, "SKIPPED_STALE_EVENT"),
        ("context", 260, true, "ERROR"),
        ("context", 3900, false, "SKIPPED_STALE_EVENT"),
        ("live", 260, false, "SKIPPED_STALE_EVENT"),
    ];
    for (clock, back_at, sheet_is_down, action) in cases {
        let scene = Scene::new(clock);
        scene.publish(&[(199, "X", "看多")]);
        assert_eq!(scene.cycle()["order_id"], "o1", "{clock}");
        scene.publish(&[(201, "Y", "看多")]);
        scene.server.fail(FLOW, Trouble::Status(403), sheet_is_down.into());
        scene.server.set_time(minute(back_at));
        let cycle = if sheet_is_down { scene.failed_cycle(json!({})) } else { scene.cycle() };
        assert_eq!(cycle["action"], action);
        let told = scene.ok("trade explain", json!({"position_id": "p1"}));
        assert_eq!(
            [&told["closed_by"], &told["closed_at"]],
            [&json!("stop_loss"), &json!(minute(DIP))]
        );
        assert_eq!(told["fills"][1]["bar"]["low"], "90", "{clock}");
        assert_eq!(
            [&told["thesis"]["signal_type"], &told["reads"][0]["command"]],
            ["surge", "context build"]
        );
    }
}

#[test]
fn an_event_outlasts_an_outage_and_three_failures_raise_one_alert() {
    let scene = Scene::new("context");
    scene.publish(&[(199, "X", "看空")]);
    scene.server.fail("klines", Trouble::Status(503), usize::MAX);
    for _ in 0..4 {
        assert_eq!(scene.failed_cycle(json!({}))["reason"], "upstream_failed");
    }
    assert_eq!(scene.ok("report health", json!({}))["alerts"][0]["kind"], "last_error_present");
    let alerts = scene.ok("alert-payload", json!({"kind": "recent"}))["alerts"].take();
    assert_eq!([&alerts[0]["kind"], &alerts[1]], [&json!("stale_feed"), &Value::Null]);
    scene.server.heal();
    assert_eq!(scene.cycle()["decision"], "ALLOW");
    assert_eq!(scene.ok("report health", json!({}))["status"], "healthy");
}

#[test]
fn a_cycle_that_cannot_settle_its_exits_fails_though_it_has_no_event() {
    let scene = Scene::new("context");
    scene.publish(&[(199, "X", "看多")]);
    scene.cycle();
    scene.server.fail("klines", Trouble::Status(503), usize::MAX);
    let failed = scene.failed_cycle(json!({}));
    assert_eq!(
        [&failed["action"], &failed["errors"][0]["step"]],
        ["SKIPPED_DUPLICATE_EVENT", "exits"]
    );
    assert_eq!(scene.ok("loop status", json!({}))["archive"]["cycle_count"], 2);
}

#[test]
fn a_mistake_in_a_loops_files_is_named_and_uses_up_no_event() {
    let scene = Scene::new("context");
    let sheet = "time,symbol,content\n03/01/2026 03:19,X,看多\n";
    scene.server.serve(FLOW, Answer::new("text/csv", sheet));
    let errors = scene.failed_cycle(json!({}))["errors"].take();
    assert!(errors[0]["message"].as_str().unwrap().contains("date_order"), "{errors}");
    let path = scene.home.folder().join("policy.json");
    fs::write(&path, r#"{"limits": {"max_leverage": "low"}}"#).unwrap();
    let args = json!({"once": true, "date_order": "mdy", "policy_path": path});
    let error = scene.home.operator().refused("loop run", args.clone(), "invalid_field");
    assert_eq!(error["field_path"], "policy_path.limits.max_leverage");
    fs::write(&path, r#"{"limits": {"max_leverage": 2}}"#).unwrap();
    assert_eq!(scene.cycle_with(args)["decision"], "ALLOW");
}

#[test]
fn a_built_context_replaces_only_an_earlier_one() {
    let scene = Scene::new("context");
    let output = scene.home.folder().join("context.json");
    let args = json!({"symbol": "XUSDT", "output": output});
    for _ in 0..2 {
        scene.ok("agent-market-context", args.clone());
    }
    fs::write(&output, "{}").unwrap();
    scene.home.operator().refused("agent-market-context", args, "already_exists");
    assert_eq!(fs::read_to_string(output).unwrap(), "{}");
}

#[test]
fn a_signal_waits_for_its_thesis_which_serves_only_once() {
    let scene = Scene::new("context");
    let folder = tempfile::tempdir().unwrap();
    let cycle = || scene.cycle_with(json!({"thesis_path": folder.path()}));
    scene.publish(&[(199, "X", "看多"), (198, "X", "again")]);
    assert_eq!(cycle()["action"], "SKIPPED_NO_THESIS");
    let thesis = json!({"symbol": "XUSDT", "direction": "SHORT", "invalidation_price": 105});
    fs::write(folder.path().join("x.json"), format!("\u{feff}{thesis}")).unwrap();
    assert_eq!(cycle()["decision"], "ALLOW");
    assert_eq!(scene.ok("account show", json!({}))["positions"][0]["side"], "short");
    fs::write(folder.path().join("copy.json"), format!("{thesis:#}")).unwrap();
    assert_eq!(cycle()["action"], "SKIPPED_NO_THESIS");
}

#[test]
fn nothing_opens_in_watch_mode_or_when_paused_or_without_a_profile() {
    let scene = Scene::new("context");
    scene.publish(&[(199, "X", "看多"), (198, "X", "看多"), (197, "X", "看多")]);
    assert_eq!(scene.cycle_with(json!({"mode": "watch"}))["decision"], "WATCH_ONLY");
    scene.ok("trader pause", json!({"trader": "agent"}));
    assert_eq!(scene.cycle()["reason"], "trader_paused");
    scene.ok("trader resume", json!({"trader": "agent"}));
    scene.ok("profile disable", json!({}));
    assert_eq!(scene.cycle()["decision"], "REJECT");
    assert_eq!(scene.count("paper_orders_count"), 0);
}

#[test]
fn the_panel_is_a_fallback_only_when_asked_and_once_for_each_symbol() {
    let scene = Scene::new("context");
    let cycle = |on| scene.cycle_with(json!({"panel": "anomaly_panel", "panel_fallback": on}));
    let actions = [false, true, true, true].map(|on| cycle(on)["action"].take());
    assert_eq!(actions, ["SKIPPED_NO_EVENT", "PROCESSED", "PROCESSED", "SKIPPED_DUPLICATE_EVENT"]);
}

/// No signal can be timed to land between those two entries, so the first is written here.
#[test]
fn a_cycle_that_died_just_after_its_order_is_recorded_and_not_repeated() {
    let scene = Scene::new("context");
    scene.publish(&[(199, "X", "看多")]);
    let event = scene.ok("signal read", json!({}))["events"][0].take();
    let event: SignalRef = serde_json::from_value(event).unwrap();
    let request_id = format!("loop-agent-{}", &event.event_id[..32]);
    let claim = Claim { trader: "agent".parse().unwrap(), event, thesis: None };
    let floor = scene.home.service.home().unwrap().floor(None).unwrap();
    let claimed = floor.gateway().beside(&plain_call("loop run"), |turn| {
        turn.emit(FloorEvent::Loop(LoopEvent::Claimed(claim)));
        Ok(())
    });
    claimed.unwrap();
    let context_id = scene.ok("context build", json!({"symbol": "XUSDT"}))["context_id"].take();
    let run = json!({"context_id": context_id, "thesis": {"direction": "LONG"}, "request_id": request_id});
    scene.ok("context run", run);
    assert_eq!(scene.cycle()["order_id"], "o1");
    assert_eq!(scene.cycle()["action"], "SKIPPED_DUPLICATE_EVENT");
    assert_eq!(scene.count("paper_orders_count"), 1);
}

#[test]
fn a_journal_that_lost_its_tail_stops_the_loop_and_fails_the_reports() {
    if paperfloor_testkit::lacks_journal_files() {
        return;
    }
    let Scene { home, server } = Scene::new("context");
    let home = home.restarted();
    let (journal, copy) = (home.folder().join("floors/main.db"), home.folder().join("copy"));
    fs::copy(&journal, &copy).unwrap();
    home.service.home().unwrap().guard_with(Settings::from_vars(server.env()).unwrap());
    home.operator().ok("loop run", json!({"once": true}));
    let home = home.restarted();
    fs::copy(&copy, &journal).unwrap();
    for command in ["report journal", "report health", "report replay"] {
        home.operator().refused(command, json!({}), "journal_corrupt");
    }
    home.operator().refused("loop run", json!({"once": true}), "journal_corrupt");
}
