//! What a backtest's replies hold.

use std::collections::BTreeMap;

use paperfloor_backtest::{BuyAndHold, Detail, Figures, Finding, Fold, RankBy, Run, Verdict};
use paperfloor_core::{Interval, Market, Money, Symbol, Time};
use paperfloor_strategy::Params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    kept::Showing,
    outcome::{Outcome, Swept, Want},
    recipe::{Idea, Recipe},
};
use crate::Reply;

/// With the rest of its envelope, this much payload and notes stays under 8 KB.
const DEFAULT_BYTES: usize = 7_300;
const DEFAULT_RESULTS: usize = 16;
const RUN_POINTS: u32 = 60;
const SWEEP_POINTS: u32 = 20;

#[derive(Serialize, JsonSchema)]
pub struct Report {
    backtest_id: String,
    name: String,
    symbols: Vec<Symbol>,
    market: Market,
    interval: Interval,
    /// The first bar's open.
    from: Time,
    /// The last bar's close.
    to: Time,
    bars: usize,
    cash: Money,
    /// In a sweep, this and the figures are the best combination's.
    params: Params,
    #[serde(flatten)]
    performance: Performance,
    #[serde(flatten)]
    sweep: Option<SweepReport>,
}

#[derive(Serialize, JsonSchema)]
struct Performance {
    #[serde(flatten)]
    figures: Figures,
    buy_and_hold: BuyAndHold,
    verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<Refused>,
    /// Rows of `[time, equity]`, among them the peak and the low of the deepest fall.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    equity_curve: Vec<(Time, Money)>,
}

/// Orders that the run asked for and did not get.
#[derive(Serialize, JsonSchema)]
struct Refused {
    /// Counts by error code. `cancelled` are entries that no longer fitted when they came to fill.
    orders: BTreeMap<&'static str, u64>,
    /// Why the first was refused.
    first: Option<&'static str>,
    details: Map<String, Value>,
}

#[derive(Serialize, JsonSchema)]
struct SweepReport {
    combinations: usize,
    rank_by: RankBy,
    /// Best first. `backtest show` pages through the rest.
    results: Vec<SweepResult>,
    /// The run that traded each fold with the choice made before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    walk_forward: Option<WalkReport>,
}

/// One combination. `backtest run` with its `params` gives every figure.
#[derive(Serialize, JsonSchema)]
struct SweepResult {
    params: Params,
    final_equity: Money,
    total_return: f64,
    trades: u64,
    max_drawdown: f64,
    sharpe: Option<f64>,
    sharpe_interval: Option<[f64; 2]>,
    sortino: Option<f64>,
    win_rate: Option<f64>,
    profit_factor: Option<f64>,
    fees: Money,
    funding: Money,
}

#[derive(Serialize, JsonSchema)]
struct WalkReport {
    #[serde(flatten)]
    performance: Performance,
    folds: Vec<Fold>,
}

/// A kept run in a list.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub backtest_id: String,
    name: String,
    /// Up to ten of them.
    symbols: Vec<Symbol>,
    interval: Interval,
    from: Time,
    to: Time,
    /// More than 1 for a sweep, whose figures are its best combination's.
    combinations: usize,
    pub final_equity: Money,
    total_return: f64,
    pub trades: u64,
    max_drawdown: f64,
    sharpe: Option<f64>,
    finding: Finding,
    /// As counted when it ran.
    pub trials: u64,
}

impl Want {
    /// Enough for a report.
    pub fn report(recipe: &Recipe, Showing { points, limit, first }: Showing) -> Self {
        let sweeps = matches!(&recipe.idea, Idea::Rules(rules) if rules.sweep.is_some());
        let points = points.unwrap_or(if sweeps { SWEEP_POINTS } else { RUN_POINTS }) as usize;
        let rows = limit.map_or(DEFAULT_RESULTS, |limit| limit as usize);
        Self {
            detail: Detail { points, trades: false },
            results: first..first.saturating_add(rows),
        }
    }
}

