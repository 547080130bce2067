//! How strategies and bots take part in an advance.
//!
//! An advance first rehearses each one, and then decides the rehearsed actions like any others.
//! The journal holds those actions, so a replay never runs a strategy.

use std::{cell::RefCell, collections::BTreeMap};

use paperfloor_core::{Action, Event, Fault, Interval, Outcome, Time, Wallet};
use paperfloor_data::Store;
use paperfloor_engine::{Driver, Observer, Pace, Turn};
use paperfloor_strategy::{Refusals, StrategyDriver};
use paperfloor_thesis::Tally;
use paperfloor_traders::sims::Predictions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Assignment, FloorAction, FloorEvent, FloorState, Name, StrategyEvent, Trader, decide::HALTED,
};

/// Orders of a strategy or a bot that were refused.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Refused {
    /// How many, by error code.
    pub counts: BTreeMap<String, u64>,
    /// Why the first was refused.
    pub message: String,
    pub details: Map<String, Value>,
}

/// What one trader's strategy or bot did during an advance.
#[derive(Clone, Serialize, Deserialize)]
pub struct Moves {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) actions: Vec<(Time, Action)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    refused: Option<Refused>,
}

impl Refused {
    fn of(refusals: Refusals) -> Option<Self> {
        let first = refusals.first?;
        Some(Self {
            counts: refusals
                .by_code
                .into_iter()
                .map(|(code, count)| (code.into(), count))
                .collect(),
            message: first.problem().message.into(),
            details: first.details().clone(),
        })
    }

    pub(crate) fn add_to(&self, total: &mut Option<Self>) {
        let Some(total) = total else { return *total = Some(self.clone()) };
        for (code, count) in &self.counts {
            *total.counts.entry(code.clone()).or_default() += count;
        }
    }
}

impl FloorState {
    /// Adds to a plain advance what the strategies and bots do during it.
    pub(crate) fn with_moves(
        &self,
        action: FloorAction,
        store: &Store,
    ) -> Result<FloorAction, Fault> {
        let FloorAction::Advance { to } = action else { return Ok(action) };
        let (mut moves, predictions) = (BTreeMap::new(), &Predictions::default());
        for (name, trader) in self.traders.iter().filter(|(_, it)| it.specialization().is_some()) {
            let (_, made) = self.rehearse(trader, (to, Pace::default()), predictions, store)?;
            moves.extend(made.map(|made| (name.clone(), made)));
        }
        Ok(if moves.is_empty() { action } else { FloorAction::AdvanceWithMoves { to, moves } })
    }

    /// Moves a copy of a wallet, with any strategy or bot that runs on it. Gives the time reached.
    pub(crate) fn rehearse(
        &self,
        trader: &Trader,
        (to, pace): (Time, Pace),
        predictions: &Predictions,
        store: &Store,
    ) -> Result<(Time, Option<Moves>), Fault> {
        let way = self.way_to(to, trader);
        let has_a_close =
            self.charter.feed.is_none() || way.end.floor(Interval::MINUTE) > way.start;
        if let Some(post) = trader.working_bot().filter(|_| has_a_close) {
            return self.rehearse_bot((trader, post), (to, pace), predictions, store);
        }
        let has_a_turn =
            |it: &&Assignment| it.warm_up.is_empty() || way.end.floor(it.interval) > way.start;
        let Some(assignment) = trader.running_strategy().filter(has_a_turn) else {
            return Ok((
                self.run_wallet(trader, to, pace, &mut Script(&[]), |_| {}, store)?.0,
                None,
            ));
        };
        self.rehearse_strategy((trader, assignment), (to, pace), store)
    }

