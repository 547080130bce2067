//! Brings history into the store: from Binance's archive where it can, and from REST for the rest.

mod archive;
mod job;
mod spans;

use std::ops::Range;

use paperfloor_core::{Code, Fault, Interval, Market, Problem, Symbol, Time};
use paperfloor_data::{Gap, Rows, SeriesInfo, SeriesKey, SeriesKind, Store};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::{
    archive::{METRICS, METRICS_PERIOD},
    job::Job,
    spans::{Spans, month_of},
};
use crate::{Family, Guard, Service, Venue, VenueName, in_parallel, local_time, services};

/// The one venue whose history also lies in files, and where they are.
const ARCHIVED: VenueName = VenueName::Binance;
pub(crate) static ARCHIVE: &Service = &services::BINANCE_ARCHIVE;

const TOO_MANY_BARS: Problem = Code::LIMIT_EXCEEDED.problem(
    "More bars are missing than this call may fetch.",
    "Ask for a shorter span or a coarser interval, or have the operator run `data fetch` in parts.",
);
const NOTHING_THERE: Problem = Code::NOT_FOUND.problem(
    "The venue has no such data between these times.",
    "Check the symbol, and choose times between its listing and now.",
);
const PERPETUALS_ONLY: Problem = Code::INVALID_ARGUMENT
    .problem("Only perpetuals have marks, funding and statistics.", "Use market `perp`.");

/// Binance opened in July 2017, and no other venue has older data.
const FIRST_DAY: Time = Time::from_millis(1_498_867_200_000);

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum FetchKind {
    /// Trade bars, with the venue's rules for the symbol.
    Bars,
    Mark,
    Funding,
    /// Open interest and the long/short and taker ratios, every five minutes.
    Statistics,
}

impl FetchKind {
    /// What decides fills in this market.
    pub const fn for_trading(market: Market) -> &'static [Self] {
        match market {
            Market::Perp => &[Self::Bars, Self::Mark, Self::Funding],
            Market::Spot => &[Self::Bars],
        }
    }
}

/// The catalog, as a fetch needs it. Its methods are called from several threads.
pub trait Shelf: Sync {
    fn store(&self) -> &Store;
    fn series(&self, key: &SeriesKey) -> Result<Option<SeriesInfo>, Fault>;
    /// Records a series at once, so that a fetch that stops later keeps it.
    fn keep(&self, series: SeriesInfo) -> Result<(), Fault>;
    /// Told of each step done, out of a total that may still grow. A fault stops the fetch.
    fn progress(&self, done: u64, total: u64) -> Result<(), Fault>;
}

/// Where a fetch gets its rows.
pub struct Origin {
    guard: Guard,
    market: Market,
    /// Binance's archive answers where its API does not, so a fetch goes on without the API.
    api: Result<Venue, Fault>,
}

impl Origin {
    /// With no venue named: Binance where its archive reaches `to`, or else the first that answers.
    pub fn open(
        guard: &Guard,
        name: Option<VenueName>,
        market: Market,
        to: Time,
    ) -> Result<Self, Fault> {
        let guard = guard.patient();
        let archived = to <= month_of(local_time() - Interval::WEEK).start;
        let api = match name {
            Some(name) if name != ARCHIVED => Ok(Venue::connect(&guard, name, market)?),
            None if !archived => Venue::first_answering(&guard, market),
            _ => Venue::connect(&guard, ARCHIVED, market),
        };
        Ok(Self { guard, market, api })
    }

    pub fn name(&self) -> VenueName {
        self.api.as_ref().map_or(ARCHIVED, Venue::name)
    }

    pub fn api(&self) -> Result<&Venue, Fault> {
        self.api.as_ref().map_err(Fault::clone)
    }

    /// The venue's time where it answers. Otherwise ours, which only picks archive files.
    pub fn now(&self) -> Time {
        self.api.as_ref().map_or_else(|_| local_time(), Venue::now)
    }
}

/// What to have in the store. Only what is missing is downloaded.
pub struct Fetch<'a> {
    pub symbols: &'a [Symbol],
    pub kinds: &'a [FetchKind],
    /// Stored at the coarsest of the venue's intervals that adds up to it.
    pub interval: Interval,
    pub span: Range<Time>,
    /// The most trade or mark bars that may be missing, over all symbols.
    pub most_bars: u64,
}

/// What became of one series.
#[derive(Clone, Debug)]
pub struct Fetched {
    pub series: SeriesInfo,
    pub added: u64,
    /// Spans that were asked for, and are neither stored nor proven empty.
    pub unavailable: Vec<Gap>,
}

#[derive(Default)]
struct Progress {
    done: u64,
    total: u64,
    /// The first fault, after which no further step starts.
    stopped: Option<Fault>,
}

struct Run<'a> {
    origin: &'a Origin,
    shelf: &'a dyn Shelf,
    progress: Mutex<Progress>,
}

