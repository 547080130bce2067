//! JSON Schemas in the plain form that every MCP host accepts: nothing by reference, and in an
//! input no union and one type for each property.

use schemars::{
    JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform,
};
use serde_json::{Map, Value, json};

pub(crate) fn of_input<T: JsonSchema>() -> Value {
    input(SchemaGenerator::into_root_schema_for::<T>)
}

pub(crate) fn of_output<T: JsonSchema>() -> Value {
    output(SchemaGenerator::into_root_schema_for::<T>)
}

type Root = fn(SchemaGenerator) -> Schema;

fn input(root: Root) -> Value {
    let settings = SchemaSettings::draft2020_12().with_transform(RecursiveTransform(simplify));
    let mut schema = generate(settings, root);
    schema["type"] = "object".into();
    if schema.get("properties").is_none() {
        schema["properties"] = json!({});
    }
    schema
}

fn output(root: Root) -> Value {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    generate(settings.with_transform(RecursiveTransform(close)), root)
}

fn generate(mut settings: SchemaSettings, root: Root) -> Value {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = root(settings.into_generator());
    schema.remove("title");
    schema.to_value()
}

fn simplify(schema: &mut Schema) {
    let Some(object) = schema.as_object_mut() else { return };
    // An optional argument is left out, so no type needs to admit null.
    if let Some(Value::Array(choices)) = object.get_mut("anyOf") {
        choices.retain(|choice| choice["type"] != "null");
        if let [Value::Object(only)] = &mut choices[..] {
            let only = std::mem::take(only);
            object.shift_remove("anyOf");
            only.into_iter().for_each(|(key, value)| _ = object.entry(key).or_insert(value));
        }
    }
    if let Some(Value::Array(types)) = object.get_mut("type") {
        types.retain(|name| name != "null");
        object["type"] = types[0].take();
    }
    if let Some(Value::Array(values)) = object.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    object.retain(|key, value| key != "format" && !(key == "default" && value.is_null()));
    list_documented_choices(object);
    unwrap_lines(object);
}

/// An enum whose variants have doc comments arrives as a union of constants.
fn list_documented_choices(object: &mut Map<String, Value>) {
    let Some(Value::Array(choices)) = object.get("oneOf") else { return };
    if choices.iter().all(|choice| choice["type"] == "string") {
        let values = |choice: &Value| match &choice["enum"] {
            Value::Array(values) => values.clone(),
            _ => vec![choice["const"].clone()],
        };
        let values: Vec<_> = choices.iter().flat_map(values).collect();
        object.shift_remove("oneOf");
        object.insert("type".into(), "string".into());
        object.insert("enum".into(), values.into());
    }
}

fn unwrap_lines(object: &mut Map<String, Value>) {
    if let Some(Value::String(text)) = object.get_mut("description") {
        let paragraphs: Vec<_> = text.split("\n\n").map(|lines| lines.replace('\n', " ")).collect();
        *text = paragraphs.join("\n\n");
    }
}

fn close(schema: &mut Schema) {
    let Some(object) = schema.as_object_mut() else { return };
    object.shift_remove("format");
    if object.contains_key("properties") {
        object.entry("additionalProperties").or_insert(false.into());
    }
    unwrap_lines(object);
}

/// The same schema without its prose.
pub(crate) fn without_descriptions(schema: Value) -> Value {
    let Ok(mut schema) = Schema::try_from(schema) else { return Value::Null };
    let mut strip = RecursiveTransform(|schema: &mut Schema| _ = schema.remove("description"));
    schemars::transform::Transform::transform(&mut strip, &mut schema);
    schema.to_value()
}
