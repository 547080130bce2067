//! Index rows: JSON values in key order, under a kind and an owner.

use serde::Serialize;

const PAST_ALL_KEYS: &str = "\u{10ffff}";

/// A key under which numbers sort as numbers.
pub fn number_key(number: u64) -> String {
    // `{:020}` would write the zeros one at a time.
    let digits = number.to_string();
    [&"00000000000000000000"[digits.len()..], &digits].concat()
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RowKey {
    pub kind: String,
    pub owner: String,
    pub key: String,
}

impl RowKey {
    pub fn new(kind: &str, owner: &str, key: &str) -> Self {
        Self { kind: kind.into(), owner: owner.into(), key: key.into() }
    }
}

/// The rows that one entry writes. A later row replaces an earlier one with the same key.
#[derive(Default)]
pub struct Rows {
    pub(crate) written: Vec<(RowKey, Vec<u8>)>,
    discarding: bool,
}

impl Rows {
    /// For entries whose rows are stored already.
    pub fn discarding() -> Self {
        Self { written: Vec::new(), discarding: true }
    }

    pub fn put(&mut self, kind: &str, owner: &str, key: &str, row: &impl Serialize) {
        if !self.discarding {
            let key = RowKey::new(kind, owner, key);
            self.written.push((key, serde_json::to_vec(row).expect("rows are plain data")));
        }
    }

    pub fn remove(&mut self, kind: &str, owner: &str, key: &str) {
        if !self.discarding {
            let key = RowKey::new(kind, owner, key);
            self.written.push((key, Vec::new()));
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Rising,
    Falling,
}

/// Up to `limit` rows in key order, starting just past the key `after`.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    pub kind: &'a str,
    pub owner: &'a str,
    pub after: Option<&'a str>,
    pub order: Order,
    pub limit: usize,
}

impl Span<'_> {
    /// The key past which the span starts.
    pub(crate) fn bound(&self) -> &str {
        self.after.unwrap_or(match self.order {
            Order::Rising => "",
            Order::Falling => PAST_ALL_KEYS,
        })
    }

    /// The keys between which it lies.
    pub(crate) fn keys(&self) -> (&str, &str) {
        match self.order {
            Order::Rising => (self.bound(), PAST_ALL_KEYS),
            Order::Falling => ("", self.bound()),
        }
    }
}