    pub(crate) fn rehearse_with(
        &self,
        trader: &Trader,
        (to, pace): (Time, Pace),
        driver: impl Mover,
        mut watch: impl FnMut(&Event),
        store: &Store,
    ) -> Result<(Time, Option<Moves>), Fault> {
        let tally = &RefCell::new(trader.tally);
        let mut rehearsal = Rehearsal {
            driver,
            actions: Vec::new(),
            state: self,
            tally,
            store,
            restriction: trader.restriction.as_ref(),
        };
        let watch = |event: &_| {
            tally.borrow_mut().apply(event);
            watch(event);
        };
        let (reached, _) = self.run_wallet(trader, to, pace, &mut rehearsal, watch, store)?;

        let (actions, refused) = (rehearsal.actions, Refused::of(rehearsal.driver.refusals()));
        let acted = !actions.is_empty() || refused.is_some();
        Ok((reached, acted.then_some(Moves { actions, refused })))
    }
}

/// A strategy or a bot: a driver whose only way to its wallet is `submit`.
pub(crate) trait Mover {
    fn next_wake(&mut self, wallet: &Wallet, earliest: Time) -> Time;

    fn act_through<'t, O: Observer>(
        &mut self,
        turn: &mut Turn<'t, O>,
        submit: impl FnMut(&mut Turn<'t, O>, &Action) -> Result<Option<Outcome>, Fault>,
    );

    fn refusals(self) -> Refusals;
}

impl Mover for StrategyDriver<'_> {
    fn next_wake(&mut self, wallet: &Wallet, earliest: Time) -> Time {
        Driver::next_wake(self, wallet, earliest)
    }

    fn act_through<'t, O: Observer>(
        &mut self,
        turn: &mut Turn<'t, O>,
        submit: impl FnMut(&mut Turn<'t, O>, &Action) -> Result<Option<Outcome>, Fault>,
    ) {
        StrategyDriver::act_through(self, turn, submit);
    }

    fn refusals(self) -> Refusals {
        self.refusals
    }
}

/// A mover, with a note of each action that the policy and the wallet accept.
struct Rehearsal<'a, M> {
    driver: M,
    actions: Vec<(Time, Action)>,
    state: &'a FloorState,
    /// Kept level with the wallet as it moves.
    tally: &'a RefCell<Tally>,
    store: &'a Store,
    restriction: Option<&'a crate::Restriction>,
}

impl<M: Mover> Driver for Rehearsal<'_, M> {
    fn next_wake(&mut self, wallet: &Wallet, earliest: Time) -> Time {
        self.driver.next_wake(wallet, earliest)
    }

    fn act(&mut self, turn: &mut Turn<impl Observer>) -> Result<(), Fault> {
        self.driver.act_through(turn, |turn, action| {
            if self.state.halted && turn.wallet().adds_risk(action) {
                return Err(HALTED.into());
            }
            if self.state.has_policy() {
                let (books, prices) =
                    ((turn.wallet(), &*self.tally.borrow()), |market| turn.last_price(market));
                self.state.screen(books, (action, None), turn.now(), &prices, self.store)?;
            }
            if let Some(restriction) = self.restriction {
                let prices = |market| turn.last_price(market);
                restriction.check((turn.wallet(), action), turn.now(), turn.rules(), &prices)?;
            }
            turn.submit(action).inspect(|_| self.actions.push((turn.now(), action.clone())))
        });
        Ok(())
    }
}

/// Submits recorded actions at their times.
pub(crate) struct Script<'a>(&'a [(Time, Action)]);

impl<'a> Script<'a> {
    /// A trader's part of an advance, and the event for what was refused in it.
    pub fn of(trader: &Name, moves: &'a BTreeMap<Name, Moves>) -> (Self, Option<FloorEvent>) {
        let Some(Moves { actions, refused }) = moves.get(trader) else { return (Self(&[]), None) };
        let event = |refused| FloorEvent::of_strategy(trader, StrategyEvent::Refused(refused));
        (Self(actions), refused.clone().map(event))
    }
}

impl Driver for Script<'_> {
    fn next_wake(&mut self, _: &Wallet, _: Time) -> Time {
        self.0.first().map_or(Time::NEVER, |&(time, _)| time)
    }

    fn act(&mut self, turn: &mut Turn<impl Observer>) -> Result<(), Fault> {
        while let Some(((_, action), rest)) =
            self.0.split_first().filter(|((at, _), _)| *at <= turn.now())
        {
            turn.submit(action)?;
            self.0 = rest;
        }
        Ok(())
    }
}
