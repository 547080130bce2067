//! What an arena's file asks for, and how that becomes fixed terms.

use paperfloor_core::{Code, Costs, Fault, Interval, Law, Market, Money, Problem, Symbol, Time};
use paperfloor_data::Wanted;
use paperfloor_floor::{
    Arena, ArenaEvent, Call, Crew, Draw, Entrant, Home, HomeEvent, Name, Past, Play, Regime, Seat,
    Stage, Tried, secret_seed, wall_clock,
};
use paperfloor_journal::{Hash, Reader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::arguments::canonical;

/// Its floors' names add up to 24 characters.
const LONGEST_NAME: usize = 40;
const MOST_ATTEMPTS: usize = 200_000;

const OTHER_TERMS: Problem = Code::ALREADY_EXISTS.problem(
    "An arena of this name exists, on other terms. Its results stand, whatever they are.",
    "Put back what it was opened with, or give the file a new `name`. That counts as another attempt.",
);
const NAME_TOO_LONG: Problem =
    Code::LIMIT_EXCEEDED.problem("The arena's name is too long.", "Stay within `limit`.");
const TOO_MANY: Problem = Code::LIMIT_EXCEEDED
    .problem("Entrants × episodes × repeats is past its limit.", "Stay within `limit`.");
const NOBODY_TO_PROBE: Problem = Code::INVALID_ARGUMENT.problem(
    "Bots and strategies remember no history, so the probe has nobody to test.",
    "Leave `probe` out, or enter a model, a program or an outside agent.",
);

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Episodes {
    #[schemars(length(min = 1, max = 50))]
    pub symbols: Vec<Symbol>,
    #[schemars(range(min = 1, max = 2000))]
    pub count: u32,
    #[schemars(range(min = 2, max = 100_000))]
    pub bars: u32,
    pub interval: Interval,
    #[schemars(range(max = 100_000))]
    pub warmup: u32,
    pub from: Option<Time>,
    pub to: Option<Time>,
    pub market: Option<Market>,
    pub venue: Option<String>,
    pub regime: Option<Regime>,
    /// By default a secret one, since whoever has the seed and the data can undo the masks.
    pub seed: Option<u64>,
}

impl Default for Episodes {
    fn default() -> Self {
        Self {
            symbols: Vec::new(),
            count: 30,
            bars: 168,
            interval: Interval::HOUR,
            warmup: 200,
            from: None,
            to: None,
            market: None,
            venue: None,
            regime: None,
            seed: None,
        }
    }
}

#[derive(Clone, Serialize)]
pub struct ArenaPlan {
    pub name: Name,
    pub episodes: Episodes,
    pub repeats: u32,
    pub probe: bool,
    pub cash: Money,
    pub costs: Costs,
    pub law: Law,
    pub seconds_per_turn: u32,
    pub entrants: Vec<Entrant>,
}

impl ArenaPlan {
    /// A plan that could not be played is refused before anything is recorded.
    pub(super) fn open(self, home: &Home, call: &Call) -> Result<Stage, Fault> {
        let mut asked = serde_json::to_value(&self).expect("a plan is plain data");
        canonical(&mut asked);
        let asked = Hash::of(asked.to_string().as_bytes());
        if let Some(arena) = home.gateway().peek(|_, reader| Arena::find(reader, &self.name))? {
            if arena.asked != asked {
                return Err(OTHER_TERMS.at("name"));
            }
            return Stage::open(arena, home.store());
        }
        let mut stage = self.stage(asked, home)?;
        check(&stage)?;
        let arena = &mut stage.arena;
        home.gateway().beside(call, |turn| {
            if Arena::find(turn.reader(), &arena.name)?.is_some() {
                return Err(OTHER_TERMS.at("name"));
            }
            if let Some(taken) = arena.floors().iter().find(|it| turn.state().floors.contains(it)) {
                return Err(super::NOT_ITS_FLOOR.at("name").with("floor", taken));
            }
            arena.earlier_attempts = earlier_attempts(arena, turn.reader())?;
            turn.emit(HomeEvent::Pinned {
                by: format!("arena {}", arena.name),
                hashes: arena.files(),
            });
            turn.emit(HomeEvent::Arena(ArenaEvent::Opened(arena.clone().into())));
            Ok(())
        })?;
        Ok(stage)
    }

    fn stage(self, asked: Hash, home: &Home) -> Result<Stage, Fault> {
        let Self { name, episodes, repeats, probe, cash, costs, law, seconds_per_turn, entrants } =
            self;
        let Episodes {
            symbols,
            count,
            bars,
            interval,
            warmup,
            from,
            to,
            market,
            venue,
            regime,
            seed,
        } = episodes;
        let of_episodes = |fault: Fault| fault.within("episodes");
        let seed = seed.map_or_else(secret_seed, Ok).map_err(of_episodes)?;
        let wanted = Wanted { interval: Some(interval), from, to, source: venue.as_deref() };
        let within = from.unwrap_or(Time::EARLIEST)..to.unwrap_or(Time::NEVER);
        let selections =
            Past::select(&*home.catalog()?, &symbols, market, wanted).map_err(of_episodes)?;
        let past = Past::open(home.store(), &selections)?;
        let splits = past.splits(&home.gateway().peek(|state, _| Ok(state.facts.clone()))?)?;
        let draw = Draw { seed, count: count as usize, bars, warmup, regime, within, splits };
        let mut windows = past.windows(&draw).map_err(of_episodes)?;
        windows.sort_by_key(|window| window.start);
        let arena = Arena {
            name,
            created_at: wall_clock(),
            asked,
            earlier_attempts: 0,
            selections,
            windows,
            seed,
            regime,
            within: draw.within,
            splits: draw.splits,
            repeats,
            probe,
            cash,
            costs,
            law,
            seconds_per_turn,
            entrants,
        };
        Ok(Stage::on(past, arena, home.store()))
    }
}

fn check(stage: &Stage) -> Result<(), Fault> {
    let arena = &stage.arena;
    if arena.name.as_str().len() > LONGEST_NAME {
        return Err(NAME_TOO_LONG.at("name").with("limit", LONGEST_NAME));
    }
    if arena.planned() > MOST_ATTEMPTS {
        return Err(TOO_MANY.at("episodes.count").with("limit", MOST_ATTEMPTS));
    }
    paperfloor_core::in_range("cash", arena.cash, Money::whole(1), Money::LARGEST)?;
    match arena.floor_rounds().next() {
        Some((crew, round)) => {
            _ = stage.episode(crew, round)?.charter(arena.costs, arena.law.clone())?
        }
        None if arena.probe => return Err(NOBODY_TO_PROBE.at("probe")),
        None => {}
    }
    arena.rounds(Crew::Declared).first().map_or(Ok(()), |&round| stage.play(round).map(drop))
}

/// An entrant may be the luckiest of a larger arena, and a strategy the best of a sweep on these
/// very bars. So a larger arena counts as several, and each trial counts too.
fn earlier_attempts(arena: &Arena, reader: &Reader) -> Result<u64, Fault> {
    let earlier = Arena::all(reader)?.into_iter().filter(|it| it.shares_history_with(arena));
    let arenas: u64 =
        earlier.map(|it| it.entrants.len().div_ceil(arena.entrants.len()) as u64).sum();
    let has_a_strategy = arena.entrants.iter().any(|it| matches!(it.play, Play::Strategy { .. }));
    let (from, to) = (arena.windows[0].start, arena.windows[arena.windows.len() - 1].end);
    let mut tried = Tried { symbols: arena.symbols(), from, to, trials: 0 };
    Ok(arenas + if has_a_strategy { tried.add_earlier(reader, &Seat::Operator)? } else { 0 })
}
