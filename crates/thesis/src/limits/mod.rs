//! A risk policy in force: its switches, its 14 limits and the block lists.

mod screen;

use std::collections::BTreeSet;

use paperfloor_core::{Code, Fault, Kind, Money, Price, Problem, Rate, Symbol};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::screen::{Entry, Situation};
use crate::{Fraction, Positive, Stance, finding::rule};

/// Hashed and kept, so its JSON must never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    pub kill_switch: bool,
    pub entries_off: bool,
    pub limits: Limits,
}

impl Policy {
    /// Refuses a strategy, which has no confidence to state, where the policy asks for one.
    pub fn check_needs_no_thesis(&self) -> Result<(), Fault> {
        self.limits.min_agent_confidence.map_or(Ok(()), |_| Err(NO_CONFIDENCE.into()))
    }
}

/// The move from `open` to `last`, in percent. `None` from a price of zero.
pub fn percent_change(open: Price, last: Price) -> Option<Rate> {
    let rise = i128::from(last.units() - open.units()) * i128::from(Rate::whole(100).units());
    Some(Rate::checked(rise.checked_div(open.units().into())?).unwrap_or(Rate::LARGEST))
}

/// Each applies to every wallet on its own. Losses, counts and the move trip when they reach
/// their limit, and sizes only above it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// Realized since midnight UTC, with fees and funding.
    pub max_daily_loss_usdt: Option<Positive<Money>>,
    /// From the highest balance so far down to the equity now.
    pub max_drawdown_usdt: Option<Positive<Money>>,
    pub max_consecutive_losses: Option<Positive<u32>>,
    /// Working entries count, here and in the limits below.
    pub max_open_positions: Option<Positive<u32>>,
    pub max_positions_per_symbol: Option<Positive<u32>>,
    pub max_symbol_notional_usdt: Option<Positive<Money>>,
    pub max_total_notional_usdt: Option<Positive<Money>>,
    /// The loss in one symbol if all of its stops are hit.
    pub max_symbol_risk_usdt: Option<Positive<Money>>,
    /// The same as a fraction of equity: 0.02 is 2%.
    pub max_symbol_risk_pct: Option<Fraction>,
    pub max_leverage: Option<Positive<Rate>>,
    pub min_agent_confidence: Option<Fraction>,
    pub cooldown_minutes_after_reject: Option<Positive<Rate>>,
    pub cooldown_minutes_after_close: Option<Positive<Rate>>,
    /// The change in price over 24 hours, up or down.
    pub abnormal_move_halt_bps: Option<Positive<Rate>>,
}

/// What may not be entered.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Blocks {
    pub blocked_symbols: BTreeSet<Symbol>,
    pub blocked_sides: BTreeSet<Stance>,
    pub blocked_signal_types: BTreeSet<String>,
}

const fn limit(code: &'static str, message: &'static str) -> Problem {
    rule(code, message, "See `checks` for the limit and the figure. Positions can still be closed.")
}

const fn switch(code: &'static str, message: &'static str) -> Problem {
    rule(code, message, "Positions can still be closed. Only the operator can change the policy.")
}

const KILLED: Problem = switch("portfolio_kill_switch_active", "The policy's kill switch is on.");
const ENTRIES_OFF: Problem = switch("new_entries_disabled", "The policy allows no new entries.");
const SYMBOL_BLOCKED: Problem = switch("strategy_symbol_blocked", "This symbol is blocked.");
const SIDE_BLOCKED: Problem = switch("strategy_side_blocked", "This side is blocked.");
const SIGNAL_BLOCKED: Problem =
    switch("strategy_signal_type_blocked", "This type of signal is blocked.");
const COOLING: Problem = Code::new("cooldown_active", Kind::Refusal).retryable().problem(
    "The policy allows no entry so soon after a close or a refusal.",
    "Wait until the time in `until`. Trying earlier does not prolong it.",
);
const DAILY_LOSS: Problem =
    limit("daily_loss_limit_reached", "Today's loss has reached its limit.");
