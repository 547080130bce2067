//! Where a home keeps its journals: in its own folder, or on a PostgreSQL server.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use paperfloor_core::{Code, Fault, Problem};
use serde::{Deserialize, Serialize};

use crate::{
    Durability, Hazard, Reader,
    hazard::Exposed,
    parking::Parking,
    postgres::{Address, Postgres, Server},
    sqlite::Sqlite,
    tables::{Parcels, Tables},
};

const HOME_FILE: &str = "home.db";
const FLOORS: &str = "floors";
const SERVER_FILE: &str = "journal.json";
const CHOICE_LOCK: &str = "journal.lock";

const NO_ACCESS: Problem = Code::STORAGE_FAILED.problem(
    "A journal's file could not be read or changed.",
    "Check the home's free space and permissions, then send the call again.",
);
const ON_SQLITE: Problem = Code::USAGE.problem(
    "This home keeps its journals in its own folder.",
    "Give `--journal` a new `--home`, and bring floors there with `floor move`.",
);
const ELSEWHERE: Problem = Code::USAGE.problem(
    "This home keeps its journals in another database.",
    "Leave out `--journal`. If the server has moved, stop the home's processes and change `url` in \
     its journal.json.",
);

/// A folder belongs to one back end for life: two sets of journals over one data store would each
/// delete files that the other pins.
#[derive(Clone)]
pub struct Shelf {
    folder: PathBuf,
    pub(crate) server: Option<Arc<Server>>,
    hazard: Option<Hazard>,
}

/// What a folder remembers of its server.
#[derive(Serialize, Deserialize)]
struct Remembered {
    /// Keeps apart the homes that share a database.
    home_id: String,
    /// Without its password.
    url: String,
}

impl Shelf {
    /// The journals of the home in `folder`. `url` puts a new home's on that server, and may give
    /// an old home's login.
    pub fn open(folder: &Path, url: Option<&str>) -> Result<Self, Fault> {
        let given = url.map(Address::parse).transpose()?;
        if !Self::is_in(folder) {
            choose(folder, url)?;
        }
        let server = match (read(&folder.join(SERVER_FILE))?, given) {
            (None, None) => None,
            (None, Some(_)) => return Err(ON_SQLITE.at("journal")),
            (Some(Remembered { home_id, url }), given) => {
                let own = Address::parse(&url)?;
                // A copy of the database would open too, and the two would then drift apart.
                if given.as_ref().is_some_and(|given| !given.is_same_database(&own)) {
                    return Err(ELSEWHERE.at("journal").with("journal", url));
                }
                let server = Server::connect(given.unwrap_or(own), home_id)?;
                // The wrong database must not pass for an empty home.
                Postgres::open(&server, HOME_FILE, false)?;
                Some(server)
            }
        };
        Ok(Self { folder: folder.into(), server, hazard: None })
    }

    /// Whether the folder holds journals, or says where they are.
    pub fn is_in(folder: &Path) -> bool {
        [HOME_FILE, SERVER_FILE].iter().any(|name| folder.join(name).exists())
    }

    /// The same journals, behind simulated faults.
    pub fn exposed_to(&self, hazard: Hazard) -> Self {
        Self { hazard: Some(hazard), ..self.clone() }
    }

    /// Copies the journals of a home on SQLite that nobody has open.
    pub fn copy_files(from: &Path, to: &Path) -> io::Result<()> {
        // Unlike `fs::copy`, this does not make a read-only file's copy read-only.
        let copy = |name: &Path| {
            io::copy(&mut fs::File::open(from.join(name))?, &mut fs::File::create(to.join(name))?)
        };
        copy(HOME_FILE.as_ref())?;
        let log = PathBuf::from(format!("{HOME_FILE}-wal"));
        from.join(&log).exists().then(|| copy(&log)).transpose()?;
        fs::create_dir(to.join(FLOORS))?;
        fs::read_dir(from.join(FLOORS))?
            .try_for_each(|file| copy(&Path::new(FLOORS).join(file?.file_name())).map(drop))
    }

    pub fn home(&self) -> Place {
        Place { shelf: self.clone(), name: HOME_FILE.into() }
    }

    /// By the journal's name, which its home knows and which is not always the floor's.
    pub fn floor(&self, name: &str) -> Place {
        Place { shelf: self.clone(), name: format!("{FLOORS}/{name}.db") }
    }

