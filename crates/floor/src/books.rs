//! A wallet's books after each change, as index rows by time. Its worth at any past time is then
//! one look-up, however long the journal is.

use paperfloor_core::{
    Direction, Event, Fault, Holding, MarketId, Money, Quantity, Round, Time, Value, Wallet,
};
use paperfloor_journal::{Order, Reader, Rows, Span, number_key};
use serde::{Deserialize, Serialize};

use crate::{FloorView, Name};

const BOOKS: &str = "books";

/// The time from which a wallet's last change counts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Booked(Option<Time>);

/// A row is written with every fill, so it has no field names: the time from which it holds, the
/// balance, and what is open.
#[derive(Serialize, Deserialize)]
struct Books(Time, Money, Vec<Open>, Vec<Holding>);

/// A position's market, side, quantity, cost and margin.
#[derive(Serialize, Deserialize)]
struct Open(MarketId, Direction, Quantity, Value, Money);

impl Booked {
    /// Comes after the wallet has applied the event.
    pub(crate) fn apply(&mut self, event: &Event, wallet: &Wallet, trader: &Name, rows: &mut Rows) {
        let counts_from = match event {
            Event::Deposited { time, .. } => Some(*time),
            Event::FundingSettled(funding) => Some(funding.time),
            Event::Dealt(deal) => Some(deal.time),
            // A fill bears its bar's open, and has not happened yet while the clock stands there.
            Event::Filled(fill) => Some(fill.time.next()),
            Event::HoldingSet(_) => None,
            _ => return,
        };
        // A symbol that is settled late must not rewrite the past.
        self.0 = self.0.max(counts_from);
        let Some(time) = self.0 else { return };
        let held = wallet.positions().iter().filter(|it| it.quantity > Quantity::ZERO);
        let open = held.map(|it| Open(it.market, it.side, it.quantity, it.cost, it.margin));
        let holdings = wallet.holdings().copied().collect();
        let books = Books(time, wallet.balance(), open.collect(), holdings);
        rows.put(BOOKS, trader.as_str(), &key_of(time), &books);
    }
}

fn key_of(time: Time) -> String {
    number_key(time.millis().abs_diff(Time::EARLIEST.millis()))
}

impl Books {
    fn at(time: Time, trader: &Name, reader: &Reader) -> Result<Option<Self>, Fault> {
        let (owner, past) = (trader.as_str(), key_of(time.next()));
        let span = Span { kind: BOOKS, owner, after: Some(&past), order: Order::Falling, limit: 1 };
        Ok(reader.rows(span)?.pop().map(|(_, books)| books))
    }

    fn equity(&self, time: Time, view: &FloorView) -> Result<Money, Fault> {
        let Self(_, balance, positions, holdings) = self;
        let mut equity = *balance;
        for &Open(market, side, quantity, cost, margin) in positions {
            let Some(price) = view.price_at(market, time)? else { continue };
            let worth = Value::of(price, quantity)?;
            let gain = if side == Direction::Long { worth.minus(cost) } else { cost.minus(worth) };
            equity += gain?.money(Round::Down)?.max(-margin);
        }
        for holding in holdings {
            equity += holding.value(&view.venues()?[holding.venue.index()], time)?.unrealized_pnl;
        }
        Ok(equity)
    }
}

impl FloorView {
    /// A trader's equity at each of these rising times, from when it had a wallet.
    pub fn equity_at(
        &self,
        times: &[Time],
        trader: &Name,
        reader: &Reader,
    ) -> Result<Vec<(Time, Money)>, Fault> {
        let (mut curve, mut books) = (Vec::with_capacity(times.len()), None::<Books>);
        for &time in times.iter().rev() {
            if books.as_ref().is_none_or(|Books(from, ..)| *from > time) {
                books = Books::at(time, trader, reader)?;
            }
            let Some(books) = &books else { break };
            curve.push((time, books.equity(time, self)?));
        }
        curve.reverse();
        Ok(curve)
    }
}
