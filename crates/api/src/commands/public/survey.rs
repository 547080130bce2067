//! Many symbols at a glance, from the routes that give them all in one request.

use std::{cmp::Reverse, collections::BTreeMap};

use paperfloor_core::{Fault, Instrument, Market, MarketId, Money, Price, Quantity, Rate, Symbol};
use paperfloor_feeds::{BySymbol, FAMILY_UNAVAILABLE, Family, Status, Venue};
use paperfloor_floor::FloorView;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Place, PublicRead,
    families::{Day, Missing},
    from_floor, from_venue,
    replay::last_day,
};
use crate::{
    Reply,
    paging::{MOST_ROWS, rows_to_fetch, try_take_page},
};

const BATCHED: [Family; 3] = [Family::BookTicker, Family::DayTicker, Family::PremiumIndex];
const DEFAULT_SYMBOLS: usize = 20;
const DEFAULT_QUOTE: &str = "USDT";

/// The tradable symbols that end in `quote`, with their last day, the most traded first.
fn most_traded(venue: &Venue, quote: &str) -> Result<Vec<(Instrument, Option<Day>)>, Fault> {
    let days = venue.day_tickers(None)?;
    let listings = venue.listings()?.into_iter();
    let mut ranked: Vec<_> = listings
        .filter(|one| one.status == Status::Trading && one.symbol.as_str().ends_with(quote))
        .map(|one| (one.instrument, days.get(&one.symbol).copied().map(Day::of_ticker)))
        .collect();
    ranked.sort_by_key(|(_, day)| Reverse(day.and_then(|day| day.quote_volume)));
    Ok(ranked)
}

fn markets_of(view: &FloorView, market: Option<Market>) -> impl Iterator<Item = MarketId> {
    view.markets
        .ids()
        .filter(move |id| market.is_none_or(|it| view.markets.instrument(*id).market == it))
}

/// Read prices, the day's change, the best bid and ask, and the premium of many symbols in three
/// requests. The families that have no such batch route are named in `left_out`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketSnapshot {
    /// Default: the 20 most traded, or a replay floor's first 20.
    #[schemars(length(min = 1, max = 500))]
    symbols: Option<Vec<Symbol>>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize, JsonSchema)]
pub struct Snapshot {
    symbols: Vec<Glance>,
    /// Read these with `market read` or `market bundle`.
    left_out: Vec<Family>,
    /// Batch families that could not be had.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    missing: Vec<Missing>,
}

#[derive(Serialize, JsonSchema)]
struct Glance {
    symbol: Symbol,
    market: Market,
    last: Option<Price>,
    /// Over 24 hours.
    change_pct: Option<Rate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quote_volume: Option<Money>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bid: Option<Price>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ask: Option<Price>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Price>,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<Price>,
    /// An estimate.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_funding_rate: Option<Rate>,
}

impl Glance {
    fn new(instrument: &Instrument, last: Option<Price>, day: Option<Day>) -> Self {
        Self {
            symbol: instrument.symbol.clone(),
            market: instrument.market,
            last,
            change_pct: day.and_then(|day| day.change_pct),
            quote_volume: day.and_then(|day| day.quote_volume),
            bid: None,
            ask: None,
            mark: None,
            index: None,
            next_funding_rate: None,
        }
    }

    fn of_floor(view: &FloorView, id: MarketId) -> Result<Self, Fault> {
        let last = view.price_at(id, view.now())?;
        Ok(Self::new(view.markets.instrument(id), last, last_day(view, id)?))
    }
}

impl Snapshot {
    fn new(symbols: Vec<Glance>, missing: Vec<Missing>) -> Self {
        let left_out = Family::ALL.into_iter().filter(|it| !BATCHED.contains(it)).collect();
        Self { symbols, left_out, missing }
    }
}

public_read!(
    MarketSnapshot,
    "market snapshot",
    r#"{"symbols": ["BTCUSDT", "ETHUSDT"]}"#,
    "market-snapshot"
);

impl PublicRead for MarketSnapshot {
    type Found = Snapshot;

    fn asks(&self) -> (&[Symbol], Place) {
        (self.symbols.as_deref().unwrap_or_default(), self.place)
    }

    fn of_floor(&self, view: &FloorView) -> Result<Reply<Snapshot>, Fault> {
        let market = self.place.market;
        let find = |symbol| view.markets.find(symbol, market).map_err(|fault| fault.at("symbols"));
        let ids: Vec<_> = match &self.symbols {
            Some(symbols) => symbols.iter().map(find).collect::<Result<_, _>>()?,
            None => markets_of(view, market).take(DEFAULT_SYMBOLS).collect(),
        };
        let glances =
            ids.into_iter().map(|id| Glance::of_floor(view, id)).collect::<Result<_, _>>()?;
        let missing = |family| Missing { family, code: FAMILY_UNAVAILABLE.name };
        let missing = [Family::BookTicker, Family::PremiumIndex].map(missing).into();
        Ok(from_floor(view, Snapshot::new(glances, missing)))
    }

