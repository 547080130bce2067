//! Funding payments.

use super::{Clerk, Session, margin::Stake, session::Swing};
use crate::{
    Event, Funding, FundingEvent, MarketData, Money, Overflow, Position, PositionId, Price,
    Quantity, Rate, Round, Rules, Value, Wallet,
};

impl Wallet {
    /// Settles a funding event that no bar holds.
    #[cold]
    pub fn settle_gap(
        &mut self,
        data: &MarketData,
        event: &FundingEvent,
        rules: Rules,
        sink: &mut impl FnMut(&Event),
    ) -> Result<(), Overflow> {
        let mark = recorded_mark(data, event).or(data.last_price(event.time));
        let mut clerk = Clerk { wallet: self, rules, sink };
        for at in 0..clerk.wallet.positions.len() {
            let position = &clerk.wallet.positions[at];
            if position.market == data.id {
                let mark = mark.unwrap_or(position.entry_price);
                clerk.pay(at, event, mark, [position.quantity; 2])?;
            }
        }
        Ok(())
    }
}

fn recorded_mark(data: &MarketData, event: &FundingEvent) -> Option<Price> {
    let opening = |marks: Option<crate::Bars>| Some(marks?.opening_at(event.time)?.open);
    event.mark().or_else(|| opening(data.marks)).or_else(|| opening(data.funding_marks))
}

impl Session<'_> {
    /// Whether a funding event falls where the bar cannot tell what was held.
    #[inline(always)]
    pub(super) fn blurs_funding(&self) -> bool {
        self.past_open && self.funding.first().is_some_and(|event| event.time < self.end)
    }

    /// The swing of a position that held `held` before the fill now being noted.
    #[cold]
    pub(super) fn swing(&mut self, position_id: PositionId, held: Quantity) -> &mut Swing {
        let known = self.swings.iter().position(|swing| swing.position_id == position_id);
        let at = known.unwrap_or(self.swings.len());
        if known.is_none() {
            self.swings.push(Swing { position_id, most: held, least: held });
        }
        &mut self.swings[at]
    }
}

impl<S: FnMut(&Event)> Clerk<'_, S> {
    /// Settles the bar's events for the position at place `at`. One that is `leaving` is gone
    /// before the close, so it is spared an event there.
    #[cold]
    pub(super) fn fund(
        &mut self,
        at: usize,
        session: &mut Session,
        leaving: bool,
    ) -> Result<(), Overflow> {
        let &Position { position_id, quantity, .. } = &self.wallet.positions[at];
        let &mut Swing { most, least, .. } = session.swing(position_id, quantity);
        for event in session.funding {
            let mark = session.data.and_then(|data| recorded_mark(data, event));
            let mark = mark.unwrap_or(session.bar.close);
            if event.time < session.end {
                self.pay(at, event, mark, [most, least])?;
            } else if !leaving {
                self.pay(at, event, mark, [quantity; 2])?;
            }
        }
        Ok(())
    }

    /// A position pays on the `most` that it may have held, and receives on the `least`.
    fn pay(
        &mut self,
        at: usize,
        event: &FundingEvent,
        mark: Price,
        [most, least]: [Quantity; 2],
    ) -> Result<(), Overflow> {
        let position = &self.wallet.positions[at];
        let instrument = self.rules.instrument(position.market);
        let received = Rate::from_units(-position.side.sign() * event.rate.units());
        let quantity = if received > Rate::ZERO { least.max(Quantity::ZERO) } else { most };
        let due = Value::of(mark, quantity)?.times(received, Round::Down)?;
        let amount = due.max(-(self.wallet.available + position.margin));
        if position.opened_at > event.time || amount == Money::ZERO {
            return Ok(());
        }
        let from_margin = (-amount - self.wallet.available).max(Money::ZERO);
        let stake = Stake { margin: position.margin - from_margin, ..position.stake() };
        let funding = Funding {
            time: event.time,
            market: position.market,
            position_id: position.position_id,
            rate: event.rate,
            mark,
            quantity,
            amount,
            from_margin,
            liquidation_price: stake.liquidation_price(position.side, instrument)?,
        };
        self.emit(&Event::FundingSettled(funding));
        Ok(())
    }
}
