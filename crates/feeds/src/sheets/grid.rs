//! From a sheet's text to tables: banners, headers and rows.

use std::{collections::BTreeSet, io::Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use paperfloor_core::{Code, Fault, Problem};
use serde_json::{Map, Value};

const MOST_COLUMNS: usize = 256;
/// Rows times the header's columns, which is what a reply of all rows would hold.
const MOST_CELLS: usize = 2_000_000;

const NOT_TEXT: Problem = Code::INVALID_ARGUMENT
    .problem("The sheet is not UTF-8 or UTF-16 text.", "Save it as \"CSV UTF-8\".");
const NO_HEADER: Problem = Code::INVALID_ARGUMENT.problem(
    "The sheet has no header row with the columns that its layout needs.",
    "Name a column as in each list of `columns`, or choose another dataset.",
);
const OPEN_QUOTE: Problem = Code::INVALID_ARGUMENT.problem(
    "A quoted cell is never closed, so the rows after it cannot be told apart.",
    "Save the sheet again as CSV. It may have been cut short.",
);
const TOO_WIDE: Problem = Code::LIMIT_EXCEEDED
    .problem("The sheet has too many columns or cells.", "Keep only those that matter.");

/// A row's cells, by the names of their columns.
pub type Values = Map<String, Value>;

/// The names that a column may have.
pub(super) type Column = &'static [&'static str];

pub struct Sheet(String);

/// One header, and the rows under it.
pub struct Table {
    /// The text of the banner rows above it.
    pub meta: Vec<String>,
    pub headers: Vec<String>,
    /// Each with its number in the file, from 1.
    pub(super) rows: Vec<(u64, Vec<String>)>,
}

impl Sheet {
    pub fn decode(bytes: &[u8]) -> Result<Self, Fault> {
        let mut text = String::new();
        let mut decoded =
            DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        decoded.read_to_string(&mut text).map_err(|_| NOT_TEXT)?;
        Ok(Self(text))
    }

    /// The rows under the first row that has two filled cells and is no banner.
    pub fn table(&self) -> Result<Table, Fault> {
        self.tables(&[]).map(|mut tables| tables.swap_remove(0))
    }

    /// One table or more: a new one starts at every row that names all of `needed`.
    pub(super) fn tables(&self, needed: &[Column]) -> Result<Vec<Table>, Fault> {
        for delimiter in *b",;\t" {
            let tables = self.split(delimiter, needed)?;
            if !tables.is_empty() {
                return Ok(tables);
            }
        }
        Err(NO_HEADER.with("columns", needed))
    }

    fn split(&self, delimiter: u8, needed: &[Column]) -> Result<Vec<Table>, Fault> {
        // The parser lets a quote run to the end of the text, where it would swallow this line.
        const LAST_LINE: &str = "\n\0";
        let text = self.0.as_bytes().chain(LAST_LINE.as_bytes());
        let mut format = csv::ReaderBuilder::new();
        format.has_headers(false).flexible(true).delimiter(delimiter).trim(csv::Trim::All);
        let (mut tables, mut meta, mut size) = (Vec::<Table>::new(), Vec::new(), 0);
        for (number, record) in (1..).zip(format.from_reader(text).records()) {
            let record = record.map_err(|_| NOT_TEXT)?;
            if record.iter().any(|cell| cell.ends_with(LAST_LINE)) && !tables.is_empty() {
                return Err(OPEN_QUOTE.with("row", number));
            }
            let mut cells: Vec<_> = record.iter().map(|it| it.replace("\r\n", "\n")).collect();
            cells.truncate(cells.iter().rposition(|it| !it.is_empty()).map_or(0, |last| last + 1));
            if cells.is_empty() || cells == [LAST_LINE.trim()] {
                continue;
            }
            size += tables.last().map_or(0, |table| table.headers.len());
            if cells.len() > MOST_COLUMNS || size > MOST_CELLS {
                let fault = TOO_WIDE.with("max_columns", MOST_COLUMNS);
                return Err(fault.with("max_cells", MOST_CELLS));
            }
            let filled = || cells.iter().filter(|cell| !cell.is_empty());
            let banner = filled().next().is_some_and(|first| is_banner(first));
            // A row's own content may be a link, and may come first.
            let is_whole = |table: &Table| {
                let has = |column: &Column| !table.cell(&cells, column).is_empty();
                needed.iter().all(has) && (needed.is_empty() || filled().count() >= 2)
            };
            let is_row = !banner || tables.last().is_some_and(is_whole);
            let heads = match needed {
                [] => tables.is_empty() && filled().count() >= 2,
                _ => needed.iter().all(|column| find(&cells, column).is_some()),
            };
            match tables.last_mut() {
                _ if heads && !banner => {
                    let (meta, headers) = (std::mem::take(&mut meta), unique_names(cells));
                    tables.push(Table { meta, headers, rows: Vec::new() });
                }
                Some(table) if is_row => table.rows.push((number, cells)),
                _ => meta.extend(filled().cloned()),
            }
        }
        Ok(tables)
    }
}

impl Table {
    /// Every row, as values by name.
    pub fn records(&self) -> impl Iterator<Item = Values> {
        self.rows.iter().map(|(_, cells)| self.values(cells))
    }

    pub(super) fn values(&self, cells: &[String]) -> Values {
        let columns = 0..self.headers.len().max(cells.len());
        let name = |at: usize| self.headers.get(at).cloned().unwrap_or_else(|| unnamed(at));
        columns.map(|at| (name(at), cells.get(at).cloned().unwrap_or_default().into())).collect()
    }

    /// Empty where the table or the row lacks the column.
    pub(super) fn cell<'a>(&self, cells: &'a [String], column: Column) -> &'a str {
        find(&self.headers, column).and_then(|at| cells.get(at)).map_or("", String::as_str)
    }
}

/// Case, spaces and the width of brackets do not matter.
pub(super) fn find(headers: &[String], column: Column) -> Option<usize> {
    let plain = |character| match character {
        '（' => Some('('),
        '）' => Some(')'),
        ' ' | '_' => None,
        other => Some(char::to_ascii_lowercase(&other)),
    };
    column.iter().find_map(|name| {
        let same = |it: &String| it.chars().filter_map(plain).eq(name.chars().filter_map(plain));
        headers.iter().position(same)
    })
}

fn is_banner(first: &str) -> bool {
    first == "数据源" || ["http://", "https://", "数据源，"].iter().any(|it| first.starts_with(it))
}

pub(super) fn unnamed(column: usize) -> String {
    format!("column_{}", column + 1)
}

fn unique_names(cells: Vec<String>) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let name = |(at, cell): (usize, String)| {
        let base = if cell.is_empty() { unnamed(at) } else { cell };
        let numbered = (2..).map(|count| format!("{base}_{count}"));
        let mut names = std::iter::once(base.clone()).chain(numbered);
        names.find(|name| taken.insert(name.clone())).expect("the numbers never end")
    };
    cells.into_iter().enumerate().map(name).collect()
}
