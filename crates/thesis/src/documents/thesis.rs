//! The trade thesis: a side, a size and exits.

use paperfloor_core::{Price, Problem, Rate, Symbol};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::shared::{Always, ClosedSafety, Opaque};
use crate::{
    Document, DocumentKind, Fraction, PaperIntent, Positive, Provenance, Stance,
    finding::{Findings, joined, rule},
    scan::keys_like,
};

const NO_OVERRIDE: Problem = rule(
    "direction_override_ignored",
    "Nothing overrides a thesis's side.",
    "State the side in `direction`.",
);
const MISPLACED_EXIT: Problem = rule(
    "misplaced_exit",
    "An exit is written where, or under a name by which, it would not be read.",
    "Put `invalidation_price`, `take_profit_price` and `max_holding_minutes` at the top level.",
);
const EXIT_KEYS: [&str; 4] =
    ["invalidation_price", "stop_loss_price", "take_profit_price", "max_holding_minutes"];
const OTHER_EXIT_KEYS: [&str; 6] = [
    "stop_loss",
    "stop_loss_pct",
    "stop_loss_bps",
    "take_profit",
    "take_profit_pct",
    "take_profit_bps",
];

/// An agent's case for one paper trade.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct TradeThesis {
    /// False means that the agent failed, and nothing is traded.
    #[schemars(required)]
    pub ok: Option<bool>,
    #[schemars(required)]
    pub symbol: Option<Symbol>,
    #[schemars(required, extend("enum" = ["paper_research"]))]
    pub mode: Option<String>,
    /// Without it, the side is the one that the exits imply.
    #[schemars(required)]
    pub direction: Option<Stance>,
    #[schemars(required)]
    pub confidence: Option<Fraction>,
    #[schemars(required)]
    pub rationale: Option<String>,
    /// The stop.
    pub invalidation_price: Option<Positive<Price>>,
    /// Another name for `invalidation_price`.
    pub stop_loss_price: Option<Positive<Price>>,
    pub take_profit_price: Option<Positive<Price>>,
    pub max_holding_minutes: Option<Positive<Rate>>,
    pub exit_rationale: Option<String>,
    pub paper_intent: Option<PaperIntent>,
    #[schemars(extend("enum" = ["intraday", "multi_day", "unknown"]))]
    pub holding_horizon: Option<String>,
    pub entry_context: Option<EntryContext>,
    pub risk_notes: Option<Vec<String>>,
    pub invalidation_conditions: Option<Vec<String>>,
    pub requested_followup_context_families: Option<Vec<String>>,
    pub error_code: Option<String>,
    #[schemars(required)]
    pub provenance: Option<Provenance>,
    #[schemars(required)]
    pub safety: Option<ClosedSafety>,
    #[schemars(required)]
    pub limitations: Option<Vec<String>>,
}

/// The price that the agent had in mind. It never fills an order.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct EntryContext {
    pub reference_price: Option<Opaque>,
    pub price_source: Option<String>,
    pub not_order_instruction: Option<Always<true>>,
}

impl TradeThesis {
    pub(crate) fn stop(&self) -> Option<Price> {
        Some(self.invalidation_price.or(self.stop_loss_price)?.0)
    }

    /// Whether it asks for no order.
    pub fn only_watches(&self) -> bool {
        let allowed =
            self.paper_intent.as_ref().and_then(|it| it.allow_tradecat_paper_gate_to_decide);
        self.direction == Some(Stance::WatchOnly)
            || self.mode.as_deref() == Some("watch")
            || allowed == Some(false)
    }
}

impl Document for TradeThesis {
    const KIND: DocumentKind = DocumentKind::AgentTradeThesis;

    fn check(&mut self, json: &Value, findings: &mut Findings) {
        let overrides = |intent: &PaperIntent| {
            intent.paper_direction.or(intent.direction).is_some()
                || intent.direction_policy.is_some()
        };
        if self.paper_intent.as_ref().is_some_and(overrides) {
            findings.warn(NO_OVERRIDE, "paper_intent");
        }
        // Unknown keys are allowed, but passing over a stop would open a position without it.
        let is_read =
            |exit: &Value| exit.is_null() || EXIT_KEYS.iter().any(|key| json[key] == *exit);
        for (parent, holder) in
            [("", json), ("paper_intent", &json["paper_intent"]), ("exit_plan", &json["exit_plan"])]
        {
            for key in EXIT_KEYS.iter().chain(&OTHER_EXIT_KEYS) {
                if !keys_like(holder, key).all(|(_, exit)| is_read(exit)) {
                    findings.error(MISPLACED_EXIT, joined(parent, key));
                }
            }
        }
    }
}
