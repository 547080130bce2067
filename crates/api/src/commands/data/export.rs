//! Writing a stored series to a file.

use std::path::PathBuf;

use paperfloor_core::{Code, Fault, Interval, Market, Problem, Symbol, Time};
use paperfloor_data::{Catalog, Rows, SeriesInfo, SeriesKey, SeriesKind, Wanted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Coverage, Filter};
use crate::{Command, Context, Done, Manifest, Notes, Reply, Risk, Scope, SeatKind, seats};

const SEVERAL: Problem = Code::INVALID_ARGUMENT
    .problem("Several stored series match.", "Choose one with `interval`, `market` or `source`.");
const NO_ROWS: Problem = Code::NOT_FOUND
    .problem("No whole row is stored between these times.", "Choose times inside a stored span.");

/// Write one stored series to a CSV or Parquet file, with every digit. Trade bars by default, at
/// any interval that the stored ones add up to.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DataExport {
    /// Ends in .csv or .parquet.
    path: PathBuf,
    /// Such as BTCUSDT.
    symbol: Symbol,
    #[serde(flatten)]
    filter: Filter,
    /// The earliest row to write.
    from: Option<Time>,
    /// The end, which is left out.
    to: Option<Time>,
    /// Write over a file that is already there.
    overwrite: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    #[serde(flatten)]
    coverage: Coverage,
    columns: Vec<String>,
    bytes: u64,
}

impl Command for DataExport {
    const NAME: &str = "data export";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str =
        r#"{"path": "BTCUSDT-1h.parquet", "symbol": "BTCUSDT", "interval": "1h"}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND, Code::ALREADY_EXISTS];
    const SLOW: bool = true;
    type Output = Exported;

    fn run(self, context: &Context) -> Result<Done<Exported>, Fault> {
        let catalog = context.home.catalog()?;
        let (series, interval) = self.choose(&catalog)?;
        let key = SeriesKey { interval, ..series.key.clone() };
        let reply = context.home.store().with_rows(&series, |rows| match (rows, interval) {
            (Rows::Bars(bars), Some(coarser)) if coarser != bars.interval => {
                self.write(&key, Rows::Bars(bars.resample(coarser, series.span()).view()))
            }
            _ => self.write(&key, rows),
        })?;
        context.answer(reply.map_err(|fault| match fault.problem() {
            NO_ROWS => catalog.with_stored(fault, &self.symbol),
            _ => fault,
        })?)
    }
}

impl DataExport {
    /// Trade bars are chosen as a backtest chooses them.
    fn choose(&self, catalog: &Catalog) -> Result<(SeriesInfo, Option<Interval>), Fault> {
        let Filter { kind, interval, source, .. } = &self.filter;
        if kind.is_none_or(|kind| kind == SeriesKind::Bars) {
            let any_bars =
                Filter { kind: Some(SeriesKind::Bars), interval: None, ..self.filter.clone() };
            let market = any_bars.find(catalog, &self.symbol)?[0].key.market;
            let wanted = Wanted {
                interval: *interval,
                from: self.from,
                to: self.to,
                source: source.as_deref(),
            };
            let selection = catalog.select(&self.symbol, market, wanted)?;
            return Ok((selection.bars, Some(selection.interval)));
        }
        match &self.filter.find(catalog, &self.symbol)?[..] {
            [only] => Ok((only.clone(), only.key.interval)),
            _ => Err(catalog.with_stored(SEVERAL.at("kind"), &self.symbol)),
        }
    }

    fn write(&self, key: &SeriesKey, rows: Rows) -> Result<Reply<Exported>, Fault> {
        let end = rows.row_from(self.to.unwrap_or(Time::NEVER));
        let rows = rows.slice(rows.row_from(self.from.unwrap_or(Time::EARLIEST)).min(end)..end);
        if rows.is_empty() {
            return Err(NO_ROWS.at("from"));
        }
        // Without these an import would take the file for a perpetual's trades.
        let mut table = rows.table();
        match (key.kind, key.market) {
            (SeriesKind::Bars, Market::Spot) => {
                table = table.text("market", |_| key.market.to_string())
            }
            (SeriesKind::Mark, _) => table = table.text("kind", |_| key.kind.to_string()),
            _ => {}
        }
        let written = table.write(&self.path, self.overwrite.unwrap_or(false))?;
        let coverage = Coverage::new(key, written.rows, rows.first_and_last());
        let exported = Exported { coverage, columns: table.names(), bytes: written.bytes };
        let (path, hash) = (self.path.display().to_string(), written.hash.to_string());
        let mut notes = Notes::default();
        notes.prices_from(&key.source);
        let manifest = Some(Manifest { path, rows: written.rows, hash });
        Ok(Reply { manifest, ..Reply::new(exported).noted(notes) })
    }
}
