//! Homes and bundles that a released version wrote still open. `scripts/make-fixture` makes them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use paperfloor_api::{Caller, Service};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    custody::tree,
    harness::{Client, TestHome},
};

fn fixtures() -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let found: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!found.is_empty());
    found
}

fn copy_of(home: &Path) -> TempDir {
    let copy = TempDir::new().unwrap();
    for (path, bytes) in tree(home) {
        let path = copy.path().join(path.strip_prefix(home).unwrap());
        bytes.map_or_else(|| fs::create_dir(&path), |bytes| fs::write(&path, bytes)).unwrap();
    }
    copy
}

/// A later version may add fields, but changes none.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, it)| assert_holds(&now[key], it, &format!("{path}.{key}")));
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
            items.iter().enumerate().for_each(|(at, it)| assert_holds(&now[at], it, path));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn a_stored_home_verifies_replays_reads_and_trades_on() {
    for fixture in fixtures() {
        let copy = copy_of(&fixture.join("home"));
        let service = Service::new(copy.path().into());
        let operator = Client::of(&service, Caller::Operator);
        for line in fs::read_to_string(fixture.join("replies.jsonl")).unwrap().lines() {
            let read: Value = serde_json::from_str(line).unwrap();
            let command = read["command"].as_str().unwrap();
            assert_holds(
                &operator.ok(command, read["args"].clone()),
                &read["reply"]["data"],
                command,
            );
        }

        let agent = Caller::Trader { floor: Some("main".into()), trader: Some("agent".into()) };
        let agent = Client::of(&service, agent);
        let fills = || agent.ok("fill list", json!({}))["fills"].as_array().unwrap().len();
        let before = fills();
        agent.ok("position close", json!({"symbol": "BTCUSDT"}));
        for floor in service.home().unwrap().floor_names().unwrap() {
            operator.ok("clock advance", json!({"floor": floor, "bars": 2}));
            operator.ok("journal verify", json!({"floor": floor}));
            assert_eq!(operator.ok("journal replay", json!({"floor": floor}))["identical"], true);
        }
        assert_eq!(fills(), before + 1);
        operator.ok("journal verify", json!({"of_home": true}));
    }
}

#[test]
fn a_stored_bundle_verifies() {
    for fixture in fixtures() {
        let made: Value =
            serde_json::from_slice(&fs::read(fixture.join("bundle.json")).unwrap()).unwrap();
        let args = json!({"path": fixture.join("main.bundle"), "signer": made["data"]["signer"]});
        let verified = TestHome::new().operator().ok("bundle verify", args);
        assert_eq!(verified["head"], made["data"]["head"]);
    }
}

#[test]
fn a_newer_home_is_neither_opened_nor_restored_from_nor_moved_into() {
    let (home, newer) = (crate::forks::after_a_loss(), TempDir::new().unwrap());
    fs::write(newer.path().join("format"), "2\n").unwrap();
    let before = tree(newer.path());
    let service = Service::new(newer.path().into());
    Client::of(&service, Caller::Operator).refused("init", json!({}), "format_too_new");
    home.operator().refused("floor restore", json!({"path": newer.path()}), "format_too_new");
    home.operator().refused("floor move", json!({"to": newer.path()}), "format_too_new");
    assert_eq!(tree(newer.path()), before);
}

#[test]
fn a_home_that_has_lost_its_journal_does_not_pass_for_an_empty_one() {
    let copy = copy_of(&fixtures()[0].join("home"));
    fs::remove_file(copy.path().join("home.db")).unwrap();
    let (before, service) = (tree(copy.path()), Service::new(copy.path().into()));
    Client::of(&service, Caller::Operator).refused("data clean", json!({}), "journal_corrupt");
    assert_eq!(tree(copy.path()), before);
}
