//! Reading a floor's venues, and what a trader holds and has done there.

use std::collections::BTreeMap;

use paperfloor_core::{
    Fault, HoldingValue, Money, Quantity, Symbol, Time, VenueId, VenueKind, VenueState,
};
use paperfloor_floor::{Charter, DEALS, DealRecord, FloorView, Trader};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::account::own_rows;
use crate::{
    Caveat, Command, Context, Done, Notes, Provenance, Reply, Risk, SeatKind, paging::MOST_ROWS,
    seats,
};

const MODELLED_POOL: Caveat = Caveat {
    code: "modelled_pool",
    message: "This pool follows a market's closes. Its depth and fee income are modelled.",
};
const MODELLED_SERIES: Caveat = Caveat {
    code: "modelled_series",
    message: "These rates or resale prices come from a seeded model, not from a real venue.",
};
const MODELLED_RESALE: Caveat = Caveat {
    code: "modelled_resale",
    message: "The mint, bids and asks are modelled around recorded prices, which may be averages.",
};

impl Notes {
    pub fn dealing_at(&mut self, view: &FloorView, id: VenueId) {
        let listing = &view.charter.venues[id.index()];
        self.source(Provenance::new(listing.source.as_deref().unwrap_or("model")));
        if let Some(market) = listing.spec.market {
            self.prices_from(&view.markets.listing(market).history.source);
        }
        let caveat = match (&listing.source, listing.spec.kind()) {
            (None, VenueKind::Pool) => MODELLED_POOL,
            (None, _) => MODELLED_SERIES,
            (_, VenueKind::Collection) => MODELLED_RESALE,
            _ => return,
        };
        self.caveat(caveat, Some(&listing.spec.name));
    }

    pub fn dealt_by(&mut self, view: &FloorView, trader: &Trader) {
        trader.records.deals.venues.iter().for_each(|&id| self.dealing_at(view, id));
    }

    pub fn dealing_at_any(&mut self, view: &FloorView) {
        (0..view.charter.venues.len() as u32).for_each(|id| self.dealing_at(view, VenueId(id)));
    }
}

/// List the floor's pools, lending pools and collections as they stand at the clock.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct VenueList {}

#[derive(Default, Serialize, JsonSchema)]
pub struct Venues {
    /// A list for each kind that the floor has, such as `pools`.
    #[serde(flatten)]
    by_kind: BTreeMap<&'static str, Vec<Listed>>,
    /// Those whose data has not begun.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_open: Vec<Symbol>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    venue: Symbol,
    #[serde(flatten)]
    state: VenueState,
    /// What every action costs here.
    gas: Money,
    updated_at: Time,
    /// Whether its data is recent enough for it to take new money.
    fresh: bool,
}

impl Command for VenueList {
    const NAME: &str = "venue list";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    type Output = Venues;

    fn run(self, context: &Context) -> Result<Done<Venues>, Fault> {
        context.on_floor(|desk| {
            let (view, mut all, mut notes) = (desk.view(), Venues::default(), Notes::default());
            for venue in view.venues()? {
                let (now, name, gas) = (view.now(), venue.spec.name.clone(), venue.spec.gas);
                let Some((state, row)) = venue.state(now)?.zip(venue.row(now)) else {
                    all.not_open.push(name);
                    continue;
                };
                let (updated_at, fresh) = (row.time, venue.is_fresh(now));
                let listed = Listed { venue: name, state, gas, updated_at, fresh };
                all.by_kind.entry(venue.spec.kind().plural()).or_default().push(listed);
            }
            notes.dealing_at_any(&view);
            Ok(Reply::new(all).noted(notes))
        })
    }
}

/// List the trader's deals at venues, oldest first, each with its fee, gas and profit.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct VenueDeals {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Deals {
    deals: Vec<DealRecord>,
}

impl Command for VenueDeals {
    const NAME: &str = "venue deals";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    type Output = Deals;

    fn run(self, context: &Context) -> Result<Done<Deals>, Fault> {
        let page = (self.limit, self.cursor);
        context.on_floor(|desk| own_rows(desk, DEALS, page, |deals| Deals { deals }))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct HeldAtVenue {
    venue: Symbol,
    kind: VenueKind,
    /// Tokens or items.
    quantity: Quantity,
    /// Units of a pool's liquidity, or the cash supplied to a lending pool.
    liquidity: Quantity,
    cost: Money,
    /// At the pool's price or the first net bid, without `rewards`.
    value: Money,
    /// Fee income or interest that has not been claimed.
    rewards: Money,
    /// What the liquidity is worth less than the tokens and cash that went into it.
    impermanent_loss: Money,
    unrealized_pnl: Money,
}

impl HeldAtVenue {
    pub fn new(held: &HoldingValue, charter: &Charter) -> Self {
        let &HoldingValue { holding, value, rewards, impermanent_loss, unrealized_pnl } = held;
        let spec = &charter.venues[holding.venue.index()].spec;
        Self {
            venue: spec.name.clone(),
            kind: spec.kind(),
            quantity: holding.owned.quantity,
            liquidity: holding.liquidity.quantity,
            cost: holding.cost(),
            value,
            rewards,
            impermanent_loss,
            unrealized_pnl,
        }
    }
}
