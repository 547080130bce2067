//! Damaged input to the parsers is taken or refused with a code, and never meets a bug.

mod facts;
mod mutate;
mod packed;

use std::{fmt::Debug, fs};

use paperfloor_api::find;
use paperfloor_testkit::each_seed;
use serde_json::{Value, json};

use self::mutate::Mutator;
use crate::{
    bundles::{Forgery, exported, verify},
    forks::after_a_loss,
    harness::TestHome,
};

const CASES_A_SEED: usize = 50;
const QUICK_SEEDS: u64 = 4;

const RULES: &[&str] = &[
    "crossover(sma(close, 3), ema(close, 8))",
    "rsi(close, 14) < 30 and not (volume > 2 * sma(volume, 20))",
    "close > highest(high, 20)[1] or close / open - 1 >= 0.002",
    "abs(close - close[3]) > 1.5 * atr(10)",
];

const FILES: &[(&str, &str)] = &[
    (
        "plain.csv",
        "time,open,high,low,close,volume\n2025-01-01T00:00:00Z,5,6.5,4,5,9\n\
         2025-01-01T00:01:00Z,5,6,4.25,5,9\n2025-01-01T00:02:00Z,5,6,4,6,1e3\n",
    ),
    (
        "spreadsheet.csv",
        "Prices\r\nDate;Open;High;Low;Close;Volume\r\n13.01.2025 10:00;5,5;6;4;5;\"1.200,5\"\r\n\
         13.01.2025 11:00;5;6,25;4;5;9\r\n\r\n13.01.2025 12:00;5;6;4;5;9\r\n",
    ),
    (
        "funding.csv",
        "time,funding_rate,mark_price\n1735689600000,0.0001,100\n1735718400000,-0.0002,101.5\n",
    ),
    (
        "rows.json",
        r#"[{"time":1735689600,"open":5,"high":6,"low":4,"close":"5.5","volume":9},
            {"time":1735689660,"open":5,"high":6,"low":4,"close":5,"volume":9}]"#,
    ),
    (
        "pool.csv",
        "time,price,tvl,fee_yield\n2025-01-01,2000,5000000,0.05\n2025-01-02,2010.5,5100000,0.06\n\
         2025-01-03,1990,5100000,0.04\n",
    ),
    ("lending.csv", "time,supply_rate,utilisation\n2025-01-01,0.04,0.8\n2025-01-02,0.05,0.85\n"),
];

fn fuzz(mut case: impl FnMut(&mut Mutator)) {
    each_seed(QUICK_SEEDS, |seed| {
        let mutator = &mut Mutator::new(seed);
        (0..CASES_A_SEED).for_each(|_| case(mutator));
    });
}

/// Whether the input was taken. Bad input is no failure of Paperfloor's or of its storage.
#[track_caller]
fn judge(reply: &Value, input: impl Debug) -> bool {
    assert_ne!(reply["error"]["kind"], "failure", "{input:?} gave {}", reply["error"]);
    reply["ok"] == true
}

#[test]
fn rules() {
    let home = TestHome::new();
    let operator = home.operator();
    operator.ok("data synthesize", json!({"symbol": "BTCUSDT", "bars": 100}));
    let strategy = |rule: &str| {
        json!({"params": {"n": 5}, "size": {"notional": 1000, "leverage": 2},
            "exits": {"stop_loss_pct": 1}, "long": {"enter": rule, "exit": "close < sma(close, n)"}})
    };
    RULES
        .iter()
        .for_each(|it| _ = operator.ok("strategy check", json!({"strategy": strategy(it)})));
    fuzz(|mutator| {
        let rule = *mutator.pick(RULES);
        let mut damaged = strategy(rule);
        match mutator.below(4) {
            0 => mutator.json(&mut damaged),
            _ => damaged = strategy(&mutator.text(rule)),
        }
        let args = json!({"strategy": damaged});
        if judge(&operator.call("strategy check", args.clone()), args.to_string()) {
            judge(&operator.call("backtest run", args.clone()), args.to_string());
        }
    });
}

