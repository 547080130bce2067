//! Sheets of events, one a row, each with an id that no change elsewhere in the sheet can move.

use std::collections::BTreeSet;

use jiff::{Timestamp, tz::Offset};
use paperfloor_core::{Code, Fault, Interval, Problem, Symbol, Time};
use paperfloor_data::DateOrder;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{
    PanelRow, Sheet, Table, Values,
    dates::{Calendar, Undated},
    grid::{Column, find},
};

const BEIJING_HOURS: i8 = 8;
const MOST_ROW_BYTES: usize = 8_000;
const QUOTE: &str = "USDT";
const BAD_TIME: &str = "time_needs_year_month_day_and_clock";
const AMBIGUOUS_DATE: &str = "date_order_unknown";
const UNLISTED: &str = "not_in_tradable_usdt_perp_universe";

const NO_TIMES: Problem = Code::INVALID_ARGUMENT.problem(
    "No row of the sheet has a time with both a date and a clock.",
    "Write times such as 2026-05-18 17:40:48. In a spreadsheet, format the column as date and time.",
);
const NO_DATE_ORDER: Problem = Code::INVALID_ARGUMENT.problem(
    "The sheet's dates do not show whether the day or the month comes first.",
    "Set `date_order` to dmy or mdy, or write the dates as 2026-05-18.",
);
const NO_ROWS: Problem = Code::INVALID_ARGUMENT.problem(
    "No row of the sheet can be read.",
    "Mend it at `row`, and give each row a symbol such as BTC or BTCUSDT.",
);

const BEIJING_TIME: Column = &["时间(北京)", "时间", "source_time_bj"];
const TIME: Column =
    &["时间(北京)", "时间", "source_time_bj", "time", "time(utc)", "timestamp", "datetime"];
pub(super) const SYMBOL: Column = &["交易对", "合约代码", "币种符号", "symbol"];
const PERIOD: Column = &["周期", "period"];
const KIND: Column = &["类型", "signal_type", "type"];
const CONTENT: Column = &["内容", "content"];

/// The symbols that can be traded, where they are known.
pub type Universe<'a> = Option<&'a BTreeSet<Symbol>>;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Signal {
    pub event_id: String,
    /// The row's number in the file.
    pub row_index: u64,
    pub time: Time,
    /// The same time in Beijing.
    pub source_time_bj: String,
    pub symbol: Symbol,
    pub raw_symbol: String,
    pub period: String,
    pub signal_type: String,
    pub content: String,
    pub source_values: Values,
    /// The symbol's first row in the anomaly panel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub related_anomaly_panel: Option<PanelRow>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SheetEvent {
    pub event_id: String,
    pub row_index: u64,
    pub time: Time,
    pub source_time_bj: String,
    pub content: String,
}

/// A row that gives no event.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Rejected {
    pub row_index: u64,
    pub reason: &'static str,
    /// The start of the cell at fault.
    pub value: String,
}

pub struct Flow<E> {
    /// Newest first.
    pub events: Vec<E>,
    pub rejected: Vec<Rejected>,
    /// The rows that repeat an earlier one.
    pub duplicates: Vec<u64>,
}

pub(super) struct Row<'a> {
    pub table: &'a Table,
    pub index: u64,
    pub cells: &'a [String],
}

impl<'a> Row<'a> {
    pub fn all(tables: &'a [Table]) -> impl Iterator<Item = Result<Self, Rejected>> {
        let rows = tables.iter().flat_map(|table| {
            table.rows.iter().map(move |(index, cells)| Self { table, index: *index, cells })
        });
        rows.map(|row| match row.cells.iter().map(String::len).sum::<usize>() {
            ..=MOST_ROW_BYTES => Ok(row),
            _ => Err(row.rejected("row_too_long", "")),
        })
    }

    pub fn cell(&self, column: Column) -> &'a str {
        self.table.cell(self.cells, column)
    }

    fn rejected(&self, reason: &'static str, value: &str) -> Rejected {
        Rejected { row_index: self.index, reason, value: value.chars().take(40).collect() }
    }

    /// A bare `FORM` means `FORMUSDT`.
    pub fn symbol(&self, universe: Universe) -> Result<Symbol, Rejected> {
        let raw = self.cell(SYMBOL);
        let paired = |bare: Symbol| match bare.as_str().ends_with(QUOTE) {
            true => Ok(bare),
            false => format!("{bare}{QUOTE}").parse(),
        };
        match raw.parse().and_then(paired) {
            Ok(symbol) if universe.is_none_or(|all| all.contains(&symbol)) => Ok(symbol),
            Ok(_) => Err(self.rejected(UNLISTED, raw)),
            Err(_) => Err(self.rejected("unreadable_symbol", raw)),
        }
    }

    fn time(&self, calendar: Calendar) -> Result<Time, Rejected> {
        let beijing = find(&self.table.headers, BEIJING_TIME);
        let ahead = beijing.map(|_| Interval::HOUR.times(BEIJING_HOURS.into()));
        let text = self.cell(TIME);
        calendar.read(text, ahead).map_err(|undated| match undated {
            Undated::Unreadable => self.rejected(BAD_TIME, text),
            Undated::Ambiguous => self.rejected(AMBIGUOUS_DATE, text),
        })
    }
}

