//! What calls the registry over time: rosters, and the models and programs that take turns in them.

mod arena;
mod environment;
mod model;
mod player;
mod program;
mod roster;
mod run;
mod scenario;
mod seat;
mod setup;

pub use arena::{ArenaFile, ArenaReport, Estimate, Halt, Means, Progress};
pub use environment::{Door, Environment};
pub use player::{Desk, End, Player, Turn};
pub use roster::Roster;
pub use run::{Report, Run, Stop};
pub use scenario::{Check, Outcome, Played, SHIPPED, Substitute, Suite, junit};
