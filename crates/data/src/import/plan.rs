//! Decides from a file's first rows how all of them are read.

use paperfloor_core::{Code, Fault, Market, Problem, SCALE, Symbol};

use super::{
    Column, DateOrder, DecimalMark, FileKind, ImportOptions, NameHints, Zone,
    cell_number::PLAIN,
    cell_time::is_time_of_day,
    head::{Head, Record, leave_out_volume},
    header::Label,
    shown, unlabelled,
};

const UNLABELLED: Problem = Code::INVALID_ARGUMENT.problem(
    "The columns have no known names, and the values do not settle their order.",
    "Name them from the left, such as `--columns time,open,high,low,close,volume`.",
);
const COLUMN_MISSING: Problem = Code::INVALID_ARGUMENT.problem(
    "A column that is needed was not found.",
    "Name the columns from the left, such as `--columns time,skip,open,high,low,close,volume`.",
);
const PERCENT_UNMARKED: Problem = Code::INVALID_ARGUMENT.problem(
    "Many funding rates are 0.01, which is the usual rate as a percentage and 100 times it as a \
     fraction.",
    "Head the column `funding_rate (%)`, or write the rates as fractions.",
);
const COLUMN_TWICE: Problem = Code::INVALID_ARGUMENT.problem(
    "Two columns have the same meaning.",
    "Name the columns from the left with `--columns`, and write `skip` for those to leave out.",
);
/// Where a row's values are.
#[derive(Clone, Copy, Debug)]
pub enum Values {
    /// Open, high, low and close. In a file of closes all four are one column.
    Bars {
        prices: [usize; 4],
        volume: Option<usize>,
    },
    Funding {
        rate: usize,
        mark: Option<usize>,
        in_percent: bool,
    },
}

/// Which end of its bar a row's time is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stamp {
    Open,
    Close,
    /// Taken as the open, unless the times say otherwise.
    Unstated,
}

#[derive(Debug)]
pub struct Plan {
    /// How many records come before the rows of data.
    pub preamble: usize,
    pub time: usize,
    /// The time of day, where `time` holds only the date.
    pub time_of_day: Option<usize>,
    pub stamp: Stamp,
    pub values: Values,
    pub volume_in_quote: bool,
    /// The column that names the symbol, and what it holds in the first row.
    pub symbol_cell: Option<(usize, Vec<u8>)>,
    pub fewest_cells: usize,
    pub most_cells: usize,
    pub decimal_mark: DecimalMark,
    pub date_order: Option<DateOrder>,
    pub zone: Option<Zone>,
    /// Neither the file nor the user gives a zone.
    pub assumes_utc: bool,
    pub market: Market,
    pub kind: FileKind,
    pub symbol: Option<Symbol>,
    pub described: Vec<String>,
    pub notes: Vec<&'static str>,
}

