//! Reading markets: from the floor up to its clock or, where there is no floor, from the store.

use std::ops::Range;

use paperfloor_core::{
    Bar, BarColumns, Bars, Code, Fault, Interval, Kind, Market, MarketData, Price, Problem,
    Quantity, Symbol, Time,
};
use paperfloor_data::{Selection, SeriesInfo, SeriesKind, Wanted};
use paperfloor_facts::actions::Adjust;
use paperfloor_feeds::VenueName;
use paperfloor_floor::{FloorView, Seat, wall_clock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    public::Origin,
    reference::{Adjusted, Adjusting},
};
use crate::{
    Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind,
    fetching::{NETWORK_ERRORS, is_fetched},
    live::{STALE, as_stale},
    paging::{MOST_ROWS, take_page},
    seats,
};

const PAST_THE_CLOCK: Problem = Code::FORBIDDEN
    .problem("Nothing after the floor's clock can be read.", "Ask about `now` or an earlier time.");
const TOO_FINE: Problem = Code::INVALID_ARGUMENT
    .problem("The floor's bars do not add up to this interval.", "Ask for a multiple of `finest`.");
const BACKWARDS: Problem =
    Code::INVALID_ARGUMENT.problem("`from` is after `to`.", "Give the earlier time as `from`.");

/// Where a market read finds its data.
pub(super) enum Source {
    Floor(FloorView),
    Store,
}

impl Source {
    /// A floor answers for a symbol that it lists, and always where it is named. Only the operator
    /// reads the store beside a floor, since the store has that floor's future.
    pub(super) fn choose(
        context: &Context,
        lists: impl FnOnce(&FloorView) -> bool,
        as_of: Option<Time>,
    ) -> Result<Self, Fault> {
        let is_operator = *context.seat() == Seat::Operator;
        if context.floor_if_any()?.is_none()
            && (is_operator || context.home.floor_names()?.is_empty())
        {
            return Ok(Self::Store);
        }
        let view = context.view()?;
        if is_operator && context.named_floor().is_none() && !lists(&view) {
            return Ok(Self::Store);
        }
        Self::viewed_at(view, as_of, context.seat()).map(Self::Floor)
    }

    pub(super) fn viewed_at(
        view: FloorView,
        as_of: Option<Time>,
        seat: &Seat,
    ) -> Result<FloorView, Fault> {
        match as_of {
            Some(as_of) if as_of > view.now() && *seat != Seat::Operator => {
                Err(PAST_THE_CLOCK.at("as_of").with("now", view.now()))
            }
            Some(as_of) => Ok(view.at(as_of, seat)),
            None => Ok(view),
        }
    }

    pub(super) fn of_symbol(
        context: &Context,
        symbol: &Symbol,
        market: Option<Market>,
        as_of: Option<Time>,
    ) -> Result<Self, Fault> {
        // A live floor can read any symbol from its venue, but a user's own files come first.
        let is_imported = || {
            let own = |series: &SeriesInfo| series.key.symbol == *symbol && !is_fetched(series);
            context.home.catalog().is_ok_and(|catalog| catalog.iter().any(own))
        };
        let lists = |view: &FloorView| {
            view.markets.find(symbol, market).is_ok()
                || view.charter.venue().is_some() && !is_imported()
        };
        Self::choose(context, lists, as_of)
    }
}

/// With no `market`, the perpetual where one is stored, and otherwise spot.
pub(super) fn select_stored(
    context: &Context,
    symbol: &Symbol,
    market: Option<Market>,
    wanted: Wanted,
) -> Result<Selection, Fault> {
    let catalog = context.home.catalog()?;
    let own =
        catalog.iter().filter(|it| it.key.symbol == *symbol && it.key.kind == SeriesKind::Bars);
    let market = market.or(own.map(|series| series.key.market).min()).unwrap_or_default();
    catalog.select(symbol, market, wanted)
}

/// The bars that are left to page through, and in which direction.
#[derive(Clone)]
pub(super) struct Window {
    pub span: Range<Time>,
    pub forward: bool,
}