    fn of_venue(&self, venue: &Venue) -> Result<Reply<Snapshot>, Fault> {
        let chosen = match &self.symbols {
            None => most_traded(venue, DEFAULT_QUOTE)?.into_iter().take(DEFAULT_SYMBOLS).collect(),
            Some(symbols) => {
                let days = venue.day_tickers(None)?;
                let with_day = |symbol| {
                    let listing = venue.listing(symbol).map_err(|fault| fault.at("symbols"))?;
                    Ok((listing.instrument, days.get(symbol).copied().map(Day::of_ticker)))
                };
                symbols.iter().map(with_day).collect::<Result<Vec<_>, Fault>>()?
            }
        };
        let mut missing = Vec::new();
        let books = or_missing(venue.book_tickers(None), Family::BookTicker, &mut missing);
        let premiums = or_missing(venue.premium_indexes(None), Family::PremiumIndex, &mut missing);
        let glance = |(instrument, day): &(Instrument, Option<Day>)| {
            let (book, premium) = (books.get(&instrument.symbol), premiums.get(&instrument.symbol));
            Glance {
                bid: book.map(|book| book.bid),
                ask: book.map(|book| book.ask),
                mark: premium.map(|premium| premium.mark),
                index: premium.map(|premium| premium.index),
                next_funding_rate: premium.map(|premium| premium.next_funding_rate),
                ..Glance::new(instrument, day.map(|day| day.last), *day)
            }
        };
        Ok(from_venue(venue, Snapshot::new(chosen.iter().map(glance).collect(), missing)))
    }
}

fn or_missing<T>(
    rows: BySymbol<T>,
    family: Family,
    missing: &mut Vec<Missing>,
) -> BTreeMap<Symbol, T> {
    rows.inspect_err(|fault| missing.push(Missing { family, code: fault.code().name }))
        .unwrap_or_default()
}

/// List the symbols that can be traded, the most traded first. On a replay floor, its own.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketUniverse {
    /// Only symbols that contain this, such as `PEPE`.
    #[schemars(length(max = 32))]
    search: Option<String>,
    /// A venue's symbols in this quote asset. Default: USDT.
    quote: Option<Symbol>,
    #[serde(flatten)]
    place: Place,
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Universe {
    /// How many match, over all pages.
    count: usize,
    symbols: Vec<Member>,
}

#[derive(Serialize, JsonSchema)]
struct Member {
    symbol: Symbol,
    market: Market,
    last: Option<Price>,
    /// Over 24 hours.
    change_pct: Option<Rate>,
    quote_volume: Option<Money>,
    step_size: Quantity,
    min_notional: Money,
}

public_read!(MarketUniverse, "market universe", r#"{"limit": 10}"#);

impl PublicRead for MarketUniverse {
    type Found = Universe;

    fn asks(&self) -> (&[Symbol], Place) {
        (&[], self.place)
    }

    fn of_floor(&self, view: &FloorView) -> Result<Reply<Universe>, Fault> {
        let markets =
            markets_of(view, self.place.market).map(|id| (view.markets.instrument(id), id));
        let (page, next) = self.page(markets, |_, id| Glance::of_floor(view, id))?;
        Ok(from_floor(view, page).paged(next))
    }

    fn of_venue(&self, venue: &Venue) -> Result<Reply<Universe>, Fault> {
        let ranked = most_traded(venue, self.quote.as_ref().map_or(DEFAULT_QUOTE, Symbol::as_str))?;
        let glance = |rules: &Instrument, day: Option<Day>| {
            Ok(Glance::new(rules, day.map(|it| it.last), day))
        };
        let (page, next) = self.page(ranked.iter().map(|(rules, day)| (rules, *day)), glance)?;
        Ok(from_venue(venue, page).paged(next))
    }
}

impl MarketUniverse {
    /// Only the markets of the page are glanced at.
    fn page<'a, T>(
        &self,
        markets: impl Iterator<Item = (&'a Instrument, T)>,
        glance: impl Fn(&Instrument, T) -> Result<Glance, Fault>,
    ) -> Result<(Universe, Option<String>), Fault> {
        let search = self.search.as_deref().unwrap_or_default().trim().to_uppercase();
        let found = Vec::from_iter(markets.filter(|(it, _)| it.symbol.as_str().contains(&search)));
        let count = found.len();
        let member = |(place, (rules, market)): (u32, (&Instrument, T))| {
            let Glance { symbol, market, last, change_pct, quote_volume, .. } =
                glance(rules, market)?;
            let Instrument { step_size, min_notional, .. } = *rules;
            Ok((
                place,
                Member { symbol, market, last, change_pct, quote_volume, step_size, min_notional },
            ))
        };
        let rest = (1..).zip(found).skip(self.cursor.unwrap_or(0) as usize);
        let members = rest.take(rows_to_fetch(self.limit)).map(member);
        let (symbols, next) = try_take_page(members, self.limit)?;
        Ok((Universe { count, symbols }, next))
    }
}