impl Fetch<'_> {
    /// Whether no row of `span` is missing. Funding has no interval.
    pub fn covers(rows: Rows, interval: Option<Interval>, span: &Range<Time>) -> bool {
        let Some(interval) = interval else { return Spans::missing(rows, None, span).0.is_empty() };
        // Fetched rows lie on the interval's grid, so counting them is enough.
        let (start, end) = (span.start.ceil(interval), span.end.ceil(interval));
        let stored = rows.row_from(end).saturating_sub(rows.row_from(start));
        stored as i64 >= (end.millis() - start.millis()) / interval.millis()
    }

    /// What was downloaded before a fault is kept, and the same call then takes up the rest.
    pub fn run(&self, origin: &Origin, shelf: &dyn Shelf) -> Result<Vec<Fetched>, Fault> {
        let run = Run { origin, shelf, progress: Mutex::default() };
        let mut jobs = Vec::new();
        for symbol in self.symbols {
            for &kind in self.kinds {
                jobs.push(self.job(&run, symbol, kind)?);
            }
        }
        for kind in [SeriesKind::Bars, SeriesKind::Mark] {
            let of_kind = jobs.iter().filter(|job| job.key().kind == kind);
            let missing = of_kind.map(Job::missing_rows).sum::<Result<u64, _>>()?;
            if missing > self.most_bars {
                let fault = TOO_MANY_BARS.at("from").with("missing_bars", missing);
                return Err(fault.with("max_bars", self.most_bars));
            }
        }
        let results = in_parallel(&jobs, Job::run);
        if let Some(fault) = run.progress.lock().stopped.take() {
            return Err(fault);
        }
        let fetched: Vec<_> = results.into_iter().collect::<Result<Vec<_>, _>>()?.concat();
        let has_none =
            |symbol: &&Symbol| fetched.iter().all(|one| one.series.key.symbol != **symbol);
        match self.symbols.iter().find(has_none) {
            Some(symbol) => {
                let listed_at = origin.api()?.listing(symbol)?.listed_at;
                Err(NOTHING_THERE.at("from").with("symbol", symbol).with("listed_at", listed_at))
            }
            None => Ok(fetched),
        }
    }

    fn job<'a>(&self, run: &'a Run, symbol: &Symbol, kind: FetchKind) -> Result<Job<'a>, Fault> {
        let origin = run.origin;
        if kind != FetchKind::Bars && origin.market == Market::Spot {
            return Err(PERPETUALS_ONLY.at("kinds"));
        }
        let interval = origin.name().base_interval(self.interval)?;
        let (kinds, interval) = match kind {
            FetchKind::Bars => (vec![SeriesKind::Bars], Some(interval)),
            FetchKind::Mark => (vec![SeriesKind::Mark], Some(interval)),
            FetchKind::Funding => (vec![SeriesKind::Funding], None),
            FetchKind::Statistics => {
                origin
                    .api
                    .iter()
                    .try_for_each(|venue| venue.require(Family::OpenInterestHistory))?;
                (METRICS.map(|(kind, _)| kind).into(), Some(METRICS_PERIOD))
            }
        };
        let (start, end, now) = (self.span.start.max(FIRST_DAY), self.span.end, origin.now());
        let span = match interval {
            Some(interval) => start.ceil(interval)..end.min(now.floor(interval)).ceil(interval),
            // Whole days, so that a hole between two fetches cannot pass for the wait between
            // two events. An event at the very end belongs to the last bar.
            None => {
                let last = end.min(now).ceil(Interval::DAY).min(now.floor(Interval::MINUTE));
                start.floor(Interval::DAY)..last + Interval::MINUTE
            }
        };
        let (market, source) = (origin.market, origin.name().to_string());
        let key = |kind| SeriesKey {
            symbol: symbol.clone(),
            market,
            kind,
            interval,
            source: source.clone(),
        };
        Ok(Job { run, keys: kinds.into_iter().map(key).collect(), span })
    }
}

impl Run<'_> {
    fn plan(&self, steps: usize) {
        self.progress.lock().total += steps as u64;
    }

    /// Does planned steps in parallel, and returns the results of those that were done. After a fault
    /// anywhere in the run, the rest are skipped.
    fn steps<T: Sync, R: Send>(
        &self,
        items: &[T],
        step: impl Fn(&T) -> Result<R, Fault> + Sync,
    ) -> Vec<R> {
        let results = in_parallel(items, |item| {
            let result = self.is_running().then(|| step(item))?;
            let mut progress = self.progress.lock();
            progress.done += 1;
            let told = self.shelf.progress(progress.done, progress.total);
            let fault = result.as_ref().err().cloned().or(told.err());
            progress.stopped = progress.stopped.take().or(fault);
            result.ok()
        });
        results.into_iter().flatten().collect()
    }

    fn is_running(&self) -> bool {
        self.progress.lock().stopped.is_none()
    }
}
