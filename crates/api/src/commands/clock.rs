//! Moving a floor's clock, and what happened meanwhile.

use paperfloor_core::{
    CancelReason, Code, Event, Exits, Fault, Fill, Interval, Market, Money, OrderId, Position,
    Problem, Symbol, Time,
};
use paperfloor_floor::{
    Desk, FillRecord, FloorAction, FloorEvent, FloorState, FloorView, Name, Seat, Trader,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    account::Account,
    clock_wait::{Vigil, wallet_events},
    market::{Row, row},
    quote::{LastPrice, last_prices},
};
use crate::{Command, Context, Done, Moment, Notes, Reply, Risk, SeatKind, seats};

/// Keeps the reply under 8 KB.
const MOST_SHOWN: usize = 12;
/// Of all markets together.
const MOST_NEW_BARS: usize = 12;

const MOVED_BY_CONTEXTS: Problem = Code::INVALID_ARGUMENT.problem(
    "A context floor's clock moves only with its contexts.",
    "Send a newer one with `context run`; in `watch` mode it places no order.",
);
const SHARED_CLOCK: Problem = Code::FORBIDDEN.problem(
    "Only the operator moves the clock of a floor that has several traders.",
    "Place your orders, and look again later. A live floor's clock runs by itself.",
);
const BOTH_LIMITS: Problem =
    Code::USAGE.problem("Both `bars` and `to` are given.", "Give only one of them.");
const NOTHING_WAITS: Problem = Code::INVALID_ARGUMENT.problem(
    "Nothing is waiting to fill, so the clock would run to the end of the history.",
    "Place an order first, or give `bars` or `to`.",
);
const BACKWARDS: Problem =
    Code::INVALID_ARGUMENT.problem("A floor's clock never goes back.", "Give a time after `now`.");

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Until {
    Event,
}

/// Move the clock, filling orders and exits on the way. By default, one bar. On a live floor it
/// waits, at most 45 s a call.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ClockAdvance {
    /// How many of the floor's bars.
    #[schemars(range(min = 1))]
    bars: Option<u32>,
    /// The time to stop at.
    to: Option<Time>,
    /// `event` stops at the next fill, going no further than any `bars` or `to`.
    until: Option<Until>,
}

#[derive(Serialize, JsonSchema)]
pub struct Advanced {
    now: Time,
    /// Whether the floor's history is over.
    ended: bool,
    /// The wait on a live floor ran out first. Call again to go on waiting.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    timed_out: bool,
    /// The first few; `fill list` has them all.
    fills: Vec<TradersFill>,
    fill_count: usize,
    /// The first few; `order list` has them all.
    cancelled: Vec<Cancelled>,
    /// Settled meanwhile; received is positive.
    funding: Money,
    /// Of the trader who calls or is named, or of the only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    equity: Option<Money>,
    /// The last closes of the floor's first few markets.
    prices: Vec<LastPrice>,
    /// The newest few bars that closed meanwhile; `market bars` has them all.
    new_bars: Vec<NewBars>,
    /// Whose `equity` is shown, as `account show` gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    account: Option<Account>,
}

#[derive(Serialize, JsonSchema)]
struct NewBars {
    symbol: Symbol,
    market: Market,
    bars: Vec<Row>,
}

#[derive(Serialize, JsonSchema)]
struct TradersFill {
    trader: Name,
    #[serde(flatten)]
    fill: FillRecord,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Cancelled {
    trader: Name,
    order_id: OrderId,
    reason: CancelReason,
}

impl Command for ClockAdvance {
    const NAME: &str = "clock advance";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::TRADING;
    const EXAMPLE: &str = r#"{"bars": 60, "until": "event"}"#;
    const TOOL: bool = true;
    type Output = Advanced;

