//! The bars from before a strategy started, which its indicators need.

use paperfloor_core::{Bars, Fault, FundingEvent, MarketId, Time};
use paperfloor_data::{ContentHash, Store};
use serde::{Deserialize, Serialize};

use super::{Columns, Tape, tape::append};
use crate::FloorState;

/// One market's history up to the minute in which a strategy started. It belongs to that run, so
/// the run's indicators keep one origin whatever else the floor takes in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WarmUp {
    pub market: MarketId,
    pub(crate) until: Time,
    /// At the strategy's interval. The last may be unfinished at `until`.
    bars: ContentHash,
    funding: ContentHash,
}

impl WarmUp {
    pub fn store(
        market: MarketId,
        until: Time,
        (bars, funding): (Bars, &[FundingEvent]),
        store: &Store,
    ) -> Result<Self, Fault> {
        Ok(Self {
            market,
            until,
            bars: store.put_bars(bars)?,
            funding: store.put_funding(funding)?,
        })
    }

    pub fn first_bar(&self, store: &Store) -> Result<Option<Time>, Fault> {
        Ok(store.bars(self.bars)?.view().time.first().copied())
    }

    pub fn hashes(&self) -> [ContentHash; 2] {
        [self.bars, self.funding]
    }

    /// The history, and after it the floor's own minutes added up to its interval.
    pub(crate) fn continued(&self, state: &FloorState, store: &Store) -> Result<Columns, Fault> {
        self.since(Time::EARLIEST, state, store)
    }

    /// The same from the bar that holds `from`, at a cost that the run's age does not add to.
    /// Funding stays whole.
    pub(crate) fn since(
        &self,
        from: Time,
        state: &FloorState,
        store: &Store,
    ) -> Result<Columns, Fault> {
        let stored = store.bars(self.bars)?;
        let from = from.floor(stored.view().interval);
        let first_minute = self.until.max(from);
        let read = |tape: &Tape| -> Result<_, Fault> {
            Ok(Columns { funding: tape.funding(store)?, ..tape.since(first_minute, store)? })
        };
        let recent = state.tape(self.market).map(read).transpose()?;
        // A fork has the same minutes in files.
        let taped = match &recent {
            Some(columns) => columns.data(self.market),
            None => state.markets.listing(self.market).history.data(self.market, store)?,
        };
        let early = stored.view().between(from, Time::NEVER);
        let minutes = taped.bars.between(first_minute, Time::NEVER);
        let (interval, shared_open) = (early.interval, self.until.floor(early.interval));
        let shared_close = shared_open + interval;

        let mut shared = Columns::new(interval).bars;
        append(&mut shared, early.between(shared_open, Time::NEVER));
        append(&mut shared, minutes.between(shared_open, shared_close));

        let mut all = Columns::new(interval);
        append(&mut all.bars, early.between(Time::EARLIEST, shared_open));
        all.bars.extend(shared.view().merged(shared_open));
        append(&mut all.bars, minutes.resample(interval, shared_close..Time::NEVER).view());
        all.funding.extend(store.funding(self.funding)?.view());
        all.funding.extend(taped.funding.iter().filter(|event| event.time > self.until));
        Ok(all)
    }
}
