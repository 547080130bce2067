//! A new replay floor that shares another floor's entries up to one of them.

use std::{collections::BTreeSet, sync::Arc};

use paperfloor_core::{BarColumns, Bars, Code, Fault, MarketId, Problem, Time};
use paperfloor_data::{Catalog, ContentHash, Store, Wanted};
use paperfloor_journal::{Durability, Hash, Head, Machine, Reader, Rows};
use serde::{Deserialize, Serialize};

use crate::{
    Call, Charter, ClockKind, Cut, Desk, Floor, FloorAction, FloorEvent, FloorState, Home,
    HomeEvent, HomeState, Listing, LoopLog, Mask, Name, Seat, Turn, read_floor_entry,
};

const NO_SUCH_ENTRY: Problem = Code::NOT_FOUND
    .problem("The floor has no such entry.", "Use an `audit_id` from `journal list`.");
const NO_PRICES: Problem = Code::NOT_FOUND.problem(
    "This floor has kept no prices, so a fork would have nothing to replay.",
    "A live floor keeps the minutes of the markets that it trades. Add more with `data fetch`.",
);

/// Where a floor left the one that it was forked from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fork {
    pub floor: Name,
    /// The last entry that they share, and its hash.
    pub entry: u64,
    pub head: Hash,
}

/// The `audit_id` of the last shared entry.
impl std::fmt::Display for Fork {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.floor, self.entry)
    }
}

/// Hashed and kept for ever, so its JSON must never change.
#[derive(Clone, Serialize, Deserialize)]
pub struct Forked {
    fork: Fork,
    /// Where the other floor had a feed: its prices as history, and where they end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    history: Option<(Vec<Listing>, Time)>,
}

/// A fork, before it has a name.
pub struct ForkPlan {
    parent: Reader,
    forked: Forked,
}

impl Forked {
    pub(crate) fn files(&self) -> Vec<ContentHash> {
        let listings = self.history.iter().flat_map(|(listings, _)| listings);
        listings.flat_map(|listing| listing.history.hashes()).collect()
    }

    /// Only prices that came by a feed may be replaced.
    pub(crate) fn fits(&self, state: &FloorState) -> bool {
        self.history.is_some() == state.charter.feed.is_some()
    }
}

impl FloorState {
    pub(crate) fn apply_fork(&mut self, Forked { fork, history }: &Forked) {
        let charter = Arc::make_mut(&mut self.charter);
        (charter.fork, self.inherited_notices) = (Some(fork.clone()), Some(self.notices));
        // A runner would revoke these, and they are still the other floor's.
        self.hosted.values_mut().for_each(|hosted| hosted.token_id = None);
        if let Some((listings, end)) = history {
            (charter.clock, charter.feed, charter.end) = (ClockKind::Replay, None, *end);
            self.markets = Arc::new(listings.iter().cloned().collect());
            (self.feed_lost, self.signal_loop) = (false, LoopLog::default());
        }
    }
}

impl Floor {
    /// Fills an empty journal with another's entries up to `last`, byte for byte and in one commit.
    /// Returns the data files that they name.
    pub(crate) fn copy_entries(
        &self,
        from: &Reader,
        last: u64,
    ) -> Result<BTreeSet<ContentHash>, Fault> {
        let mut files = BTreeSet::new();
        self.gateway().journal.transact(Durability::Synced, |copy| {
            from.walk(Head::default(), |stored| {
                if stored.number > last {
                    return Ok(());
                }
                let entry = read_floor_entry(stored)?;
                files.extend(entry.events.iter().flat_map(FloorEvent::all_files));
                copy.append_copy(stored)
            })
        })?;
        Ok(files)
    }

    /// It takes this floor's lock, so it comes before the home's is taken.
    pub fn plan_fork(&self, entry: u64, home: &Home) -> Result<ForkPlan, Fault> {
        let parent = self.gateway().reader()?;
        let Some(last) = parent.entry(entry)? else {
            return Err(NO_SUCH_ENTRY.at("from").with("entries", parent.newest()?));
        };
        let (view, mut history) = (self.view(&Seat::Operator)?, None);
        if view.charter.feed.is_some() {
            let (catalog, span) = (home.catalog()?, view.charter.start..view.now());
            let replayable =
                |id| replayable(view.markets.listing(id), &span, &catalog, &self.store);
            let cuts = view.markets.ids().map(replayable).collect::<Result<Vec<_>, _>>()?;
            let end = cuts.iter().filter_map(|cut| Some(cut.bars.view().span()?.end)).max();
            let end = end.ok_or_else(|| NO_PRICES.at("from"))?;
            let listings = cuts.iter().map(|cut| Listing::stored_from(cut, &self.store));
            history = Some((listings.collect::<Result<_, _>>()?, end));
        } else if view.charter.fork.is_some() && charter_at(&parent, entry)?.feed.is_some() {
            // A fork of a live floor had a feed in its early entries.
            let listings = view.markets.ids().map(|id| view.markets.listing(id).clone());
            history = Some((listings.collect(), view.charter.end));
        }
        let fork = Fork { floor: self.name().clone(), entry, head: last.hash };
        Ok(ForkPlan { parent, forked: Forked { fork, history } })
    }
}

