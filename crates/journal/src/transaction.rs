//! A journal's state in memory, kept level with its tables.

use paperfloor_core::{Fault, Time};

use crate::{
    Hash, Head, Machine, Reader, Rows, Stored, broken_at,
    tables::{Snapshot, Status, Tables},
};

/// The fewest bytes of entries between two snapshots.
const SNAPSHOT_EVERY_BYTES: usize = 24 * 1024;
/// A process that stays open gains nothing from snapshots, so it lets the entries since the last
/// grow to this many times its size.
const TAIL_TO_SNAPSHOT: usize = 4;
/// One that has had to fold them spares the next process, once they are this fraction of its size.
const SNAPSHOT_TO_FOLDED: usize = 32;
const DUE: usize = usize::MAX / 2;

pub struct NewEntry<'a> {
    pub body: &'a [u8],
    pub rows: Rows,
    pub wall_time: Time,
    pub transport: &'a str,
}

/// A machine's JSON is a great deal of code. Through these it is compiled once, and not again in
/// every crate that makes a call.
struct Codec<M> {
    absorb: fn(&mut M, &Stored, &mut Rows) -> Result<(), Fault>,
    write: fn(&M, &mut Vec<u8>),
    read: fn(&[u8]) -> Option<M>,
}

/// The journal while its lock is held: nobody else can append.
pub struct Transaction<M> {
    pub(crate) database: Reader,
    /// Change it only by what the next appended entry says, or else [`Self::reload`].
    pub state: M,
    codec: Codec<M>,
    head: Head,
    loaded: bool,
    /// Why a write failed. What came before it is a part of an entry, and must not be committed.
    spoiled: Option<Fault>,
    snapshot_bytes: usize,
    bytes_since_snapshot: usize,
}

impl<M: Machine> Transaction<M> {
    pub(crate) fn new(database: Reader) -> Self {
        Self {
            database,
            state: M::default(),
            codec: Codec {
                absorb: M::absorb,
                write: |state, out| serde_json::to_writer(out, state).expect("state is plain data"),
                read: |body| serde_json::from_slice(body).ok(),
            },
            head: Head::default(),
            loaded: false,
            spoiled: None,
            snapshot_bytes: 0,
            bytes_since_snapshot: 0,
        }
    }

    pub fn head(&self) -> Head {
        self.head
    }

    pub fn reader(&self) -> &Reader {
        &self.database
    }

    /// Appends an entry whose effect is already in `state`.
    pub fn append(&mut self, entry: NewEntry) -> Result<(), Fault> {
        self.write(|it| it.insert(entry))
    }

    /// Appends another journal's entry as it is, and folds it into `state`.
    pub fn append_copy(&mut self, stored: &Stored) -> Result<(), Fault> {
        let mut rows = Rows::default();
        (self.codec.absorb)(&mut self.state, stored, &mut rows)?;
        let (wall_time, transport) = (stored.wall_time, stored.transport.as_str());
        self.append(NewEntry { body: &stored.body, rows, wall_time, transport })
    }

    /// Fails once a write has, even where the caller made that a mere refusal and went on.
    pub(crate) fn check(&self) -> Result<(), Fault> {
        self.spoiled.clone().map_or(Ok(()), Err)
    }

    fn write(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Fault>) -> Result<(), Fault> {
        self.check()?;
        work(self).inspect_err(|fault| self.spoiled = Some(fault.clone()))
    }

    fn insert(&mut self, entry: NewEntry) -> Result<(), Fault> {
        let head = self.head.extended(entry.body);
        self.database.0.insert_entry(head, &entry)?;
        self.put_rows(entry.rows)?;
        self.head = head;
        self.bytes_since_snapshot += entry.body.len();
        if self.bytes_since_snapshot
            >= SNAPSHOT_EVERY_BYTES.max(TAIL_TO_SNAPSHOT * self.snapshot_bytes)
        {
            self.put_snapshot()?;
        }
        Ok(())
    }

    fn put_snapshot(&mut self) -> Result<(), Fault> {
        let Head { number: number @ 1.., hash } = self.head else { return Ok(()) };
        let mut body = Vec::with_capacity(self.snapshot_bytes + self.snapshot_bytes / 8);
        (self.codec.write)(&self.state, &mut body);
        (self.snapshot_bytes, self.bytes_since_snapshot) = (body.len(), 0);
        // Unpacking costs less than reading and hashing the whole.
        let body = lz4_flex::compress_prepend_size(&body);
        self.database.0.put_snapshot(&Snapshot { number, seal: seal::<M>(hash, &body), body })
    }

    /// Drops whatever was done to `state` since the last entry.
    pub fn reload(&mut self) -> Result<(), Fault> {
        self.loaded = false;
        self.write(|it| it.catch_up(false))
    }

