//! A home: the data store, the floors, and a journal for all that belongs to no floor.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use paperfloor_core::{Code, Fault, Problem, Time, nearest};
use paperfloor_data::{Catalog, ContentHash, SeriesInfo, SeriesKey, Store};
use paperfloor_facts::FactFiles;
use paperfloor_feeds::{Guard, Settings, sheets::Dataset};
use paperfloor_journal::{Journal, Order, Reader, Rows, Shelf, Span};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::{
    Call, Floor, Gateway, KeptBacktest, Name, Seat, State, Token, Turn,
    custody::{JournalEvent, Journals},
    format,
};

const HOME_JOURNAL: &str = "home";
const PINS: &str = "pin";
/// Past this, opening a floor closes an idle one: an arena has more than a process may keep open.
const MOST_OPEN_FLOORS: usize = 48;
/// The same pins, under whoever holds them.
const PINS_HELD: &str = "pin_held";
pub(crate) const SCRATCH: &str = ".paperfloor-scratch-";

const NO_FOLDER: Problem = Code::STORAGE_FAILED.problem(
    "The home folder could not be made or changed.",
    "Choose a folder that you may write to, with --home or PAPERFLOOR_HOME.",
);
const JOURNAL_LOST: Problem = Code::JOURNAL_CORRUPT.problem(
    "This home has lost its home.db, or the journal.json that names its database.",
    "Put that file back from a copy of the home, or choose another home with --home.",
);
const NO_FLOOR: Problem = Code::NOT_FOUND
    .problem("There is no floor yet.", "Make one with `init`, or with `floor create`.");
const UNKNOWN_FLOOR: Problem =
    Code::NOT_FOUND.problem("There is no floor of this name.", "See `floor list`.");
const WHICH_FLOOR: Problem =
    Code::INVALID_ARGUMENT.problem("There are several floors.", "Name one with `floor`.");
const NAME_TAKEN: Problem = Code::ALREADY_EXISTS
    .problem("This name is taken. A floor's law and data never change.", "Choose another name.");
const FILE_GONE: Problem = Code::STORAGE_FAILED.problem(
    "A data file that this call needs was deleted meanwhile, and nothing was changed.",
    "Send the call again. If that fails too, import or fetch the data again.",
);

