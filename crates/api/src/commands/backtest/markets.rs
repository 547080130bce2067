//! Chooses a backtest's data: from the store, or from a floor up to its clock.

use std::{collections::BTreeSet, sync::Arc};

use paperfloor_core::{Code, Costs, Fault, Interval, Law, Market, Money, Problem, Symbol, Time};
use paperfloor_data::{Catalog, SeriesKind, Wanted};
use paperfloor_feeds::VenueName;
use paperfloor_floor::{Floor, FloorView, Listing, wall_clock};
use paperfloor_strategy::Plan;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::recipe::Ground;
use crate::{Context, Seat, commands::reference::Adjusting, fetching::History};

const MOST_SYMBOLS: usize = 500;
const DEFAULT_CASH: Money = Money::whole(100_000);

const WHICH_SYMBOLS: Problem = Code::INVALID_ARGUMENT.problem(
    "It is not clear what to trade.",
    "Give `symbols`, such as BTCUSDT: from among `stored`, or others, whose bars are then fetched.",
);
const TOO_MANY_SYMBOLS: Problem =
    Code::LIMIT_EXCEEDED.problem("There are too many symbols.", "Trade at most `limit` at once.");
const BACKWARDS: Problem = Code::INVALID_ARGUMENT
    .problem("`from` is not before `to`.", "Give the earlier time as `from`.");

/// What runs and sweeps both take.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// All on one wallet. By default, the floor's.
    #[schemars(length(min = 1, max = MOST_SYMBOLS))]
    pub symbols: Option<Vec<Symbol>>,
    market: Option<Market>,
    /// Such as `1h`.
    interval: Option<Interval>,
    /// Earlier bars warm the indicators up.
    from: Option<Time>,
    /// Exclusive. A trader's backtest ends by its clock.
    to: Option<Time>,
    /// Default 100000.
    cash: Option<Money>,
    /// By default, the floor's.
    costs: Option<Costs>,
    /// By default, the floor's.
    law: Option<Law>,
}

