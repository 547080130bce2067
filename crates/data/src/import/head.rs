//! The top of a file: its header, and what its first rows show about the rest.

use paperfloor_core::{Code, Fault, Problem, Symbol};

use super::{
    Column, DateOrder, DecimalMark, ImportOptions, NameHints, Zone,
    cell_number::is_number,
    cell_time::{Written, is_time},
    header::{self, Label},
    name::is_dashed_pair,
    plan::Values,
    row::SEVERAL_SYMBOLS,
    shown,
};

pub const NO_ROWS: Problem = Code::INVALID_ARGUMENT.problem(
    "The file holds no rows of data.",
    "The plainest file is CSV with the header `time,open,high,low,close,volume`.",
);
const MARK_UNKNOWN: Problem = Code::INVALID_ARGUMENT.problem(
    "A number's separator could mark either its decimals or its thousands.",
    "Pass `--decimal-mark point` or `--decimal-mark comma`.",
);
const ZONE_UNKNOWN: Problem = Code::INVALID_ARGUMENT.problem(
    "This export is in local time, and does not say in which zone.",
    "Pass the broker's or the browser's zone, such as `--timezone Europe/Athens` or `UTC+8`.",
);

pub type Record = Vec<Vec<u8>>;

/// The top of a file, split at its header.
pub struct Head<'a> {
    pub labels: Vec<Label>,
    pub preamble: usize,
    /// Rows between the header and the data, such as Yahoo's row of tickers.
    subheads: &'a [Record],
    /// Never empty.
    pub rows: &'a [Record],
}

