//! A command's example as a shell line.

use serde_json::Value;

use crate::Spec;

const WIDTH: usize = 76;

pub fn example_line(spec: &Spec) -> String {
    let mut lines = vec![format!("paperfloor {}", spec.name)];
    for (name, value) in spec.example_args().as_object().into_iter().flatten() {
        let flag = format!("--{} {}", name.replace('_', "-"), quoted(value));
        match lines.last_mut() {
            Some(line) if line.len() + flag.len() < WIDTH => *line += &format!(" {flag}"),
            _ => lines.push(flag),
        }
    }
    lines.join(" \\\n    ")
}

/// Single quotes keep JSON readable, where a general quoting routine would escape every `"`.
fn quoted(value: &Value) -> String {
    let is_plain = |text: &str| {
        text.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_.:/".contains(letter))
    };
    let word = |item: &Value| item.as_str().filter(|text| is_plain(text)).map(String::from);
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    match items.iter().map(word).collect::<Option<Vec<_>>>() {
        Some(words) if !words.is_empty() => words.join(","),
        _ => {
            let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
            if is_plain(&text) { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
        }
    }
}
