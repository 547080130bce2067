//! A floor's markets: their rules, and the history that each has pinned by content hash.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, OnceLock},
};

use paperfloor_core::{
    BarColumns, Bracket, Code, Fault, Instrument, Interval, Market, MarketData, MarketId, Price,
    Problem, Symbol, Time, nearest,
};
use paperfloor_data::{
    Basis, ContentHash, Rules, Selection, SeriesInfo, SeriesKind, Store, StoredBars, StoredFunding,
};
use serde::{Deserialize, Serialize};

use crate::{Columns, Cut, FloorView, Tape, coverage::Coverage, home::some_of};

const NOT_LISTED: Problem = Code::NOT_FOUND
    .problem("This floor has no such market.", "Use one of `symbols`; see `market symbols`.");

/// The prices of one market.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct History {
    pub source: String,
    kept: Kept,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kept {
    Files(Box<Files>),
    Tape(Arc<Tape>),
    /// For one read, on no floor.
    #[serde(skip)]
    InMemory(Arc<Columns>),
    #[serde(skip)]
    Cut(Arc<Cut>),
}

/// A later import never changes them.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Files {
    bars: ContentHash,
    finer: Option<ContentHash>,
    marks: Option<ContentHash>,
    funding_marks: Option<ContentHash>,
    funding: Option<ContentHash>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    readings: BTreeMap<SeriesKind, ContentHash>,
    /// Mapped at first use, so that a call pays only for the markets that it touches.
    #[serde(skip)]
    mapped: OnceLock<Mapped>,
}

#[derive(Clone, Debug)]
struct Mapped {
    bars: StoredBars,
    finer: Option<StoredBars>,
    marks: Option<StoredBars>,
    funding_marks: Option<StoredBars>,
    funding: Option<StoredFunding>,
}

impl History {
    pub fn hashes(&self) -> impl Iterator<Item = ContentHash> + use<> {
        let hashes: Vec<_> = match &self.kept {
            Kept::Files(files) => files.hashes().collect(),
            Kept::Tape(tape) => tape.hashes().collect(),
            Kept::InMemory(_) | Kept::Cut(_) => Vec::new(),
        };
        hashes.into_iter()
    }

    /// Where the prices arrive while the floor runs.
    pub fn tape(&self) -> Option<&Tape> {
        if let Kept::Tape(tape) = &self.kept { Some(tape) } else { None }
    }

    pub(crate) fn readings(&self, kind: SeriesKind) -> Option<ContentHash> {
        if let Kept::Files(files) = &self.kept { files.readings.get(&kind).copied() } else { None }
    }

    /// All of the history, also past any clock.
    pub fn data(&self, id: MarketId, store: &Store) -> Result<MarketData<'_>, Fault> {
        match &self.kept {
            Kept::Files(files) => files.data(id, store),
            Kept::Tape(tape) => Ok(tape.whole(store)?.data(id)),
            Kept::InMemory(columns) => Ok(columns.data(id)),
            Kept::Cut(cut) => Ok(cut.data(id)),
        }
    }

    /// At least what a wallet has yet to settle, at a cost that does not grow with the floor's age.
    pub(crate) fn unsettled(&self, id: MarketId, store: &Store) -> Result<MarketData<'_>, Fault> {
        match self.tape() {
            Some(tape) => Ok(tape.unsettled(store)?.data(id)),
            None => self.data(id, store),
        }
    }
}

impl FloorView {
    /// Lends at least the bars that open in `span` and the one before them, as far as they are
    /// known. Unlike [`Self::data`], it costs the same at any age of a live floor.
    pub fn with_data<T>(
        &self,
        id: MarketId,
        span: Range<Time>,
        read: impl FnOnce(MarketData) -> T,
    ) -> Result<T, Fault> {
        let Some(tape) = self.markets.listing(id).history.tape() else {
            return self.data(id).map(read);
        };
        let (now, mut columns) =
            (self.now(), tape.during(span.start.min(self.now())..span.end, &self.store)?);
        columns.funding.retain(|event| event.time <= now);
        let all = columns.data(id);
        let (bars, marks) = (all.bars.known_at(now), all.marks.map(|it| it.known_at(now)));
        Ok(read(MarketData { bars, marks, ..all }))
    }

    /// The last close by `time`.
    pub fn price_at(&self, id: MarketId, time: Time) -> Result<Option<Price>, Fault> {
        let time = time.min(self.now());
        self.with_data(id, time - Interval::MINUTE..time, |data| data.last_price(time))
    }
}

impl Files {
    fn hashes(&self) -> impl Iterator<Item = ContentHash> + use<> {
        let optional = [self.finer, self.marks, self.funding_marks, self.funding];
        optional.into_iter().flatten().chain(self.readings.clone().into_values()).chain([self.bars])
    }

