//! A venue's past bars, for indicators, for quotes and for a strategy that is starting.

use std::ops::Range;

use paperfloor_core::{
    Bar, BarColumns, Code, Fault, Instrument, Interval, Market, MarketId, Problem, Symbol, Time,
};
use paperfloor_feeds::{BarKind, Known, Venue, in_parallel};
use paperfloor_floor::{Columns, FloorView, Listing, WarmUp, Yardstick};
use paperfloor_strategy::{Needs, Plan};
use paperfloor_traders::sims::{WINDOW, tokenomics::DAYS};

use super::{MINUTE, as_stale};
use crate::Context;

/// An exponential average forgets where it began only after several times its length.
const WARM_UPS_FETCHED: u64 = 5;
const FEWEST_FETCHED: u64 = 500;
/// Of the venue's own bars, for one symbol.
const MOST_FETCHED: i64 = 100_000;
const MOST_YARDSTICKS: usize = 20;
/// Minutes: a dozen of the longest horizon.
const FETCHED_FOR_SIMS: usize = 3000;

const INCOMPLETE: Problem = Code::MARKET_DATA_STALE
    .problem("The venue has not published this symbol's newest bars yet.", "Try again shortly.");

impl Context<'_> {
    /// The history that these rules need before the floor's minute, for every market that they
    /// trade or read. Empty unless the floor is live.
    pub(crate) fn warm_up(
        &self,
        traded: &[Symbol],
        market: Option<Market>,
        plan: &Plan,
        interval: Option<Interval>,
    ) -> Result<Vec<WarmUp>, Fault> {
        if self.live_feed()?.is_none() {
            return Ok(Vec::new());
        }
        let interval = interval.unwrap_or(MINUTE);
        let needs = &plan.needs(interval)?;
        let (mut ids, mut read_in) = (Vec::new(), market);
        for (at, symbol) in traded.iter().chain(&needs.symbols).enumerate() {
            let market = if at < traded.len() { market } else { read_in };
            self.list(symbol, market).map_err(|fault| fault.at("symbols"))?;
            // The start itself refuses a symbol that the floor may not list.
            let markets = self.view()?.markets;
            let Ok(id) = markets.find(symbol, market) else { continue };
            read_in = read_in.or(Some(markets.instrument(id).market));
            ids.extend(Some(id).filter(|id| !ids.contains(id)));
        }
        self.fetch_warm_up(&ids, |venue, symbol, until| {
            let span = until.floor(interval) - lead(needs, interval)..until;
            history(venue, symbol, interval, span, needs.funding)
        })
    }

    /// As much as a bot and the sims that it reads ever look back.
    pub(crate) fn warm_up_for_bot(&self, ids: &[MarketId]) -> Result<Vec<WarmUp>, Fault> {
        self.fetch_warm_up(ids, |venue, symbol, until| recent(venue, symbol, WINDOW + 1, until))
    }

    /// Enough for the sims to predict at `end`, and for a short record of each prediction.
    pub(crate) fn history_for_sims(
        &self,
        (symbol, market): (&Symbol, Market),
        end: Time,
    ) -> Result<FloorView, Fault> {
        let venue = self.venue(market).map_err(as_stale)?;
        let instrument = venue.listing(symbol).map_err(as_stale)?.instrument;
        let past = recent(&venue, symbol, FETCHED_FOR_SIMS, end).map_err(as_stale)?;
        let listing = Listing::in_memory(instrument, &venue.name().to_string(), past)?;
        Ok(FloorView::of_stored(self.home.store(), vec![listing], end))
    }

    fn fetch_warm_up(
        &self,
        ids: &[MarketId],
        past: impl Fn(&Venue, &Symbol, Time) -> Result<Columns, Fault> + Sync,
    ) -> Result<Vec<WarmUp>, Fault> {
        let fetch = |view: FloorView| {
            let until = view.now().floor(MINUTE);
            let venues =
                ids.iter().map(|&id| Ok((id, self.venue(view.markets.instrument(id).market)?)));
            let (venues, store) = (venues.collect::<Result<Vec<_>, Fault>>()?, self.home.store());
            let fetched = in_parallel(&venues, |(id, venue)| {
                let symbol = &view.markets.instrument(*id).symbol;
                let past = past(venue, symbol, until)?;
                WarmUp::store(*id, until, (past.bars.view(), &past.funding), store)
            });
            fetched.into_iter().collect::<Result<Vec<_>, _>>()
        };
        let minute = self.view()?.now().floor(MINUTE);
        let warm_up = fetch(self.view()?).map_err(as_stale)?;
        if self.view()?.now().floor(MINUTE) == minute {
            return Ok(warm_up);
        }
        // Another caller has moved the floor on meanwhile.
        self.catch_up_again(true)?;
        fetch(self.view()?).map_err(as_stale)
    }

    /// The venue's bars of `span` and those that these rules need before it, as a view of their own.
    pub(crate) fn live_readings(
        &self,
        (venue, symbol): (&Venue, &Symbol),
        (needs, interval): (&Needs, Interval),
        span: Range<Time>,
    ) -> Result<FloorView, Fault> {
        let span = span.start.floor(interval) - lead(needs, interval)..span.end.floor(interval);
        let others = needs.symbols.iter().filter(|other| *other != symbol);
        let symbols: Vec<_> = [symbol].into_iter().chain(others).collect();
        let listings = in_parallel(&symbols, |symbol| {
            let past = history(venue, symbol, interval, span.clone(), needs.funding)?;
            Listing::in_memory(venue.listing(symbol)?.instrument, &venue.name().to_string(), past)
        });
        let listings = listings.into_iter().collect::<Result<_, _>>()?;
        Ok(FloorView::of_stored(self.home.store(), listings, span.end))
    }

    pub(crate) fn past_of(
        &self,
        instrument: &Instrument,
        interval: Interval,
        span: Range<Time>,
    ) -> Result<Columns, Fault> {
        history(&*self.venue(instrument.market)?, &instrument.symbol, interval, span, true)
    }

    /// The venue's prices at the edges of these periods, for the floor's first few markets.
    pub(crate) fn yardsticks(
        &self,
        view: &FloorView,
        edges: &[Time],
        period: Interval,
    ) -> Result<Vec<Yardstick>, Fault> {
        let span = edges[0].floor(period)..edges[edges.len() - 1].floor(MINUTE);
        let yardstick = |market| {
            let instrument = view.markets.instrument(market);
            let first =
                self.last_bar(&*self.venue(instrument.market)?, &instrument.symbol, edges[0])?;
            let Columns { bars, funding, .. } = self.past_of(instrument, period, span.clone())?;
            // The last bar is unfinished.
            let close =
                |edge: &Time| bars.view().between(span.start, *edge).last().map(|it| it.close);
            let later = edges[1..].iter().map(|edge| close(edge).or(Some(first.close)));
            Ok(Yardstick {
                market,
                prices: [Some(first.close)].into_iter().chain(later).collect(),
                funding,
            })
        };
        view.markets
            .ids()
            .take(MOST_YARDSTICKS)
            .map(yardstick)
            .collect::<Result<_, _>>()
            .map_err(as_stale)
    }

    /// The last minute that had closed by `time`. The newest is fetched once a minute.
    pub(crate) fn last_bar(
        &self,
        venue: &Venue,
        symbol: &Symbol,
        time: Time,
    ) -> Result<Bar, Fault> {
        let (end, known) = (time.floor(MINUTE), &self.service.live.last_bars);
        let key = (venue.name().to_string(), venue.market(), symbol.clone());
        if let Some(bar) = known.lock().get(&key).filter(|bar| bar.time + MINUTE == end) {
            return Ok(*bar);
        }
        let mut bars =
            venue.closed_bars(symbol, BarKind::Trade, MINUTE, end - MINUTE.times(60)..end)?;
        let bar = bars.rows.pop().ok_or_else(|| INCOMPLETE.at("symbol"))?;
        known.lock().insert(key, bar);
        Ok(bar)
    }
}