impl Report {
    /// With `trim`, a sweep keeps only the results that fit a default reply. The reply's page
    /// names the next place in the ranking.
    pub fn reply(
        backtest_id: String,
        recipe: &Recipe,
        outcome: Outcome,
        trials: u64,
        trim: bool,
    ) -> Reply<Self> {
        let (Outcome { whole, params, swept, notes }, ground) = (outcome, &recipe.ground);
        let overfitting = swept.as_ref().and_then(|swept| swept.overfitting_probability);
        let places = swept.as_ref().map(|swept| swept.places.clone());
        let mut report = Self {
            backtest_id,
            name: match &recipe.idea {
                Idea::Rules(rules) => rules.strategy.title().into(),
                Idea::Signals { .. } => "signals".into(),
            },
            symbols: ground.symbols().collect(),
            market: ground.listings[0].instrument.market,
            interval: ground.interval,
            from: whole.span.start,
            to: whole.span.end,
            bars: whole.bars,
            cash: ground.cash,
            params,
            performance: Performance::new(whole.run, whole.held, trials, overfitting),
            sweep: swept.map(|swept| SweepReport::new(swept, trials)),
        };
        if report.sweep.as_ref().is_some_and(|sweep| sweep.walk_forward.is_some()) {
            // Beside the honest curve, the one chosen with hindsight would only mislead.
            report.performance.equity_curve.clear();
        }
        if trim && report.sweep.is_some() {
            report.shed((json_bytes(&report) + json_bytes(&notes)).saturating_sub(DEFAULT_BYTES));
        }
        let next = places.zip(report.sweep.as_ref()).and_then(|(places, sweep)| {
            Some(places.start + sweep.results.len()).filter(|next| places.contains(next))
        });
        let known = Some(report.to);
        let reply = Reply::new(report).noted(notes).paged(next.map(|next| next.to_string()));
        Reply { effective_as_of: known, ..reply }
    }

    fn shed(&mut self, mut bytes: usize) {
        let Some(SweepReport { results, .. }) = &mut self.sweep else { return };
        while bytes > 0 && results.len() > 1 {
            bytes = bytes.saturating_sub(json_bytes(&results.pop()));
        }
    }

    pub fn summary(&self) -> Summary {
        let Performance { figures, verdict, .. } = &self.performance;
        Summary {
            backtest_id: self.backtest_id.clone(),
            name: self.name.clone(),
            symbols: self.symbols.iter().take(10).cloned().collect(),
            interval: self.interval,
            from: self.from,
            to: self.to,
            combinations: self.sweep.as_ref().map_or(1, |sweep| sweep.combinations),
            final_equity: figures.final_equity,
            total_return: figures.total_return,
            trades: figures.trades,
            max_drawdown: figures.max_drawdown,
            sharpe: figures.sharpe,
            finding: verdict.finding,
            trials: verdict.trials,
        }
    }
}

fn json_bytes(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

impl Performance {
    fn new(run: Run, buy_and_hold: BuyAndHold, trials: u64, overfitting: Option<f64>) -> Self {
        let mut orders = run.refusals.by_code.clone();
        orders.extend(Some(("cancelled", run.cancelled_entries())).filter(|(_, count)| *count > 0));
        let first = run.refusals.first.as_ref();
        Self {
            verdict: Verdict::new(&run, &buy_and_hold, trials, overfitting),
            buy_and_hold,
            refused: (!orders.is_empty()).then(|| Refused {
                orders,
                first: first.map(|fault| fault.problem().message),
                details: first.map(|fault| fault.details().clone()).unwrap_or_default(),
            }),
            figures: run.figures,
            equity_curve: run.equity_curve,
        }
    }
}

impl SweepReport {
    fn new(swept: Swept, trials: u64) -> Self {
        let result = |(params, figures): (Params, Figures)| SweepResult {
            params,
            final_equity: figures.final_equity,
            total_return: figures.total_return,
            trades: figures.trades,
            max_drawdown: figures.max_drawdown,
            sharpe: figures.sharpe,
            sharpe_interval: figures.sharpe_interval,
            sortino: figures.sortino,
            win_rate: figures.win_rate,
            profit_factor: figures.profit_factor,
            fees: figures.fees,
            funding: figures.funding,
        };
        // No choice of a walk-forward saw the time that it traded, so the sweep is one trial of it.
        let walk_trials = trials - swept.combinations as u64 + 1;
        Self {
            combinations: swept.combinations,
            rank_by: swept.rank_by,
            results: swept.results.into_iter().map(result).collect(),
            walk_forward: swept.walked.map(|(tested, folds)| WalkReport {
                performance: Performance::new(tested.run, tested.held, walk_trials, None),
                folds,
            }),
        }
    }
}
