//! Reads a user's own signals: the position wanted at each time.

use std::{io::Read, ops::ControlFlow, path::Path};

use paperfloor_core::{Code, Fault, Problem, Quantity, Symbol, Time};

use super::{
    Column, DecimalMark, ImportOptions, Zone,
    cell_number::{PLAIN, is_missing},
    cell_time::is_time,
    delimited::Dialect,
    head::{Record, decimal_mark_of, filled, stated_zone},
    header::{Label, meanings, symbol_in},
    row::read_time,
    shown,
    source::{self, read_failed},
};

const MOST_BYTES: u64 = 256 << 20;
/// The records in which the header and the decimal mark are looked for.
const SAMPLE: usize = 5000;
/// Where a file has several, the earliest here wins.
const POSITION_NAMES: [&str; 7] =
    ["targetposition", "position", "target", "pos", "quantity", "qty", "signal"];

const TOO_LARGE: Problem = Code::LIMIT_EXCEEDED.problem(
    "The file is too large.",
    "Split it or, of signals, keep only the rows where they change.",
);
const SEVERAL_FILES: Problem = Code::INVALID_ARGUMENT
    .problem("The path holds several files.", "Name one file, with a `symbol` column if need be.");
const NO_COLUMNS: Problem = Code::INVALID_ARGUMENT.problem(
    "The file has no column of times, or none of positions.",
    "Save it with the header `time,position`, or `time,symbol,position`.",
);
pub const BAD_ROW: Problem = Code::INVALID_ARGUMENT.problem(
    "A row has more or fewer cells than the header.",
    "Mend or remove the row, and put quotes around a value that holds the separator.",
);
const BAD_POSITION: Problem = Code::INVALID_ARGUMENT.problem(
    "A position is not a number.",
    "Write a quantity of the asset: positive for a long, negative for a short, 0 for flat.",
);
const BAD_SYMBOL: Problem =
    Code::INVALID_ARGUMENT.problem("A row's symbol cannot be read.", "Write it like BTCUSDT.");
const TIME_TWICE: Problem = Code::INVALID_ARGUMENT.problem(
    "A row's time happened twice in this zone, whose clocks went back.",
    "Write the times in UTC, or with their offsets.",
);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signal {
    pub time: Time,
    pub symbol: Option<Symbol>,
    pub position: Quantity,
}

/// Takes any format that an import takes. Of the options, only the zone, the date order and the
/// decimal mark count. A row with no position says nothing, as a model's does while it warms up.
pub fn read_signals(path: &Path, options: &ImportOptions) -> Result<Vec<Signal>, Fault> {
    let [source] = &source::find(path)?.0[..] else { return Err(SEVERAL_FILES.into()) };
    let text = whole_text(source)?;
    let dialect = Dialect::of(&text);
    let layout = Layout::find(&dialect.sample(&text, SAMPLE), dialect.delimiter, options)?;
    let mut signals = Vec::new();
    let failed = dialect.records(&text[layout.start..], |start, cells| {
        match layout.row(cells, options) {
            Ok(signal) => signals.extend(signal),
            Err(fault) => return ControlFlow::Break((layout.start + start, fault)),
        }
        ControlFlow::Continue(())
    });
    failed
        .map_or(Ok(signals), |(at, fault)| Err(fault.with("line", dialect.lines(&text[..at]) + 1)))
}

pub fn whole_text(source: &source::Source) -> Result<Vec<u8>, Fault> {
    let mut text = Vec::new();
    source.read(|from| from.take(MOST_BYTES + 1).read_to_end(&mut text).map_err(read_failed))?;
    if text.len() as u64 > MOST_BYTES {
        return Err(TOO_LARGE.with("limit_bytes", MOST_BYTES));
    }
    Ok(text)
}

struct Layout {
    /// The first byte of the rows of data.
    start: usize,
    width: usize,
    time: usize,
    /// Where `time` holds only the date.
    time_of_day: Option<usize>,
    symbol: Option<usize>,
    position: usize,
    zone: Option<Zone>,
    mark: DecimalMark,
}

impl Layout {
    fn find(
        sample: &[(usize, Record)],
        delimiter: u8,
        options: &ImportOptions,
    ) -> Result<Self, Fault> {
        let no_columns = || {
            let first = sample.iter().take(1).flat_map(|(_, record)| record.iter().take(40));
            NO_COLUMNS.with("first_row", first.map(|cell| shown(cell)).collect::<Vec<_>>())
        };
        let labels = |record: &Record| Vec::from_iter(record.iter().map(|cell| Label::new(cell)));
        let position_in = |labels: &[Label]| {
            POSITION_NAMES.iter().find_map(|name| labels.iter().position(|it| it.name == *name))
        };
        let header = sample.iter().position(|(_, record)| position_in(&labels(record)).is_some());
        let (labels, rows) = match header {
            Some(at) => (labels(&sample[at].1), &sample[at + 1..]),
            // Two columns need no names, and a data frame calls a nameless series `0`.
            None => {
                let dated = |(_, row): &(usize, Record)| {
                    row.len() > 1 && filled(row) <= 2 && is_time(&row[0])
                };
                let at = sample.iter().take(2).position(dated).ok_or_else(no_columns)?;
                // A heading such as `close` is no position, and a broken time is no heading.
                let misread = |(_, above): &(usize, Record)| {
                    above.get(1).is_some_and(|name| Label::new(name).is_known())
                        || !is_remark(above) && above[0].iter().any(u8::is_ascii_digit)
                };
                if sample[..at].iter().any(misread) {
                    return Err(no_columns());
                }
                (vec![Label::new(b"time"), Label::new(b"position")], &sample[at..])
            }
        };
        let (position, columns) = (position_in(&labels).ok_or_else(no_columns)?, meanings(&labels));
        let (start, first) = rows.iter().find(|(_, row)| !is_remark(row)).ok_or_else(no_columns)?;
        let named = |column| columns.iter().position(|&it| it == column);
        let holds_time = |at: usize| first.get(at).is_some_and(|cell| is_time(cell));
        let (time, time_of_day) = match (named(Column::Date), named(Column::Time)) {
            (Some(date), Some(time)) if !holds_time(time) => (date, Some(time)),
            (_, Some(time)) | (Some(time), None) => (time, None),
            // A data frame's index often has no name.
            _ => ((0..labels.len()).find(|&at| holds_time(at)).ok_or_else(no_columns)?, None),
        };
        let positions = rows.iter().filter_map(|(_, row)| row.get(position));
        Ok(Self {
            start: *start,
            width: labels.len(),
            time,
            time_of_day,
            symbol: named(Column::Symbol),
            position,
            zone: options
                .timezone
                .clone()
                .map_or_else(|| stated_zone(&labels, time, time_of_day), |it| Ok(Some(it)))?,
            mark: decimal_mark_of(positions, delimiter, options)?,
        })
    }

