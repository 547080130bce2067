//! Finding kept runs, and running them again where no memo has the result.

use paperfloor_core::{Code, Fault, Interval, Kind, Market, Problem, Symbol};
use paperfloor_floor::{ALL_SEATS, BACKTESTS, KeptBacktest};
use paperfloor_journal::{Hash, Order};
use paperfloor_strategy::{Params, Strategy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    MOST_POINTS,
    outcome::{Outcome, Want},
    recipe::{Idea, Recipe, Rulebook, SweepPlan},
    report::{Report, Summary},
};
use crate::{
    Command, Context, Done, Reply, Risk, Scope, Seat, SeatKind,
    envelope::Written,
    paging::{MOST_ROWS, page_of_rows},
    seats,
};

const NO_SUCH_RUN: Problem =
    Code::NOT_FOUND.problem("This seat has no backtest with this id.", "See `backtest list`.");
const RULES_CHANGED: Code = Code::new("rules_changed", Kind::Conflict);
const NOT_REPRODUCED: Problem = RULES_CHANGED.problem(
    "This version of Paperfloor does not get the result that was kept.",
    "`kept` has the figures from then. Run the backtest again for today's.",
);
pub const ERRORS: &[Code] = &[Code::NOT_FOUND, RULES_CHANGED];

const NO_RULES: Problem = Code::INVALID_ARGUMENT.problem(
    "This backtest ran a file of signals, which has no rules to go on with.",
    "Name a backtest of a strategy.",
);

/// What a kept run tested, for running it on a floor.
pub struct Tested {
    pub strategy: Strategy,
    /// Of a sweep, the best combination's.
    pub params: Params,
    pub symbols: Vec<Symbol>,
    pub market: Market,
    pub interval: Interval,
}

impl Tested {
    pub fn find(context: &Context, id: &str) -> Result<Self, Fault> {
        let Recipe { ground, idea } = Kept::find(context, id)?.recipe;
        let Idea::Rules(rules) = idea else { return Err(NO_RULES.at("backtest_id")) };
        let Rulebook { strategy, mut params, sweep } = *rules;
        if let Some(sweep @ SweepPlan { ranking: Some(ranking), .. }) = &sweep {
            params = sweep.search(&strategy, &params)?.plan(ranking.order[0])?.params;
        }
        let (symbols, market) = (ground.symbols().collect(), ground.listings[0].instrument.market);
        Ok(Self { strategy, params, symbols, market, interval: ground.interval })
    }
}

pub struct Kept {
    pub recipe: Recipe,
    pub summary: Summary,
    /// For the keys of its memos.
    pub fingerprint: Hash,
}

pub fn fingerprint(kept: &KeptBacktest) -> Hash {
    Hash::of([kept.recipe.get(), kept.summary.get()].concat().as_bytes())
}

/// What is asked of a report, beyond its figures.
#[derive(Clone, Copy, Serialize)]
pub struct Showing {
    pub points: Option<u32>,
    pub limit: Option<u32>,
    /// How many of a sweep's results to pass over.
    pub first: usize,
}

impl Kept {
    /// A trader finds only its own.
    pub fn find(context: &Context, id: &str) -> Result<Self, Fault> {
        let seat = context.seat();
        let kept =
            context.home.gateway().peek(|_, reader| match KeptBacktest::find(reader, id)? {
                Some(kept) if seat.trader().is_none() || kept.belongs_to(seat, reader)? => {
                    Ok(Some(kept))
                }
                _ => Ok(None),
            })?;
        let is_hidden = is_sealed(context, id)?;
        let kept = kept.filter(|_| !is_hidden).ok_or_else(|| NO_SUCH_RUN.at("backtest_id"))?;
        let unreadable = |_| NOT_REPRODUCED.with("kept", &kept.summary);
        Ok(Self {
            recipe: serde_json::from_str(kept.recipe.get()).map_err(unreadable)?,
            summary: serde_json::from_str(kept.summary.get()).map_err(unreadable)?,
            fingerprint: fingerprint(&kept),
        })
    }

