//! Running an arena: its bots at once, its models and programs floor by floor, and then the tokens
//! with which outside agents play at their own pace.

mod file;
mod meter;

use std::{
    sync::{Arc, Mutex},
    thread,
};

use paperfloor_api::{ArenaHost, Control, Crew, EntrantToken, Name, Round, Service};
use paperfloor_core::Fault;
use serde::Serialize;

pub use self::file::ArenaFile;
pub(crate) use self::file::name_of;
use self::{
    file::of_entrants,
    meter::{Meter, Metered},
};
use crate::{Environment, Run, Stop, roster::Member, run::joined, setup::player};

/// What an arena's models are expected to use in all.
#[derive(Serialize)]
pub struct Estimate {
    pub model_turns: u64,
    pub tokens: u64,
    pub max_tokens: u64,
}

#[derive(Clone, Copy)]
pub struct Progress {
    /// Floors of models and programs.
    pub played: usize,
    pub floors: usize,
    pub tokens: u64,
    pub max_tokens: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Halt {
    Interrupted,
    /// Raise `max_tokens` to go on.
    BudgetSpent,
    /// A model's provider or a program kept failing. Its episode is kept for the next run.
    EntrantDown,
}

#[derive(Serialize)]
pub struct ArenaReport {
    /// Why it ended early. Running it again resumes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Halt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens_spent: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entrant_tokens: Vec<EntrantToken>,
}

/// What one run of an arena works with.
pub struct Means<'a> {
    pub service: &'a Arc<Service>,
    pub environment: &'a Environment,
    /// Cancelling it stops the run once the calls in flight are recorded.
    pub control: &'a Control,
    /// Is told as the run begins, and after each floor.
    pub watch: &'a (dyn Fn(Progress) + Sync),
}

impl ArenaFile {
    pub fn name(&self) -> &Name {
        &self.plan.name
    }

    /// It needs no data, and calls no model.
    pub fn estimate(&self) -> Result<Estimate, Fault> {
        let (plan, episodes) = (&self.plan, &self.plan.episodes);
        let rounds = u64::from(episodes.count * plan.repeats) * (1 + u64::from(plan.probe));
        let mut estimate = Estimate { model_turns: 0, tokens: 0, max_tokens: self.max_tokens };
        let mut add = |member: &Member| {
            let every = member.cadence(episodes.interval)?;
            let Some(model) = &member.model else { return Ok(()) };
            let length = episodes.interval.times(episodes.bars.into());
            let turns = (length.millis() as u64).div_ceil(every.millis() as u64);
            let tokens = model.tokens_for(turns, episodes.symbols.len());
            estimate.tokens +=
                rounds * tokens.map_err(|it| it.within("model").within(&member.joining.field))?;
            estimate.model_turns += rounds * turns;
            Ok(())
        };
        self.roster.members.iter().try_for_each(&mut add).map_err(of_entrants)?;
        Ok(estimate)
    }

    /// Opens the arena, or resumes it. A fault in the file is found before anything is recorded.
    pub fn run(&self, means: &Means) -> Result<ArenaReport, Fault> {
        let Means { service, environment, control, .. } = *means;
        self.estimate()?;
        for member in &self.roster.members {
            player(service, &self.roster, member, environment).map_err(of_entrants)?;
        }
        let _lock = service.lock_for_runner(self.name())?;
        if !service.has_arena(self.name())? {
            self.roster.data.iter().try_for_each(|order| order.place(service, control))?;
        }
        let host = service.open_arena(self.plan.clone())?;
        host.play_declared(service.cluster(), control)?;
        let meter = Meter::new(host.tokens_spent()?, self.max_tokens, control.clone());
        let is_down = self.play_hosted(&host, means, &meter)?;
        let is_played =
            host.unscored(Crew::Hosted)?.is_empty() && host.unscored(Crew::Declared)?.is_empty();
        let stopped = match () {
            () if is_played => None,
            () if is_down => Some(Halt::EntrantDown),
            () if meter.is_spent() => Some(Halt::BudgetSpent),
            () => Some(Halt::Interrupted),
        };
        let tokens_spent = Some(meter.spent()).filter(|spent| *spent > 0);
        Ok(ArenaReport { stopped, tokens_spent, entrant_tokens: host.admit_outside_agents()? })
    }

    /// Says whether it stopped for an entrant that is down.
    fn play_hosted(
        &self,
        host: &ArenaHost,
        means: &Means,
        meter: &Arc<Meter>,
    ) -> Result<bool, Fault> {
        let (rounds, floors) =
            (host.unscored(Crew::Hosted)?, host.arena().rounds(Crew::Hosted).len());
        if rounds.is_empty() {
            return Ok(false);
        }
        let played = Mutex::new(floors - rounds.len());
        let tell = |more: usize| {
            let mut played = played.lock().expect("a watcher does not panic");
            *played += more;
            let (tokens, max_tokens) = (meter.spent(), self.max_tokens);
            (means.watch)(Progress { played: *played, floors, tokens, max_tokens });
        };
        tell(0);
        let (queue, control) = (Mutex::new(rounds.into_iter()), means.control);
        let next = || queue.lock().expect("nothing runs under it").next();
        let work = || {
            while let Some(round) = next().filter(|_| !control.is_cancelled()) {
                match self
                    .play_round(host, round, means, meter)
                    .inspect_err(|_| control.cancel())?
                {
                    Stop::HistoryEnded => tell(1),
                    Stop::NoTraderCanAct => {
                        control.cancel();
                        return Ok(true);
                    }
                    _ => {}
                }
            }
            Ok(false)
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..self.parallel).map(|_| scope.spawn(work)).collect();
            let outcomes: Vec<Result<bool, Fault>> = workers.into_iter().map(joined).collect();
            outcomes.into_iter().try_fold(false, |any, is_down| Ok(is_down? || any))
        })
    }

    fn play_round(
        &self,
        host: &ArenaHost,
        round: Round,
        means: &Means,
        meter: &Arc<Meter>,
    ) -> Result<Stop, Fault> {
        let roster = self.roster_on(&host.lay_floor(Crew::Hosted, round)?)?;
        let mut run =
            Run::open(means.service.clone(), &roster, means.environment, &Control::default())?;
        let metered = |player| Box::new(Metered(player, meter.clone())) as _;
        run.seats = run.seats.into_iter().map(|seat| seat.wrapped(metered)).collect();
        let stopped = run.play_out(None, true, means.control)?;
        host.score(Crew::Hosted, round).map(|_| stopped)
    }
}
