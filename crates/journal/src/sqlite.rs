//! One journal in one SQLite file.

use std::{
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use paperfloor_core::{Code, Fault, Problem, Time};
use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, params, types::ValueRef,
};

use crate::{
    Durability, Hash, Head, NewEntry, Order, Span, Stored,
    rows::RowKey,
    tables::{FORMAT_VERSION, Parcels, RETIRED, Snapshot, Status, Tables, Visit, check_version},
};

/// What each version of the format adds to the one before.
const VERSIONS: [&str; FORMAT_VERSION as usize] = [TABLES, PARCELS, NEW_ROWS];

const TABLES: &str = "
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY, hash BLOB NOT NULL, body BLOB NOT NULL,
        wall_time INTEGER NOT NULL, transport TEXT NOT NULL);
    CREATE TABLE rows (
        kind TEXT, owner TEXT, key TEXT, body BLOB NOT NULL,
        PRIMARY KEY (kind, owner, key)) WITHOUT ROWID;
    CREATE TABLE snapshot (
        only INTEGER PRIMARY KEY, number INTEGER NOT NULL, seal BLOB NOT NULL, body BLOB NOT NULL);
    CREATE TABLE found_broken (only INTEGER PRIMARY KEY);
    CREATE TABLE retired (only INTEGER PRIMARY KEY);";
/// Parcels are not among the rows, where a search would read each whole one that it passed. The
/// new name stops any process of version 1 that is still running, and would overlook them.
const PARCELS: &str = "
    CREATE TABLE parcels (number INTEGER PRIMARY KEY, body BLOB NOT NULL);
    ALTER TABLE retired RENAME TO is_retired";
/// Here too the new name stops an older process, which would go on writing the old rows.
const NEW_ROWS: &str = "
    CREATE TABLE unindexed (only INTEGER PRIMARY KEY);
    INSERT INTO unindexed SELECT 1 FROM entries LIMIT 1;
    ALTER TABLE found_broken RENAME TO is_broken";

/// Holds the newest index pages of a few hundred traders. It fills only as pages are used.
const CACHE_KIB: i32 = 12 * 1024;
const LOCK_POLL: Duration = Duration::from_micros(500);
/// About a minute of polls.
const LOCK_POLLS: i32 = 100_000;

const FAILED: Problem = Code::STORAGE_FAILED.problem(
    "The journal could not be read or written, and nothing was changed.",
    "Check the home's free space and permissions, then send the call again.",
);
const DAMAGED: Problem = Code::JOURNAL_CORRUPT
    .problem("The journal's file is damaged.", "Restore the journal's file from a backup.");

fn fault(error: rusqlite::Error) -> Fault {
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => DAMAGED,
        Some(_) => FAILED,
    }
    .with("cause", error.to_string())
}

pub(crate) struct Sqlite(Connection, PathBuf);

impl Sqlite {
    pub fn open(path: &Path, create: bool) -> Result<Self, Fault> {
        let mut flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, create);
        let connection = Connection::open_with_flags(path, flags).map_err(fault)?;
        let mut database = Self(connection, path.into());
        // SQLite's own handler backs off to 100 ms, which would let a busy writer starve the rest.
        database.0.busy_handler(Some(wait_for_lock)).map_err(fault)?;
        database.0.set_prepared_statement_cache_capacity(32);
        database.0.pragma_update(None, "cache_size", -CACHE_KIB).map_err(fault)?;
        if database.version()? < FORMAT_VERSION {
            database.create_tables()?;
        }
        check_version(database.version()?).map(|()| database)
    }

    fn version(&self) -> Result<u32, Fault> {
        Ok(self.first("PRAGMA user_version", [], |row| row.get(0))?.unwrap_or(0))
    }

    fn create_tables(&self) -> Result<(), Fault> {
        // Changing the journal mode skips the busy handler when two processes try at once.
        for attempt in 0.. {
            match self.0.pragma_update(None, "journal_mode", "WAL") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && wait_for_lock(attempt) => {}
                result => {
                    result.map_err(fault)?;
                    break;
                }
            }
        }
        self.run("BEGIN IMMEDIATE", [])?;
        for (version, sql) in (1_u32..).zip(VERSIONS).skip(self.version()? as usize) {
            self.0.execute_batch(sql).map_err(fault)?;
            self.0.pragma_update(None, "user_version", version).map_err(fault)?;
        }
        self.commit()
    }

    /// After some failures SQLite rolls back by itself, and would then commit each statement.
    fn check_open(&self) -> Result<(), Fault> {
        if self.0.is_autocommit() { Err(FAILED.into()) } else { Ok(()) }
    }

    fn run(&self, sql: &str, values: impl Params) -> Result<(), Fault> {
        self.0.prepare_cached(sql).and_then(|mut sql| sql.execute(values)).map(drop).map_err(fault)
    }

    fn first<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>, Fault> {
        let mut statement = self.0.prepare_cached(sql).map_err(fault)?;
        statement.query_row(values, read).optional().map_err(fault)
    }

    fn each<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
        visit: impl FnMut(T) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        self.some(sql, values, usize::MAX, read, visit)
    }

    fn some<T>(
        &self,
        sql: &str,
        values: impl Params,
        limit: usize,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut statement = self.0.prepare_cached(sql).map_err(fault)?;
        let found = statement.query_map(values, read).map_err(fault)?;
        found.take(limit).try_for_each(|item| visit(item.map_err(fault)?))
    }
}

