//! The list of stored series, and the choice of those that a floor or a backtest uses.

use std::{cmp::Reverse, collections::BTreeMap, ops::Range};

use paperfloor_core::{Code, Fault, Interval, Market, Problem, Symbol, Time, nearest};
use serde::{Deserialize, Serialize};

use crate::{ContentHash, SYNTHETIC_SOURCE, SeriesInfo, SeriesKey, SeriesKind};

const NO_BARS: Problem = Code::NOT_FOUND.problem(
    "No bars are stored for this symbol and market.",
    "Use one that is stored, or add it with `data import` or `data fetch`.",
);
const NO_SUCH_INTERVAL: Problem = Code::NOT_FOUND.problem(
    "The stored bars do not add up to this interval.",
    "Ask for a stored interval or a multiple of it, or import or fetch finer bars.",
);
const NO_SUCH_SPAN: Problem = Code::NOT_FOUND.problem(
    "No bars are stored between these times.",
    "Choose times inside a stored span, or add them with `data import` or `data fetch`.",
);

const MOST_LISTED: usize = 20;

/// Every stored series, in the order of its key. JSON carries it as a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<SeriesInfo>", into = "Vec<SeriesInfo>")]
pub struct Catalog(BTreeMap<SeriesKey, SeriesInfo>);

/// What a floor or a backtest asks of the catalog, beyond a symbol and a market.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted<'a> {
    /// By default, the finest that is stored.
    pub interval: Option<Interval>,
    pub from: Option<Time>,
    pub to: Option<Time>,
    /// By default, whichever source covers the most.
    pub source: Option<&'a str>,
}

/// The series of one market, all from one source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// The interval to trade at: that of `bars`, or a multiple to which they must be resampled.
    pub interval: Interval,
    pub bars: SeriesInfo,
    /// Bars finer than `interval`, which tell the order of events inside a bar. They may be `bars`.
    pub finer: Option<SeriesInfo>,
    /// Mark bars at `interval` or at one that adds up to it, which trigger liquidations.
    pub mark: Option<SeriesInfo>,
    /// Mark bars of any interval, whose opens price the funding events that carry no mark.
    pub funding_mark: Option<SeriesInfo>,
    /// A perpetual's funding, or else a stock's dividends.
    pub funding: Option<SeriesInfo>,
    /// Open interest and ratios.
    pub readings: Vec<SeriesInfo>,
}

impl Selection {
    /// Every file that the selection needs. One may be named twice.
    pub fn hashes(&self) -> impl Iterator<Item = ContentHash> {
        let optional = [&self.finer, &self.mark, &self.funding_mark, &self.funding];
        optional
            .into_iter()
            .flatten()
            .chain(&self.readings)
            .chain([&self.bars])
            .map(|series| series.hash)
    }
}

impl Catalog {
    /// Returns the entry that this one replaces.
    pub fn insert(&mut self, series: SeriesInfo) -> Option<SeriesInfo> {
        self.0.insert(series.key.clone(), series)
    }

    pub fn remove(&mut self, key: &SeriesKey) -> Option<SeriesInfo> {
        self.0.remove(key)
    }

