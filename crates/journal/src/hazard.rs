//! Faults put between a journal and its database, for the simulator.

use std::{cell::Cell, sync::Arc};

use paperfloor_core::{Code, Fault, Problem};

use crate::{
    Durability, Head, NewEntry, Span, Stored,
    rows::RowKey,
    tables::{Parcels, Snapshot, Status, Tables, Visit},
};

const SIMULATED: Problem =
    Code::STORAGE_FAILED.problem("This fault was simulated.", "Send the call again.");

/// What a journal is about to ask of its database.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Begin,
    Read,
    Write,
    Commit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mishap {
    /// It fails and the transaction goes on, as on a full disk.
    Refused,
    /// It fails and takes the transaction with it, as when the connection is lost on the way there.
    Cut,
    /// It is done, and the connection is lost on the way back.
    Unanswered,
}

/// Says what goes wrong with each operation, if anything.
pub type Hazard = Arc<dyn Fn(Operation) -> Option<Mishap> + Send + Sync>;

pub(crate) struct Exposed {
    tables: Box<dyn Parcels>,
    hazard: Hazard,
    is_cut: Cell<bool>,
}

impl Exposed {
    pub fn new(tables: Box<dyn Parcels>, hazard: Hazard) -> Self {
        Self { tables, hazard, is_cut: false.into() }
    }

    fn risk<T>(
        &self,
        operation: Operation,
        work: impl FnOnce(&dyn Parcels) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.is_cut.get() && operation != Operation::Begin {
            return Err(SIMULATED.into());
        }
        self.is_cut.set(false);
        match (self.hazard)(operation) {
            None => return work(&*self.tables),
            Some(Mishap::Refused) => return Err(SIMULATED.into()),
            Some(Mishap::Cut) => {}
            Some(Mishap::Unanswered) => drop(work(&*self.tables)?),
        }
        self.tables.roll_back();
        self.is_cut.set(true);
        Err(SIMULATED.into())
    }
}

impl Tables for Exposed {
    fn set_durability(&self, durability: Durability) -> Result<(), Fault> {
        self.tables.set_durability(durability)
    }

    fn begin_reading(&self) -> Result<(), Fault> {
        self.risk(Operation::Begin, |it| it.begin_reading())
    }

    fn begin_writing(&self) -> Result<(), Fault> {
        self.risk(Operation::Begin, |it| it.begin_writing())
    }

    fn commit(&self) -> Result<(), Fault> {
        self.risk(Operation::Commit, |it| it.commit())
    }

    fn roll_back(&self) {
        self.tables.roll_back();
    }

    fn status(&self) -> Result<Status, Fault> {
        self.risk(Operation::Read, |it| it.status())
    }

    fn entry(&self, number: i64) -> Result<Option<Stored>, Fault> {
        self.risk(Operation::Read, |it| it.entry(number))
    }

    fn each_entry(&self, after: i64, visit: Visit<Stored>) -> Result<(), Fault> {
        self.risk(Operation::Read, |it| it.each_entry(after, visit))
    }

    fn row(&self, kind: &str, owner: &str, key: &str) -> Result<Option<Vec<u8>>, Fault> {
        self.risk(Operation::Read, |it| it.row(kind, owner, key))
    }

    fn span(&self, span: Span, visit: Visit<(String, Vec<u8>)>) -> Result<(), Fault> {
        self.risk(Operation::Read, |it| it.span(span, visit))
    }

    fn each_row(&self, visit: Visit<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        self.risk(Operation::Read, |it| it.each_row(visit))
    }

    fn snapshot(&self) -> Result<Option<Snapshot>, Fault> {
        self.risk(Operation::Read, |it| it.snapshot())
    }

    fn insert_entry(&self, head: Head, entry: &NewEntry) -> Result<(), Fault> {
        self.risk(Operation::Write, |it| it.insert_entry(head, entry))
    }

    fn put_rows(&self, rows: Vec<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        self.risk(Operation::Write, |it| it.put_rows(rows))
    }

    fn put_snapshot(&self, snapshot: &Snapshot) -> Result<(), Fault> {
        self.risk(Operation::Write, |it| it.put_snapshot(snapshot))
    }

    fn set_found_broken(&self, broken: bool) -> Result<(), Fault> {
        self.risk(Operation::Write, |it| it.set_found_broken(broken))
    }

    fn retire(&self) -> Result<(), Fault> {
        self.risk(Operation::Write, |it| it.retire())
    }

    fn clear_derived(&self) -> Result<(), Fault> {
        self.risk(Operation::Write, |it| it.clear_derived())
    }
}

impl Parcels for Exposed {
    fn each_parcel(&self, after: i64, visit: Visit<(i64, Vec<u8>)>) -> Result<(), Fault> {
        self.risk(Operation::Read, |it| it.each_parcel(after, visit))
    }

    fn put_parcel(&self, number: i64, parcel: &[u8]) -> Result<(), Fault> {
        self.risk(Operation::Write, |it| it.put_parcel(number, parcel))
    }

    fn clear_parcels(&self) -> Result<(), Fault> {
        self.risk(Operation::Write, |it| it.clear_parcels())
    }
}
