//! Importing, listing, exporting and removing data.

use std::{fs, ops::Range, path::PathBuf, thread};

use paperfloor_testkit::real_data;
use serde_json::{Value, json};

use crate::harness::{TestHome, caveats, minute};

/// One bar for each of these minutes, closing at `close`.
fn bars_file(home: &TestHome, name: &str, minutes: Range<i64>, close: i64) -> PathBuf {
    let rows: String = minutes.map(|at| format!("{},10,20,5,{close},100\n", minute(at))).collect();
    let path = home.folder().join("files").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, format!("time,open,high,low,close,volume\n{rows}")).unwrap();
    path
}

fn stored_files(home: &TestHome) -> usize {
    fs::read_dir(home.folder().join("data")).map_or(0, Iterator::count)
}

fn listed(home: &TestHome) -> Value {
    home.operator().ok("data list", json!({}))["series"].take()
}

#[test]
fn a_dry_run_shows_the_reading_and_stores_nothing() {
    let home = TestHome::new();
    let path = bars_file(&home, "XUSDT.csv", 0..5, 11);
    let read = home.operator().ok("data import", json!({"path": path, "dry_run": true}));
    let expected = json!({"symbol": "XUSDT", "kind": "bars", "interval": "1m", "rows": 5,
        "first": minute(0), "last": minute(4)});
    expected.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(&read[name], value));
    assert_eq!(read["sample"][0], json!([minute(0), "10", "20", "5", "11", "100"]));
    assert_eq!((listed(&home), stored_files(&home)), (json!([]), 0));
}

#[test]
fn imports_merge_and_a_conflict_changes_nothing_until_it_is_replaced() {
    let home = TestHome::new();
    let (operator, file) =
        (home.operator(), |rows, close| bars_file(&home, "XUSDT.csv", rows, close));
    operator.ok("data import", json!({"path": file(0..5, 11), "tick_size": "0.5"}));
    assert_eq!(operator.ok("data import", json!({"path": file(0..5, 11)}))["unchanged"], 5);
    let overlap = operator.ok("data import", json!({"path": file(3..8, 11)}));
    assert_eq!((&overlap["added"], &overlap["unchanged"]), (&json!(3), &json!(2)));
    operator.ok("data import", json!({"path": file(10..12, 11)}));
    let before = listed(&home);
    assert_eq!([&before[0]["rows"], &before[0]["gaps"], &before[0]["missing"]], [10, 1, 2]);

    let conflict =
        operator.refused("data import", json!({"path": file(6..9, 12)}), "data_conflict");
    assert_eq!((&conflict["details"]["conflicts"], listed(&home)), (&json!(2), before));
    let replaced = operator.ok("data import", json!({"path": file(6..9, 12), "replace": true}));
    assert_eq!((&replaced["replaced"], stored_files(&home)), (&json!(2), 1));

    operator.ok("floor create", json!({}));
    assert_eq!(operator.ok("market symbols", json!({}))["symbols"][0]["tick_size"], "0.5");
}

#[test]
fn a_folder_with_one_bad_or_conflicting_file_stores_nothing() {
    let home = TestHome::new();
    home.operator().ok("data import", json!({"path": bars_file(&home, "ZUSDT.csv", 0..5, 11)}));
    let folder = bars_file(&home, "AUSDT.csv", 0..5, 11).with_file_name("");
    for (close, code) in [(99, "invalid_argument"), (12, "data_conflict")] {
        bars_file(&home, "ZUSDT.csv", 0..5, close);
        home.operator().refused("data import", json!({"path": folder}), code);
        assert_eq!((listed(&home).as_array().unwrap().len(), stored_files(&home)), (1, 1));
    }
}

#[test]
fn imports_at_the_same_moment_lose_no_rows() {
    let home = TestHome::new();
    thread::scope(|scope| {
        for part in 0..6 {
            let path =
                bars_file(&home, &format!("XUSDT-{part}.csv"), part * 10..part * 10 + 10, 11);
            let operator = home.operator();
            scope.spawn(move || operator.ok("data import", json!({"path": path})));
        }
    });
    assert_eq!((&listed(&home)[0]["rows"], stored_files(&home)), (&json!(60), 1));
}