impl<'a> Head<'a> {
    pub fn find(records: &'a [Record]) -> Result<Self, Fault> {
        let numbers = |row: &Record| row.iter().filter(|cell| is_number(cell)).count();
        let dated = |row: &Record| {
            let time = row.iter().position(|cell| is_time(cell));
            time.is_some_and(|at| numbers(row) > usize::from(is_number(&row[at])))
        };
        // A title may hold a date or a number, but it does not start with one and hold the other.
        let surely_data = |row: &Record| numbers(row) >= 4 || dated(row) && is_time(&row[0]);
        let labels =
            |row: &Record| row[..filled(row)].iter().map(|cell| Label::new(cell)).collect();
        let known = |row: &Record| row.iter().filter(|cell| Label::new(cell).is_known()).count();
        let names_columns = |row: &Record| {
            known(row) >= 2
                || known(row) == 1 && filled(row) == 2 && !row.iter().any(|c| is_time(c))
        };

        let above = records.iter().take_while(|row| !surely_data(row)).enumerate();
        let above: Vec<_> = above.filter(|(_, row)| names_columns(row)).collect();
        let header = above.into_iter().rev().max_by_key(|(_, row)| known(row));
        let below = header.map_or(0, |(at, _)| at + 1);
        let is_data = |row: &Record| match header {
            Some(_) => row.iter().any(|cell| is_time(cell) || is_number(cell)),
            None => surely_data(row),
        };
        let start = below + records[below..].iter().position(is_data).ok_or(NO_ROWS)?;
        Ok(Self {
            labels: header.map(|(_, row)| labels(row)).unwrap_or_default(),
            preamble: if header.is_some() { below } else { start },
            subheads: &records[below..start],
            rows: &records[start..],
        })
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.name == name)
    }

    pub fn first_cell(&self, at: usize) -> &[u8] {
        self.rows[0].get(at).map_or(&[], |cell| cell.trim_ascii())
    }

    pub fn width(&self) -> usize {
        filled(&self.rows[0])
    }

    /// What the first row holds under a heading, in lower case.
    pub fn stated(&self, heading: &str) -> Option<String> {
        let at = self.labels.iter().position(|label| label.name == heading)?;
        Some(shown(self.first_cell(at)).to_lowercase())
    }

    /// Yahoo counts a coin's volume in the quote currency, under the plain heading.
    pub fn counts_volume_in_quote(&self, hints: &NameHints) -> bool {
        match self.tickers().and_then(|row| row.get(1)) {
            Some(ticker) => is_dashed_pair(&shown(ticker)),
            None => {
                hints.dashed_pair && (self.has_label("adjclose") || self.has_label("stocksplits"))
            }
        }
    }

    fn tickers(&self) -> Option<&Record> {
        self.subheads.iter().find(|row| row.first().is_some_and(|cell| cell == b"Ticker"))
    }

    /// From a column of symbols, Yahoo's row of tickers, or the heading of FRED's one series.
    pub fn symbol(&self) -> Result<Option<Symbol>, Fault> {
        if let Some(row) = self.tickers() {
            let named = row.iter().zip(&self.labels).skip(1).filter(|(_, label)| label.is_known());
            let mut symbols: Vec<_> = named.filter_map(|(c, _)| header::symbol_in(c)).collect();
            symbols.sort();
            symbols.dedup();
            return match symbols.len() {
                0 | 1 => Ok(symbols.pop()),
                _ => Err(SEVERAL_SYMBOLS.with("symbols", &symbols[..2])),
            };
        }
        let column = header::meanings(&self.labels).iter().position(|&c| c == Column::Symbol);
        Ok(match (column, &self.labels[..]) {
            (Some(at), _) => header::symbol_in(self.first_cell(at)),
            (None, [_, series])
                if !series.is_known() && series.text == series.text.to_uppercase() =>
            {
                series.text.parse().ok()
            }
            _ => None,
        })
    }

    pub fn labelled(&self, symbol: Option<&Symbol>) -> Vec<Column> {
        let mut columns = header::meanings(&self.labels);
        let plain = columns.iter().position(|&column| column == Column::Volume);
        leave_out_volume(&mut columns);
        header::base_volume(&self.labels, plain, symbol)
            .into_iter()
            .for_each(|at| columns[at] = Column::Volume);
        // A data frame's index often has no name, or the wrong one.
        if !columns.iter().any(|column| matches!(column, Column::Date | Column::Time)) {
            let unnamed = |&at: &usize| {
                let name = &self.labels[at].name;
                columns[at] == Column::Skip && !name.contains("close") && !name.contains("end")
            };
            let index = (0..columns.len()).filter(unnamed).find(|&at| is_time(self.first_cell(at)));
            index.into_iter().for_each(|at| columns[at] = Column::Time);
        }
        if let [Column::Date | Column::Time, series @ Column::Skip]
        | [series @ Column::Skip, Column::Date | Column::Time] = &mut columns[..]
        {
            *series = Column::Close;
        }
        columns
    }

    /// Version 5 names its tick volume; version 4 writes `2019.02.15` and then the time of day.
    pub fn is_metatrader(&self, columns: &[Column]) -> bool {
        let dotted = |date: &[u8]| date.len() == 10 && date[4] == b'.' && date[7] == b'.';
        let date = columns.iter().position(|&column| column == Column::Date);
        self.has_label("tickvol")
            || columns.contains(&Column::Time) && date.is_some_and(|at| dotted(self.first_cell(at)))
    }

    pub fn zone(
        &self,
        (time, time_of_day): (usize, Option<usize>),
        metatrader: bool,
        options: &ImportOptions,
    ) -> Result<Option<Zone>, Fault> {
        if self.has_offsets((time, time_of_day)) {
            return Ok(options.timezone.clone());
        }
        let stated = stated_zone(&self.labels, time, time_of_day);
        if let Some(zone) = options.timezone.clone().or(stated.clone().ok().flatten()) {
            return Ok(Some(zone));
        }
        let funding_export = self.has_label("contracts") && self.has_label("fundinginterval");
        if metatrader || funding_export || stated.is_err() {
            return Err(ZONE_UNKNOWN
                .at("timezone")
                .with("first_time", shown(self.first_cell(time))));
        }
        Ok(None)
    }

    pub fn has_offsets(&self, (time, time_of_day): (usize, Option<usize>)) -> bool {
        let cells = [time].into_iter().chain(time_of_day).map(|at| self.first_cell(at));
        let first = Vec::from_iter(cells).join(&b' ');
        let is_instant =
            |order| matches!(Written::read(&first, Some(order)), Ok(Written::Instant(_)));
        is_instant(DateOrder::Dmy) || is_instant(DateOrder::Mdy)
    }

    pub fn notes_on(
        &self,
        values: Values,
        mark: DecimalMark,
    ) -> impl Iterator<Item = &'static str> {
        let closes_only = matches!(values, Values::Bars { prices, .. } if prices[0] == prices[3]);
        [
            (closes_only, "There are only closes, so each is also its bar's open, high and low."),
            (mark == DecimalMark::Comma, "Commas mark the decimals."),
        ]
        .into_iter()
        .filter_map(|(applies, note)| applies.then_some(note))
    }

    pub fn decimal_mark(
        &self,
        numeric: &[usize],
        delimiter: u8,
        options: &ImportOptions,
    ) -> Result<DecimalMark, Fault> {
        let cells = self.rows.iter().flat_map(|row| numeric.iter().filter_map(|&at| row.get(at)));
        decimal_mark_of(cells, delimiter, options)
    }
}

