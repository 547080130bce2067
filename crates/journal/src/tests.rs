use std::thread;

use paperfloor_core::{Code, Fault, Time};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::*;

mod parking;

/// Sums the numbers that its entries hold, and indexes each running total.
#[derive(Default, Serialize, Deserialize)]
struct Sum {
    total: u64,
    #[serde(skip)]
    absorbed: u64,
}

impl Machine for Sum {
    const SNAPSHOT_VERSION: &'static str = "1";

    fn absorb(&mut self, entry: &Stored, rows: &mut Rows) -> Result<(), Fault> {
        self.total += serde_json::from_slice::<u64>(&entry.body).unwrap();
        self.absorbed += 1;
        rows.put("total", "", &number_key(entry.number), &self.total);
        Ok(())
    }
}

/// A new home's journal, on the back end that the suite runs against.
struct Bench(TempDir, Shelf);

impl Bench {
    fn new() -> Self {
        Self::on(paperfloor_testkit::suite_journal().as_deref())
    }

    fn on(server: Option<&str>) -> Self {
        let folder = TempDir::new().unwrap();
        let shelf = Shelf::open(folder.path(), server).unwrap();
        Self(folder, shelf)
    }

    fn open(&self) -> Journal<Sum> {
        Journal::open_or_create(&self.1.home()).unwrap()
    }

    /// A journal that holds 1 to 200, after `change` was made behind its back.
    fn tampered(&self, (table, change, condition): Tampering) -> Journal<Sum> {
        let journal = self.open();
        (1..=200).for_each(|amount| add(&journal, amount).unwrap());
        let sql = |table: &str, own: &str| match change {
            "" => format!("DELETE FROM {table} WHERE {condition} {own}"),
            _ => format!("UPDATE {table} SET {change} WHERE {condition} {own}"),
        };
        match &self.1.server {
            Some(server) => {
                let table = format!("paperfloor_{}", table.replace("snapshot", "snapshots"));
                let id =
                    format!("SELECT id FROM paperfloor_journals WHERE home = '{}'", server.home_id);
                server.begin(&sql(&table, &format!("AND journal = ({id})"))).unwrap();
            }
            None => self.file().execute_batch(&sql(table, "")).unwrap(),
        }
        self.open()
    }

    fn file(&self) -> Connection {
        Connection::open(self.0.path().join("home.db")).unwrap()
    }
}

