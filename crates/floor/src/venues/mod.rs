//! A floor's pools, lending pools and collections, and its traders' deals there.
//!
//! A new kind is a file with a `Plan`, and a list of them in [`VenuePlans`].

mod collection;
mod lending;
mod pool;
mod site;

use std::{collections::BTreeSet, sync::OnceLock};

use paperfloor_core::{
    Code, Deal, Fault, Money, Problem, Quantity, Rules, Symbol, Time, Venue, VenueId, VenueRow,
    VenueSpec, Verb, nearest,
};
use paperfloor_data::{Catalog, ContentHash, Store, StoredRows};
use paperfloor_journal::{Rows, number_key};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::site::{Draft, Site};
use crate::{Charter, FloorState, Listing, Name};

pub const DEALS: &str = "deal";
const MOST_OF_A_KIND: usize = 8;

const NOT_LISTED: Problem = Code::NOT_FOUND.problem(
    "This floor has no such venue.",
    "Use one of `venues`. A floor gets them from `pools`, `lending` and `collections` in \
     `floor create`.",
);

// Not a doc comment, which would replace a command's own help.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct VenuePlans {
    /// Constant-product pools. `[{}]` is one with every default.
    #[schemars(length(max = MOST_OF_A_KIND))]
    pub pools: Option<Vec<pool::PoolPlan>>,
    /// Lending pools, likewise.
    #[schemars(length(max = MOST_OF_A_KIND))]
    pub lending: Option<Vec<lending::LendingPlan>>,
    /// NFT collections, likewise.
    #[schemars(length(max = MOST_OF_A_KIND))]
    pub collections: Option<Vec<collection::CollectionPlan>>,
}

impl VenuePlans {
    /// Stores each venue's rows once all have been made, and `check` has passed their names.
    pub fn pin(
        &self,
        (charter, listings): (&Charter, &[Listing]),
        (catalog, store): (&Catalog, &Store),
        check: impl FnOnce(&[&Symbol]) -> Result<(), Fault>,
    ) -> Result<Vec<VenueListing>, Fault> {
        let site = Site { charter, markets: listings.iter().cloned().collect(), catalog, store };
        let mut drafts = Vec::new();
        site.draft("pools", &self.pools, &mut drafts)?;
        site.draft("lending", &self.lending, &mut drafts)?;
        site.draft("collections", &self.collections, &mut drafts)?;
        check(&drafts.iter().map(|draft| &draft.spec.name).collect::<Vec<_>>())?;
        let pin = |Draft { spec, source, rows }| {
            let rows = store.put_venue_rows(&rows)?;
            Ok(VenueListing { spec, source, rows, mapped: OnceLock::new() })
        };
        drafts.into_iter().map(pin).collect()
    }
}

/// A venue's terms, and the rows that the floor has pinned for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VenueListing {
    pub spec: VenueSpec,
    /// The source of its recorded history. `None` where that is modelled.
    pub source: Option<String>,
    pub rows: ContentHash,
    #[serde(skip)]
    mapped: OnceLock<StoredRows<VenueRow>>,
}

impl PartialEq for VenueListing {
    fn eq(&self, other: &Self) -> bool {
        (&self.spec, &self.source, self.rows) == (&other.spec, &other.source, other.rows)
    }
}

impl Eq for VenueListing {}

impl VenueListing {
    /// All of its rows, also past any clock.
    pub(crate) fn venue(&self, store: &Store) -> Result<Venue<'_>, Fault> {
        let rows = match self.mapped.get() {
            Some(rows) => rows,
            None => store.venue_rows(self.rows).map(|rows| self.mapped.get_or_init(|| rows))?,
        };
        Ok(Venue::new(&self.spec, rows.view()))
    }
}

impl Charter {
    /// With no name, the only one.
    pub fn find_venue(&self, name: Option<&Symbol>) -> Result<VenueId, Fault> {
        let names: Vec<_> = self.venues.iter().map(|it| it.spec.name.as_str()).collect();
        let found = match name {
            Some(name) => names.iter().position(|it| *it == name.as_str()),
            None => (names.len() == 1).then_some(0),
        };
        found.map(|at| VenueId(at as u32)).ok_or_else(|| {
            let meant = name.and_then(|name| nearest(name.as_str(), names.iter().copied()));
            NOT_LISTED.at("venue").with("nearest", meant).with("venues", &names)
        })
    }

    /// The files that its venues have pinned.
    pub fn venue_files(&self) -> impl Iterator<Item = ContentHash> {
        self.venues.iter().map(|listing| listing.rows)
    }
}

impl FloorState {
    /// These reach past the clock, so they are for the wallet and the engine alone.
    pub(crate) fn venue_data(&self, store: &Store) -> Result<Vec<Venue<'_>>, Fault> {
        self.charter.venues.iter().map(|listing| listing.venue(store)).collect()
    }

    /// For whatever may deal at a venue, or value what is held there.
    pub fn rules_with<'a>(&'a self, venues: &'a [Venue<'a>]) -> Rules<'a> {
        Rules { venues, ..self.rules() }
    }
}

/// An action at a venue, as it was settled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DealRecord {
    pub time: Time,
    pub venue: Symbol,
    pub action: Verb,
    /// Tokens, items, or units of liquidity. A lending pool's unit is 1 in cash.
    pub quantity: Quantity,
    /// The change in free cash, after `fee` and `gas`.
    pub cash: Money,
    /// The pool's fee, or royalty and market fee.
    pub fee: Money,
    pub gas: Money,
    /// With any `rewards`, and before `fee` and `gas`.
    pub realized_pnl: Money,
    /// The fee income or interest that was paid out.
    pub rewards: Money,
}

impl DealRecord {
    pub fn new(deal: &Deal, charter: &Charter) -> Self {
        let &Deal { time, venue, verb, quantity, cash, fee, gas, realized_pnl, rewards } = deal;
        let venue = charter.venues[venue.index()].spec.name.clone();
        Self { time, venue, action: verb, quantity, cash, fee, gas, realized_pnl, rewards }
    }
}

/// How many deals a trader has made, and where.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dealings {
    pub count: u64,
    pub venues: BTreeSet<VenueId>,
}

impl Dealings {
    pub(crate) fn apply(&mut self, deal: &Deal, charter: &Charter, trader: &Name, rows: &mut Rows) {
        self.count += 1;
        self.venues.insert(deal.venue);
        rows.put(DEALS, trader.as_str(), &number_key(self.count), &DealRecord::new(deal, charter));
    }
}
