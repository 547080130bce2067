//! Immutable column files, named by the hash of their bytes and read through a memory map.
//!
//! A file is a 64-byte header and then its columns, little-endian. Bars hold volume (where they
//! have any), time, open, high, low and close; all else is whole rows.

use std::{
    collections::VecDeque,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    marker::PhantomData,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
    time::SystemTime,
};

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice};
use memmap2::Mmap;
use paperfloor_core::{
    Bars, Code, Fault, FundingEvent, Interval, Kind, Problem, Quantity, Time, VenueRow,
};
use parking_lot::Mutex;
use tempfile::NamedTempFile;

use crate::{ContentHash, Reading};

const _: () = assert!(cfg!(target_endian = "little"), "columns are mapped as little-endian");

const MAGIC: [u8; 8] = *b"PFCOLUMN";
const VERSION: u32 = 1;

const DATA_MISSING: Problem = Code::new("data_missing", Kind::NotFound).problem(
    "A stored data file is missing from the home.",
    "Import or fetch the same data again, or restore the home's data folder from a backup.",
);
pub const DATA_CORRUPT: Problem = Code::new("data_corrupt", Kind::Failure).problem(
    "A stored data file is cut short or has been changed.",
    "Import or fetch the same data again, or restore the home's data folder from a backup.",
);
pub const NEWER_FORMAT: Problem = Code::new("format_too_new", Kind::Refusal)
    .problem("A stored data file was written by a newer Paperfloor.", "Upgrade Paperfloor.");
const STORE_FAILED: Problem = Code::STORAGE_FAILED.problem(
    "The data store could not be read or written.",
    "Check that the home's disk has room and that you may write there.",
);

#[derive(Clone, Copy)]
enum Layout {
    Bars = 1,
    BarsWithVolume = 2,
    Funding = 3,
    Readings = 4,
    Venue = 5,
    /// Bytes whose layout is the facts crate's.
    Facts = 9,
}

impl Layout {
    fn row_bytes(self) -> usize {
        match self {
            Self::Bars => 5 * size_of::<Time>(),
            Self::BarsWithVolume => Self::Bars.row_bytes() + size_of::<Quantity>(),
            Self::Funding => size_of::<FundingEvent>(),
            Self::Readings => size_of::<Reading>(),
            Self::Venue => size_of::<VenueRow>(),
            Self::Facts => 1,
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u32,
    layout: u32,
    rows: u64,
    interval_millis: i64,
    unused: [u8; 32],
}

impl Header {
    fn new(layout: Layout, rows: usize, interval: Option<Interval>) -> Self {
        Self {
            magic: MAGIC,
            version: VERSION,
            layout: layout as u32,
            rows: rows as u64,
            interval_millis: interval.map_or(0, Interval::millis),
            unused: [0; 32],
        }
    }
}

/// A folder of column files. Any number of processes may share it.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
    /// The files mapped last, oldest first. Mapping a large file's pages again for every call
    /// would cost a tenth of a backtest.
    recent: Arc<Mutex<VecDeque<Mapping>>>,
}

#[derive(Debug)]
struct Mapping {
    hash: ContentHash,
    /// The file's length and time, which tell when it was replaced.
    stamp: (u64, Option<SystemTime>),
    map: Arc<Mmap>,
}

/// Few, since a mapped file keeps its room on the disk when another process removes it.
const MOST_RECENT: usize = 32;

impl Store {
    /// The folder is made by the first write.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), recent: Arc::default() }
    }

