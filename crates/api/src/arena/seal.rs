//! Keeping viewers, and the page's agent, off the floors that an arena seals.

use std::sync::Arc;

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_floor::{Arena, Floor, Name, Seat};

use crate::Context;

const SEALED: Problem = Code::FORBIDDEN.problem(
    "This floor would unmask an arena's episode, or show one that somebody has yet to play.",
    "Only the operator reads a probe's floors. The others open once all have played them.",
);

impl Context<'_> {
    /// The named floor or, with no name, the only one, if this seat may read it.
    pub fn open_floor(&self, name: Option<&Name>) -> Result<Arc<Floor>, Fault> {
        let floor = self.home.floor(name)?;
        if self.is_sealed(floor.name())? { Err(SEALED.at("floor")) } else { Ok(floor) }
    }

    /// A trader is bound to its own floor, so only those who oversee all of them need asking.
    pub fn is_sealed(&self, floor: &Name) -> Result<bool, Fault> {
        match self.seat() {
            Seat::Operator | Seat::Trader { .. } => Ok(false),
            _ => self.home.gateway().peek(|_, reader| Arena::seals_floor(reader, floor)),
        }
    }
}
