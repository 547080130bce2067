//! Running a backtest or a sweep, and keeping it.

use paperfloor_backtest::{Grid, RankBy, WalkForward};
use paperfloor_core::{Code, Fault, Problem};
use paperfloor_floor::{HomeEvent, HomeState, KeptBacktest, Tried, Turn};
use paperfloor_strategy::{Params, Strategy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;

use super::{
    MOST_POINTS,
    kept::{Showing, fingerprint},
    markets::{Supply, Terms},
    outcome::Want,
    recipe::{Idea, Recipe, Rulebook, SweepPlan},
    report::Report,
    signals::{OwnSignals, symbols_in},
};
use crate::{Command, Context, Done, Reply, Risk, Scope, SeatKind, paging::MOST_ROWS, seats};

const WHAT_TO_RUN: Problem = Code::USAGE.problem(
    "A backtest runs either a strategy or your own signals.",
    "Give one of `strategy`, `targets` and `signals`. `params` is for a strategy, and `leverage` \
     for signals.",
);
const ERRORS: &[Code] = &[
    Code::NOT_FOUND,
    Code::AGENT_SIZING_REQUIRED,
    Code::AGENT_EXIT_PLAN_REQUIRED,
    Code::LAW_VIOLATION,
];

/// Test a strategy on past bars, and learn whether its result could be luck.
///
/// It fills by the floor's own rules. A trader's backtest sees its floor's data up to the clock;
/// the operator's sees the whole store, unless it names a floor. Every run is kept, and counts as
/// a trial in later verdicts.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BacktestRun {
    /// `strategy reference` gives the format.
    strategy: Option<Strategy>,
    /// Overrides the strategy's own.
    params: Option<Params>,
    #[serde(flatten)]
    terms: Terms,
    #[serde(flatten)]
    own: OwnSignals,
    /// Of the equity curve. Default 60.
    #[schemars(range(max = MOST_POINTS))]
    points: Option<u32>,
}

impl Command for BacktestRun {
    const NAME: &str = "backtest run";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::RESEARCHERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"symbols": ["BTCUSDT"], "strategy": {
        "params": {"fast": 20, "slow": 50},
        "size": {"notional": "1000", "leverage": "1"},
        "long": {"enter": "crossover(sma(close, fast), sma(close, slow))",
                 "exit": "crossunder(sma(close, fast), sma(close, slow))"}}}"#;
    const ERRORS: &[Code] = ERRORS;
    const CHANGES: bool = true;
    const TOOL: bool = true;
    const SLOW: bool = true;
    type Output = Report;

    fn run(self, context: &Context) -> Result<Done<Report>, Fault> {
        let Self { strategy, params, mut terms, own, points } = self;
        let (mut supply, seat) = (Supply::of(context)?, context.seat());
        let recipe = match (strategy, own.given().next(), params) {
            (Some(strategy), None, params) => {
                let params = params.unwrap_or_default();
                let ground =
                    terms.ground(context, &mut supply, Some(&strategy.compile(&params)?))?;
                let rulebook = Rulebook { strategy, params, sweep: None };
                Recipe { ground, idea: Idea::Rules(Box::new(rulebook)) }
            }
            (None, _, None) => {
                let signals = own.read(seat)?.ok_or_else(|| WHAT_TO_RUN.at("strategy"))?;
                terms.symbols = terms.symbols.or_else(|| symbols_in(&signals));
                let ground = terms.ground(context, &mut supply, None)?;
                Recipe { idea: own.store(&signals, &ground, context.home.store())?, ground }
            }
            (Some(_), Some(other), _) => return Err(WHAT_TO_RUN.at(other)),
            (None, _, Some(_)) => return Err(WHAT_TO_RUN.at("params")),
        };
        run_and_keep(context, &supply, recipe, points, None)
    }
}

