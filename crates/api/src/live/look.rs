//! What an action on a live floor sees first: the forming bar and, for an order, the book.

use std::collections::{BTreeMap, BTreeSet};

use paperfloor_core::{
    Action, Book, Fault, Instrument, Interval, Market, MarketId, OrderRequest, OrderType, Rate,
};
use paperfloor_feeds::{BarKind, Status, Venue, in_parallel, problems};
use paperfloor_floor::{Desk, Glimpse, Intake, Name, Trader};
use paperfloor_thesis::percent_change;
use serde::Serialize;

use super::{
    MINUTE,
    link::CLOCK_UNPROVEN,
    listing::{NOT_TRADING, follow_rules},
};
use crate::{Context, Done, Reply};

/// Levels a side. A deeper book weighs more on the rate limit and in the journal, so it is read
/// only for an order that needs it.
const DEPTHS: [usize; 3] = [20, 100, 1000];
/// An action is dated by its reading of the clock, so what it saw may not be much younger.
const LOOK_TAKES_AT_MOST: Interval = Interval::SECOND.times(5);

/// By trader, the markets to look at.
type Targets = BTreeMap<Name, BTreeSet<MarketId>>;

/// The book that was read for an action, where the floor is live.
pub(crate) struct Seen(Option<(MarketId, Book)>);

impl Seen {
    pub fn meet(self, desk: &Desk, action: &mut Action) -> Result<(), Fault> {
        let touched = desk.trader()?.1.markets_touched_by(action);
        if let Some((_, book)) = self.0.filter(|(market, _)| touched.contains(market)) {
            action.set_book(book);
        }
        Ok(())
    }
}

impl Context<'_> {
    /// As [`Self::on_floor`], for one action on the caller's wallet. `action` may be asked twice.
    pub(crate) fn on_wallet<T: Serialize>(
        &self,
        action: impl Fn(&Desk) -> Result<Action, Fault>,
        work: impl FnOnce(&mut Desk, Action) -> Result<Reply<T>, Fault>,
    ) -> Result<Done<T>, Fault> {
        let seen = self.look_for(&action)?;
        self.on_floor(|desk| {
            let mut action = action(desk)?;
            seen.meet(desk, &mut action)?;
            work(desk, action)
        })
    }

    /// Looks at the market of the action that the call is about to take.
    pub(crate) fn look_for(
        &self,
        action: &impl Fn(&Desk) -> Result<Action, Fault>,
    ) -> Result<Seen, Fault> {
        Ok(Seen(self.in_good_time(|| self.look_before(action))?.flatten()))
    }

    /// Before a pause, a halt or a stop: settles against the forming bar the markets that `pick`
    /// gives, for the named trader or else for all.
    pub(crate) fn look_at_wallets(
        &self,
        named: Option<&Name>,
        pick: impl Fn(&Trader) -> BTreeSet<MarketId>,
    ) -> Result<(), Fault> {
        let look = || {
            let targets = self.floor()?.gateway().peek(|state, _| {
                let chosen = state.traders.those(|name| named.is_none_or(|it| it == name));
                Ok(chosen.map(|(name, trader)| (name.clone(), pick(trader))).collect())
            })?;
            self.glimpse(targets)
        };
        self.in_good_time(look).map(drop)
    }

    /// `None` where the floor is not live, or the venue is too slow for what it shows to be fresh.
    fn in_good_time<R>(&self, look: impl Fn() -> Result<R, Fault>) -> Result<Option<R>, Fault> {
        if self.live_feed()?.is_none() {
            return Ok(None);
        }
        self.catch_up()?;
        for _ in 0..2 {
            let contact = self.dealings.contact.borrow().clone();
            let Some(Ok(link)) = contact.as_ref().map(|contact| &contact.link) else { break };
            let seen = look()?;
            if self.service.live.now() <= link.read_at + LOOK_TAKES_AT_MOST {
                return Ok(Some(seen));
            }
            let trouble = self.dealings.trouble.take();
            self.catch_up_again(true)?;
            self.dealings.trouble.replace_with(|newer| newer.take().or(trouble));
        }
        Ok(None)
    }

    /// A refusal that the wallet itself would give is left for the call to give.
    fn look_before(
        &self,
        action: &impl Fn(&Desk) -> Result<Action, Fault>,
    ) -> Result<Option<(MarketId, Book)>, Fault> {
        let planned = self.preview(|desk| {
            let (action, (name, trader)) = (action(desk)?, desk.trader()?);
            let market = trader.markets_touched_by(&action).pop_first();
            let market = market.map(|id| (id, desk.state().markets.instrument(id).clone()));
            Ok((name.clone(), market, trader.wallet.adds_risk(&action), action))
        });
        let Ok((trader, Some((market, instrument)), adds_risk, mut action)) = planned else {
            return Ok(None);
        };
        let listed = self.venue(instrument.market).and_then(|venue| {
            let listing = venue.listing(&instrument.symbol)?;
            Ok((venue, listing))
        });
        let Some((venue, listing)) = self.unless_troubled(listed) else { return Ok(None) };
        let status = listing.status;
        follow_rules(self.floor()?, (market, &instrument), listing)?;
        if adds_risk && status != Status::Trading {
            return Err(NOT_TRADING.at("symbol").with("status", status));
        }
        self.glimpse([(trader, [market].into())].into())?;

        let takes = matches!(
            action,
            Action::Close { .. }
                | Action::Place(OrderRequest {
                    order_type: OrderType::Market | OrderType::Limit,
                    ..
                })
        );
        let mut deepest = None;
        for levels in DEPTHS.into_iter().filter(|_| takes && status == Status::Trading) {
            let Some(book) = self.unless_troubled(current_book(&venue, &instrument, levels)) else {
                return Ok(None);
            };
            let has_more = book.bids.len().max(book.asks.len()) >= levels;
            action.set_book(deepest.insert(book).clone());
            if !has_more || self.preview(|desk| desk.fills_in_part(&action)) != Ok(true) {
                break;
            }
        }
        Ok(deepest.map(|book| (market, book)))
    }

    /// Takes in the forming bars, and settles the wallets against them.
    fn glimpse(&self, mut targets: Targets) -> Result<(), Fault> {
        targets.retain(|_, markets| !markets.is_empty());
        let floor = self.floor()?;
        let markets: BTreeSet<_> = targets.values().flatten().copied().collect();
        let (markets, limits_moves): (Vec<_>, _) = floor.gateway().peek(|state, _| {
            let followed: BTreeSet<_> =
                state.traders.values().flat_map(Trader::busy_markets).collect();
            let describe = |id| (id, state.markets.instrument(id).clone(), followed.contains(&id));
            let limits_moves = state.gate.policy.limits.abnormal_move_halt_bps.is_some();
            Ok((markets.into_iter().map(describe).collect(), limits_moves))
        })?;
        let markets: Vec<_> = markets.into_iter().map(|it| (self.venue(it.1.market), it)).collect();
        let seen = in_parallel(&markets, |(venue, (id, instrument, followed))| {
            let venue = venue.as_ref().map_err(Fault::clone)?;
            let day_change_pct = limits_moves.then(|| day_change(venue, instrument)).flatten();
            Ok((*id, Glimpse { day_change_pct, ..forming(venue, instrument, *followed)? }))
        });
        let glimpses: Vec<_> = seen.into_iter().filter_map(|it| self.unless_troubled(it)).collect();
        if glimpses.is_empty() {
            return Ok(());
        }
        floor.catching_up(|desk| {
            let lost = desk.state().feed_lost;
            desk.take_in(self.home, Intake { glimpses, lost, ..Intake::default() })?;
            let mut targets = targets.into_iter();
            targets.try_for_each(|(name, markets)| {
                desk.settle_forming(&name, markets.into_iter().collect())
            })
        })
    }

    /// Looks through the caller's desk, and records nothing.
    fn preview<R>(&self, look: impl FnOnce(&Desk) -> Result<R, Fault>) -> Result<R, Fault> {
        let floor = self.floor()?;
        floor.gateway().beside(self.call(), |turn| {
            turn.state().admit(self.seat())?;
            look(&Desk::new(floor, turn, self.seat(), self.named_trader()))
        })
    }

    /// The floor refuses what lacks its data; the cause is kept for that refusal.
    fn unless_troubled<T>(&self, fetched: Result<T, Fault>) -> Option<T> {
        fetched.map_err(|fault| self.dealings.trouble.replace(Some(fault))).ok()
    }
}

