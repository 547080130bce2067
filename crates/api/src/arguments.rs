//! Arguments as callers really send them, brought to the shape that a command's schema states.

use paperfloor_core::{Code, Fault, Problem, nearest};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// For text whose schema states no limit of its own.
const MOST_CHARACTERS: u64 = 20_000;
const MOST_ECHOED_CHARACTERS: usize = 200;

const UNKNOWN: Problem = Code::USAGE.problem(
    "There is no such argument.",
    "Use the nearest known argument, or see `describe` for them all.",
);
const MISSING: Problem = Code::USAGE
    .problem("A required argument is missing.", "Add it. `describe` has a working example.");
const MALFORMED: Problem = Code::USAGE
    .problem("An argument's value cannot be read.", "Send it in the form that `expected` gives.");
const OUT_OF_RANGE: Problem =
    Code::USAGE.problem("An argument is too small or empty.", "Send at least the minimum.");
const TOO_LARGE: Problem = Code::LIMIT_EXCEEDED
    .problem("An argument is past its limit.", "Stay within the limit in `details`.");

/// Reads an operator's file as a command's arguments are read, with the same refusals.
pub fn read_document<T: DeserializeOwned + schemars::JsonSchema>(
    mut document: Value,
) -> Result<T, Fault> {
    conform(&mut document, &crate::schema::of_input::<T>())?;
    decode(document)
}

/// Drops nulls, reads quoted numbers, flags and comma lists, and refuses what the schema rules out.
pub(crate) fn conform(value: &mut Value, schema: &Value) -> Result<(), Fault> {
    let Some(kind) = schema["type"].as_str() else { return Ok(()) };
    if let Some(converted) = convert(value, kind) {
        *value = converted;
    }
    match (kind, value) {
        ("object", Value::Object(fields)) => conform_fields(fields, schema),
        ("array", Value::Array(items)) => {
            within(items.len() as f64, &schema["minItems"], &schema["maxItems"])?;
            let mut items = items.iter_mut().enumerate();
            items.try_for_each(|(index, item)| {
                conform(item, &schema["items"]).map_err(|fault| under(fault, format!("[{index}]")))
            })
        }
        ("string", Value::String(text)) => conform_text(text, schema),
        ("integer", Value::Number(number)) if number.is_i64() || number.is_u64() => {
            within(number.as_f64().unwrap_or_default(), &schema["minimum"], &schema["maximum"])
        }
        ("number", Value::Number(number)) if let Some(number) = number.as_f64() => {
            within(number, &schema["minimum"], &schema["maximum"])
        }
        ("boolean", Value::Bool(_)) => Ok(()),
        (kind, _) => Err(MALFORMED.with("expected", example_of(kind))),
    }
}

fn convert(value: &Value, kind: &str) -> Option<Value> {
    let json = |text: &str| serde_json::from_str::<Value>(text).ok();
    match (kind, value) {
        ("string", Value::Number(number)) => Some(number.as_str().into()),
        ("integer", Value::Number(_) | Value::String(_)) => {
            let text = value.as_str().or(value.as_number().map(|number| number.as_str()))?.trim();
            let whole = text.split_once('.').filter(|(_, zeros)| zeros.bytes().all(|b| b == b'0'));
            json(whole.map_or(text, |(whole, _)| whole))
        }
        ("number" | "object", Value::String(text)) => json(text),
        ("boolean", Value::String(text)) => json(&text.to_ascii_lowercase()),
        ("array", Value::String(text)) if text.trim_start().starts_with('[') => json(text),
        ("array", Value::String(text)) => {
            Some(text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect())
        }
        ("array", Value::Number(_)) => Some(Value::Array(vec![value.clone()])),
        _ => None,
    }
}

fn conform_fields(fields: &mut Map<String, Value>, schema: &Value) -> Result<(), Fault> {
    let (known, others) = (schema["properties"].as_object(), &schema["additionalProperties"]);
    for (name, value) in fields.iter_mut() {
        let field = known.and_then(|known| known.get(name)).unwrap_or(others);
        if *field == false {
            let meant = nearest(name, known.into_iter().flatten().map(|(name, _)| name.as_str()));
            return Err(UNKNOWN.at(shortened(name)).with("nearest", meant));
        }
        if !value.is_null() {
            conform(value, field).map_err(|fault| under(fault, shortened(name)))?;
        }
    }
    if let Some(known) = known {
        fields.retain(|name, value| !(value.is_null() && known.contains_key(name)));
    }
    let mut required = schema["required"].as_array().into_iter().flatten().flat_map(Value::as_str);
    let Some(name) = required.find(|name| !fields.contains_key(*name)) else { return Ok(()) };
    let field = &schema["properties"][name];
    let expected = ["enum", "description", "type"].iter().find_map(|key| field.get(key));
    Err(MISSING.at(name).with("expected", expected))
}