#[test]
fn a_floor_keeps_its_data_through_a_replacement_and_a_removal() {
    let home = TestHome::new();
    let operator = home.operator();
    operator.ok("data import", json!({"path": bars_file(&home, "XUSDT.csv", 0..20, 11)}));
    operator.ok("floor create", json!({}));
    let removed = operator.ok("data remove", json!({"symbol": "x/usdt"}));
    assert_eq!(removed["removed"][0]["kept_for"], json!(["floor main"]));

    operator.ok("data import", json!({"path": bars_file(&home, "XUSDT.csv", 0..20, 12)}));
    assert_eq!(stored_files(&home), 2);
    operator.ok("data remove", json!({"symbol": "XUSDT"}));
    operator.refused("data remove", json!({"symbol": "XUSDT"}), "not_found");
    assert_eq!((listed(&home), stored_files(&home)), (json!([]), 1));
    let home = home.restarted();
    assert_eq!(home.operator().ok("market bars", json!({"symbol": "XUSDT"}))["bars"][0][4], "11");
}

#[test]
fn importing_the_same_file_again_mends_a_lost_one() {
    let home = TestHome::new();
    let whole = json!({"path": bars_file(&home, "XUSDT.csv", 0..20, 11)});
    home.operator().ok("data import", whole.clone());
    fs::remove_dir_all(home.folder().join("data")).unwrap();
    let part = json!({"path": bars_file(&home, "XUSDT-more.csv", 20..30, 11)});
    home.operator().refused("data import", part.clone(), "data_missing");
    home.operator().ok("data import", whole);
    home.operator().ok("data import", part);
    assert_eq!(listed(&home)[0]["rows"], 30);
}

#[test]
fn an_export_holds_whole_bars_and_matches_its_manifest() {
    let home = TestHome::new();
    home.operator().ok("data import", json!({"path": bars_file(&home, "XUSDT.csv", 3..19, 11)}));
    let path = home.folder().join("out.csv");
    let args = json!({"path": path, "symbol": "XUSDT", "interval": "5m"});
    let manifest = home.operator().call("data export", args.clone())["manifest"].take();
    let expected = "time,open,high,low,close,volume\n\
        2026-03-01T00:05:00Z,10,20,5,11,500\n2026-03-01T00:10:00Z,10,20,5,11,500\n";
    assert_eq!(fs::read_to_string(&path).unwrap(), expected);
    let hash = blake3::hash(expected.as_bytes()).to_string();
    assert_eq!((&manifest["rows"], &manifest["hash"]), (&json!(2), &json!(hash)));
    home.operator().refused("data export", args, "already_exists");
}

#[test]
fn a_real_folder_is_summed_up_and_listed_in_pages() {
    let Some(folder) = real_data("formats/freqtrade") else { return };
    let home = TestHome::new();
    let reply = home.operator().call("data import", json!({"path": folder}));
    // 1999 and 100 bars, 100 and 91 marks, and 91 funding events.
    assert_eq!(
        (&reply["data"]["rows"], &reply["data"]["symbol"]),
        (&json!(2381), &json!("XRPUSDT"))
    );
    assert_eq!((&reply["data"]["kind"], caveats(&reply)), (&Value::Null, vec!["rounded_prices"]));

    let (mut paged, mut cursor) = (Vec::new(), Value::Null);
    for _ in 0..3 {
        let mut page = home.operator().call("data list", json!({"limit": 2, "cursor": cursor}));
        paged.append(page["data"]["series"].as_array_mut().unwrap());
        cursor = page["page"]["next_cursor"].take();
    }
    assert_eq!((paged.len(), Value::from(paged), cursor), (5, listed(&home), Value::Null));
}

#[test]
fn an_export_imports_again_as_the_same_market_and_kind() {
    for (market, kind) in [("spot", "bars"), ("perp", "mark")] {
        let (home, other) = (TestHome::new(), TestHome::new());
        let [path, exported] = ["in.csv", "out.parquet"].map(|name| home.folder().join(name));
        std::fs::write(&path, "time,close\n2025-06-02,1\n2025-06-03,2\n").unwrap();
        let args = |path| json!({"path": path, "symbol": "XUSDT", "market": market, "kind": kind});
        home.operator().ok("data import", args(&path));
        home.operator().ok("data export", args(&exported));
        let read = other.operator().ok("data import", json!({"path": exported, "symbol": "XUSDT"}));
        assert_eq!([&read["market"], &read["kind"]], [market, kind]);
    }
}
