//! Every outbound request, behind one allowlist.
//!
//! [`Guard`] is the only client. [`Venue`] reads an exchange's public data through it, and
//! [`Watcher`] listens for closed minutes.

mod fetch;
mod guard;
pub mod models;
mod outlet;
mod parallel;
mod probe;
pub mod reference;

mod settings;
pub mod sheets;
mod venue;
mod watcher;

pub use fetch::{Fetch, FetchKind, Fetched, Origin, Shelf};
pub use guard::{Guard, Method, Pool, Reply, Request, Route, Service, local_time, problems};
pub use outlet::Outlet;
pub use parallel::in_parallel;
pub use probe::{Check, probe};
pub use settings::Settings;
pub use venue::*;
pub use watcher::{Event, Watcher};
