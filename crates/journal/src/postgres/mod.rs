//! One journal among those in a PostgreSQL database.

mod address;
mod server;

use std::{
    cell::{Cell, RefCell},
    sync::Arc,
};

pub(crate) use address::Address;
use paperfloor_core::{Code, Fault, Problem, Time};
pub(crate) use server::Server;
use server::{Connection, Values, fault, is_lost};
use tokio_postgres::Row;

use crate::{
    Durability, Hash, Head, NewEntry, Order, Span, Stored,
    rows::RowKey,
    tables::{Parcels, RETIRED, Snapshot, Status, Tables, Visit},
};

/// Long reads come a page at a time, so that their memory is bounded.
const PAGE: i64 = 1000;

const MISSING: Problem = Code::STORAGE_FAILED.problem(
    "This database does not hold the journal.",
    "Point `--journal` at the database in which this home was made.",
);
const SPOILED: Problem = Code::STORAGE_FAILED.problem(
    "The journal's server refused a part of this commit, and nothing was changed.",
    "Send the call again.",
);
const UNKNOWN: Problem = Code::STORAGE_FAILED.problem(
    "The journal's server was lost during the commit, which may or may not have been made.",
    "Send the call again with the same request_id, or look it up with `request show`.",
);

pub(crate) struct Postgres {
    server: Arc<Server>,
    id: i32,
    /// Held from a `begin` to its end.
    connection: RefCell<Option<Connection>>,
    /// After a failed statement, the server answers a commit by rolling back, with no error.
    spoiled: Cell<bool>,
}

impl Postgres {
    pub fn open(server: &Arc<Server>, name: &str, create: bool) -> Result<Self, Fault> {
        if create {
            let sql = "INSERT INTO paperfloor_journals (home, name) VALUES ($1, $2)
                       ON CONFLICT DO NOTHING";
            alone(server, sql, &[&server.home_id, &name])?;
        }
        Ok(Self::with_id(server, find(server, name)?.ok_or(MISSING)?))
    }

    fn with_id(server: &Arc<Server>, id: i32) -> Self {
        Self { server: server.clone(), id, connection: None.into(), spoiled: false.into() }
    }

    pub fn exists(server: &Server, name: &str) -> Result<bool, Fault> {
        find(server, name).map(|id| id.is_some())
    }

    pub fn remove(server: &Arc<Server>, name: &str) -> Result<(), Fault> {
        let Some(id) = find(server, name)? else { return Ok(()) };
        let journal = Self::with_id(server, id);
        journal.begin_writing()?;
        journal.clear_derived()?;
        journal.clear_parcels()?;
        journal.query("DELETE FROM paperfloor_entries WHERE journal = $1", &[&journal.id])?;
        journal.query("DELETE FROM paperfloor_journals WHERE id = $1", &[&journal.id])?;
        journal.commit()
    }

    fn begin(&self, sql: &str) -> Result<(), Fault> {
        self.connection.replace(Some(self.server.begin(sql)?));
        self.spoiled.set(false);
        Ok(())
    }

    fn query(&self, sql: &'static str, values: Values) -> Result<Vec<Row>, Fault> {
        let mut connection = self.connection.borrow_mut();
        let connection = connection.as_mut().expect("a transaction has begun");
        connection.query(sql, values).inspect_err(|_| self.spoiled.set(true))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.roll_back();
    }
}

impl Tables for Postgres {
    /// Every commit is synced: the server can crash and come back under a process that lives on,
    /// which must not then find its last reads gone.
    fn set_durability(&self, _: Durability) -> Result<(), Fault> {
        Ok(())
    }

    fn begin_reading(&self) -> Result<(), Fault> {
        self.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    }

    fn begin_writing(&self) -> Result<(), Fault> {
        let lock = "SELECT FROM paperfloor_journals WHERE id =";
        self.begin(&format!("BEGIN ISOLATION LEVEL READ COMMITTED; {lock} {} FOR UPDATE", self.id))
    }

    fn commit(&self) -> Result<(), Fault> {
        if self.spoiled.get() {
            return Err(SPOILED.into());
        }
        let connection = self.connection.take().expect("a transaction has begun");
        let committed = self.server.end(connection, "COMMIT");
        committed.map_err(|error| if is_lost(&error) { UNKNOWN.into() } else { fault(error) })
    }

    fn roll_back(&self) {
        if let Some(connection) = self.connection.take() {
            // Where this fails the connection is closed, which does the same.
            self.server.end(connection, "ROLLBACK").ok();
        }
    }