/// How much to fetch before the first bar on which the rules are read.
fn lead(needs: &Needs, interval: Interval) -> Interval {
    let bars = needs.warm_up_bars.saturating_mul(WARM_UPS_FETCHED);
    interval.times(bars.clamp(FEWEST_FETCHED, MOST_FETCHED as u64) as i64)
}

/// The minutes before `end`, and the funding that the sims read and are scored on.
fn recent(venue: &Venue, symbol: &Symbol, minutes: usize, end: Time) -> Result<Columns, Fault> {
    let mut past = history(venue, symbol, MINUTE, end - MINUTE.times(minutes as i64)..end, false)?;
    if venue.market() == Market::Perp {
        let start = end - Interval::DAY.times(2 * DAYS as i64);
        past.funding = whole(venue.funding(symbol, start..end)?, end)?;
    }
    Ok(past)
}

/// Bars of `interval` up to the end of `span`, at which the last may be unfinished.
fn history(
    venue: &Venue,
    symbol: &Symbol,
    interval: Interval,
    span: Range<Time>,
    with_funding: bool,
) -> Result<Columns, Fault> {
    let base = venue.name().base_interval(interval)?;
    let listed_at = venue.listing(symbol)?.listed_at.unwrap_or_default().floor(interval);
    let start = span.start.max(listed_at).max((span.end - base.times(MOST_FETCHED)).ceil(interval));
    let closed = |interval, span: Range<Time>| {
        let mut bars = BarColumns::new(interval, true);
        if !span.is_empty() {
            bars.extend(whole(
                venue.closed_bars(symbol, BarKind::Trade, interval, span.clone())?,
                span.end,
            )?);
        }
        Ok::<_, Fault>(bars)
    };
    let split = span.end.floor(base);
    let mut bars = closed(base, start..split)?;
    bars.extend(closed(MINUTE, split..span.end)?.view().merged(split));

    let mut past = Columns::new(interval);
    past.bars = bars.view().resample(interval, start..Time::NEVER);
    if with_funding && venue.market() == Market::Perp {
        past.funding = whole(venue.funding(symbol, start..span.end)?, span.end)?;
    }
    Ok(past)
}

pub(crate) fn whole<T>(known: Known<T>, end: Time) -> Result<Vec<T>, Fault> {
    if known.through >= end {
        Ok(known.rows)
    } else {
        Err(INCOMPLETE.with("through", known.through))
    }
}
