//! Reading a JSON Schema.

use serde_json::Value;

/// Each one's name and schema, and whether it is required.
pub fn properties(schema: &Value) -> impl Iterator<Item = (&str, &Value, bool)> {
    let all = schema["properties"].as_object().into_iter().flatten();
    all.map(move |(key, property)| {
        (key.as_str(), property, listed(&schema["required"]).iter().any(|name| name == key))
    })
}

/// No items, where it is no list.
pub(super) fn listed(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}
