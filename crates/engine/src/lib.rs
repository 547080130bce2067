//! The scanner and the only loop over bars.

mod advance;
mod cursor;
mod driver;
mod observer;
mod scan;
mod soonest;

pub use advance::{Engine, Pace};
pub use driver::{Changed, Driver, NoDriver, Turn};
pub use observer::Observer;
pub use paperfloor_core::MarketData;
pub use soonest::Soonest;
