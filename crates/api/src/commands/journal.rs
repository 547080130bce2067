//! Reading a journal's entries.

use paperfloor_core::{Code, Fault, Problem, Time};
use paperfloor_floor::{CALLS, Name, Outcome, PlainEntry, Seat, find_request};
use paperfloor_journal::{Hash, Order, Reader, Span, number_key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::{
    Command, Context, Done, Reply, Risk, Scope, SeatKind,
    envelope::dated,
    paging::{MOST_ROWS, rows_to_fetch, try_take_page},
    seats,
};

const NO_SUCH_ENTRY: Problem = Code::NOT_FOUND
    .problem("This seat has no such entry.", "Use an `audit_id` from `journal list`.");
const NOT_THE_OPERATOR: Problem =
    Code::FORBIDDEN.problem("Only the operator reads the home's journal.", "Leave out `of_home`.");
const NO_SUCH_REQUEST: Problem = Code::NOT_FOUND.problem(
    "No call that changes state has used this request id from this seat.",
    "Nothing was accepted under it, so the call can be sent again.",
);

#[derive(Serialize, JsonSchema)]
struct Called {
    audit_id: String,
    /// Null on a context floor that had no context yet.
    at: Option<Time>,
    seat: SeatKind,
    trader: Option<Name>,
    command: String,
    ok: bool,
    /// The code of a refusal.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl Called {
    fn new(journal: &Name, number: u64, entry: &PlainEntry) -> Self {
        Self {
            audit_id: format!("{journal}:{number}"),
            at: dated(entry.at),
            seat: entry.seat.kind(),
            trader: entry.trader.clone(),
            command: entry.command.clone(),
            ok: entry.outcome.refusal().is_none(),
            error: entry.outcome.refusal().map(String::from),
        }
    }
}

/// Reads the floor's journal, or the home's where `of_home` is set, and records the call.
fn read<T: Serialize>(
    context: &Context,
    of_home: bool,
    work: impl FnOnce(&Name, &Reader) -> Result<Reply<T>, Fault>,
) -> Result<Done<T>, Fault> {
    if of_home && *context.seat() == Seat::Operator {
        return context.on_home(|turn| work(context.home.gateway().name(), turn.reader()));
    }
    context.on_floor(|desk| work(desk.floor.name(), desk.reader()))
}

/// List the calls in a floor's journal, oldest first. A trader sees only its own.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JournalList {
    /// Start with the newest entry.
    newest_first: Option<bool>,
    /// The home's journal, which holds imports, tokens and backtests. For the operator.
    of_home: Option<bool>,
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Entries {
    entries: Vec<Called>,
}

impl Command for JournalList {
    const NAME: &str = "journal list";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    type Output = Entries;

    fn run(self, context: &Context) -> Result<Done<Entries>, Fault> {
        let of_home = self.of_home == Some(true);
        if of_home && *context.seat() != Seat::Operator {
            return Err(NOT_THE_OPERATOR.at("of_home"));
        }
        read(context, of_home, |journal, reader| {
            let called = |number| {
                let stored = reader.entry(number)?.ok_or(paperfloor_journal::broken_at(number))?;
                Ok((number, Called::new(journal, number, &PlainEntry::read(&stored)?)))
            };
            let numbers = self.numbers(reader, context.named_trader())?;
            let (entries, next) = try_take_page(numbers.into_iter().map(called), self.limit)?;
            Ok(Reply::new(Entries { entries }).paged(next))
        })
    }
}

impl JournalList {
    fn numbers(&self, reader: &Reader, trader: Option<&Name>) -> Result<Vec<u64>, Fault> {
        let order = if self.newest_first == Some(true) { Order::Falling } else { Order::Rising };
        let limit = rows_to_fetch(self.limit);
        if let Some(trader) = trader {
            let after = self.cursor.map(number_key);
            let span =
                Span { kind: CALLS, owner: trader.as_str(), after: after.as_deref(), order, limit };
            return Ok(reader.rows(span)?.into_iter().map(|(_, number)| number).collect());
        }
        let newest = reader.newest()?;
        Ok(match (order, self.cursor) {
            (Order::Rising, after) => {
                (after.unwrap_or(0)..newest).take(limit).map(|n| n + 1).collect()
            }
            (Order::Falling, before) => {
                (1..before.unwrap_or(u64::MAX).min(newest + 1)).rev().take(limit).collect()
            }
        })
    }
}

/// Show one entry: the call, the actions that it asked for, its events and its outcome.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JournalShow {
    /// Such as `main:12`.
    audit_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    call: Called,
    request_id: Option<String>,
    rules_version: u32,
    /// Not for a trader, since it depends on the floor's pinned data.
    #[serde(skip_serializing_if = "Option::is_none")]
    hash: Option<Hash>,
    #[schemars(with = "Value")]
    args: Box<RawValue>,
    #[schemars(with = "Vec<Value>")]
    actions: Vec<Box<RawValue>>,
    #[schemars(with = "Vec<Value>")]
    events: Vec<Box<RawValue>>,
    /// The reply, its hash, the refusal, or the entry that a retry repeated.
    #[schemars(with = "Value")]
    outcome: Outcome,
}