/// Try many values of a strategy's params on all cores, and learn whether the best is luck.
///
/// Every combination counts as a trial in this verdict and in later ones.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BacktestSweep {
    /// `strategy reference` gives the format.
    strategy: Strategy,
    /// Values for each param, such as {"fast": [10, 20], "slow": ["50..200 by 10"]}.
    grid: Grid,
    /// Overrides params that are not swept.
    params: Option<Params>,
    #[serde(flatten)]
    terms: Terms,
    /// Try only this many combinations, drawn at random from the grid.
    samples: Option<u64>,
    /// Fixes that draw. Default 1.
    seed: Option<u64>,
    /// Default: sharpe.
    rank_by: Option<RankBy>,
    /// Also trade each stretch with the best of the time before it, such as {"folds": 5}.
    walk_forward: Option<WalkForward>,
    /// The most results to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// Of the equity curve. Default 20.
    #[schemars(range(max = MOST_POINTS))]
    points: Option<u32>,
}

impl Command for BacktestSweep {
    const NAME: &str = "backtest sweep";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::RESEARCHERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"symbols": ["BTCUSDT"], "strategy": {
        "params": {"length": 14, "level": 30},
        "size": {"notional": "1000", "leverage": "1"},
        "long": {"enter": "rsi(close, length) < level", "exit": "rsi(close, length) > 50"}},
        "grid": {"length": ["7", "14"], "level": ["20..40 by 10"]}}"#;
    const ERRORS: &[Code] = ERRORS;
    const CHANGES: bool = true;
    const SLOW: bool = true;
    type Output = Report;

    fn run(self, context: &Context) -> Result<Done<Report>, Fault> {
        let Self { strategy, grid, samples, walk_forward, .. } = self;
        let (seed, rank_by) = (self.seed.unwrap_or(1), self.rank_by.unwrap_or_default());
        let sweep = SweepPlan { grid, samples, seed, rank_by, walk_forward, ranking: None };
        let params = self.params.unwrap_or_default();
        let first = sweep.search(&strategy, &params)?.plan(0)?;
        let mut supply = Supply::of(context)?;
        let ground = self.terms.ground(context, &mut supply, Some(&first))?;
        let idea = Idea::Rules(Box::new(Rulebook { strategy, params, sweep: Some(sweep) }));
        run_and_keep(context, &supply, Recipe { ground, idea }, self.points, self.limit)
    }
}

fn run_and_keep(
    context: &Context,
    supply: &Supply,
    mut recipe: Recipe,
    points: Option<u32>,
    limit: Option<u32>,
) -> Result<Done<Report>, Fault> {
    let showing = Showing { points, limit, first: 0 };
    let want = Want::report(&recipe, showing);
    let outcome = recipe.run(context, &want)?;
    let mut memo = None;
    let keep = |turn: &mut Turn<HomeState>| {
        let (seat, span) = (context.seat().clone(), &outcome.whole.span);
        let mut tried = Tried {
            symbols: recipe.ground.symbols().collect(),
            from: span.start,
            to: span.end,
            trials: outcome.swept.as_ref().map_or(1, |swept| swept.combinations as u64),
        };
        let trials = tried.add_earlier(turn.reader(), &seat)?;
        let number = KeptBacktest::next_number(turn.reader(), &seat)?;
        let id = KeptBacktest::id(&seat, number);
        let reply = Report::reply(id, &recipe, outcome, trials, limit.is_none());
        let summary = to_raw_value(&reply.data.summary()).expect("a summary is plain data");
        turn.emit(HomeEvent::Pinned { by: "backtests".into(), hashes: recipe.hashes() });
        let recipe = to_raw_value(&recipe).expect("a recipe is plain data");
        let kept = KeptBacktest { seat, number, summary, recipe, tried };
        memo = to_raw_value(&reply).ok().map(|reply| (fingerprint(&kept), reply));
        turn.emit(HomeEvent::BacktestKept(Box::new(kept)));
        // A cursor here would invite the whole sweep to be run, and counted, again.
        Ok(reply.paged(None))
    };
    let done = match supply {
        Supply::Floor(floor, view) | Supply::Venue(floor, view, _) => context.on(floor, |_| {
            let reply = context.home.gateway().beside(context.call(), keep)?;
            Ok(Reply { as_of: reply.effective_as_of.max(Some(view.now())), ..reply })
        }),
        Supply::Store(_) => {
            context.on_home(|turn| keep(turn).map(|it| Reply { as_of: it.effective_as_of, ..it }))
        }
    };
    if let Some((fingerprint, reply)) = memo {
        context.home.memos().put(&(fingerprint, showing), &reply);
    }
    done
}
