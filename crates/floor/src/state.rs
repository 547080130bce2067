//! A floor's open state, and the events that change it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use paperfloor_core::{Code, Event, Fault, Lazy, MarketId, Problem, Rules, Time, Wallet, nearest};
use paperfloor_data::ContentHash;
use paperfloor_facts::FactFiles;
use paperfloor_journal::Rows;
use paperfloor_monitor::Finding;
use paperfloor_thesis::Tally;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    BotRun, ByMarket, Charter, Gate, GateEvent, Input, Lag, Listing, Markets, Name, Post, Seat,
    State, StrategyEvent, StrategyRun, WarmUp, home::some_of, records::Records,
};

const NO_TRADER: Problem =
    Code::NOT_FOUND.problem("This floor has no trader yet.", "Add one with `trader add`.");
const UNKNOWN_TRADER: Problem =
    Code::NOT_FOUND.problem("This floor has no trader of this name.", "See `trader list`.");
const WHICH_TRADER: Problem =
    Code::INVALID_ARGUMENT.problem("This floor has several traders.", "Name one with `trader`.");
const PAUSED: Problem = Code::TRADER_PAUSED.problem(
    "This trader is paused: it can neither act nor read markets. Its exits stay in force.",
    "It cannot resume itself. Meanwhile `trader status` still answers.",
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TraderStatus {
    Active,
    Paused,
    Investigating,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Trader {
    /// No event changes it: a trader has one wallet for life.
    pub wallet_id: String,
    pub wallet: Wallet,
    pub status: TraderStatus,
    /// Why the status was last changed.
    pub reason: Option<String>,
    pub records: Records,
    pub totals: crate::Totals,
    booked: crate::books::Booked,
    stories: crate::story::Stories,
    by_market: Lazy<ByMarket>,
    pub strategy: Option<StrategyRun>,
    pub bot: Option<BotRun>,
    pub lag: Lag,
    pub tally: Tally,
    pub restriction: Option<crate::Restriction>,
}

impl Trader {
    pub fn by_market(&self) -> &ByMarket {
        self.by_market.get()
    }

    pub fn check_active(&self) -> Result<(), Fault> {
        match self.status {
            TraderStatus::Active => Ok(()),
            _ => Err(PAUSED.with("reason", &self.reason)),
        }
    }

    /// The markets in which it has a position or a working order.
    pub fn busy_markets(&self) -> BTreeSet<MarketId> {
        let held = self.wallet.positions().iter().map(|position| position.market);
        held.chain(self.wallet.orders().iter().map(|order| order.market)).collect()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct FloorState {
    pub charter: Arc<Charter>,
    pub markets: Arc<Markets>,
    pub facts: FactFiles,
    pub now: Time,
    /// The source of prices did not answer when it was last asked, so `now` is behind.
    pub feed_lost: bool,
    pub halted: bool,
    pub halt_reason: Option<String>,
    pub traders: crate::Roll,
    pub hosted: BTreeMap<Name, crate::Hosted>,
    pub(crate) table: Option<crate::Table>,
    /// Also those whose time is yet to come.
    pub posted_signals: Arc<[crate::PostedSignal]>,
    pub gate: Gate,
    pub supervision: crate::Supervision,
    pub signal_loop: crate::LoopLog,
    /// How many notices there have been.
    pub notices: u64,
    /// How many of them came before a fork, and were the other floor's news.
    pub inherited_notices: Option<u64>,
}

/// Hashed and kept for ever, so a variant's JSON must never change.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FloorEvent {
    Created(Arc<Charter>),
    Listed(Box<Listing>),
    Forked(Box<crate::fork::Forked>),
    FactsPinned(FactFiles),
    TraderAdded { trader: Name, wallet_id: String },
    StatusSet { trader: Name, status: TraderStatus, reason: Option<String> },
    Supervision(crate::SupervisionEvent),
    Halted { reason: Option<String> },
    Resumed,
    Loop(crate::LoopEvent),
    Wallet { trader: Name, events: Vec<Event> },
    ClockMoved { to: Time },
    Strategy { trader: Name, event: StrategyEvent },
    Hired { trader: Name, post: Arc<Post> },
    Turn { trader: Name, step: crate::Step },
    Table(crate::TableEvent),
    SignalsPosted(Arc<[crate::PostedSignal]>),
    Input(Input),
    Lag { trader: Name, lag: Lag },
    Gate(GateEvent),
}

impl FloorEvent {
    /// Empty unless it is a wallet's.
    pub fn wallet_events(&self) -> &[Event] {
        if let Self::Wallet { events, .. } = self { events } else { &[] }
    }

    /// The data files that it brings to a floor that is already running.
    pub fn files(&self) -> Vec<ContentHash> {
        match self {
            Self::Input(input) => input.hashes(),
            Self::Forked(forked) => forked.files(),
            Self::FactsPinned(files) => files.hashes().into(),
            Self::Strategy { event: StrategyEvent::Started(assignment), .. } => {
                assignment.warm_up.iter().flat_map(WarmUp::hashes).collect()
            }
            Self::Hired { post, .. } => post.warm_up.iter().flat_map(WarmUp::hashes).collect(),
            _ => Vec::new(),
        }
    }

    /// Those, and the files that a floor is created with.
    pub fn all_files(&self) -> Vec<ContentHash> {
        match self {
            Self::Created(charter) => charter.venue_files().collect(),
            Self::Listed(listing) => listing.history.hashes().collect(),
            _ => self.files(),
        }
    }

    /// Whether it came from outside, so that no action could decide it again.
    pub(crate) fn is_input(&self) -> bool {
        if let Self::Supervision(event) = self {
            return event.is_input();
        }
        matches!(
            self,
            Self::Created(_)
                | Self::Table(_)
                | Self::SignalsPosted(_)
                | Self::Listed(_)
                | Self::Forked(_)
                | Self::FactsPinned(_)
                | Self::Input(_)
                | Self::Loop(_)
                | Self::Turn { .. }
        )
    }
}

impl State for FloorState {
    type Action = crate::FloorAction;
    type Event = FloorEvent;

    fn apply(&mut self, event: &FloorEvent, entry: u64, rows: &mut Rows) {
        const ADDED: &str = "a trader is added before its other events";
        self.notice(event, entry, rows);
        match event {
            FloorEvent::Created(charter) => {
                (self.charter, self.now) = (charter.clone(), charter.start);
            }
            FloorEvent::Listed(listing) => {
                Arc::make_mut(&mut self.markets).list(Listing::clone(listing));
            }
            FloorEvent::Forked(forked) => self.apply_fork(forked),
            FloorEvent::FactsPinned(files) => self.facts = files.clone(),
            FloorEvent::TraderAdded { trader, wallet_id } => {
                let added = Trader {
                    wallet_id: wallet_id.clone(),
                    wallet: Wallet::default(),
                    status: TraderStatus::Active,
                    reason: None,
                    records: Records::default(),
                    totals: crate::Totals::default(),
                    booked: Default::default(),
                    stories: Default::default(),
                    by_market: Lazy::default(),
                    strategy: None,
                    bot: None,
                    lag: Lag::default(),
                    tally: Tally::default(),
                    restriction: None,
                };
                self.traders.insert(trader.clone(), added);
            }
            FloorEvent::StatusSet { trader, status, reason } => {
                let trader = self.traders.get_mut(trader).expect(ADDED);
                (trader.status, trader.reason) = (*status, reason.clone());
            }
            FloorEvent::Supervision(event) => self.apply_supervision(event, entry, rows),
            FloorEvent::Halted { reason } => {
                (self.halted, self.halt_reason) = (true, reason.clone())
            }
            FloorEvent::Resumed => (self.halted, self.halt_reason) = (false, None),
            FloorEvent::Loop(event) => self.signal_loop.apply(event, entry, rows),
            FloorEvent::Wallet { trader: name, events } => {
                let trader = self.traders.get_mut(name).expect(ADDED);
                for event in events {
                    trader.wallet.apply(event);
                    trader.booked.apply(event, &trader.wallet, name, rows);
                    trader.tally.apply(event);
                    trader.totals.apply(event, name, rows);
                    if ByMarket::heeds(event) {
                        trader.by_market.get_mut().apply(event);
                    }
                    if let Event::Dealt(deal) = event {
                        trader.records.deals.apply(deal, &self.charter, name, rows);
                    }
                    if let Some(market) = event.market() {
                        let instrument = self.markets.instrument(market);
                        trader.records.apply(event, instrument, (name, entry), rows);
                    }
                    trader.stories.apply(event, &trader.records, name, rows);
                }
            }
            FloorEvent::Turn { trader, step } => self.apply_step(trader, step, entry, rows),
            FloorEvent::ClockMoved { to } => self.now = *to,
            FloorEvent::Hired { trader, post } => {
                let run = BotRun { post: post.clone(), refused: None };
                self.traders.get_mut(trader).expect(ADDED).bot = Some(run);
            }
            FloorEvent::Table(event) => self.apply_table_event(event, entry),
            FloorEvent::SignalsPosted(signals) => self.posted_signals = signals.clone(),
            FloorEvent::Input(input) => self.apply_input(input),
            FloorEvent::Gate(event) => self.apply_gate_event(event, entry, rows),
            FloorEvent::Lag { trader, lag } => {
                self.traders.get_mut(trader).expect(ADDED).lag = *lag
            }
            FloorEvent::Strategy { trader, event } => {
                self.supervision.log_vetoes((trader, event), (self.now, entry), rows);
                self.traders.get_mut(trader).expect(ADDED).apply_strategy_event(event, self.now);
            }
        }
    }

    fn observe<A>(&mut self, entry: &crate::Entry<A, FloorEvent>) -> Vec<Finding> {
        self.watch(entry)
    }

    fn clock(&self) -> Option<Time> {
        Some(self.now)
    }
}

impl FloorState {
    /// Without the venues: see [`Self::rules_with`].
    pub fn rules(&self) -> Rules<'_> {
        let Charter { costs, law, .. } = &*self.charter;
        Rules::new(self.markets.instruments(), costs, law)
    }

    pub fn has_ended(&self) -> bool {
        self.now >= self.charter.end
    }

    /// The named trader or, with no name, the only one.
    pub fn trader(&self, name: Option<&Name>) -> Result<(&Name, &Trader), Fault> {
        let Some(name) = name else {
            let only = self.only_trader()?.ok_or_else(|| NO_TRADER.at("trader"))?;
            return self.trader(Some(&only));
        };
        self.traders.get_key_value(name).ok_or_else(|| {
            let meant = nearest(name.as_str(), self.traders.keys().map(Name::as_str));
            UNKNOWN_TRADER.at("trader").with("nearest", meant)
        })
    }

    /// None where there is no trader, and a refusal where there are several.
    pub fn only_trader(&self) -> Result<Option<Name>, Fault> {
        if self.traders.len() > 1 {
            let names: Vec<_> = self.traders.keys().collect();
            return Err(WHICH_TRADER.at("trader").with("traders", some_of(&names)));
        }
        Ok(self.traders.keys().next().cloned())
    }

    /// Turns a paused trader away.
    pub fn admit(&self, seat: &Seat) -> Result<(), Fault> {
        seat.trader().map_or(Ok(()), |name| self.trader(Some(name))?.1.check_active())
    }
}
