//! An arena in a bundle: its terms, and every attempt played and scored again.

use std::collections::BTreeSet;

use paperfloor_core::{Fault, MarketData, MarketId, Problem};
use paperfloor_data::Store;
use serde::{Deserialize, Serialize};

use super::{BUNDLE_INVALID, Bundle, Packing, Recomputed, check::warily};
use crate::{Arena, Attempt, Draw, Episode, Home, Past, Play, Stage};

/// Above any that can be opened, and small enough to list.
const MOST_ROUNDS: u128 = 1_000_000;

const DO_NOT_RELY: &str = "Do not rely on the bundle: it was signed like this.";
const UNLESS_ITS_VERSION: &str =
    "Do not rely on the bundle, unless the version of Paperfloor in `written_by` verifies it.";
const OTHER_WINDOWS: Problem = BUNDLE_INVALID
    .problem("The arena's episodes are not those that its seed draws from its data.", DO_NOT_RELY);
const OTHER_TERMS: Problem = BUNDLE_INVALID.problem(
    "This floor is not the arena's episode: its data, law, costs or cash differ, or it is a fork.",
    UNLESS_ITS_VERSION,
);
const OTHER_SCORE: Problem = BUNDLE_INVALID.problem(
    "An attempt's recorded score is not the one that playing it again gives.",
    UNLESS_ITS_VERSION,
);
const TOO_MANY: Problem =
    BUNDLE_INVALID.problem("The arena is larger than any that can be run.", DO_NOT_RELY);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ArenaRecord {
    pub terms: Arena,
    pub attempts: Vec<Attempt>,
}

/// An arena as its data and its actions leave it.
pub struct Rescored {
    pub attempts: Vec<Attempt>,
    pub actions: u64,
}

impl Packing<'_> {
    /// With every floor that it has begun, ended or not.
    pub fn add_arena(&mut self, mut terms: Arena, attempts: Vec<Attempt>) -> Result<(), Fault> {
        let laid = self.home.floor_names()?;
        for name in terms.floors().iter().filter(|name| laid.binary_search(name).is_ok()) {
            self.add(&*self.home.floor(Some(name))?)?;
        }
        self.files.extend(terms.files());
        for entrant in &mut terms.entrants {
            // An address or a command line may hold a secret, and no score depends on them.
            if let Play::Hosted(settings) = &mut entrant.play {
                settings.take();
            }
        }
        self.arena = Some(ArenaRecord { terms, attempts });
        Ok(())
    }
}

impl Bundle {
    pub fn rescore(&self, record: &ArenaRecord, home: &Home) -> Result<Rescored, Fault> {
        let (arena, store) = (&record.terms, self.store(home));
        let sizes = [arena.windows.len(), arena.repeats as usize, arena.entrants.len()];
        if sizes.iter().map(|&size| size as u128).product::<u128>() > MOST_ROUNDS {
            return Err(TOO_MANY.at("path"));
        }
        warily(|| {
            let past = Past::open(store, &arena.selections)?;
            if !is_drawn(arena, &past)? {
                return Err(OTHER_WINDOWS.at("path"));
            }
            let stage = Stage::on(past, arena.clone(), store);
            let actions = self.recompute_floors(&stage, store)?;
            let attempts = stage.rescore(|floor, visit| self.walk(floor, visit))?;
            let key = |attempt: &Attempt| attempt.round.key(&attempt.entrant);
            // A floor may have ended while the bundle was made, so there may be more than these.
            for recorded in &record.attempts {
                let place = attempts.binary_search_by_key(&key(recorded), key);
                if !place.is_ok_and(|place| attempts[place] == *recorded) {
                    let fault = OTHER_SCORE.at("path").with("entrant", &recorded.entrant);
                    let fault = fault.with("episode", recorded.round.episode);
                    return Err(fault.with("written_by", &self.contents.written_by));
                }
            }
            Ok(Rescored { attempts, actions })
        })
    }

    /// Returns how many actions they hold.
    fn recompute_floors(&self, stage: &Stage, store: &Store) -> Result<u64, Fault> {
        let (arena, mut actions) = (&stage.arena, 0);
        let mut left = BTreeSet::from_iter(self.contents.journals.iter().map(|it| &it.floor));
        let other_terms = |floor: &crate::Name| {
            OTHER_TERMS
                .at("path")
                .with("floor", floor)
                .with("written_by", &self.contents.written_by)
        };
        for (crew, round) in arena.floor_rounds() {
            let floor = arena.floor(crew, round);
            if !left.remove(&floor) {
                continue;
            }
            let episode = stage.episode(crew, round)?;
            if !self.contents.with_data {
                episode.listings(store)?;
            }
            let recomputed = self.recompute(&floor, store)?;
            if !is_played_on(&episode, arena, &recomputed, store)? {
                return Err(other_terms(&floor));
            }
            actions += recomputed.actions;
        }
        left.first().map_or(Ok(actions), |floor| Err(other_terms(floor)))
    }
}

/// So that nobody can keep the good episodes of a larger draw.
fn is_drawn(arena: &Arena, past: &Past) -> Result<bool, Fault> {
    let Some(first) = arena.windows.first() else { return Ok(false) };
    let bars = (first.end.millis() - first.start.millis()) / past.interval().millis();
    let mut drawn = past.windows(&Draw {
        seed: arena.seed,
        count: arena.windows.len(),
        bars: bars as u32,
        warmup: first.warmup,
        regime: arena.regime,
        within: arena.within.clone(),
        splits: arena.splits.clone(),
    })?;
    drawn.sort_by_key(|window| window.start);
    Ok(drawn == arena.windows)
}

fn is_played_on(
    episode: &Episode,
    arena: &Arena,
    Recomputed { state, standings, .. }: &Recomputed,
    store: &Store,
) -> Result<bool, Fault> {
    fn prices(data: MarketData<'_>) -> impl PartialEq {
        (data.bars, data.finer, data.marks, data.funding_marks, data.funding)
    }
    let mut same = *state.charter == episode.charter(arena.costs, arena.law.clone())?
        && state.markets.instruments().iter().eq(episode.markets.iter().map(|it| &it.instrument))
        && standings.iter().all(|standing| standing.deposits == arena.cash);
    for (id, cut) in state.markets.ids().zip(&episode.markets) {
        let own = state.markets.listing(id).history.data(MarketId::default(), store)?;
        same &= prices(own) == prices(cut.data(id));
    }
    Ok(same)
}
