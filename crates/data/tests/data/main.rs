//! The store, the catalog and the importers, through the crate's public interface.

mod catalog;
mod evidence;
mod packed;
mod real;
mod refusals;
mod store;
mod text;

use std::fs;

use paperfloor_core::{BarColumns, Fault};
use paperfloor_data::{ImportOptions, ImportedSeries, OwnedRows, read_files};

const HEADER: &str = "time,open,high,low,close,volume\n";

/// Reads one file, which must hold one series.
fn import(
    name: &str,
    bytes: impl AsRef<[u8]>,
    options: &ImportOptions,
) -> Result<ImportedSeries, Fault> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    let [series] = read_files(&path, options)?.series.try_into().unwrap();
    Ok(series)
}

fn csv(text: impl AsRef<[u8]>) -> Result<ImportedSeries, Fault> {
    import("BTCUSDT.csv", text, &ImportOptions::default())
}

fn bars(series: ImportedSeries) -> BarColumns {
    let OwnedRows::Bars(bars) = series.rows else { panic!("{} holds no bars", series.key.symbol) };
    bars
}

/// Each row as `time open high low close volume`, or `time rate mark`.
fn lines(rows: &OwnedRows) -> Vec<String> {
    fn optional(value: Option<impl ToString>) -> String {
        value.map_or("-".into(), |value| value.to_string())
    }
    match rows {
        OwnedRows::Bars(bars) => {
            let line = |b: paperfloor_core::Bar| {
                format!(
                    "{} {} {} {} {} {}",
                    b.time,
                    b.open,
                    b.high,
                    b.low,
                    b.close,
                    optional(b.volume)
                )
            };
            bars.view().iter().map(line).collect()
        }
        OwnedRows::Funding(events) => {
            events.iter().map(|e| format!("{} {} {}", e.time, e.rate, optional(e.mark()))).collect()
        }
        OwnedRows::Readings(_) | OwnedRows::Venue(..) => panic!("these files hold bars or funding"),
    }
}
