//! What a loop is told.

use std::{path::PathBuf, time::Duration};

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_feeds::sheets::Layout;
use paperfloor_thesis::{Document, Explicit, Profile, RiskPolicy, read};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::theses::Program;
use crate::{
    Context,
    commands::{
        gate::{Mode, profile::in_force, run::create_floor},
        signal::{SheetChoice, check_in_the_present},
    },
    documents::read_document,
};

const DAY_SECONDS: u32 = 86_400;
pub(super) const LEAST_PATIENCE_SECONDS: u32 = 180;

const TWO_SOURCES: Problem = Code::USAGE
    .problem("A loop has one source of theses.", "Give `thesis_path` or `thesis_command`.");
const NO_FOLDER: Problem = Code::INVALID_ARGUMENT
    .problem("Nothing is at this path.", "Make the folder first, or name a thesis's file.");

/// TradeCat's flags.
pub const RENAMES: &[(&str, &str)] = &[
    ("agent_trade_thesis_path", "thesis_path"),
    ("paper_autonomy_profile_path", "profile_path"),
    ("portfolio_risk_policy_path", "policy_path"),
    ("paper_kill_switch_path", "kill_switch_path"),
    ("agent_margin_usdt", "margin"),
    ("notional_usdt", "notional"),
    ("paper_leverage", "leverage"),
    ("paper_margin_budget_usdt", "margin_budget"),
];

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    #[serde(flatten)]
    pub(super) sheet: SheetChoice,
    /// With no fresh signal, take the panel's symbols, each at most once a day.
    pub(super) panel_fallback: Option<bool>,
    /// A folder to watch for theses, or one file. A signal waits for a thesis of its symbol.
    pub(super) thesis_path: Option<PathBuf>,
    /// A program that reads `{event, context}` and prints a thesis. With neither, the profile decides.
    // It may hold a key, so it stays out of the journal.
    #[serde(skip_serializing)]
    pub(super) thesis_command: Option<String>,
    /// Default 120.
    #[schemars(range(min = 1, max = 3600))]
    thesis_timeout_seconds: Option<u32>,
    /// `watch` runs every check and places no order. Default: paper.
    mode: Option<Mode>,
    #[serde(flatten)]
    explicit: Explicit,
    /// A risk policy on top of the floor's, read anew for each event.
    policy_path: Option<PathBuf>,
    /// An autonomy profile in place of the floor's, read anew for each event.
    profile_path: Option<PathBuf>,
    /// Open nothing while this file exists.
    kill_switch_path: Option<String>,
    /// Older signals are passed over. Default 900.
    #[schemars(range(min = 1, max = 7 * DAY_SECONDS))]
    max_event_age_seconds: Option<u32>,
    /// The pause between cycles. Default 60.
    #[schemars(range(min = 1, max = DAY_SECONDS))]
    interval_seconds: Option<u32>,
    /// Where the floor does not exist, make a context floor with 1,000 USDT.
    create_floor: Option<bool>,
}

fn seconds(given: Option<u32>, default: u32) -> Duration {
    Duration::from_secs(given.unwrap_or(default).into())
}

impl Settings {
    /// Finds every mistake that can be found before the first cycle, and only then makes a floor.
    pub(super) fn prepare(&self, context: &Context) -> Result<(), Fault> {
        if self.thesis_path.is_some() && self.thesis_command.is_some() {
            return Err(TWO_SOURCES.at("thesis_command"));
        }
        if self.thesis_path.as_ref().is_some_and(|path| !path.exists()) {
            return Err(NO_FOLDER.at("thesis_path"));
        }
        self.program()?;
        self.gate_arguments()?;
        self.sheet.main(context.home)?.having(Layout::Flow)?;
        self.sheet.panel(context.home)?;
        if self.create_floor == Some(true) {
            create_floor(context)?;
        }
        check_in_the_present(context)?;
        context.floor()?.gateway().peek(|state, _| state.trader(context.named_trader()).map(drop))
    }

    /// Whether nothing at all could give an event its side.
    pub(super) fn lacks_theses(&self, context: &Context) -> Result<bool, Fault> {
        let own = self.thesis_path.is_some() || self.thesis_command.is_some();
        let exits = self.explicit.stop_loss.or(self.explicit.take_profit).is_some();
        let floors = context.floor()?.gateway().peek(|state, _| Ok(state.gate.profile))?;
        let given = checked(&self.profile_path, "profile_path").ok().flatten().map(|it| it.1);
        Ok(!own && !exits && in_force(context, floors, given)?.is_none())
    }

    /// Whether the loop holds back orders that the floor itself would take.
    pub(super) fn has_own_limits(&self) -> bool {
        self.mode == Some(Mode::Watch)
            || self.policy_path.is_some()
            || self.kill_switch_path.is_some()
            || self.explicit.margin_budget.is_some()
    }

    pub(super) fn program(&self) -> Result<Option<Program>, Fault> {
        let timeout = seconds(self.thesis_timeout_seconds, 120);
        self.thesis_command.as_deref().map(|line| Program::new(line, timeout)).transpose()
    }

    pub(super) fn max_event_age(&self) -> Duration {
        seconds(self.max_event_age_seconds, 900)
    }

    pub(super) fn interval(&self) -> Duration {
        seconds(self.interval_seconds, 60)
    }

    /// The longest silence of a loop that is well.
    pub(super) fn patience_seconds(&self) -> Result<u32, Fault> {
        let thinking = self.program()?.map(|program| program.timeout).unwrap_or_default();
        Ok(((self.interval() * 2 + thinking).as_secs() as u32).max(LEAST_PATIENCE_SECONDS))
    }

    /// What every `context run` gets. A policy or a profile with a mistake stops entries, and
    /// uses up no event.
    pub(super) fn gate_arguments(&self) -> Result<Value, Fault> {
        let mut args = json!(self.explicit);
        (args["mode"], args["kill_switch_path"]) = (json!(self.mode), json!(self.kill_switch_path));
        let policy = checked::<RiskPolicy>(&self.policy_path, "policy_path")?;
        let profile = checked::<Profile>(&self.profile_path, "profile_path")?;
        (args["policy"], args["profile"]) =
            (policy.map(|it| it.0).into(), profile.map(|it| it.0).into());
        Ok(args)
    }
}

fn checked<T: Document>(path: &Option<PathBuf>, field: &str) -> Result<Option<(Value, T)>, Fault> {
    let Some(path) = path else { return Ok(None) };
    let json = read_document(path).map_err(|fault| fault.at(field))?;
    let document = read(&json).map_err(|fault| fault.within(field))?.document;
    Ok(Some((json, document)))
}
