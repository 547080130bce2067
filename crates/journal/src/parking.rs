//! Index rows on their way to their places.
//!
//! The rows of a crowded commit belong on hundreds of pages, and syncing those costs more than all
//! the rest of its calls. So it parks them as one parcel, and a later commit files many parcels
//! together. A parcel is a row too, so it is as durable as its entries, and every reader sees it.

use std::{
    cell::{RefCell, RefMut},
    collections::BTreeMap,
    mem::take,
    ops::Bound,
};

use paperfloor_core::Fault;

use crate::{
    Durability, Head, NewEntry, Order, Span, Stored, number_key,
    reader::bad_row,
    rows::RowKey,
    tables::{Snapshot, Status, Tables, Visit},
};

/// Rows of this kind are parcels, under the number of their commit's last entry.
const PARCELS: &str = "parcel";
/// A commit of fewer entries files everything, so a quiet journal has nothing parked.
const CROWD: usize = 8;
/// Bounds the memory, and the pause when they are filed.
pub(crate) const MOST_PARKED_ROWS: usize = 16_384;

pub(crate) struct Parking {
    tables: Box<dyn Tables>,
    lot: RefCell<Lot>,
}

#[derive(Default)]
struct Lot {
    /// Those of the parcels and of the open transaction. An empty body is a deletion.
    rows: BTreeMap<RowKey, Vec<u8>>,
    parcels: Vec<String>,
    /// The open transaction's rows, as its parcel would hold them.
    packed: Vec<u8>,
    new_entries: usize,
    has_written: bool,
    newest: Head,
    /// Whether `parcels` has all that there were at `newest`.
    is_level: bool,
}

/// A row in a parcel: its kind, owner, key and body.
type Packed<Text> = (Text, Text, Text, Text);

impl Parking {
    pub fn new(tables: Box<dyn Tables>) -> Self {
        Self { tables, lot: RefCell::default() }
    }

    /// The lot, with what other processes have parked or filed.
    fn lot(&self) -> Result<RefMut<'_, Lot>, Fault> {
        let mut lot = self.lot.borrow_mut();
        if lot.is_level {
            return Ok(lot);
        }
        // Parcels are filed all at once.
        if let Some(last) = lot.parcels.last()
            && self.tables.row(PARCELS, "", last)?.is_none()
        {
            (lot.rows, lot.parcels) = Default::default();
        }
        let last = lot.parcels.last().cloned();
        let (after, order) = (last.as_deref(), Order::Rising);
        let span = Span { kind: PARCELS, owner: "", after, order, limit: usize::MAX };
        self.tables.span(span, &mut |(parcel, body)| {
            for row in serde_json::Deserializer::from_slice(&body).into_iter::<Packed<String>>() {
                let (kind, owner, key, body) = row.map_err(|_| bad_row(PARCELS, &parcel))?;
                lot.rows.insert(RowKey { kind, owner, key }, body.into());
            }
            lot.parcels.push(parcel);
            Ok(())
        })?;
        lot.is_level = true;
        Ok(lot)
    }

    fn file(&self, lot: &mut Lot) -> Result<(), Fault> {
        let emptied = lot.parcels.drain(..).map(|key| (RowKey::new(PARCELS, "", &key), Vec::new()));
        lot.packed = Vec::new();
        self.tables.put_rows(take(&mut lot.rows).into_iter().chain(emptied).collect())
    }

    fn park(&self, lot: &mut Lot) -> Result<(), Fault> {
        if lot.packed.is_empty() {
            return Ok(());
        }
        let key = number_key(lot.newest.number);
        self.tables.put_rows(vec![(RowKey::new(PARCELS, "", &key), take(&mut lot.packed))])?;
        lot.parcels.push(key);
        Ok(())
    }
}

impl Tables for Parking {
    fn status(&self) -> Result<Status, Fault> {
        let (status, mut lot) = (self.tables.status()?, self.lot.borrow_mut());
        lot.is_level &= lot.newest == status.newest;
        lot.newest = status.newest;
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
            let is_current = row.kind != PARCELS && !parked.contains_key(&row);
            if is_current { visit((row, body)) } else { Ok(()) }
        })?;
        parked.into_iter().filter(|(_, body)| !body.is_empty()).try_for_each(visit)
    }

    fn insert_entry(&self, head: Head, entry: &NewEntry) -> Result<(), Fault> {
        let mut lot = self.lot()?;
        (lot.newest, lot.has_written) = (head, true);
        lot.new_entries += 1;
        self.tables.insert_entry(head, entry)
    }

    fn put_rows(&self, rows: Vec<(RowKey, Vec<u8>)>) -> Result<(), Fault> {
        let mut lot = self.lot()?;
        lot.has_written = true;
        let overflows = lot.rows.len() + rows.len() > MOST_PARKED_ROWS;
        for (row, body) in rows {
            if !overflows {
                let text = str::from_utf8(&body).expect("a row is JSON");
                let packed: Packed<&str> = (&row.kind, &row.owner, &row.key, text);
                serde_json::to_writer(&mut lot.packed, &packed).expect("a vector takes any text");
            }
            lot.rows.insert(row, body);
        }
        if overflows { self.file(&mut lot) } else { Ok(()) }
    }

    fn clear_derived(&self) -> Result<(), Fault> {
        let newest = self.lot.borrow().newest;
        self.lot.replace(Lot { newest, has_written: true, is_level: true, ..Lot::default() });
        self.tables.clear_derived()
    }

    fn commit(&self) -> Result<(), Fault> {
        let mut lot = self.lot.borrow_mut();
        if lot.new_entries >= CROWD {
            self.park(&mut lot)?;
        } else if lot.has_written {
            self.file(&mut lot)?;
        }
        self.tables.commit()?;
        (lot.new_entries, lot.has_written) = (0, false);
        Ok(())
    }

    fn roll_back(&self) {
        if self.lot.borrow().has_written {
            self.lot.take();
        }
        self.tables.roll_back();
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