    fn row(&self, cells: &[&[u8]], options: &ImportOptions) -> Result<Option<Signal>, Fault> {
        if is_remark(cells) {
            return Ok(None);
        }
        let used = [Some(self.time), Some(self.position), self.time_of_day, self.symbol];
        if Some(cells.len()) <= used.into_iter().max().flatten() || filled(cells) > self.width {
            return Err(BAD_ROW.with("cells", cells.len()).with("expected", self.width));
        }
        let (time, repeat) = read_time(
            cells,
            (self.time, self.time_of_day),
            options.date_order,
            self.zone.as_ref(),
        )?;
        if repeat.is_some() {
            return Err(TIME_TWICE.at("timezone").with("value", shown(cells[self.time])));
        }
        let cell = cells[self.position].trim_ascii();
        if is_missing(cell) || cell.eq_ignore_ascii_case(b"nan") {
            return Ok(None);
        }
        let position = self.mark.read(cell, PLAIN).and_then(|read| Quantity::checked(read.units));
        let position = position.map_err(|_| BAD_POSITION.with("value", shown(cell)))?;
        let symbol = |at: usize| {
            symbol_in(cells[at]).ok_or_else(|| BAD_SYMBOL.with("value", shown(cells[at])))
        };
        Ok(Some(Signal { time, symbol: self.symbol.map(symbol).transpose()?, position }))
    }
}

/// A blank line, a comment or a total. A spreadsheet's `#N/A` beside a number is none of them.
pub fn is_remark<T: AsRef<[u8]>>(cells: &[T]) -> bool {
    let lead = cells.first().map_or(&[][..], |cell| cell.as_ref().trim_ascii());
    let words = lead.starts_with(b"#") || !lead.iter().any(u8::is_ascii_digit);
    filled(cells) == 0
        || filled(cells) == 1 && words
        || lead.starts_with(b"# ")
        || lead.eq_ignore_ascii_case(b"total")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(name: &str, bytes: &[u8], options: &ImportOptions) -> Result<Vec<String>, Fault> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
        let signals = read_signals(&folder.path().join(name), options)?;
        Ok(signals.iter().map(|signal| format!("{} {}", signal.time, signal.position)).collect())
    }

    #[test]
    fn every_way_of_saving_signals_gives_the_same_rows() {
        let clean = "time,position\n2025-06-13T08:00:00Z,0.5\n2025-06-13T09:00:00Z,-1\n";
        let utf16 = ["\u{feff}", &clean.replace(',', "\t")].concat();
        let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            clean,
            "\u{feff}Time;Target Position\r\n13.06.2025 08:00;0,5\r\n13.06.2025 09:00;-1\r\n;\r\n",
            ",0\n2025-06-13 07:00:00,\n2025-06-13 08:00:00,0.5000000000001\n2025-06-13 09:00:00,-1.0",
            "1749801600000,5e-1\n1749805200000,-1\n",
            "# my model\n,date,close,signal,position\n0,2025-06-13 08:00,9,1,0.5\n1,2025-06-13 09:00,9,1,-1",
            "Date,Time (UTC+2),Qty\n2025-06-13,09:00,NaN\n2025-06-13,10:00,\"0.5\"\n2025-06-13,11:00,-1",
        ];
        let json = br#"[{"time": 1749801600, "target": 0.5}, {"time": 1749805200, "target": -1}]"#;
        let files = texts.map(|text| ("a.csv", text.as_bytes()));
        for (name, bytes) in files.into_iter().chain([("a.txt", &utf16[..]), ("a.json", json)]) {
            let rows = read(name, bytes, &ImportOptions::default());
            let expected = ["2025-06-13T08:00:00Z 0.5", "2025-06-13T09:00:00Z -1"];
            assert_eq!(rows.unwrap(), expected, "{}", shown(bytes));
        }
    }

    #[test]
    fn a_doubtful_file_is_refused_with_its_cause() {
        let cases = [
            ("", "no column of times"),
            ("time,close\n2025-06-13,9\n", "no column of times"),
            ("time,position\n2025-06-13,1\n2025-06-14,long\n", "line=3"),
            ("time,position\n2025-06-13,0,5\n", "more or fewer cells"),
            ("time,position\n03/04/2025,1\n", "(date_order)"),
            ("time;position\n2025-06-13;1,500\n", "(decimal_mark)"),
            ("time (CET),position\n2025-06-13 08:00,1\n", "(timezone)"),
        ];
        for (text, expected) in cases {
            let fault = read("a.csv", text.as_bytes(), &ImportOptions::default()).unwrap_err();
            assert!(fault.to_string().contains(expected), "{text}: {fault}");
        }
    }
}
