//! A call's hands on a floor, while it holds the lock.

use std::sync::Arc;

use paperfloor_core::{
    Action, Code, Fault, Market, MarketId, Money, Outcome, Problem, Symbol, Time, Valuation,
};
use paperfloor_data::Store;
use paperfloor_engine::Engine;
use paperfloor_journal::Reader;

use crate::{
    Charter, Floor, FloorAction, FloorEvent, FloorState, FloorView, Listing, Name, Seat, Trader,
    Turn,
};

const NOT_ON_THE_FLOOR: Problem = Code::LAW_VIOLATION
    .problem("Only the floor's own markets can be traded.", "Use one of `symbols`.");

pub struct Desk<'a, 'turn> {
    pub floor: &'a Floor,
    pub seat: &'a Seat,
    pub(crate) turn: &'a mut Turn<'turn, FloorState>,
    named_trader: Option<&'a Name>,
}

impl<'a, 'turn> Desk<'a, 'turn> {
    pub fn new(
        floor: &'a Floor,
        turn: &'a mut Turn<'turn, FloorState>,
        seat: &'a Seat,
        named_trader: Option<&'a Name>,
    ) -> Self {
        Self { floor, seat, turn, named_trader }
    }

    pub fn state(&self) -> &FloorState {
        self.turn.state()
    }

    pub fn view(&self) -> FloorView {
        self.floor.view_of(self.state())
    }

    /// Entries and index rows, as they stood before this call.
    pub fn reader(&self) -> &Reader {
        self.turn.reader()
    }

    /// The events of this call so far.
    pub fn events(&self) -> &[FloorEvent] {
        self.turn.events()
    }

    /// The trader that the caller is or has named, or else the only one.
    pub fn trader(&self) -> Result<(&Name, &Trader), Fault> {
        self.state().trader(self.named_trader)
    }

    /// The market for an order. The law allows only the floor's own symbols.
    pub fn tradable(&self, symbol: &Symbol, market: Option<Market>) -> Result<MarketId, Fault> {
        self.state().markets.find(symbol, market).map_err(|fault| {
            let unlawful = NOT_ON_THE_FLOOR.at(fault.field_path().unwrap_or_default());
            fault.details().iter().fold(unlawful, |it, (name, value)| it.with(name, value))
        })
    }

    /// A floor's first entry.
    pub fn found(&mut self, charter: Charter, listings: Vec<Listing>) {
        assert_eq!(self.turn.number(), 1, "nobody can change a law");
        self.turn.emit(FloorEvent::Created(Arc::new(charter)));
        listings.into_iter().for_each(|it| self.turn.emit(FloorEvent::Listed(Box::new(it))));
    }

    /// For inputs, which no action decides.
    pub(crate) fn emit(&mut self, event: FloorEvent) {
        self.turn.emit(event);
    }

    /// The only way to change a floor: decide, apply, and record the action for a replay.
    pub fn perform(&mut self, action: FloorAction) -> Result<Option<Outcome>, Fault> {
        if let FloorAction::AddTrader { trader, .. }
        | FloorAction::StartStrategy { trader, .. }
        | FloorAction::StopStrategy { trader }
        | FloorAction::Trade { trader, .. } = &action
        {
            self.turn.concerns(trader);
        }
        let action = self.state().with_moves(action, &self.floor.store)?;
        let decision = self.state().decide(&action, &self.floor.store);
        if let (Err(fault), FloorAction::Trade { trader, .. }) = (&decision, &action) {
            self.note_veto(trader, fault);
        }
        let decision = decision?;
        decision.events.into_iter().for_each(|event| self.turn.emit(event));
        self.turn.record(action);
        Ok(decision.outcome)
    }

    /// Performs an action on the wallet of [`Self::trader`].
    pub fn trade(&mut self, action: Action) -> Result<Option<Outcome>, Fault> {
        let (trader, Trader { wallet, .. }) = self.trader()?;
        let cools = self.state().gate.policy.limits.cooldown_minutes_after_reject.is_some();
        let (trader, cools) = (trader.clone(), cools && wallet.adds_risk(&action));
        let action = Box::new(self.with_quoted_book(action)?);
        let done = self.perform(FloorAction::Trade { trader: trader.clone(), action });
        done.inspect_err(|fault| _ = cools.then(|| self.note_rejection(&trader, fault)))
    }

    /// The events that [`Self::trade`] would bring, or its refusal. Nothing changes.
    pub fn try_out(&self, action: Action) -> Result<Vec<FloorEvent>, Fault> {
        let (trader, action) = (self.trader()?.0.clone(), Box::new(action));
        Ok(self.state().decide(&FloorAction::Trade { trader, action }, &self.floor.store)?.events)
    }

    /// The close of the first bar up to `limit` in which any trader has a fill, or else `limit`.
    pub fn next_fill(&self, limit: Time) -> Result<Time, Fault> {
        self.state().next_fill(limit, &self.floor.store)
    }

    /// A wallet's worth at the last known closes.
    pub fn value<'w>(&self, trader: &'w Trader) -> Result<Valuation<'w>, Fault> {
        self.state().value(trader, &self.floor.store)
    }

    /// Every trader's, by name. There may be thousands, so each price is looked up once.
    pub fn equities(&self) -> Result<Vec<Money>, Fault> {
        let (state, store) = (self.state(), &self.floor.store);
        let venues = state.venue_data(store)?;
        let mut prices = vec![(Time::NEVER, None); state.markets.instruments().len()];
        let equity = |trader: &Trader| {
            let (wallet, time) = (&trader.wallet, state.settled(trader));
            for market in wallet.positions().iter().map(|position| position.market) {
                if prices[market.index()].0 != time {
                    let data = [state.markets.listing(market).history.unsettled(market, store)?];
                    let price = state.price(&Engine::new(&data, state.rules()), market, time);
                    prices[market.index()] = (time, price);
                }
            }
            let at_venues = wallet.venue_pnl(state.rules_with(&venues), state.now)?;
            Ok(wallet.equity(|market| prices[market.index()].1)? + at_venues)
        };
        state.traders.values().map(equity).collect()
    }

    /// Records what the signal loop did. It must be its entry's only event.
    pub fn log(&mut self, event: crate::LoopEvent) {
        self.turn.emit(FloorEvent::Loop(event));
    }

    /// The entry before this call's.
    pub fn head(&self) -> paperfloor_journal::Head {
        self.turn.head()
    }

    pub fn reindex(&mut self) -> Result<u64, Fault> {
        self.turn.reindex()
    }
}

impl FloorState {
    pub(crate) fn value<'w>(
        &self,
        trader: &'w Trader,
        store: &Store,
    ) -> Result<Valuation<'w>, Fault> {
        let markets = self.market_data(trader.busy_markets(), store)?;
        let engine = Engine::new(&markets, self.rules());
        let prices = |market| self.price(&engine, market, self.settled(trader));
        let venues = self.venue_data(store)?;
        Ok(trader.wallet.valuation(self.rules_with(&venues), self.now, prices)?)
    }
}
