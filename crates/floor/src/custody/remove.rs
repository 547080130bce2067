//! Taking a floor out of its home.

use std::collections::BTreeSet;

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_data::ContentHash;
use paperfloor_journal::Lock;

use super::{Arrived, JournalEvent};
use crate::{
    Arena, Home, HomeEvent, HomeState, KeptBacktest, Name, Seat, Turn,
    home_state::{check_files, floor_pin, pins_of},
};

const OVERTAKEN: Problem = Code::STORAGE_FAILED.problem(
    "Another call removed or replaced this floor meanwhile, and nothing was changed.",
    "See `floor list`, and send the call again if it still applies.",
);
const OF_AN_ARENA: Problem = Code::FORBIDDEN.problem(
    "This floor is an arena's evidence, so it is neither removed nor replaced.",
    "Restore it under another name, or give each arena a home of its own and delete that.",
);

/// A floor on which no process can act, until this is dropped.
pub struct Held {
    pub name: Name,
    /// The files that it pins, for [`Home::release`] once it is gone.
    pub files: BTreeSet<ContentHash>,
    journal: String,
    /// A journal that is damaged or lost has none.
    lock: Option<Lock>,
}

impl Home {
    /// Call it with no lock held.
    pub fn hold(&self, name: &Name) -> Result<Held, Fault> {
        let journal = self.journal_of(Some(name))?.1;
        let arenas = self.gateway().peek(|_, reader| Arena::all(reader))?;
        if let Some(arena) = arenas.iter().find(|arena| arena.floors().contains(name)) {
            return Err(OF_AN_ARENA.at("floor").with("arena", &arena.name));
        }
        let place = self.shelf().floor(&journal);
        let lock = if place.exists()? { unless_damaged(place.lock())? } else { None };
        let files = self.gateway().peek(|_, reader| pins_of(reader, &floor_pin(name)))?;
        Ok(Held { name: name.clone(), files, journal, lock })
    }

    /// Removes a floor, or puts `successor` in its place. It revokes the tokens of all traders that
    /// are gone, and returns how many.
    pub fn evict(
        &self,
        turn: &mut Turn<HomeState>,
        Held { name, files, journal, lock }: Held,
        successor: Option<&Arrived>,
    ) -> Result<usize, Fault> {
        if !turn.state().floors.contains(&name) || turn.state().journals.of(&name) != journal {
            return Err(OVERTAKEN.at("floor"));
        }
        let is_gone = |seat: &Seat| match seat {
            Seat::Trader { floor, trader } => {
                *floor == name && successor.is_none_or(|it| !it.traders.contains(trader))
            }
            _ => false,
        };
        let tokens = turn.tokens_of(is_gone)?;
        tokens.iter().try_for_each(|token| turn.revoke_token(&token.id).map(drop))?;
        for (seat, last) in KeptBacktest::last_of_traders(turn.reader(), &name)? {
            turn.emit(HomeEvent::BacktestsDisowned { seat, last });
        }
        turn.emit(HomeEvent::Unpinned { by: floor_pin(&name), hashes: files });
        turn.emit(HomeEvent::FloorRemoved(name.clone()));
        turn.note(JournalEvent::Discarded(journal));
        match successor {
            Some(arrived) => self.admit(turn, arrived)?,
            None => turn.choose_new_journal(&name),
        }
        check_files(self.store(), turn.events())?;
        // This commits before the home does. After a crash in between the floor refuses every
        // call, whereas the other order would leave it acknowledging calls that are lost.
        lock.map(|lock| unless_damaged(lock.retire())).transpose()?;
        self.close_floor(&name);
        // They may hold its traders' wallets.
        self.memos().clear();
        Ok(tokens.len())
    }
}

fn unless_damaged<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(fault) if fault.code() == Code::JOURNAL_CORRUPT => Ok(None),
        result => result.map(Some),
    }
}
