//! Creating a floor: choosing its data, pinning it, and fixing its law.

use std::ops::Range;

use paperfloor_core::{Code, Costs, Fault, Interval, Law, Market, MarketId, Problem, Symbol, Time};
use paperfloor_data::{Catalog, Selection, SeriesKind, Store, Wanted};
use paperfloor_floor::{Charter, ClockKind, Feed, HomeEvent, Listing, Name, pin_facts};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    floor::{FloorTerms, terms},
    floor_live::Connected,
    reference::refuse_splits,
};
use crate::{Command, Context, Done, Risk, Scope, SeatKind, live::prepare_home, seats};

const MOST_SYMBOLS: u32 = 500;
const WARM_UP_BARS: usize = 200;

const NO_DATA: Problem = Code::NOT_FOUND.problem(
    "A replay floor needs stored bars, and there are none for this market.",
    "Add some with `data import`, `data fetch` or `data synthesize`.",
);
const EMPTY_SPAN: Problem = Code::INVALID_ARGUMENT.problem(
    "There is no whole bar between the floor's start and its end.",
    "Choose times from `first` to `last`, or a finer interval.",
);
const LAW_SYMBOL: Problem = Code::INVALID_ARGUMENT
    .problem("The law names a symbol that is not on the floor.", "Use only the floor's `symbols`.");
const NOT_FOR_LIVE: Problem = Code::INVALID_ARGUMENT.problem(
    "A live floor starts now, has no end, and settles on one-minute bars.",
    "Leave this out. Strategies and `market bars` take an interval of their own.",
);
const NOT_FOR_CONTEXTS: Problem = Code::INVALID_ARGUMENT.problem(
    "A context floor trades perpetuals on one-minute bars, at the times of its contexts.",
    "Leave this out.",
);

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Markets {
    Perp,
    Spot,
    Both,
}

impl Markets {
    fn each(self) -> &'static [Market] {
        match self {
            Self::Perp => &[Market::Perp],
            Self::Spot => &[Market::Spot],
            Self::Both => &[Market::Perp, Market::Spot],
        }
    }
}

/// Create a floor. Its law, costs and data are fixed from then on.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloorCreate {
    /// Its name. Default: main.
    floor: Option<Name>,
    /// Stored history, a venue's prices, or those in agents' contexts. Default: replay.
    clock: Option<ClockKind>,
    /// By default, every stored symbol or, on a live floor, any that the venue lists.
    #[schemars(length(min = 1, max = MOST_SYMBOLS))]
    symbols: Option<Vec<Symbol>>,
    /// Default: perp, or spot where only spot bars are stored.
    market: Option<Markets>,
    /// A live floor's venue, by default the first that answers. A replay floor uses only data from
    /// this venue, or `file` for imported data.
    venue: Option<String>,
    /// The length of a bar. By default, the finest that every symbol has.
    interval: Option<Interval>,
    /// Where the clock starts. By default, after up to 200 bars of warm-up.
    start: Option<Time>,
    /// Where the history ends. By default, with the data.
    end: Option<Time>,
    costs: Option<Costs>,
    law: Option<Law>,
    /// Let the conductor answer grave alerts by itself, such as with a pause. Default: false.
    conductor_rules: Option<bool>,
    #[serde(flatten)]
    venues: paperfloor_floor::VenuePlans,
}

