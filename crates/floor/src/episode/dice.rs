//! Seeded choices that are the same on every machine and in every version.

use paperfloor_core::{Code, Fault, Problem};

const NO_RANDOMNESS: Problem =
    Code::STORAGE_FAILED.problem("The system gave no random bytes for a seed.", "Give `seed`.");

/// For what nobody may be able to work out.
pub fn secret_seed() -> Result<u64, Fault> {
    getrandom::u64().map_err(|_| NO_RANDOMNESS.at("seed"))
}

pub(super) struct Dice(blake3::OutputReader);

impl Dice {
    /// Dice for different purposes tell nothing of each other.
    pub fn new(purpose: &str, seed: u64, more: &[u8]) -> Self {
        let mut hasher = blake3::Hasher::new_derive_key(purpose);
        Self(hasher.update(&seed.to_le_bytes()).update(more).finalize_xof())
    }

    pub fn any(&mut self) -> u64 {
        let mut bytes = [0; 8];
        self.0.fill(&mut bytes);
        u64::from_le_bytes(bytes)
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        ((u128::from(self.any()) * u128::from(bound)) >> 64) as u64
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last as u64 + 1) as usize);
        }
    }
}
