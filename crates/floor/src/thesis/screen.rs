//! The policy's look at an action, on its way to the wallet.

use paperfloor_core::{
    Action, CancelReason, Event, Fault, Interval, MarketData, MarketId, Price, Rate, Time, Wallet,
};
use paperfloor_data::Store;
use paperfloor_engine::Engine;
use paperfloor_thesis::{Blocks, Check, Entry, Grounds, Policy, Situation, Tally, percent_change};

use super::GateEvent;
use crate::{ClockKind, FloorEvent, FloorState, Trader, decide::Decision};

impl FloorState {
    /// Either switch also withdraws the entries that are already working.
    pub(crate) fn set_policy(
        &self,
        policy: &Policy,
        blocks: &Blocks,
        store: &Store,
    ) -> Result<Decision, Fault> {
        let set = GateEvent::PolicySet(Box::new(*policy), blocks.clone());
        let mut decision = Decision::of(FloorEvent::Gate(set));
        for trader in self.traders.iter().filter(|_| policy.kill_switch || policy.entries_off) {
            self.act(trader, &Action::CancelEntries(CancelReason::Policy), store, &mut decision)?;
        }
        Ok(decision)
    }

    pub(crate) fn has_policy(&self) -> bool {
        self.gate.policy != Policy::default() || self.gate.blocks != Blocks::default()
    }

    /// Whether a live floor limits the day's move, and its venue has not told it. A context's own
    /// figure may then not stand in: it can only ever tighten that limit.
    pub(super) fn lacks_own_move(&self, market: MarketId) -> bool {
        self.charter.clock == ClockKind::Live
            && self.gate.policy.limits.abnormal_move_halt_bps.is_some()
            && self.fresh_glimpse(market).is_none_or(|it| it.day_change_pct.is_none())
    }

    /// For a trader's own action, at the floor's clock.
    pub(crate) fn screen_trade(
        &self,
        trader: &Trader,
        action: &Action,
        grounds: Option<&Grounds>,
        store: &Store,
    ) -> Result<Vec<Check>, Fault> {
        if grounds.is_none() && !self.has_policy() {
            return Ok(Vec::new());
        }
        let needed = &trader.busy_markets() | &trader.markets_touched_by(action);
        let markets = self.market_data(needed, store)?;
        let engine = Engine::new(&markets, self.rules());
        let prices = |market| self.price(&engine, market, self.settled(trader));
        // A live floor has only the minutes that it followed, so the venue's own figure counts.
        let day_change = |market| match self.charter.feed {
            Some(_) if self.takes_contexts() => {
                Ok(self.quote(market).and_then(|it| it.day_change_pct))
            }
            Some(_) => Ok(self.fresh_glimpse(market).and_then(|it| it.day_change_pct)),
            None => self.day_change_in_bars(market, self.now, store),
        };
        let (books, unstated) = ((&trader.wallet, &trader.tally), Grounds::default());
        let grounds = grounds.or(Some(&unstated));
        self.screen_knowing(books, (action, grounds), self.now, &prices, &day_change, store)
    }

    /// For a strategy's or a bot's action, which knows only bars.
    pub(crate) fn screen(
        &self,
        books: (&Wallet, &Tally),
        action: (&Action, Option<&Grounds>),
        now: Time,
        prices: &dyn Fn(MarketId) -> Option<Price>,
        store: &Store,
    ) -> Result<Vec<Check>, Fault> {
        let day_change = |market| self.day_change_in_bars(market, now, store);
        self.screen_knowing(books, action, now, prices, &day_change, store)
    }

    /// Only what adds risk can be refused.
    fn screen_knowing(
        &self,
        (wallet, tally): (&Wallet, &Tally),
        (action, grounds): (&Action, Option<&Grounds>),
        now: Time,
        prices: &dyn Fn(MarketId) -> Option<Price>,
        day_change: &dyn Fn(MarketId) -> Result<Option<Rate>, Fault>,
        store: &Store,
    ) -> Result<Vec<Check>, Fault> {
        let venue_pnl = wallet.venue_pnl(self.rules_with(&self.venue_data(store)?), now)?;
        let instruments = self.markets.instruments();
        let situation = Situation { wallet, tally, now, instruments, prices, venue_pnl };
        // The wallet itself says what the action comes to. Any refusal of its own follows later.
        let (mut after, mut order) = (wallet.clone(), None);
        let sink = &mut |event: &Event| {
            if let Event::OrderPlaced(placed) = event {
                order = Some(*placed);
            }
        };
        after.act(action, now, self.rules(), prices, sink).ok();
        let opens = grounds.is_some_and(|grounds| grounds.most_positions.is_some());
        match action {
            Action::Place(request) if opens || wallet.adds_risk(action) => {
                let limited = |policy: &Policy| policy.limits.abnormal_move_halt_bps.is_some();
                let own = grounds.and_then(|grounds| grounds.policy.as_ref());
                let wanted = limited(&self.gate.policy) || own.is_some_and(limited);
                let change = wanted.then(|| day_change(request.market));
                let day_change_pct = change.transpose()?.flatten();
                let entry = Entry { request, order: order.as_ref(), grounds, day_change_pct };
                situation.screen(entry, &self.gate.policy, &self.gate.blocks)
            }
            Action::Venue(_) if wallet.adds_risk(action) => {
                situation.screen_deal(&self.gate.policy)
            }
            Action::UpdateExits { position_id, .. } => {
                let market = wallet.position(*position_id)?.market;
                situation.screen_exits(&after, market, &self.gate.policy).map(|()| Vec::new())
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Over the 24 hours before `now`, or as much of them as the floor has. A market that has
    /// been shut all that time has not moved.
    fn day_change_in_bars(
        &self,
        market: MarketId,
        now: Time,
        store: &Store,
    ) -> Result<Option<Rate>, Fault> {
        let start = now - Interval::DAY;
        let change = |data: MarketData| {
            let bars = data.bars.known_at(now).between(start.floor(data.bars.interval), now);
            let ends = bars.open.first().zip(bars.close.last());
            ends.map_or(Some(Rate::ZERO), |(open, last)| percent_change(*open, *last))
        };
        Ok(match self.tape(market) {
            Some(tape) => change(tape.since(start, store)?.data(market)),
            None => change(self.markets.listing(market).history.data(market, store)?),
        })
    }
}
