//! Whether a floor and its loop are well, and the same as text for a chat.

use paperfloor_core::{Fault, Time};
use paperfloor_floor::{Desk, TraderStatus, last_notices};
use paperfloor_journal::Hash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Summary;
use crate::{
    Alias, Command, Context, Done, Reply, Risk, SeatKind,
    alerts::{self, Alert, report_time},
    commands::signal_loop::{Heartbeat, Instance, LoopState},
    seats,
};

const LAST_NOTICES: usize = 10;

/// Report whether a floor is well: its loop's heartbeat, feeds, pauses and alert delivery.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportHealth {
    /// Also rehash the whole journal, which takes longer as it grows.
    verify: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Health {
    /// `healthy`, or `degraded` where there is any alert.
    status: &'static str,
    alerts: Vec<Trouble>,
    heartbeat: Heartbeat,
    service_state: LoopState,
    /// Null where there are several traders and none is named.
    ledger: Option<Summary>,
    archive: Archive,
    audit_journal: Chain,
}

#[derive(Serialize, JsonSchema)]
struct Trouble {
    kind: &'static str,
    detail: String,
}

#[derive(Serialize, JsonSchema)]
struct Archive {
    cycle_count: u64,
}

#[derive(Serialize, JsonSchema)]
struct Chain {
    record_count: u64,
    head: Hash,
    /// Null unless `verify` is set. A broken chain is refused as `journal_corrupt`.
    chain_valid: Option<bool>,
}

fn troubles(context: &Context, desk: &Desk) -> Result<Vec<Trouble>, Fault> {
    let (state, mut found) = (desk.state(), Vec::new());
    let mut add = |kind, detail: Option<String>| {
        found.extend(detail.map(|detail| Trouble { kind, detail }));
    };
    let log = &state.signal_loop;
    let expected = log.patience_seconds.is_some();
    let dead = expected && !Instance::of(context.home, desk.floor).is_running()?;
    add("loop_died", dead.then(|| "The loop ended without `loop stop`.".into()));
    let silent = Heartbeat::is_missed(log);
    add("heartbeat_stale", silent.then(|| "The loop has missed its cycles.".into()));
    let error = log.last.as_ref().and_then(|cycle| cycle.errors.first());
    add("last_error_present", error.map(|error| format!("{}: {}", error.step, error.code)));
    let stale = |time| format!("The venue's data has been missing since {time}.");
    add("stale_feed", context.stale_since(state).map(stale));
    add("floor_halted", state.halted.then(|| "No position can be opened.".into()));
    let mut paused = state.traders.iter().filter(|(_, it)| it.status != TraderStatus::Active);
    let first = paused.next().map(|(name, _)| name);
    add("trader_paused", first.map(|name| format!("{name}, and {} more", paused.count())));
    for outlet in alerts::outlet_states(context.home)? {
        let detail = outlet.last_error.map(|code| format!("{}: {code}", outlet.outlet));
        add("alert_delivery_failed", detail);
    }
    Ok(found)
}

fn status(troubles: &[Trouble]) -> &'static str {
    if troubles.is_empty() { "healthy" } else { "degraded" }
}

impl Command for ReportHealth {
    const NAME: &str = "report health";
    const ALIASES: &[Alias] = &[Alias::new("health-report")];
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    type Output = Health;

    fn run(self, context: &Context) -> Result<Done<Health>, Fault> {
        let floor = context.floor()?;
        let verify = || floor.gateway().verify(None).map(|_| true);
        let chain_valid = (self.verify == Some(true)).then(verify).transpose()?;
        let instance = Instance::of(context.home, floor);
        context.on_floor(|desk| {
            instance.check_anchor(desk.reader())?;
            let (log, head) = (&desk.state().signal_loop, desk.head());
            let trader = match desk.trader() {
                Err(_) if context.named_trader().is_none() => None,
                found => Some(found?.1),
            };
            let alerts = troubles(context, desk)?;
            let health = Health {
                status: status(&alerts),
                alerts,
                heartbeat: Heartbeat::of(log),
                service_state: LoopState::new(&instance, log)?,
                ledger: trader.map(|trader| Summary::new(desk, trader)).transpose()?,
                archive: Archive { cycle_count: log.counts.cycle_count },
                audit_journal: Chain { record_count: head.number, head: head.hash, chain_valid },
            };
            Ok(Reply { keep: true, ..Reply::new(health) })
        })
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum AlertKind {
    Health,
    Daily,
    Recent,
}

/// Write alerts as plain text for a chat, and send nothing.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportAlerts {
    /// Default: `health`. `recent` lists the last pauses, liquidations and stale feeds.
    kind: Option<AlertKind>,
    /// The day of a `daily` alert. Default: the floor's today.
    date: Option<Time>,
}

#[derive(Serialize, JsonSchema)]
pub struct Alerts {
    alerts: Vec<Alert>,
}

impl Command for ReportAlerts {
    const NAME: &str = "report alerts";
    const ALIASES: &[Alias] = &[Alias::new("alert-payload")];
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const EXAMPLE: &str = r#"{"kind": "daily"}"#;
    type Output = Alerts;

    fn run(self, context: &Context) -> Result<Done<Alerts>, Fault> {
        context.on_floor(|desk| {
            let (floor, state, reader) = (desk.floor.name(), desk.state(), desk.reader());
            let now = report_time(state);
            let alerts = match self.kind.unwrap_or(AlertKind::Health) {
                AlertKind::Health => {
                    let found = troubles(context, desk)?;
                    let lines = found.iter().map(|it| format!("\n{}: {}", it.kind, it.detail));
                    let text = format!("{}{}", status(&found), lines.collect::<String>());
                    vec![Alert::new(floor, ("health", desk.head().number), now, &text)]
                }
                AlertKind::Daily => {
                    vec![Alert::of_day(floor, state, self.date.unwrap_or(now), reader)?.0]
                }
                AlertKind::Recent => {
                    let notices = last_notices(None, LAST_NOTICES, reader)?;
                    notices.iter().map(|notice| Alert::of_notice(floor, notice)).collect()
                }
            };
            Ok(Reply { keep: true, ..Reply::new(Alerts { alerts }) })
        })
    }
}
