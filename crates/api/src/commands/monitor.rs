//! What the monitor has found, and how much it has learned. No trader may read either.

use paperfloor_core::{Fault, Time};
use paperfloor_floor::{ALERTS, Alert, Desk};
use paperfloor_journal::{Order, Span, number_key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Command, Context, Done, Reply, Risk, SeatKind,
    paging::{MOST_ROWS, rows_to_fetch, try_take_page},
    seats,
};

/// List the monitor's alerts with their evidence, newest first. `trader` keeps to one trader's.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct AlertList {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Alerts {
    alerts: Vec<ListedAlert>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct ListedAlert {
    #[serde(flatten)]
    alert: Alert,
    /// Whether it still waits for an answer.
    pending: bool,
}

impl Command for AlertList {
    const NAME: &str = "alert list";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    type Output = Alerts;

    fn run(self, context: &Context) -> Result<Done<Alerts>, Fault> {
        context.on_floor(|desk| {
            let (alerts, next) = page_of_alerts(context, desk, (self.limit, self.cursor))?;
            Ok(Reply::new(Alerts { alerts }).paged(next))
        })
    }
}

/// A list's `limit` and `cursor`.
type Page = (Option<u32>, Option<u64>);

pub(super) fn page_of_alerts(
    context: &Context,
    desk: &Desk,
    page: Page,
) -> Result<(Vec<ListedAlert>, Option<String>), Fault> {
    let listed = |(key, alert)| {
        let pending = desk.state().supervision.is_pending(&alert, desk.reader())?;
        Ok((key, ListedAlert { alert, pending }))
    };
    try_take_page(newest_rows(context, desk, ALERTS, page)?.into_iter().map(listed), page.0)
}

/// Of the named trader, or else of all.
pub(super) fn newest_rows<T: DeserializeOwned>(
    context: &Context,
    desk: &Desk,
    kind: &str,
    (limit, cursor): Page,
) -> Result<Vec<(String, T)>, Fault> {
    let owner = if context.named_trader().is_some() { desk.trader()?.0.as_str() } else { "" };
    let (after, limit) = (cursor.map(number_key), rows_to_fetch(limit));
    desk.reader().rows(Span { kind, owner, after: after.as_deref(), order: Order::Falling, limit })
}

/// Show how much the monitor has seen and learned: of the whole floor, or of one `trader`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MonitorStatus {}

#[derive(Serialize, JsonSchema)]
pub struct Watching {
    /// The monitor cannot be turned off.
    active: bool,
    /// Whether the conductor answers alerts by itself.
    conductor_rules: bool,
    traders_monitored: usize,
    /// Those who have made enough calls for their pattern to be judged.
    traders_learned: usize,
    /// Traders' calls, and the actions of bots and strategies.
    calls_seen: u64,
    alerts_pending: u64,
    /// When an autoencoder was last trained.
    model_freshness: Option<Time>,
}

impl Command for MonitorStatus {
    const NAME: &str = "monitor status";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    type Output = Watching;

    fn run(self, context: &Context) -> Result<Done<Watching>, Fault> {
        context.on_floor(|desk| {
            let (state, supervision) = (desk.state(), &desk.state().supervision);
            let names: Vec<_> = match context.named_trader() {
                Some(_) => vec![desk.trader()?.0],
                None => state.traders.keys().collect(),
            };
            let learned = || names.iter().map(|name| supervision.monitor.learned(name.as_str()));
            let dossiers = names.iter().filter_map(|&name| supervision.dossiers.get(name));
            let trained_in = learned().filter_map(|it| it.trained_in).max();
            Ok(Reply::new(Watching {
                active: true,
                conductor_rules: state.charter.conductor_rules,
                traders_monitored: names.len(),
                traders_learned: learned().filter(|it| it.pattern).count(),
                calls_seen: learned().map(|it| it.calls).sum(),
                alerts_pending: dossiers.map(|it| it.pending_alerts).sum(),
                model_freshness: trained_in
                    .map(|bar| Time::default() + state.charter.interval.times(bar)),
            }))
        })
    }
}