    fn status(&self) -> Result<Status, Fault> {
        let sql = "SELECT coalesce(number, 0), coalesce(hash, ''), is_broken,
                       (SELECT min(number) FROM paperfloor_parcels WHERE journal = $1),
                       (SELECT max(number) FROM paperfloor_parcels WHERE journal = $1), unindexed
                   FROM paperfloor_journals LEFT JOIN (
                       SELECT number, hash FROM paperfloor_entries WHERE journal = $1
                       ORDER BY number DESC LIMIT 1) newest ON true
                   WHERE id = $1 AND NOT is_retired";
        let row = self.query(sql, &[&self.id])?.pop().ok_or(RETIRED)?;
        let newest = Head { number: number(&row), hash: hash(&row) };
        let parcels = Option::zip(row.get(3), row.get(4)).map(|(first, last)| first..=last);
        Ok(Status { newest, found_broken: row.get(2), unindexed: row.get(5), parcels })
    }

    fn entry(&self, number: i64) -> Result<Option<Stored>, Fault> {
        let sql = "SELECT number, hash, body, wall_time, transport FROM paperfloor_entries
                   WHERE journal = $1 AND number = $2";
        Ok(self.query(sql, &[&self.id, &number])?.first().map(stored))
    }

    fn each_entry(&self, mut after: i64, visit: Visit<Stored>) -> Result<(), Fault> {
        let sql = "SELECT number, hash, body, wall_time, transport FROM paperfloor_entries
                   WHERE journal = $1 AND number > $2 ORDER BY number LIMIT $3";
        loop {
            let page = self.query(sql, &[&self.id, &after, &PAGE])?;
            page.iter().map(stored).try_for_each(&mut *visit)?;
            let Some(last) = page.get(PAGE as usize - 1) else { return Ok(()) };
            after = last.get(0);
        }
    }

    fn row(&self, kind: &str, owner: &str, key: &str) -> Result<Option<Vec<u8>>, Fault> {
        let sql = "SELECT body FROM paperfloor_rows
                   WHERE journal = $1 AND kind = $2 AND owner = $3 AND key = $4";
        let values: Values = &[&self.id, &kind.as_bytes(), &owner.as_bytes(), &key.as_bytes()];
        Ok(self.query(sql, values)?.first().map(|row| row.get(0)))
    }

    fn span(&self, span: Span, visit: Visit<(String, Vec<u8>)>) -> Result<(), Fault> {
        let sql = match span.order {
            Order::Rising => {
                "SELECT key, body FROM paperfloor_rows
                 WHERE journal = $1 AND kind = $2 AND owner = $3 AND key > $4 ORDER BY key LIMIT $5"
            }
            Order::Falling => {
                "SELECT key, body FROM paperfloor_rows
                 WHERE journal = $1 AND kind = $2 AND owner = $3 AND key < $4
                 ORDER BY key DESC LIMIT $5"
            }
        };
        let [kind, owner, bound] = [span.kind, span.owner, span.bound()].map(str::as_bytes);
        let limit = i64::try_from(span.limit).unwrap_or(i64::MAX);
        let rows = self.query(sql, &[&self.id, &kind, &owner, &bound, &limit])?;
        rows.iter().try_for_each(|row| visit((text(row, 0), row.get(1))))
    }

    fn each_row(&self, visit: Visit<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        let sql = "SELECT kind, owner, key, body FROM paperfloor_rows
                   WHERE journal = $1 AND (kind, owner, key) > ($2, $3, $4)
                   ORDER BY kind, owner, key LIMIT $5";
        let mut after: [Vec<u8>; 3] = Default::default();
        loop {
            let page = self.query(sql, &[&self.id, &after[0], &after[1], &after[2], &PAGE])?;
            for row in &page {
                let key = RowKey { kind: text(row, 0), owner: text(row, 1), key: text(row, 2) };
                visit((key, row.get(3)))?;
            }
            let Some(last) = page.get(PAGE as usize - 1) else { return Ok(()) };
            after = [0, 1, 2].map(|column| last.get(column));
        }
    }

    fn snapshot(&self) -> Result<Option<Snapshot>, Fault> {
        let sql = "SELECT number, seal, body FROM paperfloor_snapshots WHERE journal = $1";
        let read = |row| Snapshot { number: number(row), seal: hash(row), body: row.get(2) };
        Ok(self.query(sql, &[&self.id])?.first().map(read))
    }

    fn insert_entry(&self, head: Head, entry: &NewEntry) -> Result<(), Fault> {
        let sql = "INSERT INTO paperfloor_entries VALUES ($1, $2, $3, $4, $5, $6)";
        let (number, hash, time) = (head.number as i64, &head.hash.0[..], entry.wall_time.millis());
        self.query(sql, &[&self.id, &number, &hash, &entry.body, &time, &entry.transport]).map(drop)
    }