fn charter_at(journal: &Reader, entry: u64) -> Result<Arc<Charter>, Fault> {
    let mut state = crate::entry::Journaled::<FloorState>::default();
    journal.walk(Head::default(), |stored| match stored.number <= entry {
        true => state.absorb(stored, &mut Rows::discarding()),
        false => Ok(()),
    })?;
    Ok(state.0.charter)
}

/// The minutes that a floor took in, and around them any that the home has from the same venue.
fn replayable(
    listing: &Listing,
    span: &std::ops::Range<Time>,
    catalog: &Catalog,
    store: &Store,
) -> Result<Cut, Fault> {
    let (id, instrument, source) =
        (MarketId::default(), &listing.instrument, &listing.history.source);
    let own = listing.history.data(id, store)?;
    let (from, to) = (Some(span.start), Some(span.end));
    let wanted = Wanted { interval: Some(own.bars.interval), from, to, source: Some(source) };
    let fetched = catalog.select(&instrument.symbol, instrument.market, wanted).ok();
    let fetched = fetched.map(|selection| Listing::pin(store, &selection)).transpose()?;
    let more = fetched.as_ref().map(|it| it.history.data(id, store)).transpose()?;
    let joined = |own: Option<Bars>, more: Option<Bars>| {
        let mut rows: Vec<_> = own.into_iter().flat_map(Bars::iter).collect();
        rows.extend(more.into_iter().flat_map(|bars| bars.known_at(span.end).iter()));
        rows.sort_by_key(|bar| bar.time);
        rows.dedup_by_key(|bar| bar.time);
        let has_volume = rows.iter().all(|bar| bar.volume.is_some());
        let mut bars = BarColumns::new(paperfloor_core::Interval::MINUTE, has_volume);
        bars.extend(rows);
        bars
    };
    let mut funding = [own.funding, more.map_or(&[], |more| more.funding)].concat();
    funding.sort_by_key(|event| event.time);
    funding.dedup_by_key(|event| event.time);
    Ok(Cut {
        instrument: instrument.clone(),
        assumed_rules: listing.assumed_rules,
        pays_dividends: listing.pays_dividends,
        source: source.clone(),
        bars: joined(Some(own.bars), more.map(|more| more.bars)),
        finer: None,
        marks: Some(joined(own.marks, more.and_then(|it| it.marks)))
            .filter(|it| !it.time.is_empty()),
        funding_marks: None,
        funding,
        readings: Default::default(),
    })
}

impl Home {
    /// The fork's chain proves where it came from. Tokens are the home's, so none comes along.
    pub fn found_fork(
        &self,
        turn: &mut Turn<HomeState>,
        name: &Name,
        ForkPlan { parent, forked }: ForkPlan,
    ) -> Result<Floor, Fault> {
        turn.state().check_free(name)?;
        // A fork that died before the home recorded it has left a journal of many entries.
        if self.shelf().floor(&turn.state().journals.of(name)).exists()? {
            turn.choose_new_journal(name);
        }
        let floor = self.create_floor(turn, name)?;
        let mut hashes = floor.copy_entries(&parent, forked.fork.entry)?;
        hashes.extend(forked.files());
        turn.emit(HomeEvent::Pinned { by: format!("floor {name}"), hashes });
        if let Some(mask) = Mask::of_floor(turn.reader(), &forked.fork.floor)? {
            turn.emit(HomeEvent::Masked(name.clone(), mask.into()));
        }
        floor.gateway().beside(&Call::founding("floor fork"), |turn| {
            let mut desk = Desk::new(&floor, turn, &Seat::Operator, None);
            desk.emit(FloorEvent::Forked(forked.into()));
            // A wallet that was waiting for its feed can now be settled.
            let state = desk.state();
            if state.traders.values().any(|trader| !state.is_current(trader)) {
                desk.perform(FloorAction::Advance { to: state.now })?;
            }
            desk.do_chores(FloorState::duty_left)
        })?;
        Ok(floor)
    }
}
