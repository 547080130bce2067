//! Index rows on their way to their places.
//!
//! The rows of a crowded commit belong on hundreds of pages, and syncing those costs more than all
//! the rest of its calls. So it parks them as one parcel, and a later commit files many parcels
//! together. A parcel is as durable as its entries, and every reader sees its rows.

use std::{
    cell::{RefCell, RefMut},
    collections::BTreeMap,
    mem::take,
    ops::{Bound, RangeInclusive},
};

use paperfloor_core::Fault;

use crate::{
    Durability, Head, NewEntry, Order, Span, Stored,
    reader::bad_row,
    rows::RowKey,
    tables::{Parcels, Snapshot, Status, Tables, Visit},
};

/// The fewest entries whose commit is worth parking.
pub(crate) const CROWD: usize = 8;
/// So many small commits after a crowd still park, since its first callers to return commit alone.
pub(crate) const LULL_COMMITS: usize = 16;
/// Every other process must unpack them, and the floor pauses when they are filed.
pub(crate) const MOST_PARKED_ROWS: usize = 16_384;
/// Bounds the memory. With room to spare, the commit that fills the lot files once, at its end.
pub(crate) const MOST_HELD_ROWS: usize = 2 * MOST_PARKED_ROWS;

pub(crate) struct Parking {
    tables: Box<dyn Parcels>,
    lot: RefCell<Lot>,
}

#[derive(Default)]
struct Lot {
    /// Those of the parcels and of the open transaction. An empty body is a deletion.
    rows: BTreeMap<RowKey, Vec<u8>>,
    /// The first and the last that are stored. A parcel has its commit's last entry's number.
    parcels: Option<RangeInclusive<i64>>,
    unpacked_through: i64,
    /// The open transaction's rows, as its parcel would hold them.
    packed: Vec<u8>,
    new_entries: usize,
    newest_entry: i64,
    has_written: bool,
    /// The open transaction has written more rows than can be held, so it files all of them.
    has_overflowed: bool,
    lull_commits_left: usize,
}

impl Lot {
    fn may_park(&self) -> bool {
        // A parcel needs an entry for its number.
        self.new_entries >= CROWD || self.new_entries > 0 && self.lull_commits_left > 0
    }

    fn has_room(&self) -> bool {
        !self.has_overflowed && self.rows.len() <= MOST_PARKED_ROWS
    }

    fn note_commit(&mut self) {
        self.lull_commits_left = match self.new_entries {
            0 => self.lull_commits_left,
            1..CROWD => self.lull_commits_left.saturating_sub(1),
            CROWD.. => LULL_COMMITS,
        };
        (self.new_entries, self.has_written, self.has_overflowed) = (0, false, false);
    }
}

impl Parking {
    pub fn new(tables: Box<dyn Parcels>) -> Self {
        Self { tables, lot: RefCell::default() }
    }

    /// The lot, with the parcels that other processes have parked.
    fn lot(&self) -> Result<RefMut<'_, Lot>, Fault> {
        let mut lot = self.lot.borrow_mut();
        if let Some(last) = lot.parcels.as_ref().map(|all| *all.end())
            && lot.unpacked_through < last
        {
            self.tables.each_parcel(lot.unpacked_through, &mut |(number, parcel)| {
                let damaged = || bad_row("parcel", &number.to_string());
                unpack(&parcel, &mut lot.rows).ok_or_else(damaged)
            })?;
            lot.unpacked_through = last;
        }
        Ok(lot)
    }

    fn file(&self) -> Result<(), Fault> {
        let mut lot = self.lot()?;
        lot.packed.clear();
        if lot.parcels.take().is_some() {
            self.tables.clear_parcels()?;
        }
        self.tables.put_rows(take(&mut lot.rows).into_iter().collect())
    }

    fn park(&self) -> Result<(), Fault> {
        let mut lot = self.lot()?;
        if !lot.packed.is_empty() {
            let number = lot.newest_entry;
            self.tables.put_parcel(number, &lot.packed)?;
            lot.packed.clear();
            lot.parcels = Some(lot.parcels.as_ref().map_or(number, |all| *all.start())..=number);
            lot.unpacked_through = number;
        }
        Ok(())
    }
}

/// Each row is `[kind, owner, key, length]` in JSON, and then its body.
fn pack(row: &RowKey, body: &[u8], parcel: &mut Vec<u8>) {
    let label = (&row.kind, &row.owner, &row.key, body.len());
    serde_json::to_writer(&mut *parcel, &label).expect("a vector takes any text");
    parcel.extend_from_slice(body);
}

fn unpack(mut parcel: &[u8], rows: &mut BTreeMap<RowKey, Vec<u8>>) -> Option<()> {
    while !parcel.is_empty() {
        let mut labels = serde_json::Deserializer::from_slice(parcel).into_iter();
        let (kind, owner, key, length) = labels.next()?.ok()?;
        let (body, rest) = parcel[labels.byte_offset()..].split_at_checked(length)?;
        rows.insert(RowKey { kind, owner, key }, body.into());
        parcel = rest;
    }
    Some(())
}

