//! Fetching into the home, on command or because a read or a backtest lacks its data.

use std::ops::Range;

use paperfloor_core::{Code, Fault, Interval, Market, Symbol, Time};
use paperfloor_data::{FILE_SOURCE, Rows, Selection, SeriesInfo, SeriesKey, Store, Wanted};
use paperfloor_feeds::{Fetch, FetchKind, Fetched, Origin, Shelf, VenueName, problems};
use paperfloor_floor::{Call, Home, HomeEvent};

use crate::{Caveat, Context, Control};

/// The most bars that a command fetches without being told to: nearly four years of minutes.
const MOST_BARS_UNASKED: u64 = 2_000_000;
/// A sweep may lengthen any average, so a backtest gets at least this much before `from`.
const FEWEST_WARM_UP_BARS: u64 = 500;

pub const NETWORK_ERRORS: &[Code] = &[
    problems::OFFLINE.code,
    problems::UNREACHABLE.code,
    problems::TIMED_OUT.code,
    problems::RATE_LIMITED.code,
    problems::BANNED.code,
    problems::RESTRICTED.code,
    problems::SERVER_FAILED.code,
    problems::REFUSED.code,
    problems::BAD_REPLY.code,
];

pub const NOT_FETCHED: Caveat = Caveat {
    code: "not_fetched",
    message: "Part of this span is not stored, and could not be fetched.",
};

/// The home's catalog, on behalf of one call.
struct Keeper<'a> {
    home: &'a Home,
    call: &'a Call,
    control: &'a Control,
}

impl Shelf for Keeper<'_> {
    fn store(&self) -> &Store {
        self.home.store()
    }

    fn series(&self, key: &SeriesKey) -> Result<Option<SeriesInfo>, Fault> {
        Ok(self.home.catalog()?.get(key).cloned())
    }

    fn keep(&self, series: SeriesInfo) -> Result<(), Fault> {
        let replaced = self.home.gateway().beside(self.call, |turn| {
            let replaced = turn.state().catalog().get(&series.key).map(|old| old.hash);
            turn.emit(HomeEvent::SeriesStored(Box::new(series)));
            Ok(replaced)
        })?;
        self.home.release(self.call, replaced);
        Ok(())
    }

    fn progress(&self, done: u64, total: u64) -> Result<(), Fault> {
        self.control.progress(done, total);
        self.control.check()
    }
}

/// Runs with no lock held. Each series enters the home's journal as soon as it is stored.
pub fn run(context: &Context, origin: &Origin, fetch: &Fetch) -> Result<Vec<Fetched>, Fault> {
    fetch
        .run(origin, &Keeper { home: context.home, call: context.call(), control: context.control })
}

pub fn is_fetched(series: &SeriesInfo) -> bool {
    VenueName::of_source(&series.key.source).is_some()
}

/// Someone who works offline wants to hear what is stored; anyone else, why the fetch failed.
pub fn most_useful(network: Fault, absent: Fault) -> Fault {
    if network.problem() == problems::OFFLINE { absent.with("offline", true) } else { network }
}

/// A span of one market that a command needs from a venue.
pub struct Need {
    pub market: Market,
    pub interval: Interval,
    pub span: Range<Time>,
    pub kinds: &'static [FetchKind],
    /// By default one whose stored series are whole, or else one that answers.
    pub venue: Option<VenueName>,
}

impl Need {
    /// Selects a symbol's fetched series, fetching what is missing. Also says if all could be had.
    pub fn select(&self, context: &Context, symbol: &Symbol) -> Result<(Selection, bool), Fault> {
        if let Some(stored) = self.already_whole(context, symbol) {
            return Ok((stored, true));
        }
        let (venue, whole) = self.download(context, std::slice::from_ref(symbol))?;
        Ok((self.stored(context, symbol, venue)?, whole))
    }

    fn download(&self, context: &Context, symbols: &[Symbol]) -> Result<(VenueName, bool), Fault> {
        let Self { interval, kinds, .. } = *self;
        let origin = Origin::open(context.home.guard()?, self.venue, self.market, self.span.end)?;
        let span = self.span.clone();
        let fetch = Fetch { symbols, kinds, interval, span, most_bars: MOST_BARS_UNASKED };
        let fetched = run(context, &origin, &fetch)?;
        Ok((origin.name(), fetched.iter().all(|one| one.unavailable.is_empty())))
    }

    fn stored(
        &self,
        context: &Context,
        symbol: &Symbol,
        venue: VenueName,
    ) -> Result<Selection, Fault> {
        let (from, to, source) = (Some(self.span.start), Some(self.span.end), venue.to_string());
        let wanted = Wanted { interval: Some(self.interval), from, to, source: Some(&source) };
        context.home.catalog()?.select(symbol, self.market, wanted)
    }

