//! The two reports that read a whole journal.

use std::collections::BTreeMap;

use paperfloor_core::{Fault, Money, Rate};
use paperfloor_floor::{CYCLES, Cycle, CycleCounts, Entry, Mismatch, Name};
use paperfloor_journal::{Hash, Stored};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::{Metrics, last_rows, ratio};
use crate::{
    Alias, Command, Context, Done, Notes, Reply, Risk, SeatKind, commands::signal_loop::Instance,
    paging::MOST_ROWS, seats,
};

const DEFAULT_CYCLES: usize = 8;

/// Rehash a floor's journal and count its calls. A broken or cut chain is `journal_corrupt`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportJournal {
    /// The `head` of an earlier report. If it has left the chain, the tail was cut.
    head: Option<Hash>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct JournalSummary {
    chain_valid: bool,
    record_count: u64,
    /// The loop's cycles.
    run_count: u64,
    /// The newest entry's hash, before this call.
    head: Option<Hash>,
    /// By command.
    event_type_counts: BTreeMap<String, u64>,
    /// By code.
    refusal_counts: BTreeMap<String, u64>,
}

impl JournalSummary {
    fn count(&mut self, stored: &Stored) {
        let entry = Entry::<IgnoredAny, IgnoredAny>::read(stored).expect("it was just verified");
        if let Some(count) = self.event_type_counts.get_mut(&entry.command) {
            *count += 1;
        } else {
            // Callers can invent any number of names.
            let command = crate::find(&entry.command).map_or("other", |spec| spec.name);
            *self.event_type_counts.entry(command.into()).or_default() += 1;
        }
        if let Some(code) = entry.outcome.refusal() {
            *self.refusal_counts.entry(code.into()).or_default() += 1;
        }
    }
}

impl Command for ReportJournal {
    const NAME: &str = "report journal";
    const ALIASES: &[Alias] = &[Alias::new("audit-journal")];
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SLOW: bool = true;
    type Output = JournalSummary;

    fn run(self, context: &Context) -> Result<Done<JournalSummary>, Fault> {
        let floor = context.floor()?;
        Instance::of(context.home, floor).check_anchor(&floor.gateway().reader()?)?;
        let mut summary = JournalSummary { chain_valid: true, ..JournalSummary::default() };
        let head = floor.gateway().verify_each(self.head, |stored| summary.count(stored))?;
        context.on_floor(|desk| {
            let run_count = desk.state().signal_loop.counts.cycle_count;
            let (record_count, head) = (head.number, Some(head.hash));
            Ok(Reply::new(JournalSummary { record_count, run_count, head, ..summary }))
        })
    }
}

/// Decide every recorded action again, and report the loop's decisions and what came of them.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportReplay {
    /// How many of the last cycles to show. Default 8.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Replay {
    /// Whether every action gave the events that are recorded.
    identical: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    mismatch: Option<Mismatch>,
    entries: u64,
    actions: u64,
    head: Hash,
    archive: CycleCounts,
    decision_quality: Quality,
    trader: Name,
    paper_backtest: Outcome,
    /// Newest first.
    decision_trace: Vec<Cycle>,
}

#[derive(Serialize, JsonSchema)]
struct Quality {
    /// The share of the gate's verdicts on entries that placed an order.
    open_rate: Option<Rate>,
}

#[derive(Serialize, JsonSchema)]
struct Outcome {
    metrics: Figures,
}

#[derive(Serialize, JsonSchema)]
struct Figures {
    #[serde(flatten)]
    closed: Metrics,
    /// From one closed trade to another: falls within a trade are not seen.
    max_drawdown_usdt: Money,
    /// Of closed trades, over deposits.
    net_return_pct: Option<Rate>,
}

impl Command for ReportReplay {
    const NAME: &str = "report replay";
    const ALIASES: &[Alias] = &[Alias::new("replay-report")];
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SLOW: bool = true;
    type Output = Replay;

    fn run(self, context: &Context) -> Result<Done<Replay>, Fault> {
        let floor = context.floor()?;
        floor.gateway().peek(|state, reader| {
            Instance::of(context.home, floor).check_anchor(reader)?;
            state.trader(context.named_trader()).map(drop)
        })?;
        let replayed = floor.replay()?;
        context.on_floor(|desk| {
            let (name, trader) = desk.trader()?;
            let (archive, score) = (desk.state().signal_loop.counts.clone(), trader.totals.overall);
            let (opened, decided) = (archive.opened_count, archive.rejected_count);
            let metrics = Figures {
                closed: score.into(),
                max_drawdown_usdt: trader.totals.max_drawdown,
                net_return_pct: ratio(
                    score.net().units() * 100,
                    desk.value(trader)?.deposits.units(),
                ),
            };
            let cycles = self.limit.unwrap_or(DEFAULT_CYCLES);
            let replay = Replay {
                identical: replayed.mismatch.is_none(),
                mismatch: replayed.mismatch,
                entries: replayed.head.number,
                actions: replayed.actions,
                head: replayed.head.hash,
                archive,
                decision_quality: Quality {
                    open_rate: ratio(opened.into(), (opened + decided).into()),
                },
                trader: name.clone(),
                paper_backtest: Outcome { metrics },
                decision_trace: last_rows(desk.reader(), CYCLES, None, cycles)?,
            };
            Ok(Reply::new(replay).noted(Notes::of_trader(&desk.view(), trader)?))
        })
    }
}
