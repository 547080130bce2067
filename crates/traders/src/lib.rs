//! Bots, and the sims whose predictions they read.
//!
//! Nothing here can reach a market, a file or the network: a bot is shown what is known, and
//! returns an action for the gateway to decide.

pub mod bots;
mod known;
pub mod sims;

pub use known::{Fills, Known, serves};

/// SplitMix64's output for this state: a coin that needs no memory, and is the same everywhere.
pub fn scrambled(state: u64) -> u64 {
    let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