    fn data(&self, id: MarketId, store: &Store) -> Result<MarketData<'_>, Fault> {
        let mapped = match self.mapped.get() {
            Some(mapped) => mapped,
            None => self.map(store).map(|mapped| self.mapped.get_or_init(|| mapped))?,
        };
        Ok(MarketData {
            id,
            bars: mapped.bars.view(),
            marks: mapped.marks.as_ref().map(StoredBars::view),
            funding_marks: mapped.funding_marks.as_ref().map(StoredBars::view),
            finer: mapped.finer.as_ref().map(StoredBars::view),
            funding: mapped.funding.as_ref().map_or(&[], StoredFunding::view),
        })
    }

    fn map(&self, store: &Store) -> Result<Mapped, Fault> {
        let bars = |hash: Option<ContentHash>| hash.map(|hash| store.bars(hash)).transpose();
        Ok(Mapped {
            bars: store.bars(self.bars)?,
            finer: bars(self.finer)?,
            marks: bars(self.marks)?,
            funding_marks: bars(self.funding_marks)?,
            funding: self.funding.map(|hash| store.funding(hash)).transpose()?,
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    pub instrument: Instrument,
    /// Whether any of the instrument's rules are assumed rather than published.
    pub assumed_rules: bool,
    /// Whether its funding is a stock's dividends.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pays_dividends: bool,
    pub history: History,
}

impl Listing {
    /// Fixes a selection, storing coarser bars where the interval needs them.
    pub fn pin(store: &Store, selection: &Selection) -> Result<Self, Fault> {
        let at_interval = |series| at_interval(store, series, selection.interval);
        let marks = selection.mark.as_ref().map(at_interval).transpose()?;
        Self::of_files(selection, at_interval(&selection.bars)?, marks)
    }

    /// Fixes a selection and writes nothing, so its bars may be finer than its interval.
    pub fn as_stored(selection: &Selection) -> Result<Self, Fault> {
        let marks = selection.mark.as_ref().map(|series| series.hash);
        Self::of_files(selection, selection.bars.hash, marks)
    }

    fn of_files(
        selection: &Selection,
        bars: ContentHash,
        marks: Option<ContentHash>,
    ) -> Result<Self, Fault> {
        let hash = |series: &Option<SeriesInfo>| series.as_ref().map(|series| series.hash);
        let files = Files {
            bars,
            finer: hash(&selection.finer),
            marks,
            funding_marks: hash(&selection.funding_mark),
            funding: hash(&selection.funding),
            readings: selection.readings.iter().map(|one| (one.key.kind, one.hash)).collect(),
            mapped: OnceLock::new(),
        };
        let source = selection.bars.key.source.clone();
        let history = History { source, kept: Kept::Files(files.into()) };
        let Rules { instrument, basis } = selection.rules();
        instrument.validate()?;
        let pays_dividends =
            selection.funding.iter().any(|it| it.key.kind == SeriesKind::Dividends);
        Ok(Self { instrument, assumed_rules: basis == Basis::Assumed, pays_dividends, history })
    }

    /// Writes a market's history into the store.
    pub(crate) fn stored_from(cut: &Cut, store: &Store) -> Result<Self, Fault> {
        let put = |bars: &Option<BarColumns>| bars.as_ref().map(|it| store.put_bars(it.view()));
        let funding = (!cut.funding.is_empty()).then(|| store.put_funding(&cut.funding));
        let readings =
            cut.readings.iter().map(|(kind, rows)| Ok((*kind, store.put_readings(rows)?)));
        let files = Files {
            bars: store.put_bars(cut.bars.view())?,
            finer: put(&cut.finer).transpose()?,
            marks: put(&cut.marks).transpose()?,
            funding_marks: put(&cut.funding_marks).transpose()?,
            funding: funding.transpose()?,
            readings: readings.collect::<Result<_, Fault>>()?,
            mapped: OnceLock::new(),
        };
        Ok(Self::keeping(cut, Kept::Files(files.into())))
    }

    pub(crate) fn of_cut(cut: Arc<Cut>) -> Self {
        Self::keeping(&cut, Kept::Cut(cut.clone()))
    }

    fn keeping(cut: &Cut, kept: Kept) -> Self {
        let history = History { source: cut.source.clone(), kept };
        let Cut { assumed_rules, pays_dividends, .. } = *cut;
        Self { instrument: cut.instrument.clone(), assumed_rules, pays_dividends, history }
    }

    /// A market whose prices are yet to arrive.
    pub fn taped(instrument: Instrument, source: &str) -> Result<Self, Fault> {
        Self::of_published(instrument, source, Kept::Tape(Arc::default()))
    }

    /// For [`crate::FloorView::of_stored`] alone: a journal cannot hold it.
    pub fn in_memory(
        instrument: Instrument,
        source: &str,
        columns: Columns,
    ) -> Result<Self, Fault> {
        Self::of_published(instrument, source, Kept::InMemory(columns.into()))
    }

    fn of_published(instrument: Instrument, source: &str, kept: Kept) -> Result<Self, Fault> {
        instrument.validate()?;
        let assumed_rules = assumes_brackets(&instrument);
        let history = History { source: source.into(), kept };
        Ok(Self { instrument, assumed_rules, pays_dividends: false, history })
    }
}

fn assumes_brackets(instrument: &Instrument) -> bool {
    instrument.market == Market::Perp && instrument.brackets == [Bracket::ASSUMED]
}

fn at_interval(
    store: &Store,
    series: &SeriesInfo,
    interval: Interval,
) -> Result<ContentHash, Fault> {
    if series.key.interval == Some(interval) {
        return Ok(series.hash);
    }
    store.put_bars(store.bars(series.hash)?.view().resample(interval, series.span()).view())
}

/// Indexed by [`MarketId`]. It only ever grows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<(Listing, Coverage)>", into = "Vec<(Listing, Coverage)>")]
pub struct Markets {
    listings: Vec<(Listing, Coverage)>,
    /// The listings' instruments again, side by side as the exchange wants them.
    instruments: Vec<Instrument>,
    /// In order of symbol, and then of market.
    sorted: Vec<MarketId>,
}

impl Markets {
    pub(crate) fn list(&mut self, listing: Listing) {
        self.add(listing, Coverage::default());
    }

    fn add(&mut self, listing: Listing, coverage: Coverage) {
        let new = listing.instrument.clone();
        let goes_before = |old: &Instrument| (&old.symbol, old.market) <= (&new.symbol, new.market);
        let place = self.sorted.partition_point(|id| goes_before(self.instrument(*id)));
        self.sorted.insert(place, MarketId(self.listings.len() as u32));
        self.instruments.push(new);
        self.listings.push((listing, coverage));
    }

    pub(crate) fn revise(&mut self, id: MarketId, rules: &Instrument) {
        let (listing, _) = &mut self.listings[id.index()];
        (listing.instrument, listing.assumed_rules) = (rules.clone(), assumes_brackets(rules));
        self.instruments[id.index()] = rules.clone();
    }

    pub(crate) fn tape_mut(&mut self, id: MarketId) -> &mut Tape {
        match &mut self.listings[id.index()].0.history.kept {
            Kept::Tape(tape) => Arc::make_mut(tape),
            _ => unreachable!("minutes are taken in only for a market with a tape"),
        }
    }

    pub fn instruments(&self) -> &[Instrument] {
        &self.instruments
    }

    pub fn listing(&self, id: MarketId) -> &Listing {
        &self.listings[id.index()].0
    }

    pub(crate) fn coverage(&self, id: MarketId) -> &Coverage {
        &self.listings[id.index()].1
    }

    pub fn instrument(&self, id: MarketId) -> &Instrument {
        &self.instruments[id.index()]
    }

    pub fn ids(&self) -> impl Iterator<Item = MarketId> + use<> {
        (0..self.listings.len() as u32).map(MarketId)
    }

    /// With no `market`, the perpetual where there is one, and otherwise spot.
    pub fn find(&self, symbol: &Symbol, market: Option<Market>) -> Result<MarketId, Fault> {
        let first = self.sorted.partition_point(|id| self.instrument(*id).symbol < *symbol);
        let rest = self.sorted[first..].iter().copied();
        let mut own = rest.take_while(|id| self.instrument(*id).symbol == *symbol);
        own.find(|id| market.is_none_or(|it| self.instrument(*id).market == it)).ok_or_else(|| {
            let symbols: Vec<_> = self.instruments.iter().map(|it| it.symbol.as_str()).collect();
            let field = if symbols.contains(&symbol.as_str()) { "market" } else { "symbol" };
            let meant = nearest(symbol.as_str(), symbols.iter().copied());
            NOT_LISTED.at(field).with("nearest", meant).with("symbols", some_of(&symbols))
        })
    }
}

impl FromIterator<Listing> for Markets {
    fn from_iter<I: IntoIterator<Item = Listing>>(listings: I) -> Self {
        Vec::from_iter(listings.into_iter().map(|it| (it, Coverage::default()))).into()
    }
}

impl From<Vec<(Listing, Coverage)>> for Markets {
    fn from(listings: Vec<(Listing, Coverage)>) -> Self {
        let mut markets = Self::default();
        listings.into_iter().for_each(|(listing, coverage)| markets.add(listing, coverage));
        markets
    }
}

impl From<Markets> for Vec<(Listing, Coverage)> {
    fn from(markets: Markets) -> Self {
        markets.listings
    }
}
