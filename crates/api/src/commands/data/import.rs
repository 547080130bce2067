//! Bringing users' files into the store.

use std::{borrow::Cow, path::PathBuf};

use paperfloor_core::{
    Code, Fault, Interval, Market, Price, Problem, Quantity, Rate, Symbol, Time, in_range,
};
use paperfloor_data::{
    Catalog, Column, ContentHash, DATA_CONFLICT, DateOrder, DecimalMark, FileKind, Import,
    ImportOptions, ImportedSeries, Merged, OwnedRows, SeriesInfo, SeriesKind, Store, Zone,
    read_files_through,
};
use paperfloor_facts::{Batch, KnownAt, Reader, Told};
use paperfloor_floor::{HomeEvent, wall_clock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::import_report::Imported;
use crate::{Command, Context, Done, Risk, Scope, SeatKind, commands::reference::Stocking, seats};

const NOT_POSITIVE: Problem = Code::INVALID_ARGUMENT
    .problem("A tick or a step must be above zero.", "Pass a size such as 0.01, or leave it out.");

/// Import bars, funding, mark prices, a venue's history or reference data from a file or a folder:
/// CSV, JSON, Parquet or Feather, also zipped. Rows join those already stored, and
/// one bad file stores nothing.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DataImport {
    /// A file, or a folder of them.
    path: PathBuf,
    /// Default: the one that the file's content or name gives.
    symbol: Option<Symbol>,
    /// Default: what the columns or the name say.
    kind: Option<FileKind>,
    /// Default: the one that an exchange's file shows, and perp for any other table.
    market: Option<Market>,
    /// A bar's length, such as 1h. Default: what the times show.
    interval: Option<Interval>,
    /// The price step to trade on, in place of the published or assumed one.
    tick_size: Option<Price>,
    /// The size step to trade on, in place of the published or assumed one.
    step_size: Option<Quantity>,
    /// The zone of times written without an offset, such as Europe/Athens or UTC+8. Default: UTC,
    /// unless the times look local.
    timezone: Option<Zone>,
    /// Whether 01/02/2024 has the day or the month first, where no row settles it.
    date_order: Option<DateOrder>,
    /// What marks the decimals in 1,234 or 1.234, where no row settles it.
    decimal_mark: Option<DecimalMark>,
    /// What each column holds, from the left, where the file does not say.
    #[schemars(length(min = 2, max = 1000))]
    columns: Option<Vec<Column>>,
    /// Whether prices beside dividends have them taken out, where the file does not show it.
    adjusted: Option<bool>,
    /// The fee of a pool whose file has only ticks and raw amounts, such as 0.003.
    pool_fee: Option<Rate>,
    /// The name of a macro series, such as GDP, where the file does not give it.
    #[schemars(length(min = 1, max = 64))]
    series: Option<String>,
    /// When reference data became known, where its file does not say or is a correction.
    known_at: Option<KnownAt>,
    /// The terms of reference data, in place of its source's usual ones.
    #[schemars(length(min = 1, max = 200))]
    license: Option<String>,
    /// Overwrite stored rows that differ from the file's. A fact gets a revision, known from now.
    replace: Option<bool>,
    /// Show how the files would be read, and store nothing.
    dry_run: Option<bool>,
}

/// One imported series, joined with what was stored.
struct Staged {
    before: Option<SeriesInfo>,
    /// `None` in a dry run.
    after: Option<SeriesInfo>,
    merged: Merged,
}

impl Staged {
    fn hashes(&self) -> impl Iterator<Item = ContentHash> {
        self.before.iter().chain(&self.after).map(|series| series.hash)
    }
}

impl Command for DataImport {
    const NAME: &str = "data import";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"path": "bars.csv", "symbol": "SOLUSDT"}"#;
    const ERRORS: &[Code] = &[DATA_CONFLICT, Code::NOT_FOUND, Code::LIMIT_EXCEEDED];
    const SLOW: bool = true;
    type Output = Imported;

    fn run(self, context: &Context) -> Result<Done<Imported>, Fault> {
        let known_at = self.known_at.map(|told| told.time(self.timezone.as_ref(), wall_clock()));
        let (store, (import, facts)) = (context.home.store(), self.read(known_at)?);
        context.control.check()?;
        let revised_at = known_at.or((self.replace == Some(true)).then(wall_clock));
        let mut stocking = Stocking::begin(context, &facts, revised_at, self.is_dry_run())?;
        let early = self.stage(&import, &*context.home.catalog()?, store);
        let mut touched: Vec<_> = early.iter().flatten().flat_map(Staged::hashes).collect();
        let done = context.on_home(|turn| {
            // The slow work was done outside the lock. Another call may have cut in meanwhile, and
            // even deleted a file that was being joined; then the work is done again.
            let catalog = turn.state().catalog().clone();
            let stands = |(series, one): (&ImportedSeries, &Staged)| {
                catalog.get(&series.key) == one.before.as_ref()
                    && one.after.as_ref().is_none_or(|after| store.path(after.hash).exists())
            };
            let staged = match early {
                Ok(staged) if import.series.iter().zip(&staged).all(stands) => staged,
                Err(fault) if fault.code() == DATA_CONFLICT => return Err(fault),
                _ => self.stage(&import, &catalog, store)?,
            };
            touched.extend(staged.iter().flat_map(Staged::hashes));
            for after in staged.iter().filter_map(|one| one.after.clone()) {
                turn.emit(HomeEvent::SeriesStored(Box::new(after)));
            }
            let mut reply =
                Imported::reply(&import, staged.iter().map(|one| one.merged), self.is_dry_run());
            if let Some(stored) = stocking.commit(turn, &mut reply.notes)? {
                reply.data.add_facts(stored);
            }
            if !self.is_dry_run() {
                touched.extend(context.home.derive_dividends(turn)?);
            }
            Ok(reply)
        });
        stocking.end(context);
        context.home.release(context.call(), touched);
        done
    }
}

