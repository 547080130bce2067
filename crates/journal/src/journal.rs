//! One journal, shared by a process's threads, whose waiting calls go into one commit.

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use paperfloor_core::{Code, Fault, Problem};
use parking_lot::Mutex;
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Head, Place, Reader, Rows, Stored, Transaction, expected::ExpectedRows, tables::RETIRED,
};

/// Bounds how long the first call of a batch waits, and how long other processes are shut out.
const MOST_CALLS_A_COMMIT: usize = 256;

const ABANDONED: Problem = Code::STORAGE_FAILED.problem(
    "The commit that this call shared was abandoned, and nothing was changed.",
    "Send the call again.",
);

/// State that is a fold over a journal's entries.
pub trait Machine: Default + Serialize + DeserializeOwned {
    /// Snapshots made under another value are ignored.
    const SNAPSHOT_VERSION: &'static str;

    fn absorb(&mut self, entry: &Stored, rows: &mut Rows) -> Result<(), Fault>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Durability {
    /// Survives the death of the process, but perhaps not a power cut.
    Written,
    /// On disk before the call returns.
    Synced,
}

pub struct Journal<M> {
    place: Place,
    writer: Mutex<Writer<M>>,
    waiting: AtomicUsize,
    retired: AtomicBool,
}

type Outcome = Arc<OnceLock<Result<(), Fault>>>;

/// A call's share in a commit that may still be open.
#[must_use]
pub struct Receipt(Outcome);

struct Batch {
    calls: usize,
    outcome: Outcome,
}

struct Writer<M> {
    transaction: Transaction<M>,
    durability: Option<Durability>,
    batch: Option<Batch>,
}

impl<M: Machine> Journal<M> {
    /// Opens the journal at `place`, which must exist.
    pub fn open(place: &Place) -> Result<Self, Fault> {
        Self::connect(place, false)
    }

    pub fn open_or_create(place: &Place) -> Result<Self, Fault> {
        Self::connect(place, true)
    }

    fn connect(place: &Place, create: bool) -> Result<Self, Fault> {
        let mut transaction = Transaction::new(place.connect(create)?);
        transaction.upgrade_index()?;
        let writer = Mutex::new(Writer { transaction, durability: None, batch: None });
        Ok(Self { place: place.clone(), writer, waiting: 0.into(), retired: false.into() })
    }