/// The mark matters only to a market in which somebody could be liquidated.
fn forming(venue: &Venue, instrument: &Instrument, followed: bool) -> Result<Glimpse, Fault> {
    let (symbol, at) = (&instrument.symbol, venue.now());
    // Binance goes on printing flat bars after a delisting.
    if venue.listing(symbol)?.delisted_at.is_some_and(|time| time <= at) {
        return Ok(Glimpse { at, bar: None, mark: None, day_change_pct: None });
    }
    let bar = venue.forming_bar(symbol, BarKind::Trade)?;
    let marked = followed && instrument.market == Market::Perp;
    let mark = marked.then(|| venue.forming_bar(symbol, BarKind::Mark)).transpose()?.flatten();
    Ok(Glimpse { at, bar, mark, day_change_pct: None })
}

/// Without it the policy refuses an entry. A close must not fail for want of it.
fn day_change(venue: &Venue, Instrument { symbol, .. }: &Instrument) -> Option<Rate> {
    let day = venue.day_tickers(Some(symbol)).ok()?.remove(symbol)?;
    percent_change(day.open, day.last)
}

fn current_book(venue: &Venue, instrument: &Instrument, levels: usize) -> Result<Book, Fault> {
    let depth = venue.depth(&instrument.symbol, levels)?;
    let agrees = (venue.now() - MINUTE..venue.now() + MINUTE).contains(&depth.time);
    if depth.book.bids.is_empty() && depth.book.asks.is_empty() {
        return Err(problems::BAD_REPLY.with("cause", "an empty book"));
    }
    agrees.then_some(depth.book).ok_or(CLOCK_UNPROVEN.into())
}
