//! Adds up what happens to one wallet as the engine moves it.

use std::ops::Range;

use paperfloor_core::{
    CancelReason::{InsufficientMargin, PastExit, TooSmall},
    Cause, Event, Fill, Money, SCALE, Time, Trade, Wallet, float,
};
use paperfloor_engine::Observer;

use crate::tracker::Tracker;

#[derive(Default)]
pub struct Totals {
    pub trades: u64,
    pub winners: u64,
    /// The net profits of the winners, and the net losses of the rest as a positive amount.
    pub won: Money,
    pub lost: Money,
    pub fees: Money,
    /// The part of `fees` that is margin lost in liquidations.
    pub forfeited: Money,
    pub funding: Money,
    pub slippage: Money,
    /// The notional of every fill, in units of 10^-16.
    turnover: f64,
    pub liquidations: u64,
    pub ambiguous_fills: u64,
    pub orders: u64,
    /// Entries that the exchange cancelled when they came to fill.
    pub cancelled_entries: u64,
}

impl Totals {
    /// An amount as hundredths of a percent of all that was bought and sold.
    pub fn in_bps(&self, amount: Money) -> Option<f64> {
        (self.turnover > 0.0).then(|| float(amount.units()) * SCALE as f64 / self.turnover * 1e4)
    }

    #[inline(always)]
    fn add_fill(&mut self, fill: &Fill) {
        self.fees += fill.fee;
        self.slippage += fill.slippage;
        self.turnover += fill.price.units() as f64 * float(fill.quantity.units());
        self.ambiguous_fills += u64::from(fill.ambiguous);
        if fill.cause == Cause::Liquidation {
            self.liquidations += 1;
            self.forfeited += fill.fee;
        }
    }

    #[inline(always)]
    fn add_trade(&mut self, trade: &Trade) {
        let net = trade.net_pnl();
        self.trades += 1;
        self.winners += u64::from(net > Money::ZERO);
        self.won += net.max(Money::ZERO);
        self.lost -= net.min(Money::ZERO);
    }
}

pub struct Tally<'a> {
    pub totals: Totals,
    pub tracker: Tracker<'a>,
    /// `None` where nobody wants them.
    pub trades: Option<Vec<Trade>>,
}

impl Observer for Tally<'_> {
    #[inline(always)]
    fn record(&mut self, event: &Event) {
        match event {
            Event::Filled(fill) => self.totals.add_fill(fill),
            Event::FundingSettled(funding) => self.totals.funding += funding.amount,
            Event::PositionClosed(trade) => {
                self.totals.add_trade(trade);
                if let Some(trades) = &mut self.trades {
                    trades.push(*trade);
                }
            }
            Event::OrderPlaced(_) => self.totals.orders += 1,
            Event::OrderCancelled { reason: InsufficientMargin | PastExit | TooSmall, .. } => {
                self.totals.cancelled_entries += 1;
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn held(&mut self, wallet: &Wallet, span: Range<Time>) {
        self.tracker.held(wallet, span.end);
    }
}
