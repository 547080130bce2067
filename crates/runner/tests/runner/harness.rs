//! A home in a temporary folder, and small rosters to run in it.

use std::{env, sync::Arc, time::Duration};

use paperfloor_api::{Control, Service};
use paperfloor_core::{Fault, Interval, Time};
use paperfloor_feeds::Settings;
use paperfloor_runner::{Environment, Report, Roster, Run};
use paperfloor_testkit::standin::{Answer, ScriptedModel, Seen};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const KEY: &str = "not-a-real-key-0123456789";
/// The operator's own settings, none of which a program may be given.
const OPERATORS: [(&str, &str); 4] = [
    ("PAPERFLOOR_TOKEN", KEY),
    ("PAPERFLOOR_JOURNAL", KEY),
    ("PAPERFLOOR_HOME", KEY),
    ("PAPERFLOOR_BINANCE_SPOT_URL", KEY),
];
pub const PROVIDERS: [&str; 2] = ["openai", "anthropic"];
/// Where every synthetic market begins.
const FIRST_BAR: &str = "2024-01-01T00:00:00Z";

pub struct Home {
    pub service: Arc<Service>,
    pub folder: TempDir,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let service = Arc::new(Service::new(folder.path().join("home")));
        let timeout = Duration::from_millis(50);
        service.home().unwrap().guard_with(Settings { offline: true, urls: [].into(), timeout });
        Self { service, folder }
    }

    pub fn open(&self, roster: &Value) -> Result<Run, Fault> {
        let roster = Roster::read(roster.clone(), self.folder.path(), |_| unreachable!())?;
        Run::open(self.service.clone(), &roster, &environment(), &Control::default())
    }

    pub fn run(&self, roster: &Value) -> Result<Report, Fault> {
        self.open(roster)?.play(None, &Control::default())
    }

    pub fn ok(&self, command: &str, args: Value) -> Value {
        self.service.call_inner(command, args, &Control::default()).unwrap()["data"].take()
    }

    /// One field of each row of a trader's `turn list`, `order list` or the like.
    pub fn column(&self, family: &str, trader: &str, field: &str) -> Vec<Value> {
        let rows = self.ok(&format!("{family} list"), json!({"trader": trader, "limit": 1000}));
        rows[format!("{family}s")]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row[field].clone())
            .collect()
    }

    pub fn outcomes(&self, trader: &str) -> Vec<Value> {
        self.column("turn", trader, "outcome")
    }

    pub fn orders(&self, trader: &str) -> usize {
        self.column("order", trader, "order_id").len()
    }
}

pub fn environment() -> Environment {
    let path = env::var("PATH").unwrap();
    let variables = [("TEST_KEY", KEY), ("OPENAI_API_KEY", KEY), ("MINE", "mine"), ("PATH", &path)];
    Environment::new(
        variables.into_iter().chain(OPERATORS).map(|(name, it)| (name.into(), it.into())),
    )
}

/// A floor with exactly this many hourly turns.
pub fn roster(hours: u32, traders: &[Value]) -> Value {
    let start = FIRST_BAR.parse::<Time>().unwrap() + Interval::HOUR.times(3);
    json!({
        "data": {"synthesize": [{"symbol": "XUSDT", "bars": 60 * (3 + hours)}]},
        "floor": {"name": "main", "start": start},
        "traders": traders,
    })
}

pub fn model(name: &str, provider: &str, server: &ScriptedModel) -> Value {
    let model =
        json!({"name": "m", "provider": provider, "url": server.url, "key_env": "TEST_KEY"});
    json!({"name": name, "model": model})
}

pub fn holder() -> Value {
    json!({"name": "holder", "specialization": "holder", "config": {"notional": 500, "leverage": 1}})
}

pub fn buy() -> (&'static str, Value) {
    let order = json!({"symbol": "XUSDT", "side": "buy", "notional": 500, "leverage": 1,
        "stop_loss_pct": 20, "allow_multiple": true});
    ("order_place", order)
}

pub fn end_turn() -> (&'static str, Value) {
    ("clock_advance", json!({}))
}

pub fn waits(seen: &Seen) -> Answer {
    seen.reply("Waiting.", &[end_turn()])
}

pub fn status(status: u16) -> Answer {
    let error = json!({"type": "error", "error": {"message": format!("Bad key {KEY}")}});
    Answer { status, ..Answer::json(&error) }
}

/// The report that opened the turn of this request.
pub fn opening(body: &Value) -> Value {
    let mut messages = body["messages"].as_array().unwrap().iter();
    let first = messages.find(|message| message["role"] == "user").unwrap();
    serde_json::from_str(first["content"].as_str().unwrap()).unwrap()
}
