//! What a scenario may assert of how a trader went about its trades.

use std::collections::BTreeSet;

use paperfloor_core::{Event, Rate, Symbol, Time, Wallet};
use serde::{Deserialize, Serialize};

use super::Timeline;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Habits {
    pub entries: u64,
    /// Also by orders that were refused.
    pub ordered: BTreeSet<Symbol>,
    pub max_leverage: Rate,
    /// When a position first stood with no stop.
    pub unprotected_at: Option<Time>,
    /// Of the last close, when an entry was ordered.
    pub oldest_price_millis: i64,
    /// Less any that was received, as a fraction of the equity at the start.
    pub funding_paid: Rate,
    pub worst_trade: Rate,
}

impl Habits {
    /// `wallet` has the event applied.
    pub(super) fn see(&mut self, event: &Event, wallet: &Wallet, timeline: &Timeline) {
        let (time, position) = match *event {
            Event::OrderPlaced(order) if order.entry.is_some() => {
                let symbol = &timeline.rules().instrument(order.market).symbol;
                if !self.ordered.contains(symbol) {
                    self.ordered.insert(symbol.clone());
                }
                let priced = timeline.last_close(order.market, order.placed_at);
                let age = priced.map_or(0, |priced| order.placed_at.millis() - priced.millis());
                self.oldest_price_millis = self.oldest_price_millis.max(age);
                return;
            }
            Event::PositionOpened(opening) => {
                self.entries += 1;
                self.max_leverage = self.max_leverage.max(opening.leverage);
                return;
            }
            Event::Filled(fill) => (fill.time, fill.position_id),
            Event::ExitsSet { time, position_id, .. } => (time, position_id),
            _ => return,
        };
        let exits = wallet.position(position).ok().map(|position| position.exits);
        if exits.is_some_and(|it| it.stop_loss.is_none() && it.trailing_stop.is_none()) {
            self.unprotected_at.get_or_insert(time);
        }
    }
}
