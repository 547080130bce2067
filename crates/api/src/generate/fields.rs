//! A schema as a flat list of fields, for people to read.

use serde::Serialize;
use serde_json::Value;

use super::properties;

#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Field {
    /// Inner fields are dotted, and `[]` marks the items of a list.
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub required: bool,
    pub description: String,
}

/// The fields of an object's schema. For an envelope's, the fields of its `data`.
pub fn fields(schema: &Value) -> Vec<Field> {
    let is_envelope = schema["properties"].get("safety").is_some();
    let mut found = Vec::new();
    collect(if is_envelope { &schema["properties"]["data"] } else { schema }, "", &mut found);
    found
}

fn collect(object: &Value, prefix: &str, found: &mut Vec<Field>) {
    for (key, schema, required) in properties(without_null(object)) {
        let name = format!("{prefix}{key}");
        let description = schema["description"].as_str().unwrap_or_default();
        found.push(Field {
            name: name.clone(),
            kind: kind(schema),
            required,
            description: description.split_whitespace().collect::<Vec<_>>().join(" "),
        });
        collect(schema, &format!("{name}."), found);
        collect(&without_null(schema)["items"], &format!("{name}[]."), found);
    }
}

/// The schema inside "this, or null".
fn without_null(schema: &Value) -> &Value {
    match schema["anyOf"].as_array().map(Vec::as_slice) {
        Some([only, null]) if null["type"] == "null" => only,
        _ => schema,
    }
}

fn kind(schema: &Value) -> String {
    let schema = without_null(schema);
    let texts = |values: &Vec<Value>| -> Vec<String> {
        values
            .iter()
            .filter_map(Value::as_str)
            .filter(|name| *name != "null")
            .map(Into::into)
            .collect()
    };
    let mut choices = match (&schema["enum"], &schema["const"], &schema["oneOf"], &schema["type"]) {
        (Value::Array(values), ..) => texts(values),
        (_, Value::String(only), ..) => vec![only.clone()],
        (_, _, Value::Array(choices), _) => choices.iter().map(kind).collect(),
        (.., Value::Array(names)) => texts(names),
        (.., Value::String(name)) => vec![name.clone()],
        _ => vec!["any".into()],
    };
    choices.dedup();
    match &choices[..] {
        [only] if only == "array" => format!("list of {}", kind(&schema["items"])),
        _ => choices.join(", "),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn inner_objects_and_lists_are_spelled_out() {
        let side = json!({"oneOf": [{"const": "long"}, {"enum": ["short", "flat"]}]});
        let position =
            json!({"type": "object", "properties": {"side": side}, "required": ["side"]});
        let schema = json!({"properties": {
            "positions": {"type": ["array", "null"], "items": position, "description": "Open\nones."},
            "last": {"anyOf": [position, {"type": "null"}]},
        }});
        let found: Vec<_> = fields(&schema)
            .into_iter()
            .map(|field| {
                format!("{}|{}|{}|{}", field.name, field.kind, field.required, field.description)
            })
            .collect();
        let expected = [
            "positions|list of object|false|Open ones.",
            "positions[].side|long, short, flat|true|",
            "last|object|false|",
            "last.side|long, short, flat|true|",
        ];
        assert_eq!(found, expected);
    }
}
