//! Binance's archive: one zip for each month or day, with a SHA-256 beside it.

use std::{
    fs::{self, File},
    io::{Read, Write},
    ops::Range,
    path::Path,
};

use paperfloor_core::{Code, Fault, Interval, Kind, Market, Problem, Quantity, Time};
use paperfloor_data::{
    FileKind, ImportOptions, OwnedRows, Reading, SeriesKey, SeriesKind, read_files,
};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use zip::ZipArchive;

use super::ARCHIVE;
use crate::{
    Guard, Reply, Request,
    guard::state::failed,
    problems::{ABSENT, BAD_REPLY},
    venue::Decimal,
};

const CHECKSUM_DIFFERS: Problem = Code::new("checksum_mismatch", Kind::Unavailable)
    .retryable()
    .problem("An archive file does not match its published checksum.", "Try again later.");

pub(super) const METRICS_PERIOD: Interval = Interval::MINUTE.times(5);
/// A day of metrics is 40 KB.
const MOST_METRICS_BYTES: u64 = 16 << 20;

/// The series in a metrics file, and the column of each.
pub(super) const METRICS: [(SeriesKind, &str); 6] = [
    (SeriesKind::OpenInterest, "sum_open_interest"),
    (SeriesKind::OpenInterestValue, "sum_open_interest_value"),
    (SeriesKind::LongShortRatio, "count_long_short_ratio"),
    (SeriesKind::TopAccountRatio, "count_toptrader_long_short_ratio"),
    (SeriesKind::TopPositionRatio, "sum_toptrader_long_short_ratio"),
    (SeriesKind::TakerRatio, "sum_taker_long_short_vol_ratio"),
];

/// The rows of the file for a day or a month; `None` where there is no such file. The zip stays
/// in `folder`, so that a fetch that was cut short does not download it again.
pub(super) fn read(
    guard: &Guard,
    folder: &Path,
    key: &SeriesKey,
    period: &Range<Time>,
) -> Result<Option<Vec<OwnedRows>>, Fault> {
    let (directory, name) = locate(key, period);
    let path = folder.join(&name);
    if !path.exists() {
        let Some(zip) = download(guard, &format!("{directory}/{name}"))? else { return Ok(None) };
        fs::create_dir_all(folder).map_err(failed)?;
        let mut file = NamedTempFile::new_in(folder).map_err(failed)?;
        file.write_all(&zip).map_err(failed)?;
        file.persist(&path).map_err(|error| failed(error.error))?;
    }
    let rows = match key.kind {
        SeriesKind::Bars => import(&path, key, FileKind::Bars),
        SeriesKind::Mark => import(&path, key, FileKind::Mark),
        SeriesKind::Funding => import(&path, key, FileKind::Funding),
        _ => metrics(&path),
    };
    // A file that cannot be read must not be kept, or every later fetch would trip on it.
    rows.map(Some).ok_or_else(|| {
        fs::remove_file(&path).ok();
        BAD_REPLY.with("cause", "an archive file that cannot be read").with("file", name)
    })
}

fn locate(key: &SeriesKey, period: &Range<Time>) -> (String, String) {
    let daily = period.start + Interval::DAY == period.end;
    let (every, date_length) = if daily { ("daily", 10) } else { ("monthly", 7) };
    let (symbol, date) = (&key.symbol, &period.start.to_string()[..date_length]);
    let interval = key.interval.map(|interval| interval.to_string()).unwrap_or_default();
    let (rest, label) = match key.kind {
        SeriesKind::Bars => (format!("klines/{symbol}/{interval}"), &*interval),
        SeriesKind::Mark => (format!("markPriceKlines/{symbol}/{interval}"), &*interval),
        SeriesKind::Funding => (format!("fundingRate/{symbol}"), "fundingRate"),
        _ => (format!("metrics/{symbol}"), "metrics"),
    };
    let market = if key.market == Market::Spot { "spot" } else { "futures/um" };
    (format!("/data/{market}/{every}/{rest}"), format!("{symbol}-{label}-{date}.zip"))
}

fn download(guard: &Guard, path: &str) -> Result<Option<Vec<u8>>, Fault> {
    let hex = |reply: Reply| {
        let sum = reply.body.get(..64).filter(|sum| sum.iter().all(u8::is_ascii_hexdigit));
        sum.map(<[u8]>::to_ascii_lowercase).ok_or_else(|| BAD_REPLY.with("cause", "no checksum"))
    };
    let sum = match guard.read(&Request::get(ARCHIVE, format!("{path}.CHECKSUM")), hex) {
        Err(fault) if fault.problem() == ABSENT => return Ok(None),
        sum => sum?,
    };
    guard.read(&Request::get(ARCHIVE, path), |reply| {
        let own: String =
            Sha256::digest(&reply.body).iter().map(|byte| format!("{byte:02x}")).collect();
        let matches = own.as_bytes() == sum;
        matches.then_some(Some(reply.body)).ok_or_else(|| CHECKSUM_DIFFERS.with("file", path))
    })
}

fn import(path: &Path, key: &SeriesKey, kind: FileKind) -> Option<Vec<OwnedRows>> {
    let options = ImportOptions {
        symbol: Some(key.symbol.clone()),
        kind: Some(kind),
        market: Some(key.market),
        interval: key.interval,
        ..ImportOptions::default()
    };
    Some(vec![read_files(path, &options).ok()?.series.pop()?.rows])
}

/// Whether a stamp starts or ends its period is not documented, so the later reading is taken.
pub(super) fn reading(time: Time, value: Quantity) -> Reading {
    Reading { time, known_at: time + METRICS_PERIOD, value }
}

fn metrics(path: &Path) -> Option<Vec<OwnedRows>> {
    let mut zip = ZipArchive::new(File::open(path).ok()?).ok()?;
    let entry = zip.by_index(0).ok().filter(|entry| entry.size() < MOST_METRICS_BYTES)?;
    let mut table = csv::Reader::from_reader(entry.take(MOST_METRICS_BYTES));
    let header = table.headers().ok()?.clone();
    let column = |name: &str| header.iter().position(|found| found == name);
    let records = table.records().collect::<Result<Vec<_>, _>>().ok()?;
    let time_column = column("create_time")?;
    let series = |(_, name): (SeriesKind, &str)| {
        let (at, mut readings) = (column(name)?, Vec::new());
        for record in records.iter().filter(|record| !record[at].is_empty()) {
            let time: Time = record[time_column].parse().ok()?;
            // A stamp that is a few seconds late still names its period.
            let time = (time - Interval::MINUTE).ceil(METRICS_PERIOD);
            readings.push(reading(time, record[at].parse::<Decimal>().ok()?.quantity()));
        }
        readings.sort_by_key(|reading| reading.time);
        readings.dedup_by_key(|reading| reading.time);
        Some(OwnedRows::Readings(readings))
    };
    METRICS.into_iter().map(series).collect()
}
