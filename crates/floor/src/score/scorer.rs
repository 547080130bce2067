//! One wallet, built again from its events and valued at each mark of a timeline.

use std::{collections::BTreeMap, mem};

use paperfloor_core::{
    Cause, Event, Fault, Money, OrderId, PositionId, Rate, Time, VenueKind, Wallet,
};
use serde::{Deserialize, Serialize};

use super::{Conduct, Habits, Performance, Period, Timeline, rate};

const CURVE_POINTS: usize = 24;

/// Of the period in hand, in money.
#[derive(Default, Serialize, Deserialize)]
struct Sums {
    marks: f64,
    net_exposure: f64,
    exposure: f64,
    turnover: f64,
    costs: f64,
}

/// Until it is finished, it can go on along a timeline that has grown.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Scorer {
    wallet: Wallet,
    pub next_mark: usize,
    /// From the first at the timeline's end: a longer timeline may have a mark there, before them.
    waiting: Vec<Event>,
    /// It was valued up to here with no event to show that none was still to come.
    hurried_to: Option<Time>,
    pub was_too_hasty: bool,
    sums: Sums,
    /// Equity at the first mark, at the period's first, and at its highest.
    first: f64,
    opening: f64,
    peak: f64,
    drawdown: f64,
    funding: Money,
    worst_trade: Money,
    /// The order that opened each open position.
    openers: BTreeMap<PositionId, OrderId>,
    performance: Performance,
    pub habits: Habits,
    pub conduct: Conduct,
    pub confidences: BTreeMap<OrderId, Rate>,
}

impl Scorer {
    pub fn forget_conduct(&mut self, timeline: &Timeline) -> Result<(), Fault> {
        self.stop_waiting(timeline)?;
        (self.conduct, self.habits) = Default::default();
        (self.funding, self.worst_trade) = Default::default();
        Ok(())
    }

    pub fn see(&mut self, event: &Event, timeline: &Timeline) -> Result<(), Fault> {
        if self.waiting.is_empty() && time_of(event).is_none_or(|time| time < timeline.end()) {
            return self.apply(event, timeline);
        }
        self.waiting.push(*event);
        Ok(())
    }

    /// Takes up a timeline that goes on from the last one.
    pub fn resume(&mut self, timeline: &Timeline) -> Result<(), Fault> {
        mem::take(&mut self.waiting).iter().try_for_each(|event| self.see(event, timeline))
    }

    /// Values the marks up to `time` now, in the hope that every earlier event has been seen.
    pub fn hurry(&mut self, time: Time, timeline: &Timeline) -> Result<(), Fault> {
        self.hurried_to = self.hurried_to.max(Some(time));
        self.value_until(time, timeline)
    }

    fn stop_waiting(&mut self, timeline: &Timeline) -> Result<(), Fault> {
        mem::take(&mut self.waiting).iter().try_for_each(|event| self.apply(event, timeline))
    }

    fn apply(&mut self, event: &Event, timeline: &Timeline) -> Result<(), Fault> {
        if let Some(time) = time_of(event) {
            self.was_too_hasty |= Some(time) < self.hurried_to;
            self.value_until(time, timeline)?;
        }
        self.wallet.apply(event);
        self.habits.see(event, &self.wallet, timeline);
        match event {
            Event::Filled(fill) => {
                self.sums.turnover += fill.price.to_f64() * fill.quantity.to_f64();
                // A liquidation's fee is the rest of the margin, and no cost of trading.
                if fill.cause != Cause::Liquidation {
                    self.sums.costs += (fill.fee + fill.slippage).to_f64();
                }
                if let Some(order) = fill.order {
                    self.openers.entry(fill.position_id).or_insert(order.order_id);
                }
            }
            Event::Dealt(deal) => {
                let venue = timeline.rules().venues[deal.venue.index()];
                if venue.spec.kind() != VenueKind::Lending {
                    self.sums.turnover += (deal.cash + deal.gas).to_f64().abs();
                }
                self.sums.costs += (deal.fee + deal.gas).to_f64();
            }
            Event::FundingSettled(funding) => self.funding += funding.amount,
            Event::PositionClosed(trade) => {
                self.conduct.trades += 1;
                self.conduct.liquidations += u64::from(trade.cause == Cause::Liquidation);
                self.settle(trade.position_id, trade.net_pnl());
            }
            _ => {}
        }
        Ok(())
    }

