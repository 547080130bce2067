//! The tools that a seat is offered. Every command can be called, listed or not; the list stays
//! short because a host sends all of it to the model on every turn.

use paperfloor_core::{Code, Fault, Problem};
use serde_json::{Map, Value, json};

use crate::{Risk, SeatKind, Spec, commands, generate};

const NO_COMMAND: Problem = Code::USAGE.problem(
    "`call` needs the name of a command.",
    "Send {\"command\": \"fill list\", \"args\": {}}. `help` lists the commands.",
);
const ARGUMENT_TWICE: Problem = Code::USAGE
    .problem("An argument is given both inside `args` and beside it.", "Keep the one in `args`.");
const ARGS_NOT_JSON: Problem = Code::USAGE
    .problem("`args` is not valid JSON.", "Send one JSON object, such as {\"limit\": 5}.");

/// The tool that runs any command by name.
pub const CALL: &str = "call";

/// What the other seats are offered beside a trader's tools, where they may call it.
const SUPERVISION: &[&str] = &[
    "init",
    "data import",
    "data fetch",
    "data list",
    "floor create",
    "floor list",
    "floor show",
    "floor halt",
    "floor resume",
    "trader add",
    "trader list",
    "trader status",
    "trader pause",
    "trader resume",
    "market symbols",
    "fill list",
    "trade list",
    "journal list",
    "journal verify",
    "journal replay",
    "backtest sweep",
    "strategy reference",
    "strategy start",
    "strategy stop",
];

pub struct Tool {
    pub name: String,
    pub description: String,
    pub input: Map<String, Value>,
    pub risk: Risk,
}

pub fn list(seat: SeatKind) -> Vec<Tool> {
    // Many hosts read the list only once, so a newcomer's has a trader's tools from the start.
    let offer_init = seat == SeatKind::Newcomer;
    let seat = if offer_init { SeatKind::Trader } else { seat };
    let bound = seat == SeatKind::Trader;
    let offered = |spec: &&Spec| {
        let listed = spec.tool || (!bound && SUPERVISION.contains(&spec.name));
        (listed && spec.seats.contains(&seat)) || (offer_init && spec.name == "init")
    };
    let mut tools: Vec<Tool> =
        commands().iter().filter(offered).map(|spec| tool(spec, bound)).collect();
    tools.push(call_tool(seat));
    tools
}

fn tool(spec: &Spec, bound: bool) -> Tool {
    let (source, example) = (spec.input_schema(), spec.example_args());
    let mut properties = Map::new();
    for (name, schema, required) in generate::properties(source) {
        // These are still accepted. A trader's seat fixes the first two, and a read needs no key.
        let needless = (bound && matches!(name, "floor" | "trader"))
            || (name == "request_id" && !spec.changes);
        if needless {
            continue;
        }
        let mut outline = outline(schema);
        // Nothing else need have told the model how a symbol or an id is spelled.
        let is_unexplained = ["description", "enum"].iter().all(|key| outline.get(key).is_none());
        if let Some(sample) = example[name].as_str().filter(|_| required && is_unexplained) {
            outline["description"] = format!("Such as {sample}.").into();
        }
        properties.insert(name.into(), outline);
    }
    let mut input = Map::from_iter([
        ("type".into(), "object".into()),
        ("properties".into(), properties.into()),
    ]);
    input.extend(source.get("required").map(|names| ("required".into(), names.clone())));
    let (name, description) = (spec.name.replace(' ', "_"), first_paragraph(spec.description()));
    Tool { name, description, input, risk: spec.risk }
}

/// A property without its inner structure, which `describe` gives on demand.
fn outline(schema: &Value) -> Value {
    let mut kept = Map::new();
    for (key, value) in schema.as_object().into_iter().flatten() {
        let value = match (key.as_str(), value) {
            ("type" | "enum", _) => value.clone(),
            ("items", _) => outline(value),
            ("description", Value::String(text)) => first_paragraph(text).into(),
            _ => continue,
        };
        kept.insert(key.clone(), value);
    }
    kept.into()
}

fn first_paragraph(text: &str) -> String {
    text.split("\n\n").next().unwrap_or(text).replace('\n', " ")
}

fn call_tool(seat: SeatKind) -> Tool {
    let input = json!({
        "type": "object",
        "properties": {
            "command": {"type": "string", "description": "A name from `help`, like `fill list`."},
            "args": {"type": "object", "description": "Its arguments, as `describe` gives them."},
        },
        "required": ["command"],
    });
    let Value::Object(input) = input else { unreachable!("the schema is an object") };
    // It is as risky as the riskiest command within the seat's reach.
    let reaches =
        |risk| commands().iter().any(|spec| spec.risk == risk && spec.seats.contains(&seat));
    let risk = [Risk::SecurityOrSupplyChain, Risk::PaperRuntimeWrite]
        .into_iter()
        .find(|&risk| reaches(risk));
    let description = "Run any command that `help` lists.".into();
    Tool { name: CALL.into(), description, input, risk: risk.unwrap_or(Risk::NetworkReadonly) }
}

/// Models also send `args` as JSON text, or put arguments beside it.
pub fn unwrap_call(mut fields: Map<String, Value>) -> Result<(String, Value), Fault> {
    let Some(Value::String(command)) = fields.shift_remove("command") else {
        return Err(NO_COMMAND.at("command"));
    };
    let mut args = match fields.shift_remove("args") {
        None | Some(Value::Null) => Map::new().into(),
        Some(Value::String(text)) if text.trim().is_empty() => Map::new().into(),
        Some(Value::String(text)) => serde_json::from_str(&text)
            .map_err(|error| ARGS_NOT_JSON.at("args").with("cause", error.to_string()))?,
        Some(args) => args,
    };
    if let Value::Object(args) = &mut args {
        for (name, value) in fields {
            if args.insert(name.clone(), value).is_some() {
                return Err(ARGUMENT_TWICE.at(name));
            }
        }
    }
    Ok((command, args))
}
