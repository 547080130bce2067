//! An arena's leaderboard, and its memorisation probe.

use std::collections::{BTreeMap, BTreeSet};

use paperfloor_backtest::statistics::{Paired, mean, threshold};
use paperfloor_core::{Code, Fault, Interval, Market};
use paperfloor_floor::{Arena, Attempt, Crew, Entrant, Name, overlap_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Played, Progress,
    board::{Board, Contestant, Difference, Field, percent},
    played,
};
use crate::{
    Caveat, Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind, paging::MOST_ROWS,
    quality::NO_FUNDING, seats,
};

const MOST_WAITED_FOR: usize = 5;

const SEALED: Caveat = Caveat {
    code: "episodes_sealed",
    message: "Only the operator sees the scores of episodes that somebody has yet to play.",
};
const SPLITS_LEFT_OUT: Caveat = Caveat {
    code: "splits_left_out",
    message: "The draw passed over the windows around times that its home had as stock splits.",
};
const OVERLAPPING: Caveat = Caveat {
    code: "episodes_overlap",
    message: "The history was too short for separate episodes. They count for less accordingly.",
};
const SEEN_TWICE: Caveat = Caveat {
    code: "history_seen_twice",
    message: "Repeats, overlaps or the probe show the same returns twice. An outside agent or a \
        program that keeps notes between episodes can recognise them.",
};

/// Show an arena's leaderboard: who is ahead, and whether luck explains it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ArenaShow {
    /// Default: the newest.
    arena: Option<Name>,
    /// The most entrants to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Leaderboard {
    #[serde(flatten)]
    progress: Progress,
    #[serde(flatten)]
    board: Board,
    /// The first few entrants who have yet to finish.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waiting_for: Vec<Name>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    probe: Vec<Probed>,
}

/// One entrant's mean return on the same windows, masked and as they were.
#[derive(Serialize, JsonSchema)]
struct Probed {
    entrant: Name,
    masked_pct: f64,
    unmasked_pct: f64,
    gap: Difference,
    /// It did better unmasked, by more than luck explains.
    suspect: bool,
}

impl Command for ArenaShow {
    const NAME: &str = "arena show";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"arena": "prompts"}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND];
    const SLOW: bool = true;
    type Output = Leaderboard;

    fn run(self, context: &Context) -> Result<Done<Leaderboard>, Fault> {
        let played = played(context, self.arena.as_ref())?;
        context.answer(leaderboard(&played, (self.limit, self.cursor)))
    }
}

/// One entrant's attempts, by episode.
type ByEpisode<'a> = BTreeMap<u32, Vec<&'a Attempt>>;

