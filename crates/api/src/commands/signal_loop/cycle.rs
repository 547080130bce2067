//! One cycle: exits, then signals, a context, a thesis and the gate.
//!
//! An event is claimed in the journal before anything is done about it, and goes to the gate under
//! a request id made of its own. So whenever the process dies, the next cycle can tell whether the
//! event was traded, and takes it again only if it was not.

use std::collections::BTreeSet;

use paperfloor_core::{Code, Fault, Interval, Kind, Money, Problem, Time};
use paperfloor_feeds::sheets::Signal;
use paperfloor_floor::{
    Call, Claim, Cycle, CycleAction, Desk, Failure, Floor, FloorState, LoopEvent, Name, Outcome,
    Seat, SignalRef, find_request, has_seen, wall_clock,
};
use serde_json::{Value, json};

use super::{Instance, Settings, theses::Offer};
use crate::{
    Caller, Context, Control, Request, Transport,
    alerts::latest_time,
    commands::{gate::build::venue_for_contexts, signal::tradable_symbols},
};

/// A sheet's clock may run this far ahead of the venue's.
const MOST_EARLY: Interval = Interval::MINUTE.times(5);

pub const EXITS: &str = "exits";
/// The steps that read prices or signals.
const FEEDS: [&str; 4] = [EXITS, "venue", "signals", "context"];

pub struct Runner<'a> {
    context: &'a Context<'a>,
    settings: &'a Settings,
    floor: &'a Floor,
    trader: Name,
    pub instance: Instance,
    _lock: std::fs::File,
}

const BEHIND: Problem = Code::MARKET_DATA_STALE.problem(
    "The venue's last minutes are missing, so some exits are not settled.",
    "A later cycle settles them, at the prices of their own time.",
);

/// A step, and why it failed.
struct Failed {
    step: &'static str,
    code: Code,
    message: String,
}

trait Step<T> {
    fn step(self, name: &'static str) -> Result<T, Failed>;
}

impl<T> Step<T> for Result<T, Fault> {
    fn step(self, name: &'static str) -> Result<T, Failed> {
        self.map_err(|fault| Failed::of(name, fault.problem()))
    }
}

impl Failed {
    fn of(step: &'static str, Problem { code, message, hint }: Problem) -> Self {
        Self { step, code, message: format!("{message} {hint}") }
    }

    fn of_envelope(step: &'static str, code: Code, envelope: &Value) -> Self {
        let words =
            ["message", "hint"].map(|it| envelope["error"][it].as_str().unwrap_or_default());
        Self { step, code, message: words.join(" ") }
    }

    fn note(self, cycle: &mut Cycle) {
        let feed = FEEDS.contains(&self.step) && self.code.kind == Kind::Unavailable;
        let (step, code) = (self.step.into(), self.code.name.into());
        cycle.errors.push(Failure { step, code, message: Some(self.message), feed });
    }
}

/// Whether a failure says nothing of the event, which a later cycle may then take.
fn is_passing(code: Code) -> bool {
    matches!(code.kind, Kind::Unavailable | Kind::Failure) && code.retryable
}

struct Pick {
    signal: Signal,
    offer: Option<Offer>,
}

/// Writes an entry that no caller asked for.
fn record<R>(floor: &Floor, work: impl FnOnce(&mut Desk) -> Result<R, Fault>) -> Result<R, Fault> {
    let call = Call {
        seat: Seat::Operator,
        command: "loop run".into(),
        args: serde_json::value::to_raw_value(&json!({})).expect("it is JSON"),
        request_id: None,
        changes: true,
        transport: "loop",
    };
    floor.gateway().beside(&call, |turn| work(&mut Desk::new(floor, turn, &Seat::Operator, None)))
}

pub fn log(floor: &Floor, event: LoopEvent) -> Result<(), Fault> {
    record(floor, |desk| {
        desk.log(event);
        Ok(())
    })
}

fn request_id(claim: &Claim) -> String {
    format!("loop-{}-{:.32}", claim.trader, claim.event.event_id)
}

/// Takes the gate's verdict from its envelope.
fn conclude(cycle: &mut Cycle, envelope: &Value) {
    let text = |value: &Value| value.as_str().map(String::from);
    cycle.action = CycleAction::Processed;
    cycle.decision = text(&envelope["data"]["decision"]).or(Some("REJECT".into()));
    cycle.reason = text(&envelope["error"]["code"]);
    cycle.order_id = envelope["data"]["order_id"].as_str().and_then(|id| id.parse().ok());
    cycle.audit_id = text(&envelope["audit_id"]);
}

impl<'a> Runner<'a> {
    pub fn new(context: &'a Context<'a>, settings: &'a Settings) -> Result<Self, Fault> {
        let floor = context.floor()?;
        let instance = Instance::of(context.home, floor);
        let _lock = instance.acquire()?;
        let trader = floor.gateway().peek(|state, reader| {
            instance.check_anchor(reader)?;
            Ok(state.trader(context.named_trader())?.0.clone())
        })?;
        Ok(Self { context, settings, floor, trader, instance, _lock })
    }

