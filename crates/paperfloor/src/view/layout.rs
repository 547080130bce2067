//! Lays any JSON value out as aligned fields and tables, knowing nothing of its command.

use comfy_table::Table;
use serde_json::{Map, Value};

use super::{
    plot,
    table::{self, Column, LONGEST_LABEL},
};

const BAR_COLUMNS: [&str; 6] = ["time", "open", "high", "low", "close", "volume"];
const PASTE: &str = "paste";
/// Programs get these as fractions, which people misread.
const SHARES: [&str; 4] = ["total_return", "max_drawdown", "win_rate", "exposure"];

pub struct Layout {
    text: String,
    indent: usize,
    /// `None` for a pipe or a file, where rows stay whole however long.
    width: Option<usize>,
}

impl Layout {
    pub fn new(width: Option<usize>) -> Self {
        Self { text: String::new(), indent: 0, width }
    }

    pub fn for_terminal() -> Self {
        Self::new(Table::new().width().map(usize::from).filter(|&width| width > 0))
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn line(&mut self, line: &str) {
        let line = format!("{:indent$}{}", "", printable(line), indent = self.indent);
        self.text += line.trim_end();
        self.text.push('\n');
    }

    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn value(&mut self, value: &Value) {
        match value {
            Value::Object(fields) => self.object(fields),
            Value::Array(items) if items.iter().all(Value::is_object) => self.records(items),
            Value::Array(rows) if rows.iter().all(Value::is_array) => self.grid(Vec::new(), rows),
            Value::Array(items) => items.iter().for_each(|item| self.line(&cell(item))),
            Value::String(text) => text.lines().for_each(|line| self.line(line)),
            other => self.line(&cell(other)),
        }
    }

    pub fn indented(&mut self, value: &Value) {
        self.indent += 2;
        self.value(value);
        self.indent -= 2;
    }

    pub fn section(&mut self, name: &str, value: &Value) {
        self.gap();
        self.line(name);
        self.indented(value);
    }

    fn object(&mut self, fields: &Map<String, Value>) {
        let columns: Vec<String> = match fields.get("columns") {
            Some(Value::Array(names)) if fields.values().any(is_grid) => {
                names.iter().map(cell).collect()
            }
            _ => Vec::new(),
        };
        let shown = fields
            .iter()
            .filter(|(name, value)| !value.is_null() && (columns.is_empty() || *name != "columns"));
        let (short, long): (Vec<_>, Vec<_>) =
            shown.partition(|(name, value)| is_short(name, value));
        let width = short.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
        for (name, value) in short {
            self.line(&format!("{name:width$}  {}", named_cell(name, value)));
        }
        for (name, value) in long {
            let rows = value.as_array().filter(|_| is_grid(value));
            let curve = rows.filter(|_| name == "equity_curve").and_then(|rows| plot::equity(rows));
            self.gap();
            match (curve, rows) {
                (Some(curve), _) => curve.lines().for_each(|line| self.line(line)),
                (None, Some(rows)) if !columns.is_empty() => self.grid(columns.clone(), rows),
                (None, Some(rows)) if name == "bars" => {
                    self.grid(BAR_COLUMNS.map(String::from).into(), rows)
                }
                _ if name == PASTE => self.value(value),
                _ if name.ends_with("_schema") => self.section(name, &schema_rows(value)),
                _ => self.section(name, value),
            }
        }
    }

    fn grid(&mut self, header: Vec<String>, rows: &[Value]) {
        let count = rows.iter().filter_map(Value::as_array).map(Vec::len).max().unwrap_or(0);
        let column = |index: usize| Column {
            name: header.get(index).cloned().unwrap_or_default(),
            cells: rows.iter().map(|row| cell(&row[index])).collect(),
        };
        self.tables((0..count).map(column).collect());
    }

    /// As a table, or each record downwards where it has structure or is alone and wide.
    fn records(&mut self, records: &[Value]) {
        let flat: Vec<Value> = records.iter().map(|record| flatten(record).into()).collect();
        let fields = flat.iter().filter_map(Value::as_object).flatten();
        let mut names: Vec<&String> = Vec::new();
        for (name, _) in fields.clone() {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let column = |name: &String| Column {
            name: printable(name),
            cells: flat.iter().map(|record| named_cell(name, &record[name])).collect(),
        };
        let columns: Vec<_> = names.into_iter().map(column).collect();
        let is_plain = fields.clone().all(|(name, value)| is_short(name, value));
        if is_plain && (records.len() > 1 || table::fits(&columns, self.room())) {
            return self.tables(columns);
        }
        for (index, record) in records.iter().enumerate() {
            if index > 0 {
                self.gap();
            }
            self.value(record);
        }
    }

    fn tables(&mut self, columns: Vec<Column>) {
        for (index, table) in table::draw(columns, self.room()).iter().enumerate() {
            if index > 0 {
                self.gap();
            }
            table.lines().for_each(|line| self.line(&line));
        }
    }

    fn room(&self) -> Option<usize> {
        self.width.map(|width| width.saturating_sub(self.indent))
    }
}

fn is_grid(value: &Value) -> bool {
    value.as_array().is_some_and(|rows| !rows.is_empty() && rows.iter().all(Value::is_array))
}

/// Whether a value goes beside its name. Text to paste stands alone, so that no table wraps it.
fn is_short(name: &str, value: &Value) -> bool {
    match value {
        Value::String(text) => name != PASTE && !text.contains('\n'),
        Value::Array(items) => items.iter().all(|item| match item {
            Value::String(text) => text.len() < LONGEST_LABEL,
            other => !other.is_array() && !other.is_object(),
        }),
        Value::Object(fields) => fields.is_empty(),
        _ => true,
    }
}

/// A record's fields, with those of its inner objects under dotted names.
fn flatten(record: &Value) -> Map<String, Value> {
    let mut flat = Map::new();
    for (name, value) in record.as_object().into_iter().flatten() {
        match value {
            Value::Null => {}
            Value::Object(fields) if fields.contains_key("mean_pct") => {
                flat.insert(format!("{name}_pct"), with_interval(value).into());
            }
            Value::Object(_) => flat.extend(
                flatten(value).into_iter().map(|(inner, value)| (format!("{name}.{inner}"), value)),
            ),
            _ => _ = flat.insert(name.clone(), value.clone()),
        }
    }
    flat
}

fn with_interval(estimate: &Value) -> String {
    match ["mean_pct", "low_pct", "high_pct"].map(|name| estimate[name].as_f64()) {
        [Some(mean), Some(low), Some(high)] => format!("{mean:+.2} [{low:+.2}, {high:+.2}]"),
        _ => cell(&estimate["mean_pct"]),
    }
}

/// A JSON Schema's fields as records.
fn schema_rows(schema: &Value) -> Value {
    paperfloor_api::generate::fields(schema)
        .iter()
        .filter_map(|field| serde_json::to_value(field).ok())
        .collect()
}

fn named_cell(name: &str, value: &Value) -> String {
    let is_share = name.rsplit('.').next().is_some_and(|last| SHARES.contains(&last));
    match value.as_f64().filter(|_| is_share).map(|share| share * 100.0) {
        Some(percent) if percent != 0.0 && percent.abs() < 0.1 => format!("{percent:.4}%"),
        Some(percent) => format!("{percent:.2}%"),
        None => cell(value),
    }
}

/// A value on one line.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => printable(text),
        Value::Array(items) if items.is_empty() => "none".into(),
        Value::Object(fields) if fields.is_empty() => "none".into(),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            let pair = |(name, value): (&String, _)| format!("{} {}", printable(name), cell(value));
            fields.iter().map(pair).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}

/// A note's message, then whatever else it holds but its code.
pub fn sentence(note: &Value) -> String {
    let Some(message) = note.get("message") else { return cell(note) };
    let mut rest = flatten(note);
    rest.retain(|name, _| name != "message" && name != "code");
    let rest: Map<_, _> = rest
        .into_iter()
        .map(|(name, value)| (name.trim_start_matches("details.").to_owned(), value))
        .collect();
    if rest.is_empty() {
        cell(message)
    } else {
        format!("{} ({})", cell(message), cell(&rest.into()))
    }
}

/// Text that a terminal shows and does not obey: controls, and the marks that reorder a line,
/// are written as JSON escapes.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            shown += &format!("\\u{:04x}", u32::from(letter));
        } else {
            shown.push(letter);
        }
    }
    shown
}
