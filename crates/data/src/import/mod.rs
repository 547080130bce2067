//! Reads users' files into checked series. Nothing here writes to the store or the catalog.
//!
//! Every format becomes delimited text (`source`). Its first rows give a plan (`plan`), which
//! reads all rows in parallel (`delimited`, `row`); they are then put in order (`tidy`).

mod arrow;
mod cell_number;
mod cell_time;
mod delimited;
mod head;
mod header;
mod json;
mod local_time;
mod market;
mod name;
mod plan;
mod row;
mod sheet;
mod signals;
mod source;
mod tidy;
mod unlabelled;
mod venue_layout;
mod venues;

use std::{collections::BTreeMap, path::Path};

use paperfloor_core::{Code, Fault, Interval, Market, Problem, Rate, Symbol, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use cell_number::DecimalMark;
pub use cell_time::{DateOrder, Written, Zone};
pub use header::Column;
use name::NameHints;
use row::Batch;
pub use sheet::{Document, Sheet, SheetRow, Sieve};
pub use signals::{Signal, read_signals};
use source::Source;

use crate::{FILE_SOURCE, OwnedRows, SeriesKey, SeriesKind};

/// The most rows in one import.
pub const MOST_ROWS: usize = 50_000_000;

const NO_SYMBOL: Problem = Code::INVALID_ARGUMENT.problem(
    "Neither the file's name nor its content says which symbol it holds.",
    "Pass `symbol`, such as `--symbol BTCUSDT`.",
);
const SYMBOLS_DIFFER: Problem = Code::INVALID_ARGUMENT.problem(
    "The files hold different symbols, so one `symbol` cannot name them all.",
    "Leave `symbol` out, or import the files one at a time.",
);
const PERPETUALS_ONLY: Problem = Code::INVALID_ARGUMENT
    .problem("Only perpetuals have funding and mark prices.", "Pass `--market perp`.");
const OTHER_DATA: Problem = Code::INVALID_ARGUMENT.problem(
    "The file's name says that it holds trades, an index or other data that is not imported.",
    "If it does hold bars, funding or mark prices, pass `kind`.",
);
const TOO_MANY_ROWS: Problem = Code::LIMIT_EXCEEDED
    .problem("There are more rows than one import may hold.", "Import the data in parts.");

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileKind {
    Bars,
    Funding,
    Mark,
}

impl From<FileKind> for SeriesKind {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::Bars => Self::Bars,
            FileKind::Funding => Self::Funding,
            FileKind::Mark => Self::Mark,
        }
    }
}

/// What the user says about the files. Each outranks what a file says of itself.
#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    pub symbol: Option<Symbol>,
    pub kind: Option<FileKind>,
    pub market: Option<Market>,
    pub interval: Option<Interval>,
    /// The zone of written times that carry no offset.
    pub timezone: Option<Zone>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    /// What each column holds, from the left.
    pub columns: Option<Vec<Column>>,
    /// Whether the prices of a file with dividends have them taken out.
    pub adjusted: Option<bool>,
    /// For a pool's file that does not say.
    pub pool_fee: Option<Rate>,
    /// Where two files disagree about a row, the one that starts later wins.
    pub replace: bool,
}

/// Everything that a file or a folder held.
#[derive(Debug)]
pub struct Import {
    /// In the order of their keys; empty only where a [`Sieve`] took every file.
    pub series: Vec<ImportedSeries>,
    /// Files in a folder or a zip whose names are not those of data files.
    pub ignored: Vec<String>,
}

#[derive(Debug)]
pub struct ImportedSeries {
    pub key: SeriesKey,
    pub rows: OwnedRows,
    pub files: Vec<FileReport>,
}

/// How one file was read, and all that was not taken exactly as written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FileReport {
    pub file: String,
    /// The column that each value came from.
    pub columns: Vec<String>,
    pub notes: Vec<&'static str>,
    pub counts: Counts,
}

/// What was found on the way, counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Counts {
    /// Rows dropped because another in the same file has their time.
    pub duplicates: u64,
    /// Those of the duplicates whose values differed; the one with more volume, or else the first, was kept.
    #[serde(skip_serializing_if = "is_zero")]
    pub differing_duplicates: u64,
    /// Prices and rates that had more than 8 decimal places.
    pub rounded_prices: u64,
    /// Rows with a time and no values, which become gaps.
    #[serde(skip_serializing_if = "is_zero")]
    pub empty_rows: u64,
    /// Bars with prices and an empty volume, which is read as zero.
    #[serde(skip_serializing_if = "is_zero")]
    pub empty_volumes: u64,
    /// Bars stamped inside their span, and moved to its open.
    #[serde(skip_serializing_if = "is_zero")]
    pub restamped: u64,
    /// Lines below the header that hold no data, such as comments and totals.
    #[serde(skip_serializing_if = "is_zero")]
    pub skipped_lines: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.duplicates += more.duplicates;
        self.differing_duplicates += more.differing_duplicates;
        self.rounded_prices += more.rounded_prices;
        self.empty_rows += more.empty_rows;
        self.empty_volumes += more.empty_volumes;
        self.restamped += more.restamped;
        self.skipped_lines += more.skipped_lines;
    }
}

/// Reads a file, or every data file under a folder. One bad file refuses them all.
pub fn read_files(path: &Path, options: &ImportOptions) -> Result<Import, Fault> {
    read_files_through(path, options, &mut ())
}

