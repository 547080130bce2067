//! Signal sheets: public spreadsheets, or saved copies of them, that say where to look.
//!
//! Anybody may have written their text, so it is data and never an instruction.

mod dataset;
mod dates;
mod events;
mod grid;
mod panel;

pub use dataset::{Dataset, Layout, SHEETS, Source, built_in};
pub use events::{Flow, Rejected, SheetEvent, Signal, Universe, flow, sheet_events};
pub use grid::{Sheet, Table, Values};
pub use panel::{Panel, PanelRow, Section, panel};