/// A table, an assignment (or none, to delete), and which rows.
type Tampering = (&'static str, &'static str, &'static str);

fn add(journal: &Journal<Sum>, amount: u64) -> Result<(), Fault> {
    journal.transact(Durability::Written, |transaction| {
        transaction.state.total += amount;
        let mut rows = Rows::default();
        let key = number_key(transaction.head().number + 1);
        rows.put("total", "", &key, &transaction.state.total);
        // Padded, so that a few hundred entries pass several snapshots.
        let body = format!("{amount:<500}");
        let wall_time = Time::default();
        transaction.append(NewEntry { body: body.as_bytes(), rows, wall_time, transport: "test" })
    })
}

fn total(journal: &Journal<Sum>) -> u64 {
    journal.peek(|transaction| transaction.state.total).unwrap()
}

#[test]
fn threads_on_two_connections_lose_no_append() {
    let bench = Bench::new();
    let journals = [bench.open(), bench.open()];
    thread::scope(|scope| {
        for journal in journals.iter().cycle().take(8) {
            scope.spawn(move || (1..=50).for_each(|amount| add(journal, amount).unwrap()));
        }
    });
    assert_eq!(journals[0].verify(|_| ()).unwrap().number, 400);
    assert_eq!(total(&journals[1]), 8 * 50 * 51 / 2);
}

#[test]
fn opening_folds_only_the_entries_after_the_snapshot() {
    let bench = Bench::new();
    let journal = bench.tampered(("rows", "", "1 = 0"));
    assert_eq!(total(&journal), 200 * 201 / 2);
    assert!(journal.peek(|transaction| transaction.state.absorbed).unwrap() < 50);
}

#[test]
fn a_changed_snapshot_is_passed_over() {
    let bench = Bench::new();
    let journal = bench.tampered(("snapshot", r#"body = '{"total":1}'"#, "number > 0"));
    assert_eq!(total(&journal), 200 * 201 / 2);
}

#[test]
fn a_mere_look_replaces_a_lost_snapshot_unless_it_would_have_to_wait() {
    let bench = Bench::on(None);
    drop(bench.tampered(("snapshot", "", "1 = 1")));
    let folded = || bench.open().peek(|transaction| transaction.state.absorbed).unwrap();
    let lock = bench.1.home().lock().unwrap();
    assert_eq!([folded(), folded()], [200, 200]);
    drop(lock);
    assert_eq!([folded(), folded()], [200, 0]);
}

#[test]
fn a_broken_chain_names_its_first_bad_entry_and_takes_no_appends() {
    let cases = [
        ("changed", ("entries", "body = '8'", "number = 7")),
        ("dropped", ("entries", "", "number = 7")),
        ("rehashed", ("entries", "hash = ''", "number = 7")),
    ];
    for (label, tampering) in cases {
        let bench = Bench::new();
        let journal = bench.tampered(tampering);
        assert_eq!(journal.verify(|_| ()), Err(broken_at(7)), "{label}");
        assert_eq!(add(&bench.open(), 1), Err(broken_at(7)), "{label}");
    }
}

#[test]
fn a_changed_index_row_is_caught_and_rebuilt() {
    let bench = Bench::new();
    let journal = bench.tampered(("rows", "body = '0'", "key = '00000000000000000003'"));
    assert_eq!(journal.verify(|_| ()).unwrap_err().code(), Code::JOURNAL_CORRUPT);
    journal.transact(Durability::Synced, Transaction::reindex).unwrap();
    assert_eq!(journal.reader().unwrap().row("total", "", &number_key(3)), Ok(Some(1 + 2 + 3)));
    assert_eq!(journal.verify(|_| ()).unwrap().number, 200);
}

#[test]
fn a_missing_index_row_is_caught() {
    let bench = Bench::new();
    let journal = bench.tampered(("rows", "", "key = '00000000000000000003'"));
    assert_eq!(journal.verify(|_| ()).unwrap_err().details()["missing_rows"], 1);
}

fn of_the_second_format(tampering: Tampering) -> Bench {
    let bench = Bench::on(None);
    drop(bench.tampered(tampering));
    let sql = "DROP TABLE unindexed; ALTER TABLE is_broken RENAME TO found_broken;
               PRAGMA user_version = 2";
    bench.file().execute_batch(sql).unwrap();
    bench
}

#[test]
fn an_upgrade_does_not_hide_a_cut_tail() {
    let bench = of_the_second_format(("entries", "", "number > 100"));
    assert_eq!(Journal::<Sum>::open(&bench.1.home()).err(), Some(broken_at(101)));
}

#[test]
fn rows_of_the_second_format_are_rebuilt_on_opening() {
    let bench = of_the_second_format(("rows", "body = '0'", "1 = 1"));
    let journal = bench.open();
    assert_eq!(journal.reader().unwrap().row("total", "", &number_key(3)), Ok(Some(1 + 2 + 3)));
    assert_eq!(journal.verify(|_| ()).unwrap().number, 200);
    assert_eq!(bench.open().peek(|it| (it.state.total, it.state.absorbed)), Ok((200 * 201 / 2, 0)));
}

#[test]
fn failed_work_leaves_no_trace() {
    let bench = Bench::new();
    let journal = bench.open();
    add(&journal, 5).unwrap();
    let failed = journal.transact(Durability::Synced, |transaction| {
        transaction.state.total = 99;
        Err::<(), _>(broken_at(0))
    });
    assert!(failed.is_err());
    assert_eq!(total(&journal), 5);
}

#[test]
fn rows_sort_by_their_bytes_and_long_reads_miss_none() {
    let bench = Bench::new();
    let journal = bench.open();
    let keys = ["B", "a", "a\0b", "a b", "é"];
    let append = |transaction: &mut Transaction<Sum>, rows| {
        transaction.append(NewEntry { body: b"0", rows, wall_time: Time::default(), transport: "" })
    };
    journal
        .transact(Durability::Synced, |transaction| {
            let mut rows = Rows::default();
            keys.iter().for_each(|key| rows.put("word", "", key, &0));
            keys.iter().for_each(|key| rows.put("word", "", key, &1));
            append(transaction, rows)?;
            (1..2500).try_for_each(|_| append(transaction, Rows::default()))
        })
        .unwrap();
    let reader = journal.reader().unwrap();
    let span =
        Span { kind: "word", owner: "", after: None, order: Order::Rising, limit: usize::MAX };
    assert_eq!(reader.rows::<u8>(span).unwrap(), keys.map(|key| (key.to_owned(), 1)));
    assert_eq!(reader.walk(Head::default(), |_| Ok(())).unwrap().number, 2500);
}

#[test]
fn a_newer_format_is_refused() {
    let bench = Bench::on(None);
    bench.file().pragma_update(None, "user_version", 4).unwrap();
    let stored = || std::fs::read(bench.0.path().join("home.db")).unwrap();
    let before = stored();
    assert_eq!(Journal::<Sum>::open(&bench.1.home()).err().unwrap().code().name, "format_too_new");
    assert_eq!(stored(), before);
}

#[test]
fn a_newer_format_is_refused_on_postgres() {
    let Some(url) = paperfloor_testkit::postgres() else { return };
    let server = Bench::on(Some(&url)).1.server.unwrap();
    let schema = format!("newer_{}", server.home_id);
    let sql =
        format!("CREATE SCHEMA {schema}; SELECT 4 AS version INTO {schema}.paperfloor_format");
    server.begin(&sql).unwrap();
    let folder = TempDir::new().unwrap();
    let url = format!("{url}?options=-csearch_path%3D{schema}");
    assert_eq!(Shelf::open(folder.path(), Some(&url)).err().unwrap().code().name, "format_too_new");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn the_first_format_is_upgraded_on_postgres() {
    let Some(url) = paperfloor_testkit::postgres() else { return };
    let server = Bench::on(Some(&url)).1.server.unwrap();
    let schema = format!("older_{}", server.home_id);
    server.begin(&format!("CREATE SCHEMA {schema}")).unwrap();
    let url = format!("{url}?options=-csearch_path%3D{schema}");
    let bench = Bench::on(Some(&url));
    add(&bench.open(), 5).unwrap();
    let sql = "DROP TABLE paperfloor_parcels; ALTER TABLE paperfloor_journals RENAME is_retired TO retired;
               ALTER TABLE paperfloor_journals RENAME is_broken TO found_broken;
               ALTER TABLE paperfloor_journals DROP unindexed; DELETE FROM paperfloor_rows;
               DELETE FROM paperfloor_format WHERE version > 1";
    bench.1.server.as_ref().unwrap().begin(sql).unwrap();
    let journal = Journal::open(&Shelf::open(bench.0.path(), Some(&url)).unwrap().home()).unwrap();
    add(&journal, 7).unwrap();
    assert_eq!((total(&journal), journal.verify(|_| ()).unwrap().number), (5 + 7, 2));
}

#[test]
fn a_cut_connection_is_replaced_and_a_cut_call_changes_nothing() {
    let Some(url) = paperfloor_testkit::postgres() else { return };
    let other = Bench::on(Some(&url)).1.server.unwrap();
    let bench = Bench::on(Some(&format!("{url}?application_name={}", other.home_id)));
    let cut = || {
        let own = format!("application_name = '{}'", other.home_id);
        let sql =
            format!("SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {own}");
        other.begin(&sql).unwrap();
    };
    let journal = bench.open();
    add(&journal, 5).unwrap();
    cut();
    add(&journal, 7).unwrap();
    let cut_short = journal.transact(Durability::Synced, |transaction| {
        transaction.state.total = 99;
        cut();
        Ok(())
    });
    assert_eq!(cut_short.unwrap_err().code(), Code::STORAGE_FAILED);
    assert_eq!(total(&journal), 5 + 7);
}

#[test]
fn a_folder_keeps_to_its_first_back_end() {
    let Some(url) = paperfloor_testkit::postgres() else { return };
    let local = Bench::on(None);
    add(&local.open(), 1).unwrap();
    assert_eq!(
        Shelf::open(local.0.path(), Some(&url)).err().unwrap().field_path(),
        Some("journal")
    );
    let (first, second) = (Bench::on(Some(&url)), Bench::on(Some(&url)));
    add(&first.open(), 1).unwrap();
    assert_eq!((total(&first.open()), total(&second.open())), (1, 0));
    let copy = format!("{url}_copy");
    assert_eq!(Shelf::open(first.0.path(), Some(&copy)).err().unwrap().code(), Code::USAGE);
}

#[test]
fn first_calls_at_once_agree_on_a_back_end() {
    let Some(url) = paperfloor_testkit::postgres() else { return };
    for _ in 0..10 {
        let folder = TempDir::new().unwrap();
        thread::scope(|scope| {
            scope.spawn(|| Shelf::open(folder.path(), Some(&url)).ok());
            scope.spawn(|| Shelf::open(folder.path(), None).unwrap());
        });
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
