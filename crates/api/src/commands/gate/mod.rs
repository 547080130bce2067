//! The thesis gate's commands.

pub mod build;
pub mod check;
pub mod handoff;
pub mod manage;
mod market_data;
pub mod policy;
pub mod profile;
pub mod run;
mod saving;

use paperfloor_core::{Code, Fault, Problem, Time};
use paperfloor_data::ContentHash;
use paperfloor_floor::{Case, ClockKind, Desk, Ruling, Seat, wall_clock};
use paperfloor_thesis::{Checked, MOST_AGE, MarketContext};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::saving::Saving;
pub(crate) use self::saving::save_text;
use crate::{
    Caveat, Context, Evidence, Notes, Provenance, documents::Submitted, live::Seen,
    quality::NO_FUNDING,
};

/// Of the agent's own words in a decision's record. The kept document has them all.
const MOST_QUOTED_CHARACTERS: usize = 500;

const TWO_CONTEXTS: Problem =
    Code::USAGE.problem("Two contexts are given.", "Give only one of `input` and `context_id`.");
const NO_ORDER: Problem =
    Code::NOT_FOUND.problem("The thesis asks for no order.", "None is needed.");
const OPERATOR_ONLY: Problem = Code::FORBIDDEN
    .problem("Only the operator may give this argument.", "Leave it out, or ask the operator.");
const EVIDENCE_ONLY: Caveat = Caveat {
    code: "context_is_evidence",
    message: "On this floor a context is evidence only: its prices fill no order.",
};
const NO_BARS: Caveat = Caveat {
    code: "bars_missing",
    message: "The context has no klines, so exits met only its last price.",
};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Mode {
    Paper,
    Watch,
}

/// A market context, sent or named.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Evidenced {
    /// A market context.
    input: Option<Submitted>,
    /// In its place, the id that `context build` or `context audit` gave.
    context_id: Option<String>,
}

struct Audited {
    id: ContentHash,
    checked: Checked<MarketContext>,
}

impl Evidenced {
    fn audit(&self, context: &Context) -> Result<Option<Audited>, Fault> {
        let (id, checked) = match (self.input, &self.context_id) {
            (None, None) => return Ok(None),
            (Some(input), None) => (input.0, context.document("input", input)?),
            (None, Some(id)) => {
                let id = crate::arguments::decode(id.as_str().into())
                    .map_err(|it| it.at("context_id"))?;
                (id, context.kept_document("context_id", id)?)
            }
            _ => return Err(TWO_CONTEXTS.at("context_id")),
        };
        Ok(Some(Audited { id, checked }))
    }
}

impl Audited {
    fn context(&self) -> &MarketContext {
        &self.checked.document
    }

    /// The type of the signal that the context names.
    fn signal_type(&self) -> Option<String> {
        quoted(self.context().source_event.as_ref()?.signal_type.as_ref())
    }

    /// Brings a context floor up to date, in an entry of its own: exits that the prices reach must
    /// stand even if the call is refused.
    fn feed(&self, context: &Context) -> Result<(), Fault> {
        if context.view()?.charter.clock != ClockKind::Context {
            return Ok(());
        }
        context.floor()?.catching_up(|desk| match self.time_on(desk) {
            Ok(time) => desk.take_context(context.home, self.context(), time),
            Err(_) => Ok(()),
        })
    }

    /// The context's time, unless it is too far from the floor's.
    fn time_on(&self, desk: &Desk) -> Result<Time, Fault> {
        let (now, charter) = (desk.state().now, &desk.state().charter);
        let latest = match charter.clock {
            ClockKind::Replay => now + charter.interval,
            _ => now.max(wall_clock()) + MOST_AGE,
        };
        let earliest = now - MOST_AGE.max(charter.interval);
        self.context()
            .time_within(earliest, latest)
            .map_err(|fault| fault.within("input").with("now", now))
    }

    fn note(&self, desk: &Desk, notes: &mut Notes) {
        notes.cite("market_context", self.id);
        if desk.state().charter.clock != ClockKind::Context {
            return notes.caveat(EVIDENCE_ONLY, None);
        }
        let prices = &self.context().audited.prices;
        let lacks = [(NO_BARS, prices.bars.is_none()), (NO_FUNDING, prices.funding.is_empty())];
        for (caveat, _) in lacks.into_iter().filter(|(_, is_lacking)| *is_lacking) {
            notes.caveat(caveat, Some(self.context().symbol()));
        }
    }
}

impl Notes {
    fn cite(&mut self, kind: &str, id: ContentHash) {
        self.source(Provenance::new("agent"));
        self.evidence.push(Evidence { kind: kind.into(), reference: id.to_string() });
    }
}

/// Reads a live floor's book for a case's order. Where there is none, the call itself says why.
fn look(context: &Context, case: impl Fn(&Desk) -> Result<Case, Fault>) -> Result<Seen, Fault> {
    context.look_for(&|desk| case(desk)?.order?.ok_or_else(|| NO_ORDER.into()))
}

fn judge(desk: &mut Desk, mut case: Case, seen: Seen) -> Result<Ruling, Fault> {
    if let Ok(Some(action)) = &mut case.order {
        seen.meet(desk, action)?;
    }
    desk.judge(case)
}

fn quoted(text: Option<&String>) -> Option<String> {
    text.map(|text| text.chars().take(MOST_QUOTED_CHARACTERS).collect())
}

fn operator_only(context: &Context, name: &str, is_given: bool) -> Result<(), Fault> {
    let allowed = !is_given || *context.seat() == Seat::Operator;
    allowed.then_some(()).ok_or_else(|| OPERATOR_ONLY.at(name))
}

/// A small context that passes the audit, for examples.
macro_rules! example_context {
    () => {
        r#"{"schema": "tradecat_auto.agent_market_context.v1", "schema_version": "1.0.0",
        "symbol": "SOLUSDT", "mode": "paper", "generated_at": "2026-06-01T08:00:00Z",
        "provenance": {"source_manifest": "mine"}, "market_data": [{"family": "order_book_depth",
        "endpoint": "/fapi/v1/depth", "method": "GET", "ok": true, "provenance": {},
        "data": {"bids": [["149.9", "80"]], "asks": [["150", "80"]]}}]}"#
    };
}
use example_context;