/// The sheets' own spelling, so that a copy saved in another spelling keeps its event ids.
pub(super) fn in_beijing(time: Time) -> String {
    let stamp = Timestamp::from_millisecond(time.millis()).unwrap_or_default();
    Offset::constant(BEIJING_HOURS).to_datetime(stamp).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// TradeCat's id: the hash of these fields as JSON, spaced the way Python spaces it.
pub(super) fn event_id(sorted_fields: &[(&str, &str)]) -> String {
    let pair = |(name, text): &(&str, &str)| format!("\"{name}\": {}", Value::from(*text));
    sha256(&format!("{{{}}}", sorted_fields.iter().map(pair).collect::<Vec<_>>().join(", ")))
}

fn collect<E>(
    tables: &[Table],
    order: Option<DateOrder>,
    read: impl Fn(&Row, Time) -> Result<E, Rejected>,
    identify: impl Fn(&E) -> (&String, Time, u64),
) -> Result<Flow<E>, Fault> {
    let mut flow = Flow { events: Vec::new(), rejected: Vec::new(), duplicates: Vec::new() };
    let mut ids = BTreeSet::new();
    let calendar = Calendar::of(order, Row::all(tables).flatten().map(|row| row.cell(TIME)));
    for row in Row::all(tables) {
        match row.and_then(|row| read(&row, row.time(calendar)?)) {
            Ok(event) if ids.insert(identify(&event).0.clone()) => flow.events.push(event),
            Ok(event) => flow.duplicates.push(identify(&event).2),
            Err(rejected) => flow.rejected.push(rejected),
        }
    }
    if flow.events.is_empty() && flow.rejected.iter().all(|row| row.reason != UNLISTED) {
        check_none_unread(&flow.rejected)?;
    }
    flow.events.sort_by_key(|event| std::cmp::Reverse(identify(event).1));
    Ok(flow)
}

/// A sheet of which no row can be read must not pass for one in which nothing is happening.
fn check_none_unread(rejected: &[Rejected]) -> Result<(), Fault> {
    let ambiguous = rejected.iter().find(|row| row.reason == AMBIGUOUS_DATE);
    let Some(row) = ambiguous.or(rejected.first()) else { return Ok(()) };
    let fault = match row.reason {
        AMBIGUOUS_DATE => NO_DATE_ORDER.at("date_order"),
        BAD_TIME => NO_TIMES.into(),
        reason => NO_ROWS.with("reason", reason),
    };
    Err(fault.with("row", row.row_index).with("value", &row.value))
}

/// The signals of a sheet, whose dataset's `key` is part of each id.
pub fn flow(
    sheet: &Sheet,
    key: &str,
    order: Option<DateOrder>,
    universe: Universe,
) -> Result<Flow<Signal>, Fault> {
    let read = |row: &Row, time| {
        let symbol = row.symbol(universe)?;
        let [period, signal_type, content] = [PERIOD, KIND, CONTENT].map(|it| row.cell(it));
        let source_time_bj = in_beijing(time);
        let event_id = event_id(&[
            ("content", content),
            ("normalized_symbol", symbol.as_str()),
            ("period", period),
            ("signal_type", signal_type),
            ("source_dataset_key", key),
            ("source_time_bj", &source_time_bj),
        ]);
        Ok(Signal {
            event_id,
            row_index: row.index,
            time,
            source_time_bj,
            symbol,
            raw_symbol: row.cell(SYMBOL).into(),
            period: period.into(),
            signal_type: signal_type.into(),
            content: content.into(),
            source_values: row.table.values(row.cells),
            related_anomaly_panel: None,
        })
    };
    collect(&sheet.tables(&[TIME, SYMBOL])?, order, read, |it| {
        (&it.event_id, it.time, it.row_index)
    })
}

pub fn sheet_events(sheet: &Sheet, order: Option<DateOrder>) -> Result<Flow<SheetEvent>, Fault> {
    let read = |row: &Row, time| {
        let content = row.cell(CONTENT).to_owned();
        let source_time_bj = in_beijing(time);
        let event_id = sha256(&format!("{source_time_bj}\n{content}"));
        Ok(SheetEvent { event_id, row_index: row.index, time, source_time_bj, content })
    };
    collect(&sheet.tables(&[TIME, CONTENT])?, order, read, |it| {
        (&it.event_id, it.time, it.row_index)
    })
}
