//! The stored history from which episodes are cut.

use std::{collections::BTreeSet, ops::Range};

use paperfloor_core::{
    BarColumns, Bars, Code, Fault, Interval, Market, MarketId, Problem, Symbol, Time,
};
use paperfloor_data::{Catalog, Selection, SeriesKind, Store, StoredReadings, Wanted};

use paperfloor_facts::FactFiles;

use super::{Cut, Episode, Window, dice::Dice, mask};
use crate::Listing;

const NO_SYMBOLS: Problem =
    Code::INVALID_ARGUMENT.problem("An episode needs a symbol.", "Name some from `data list`.");
const NO_HISTORY: Problem = Code::NOT_FOUND.problem(
    "This symbol has no bar just before the window's start, or none inside it.",
    "Choose times inside a stored span; see `data list`.",
);

/// Some markets' history at one interval. Opening it is the costly step, so many windows share it.
pub struct Past {
    interval: Interval,
    sources: Vec<Source>,
    store: Store,
}

struct Source {
    /// As stored, so its bars may be finer than the interval.
    listing: Listing,
    /// Added up to the interval, where the stored ones are finer.
    bars: Option<BarColumns>,
    marks: Option<BarColumns>,
    readings: Vec<(SeriesKind, StoredReadings)>,
}

impl Past {
    /// Sorted, so that the order in which symbols are given changes nothing. With no `market`,
    /// each symbol's perpetual, or else its spot market.
    pub fn select(
        catalog: &Catalog,
        symbols: &[Symbol],
        market: Option<Market>,
        wanted: Wanted,
    ) -> Result<Vec<Selection>, Fault> {
        let select = |interval| {
            let one = |symbol: &Symbol| {
                let keys = catalog.iter().map(|series| &series.key);
                let stored =
                    keys.filter(|key| key.symbol == *symbol && key.kind == SeriesKind::Bars);
                let market = market.or(stored.map(|key| key.market).min()).unwrap_or_default();
                catalog.select(symbol, market, Wanted { interval, ..wanted }).map_err(|fault| {
                    if fault.field_path() == Some("symbol") { fault.at("symbols") } else { fault }
                })
            };
            BTreeSet::from_iter(symbols).into_iter().map(one).collect::<Result<Vec<_>, _>>()
        };
        let coarsest = select(wanted.interval)?.iter().map(|it| it.interval).max();
        select(Some(coarsest.ok_or_else(|| NO_SYMBOLS.at("symbols"))?))
    }

    pub fn open(store: &Store, selections: &[Selection]) -> Result<Self, Fault> {
        let interval = selections.first().ok_or_else(|| NO_SYMBOLS.at("symbols"))?.interval;
        let added_up = |bars: Bars| {
            let covered = bars.span().filter(|_| bars.interval != interval)?;
            Some(bars.resample(interval, covered))
        };
        let source = |selection: &Selection| {
            let listing = Listing::as_stored(selection)?;
            let data = listing.history.data(MarketId::default(), store)?;
            let (bars, marks) = (added_up(data.bars), data.marks.and_then(added_up));
            let readings = selection.readings.iter();
            let readings = readings.map(|it| Ok((it.key.kind, store.readings(it.hash)?)));
            Ok(Source { listing, bars, marks, readings: readings.collect::<Result<_, Fault>>()? })
        };
        let sources = selections.iter().map(source).collect::<Result<_, Fault>>()?;
        Ok(Self { interval, sources, store: store.clone() })
    }

    pub fn interval(&self) -> Interval {
        self.interval
    }

    /// When any of its symbols' bars jump for a split, in order.
    pub fn splits(&self, facts: &FactFiles) -> Result<Vec<Time>, Fault> {
        let (facts, mut times) = (facts.open(&self.store, Time::NEVER)?, BTreeSet::new());
        for source in &self.sources {
            let stored = source.listing.history.data(MarketId::default(), &self.store)?.bars;
            times.extend(facts.split_times(&source.listing.instrument.symbol, stored)?);
        }
        Ok(times.into_iter().collect())
    }

