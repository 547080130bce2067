//! Reading arenas, and an outside agent's way through one.

mod board;
mod next;
pub(crate) mod show;
mod standings;

use std::collections::BTreeSet;

use paperfloor_core::{Code, Fault, Problem, Time, nearest};
use paperfloor_floor::{Arena, Attempt, Conduct, Name, Regime, Seat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::board::percent;
pub use self::{next::ArenaNext, show::ArenaShow, standings::FloorStandings};
use crate::{
    Command, Context, Done, Reply, Risk, Scope, SeatKind,
    arena::catch_up,
    paging::{MOST_ROWS, rows_to_fetch, take_page, try_take_page},
    seats,
};

const NO_SUCH_ENTRANT: Problem =
    Code::NOT_FOUND.problem("This arena has no such entrant.", "See `arena show`.");

#[derive(Serialize, JsonSchema)]
struct Progress {
    arena: Name,
    episodes: usize,
    repeats: u32,
    /// Attempts: one entrant's play of one episode.
    played: usize,
    planned: usize,
}

impl Progress {
    fn of(arena: &Arena, played: usize) -> Self {
        let (episodes, repeats, planned) = (arena.windows.len(), arena.repeats, arena.planned());
        Self { arena: arena.name.clone(), episodes, repeats, played, planned }
    }
}

/// An arena's scores so far.
pub(crate) struct Played {
    pub arena: Arena,
    pub attempts: Vec<Attempt>,
    /// The episodes whose scores the caller may not see yet.
    pub sealed: BTreeSet<u32>,
}

pub(super) fn played(context: &Context, name: Option<&Name>) -> Result<Played, Fault> {
    let arena = context.home.gateway().peek(|_, reader| Arena::named(reader, name))?;
    catch_up(context.home, &arena)?;
    let reader = context.home.gateway().reader()?;
    let sealed = match context.seat() {
        Seat::Operator => BTreeSet::new(),
        _ => arena.sealed_episodes(&reader)?,
    };
    Ok(Played { attempts: arena.attempts(&reader)?, arena, sealed })
}

/// List the home's arenas. None can be removed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ArenaList {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
pub struct Arenas {
    arenas: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    #[serde(flatten)]
    progress: Progress,
    entrants: usize,
    finished: bool,
    created_at: Time,
}

impl Command for ArenaList {
    const NAME: &str = "arena list";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SCOPE: Scope = Scope::Home;
    type Output = Arenas;

    fn run(self, context: &Context) -> Result<Done<Arenas>, Fault> {
        let reader = context.home.gateway().reader()?;
        let row = |arena: Arena| {
            let progress = Progress::of(&arena, arena.played(&reader)?);
            let (entrants, finished) = (arena.entrants.len(), progress.played == progress.planned);
            Ok((arena.name, Listed { progress, entrants, finished, created_at: arena.created_at }))
        };
        let rest =
            Arena::all(&reader)?.into_iter().filter(|it| Some(&it.name) > self.cursor.as_ref());
        let rows = rest.take(rows_to_fetch(self.limit)).map(row);
        let (arenas, next) = try_take_page(rows, self.limit)?;
        context.answer(Reply::new(Arenas { arenas }).paged(next))
    }
}

/// List an arena's attempts, by episode: how each entrant did in each.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ArenaResults {
    /// Default: the newest.
    arena: Option<Name>,
    /// Only this one, counted from 1. Each row then has its curve.
    #[schemars(range(min = 1))]
    episode: Option<u32>,
    entrant: Option<Name>,
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Results {
    results: Vec<Outcome>,
}

#[derive(Serialize, JsonSchema)]
struct Outcome {
    episode: u32,
    repeat: u32,
    /// The memorisation probe's unmasked twin, which counts for no rank.
    probe: bool,
    regime: Option<Regime>,
    /// Where the real window begins. Only the operator is told.
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<Time>,
    entrant: Name,
    /// Null for a bot or a strategy, which plays on none.
    floor: Option<Name>,
    return_pct: f64,
    buy_and_hold_pct: f64,
    max_drawdown_pct: f64,
    #[serde(flatten)]
    conduct: Conduct,
    /// The return so far, at up to 24 evenly spaced closes.
    #[serde(skip_serializing_if = "Option::is_none")]
    curve_pct: Option<Vec<f64>>,
}

impl Command for ArenaResults {
    const NAME: &str = "arena results";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"arena": "prompts", "episode": 1}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND];
    const SLOW: bool = true;
    type Output = Results;

    fn run(self, context: &Context) -> Result<Done<Results>, Fault> {
        let Played { arena, attempts, sealed } = played(context, self.arena.as_ref())?;
        let names = || arena.entrants.iter().map(|it| it.name.as_str());
        if let Some(name) =
            self.entrant.as_ref().filter(|it| !names().any(|name| name == it.as_str()))
        {
            return Err(NO_SUCH_ENTRANT
                .at("entrant")
                .with("nearest", nearest(name.as_str(), names())));
        }
        paperfloor_core::in_range(
            "episode",
            self.episode.unwrap_or(1) as usize,
            1,
            arena.windows.len(),
        )?;
        let row = |Attempt { round, entrant, floor, buy_and_hold, performance }: Attempt| {
            let window = arena.window(round.episode);
            let curve = performance.curve_bps.iter().map(|&bps| f64::from(bps) / 100.0);
            let key = round.key(&entrant);
            let outcome = Outcome {
                episode: round.episode,
                repeat: round.repeat,
                probe: round.probe,
                regime: window.regime,
                start: (context.seat().kind() == SeatKind::Operator).then_some(window.start),
                entrant,
                floor,
                return_pct: percent(performance.periods[0].gain.to_f64()),
                buy_and_hold_pct: percent(buy_and_hold.to_f64()),
                max_drawdown_pct: percent(performance.max_drawdown.to_f64()),
                conduct: performance.conduct,
                curve_pct: self.episode.map(|_| curve.collect()),
            };
            (key, outcome)
        };
        let is_wanted = |it: &Attempt| {
            self.episode.is_none_or(|episode| episode == it.round.episode)
                && !sealed.contains(&it.round.episode)
                && self.entrant.as_ref().is_none_or(|entrant| *entrant == it.entrant)
                && Some(it.round.key(&it.entrant)) > self.cursor
        };
        let (results, next) =
            take_page(attempts.into_iter().filter(is_wanted).map(row), self.limit);
        context.answer(
            Reply::new(Results { results }).paged(next).noted(show::notes_of(&arena, &sealed)),
        )
    }
}
