//! Scoring a floor from its journal.

use std::{collections::BTreeMap, sync::LazyLock};

use memchr::memmem::Finder;
use paperfloor_core::{Fault, Interval};
use paperfloor_journal::{Hash, Head, Reader, Stored};
use serde::{Deserialize, Serialize};

use super::{Habits, Performance, Scorer, Scoring, Timeline};
use crate::{Floor, FloorState, FloorView, Memos, Name, read_floor_entry};

/// On a live floor, an event seldom comes later than this. One that does costs a fresh start.
const LATE_BY: Interval = Interval::HOUR;
/// Passing over fewer reads than this costs less than writing a checkpoint.
const READS_WORTH_A_CHECKPOINT: u64 = 1000;

/// The scorers as they stood after an entry.
#[derive(Serialize, Deserialize)]
struct Checkpoint<S> {
    entry: (u64, Hash),
    /// Of the prices that they have used.
    fingerprint: Hash,
    scorers: S,
}

impl Floor {
    /// The markets, the number of the entry at which they stood so, and a look at the state then.
    pub fn at_rest<T>(
        &self,
        look: impl FnOnce(&FloorState) -> T,
    ) -> Result<(FloorView, u64, T), Fault> {
        self.gateway()
            .peek(|state, reader| Ok((self.view_of(state), reader.newest()?, look(state))))
    }

    /// Scores every trader up to entry `last`. Conduct and habits count only after entry `since`.
    pub fn score(
        &self,
        timeline: &Timeline,
        since: u64,
        last: u64,
    ) -> Result<BTreeMap<Name, (Performance, Habits)>, Fault> {
        let mut scoring = Scoring::new(timeline);
        self.gateway().reader()?.walk(Head::default(), |stored| {
            if stored.number <= last {
                scoring.see_stored(stored)?;
            }
            if stored.number == since {
                scoring.scorers.values_mut().try_for_each(|it| it.forget_conduct(timeline))?;
            }
            Ok(())
        })?;
        scoring.finish()
    }

    /// As [`Self::score`] from the first entry, but it reads only those that are new since it was
    /// last asked. There are no curves, whose points move as a timeline grows.
    pub fn score_onward(
        &self,
        timeline: &Timeline,
        last: u64,
        memos: &Memos,
    ) -> Result<BTreeMap<Name, Performance>, Fault> {
        let (reader, key) = (self.gateway().reader()?, (self.name(), timeline.period));
        let resumed = memos.get(&key).map(|it| Scoring::resume(it, timeline, &reader, last));
        let (mut scoring, head) = match resumed.transpose()?.flatten() {
            Some(resumed) => resumed,
            None => {
                let mut scoring = Scoring::new(timeline);
                let head = scoring.read_on(Head::default(), last, &reader)?;
                (scoring, head)
            }
        };
        if let Some(head) = head {
            let settled = timeline.end() - LATE_BY;
            scoring.scorers.values_mut().try_for_each(|it| it.hurry(settled, timeline))?;
            if let Some(fingerprint) = scoring.fingerprint() {
                let (entry, scorers) = ((head.number, head.hash), &scoring.scorers);
                memos.put(&key, &Checkpoint { entry, fingerprint, scorers });
            }
        }
        let bare = |(name, (it, _))| (name, Performance { curve_bps: Vec::new(), ..it });
        Ok(scoring.finish()?.into_iter().map(bare).collect())
    }
}

impl<'a> Scoring<'a> {
    /// Goes on to entry `last`. `None` where that could give another result than a fresh start.
    fn resume(
        checkpoint: Checkpoint<BTreeMap<Name, Scorer>>,
        timeline: &'a Timeline<'a>,
        reader: &Reader,
        last: u64,
    ) -> Result<Option<(Self, Option<Head>)>, Fault> {
        let Checkpoint { entry: (number, hash), fingerprint, scorers } = checkpoint;
        let mut scoring = Self { timeline, scorers };
        let is_ours = number <= last && reader.entry(number)?.is_some_and(|it| it.hash == hash);
        if !is_ours || scoring.fingerprint() != Some(fingerprint) {
            return Ok(None);
        }
        scoring.scorers.values_mut().try_for_each(|scorer| scorer.resume(timeline))?;
        let head = scoring.read_on(Head { number, hash }, last, reader)?;
        Ok((!scoring.scorers.values().any(|it| it.was_too_hasty)).then_some((scoring, head)))
    }

    /// Gives the head at `last`, if the way there was worth a checkpoint.
    fn read_on(&mut self, after: Head, last: u64, reader: &Reader) -> Result<Option<Head>, Fault> {
        let (mut head, mut has_counted) = (after, false);
        reader.walk(after, |stored| {
            if stored.number <= last {
                has_counted |= self.see_stored(stored)?;
                head = stored.head();
            }
            Ok(())
        })?;
        Ok((has_counted || head.number - after.number >= READS_WORTH_A_CHECKPOINT).then_some(head))
    }

    fn fingerprint(&self) -> Option<Hash> {
        self.timeline.fingerprint(self.scorers.values().map(|it| it.next_mark).max()?)
    }

    /// Says whether the entry counted. Most are reads, and looking for two fields costs far less
    /// than parsing one.
    fn see_stored(&mut self, stored: &Stored) -> Result<bool, Fault> {
        static FIELDS: LazyLock<[Finder; 2]> =
            LazyLock::new(|| [r#""events":"#, r#""refused":"#].map(Finder::new));
        let counts = FIELDS.iter().any(|field| field.find(&stored.body).is_some());
        if counts {
            self.see_entry(&read_floor_entry(stored)?)?;
        }
        Ok(counts)
    }
}