    pub fn must_end(&self) -> bool {
        self.context.control.is_cancelled() || self.instance.is_asked_to_stop()
    }

    /// Fails only where the journal does.
    pub fn cycle(&self) -> Result<Cycle, Fault> {
        let (mut cycle, claim) = self.peek(|state| {
            let cycle = Cycle {
                cycle: state.signal_loop.counts.cycle_count + 1,
                time: latest_time(state),
                action: CycleAction::SkippedNoEvent,
                latest_event: None,
                decision: None,
                reason: None,
                order_id: None,
                audit_id: None,
                waiting: 0,
                errors: Vec::new(),
                equity_usdt: Money::ZERO,
            };
            (cycle, state.signal_loop.claim.clone())
        })?;
        self.settle_exits(&mut cycle)?;
        if !self.recover(claim, &mut cycle)?
            && let Err(failed) = self.take_event(&mut cycle)
        {
            (cycle.action, cycle.reason) = (CycleAction::Error, Some(failed.code.name.into()));
            failed.note(&mut cycle);
        }
        record(self.floor, |desk| {
            cycle.equity_usdt = desk.value(desk.state().trader(Some(&self.trader))?.1)?.equity;
            desk.log(LoopEvent::Cycled { cycle: cycle.clone().into(), wall_time: wall_clock() });
            Ok(())
        })?;
        // Only an entry that was synced to disk may be the anchor: reads since then may be lost.
        let entry =
            self.floor.gateway().peek(|state, it| it.entry(state.signal_loop.last_entry))?;
        entry.iter().try_for_each(|entry| self.instance.set_anchor(entry.head()))?;
        Ok(cycle)
    }

    fn peek<R>(&self, look: impl FnOnce(&FloorState) -> R) -> Result<R, Fault> {
        self.floor.gateway().peek(|state, _| Ok(look(state)))
    }

    /// The envelope, with its error's code.
    fn call(&self, caller: Caller, command: &str, mut args: Value) -> (Value, Option<Code>) {
        (args["floor"], args["trader"]) = (json!(self.floor.name()), json!(self.trader));
        let (command, transport, control) = (command.into(), Transport::Inner, Control::default());
        let reply =
            self.context.service.call(Request { command, args, caller, transport, control });
        (serde_json::from_str(&reply.json).unwrap_or_default(), reply.error)
    }

    fn data(
        &self,
        step: &'static str,
        caller: Caller,
        command: &str,
        args: Value,
    ) -> Result<Value, Failed> {
        let (mut envelope, error) = self.call(caller, command, args);
        match error {
            Some(code) => Err(Failed::of_envelope(step, code, &envelope)),
            None => Ok(envelope["data"].take()),
        }
    }

