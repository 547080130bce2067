//! What a home's journal records: its series, floors and tokens, and who needs which file.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use paperfloor_core::{Code, Fault, Lazy, Problem, Time};
use paperfloor_data::{Catalog, ContentHash, SeriesInfo, SeriesKey, Store};
use paperfloor_facts::FactFiles;
use paperfloor_feeds::sheets::Dataset;
use paperfloor_journal::{Order, Reader, Rows, Span};
use serde::{Deserialize, Serialize};

use crate::{
    KeptBacktest, Name, Seat, State, Token, Turn,
    custody::{JournalEvent, Journals},
};

pub(crate) const HOME_JOURNAL: &str = "home";
const PINS: &str = "pin";
/// The same pins, under whoever holds them.
const PINS_HELD: &str = "pin_held";

pub(crate) const NAME_TAKEN: Problem = Code::ALREADY_EXISTS
    .problem("This name is taken. A floor's law and data never change.", "Choose another name.");
const FILE_GONE: Problem = Code::STORAGE_FAILED.problem(
    "A data file that this call needs was deleted meanwhile, and nothing was changed.",
    "Send the call again. If that fails too, import or fetch the data again.",
);

#[derive(Default, Serialize, Deserialize)]
pub struct HomeState {
    catalog: Lazy<Arc<Catalog>>,
    pub facts: FactFiles,
    pub floors: BTreeSet<Name>,
    pub live_floors: BTreeSet<Name>,
    /// The signal sheets that the operator has registered.
    pub sheets: BTreeMap<String, Dataset>,
    pub(crate) tokens_created: u64,
    pub(crate) journals: Journals,
}

impl HomeState {
    pub fn catalog(&self) -> &Arc<Catalog> {
        self.catalog.get()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HomeEvent {
    SeriesStored(Box<SeriesInfo>),
    SeriesRemoved(SeriesKey),
    FactsStored(FactFiles),
    /// `by`, such as `floor main`, needs these files for as long as it exists.
    Pinned {
        by: String,
        hashes: BTreeSet<ContentHash>,
    },
    FloorCreated(Name),
    SheetRegistered(String, Dataset),
    BacktestKept(Box<KeptBacktest>),
    FloorIsLive(Name),
    Masked(Name, Box<crate::Mask>),
    Arena(crate::ArenaEvent),
    TokenCreated(Token),
    TokenRevoked(Token),
    Unpinned {
        by: String,
        hashes: BTreeSet<ContentHash>,
    },
    FloorRemoved(Name),
    /// This seat's runs up to `last` were made on a floor that is gone.
    BacktestsDisowned {
        seat: Seat,
        last: u64,
    },
    Journal(JournalEvent),
}

impl State for HomeState {
    type Action = ();
    type Event = HomeEvent;

    fn apply(&mut self, event: &HomeEvent, entry: u64, rows: &mut Rows) {
        match event {
            HomeEvent::SeriesStored(series) => {
                Arc::make_mut(self.catalog.get_mut()).insert(SeriesInfo::clone(series));
            }
            HomeEvent::SeriesRemoved(key) => {
                Arc::make_mut(self.catalog.get_mut()).remove(key);
            }
            HomeEvent::FactsStored(files) => self.facts = files.clone(),
            HomeEvent::Pinned { by, hashes } => {
                for hash in hashes {
                    rows.put(PINS, &hash.to_string(), by, &());
                    rows.put(PINS_HELD, by, &hash.to_string(), hash);
                }
            }
            HomeEvent::SheetRegistered(key, dataset) => {
                self.sheets.insert(key.clone(), dataset.clone());
            }
            HomeEvent::FloorCreated(floor) => {
                self.floors.insert(floor.clone());
            }
            HomeEvent::BacktestKept(kept) => kept.index(entry, rows),
            HomeEvent::FloorIsLive(floor) => {
                self.live_floors.insert(floor.clone());
            }
            HomeEvent::Masked(floor, mask) => mask.index(floor, rows),
            HomeEvent::Arena(event) => event.index(rows),
            HomeEvent::TokenCreated(token) => {
                self.tokens_created += 1;
                token.index(rows);
            }
            HomeEvent::TokenRevoked(token) => token.index(rows),
            HomeEvent::Unpinned { by, hashes } => {
                for hash in hashes.iter().map(ContentHash::to_string) {
                    rows.remove(PINS, &hash, by);
                    rows.remove(PINS_HELD, by, &hash);
                }
            }
            HomeEvent::FloorRemoved(floor) => {
                self.floors.remove(floor);
                self.live_floors.remove(floor);
                crate::Mask::remove(floor, rows);
            }
            HomeEvent::BacktestsDisowned { seat, last } => KeptBacktest::disown(seat, *last, rows),
            HomeEvent::Journal(event) => self.journals.apply(event),
        }
    }

    fn clock(&self) -> Option<Time> {
        None
    }
}

impl HomeState {
    pub(crate) fn check_free(&self, name: &Name) -> Result<(), Fault> {
        let is_taken = self.floors.contains(name) || name.as_str() == HOME_JOURNAL;
        if is_taken { Err(NAME_TAKEN.at("floor")) } else { Ok(()) }
    }
}

impl Turn<'_, HomeState> {
    /// Whether the file must stay.
    pub(crate) fn needs(&self, hash: ContentHash) -> Result<bool, Fault> {
        let listed = self.state().catalog().iter().any(|series| series.hash == hash)
            || self.state().facts.hashes().contains(&hash);
        Ok(listed || !pinned_by(self.reader(), hash, 1)?.is_empty())
    }
}

/// Files are written outside the home's lock and deleted under it, so it is under the lock that a
/// call must find the ones that it records.
pub(crate) fn check_files(store: &Store, events: &[HomeEvent]) -> Result<(), Fault> {
    let named = |event: &HomeEvent| match event {
        HomeEvent::SeriesStored(series) => vec![series.hash],
        HomeEvent::Pinned { hashes, .. } => hashes.iter().copied().collect(),
        _ => Vec::new(),
    };
    let gone = events.iter().flat_map(named).find(|hash| !store.path(*hash).exists());
    gone.map_or(Ok(()), |hash| Err(FILE_GONE.with("hash", hash)))
}

pub(crate) fn floor_pin(floor: &Name) -> String {
    format!("floor {floor}")
}

pub(crate) fn pins_of(reader: &Reader, by: &str) -> Result<BTreeSet<ContentHash>, Fault> {
    crate::arena::all_rows(reader, PINS_HELD, by).map(BTreeSet::from_iter)
}

/// Up to `limit` of the floors and runs that need this file.
pub fn pinned_by(reader: &Reader, hash: ContentHash, limit: usize) -> Result<Vec<String>, Fault> {
    let owner = hash.to_string();
    let span = Span { kind: PINS, owner: &owner, after: None, order: Order::Rising, limit };
    Ok(reader.rows::<()>(span)?.into_iter().map(|(by, ())| by).collect())
}