impl Command for FloorCreate {
    const NAME: &str = "floor create";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"floor": "trial", "clock": "replay", "symbols": ["BTCUSDT"],
        "interval": "5m", "law": {"max_leverage": "5"}}"#;
    const ERRORS: &[Code] = &[Code::ALREADY_EXISTS, Code::NOT_FOUND];
    const SLOW: bool = true;
    type Output = FloorTerms;

    fn run(self, context: &Context) -> Result<Done<FloorTerms>, Fault> {
        let name = self.floor.clone().unwrap_or_else(|| "main".parse().expect("a valid name"));
        let live = match self.clock.unwrap_or_default() {
            ClockKind::Live => Some(self.live(context)?),
            ClockKind::Context => Some(self.for_contexts()?),
            ClockKind::Replay => None,
        };
        // The home's lock is held throughout, so that no file is removed before it is pinned.
        context.on_home_and_new_floor(|turn| {
            let (mut charter, listings) = match live {
                Some(terms) => terms,
                None => self.replay(turn.state().catalog(), context.home.store())?,
            };
            let stored = (&**turn.state().catalog(), context.home.store());
            let known = |venues: &[&Symbol]| check_law(&charter, &listings, venues);
            charter.venues = self.venues.pin((&charter, &listings), stored, known)?;
            if charter.clock == ClockKind::Replay {
                let facts = turn.state().facts.open(context.home.store(), Time::NEVER)?;
                refuse_splits(&facts, (&charter, &listings), context.home.store())?;
            }
            let floor = context.home.create_floor(turn, &name)?;
            let facts = pin_facts(turn, &name, &Default::default());
            if charter.clock == ClockKind::Live {
                prepare_home(context.home);
                turn.emit(HomeEvent::FloorIsLive(name.clone()));
            }
            let hashes = listings.iter().flat_map(|listing| listing.history.hashes());
            let hashes = hashes.chain(charter.venue_files()).collect();
            turn.emit(HomeEvent::Pinned { by: format!("floor {name}"), hashes });
            context.on(&floor, |desk| {
                let conductor_rules = self.conductor_rules == Some(true);
                desk.found(Charter { conductor_rules, ..charter }, listings);
                desk.take_facts(facts);
                terms(desk)
            })
        })
    }
}

/// A floor that lists any symbol on demand may have a law for any.
fn check_law(charter: &Charter, listings: &[Listing], venues: &[&Symbol]) -> Result<(), Fault> {
    let is_listed = |symbol: &Symbol| {
        charter.feed.as_ref().is_some_and(|feed| feed.any_symbol)
            || venues.contains(&symbol)
            || listings.iter().any(|listing| listing.instrument.symbol == *symbol)
    };
    let stranger = charter.law.symbols.iter().flatten().find(|symbol| !is_listed(symbol));
    stranger.map_or(Ok(()), |symbol| Err(LAW_SYMBOL.at("law.symbols").with("symbol", symbol)))
}

impl FloorCreate {
    fn costs_and_law(&self) -> Result<(Costs, Law), Fault> {
        let (costs, law) = (self.costs.unwrap_or_default(), self.law.clone().unwrap_or_default());
        costs.validate().map_err(|fault| fault.within("costs"))?;
        law.validate().map_err(|fault| fault.within("law"))?;
        Ok((costs, law))
    }

    fn live(&self, context: &Context) -> Result<(Charter, Vec<Listing>), Fault> {
        let given = [
            ("interval", self.interval.is_some_and(|interval| interval != Interval::MINUTE)),
            ("start", self.start.is_some()),
            ("end", self.end.is_some()),
        ];
        if let Some((field, _)) = given.into_iter().find(|(_, given)| *given) {
            return Err(NOT_FOR_LIVE.at(field));
        }
        let symbols = self.symbols.as_deref();
        let (costs, law) = self.costs_and_law()?;
        let markets = self.market.unwrap_or(Markets::Perp).each();
        let venue = Connected::to(context.home.guard()?, self.venue.as_deref(), markets)?;
        let listings = venue.listings(symbols.unwrap_or_default())?;
        let (feed, start) = (venue.feed(symbols.is_none()), venue.first().now());
        Ok((Charter::fed(ClockKind::Live, feed, start, costs, law), listings))
    }

    /// Its clock stands at 1970 until the first context comes.
    fn for_contexts(&self) -> Result<(Charter, Vec<Listing>), Fault> {
        let unused = [
            ("market", self.market.is_some_and(|it| it.each() != [Market::Perp])),
            ("venue", self.venue.is_some()),
            ("interval", self.interval.is_some_and(|it| it != Interval::MINUTE)),
            ("end", self.end.is_some()),
        ];
        unused.iter().find(|it| it.1).map_or(Ok(()), |it| Err(NOT_FOR_CONTEXTS.at(it.0)))?;
        let named: std::collections::BTreeSet<_> = self.symbols.iter().flatten().collect();
        let (costs, law) = self.costs_and_law()?;
        let feed = Feed { venue: None, markets: vec![Market::Perp], any_symbol: named.is_empty() };
        let charter =
            Charter::fed(ClockKind::Context, feed, self.start.unwrap_or_default(), costs, law);
        Ok((charter, named.into_iter().map(Listing::awaiting_contexts).collect::<Result<_, _>>()?))
    }