    /// Each market's bars at the interval.
    pub(super) fn bars(&self) -> Result<Vec<Bars<'_>>, Fault> {
        self.sources.iter().map(|source| source.bars(&self.store)).collect()
    }

    /// The window as it was, with its markets in the order that the masked one has.
    pub fn unmasked(&self, window: &Window, seed: u64) -> Result<Episode, Fault> {
        let (cuts, _) = self.cuts(window, seed)?;
        let (span, markets) =
            (window.start..window.end, cuts.into_iter().map(Into::into).collect());
        Ok(Episode { interval: self.interval, span, markets, mask: None })
    }

    pub fn masked(&self, window: &Window, seed: u64) -> Result<Episode, Fault> {
        let (cuts, dice) = self.cuts(window, seed)?;
        mask::apply(cuts, window, seed, dice)
    }

    /// The dice depend on the warm-up's prices, so a guessed seed and date cannot be tried against
    /// a masked floor without the data. They depend on nothing later, which would be look-ahead.
    fn cuts(&self, window: &Window, seed: u64) -> Result<(Vec<Cut>, Dice), Fault> {
        let span = window.start - self.interval.times(window.warmup.into())..window.end;
        let mut cuts = Vec::new();
        let mut known = window.start.millis().to_le_bytes().to_vec();
        for source in &self.sources {
            let cut = source.cut(&span, &self.store)?;
            let warm_up = cut.bars.view().known_at(window.start);
            if warm_up.is_empty() && window.warmup > 0 || warm_up.len() == cut.bars.time.len() {
                return Err(NO_HISTORY.at("from").with("symbol", &cut.instrument.symbol));
            }
            let prices = if warm_up.is_empty() { &cut.bars.open[..1] } else { warm_up.close };
            known.extend(prices.iter().flat_map(|price| price.units().to_le_bytes()));
            cuts.push(cut);
        }
        let mut dice = Dice::new("paperfloor episode mask", seed, &known);
        dice.shuffle(&mut cuts);
        Ok((cuts, dice))
    }
}

impl Source {
    fn bars(&self, store: &Store) -> Result<Bars<'_>, Fault> {
        let stored = self.listing.history.data(MarketId::default(), store)?.bars;
        Ok(self.bars.as_ref().map_or(stored, BarColumns::view))
    }

    fn cut(&self, span: &Range<Time>, store: &Store) -> Result<Cut, Fault> {
        let stored = self.listing.history.data(MarketId::default(), store)?;
        let within = |bars: Bars| copy(bars.between(span.start, span.end));
        let any = |bars: BarColumns| Some(bars).filter(|bars| !bars.time.is_empty());
        // What happens at the very close of the last bar still belongs to it.
        let touches = |time: Time| (span.start..=span.end).contains(&time);
        let marks = self.marks.as_ref().map(BarColumns::view).or(stored.marks);
        let funding: Vec<_> =
            stored.funding.iter().filter(|it| touches(it.time)).copied().collect();
        // Only the mark bars that price a funding event: the rest would show prices past the clock.
        let funding_marks = stored.funding_marks.and_then(|marks| {
            let mut used = BarColumns::new(marks.interval, false);
            used.extend(funding.iter().filter_map(|event| marks.opening_at(event.time)));
            any(used)
        });
        let readings = self.readings.iter().map(|(kind, all)| {
            let all = all.view();
            let from = all.partition_point(|one| one.time < span.start);
            (*kind, all[from..].iter().take_while(|one| touches(one.known_at)).copied().collect())
        });
        Ok(Cut {
            instrument: self.listing.instrument.clone(),
            assumed_rules: self.listing.assumed_rules,
            pays_dividends: self.listing.pays_dividends,
            source: self.listing.history.source.clone(),
            bars: within(self.bars(store)?),
            finer: stored.finer.map(within).and_then(any),
            marks: marks.map(within).and_then(any),
            funding_marks,
            funding,
            readings: readings.collect(),
        })
    }
}

fn copy(bars: Bars) -> BarColumns {
    let mut columns = BarColumns::new(bars.interval, bars.volume.is_some());
    crate::fed::append(&mut columns, bars);
    columns
}
