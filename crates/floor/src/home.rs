//! A home: the data store, the floors, and a journal for all that belongs to no floor.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use paperfloor_core::{Code, Fault, Problem, nearest};
use paperfloor_data::{Catalog, ContentHash, Store};
use paperfloor_feeds::{Guard, Settings};
use paperfloor_journal::{Journal, Shelf};
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{
    Call, Floor, Gateway, HomeEvent, HomeState, Memos, Name, Seat, Token, Turn, format,
    home_state::{HOME_JOURNAL, NAME_TAKEN, check_files},
};

/// Past this, opening a floor closes an idle one: an arena has more than a process may keep open.
const MOST_OPEN_FLOORS: usize = 48;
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

pub struct Home {
    folder: PathBuf,
    shelf: Shelf,
    store: Store,
    memos: Memos,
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
        let (memos, guard) = (Memos::new(folder.join("cache")), OnceLock::new());
        Ok(Self { store, memos, gateway, guard, floors: Mutex::default(), folder, shelf })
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

    pub fn memos(&self) -> &Memos {
        &self.memos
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
        self.gateway.peek(|state, _| Ok(state.catalog().clone()))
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
            if floor.is_retired() {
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
