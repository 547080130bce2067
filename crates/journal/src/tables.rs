//! What a journal needs of a database.

use std::ops::RangeInclusive;

use paperfloor_core::{Code, Fault, Kind, Problem};

use crate::{Durability, Hash, Head, NewEntry, Span, Stored, rows::RowKey};

pub(crate) const FORMAT_VERSION: u32 = 3;

const NEWER: Problem = Code::new("format_too_new", Kind::Failure).problem(
    "This journal was written by a newer Paperfloor, and was left untouched.",
    "Upgrade Paperfloor.",
);

pub(crate) const RETIRED: Problem = Code::STORAGE_FAILED.problem(
    "This journal has been removed or replaced, and nothing was changed.",
    "Send the call again. If that fails too, run `floor remove` or `floor restore --replace`.",
);

pub(crate) fn check_version(found: u32) -> Result<(), Fault> {
    match found {
        FORMAT_VERSION => Ok(()),
        newer => Err(NEWER.with("found", newer).with("supported", FORMAT_VERSION)),
    }
}

pub(crate) struct Snapshot {
    pub number: u64,
    pub seal: Hash,
    pub body: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Status {
    pub newest: Head,
    /// Whether a check has found the chain broken.
    pub found_broken: bool,
    /// Whether its rows are those of an older format.
    pub unindexed: bool,
    /// The numbers of the first parcel and the last.
    pub parcels: Option<RangeInclusive<i64>>,
}

pub(crate) type Visit<'a, T> = &'a mut dyn FnMut(T) -> Result<(), Fault>;

/// One journal's entries, rows and snapshot. All else happens between a `begin` and its end.
pub(crate) trait Tables: Send {
    /// Holds for the transactions that follow.
    fn set_durability(&self, durability: Durability) -> Result<(), Fault>;
    /// Fixes the view, and shuts out nobody.
    fn begin_reading(&self) -> Result<(), Fault>;
    /// Waits for the journal's lock.
    fn begin_writing(&self) -> Result<(), Fault>;
    fn commit(&self) -> Result<(), Fault>;
    fn roll_back(&self);
    /// For when the database may have been set back. The open transaction must not be committed.
    fn drop_cached(&self) {}

    /// Fails with [`RETIRED`] where the journal is.
    fn status(&self) -> Result<Status, Fault>;
    fn entry(&self, number: i64) -> Result<Option<Stored>, Fault>;
    fn each_entry(&self, after: i64, visit: Visit<Stored>) -> Result<(), Fault>;
    fn row(&self, kind: &str, owner: &str, key: &str) -> Result<Option<Vec<u8>>, Fault>;
    fn span(&self, span: Span, visit: Visit<(String, Vec<u8>)>) -> Result<(), Fault>;
    fn each_row(&self, visit: Visit<(RowKey, Vec<u8>)>) -> Result<(), Fault>;
    fn snapshot(&self) -> Result<Option<Snapshot>, Fault>;

    fn insert_entry(&self, head: Head, entry: &NewEntry) -> Result<(), Fault>;
    /// Each key comes at most once, except to [`crate::parking`]. An empty body deletes its row.
    fn put_rows(&self, rows: Vec<(RowKey, Vec<u8>)>) -> Result<(), Fault>;
    fn put_snapshot(&self, snapshot: &Snapshot) -> Result<(), Fault>;
    fn set_found_broken(&self, broken: bool) -> Result<(), Fault>;
    fn retire(&self) -> Result<(), Fault>;
    /// Drops the rows and the snapshot, of whatever format.
    fn clear_derived(&self) -> Result<(), Fault>;
}

/// A database's room for [`crate::parking`].
pub(crate) trait Parcels: Tables {
    fn each_parcel(&self, after: i64, visit: Visit<(i64, Vec<u8>)>) -> Result<(), Fault>;
    fn put_parcel(&self, number: i64, parcel: &[u8]) -> Result<(), Fault>;
    fn clear_parcels(&self) -> Result<(), Fault>;
}
