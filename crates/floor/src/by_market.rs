//! What a trader has done in each market. On a crowded floor this is most of the state, so it is
//! stored as bare numbers.

use std::collections::BTreeMap;

use paperfloor_core::{Event, MarketId, Money, Symbol, Time};
use paperfloor_traders::Fills;
use serde::{Deserialize, Serialize};

use crate::{Markets, Score};

/// Each market in which it has ordered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Row>", into = "Vec<Row>")]
pub struct ByMarket(BTreeMap<MarketId, InMarket>);

#[derive(Clone, Copy, Debug)]
struct InMarket {
    first_order: Time,
    fills: Fills,
    closed: Score,
}

impl ByMarket {
    /// Whether [`Self::apply`] has any use for the event.
    pub(crate) fn heeds(event: &Event) -> bool {
        matches!(event, Event::OrderPlaced(_) | Event::Filled(_) | Event::PositionClosed(_))
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        match event {
            Event::OrderPlaced(order) => _ = self.of(order.market, order.placed_at),
            Event::Filled(fill) => self.of(fill.market, fill.time).fills.add(fill),
            Event::PositionClosed(trade) => {
                self.of(trade.market, trade.opened_at).closed += Score::of(trade);
            }
            _ => {}
        }
    }

    fn of(&mut self, market: MarketId, first_order: Time) -> &mut InMarket {
        let (fills, closed) = Default::default();
        self.0.entry(market).or_insert(InMarket { first_order, fills, closed })
    }

    pub fn first_orders(&self) -> impl Iterator<Item = (MarketId, Time)> {
        self.0.iter().map(|(id, it)| (*id, it.first_order))
    }

    pub fn fills(&self, market: MarketId) -> Fills {
        self.0.get(&market).map(|it| it.fills).unwrap_or_default()
    }

    /// Of each symbol in which it has closed a trade.
    pub fn scores(&self, markets: &Markets) -> BTreeMap<Symbol, Score> {
        let mut scores = BTreeMap::<_, Score>::new();
        for (id, it) in self.0.iter().filter(|(_, it)| it.closed.trades > 0) {
            *scores.entry(markets.instrument(*id).symbol.clone()).or_default() += it.closed;
        }
        scores
    }
}

/// A market, its first order's time, its [`Fills`] and its [`Score`], in milliseconds and units.
#[derive(Serialize, Deserialize)]
struct Row(MarketId, i64, (u64, Option<i64>, u64, i128, i128), (u64, u64, i128, i128));

impl From<ByMarket> for Vec<Row> {
    fn from(all: ByMarket) -> Self {
        let row = |(market, InMarket { first_order, fills, closed })| {
            let (last, (taken, notional, cost)) = (fills.last.map(Time::millis), fills.taken);
            let fills = (fills.count, last, taken, notional.units(), cost.units());
            let closed = (closed.trades, closed.wins, closed.gains.units(), closed.losses.units());
            Row(market, first_order.millis(), fills, closed)
        };
        all.0.into_iter().map(row).collect()
    }
}

impl From<Vec<Row>> for ByMarket {
    fn from(rows: Vec<Row>) -> Self {
        let (money, time) = (Money::from_units, Time::from_millis);
        let read = |Row(market, first_order, fills, (trades, wins, gains, losses))| {
            let (count, last, taken, notional, cost) = fills;
            let taken = (taken, money(notional), money(cost));
            let fills = Fills { count, last: last.map(time), taken };
            let closed = Score { trades, wins, gains: money(gains), losses: money(losses) };
            (market, InMarket { first_order: time(first_order), fills, closed })
        };
        Self(rows.into_iter().map(read).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_figure_comes_back_in_its_place() {
        let stored = "[[7,1000,[3,2000,2,500,6],[5,4,80,9]]]";
        let all: ByMarket = serde_json::from_str(stored).unwrap();
        let InMarket { first_order, fills, closed } = all.0[&MarketId(7)];
        assert_eq!((first_order.millis(), fills.count, fills.taken.2.units()), (1000, 3, 6));
        assert_eq!((closed.wins, closed.net().units()), (4, 80 - 9));
        assert_eq!(serde_json::to_string(&all).unwrap(), stored);
    }
}