    fn run(self, context: &Context) -> Result<Done<Advanced>, Fault> {
        if context.live_feed()?.is_some() {
            return self.wait(context);
        }
        if context.takes_turns()? {
            return self.end_turn(context);
        }
        let mut journey = Journey::default();
        loop {
            journey.goes_on = false;
            let done = context.on_floor(|desk| self.one_batch(context, desk, &mut journey))?;
            if !journey.goes_on {
                context.floor()?.publish_sims();
                return Ok(done);
            }
        }
    }
}

/// An advance, over as many commits as its bots need.
#[derive(Default)]
struct Journey {
    /// From where it set out, to where it is heading.
    span: Option<(Time, Time)>,
    goes_on: bool,
    happened: Happened,
}

impl ClockAdvance {
    fn one_batch(
        &self,
        context: &Context,
        desk: &mut Desk,
        journey: &mut Journey,
    ) -> Result<Reply<Advanced>, Fault> {
        let state = desk.state();
        if state.charter.clock == paperfloor_floor::ClockKind::Context {
            return Err(MOVED_BY_CONTEXTS.into());
        }
        check_unshared(desk.seat, state)?;
        let now = state.now;
        let (from, goal) = match (journey.span, desk.unfinished(context.call())?) {
            (Some(span), _) => span,
            (_, Some(goal)) => (now, goal),
            _ => (now, self.limit(now, now, state.charter.interval)?),
        };
        let sets_out = journey.span.is_none() && !state.has_ended();
        if sets_out && goal == Time::NEVER && !state.traders.values().any(may_get_a_fill) {
            return Err(NOTHING_WAITS.at("until"));
        }
        // Another caller may have moved the clock between two batches.
        let end = goal.min(state.charter.end).max(now);
        let limit = end.min(state.batch_end());
        let to = if self.until.is_some() { desk.next_fill(limit)? } else { limit };
        desk.perform(FloorAction::Advance { to })?;
        journey.happened.add(desk.events());
        let reply = journey.happened.reply(desk, from)?;
        if to < end && (self.until.is_none() || to == limit && journey.happened.fill_count == 0) {
            (journey.span, journey.goes_on) = (Some((from, goal)), true);
            desk.go_on_to(goal);
            let since = |time: Time| (time.millis() - from.millis()) as u64;
            // How much history is left is kept from traders.
            if desk.seat.trader().is_none() {
                context.control.progress(since(to), since(end));
            }
        }
        Ok(reply)
    }

    /// Bars are counted from `open`.
    fn limit(&self, now: Time, open: Time, interval: Interval) -> Result<Time, Fault> {
        match (self.bars, self.to, &self.until) {
            (Some(_), Some(_), _) => Err(BOTH_LIMITS.at("to")),
            (_, Some(to), _) if to < now => Err(BACKWARDS.at("to").with("now", now)),
            (_, Some(to), _) => Ok(to),
            (None, None, Some(Until::Event)) => Ok(Time::NEVER),
            (bars, None, _) => Ok(open + interval.times(bars.unwrap_or(1).into())),
        }
    }

    fn wait(&self, context: &Context) -> Result<Done<Advanced>, Fault> {
        context.floor()?.gateway().peek(|state, _| check_unshared(context.seat(), state))?;
        let mut vigil = Vigil::begin(context)?;
        let (now, minute) = (context.view()?.now(), Interval::MINUTE);
        // A time that has passed between two calls is no mistake.
        let limit = self.limit(Time::EARLIEST, now.floor(minute), minute)?;
        let in_time = vigil.wait(limit, self.until.is_some())?;
        waited(context, &vigil, now, in_time)
    }

