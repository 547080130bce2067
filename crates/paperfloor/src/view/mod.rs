//! Shows an envelope: as JSON for programs, or as text and tables for people.

mod layout;
mod plot;
mod table;

use std::io::{self, ErrorKind, IsTerminal, Write};

use serde_json::Value;

pub use self::layout::{Layout, cell, printable};
pub use self::plot::{PLOT_POINTS, number};
use crate::wire::Reply;

/// Whether the reply got out. A reader that has stopped reading, as `head` does, is no failure.
pub fn show(reply: &Reply, json: bool) -> bool {
    if json {
        // The escapes are JSON's own, so the document stays the same.
        let line = if io::stdout().is_terminal() { &printable(&reply.json) } else { &reply.json };
        return print(&format!("{line}\n"));
    }
    let text = render(&reply.envelope(), Layout::for_terminal());
    if reply.error.is_some() {
        note(&text);
        return true;
    }
    print(&text)
}

pub fn print(text: &str) -> bool {
    let mut out = io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            note(&format!("error: the reply could not be written: {error}\n"));
            false
        }
        _ => true,
    }
}

/// Writes to standard error, where a failure has nowhere left to be reported.
pub fn note(text: &str) {
    _ = io::stderr().write_all(text.as_bytes());
}

pub fn render(envelope: &Value, mut layout: Layout) -> String {
    if let Some(error) = envelope.get("error") {
        layout.line(&format!("error: {} [{}]", cell(&error["message"]), cell(&error["code"])));
        let mut details = serde_json::Map::new();
        details.extend(error.get("field_path").map(|field| ("field".into(), field.clone())));
        details.extend(error["details"].as_object().cloned().unwrap_or_default());
        layout.indented(&details.into());
        layout.line(&format!("hint: {}", cell(&error["hint"])));
    } else {
        layout.value(&envelope["data"]);
    }
    if let Some(manifest) = envelope.get("manifest") {
        layout.section("manifest", manifest);
    }
    let mut notes = Vec::new();
    for family in ["quality", "restrictions"] {
        for item in envelope[family].as_array().into_iter().flatten() {
            notes.push(format!("note: {}", layout::sentence(item)));
        }
    }
    if let Some(cursor) = envelope["page"].get("next_cursor").filter(|cursor| !cursor.is_null()) {
        notes.push(format!("More rows remain: add --cursor '{}'", cell(cursor)));
    }
    if !notes.is_empty() {
        layout.gap();
    }
    notes.iter().for_each(|note| layout.line(note));
    layout.finish()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn words(envelope: Value) -> Vec<String> {
        let text = render(&envelope, Layout::new(Some(80)));
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    #[test]
    fn bars_get_headers_notes_and_a_way_to_the_next_page() {
        let lines = words(json!({
            "data": {"bars": [["2025-01-01T00:00:00Z", "1", "4", "0.5", "2", "9"]]},
            "quality": [{"code": "gap", "message": "Bars are missing."}],
            "page": {"next_cursor": "c9"},
        }));
        for expected in [
            "time open high low close volume",
            "2025-01-01T00:00:00Z 1 4 0.5 2 9",
            "note: Bars are missing.",
            "More rows remain: add --cursor 'c9'",
        ] {
            assert!(lines.iter().any(|line| line == expected), "{expected}: {lines:#?}");
        }
    }

    #[test]
    fn shares_are_shown_as_percentages() {
        let rows = json!([{"win_rate": 0.5, "sharpe": 0.5}, {"win_rate": 0, "sharpe": 2}]);
        let data = json!({"total_return": -0.0645, "max_drawdown": 0.000075, "rows": rows});
        let lines = words(json!({"data": data}));
        for expected in ["total_return -6.45%", "max_drawdown 0.0075%", "50.00% 0.5", "0.00% 2"] {
            assert!(lines.iter().any(|line| line == expected), "{expected}: {lines:#?}");
        }
    }

    #[test]
    fn no_control_character_reaches_the_terminal() {
        let text = "a\u{1b}[2J\u{9b}1m\r\u{7}\u{202e}b\nc";
        let data =
            json!({text: text, "rows": [{text: text}], "list": [text], "inner": {text: text}});
        let error = json!({"message": text, "code": text, "hint": text, "details": data});
        for envelope in [json!({"data": data, "quality": [text]}), json!({"error": error})] {
            let shown = render(&envelope, Layout::new(None));
            assert!(shown.contains("a\\u001b[2J"), "{shown}");
            assert!(!shown.contains(['\u{1b}', '\u{9b}', '\r', '\u{7}', '\u{202e}']), "{shown:?}");
        }
    }

    #[test]
    fn rows_too_wide_for_the_terminal_lose_no_column() {
        let row: serde_json::Map<_, _> =
            (0..12).map(|column| (format!("column_{column}"), json!("12345.678"))).collect();
        assert!(words(json!({"data": {"rows": [row]}})).contains(&"column_11 12345.678".into()));
        // Beside the row's number, 78 characters hold seven columns of eleven.
        let lines = words(json!({"data": {"rows": [row, row]}}));
        assert!(lines.contains(&"# column_7 column_8 column_9 column_10 column_11".into()));
        assert_eq!(lines.concat().matches("12345.678").count(), 24);
    }
}
