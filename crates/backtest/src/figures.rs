//! The figures of a run, and the order that they put runs in.

use std::cmp::Ordering;

use paperfloor_core::{Money, float};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    equity::Equity,
    statistics::{Estimate, Sharpe, rounded, sortino},
    tally::Totals,
    timeline::Timeline,
};

const FRACTION_PLACES: i32 = 10;
pub(crate) const RATIO_PLACES: i32 = 4;

/// How a run went. A ratio is null where it has no meaning, such as a win rate without trades.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Figures {
    /// An open position counts at the last close, with no exit fee.
    pub final_equity: Money,
    /// A fraction of the starting cash.
    pub total_return: f64,
    /// Closed ones.
    pub trades: u64,
    /// At the end.
    pub open_positions: usize,
    /// The deepest fall from a peak over all bar closes, as a positive fraction.
    pub max_drawdown: f64,
    /// Yearly, from daily equity.
    pub sharpe: Option<f64>,
    /// Holds the true ratio 95 times in 100.
    pub sharpe_interval: Option<[f64; 2]>,
    pub sortino: Option<f64>,
    pub sortino_interval: Option<[f64; 2]>,
    /// The share of bar closes at which a position was open.
    pub exposure: f64,
    /// The share of trades that gained after both fees and funding.
    pub win_rate: Option<f64>,
    /// Net gains over net losses.
    pub profit_factor: Option<f64>,
    pub fees: Money,
    /// Received is positive.
    pub funding: Money,
    /// Paid, and already counted in the prices of fills.
    pub slippage: Money,
    pub liquidations: u64,
    /// Fills where the bar could not tell what came first, and the worse case was taken.
    pub ambiguous_fills: u64,
}

impl Figures {
    pub(crate) fn new(
        final_equity: Money,
        open_positions: usize,
        totals: &Totals,
        equity: &Equity,
        returns: &[f64],
        timeline: &Timeline,
    ) -> Self {
        let (sharpe, sharpe_interval) = yearly(Sharpe::of(returns).map(|s| s.estimate()), timeline);
        let (sortino, sortino_interval) = yearly(sortino(returns), timeline);
        let ratio =
            |part: f64, whole: f64| (whole > 0.0).then(|| rounded(part / whole, RATIO_PLACES));
        Self {
            final_equity,
            total_return: total_return(equity.start, float(final_equity.units())),
            trades: totals.trades,
            open_positions,
            max_drawdown: rounded(equity.drawdown.depth, FRACTION_PLACES),
            sharpe,
            sharpe_interval,
            sortino,
            sortino_interval,
            exposure: rounded(equity.exposed_rows as f64 / timeline.rows() as f64, RATIO_PLACES),
            win_rate: ratio(totals.winners as f64, totals.trades as f64),
            profit_factor: ratio(totals.won.to_f64(), totals.lost.to_f64()),
            fees: totals.fees,
            funding: totals.funding,
            slippage: totals.slippage,
            liquidations: totals.liquidations,
            ambiguous_fills: totals.ambiguous_fills,
        }
    }

    pub fn score(&self, rank_by: RankBy) -> Score {
        let figure = match rank_by {
            RankBy::Sharpe => self.sharpe,
            RankBy::Sortino => self.sortino,
            RankBy::FinalEquity | RankBy::TotalReturn => None,
            RankBy::Trades => Some(self.trades as f64),
            RankBy::MaxDrawdown => Some(-self.max_drawdown),
            RankBy::WinRate => self.win_rate,
            RankBy::ProfitFactor => self.profit_factor,
            RankBy::Fees => Some(-self.fees.to_f64()),
            RankBy::Funding => Some(self.funding.to_f64()),
        };
        Score { figure, final_equity: self.final_equity }
    }
}

/// The cash split evenly among the symbols at their first open, with dividends but no costs or funding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BuyAndHold {
    pub total_return: f64,
    pub max_drawdown: f64,
    pub sharpe: Option<f64>,
}

impl BuyAndHold {
    pub(crate) fn new(equity: &Equity, timeline: &Timeline) -> Self {
        Self {
            total_return: total_return(equity.start, equity.daily[equity.daily.len() - 1]),
            max_drawdown: rounded(equity.drawdown.depth, FRACTION_PLACES),
            sharpe: yearly(Sharpe::of(&equity.returns()).map(|s| s.estimate()), timeline).0,
        }
    }
}

pub(crate) fn total_return(start: f64, end: f64) -> f64 {
    rounded((end - start) / start, FRACTION_PLACES)
}

fn yearly(daily: Option<Estimate>, timeline: &Timeline) -> (Option<f64>, Option<[f64; 2]>) {
    let shown = |value| rounded(value, RATIO_PLACES);
    let yearly = daily.map(|daily| daily.yearly(timeline.periods_a_year()));
    yearly.map(|yearly| (shown(yearly.value), yearly.interval().map(shown))).unzip()
}

/// The figure that orders a sweep. The lowest drawdown and fees come first, else the highest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RankBy {
    #[default]
    Sharpe,
    Sortino,
    FinalEquity,
    TotalReturn,
    Trades,
    MaxDrawdown,
    WinRate,
    ProfitFactor,
    Fees,
    Funding,
}

/// Greater is better. A missing figure is the worst, and final equity breaks a tie.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Score {
    figure: Option<f64>,
    final_equity: Money,
}

impl Score {
    pub fn best_first(&self, other: &Self) -> Ordering {
        other.partial_cmp(self).expect("figures are finite")
    }
}