#[test]
fn importers() {
    let (home, folder) = (TestHome::new(), tempfile::tempdir().unwrap());
    let (operator, parquet) = (home.operator(), folder.path().join("bars.parquet"));
    operator.ok("data synthesize", json!({"bars": 5}));
    operator.ok("data export", json!({"symbol": "DEMOUSDT", "path": parquet}));
    let mut files = vec![("bars.parquet", fs::read(parquet).unwrap())];
    files.extend(FILES.iter().map(|(name, text)| (*name, text.as_bytes().into())));
    let import = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        operator.call("data import", json!({"path": path, "symbol": "XUSDT", "dry_run": true}))
    };
    for (name, bytes) in &files {
        assert_eq!(import(name, bytes)["error"], Value::Null, "{name}");
    }
    fuzz(|mutator| {
        let (name, sample) = mutator.pick(&files);
        let bytes = mutator.bytes(sample);
        judge(&import(name, &bytes), (name, bytes.escape_ascii().to_string()));
    });
}

#[test]
fn signal_files() {
    let (home, folder) = (TestHome::new(), tempfile::tempdir().unwrap());
    let (operator, path) = (home.operator(), folder.path().join("signals.csv"));
    let made = operator.ok("data synthesize", json!({"bars": 30}));
    let [first, last] = ["first", "last"].map(|end| made[end].as_str().unwrap());
    let sample = format!("time,symbol,position\n{first},DEMOUSDT,0.01\n{last},DEMOUSDT,-0.02\n");
    let run = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        operator.call("backtest run", json!({"signals": path, "leverage": 2}))
    };
    assert_eq!(run(sample.as_bytes())["error"], Value::Null);
    fuzz(|mutator| {
        let bytes = mutator.bytes(sample.as_bytes());
        judge(&run(&bytes), bytes.escape_ascii().to_string());
    });
}

#[test]
fn documents() {
    let home = TestHome::new();
    let commands = [
        ("document check", "input"),
        ("context audit", "input"),
        ("context run", "input"),
        ("context run", "thesis"),
    ];
    fuzz(|mutator| {
        let (command, document) = *mutator.pick(&commands);
        let mut args = find(command).unwrap().example_args();
        (0..=mutator.below(2)).for_each(|_| mutator.json(&mut args[document]));
        // An open position or a later clock would turn the next contexts away unread.
        let reply = home.operator().call(command, args.clone());
        if judge(&reply, (command, args.to_string())) && command == "context run" {
            let floor = home.service.home().unwrap().floor_names().unwrap().remove(0);
            assert_eq!(home.operator().ok("journal replay", json!({}))["identical"], true);
            home.operator().ok("floor remove", json!({"floor": floor}));
        }
    });
}

#[test]
fn bundles() {
    let ((bundle, _), home) = (exported(&after_a_loss(), json!({})), TestHome::new());
    fuzz(|mutator| {
        if mutator.below(3) == 0 {
            let bytes = mutator.bytes(&bundle);
            assert_eq!(judge(&verify(&home, &bytes, json!({})), "bytes"), bytes == bundle);
            return;
        }
        // A sound signature takes the damage past the hashes, to the code that reads entries.
        let mut forgery = Forgery::of(&bundle);
        let place = mutator.below(forgery.entries[0].len());
        let mut entry: Value = serde_json::from_str(&forgery.entries[0][place]).unwrap();
        let part = mutator.below(6);
        mutator.json(match part {
            0 => &mut forgery.contents["files"],
            1 => &mut entry,
            2 | 3 => &mut entry["actions"],
            _ => &mut entry["events"],
        });
        forgery.entries[0][place] = entry.to_string();
        judge(&verify(&home, &forgery.signed(), json!({})), entry.to_string());
    });
}