/// As [`read_files`], offering each file to `sieve` first.
pub fn read_files_through(
    path: &Path,
    options: &ImportOptions,
    sieve: &mut impl Sieve,
) -> Result<Import, Fault> {
    let (sources, ignored) = source::find(path)?;
    let mut parts: BTreeMap<SeriesKey, Vec<(OwnedRows, FileReport)>> = BTreeMap::new();
    let (mut room, mut first_symbol) = (MOST_ROWS, None);
    for source in &sources {
        let in_file = |fault: Fault| {
            let field = fault.field_path().unwrap_or("path").to_owned();
            fault.at(field).with("file", source.label())
        };
        if sieve.takes(&Document(source)).map_err(in_file)? {
            continue;
        }
        let files = match read_file(source, options, room) {
            Err(fault) if fault.problem() == venues::HOLDS_A_VENUE => venues::read(source, options),
            file => file.map(|file| vec![file]),
        };
        for mut file in files.map_err(in_file)? {
            if let OwnedRows::Bars(bars) = &mut file.rows {
                sieve.beside_bars(&Document(source), &file.key.symbol, bars).map_err(in_file)?;
            }
            if let (Some(_), Some(own)) = (&options.symbol, file.own_symbol) {
                let first = first_symbol.get_or_insert_with(|| own.clone());
                if *first != own {
                    return Err(SYMBOLS_DIFFER.at("symbol").with("symbols", [first, &own]));
                }
            }
            room = room.saturating_sub(file.rows.view().len());
            parts.entry(file.key).or_default().push((file.rows, file.report));
        }
    }
    let series = parts.into_iter().filter_map(|(key, parts)| join(key, parts, options.replace));
    Ok(Import { series: series.collect::<Result<_, _>>()?, ignored })
}

/// Makes one series of the files that share a key.
fn join(
    key: SeriesKey,
    mut parts: Vec<(OwnedRows, FileReport)>,
    replace: bool,
) -> Option<Result<ImportedSeries, Fault>> {
    parts.sort_by_key(|(rows, _)| rows.view().first_and_last().0);
    let mut parts = parts.into_iter();
    let (rows, report) = parts.next()?;
    let first = ImportedSeries { key, rows, files: vec![report] };
    Some(parts.try_fold(first, |mut series, (rows, report)| {
        series.rows.merge(rows.view(), replace).map_err(|f| f.with("file", &report.file))?;
        series.files.push(report);
        Ok(series)
    }))
}

struct ReadFile {
    key: SeriesKey,
    own_symbol: Option<Symbol>,
    rows: OwnedRows,
    report: FileReport,
}

fn read_file(source: &Source, options: &ImportOptions, room: usize) -> Result<ReadFile, Fault> {
    let hints = NameHints::of(source.path());
    if hints.other_data && options.kind.is_none() {
        return Err(OTHER_DATA.at("kind"));
    }
    let read = |date_order| {
        let options = ImportOptions { date_order, ..options.clone() };
        source.read(|text| delimited::read(text, &options, &hints, room))
    };
    let (plan, mut batch) = match read(options.date_order) {
        Err(fault) if fault.problem() == row::DATE_ORDER_UNKNOWN => {
            settle_date_order(fault, read(Some(DateOrder::Dmy)), read(Some(DateOrder::Mdy)))?
        }
        other => other?,
    };

    let own_symbol = plan.symbol.clone().or(hints.symbol);
    let symbol = options.symbol.clone().or(own_symbol.clone());
    let (symbol, market) = (symbol.ok_or_else(|| NO_SYMBOL.at("symbol"))?, plan.market);
    if market == Market::Spot && plan.kind != FileKind::Bars {
        return Err(PERPETUALS_ONLY.at("market"));
    }
    let mut notes = plan.notes.clone();
    let interval = tidy::tidy(&mut batch, &plan, (options.interval, hints.interval), &mut notes)?;
    Ok(ReadFile {
        key: SeriesKey {
            symbol,
            market,
            kind: plan.kind.into(),
            interval,
            source: FILE_SOURCE.into(),
        },
        own_symbol,
        rows: batch.rows,
        report: FileReport {
            file: source.label(),
            columns: plan.described,
            notes,
            counts: batch.counts,
        },
    })
}

/// A date such as 01/02/2024 is settled only by another, anywhere in the file, that reads one way.
fn settle_date_order(
    ambiguous: Fault,
    day_first: Result<(plan::Plan, Batch), Fault>,
    month_first: Result<(plan::Plan, Batch), Fault>,
) -> Result<(plan::Plan, Batch), Fault> {
    let reached = |fault: &Fault| fault.details().get("line").and_then(|line| line.as_u64());
    match (day_first, month_first) {
        (Ok(one), Ok(other)) if one.1.rows == other.1.rows => Ok(one),
        (Ok(_), Ok(_)) => Err(ambiguous),
        (Ok(only), Err(_)) | (Err(_), Ok(only)) => Ok(only),
        (Err(one), Err(other)) => Err(std::cmp::max_by_key(one, other, reached)),
    }
}

/// Text from a file, cut short and made safe to show.
fn shown(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(&text[..text.len().min(256)]);
    text.chars().take(80).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The step from one time to the next, in milliseconds.
fn step(from: Time, to: Time) -> i64 {
    to.millis() - from.millis()
}
