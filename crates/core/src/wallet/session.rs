//! One market's bar while it is being settled, and what can be read from it.

use crate::{
    Bar, Cause, Direction, FillRule, FundingEvent, MarketData, MarketId, Position, PositionId,
    Price, Quantity, Rate, Time,
};

/// A funding receipt of this rate or more moves the price against whoever came for it.
const LARGE_RATE: Rate = Rate::from_units(100_000);

#[derive(Clone, Debug)]
pub struct Session<'a> {
    pub(super) market: MarketId,
    pub(super) bar: Bar,
    /// The bar that triggers liquidations: the mark bar if there is one, else the trade bar.
    pub(super) mark: Bar,
    has_mark: bool,
    /// The bar's close, or how far a forming bar has come.
    pub(super) end: Time,
    /// An order placed after this time has met no earlier bar.
    pub(super) previous_open: Time,
    /// `None` while the bar is forming.
    pub(super) data: Option<&'a MarketData<'a>>,
    pub(super) funding: &'a [FundingEvent],
    pub(super) taken: Quantity,
    pub(super) past_open: bool,
    /// Kept only where a funding event lies strictly inside the bar.
    pub(super) swings: Vec<Swing>,
}

/// The most and the least that a position may have held at an instant inside the bar.
#[derive(Clone, Copy, Debug)]
pub(super) struct Swing {
    pub position_id: PositionId,
    pub most: Quantity,
    pub least: Quantity,
}

/// A stop or a liquidation price that was reached.
#[derive(Clone, Copy)]
pub(super) struct Loss {
    pub level: Price,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum First {
    Gain,
    Loss,
    Unknown,
}

impl Bar {
    /// The low, as a position of this direction sees it.
    #[inline(always)]
    pub(super) fn worst(&self, side: Direction) -> Price {
        if side == Direction::Long { self.low } else { self.high }
    }

    #[inline(always)]
    pub(super) fn best(&self, side: Direction) -> Price {
        if side == Direction::Long { self.high } else { self.low }
    }
}

impl<'a> Session<'a> {
    /// The closed bar at `row`. `funding` holds the events after its open, up to and with its close.
    #[inline(always)]
    pub fn closed(data: &'a MarketData<'a>, row: usize, funding: &'a [FundingEvent]) -> Self {
        let (bar, interval) = (data.bars.bar(row), data.bars.interval);
        let previous_open =
            row.checked_sub(1).map_or(bar.time - interval, |row| data.bars.time[row]);
        let forming = Self::forming(data.id, bar, None, bar.time + interval);
        let mut session = Self { previous_open, data: Some(data), funding, ..forming };
        if let Some(marks) = &data.marks
            && let Some(mark) = marks.opening_at(bar.time)
        {
            (session.mark, session.has_mark) = (mark, true);
        }
        session
    }

    #[inline(always)]
    pub(super) fn forming(market: MarketId, bar: Bar, mark: Option<Bar>, now: Time) -> Self {
        Self {
            market,
            bar,
            mark: mark.unwrap_or(Bar { volume: None, ..bar }),
            has_mark: mark.is_some(),
            end: now,
            previous_open: bar.time - crate::Interval::MINUTE,
            data: None,
            funding: &[],
            taken: Quantity::ZERO,
            past_open: false,
            swings: Vec::new(),
        }
    }

    /// Whether something set at `since` was set while this bar was running.
    #[inline(always)]
    pub(super) fn came_midway(&self, since: Time) -> bool {
        self.bar.time < since && since < self.end
    }

    /// The rule by which an order added to the position inside this bar, if one did.
    #[inline(always)]
    pub(super) fn entry_inside(&self, position: &Position) -> Option<FillRule> {
        position.entered_inside.filter(|&(bar, _)| bar == self.bar.time).map(|(_, rule)| rule)
    }

    /// The best price that surely came after a level set at `since`.
    #[inline(always)]
    pub(super) fn best_after(&self, position: &Position, since: Time) -> Price {
        let late = since > self.bar.time
            || since == self.bar.time && self.entry_inside(position).is_some();
        if late { self.bar.close } else { self.bar.best(position.side) }
    }

    /// The higher of the stop and the liquidation price that the bar's low has reached.
    #[inline(always)]
    pub(super) fn loss_inside(&self, position: &Position) -> Option<Loss> {
        let (side, since, open) = (position.side, &position.since, self.bar.time);
        let reached = |level: Option<Price>, since, bar: &Bar, cause| {
            let level = level.filter(|&level| side.at_or_below(bar.worst(side), level))?;
            (since <= open).then_some(Loss { level, cause })
        };
        let stop = reached(position.exits.stop(side), since.stop, &self.bar, Cause::StopLoss);
        let ruin =
            reached(position.liquidation_price, since.liquidation, &self.mark, Cause::Liquidation);
        match (stop, ruin) {
            (Some(stop), Some(ruin)) if !side.at_or_below(stop.level, ruin.level) => Some(stop),
            _ => ruin.or(stop),
        }
    }

    #[inline(always)]
    pub(super) fn target_inside(&self, position: &Position) -> Option<Price> {
        let (side, since) = (position.side, position.since.target);
        let target = position.exits.take_profit?;
        let watched = position.closing.is_none() && since <= self.bar.time;
        (watched && side.at_or_below(target, self.best_after(position, since))).then_some(target)
    }

    /// Whether the bar opens at a funding event that paid the position a large rate.
    #[inline(always)]
    pub(super) fn follows_windfall(&self, position: &Position) -> bool {
        position.last_receipt.is_some_and(|(time, rate)| {
            time == self.bar.time && rate.units().abs() >= LARGE_RATE.units()
        })
    }

    /// Asks finer bars which of two reached levels came first.
    #[cold]
    pub(super) fn first_of(&self, position: &Position, gain: Price, loss: Loss) -> First {
        let by_marks = loss.cause == Cause::Liquidation && self.has_mark;
        let Some(finer) = self.data.and_then(|data| data.finer).filter(|_| !by_marks) else {
            return First::Unknown;
        };
        let (side, entry) = (position.side, self.entry_inside(position));
        // A gain counts only once a limit entry has filled, and a loss may precede a stop entry.
        let mut entered = entry != Some(FillRule::AtLimit);
        let lost = if entry == Some(FillRule::AtTrigger) { First::Unknown } else { First::Loss };
        let mut expected = self.bar.time;
        for fine in finer.between(self.bar.time, self.end).iter() {
            if fine.time != expected {
                break;
            }
            let loses = |price| side.at_or_below(price, loss.level);
            let gains = |price| entered && side.at_or_below(gain, price);
            match (loses(fine.worst(side)), gains(fine.best(side))) {
                (true, true) if loses(fine.open) => return lost,
                (true, true) if gains(fine.open) => return First::Gain,
                (true, true) => break,
                (true, false) => return lost,
                (false, true) => return First::Gain,
                (false, false) => {}
            }
            entered |= !side.at_or_below(position.entry_price, fine.worst(side));
            expected = expected + finer.interval;
        }
        First::Unknown
    }
}