impl Command for JournalShow {
    const NAME: &str = "journal show";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const EXAMPLE: &str = r#"{"audit_id": "main:3"}"#;
    type Output = Shown;

    fn run(self, context: &Context) -> Result<Done<Shown>, Fault> {
        let missing = || NO_SUCH_ENTRY.at("audit_id");
        let (named, number) = self.audit_id.trim().rsplit_once(':').unwrap_or(("", &self.audit_id));
        let number: u64 = number.parse().map_err(|_| missing())?;
        let own = context.seat().trader();
        let show = |journal: &Name, reader: &Reader| {
            let stored = reader.entry(number)?.ok_or_else(missing)?;
            let entry = PlainEntry::read(&stored)?;
            let elsewhere = !named.is_empty() && named != journal.as_str();
            if elsewhere || own.is_some_and(|own| entry.trader.as_ref() != Some(own)) {
                return Err(missing());
            }
            Ok(Reply::new(Shown {
                call: Called::new(journal, number, &entry),
                request_id: entry.request_id,
                rules_version: entry.rules,
                hash: own.is_none().then_some(stored.hash),
                args: entry.args,
                actions: entry.actions,
                events: entry.events,
                outcome: entry.outcome,
            }))
        };
        let of_home = named == context.home.gateway().name().as_str();
        match named.parse() {
            Ok(floor) if own.is_none() && !of_home => {
                let floor = context.open_floor(Some(&floor))?;
                context.on(&floor, |desk| show(desk.floor.name(), desk.reader()))
            }
            _ => read(context, of_home, show),
        }
    }
}

/// Look up what became of a call whose reply was lost, without running it again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RequestShow {
    /// The id that the call was sent with, from this same seat.
    request_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Requested {
    #[serde(flatten)]
    call: Called,
    /// The envelope of an accepted call.
    #[schemars(with = "Value")]
    reply: Option<Box<RawValue>>,
}

impl Command for RequestShow {
    const NAME: &str = "request show";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"request_id": "first-order"}"#;
    type Output = Requested;

    fn run(self, context: &Context) -> Result<Done<Requested>, Fault> {
        // On the local CLI, the operator's order for a named trader took that trader's seat.
        let as_trader =
            context.named_trader().zip(context.floor_if_any()?).map(|(trader, floor)| {
                Seat::Trader { floor: floor.name().clone(), trader: trader.clone() }
            });
        let find = |journal: &Name, reader: &Reader| {
            for seat in as_trader.iter().chain([context.seat()]) {
                if let Some((number, entry)) = find_request(reader, seat, &self.request_id)? {
                    let call = Called::new(journal, number, &entry);
                    let reply =
                        if let Outcome::Reply(it) = entry.outcome { Some(it) } else { None };
                    return Ok(Some(Requested { call, reply }));
                }
            }
            Ok(None)
        };
        let floor = context.floor_if_any()?;
        let on_floor = floor.map(|it| it.gateway().peek(|_, reader| find(it.name(), reader)));
        let home = context.home.gateway();
        let found = match on_floor.transpose()?.flatten() {
            None if context.seat().trader().is_none() => {
                home.peek(|_, it| find(home.name(), it))?
            }
            found => found,
        };
        if found.is_none() && floor.is_none() && !context.home.floor_names()?.is_empty() {
            // The call may be on any of the floors, so "not found" could lead to a double order.
            context.floor()?;
        }
        context.answer(Reply::new(found.ok_or_else(|| NO_SUCH_REQUEST.at("request_id"))?))
    }
}
