//! The portfolio risk policy, as it is written.

use paperfloor_core::Problem;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::shared::{Safety, flags};
use crate::{
    Document, DocumentKind, Limits, Policy, Provenance,
    finding::{Findings, rule},
    scan::keys_like,
};

const SETS_TERMS: Problem = rule(
    "policy_sets_trade_terms",
    "A policy only refuses: it sets no size, leverage or exit.",
    "Move this field to a thesis or an autonomy profile.",
);
const MISPLACED_LIMIT: Problem = rule(
    "misplaced_limit",
    "A limit or a switch is written where, or in a spelling in which, it would not be read.",
    "Spell it as `field_path` does, and put a limit into `limits`.",
);
const SAYS_NOTHING: Problem = rule(
    "missing_limits",
    "The policy has neither limits nor a switch.",
    "Add `limits`. To lift them all on purpose, make it `{}`.",
);
const TERMS: [&str; 6] = [
    "requested_margin_usdt",
    "requested_notional_usdt",
    "paper_leverage",
    "stop_loss_price",
    "take_profit_price",
    "max_holding_minutes",
];

/// Limits on new entries. It can only tighten a floor's law, and never blocks a close.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct RiskPolicy {
    #[schemars(required, extend("enum" = ["paper", "watch"]))]
    pub mode: Option<String>,
    /// False switches all of the policy off, its kill switch too.
    #[schemars(required)]
    pub enabled: Option<bool>,
    pub new_entries_enabled: Option<bool>,
    pub kill_switch: Option<KillSwitch>,
    #[schemars(required)]
    pub limits: Option<Limits>,
    #[schemars(required)]
    pub provenance: Option<Provenance>,
    #[schemars(required)]
    pub safety: Option<Safety>,
    #[schemars(required)]
    pub hard_boundaries: Option<Boundaries>,
    #[schemars(required)]
    pub limitations: Option<Vec<String>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct KillSwitch {
    pub active: Option<bool>,
    pub reason: Option<String>,
    pub source: Option<String>,
}

flags! {
    Boundaries {
        does_not_set_order_size = true,
        does_not_set_leverage = true,
        does_not_set_exit_plan = true,
        real_orders = false,
        signed_requests = false,
        reads_api_keys = false,
    }
}

impl RiskPolicy {
    /// What is in force under this document alone.
    pub fn policy(&self) -> Policy {
        self.over(Policy::default())
    }

    /// What it says nothing of stays as it was, so that new limits never end an emergency stop.
    pub fn over(&self, before: Policy) -> Policy {
        if self.enabled == Some(false) {
            return Policy::default();
        }
        Policy {
            kill_switch: self
                .kill_switch
                .as_ref()
                .and_then(|it| it.active)
                .unwrap_or(before.kill_switch),
            entries_off: self.new_entries_enabled.map_or(before.entries_off, |enabled| !enabled),
            limits: self.limits.unwrap_or(before.limits),
        }
    }
}

impl Document for RiskPolicy {
    const KIND: DocumentKind = DocumentKind::PortfolioRiskPolicy;

    fn check(&mut self, json: &Value, findings: &mut Findings) {
        TERMS.iter().for_each(|key| findings.require(json.get(key).is_none(), SETS_TERMS, key));
        let switches = self.kill_switch.is_some() || self.new_entries_enabled.is_some();
        let says = self.limits.is_some() || switches || self.enabled == Some(false);
        findings.require(says, SAYS_NOTHING, "limits");
        let limits = Self::KIND.schema()["properties"]["limits"]["properties"].as_object();
        for (key, _) in limits.into_iter().flatten() {
            findings.require(keys_like(json, key).next().is_none(), MISPLACED_LIMIT, key);
        }
        for key in ["kill_switch", "new_entries_enabled", "limits"] {
            findings.require(keys_like(json, key).all(|(it, _)| it == key), MISPLACED_LIMIT, key);
        }
    }
}
