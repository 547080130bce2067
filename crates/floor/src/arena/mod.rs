//! Arenas: entrants who all play the same episodes. The home's journal keeps the terms and the
//! score of every attempt.

mod seal;
mod stage;
mod table;

use std::collections::BTreeSet;

use paperfloor_core::{Code, Costs, Fault, Law, Money, Problem, Rate, Symbol, Time, nearest};
use paperfloor_data::{ContentHash, Selection};
use paperfloor_journal::{Hash, Order, Reader, Rows, Span};
use paperfloor_strategy::Strategy;
use paperfloor_traders::bots::Config;
use serde::{
    Deserialize, Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Value;

pub use self::{
    stage::{Stage, StrategyConfig, Visit},
    table::{Table, TableEvent},
};
use crate::{HomeEvent, HomeState, Name, Performance, Seat, TOKENS, Token, Turn, Window};

const ARENAS: &str = "arena";
const ATTEMPTS: &str = "attempt";

const NO_SUCH_ARENA: Problem = Code::NOT_FOUND
    .problem("There is no such arena.", "See `arena list`, or start one with `arena run FILE`.");

/// Hashed and kept for ever, so its JSON must never change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Arena {
    pub name: Name,
    pub created_at: Time,
    /// Of what its file asked for, by which a later run knows that it resumes the same contest.
    pub asked: Hash,
    /// Earlier arenas and, where a strategy is entered, backtests, on any of this history.
    pub earlier_attempts: u64,
    pub selections: Vec<Selection>,
    /// Oldest first, so that no warm-up shows an agent a later episode.
    pub windows: Vec<Window>,
    pub seed: u64,
    /// With the seed, what the windows were drawn by.
    pub regime: Option<crate::Regime>,
    pub within: std::ops::Range<Time>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub splits: Vec<Time>,
    pub repeats: u32,
    pub probe: bool,
    pub cash: Money,
    pub costs: Costs,
    pub law: Law,
    pub seconds_per_turn: u32,
    pub entrants: Vec<Entrant>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entrant {
    pub name: Name,
    /// A specialization, a model's name, `strategy`, `program` or `outside`.
    pub kind: String,
    pub play: Play,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Play {
    Bot {
        specialization: String,
        config: Config,
    },
    Strategy {
        strategy: Box<Strategy>,
        config: StrategyConfig,
    },
    /// A model or a program, with its entry in the arena's file.
    Hosted(Value),
    Outside,
}

/// Entrants who play in the same way, and so on the same floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crew {
    /// Bots and strategies. They remember nothing and always act alike, so they play each episode
    /// once, unmasked and on no floor.
    Declared,
    Hosted,
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Round {
    /// The memorisation probe's unmasked twin of a round.
    pub probe: bool,
    /// From 1, like `episode`.
    pub repeat: u32,
    pub episode: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub round: Round,
    pub entrant: Name,
    pub floor: Option<Name>,
    pub buy_and_hold: Rate,
    pub performance: Performance,
}

/// Hashed and kept for ever, so a variant's JSON must never change.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ArenaEvent {
    Opened(Box<Arena>),
    Scored {
        arena: Name,
        attempts: Vec<Attempt>,
    },
    /// An entrant's token has moved on to the floor of its next episode.
    Reseated(Token),
}

impl ArenaEvent {
    pub(crate) fn index(&self, rows: &mut Rows) {
        match self {
            Self::Opened(arena) => rows.put(ARENAS, "", arena.name.as_str(), arena),
            Self::Scored { arena, attempts } => {
                for it in attempts {
                    rows.put(ATTEMPTS, arena.as_str(), &it.round.key(&it.entrant), it);
                }
            }
            Self::Reseated(token) => token.index(rows),
        }
    }
}

impl Round {
    /// Sorts by episode.
    pub fn key(self, entrant: &Name) -> String {
        format!("{:05}.{}.{:03}.{entrant}", self.episode, u8::from(self.probe), self.repeat)
    }
}

impl Entrant {
    pub fn crew(&self) -> Crew {
        match self.play {
            Play::Bot { .. } | Play::Strategy { .. } => Crew::Declared,
            Play::Hosted(_) => Crew::Hosted,
            Play::Outside => Crew::Outside,
        }
    }
}

impl Arena {
    /// By name.
    pub fn all(reader: &Reader) -> Result<Vec<Self>, Fault> {
        all_rows(reader, ARENAS, "")
    }

    pub fn find(reader: &Reader, name: &Name) -> Result<Option<Self>, Fault> {
        reader.row(ARENAS, "", name.as_str())
    }

    /// With no name, the newest.
    pub fn named(reader: &Reader, name: Option<&Name>) -> Result<Self, Fault> {
        let found = match name {
            Some(name) => Self::find(reader, name)?,
            None => Self::all(reader)?.into_iter().max_by_key(|arena| arena.created_at),
        };
        if let Some(arena) = found {
            return Ok(arena);
        }
        let all = Self::all(reader)?;
        let meant = name.and_then(|it| nearest(it.as_str(), all.iter().map(|it| it.name.as_str())));
        Err(NO_SUCH_ARENA.at("arena").with("nearest", meant))
    }

    /// By episode.
    pub fn attempts(&self, reader: &Reader) -> Result<Vec<Attempt>, Fault> {
        all_rows(reader, ATTEMPTS, self.name.as_str())
    }

    /// How many attempts are scored.
    pub fn played(&self, reader: &Reader) -> Result<usize, Fault> {
        Ok(all_rows::<IgnoredAny>(reader, ATTEMPTS, self.name.as_str())?.len())
    }

    pub fn crew(&self, crew: Crew) -> impl Iterator<Item = &Entrant> {
        self.entrants.iter().filter(move |entrant| entrant.crew() == crew)
    }

    /// In the order of play. The probe comes last, so that no masked round is played in its light.
    pub fn rounds(&self, crew: Crew) -> Vec<Round> {
        let (passes, repeats) = match crew {
            _ if self.crew(crew).next().is_none() => return Vec::new(),
            Crew::Declared => (1, 1),
            _ => (1 + usize::from(self.probe), self.repeats),
        };
        let mut rounds = Vec::new();
        for probe in [false, true].into_iter().take(passes) {
            for repeat in 1..=repeats {
                let episodes = 1..=self.windows.len() as u32;
                rounds.extend(episodes.map(|episode| Round { probe, repeat, episode }));
            }
        }
        rounds
    }

    pub fn is_scored(&self, crew: Crew, round: Round, reader: &Reader) -> Result<bool, Fault> {
        let key = self.crew(crew).next().map(|first| round.key(&first.name)).unwrap_or_default();
        Ok(reader.row::<IgnoredAny>(ATTEMPTS, self.name.as_str(), &key)?.is_some())
    }

    /// How many attempts there will be.
    pub fn planned(&self) -> usize {
        let of_crew = |crew| self.crew(crew).count() * self.rounds(crew).len();
        [Crew::Declared, Crew::Hosted, Crew::Outside].map(of_crew).iter().sum()
    }

    /// Such as `prompts.e12`, `prompts.e12.r2.probe` or `prompts.e12.out`.
    pub fn floor(&self, crew: Crew, Round { probe, repeat, episode }: Round) -> Name {
        let repeat = if repeat > 1 { format!(".r{repeat}") } else { String::new() };
        let probe = if probe { ".probe" } else { "" };
        let outside = if crew == Crew::Outside { ".out" } else { "" };
        let name = format!("{}.e{episode}{repeat}{probe}{outside}", self.name);
        name.parse().expect("an arena's name leaves room for its floors'")
    }

    /// The rounds that are played on floors.
    pub fn floor_rounds(&self) -> impl Iterator<Item = (Crew, Round)> {
        let of_crew = |crew| self.rounds(crew).into_iter().map(move |round| (crew, round));
        [Crew::Hosted, Crew::Outside].into_iter().flat_map(of_crew)
    }

    /// Every floor that it can have. Each is made when its round begins.
    pub fn floors(&self) -> Vec<Name> {
        self.floor_rounds().map(|(crew, round)| self.floor(crew, round)).collect()
    }

    pub fn window(&self, episode: u32) -> &Window {
        &self.windows[episode as usize - 1]
    }

    pub fn files(&self) -> BTreeSet<ContentHash> {
        self.selections.iter().flat_map(Selection::hashes).collect()
    }

    pub fn symbols(&self) -> BTreeSet<Symbol> {
        self.selections.iter().map(|it| it.bars.key.symbol.clone()).collect()
    }

    pub fn shares_history_with(&self, other: &Self) -> bool {
        !self.symbols().is_disjoint(&other.symbols())
            && self.windows.iter().any(|one| other.windows.iter().any(|it| shared(one, it) > 0))
    }
}

/// How many of these windows cover a moment of one of them, on average.
pub fn overlap_of(windows: &[Window]) -> f64 {
    let of_one = |one| windows.iter().map(|other| shared(one, other) as f64).sum::<f64>();
    let alone: f64 = windows.iter().map(|one| shared(one, one) as f64).sum();
    (windows.iter().map(of_one).sum::<f64>() / alone).max(1.0)
}

/// In milliseconds.
fn shared(one: &Window, other: &Window) -> i64 {
    (one.end.min(other.end).millis() - one.start.max(other.start).millis()).max(0)
}

pub fn all_rows<T: DeserializeOwned>(
    reader: &Reader,
    kind: &str,
    owner: &str,
) -> Result<Vec<T>, Fault> {
    let span = Span { kind, owner, after: None, order: Order::Rising, limit: usize::MAX };
    Ok(reader.rows(span)?.into_iter().map(|(_, row)| row).collect())
}

impl Turn<'_, HomeState> {
    /// Those that are not revoked.
    pub fn tokens_of(&self, is_wanted: impl Fn(&Seat) -> bool) -> Result<Vec<Token>, Fault> {
        let mut tokens: Vec<Token> = all_rows(self.reader(), TOKENS, "")?;
        tokens.retain(|token| !token.revoked && is_wanted(&token.seat));
        Ok(tokens)
    }

    pub fn reseat(&mut self, from: &Seat, to: &Seat) -> Result<(), Fault> {
        for token in self.tokens_of(|seat| seat == from)? {
            self.emit(HomeEvent::Arena(ArenaEvent::Reseated(Token { seat: to.clone(), ..token })));
        }
        Ok(())
    }
}
