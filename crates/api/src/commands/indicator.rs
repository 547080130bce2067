//! The values that a strategy's rules would see.

use std::ops::Range;

use paperfloor_core::{Code, Fault, Interval, Market, Symbol, Time};
use paperfloor_data::{Selection, Wanted};
use paperfloor_feeds::Venue;
use paperfloor_floor::{FloorView, Listing, Readings, RuleFacts, wall_clock};
use paperfloor_strategy::{Formula, Series};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    market::{Source, Window, select_stored},
    public::Origin,
    reference::credit,
};
use crate::{
    Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind,
    fetching::{NETWORK_ERRORS, NOT_FETCHED, is_fetched, most_useful},
    live::as_stale,
    paging::{MOST_ROWS, rows_to_fetch, take_page},
    seats,
};

/// Drift begins a few digits after these.
const SHOWN_DIGITS: usize = 12;
const OUTSIDE: Origin = Origin::Outside { venue: None };

/// Compute an indicator, or any expression of the rule language, on closed bars, by default the
/// newest. Rows are `[time, value]`, oldest first, and `time` is the bar's open.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketIndicator {
    symbol: Symbol,
    /// Such as `rsi(close, 14)`; see `strategy reference`.
    expression: Formula,
    /// Such as `1h`: the floor's own by default, or any multiple of it.
    interval: Option<Interval>,
    /// The first bar's time. With it, pages run forward; without it, back.
    from: Option<Time>,
    /// Exclusive.
    to: Option<Time>,
    /// Only what was known by this time.
    as_of: Option<Time>,
    market: Option<Market>,
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    cursor: Option<Time>,
}

#[derive(Serialize, JsonSchema)]
pub struct Indicated {
    symbol: Symbol,
    market: Market,
    interval: Interval,
    /// Bars that must come before the first value.
    warm_up_bars: u64,
    /// A value is null while it is not ready. A condition is "1" or "0".
    values: Vec<(Time, Option<String>)>,
}

impl Command for MarketIndicator {
    const NAME: &str = "market indicator";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"symbol": "BTCUSDT", "expression": "rsi(close, 14)", "limit": 5}"#;
    const ERRORS: &[Code] = NETWORK_ERRORS;
    const SLOW: bool = true;
    const TIME: crate::TimeSemantics = crate::TimeSemantics::ClosedByAsOf;
    const PROVIDERS: &[crate::Covered] = crate::Covered::MARKETS;
    type Output = Indicated;

    fn run(self, context: &Context) -> Result<Done<Indicated>, Fault> {
        let window = Window::new(self.from, self.to, self.cursor)?;
        let series = Series::compile(&self.expression).map_err(|fault| fault.at("expression"))?;
        let source = Source::of_symbol(context, &self.symbol, self.market, self.as_of)?;
        let files = match &source {
            Source::Floor(view) => view.fact_files.clone(),
            Source::Store => context.home.fact_files()?,
        };
        let outside = matches!(source, Source::Store);
        let mut notes = Notes::default();
        let (view, keep) = match source {
            Source::Floor(floor) if floor.charter.venue().is_some() => {
                let market = self.market.unwrap_or_else(|| floor.usual_market(&self.symbol));
                let (rules, interval) = (&series, self.interval.unwrap_or(Interval::MINUTE));
                let page = self.page(&window, interval, floor.now());
                let fetch = |venue: &Venue| self.fetched(context, venue, (rules, interval), page);
                (context.venue(market).and_then(|venue| fetch(&venue)).map_err(as_stale)?, true)
            }
            Source::Floor(view) => (view, false),
            Source::Store => self.outside_floors(context, &series, &window, &mut notes)?,
        };
        let id = view.markets.find(&self.symbol, self.market)?;
        let interval = self.interval.unwrap_or(view.data(id)?.bars.interval);
        let needs = series.needs(interval)?;
        let shown = match window.forward {
            true => (window.span.start.min(view.now()), 0),
            false => (window.span.end.min(view.now()), rows_to_fetch(self.limit)),
        };
        let readings =
            Readings::near((&view.markets, id), (&needs, interval), shown, |id| view.data(id))?;
        let files = if needs.facts.is_empty() { Default::default() } else { files };
        let facts = files.open(context.home.store(), view.now())?;
        let RuleFacts { series: known, newest } =
            RuleFacts::require(&facts, &needs).map_err(|fault| fault.at("expression"))?;
        let readings = readings.with_facts(known);
        let (column, times) =
            (readings.evaluator().column(&series, 0)?, readings.times(view.now()));

        let row_from = |edge: Time| times.partition_point(|&time| time < edge);
        let mut rows = row_from(window.span.start)..row_from(window.span.end);
        let rows =
            std::iter::from_fn(|| if window.forward { rows.next() } else { rows.next_back() });
        let rows = rows.map(|row| {
            (times[row], (times[row], column.get(row).map(|it| to_digits(it, SHOWN_DIGITS))))
        });
        let (mut values, next) = take_page(rows.take(rows_to_fetch(self.limit)), self.limit);
        values.sort();

        readings
            .markets()
            .for_each(|id| notes.prices_from(&view.markets.listing(id).history.source));
        newest.iter().try_for_each(|fact| fact.origin().map(|it| credit(&mut notes, it)))?;
        let (as_of, known_at) = (Some(view.now()), values.last().map(|&(open, _)| open + interval));
        let (market, warm_up_bars) = (view.markets.instrument(id).market, needs.warm_up_bars);
        let indicated = Indicated { symbol: self.symbol, market, interval, warm_up_bars, values };
        let reply = Reply { as_of, known_at, keep, ..Reply::new(indicated) };
        let reply = reply.noted(notes).paged(next);
        if outside { OUTSIDE.answer(context, reply) } else { context.answer(reply) }
    }
}

