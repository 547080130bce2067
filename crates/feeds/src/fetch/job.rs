//! One symbol's one kind of data: find what is missing, get it, and store it.

use std::{fs, ops::Range, path::PathBuf};

use paperfloor_core::{BarColumns, Code, Fault, Interval, Time};
use paperfloor_data::{Gap, OwnedRows, Rows, SeriesInfo, SeriesKey, SeriesKind};

use super::{
    ARCHIVE, ARCHIVED, Fetched, Run,
    archive::{self, METRICS_PERIOD},
    spans::{Spans, day_of, month_of},
};
use crate::{BarKind, Statistic, Venue, guard::state};

/// REST is read in steps of this many pages, which may overlap in time.
const PAGES_A_STEP: i64 = 10;
const FILES_IN_MEMORY: usize = 12;
/// A month's file is out within a week of its end, and until then its days' files stand in.
const MONTH_OUT_AFTER: Interval = Interval::DAY.times(8);

pub(super) struct Job<'a> {
    pub run: &'a Run<'a>,
    /// Series that come from the same files. The first decides what is missing.
    pub keys: Vec<SeriesKey>,
    pub span: Range<Time>,
}

/// The rows of one step, for each key, and the span in which they are all that there is.
struct Piece {
    rows: Vec<OwnedRows>,
    whole: Range<Time>,
}

