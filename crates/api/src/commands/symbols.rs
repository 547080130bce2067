//! The markets that can be traded, and their rules.

use paperfloor_core::{Fault, Instrument, Market, Money, Price, Quantity, Rate, Symbol, Time};
use paperfloor_data::{SeriesKind, Wanted};
use paperfloor_floor::{FloorView, Listing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::market::Source;
use crate::{
    Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind,
    live::is_offered,
    paging::{MOST_ROWS, take_page},
    seats,
};

/// List the markets, with each one's tick, step and limits.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketSymbols {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Symbols {
    symbols: Vec<Traded>,
}

#[derive(Serialize, JsonSchema)]
struct Traded {
    symbol: Symbol,
    market: Market,
    tick_size: Price,
    step_size: Quantity,
    min_notional: Money,
    /// The exchange's, for a small position; the law may allow less. Null on spot.
    max_leverage: Option<Rate>,
}

impl Command for MarketSymbols {
    const NAME: &str = "market symbols";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const TIME: crate::TimeSemantics = crate::TimeSemantics::ClosedByAsOf;
    const PROVIDERS: &[crate::Covered] = crate::Covered::MARKETS;
    type Output = Symbols;

    fn run(self, context: &Context) -> Result<Done<Symbols>, Fault> {
        let (view, keep) = match Source::choose(context, |_| true, None)? {
            Source::Floor(view) => {
                every_offered_market(context, &view).map_or((view, false), |all| (all, true))
            }
            Source::Store => (every_stored_market(context)?, false),
        };
        let traded = |instrument: &Instrument| Traded {
            symbol: instrument.symbol.clone(),
            market: instrument.market,
            tick_size: instrument.tick_size,
            step_size: instrument.step_size,
            min_notional: instrument.min_notional,
            max_leverage: (instrument.brackets.first())
                .filter(|_| instrument.market == Market::Perp)
                .map(|bracket| bracket.max_leverage),
        };
        let ids = view.markets.ids().filter(|id| Some(id.0) > self.cursor);
        let rows = ids.map(|id| (id.0, traded(view.markets.instrument(id))));
        let (symbols, next) = take_page(rows, self.limit);
        let mut notes = Notes::default();
        let shown = view.markets.ids().filter(|id| Some(id.0) > self.cursor).take(symbols.len());
        shown.for_each(|id| notes.rules_of(view.markets.listing(id)));
        context.answer(Reply { keep, ..Reply::new(Symbols { symbols }) }.paged(next).noted(notes))
    }
}

/// What a live floor could list, where it takes any symbol and its venue answers.
fn every_offered_market(context: &Context, view: &FloorView) -> Option<FloorView> {
    let feed = view.charter.feed.as_ref().filter(|feed| feed.any_symbol)?;
    let (source, mut listings) = (feed.venue?.to_string(), Vec::new());
    for &market in &feed.markets {
        for offered in context.venue(market).ok()?.listings().ok()?.into_iter().filter(is_offered) {
            listings.extend(Listing::taped(offered.instrument, &source));
        }
    }
    Some(FloorView::of_stored(context.home.store(), listings, view.now()))
}

fn every_stored_market(context: &Context) -> Result<FloorView, Fault> {
    let (catalog, store) = (context.home.catalog()?, context.home.store());
    let stored = catalog.iter().filter(|series| series.key.kind == SeriesKind::Bars);
    let mut pairs: Vec<_> = stored.map(|series| (&series.key.symbol, series.key.market)).collect();
    pairs.dedup();
    let list =
        |(symbol, market)| Listing::pin(store, &catalog.select(symbol, market, Wanted::default())?);
    Ok(FloorView::of_stored(
        store,
        pairs.into_iter().map(list).collect::<Result<_, _>>()?,
        Time::NEVER,
    ))
}
