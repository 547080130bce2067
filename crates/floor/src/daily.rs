//! Totals by UTC day, kept without ever reading a row.

use std::{collections::BTreeMap, ops::AddAssign};

use paperfloor_core::{Fault, Interval, Time};
use paperfloor_journal::{Order, Reader, Rows, Span, number_key};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// The kind and the owner of index rows.
pub(crate) type Shelf<'a> = (&'a str, &'a str);

/// Such as `2026-03-01`.
pub fn date_of(time: Time) -> String {
    time.to_string()[..10].into()
}

/// The day in hand. It becomes a row when another day comes up, so a day that comes up again, as
/// when one symbol is settled later than another, has several rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Daily<T> {
    current: Option<(Time, T)>,
    rows: u64,
    /// No row is of this day or of a later one.
    rows_end: Time,
}

impl<T: Clone + Default + AddAssign + Serialize + DeserializeOwned> Daily<T> {
    pub fn on(&mut self, time: Time, (kind, owner): Shelf, rows: &mut Rows) -> &mut T {
        let day = time.floor(Interval::DAY);
        if let Some(ended) = self.current.take_if(|(current, _)| *current != day) {
            self.rows += 1;
            self.rows_end = self.rows_end.max(ended.0 + Interval::DAY);
            rows.put(
                kind,
                owner,
                &format!("{}/{}", date_of(ended.0), number_key(self.rows)),
                &ended,
            );
        }
        &mut self.current.get_or_insert_with(|| (day, T::default())).1
    }

    /// Up to `count` days on which something happened, up to the day of `last`, newest first.
    pub fn until(
        &self,
        last: Time,
        count: usize,
        (kind, owner): Shelf,
        reader: &Reader,
    ) -> Result<Vec<(Time, T)>, Fault> {
        let mut days = BTreeMap::<Time, T>::new();
        let mut before = Some(format!("{}0", date_of(last)));
        // One day more than is wanted shows that the oldest wanted one is whole.
        while let Some(key) = before.filter(|_| days.len() <= count) {
            let (after, limit) = (Some(&*key), count + 1);
            let rows = reader.rows(Span { kind, owner, after, order: Order::Falling, limit })?;
            before = rows.last().map(|(key, _)| key.clone());
            for (_, (day, totals)) in rows {
                *days.entry(day).or_default() += totals;
            }
        }
        if let Some((day, totals)) = self.current.clone().filter(|(day, _)| *day <= last) {
            *days.entry(day).or_default() += totals;
        }
        Ok(days.into_iter().rev().take(count).collect())
    }

    pub fn of_day(&self, time: Time, (kind, owner): Shelf, reader: &Reader) -> Result<T, Fault> {
        let day = time.floor(Interval::DAY);
        let current = self.current.as_ref().filter(|(current, _)| *current == day);
        let mut totals = current.map(|(_, totals)| totals.clone()).unwrap_or_default();
        let mut after = (day < self.rows_end).then(|| date_of(day));
        // A day has one row as a rule, and a second that is of another day shows that.
        while let Some(key) = after.take() {
            let span = Span { kind, owner, after: Some(&key), order: Order::Rising, limit: 2 };
            for (key, (of, row)) in reader.rows::<(Time, T)>(span)? {
                after = (of == day).then(|| {
                    totals += row;
                    key
                });
            }
        }
        Ok(totals)
    }
}
