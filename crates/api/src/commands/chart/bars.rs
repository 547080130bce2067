//! Candles and indicators for any span, added up to the width of a chart.

use std::ops::Range;

use paperfloor_core::{Bar, Code, Fault, Interval, Market, Problem, Symbol, Time};
use paperfloor_data::Wanted;
use paperfloor_floor::{FloorView, Listing, Readings};
use paperfloor_strategy::{Formula, Needs, Series};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MOST_POINTS, fitting_interval};
use crate::{
    Command, Context, Done, Notes, Reply, Risk, Scope, Seat, SeatKind,
    commands::{
        indicator::to_digits,
        market::{Row, Window, bars_for, or_stale, row, select_stored},
    },
    fetching::NETWORK_ERRORS,
    seats,
};

const DEFAULT_POINTS: u32 = 40;
const MOST_INDICATORS: usize = 8;
const INDICATOR_DIGITS: usize = 9;
/// How much of the time before a live floor's start its chart reaches.
const LIVE_LEAD: Interval = Interval::DAY;

const NO_BARS: Problem = Code::NOT_FOUND
    .problem("No bar of this market has closed yet.", "Move the floor's clock, or wait a minute.");

/// Read any span of a market as a chart shows it: added up to at most `points` bars.
///
/// Rows are `[time, open, high, low, close, volume]`, oldest first. Unlike in `market bars`, the
/// first and the last may hold only a part of their interval. A named floor answers up to its
/// clock. Without one, the operator reads the store.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ChartBars {
    symbol: Symbol,
    market: Option<Market>,
    /// Default: the shortest usual one that fits. With it, the newest `points` bars are returned.
    interval: Option<Interval>,
    /// Default: the first bar's time.
    from: Option<Time>,
    /// Exclusive.
    to: Option<Time>,
    /// Only what was known by this time.
    as_of: Option<Time>,
    /// The most bars to return. Default 40.
    #[schemars(range(min = 2, max = MOST_POINTS))]
    points: Option<u32>,
    /// Expressions of the rule language, such as `ema(close, 50)`, on bars of that interval.
    #[serde(default)]
    #[schemars(length(max = MOST_INDICATORS))]
    indicators: Vec<Formula>,
}

#[derive(Serialize, JsonSchema)]
pub struct Chart {
    symbol: Symbol,
    market: Market,
    interval: Interval,
    /// The shortest interval that can be asked for.
    finest: Interval,
    /// Where all that can be charted begins and ends.
    first: Time,
    last: Time,
    bars: Vec<Row>,
    /// For each indicator, its value on each bar: null while it warms up, and on a part of a bar.
    indicators: Vec<Vec<Option<String>>>,
}

/// The part of a market that is asked for.
struct Frame {
    whole: Range<Time>,
    shown: Range<Time>,
    interval: Interval,
    finest: Interval,
}

impl Command for ChartBars {
    const NAME: &str = "chart bars";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"symbol": "BTCUSDT", "indicators": ["sma(close, 10)"]}"#;
    const ERRORS: &[Code] = NETWORK_ERRORS;
    const SLOW: bool = true;
    const TIME: crate::TimeSemantics = crate::TimeSemantics::ClosedByAsOf;
    const PROVIDERS: &[crate::Covered] = crate::Covered::MARKETS;
    type Output = Chart;

    fn run(self, context: &Context) -> Result<Done<Chart>, Fault> {
        let compile = |(place, formula)| {
            Series::compile(formula).map_err(|fault| fault.at(format!("indicators[{place}]")))
        };
        let series = self.indicators.iter().enumerate().map(compile);
        let series = series.collect::<Result<Vec<_>, _>>()?;
        // The store has every replay floor's future.
        let reads_store = context.named_floor().is_none()
            && (*context.seat() == Seat::Operator || context.home.floor_names()?.is_empty());
        let view = if reads_store { self.stored(context)? } else { context.view()? };
        let view = view.back_to(self.as_of.unwrap_or(Time::NEVER));
        let kept = || self.chart(&view, self.frame_of(&view)?, &series);
        let reply = match view.charter.venue() {
            Some(_) => or_stale(self.fetched(context, &view, &series), kept)?,
            None => kept()?,
        };
        if reads_store { context.on_home(|_| Ok(reply)) } else { context.answer(reply) }
    }
}