    pub fn get(&self, key: &SeriesKey) -> Option<&SeriesInfo> {
        self.0.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = &SeriesInfo> + Clone {
        self.0.values()
    }

    pub fn of_symbol(&self, symbol: &Symbol) -> impl Iterator<Item = &SeriesInfo> + Clone {
        let (market, kind) = (Market::Perp, SeriesKind::Bars);
        let least = SeriesKey {
            symbol: symbol.clone(),
            market,
            kind,
            interval: None,
            source: String::new(),
        };
        self.0.range(least..).map(|(_, it)| it).take_while(move |it| it.key.symbol == *symbol)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Picks the trade bars that cover the most of what is wanted, and what goes with them from
    /// the same source. Real data always comes before synthetic data.
    pub fn select(
        &self,
        symbol: &Symbol,
        market: Market,
        wanted: Wanted,
    ) -> Result<Selection, Fault> {
        let of_market = self.of_symbol(symbol).filter(|series| {
            series.key.market == market
                && wanted.source.is_none_or(|source| series.key.source == source)
        });
        let stored = of_market.clone().filter(|series| series.key.kind == SeriesKind::Bars);
        let usable = stored.clone().filter(|bars| wanted.interval.is_none_or(|i| gives(bars, i)));
        let window = wanted.from.unwrap_or(Time::EARLIEST)..wanted.to.unwrap_or(Time::NEVER);
        let best = usable.clone().filter(|bars| bars.coverage(&window) > 0).max_by_key(|bars| {
            let length = bars.key.interval.map_or(0, Interval::millis);
            let fit = match wanted {
                // Coarser bars leave less to add up, and fewer holes inside a bar.
                Wanted { interval: Some(interval), .. } => {
                    (bars.coverage(&window) / interval.millis(), length)
                }
                Wanted { from: None, to: None, .. } => (-length, bars.coverage(&window)),
                _ => (bars.coverage(&window), -length),
            };
            (bars.key.source != SYNTHETIC_SOURCE, fit)
        });
        let Some((bars, own_interval)) = best.and_then(|bars| Some((bars, bars.key.interval?)))
        else {
            let fault = match (stored.count(), usable.count()) {
                (0, _) => NO_BARS.at("symbol"),
                (_, 0) => NO_SUCH_INTERVAL.at("interval"),
                _ => NO_SUCH_SPAN.at("from"),
            };
            return Err(self.with_stored(fault.with("market", market), symbol));
        };

        let interval = wanted.interval.unwrap_or(own_interval);
        let used = bars.span().start.max(window.start)..bars.span().end.min(window.end);
        let beside = |kind: SeriesKind, fits: &dyn Fn(&SeriesInfo) -> bool| {
            let same_source = of_market.clone().filter(|other| other.key.source == bars.key.source);
            widest(same_source.filter(|other| other.key.kind == kind && fits(other)), &used)
        };
        Ok(Selection {
            interval,
            bars: bars.clone(),
            finer: beside(SeriesKind::Bars, &|other| {
                other.key.interval < Some(interval) && gives(other, interval)
            }),
            mark: beside(SeriesKind::Mark, &|other| gives(other, interval)),
            funding_mark: beside(SeriesKind::Mark, &|_| true),
            funding: beside(SeriesKind::Funding, &|_| true).or_else(|| {
                beside(SeriesKind::Dividends, &|other| other.key.interval == bars.key.interval)
            }),
            readings: (of_market.clone())
                .filter(|other| {
                    other.key.kind >= SeriesKind::OpenInterest
                        && other.key.source == bars.key.source
                })
                .cloned()
                .collect(),
        })
    }

    /// Adds what is stored for a symbol or, where there is nothing, the symbols that are stored.
    pub fn with_stored(&self, fault: Fault, symbol: &Symbol) -> Fault {
        let describe = |series: &SeriesInfo| {
            let SeriesKey { market, kind, interval, source, .. } = &series.key;
            let interval = interval.map(|interval| format!("{interval} ")).unwrap_or_default();
            format!("{market} {interval}{kind} ({source}), {} to {}", series.first, series.last)
        };
        let stored: Vec<_> = self.of_symbol(symbol).take(MOST_LISTED).map(describe).collect();
        let fault = fault.with("symbol", symbol);
        if !stored.is_empty() {
            return fault.with("stored", stored);
        }
        let mut symbols: Vec<_> = self.iter().map(|series| series.key.symbol.as_str()).collect();
        symbols.dedup();
        let fault = fault.with("stored_symbols", &symbols[..symbols.len().min(MOST_LISTED)]);
        nearest(symbol.as_str(), symbols).into_iter().fold(fault, |f, name| f.with("nearest", name))
    }
}

/// Whether these bars are of this interval, or add up to it.
fn gives(bars: &SeriesInfo, interval: Interval) -> bool {
    bars.key.interval.is_some_and(|own| own == interval || bars.aligned && own.divides(interval))
}

/// The series that covers the most of `window`; among equals, the finest.
fn widest<'a>(
    series: impl Iterator<Item = &'a SeriesInfo>,
    window: &Range<Time>,
) -> Option<SeriesInfo> {
    // An event at the very close of the last bar still belongs to that bar.
    let touching = series.filter(|one| one.first <= window.end && one.span().end > window.start);
    touching.max_by_key(|one| (one.coverage(window), Reverse(one.key.interval))).cloned()
}

impl From<Vec<SeriesInfo>> for Catalog {
    fn from(series: Vec<SeriesInfo>) -> Self {
        Self(series.into_iter().map(|series| (series.key.clone(), series)).collect())
    }
}

impl From<Catalog> for Vec<SeriesInfo> {
    fn from(catalog: Catalog) -> Self {
        catalog.0.into_values().collect()
    }
}
