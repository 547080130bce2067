//! Opening an arena, laying its floors and recording its scores.

mod plan;
mod seal;

use std::ops::Range;

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_floor::{
    Arena, ArenaEvent, Attempt, Call, Crew, Desk, Floor, FloorAction, Home, HomeEvent, Name, Round,
    Seat, Stage,
};
use paperfloor_journal::Head;
use rayon::prelude::*;
use serde::Serialize;

pub use self::plan::{ArenaPlan, Episodes};
use crate::{Cluster, Control, Service, Work, live::prepare_home};

const COMMAND: &str = "arena run";
/// Of bots and strategies, in one commit.
const ROUNDS_A_BATCH: usize = 128;

const NOT_ITS_FLOOR: Problem = Code::ALREADY_EXISTS.problem(
    "Another floor has the name that one of this arena's needs.",
    "Give the arena another `name`.",
);

/// An outside agent's way in. It is shown only once.
#[derive(Serialize)]
pub struct EntrantToken {
    pub entrant: Name,
    pub token: String,
}

/// An arena that is in the home's journal.
pub struct ArenaHost<'a> {
    home: &'a Home,
    stage: Stage,
}

impl Service {
    pub fn has_arena(&self, name: &Name) -> Result<bool, Fault> {
        self.home()?.gateway().peek(|_, reader| Ok(Arena::find(reader, name)?.is_some()))
    }

    /// Records a new arena, or finds the one that an earlier run recorded for the same plan.
    pub fn open_arena(&self, plan: ArenaPlan) -> Result<ArenaHost<'_>, Fault> {
        let home = self.home()?;
        Ok(ArenaHost { home, stage: plan.open(home, &Call::founding(COMMAND))? })
    }
}

/// Of several faults, the earliest round's is returned.
pub(crate) fn play_rounds(stage: &Stage, rounds: &[Round]) -> Result<Vec<Vec<Attempt>>, Fault> {
    let played: Vec<_> = rounds.par_iter().map(|&round| stage.play(round)).collect();
    played.into_iter().collect()
}

impl<'a> ArenaHost<'a> {
    pub(crate) fn new(home: &'a Home, arena: Arena) -> Result<Self, Fault> {
        Ok(Self { home, stage: Stage::open(arena, home.store())? })
    }

    pub fn arena(&self) -> &Arena {
        &self.stage.arena
    }

    /// In the order of play.
    pub fn unscored(&self, crew: Crew) -> Result<Vec<Round>, Fault> {
        unscored(self.home, self.arena(), crew)
    }

    /// On every core, or on a cluster's workers.
    pub fn play_declared(
        &self,
        cluster: Option<&dyn Cluster>,
        control: &Control,
    ) -> Result<(), Fault> {
        for rounds in self.unscored(Crew::Declared)?.chunks(ROUNDS_A_BATCH) {
            if control.is_cancelled() {
                break;
            }
            let here = |items: Range<usize>| play_rounds(&self.stage, &rounds[items]);
            let played = match cluster {
                Some(cluster) => {
                    let means = (cluster, self.home.store(), control);
                    Work::rounds(self.arena(), rounds).spread(means, rounds.len(), here)?
                }
                None => here(0..rounds.len())?,
            };
            self.record(Crew::Declared, played.into_iter().flatten().collect())?;
        }
        Ok(())
    }

    /// The round's floor, made where there is none. Outside agents are seated on it.
    pub fn lay_floor(&self, crew: Crew, round: Round) -> Result<Name, Fault> {
        let (arena, call) = (self.arena(), &Call::founding(COMMAND));
        let (name, episode) = (arena.floor(crew, round), self.stage.episode(crew, round)?);
        let charter = episode.charter(arena.costs, arena.law.clone())?;
        if !has_floor(self.home, &name)? {
            let listings = episode.listings(self.home.store())?;
            self.home.gateway().beside(call, |turn| {
                if !turn.state().floors.contains(&name) {
                    self.home.found_episode(
                        turn,
                        &name,
                        charter.clone(),
                        listings,
                        episode.mask,
                    )?;
                }
                Ok(())
            })?;
        }
        let floor = self.home.floor(Some(&name))?;
        floor.gateway().beside(call, |turn| {
            if *turn.state().charter != charter {
                return Err(NOT_ITS_FLOOR.with("floor", &name));
            }
            if crew == Crew::Outside && turn.state().table().is_none() {
                let mut desk = Desk::new(&floor, turn, &Seat::Operator, None);
                desk.lay_table(arena.name.clone(), arena.seconds_per_turn);
                for entrant in arena.crew(crew) {
                    let trader = entrant.name.clone();
                    desk.perform(FloorAction::AddTrader { trader, cash: arena.cash })?;
                }
            }
            Ok(())
        })?;
        Ok(name)
    }