    /// Whether a call has found that the journal is removed or replaced.
    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Relaxed)
    }

    fn note(&self, fault: &Fault) {
        self.retired.fetch_or(*fault == RETIRED.into(), Ordering::Relaxed);
    }

    /// Locks the journal, catches up, runs `work`, and returns once its appends are committed.
    /// An error from `work` means that storage failed: the whole batch is rolled back.
    pub fn transact<R>(
        &self,
        durability: Durability,
        work: impl FnOnce(&mut Transaction<M>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let (result, Receipt(outcome)) = self.join(durability, true, work)?;
        outcome.wait().clone().map(|()| result)
    }

    /// As [`Self::transact`], but leaves the commit open for the same thread's next calls. Nothing
    /// may come of the result before [`Self::settle`], and until then other processes are shut out.
    pub fn transact_unsettled<R>(
        &self,
        durability: Durability,
        work: impl FnOnce(&mut Transaction<M>) -> Result<R, Fault>,
    ) -> Result<(R, Receipt), Fault> {
        self.join(durability, false, work)
    }

    pub fn settle(&self, Receipt(outcome): Receipt) -> Result<(), Fault> {
        if outcome.get().is_none() {
            self.writer.lock().commit();
        }
        outcome.wait().clone()
    }

    fn join<R>(
        &self,
        durability: Durability,
        commits: bool,
        work: impl FnOnce(&mut Transaction<M>) -> Result<R, Fault>,
    ) -> Result<(R, Receipt), Fault> {
        let (mut work, mut result) = (Some(work), None);
        let receipt = self.run_in_batch(durability, commits, &mut |transaction| {
            result = work.take().map(|work| work(transaction)).transpose()?;
            Ok(())
        })?;
        Ok((result.expect("the work has run"), receipt))
    }

    /// Not generic over the work, so that it is compiled once.
    fn run_in_batch(
        &self,
        durability: Durability,
        commits: bool,
        work: &mut dyn FnMut(&mut Transaction<M>) -> Result<(), Fault>,
    ) -> Result<Receipt, Fault> {
        self.waiting.fetch_add(1, Ordering::SeqCst);
        let mut writer = self.writer.lock();
        self.waiting.fetch_sub(1, Ordering::SeqCst);
        let run = || {
            let outcome = writer.join_batch(durability).inspect_err(|fault| self.note(fault))?;
            let done = work(&mut writer.transaction).and_then(|()| writer.transaction.check());
            done.inspect_err(|_| writer.abandon(ABANDONED.into())).map(|()| outcome)
        };
        let outcome = catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
            writer.abandon(ABANDONED.into());
            resume_unwind(panic)
        })?;
        // Whoever waits for the lock takes over the duty to commit.
        let full = writer.batch.as_ref().is_some_and(|batch| batch.calls >= MOST_CALLS_A_COMMIT);
        if full || commits && self.waiting.load(Ordering::SeqCst) == 0 {
            writer.commit();
        }
        Ok(Receipt(outcome))
    }

    /// Looks at the newest committed state, without appending or shutting out other processes.
    pub fn peek<R>(&self, look: impl FnOnce(&Transaction<M>) -> R) -> Result<R, Fault> {
        let mut writer = self.writer.lock();
        writer.commit();
        let transaction = &mut writer.transaction;
        transaction.database.0.begin_reading()?;
        let seen = catch_unwind(AssertUnwindSafe(|| {
            transaction.catch_up(false).map(|()| look(transaction))
        }));
        transaction.offer_snapshot();
        transaction.database.0.roll_back();
        seen.unwrap_or_else(|panic| resume_unwind(panic)).inspect_err(|fault| self.note(fault))
    }

    /// A fixed view of the journal on a connection of its own, so that a long read holds up nobody.
    pub fn reader(&self) -> Result<Reader, Fault> {
        let open = || {
            let is_gone = || self.place.exists() == Ok(false);
            let reader = self.place.connect(false);
            let reader = reader.map_err(|fault| if is_gone() { RETIRED.into() } else { fault })?;
            reader.0.begin_reading()?;
            reader.0.status().map(|_| reader)
        };
        open().inspect_err(|fault| self.note(fault))
    }

    /// Rehashes every entry, showing each to `visit`, and checks the index rows against them.
    /// A chain that is found broken takes no more appends, from any process.
    pub fn verify(&self, mut visit: impl FnMut(&Stored)) -> Result<Head, Fault> {
        let reader = self.reader()?;
        let (mut state, mut expected) = (M::default(), ExpectedRows::default());
        let walked = reader.walk(Head::default(), |entry| {
            let mut rows = Rows::default();
            state.absorb(entry, &mut rows)?;
            expected.add(rows);
            visit(entry);
            Ok(())
        });
        if walked.as_ref().is_err_and(|fault| fault.code() == Code::JOURNAL_CORRUPT) {
            let tables = self.place.connect(false)?.0;
            tables.begin_writing()?;
            tables.set_found_broken(true)?;
            tables.commit()?;
        }
        let head = walked?;
        expected.check(&reader).map(|()| head)
    }
}

impl<M: Machine> Writer<M> {
    fn join_batch(&mut self, durability: Durability) -> Result<Outcome, Fault> {
        // SQLite cannot start to sync in the middle of a transaction.
        if self.durability < Some(durability) {
            self.commit();
        }
        if self.batch.is_none() {
            self.begin(durability).inspect_err(|_| self.transaction.database.0.roll_back())?;
        }
        let batch = self.batch.get_or_insert_with(|| Batch { calls: 0, outcome: Arc::default() });
        batch.calls += 1;
        Ok(batch.outcome.clone())
    }

    fn begin(&mut self, durability: Durability) -> Result<(), Fault> {
        if self.durability != Some(durability) {
            self.transaction.database.0.set_durability(durability)?;
            self.durability = Some(durability);
        }
        self.transaction.database.0.begin_writing()?;
        self.transaction.catch_up(true)
    }

    fn commit(&mut self) {
        if self.batch.is_some() {
            match self.transaction.database.0.commit() {
                Ok(()) => self.settle(Ok(())),
                Err(fault) => self.abandon(fault),
            }
        }
    }

    fn abandon(&mut self, fault: Fault) {
        self.transaction.database.0.roll_back();
        self.transaction.forget();
        self.settle(Err(fault));
    }

    fn settle(&mut self, result: Result<(), Fault>) {
        if let Some(batch) = self.batch.take() {
            batch.outcome.get_or_init(|| result);
        }
    }
}