    /// Rebuilds the state and every index row from the entries.
    pub fn reindex(&mut self) -> Result<(), Fault> {
        self.write(Self::rebuild)
    }

    /// Rebuilds rows that are of an older format, in a commit of its own.
    pub(crate) fn upgrade_index(&mut self) -> Result<(), Fault> {
        // Whatever keeps the status from being read is for the first call to report.
        let is_due = |tables: &dyn Tables| tables.status().is_ok_and(|status| status.unindexed);
        let tables = &*self.database.0;
        let seems_due = tables.begin_reading().is_ok() && is_due(tables);
        tables.roll_back();
        if !seems_due {
            return Ok(());
        }
        tables.begin_writing()?;
        if is_due(tables) {
            // The old snapshot may be the only sign that entries have been lost.
            self.load_snapshot()?;
            self.rebuild()?;
            self.put_snapshot()?;
        }
        self.database.0.commit()
    }

    /// After a read that found no snapshot, or a journal that takes no more entries would be folded
    /// whole by every process. SQLite lets a read turn into a write only if that means no wait.
    pub(crate) fn offer_snapshot(&mut self) {
        if self.loaded && self.snapshot_bytes == 0 && self.bytes_since_snapshot >= DUE {
            let offered = self.put_snapshot().and_then(|()| self.database.0.commit());
            self.bytes_since_snapshot = if offered.is_ok() { 0 } else { DUE };
        }
    }

    fn rebuild(&mut self) -> Result<(), Fault> {
        self.database.0.clear_derived()?;
        let mut state = M::default();
        self.head = self.database.walk(Head::default(), |entry| {
            let mut rows = Rows::default();
            (self.codec.absorb)(&mut state, entry, &mut rows)?;
            self.put_rows(rows)
        })?;
        self.state = state;
        self.bytes_since_snapshot = DUE;
        Ok(())
    }

    fn put_rows(&self, rows: Rows) -> Result<(), Fault> {
        self.database.0.put_rows(rows.written)
    }

    /// After a rollback.
    pub(crate) fn forget(&mut self) {
        (self.loaded, self.spoiled) = (false, None);
    }

    /// Folds in what other processes have appended.
    pub(crate) fn catch_up(&mut self, writing: bool) -> Result<(), Fault> {
        self.fold_new_entries(writing).inspect_err(|_| self.database.0.drop_cached())
    }

    fn fold_new_entries(&mut self, writing: bool) -> Result<(), Fault> {
        let Status { newest, found_broken, .. } = self.database.0.status()?;
        if found_broken {
            // Only a whole sound chain, such as a mended one, lifts the mark.
            self.database.walk(Head::default(), |_| Ok(()))?;
            if writing {
                self.database.0.set_found_broken(false)?;
            }
        }
        let is_opening = !self.loaded;
        if is_opening {
            self.load_snapshot()?;
        }
        self.loaded = false;
        if newest.number < self.head.number {
            return Err(broken_at(newest.number + 1));
        }
        // Other entries under the same numbers, as after a database was set back to a backup.
        if newest.number == self.head.number && newest != self.head {
            return Err(broken_at(newest.number));
        }
        if newest.number > self.head.number {
            self.head = self.database.walk(self.head, |entry| {
                self.bytes_since_snapshot += entry.body.len();
                (self.codec.absorb)(&mut self.state, entry, &mut Rows::discarding())
            })?;
        }
        let long_tail = SNAPSHOT_EVERY_BYTES.max(self.snapshot_bytes / SNAPSHOT_TO_FOLDED);
        if is_opening && self.bytes_since_snapshot >= long_tail {
            self.bytes_since_snapshot = DUE;
        }
        self.loaded = true;
        Ok(())
    }

    /// A snapshot is only a cache: one that is damaged, or from another version, is passed over.
    fn load_snapshot(&mut self) -> Result<(), Fault> {
        (self.state, self.head) = (M::default(), Head::default());
        (self.snapshot_bytes, self.bytes_since_snapshot) = (0, 0);
        let Some(snapshot) = self.database.0.snapshot()? else { return Ok(()) };
        let Some(entry) = self.database.entry(snapshot.number)? else {
            return Err(broken_at(self.database.walk(Head::default(), |_| Ok(()))?.number + 1));
        };
        if snapshot.seal == seal::<M>(entry.hash, &snapshot.body)
            && let Ok(body) = lz4_flex::decompress_size_prepended(&snapshot.body)
            && let Some(state) = (self.codec.read)(&body)
        {
            (self.state, self.head) = (state, entry.head());
            self.snapshot_bytes = body.len();
        }
        Ok(())
    }
}

/// Ties a snapshot to its entry and to the shape of the state.
fn seal<M: Machine>(entry: Hash, body: &[u8]) -> Hash {
    entry.followed_by(M::SNAPSHOT_VERSION.as_bytes()).followed_by(body)
}