impl Tables for Sqlite {
    fn status(&self) -> Result<Status, Fault> {
        let sql = "SELECT number, hash, EXISTS (SELECT 1 FROM is_broken),
                       EXISTS (SELECT 1 FROM is_retired),
                       (SELECT min(number) FROM parcels), (SELECT max(number) FROM parcels),
                       EXISTS (SELECT 1 FROM unindexed)
                   FROM entries ORDER BY number DESC LIMIT 1";
        let status = self.first(sql, [], |row| {
            let newest = Head { number: row.get::<_, i64>(0)? as u64, hash: hash(row, 1)? };
            let parcels = Option::zip(row.get(4)?, row.get(5)?).map(|(first, last)| first..=last);
            let (found_broken, unindexed) = (row.get(2)?, row.get(6)?);
            Ok((Status { newest, found_broken, unindexed, parcels }, row.get(3)?))
        })?;
        let (status, retired): (Status, bool) = status.unwrap_or_default();
        if retired { Err(RETIRED.into()) } else { Ok(status) }
    }

    fn entry(&self, number: i64) -> Result<Option<Stored>, Fault> {
        self.first("SELECT * FROM entries WHERE number = ?", [number], stored)
    }

    fn each_entry(&self, after: i64, visit: Visit<Stored>) -> Result<(), Fault> {
        self.each("SELECT * FROM entries WHERE number > ? ORDER BY number", [after], stored, visit)
    }

    fn row(&self, kind: &str, owner: &str, key: &str) -> Result<Option<Vec<u8>>, Fault> {
        let sql = "SELECT body FROM rows WHERE kind = ? AND owner = ? AND key = ?";
        self.first(sql, [kind, owner, key], |row| bytes(row, 0))
    }

    fn span(&self, span: Span, visit: Visit<(String, Vec<u8>)>) -> Result<(), Fault> {
        // With `LIMIT ?`, SQLite would compile the statement again for every call.
        let sql = match span.order {
            Order::Rising => {
                "SELECT key, body FROM rows WHERE kind = ? AND owner = ? AND key > ? ORDER BY key"
            }
            Order::Falling => {
                "SELECT key, body FROM rows WHERE kind = ? AND owner = ? AND key < ? ORDER BY key DESC"
            }
        };
        let read = |row: &Row| Ok((row.get(0)?, bytes(row, 1)?));
        self.some(sql, [span.kind, span.owner, span.bound()], span.limit, read, visit)
    }

    fn each_row(&self, visit: Visit<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        let read = |row: &Row| {
            Ok((RowKey { kind: row.get(0)?, owner: row.get(1)?, key: row.get(2)? }, bytes(row, 3)?))
        };
        self.each("SELECT * FROM rows", [], read, visit)
    }

    fn snapshot(&self) -> Result<Option<Snapshot>, Fault> {
        self.first("SELECT number, seal, body FROM snapshot", [], |row| {
            let number = row.get::<_, i64>(0)? as u64;
            Ok(Snapshot { number, seal: hash(row, 1)?, body: bytes(row, 2)? })
        })
    }

    fn set_found_broken(&self, broken: bool) -> Result<(), Fault> {
        let mark = "REPLACE INTO is_broken VALUES (1)";
        self.run(if broken { mark } else { "DELETE FROM is_broken" }, [])
    }

    fn retire(&self) -> Result<(), Fault> {
        self.run("REPLACE INTO is_retired VALUES (1)", [])
    }

    fn set_durability(&self, durability: Durability) -> Result<(), Fault> {
        let sql = match durability {
            // Without `fullfsync`, macOS acknowledges a sync that is still in the drive's cache.
            Durability::Synced => "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
            Durability::Written => "PRAGMA synchronous = NORMAL",
        };
        self.0.execute_batch(sql).map_err(fault)
    }