    pub fn run_again(&mut self, context: &Context, want: &Want) -> Result<Outcome, Fault> {
        let outcome = self.recipe.run(context, want)?;
        let (now, then) = (&outcome.whole.run.figures, &self.summary);
        if (now.final_equity, now.trades) != (then.final_equity, then.trades) {
            return Err(NOT_REPRODUCED.with("kept", then));
        }
        Ok(outcome)
    }
}

/// A trader's run shows its floor's markets, and its id begins with that floor's name.
fn is_sealed(context: &Context, id: &str) -> Result<bool, Fault> {
    let floor = id.split_once('/').and_then(|(floor, _)| floor.parse().ok());
    floor.map_or(Ok(false), |floor| context.is_sealed(&floor))
}

/// Records a read of kept runs on the floor that the caller named or is bound to, or else at home.
pub fn answer<T: Serialize>(context: &Context, reply: Reply<T>) -> Result<Done<T>, Fault> {
    let as_of = reply.effective_as_of;
    match context.named_floor() {
        Some(_) => context
            .on_floor(|desk| Ok(Reply { as_of: as_of.max(Some(desk.view().now())), ..reply })),
        None => context.on_home(|_| Ok(Reply { as_of, ..reply })),
    }
}

/// List kept backtests and sweeps, newest first.
///
/// A trader sees its own. Other seats see everyone's, or those of the `trader` that they name.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BacktestList {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Backtests {
    backtests: Vec<Summary>,
}

impl Command for BacktestList {
    const NAME: &str = "backtest list";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    type Output = Backtests;

    fn run(self, context: &Context) -> Result<Done<Backtests>, Fault> {
        let owner = match context.named_trader().cloned() {
            Some(trader) => {
                Seat::Trader { floor: context.floor()?.name().clone(), trader }.to_string()
            }
            None => ALL_SEATS.into(),
        };
        let (mut backtests, next): (Vec<Summary>, _) =
            context.home.gateway().peek(|_, reader| {
                page_of_rows(
                    reader,
                    (BACKTESTS, &owner),
                    Order::Falling,
                    self.limit,
                    self.cursor.as_deref(),
                )
            })?;
        backtests.retain(|run| is_sealed(context, &run.backtest_id) == Ok(false));
        answer(context, Reply::new(Backtests { backtests }).paged(next))
    }
}

/// Show a kept backtest or sweep, with the verdict that it had when it ran.
///
/// Showing it is not a new trial.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BacktestShow {
    backtest_id: String,
    /// Of the equity curve.
    #[schemars(range(max = MOST_POINTS))]
    points: Option<u32>,
    /// The most results of a sweep to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before: how many of a sweep's results to pass over.
    cursor: Option<u32>,
}

impl Command for BacktestShow {
    const NAME: &str = "backtest show";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"backtest_id": "b1"}"#;
    const ERRORS: &[Code] = ERRORS;
    const SLOW: bool = true;
    type Output = Report;

    fn run(self, context: &Context) -> Result<Done<Report>, Fault> {
        let Self { backtest_id, points, limit, cursor } = self;
        let mut kept = Kept::find(context, &backtest_id)?;
        let showing = Showing { points, limit, first: cursor.unwrap_or(0) as usize };
        let (memos, key) = (context.home.memos(), (kept.fingerprint, showing));
        if let Some(reply) = memos.get::<Written>(&key) {
            return answer(context, reply).map(Done::typed);
        }
        let outcome = kept.run_again(context, &Want::report(&kept.recipe, showing))?;
        let (trials, trim) = (kept.summary.trials, limit.is_none());
        let reply = Report::reply(backtest_id, &kept.recipe, outcome, trials, trim);
        memos.put(&key, &reply);
        answer(context, reply)
    }
}
