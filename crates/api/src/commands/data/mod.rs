//! The data store's commands.

mod export;
mod fetch;
mod import;
mod import_report;
mod list;
mod remove;

use paperfloor_core::{Code, Fault, Interval, Market, Problem, Symbol, Time};
use paperfloor_data::{Catalog, SeriesInfo, SeriesKey, SeriesKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use export::DataExport;
pub use fetch::DataFetch;
pub use import::DataImport;
pub use list::DataList;
pub use remove::DataRemove;

const NO_SERIES: Problem =
    Code::NOT_FOUND.problem("No stored series matches.", "See `details`, or `data list`.");

// Narrows a symbol's series. Not a doc comment, which would replace a command's own help.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Filter {
    /// Only this market.
    market: Option<Market>,
    /// Only this kind of series.
    kind: Option<SeriesKind>,
    /// Only this interval, such as 1h.
    interval: Option<Interval>,
    /// Only this source: file, synthetic or a venue.
    source: Option<String>,
}

impl Filter {
    fn admits(&self, key: &SeriesKey) -> bool {
        self.market.is_none_or(|market| market == key.market)
            && self.kind.is_none_or(|kind| kind == key.kind)
            && self.interval.is_none_or(|interval| Some(interval) == key.interval)
            && self.source.as_ref().is_none_or(|source| *source == key.source)
    }

    /// Never empty.
    fn find(&self, catalog: &Catalog, symbol: &Symbol) -> Result<Vec<SeriesInfo>, Fault> {
        let found = catalog.of_symbol(symbol).filter(|series| self.admits(&series.key));
        let found: Vec<_> = found.cloned().collect();
        if found.is_empty() {
            return Err(catalog.with_stored(NO_SERIES.at("symbol"), symbol));
        }
        Ok(found)
    }
}

#[derive(Clone, Serialize, JsonSchema)]
struct Coverage {
    symbol: Symbol,
    market: Market,
    kind: SeriesKind,
    /// Null for funding.
    interval: Option<Interval>,
    rows: u64,
    /// The first row's time; a bar's time is its open.
    first: Time,
    last: Time,
}

impl Coverage {
    fn new(key: &SeriesKey, rows: u64, (first, last): (Time, Time)) -> Self {
        let SeriesKey { symbol, market, kind, interval, .. } = key.clone();
        Self { symbol, market, kind, interval, rows, first, last }
    }

    fn of(series: &SeriesInfo) -> Self {
        Self::new(&series.key, series.rows, (series.first, series.last))
    }
}
