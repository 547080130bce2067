//! Backtests, sweeps and their statistics.
//!
//! A [`Setup`] becomes a [`Backtest`], which gives a [`Run`] for a plan or for a user's own
//! targets. A [`Sweep`] ranks many plans on one backtest. A [`Verdict`] says how much is luck.

mod equity;
mod figures;
mod grid;
mod run;
pub mod statistics;
mod sweep;
mod tally;
#[cfg(test)]
mod tests;
mod timeline;
mod tracker;
mod verdict;
mod walk;

pub use figures::{BuyAndHold, Figures, RankBy};
pub use grid::{Combinations, Grid, MOST_COMBINATIONS, Sample, Values};
pub use run::{Backtest, Detail, Run, Setup};
pub use sweep::{Ranking, Search, Sweep, Trial, Watcher};
pub use verdict::{Finding, Verdict};
pub use walk::{Fold, OutOfSample, WalkForward};