fn conform_text(text: &mut String, schema: &Value) -> Result<(), Fault> {
    let most = schema["maxLength"].as_u64().unwrap_or(MOST_CHARACTERS).into();
    within(text.chars().count() as f64, &schema["minLength"], &most)?;
    if let Some(allowed) = schema["enum"].as_array() {
        let typed = text.trim().replace('-', "_");
        let mut names = allowed.iter().flat_map(Value::as_str);
        let meant = names.find(|name| name.replace('-', "_").eq_ignore_ascii_case(&typed));
        *text = meant.ok_or_else(|| MALFORMED.with("expected", allowed))?.into();
    }
    Ok(())
}

fn within(size: f64, least: &Value, most: &Value) -> Result<(), Fault> {
    if least.as_f64().is_some_and(|least| size < least) {
        return Err(OUT_OF_RANGE.with("minimum", least));
    }
    if most.as_f64().is_some_and(|most| size > most) {
        return Err(TOO_LARGE.with("limit", most));
    }
    Ok(())
}

fn example_of(kind: &str) -> &'static str {
    match kind {
        "integer" => "a whole number, such as 25",
        "number" => "a number, such as 0.5",
        "boolean" => "true or false",
        "array" => "a list, such as [\"a\", \"b\"]",
        "object" => "a JSON object, such as {\"name\": \"value\"}",
        _ => "a string",
    }
}

fn under(fault: Fault, parent: String) -> Fault {
    match fault.field_path() {
        Some(index) if index.starts_with('[') => {
            let path = parent + index;
            fault.at(path)
        }
        _ => fault.within(&parent),
    }
}

/// A caller's text, cut to a length that is fit to repeat.
pub(crate) fn shortened(text: &str) -> String {
    text.chars().take(MOST_ECHOED_CHARACTERS).collect()
}

pub(crate) fn decode<T: DeserializeOwned>(value: Value) -> Result<T, Fault> {
    decode_borrowed(&value)
}

pub(crate) fn decode_borrowed<T: DeserializeOwned>(value: &Value) -> Result<T, Fault> {
    let failure = |rest: &Value| serde_path_to_error::deserialize::<_, T>(rest).err();
    serde_path_to_error::deserialize(value).map_err(|error| malformed(value, error, failure))
}

type Undecoded = serde_path_to_error::Error<serde_json::Error>;
type Retry = fn(&Value) -> Option<Undecoded>;

fn malformed(value: &Value, error: Undecoded, retry: Retry) -> Fault {
    let cause = error.inner().to_string();
    let field = match error.path().iter().next() {
        Some(_) => error.path().to_string(),
        None => flattened_culprit(value, &cause, retry).unwrap_or_default(),
    };
    let expected = cause.strip_prefix("expected ").unwrap_or(&cause);
    MALFORMED.at(shortened(&field)).with("expected", shortened(expected))
}

/// serde loses the path inside a flattened struct, so the fields are taken away in turn until the
/// error goes with one.
fn flattened_culprit(value: &Value, cause: &str, retry: Retry) -> Option<String> {
    let fields = value.as_object()?;
    let mut rest = value.clone();
    fields.keys().rev().find_map(|name| {
        let field = rest.as_object_mut()?.shift_remove(name)?;
        match retry(&rest).map(|error| error.inner().to_string()) {
            Some(other) if other == cause => None,
            Some(other) if other.starts_with("missing field") => {
                rest[name] = field;
                None
            }
            _ => Some(name.clone()),
        }
    })
}

/// Such text may hold a password.
pub(crate) fn is_url(text: &str) -> bool {
    text.contains("://") || text.contains("password=")
}

/// Leaves out what was not given and sorts the keys, so that equal calls have equal bytes.
pub(crate) fn canonical(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.sort_keys();
            fields.values_mut().for_each(canonical);
        }
        Value::Array(items) => items.iter_mut().for_each(canonical),
        _ => {}
    }
}