impl ChartBars {
    fn stored(&self, context: &Context) -> Result<FloorView, Fault> {
        let wanted = Wanted { interval: None, from: None, to: None, source: None };
        let selection = select_stored(context, &self.symbol, self.market, wanted)?;
        let listings = vec![Listing::as_stored(&selection)?];
        Ok(FloorView::of_stored(context.home.store(), listings, selection.bars.span().end))
    }

    /// A live floor keeps only the minutes that somebody traded, so its venue is asked.
    fn fetched(
        &self,
        context: &Context,
        floor: &FloorView,
        series: &[Series],
    ) -> Result<Reply<Chart>, Fault> {
        let now = floor.now().floor(Interval::MINUTE);
        let frame = self.frame(floor.charter.start - LIVE_LEAD..now, Interval::MINUTE)?;
        let mut needs = Needs::default();
        for series in series {
            let own = series.needs(frame.interval)?;
            needs.warm_up_bars = needs.warm_up_bars.max(own.warm_up_bars);
            needs.funding |= own.funding;
            needs.symbols.extend(own.symbols);
        }
        let market = self.market.unwrap_or_else(|| floor.usual_market(&self.symbol));
        let (venue, rules) = (context.venue(market)?, (&needs, frame.interval));
        let view = context.live_readings((&venue, &self.symbol), rules, frame.shown.clone())?;
        Ok(Reply { as_of: Some(floor.now()), ..self.chart(&view, frame, series)? })
    }

    fn frame_of(&self, view: &FloorView) -> Result<Frame, Fault> {
        let bars = view.data(view.markets.find(&self.symbol, self.market)?)?.bars;
        self.frame(bars.span().ok_or_else(|| NO_BARS.at("symbol"))?, bars.interval)
    }

    fn frame(&self, whole: Range<Time>, finest: Interval) -> Result<Frame, Fault> {
        let asked = Window::new(self.from, self.to, None)?.span;
        let [from, to] = [asked.start, asked.end].map(|it| it.max(whole.start).min(whole.end));
        let points = self.points.unwrap_or(DEFAULT_POINTS);
        let interval =
            self.interval.unwrap_or_else(|| fitting_interval(finest, (from, to), points));
        let end = to.ceil(interval);
        let start = from.floor(interval).max(end - interval.times(points.into()));
        Ok(Frame { shown: start..end.min(whole.end), whole, interval, finest })
    }

    fn chart(
        &self,
        view: &FloorView,
        Frame { whole, shown, interval, finest }: Frame,
        series: &[Series],
    ) -> Result<Reply<Chart>, Fault> {
        let id = view.markets.find(&self.symbol, self.market)?;
        let source = bars_for(&view.data(id)?, interval)?;
        let coarse = match source.interval == interval {
            true => source.between(shown.start, shown.end).iter().collect::<Vec<_>>(),
            false => {
                let covered = shown.start..shown.end.ceil(interval);
                source.resample(interval, covered).view().iter().collect()
            }
        };
        let values = |series: &Series| {
            let needs = series.needs(interval)?;
            let (market, first) = ((&*view.markets, id), (shown.start, 0));
            let readings = Readings::near(market, (&needs, interval), first, |it| view.data(it))?;
            let (column, times) =
                (readings.evaluator().column(series, 0)?, readings.times(view.now()));
            let value = |bar: &Bar| column.get(times.binary_search(&bar.time).ok()?);
            let text = |bar| value(bar).map(|value| to_digits(value, INDICATOR_DIGITS));
            Ok(coarse.iter().map(text).collect())
        };
        let chart = Chart {
            symbol: self.symbol.clone(),
            market: view.markets.instrument(id).market,
            interval,
            finest,
            first: whole.start,
            last: whole.end,
            bars: coarse.iter().map(row).collect(),
            indicators: series.iter().map(values).collect::<Result<_, Fault>>()?,
        };
        let mut notes = Notes::default();
        notes.prices_from(&view.markets.listing(id).history.source);
        let known_at = coarse.last().map(|_| shown.end);
        Ok(Reply { as_of: Some(view.now()), known_at, ..Reply::new(chart).noted(notes) })
    }
}