    /// Comes first and needs no sheet, so that stops act whatever becomes of the rest of a cycle.
    fn settle_exits(&self, cycle: &mut Cycle) -> Result<(), Fault> {
        let awaited = self.peek(|state| {
            let symbols = state.markets.instruments().iter().map(|it| it.symbol.clone());
            symbols
                .filter(|symbol| state.awaits_context_since(symbol).is_some())
                .collect::<Vec<_>>()
        })?;
        let call = |command, args| self.data(EXITS, Caller::Operator, command, args);
        for symbol in awaited {
            let settled = call("context build", json!({"symbol": symbol})).and_then(|built| {
                call("context run", json!({"context_id": built["context_id"], "mode": "watch"}))
            });
            settled.err().into_iter().for_each(|failed| failed.note(cycle));
        }
        if self.context.live_feed()?.is_some() {
            self.context.catch_up_again(false)?;
            if self.peek(|state| state.traders.values().any(|it| !state.is_current(it)))? {
                Failed::of(EXITS, BEHIND).note(cycle);
            }
        }
        cycle.time = self.peek(latest_time)?;
        Ok(())
    }

    /// Finishes the record of a cycle that died after the gate had accepted its event.
    fn recover(&self, claim: Option<Claim>, cycle: &mut Cycle) -> Result<bool, Fault> {
        let Some(claim) = claim else { return Ok(false) };
        let id = request_id(&claim);
        let found = self.floor.gateway().peek(|_, it| find_request(it, &Seat::Operator, &id))?;
        let Some(Outcome::Reply(reply)) = found.map(|(_, entry)| entry.outcome) else {
            return log(self.floor, LoopEvent::Released).map(|()| false);
        };
        conclude(cycle, &serde_json::from_str(reply.get()).unwrap_or_default());
        cycle.latest_event = Some(claim.event);
        Ok(true)
    }

    fn take_event(&self, cycle: &mut Cycle) -> Result<(), Failed> {
        let Some(Pick { signal, offer }) = self.pick(cycle)? else { return Ok(()) };
        let mut args = self.settings.gate_arguments().step("documents")?;
        let event = reference(&signal);
        cycle.latest_event = Some(event.clone());
        let thesis = offer.as_ref().map(|offer| offer.hash.clone());
        let claim = Claim { trader: self.trader.clone(), event, thesis };
        args["request_id"] = request_id(&claim).into();
        args["thesis"] = offer.map(|offer| offer.thesis).into();
        log(self.floor, LoopEvent::Claimed(claim)).step("journal")?;
        match self.trade(&signal, args) {
            Ok(envelope) => conclude(cycle, &envelope),
            Err(failed) => {
                if is_passing(failed.code) || self.must_end() {
                    log(self.floor, LoopEvent::Released).step("journal")?;
                }
                return Err(failed);
            }
        }
        Ok(())
    }

    /// The newest fresh event that the trader has not had, and for which a thesis can be got.
    fn pick(&self, cycle: &mut Cycle) -> Result<Option<Pick>, Failed> {
        let signals = self.read_signals(cycle)?;
        let age = self.settings.max_event_age();
        let fresh = Time::from_millis(cycle.time.millis() - age.as_millis() as i64)
            ..=cycle.time + MOST_EARLY;
        let mut offers = Vec::new();
        for offer in self.settings.thesis_path.iter().flat_map(|path| Offer::all(path, age)) {
            match offer.step("thesis") {
                Ok(offer) => offers.push(offer),
                Err(failed) if cycle.errors.is_empty() => failed.note(cycle),
                Err(_) => {}
            }
        }
        let recent: Vec<_> = signals.iter().filter(|it| fresh.contains(&it.time)).collect();
        let ids = recent.iter().map(|it| &it.event_id).chain(offers.iter().map(|it| &it.hash));
        let seen = self.seen(ids.chain(signals.first().map(|it| &it.event_id))).step("journal")?;
        offers.retain(|offer| !seen.contains(&offer.hash));
        let due: Vec<_> = recent.into_iter().filter(|it| !seen.contains(&it.event_id)).collect();

        cycle.waiting = due.len();
        cycle.latest_event = due.first().copied().or(signals.first()).map(reference);
        cycle.action = match signals.first() {
            _ if !due.is_empty() => CycleAction::SkippedNoThesis,
            Some(newest) if seen.contains(&newest.event_id) => CycleAction::SkippedDuplicateEvent,
            Some(_) => CycleAction::SkippedStaleEvent,
            None => CycleAction::SkippedNoEvent,
        };
        for signal in due {
            let offer = offers.iter().position(|offer| offer.symbol == signal.symbol);
            if offer.is_some() || self.settings.thesis_path.is_none() {
                cycle.waiting -= 1;
                let offer = offer.map(|at| offers.swap_remove(at));
                return Ok(Some(Pick { signal: signal.clone(), offer }));
            }
        }
        Ok(None)
    }

