//! A panel: boards of symbols as they stand now, stacked in one sheet.

use std::collections::{BTreeMap, BTreeSet};

use paperfloor_core::{Fault, Interval, Symbol, Time};
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Rejected, Sheet, Signal, Table, Universe, Values,
    events::{Row, SYMBOL, event_id, in_beijing},
    grid::{find, unnamed},
};

const SIGNAL_TYPE: &str = "anomaly_panel";

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PanelRow {
    pub raw_symbol: String,
    pub normalized_symbol: Symbol,
    pub row_index: u64,
    /// The board's name.
    pub section: String,
    pub source_values: Values,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Section {
    pub name: String,
    pub row_count: usize,
}

pub struct Panel {
    pub rows: Vec<PanelRow>,
    pub sections: Vec<Section>,
    pub rejected: Vec<Rejected>,
}

/// A board's name heads a column that its rows leave empty: of several, one that is called a board.
fn board_name(table: &Table) -> Option<&str> {
    let symbol = find(&table.headers, SYMBOL);
    let rows = || table.rows.iter().filter(|(_, row)| !table.cell(row, SYMBOL).is_empty());
    let is_empty = |at| rows().all(|(_, row)| row.get(at).is_none_or(String::is_empty));
    let headers = table.headers.iter().enumerate();
    let names =
        headers.filter(|&(at, name)| Some(at) != symbol && *name != unnamed(at) && is_empty(at));
    let is_a_board = |name: &str| name.contains('榜') || name.to_lowercase().contains("board");
    names.map(|(_, name)| name.as_str()).min_by_key(|name| !is_a_board(name))
}

pub fn panel(sheet: &Sheet, universe: Universe) -> Result<Panel, Fault> {
    let mut panel = Panel { rows: Vec::new(), sections: Vec::new(), rejected: Vec::new() };
    for table in sheet.tables(&[SYMBOL])?.chunks(1) {
        let (name, before) = (board_name(&table[0]).unwrap_or_default(), panel.rows.len());
        let read = |row: Row| {
            let mut values = row.table.values(row.cells);
            values.shift_remove(name);
            let added = [("榜单", name), ("榜单名", name), ("源行号", &row.index.to_string())];
            values.extend(added.map(|(column, value)| (column.into(), value.into())));
            Ok(PanelRow {
                raw_symbol: row.cell(SYMBOL).into(),
                normalized_symbol: row.symbol(universe)?,
                row_index: row.index,
                section: name.into(),
                source_values: values,
            })
        };
        for row in Row::all(table) {
            match row.and_then(read) {
                Ok(row) => panel.rows.push(row),
                Err(rejected) => panel.rejected.push(rejected),
            }
        }
        panel.sections.push(Section { name: name.into(), row_count: panel.rows.len() - before });
    }
    Ok(panel)
}

impl Panel {
    /// Each symbol's first row, across all boards.
    pub fn symbols(&self) -> impl Iterator<Item = &PanelRow> {
        let mut seen = BTreeSet::new();
        self.rows.iter().filter(move |row| seen.insert(&row.normalized_symbol))
    }

    /// Gives each signal its symbol's first row.
    pub fn attach_to(&self, signals: &mut [Signal]) {
        let rows: BTreeMap<_, _> = self.symbols().map(|it| (&it.normalized_symbol, it)).collect();
        for signal in signals {
            signal.related_anomaly_panel = rows.get(&signal.symbol).copied().cloned();
        }
    }

    /// One event for each symbol and UTC day. A panel's figures change all the time, so an id
    /// made of them would offer the same symbol again at every reading.
    pub fn events(&self, key: &str, now: Time) -> Vec<Signal> {
        let day = now.floor(Interval::DAY).to_string();
        let event = |row: &PanelRow| Signal {
            event_id: event_id(&[
                ("day", &day),
                ("normalized_symbol", row.normalized_symbol.as_str()),
                ("source_dataset_key", key),
            ]),
            row_index: row.row_index,
            time: now,
            source_time_bj: in_beijing(now),
            symbol: row.normalized_symbol.clone(),
            raw_symbol: row.raw_symbol.clone(),
            period: String::new(),
            signal_type: SIGNAL_TYPE.into(),
            content: row.section.clone(),
            source_values: row.source_values.clone(),
            related_anomaly_panel: None,
        };
        self.symbols().map(event).collect()
    }
}
