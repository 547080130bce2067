//! The rows that a journal's entries call for, to be held against those that are stored.

use std::collections::HashMap;

use paperfloor_core::Fault;

use crate::{
    Reader, Rows,
    reader::{BAD_ROW, bad_row},
    rows::RowKey,
};

/// Half of a BLAKE3 hash. A long journal has tens of millions of rows, so no more is kept of one.
type Digest = [u8; 16];

/// Each row's body, by its key.
#[derive(Default)]
pub(crate) struct ExpectedRows(HashMap<Digest, Digest>);

impl ExpectedRows {
    pub fn add(&mut self, rows: Rows) {
        for (row, body) in rows.written {
            match body.is_empty() {
                true => self.0.remove(&digest_of_key(&row)),
                false => self.0.insert(digest_of_key(&row), digest(&body)),
            };
        }
    }

    pub fn check(mut self, reader: &Reader) -> Result<(), Fault> {
        reader.0.each_row(&mut |(row, body)| match self.0.remove(&digest_of_key(&row)) {
            Some(expected) if expected == digest(&body) => Ok(()),
            _ => Err(bad_row(&row.kind, &row.key)),
        })?;
        if self.0.is_empty() { Ok(()) } else { Err(BAD_ROW.with("missing_rows", self.0.len())) }
    }
}

/// No text holds the byte 0xff, so it keeps the parts apart.
fn digest_of_key(RowKey { kind, owner, key }: &RowKey) -> Digest {
    digest(&[kind.as_bytes(), owner.as_bytes(), key.as_bytes()].join(&0xff))
}

fn digest(bytes: &[u8]) -> Digest {
    *blake3::hash(bytes).as_bytes().first_chunk().expect("a hash has 32 bytes")
}