#[derive(Default, Serialize, Deserialize)]
pub struct HomeState {
    pub catalog: Arc<Catalog>,
    pub facts: FactFiles,
    pub floors: BTreeSet<Name>,
    pub live_floors: BTreeSet<Name>,
    /// The signal sheets that the operator has registered.
    pub sheets: BTreeMap<String, Dataset>,
    pub(crate) tokens_created: u64,
    pub(crate) journals: Journals,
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
                Arc::make_mut(&mut self.catalog).insert(SeriesInfo::clone(series));
            }
            HomeEvent::SeriesRemoved(key) => {
                Arc::make_mut(&mut self.catalog).remove(key);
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
        let listed = self.state().catalog.iter().any(|series| series.hash == hash)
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

pub struct Home {
    folder: PathBuf,
    shelf: Shelf,
    store: Store,
    guard: OnceLock<Guard>,
    gateway: Gateway<HomeState>,
    floors: Mutex<BTreeMap<Name, Arc<Floor>>>,
}

impl Home {
    /// Opens a home, making it where there is none. `server` is the URL of a PostgreSQL database
    /// for its journals.
    pub fn open(folder: &Path, server: Option<&str>) -> Result<Self, Fault> {
        let folder = std::path::absolute(folder).map_err(no_folder)?;
        let is_marked = format::check(&folder)?;
        // As an empty home, it would take every data file for an orphan.
        if is_marked && !Shelf::is_in(&folder) {
            return Err(JOURNAL_LOST.into());
        }
        create_private_folder(&folder).map_err(no_folder)?;
        let home = Self::on(&folder, Shelf::open(&folder, server)?)?;
        create_private_folder(&folder.join("floors")).map_err(no_folder)?;
        if is_marked { Ok(home) } else { format::mark(&folder).map(|()| home) }
    }

    /// The home whose files are in `folder` and whose journals are on `shelf`.
    pub fn on(folder: &Path, shelf: Shelf) -> Result<Self, Fault> {
        let (folder, journal) = (folder.to_owned(), Journal::open_or_create(&shelf.home())?);
        let mut gateway = Gateway::new(HOME_JOURNAL.parse().expect("a valid name"), journal);
        let store = Store::new(folder.join("data"));
        let files = store.clone();
        gateway.check = Some(Box::new(move |events| check_files(&files, events)));
        Ok(Self { store, gateway, guard: OnceLock::new(), floors: Mutex::default(), folder, shelf })
    }

    /// An absolute path.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A folder that goes when it is dropped or, after a crash, with `data clean`.
    pub(crate) fn scratch(&self) -> Result<TempDir, Fault> {
        TempDir::with_prefix_in(SCRATCH, &self.folder).map_err(no_folder)
    }

    pub fn shelf(&self) -> &Shelf {
        &self.shelf
    }

    /// What another process needs in its environment to open this home.
    pub fn variables(&self) -> [(&str, &OsStr); 2] {
        let server = self.shelf.secret_url().unwrap_or_default();
        [("PAPERFLOOR_HOME", self.folder.as_ref()), ("PAPERFLOOR_JOURNAL", server.as_ref())]
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The one outbound client, with the environment's settings unless it was given others.
    pub fn guard(&self) -> Result<&Guard, Fault> {
        match self.guard.get() {
            Some(guard) => Ok(guard),
            None => Settings::from_env().map(|settings| self.guard_with(settings)),
        }
    }

    /// Gives the client its settings. Only the first use counts.
    pub fn guard_with(&self, settings: Settings) -> &Guard {
        self.guard.get_or_init(|| Guard::new(settings, self.folder.join("feeds")))
    }

    pub fn gateway(&self) -> &Gateway<HomeState> {
        &self.gateway
    }

    pub fn catalog(&self) -> Result<Arc<Catalog>, Fault> {
        self.gateway.peek(|state, _| Ok(state.catalog.clone()))
    }

    /// Deletes those of these files that no series and no pin needs. It comes after the commit that
    /// let them go, and a failure only leaves a file behind.
    pub fn release(&self, call: &Call, hashes: impl IntoIterator<Item = ContentHash>) {
        let delete = |turn: &mut Turn<HomeState>| {
            for hash in hashes {
                if !turn.needs(hash)? {
                    self.store.remove(hash)?;
                }
            }
            Ok(())
        };
        self.gateway.beside(call, delete).ok();
    }

    pub fn seat_of(&self, token: &str) -> Result<Seat, Fault> {
        self.gateway.peek(|_, reader| Token::seat_of(reader, token))
    }

    /// The seat of each token, in one look.
    pub fn seats_of<'a>(
        &self,
        tokens: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<Result<Seat, Fault>>, Fault> {
        self.gateway.peek(|_, it| Ok(tokens.map(|token| Token::seat_of(it, token)).collect()))
    }

    pub fn floor_names(&self) -> Result<Vec<Name>, Fault> {
        self.gateway.peek(|state, _| Ok(state.floors.iter().cloned().collect()))
    }

    pub fn live_floor_names(&self) -> Result<Vec<Name>, Fault> {
        self.gateway.peek(|state, _| Ok(state.live_floors.iter().cloned().collect()))
    }

    /// The named floor or, with no name, the only one.
    pub fn floor(&self, name: Option<&Name>) -> Result<Arc<Floor>, Fault> {
        let opened = |name: &Name| {
            let floor = self.floors.lock().get(name).cloned()?;
            if floor.gateway().journal.is_retired() {
                self.close_floor(name);
                return None;
            }
            Some(floor)
        };
        if let Some(floor) = name.and_then(opened) {
            return Ok(floor);
        }
        let (name, journal) = &self.journal_of(name)?;
        if let Some(floor) = opened(name) {
            return Ok(floor);
        }
        let floor = self.floor_on(name, Journal::open(&self.shelf.floor(journal))?);
        let mut floors = self.floors.lock();
        let is_full = floors.len() >= MOST_OPEN_FLOORS;
        let closed = floors.extract_if(.., |_, it| is_full && Arc::strong_count(it) == 1).next();
        let floor = floors.entry(name.clone()).or_insert(Arc::new(floor)).clone();
        drop((floors, closed));
        Ok(floor)
    }

    /// The name of that floor, and of its journal.
    pub(crate) fn journal_of(&self, name: Option<&Name>) -> Result<(Name, String), Fault> {
        self.gateway.peek(|HomeState { floors, journals, .. }, _| {
            let name = match (name, floors.first()) {
                (Some(name), _) if floors.contains(name) => name,
                (None, Some(only)) if floors.len() == 1 => only,
                (_, None) => return Err(NO_FLOOR.at("floor")),
                (None, _) => {
                    let names = Vec::from_iter(floors);
                    return Err(WHICH_FLOOR.at("floor").with("floors", some_of(&names)));
                }
                (Some(name), _) => {
                    let meant = nearest(name.as_str(), floors.iter().map(Name::as_str));
                    return Err(UNKNOWN_FLOOR.at("floor").with("nearest", meant));
                }
            };
            Ok((name.clone(), journals.of(name)))
        })
    }

    pub(crate) fn close_floor(&self, name: &Name) {
        let closed = self.floors.lock().remove(name);
        drop(closed);
    }

    /// Claims the name, and returns the floor with an empty journal for its first entry.
    pub fn create_floor(&self, turn: &mut Turn<HomeState>, name: &Name) -> Result<Floor, Fault> {
        turn.state().check_free(name)?;
        let place = self.shelf.floor(&turn.state().journals.of(name));
        if place.exists()? {
            // A creation that died before the home recorded it leaves one entry at most.
            if self.floor_on(name, Journal::open(&place)?).gateway().reader()?.entry(2)?.is_some() {
                return Err(NAME_TAKEN.at("floor"));
            }
            place.remove()?;
        }
        turn.emit(HomeEvent::FloorCreated(name.clone()));
        Ok(self.floor_on(name, Journal::open_or_create(&place)?))
    }

    fn floor_on(&self, name: &Name, journal: crate::floor::FloorJournal) -> Floor {
        Floor::new(Gateway::new(name.clone(), journal), self.store.clone())
    }
}

/// Enough of a list to help in an error.
pub(crate) fn some_of<T>(all: &[T]) -> &[T] {
    &all[..all.len().min(20)]
}

/// Whoever can read a home can read its future bars, so a new one is its owner's alone.
fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

pub(crate) fn no_folder(error: io::Error) -> Fault {
    NO_FOLDER.with("cause", error.kind().to_string())
}
