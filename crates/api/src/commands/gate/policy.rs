//! Setting and showing a floor's risk policy.

use paperfloor_core::{Action, CancelReason, Code, Fault, Money, Problem, Time};
use paperfloor_floor::{Desk, FloorAction, Name};
use paperfloor_thesis::{Blocks, Finding, Limits, RiskPolicy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Command, Context, Done, Notes, Reply, Risk, SeatKind, documents::Submitted, seats};

const NOTHING_TO_SET: Problem = Code::USAGE.problem(
    "The call changes nothing of the policy.",
    "Give `input`, `limits`, `kill_switch`, `new_entries_enabled` or `blocks`.",
);

/// Set a floor's risk policy. It binds every entry of every trader, can only tighten the law, and
/// never blocks a close.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PolicySet {
    /// A portfolio risk policy, which replaces the limits, and any switch that it names.
    input: Option<Submitted>,
    /// Replaces all limits. `{}` lifts them.
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    limits: Option<Limits>,
    /// While it is on, working entries are cancelled and new ones refused.
    kill_switch: Option<bool>,
    /// False does the same, under another code.
    new_entries_enabled: Option<bool>,
    /// Replaces all block lists. `{}` lifts them.
    blocks: Option<Blocks>,
}

#[derive(Serialize, JsonSchema)]
pub struct InForce {
    kill_switch: bool,
    new_entries_enabled: bool,
    limits: Limits,
    #[serde(flatten)]
    blocks: Blocks,
    /// Of the named trader, or of the only one.
    standing: Option<Standing>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Finding>,
}

/// The figures that the limits on losses and the cooldowns look at.
#[derive(Serialize, JsonSchema)]
struct Standing {
    trader: Name,
    daily_loss_usdt: Money,
    drawdown_usdt: Money,
    consecutive_losses: u32,
    last_close: Option<Time>,
    last_reject: Option<Time>,
}

fn in_force(desk: &Desk, findings: Vec<Finding>) -> Result<Reply<InForce>, Fault> {
    let gate = &desk.state().gate;
    let standing = desk.trader().ok().map(|(name, trader)| {
        Ok::<_, Fault>(Standing {
            trader: name.clone(),
            daily_loss_usdt: trader.tally.daily_loss(desk.state().now),
            drawdown_usdt: trader.tally.drawdown(desk.value(trader)?.unrealized_pnl),
            consecutive_losses: trader.tally.losses_in_a_row,
            last_close: trader.tally.last_close,
            last_reject: trader.tally.last_reject,
        })
    });
    Ok(Reply::new(InForce {
        kill_switch: gate.policy.kill_switch,
        new_entries_enabled: !gate.policy.entries_off,
        limits: gate.policy.limits,
        blocks: gate.blocks.clone(),
        standing: standing.transpose()?,
        findings,
    }))
}

impl Command for PolicySet {
    const NAME: &str = "policy set";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const DOCUMENTS: &[&str] = &["input"];
    const EXAMPLE: &str = r#"{"limits": {"max_daily_loss_usdt": 200, "max_open_positions": 3}}"#;
    type Output = InForce;

    fn run(self, context: &Context) -> Result<Done<InForce>, Fault> {
        let Self { input, limits, kill_switch, new_entries_enabled, blocks } = self;
        if let (None, None, None, None, None) =
            (input, limits, kill_switch, new_entries_enabled, &blocks)
        {
            return Err(NOTHING_TO_SET.at("input"));
        }
        let checked = input.map(|it| context.document::<RiskPolicy>("input", it)).transpose()?;
        context.look_at_wallets(None, |trader| {
            trader.markets_touched_by(&Action::CancelEntries(CancelReason::Policy))
        })?;
        context.on_floor(|desk| {
            let gate = &desk.state().gate;
            let mut policy =
                checked.as_ref().map_or(gate.policy, |it| it.document.over(gate.policy));
            policy.limits = limits.unwrap_or(policy.limits);
            policy.kill_switch = kill_switch.unwrap_or(policy.kill_switch);
            policy.entries_off = new_entries_enabled.map_or(policy.entries_off, |enabled| !enabled);
            let blocks = blocks.unwrap_or_else(|| gate.blocks.clone());
            desk.perform(FloorAction::SetPolicy { policy: policy.into(), blocks })?;
            let mut notes = Notes::default();
            input.inspect(|input| notes.cite("portfolio_risk_policy", input.0));
            Ok(in_force(desk, checked.map(|it| it.findings).unwrap_or_default())?.noted(notes))
        })
    }
}

/// Show a floor's risk policy and block lists, and how a trader stands against them.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PolicyShow {}

impl Command for PolicyShow {
    const NAME: &str = "policy show";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    type Output = InForce;

    fn run(self, context: &Context) -> Result<Done<InForce>, Fault> {
        context.on_floor(|desk| in_force(desk, Vec::new()))
    }
}