impl Plan {
    pub fn new(
        records: &[Record],
        delimiter: u8,
        options: &ImportOptions,
        hints: &NameHints,
    ) -> Result<Self, Fault> {
        let head = Head::find(records)?;
        let first = &head.rows[0];
        let mut notes = Vec::new();
        let named_symbol = head.symbol()?;
        let mut columns = match &options.columns {
            Some(columns) => columns.clone(),
            None if head.labels.is_empty() && hints.freqtrade && first.len() == 6 => {
                unlabelled::USUAL_COLUMNS.into()
            }
            None if head.labels.is_empty()
                && first.len() == 2
                && (options.kind.is_some() || hints.freqtrade) =>
            {
                vec![Column::Time, Column::Close]
            }
            None if head.labels.is_empty() => {
                notes.push("There is no header; the order of the columns comes from the values.");
                let mark = head.decimal_mark(&[1, 2, 3, 4, 5], delimiter, options)?;
                unlabelled::columns(head.rows, mark)
                    .ok_or_else(|| UNLABELLED.at("columns").with("first_row", shown_all(first)))?
            }
            None => head.labelled(
                named_symbol.as_ref().or(hints.symbol.as_ref()).or(options.symbol.as_ref()),
            ),
        };
        let metatrader = head.is_metatrader(&columns);
        if metatrader && options.columns.is_none() && !head.has_label("tickvol") {
            notes.push("MetaTrader 4 counts ticks, not volume, so its last column is left out.");
            leave_out_volume(&mut columns);
        }
        let places = Places { columns: &columns, head: &head };
        let (time, time_of_day) = places.time()?;
        let names_the_open =
            |label: &Label| label.name.contains("open") || label.name.contains("start");
        let stamp = match columns[time] {
            Column::CloseTime => Stamp::Close,
            _ if options.columns.is_some() || hints.freqtrade || head.holds_klines() => Stamp::Open,
            _ if head.labels.get(time).is_some_and(names_the_open) => Stamp::Open,
            _ => Stamp::Unstated,
        };
        let has_rate = places.find(Column::FundingRate)?.is_some();
        let has_bars = places.find(Column::High)?.is_some();
        // A name is the weakest witness: `bars_with_funding.csv` holds bars.
        let from_name =
            hints.kind.filter(|&kind| kind != FileKind::Funding || !has_bars || hints.freqtrade);
        let from_columns = if has_rate && !has_bars { FileKind::Funding } else { FileKind::Bars };
        let stated = head.stated("kind").filter(|kind| kind == "mark").map(|_| FileKind::Mark);
        let kind = options.kind.or(stated).or(from_name.filter(|_| !has_rate));
        if kind.is_none() {
            head.check_holds_trades()?;
        }
        let kind = kind.unwrap_or(from_columns);
        let market = match options.market {
            None if kind == FileKind::Bars => head.market(hints)?,
            given => given.unwrap_or(Market::Perp),
        };
        let values = places.values(kind)?;

        let numeric = match values {
            Values::Bars { prices, volume } => prices.into_iter().chain(volume).collect(),
            Values::Funding { rate, mark, .. } => {
                [rate].into_iter().chain(mark).collect::<Vec<_>>()
            }
        };
        let decimal_mark = head.decimal_mark(&numeric, delimiter, options)?;
        notes.extend(head.notes_on(values, decimal_mark));
        if kind == FileKind::Bars && matches!(values, Values::Bars { volume: None, .. }) {
            notes.push("There is no volume in the base asset, so fills will not be capped.");
        }
        if let Values::Funding { rate, in_percent: false, .. } = values {
            check_fractions(head.rows, rate, decimal_mark)?;
        }
        let zone = head.zone((time, time_of_day), metatrader, options)?;
        let assumes_utc = zone.is_none() && !head.has_offsets((time, time_of_day));
        if assumes_utc {
            notes.push("The times carry no zone, and are read as UTC.");
        }
        let symbol_cell = places.find(Column::Symbol)?;
        let symbol_cell = symbol_cell.and_then(|at| Some((at, first.get(at)?.clone())));
        let used = || numeric.iter().copied().chain([time]).chain(time_of_day);
        let width = if head.labels.is_empty() { head.width() } else { head.labels.len() };
        let needed = used().chain(symbol_cell.as_ref().map(|cell| cell.0)).max().unwrap_or(0) + 1;
        Ok(Self {
            preamble: head.preamble,
            time,
            time_of_day,
            stamp,
            values,
            volume_in_quote: head.counts_volume_in_quote(hints),
            symbol_cell,
            fewest_cells: width.min(first.len()).max(needed),
            most_cells: width.max(needed),
            decimal_mark,
            date_order: options.date_order,
            zone,
            assumes_utc,
            market,
            kind,
            symbol: named_symbol,
            described: places.describe(time, time_of_day, values),
            notes,
        })
    }
}

/// Venues rest at 0.01% for weeks on end, and never at 1%.
fn check_fractions(rows: &[Record], at: usize, mark: DecimalMark) -> Result<(), Fault> {
    const FEWEST: usize = 3;
    let rates = rows.iter().filter_map(|row| mark.read(row.get(at)?, PLAIN).ok());
    let resting = rates.filter(|rate| rate.units == i128::from(SCALE / 100)).count();
    if resting >= FEWEST.max(rows.len() / 10) { Err(PERCENT_UNMARKED.into()) } else { Ok(()) }
}