impl Job<'_> {
    pub fn key(&self) -> &SeriesKey {
        &self.keys[0]
    }

    pub fn missing_rows(&self) -> Result<u64, Fault> {
        Ok(self.missing_in_store(&state::read(&self.path("empty.json")?)?)?.rows(self.row_length()))
    }

    pub fn run(&self) -> Result<Vec<Fetched>, Fault> {
        // Another process may be fetching the same series; afterwards less is missing.
        let _lock = state::lock(&self.path("lock")?).map_err(state::failed)?;
        let mut empty: Spans = state::read(&self.path("empty.json")?)?;
        let mut missing = self.missing_in_store(&empty)?;
        let (origin, shelf) = (self.run.origin, self.run.shelf);
        // The archive also has symbols that the API has forgotten.
        let listing = match origin.api().map(|venue| venue.listing(&self.key().symbol)) {
            Ok(Ok(listing)) => Some(listing),
            Ok(Err(fault)) if origin.name() != ARCHIVED || fault.code() != Code::NOT_FOUND => {
                return Err(fault);
            }
            _ => None,
        };
        let venue = origin.api().ok().filter(|_| listing.is_some());
        let before =
            self.keys.iter().map(|key| shelf.series(key)).collect::<Result<Vec<_>, _>>()?;
        let mut after = before.clone();
        if !missing.0.is_empty() {
            let mut rows = (self.keys.iter().zip(&before))
                .map(|(key, stored)| self.rows_of(key, stored.as_ref()))
                .collect::<Result<Vec<_>, _>>()?;
            let whole = self.download(venue, &mut rows, &empty)?;
            for ((key, rows), series) in self.keys.iter().zip(&rows).zip(&mut after) {
                if rows.view().len() as u64 > series.as_ref().map_or(0, |series| series.rows) {
                    let mut stored = shelf.store().put_series(key.clone(), rows.view())?;
                    let rules = listing.as_ref().map(|listing| listing.instrument.clone());
                    let rules = rules.or(series.take().and_then(|old| old.published));
                    stored.published = rules.filter(|_| key.kind == SeriesKind::Bars);
                    shelf.keep(stored.clone())?;
                    *series = Some(stored);
                }
            }
            let holes = self.missing(&rows, &empty);
            missing = holes.without(&whole);
            empty.add(holes.without(&missing));
            state::update(&self.path("empty.json")?, |stored| *stored = empty)?;
            if self.run.is_running() {
                fs::remove_dir_all(self.path("zips")?).ok();
            }
        }
        let unavailable: Vec<_> =
            missing.0.iter().map(|span| Gap { from: span.start, to: span.end }).collect();
        let report = |(series, old): (Option<SeriesInfo>, Option<SeriesInfo>)| {
            let series =
                series.filter(|one| one.first < self.span.end && one.last >= self.span.start)?;
            let added = series.rows - old.map_or(0, |old| old.rows);
            Some(Fetched { series, added, unavailable: unavailable.clone() })
        };
        Ok(after.into_iter().zip(before).filter_map(report).collect())
    }

    /// Monthly files, then daily files, then REST, each for what the one before left missing.
    /// Returns the spans in which `rows` are now proven whole.
    fn download(
        &self,
        venue: Option<&Venue>,
        rows: &mut [OwnedRows],
        empty: &Spans,
    ) -> Result<Spans, Fault> {
        let (kind, now) = (self.key().kind, self.run.origin.now());
        let statistics = self.keys.len() > 1;
        // REST is quicker for a page or less, and its funding events carry their marks.
        let wants_archive = |missing: &Spans| match venue {
            Some(venue) if venue.name() != ARCHIVED => false,
            Some(_) if kind == SeriesKind::Funding => false,
            Some(venue) => statistics || missing.rows(self.row_length()) > venue.page_rows() as u64,
            None => true,
        };
        let mut archived = Spans::default();
        let missing = self.missing(rows, empty);
        if !statistics && wants_archive(&missing) {
            archived = self.take_files(missing.touched(month_of), rows)?;
        }
        let missing = self.missing(rows, empty);
        if kind != SeriesKind::Funding && wants_archive(&missing) {
            // Monthly files are known to lack some days. Where a month has no file, nor do its days.
            let worth_asking = |day: &Range<Time>| {
                statistics
                    || month_of(day.start).end + MONTH_OUT_AFTER > now
                    || !archived.within(day).0.is_empty()
            };
            let days = missing.touched(day_of).into_iter().filter(worth_asking).collect();
            archived.add(self.take_files(days, rows)?);
        }
        let Some(venue) = venue else {
            // The archive has the last word only where the API will not answer next time either.
            let passing = self.run.origin.api().is_err_and(|fault| fault.code().retryable);
            return Ok(if self.run.is_running() && !passing { archived } else { Spans::default() });
        };
        let steps = self.rest_steps(venue, rows[0].view(), &self.missing(rows, empty));
        self.run.plan(steps.len());
        let mut whole = self.take(self.run.steps(&steps, |span| self.rest(venue, span)), rows)?;
        if statistics {
            whole.add(archived);
        }
        Ok(whole)
    }

    /// Merges the files of these days or months, and returns the spans of those that exist.
    fn take_files(
        &self,
        mut periods: Vec<Range<Time>>,
        rows: &mut [OwnedRows],
    ) -> Result<Spans, Fault> {
        let (origin, folder) = (self.run.origin, self.path("zips")?);
        periods.retain(|period| period.end <= origin.now());
        let read = |period: &Range<Time>| {
            let rows = archive::read(&origin.guard, &folder, self.key(), period)?;
            Ok(rows.map(|rows| Piece { rows, whole: period.clone() }))
        };
        self.run.plan(periods.len());
        let mut found = Spans::default();
        for batch in periods.chunks(FILES_IN_MEMORY) {
            found
                .add(self.take(self.run.steps(batch, read).into_iter().flatten().collect(), rows)?);
        }
        Ok(found)
    }

    fn rest_steps(&self, venue: &Venue, rows: Rows, missing: &Spans) -> Vec<Range<Time>> {
        let Some(interval) = self.key().interval else {
            // A fetch that ended at "now" left off mid-day, so the next one joins up with it.
            let joined = |span: &Range<Time>| {
                let before = rows.row_from(span.start).checked_sub(1).map(|row| rows.time(row));
                before.filter(|time| *time + Interval::DAY > span.start).unwrap_or(span.start)
                    ..span.end
            };
            return missing.bridged(Interval::DAY.times(30)).0.iter().map(joined).collect();
        };
        // The last row of each page only confirms the one before it.
        let page = interval.times(venue.page_rows() as i64 - 1);
        let step = page.times(PAGES_A_STEP);
        let split = |span: Range<Time>| {
            let starts = (0..).map(move |n| span.start + step.times(n));
            starts
                .map(move |start| start..span.end.min(start + step))
                .take_while(|part| !part.is_empty())
        };
        missing.bridged(page).0.into_iter().flat_map(split).collect()
    }

    fn rest(&self, venue: &Venue, span: &Range<Time>) -> Result<Piece, Fault> {
        let (symbol, minute) = (&self.key().symbol, Interval::MINUTE);
        let (rows, through) = match self.key().kind {
            kind @ (SeriesKind::Bars | SeriesKind::Mark) => {
                let trade = kind == SeriesKind::Bars;
                let kind = if trade { BarKind::Trade } else { BarKind::Mark };
                let known = venue.closed_bars(symbol, kind, self.row_length(), span.clone())?;
                let mut bars = BarColumns::new(self.row_length(), trade);
                bars.extend(known.rows);
                (vec![OwnedRows::Bars(bars)], known.through)
            }
            SeriesKind::Funding => {
                let known = venue.funding(symbol, span.start - minute..span.end - minute)?;
                (vec![OwnedRows::Funding(known.rows)], known.through + minute)
            }
            _ => (self.statistics(venue, span)?, span.start),
        };
        Ok(Piece { rows, whole: span.start..through })
    }

    /// In the order of [`archive::METRICS`].
    fn statistics(&self, venue: &Venue, span: &Range<Time>) -> Result<Vec<OwnedRows>, Fault> {
        let mut series = Vec::new();
        for (statistic, columns) in [
            (Statistic::OpenInterest, 2),
            (Statistic::AccountRatio, 1),
            (Statistic::TopAccountRatio, 1),
            (Statistic::TopPositionRatio, 1),
            (Statistic::TakerVolume, 1),
        ] {
            let samples =
                venue.samples(&self.key().symbol, statistic, METRICS_PERIOD, span.clone())?;
            series.extend((0..columns).map(|column| {
                let readings =
                    samples.iter().map(|one| archive::reading(one.time, one.values[column]));
                OwnedRows::Readings(readings.collect())
            }));
        }
        Ok(series)
    }

    /// Merges pieces, which come oldest first, and returns the spans that they cover.
    fn take(&self, pieces: Vec<Piece>, rows: &mut [OwnedRows]) -> Result<Spans, Fault> {
        let mut whole = Spans::default();
        // A day early, for funding that joins up with what is stored.
        let start =
            self.key().interval.map_or(self.span.start - Interval::DAY, |_| self.span.start);
        for (at, (key, all)) in self.keys.iter().zip(rows).enumerate() {
            // Joined first, since putting rows before stored ones copies all of those.
            let mut new = self.rows_of(key, None)?;
            for piece in pieces.iter().map(|piece| piece.rows[at].view()) {
                let wanted = piece.slice(piece.row_from(start)..piece.row_from(self.span.end));
                if !wanted.is_empty() {
                    new.merge(wanted, true)?;
                }
            }
            if !new.view().is_empty() {
                all.merge(new.view(), true)?;
            }
        }
        whole.add(Spans(
            pieces.into_iter().map(|piece| piece.whole).filter(|span| !span.is_empty()).collect(),
        ));
        Ok(whole)
    }

    fn missing(&self, rows: &[OwnedRows], empty: &Spans) -> Spans {
        Spans::missing(rows[0].view(), self.key().interval, &self.span).without(empty)
    }

    fn missing_in_store(&self, empty: &Spans) -> Result<Spans, Fault> {
        let missing =
            |rows: Rows| Spans::missing(rows, self.key().interval, &self.span).without(empty);
        match self.run.shelf.series(self.key())? {
            Some(series) => self.run.shelf.store().with_rows(&series, missing),
            None => Ok(missing(Rows::Funding(&[]))),
        }
    }

    fn rows_of(&self, key: &SeriesKey, stored: Option<&SeriesInfo>) -> Result<OwnedRows, Fault> {
        Ok(match (stored, key.kind) {
            (Some(series), _) => self.run.shelf.store().with_rows(series, |rows| rows.into())?,
            (None, SeriesKind::Bars | SeriesKind::Mark) => {
                OwnedRows::Bars(BarColumns::new(self.row_length(), key.kind == SeriesKind::Bars))
            }
            (None, SeriesKind::Funding) => OwnedRows::Funding(Vec::new()),
            (None, _) => OwnedRows::Readings(Vec::new()),
        })
    }

    fn row_length(&self) -> Interval {
        self.key().interval.unwrap_or(Interval::MINUTE)
    }

    /// A file or folder of this job's. `empty.json` holds the spans in which the venue has
    /// nothing, so that they are not asked for again.
    fn path(&self, name: &str) -> Result<PathBuf, Fault> {
        let SeriesKey { symbol, market, kind, .. } = self.key();
        let origin = self.run.origin;
        let service = match origin.name() {
            ARCHIVED => ARCHIVE,
            name => name.served(*market)?.api,
        };
        let folder =
            origin.guard.state_folder(service, &service.base(origin.guard.settings(), None)?);
        Ok(folder.join(format!("{symbol}-{market}-{kind}-{}.{name}", self.row_length())))
    }
}
