//! Reading floors, and halting one.

use paperfloor_core::{Action, CancelReason, Costs, Fault, Interval, Law, Symbol, Time};
use paperfloor_feeds::VenueName;
use paperfloor_floor::{ClockKind, Desk, Floor, FloorAction, FloorState, Name, Seat};
use paperfloor_journal::Hash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MOST_REASON_CHARACTERS;
use crate::{
    Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind,
    envelope::dated,
    paging::{MOST_ROWS, take_page},
    seats,
};

#[derive(Serialize, JsonSchema)]
pub struct FloorSummary {
    floor: Name,
    clock: ClockKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    venue: Option<VenueName>,
    interval: Interval,
    /// Null on a context floor until its first context.
    now: Option<Time>,
    ended: bool,
    halted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    halt_reason: Option<String>,
    symbols: Vec<Symbol>,
    /// Whether any other symbol is listed too, when it is first traded.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    any_symbol: bool,
    /// Whether its symbols, dates and prices stand for others.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    masked: bool,
    /// The last entry that a fork shares with another floor. A fork enters no leaderboard.
    #[serde(skip_serializing_if = "Option::is_none")]
    forked_from: Option<String>,
    traders: usize,
    /// A scenario has given it signals of its own, for `signal read`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_signals: bool,
}

impl FloorSummary {
    fn new(floor: &Name, state: &FloorState) -> Self {
        let mut symbols: Vec<_> =
            state.markets.instruments().iter().map(|it| it.symbol.clone()).collect();
        symbols.dedup();
        Self {
            floor: floor.clone(),
            clock: state.charter.clock,
            venue: state.charter.venue(),
            interval: state.charter.interval,
            now: dated(state.now),
            ended: state.has_ended(),
            halted: state.halted,
            halt_reason: state.halt_reason.clone(),
            symbols,
            any_symbol: state.charter.feed.as_ref().is_some_and(|feed| feed.any_symbol),
            masked: state.charter.masked,
            forked_from: state.charter.fork.as_ref().map(ToString::to_string),
            traders: state.traders.len(),
            has_signals: !state.posted_signals.is_empty(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct FloorTerms {
    #[serde(flatten)]
    summary: FloorSummary,
    start: Option<Time>,
    /// Never shown to a trader.
    #[serde(skip_serializing_if = "Option::is_none")]
    end: Option<Time>,
    costs: Costs,
    law: Law,
    law_hash: Hash,
    /// Whether the conductor answers alerts by itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    conductor_rules: bool,
    /// Its pools, lending pools and collections: see `venue list`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    venues: Vec<Symbol>,
}

pub(super) fn terms(desk: &Desk) -> Result<Reply<FloorTerms>, Fault> {
    terms_of(desk.floor, desk.state(), desk.seat)
}

/// For a floor that the operator has just made, with the floor's clock as the reply's time.
pub(super) fn terms_of_new(floor: &Floor) -> Result<Reply<FloorTerms>, Fault> {
    floor.gateway().peek(|state, _| {
        Ok(Reply { as_of: Some(state.now), ..terms_of(floor, state, &Seat::Operator)? })
    })
}

fn terms_of(floor: &Floor, state: &FloorState, seat: &Seat) -> Result<Reply<FloorTerms>, Fault> {
    let charter = &state.charter;
    let terms = FloorTerms {
        summary: FloorSummary::new(floor.name(), state),
        start: dated(charter.start),
        end: Some(charter.end).filter(|end| seat.trader().is_none() && *end < Time::NEVER),
        costs: charter.costs,
        law: charter.law.clone(),
        law_hash: charter.law_hash,
        conductor_rules: charter.conductor_rules,
        venues: charter.venues.iter().map(|it| it.spec.name.clone()).collect(),
    };
    Ok(Reply::new(terms).noted(Notes::of_floor(&floor.view_of(state))?))
}

/// Show a floor's clock, symbols, costs and law.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloorShow {}

impl Command for FloorShow {
    const NAME: &str = "floor show";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    type Output = FloorTerms;

    fn run(self, context: &Context) -> Result<Done<FloorTerms>, Fault> {
        context.on_floor(|desk| terms(desk))
    }
}

/// List the home's floors.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloorList {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
pub struct Floors {
    floors: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Listed {
    Open(FloorSummary),
    /// A floor whose journal cannot be opened hides no other floor.
    Unreadable {
        floor: Name,
        error: &'static str,
    },
}

impl Command for FloorList {
    const NAME: &str = "floor list";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SCOPE: Scope = Scope::Home;
    type Output = Floors;

    fn run(self, context: &Context) -> Result<Done<Floors>, Fault> {
        let listed = |name: Name| {
            let summary = context.open_floor(Some(&name)).and_then(|floor| {
                floor.gateway().peek(|state, _| Ok(FloorSummary::new(&name, state)))
            });
            let unreadable =
                |fault: Fault| Listed::Unreadable { floor: name.clone(), error: fault.code().name };
            let listed = summary.map_or_else(unreadable, Listed::Open);
            (name, listed)
        };
        let names = context.home.floor_names()?.into_iter();
        let names = names.filter(|name| Some(name) > self.cursor.as_ref());
        let (floors, next) = take_page(names.map(listed), self.limit);
        context.answer(Reply::new(Floors { floors }).paged(next))
    }
}

/// Stop all new risk on a floor, and cancel its working entries. Exits stay in force, and
/// positions can still be reduced.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloorHalt {
    /// Also close every position with a market order.
    close_positions: Option<bool>,
    /// Why; shown to the traders.
    #[schemars(length(max = MOST_REASON_CHARACTERS))]
    reason: Option<String>,
}

impl Command for FloorHalt {
    const NAME: &str = "floor halt";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const EXAMPLE: &str = r#"{"close_positions": true, "reason": "end of the trial"}"#;
    type Output = FloorSummary;

    fn run(self, context: &Context) -> Result<Done<FloorSummary>, Fault> {
        let close_positions = self.close_positions.unwrap_or(false);
        let action = if close_positions {
            Action::CloseAll
        } else {
            Action::CancelEntries(CancelReason::Halted)
        };
        context.look_at_wallets(None, |trader| trader.markets_touched_by(&action))?;
        summary_after(context, FloorAction::Halt { reason: self.reason, close_positions })
    }
}

/// Let a halted floor trade again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloorResume {
    /// Why; kept in the journal.
    #[schemars(length(max = MOST_REASON_CHARACTERS))]
    reason: Option<String>,
}

impl Command for FloorResume {
    const NAME: &str = "floor resume";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    type Output = FloorSummary;

    fn run(self, context: &Context) -> Result<Done<FloorSummary>, Fault> {
        summary_after(context, FloorAction::Resume)
    }
}

fn summary_after(context: &Context, action: FloorAction) -> Result<Done<FloorSummary>, Fault> {
    context.on_floor(|desk| {
        desk.perform(action)?;
        Ok(Reply::new(FloorSummary::new(desk.floor.name(), desk.state())))
    })
}