/// Finds the columns by their meaning.
struct Places<'a> {
    columns: &'a [Column],
    head: &'a Head<'a>,
}

impl Places<'_> {
    fn find(&self, column: Column) -> Result<Option<usize>, Fault> {
        let mut places = (0..self.columns.len()).filter(|&at| self.columns[at] == column);
        match (places.next(), places.next()) {
            (_, Some(_)) => Err(self.refuse(COLUMN_TWICE, column)),
            (place, None) => Ok(place),
        }
    }

    fn need(&self, column: Column) -> Result<usize, Fault> {
        self.find(column)?.ok_or_else(|| self.refuse(COLUMN_MISSING, column))
    }

    fn refuse(&self, problem: Problem, column: Column) -> Fault {
        let header: Vec<_> = self.head.labels.iter().take(40).map(|label| &label.text).collect();
        let fault = problem.at("columns").with("column", column).with("header", header);
        fault.with("first_row", shown_all(&self.head.rows[0]))
    }

    fn time(&self) -> Result<(usize, Option<usize>), Fault> {
        Ok(match (self.find(Column::Date)?, self.find(Column::Time)?) {
            (Some(date), Some(time)) if is_time_of_day(self.head.first_cell(time)) => {
                (date, Some(time))
            }
            (Some(date), None) => (date, None),
            (_, Some(time)) => (time, None),
            (None, None) => {
                let close = self.find(Column::CloseTime)?;
                (close.ok_or_else(|| self.refuse(COLUMN_MISSING, Column::Time))?, None)
            }
        })
    }

    fn values(&self, kind: FileKind) -> Result<Values, Fault> {
        use Column::{Close, FundingRate, High, Low, MarkPrice, Open, Volume};
        if kind == FileKind::Funding {
            let rate = self.find(FundingRate)?.or(self.find(Open)?).or(self.find(Close)?);
            let rate = rate.ok_or_else(|| self.refuse(COLUMN_MISSING, FundingRate))?;
            let in_percent = self.head.labels.get(rate).is_some_and(|l| l.text.contains('%'));
            return Ok(Values::Funding { rate, mark: self.find(MarkPrice)?, in_percent });
        }
        let prices = if self.columns.iter().any(|column| matches!(column, Open | High | Low)) {
            [self.need(Open)?, self.need(High)?, self.need(Low)?, self.need(Close)?]
        } else {
            let marks = self.find(MarkPrice)?.filter(|_| kind == FileKind::Mark);
            [marks.map_or_else(|| self.need(Close), Ok)?; 4]
        };
        Ok(Values::Bars { prices, volume: self.find(Volume)?.filter(|_| kind == FileKind::Bars) })
    }

    fn describe(&self, time: usize, time_of_day: Option<usize>, values: Values) -> Vec<String> {
        use Column::{Close, Date, FundingRate, High, Low, MarkPrice, Open, Time, Volume};
        let mut used = match time_of_day {
            Some(time_of_day) => vec![(Date, time), (Time, time_of_day)],
            None if self.columns[time] == Column::CloseTime => vec![(Column::CloseTime, time)],
            None => vec![(Time, time)],
        };
        match values {
            Values::Bars { prices, volume } => {
                used.extend([Open, High, Low, Close].into_iter().zip(prices));
                used.extend(volume.map(|at| (Volume, at)));
            }
            Values::Funding { rate, mark, .. } => {
                used.extend(
                    [(FundingRate, rate)].into_iter().chain(mark.map(|at| (MarkPrice, at))),
                );
            }
        }
        let describe = |(column, at): (Column, usize)| match self.head.labels.get(at) {
            Some(label) => format!("{column}: column {} ({})", at + 1, label.text),
            None => format!("{column}: column {}", at + 1),
        };
        used.into_iter().map(describe).collect()
    }
}

fn shown_all(row: &Record) -> Vec<String> {
    row.iter().take(40).map(|cell| shown(cell)).collect()
}