impl Tables for Parking {
    fn status(&self) -> Result<Status, Fault> {
        let (status, mut lot) = (self.tables.status()?, self.lot.borrow_mut());
        // Parcels are filed all at once, so another first one means that ours are gone.
        let first =
            |parcels: &Option<RangeInclusive<i64>>| parcels.as_ref().map(|all| *all.start());
        if first(&lot.parcels) != first(&status.parcels) {
            (lot.rows, lot.unpacked_through) = Default::default();
        }
        lot.parcels.clone_from(&status.parcels);
        Ok(status)
    }

    fn row(&self, kind: &str, owner: &str, key: &str) -> Result<Option<Vec<u8>>, Fault> {
        match self.lot()?.rows.get(&RowKey::new(kind, owner, key)) {
            Some(body) => Ok((!body.is_empty()).then(|| body.clone())),
            None => self.tables.row(kind, owner, key),
        }
    }

    fn span(&self, span: Span, visit: Visit<(String, Vec<u8>)>) -> Result<(), Fault> {
        let (low, high) = span.keys();
        let [low, high] = [low, high].map(|it| RowKey::new(span.kind, span.owner, it));
        let lot = self.lot()?;
        let parked = lot.rows.range((Bound::Excluded(&low), Bound::Unbounded));
        let parked = parked.take_while(|(row, _)| **row < high);
        let mut merged: BTreeMap<_, _> =
            parked.map(|(row, body)| (row.key.clone(), body.clone())).collect();
        drop(lot);
        if merged.is_empty() {
            return self.tables.span(span, visit);
        }
        let deleted = merged.values().filter(|body| body.is_empty()).count();
        let wider = Span { limit: span.limit.saturating_add(deleted), ..span };
        self.tables.span(wider, &mut |(key, body)| {
            merged.entry(key).or_insert(body);
            Ok(())
        })?;
        let rows = merged.into_iter().filter(|(_, body)| !body.is_empty());
        match span.order {
            Order::Rising => rows.take(span.limit).try_for_each(visit),
            Order::Falling => rows.rev().take(span.limit).try_for_each(visit),
        }
    }

    fn each_row(&self, visit: Visit<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        let parked = self.lot()?.rows.clone();
        self.tables.each_row(&mut |(row, body)| {
            if parked.contains_key(&row) { Ok(()) } else { visit((row, body)) }
        })?;
        parked.into_iter().filter(|(_, body)| !body.is_empty()).try_for_each(visit)
    }

    fn insert_entry(&self, head: Head, entry: &NewEntry) -> Result<(), Fault> {
        let mut lot = self.lot.borrow_mut();
        (lot.newest_entry, lot.has_written) = (head.number as i64, true);
        lot.new_entries += 1;
        self.tables.insert_entry(head, entry)
    }

    fn put_rows(&self, rows: Vec<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        let mut lot = self.lot()?;
        lot.has_written = true;
        let overflows = lot.rows.len() + rows.len() > MOST_HELD_ROWS;
        lot.has_overflowed |= overflows;
        for (row, body) in rows {
            if !lot.has_overflowed {
                pack(&row, &body, &mut lot.packed);
            }
            lot.rows.insert(row, body);
        }
        drop(lot);
        if overflows { self.file() } else { Ok(()) }
    }

    fn clear_derived(&self) -> Result<(), Fault> {
        self.lot.replace(Lot { has_written: true, ..Lot::default() });
        self.tables.clear_parcels()?;
        self.tables.clear_derived()
    }

    fn commit(&self) -> Result<(), Fault> {
        let lot = self.lot.borrow();
        let (parks, has_written) = (lot.may_park() && lot.has_room(), lot.has_written);
        drop(lot);
        if parks {
            self.park()?;
        } else if has_written {
            self.file()?;
        }
        self.tables.commit()?;
        self.lot.borrow_mut().note_commit();
        Ok(())
    }

    fn roll_back(&self) {
        if self.lot.borrow().has_written {
            self.lot.take();
        }
        self.tables.roll_back();
    }

    fn drop_cached(&self) {
        self.lot.take();
    }

    fn set_durability(&self, durability: Durability) -> Result<(), Fault> {
        self.tables.set_durability(durability)
    }

    fn begin_reading(&self) -> Result<(), Fault> {
        self.tables.begin_reading()
    }

    fn begin_writing(&self) -> Result<(), Fault> {
        self.tables.begin_writing()
    }

    fn entry(&self, number: i64) -> Result<Option<Stored>, Fault> {
        self.tables.entry(number)
    }

    fn each_entry(&self, after: i64, visit: Visit<Stored>) -> Result<(), Fault> {
        self.tables.each_entry(after, visit)
    }

    fn snapshot(&self) -> Result<Option<Snapshot>, Fault> {
        self.tables.snapshot()
    }

    fn put_snapshot(&self, snapshot: &Snapshot) -> Result<(), Fault> {
        self.tables.put_snapshot(snapshot)
    }

    fn set_found_broken(&self, broken: bool) -> Result<(), Fault> {
        self.tables.set_found_broken(broken)
    }

    fn retire(&self) -> Result<(), Fault> {
        self.tables.retire()
    }
}
