//! The data that rules read, gathered from a floor's markets.

use paperfloor_core::{
    BarColumns, Bars, Code, Fault, Interval, MarketData, MarketId, Problem, Time,
};
use paperfloor_strategy::{Evaluator, FactSeries, Needs, Source};

use crate::Markets;

const TOO_FINE: Problem = Code::INVALID_ARGUMENT
    .problem("The floor's bars do not add up to this interval.", "Use a multiple of `finest`.");
const NOT_READABLE: Problem = Code::NOT_FOUND.problem(
    "The rules read a symbol that this floor does not list.",
    "Use a floor that lists it, or take it out of the rules.",
);

pub struct Readings<'a> {
    /// The traded markets, then those that are only read.
    sources: Vec<(MarketId, Source<'a>)>,
    /// One for each source, or none where the floor's own bars are read. The last bar of each may
    /// be unfinished.
    pub(crate) coarse: Vec<BarColumns>,
    facts: Vec<FactSeries>,
}

impl<'a> Readings<'a> {
    pub fn load(
        markets: &Markets,
        traded: &[MarketId],
        needs: &Needs,
        interval: Interval,
        data: impl Fn(MarketId) -> Result<MarketData<'a>, Fault>,
    ) -> Result<Self, Fault> {
        let mut ids = traded.to_vec();
        let market = traded.first().map(|&id| markets.instrument(id).market);
        for symbol in &needs.symbols {
            let found = markets.find(symbol, market).or_else(|_| markets.find(symbol, None));
            let id = found.map_err(|_| NOT_READABLE.with("symbol", symbol))?;
            ids.extend(Some(id).filter(|id| !traded.contains(id)));
        }
        let (mut sources, mut coarse) = (Vec::new(), Vec::new());
        for id in ids {
            let MarketData { bars, funding, .. } = data(id)?;
            let source =
                Source { symbol: markets.instrument(id).symbol.clone(), bars, funding, facts: &[] };
            if !bars.interval.divides(interval) {
                return Err(TOO_FINE.at("interval").with("finest", bars.interval));
            }
            if bars.interval != interval {
                coarse.push(source.resample(interval, needs.volume));
            }
            sources.push((id, source));
        }
        Ok(Self { sources, coarse, facts: Vec::new() })
    }

    /// As [`Self::load`] for one market, without the history that can change no value from `rows`
    /// bars before `from` on.
    pub fn near(
        (markets, id): (&Markets, MarketId),
        (needs, interval): (&Needs, Interval),
        (from, rows): (Time, usize),
        data: impl Fn(MarketId) -> Result<MarketData<'a>, Fault>,
    ) -> Result<Self, Fault> {
        let since = |start| {
            let cut = |all: MarketData<'a>| MarketData {
                bars: all.bars.between(start, Time::NEVER),
                ..all
            };
            Self::load(markets, &[id], needs, interval, |id| data(id).map(cut))
        };
        let origin = data(id)?.bars.time.first().copied().unwrap_or(from);
        let reach = needs.reach_bars.map(|reach| reach + rows as u64);
        for (start, reach) in starts_to_try((origin, from), interval, reach) {
            let near = since(start)?;
            if (0..near.sources.len()).all(|at| reaches(near.source(at).bars, from, reach)) {
                return Ok(near);
            }
        }
        since(Time::EARLIEST)
    }

    pub fn with_facts(self, facts: Vec<FactSeries>) -> Self {
        Self { facts, ..self }
    }

    pub fn markets(&self) -> impl Iterator<Item = MarketId> {
        self.sources.iter().map(|(id, _)| *id)
    }

    /// The opens of the first market's bars that have closed by `now`.
    pub fn times(&self, now: Time) -> &[Time] {
        self.source(0).bars.known_at(now).time
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator::new((0..self.sources.len()).map(|at| self.source(at)).collect())
    }

    fn source(&self, at: usize) -> Source<'_> {
        let (_, source) = &self.sources[at];
        Source {
            bars: self.coarse.get(at).map_or(source.bars, BarColumns::view),
            facts: &self.facts,
            ..source.clone()
        }
    }
}

/// Ever earlier times after `origin` from which bars may give `reach` of them before `from`.
pub(crate) fn starts_to_try(
    (origin, from): (Time, Time),
    interval: Interval,
    reach: Option<u64>,
) -> impl Iterator<Item = (Time, u64)> {
    let first = reach.map(|reach| (interval.times(2 * reach as i64 + 2), reach));
    std::iter::successors(first, |&(span, reach)| Some((span.times(4), reach)))
        .map(move |(span, reach)| ((from - span).floor(interval), reach))
        .take_while(move |(start, _)| *start > origin)
}

/// Flat bars do not count: no number of them makes an RSI forget.
pub(crate) fn reaches(bars: Bars, from: Time, reach: u64) -> bool {
    bars.known_at(from).close.windows(2).filter(|pair| pair[0] != pair[1]).count() as u64 > reach
}
