//! Hash-chained entries, index rows and snapshots, shared safely by many processes.
//!
//! An entry's body is opaque here. A [`Machine`] folds bodies into state and index rows, both of
//! which can be rebuilt from the entries alone.

mod chain;
mod expected;
mod hazard;
mod journal;
mod parking;
mod postgres;
mod reader;
mod rows;
mod shelf;
mod sqlite;
mod tables;
#[cfg(test)]
mod tests;
mod transaction;

pub use chain::{Hash, Head, Stored, broken_at};
pub use hazard::{Hazard, Mishap, Operation};
pub use journal::{Durability, Journal, Machine, Receipt};
pub use reader::Reader;
pub use rows::{Order, Rows, Span, number_key};
pub use shelf::{Lock, Place, Shelf};
pub use transaction::{NewEntry, Transaction};
