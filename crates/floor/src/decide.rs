//! From an action to its events. A call and a replay of it both come through here.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use paperfloor_core::{
    Action, CancelReason, Code, Event, Fault, Kind, MarketData, MarketId, Money, Outcome, Problem,
    Time, Wallet,
};
use paperfloor_data::Store;
use paperfloor_engine::{Driver, Engine, Pace};
use paperfloor_thesis::{Blocks, Check, Grounds, Policy};
use paperfloor_traders::sims::Predictions;
use serde::{Deserialize, Serialize};

use crate::{
    Assignment, Chore, FloorEvent, FloorState, Moves, Name, Post, Trader, rehearsal::Script,
};

const MOST_TRADERS: usize = 10_000;

pub const FLOOR_HALTED: Code = Code::new("floor_halted", Kind::Refusal);

pub(crate) const HALTED: Problem = FLOOR_HALTED.problem(
    "The floor is halted, so no position can be opened or added to.",
    "Positions can still be reduced or closed. Only the operator can resume the floor.",
);
pub(crate) const ENDED: Problem = Code::new(Code::MARKET_DATA_STALE.name, Kind::Refusal).problem(
    "This floor's history has ended, so a new entry could never fill.",
    "Read the result with `account show` and `trade list`, or start on a new floor.",
);
const TRADER_EXISTS: Problem = Code::ALREADY_EXISTS
    .problem("This trader exists, and has its one wallet for life.", "Choose another name.");
const FLOOR_FULL: Problem =
    Code::LIMIT_EXCEEDED.problem("This floor has its most traders.", "Create another floor.");
const NO_CASH: Problem =
    Code::INVALID_ARGUMENT.problem("A wallet must start with some cash.", "Give more than 0.");

/// Hashed and kept for ever, so a variant's JSON must never change.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FloorAction {
    AddTrader { trader: Name, cash: Money },
    Direct(Box<crate::Directive>),
    Halt { reason: Option<String>, close_positions: bool },
    Resume,
    Trade { trader: Name, action: Box<Action> },
    Advance { to: Time },
    AdvanceWithMoves { to: Time, moves: BTreeMap<Name, Moves> },
    StartStrategy { trader: Name, assignment: Arc<Assignment> },
    StopStrategy { trader: Name },
    Hire { trader: Name, post: Arc<Post> },
    Chore { trader: Name, chore: Chore },
    Judged { trader: Name, action: Box<Action>, grounds: Box<Grounds> },
    SetPolicy { policy: Box<Policy>, blocks: Blocks },
    SettleMarket { market: MarketId, span: Range<Time>, now: Time },
}

#[derive(Default)]
pub(crate) struct Decision {
    pub events: Vec<FloorEvent>,
    pub outcome: Option<Outcome>,
    /// The policy's checks that a trade passed.
    pub checks: Vec<Check>,
}

impl Decision {
    pub fn of(event: FloorEvent) -> Self {
        Self { events: vec![event], ..Self::default() }
    }

    pub fn add_wallet_events(&mut self, trader: &Name, events: Vec<Event>) {
        if !events.is_empty() {
            self.events.push(FloorEvent::Wallet { trader: trader.clone(), events });
        }
    }
}

impl FloorState {
    /// Changes nothing: wallets decide on copies of themselves.
    pub(crate) fn decide(&self, action: &FloorAction, store: &Store) -> Result<Decision, Fault> {
        match action {
            FloorAction::AddTrader { trader, cash } => self.add_trader(trader, *cash),
            FloorAction::Direct(directive) => self.direct(directive, store),
            FloorAction::Halt { reason, close_positions } => {
                let mut decision = Decision::of(FloorEvent::Halted { reason: reason.clone() });
                let action = if *close_positions {
                    Action::CloseAll
                } else {
                    Action::CancelEntries(CancelReason::Halted)
                };
                for trader in self.traders.iter() {
                    self.act(trader, &action, store, &mut decision)?;
                }
                Ok(decision)
            }
            FloorAction::Resume => Ok(Decision::of(FloorEvent::Resumed)),
            FloorAction::Trade { trader, action } => self.trade(trader, action, None, store),
            FloorAction::Judged { trader, action, grounds } => {
                self.trade(trader, action, Some(grounds), store)
            }
            FloorAction::SetPolicy { policy, blocks } => self.set_policy(policy, blocks, store),
            FloorAction::SettleMarket { market, span, now } => {
                self.settle_market(*market, span.clone(), *now, store)
            }
            FloorAction::Advance { to } => self.advance(*to, &BTreeMap::new(), store),
            FloorAction::AdvanceWithMoves { to, moves } => self.advance(*to, moves, store),
            FloorAction::StartStrategy { trader, assignment } => {
                self.start_strategy(trader, assignment)
            }
            FloorAction::StopStrategy { trader } => self.stop_strategy(trader),
            FloorAction::Hire { trader, post } => self.hire(trader, post),
            FloorAction::Chore { trader, chore } => self.do_chore(trader, chore, store),
        }
    }

