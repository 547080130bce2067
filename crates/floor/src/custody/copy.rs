//! Copying a floor from one home into another, while it runs.

use std::collections::BTreeSet;

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_data::ContentHash;
use paperfloor_journal::{Durability, Head, Journal, Stored, broken_at};

use super::{JournalEvent, new_journal};
use crate::{
    Call, ClockKind, Floor, FloorEvent, Home, HomeEvent, HomeState, Mask, Name, Turn,
    floor::FloorJournal, home_state::floor_pin, read_floor_entry, wall_clock,
};

const GIVEN_UP: Problem = Code::STORAGE_FAILED.problem(
    "The copy took so long that `data clean` gave it up, and nothing was changed.",
    "Send the call again.",
);

/// A floor's copy, which is whole and on the disk but not yet the home's.
pub struct Arrived {
    pub name: Name,
    pub head: Head,
    pub files: BTreeSet<ContentHash>,
    pub documents: BTreeSet<ContentHash>,
    pub traders: BTreeSet<Name>,
    pub is_live: bool,
    journal: String,
    mask: Option<Mask>,
}

impl Home {
    /// Visits a floor's whole journal as it stands, and adds every file and document that an entry
    /// names to these.
    pub(crate) fn gather(
        &self,
        floor: &Floor,
        (files, documents): (&mut BTreeSet<ContentHash>, &mut BTreeSet<ContentHash>),
        mut visit: impl FnMut(&Stored) -> Result<(), Fault>,
    ) -> Result<Head, Fault> {
        let reader = floor.gateway().reader()?;
        // A document is kept before its entry, so a list made after the entries lacks none.
        let mut unseen = self.documents().ids()?;
        reader.walk(Head::default(), |stored| {
            let entry = read_floor_entry(stored)?;
            files.extend(entry.events.iter().flat_map(FloorEvent::all_files));
            if !unseen.is_empty() {
                // Arguments, events and replies all name a document by its hash alone.
                let texts = stored.body.split(|&byte| byte == b'"').filter(|text| text.len() == 64);
                let ids = texts.filter_map(|text| str::from_utf8(text).ok()?.parse().ok());
                documents.extend(ids.filter_map(|id| unseen.take(&id)));
            }
            visit(stored)
        })
    }

    /// Copies a floor of `source` here, checking every hash, and hands it to `take`, which may
    /// [`Self::admit`] it. What is not admitted is deleted. Call it with no lock held.
    pub fn receive<R>(
        &self,
        call: &Call,
        (source, floor): (&Home, &Floor),
        name: &Name,
        take: impl FnOnce(Result<&Arrived, Fault>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let journal = new_journal(name);
        self.gateway().beside(call, |turn| {
            turn.note(JournalEvent::Drafted(journal.clone(), wall_clock()));
            Ok(())
        })?;
        let arrived = self.copy(source, floor, name, &journal);
        let taken = take(arrived.as_ref().map_err(Fault::clone));
        // Whatever a failure here leaves behind is for `data clean`.
        self.delete_journals(call, |draft, _| draft == journal).ok();
        self.release(call, arrived.into_iter().flat_map(|it| it.files));
        taken
    }

    fn copy(
        &self,
        source: &Home,
        floor: &Floor,
        name: &Name,
        journal: &str,
    ) -> Result<Arrived, Fault> {
        let mask = source.gateway().peek(|_, reader| Mask::of_floor(reader, floor.name()))?;
        let (mut files, mut documents) = (BTreeSet::new(), BTreeSet::new());
        let target: FloorJournal = Journal::open_or_create(&self.shelf().floor(journal))?;
        let (head, traders, is_live) = target.transact(Durability::Synced, |copy| {
            source.gather(floor, (&mut files, &mut documents), |entry| copy.append_copy(entry))?;
            let state = &copy.state.0;
            let traders = state.traders.keys().cloned().collect();
            Ok((copy.head(), traders, state.charter.clock == ClockKind::Live))
        })?;
        if head.number == 0 {
            return Err(broken_at(1));
        }
        files.iter().try_for_each(|hash| self.store().copy_from(source.store(), *hash))?;
        documents.iter().try_for_each(|id| self.documents().copy_from(&source.documents(), *id))?;
        let (name, journal) = (name.clone(), journal.into());
        Ok(Arrived { name, head, files, documents, traders, is_live, journal, mask })
    }

    /// Makes the copy a floor of this home.
    pub fn admit(&self, turn: &mut Turn<HomeState>, arrived: &Arrived) -> Result<(), Fault> {
        let name = &arrived.name;
        turn.state().check_free(name)?;
        if !turn.state().journals.drafts.contains_key(&arrived.journal) {
            return Err(GIVEN_UP.into());
        }
        turn.note(JournalEvent::Chosen(name.clone(), arrived.journal.clone()));
        turn.emit(HomeEvent::FloorCreated(name.clone()));
        turn.emit(HomeEvent::Pinned { by: floor_pin(name), hashes: arrived.files.clone() });
        if arrived.is_live {
            turn.emit(HomeEvent::FloorIsLive(name.clone()));
        }
        if let Some(mask) = &arrived.mask {
            turn.emit(HomeEvent::Masked(name.clone(), mask.clone().into()));
        }
        Ok(())
    }

    /// Copies a floor of `source` here, under a name that is free.
    pub fn adopt(&self, command: &str, from: (&Home, &Floor), name: &Name) -> Result<Head, Fault> {
        let call = Call::founding(command);
        self.gateway().peek(|state, _| state.check_free(name))?;
        self.receive(&call, from, name, |arrived| {
            let arrived = arrived?;
            self.gateway().beside(&call, |turn| self.admit(turn, arrived)).map(|()| arrived.head)
        })
    }
}
