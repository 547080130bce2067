//! Every command's arguments and payload as TypeScript types, for the page.

use serde_json::Value;

use super::properties;
use crate::commands;

pub fn declarations() -> String {
    let mut envelope = commands()[0].output_schema();
    envelope["properties"].as_object_mut().map(|fields| fields.shift_remove("data"));
    let mut text = format!(
        "// Written by `paperfloor generate`. Do not edit.\n\n\
         export type EnvelopeFields = {};\n\nexport interface Commands {{\n",
        type_of(&envelope)
    );
    for spec in commands() {
        let (args, data) = (type_of(spec.input_schema()), type_of(&spec.payload_schema()));
        text += &format!("  {:?}: {{\n    args: {args};\n    data: {data};\n  }};\n", spec.name);
    }
    text + "}\n"
}

fn type_of(schema: &Value) -> String {
    let constant = schema.get("const").map(std::slice::from_ref);
    if let Some(values) = constant.or(schema["enum"].as_array().map(Vec::as_slice)) {
        return joined(values.iter().map(Value::to_string), " | ");
    }
    let own = match &schema["type"] {
        Value::String(name) => Some(plain(name, schema)),
        Value::Array(names) => {
            Some(joined(names.iter().flat_map(Value::as_str).map(|it| plain(it, schema)), " | "))
        }
        _ => None,
    };
    let combined = [("anyOf", " | "), ("oneOf", " | "), ("allOf", " & ")].map(|(key, operator)| {
        schema[key].as_array().map(|parts| joined(parts.iter().map(type_of), operator))
    });
    joined(own.into_iter().chain(combined.into_iter().flatten()), " & ")
}

fn joined(parts: impl Iterator<Item = String>, operator: &str) -> String {
    match &parts.collect::<Vec<_>>()[..] {
        [] => "unknown".into(),
        [only] => only.clone(),
        several => format!("({})", several.join(operator)),
    }
}

fn plain(name: &str, schema: &Value) -> String {
    match (name, schema["prefixItems"].as_array()) {
        ("integer", _) => "number".into(),
        ("array", Some(items)) => {
            format!("[{}]", items.iter().map(type_of).collect::<Vec<_>>().join(", "))
        }
        ("array", None) => format!("{}[]", type_of(&schema["items"])),
        ("object", _) => object(schema),
        _ => name.into(),
    }
}

fn object(schema: &Value) -> String {
    if schema.get("properties").is_none() {
        return format!("Record<string, {}>", type_of(&schema["additionalProperties"]));
    }
    let field = |(name, field, required): (&str, &Value, bool)| {
        format!("{name:?}{}: {}", if required { "" } else { "?" }, type_of(field))
    };
    format!("{{ {} }}", properties(schema).map(field).collect::<Vec<_>>().join("; "))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn schemas_become_the_types_that_they_mean() {
        let side = json!({"type": "string", "enum": ["buy", "sell"]});
        let cases = [
            (json!({"type": ["integer", "null"]}), "(number | null)"),
            (json!({"type": "array", "items": side}), r#"("buy" | "sell")[]"#),
            (
                json!({"type": "array", "prefixItems": [{"type": "string"}, true]}),
                "[string, unknown]",
            ),
            (json!({"anyOf": [{"const": 1}, {"type": "null"}]}), "(1 | null)"),
            (json!({"type": "object"}), "Record<string, unknown>"),
            (
                json!({"type": "object", "required": ["a"],
                    "properties": {"a": {"type": "boolean"}, "b": {"type": "number"}}}),
                r#"{ "a": boolean; "b"?: number }"#,
            ),
        ];
        for (schema, expected) in cases {
            assert_eq!(type_of(&schema), expected);
        }
    }
}