    /// Positions that are still open count at their last price, so that holding on hides no loss.
    pub fn finish(mut self, timeline: &Timeline) -> Result<(Performance, Habits), Fault> {
        self.stop_waiting(timeline)?;
        self.value_until(Time::NEVER, timeline)?;
        let last = self.next_mark;
        self.value(timeline)?;
        for it in self.wallet.positions().to_vec() {
            let price = timeline.price(it.market, last).unwrap_or(it.entry_price);
            let booked = it.realized_pnl - it.entry_fees - it.exit_fees + it.funding;
            self.settle(it.position_id, booked + it.unrealized_pnl(price)?);
        }
        let [funding_paid, worst_trade] =
            [self.funding, self.worst_trade].map(|it| share(-it.to_f64(), self.first));
        let (max_drawdown, conduct) = (rate(self.drawdown), self.conduct);
        Ok((
            Performance { max_drawdown, conduct, ..self.performance },
            Habits { funding_paid, worst_trade, ..self.habits },
        ))
    }

    fn settle(&mut self, position: PositionId, profit: Money) {
        self.worst_trade = self.worst_trade.min(profit);
        let stated = self.openers.remove(&position).and_then(|it| self.confidences.remove(&it));
        self.performance.forecasts.extend(stated.map(|stated| (stated, profit > Money::ZERO)));
    }

    /// The last mark waits for every event.
    fn value_until(&mut self, time: Time, timeline: &Timeline) -> Result<(), Fault> {
        let marks = &timeline.marks;
        while self.next_mark + 1 < marks.len() && marks[self.next_mark] <= time {
            self.value(timeline)?;
        }
        Ok(())
    }

    fn value(&mut self, timeline: &Timeline) -> Result<(), Fault> {
        let mark = self.next_mark;
        let (time, period) = (timeline.marks[mark], self.performance.periods.len());
        let equity = self.wallet.equity(|market| timeline.price(market, mark))?;
        let equity = (equity + self.wallet.venue_pnl(timeline.rules(), time)?).to_f64();
        self.next_mark += 1;
        if mark == 0 {
            (self.first, self.opening, self.peak) = (equity, equity, equity);
            self.sums = Sums::default();
            return Ok(());
        }
        self.peak = self.peak.max(equity);
        self.drawdown = self.drawdown.max(1.0 - equity / self.peak);
        self.sums.marks += 1.0;
        for position in self.wallet.positions() {
            let price = timeline.first_price(position.market, period);
            let worth = position.quantity.to_f64() * price.unwrap_or(position.entry_price).to_f64();
            self.sums.net_exposure += worth * position.side.sign() as f64;
            self.sums.exposure += worth;
        }
        self.add_holdings(timeline.edges[period], time, timeline)?;
        let points_by = |mark: usize| mark * CURVE_POINTS / (timeline.marks.len() - 1);
        if points_by(mark) > points_by(mark - 1) {
            self.performance.curve_bps.push(((equity / self.first - 1.0) * 1e4).round() as i32);
        }
        if time == timeline.edges[period + 1] {
            let (sums, opening) =
                (mem::take(&mut self.sums), mem::replace(&mut self.opening, equity));
            self.performance.periods.push(Period {
                gain: share(equity - opening, opening),
                net_exposure: share(sums.net_exposure / sums.marks, opening),
                exposure: share(sums.exposure / sums.marks, opening),
                turnover: share(sums.turnover, opening),
                costs: share(sums.costs, opening),
            });
        }
        Ok(())
    }

    /// A pool's tokens are a long like any other, and so is half of its liquidity. Items follow no
    /// market, and a loan is as good as cash.
    fn add_holdings(&mut self, began: Time, now: Time, timeline: &Timeline) -> Result<(), Fault> {
        for holding in self.wallet.holdings() {
            let venue = timeline.rules().venues[holding.venue.index()];
            let price = |time| venue.row(time).map(|row| row.price.to_f64());
            let Some(last) = price(now) else { continue };
            let (owned, first) = (holding.owned.quantity.to_f64(), price(began).unwrap_or(last));
            if venue.spec.kind() == VenueKind::Pool {
                let tokens = (owned + holding.value(&venue, now)?.value.to_f64() / last) / 2.0;
                self.sums.net_exposure += tokens * first;
                self.sums.exposure += tokens * first;
            } else {
                self.sums.exposure += owned * first;
            }
        }
        Ok(())
    }
}

/// A deposit waits for no mark, so a trader who joined late has held cash until then.
fn time_of(event: &Event) -> Option<Time> {
    match event {
        Event::PositionOpened(opening) => Some(opening.time),
        Event::Filled(fill) => Some(fill.time),
        Event::FundingSettled(funding) => Some(funding.time),
        Event::Dealt(deal) => Some(deal.time),
        _ => None,
    }
}

fn share(part: f64, whole: f64) -> Rate {
    if whole > 0.0 { rate(part / whole) } else { Rate::ZERO }
}