    /// The server's address, which may be shown.
    pub fn server_url(&self) -> Option<String> {
        self.server.as_ref().map(|server| server.address.without_password())
    }

    /// The server's address with any password, for a process that this one starts.
    pub fn secret_url(&self) -> Option<&str> {
        self.server.as_ref().map(|server| server.address.with_password())
    }
}

/// Where one journal is, or would be.
#[derive(Clone)]
pub struct Place {
    shelf: Shelf,
    name: String,
}

impl Place {
    pub fn exists(&self) -> Result<bool, Fault> {
        match &self.shelf.server {
            Some(server) => Postgres::exists(server, &self.name),
            None => self.path().try_exists().map_err(no_access),
        }
    }

    /// Deletes a journal, if it is there.
    pub fn remove(&self) -> Result<(), Fault> {
        match &self.shelf.server {
            Some(server) => Postgres::remove(server, &self.name),
            None => ["", "-wal", "-shm"].into_iter().try_for_each(|ending| {
                match fs::remove_file(self.shelf.folder.join(format!("{}{ending}", self.name))) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => Err(no_access(error)),
                    _ => Ok(()),
                }
            }),
        }
    }

    /// Waits for the journal's lock, and reads nothing, so that a broken chain is no obstacle.
    pub fn lock(&self) -> Result<Lock, Fault> {
        let tables = self.connect(false)?.0;
        tables.set_durability(Durability::Synced)?;
        tables.begin_writing().map(|()| Lock(tables))
    }

    pub(crate) fn connect(&self, create: bool) -> Result<Reader, Fault> {
        let tables: Box<dyn Parcels> = match &self.shelf.server {
            Some(server) => Box::new(Postgres::open(server, &self.name, create)?),
            None => Box::new(Sqlite::open(&self.path(), create)?),
        };
        let tables: Box<dyn Parcels> = match &self.shelf.hazard {
            Some(hazard) => Box::new(Exposed::new(tables, hazard.clone())),
            None => tables,
        };
        Ok(Reader(Box::new(Parking::new(tables))))
    }

    fn path(&self) -> PathBuf {
        self.shelf.folder.join(&self.name)
    }
}

/// Shuts out every writer until it is dropped.
pub struct Lock(Box<dyn Tables>);

impl Lock {
    /// From now on the journal refuses every call, also in processes that have it open.
    pub fn retire(self) -> Result<(), Fault> {
        self.0.retire().and_then(|()| self.0.commit())
    }
}

/// Gives a new home its back end. Of two processes that come at once, the first decides.
fn choose(folder: &Path, url: Option<&str>) -> Result<(), Fault> {
    let on_server = |url| -> Result<Remembered, Fault> {
        let address = Address::parse(url)?;
        let home_id = format!("{:016x}", getrandom::u64().expect("the system has entropy"));
        let url = address.without_password();
        Postgres::open(&Server::connect(address, home_id.clone())?, HOME_FILE, true)?;
        Ok(Remembered { home_id, url })
    };
    let remembered = url.map(on_server).transpose()?;
    let record = || {
        let lock = fs::File::create(folder.join(CHOICE_LOCK))?;
        lock.lock()?;
        match remembered {
            _ if Shelf::is_in(folder) => {}
            Some(remembered) => remember(&folder.join(SERVER_FILE), &remembered)?,
            // Closing the file under its own name would drop the locks of a thread that has it open.
            None => {
                let draft = folder.join(format!("{HOME_FILE}.new"));
                fs::write(&draft, "")?;
                fs::rename(draft, folder.join(HOME_FILE))?;
            }
        }
        // Whoever still waits for it will find the choice made.
        fs::remove_file(folder.join(CHOICE_LOCK)).ok();
        Ok(())
    };
    record().map_err(no_access)
}

fn read(file: &Path) -> Result<Option<Remembered>, Fault> {
    match fs::read(file) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)).map_err(no_access),
    }
}

fn remember(file: &Path, remembered: &Remembered) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().expect("it is in a folder"))?;
    serde_json::to_writer_pretty(&mut draft, remembered)?;
    draft.as_file().sync_all()?;
    Ok(draft.persist(file).map(drop)?)
}

fn no_access(error: io::Error) -> Fault {
    NO_ACCESS.with("cause", error.kind().to_string())
}
