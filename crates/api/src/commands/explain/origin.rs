//! What lay behind an order: its call, the trader's reads and words, and the checks that it passed.

use paperfloor_core::{Direction, Fault, OrderId, Time};
use paperfloor_floor::{
    Assignment, CALLS, Desk, Entry, JUDGEMENTS, Name, ORDERS, OrderRecord, Outcome, Step, Trader,
    steps_of,
};
use paperfloor_journal::{Hash, Reader, broken_at, number_key};
use paperfloor_strategy::Params;
use paperfloor_thesis::{Check, Judgement};
use schemars::JsonSchema;
use serde::{Serialize, de::IgnoredAny};
use serde_json::{Value, json};

use crate::{
    Command,
    commands::{order::OrderPlace, report::last_rows, signal::SignalTake},
};

/// How many of the trader's calls before the order are searched for reads.
const CALLS_SEARCHED: usize = 100;
const MOST_SHOWN_CHARACTERS: usize = 600;

type BareEntry = Entry<IgnoredAny, IgnoredAny>;

#[derive(Serialize, JsonSchema)]
pub(super) struct Read {
    audit_id: String,
    at: Time,
    pub command: String,
    args: String,
    /// Null where the entry holds the reply itself.
    reply_hash: Option<Hash>,
}

/// The call behind an order.
pub(super) struct Placing {
    pub number: u64,
    /// `None` where the call was somebody else's, as the clock's move behind a bot's order is.
    pub call: Option<BareEntry>,
    pub judgement: Option<Judgement>,
}

impl Placing {
    pub fn of(order: OrderId, trader: &Name, reader: &Reader) -> Result<Self, Fault> {
        let owner = trader.as_str();
        let order = reader.row::<OrderRecord>(ORDERS, owner, &number_key(order.0))?;
        let number = order.map_or(0, |order| order.entry);
        let own = reader.row(CALLS, owner, &number_key(number))?;
        let call = own.map(|number| entry(reader, number)).transpose()?;
        Ok(Self { number, call, judgement: reader.row(JUDGEMENTS, owner, &number_key(number))? })
    }

    /// Whether the trader asked for this very order, and no rule of a bot or a strategy.
    pub fn is_own(&self) -> bool {
        let is_an_order = |call: &BareEntry| call.command == OrderPlace::NAME;
        self.judgement.is_some() || self.call.as_ref().is_some_and(is_an_order)
    }

    pub fn reason(&self) -> Option<String> {
        let args: Value = serde_json::from_str(self.call.as_ref()?.args.get()).ok()?;
        let judged = self.judgement.as_ref().and_then(|it| it.rationale.as_deref());
        judged.or(args["reason"].as_str()).map(shortened)
    }

    /// The trader's last reads before it, oldest first.
    pub fn reads(&self, desk: &Desk, trader: &Name, limit: usize) -> Result<Vec<Read>, Fault> {
        let (reader, mut reads) = (desk.reader(), Vec::new());
        let (calls, before) = ((CALLS, trader.as_str()), Some(self.number - 1));
        for number in last_rows(reader, calls, before, CALLS_SEARCHED.max(limit))? {
            let Entry { at, command, args, changes, outcome, .. } = entry(reader, number)?;
            if changes && command != SignalTake::NAME || outcome.refusal().is_some() {
                continue;
            }
            let audit_id = desk.floor.gateway().audit_id(number);
            let args = crate::arguments::shortened(args.get());
            let reply_hash = if let Outcome::ReplyHash(it) = outcome { Some(it) } else { None };
            reads.push(Read { audit_id, at, command, args, reply_hash });
            if reads.len() == limit {
                break;
            }
        }
        reads.reverse();
        Ok(reads)
    }

    /// A law never changes, and no entry is accepted unless it passes every limit that it sets.
    pub fn checks(&self, desk: &Desk) -> Vec<Check> {
        let law = json!(desk.state().charter.law);
        let of_law = law.as_object().into_iter().flatten().map(|(name, limit)| {
            let limit = limit.as_str().map_or_else(|| limit.to_string(), String::from);
            Check { limit: Some(shortened(&limit)), ..Check::new(&format!("law.{name}"), true) }
        });
        let always = ["size_and_leverage_given", "exits_on_the_right_side", "margin_available"];
        let judged = self.judgement.iter().flat_map(|it| it.checks.iter().cloned());
        judged.chain(always.map(|name| Check::new(name, true))).chain(of_law).collect()
    }
}

/// All that a hosted model said in one turn, as far as it is shown.
pub(super) fn said_in(turn: u64, trader: &Name, reader: &Reader) -> Result<Option<String>, Fault> {
    let text = |step| match step {
        Step::Replied(reply) if !reply.text.trim().is_empty() => Some(reply.text),
        _ => None,
    };
    let said: Vec<_> = steps_of(reader, trader, turn)?.into_iter().filter_map(text).collect();
    Ok((!said.is_empty()).then(|| shortened(&said.join("\n"))))
}

/// Only a trader's latest strategy is at hand.
pub(super) fn automaton(trader: &Trader, side: Direction, opened_at: Time) -> String {
    let run = trader.strategy.as_ref().filter(|run| run.started_at <= opened_at);
    let strategy = run.and_then(|run| {
        let Assignment { strategy, params, .. } = &*run.assignment;
        let rules = if side == Direction::Long { &strategy.long } else { &strategy.short };
        let (title, enter) = (strategy.title(), json!(rules.as_ref()?.enter));
        let params: Params = strategy.params.clone().into_iter().chain(params.clone()).collect();
        let with =
            if params.is_empty() { String::new() } else { format!(", with {}", json!(params)) };
        Some(shortened(&format!("strategy {title}, on {enter}{with}")))
    });
    let bot = trader.post().map(|post| format!("bot {}", post.specialization));
    bot.or(strategy).unwrap_or_else(|| "an earlier strategy: see `journal list`".into())
}

fn entry(reader: &Reader, number: u64) -> Result<BareEntry, Fault> {
    Entry::read(&reader.entry(number)?.ok_or_else(|| broken_at(number))?)
}

fn shortened(text: &str) -> String {
    text.chars().take(MOST_SHOWN_CHARACTERS).collect()
}
