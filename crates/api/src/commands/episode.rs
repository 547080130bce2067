//! Masked episodes: making one, and telling the operator what it stands for.

use paperfloor_core::{Code, Costs, Fault, Interval, Law, Market, Problem, Symbol, Time};
use paperfloor_data::Wanted;
use paperfloor_floor::{Draw, Mask, Name, Past, Regime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::floor::{FloorTerms, terms_of_new};
use crate::{Command, Context, Done, Reply, Risk, Scope, SeatKind, seats};

const MOST_SYMBOLS: u32 = 100;
const MOST_BARS: u32 = 1_000_000;
const WARM_UP_BARS: u32 = 200;

const BACKWARDS: Problem = Code::INVALID_ARGUMENT
    .problem("`from` is not before `to`.", "Give the earlier time as `from`.");
const NOT_MASKED: Problem = Code::NOT_FOUND
    .problem("This floor is not masked.", "Name one that `episode create` made; see `floor list`.");
const SEALED: Problem = Code::FORBIDDEN.problem(
    "A masked floor reads nothing of the real world, since that could unmask it.",
    "Use the floor's own data: `market bars`, `market bundle` or `market indicator`.",
);

/// Create a masked replay floor: a seeded window of stored history, with its symbols renamed, its
/// dates shifted, and its prices and volumes rescaled.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct EpisodeCreate {
    /// Its name, which traders see. Default: the first free one of episode-1, episode-2 and so on.
    floor: Option<Name>,
    /// By their real names.
    #[schemars(length(min = 1, max = MOST_SYMBOLS))]
    symbols: Vec<Symbol>,
    /// How many bars are traded.
    #[schemars(range(min = 1, max = MOST_BARS))]
    bars: u32,
    /// Chooses the window and the mask. The same seed and data give the same episode.
    seed: u64,
    /// How many bars before the start can be read. Default 200.
    #[schemars(range(max = MOST_BARS))]
    warmup: Option<u32>,
    /// The length of a bar. By default, the finest that every symbol has.
    interval: Option<Interval>,
    /// The earliest real time at which the clock may start.
    from: Option<Time>,
    /// The latest real time at which the episode may end.
    to: Option<Time>,
    /// The kind of market. By default, the seed chooses.
    regime: Option<Regime>,
    /// Default: perp, or spot where only spot bars are stored.
    market: Option<Market>,
    /// Use only data from this venue, or `file` for imported data.
    venue: Option<String>,
    /// Keep the window as it was, to compare with the masked one of the same seed.
    unmasked: Option<bool>,
    costs: Option<Costs>,
    law: Option<Law>,
}

impl Command for EpisodeCreate {
    const NAME: &str = "episode create";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"floor": "trial", "symbols": ["BTCUSDT", "ETHUSDT"], "interval": "5m",
        "bars": 168, "seed": 7}"#;
    const ERRORS: &[Code] = &[Code::ALREADY_EXISTS, Code::NOT_FOUND];
    const SLOW: bool = true;
    type Output = FloorTerms;

    fn run(self, context: &Context) -> Result<Done<FloorTerms>, Fault> {
        let within = self.from.unwrap_or(Time::EARLIEST)..self.to.unwrap_or(Time::NEVER);
        if within.is_empty() {
            return Err(BACKWARDS.at("from"));
        }
        let (seed, bars, warmup) = (self.seed, self.bars, self.warmup.unwrap_or(WARM_UP_BARS));
        let (interval, source) = (self.interval, self.venue.as_deref());
        let wanted = Wanted { interval, from: self.from, to: self.to, source };
        let store = context.home.store();
        // The arguments name the real symbols, so the home's journal answers, and not the floor's.
        context.on_home(|turn| {
            let selections =
                Past::select(turn.state().catalog(), &self.symbols, self.market, wanted)?;
            let past = Past::open(store, &selections)?;
            let (regime, splits) = (self.regime, past.splits(&turn.state().facts)?);
            let draw = Draw { seed, count: 1, bars, warmup, regime, within, splits };
            let window = past.windows(&draw)?[0];
            let episode = match self.unmasked {
                Some(true) => past.unmasked(&window, seed)?,
                _ => past.masked(&window, seed)?,
            };
            let charter =
                episode.charter(self.costs.unwrap_or_default(), self.law.unwrap_or_default())?;
            let name = self.floor.unwrap_or_else(|| turn.state().free_floor_name("episode"));
            let listings = episode.listings(store)?;
            terms_of_new(&context.home.found_episode(
                turn,
                &name,
                charter,
                listings,
                episode.mask,
            )?)
        })
    }
}

/// Show what a masked floor stands for: its real symbols, dates and prices, and its regime.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct EpisodeReveal {
    /// Needed where there are several.
    floor: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
pub struct Revealed {
    floor: Name,
    #[serde(flatten)]
    mask: Mask,
}

impl Command for EpisodeReveal {
    const NAME: &str = "episode reveal";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"floor": "episode-1"}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND];
    type Output = Revealed;

    fn run(self, context: &Context) -> Result<Done<Revealed>, Fault> {
        let floor = context.home.floor(self.floor.as_ref())?.name().clone();
        context.on_home(|turn| {
            let mask =
                Mask::of_floor(turn.reader(), &floor)?.ok_or_else(|| NOT_MASKED.at("floor"))?;
            Ok(Reply::new(Revealed { floor, mask }))
        })
    }
}

impl Context<'_> {
    /// For a command that reads the real world: refuses a masked floor's trader, and any seat that
    /// names such a floor.
    pub fn refuse_if_masked(&self) -> Result<(), Fault> {
        let charter = self.named_floor().map(|_| self.floor()?.charter()).transpose()?.flatten();
        if charter.is_some_and(|charter| charter.masked) { Err(SEALED.into()) } else { Ok(()) }
    }
}