pub fn decimal_mark_of<'a>(
    cells: impl Iterator<Item = &'a Vec<u8>> + Clone,
    delimiter: u8,
    options: &ImportOptions,
) -> Result<DecimalMark, Fault> {
    let cells = || cells.clone().filter(|cell| is_number(cell));
    let witnesses = |mark: DecimalMark| cells().filter(|cell| mark.is_shown_by(cell)).count();
    let doubtful =
        |cell: &&Vec<u8>| cell.contains(&b',') || delimiter == b';' && cell.contains(&b'.');
    match (options.decimal_mark, witnesses(DecimalMark::Point), witnesses(DecimalMark::Comma)) {
        (Some(mark), ..) => Ok(mark),
        (None, 0, 0) => match cells().find(doubtful) {
            Some(cell) => Err(MARK_UNKNOWN.at("decimal_mark").with("value", shown(cell))),
            None => Ok(DecimalMark::Point),
        },
        (None, points, commas) if points >= commas => Ok(DecimalMark::Point),
        _ => Ok(DecimalMark::Comma),
    }
}

impl Label {
    /// The zone that the heading of a column of times states. A mere hint at one is refused.
    pub fn zone(&self) -> Result<Option<Zone>, Fault> {
        // `EST` and `CET` are written all year by people whose clocks change, so only an offset
        // or a place settles a zone.
        let abbreviation = (2..=4).contains(&self.remark.len())
            && self.remark.ends_with('T')
            && !self.remark.eq_ignore_ascii_case("GMT");
        let stated = self.remark.parse().ok().filter(|_| !abbreviation);
        if stated.is_none() && (abbreviation || self.text.to_lowercase().contains("local")) {
            return Err(ZONE_UNKNOWN.at("timezone"));
        }
        Ok(stated)
    }
}

/// A date and a time of day may each carry the zone in their heading.
pub fn stated_zone(
    labels: &[Label],
    time: usize,
    time_of_day: Option<usize>,
) -> Result<Option<Zone>, Fault> {
    let headings = time_of_day.into_iter().chain([time]).filter_map(|at| labels.get(at));
    headings.map(Label::zone).find_map(Result::transpose).transpose()
}

pub fn leave_out_volume(columns: &mut [Column]) {
    columns
        .iter_mut()
        .filter(|column| **column == Column::Volume)
        .for_each(|volume| *volume = Column::Skip);
}

/// The width of a row, less its empty cells on the right.
pub fn filled<T: AsRef<[u8]>>(cells: &[T]) -> usize {
    cells.iter().rposition(|cell| !cell.as_ref().trim_ascii().is_empty()).map_or(0, |at| at + 1)
}