    fn replay(&self, catalog: &Catalog, store: &Store) -> Result<(Charter, Vec<Listing>), Fault> {
        let pairs = self.pairs(catalog);
        let (costs, law) = self.costs_and_law()?;
        let finest = self.select(catalog, &pairs, self.interval)?;
        let interval = finest.iter().map(|it| it.interval).max().ok_or(NO_DATA.at("symbols"))?;
        let selections = self.select(catalog, &pairs, Some(interval))?;
        let listings = selections.iter().map(|selection| Listing::pin(store, selection));
        let listings = listings.collect::<Result<Vec<_>, _>>()?;
        let span = self.span(&listings, store)?;
        Ok((Charter::new(ClockKind::Replay, interval, span, costs, law), listings))
    }

    /// Sorted, so that the order in which symbols are given changes no result.
    fn pairs(&self, catalog: &Catalog) -> Vec<(Symbol, Market)> {
        let wanted = |symbol: &Symbol| self.symbols.as_ref().is_none_or(|all| all.contains(symbol));
        let stored = catalog.iter().map(|series| &series.key);
        let stored = stored.filter(|key| key.kind == SeriesKind::Bars && wanted(&key.symbol));
        let only_spot = stored.clone().map(|key| key.market).min() == Some(Market::Spot);
        let markets =
            self.market.unwrap_or(if only_spot { Markets::Spot } else { Markets::Perp }).each();
        let stored = stored.filter(|key| markets.contains(&key.market));
        let mut pairs: Vec<_> = stored.map(|key| (key.symbol.clone(), key.market)).collect();
        // A symbol with no data stays in, so that selecting it names what is stored.
        for symbol in self.symbols.iter().flatten() {
            if !pairs.iter().any(|(stored, _)| stored == symbol) {
                pairs.push((symbol.clone(), markets[0]));
            }
        }
        pairs.sort();
        pairs.dedup();
        pairs
    }

    fn select(
        &self,
        catalog: &Catalog,
        pairs: &[(Symbol, Market)],
        interval: Option<Interval>,
    ) -> Result<Vec<Selection>, Fault> {
        let source = self.venue.as_deref();
        let wanted = Wanted { interval, from: self.start, to: self.end, source };
        let own_field = |fault: Fault| match fault.field_path() {
            Some("symbol") => fault.at("symbols"),
            Some("from") => fault.at("start"),
            _ => fault,
        };
        let select = |(symbol, market): &(Symbol, Market)| catalog.select(symbol, *market, wanted);
        pairs.iter().map(select).collect::<Result<_, _>>().map_err(own_field)
    }

    fn span(&self, listings: &[Listing], store: &Store) -> Result<Range<Time>, Fault> {
        let (mut first, mut last, mut warm) = (Time::NEVER, Time::EARLIEST, Vec::new());
        for listing in listings {
            let bars = listing.history.data(MarketId::default(), store)?.bars;
            let Some(span) = bars.span() else { return Err(EMPTY_SPAN.at("interval")) };
            (first, last) = (first.min(span.start), last.max(span.end));
            let bars = bars.known_at(self.end.unwrap_or(Time::NEVER));
            let warm_up = (bars.len() / 4).clamp(1, WARM_UP_BARS);
            warm.extend(bars.time.get(warm_up).map(|&start| start..span.end));
        }
        // Where the symbols overlap, start once all of them are warm; else with the first.
        let latest = warm.iter().map(|span| span.start).max();
        let together = latest.filter(|latest| warm.iter().all(|span| span.contains(latest)));
        let start = self.start.or(together).or(warm.iter().map(|span| span.start).min());
        let (start, end) = (start.unwrap_or(first), self.end.map_or(last, |end| end.min(last)));
        if start >= end {
            return Err(EMPTY_SPAN.at("start").with("first", first).with("last", last));
        }
        Ok(start..end)
    }
}