    fn put_rows(&self, rows: Vec<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        if rows.is_empty() {
            return Ok(());
        }
        let (deleted, written): (Vec<_>, Vec<_>) = rows.iter().partition(|it| it.1.is_empty());
        for (row, _) in deleted {
            let sql = "DELETE FROM paperfloor_rows
                       WHERE journal = $1 AND kind = $2 AND owner = $3 AND key = $4";
            let [kind, owner, key] = [&row.kind, &row.owner, &row.key].map(String::as_bytes);
            self.query(sql, &[&self.id, &kind, &owner, &key])?;
        }
        let column = |of: fn(&RowKey) -> &String| -> Vec<&[u8]> {
            written.iter().map(|(key, _)| of(key).as_bytes()).collect()
        };
        let (kinds, owners) = (column(|row| &row.kind), column(|row| &row.owner));
        let keys = column(|row| &row.key);
        let bodies: Vec<_> = written.iter().map(|(_, body)| body).collect();
        let sql = "INSERT INTO paperfloor_rows
                   SELECT $1, * FROM unnest($2::bytea[], $3::bytea[], $4::bytea[], $5::bytea[])
                   ON CONFLICT (journal, kind, owner, key) DO UPDATE SET body = excluded.body";
        self.query(sql, &[&self.id, &kinds, &owners, &keys, &bodies]).map(drop)
    }

    fn put_snapshot(&self, snapshot: &Snapshot) -> Result<(), Fault> {
        let sql = "INSERT INTO paperfloor_snapshots VALUES ($1, $2, $3, $4)
                   ON CONFLICT (journal) DO UPDATE SET number = $2, seal = $3, body = $4";
        let (number, seal) = (snapshot.number as i64, &snapshot.seal.0[..]);
        self.query(sql, &[&self.id, &number, &seal, &snapshot.body]).map(drop)
    }

    fn set_found_broken(&self, broken: bool) -> Result<(), Fault> {
        let sql = "UPDATE paperfloor_journals SET is_broken = $2 WHERE id = $1";
        self.query(sql, &[&self.id, &broken]).map(drop)
    }

    fn retire(&self) -> Result<(), Fault> {
        let sql = "UPDATE paperfloor_journals SET is_retired = true WHERE id = $1";
        self.query(sql, &[&self.id]).map(drop)
    }

    fn clear_derived(&self) -> Result<(), Fault> {
        self.query("UPDATE paperfloor_journals SET unindexed = false WHERE id = $1", &[&self.id])?;
        self.query("DELETE FROM paperfloor_rows WHERE journal = $1", &[&self.id])?;
        self.query("DELETE FROM paperfloor_snapshots WHERE journal = $1", &[&self.id]).map(drop)
    }
}

impl Parcels for Postgres {
    fn each_parcel(&self, after: i64, visit: Visit<(i64, Vec<u8>)>) -> Result<(), Fault> {
        let sql = "SELECT number, body FROM paperfloor_parcels
                   WHERE journal = $1 AND number > $2 ORDER BY number";
        self.query(sql, &[&self.id, &after])?
            .iter()
            .try_for_each(|it| visit((it.get(0), it.get(1))))
    }

    fn put_parcel(&self, number: i64, parcel: &[u8]) -> Result<(), Fault> {
        let sql = "INSERT INTO paperfloor_parcels VALUES ($1, $2, $3)";
        self.query(sql, &[&self.id, &number, &parcel]).map(drop)
    }

    fn clear_parcels(&self) -> Result<(), Fault> {
        self.query("DELETE FROM paperfloor_parcels WHERE journal = $1", &[&self.id]).map(drop)
    }
}

fn find(server: &Server, name: &str) -> Result<Option<i32>, Fault> {
    let sql = "SELECT id FROM paperfloor_journals WHERE home = $1 AND name = $2";
    Ok(alone(server, sql, &[&server.home_id, &name])?.first().map(|row| row.get(0)))
}

/// A statement in a transaction of its own.
fn alone(server: &Server, sql: &'static str, values: Values) -> Result<Vec<Row>, Fault> {
    let mut connection = server.begin("BEGIN ISOLATION LEVEL READ COMMITTED")?;
    let rows = connection.query(sql, values)?;
    server.end(connection, "COMMIT").map(|()| rows).map_err(fault)
}

fn number(row: &Row) -> u64 {
    row.get::<_, i64>(0) as u64
}

fn hash(row: &Row) -> Hash {
    Hash(row.get::<_, &[u8]>(1).try_into().unwrap_or_default())
}

fn text(row: &Row, column: usize) -> String {
    String::from_utf8_lossy(row.get(column)).into()
}

fn stored(row: &Row) -> Stored {
    let (body, wall_time, transport) = (row.get(2), Time::from_millis(row.get(3)), row.get(4));
    Stored { number: number(row), hash: hash(row), body, wall_time, transport }
}