impl Window {
    pub fn new(from: Option<Time>, to: Option<Time>, cursor: Option<Time>) -> Result<Self, Fault> {
        let mut span = from.unwrap_or(Time::EARLIEST)..to.unwrap_or(Time::NEVER);
        if span.start > span.end {
            return Err(BACKWARDS.at("from"));
        }
        match cursor {
            Some(cursor) if from.is_some() => span.start = span.start.max(cursor.next()),
            Some(cursor) => span.end = span.end.min(cursor),
            None => {}
        }
        Ok(Self { span, forward: from.is_some() })
    }
}

/// Read closed bars, by default the newest. Rows are `[time, open, high, low, close, volume]`,
/// oldest first, and `time` is the bar's open.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct MarketBars {
    pub(super) symbol: Symbol,
    /// Such as `1h`: the floor's own by default, or any multiple of it.
    pub(super) interval: Option<Interval>,
    /// The first bar's time. With it, pages run forward; without it, back.
    pub(super) from: Option<Time>,
    /// Exclusive.
    pub(super) to: Option<Time>,
    /// Only what was known by this time.
    pub(super) as_of: Option<Time>,
    pub(super) market: Option<Market>,
    /// Default: the floor's, or one that answers.
    pub(super) venue: Option<VenueName>,
    #[schemars(range(min = 1, max = MOST_ROWS))]
    pub(super) limit: Option<u32>,
    cursor: Option<Time>,
    /// For known splits, or dividends too.
    adjust: Option<Adjust>,
    #[serde(skip)]
    adjusting: Option<Adjusting>,
}

pub(super) type Row = (Time, Price, Price, Price, Price, Option<Quantity>);

pub(super) fn row(bar: &Bar) -> Row {
    (bar.time, bar.open, bar.high, bar.low, bar.close, bar.volume)
}

#[derive(Serialize, JsonSchema)]
pub struct BarPage {
    symbol: Symbol,
    market: Market,
    interval: Interval,
    bars: Vec<Row>,
    #[serde(skip_serializing_if = "Option::is_none")]
    adjusted: Option<Adjusted>,
}

impl Command for MarketBars {
    const NAME: &str = "market bars";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"symbol": "BTCUSDT", "interval": "15m", "limit": 10}"#;
    const ERRORS: &[Code] = NETWORK_ERRORS;
    const TOOL: bool = true;
    const SLOW: bool = true;
    const TIME: crate::TimeSemantics = crate::TimeSemantics::ClosedByAsOf;
    const PROVIDERS: &[crate::Covered] = crate::Covered::MARKETS;
    type Output = BarPage;

    fn run(mut self, context: &Context) -> Result<Done<BarPage>, Fault> {
        let window = Window::new(self.from, self.to, self.cursor)?;
        let symbols = std::slice::from_ref(&self.symbol);
        let origin = Origin::choose(context, symbols, (self.venue, self.market), self.as_of)?;
        self.adjusting = self.actions(context, &origin)?;
        let reply = match &origin {
            Origin::Replay(view) => self.on_the_floor(view, window)?,
            Origin::Live { view, .. } => {
                let market = self.market.unwrap_or_else(|| origin.market_of(&self.symbol));
                let venue = origin.connect(context, market);
                let read = venue.and_then(|it| self.read_live(&it, window.clone(), self.interval));
                let view = view.clone().back_to(self.as_of.unwrap_or(Time::NEVER));
                or_stale(read, || self.on_the_floor(&view, window))?
            }
            Origin::Outside { venue } => self.outside_floors(context, window, *venue)?,
        };
        origin.answer(context, reply)
    }
}

/// Where the venue fails, a live floor answers from the minutes that it has, and says so.
pub(super) fn or_stale<T>(
    from_the_venue: Result<Reply<T>, Fault>,
    from_the_floor: impl FnOnce() -> Result<Reply<T>, Fault>,
) -> Result<Reply<T>, Fault> {
    match from_the_venue {
        Err(fault) if fault.code().kind == Kind::Unavailable => {
            let kept = from_the_floor().ok().filter(|reply| reply.known_at.is_some());
            let mut reply = kept.ok_or_else(|| as_stale(fault))?;
            reply.effective_as_of = reply.known_at;
            reply.notes.caveat(STALE, None);
            Ok(reply)
        }
        read => read,
    }
}

