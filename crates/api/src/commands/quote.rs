//! The last prices of a floor's markets.

use paperfloor_core::{
    Bar, Code, Fault, Instrument, Interval, Market, Price, Problem, Quantity, Rate, Symbol, Time,
};
use paperfloor_data::Wanted;
use paperfloor_floor::{FloorView, Listing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    market::{Source, or_stale, select_stored},
    public::from_venue,
};
use crate::{Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind, seats};

const NO_PRICE: Problem = Code::MARKET_DATA_STALE.problem(
    "No bar of this symbol has closed yet.",
    "Advance the clock, or ask about a later time.",
);

/// Read a symbol's last price, with the bar that closed at it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketQuote {
    symbol: Symbol,
    market: Option<Market>,
    /// The price as it was known at this time.
    as_of: Option<Time>,
}

#[derive(Serialize, JsonSchema)]
pub struct Quote {
    symbol: Symbol,
    market: Market,
    /// The last close.
    price: Price,
    /// When that bar closed.
    time: Time,
    open: Price,
    high: Price,
    low: Price,
    volume: Option<Quantity>,
    /// The best prices in the book now, on a live floor.
    #[serde(skip_serializing_if = "Option::is_none")]
    bid: Option<Price>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ask: Option<Price>,
    /// The last rate that was settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    funding_rate: Option<Rate>,
}

impl Command for MarketQuote {
    const NAME: &str = "market quote";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"symbol": "BTCUSDT"}"#;
    const ERRORS: &[Code] = &[Code::MARKET_DATA_STALE];
    const TOOL: bool = true;
    const TIME: crate::TimeSemantics = crate::TimeSemantics::ClosedByAsOf;
    const PROVIDERS: &[crate::Covered] = crate::Covered::MARKETS;
    type Output = Quote;

    fn run(self, context: &Context) -> Result<Done<Quote>, Fault> {
        let view = match Source::of_symbol(context, &self.symbol, self.market, self.as_of)? {
            Source::Floor(view) => view,
            Source::Store => {
                let wanted = Wanted { to: self.as_of, ..Wanted::default() };
                let selection = select_stored(context, &self.symbol, self.market, wanted)?;
                let now = self.as_of.unwrap_or(selection.bars.span().end);
                let store = context.home.store();
                FloorView::of_stored(store, vec![Listing::pin(store, &selection)?], now)
            }
        };
        context.answer(match view.charter.venue() {
            Some(_) => or_stale(self.at_the_venue(context, &view), || self.on_the_floor(&view))?,
            None => self.on_the_floor(&view)?,
        })
    }
}

impl MarketQuote {
    fn on_the_floor(&self, view: &FloorView) -> Result<Reply<Quote>, Fault> {
        let id = view.markets.find(&self.symbol, self.market)?;
        let (listing, today) = (view.markets.listing(id), view.now() - Interval::DAY..view.now());
        let (last, interval, funding) = view.with_data(id, today, |data| {
            (data.bars.last(), data.bars.interval, data.funding.last().copied())
        })?;
        let told = listing.history.tape().and_then(|tape| tape.glimpse);
        let told = told.filter(|it| view.charter.venue().is_none() && it.at <= view.now());
        let bar = told.and_then(|it| it.bar).or(last).ok_or_else(|| NO_PRICE.at("symbol"))?;
        let mut quote = self.quote(listing.instrument.market, bar, interval);
        quote.time = told.map_or(quote.time, |it| it.at);
        quote.funding_rate = funding.map(|event| event.rate);
        let mut notes = Notes::default();
        notes.prices_from(&listing.history.source);
        let (as_of, known_at) = (Some(view.now()), Some(quote.time));
        Ok(Reply { as_of, known_at, ..Reply::new(quote) }.noted(notes))
    }

    fn at_the_venue(&self, context: &Context, view: &FloorView) -> Result<Reply<Quote>, Fault> {
        let market = self.market.unwrap_or_else(|| view.usual_market(&self.symbol));
        let venue = context.venue(market)?;
        let as_of = venue.now().min(self.as_of.unwrap_or(Time::NEVER));
        let bar = context.last_bar(&venue, &self.symbol, as_of)?;
        let mut quote = self.quote(market, bar, Interval::MINUTE);
        if self.as_of.is_none() {
            let best = venue.book_tickers(Some(&self.symbol))?.remove(&self.symbol);
            (quote.bid, quote.ask) = best.map(|best| (best.bid, best.ask)).unzip();
        }
        let known_at = Some(if quote.bid.is_some() { as_of } else { quote.time });
        Ok(Reply { as_of: Some(as_of), known_at, ..from_venue(&venue, quote) })
    }

    fn quote(&self, market: Market, bar: Bar, interval: Interval) -> Quote {
        Quote {
            symbol: self.symbol.clone(),
            market,
            price: bar.close,
            time: bar.time + interval,
            open: bar.open,
            high: bar.high,
            low: bar.low,
            volume: bar.volume,
            bid: None,
            ask: None,
            funding_rate: None,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct LastPrice {
    symbol: Symbol,
    market: Market,
    price: Price,
}

/// Of the floor's first `most` markets, where they have one.
pub(super) fn last_prices(view: &FloorView, most: usize) -> Result<Vec<LastPrice>, Fault> {
    let mut prices = Vec::new();
    for id in view.markets.ids().take(most) {
        let Instrument { symbol, market, .. } = view.markets.instrument(id);
        let last = |price| LastPrice { symbol: symbol.clone(), market: *market, price };
        prices.extend(view.last_price(id)?.map(last));
    }
    Ok(prices)
}