/// Where a backtest finds its data.
pub enum Supply<'a> {
    Floor(&'a Arc<Floor>, FloorView),
    /// A live floor has only the minutes that it followed, so its venue's history is fetched.
    Venue(&'a Arc<Floor>, FloorView, Arc<Catalog>),
    Store(Arc<Catalog>),
}

impl<'a> Supply<'a> {
    /// The store holds every floor's future, so beside a floor it is the operator's alone.
    pub fn of(context: &'a Context) -> Result<Self, Fault> {
        let named = context.named_floor().or(context.named_trader()).is_some();
        let is_operator = *context.seat() == Seat::Operator;
        if !named && (is_operator || context.home.floor_names()?.is_empty()) {
            return Ok(Self::Store(context.home.catalog()?));
        }
        let (floor, view) = (context.floor()?, context.view()?);
        Ok(match view.charter.venue() {
            Some(_) => Self::Venue(floor, view, context.home.catalog()?),
            None => Self::Floor(floor, view),
        })
    }

    fn venue(&self) -> Option<VenueName> {
        if let Self::Venue(_, view, _) = self { view.charter.venue() } else { None }
    }

    fn markets(&self) -> BTreeSet<(Symbol, Market)> {
        match self {
            Self::Floor(_, view) | Self::Venue(_, view, _) => {
                view.markets.instruments().iter().map(|it| (it.symbol.clone(), it.market)).collect()
            }
            Self::Store(catalog) => {
                let keys = catalog.iter().map(|series| &series.key);
                let bars = keys.filter(|key| key.kind == SeriesKind::Bars);
                bars.map(|key| (key.symbol.clone(), key.market)).collect()
            }
        }
    }

    /// With the interval that the market has, or was asked for.
    fn listing(
        &self,
        symbol: &Symbol,
        market: Market,
        wanted: Wanted,
    ) -> Result<(Listing, Interval), Fault> {
        let venue = self.venue().map(|venue| venue.to_string());
        let stored = |catalog: &Catalog| {
            let source = venue.as_deref();
            let selection = catalog.select(symbol, market, Wanted { source, ..wanted })?;
            Ok((Listing::as_stored(&selection)?, selection.interval))
        };
        let found = match self {
            Self::Floor(_, view) => view.markets.find(symbol, Some(market)).map(|id| {
                (view.markets.listing(id).clone(), wanted.interval.unwrap_or(view.charter.interval))
            }),
            Self::Venue(.., catalog) | Self::Store(catalog) => stored(catalog),
        };
        found.map_err(at_symbols)
    }
}

fn at_symbols(fault: Fault) -> Fault {
    if fault.field_path() == Some("symbol") { fault.at("symbols") } else { fault }
}

impl Terms {
    /// `plan` says which market it is written for, and which other symbols it reads.
    pub fn ground(
        &self,
        context: &Context,
        supply: &mut Supply,
        plan: Option<&Plan>,
    ) -> Result<Ground, Fault> {
        let seat = context.seat();
        let (from, to) = (self.from.unwrap_or(Time::EARLIEST), self.to.unwrap_or(Time::NEVER));
        if from >= to {
            return Err(BACKWARDS.at("from"));
        }
        let (to, costs, law) = match supply {
            Supply::Floor(_, view) | Supply::Venue(_, view, _) => {
                let end = self.to.map_or(view.now(), |to| view.clone().at(to, seat).now());
                (end, view.charter.costs, view.charter.law.clone())
            }
            Supply::Store(_) => (to, Costs::default(), Law::default()),
        };
        let (costs, law) = (self.costs.unwrap_or(costs), self.law.clone().unwrap_or(law));
        costs.validate().map_err(|fault| fault.within("costs"))?;
        law.validate().map_err(|fault| fault.within("law"))?;

        let mut market = self.market.or(plan.and_then(Plan::market));
        if let (Supply::Venue(_, view, _), Some(symbols)) = (&supply, &self.symbols) {
            market = market.or(symbols.iter().map(|symbol| view.usual_market(symbol)).min());
        }
        let not_fetched = self.fetch_missing(context, supply, market, plan)?;
        let known = supply.markets();
        let symbols = self.symbols(supply, &known, market)?;
        // Perpetuals, where there are any.
        let usual = |symbol: &Symbol| known.iter().find(|it| it.0 == *symbol).map(|it| it.1);
        let market = market.or(symbols.iter().filter_map(usual).min()).unwrap_or_default();
        let wanted = |interval| Wanted { interval, from: self.from, to: self.to, source: None };
        let traded = |interval| {
            let listing = |symbol| supply.listing(symbol, market, wanted(interval));
            symbols.iter().map(listing).collect::<Result<(Vec<_>, Vec<_>), _>>()
        };
        let (mut listings, intervals) = traded(self.interval)?;
        let interval = intervals.iter().copied().max().expect("there is a symbol");
        if intervals.iter().any(|&own| own != interval) {
            listings = traded(Some(interval))?.0;
        }
        let needs = plan.map(|plan| plan.needs(interval)).transpose()?.unwrap_or_default();
        for symbol in needs.symbols.difference(&symbols) {
            let same = known.contains(&(symbol.clone(), market));
            let market = usual(symbol).filter(|_| !same).unwrap_or(market);
            let read = supply.listing(symbol, market, wanted(Some(interval)));
            listings.push(read.map_err(|fault| fault.at("strategy"))?.0);
        }
        let files = match supply {
            Supply::Floor(_, view) | Supply::Venue(_, view, _) => view.fact_files.clone(),
            Supply::Store(_) => context.home.fact_files()?,
        };
        let has_split = |listing: &Listing| {
            let known = (&files, context.home.store());
            let splits = Adjusting::splits_by(to, known, &listing.instrument.symbol);
            !splits.is_ok_and(|splits| splits.is_empty())
        };
        let reads_facts = !needs.facts.is_empty() || listings.iter().any(has_split);
        let facts = if reads_facts { files } else { Default::default() };
        let (traded, cash) = (symbols.len(), self.cash.unwrap_or(DEFAULT_CASH));
        Ok(Ground { listings, traded, interval, from, to, cash, costs, law, not_fetched, facts })
    }

    /// Brings the store up to what is asked. Returns the symbols of which a part could not be had.
    fn fetch_missing(
        &self,
        context: &Context,
        supply: &mut Supply,
        market: Option<Market>,
        plan: Option<&Plan>,
    ) -> Result<Vec<Symbol>, Fault> {
        let now = match supply {
            Supply::Floor(..) => return Ok(Vec::new()),
            Supply::Venue(_, view, _) => view.now(),
            Supply::Store(_) => wall_clock(),
        };
        let known = supply.markets();
        let mut symbols = self.symbols(supply, &known, market)?;
        let stored = known.iter().filter(|it| symbols.contains(&it.0)).map(|it| it.1);
        let market = market.or(stored.min()).unwrap_or_default();
        // A plan that does not fit this interval is refused later, once the interval is certain.
        let needs = plan.and_then(|plan| plan.needs(self.interval.unwrap_or(Interval::HOUR)).ok());
        let needs = needs.unwrap_or_default();
        let stored_elsewhere = |symbol: &Symbol| {
            !known.contains(&(symbol.clone(), market)) && known.iter().any(|it| it.0 == *symbol)
        };
        symbols.extend(needs.symbols.into_iter().filter(|symbol| !stored_elsewhere(symbol)));
        let history = History {
            symbols: &Vec::from_iter(symbols),
            market,
            interval: self.interval,
            from: self.from,
            to: self.to,
            warm_up_bars: needs.warm_up_bars,
            venue: supply.venue(),
            now,
        };
        let not_fetched = history.fetch_missing(context).map_err(at_symbols)?;
        if let Supply::Venue(.., catalog) | Supply::Store(catalog) = supply {
            *catalog = context.home.catalog()?;
        }
        Ok(not_fetched)
    }

    /// Sorted, so that the order in which they are given changes no result.
    fn symbols(
        &self,
        supply: &Supply,
        known: &BTreeSet<(Symbol, Market)>,
        market: Option<Market>,
    ) -> Result<BTreeSet<Symbol>, Fault> {
        let known = known.iter().filter(|it| market.is_none_or(|market| market == it.1));
        let known = BTreeSet::from_iter(known.map(|it| it.0.clone()));
        let symbols = match (&self.symbols, supply, known.len()) {
            (Some(symbols), ..) => symbols.iter().cloned().collect(),
            (None, Supply::Floor(..) | Supply::Venue(..), 1..) | (None, Supply::Store(_), 1) => {
                known
            }
            _ => {
                let stored = Vec::from_iter(known.iter().take(20));
                return Err(WHICH_SYMBOLS.at("symbols").with("stored", stored));
            }
        };
        if symbols.len() > MOST_SYMBOLS {
            return Err(TOO_MANY_SYMBOLS.at("symbols").with("limit", MOST_SYMBOLS));
        }
        Ok(symbols)
    }
}