impl MarketIndicator {
    /// The span of the bars on one page.
    fn page(
        &self,
        Window { span, forward }: &Window,
        interval: Interval,
        now: Time,
    ) -> Range<Time> {
        let length = interval.times(rows_to_fetch(self.limit) as i64 + 1);
        let end = span.end.ceil(interval).min(now).min(self.as_of.unwrap_or(Time::NEVER));
        let start = if *forward { span.start.min(end) } else { end - length };
        start..end.min(start + length)
    }

    /// The bars of one page, and those that warm it up.
    fn fetched(
        &self,
        context: &Context,
        venue: &Venue,
        (series, interval): (&Series, Interval),
        page: Range<Time>,
    ) -> Result<FloorView, Fault> {
        context.live_readings((venue, &self.symbol), (&series.needs(interval)?, interval), page)
    }

    /// Imported bars answer where there are any, and fetched ones where they hold the page.
    /// Otherwise a venue does. Also says whether one did.
    fn outside_floors(
        &self,
        context: &Context,
        series: &Series,
        window: &Window,
        notes: &mut Notes,
    ) -> Result<(FloorView, bool), Fault> {
        let stored = select_stored(context, &self.symbol, self.market, self.wanted(self.interval));
        let known = stored.as_ref().ok();
        let interval = self.interval.or(known.map(|it| it.interval)).unwrap_or(Interval::MINUTE);
        let page = self.page(window, interval, wall_clock().floor(interval));
        let holds = |span: Range<Time>| span.start <= page.start && page.end <= span.end;
        if let Some(own) = known.filter(|it| !is_fetched(&it.bars) || holds(it.bars.span())) {
            return Ok((self.stored(context, series, own)?, false));
        }
        let market = self.market.or(known.map(|it| it.bars.key.market)).unwrap_or_default();
        let fetched = OUTSIDE.connect(context, market).and_then(|venue| {
            let page = self.page(window, interval, venue.now());
            self.fetched(context, &venue, (series, interval), page)
        });
        match (fetched, stored) {
            (Ok(view), _) => Ok((view, true)),
            (Err(_), Ok(older)) => {
                notes.caveat(NOT_FETCHED, Some(&self.symbol));
                Ok((self.stored(context, series, &older)?, false))
            }
            (Err(network), Err(absent)) => Err(most_useful(network, absent)),
        }
    }

    fn wanted(&self, interval: Option<Interval>) -> Wanted<'static> {
        let to = self.to.into_iter().chain(self.as_of).min();
        Wanted { interval, from: self.from, to, source: None }
    }

    fn stored(
        &self,
        context: &Context,
        series: &Series,
        own: &Selection,
    ) -> Result<FloorView, Fault> {
        let store = context.home.store();
        let mut listings = vec![Listing::pin(store, own)?];
        for symbol in series.needs(own.interval)?.symbols.iter().filter(|it| **it != self.symbol) {
            let select =
                |market| select_stored(context, symbol, market, self.wanted(Some(own.interval)));
            let other = select(Some(own.bars.key.market)).or_else(|_| select(None))?;
            listings.push(Listing::pin(store, &other)?);
        }
        Ok(FloorView::of_stored(store, listings, self.as_of.unwrap_or(own.bars.span().end)))
    }
}

/// A plain decimal with so many significant digits.
pub(super) fn to_digits(value: f64, digits: usize) -> String {
    let rounded = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    // Adding zero turns -0 into 0.
    (rounded + 0.0).to_string()
}
