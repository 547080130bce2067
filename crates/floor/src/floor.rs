//! An open floor, and the one view of its markets that ends at its clock.

use std::sync::{Arc, OnceLock};

use paperfloor_core::{Bar, Fault, Market, MarketData, MarketId, Price, Symbol, Time};
use paperfloor_data::{Reading, SeriesKind, Store};
use paperfloor_facts::{FactFiles, Facts};
use paperfloor_journal::Journal;

use crate::{
    Charter, FloorState, Gateway, Listing, Markets, Name, Seat, entry::Journaled, sims::Board,
    supervision::follow_up,
};

pub(crate) type FloorJournal = Journal<Journaled<FloorState>>;

pub struct Floor {
    gateway: Gateway<FloorState>,
    pub(crate) store: Store,
    charter: OnceLock<Arc<Charter>>,
    pub(crate) board: Board,
}

impl Floor {
    pub(crate) fn new(mut gateway: Gateway<FloorState>, store: Store) -> Self {
        let files = store.clone();
        gateway.follow_up = Some(Box::new(move |turn, found| follow_up(turn, found, &files)));
        Self { gateway, store, charter: OnceLock::new(), board: Board::default() }
    }

    pub fn name(&self) -> &Name {
        self.gateway.name()
    }

    pub fn gateway(&self) -> &Gateway<FloorState> {
        &self.gateway
    }

    /// Whether a call has found that it is removed or replaced.
    pub fn is_retired(&self) -> bool {
        self.gateway.journal.is_retired()
    }

    /// Read once, since it never changes. `None` before the floor's first entry.
    pub fn charter(&self) -> Result<Option<&Charter>, Fault> {
        if self.charter.get().is_none() {
            self.gateway.peek(|state, reader| {
                if reader.newest()? > 0 {
                    self.charter.get_or_init(|| state.charter.clone());
                }
                Ok(())
            })?;
        }
        Ok(self.charter.get().map(|charter| &**charter))
    }

    /// The markets as this seat may see them now, for work outside the lock.
    pub fn view(&self, seat: &Seat) -> Result<FloorView, Fault> {
        self.gateway.peek(|state, _| state.admit(seat).map(|()| self.view_of(state)))
    }

    pub fn view_of(&self, state: &FloorState) -> FloorView {
        FloorView {
            charter: state.charter.clone(),
            markets: state.markets.clone(),
            fact_files: state.facts.clone(),
            now: state.now,
            store: self.store.clone(),
        }
    }
}

/// The clock is a wall: this is a caller's only way to a floor's data, and it ends at `now`.
#[derive(Clone)]
pub struct FloorView {
    pub charter: Arc<Charter>,
    pub markets: Arc<Markets>,
    pub fact_files: FactFiles,
    now: Time,
    pub(crate) store: Store,
}

impl FloorView {
    /// Stored markets that are on no floor, as they were known at `now`.
    pub fn of_stored(store: &Store, listings: Vec<Listing>, now: Time) -> Self {
        let markets = Arc::new(listings.into_iter().collect());
        Self {
            charter: Arc::default(),
            markets,
            fact_files: FactFiles::default(),
            now,
            store: store.clone(),
        }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// The floor's reference data, as it was known by `now`.
    pub fn facts(&self) -> Result<Facts, Fault> {
        self.fact_files.open(&self.store, self.now)
    }

    /// The view as it was at an earlier time. A later time changes nothing.
    pub fn back_to(self, time: Time) -> Self {
        Self { now: self.now.min(time), ..self }
    }

    /// The view at any time, also past the clock, where the seat is the operator's.
    pub fn at(self, time: Time, seat: &Seat) -> Self {
        match seat {
            Seat::Operator => Self { now: time, ..self },
            _ => self.back_to(time),
        }
    }

    /// Lends the open interest or the ratios that were known by `now`.
    pub fn with_readings<T>(
        &self,
        id: MarketId,
        kind: SeriesKind,
        read: impl FnOnce(&[Reading]) -> T,
    ) -> Result<T, Fault> {
        let hash = self.markets.listing(id).history.readings(kind);
        let stored = hash.map(|hash| self.store.readings(hash)).transpose()?;
        Ok(read(stored.as_ref().map_or(&[], |all| Reading::known_by(all.view(), self.now))))
    }

    /// The pools, lending pools and collections, as far as they were known by `now`.
    pub fn venues(&self) -> Result<Vec<paperfloor_core::Venue<'_>>, Fault> {
        self.charter.venues.iter().map(|it| Ok(it.venue(&self.store)?.known_at(self.now))).collect()
    }

    /// The perpetual, unless the floor trades this symbol on spot alone.
    pub fn usual_market(&self, symbol: &Symbol) -> Market {
        let listed = self.markets.find(symbol, None).map(|id| self.markets.instrument(id).market);
        let first = self.charter.feed.as_ref().and_then(|feed| feed.markets.first().copied());
        listed.ok().or(first).unwrap_or_default()
    }

    /// Whether the market has any funding records, past or to come.
    pub(crate) fn has_funding(&self, id: MarketId) -> Result<bool, Fault> {
        Ok(!self.markets.listing(id).history.data(id, &self.store)?.funding.is_empty())
    }

    /// The last close, unless it is an old one of a market that a live floor no longer follows.
    pub fn last_price(&self, id: MarketId) -> Result<Option<Price>, Fault> {
        match self.markets.listing(id).history.tape() {
            Some(tape) if self.charter.clock == crate::ClockKind::Context => {
                Ok(tape.glimpsed_price())
            }
            Some(tape) => Ok(tape.last_close(self.now)),
            None => Ok(self.data(id)?.last_price(self.now)),
        }
    }

    /// Up to `most` of the bars that closed after `from`, at a cost that no floor's age adds to.
    pub fn newest_bars(&self, id: MarketId, from: Time, most: usize) -> Result<Vec<Bar>, Fault> {
        let (history, interval) = (&self.markets.listing(id).history, self.charter.interval);
        let first = from.max(self.now - interval.times(most as i64)).floor(interval);
        let taped = history.tape().map(|tape| tape.since(first, &self.store)).transpose()?;
        let bars = match &taped {
            Some(columns) => columns.bars.view(),
            None => history.data(id, &self.store)?.bars,
        };
        Ok(bars.known_at(self.now).between(first, Time::NEVER).iter().collect())
    }

    /// All that was known of a market by `now`. A live floor has only the minutes that it followed.
    pub fn data(&self, id: MarketId) -> Result<MarketData<'_>, Fault> {
        let all = self.markets.listing(id).history.data(id, &self.store)?;
        Ok(MarketData {
            id,
            bars: all.bars.known_at(self.now),
            marks: all.marks.map(|bars| bars.known_at(self.now)),
            // Funding uses only a mark bar's open, which is known as soon as the bar starts.
            funding_marks: all
                .funding_marks
                .map(|marks| marks.between(Time::EARLIEST, self.now.next())),
            finer: all.finer.map(|bars| bars.known_at(self.now)),
            funding: &all.funding[..all.funding.partition_point(|event| event.time <= self.now)],
        })
    }
}