    fn seen<'i>(&self, ids: impl Iterator<Item = &'i String>) -> Result<BTreeSet<String>, Fault> {
        self.floor.gateway().peek(|_, reader| {
            let seen =
                |id: &String| has_seen(&self.trader, id, reader).map(|it| it.then(|| id.clone()));
            ids.filter_map(|id| seen(id).transpose()).collect()
        })
    }

    /// The flow, newest first, and then the panel's events where those are wanted.
    fn read_signals(&self, cycle: &mut Cycle) -> Result<Vec<Signal>, Failed> {
        let (home, sheet) = (self.context.home, &self.settings.sheet);
        let venue = venue_for_contexts(self.context, None);
        // Without the venue's clock, this machine's files the cycle under its day.
        let now = venue.as_ref().map_or_else(|_| self.context.service.live.now(), |it| it.now());
        cycle.time = self.peek(|state| state.now.max(now)).step("journal")?;
        let venue = venue.step("venue")?;
        let universe = tradable_symbols(&venue).step("venue")?;
        let flow = sheet.main(home).and_then(|main| main.read_flow(home, Some(&universe)));
        let mut signals = flow.step("signals")?.events;
        let Some(chosen) = sheet.panel(home).step("panel")? else { return Ok(signals) };
        match chosen.read_panel(home, Some(&universe)).step("panel") {
            Ok(panel) => {
                if self.settings.panel_fallback == Some(true) {
                    signals.extend(panel.events(&chosen.key, cycle.time));
                }
                panel.attach_to(&mut signals);
            }
            Err(failed) => failed.note(cycle),
        }
        Ok(signals)
    }

    /// Returns the envelope of a verdict: the gate's, or that the trader is paused.
    fn trade(&self, signal: &Signal, mut args: Value) -> Result<Value, Failed> {
        let (floor, trader) = (self.floor.name().to_string(), self.trader.to_string());
        // An order of the program's own would pass the loop's limits by.
        let seat = match self.settings.has_own_limits() {
            true => json!({"seat": "viewer"}),
            false => json!({"seat": "trader", "floor": floor, "trader": trader}),
        };
        let caller = Caller::Trader { floor: Some(floor), trader: Some(trader) };
        let Signal { event_id, signal_type, content, period, source_time_bj, .. } = signal;
        let panel_row = &signal.related_anomaly_panel;
        let build = |full: bool| {
            let source_event = json!({"event_id": event_id, "signal_type": signal_type,
                "content": content, "period": period, "source_time_bj": source_time_bj});
            let args = json!({"symbol": signal.symbol, "full": full,
                "source_event": source_event, "anomaly_symbol": panel_row});
            self.data("context", caller.clone(), "context build", args)
        };
        if self.peek(|state| state.traders[&self.trader].check_active().is_err()).step("journal")? {
            return Ok(json!({"error": {"code": Code::TRADER_PAUSED.name}}));
        }
        if let Some(program) = self.settings.program().step("thesis")? {
            let input = json!({"event": signal, "untrusted": ["event"], "context": build(true)?["context"]});
            args["thesis"] =
                program.ask(self.context, seat, &input, || self.must_end()).step("thesis")?;
        }
        // Built after the thesis, so that no order fills at a price from before the thinking.
        args["context_id"] = build(false)?["context_id"].take();
        match self.call(Caller::Operator, "context run", args) {
            (envelope, Some(code)) if is_passing(code) => {
                Err(Failed::of_envelope("gate", code, &envelope))
            }
            (envelope, _) => Ok(envelope),
        }
    }
}

fn reference(signal: &Signal) -> SignalRef {
    SignalRef {
        event_id: signal.event_id.clone(),
        time: signal.time,
        symbol: signal.symbol.clone(),
        signal_type: signal.signal_type.chars().take(60).collect(),
    }
}
