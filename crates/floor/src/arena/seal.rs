//! What of an arena only the operator may read: whatever shows a market that somebody has yet to
//! play, and whatever unmasks one.

use std::{collections::BTreeSet, ops::Range};

use paperfloor_core::{Fault, Time};
use paperfloor_journal::Reader;

use super::{Arena, Crew, Round};
use crate::Name;

impl Arena {
    /// Whether this is a probe's floor, or one with bars that are still to come on another.
    pub fn seals_floor(reader: &Reader, floor: &Name) -> Result<bool, Fault> {
        let Some((arena, crew, own)) = Self::of_floor(reader, floor)? else { return Ok(false) };
        let window = arena.window(own.episode);
        let first = window.start - arena.selections[0].interval.times(window.warmup.into());
        let shown = arena.floor_rounds().filter(|it| *it != (crew, own));
        let shown = shown.filter(|(_, round)| arena.trades(round.episode, first..window.end));
        Ok(own.probe || !arena.unplayed(shown, reader)?.is_empty())
    }

    fn of_floor(reader: &Reader, floor: &Name) -> Result<Option<(Self, Crew, Round)>, Fault> {
        let parts = floor.as_str().rsplit_once(".e").and_then(|(arena, rest)| {
            Some((arena.parse().ok()?, rest.split('.').next()?.parse::<u32>().ok()?))
        });
        let Some((name, episode)) = parts else { return Ok(None) };
        Ok(Self::find(reader, &name)?.and_then(|arena| {
            let is_it = |&(crew, round): &(Crew, Round)| {
                round.episode == episode && arena.floor(crew, round) == *floor
            };
            let (crew, round) = arena.floor_rounds().find(is_it)?;
            Some((arena, crew, round))
        }))
    }

    /// Those whose scores would tell how a market went that is still to come for somebody.
    pub fn sealed_episodes(&self, reader: &Reader) -> Result<BTreeSet<u32>, Fault> {
        let unplayed = self.unplayed(self.floor_rounds(), reader)?;
        let sealed = (1..).zip(&self.windows).filter(|(_, window)| {
            unplayed.iter().any(|&episode| self.trades(episode, window.start..window.end))
        });
        Ok(sealed.map(|(episode, _)| episode).collect())
    }

    /// Whether any of the episode's traded bars lie in the span.
    fn trades(&self, episode: u32, span: Range<Time>) -> bool {
        let window = self.window(episode);
        window.start < span.end && span.start < window.end
    }

    /// The episodes of those rounds that have no score. The probe's hide nothing, and do not count.
    fn unplayed(
        &self,
        rounds: impl Iterator<Item = (Crew, Round)>,
        reader: &Reader,
    ) -> Result<BTreeSet<u32>, Fault> {
        let mut episodes = BTreeSet::new();
        for (crew, round) in rounds.filter(|(_, round)| !round.probe) {
            if !episodes.contains(&round.episode) && !self.is_scored(crew, round, reader)? {
                episodes.insert(round.episode);
            }
        }
        Ok(episodes)
    }
}