impl DataImport {
    fn is_dry_run(&self) -> bool {
        self.dry_run.unwrap_or(false)
    }

    fn read(&self, known_at: Option<Time>) -> Result<(Import, Batch), Fault> {
        if self.tick_size.is_some_and(|tick| tick <= Price::ZERO) {
            return Err(NOT_POSITIVE.at("tick_size"));
        }
        if self.step_size.is_some_and(|step| step <= Quantity::ZERO) {
            return Err(NOT_POSITIVE.at("step_size"));
        }
        in_range(
            "pool_fee",
            self.pool_fee.unwrap_or_default(),
            Rate::ZERO,
            Rate::from_units(10_000_000),
        )?;
        let options = ImportOptions {
            symbol: self.symbol.clone(),
            kind: self.kind,
            market: self.market,
            interval: self.interval,
            timezone: self.timezone.clone(),
            date_order: self.date_order,
            decimal_mark: self.decimal_mark,
            columns: self.columns.clone(),
            adjusted: self.adjusted,
            pool_fee: self.pool_fee,
            replace: self.replace.unwrap_or(false),
        };
        let (series, license) = (self.series.clone(), self.license.clone());
        let told = Told { known_at, series, license, downloaded: false };
        let mut reader = Reader::new(&options, told);
        Ok((read_files_through(&self.path, &options, &mut reader)?, reader.batch))
    }

    /// Every series is merged before any is written, so that a conflict leaves no file behind.
    fn stage(
        &self,
        import: &Import,
        catalog: &Catalog,
        store: &Store,
    ) -> Result<Vec<Staged>, Fault> {
        let joined = import.series.iter().map(|series| {
            let before = catalog.get(&series.key);
            Ok((series, before.cloned(), self.join(series, before, store)?))
        });
        let joined: Vec<_> = joined.collect::<Result<_, Fault>>()?;
        let staged = joined.into_iter().map(|(series, before, (rows, merged))| {
            let put = || store.put_series(series.key.clone(), rows.view());
            let mut after = (!self.is_dry_run()).then(put).transpose()?;
            if let Some(bars) = after.as_mut().filter(|after| after.key.kind == SeriesKind::Bars) {
                bars.tick_size = self.tick_size.or(before.as_ref().and_then(|old| old.tick_size));
                bars.step_size = self.step_size.or(before.as_ref().and_then(|old| old.step_size));
            }
            Ok(Staged { before, after, merged })
        });
        staged.collect()
    }

    fn join<'a>(
        &self,
        series: &'a ImportedSeries,
        before: Option<&SeriesInfo>,
        store: &Store,
    ) -> Result<(Cow<'a, OwnedRows>, Merged), Fault> {
        let (new, as_read) = (series.rows.view(), Cow::Borrowed(&series.rows));
        let all_new = Merged { added: new.len() as u64, ..Merged::default() };
        let Some(before) = before else { return Ok((as_read, all_new)) };
        // Damaged rows must not pass into a new file, whose hash would vouch for them. Rows that
        // span all that a lost or damaged file held take its place.
        if let Err(fault) = store.verify(before.hash) {
            let (first, last) = new.first_and_last();
            let mends = !fault.code().retryable && first <= before.first && last >= before.last;
            return if mends { Ok((as_read, all_new)) } else { Err(fault) };
        }
        let differing =
            store.with_rows(before, |old| (old != new).then(|| OwnedRows::from(old)))?;
        let Some(mut rows) = differing else {
            return Ok((as_read, Merged { unchanged: before.rows, ..Merged::default() }));
        };
        let merged = rows.merge(new, self.replace.unwrap_or(false));
        let named =
            |fault: Fault| fault.with("symbol", &series.key.symbol).with("kind", series.key.kind);
        Ok((Cow::Owned(rows), merged.map_err(named)?))
    }
}