    pub fn path(&self, hash: ContentHash) -> PathBuf {
        self.folder.join(format!("{hash}.col"))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The hash whose file this is, if any.
    pub fn hash_at(&self, path: &Path) -> Option<ContentHash> {
        path.file_stem()?.to_str()?.parse().ok().filter(|hash| self.path(*hash) == path)
    }

    /// Copies a sound file, unless there is a sound one here.
    pub fn copy_from(&self, source: &Self, hash: ContentHash) -> Result<(), Fault> {
        if self.verify(hash).is_err() {
            source.verify(hash)?;
            self.put_bytes(&source.bytes(hash)?)?;
            source.forget(hash);
        }
        Ok(())
    }

    pub fn put_bars(&self, bars: Bars) -> Result<ContentHash, Fault> {
        let layout = if bars.volume.is_some() { Layout::BarsWithVolume } else { Layout::Bars };
        self.put(&[
            bytes_of(&Header::new(layout, bars.len(), Some(bars.interval))),
            // Volume comes first because it needs the widest alignment.
            cast_slice(bars.volume.unwrap_or_default()),
            cast_slice(bars.time),
            cast_slice(bars.open),
            cast_slice(bars.high),
            cast_slice(bars.low),
            cast_slice(bars.close),
        ])
    }

    pub fn put_funding(&self, events: &[FundingEvent]) -> Result<ContentHash, Fault> {
        self.put(&[bytes_of(&Header::new(Layout::Funding, events.len(), None)), cast_slice(events)])
    }

    pub fn put_readings(&self, rows: &[Reading]) -> Result<ContentHash, Fault> {
        self.put(&[bytes_of(&Header::new(Layout::Readings, rows.len(), None)), cast_slice(rows)])
    }

    pub fn put_venue_rows(&self, rows: &[VenueRow]) -> Result<ContentHash, Fault> {
        self.put(&[bytes_of(&Header::new(Layout::Venue, rows.len(), None)), cast_slice(rows)])
    }

    pub fn put_facts(&self, parts: &[&[u8]]) -> Result<ContentHash, Fault> {
        let header = Header::new(Layout::Facts, parts.iter().map(|part| part.len()).sum(), None);
        self.put(&[&[bytes_of(&header)], parts].concat())
    }

    pub fn facts(&self, hash: ContentHash) -> Result<StoredRows<u8>, Fault> {
        Ok(StoredRows { map: self.open(hash, &[Layout::Facts])?.0, row: PhantomData })
    }

    /// Opens in constant time: only the header is read.
    pub fn bars(&self, hash: ContentHash) -> Result<StoredBars, Fault> {
        let (map, header) = self.open(hash, &[Layout::Bars, Layout::BarsWithVolume])?;
        let interval = Interval::from_millis(header.interval_millis);
        let interval = interval.ok_or_else(|| DATA_CORRUPT.with("hash", hash))?;
        let has_volume = header.layout == Layout::BarsWithVolume as u32;
        Ok(StoredBars { map, rows: header.rows as usize, interval, has_volume })
    }

    pub fn funding(&self, hash: ContentHash) -> Result<StoredFunding, Fault> {
        Ok(StoredRows { map: self.open(hash, &[Layout::Funding])?.0, row: PhantomData })
    }

    pub fn readings(&self, hash: ContentHash) -> Result<StoredReadings, Fault> {
        Ok(StoredRows { map: self.open(hash, &[Layout::Readings])?.0, row: PhantomData })
    }

    pub fn venue_rows(&self, hash: ContentHash) -> Result<StoredRows<VenueRow>, Fault> {
        Ok(StoredRows { map: self.open(hash, &[Layout::Venue])?.0, row: PhantomData })
    }

    pub fn put_bytes(&self, file: &[u8]) -> Result<ContentHash, Fault> {
        self.put(&[file])
    }

    /// Reads the whole file, and checks that it still has the hash that names it.
    pub fn verify(&self, hash: ContentHash) -> Result<(), Fault> {
        let intact = ContentHash::of(&self.bytes(hash)?) == hash;
        // Or a check of a whole store would keep a gigabyte of it mapped.
        self.forget(hash);
        intact.then_some(()).ok_or_else(|| DATA_CORRUPT.with("hash", hash))
    }

    /// Deletes a file, if it is there. Handles that are already open stay valid.
    pub fn remove(&self, hash: ContentHash) -> Result<(), Fault> {
        self.forget(hash);
        match fs::remove_file(self.path(hash)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(failed(error)),
            _ => Ok(()),
        }
    }

    /// Always writes, so that putting the same data again mends a damaged file.
    fn put(&self, parts: &[&[u8]]) -> Result<ContentHash, Fault> {
        let write = || -> io::Result<NamedTempFile> {
            fs::create_dir_all(&self.folder)?;
            let file = NamedTempFile::new_in(&self.folder)?;
            write_synced(file.as_file(), parts)?;
            Ok(file)
        };
        let hash = || {
            let mut hasher = blake3::Hasher::new();
            parts.iter().fold(&mut hasher, |hasher, part| hasher.update(part)).finalize().into()
        };
        let (file, hash) = rayon::join(write, hash);
        self.forget(hash);
        file.map_err(failed)?.persist(self.path(hash)).map_err(|error| failed(error.error))?;
        sync_folder(&self.folder).map_err(failed)?;
        Ok(hash)
    }

    fn forget(&self, hash: ContentHash) -> Option<Mapping> {
        let mut recent = self.recent.lock();
        let place = recent.iter().position(|mapping| mapping.hash == hash)?;
        recent.remove(place)
    }

    /// A whole file, as another machine's [`Self::put_bytes`] takes it.
    pub fn bytes(&self, hash: ContentHash) -> Result<Arc<Mmap>, Fault> {
        let earlier = self.forget(hash);
        let file = File::open(self.path(hash)).map_err(|error| match error.kind() {
            ErrorKind::NotFound => DATA_MISSING.with("hash", hash),
            _ => failed(error),
        })?;
        let about = file.metadata().map_err(failed)?;
        let stamp = (about.len(), about.modified().ok());
        let map = match earlier.filter(|mapping| mapping.stamp == stamp) {
            Some(mapping) => mapping.map,
            // SAFETY: a column file is never written again. It is only replaced or unlinked, and
            // either leaves this mapping as it is.
            #[allow(unsafe_code)]
            None => Arc::new(unsafe { Mmap::map(&file) }.map_err(failed)?),
        };
        let mut recent = self.recent.lock();
        if recent.len() >= MOST_RECENT {
            recent.pop_front();
        }
        recent.push_back(Mapping { hash, stamp, map: map.clone() });
        Ok(map)
    }

    fn open(&self, hash: ContentHash, layouts: &[Layout]) -> Result<(Arc<Mmap>, Header), Fault> {
        let corrupt = || DATA_CORRUPT.with("hash", hash);
        let map = self.bytes(hash)?;
        let (header, body) = map.split_at_checked(size_of::<Header>()).ok_or_else(corrupt)?;
        let header: Header = bytemuck::pod_read_unaligned(header);
        if header.magic == MAGIC && header.version > VERSION {
            return Err(NEWER_FORMAT.with("hash", hash).with("version", header.version));
        }
        let fits = |layout: &Layout| {
            *layout as u32 == header.layout
                && header.rows.checked_mul(layout.row_bytes() as u64) == Some(body.len() as u64)
        };
        if header.magic != MAGIC || !layouts.iter().any(fits) {
            return Err(corrupt());
        }
        Ok((map, header))
    }
}

fn failed(error: io::Error) -> Fault {
    STORE_FAILED.with("cause", error.kind().to_string())
}

/// Each large part goes to the disk while the next is copied.
fn write_synced(mut file: &File, parts: &[&[u8]]) -> io::Result<()> {
    const LARGE: usize = 8 << 20;
    thread::scope(|scope| {
        let mut syncs = Vec::new();
        for part in parts {
            file.write_all(part)?;
            syncs.extend((part.len() > LARGE).then(|| scope.spawn(move || file.sync_data())));
        }
        syncs.into_iter().try_for_each(|sync| sync.join().expect("a sync does not panic"))?;
        file.sync_all()
    })
}

/// A rename is durable only once its folder is synced. Windows cannot open a folder to do so.
fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Stored bars. A clone shares the mapping.
#[derive(Clone, Debug)]
pub struct StoredBars {
    map: Arc<Mmap>,
    rows: usize,
    interval: Interval,
    has_volume: bool,
}

impl StoredBars {
    #[inline]
    pub fn view(&self) -> Bars<'_> {
        let volume_bytes = if self.has_volume { self.rows * size_of::<Quantity>() } else { 0 };
        let (volume, rest) = self.map[size_of::<Header>()..].split_at(volume_bytes);
        let width = self.rows * size_of::<Time>();
        let column = |index: usize| &rest[index * width..][..width];
        Bars {
            interval: self.interval,
            time: cast_slice(column(0)),
            open: cast_slice(column(1)),
            high: cast_slice(column(2)),
            low: cast_slice(column(3)),
            close: cast_slice(column(4)),
            volume: self.has_volume.then(|| cast_slice(volume)),
        }
    }
}

/// Stored rows in rising time order. A clone shares the mapping.
#[derive(Clone, Debug)]
pub struct StoredRows<T> {
    map: Arc<Mmap>,
    row: PhantomData<T>,
}

pub type StoredFunding = StoredRows<FundingEvent>;
pub type StoredReadings = StoredRows<Reading>;

impl<T: Pod> StoredRows<T> {
    #[inline]
    pub fn view(&self) -> &[T] {
        cast_slice(&self.map[size_of::<Header>()..])
    }
}
