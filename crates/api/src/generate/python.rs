//! The Python client's methods, and the types of their replies.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::schema::{listed, properties};
use crate::{Spec, commands};

const HEAD: &str = r#""""A method for each command. Written by `paperfloor generate`: do not edit."""

# fmt: off
# ruff: noqa: E501, UP013
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, TypedDict

from paperfloor._reply import Reply, Text
"#;
const CLASS: &str = "
class Commands:
    def _send(self, command: str, arguments: dict[str, Any]) -> Reply[Any]:
        raise NotImplementedError
";
/// An argument with such a name takes a trailing underscore.
const RESERVED: &str = "and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda locals nonlocal not or pass raise return self \
    try while with yield";

pub fn module() -> String {
    let mut types = Types::default();
    let methods: String = commands().iter().map(|spec| method(spec, &mut types)).collect();
    format!("{HEAD}\n{}\n{CLASS}{methods}", types.text)
}

fn method(spec: &Spec, types: &mut Types) -> String {
    let schema = spec.input_schema();
    let (mut parameters, mut explained) = (String::new(), String::new());
    for (key, property, required) in properties(schema) {
        let underscore = if RESERVED.split(' ').any(|word| word == key) { "_" } else { "" };
        let optional = if required { "" } else { " | None = None" };
        parameters += &format!("        {key}{underscore}: {}{optional},\n", input(property));
        // `floor`, `trader` and `request_id` are the same everywhere, and are explained once.
        if let Some(text) = property["description"].as_str().filter(|_| !spec.takes_common(key)) {
            explained += &format!("\n{key}{underscore}: {}", text.replace('\n', " "));
        }
    }
    let prose = format!("{}\n{explained}", spec.description());
    let prose = prose.replace('\\', r"\\").replace(r#"""""#, r#"\"\"\""#);
    let indent = |line: &str| format!("        {line}").trim_end().to_owned() + "\n";
    let prose: String = prose.trim().lines().map(indent).collect();
    format!(
        "\n    def {}(\n        self,\n        *,\n{parameters}    ) -> Reply[{}]:\n        \
         \"\"\"{}        \"\"\"\n        return self._send({:?}, locals())\n",
        spec.name.replace([' ', '-'], "_"),
        types.of(&spec.payload_schema(), &camel_case(spec.name)),
        prose.trim_start(),
        spec.name,
    )
}

fn input(schema: &Value) -> String {
    match schema["type"].as_str() {
        _ if schema["enum"].is_array() => literal(listed(&schema["enum"])),
        Some("string") => "Text".into(),
        Some("array") => format!("Sequence[{}]", input(&schema["items"])),
        Some("object") => "Mapping[str, Any]".into(),
        other => scalar(other).into(),
    }
}

fn scalar(kind: Option<&str>) -> &'static str {
    match kind {
        Some("string") => "str",
        Some("integer") => "int",
        Some("number") => "float",
        Some("boolean") => "bool",
        Some("null") => "None",
        _ => "Any",
    }
}

fn literal(values: &[Value]) -> String {
    let written = |value: &Value| match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        other => other.to_string(),
    };
    format!("Literal[{}]", values.iter().map(written).collect::<Vec<String>>().join(", "))
}

fn camel_case(words: &str) -> String {
    let words = words.split(|letter: char| !letter.is_ascii_alphanumeric());
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    words.filter(|word| !word.is_empty()).map(capital).collect()
}

/// The replies' `TypedDict`s. Objects of one shape share the first one's name.
#[derive(Default)]
struct Types {
    text: String,
    by_fields: BTreeMap<String, String>,
    names: BTreeSet<String>,
}

impl Types {
    fn of(&mut self, schema: &Value, name: &str) -> String {
        let choices = [listed(&schema["oneOf"]), listed(&schema["anyOf"])].concat();
        if let Some(only) = schema.get("const") {
            return literal(std::slice::from_ref(only));
        }
        if schema["enum"].is_array() {
            return literal(listed(&schema["enum"]));
        }
        if !choices.is_empty() {
            // Fields beside a choice belong to every alternative, which a TypedDict cannot say.
            if schema.get("properties").is_some() {
                return "dict[str, Any]".into();
            }
            let words: Option<Vec<_>> = choices.iter().map(|it| it.get("const").cloned()).collect();
            return match words {
                Some(words) => literal(&words),
                None => union(choices.iter().map(|choice| self.of(choice, name)).collect()),
            };
        }
        let kinds = match &schema["type"] {
            Value::Array(kinds) => kinds.clone(),
            kind => vec![kind.clone()],
        };
        union(kinds.iter().map(|kind| self.of_kind(kind.as_str(), schema, name)).collect())
    }

    fn of_kind(&mut self, kind: Option<&str>, schema: &Value, name: &str) -> String {
        match kind {
            Some("array") => format!("list[{}]", self.of(&schema["items"], name)),
            Some("object") if schema.get("properties").is_some() => self.object(schema, name),
            Some("object") => {
                format!("dict[str, {}]", self.of(&schema["additionalProperties"], name))
            }
            other => scalar(other).into(),
        }
    }

    fn object(&mut self, schema: &Value, name: &str) -> String {
        let mut fields = String::new();
        for (key, property, required) in properties(schema) {
            let kind = self.of(property, &format!("{name}{}", camel_case(key)));
            let kind = if required { kind } else { format!("NotRequired[{kind}]") };
            fields += &format!("    {}: {kind},\n", Value::from(key));
        }
        if let Some(known) = self.by_fields.get(&fields) {
            return known.clone();
        }
        let mut numbered = (2..).map(|number| format!("{name}{number}"));
        let mut name = name.to_owned();
        while !self.names.insert(name.clone()) {
            name = numbered.next().expect("numbers never run out");
        }
        self.text += &format!("{name} = TypedDict(\"{name}\", {{\n{fields}}})\n");
        self.by_fields.insert(fields, name.clone());
        name
    }
}

fn union(mut kinds: Vec<String>) -> String {
    let mut seen = BTreeSet::new();
    kinds.retain(|kind| seen.insert(kind.clone()));
    kinds.join(" | ")
}
