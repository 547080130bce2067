//! Which symbols, sides and types of signal keep losing.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use paperfloor_core::{Fault, Money, Rate, SCALE, Symbol};
use paperfloor_floor::{Name, Score, Totals};
use paperfloor_thesis::{Blocks, Stance};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{super::gate::save_text, Metrics};
use crate::{
    Alias, Caveat, Command, Context, Done, Notes, Reply, Risk, SeatKind, documents::read_document,
    paging::MOST_ROWS, seats,
};

const LEAST_TRADES: u64 = 50;
const DEFAULT_ROWS: usize = 12;

const IN_SAMPLE: Caveat = Caveat {
    code: "small_samples",
    message: "These are rules of thumb on past trades. A few losses in a row are often luck.",
};

/// A group is blocked once it meets all three.
#[derive(Clone, Copy, Serialize, JsonSchema)]
struct Threshold {
    group: &'static str,
    min_trades: u64,
    min_net_loss_usdt: Money,
    max_win_rate: Rate,
}

const fn threshold(group: &'static str, min_trades: u64, cents: i128, percent: i64) -> Threshold {
    let min_net_loss_usdt = Money::from_units(cents * SCALE as i128 / 100);
    let max_win_rate = Rate::from_units(percent * SCALE / 100);
    Threshold { group, min_trades, min_net_loss_usdt, max_win_rate }
}

const SYMBOL: Threshold = threshold("symbol", 5, 75, 35);
const SIGNAL_TYPE: Threshold = threshold("signal_type", 20, 200, 38);
const SIDE: Threshold = threshold("side", 100, 1000, 38);

impl Threshold {
    fn blocked<'a, K: Clone + Ord + 'a>(
        self,
        groups: impl IntoIterator<Item = (&'a K, &'a Score)>,
    ) -> BTreeSet<K> {
        let loses = |score: &Score| {
            score.trades >= self.min_trades
                && -score.net() >= self.min_net_loss_usdt
                && score.wins * SCALE as u64 <= score.trades * self.max_win_rate.units() as u64
        };
        groups.into_iter().filter(|(_, score)| loses(score)).map(|(key, _)| key.clone()).collect()
    }
}

/// Review closed trades by symbol, side and type of signal, and recommend what to block.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportReview {
    /// Add the recommendations to the block lists that the gate applies.
    save: Option<bool>,
    /// The same, and also write the lists to this file.
    path: Option<PathBuf>,
    /// Replace a file that holds anything but such lists.
    overwrite: Option<bool>,
    /// The most rows in each list, worst first. Default 12.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Review {
    trader: Name,
    /// `active`, or `insufficient_closed_positions` under 50, when nothing is recommended.
    review_status: &'static str,
    metrics: Groups,
    thresholds: [Threshold; 3],
    recommendations: Blocks,
    saved: bool,
}

#[derive(Serialize, JsonSchema)]
struct Groups {
    overall: Metrics,
    by_symbol: Vec<Group>,
    by_side: Vec<Group>,
    /// The names are a sheet's own text.
    by_signal_type: Vec<Group>,
}

#[derive(Serialize, JsonSchema)]
struct Group {
    name: String,
    #[serde(flatten)]
    metrics: Metrics,
}

fn worst<'a>(
    groups: impl IntoIterator<Item = (impl ToString, &'a Score)>,
    limit: usize,
) -> Vec<Group> {
    let mut groups: Vec<_> = groups.into_iter().filter(|(_, score)| score.trades > 0).collect();
    groups.sort_by_key(|(_, score)| score.net());
    let shown = groups.into_iter().take(limit);
    shown.map(|(name, score)| Group { name: name.to_string(), metrics: (*score).into() }).collect()
}

fn recommend(totals: &Totals, by_symbol: &BTreeMap<Symbol, Score>) -> Option<Blocks> {
    let sides = [(&Stance::Long, &totals.long), (&Stance::Short, &totals.short)];
    (totals.overall.trades >= LEAST_TRADES).then(|| Blocks {
        blocked_symbols: SYMBOL.blocked(by_symbol),
        blocked_sides: SIDE.blocked(sides),
        blocked_signal_types: SIGNAL_TYPE.blocked(&totals.by_signal_type),
    })
}

impl ReportReview {
    /// It only ever adds, so that no review lifts a block which the operator has set.
    fn save(&self, context: &Context) -> Result<bool, Fault> {
        let floor = context.floor()?;
        let (advice, mut blocks) = floor.gateway().peek(|state, _| {
            let (_, trader) = state.trader(context.named_trader())?;
            let by_symbol = trader.by_market().scores(&state.markets);
            Ok((recommend(&trader.totals, &by_symbol), state.gate.blocks.clone()))
        })?;
        let Some(advice) = advice else { return Ok(false) };
        blocks.blocked_symbols.extend(advice.blocked_symbols);
        blocks.blocked_sides.extend(advice.blocked_sides);
        blocks.blocked_signal_types.extend(advice.blocked_signal_types);
        if let Some(path) = &self.path {
            let renews = read_document(path).is_ok_and(|it| Blocks::deserialize(it).is_ok());
            let text = format!("{:#}\n", json!(blocks));
            save_text(path, &text, self.overwrite.unwrap_or(renews))?;
        }
        let args =
            json!({"floor": floor.name(), "trader": context.named_trader(), "blocks": blocks});
        context.service.call_inner("policy set", args, context.control).map(|_| true)
    }
}

impl Command for ReportReview {
    const NAME: &str = "report review";
    const ALIASES: &[Alias] =
        &[Alias::new("strategy-review").renaming(&[("output_state_path", "path")])];
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    // Saving is a `policy set`, in an entry of its own.
    const CHANGES: bool = false;
    type Output = Review;

    fn run(self, context: &Context) -> Result<Done<Review>, Fault> {
        let saved = (self.save == Some(true) || self.path.is_some()) && self.save(context)?;
        context.on(context.floor()?, |desk| {
            let (name, trader) = desk.trader()?;
            let (totals, limit) = (&trader.totals, self.limit.unwrap_or(DEFAULT_ROWS));
            let mut notes = Notes::of_trader(&desk.view(), trader)?;
            notes.caveat(IN_SAMPLE, None);
            let by_symbol = trader.by_market().scores(&desk.state().markets);
            let blocks = recommend(totals, &by_symbol);
            let review = Review {
                trader: name.clone(),
                review_status: blocks
                    .as_ref()
                    .map_or("insufficient_closed_positions", |_| "active"),
                metrics: Groups {
                    overall: totals.overall.into(),
                    by_symbol: worst(&by_symbol, limit),
                    by_side: worst([("LONG", &totals.long), ("SHORT", &totals.short)], limit),
                    by_signal_type: worst(&totals.by_signal_type, limit),
                },
                thresholds: [SYMBOL, SIGNAL_TYPE, SIDE],
                saved,
                recommendations: blocks.unwrap_or_default(),
            };
            Ok(Reply::new(review).noted(notes))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_is_blocked_only_when_it_meets_all_three_thresholds() {
        let cases = [
            // label, trades, wins, net loss, blocked
            ("on every edge", 20, 7, "0.75", true),
            ("the fewest trades", 5, 0, "9", true),
            ("too few trades", 4, 0, "9", false),
            ("too small a loss", 20, 0, "0.74999999", false),
            ("wins too often", 20, 8, "9", false),
        ];
        for (label, trades, wins, loss, blocked) in cases {
            let score = Score { trades, wins, gains: Money::ZERO, losses: loss.parse().unwrap() };
            assert_eq!(!SYMBOL.blocked([(&label, &score)]).is_empty(), blocked, "{label}");
        }
    }
}