    fn end_turn(&self, context: &Context) -> Result<Done<Advanced>, Fault> {
        let mut vigil = Vigil::begin(context)?;
        let limit = |now, interval| self.limit(now, now, interval);
        let (from, in_time) = context.end_turn(limit, self.until.is_some())?;
        vigil.gather()?;
        waited(context, &vigil, from, in_time)
    }
}

fn waited(
    context: &Context,
    vigil: &Vigil,
    from: Time,
    in_time: bool,
) -> Result<Done<Advanced>, Fault> {
    context.on_floor(|desk| {
        let mut happened = Happened::default();
        happened.add(&vigil.events);
        let mut reply = happened.reply(desk, from)?;
        reply.data.timed_out = !in_time;
        Ok(reply)
    })
}

/// For [`Desk::trader`], who has waited while somebody else moved the clock.
pub(crate) fn meanwhile(desk: &Desk, since: Moment) -> Result<Reply<Advanced>, Fault> {
    let (mut happened, mut last) = (Happened::default(), since.entry);
    happened.add(&wallet_events(desk.reader(), &mut last, Some(desk.trader()?.0))?);
    happened.reply(desk, since.time)
}

fn new_bars(view: &FloorView, from: Time) -> Result<Vec<NewBars>, Fault> {
    let markets = view.markets.instruments().len().clamp(1, MOST_NEW_BARS);
    let mut new = Vec::new();
    for (id, instrument) in view.markets.ids().zip(view.markets.instruments()).take(markets) {
        let bars = view.newest_bars(id, from, MOST_NEW_BARS / markets)?;
        let bars: Vec<_> = bars.iter().map(row).collect();
        let (symbol, market) = (instrument.symbol.clone(), instrument.market);
        new.extend((!bars.is_empty()).then_some(NewBars { symbol, market, bars }));
    }
    Ok(new)
}

fn may_get_a_fill(trader: &Trader) -> bool {
    let may_close = |it: &Position| it.exits != Exits::default() || it.liquidation_price.is_some();
    !trader.wallet.orders().is_empty()
        || trader.wallet.positions().iter().any(may_close)
        || trader.running_strategy().is_some()
        || trader.post().is_some()
}

fn check_unshared(seat: &Seat, state: &FloorState) -> Result<(), Fault> {
    let shares = seat.trader().is_some() && state.traders.len() > 1;
    if shares { Err(SHARED_CLOCK.into()) } else { Ok(()) }
}

/// The first few fills and cancellations, and totals of the rest.
#[derive(Default)]
struct Happened {
    fills: Vec<(Name, Fill)>,
    fill_count: usize,
    cancelled: Vec<Cancelled>,
    funding: Money,
}

impl Happened {
    fn add(&mut self, events: &[FloorEvent]) {
        for event in events {
            let FloorEvent::Wallet { trader, events } = event else { continue };
            for event in events {
                match *event {
                    Event::Filled(fill) => {
                        let place = self.fills.partition_point(|(_, it)| it.time <= fill.time);
                        if place < MOST_SHOWN {
                            self.fills.insert(place, (trader.clone(), fill));
                            self.fills.truncate(MOST_SHOWN);
                        }
                        self.fill_count += 1;
                    }
                    Event::OrderCancelled { order_id, reason, .. }
                        if self.cancelled.len() < MOST_SHOWN =>
                    {
                        self.cancelled.push(Cancelled { trader: trader.clone(), order_id, reason });
                    }
                    Event::FundingSettled(settled) => self.funding += settled.amount,
                    _ => {}
                }
            }
        }
    }

    fn reply(&self, desk: &Desk, from: Time) -> Result<Reply<Advanced>, Fault> {
        let (state, view) = (desk.state(), desk.view());
        let shown = self.fills.iter().map(|(trader, fill)| TradersFill {
            trader: trader.clone(),
            fill: FillRecord::new(fill, state.markets.instrument(fill.market)),
        });
        let lone = desk.trader().ok();
        let account = lone.map(|(name, trader)| Account::of(desk, name, trader)).transpose()?;
        let advanced = Advanced {
            now: state.now,
            ended: state.has_ended(),
            timed_out: false,
            fills: shown.collect(),
            fill_count: self.fill_count,
            cancelled: self.cancelled.clone(),
            funding: self.funding,
            equity: account.as_ref().map(|account| account.equity),
            prices: last_prices(&view, MOST_SHOWN)?,
            new_bars: new_bars(&view, from)?,
            account,
        };
        let mut notes = Notes::of_markets(&view, view.markets.ids().map(|id| (id, from)))?;
        lone.iter().for_each(|(_, trader)| notes.dealt_by(&view, trader));
        Ok(Reply::new(advanced).noted(notes))
    }
}