    fn add_trader(&self, trader: &Name, cash: Money) -> Result<Decision, Fault> {
        if self.traders.contains_key(trader) {
            return Err(TRADER_EXISTS.at("trader"));
        }
        if self.traders.len() >= MOST_TRADERS {
            return Err(FLOOR_FULL.with("limit", MOST_TRADERS));
        }
        if cash <= Money::ZERO {
            return Err(NO_CASH.at("cash"));
        }
        let wallet_id = format!("wallet-{trader}");
        let mut decision =
            Decision::of(FloorEvent::TraderAdded { trader: trader.clone(), wallet_id });
        decision.add_wallet_events(trader, vec![Event::Deposited { time: self.now, amount: cash }]);
        Ok(decision)
    }

    fn trade(
        &self,
        name: &Name,
        action: &Action,
        grounds: Option<&Grounds>,
        store: &Store,
    ) -> Result<Decision, Fault> {
        let (name, trader) = self.trader(Some(name))?;
        let adds_risk = trader.wallet.adds_risk(action);
        if adds_risk {
            trader.check_active()?;
            if self.halted {
                return Err(HALTED.with("reason", &self.halt_reason));
            }
        }
        let checks = self.screen_trade(trader, action, grounds, store)?;
        let mut decision = Decision { checks, ..Decision::default() };
        self.act((name, trader), action, store, &mut decision)?;
        if adds_risk && self.has_ended() {
            return Err(ENDED.into());
        }
        Ok(decision)
    }

    pub(crate) fn act(
        &self,
        (name, trader): (&Name, &Trader),
        action: &Action,
        store: &Store,
        decision: &mut Decision,
    ) -> Result<(), Fault> {
        if self.charter.feed.is_some() {
            return self.act_when_fed((name, trader), action, store, decision);
        }
        self.act_on((name, trader), trader.wallet.clone(), action, self.now, store, decision)
    }

    /// `wallet` is a copy of the trader's, which the decision so far may have changed.
    pub(crate) fn act_on(
        &self,
        (name, trader): (&Name, &Trader),
        mut wallet: Wallet,
        action: &Action,
        now: Time,
        store: &Store,
        decision: &mut Decision,
    ) -> Result<(), Fault> {
        let mut needed = trader.busy_markets();
        if let Action::Place(request) = action {
            needed.insert(request.market);
        }
        let (markets, venues) = (self.market_data(needed, store)?, self.venue_data(store)?);
        let engine = Engine::new(&markets, self.rules_with(&venues));
        let prices = |market| self.price(&engine, market, self.settled(trader));
        let mut events = Vec::new();
        let sink = &mut |event: &Event| events.push(*event);
        if let Some(restriction) = &trader.restriction {
            restriction.check((&wallet, action), now, engine.rules, &prices)?;
        }
        decision.outcome = wallet.act(action, now, engine.rules, prices, sink)?;
        decision.add_wallet_events(name, events);
        Ok(())
    }

    fn advance(
        &self,
        to: Time,
        moves: &BTreeMap<Name, Moves>,
        store: &Store,
    ) -> Result<Decision, Fault> {
        let mut decision = Decision::default();
        for (name, trader) in self.traders.iter() {
            let (mut script, refused) = Script::of(name, moves);
            let (reached, events) =
                self.run_wallet(trader, to, Pace::default(), &mut script, |_| {}, store)?;
            decision.add_wallet_events(name, events);
            decision.events.extend(refused);
            decision.note_reach((name, trader), reached, to);
        }
        decision.events.push(FloorEvent::ClockMoved { to });
        Ok(decision)
    }

    /// The close of the first bar up to `limit` in which any trader has a fill, or else `limit`.
    pub(crate) fn next_fill(&self, limit: Time, store: &Store) -> Result<Time, Fault> {
        let pace = Pace { stop_at_fill: true, ..Pace::default() };
        let predictions = &Predictions::default();
        self.traders.values().try_fold(limit, |limit, trader| {
            Ok(self.rehearse(trader, (limit, pace), predictions, store)?.0)
        })
    }

    pub(crate) fn run_wallet(
        &self,
        trader: &Trader,
        to: Time,
        pace: Pace,
        driver: &mut impl Driver,
        mut watch: impl FnMut(&Event),
        store: &Store,
    ) -> Result<(Time, Vec<Event>), Fault> {
        let mut needed = trader.busy_markets();
        needed.extend(trader.running_strategy().iter().flat_map(|it| &it.markets));
        needed.extend(trader.post().iter().flat_map(|it| &it.markets));
        let markets = self.market_data(needed, store)?;
        let venues = self.venue_data(store)?;
        let engine = Engine { pace, ..Engine::new(&markets, self.rules_with(&venues)) };
        let mut events = Vec::new();
        let sink = &mut |event: &Event| {
            watch(event);
            events.push(*event);
        };
        let reached =
            engine.advance(&mut trader.wallet.clone(), self.way_to(to, trader), driver, sink)?;
        Ok((reached, events))
    }

    /// These reach past the clock, so they are for the engine alone.
    pub(crate) fn market_data(
        &self,
        markets: impl IntoIterator<Item = MarketId>,
        store: &Store,
    ) -> Result<Vec<MarketData<'_>>, Fault> {
        markets
            .into_iter()
            .map(|id| self.markets.listing(id).history.unsettled(id, store))
            .collect()
    }
}