impl MarketBars {
    fn actions(&self, context: &Context, origin: &Origin) -> Result<Option<Adjusting>, Fault> {
        let Some(adjust) = self.adjust.filter(|&it| it != Adjust::Raw) else { return Ok(None) };
        context.refuse_if_masked()?;
        let facts = match origin {
            Origin::Replay(view) | Origin::Live { view, .. } => view.facts()?,
            Origin::Outside { .. } => context.home.facts(self.as_of.unwrap_or_else(wall_clock))?,
        };
        Adjusting::new(&facts.back_to(self.as_of.unwrap_or(Time::NEVER)), &self.symbol, adjust)
            .map(Some)
    }

    fn on_the_floor(&self, view: &FloorView, window: Window) -> Result<Reply<BarPage>, Fault> {
        let id = view.markets.find(&self.symbol, self.market)?;
        let (data, listing) = (view.data(id)?, view.markets.listing(id));
        let interval = self.interval.unwrap_or(data.bars.interval);
        let origin = (listing.instrument.market, &*listing.history.source);
        let known = view.now().min(listing.history.tape().map_or(Time::NEVER, |tape| tape.through));
        let page = self.page(window, bars_for(&data, interval)?, interval, known, origin);
        Ok(Reply { as_of: Some(view.now()), ..page })
    }

    pub(super) fn page(
        &self,
        Window { span: window, forward }: Window,
        bars: Bars,
        interval: Interval,
        now: Time,
        (market, source): (Market, &str),
    ) -> Reply<BarPage> {
        let adjusted = self.adjusting.as_ref().and_then(|adjusting| adjusting.apply(bars));
        let shown = adjusted.as_ref().map_or(bars, BarColumns::view);
        let found = coarse_bars(shown, interval, window, now, forward);
        let (mut rows, next) = take_page(found.map(|bar| (bar.time, row(&bar))), self.limit);
        if !forward {
            rows.reverse();
        }
        let newest_close = rows.last().map(|row: &Row| row.0 + interval);
        let mut notes = Notes::default();
        notes.prices_from(source);
        let page =
            BarPage { symbol: self.symbol.clone(), market, interval, bars: rows, adjusted: None };
        let reply = Reply { as_of: Some(now), known_at: newest_close, ..Reply::new(page) };
        let mut reply = reply.noted(notes).paged(next);
        if let Some(adjusting) = &self.adjusting {
            let first = reply.data.bars.first().map(|row| row.0);
            reply.data.adjusted = Some(adjusting.tell(bars, first, &mut reply));
            reply.as_of = reply.as_of.max(reply.known_at);
        }
        reply
    }
}

/// A market's own bars or its finer ones, whichever add up to `interval`.
pub(super) fn bars_for<'a>(data: &MarketData<'a>, interval: Interval) -> Result<Bars<'a>, Fault> {
    let finest = data.finer.unwrap_or(data.bars);
    let bars = [data.bars, finest].into_iter().find(|it| it.interval.divides(interval));
    bars.ok_or_else(|| TOO_FINE.at("interval").with("finest", finest.interval))
}

/// The whole bars of `interval` that open in `window`, oldest or newest first. Each is added up
/// only when it is asked for, so a page costs the same however long the history is.
pub(super) fn coarse_bars(
    bars: Bars<'_>,
    interval: Interval,
    window: Range<Time>,
    now: Time,
    forward: bool,
) -> impl Iterator<Item = Bar> {
    let as_stored = interval == bars.interval;
    let mut rest = match bars.time.first() {
        Some(&first) if !as_stored => {
            let end = window.end.ceil(interval).min(now.floor(interval));
            bars.between(window.start.max(first).ceil(interval), end)
        }
        _ => bars.between(window.start, window.end),
    };
    std::iter::from_fn(move || {
        let edge = *if forward { rest.time.first() } else { rest.time.last() }?;
        let open = if as_stored { edge } else { edge.floor(interval) };
        let close = if as_stored { open.next() } else { open + interval };
        let bar = rest.between(open, close).merged(open);
        let later = rest.between(close, Time::NEVER);
        rest = if forward { later } else { rest.between(Time::EARLIEST, open) };
        bar
    })
}
