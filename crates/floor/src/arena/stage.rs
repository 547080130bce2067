//! An arena with its history open: playing its bots and strategies, and scoring its floors.

use std::{collections::BTreeSet, sync::Arc};

use paperfloor_core::{Fault, Interval, Market, MarketId, Symbol};
use paperfloor_data::Store;
use paperfloor_journal::{Rows, Stored};
use paperfloor_strategy::Params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Arena, Attempt, Crew, Entrant, Play, Round};
use crate::{
    Applicant, Assignment, Episode, FloorAction, FloorState, FloorView, Name, Past, Scoring, State,
    Timeline, read_floor_entry,
};

/// Is shown each entry of a journal, oldest first.
pub type Visit<'a> = &'a mut dyn FnMut(&Stored) -> Result<(), Fault>;

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StrategyConfig {
    params: Params,
    symbols: Option<BTreeSet<Symbol>>,
    market: Option<Market>,
    interval: Option<Interval>,
}

pub struct Stage {
    pub arena: Arena,
    past: Past,
    store: Store,
}

impl Stage {
    pub fn open(arena: Arena, store: &Store) -> Result<Self, Fault> {
        Ok(Self::on(Past::open(store, &arena.selections)?, arena, store))
    }

    pub fn on(past: Past, arena: Arena, store: &Store) -> Self {
        Self { arena, past, store: store.clone() }
    }

    /// Each repeat has a mask of its own.
    pub fn episode(&self, crew: Crew, round: Round) -> Result<Episode, Fault> {
        let window = self.arena.window(round.episode);
        let seed = self.arena.seed.wrapping_add(u64::from(round.repeat) - 1);
        match round.probe || crew == Crew::Declared {
            true => self.past.unmasked(window, seed),
            false => self.past.masked(window, seed),
        }
    }

    /// The whole episode, as a floor sees it once it has ended.
    fn view(&self, crew: Crew, round: Round) -> Result<FloorView, Fault> {
        let episode = self.episode(crew, round)?;
        let mut view = FloorView::of_stored(&self.store, episode.in_memory(), episode.span.end);
        view.charter = episode.charter(self.arena.costs, self.arena.law.clone())?.into();
        Ok(view)
    }

    /// Plays the bots and strategies on one episode, by a floor's own decisions but with no journal.
    /// The arena, the round and the arena's files decide every byte of the result.
    pub fn play(&self, round: Round) -> Result<Vec<Attempt>, Fault> {
        let view = self.view(Crew::Declared, round)?;
        let timeline = Timeline::new(&view, view.charter.start, None)?;
        let (mut scoring, store) = (Scoring::new(&timeline), &self.store);
        let (charter, markets) = (view.charter.clone(), view.markets.clone());
        let mut state = FloorState { now: charter.start, charter, markets, ..Default::default() };
        let entrants = self.arena.entrants.iter().enumerate();
        for (index, entrant) in entrants.filter(|(_, it)| it.crew() == Crew::Declared) {
            let mut join = || {
                let joining =
                    FloorAction::AddTrader { trader: entrant.name.clone(), cash: self.arena.cash };
                for action in [joining, self.start(entrant, &state, &view)?] {
                    for event in state.decide(&action, store)?.events {
                        state.apply(&event, 0, &mut Rows::discarding());
                        scoring.see(&event)?;
                    }
                }
                Ok(())
            };
            join().map_err(|fault: Fault| fault.within(&format!("entrants[{index}]")))?;
        }
        let advance = state.with_moves(FloorAction::Advance { to: view.now() }, store)?;
        state.decide(&advance, store)?.events.iter().try_for_each(|event| scoring.see(event))?;
        self.attempts(Crew::Declared, round, &timeline, scoring)
    }

    fn start(
        &self,
        entrant: &Entrant,
        state: &FloorState,
        view: &FloorView,
    ) -> Result<FloorAction, Fault> {
        let (trader, markets) = (entrant.name.clone(), &view.markets);
        match &entrant.play {
            Play::Bot { specialization, config } => {
                let applicant = Applicant::new(specialization, config)?;
                let (symbol, wanted) = applicant.wants(view)?;
                let mut post = applicant.post;
                let ids = wanted.into_iter().map(|market| markets.find(&symbol, Some(market)));
                post.markets = ids.collect::<Result<_, _>>()?;
                post.stake.symbol = Some(symbol);
                Ok(FloorAction::Hire { trader, post: post.into() })
            }
            Play::Strategy { strategy, config } => {
                let market = config.market.or(strategy.compile(&config.params)?.market());
                let symbols = config.symbols.clone().unwrap_or_else(|| self.arena.symbols());
                let ids = symbols.iter().map(|symbol| markets.find(symbol, market));
                let ids = ids.collect::<Result<Vec<MarketId>, _>>()?;
                let interval = config.interval.unwrap_or(view.charter.interval);
                let given = ((**strategy).clone(), config.params.clone());
                let mut assignment = Assignment::new(given, ids, interval, None);
                assignment.check(state, view, &self.store)?;
                Ok(FloorAction::StartStrategy { trader, assignment: Arc::new(assignment) })
            }
            Play::Hosted(_) | Play::Outside => unreachable!("they play on floors"),
        }
    }

    /// Scores a round from the entries of its floor. Empty until that has ended.
    pub fn score(
        &self,
        crew: Crew,
        round: Round,
        walk: impl FnOnce(Visit) -> Result<(), Fault>,
    ) -> Result<Vec<Attempt>, Fault> {
        let view = self.view(crew, round)?;
        let timeline = Timeline::new(&view, view.charter.start, None)?;
        let (mut scoring, mut ended) = (Scoring::new(&timeline), false);
        walk(&mut |stored| {
            let entry = read_floor_entry(stored)?;
            // What an agent tries after the end changes nothing, so its score must not either.
            if !ended {
                scoring.see_entry(&entry)?;
            }
            ended |= entry.at >= view.now();
            Ok(())
        })?;
        if ended { self.attempts(crew, round, &timeline, scoring) } else { Ok(Vec::new()) }
    }

    /// Every attempt once more, in the order in which they are kept. `walk` shows a floor's entries
    /// to its visitor, and says whether there is such a floor.
    pub fn rescore(
        &self,
        mut walk: impl FnMut(&Name, Visit) -> Result<bool, Fault>,
    ) -> Result<Vec<Attempt>, Fault> {
        let mut attempts = Vec::new();
        for crew in [Crew::Declared, Crew::Hosted, Crew::Outside] {
            for round in self.arena.rounds(crew) {
                let floor = &self.arena.floor(crew, round);
                attempts.extend(match crew {
                    Crew::Declared => self.play(round)?,
                    _ => self.score(crew, round, |visit| walk(floor, visit).map(drop))?,
                });
            }
        }
        attempts.sort_by_cached_key(|it| it.round.key(&it.entrant));
        Ok(attempts)
    }

    fn attempts(
        &self,
        crew: Crew,
        round: Round,
        timeline: &Timeline,
        scoring: Scoring,
    ) -> Result<Vec<Attempt>, Fault> {
        let (mut scored, buy_and_hold) = (scoring.finish()?, timeline.buy_and_hold()[0]);
        let floor = (crew != Crew::Declared).then(|| self.arena.floor(crew, round));
        let attempt = |entrant: &Entrant| {
            let (entrant, (performance, _)) = scored.remove_entry(&entrant.name)?;
            Some(Attempt { round, entrant, floor: floor.clone(), buy_and_hold, performance })
        };
        Ok(self.arena.crew(crew).filter_map(attempt).collect())
    }
}
