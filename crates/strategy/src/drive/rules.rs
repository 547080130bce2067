//! The driver of a strategy's rules. Its only state is the wallet, so it resumes at any bar.

use std::ops::Range;

use paperfloor_core::{Action, Bars, Direction, Fault, MarketId, Outcome, Position, Time, Wallet};
use paperfloor_engine::{Changed, Driver, Observer, Soonest, Turn};

use super::{Refusals, entry::entry_order};
use crate::{Bits, SideSignals, Signals};

/// A market that a strategy trades.
#[derive(Clone, Copy, Debug)]
pub struct Traded<'a> {
    pub market: MarketId,
    /// The bars that the signals were evaluated on, or the first of them.
    pub bars: Bars<'a>,
    pub signals: &'a Signals,
}

/// Reads a strategy's rules at each close, on any number of markets of one wallet.
pub struct StrategyDriver<'a> {
    lanes: Vec<Lane<'a>>,
    /// The lanes of the turn that it last asked for are among these.
    due: Range<usize>,
    /// While this is false, exit rules still act.
    pub entering: bool,
    pub refusals: Refusals,
}

struct Lane<'a> {
    market: MarketId,
    bars: Bars<'a>,
    sides: Vec<Side<'a>>,
    /// The next close at which a rule holds that the wallet can follow.
    wake: Time,
    /// The side whose exit rule has closed a position in this turn.
    exited: Option<Direction>,
}

struct Side<'a> {
    direction: Direction,
    signals: &'a SideSignals,
    enter: Cursor<'a>,
    exit: Option<Cursor<'a>>,
    /// Its last entry, which serves again unless it [varies](SideSignals::varies).
    order: Option<Action>,
    varies: bool,
}

/// A rule, and where it next holds.
struct Cursor<'a> {
    bits: &'a Bits,
    asked: Time,
    close: Time,
    row: usize,
    /// Where it holds after that. This bar is fetched from memory while the one before is traded.
    following: usize,
}

impl<'a> Cursor<'a> {
    fn new(bits: &'a Bits) -> Self {
        Self { bits, asked: Time::NEVER, close: Time::EARLIEST, row: 0, following: 0 }
    }

    /// The first close at or after `earliest` at which the rule holds.
    #[inline(always)]
    fn next(&mut self, bars: &Bars, earliest: Time) -> Time {
        if earliest < self.asked || self.close < earliest {
            self.seek(bars, earliest);
        }
        self.close
    }

    fn seek(&mut self, bars: &Bars, earliest: Time) {
        let close =
            |row: usize| bars.time.get(row).map_or(Time::NEVER, |&open| open + bars.interval);
        let first_from = |row| self.bits.next(row).unwrap_or(usize::MAX);
        (self.row, self.close) = (self.following, close(self.following));
        if earliest < self.asked || self.close < earliest {
            let just_before = Time::from_millis(earliest.millis() - 1);
            self.row = first_from(bars.rows_known_after(self.row, just_before));
            bars.prefetch(self.row);
            self.close = close(self.row);
        }
        self.asked = earliest;
        self.following = first_from(self.row.saturating_add(1));
        bars.prefetch(self.following);
    }
}

impl<'a> StrategyDriver<'a> {
    /// At one close, exits go first; then markets enter in this order, while the money lasts.
    pub fn new(markets: impl IntoIterator<Item = Traded<'a>>) -> Self {
        let lane = |Traded { market, bars, signals }: Traded<'a>| {
            let sides = [(Direction::Long, &signals.long), (Direction::Short, &signals.short)];
            let sides = sides.into_iter().filter_map(|(direction, signals)| {
                let signals = signals.as_ref()?;
                let (enter, exit) = (Cursor::new(&signals.enter), signals.exit.as_ref());
                let (exit, varies) = (exit.map(Cursor::new), signals.varies());
                Some(Side { direction, signals, enter, exit, order: None, varies })
            });
            Lane { market, bars, sides: sides.collect(), wake: Time::EARLIEST, exited: None }
        };
        let lanes = markets.into_iter().map(lane).collect();
        Self { lanes, due: 0..0, entering: true, refusals: Refusals::default() }
    }

    /// Takes the turn that it last asked for, sending each action through `submit`, which a floor
    /// uses to record it.
    #[inline(always)]
    pub fn act_through<'t, O: Observer>(
        &mut self,
        turn: &mut Turn<'t, O>,
        mut submit: impl FnMut(&mut Turn<'t, O>, &Action) -> Result<Option<Outcome>, Fault>,
    ) {
        let (refusals, now) = (&mut self.refusals, turn.now());
        let lanes = &mut self.lanes[self.due.clone()];
        // Nearly always one lane is due, and is spared the loops.
        if let [lane] = lanes {
            lane.exit(turn, &mut submit, refusals);
            if self.entering {
                lane.enter(turn, &mut submit, refusals);
            }
            return;
        }
        for lane in lanes.iter_mut().filter(|lane| lane.wake == now) {
            lane.exit(turn, &mut submit, refusals);
        }
        for lane in lanes.iter_mut().filter(|lane| self.entering && lane.wake == now) {
            lane.enter(turn, &mut submit, refusals);
        }
    }
}