/// It follows from its arguments alone.
pub(crate) fn leaderboard(
    Played { arena, attempts, sealed }: &Played,
    page: (Option<u32>, Option<usize>),
) -> Reply<Leaderboard> {
    let [mut masked, mut unmasked] = [(); 2].map(|()| BTreeMap::<&Name, ByEpisode>::new());
    for attempt in attempts {
        let all = if attempt.round.probe { &mut unmasked } else { &mut masked };
        all.entry(&attempt.entrant)
            .or_default()
            .entry(attempt.round.episode)
            .or_default()
            .push(attempt);
    }
    let in_all = |episode: &u32| {
        !sealed.contains(episode) && masked.values().all(|own| own.contains_key(episode))
    };
    let first = masked.values().next().into_iter().flatten();
    let (common, buy_and_hold): (Vec<_>, Vec<_>) = first
        .filter(|it| in_all(it.0))
        .map(|(&episode, all)| (episode, all[0].buy_and_hold))
        .unzip();
    let overlap = |episodes: &[u32]| {
        overlap_of(&Vec::from_iter(episodes.iter().map(|&it| *arena.window(it))))
    };
    let left_to_play = |entrant: &Entrant| {
        let own = [&masked, &unmasked].into_iter().filter_map(|all| all.get(&entrant.name));
        let played = own.flat_map(ByEpisode::values).map(Vec::len).sum();
        arena.rounds(entrant.crew()).len().saturating_sub(played)
    };
    let behind = arena.entrants.iter().map(|it| (&it.name, left_to_play(it)));
    let behind = Vec::from_iter(behind.filter(|(_, left)| *left > 0).take(MOST_WAITED_FOR));
    let entered = arena.entrants.iter().filter(|_| !common.is_empty());
    let entered = entered.filter_map(|it| Some((it, masked.get(&it.name)?)));
    let field = Field {
        contestants: entered
            .map(|(it, own)| contestant((&it.name, &it.kind), own, &common))
            .collect(),
        buy_and_hold,
        overlap: overlap(&common),
        earlier_attempts: arena.earlier_attempts,
        is_open_ended: false,
        waits_for: behind.first().copied(),
        samples: "episodes",
    };
    let probed = |Contestant { name, kind, .. }: &Contestant| {
        let twins = [masked.get(name)?, unmasked.get(name)?];
        let both = Vec::from_iter(common.iter().copied().filter(|it| twins[1].contains_key(it)));
        let [hidden, shown] =
            twins.map(|own| contestant((name, kind), own, &both).column(|it| it.gain));
        let gap = Paired::new(&shown, &hidden, overlap(&both));
        Some(Probed {
            entrant: (*name).clone(),
            masked_pct: percent(mean(&hidden)),
            unmasked_pct: percent(mean(&shown)),
            suspect: gap.evidence() > threshold(unmasked.len() as u64),
            gap: gap.into(),
        })
    };
    let mut notes = notes_of(arena, sealed);
    let page = field.board(page, probed, &mut notes);
    let leaderboard = Leaderboard {
        progress: Progress::of(arena, attempts.len()),
        board: page.board,
        waiting_for: behind.iter().map(|&(name, _)| name.clone()).collect(),
        probe: page.extras,
    };
    Reply::new(leaderboard).noted(notes).paged(page.next_cursor)
}

fn contestant<'a>(
    (name, kind): (&'a Name, &'a str),
    own: &ByEpisode<'a>,
    episodes: &[u32],
) -> Contestant<'a> {
    let repeats = episodes.iter().map(|episode| own[episode].iter().map(|it| &it.performance));
    Contestant {
        name,
        kind,
        samples: repeats
            .clone()
            .map(|all| all.flat_map(|it| it.periods.clone()).collect())
            .collect(),
        performances: repeats.flatten().collect(),
    }
}

/// They name no symbol, since viewers read them.
pub(super) fn notes_of(arena: &Arena, sealed: &BTreeSet<u32>) -> Notes {
    let mut notes = Notes::default();
    if !sealed.is_empty() {
        notes.caveat(SEALED, None);
    }
    if !arena.splits.is_empty() {
        notes.caveat(SPLITS_LEFT_OUT, None);
    }
    for selection in &arena.selections {
        notes.prices_from(&selection.bars.key.source);
        let covers = |funding: &paperfloor_data::SeriesInfo| {
            let slack = Interval::HOUR.times(8);
            arena
                .windows
                .iter()
                .all(|it| funding.first <= it.start + slack && it.end <= funding.last + slack)
        };
        if selection.bars.key.market == Market::Perp
            && !selection.funding.as_ref().is_some_and(covers)
        {
            notes.caveat(NO_FUNDING, None);
        }
    }
    let overlaps = arena.windows.iter().any(|window| window.overlaps);
    if overlaps {
        notes.caveat(OVERLAPPING, None);
    }
    let may_remember = |it: &Entrant| it.crew() == Crew::Outside || it.kind == "program";
    if (overlaps || arena.repeats > 1 || arena.probe) && arena.entrants.iter().any(may_remember) {
        notes.caveat(SEEN_TWICE, None);
    }
    notes
}
