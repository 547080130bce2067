//! Diagnosing the connection.

use paperfloor_core::Fault;
use paperfloor_feeds::{Check, VenueName, probe};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Origin, REPLAY_IS_SEALED};
use crate::{Command, Context, Done, Reply, Risk, Scope, SeatKind, seats};

/// Try each venue's API, archive and stream once, and say which answer from here and why the
/// others do not.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketProbe {}

#[derive(Serialize, JsonSchema)]
pub struct Probed {
    /// The venue that a new live floor would use; null where none answers.
    venue: Option<VenueName>,
    /// Whether PAPERFLOOR_OFFLINE is in force.
    offline: bool,
    checks: Vec<Checked>,
}

#[derive(Serialize, JsonSchema)]
struct Checked {
    service: &'static str,
    host: Option<String>,
    ok: bool,
    milliseconds: u64,
    /// How far the server's clock is ahead of this machine's. Paperfloor goes by the server's.
    #[serde(skip_serializing_if = "Option::is_none")]
    clock_skew_ms: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<String>,
}

impl Command for MarketProbe {
    const NAME: &str = "market probe";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::Home;
    const SLOW: bool = true;
    type Output = Probed;

    fn run(self, context: &Context) -> Result<Done<Probed>, Fault> {
        let is_trader = context.seat().trader().is_some();
        if is_trader
            && matches!(Origin::choose(context, &[], (None, None), None)?, Origin::Replay(_))
        {
            return Err(REPLAY_IS_SEALED.into());
        }
        let guard = context.home.guard()?;
        let describe = |Check { service, took, outcome, .. }| {
            let (base, fault) = (service.base(guard.settings(), None), outcome.as_ref().err());
            Checked {
                service: service.name,
                host: base.ok().and_then(|url| url.host_str().map(String::from)),
                ok: fault.is_none(),
                milliseconds: took.as_millis() as u64,
                clock_skew_ms: outcome.clone().unwrap_or_default(),
                code: fault.map(|fault| fault.code().name),
                problem: fault.map(explain),
            }
        };
        let checks = probe(guard);
        let venue = checks.iter().filter(|it| it.outcome.is_ok()).find_map(|it| it.perpetuals_of);
        let checks = checks.into_iter().map(describe).collect();
        let probed = Probed { venue, offline: guard.settings().offline, checks };
        context.answer(Reply { keep: true, ..Reply::new(probed) })
    }
}

fn explain(fault: &Fault) -> String {
    let detail = ["cause", "status", "retry_after_seconds"].into_iter().filter_map(|name| {
        let value = fault.details().get(name).filter(|value| !value.is_null())?;
        Some(format!(" {name}: {value}"))
    });
    detail.fold(fault.problem().message.into(), |text: String, more| text + &more)
}