    /// What is whole in the store costs no request.
    fn already_whole(&self, context: &Context, symbol: &Symbol) -> Option<Selection> {
        let venues =
            VenueName::ALL.into_iter().filter(|it| self.venue.is_none_or(|own| own == *it));
        let covers = |one: &SeriesInfo| {
            let whole = |rows: Rows| Fetch::covers(rows, one.key.interval, &self.span);
            context.home.store().with_rows(one, whole) == Ok(true)
        };
        let is_whole = |stored: &Selection| {
            self.kinds.iter().all(|kind| match kind {
                FetchKind::Mark => stored.mark.as_ref().is_some_and(covers),
                FetchKind::Funding => stored.funding.as_ref().is_some_and(covers),
                _ => covers(&stored.bars),
            })
        };
        venues.filter_map(|venue| self.stored(context, symbol, venue).ok()).find(is_whole)
    }
}

/// What a backtest outside replay floors is about to ask of the store.
pub struct History<'a> {
    pub symbols: &'a [Symbol],
    pub market: Market,
    pub interval: Option<Interval>,
    pub from: Option<Time>,
    pub to: Option<Time>,
    pub warm_up_bars: u64,
    /// With one, no other source's bars will do.
    pub venue: Option<VenueName>,
    pub now: Time,
}

impl History<'_> {
    /// Fetches bars, marks and funding where the store lacks them. Where that fails but some bars
    /// are stored, the backtest may go on, and the symbols that fall short are returned.
    pub fn fetch_missing(&self, context: &Context) -> Result<Vec<Symbol>, Fault> {
        let source = self.venue.map(|venue| venue.to_string());
        let select = |symbol: &Symbol| {
            let source = source.as_deref();
            let wanted = Wanted { interval: self.interval, from: self.from, to: self.to, source };
            context.home.catalog()?.select(symbol, self.market, wanted)
        };
        let stored: Vec<_> = self.symbols.iter().map(|symbol| select(symbol).ok()).collect();
        let usual = stored.iter().flatten().map(|selection| selection.interval).max();
        let need = self.need(self.interval.or(usual).unwrap_or(Interval::HOUR));
        let lacks = |(symbol, stored): &(&Symbol, &Option<Selection>)| {
            stored.as_ref().is_none_or(|stored| self.wants_more_than(&stored.bars))
                && need.already_whole(context, symbol).is_none()
        };
        let lacking = self.symbols.iter().zip(&stored).filter(lacks);
        let lacking: Vec<_> = lacking.map(|(symbol, _)| symbol.clone()).collect();
        if lacking.is_empty() || need.span.is_empty() {
            return Ok(Vec::new());
        }
        let fault = match need.download(context, &lacking) {
            Ok((_, whole)) => return Ok(if whole { Vec::new() } else { lacking }),
            Err(fault) => fault,
        };
        let mut short = Vec::new();
        for symbol in lacking {
            match select(&symbol) {
                Err(absent) => return Err(most_useful(fault, absent)),
                // The user's own file answers for the span that it has, as it would offline.
                Ok(imported) if !is_fetched(&imported.bars) => {}
                Ok(_) if fault.code() == Code::LIMIT_EXCEEDED => return Err(fault),
                Ok(_) => short.push(symbol),
            }
        }
        Ok(short)
    }

    /// With no `from`, what is stored is what was meant. So is a file that has most of the span.
    fn wants_more_than(&self, stored: &SeriesInfo) -> bool {
        let length = |span: Range<Time>| span.end.millis() - span.start.millis();
        match (self.from, self.to) {
            (Some(_), _) if is_fetched(stored) => true,
            (Some(from), Some(to)) if stored.key.source == FILE_SOURCE => {
                let has = length(stored.span().start.max(from)..stored.span().end.min(to));
                has < length(from..to) / 10 * 9
            }
            _ => false,
        }
    }

    fn need(&self, interval: Interval) -> Need {
        // Whole days by default, so that runs through one day see the same data.
        let (now, today) = (self.now, self.now.floor(Interval::DAY));
        let usual_end = if self.from < Some(today) { today } else { now };
        let end = self.to.unwrap_or(usual_end).min(now).floor(interval);
        let warm_up = interval.times(self.warm_up_bars.clamp(FEWEST_WARM_UP_BARS, 100_000) as i64);
        let start = self.from.map_or(end - Interval::DAY.times(365), |from| from - warm_up);
        let (market, kinds) = (self.market, FetchKind::for_trading(self.market));
        Need { market, interval, span: start.floor(interval)..end, kinds, venue: self.venue }
    }
}
