//! Tosses a coin: what no skill looks like.

use paperfloor_core::{Action, Market, OrderRequest, Side};
use serde::{Deserialize, Serialize};

use super::{Bot, MarketState, settings::Count};
use crate::{scrambled, sims::Predictions};

/// It is in the market half of the time, for `hold_bars` on average.
#[derive(Debug, Serialize, Deserialize)]
pub struct Random {
    seed: u32,
    hold_bars: Count,
}

impl Default for Random {
    fn default() -> Self {
        Self { seed: 1, hold_bars: Count(12) }
    }
}

impl Bot for Random {
    fn decide(&self, state: &MarketState, _: &Predictions) -> Option<Action> {
        let known = &state.markets[0];
        let coin = scrambled(scrambled(self.seed.into()) ^ known.now.millis() as u64);
        if !(coin >> 1).is_multiple_of(self.hold_bars.0 as u64) {
            return None;
        }
        if let Some(position) = state.position(known) {
            return state.close(position);
        }
        let sells = known.instrument.market == Market::Perp && coin & 1 == 1;
        let entry = state.entry(known, if sells { Side::Sell } else { Side::Buy });
        let order = OrderRequest { notional: Some(state.stake.notional), ..entry };
        state.wallet.is_idle(known.id).then_some(Action::Place(order))
    }
}
