//! Reading entries and rows, on either back end.

use paperfloor_core::{Code, Fault, Problem};
use serde::de::DeserializeOwned;

use crate::{Head, Span, Stored, tables::Tables};

pub(crate) const BAD_ROW: Problem = Code::JOURNAL_CORRUPT.problem(
    "An index row disagrees with the journal's entries.",
    "Run `journal reindex` to rebuild the index from the entries.",
);

pub(crate) fn bad_row(kind: &str, key: &str) -> Fault {
    BAD_ROW.with("index", kind).with("key", key)
}

/// Reads entries and rows. Inside a transaction it sees one consistent journal.
pub struct Reader(pub(crate) Box<dyn Tables>);

impl Reader {
    pub fn entry(&self, number: u64) -> Result<Option<Stored>, Fault> {
        i64::try_from(number).map_or(Ok(None), |number| self.0.entry(number))
    }

    /// The number of the newest entry.
    pub fn newest(&self) -> Result<u64, Fault> {
        Ok(self.0.status()?.newest.number)
    }

    /// Visits every entry past `after`, oldest first, checking the chain as it goes.
    pub fn walk(
        &self,
        mut after: Head,
        mut visit: impl FnMut(&Stored) -> Result<(), Fault>,
    ) -> Result<Head, Fault> {
        self.0.each_entry(after.number as i64, &mut |entry| {
            after.follow(&entry)?;
            visit(&entry)
        })?;
        Ok(after)
    }

    pub fn row<T: DeserializeOwned>(
        &self,
        kind: &str,
        owner: &str,
        key: &str,
    ) -> Result<Option<T>, Fault> {
        self.0.row(kind, owner, key)?.map(|body| decode(kind, key, &body)).transpose()
    }

    /// A row to which another points.
    pub fn required_row<T: DeserializeOwned>(
        &self,
        kind: &str,
        owner: &str,
        key: &str,
    ) -> Result<T, Fault> {
        self.row(kind, owner, key)?.ok_or_else(|| bad_row(kind, key))
    }

    /// The rows of a span, each with its key.
    pub fn rows<T: DeserializeOwned>(&self, span: Span) -> Result<Vec<(String, T)>, Fault> {
        let mut found = Vec::new();
        self.0.span(span, &mut |(key, body)| {
            decode(span.kind, &key, &body).map(|value| found.push((key, value)))
        })?;
        Ok(found)
    }
}

fn decode<T: DeserializeOwned>(kind: &str, key: &str, body: &[u8]) -> Result<T, Fault> {
    serde_json::from_slice(body).map_err(|_| bad_row(kind, key))
}