    /// Records the round's scores if its floor has ended, and says whether it has.
    pub fn score(&self, crew: Crew, round: Round) -> Result<bool, Fault> {
        let name = self.arena().floor(crew, round);
        if !has_ended(self.home, &name)? {
            return Ok(false);
        }
        let reader = self.home.floor(Some(&name))?.gateway().reader()?;
        let attempts =
            self.stage.score(crew, round, |it| reader.walk(Head::default(), it).map(drop))?;
        self.record(crew, attempts).map(|()| true)
    }

    /// A round is scored once, whoever comes to it first.
    fn record(&self, crew: Crew, attempts: Vec<Attempt>) -> Result<(), Fault> {
        let Some(first) = attempts.first().map(|it| it.round) else { return Ok(()) };
        self.home.gateway().beside(&Call::founding(COMMAND), |turn| {
            if !self.arena().is_scored(crew, first, turn.reader())? {
                let arena = self.arena().name.clone();
                turn.emit(HomeEvent::Arena(ArenaEvent::Scored { arena, attempts }));
            }
            Ok(())
        })
    }

    /// The first round that outside agents have yet to finish, with its floor laid.
    pub(crate) fn outside_round(&self) -> Result<Option<(Round, Name)>, Fault> {
        for round in self.unscored(Crew::Outside)? {
            if !self.score(Crew::Outside, round)? {
                return Ok(Some((round, self.lay_floor(Crew::Outside, round)?)));
            }
        }
        Ok(None)
    }

    /// Makes a token for each outside agent that has none.
    pub fn admit_outside_agents(&self) -> Result<Vec<EntrantToken>, Fault> {
        let Some((_, floor)) = self.outside_round()? else { return Ok(Vec::new()) };
        let (arena, floors) = (self.arena(), self.arena().floors());
        if arena.crew(Crew::Outside).count() > 1 {
            // Their calls wait for each other, as a live floor's wait for its venue.
            prepare_home(self.home);
        }
        self.home.gateway().beside(&Call::founding(COMMAND), |turn| {
            let held = turn.tokens_of(
                |it| matches!(it, Seat::Trader { floor, .. } if floors.contains(floor)),
            )?;
            let mut tokens = Vec::new();
            for entrant in arena.crew(Crew::Outside).map(|it| it.name.clone()) {
                if held.iter().all(|token| token.seat.trader() != Some(&entrant)) {
                    let seat = Seat::Trader { floor: floor.clone(), trader: entrant.clone() };
                    tokens.push(EntrantToken { entrant, token: turn.create_token(seat)?.1 });
                }
            }
            Ok(tokens)
        })
    }

    /// By its models, in rounds that are scored and in those that are under way.
    pub fn tokens_spent(&self) -> Result<u64, Fault> {
        if self.arena().crew(Crew::Hosted).next().is_none() {
            return Ok(0);
        }
        let attempts = self.home.gateway().peek(|_, reader| self.arena().attempts(reader))?;
        let mut spent = attempts.iter().map(|it| it.performance.conduct.tokens).sum();
        for round in self.unscored(Crew::Hosted)? {
            let tokens = |floor: &Floor| {
                floor.gateway().peek(|state, _| Ok(state.hosted.values().map(|it| it.tokens).sum()))
            };
            spent += if_laid::<u64>(self.home, &self.arena().floor(Crew::Hosted, round), tokens)?;
        }
        Ok(spent)
    }
}

fn unscored(home: &Home, arena: &Arena, crew: Crew) -> Result<Vec<Round>, Fault> {
    home.gateway().peek(|_, reader| {
        let open = |round| Ok((!arena.is_scored(crew, round, reader)?).then_some(round));
        arena.rounds(crew).into_iter().map(open).filter_map(Result::transpose).collect()
    })
}

/// Scores an episode that outside agents have finished, and have not left with `arena next`.
pub(crate) fn catch_up(home: &Home, arena: &Arena) -> Result<(), Fault> {
    if let Some(&round) = unscored(home, arena, Crew::Outside)?.first()
        && has_ended(home, &arena.floor(Crew::Outside, round))?
    {
        ArenaHost::new(home, arena.clone())?.score(Crew::Outside, round)?;
    }
    Ok(())
}

fn has_floor(home: &Home, name: &Name) -> Result<bool, Fault> {
    home.gateway().peek(|state, _| Ok(state.floors.contains(name)))
}

fn has_ended(home: &Home, name: &Name) -> Result<bool, Fault> {
    if_laid(home, name, |floor| floor.gateway().peek(|state, _| Ok(state.has_ended())))
}

fn if_laid<T: Default>(
    home: &Home,
    name: &Name,
    look: impl FnOnce(&Floor) -> Result<T, Fault>,
) -> Result<T, Fault> {
    if has_floor(home, name)? { look(&*home.floor(Some(name))?) } else { Ok(T::default()) }
}
