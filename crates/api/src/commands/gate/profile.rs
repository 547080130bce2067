//! The autonomy profile: written as a file, and in force only where the operator enables it.

use std::{env, path::PathBuf};

use paperfloor_core::{Code, Fault, Money, Problem, Rate};
use paperfloor_data::ContentHash;
use paperfloor_floor::Desk;
use paperfloor_thesis::{DirectionPolicy, Layers, Profile, Terms, read};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Saving;
use crate::{
    Command, Context, Done, Reply, Risk, Scope, SeatKind,
    documents::{Lifted, Submitted, read_document},
    seats,
};

const SWITCHES: [&str; 2] = ["PAPERFLOOR_AUTONOMY_ENABLED", "TRADECAT_AUTO_PAPER_AUTONOMY_ENABLED"];

const NO_DRAFT: Problem = Code::NOT_FOUND.problem(
    "No profile is given, and the home's own is missing or is not JSON.",
    "Write one with `profile init`, or give one as `input`.",
);

/// Any value but a plain yes forces autonomy off, so that a typo cannot leave it on.
fn forced_off_by() -> Option<&'static str> {
    SWITCHES.into_iter().find(|name| {
        let value = env::var_os(name).unwrap_or_default().to_string_lossy().trim().to_lowercase();
        !["", "1", "true", "yes", "on"].contains(&value.as_str())
    })
}

fn enabled(context: &Context, id: Option<ContentHash>) -> Result<Option<Profile>, Fault> {
    let kept = id.map(|id| context.kept_document("profile", id));
    Ok(kept.transpose()?.map(|checked| checked.document))
}

/// The profile that a call may draw on: the operator's for this call, or else the floor's.
pub(crate) fn in_force(
    context: &Context,
    floors: Option<ContentHash>,
    given: Option<Profile>,
) -> Result<Option<Profile>, Fault> {
    match given {
        _ if forced_off_by().is_some() => Ok(None),
        Some(given) => Ok(Some(given).filter(|profile| profile.enabled == Some(true))),
        None => enabled(context, floors),
    }
}

fn own_path(context: &Context) -> PathBuf {
    context.home.folder().join("autonomy-profile.json")
}

#[derive(Serialize, JsonSchema)]
pub struct Autonomy {
    /// Whether the gate draws on the profile.
    enabled: bool,
    /// The environment variable that keeps it off.
    forced_off_by: Option<&'static str>,
    /// What it gives where the arguments and the thesis do not.
    numbers: Option<Terms>,
    /// How it picks a side where there is no thesis.
    direction_policy: Option<DirectionPolicy>,
}

impl Autonomy {
    fn of(profile: Option<&Profile>, is_enabled: bool) -> Self {
        Self {
            enabled: is_enabled && forced_off_by().is_none(),
            forced_off_by: forced_off_by(),
            numbers: profile.map(|_| Layers { profile, ..Layers::default() }.terms(None)),
            direction_policy: profile.and_then(|profile| profile.paper_intent.direction_policy),
        }
    }

    fn on_floor(context: &Context, desk: &Desk) -> Result<Reply<Self>, Fault> {
        let profile = enabled(context, desk.state().gate.profile)?;
        Ok(Reply { keep: true, ..Reply::new(Self::of(profile.as_ref(), profile.is_some())) })
    }
}

/// Write an autonomy profile, by default in the home, and show its numbers. It does nothing until
/// `profile enable`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProfileInit {
    /// Default 10.
    margin: Option<Money>,
    /// Default 1.
    leverage: Option<Rate>,
    /// Default 150.
    stop_loss_bps: Option<Rate>,
    /// Default 300.
    take_profit_bps: Option<Rate>,
    /// Default 90.
    max_holding_minutes: Option<u32>,
    /// How to pick a side where there is no thesis. Default: sheet_signal_or_taker_flow.
    direction_policy: Option<DirectionPolicy>,
    #[serde(flatten)]
    saving: Saving,
}

impl Command for ProfileInit {
    const NAME: &str = "profile init";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"margin": "25", "stop_loss_bps": "100"}"#;
    const ERRORS: &[Code] = &[Code::ALREADY_EXISTS];
    type Output = Autonomy;

    fn run(self, context: &Context) -> Result<Done<Autonomy>, Fault> {
        let or = |given: Option<Rate>, default| given.unwrap_or(Rate::whole(default));
        let draft = Profile::draft(
            (self.margin.unwrap_or(Money::whole(10)), or(self.leverage, 1)),
            [or(self.stop_loss_bps, 150), or(self.take_profit_bps, 300)],
            self.max_holding_minutes.unwrap_or(90),
            self.direction_policy.unwrap_or(DirectionPolicy::SheetSignalOrTakerFlow),
        );
        let profile = read::<Profile>(&draft)?.document;
        let path = self.saving.output.clone().unwrap_or_else(|| own_path(context));
        context.on_home(|_| {
            let manifest = Some(self.saving.save_at(&path, &draft)?);
            Ok(Reply { manifest, ..Reply::new(Autonomy::of(Some(&profile), false)) })
        })
    }
}

/// Let the gate on a floor fill in what a thesis leaves out from a profile. The floor keeps its own
/// copy, so a later edit of the file counts only once it is enabled again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProfileEnable {
    /// An autonomy profile. By default, the one that `profile init` wrote in the home.
    input: Option<Submitted>,
}

impl Command for ProfileEnable {
    const NAME: &str = "profile enable";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const DOCUMENTS: &[&str] = &["input"];
    type Output = Autonomy;

    fn run(self, context: &Context) -> Result<Done<Autonomy>, Fault> {
        let own;
        let document = match self.input {
            Some(input) => context.lifted(input),
            None => {
                let json = read_document(&own_path(context));
                own = Lifted::new(json.map_err(|_| NO_DRAFT.at("input"))?);
                &own
            }
        };
        document.accept::<Profile>(context).map_err(|fault| fault.within("input"))?;
        context.on_floor(|desk| {
            desk.set_profile(Some(document.id));
            Autonomy::on_floor(context, desk)
        })
    }
}

/// Switch a floor's autonomy profile off. Open positions keep their exits.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProfileDisable {}

impl Command for ProfileDisable {
    const NAME: &str = "profile disable";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    type Output = Autonomy;

    fn run(self, context: &Context) -> Result<Done<Autonomy>, Fault> {
        context.on_floor(|desk| {
            desk.set_profile(None);
            Autonomy::on_floor(context, desk)
        })
    }
}

/// Show whether a floor's autonomy profile is on, and its numbers.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ProfileShow {}

impl Command for ProfileShow {
    const NAME: &str = "profile show";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    type Output = Autonomy;

    fn run(self, context: &Context) -> Result<Done<Autonomy>, Fault> {
        context.on_floor(|desk| Autonomy::on_floor(context, desk))
    }
}