    fn begin_reading(&self) -> Result<(), Fault> {
        self.run("BEGIN", [])
    }

    fn begin_writing(&self) -> Result<(), Fault> {
        self.run("BEGIN IMMEDIATE", [])?;
        // A file that was deleted while it was open would take writes, and lose them.
        if matches!(self.1.try_exists(), Ok(false)) { Err(RETIRED.into()) } else { Ok(()) }
    }

    fn commit(&self) -> Result<(), Fault> {
        self.run("COMMIT", [])
    }

    fn roll_back(&self) {
        // This fails only where SQLite has rolled back already.
        self.run("ROLLBACK", []).ok();
    }

    fn insert_entry(&self, head: Head, entry: &NewEntry) -> Result<(), Fault> {
        self.check_open()?;
        let (number, wall_time) = (head.number as i64, entry.wall_time.millis());
        self.run(
            "INSERT INTO entries VALUES (?, ?, ?, ?, ?)",
            params![number, head.hash.0, entry.body, wall_time, entry.transport],
        )
    }

    fn put_rows(&self, rows: Vec<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        self.check_open()?;
        let sql =
            "INSERT INTO rows VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET body = excluded.body";
        let mut put = self.0.prepare_cached(sql).map_err(fault)?;
        rows.iter().try_for_each(|(row, body)| {
            if body.is_empty() {
                let sql = "DELETE FROM rows WHERE kind = ? AND owner = ? AND key = ?";
                return self.run(sql, [&row.kind, &row.owner, &row.key]);
            }
            put.execute(params![row.kind, row.owner, row.key, body]).map(drop).map_err(fault)
        })
    }

    fn put_snapshot(&self, snapshot: &Snapshot) -> Result<(), Fault> {
        let values = params![snapshot.number as i64, snapshot.seal.0, snapshot.body];
        self.run("REPLACE INTO snapshot VALUES (1, ?, ?, ?)", values)
    }

    fn clear_derived(&self) -> Result<(), Fault> {
        let sql = "DELETE FROM rows; DELETE FROM snapshot; DELETE FROM unindexed";
        self.0.execute_batch(sql).map_err(fault)
    }
}

impl Parcels for Sqlite {
    fn each_parcel(&self, after: i64, visit: Visit<(i64, Vec<u8>)>) -> Result<(), Fault> {
        let sql = "SELECT number, body FROM parcels WHERE number > ? ORDER BY number";
        self.each(sql, [after], |row| Ok((row.get(0)?, bytes(row, 1)?)), visit)
    }

    fn put_parcel(&self, number: i64, parcel: &[u8]) -> Result<(), Fault> {
        self.check_open()?;
        self.run("INSERT INTO parcels VALUES (?, ?)", params![number, parcel])
    }

    fn clear_parcels(&self) -> Result<(), Fault> {
        self.check_open()?;
        self.run("DELETE FROM parcels", [])
    }
}

fn wait_for_lock(attempt: i32) -> bool {
    thread::sleep(LOCK_POLL);
    attempt < LOCK_POLLS
}

// An edit by hand may leave text where a blob was; the chain then names the entry.
fn bytes(row: &Row, column: usize) -> rusqlite::Result<Vec<u8>> {
    Ok(match row.get_ref(column)? {
        ValueRef::Blob(bytes) | ValueRef::Text(bytes) => bytes.to_vec(),
        _ => Vec::new(),
    })
}

fn hash(row: &Row, column: usize) -> rusqlite::Result<Hash> {
    Ok(Hash(bytes(row, column)?.try_into().unwrap_or_default()))
}

fn stored(row: &Row) -> rusqlite::Result<Stored> {
    Ok(Stored {
        number: row.get::<_, i64>(0)? as u64,
        hash: hash(row, 1)?,
        body: bytes(row, 2)?,
        wall_time: Time::from_millis(row.get(3)?),
        transport: row.get(4)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_written_once_sqlite_has_rolled_back_by_itself() {
        let folder = tempfile::TempDir::new().unwrap();
        let database = Sqlite::open(&folder.path().join("home.db"), true).unwrap();
        let row = vec![(RowKey::new("kind", "", "key"), b"1".to_vec())];
        assert!(database.put_rows(row).is_err());
        assert!(database.put_parcel(1, b"").is_err() && database.clear_parcels().is_err());
        assert_eq!(database.row("kind", "", "key"), Ok(None));
    }
}
