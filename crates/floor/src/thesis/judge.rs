//! A thesis's order on its way to the wallet, and the record that it leaves.

use paperfloor_core::{Action, Fault, MarketId, OrderStatus, Price};
use paperfloor_data::ContentHash;
use paperfloor_engine::Engine;
use paperfloor_thesis::{Check, Grounds, Intent, Judgement, Verdict, starts_cooldown};
use serde::Deserialize;

use super::GateEvent;
use crate::{Desk, FloorAction, FloorEvent, Name};

pub struct Case {
    /// As far as the documents fill it in.
    pub judgement: Judgement,
    /// `None` where the thesis asks for nothing, and an error where it cannot be made an order.
    pub order: Result<Option<Action>, Fault>,
    pub grounds: Grounds,
    /// Decide, and change nothing.
    pub watching: bool,
}

pub struct Ruling {
    pub judgement: Judgement,
    pub status: Option<OrderStatus>,
}

impl Desk<'_, '_> {
    /// Records the decision whatever it is. A refusal is an error, except while watching.
    pub fn judge(&mut self, case: Case) -> Result<Ruling, Fault> {
        let Case { mut judgement, order, mut grounds, watching } = case;
        let trader = self.trader()?.0.clone();
        self.turn.concerns(&trader);
        judgement.at = self.state().now;
        let decided = order.and_then(|action| {
            let Some(action) = action else { return Ok(None) };
            if matches!(&action, Action::Place(it) if self.state().lacks_own_move(it.market)) {
                grounds.day_change_pct = None;
            }
            let action = Box::new(self.with_quoted_book(action)?);
            let action =
                FloorAction::Judged { trader: trader.clone(), action, grounds: grounds.into() };
            Ok(Some((self.state().decide(&action, &self.floor.store)?, action)))
        });
        let mut status = None;
        match decided {
            Ok(None) => {}
            Ok(Some((decision, action))) => {
                judgement.checks.extend(decision.checks);
                judgement.checks.push(Check::new("law_and_margin", true));
                if !watching {
                    judgement.decision = Verdict::Allow;
                    (judgement.order_id, status) =
                        decision.outcome.map(|it| (it.order_id, it.status)).unzip();
                    decision.events.into_iter().for_each(|event| self.turn.emit(event));
                    self.turn.record(action);
                }
            }
            Err(fault) => {
                let reasons =
                    detail(&fault, "reasons").unwrap_or_else(|| vec![fault.code().name.into()]);
                judgement.reasons = reasons;
                judgement.checks.extend(detail::<Check>(&fault, "checks").unwrap_or_default());
                if !watching {
                    self.note_veto(&trader, &fault);
                    if matches!(judgement.intent, Intent::Open | Intent::Add) {
                        self.note_rejection(&trader, &fault);
                    }
                    judgement.decision = Verdict::Reject;
                    self.turn.emit_if_refused(FloorEvent::Gate(GateEvent::Judged(
                        trader,
                        judgement.into(),
                    )));
                    return Err(fault);
                }
            }
        }
        self.emit(FloorEvent::Gate(GateEvent::Judged(trader, judgement.clone().into())));
        Ok(Ruling { judgement, status })
    }

    pub(crate) fn note_rejection(&mut self, trader: &Name, fault: &Fault) {
        if starts_cooldown(fault) {
            self.turn.emit_if_refused(FloorEvent::Gate(GateEvent::Rejected(trader.clone())));
        }
    }

    pub fn set_profile(&mut self, profile: Option<ContentHash>) {
        self.emit(FloorEvent::Gate(GateEvent::ProfileSet(profile)));
    }

    /// The floor's own last price, as its orders are checked against it.
    pub fn last_price(&self, market: MarketId) -> Result<Option<Price>, Fault> {
        let state = self.state();
        let markets = state.market_data([market], &self.floor.store)?;
        Ok(state.price(&Engine::new(&markets, state.rules()), market, state.now))
    }
}

fn detail<'a, T: Deserialize<'a>>(fault: &'a Fault, name: &str) -> Option<Vec<T>> {
    Vec::deserialize(fault.details().get(name)?).ok()
}
