//! The arena's scorecard, on one floor as it runs.

use paperfloor_core::{Code, Fault, Interval, Problem, Time};
use paperfloor_floor::{ClockKind, FloorView, Name, Timeline};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::board::{Board, Contestant, Field};
use crate::{Command, Context, Done, Notes, Reply, Risk, SeatKind, paging::MOST_ROWS, seats};

const MOST_PERIODS: i64 = 5000;

const A_FORK: Problem = Code::FORBIDDEN.problem(
    "A fork is played with hindsight, so it enters no leaderboard.",
    "Ask about the floor that it came from, or read `trader list`.",
);
const BAD_PERIOD: Problem = Code::INVALID_ARGUMENT.problem(
    "A period must be a whole number of the floor's bars, and there can be only so many.",
    "Give a multiple of `interval` that leaves at most `limit` periods.",
);

/// Rank a floor's traders as an arena does, with periods of its history in place of episodes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloorStandings {
    /// Default: 1d.
    period: Option<Interval>,
    /// The most traders to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Standings {
    floor: Name,
    period: Interval,
    #[serde(flatten)]
    board: Board,
}

impl Command for FloorStandings {
    const NAME: &str = "floor standings";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const EXAMPLE: &str = r#"{"period": "1d"}"#;
    const SLOW: bool = true;
    type Output = Standings;

    fn run(self, context: &Context) -> Result<Done<Standings>, Fault> {
        context.view()?;
        let floor = context.floor()?;
        let (view, last, kinds) = floor.at_rest(|state| {
            Vec::from_iter(state.traders.keys().map(|name| state.kind_of(name)))
        })?;
        if view.charter.fork.is_some() {
            return Err(A_FORK.at("floor"));
        }
        let (bar, from) = (view.charter.interval, first_price(&view)?);
        let period =
            self.period.unwrap_or(if bar.divides(Interval::DAY) { Interval::DAY } else { bar });
        if !bar.divides(period)
            || view.now().millis() - from.millis() > MOST_PERIODS * period.millis()
        {
            return Err(BAD_PERIOD.at("period").with("interval", bar).with("limit", MOST_PERIODS));
        }
        let mut timeline = Timeline::new(&view, from, Some(period))?;
        if view.charter.venue().is_some() {
            timeline.yardsticks = context.yardsticks(&view, &timeline.edges, period)?;
        }
        let scored = floor.score_onward(&timeline, last, context.home.memos())?;
        let contestants = scored.iter().zip(&kinds).map(|((name, performance), kind)| Contestant {
            name,
            kind,
            samples: performance.periods.iter().map(|&period| vec![period]).collect(),
            performances: vec![performance],
        });
        let field = Field {
            contestants: contestants.collect(),
            buy_and_hold: timeline.buy_and_hold(),
            overlap: 1.0,
            earlier_attempts: 0,
            is_open_ended: true,
            waits_for: None,
            samples: "periods",
        };
        let mut notes = Notes::of_floor(&view)?;
        let page = field.board((self.limit, self.cursor), |_| None::<()>, &mut notes);
        let standings = Standings { floor: floor.name().clone(), period, board: page.board };
        let reply = Reply::new(standings).noted(notes).paged(page.next_cursor);
        context.answer(Reply {
            as_of: Some(view.now()),
            keep: view.charter.venue().is_some(),
            ..reply
        })
    }
}

/// A context floor's clock stands at 1970 until its first prices come.
fn first_price(view: &FloorView) -> Result<Time, Fault> {
    if view.charter.clock != ClockKind::Context {
        return Ok(view.charter.start);
    }
    let first = view.markets.ids().map(|id| Ok(view.data(id)?.bars.time.first().copied()));
    let first = first.collect::<Result<Vec<_>, Fault>>()?.into_iter().flatten().min();
    Ok(first.map_or(view.now(), |open| open + view.charter.interval).max(view.charter.start))
}
