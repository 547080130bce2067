//! Rows of text as tables that fit the terminal.

use std::iter::once;

use comfy_table::{
    CellAlignment, ColumnConstraint, ContentArrangement, LineStyle, Table, TableStyle,
};

/// Words that run longer than this are prose. Only a column of prose is ever wrapped.
pub const LONGEST_LABEL: usize = 30;
const NARROWEST_PROSE: usize = 20;
const GAP: usize = 2;
const STYLE: TableStyle = TableStyle::new().header_separator(LineStyle::none().fill('─'));

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub cells: Vec<String>,
}

impl Column {
    fn is_prose(&self) -> bool {
        self.cells.iter().any(|cell| cell.len() > LONGEST_LABEL && cell.contains(' '))
    }

    fn is_numeric(&self) -> bool {
        let is_number = |cell: &str| cell.trim_end_matches('%').parse::<f64>().is_ok();
        self.cells.iter().all(|cell| cell.is_empty() || is_number(cell))
    }

    fn least_width(&self) -> usize {
        let widest = once(&self.name).chain(&self.cells).map(|text| text.chars().count()).max();
        GAP + if self.is_prose() { NARROWEST_PROSE } else { widest.unwrap_or(0) }
    }
}

pub fn fits(columns: &[Column], room: Option<usize>) -> bool {
    room.is_none_or(|room| columns.iter().map(Column::least_width).sum::<usize>() <= room + GAP)
}

/// One table where the columns fit. Otherwise several, one below the other, whose rows are
/// numbered alike.
pub fn draw(columns: Vec<Column>, room: Option<usize>) -> Vec<Table> {
    if fits(&columns, room) {
        return vec![table(&columns, room)];
    }
    let cells = (1..=columns[0].cells.len()).map(|row| row.to_string()).collect();
    let numbers = Column { name: "#".into(), cells };
    let (mut tables, mut band) = (Vec::new(), vec![numbers]);
    for column in columns {
        band.push(column);
        let last = band.len() - 1;
        if last > 1 && !fits(&band, room) {
            tables.push(table(&band[..last], room));
            band.drain(1..last);
        }
    }
    tables.push(table(&band, room));
    tables
}

fn table(columns: &[Column], room: Option<usize>) -> Table {
    let mut table = Table::new();
    let rows = columns.first().map_or(0, |column| column.cells.len());
    table.force_no_tty().load_style(STYLE);
    table.add_rows((0..rows).map(|row| columns.iter().map(move |column| &column.cells[row])));
    if columns.iter().any(|column| !column.name.is_empty()) {
        table.set_header(columns.iter().map(|column| &column.name));
    }
    if let Some(room) = room {
        table.set_content_arrangement(ContentArrangement::Dynamic).set_width(room as u16);
    }
    for (drawn, column) in table.column_iter_mut().zip(columns) {
        drawn.set_padding((if drawn.index == 0 { 0 } else { GAP as u16 }, 0));
        if !column.is_prose() {
            drawn.set_constraint(ColumnConstraint::ContentWidth);
        }
        if column.is_numeric() {
            drawn.set_cell_alignment(CellAlignment::Right);
        }
    }
    table
}
