use std::{
    collections::BTreeMap,
    mem::take,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::parking::{CROWD, LULL_COMMITS, MOST_HELD_ROWS, MOST_PARKED_ROWS};

/// Commits `entries` of `rows` new rows each, and returns how many parcels are then stored.
fn parcels_after(bench: &Bench, journal: &Journal<Sum>, entries: usize, rows: usize) -> usize {
    let append = |it: &mut Transaction<Sum>| {
        let (mut new, owner) = (Rows::default(), it.head().number.to_string());
        (0..rows).for_each(|key| new.put("word", &owner, &key.to_string(), &0));
        let body = rows.to_string().into_bytes();
        it.append(NewEntry { body: &body, rows: new, wall_time: Time::default(), transport: "" })
    };
    journal.transact(Durability::Written, |it| (0..entries).try_for_each(|_| append(it))).unwrap();
    let count = bench.file().query_row("SELECT count(*) FROM parcels", [], |row| row.get(0));
    count.map(|count: u32| count as usize).unwrap()
}

#[test]
fn parcels_outlast_a_lull_but_not_a_calm() {
    let bench = Bench::on(None);
    let journal = bench.open();
    let commit = |entries| parcels_after(&bench, &journal, entries, 1);
    assert_eq!([1, CROWD, 1, CROWD].map(commit), [0, 1, 2, 3]);
    for lone in 1..=LULL_COMMITS {
        assert_eq!([1, 0].map(commit), [3 + lone; 2]);
    }
    assert_eq!([1, 1].map(commit), [0, 0]);
}

#[test]
fn a_full_lot_is_filed_once_even_in_a_crowd() {
    let (mut bench, writes) = (Bench::on(None), Arc::new(AtomicUsize::new(0)));
    let counted = writes.clone();
    bench.1 = bench.1.exposed_to(Arc::new(move |operation| {
        counted.fetch_add(usize::from(operation == Operation::Write), Ordering::Relaxed);
        None
    }));
    let journal = bench.open();
    assert_eq!(parcels_after(&bench, &journal, CROWD, MOST_PARKED_ROWS / CROWD), 1);
    writes.store(0, Ordering::Relaxed);
    assert_eq!(parcels_after(&bench, &journal, CROWD, 1), 0);
    // One for each entry, one to clear the parcels, and one for all the rows.
    assert_eq!(writes.load(Ordering::Relaxed), CROWD + 2);
}

#[test]
fn a_database_that_was_set_back_keeps_no_row_of_its_lost_entries() {
    for crowds_since in [0, 2] {
        let bench = Bench::on(None);
        let journal = bench.open();
        assert_eq!([CROWD; 2].map(|entries| parcels_after(&bench, &journal, entries, 2)), [1, 2]);
        for table in ["entries", "parcels"] {
            let sql = format!("DELETE FROM {table} WHERE number > {CROWD}");
            bench.file().execute_batch(&sql).unwrap();
        }
        let other = bench.open();
        for _ in 0..crowds_since {
            parcels_after(&bench, &other, CROWD, 1);
        }
        let row = |after: usize, key| {
            journal.peek(|it| it.reader().row::<u8>("word", &after.to_string(), key).unwrap())
        };
        assert_eq!(row(0, "1").unwrap_err().code(), Code::JOURNAL_CORRUPT);
        assert_eq!([row(0, "1"), row(CROWD, "1")], [Ok(Some(0)), Ok(None)]);
        assert_eq!(row(CROWD, "0").unwrap().is_some(), crowds_since > 0);
    }
}

/// Two processes write, delete and give up, in commits of every size. A map says what is right.
#[test]
fn parked_rows_read_as_filed_ones_do() {
    let bench = Bench::new();
    let (journals, mut expected) = ([bench.open(), bench.open()], BTreeMap::new());
    let random = &mut ChaCha8Rng::seed_from_u64(1);
    let fillers = BTreeMap::from([(105, MOST_PARKED_ROWS), (155, MOST_HELD_ROWS)]);
    for round in 0..200_u64 {
        // Each busy stretch is followed by a calm one, long enough to file.
        let sizes: &[usize] = if round % 50 < 15 { &[1, 10, 10, 10, 30] } else { &[1, 1, 2] };
        let (entries, gives_up, mut filler) = match fillers.get(&round) {
            Some(&filler) => (CROWD, false, filler),
            None => (sizes[random.random_range(0..sizes.len())], random.random_bool(0.15), 0),
        };
        let mut changed = expected.clone();
        let done = journals[random.random_range(0..2)].transact(Durability::Written, |it| {
            for _ in 0..entries {
                let (mut rows, key) = (Rows::default(), number_key(random.random_range(0..40)));
                if random.random_bool(0.4) {
                    rows.remove("word", "a", &key);
                    changed.remove(&key);
                } else {
                    rows.put("word", "a", &key, &round);
                    changed.insert(key.clone(), round);
                }
                rows.put("word", "b", &key, &0);
                for key in 0..take(&mut filler) {
                    rows.put("filler", &round.to_string(), &key.to_string(), &0);
                }
                it.append(NewEntry {
                    body: b"0",
                    rows,
                    wall_time: Time::default(),
                    transport: "",
                })?;
            }
            if gives_up { Err(broken_at(0)) } else { Ok(()) }
        });
        assert_eq!(done.is_err(), gives_up);
        if !gives_up {
            expected = changed;
        }
        let (key, limit) = (number_key(random.random_range(0..40)), random.random_range(1..12));
        let check = |reader: &Reader| {
            assert_eq!(reader.row("word", "a", &key), Ok(expected.get(&key).copied()));
            let whole =
                Span { kind: "word", owner: "a", after: None, order: Order::Rising, limit: 40 };
            assert_eq!(reader.rows(whole), Ok(Vec::from_iter(expected.clone())));
            let read = |order| Span { kind: "word", owner: "a", after: Some(&key), order, limit };
            let all = || expected.clone().into_iter();
            let above = Vec::from_iter(all().filter(|row| row.0 > key).take(limit));
            let below = Vec::from_iter(all().rev().filter(|row| row.0 < key).take(limit));
            assert_eq!(reader.rows(read(Order::Rising)), Ok(above));
            assert_eq!(reader.rows(read(Order::Falling)), Ok(below));
        };
        check(&journals[0].reader().unwrap());
        journals[random.random_range(0..2)].peek(|it| check(it.reader())).unwrap();
    }
    for (round, count) in fillers {
        let (owner, limit) = (&round.to_string(), usize::MAX);
        let span = Span { kind: "filler", owner, after: None, order: Order::Rising, limit };
        assert_eq!(journals[0].reader().unwrap().rows::<u8>(span).unwrap().len(), count);
    }
}