impl Lane<'_> {
    #[inline(always)]
    fn exit<'t, O: Observer>(
        &mut self,
        turn: &mut Turn<'t, O>,
        submit: &mut impl FnMut(&mut Turn<'t, O>, &Action) -> Result<Option<Outcome>, Fault>,
        refusals: &mut Refusals,
    ) {
        let (market, now) = (self.market, turn.now());
        self.exited = None;
        for Side { direction, exit, .. } in &mut self.sides {
            let Some(exit) = exit else { continue };
            if !is_exposed(turn.wallet(), market, *direction) || exit.next(&self.bars, now) != now {
                continue;
            }
            while let Some(action) = leave(turn.wallet(), market, *direction) {
                let is_last = turn.wallet().positions().len() + turn.wallet().orders().len() == 1;
                let outcome = submit(turn, &action);
                if outcome.is_err() {
                    refusals.note(outcome);
                    break;
                }
                self.exited = Some(*direction);
                if is_last {
                    break;
                }
            }
        }
    }

    #[inline(always)]
    fn enter<'t, O: Observer>(
        &mut self,
        turn: &mut Turn<'t, O>,
        submit: &mut impl FnMut(&mut Turn<'t, O>, &Action) -> Result<Option<Outcome>, Fault>,
        refusals: &mut Refusals,
    ) {
        match self.entry(turn) {
            Ok(None) => {}
            Ok(Some(order)) => refusals.note(submit(turn, order)),
            refused => refusals.note(refused),
        }
    }

    #[inline(always)]
    fn next_wake(&mut self, wallet: &Wallet, earliest: Time, entering: bool) -> Time {
        let (mut wake, is_idle) = (Time::NEVER, wallet.is_idle(self.market));
        for side in &mut self.sides {
            let rule = match is_idle {
                true => entering.then_some(&mut side.enter),
                false if is_exposed(wallet, self.market, side.direction) => side.exit.as_mut(),
                false => None,
            };
            if let Some(rule) = rule {
                wake = wake.min(rule.next(&self.bars, earliest));
            }
        }
        wake
    }

    #[inline(always)]
    fn entry(&mut self, turn: &Turn<impl Observer>) -> Result<Option<&Action>, Fault> {
        let (wallet, now) = (turn.wallet(), turn.now());
        let is_idle = wallet.is_idle(self.market);
        // In a busy market, only the side opposite one that has just left may enter.
        if !is_idle && (self.exited.is_none() || self.sides.len() == 1) {
            return Ok(None);
        }
        let mut holding = None;
        for side in &mut self.sides {
            // Rules that ask for both sides at once say nothing.
            if side.enter.next(&self.bars, now) == now && holding.replace(side).is_some() {
                return Ok(None);
            }
        }
        let Some(side) = holding else { return Ok(None) };
        if self.exited == Some(side.direction)
            || !is_idle && is_exposed(wallet, self.market, side.direction)
        {
            return Ok(None);
        }
        if side.varies || side.order.is_none() {
            let at = (self.market, self.bars.interval, side.enter.row);
            side.order = entry_order(side.signals, side.direction, at, turn)?.map(Action::Place);
        }
        if let Some(Action::Place(order)) = &mut side.order {
            order.allow_multiple = !is_idle;
        }
        Ok(side.order.as_ref())
    }
}

/// Whether a position or a working entry is on this side.
#[inline(always)]
fn is_exposed(wallet: &Wallet, market: MarketId, direction: Direction) -> bool {
    wallet.positions_in(market).any(|position| position.side == direction)
        || (wallet.orders_in(market))
            .any(|order| order.entry.is_some() && order.side.direction() == direction)
}

/// The next thing to do to be out of one side of a market.
#[inline(always)]
pub fn leave(wallet: &Wallet, market: MarketId, direction: Direction) -> Option<Action> {
    let mut entries = wallet.orders_in(market).filter(|order| order.entry.is_some());
    if let Some(order) = entries.find(|order| order.side.direction() == direction) {
        return Some(Action::Cancel { order_id: order.order_id });
    }
    let stays = |position: &&Position| position.side == direction && !wallet.is_closing(position);
    let position_id = wallet.positions_in(market).find(stays)?.position_id;
    Some(Action::Close { position_id, quantity: None, book: None })
}

impl Driver for StrategyDriver<'_> {
    fn next_wake(&mut self, wallet: &Wallet, earliest: Time) -> Time {
        self.next_wake_after(Changed::ALL, wallet, earliest)
    }

    #[inline(always)]
    fn next_wake_after(&mut self, changed: Changed, wallet: &Wallet, earliest: Time) -> Time {
        if let [lane] = &mut self.lanes[..] {
            self.due = 0..1;
            return lane.next_wake(wallet, earliest, self.entering);
        }
        let mut soonest = Soonest::NONE;
        for (place, lane) in self.lanes.iter_mut().enumerate() {
            if changed.has(lane.market) | (lane.wake < earliest) {
                lane.wake = lane.next_wake(wallet, earliest, self.entering);
            }
            soonest.see(place, lane.wake);
        }
        self.due = soonest.places;
        soonest.time
    }

    #[inline(always)]
    fn act(&mut self, turn: &mut Turn<impl Observer>) -> Result<(), Fault> {
        self.act_through(
            turn,
            #[inline(always)]
            |turn, action| turn.submit(action),
        );
        Ok(())
    }
}
