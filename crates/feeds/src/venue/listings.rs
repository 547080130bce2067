//! A venue's symbols and rules. The reply is large, so the home keeps it for an hour.

use std::{collections::BTreeMap, sync::Arc};

use paperfloor_core::{Code, Fault, Interval, Problem, Symbol, Time, nearest};
use serde::{Deserialize, Serialize};

use super::{Listing, Status, Venue, source::bad_reply};
use crate::guard::state;

const NOT_LISTED: Problem = Code::NOT_FOUND.problem(
    "The venue does not list this symbol.",
    "Use `nearest` if that was meant. `market universe` lists the symbols.",
);

const KEPT_FOR: Interval = Interval::HOUR;
/// How old a copy may be when something suggests that it has changed.
const RECHECKED_AFTER: Interval = Interval::SECOND.times(30);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Listings {
    /// On the venue's clock.
    read_at: Time,
    by_symbol: BTreeMap<Symbol, Listing>,
}

impl Venue {
    /// Every symbol, delisted ones too.
    pub fn listings(&self) -> Result<Vec<Listing>, Fault> {
        Ok(self.no_older_than(KEPT_FOR)?.by_symbol.values().map(|one| self.dated(one)).collect())
    }

    pub fn listing(&self, symbol: &Symbol) -> Result<Listing, Fault> {
        match self.no_older_than(KEPT_FOR)?.by_symbol.get(symbol) {
            Some(listing) => Ok(self.dated(listing)),
            None => self.fresh_listing(symbol),
        }
    }

    pub(super) fn fresh_listing(&self, symbol: &Symbol) -> Result<Listing, Fault> {
        let listings = self.no_older_than(RECHECKED_AFTER)?;
        listings.by_symbol.get(symbol).map(|listing| self.dated(listing)).ok_or_else(|| {
            let nearest = nearest(symbol.as_str(), listings.by_symbol.keys().map(Symbol::as_str));
            let fault = NOT_LISTED.at("symbol").with("symbol", symbol).with("nearest", nearest);
            fault.with("venue", self.name).with("market", self.market)
        })
    }

    /// An announced delisting takes effect at its time, whatever the age of our copy.
    fn dated(&self, listing: &Listing) -> Listing {
        let passed = listing.delisted_at.is_some_and(|time| time <= self.now);
        Listing {
            status: if passed { Status::Delisted } else { listing.status },
            ..listing.clone()
        }
    }

    fn no_older_than(&self, age: Interval) -> Result<Arc<Listings>, Fault> {
        let fresh =
            |copy: &Listings| (copy.read_at.millis() - self.now.millis()).abs() < age.millis();
        let mut held = self.listings.lock();
        if fresh(&held) {
            return Ok(held.clone());
        }
        let base = self.api.base(self.guard.settings(), None)?;
        let path = self.guard.state_folder(self.api, &base).join("listings.json");
        let mut copy: Listings = state::read(&path)?;
        if !fresh(&copy) {
            let mut listed = self.source.listings()?;
            let missing = |listed: &[Listing], old: &Listing| {
                old.status != Status::Delisted && listed.iter().all(|new| new.symbol != old.symbol)
            };
            if listed.is_empty() || copy.by_symbol.values().any(|old| missing(&listed, old)) {
                listed.extend(self.source.listings()?);
            }
            if listed.is_empty() {
                return Err(bad_reply("no symbols"));
            }
            // Kraken drops a delisted symbol from its list. Its bars must still confirm the end.
            copy.by_symbol.values_mut().for_each(|old| old.status = Status::Delisted);
            copy.by_symbol.extend(listed.into_iter().map(|new| (new.symbol.clone(), new)));
            copy.read_at = self.now;
            state::update(&path, |stored: &mut Listings| stored.clone_from(&copy))?;
        }
        *held = Arc::new(copy);
        Ok(held.clone())
    }
}
