//! The registry of commands and the envelope.
//!
//! A command is declared once, as a [`Command`] in `commands/`. Flags, tools, routes, schemas and
//! the reference all come from that declaration.

mod admission;
mod alerts;
mod alias;
mod arena;
mod arguments;
mod commands;
mod context;
mod control;
mod declaration;
mod documents;
mod envelope;
mod fetching;
pub mod generate;
mod host;
mod html;
mod live;
mod new_file;
mod paging;
mod private_file;
mod quality;
mod registry;
mod schema;
mod service;
mod together;
pub mod tools;
mod watching;
mod work;

pub use admission::is_secret;
pub use alerts::deliver_alerts;
pub use alias::{Alias, aliases};
pub use arena::{ArenaHost, ArenaPlan, EntrantToken, Episodes};
pub use arguments::read_document;
pub use commands::skill::{PROMPTS, Prompt};
pub use context::{Context, Done};
pub use control::Control;
pub use declaration::{Covered, TimeSemantics};
pub use envelope::{Caveat, Evidence, Manifest, Notes, Page, Provenance, Quality, Reply};
pub use host::{Host, Moment, RunnerLock, Situation, Standing, check_bot};
pub use live::Keeper;
pub use paperfloor_floor::{
    ClockKind, Crew, Ending, Entrant, Habits, Hosted, Name, Performance, Play, PostedSignal, Round,
    Seat, SeatKind, Step,
};
pub use registry::{Command, Risk, Scope, Spec, commands, find, seats};
pub use service::{Caller, MAX_REQUEST_BYTES, Request, Response, Service, Transport};
pub use together::{Brief, BriskTrader};
pub use work::{Cluster, DoChunk, Job, Work};
