//! Point-in-time reference data.
//!
//! A fact has a key (a topic, the time that it is about, and an item), the time at which it became
//! known, a value and an origin. Readers turn files into a [`Batch`], a [`FactFiles`] keeps batches in
//! immutable files, and [`Facts`] reads them as they were known at one time.

pub mod actions;
mod basis;
mod batch;
mod day;
mod decimal;
pub mod entity;
pub mod etf;
mod facts;
mod files;
pub mod filing;
pub mod greeks;
pub mod macros;
pub mod option;
mod origin;
mod read;
pub mod security;
mod segment;
mod topic;

pub use batch::Batch;
pub use day::{Day, KnownAt};
pub use decimal::Decimal;
pub use facts::{Cited, Cursor, Fact, Facts, Span};
pub use files::{FactFiles, Stocked};
pub use origin::{Origin, Provider};
pub use read::{Reader, Told, cik_in_tickers};
pub use topic::{Family, Subject};
