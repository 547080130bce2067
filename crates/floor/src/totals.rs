//! A trader's running totals, so that no report has to read its whole history.

use std::{collections::BTreeMap, ops::AddAssign};

use paperfloor_core::{Direction, Event, Fault, Money, OrderId, PositionId, Time, Trade};
use paperfloor_journal::{Reader, Rows};
use serde::{Deserialize, Serialize};

use crate::{Name, daily::Daily};

const DAYS: &str = "day";
/// A sheet may invent any number of types. Later ones are left out of the totals by type.
const MOST_SIGNAL_TYPES: usize = 100;

/// Closed trades, net of fees and funding.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    pub trades: u64,
    pub wins: u64,
    pub gains: Money,
    /// Positive.
    pub losses: Money,
}

impl Score {
    pub(crate) fn of(trade: &Trade) -> Self {
        let (net, zero) = (trade.net_pnl(), Money::ZERO);
        Self { trades: 1, wins: (net > zero).into(), gains: net.max(zero), losses: -net.min(zero) }
    }

    pub fn net(&self) -> Money {
        self.gains - self.losses
    }
}

impl AddAssign for Score {
    fn add_assign(&mut self, other: Self) {
        self.trades += other.trades;
        self.wins += other.wins;
        self.gains += other.gains;
        self.losses += other.losses;
    }
}

/// What was booked on one day.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Day {
    pub realized_pnl: Money,
    pub fees: Money,
    pub funding: Money,
    pub orders: u64,
    pub fills: u64,
    pub closed: Score,
    /// The row numbers of the day's last fill and last closed trade.
    pub last_fill: u64,
    pub last_trade: u64,
}

impl Day {
    pub fn net(&self) -> Money {
        self.realized_pnl - self.fees + self.funding
    }
}

impl AddAssign for Day {
    fn add_assign(&mut self, other: Self) {
        self.realized_pnl += other.realized_pnl;
        self.fees += other.fees;
        self.funding += other.funding;
        self.orders += other.orders;
        self.fills += other.fills;
        self.closed += other.closed;
        self.last_fill = self.last_fill.max(other.last_fill);
        self.last_trade = self.last_trade.max(other.last_trade);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub orders: u64,
    pub overall: Score,
    pub long: Score,
    pub short: Score,
    /// Of the positions whose context named a signal.
    pub by_signal_type: BTreeMap<String, Score>,
    /// The deepest fall of the closed trades' running profit from its best.
    pub max_drawdown: Money,
    best_net: Money,
    pub fills: u64,
    /// The order that opened each open position.
    openers: BTreeMap<PositionId, OrderId>,
    /// By the order that opens the position, until that closes.
    signal_types: BTreeMap<OrderId, String>,
    days: Daily<Day>,
}

impl Totals {
    pub(crate) fn apply(&mut self, event: &Event, trader: &Name, rows: &mut Rows) {
        let shelf = (DAYS, trader.as_str());
        match event {
            Event::OrderPlaced(order) => {
                self.orders += 1;
                self.days.on(order.placed_at, shelf, rows).orders += 1;
            }
            Event::OrderCancelled { order_id, .. } if !self.has_opened(*order_id) => {
                self.signal_types.remove(order_id);
            }
            Event::Filled(fill) => {
                self.fills += 1;
                if let Some(order) = fill.order {
                    self.openers.entry(fill.position_id).or_insert(order.order_id);
                }
                let (realized_pnl, fees, last_fill) = (fill.realized_pnl, fill.fee, self.fills);
                *self.days.on(fill.time, shelf, rows) +=
                    Day { realized_pnl, fees, fills: 1, last_fill, ..Day::default() };
            }
            Event::FundingSettled(funding) => {
                self.days.on(funding.time, shelf, rows).funding += funding.amount;
            }
            Event::Dealt(deal) => {
                let (realized_pnl, fees) = (deal.realized_pnl, deal.fee + deal.gas);
                *self.days.on(deal.time, shelf, rows) +=
                    Day { realized_pnl, fees, ..Day::default() };
            }
            Event::PositionClosed(trade) => {
                self.close(trade);
                let (closed, last_trade) = (Score::of(trade), self.overall.trades);
                *self.days.on(trade.closed_at, shelf, rows) +=
                    Day { closed, last_trade, ..Day::default() };
            }
            _ => {}
        }
    }

    fn has_opened(&self, order: OrderId) -> bool {
        self.openers.values().any(|opener| *opener == order)
    }

    /// The gate's record comes after the events of the order that it placed.
    pub(crate) fn note_signal(&mut self, order: OrderId, is_working: bool, signal_type: &str) {
        if is_working || self.has_opened(order) {
            self.signal_types.insert(order, signal_type.into());
        }
    }

    fn close(&mut self, trade: &Trade) {
        let score = Score::of(trade);
        self.overall += score;
        match trade.side {
            Direction::Long => self.long += score,
            Direction::Short => self.short += score,
        }
        let order = self.openers.remove(&trade.position_id);
        let types = &mut self.by_signal_type;
        let fits = |name: &String| types.len() < MOST_SIGNAL_TYPES || types.contains_key(name);
        if let Some(signal_type) = order.and_then(|it| self.signal_types.remove(&it)).filter(fits) {
            *types.entry(signal_type).or_default() += score;
        }
        self.best_net = self.best_net.max(self.overall.net());
        self.max_drawdown = self.max_drawdown.max(self.best_net - self.overall.net());
    }

    pub fn day(&self, time: Time, trader: &Name, reader: &Reader) -> Result<Day, Fault> {
        self.days.of_day(time, (DAYS, trader.as_str()), reader)
    }

    /// The last days on which anything was booked, newest first.
    pub fn last_days(
        &self,
        count: usize,
        trader: &Name,
        reader: &Reader,
    ) -> Result<Vec<(Time, Day)>, Fault> {
        self.days.until(Time::NEVER, count, (DAYS, trader.as_str()), reader)
    }
}