const DRAWDOWN: Problem = limit("drawdown_limit_reached", "The drawdown has reached its limit.");
const LOSSES: Problem =
    limit("consecutive_loss_limit_reached", "Too many trades in a row have lost.");
const POSITIONS: Problem = limit("max_open_positions_reached", "Too many positions are open.");
const SYMBOL_POSITIONS: Problem =
    limit("max_positions_per_symbol_reached", "Too many positions are open in this symbol.");
const SYMBOL_NOTIONAL: Problem =
    limit("max_symbol_notional_reached", "The notional in this symbol would pass its limit.");
const TOTAL_NOTIONAL: Problem =
    limit("max_total_notional_reached", "The notional in all symbols would pass its limit.");
const RISK: Problem =
    limit("max_symbol_risk_reached", "The loss at this symbol's stops would pass its limit.");
const RISK_SHARE: Problem = limit(
    "max_symbol_risk_pct_reached",
    "The loss at this symbol's stops would be too large a share of equity.",
);
const LEVERAGE: Problem = limit("max_leverage_exceeded", "The leverage is above its limit.");
const DOUBTFUL: Problem =
    limit("agent_confidence_below_minimum", "The thesis's confidence is below the minimum.");
const ABNORMAL: Problem =
    limit("abnormal_move_halt_active", "The price has moved too far in 24 hours.");
const NO_CONFIDENCE: Problem = rule(
    "agent_confidence_required",
    "The policy has a minimum confidence, and this entry states none.",
    "Enter through `context run`, with a thesis that has a `confidence` from 0 to 1.",
);
const NO_SIGNAL_TYPE: Problem = rule(
    "agent_signal_type_required",
    "The policy blocks some types of signal, and this entry names none.",
    "Enter through `context run`, with a context that has `source_event.signal_type`.",
);
const NO_STOP: &str = "The policy limits the loss at the stop, and the order has none.";
const NO_RISK: Problem = rule("agent_symbol_risk_required", NO_STOP, "Give the order a stop.");
const NO_RISK_SHARE: Problem =
    rule("agent_symbol_risk_pct_required", NO_STOP, "Give the order a stop.");
const NO_MOVE: Problem = rule(
    "market_move_required",
    "The policy limits the move over 24 hours, and it is not known.",
    "Put the `24h_ticker` family in the context or, on a live floor, try again shortly.",
);

/// Every code under which a policy refuses.
pub const POLICY_CODES: [Code; 23] = [
    KILLED.code,
    ENTRIES_OFF.code,
    SYMBOL_BLOCKED.code,
    SIDE_BLOCKED.code,
    SIGNAL_BLOCKED.code,
    COOLING.code,
    DAILY_LOSS.code,
    DRAWDOWN.code,
    LOSSES.code,
    POSITIONS.code,
    SYMBOL_POSITIONS.code,
    SYMBOL_NOTIONAL.code,
    TOTAL_NOTIONAL.code,
    RISK.code,
    RISK_SHARE.code,
    LEVERAGE.code,
    DOUBTFUL.code,
    ABNORMAL.code,
    NO_CONFIDENCE.code,
    NO_SIGNAL_TYPE.code,
    NO_RISK.code,
    NO_RISK_SHARE.code,
    NO_MOVE.code,
];

/// Whether an entry was refused on its merits. A cooldown's own refusal must not renew it, and
/// neither a slip of the pen nor the operator's switches are the trader's misjudgement.
pub fn starts_cooldown(fault: &Fault) -> bool {
    let merits = [
        Code::AGENT_SIZING_REQUIRED,
        Code::AGENT_EXIT_PLAN_REQUIRED,
        Code::LAW_VIOLATION,
        Code::INSUFFICIENT_MARGIN,
    ];
    let code = fault.code();
    let exempt = [KILLED.code, ENTRIES_OFF.code, COOLING.code];
    (merits.contains(&code) || POLICY_CODES.contains(&code)) && !exempt.contains(&code)
}
