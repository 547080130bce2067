//! Finding out what can be called, and how.

use paperfloor_core::{Code, Fault};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Command, Context, Covered, Done, Reply, Risk, Scope, SeatKind, Spec, TimeSemantics,
    admission::unknown_command,
    commands, find,
    paging::{DEFAULT_PAGE_BYTES, take_page},
    schema::without_descriptions,
    seats,
};

const COMMON_ERRORS: [Code; 5] =
    [Code::USAGE, Code::UNAUTHORIZED, Code::FORBIDDEN, Code::LIMIT_EXCEEDED, Code::JOURNAL_CORRUPT];

/// List the commands that this seat may call. Start here, then use `describe`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Help {
    /// A command's first word, such as `order`, or words to search for. It adds summaries.
    topic: Option<String>,
    #[schemars(range(min = 1))]
    limit: Option<u32>,
    cursor: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Offered {
    seat: SeatKind,
    commands: Vec<Offer>,
}

#[derive(Serialize, JsonSchema)]
struct Offer {
    command: &'static str,
    risk: Risk,
    /// False where the command lacks a floor, or the trader is paused.
    ready: bool,
    /// Left out of a long list; `topic` or `limit` brings it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<&'static str>,
}

impl Command for Help {
    const NAME: &str = "help";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::EVERYONE;
    const SCOPE: Scope = Scope::FloorIfAny;
    const TOOL: bool = true;
    const WHILE_PAUSED: bool = true;
    type Output = Offered;

    fn run(self, context: &Context) -> Result<Done<Offered>, Fault> {
        let seat = context.seat().kind();
        let has_floor = !context.home.floor_names()?.is_empty();
        let paused = seat == SeatKind::Trader && context.view().is_err();
        let topic = self.topic.unwrap_or_default().trim().to_lowercase().replace('_', " ");
        let offer = |spec: &'static Spec| Offer {
            command: spec.name,
            risk: spec.risk,
            ready: (has_floor || spec.scope != Scope::Floor) && (!paused || spec.while_paused),
            summary: Some(spec.summary()),
        };
        let allowed = commands().iter().filter(|spec| spec.seats.contains(&seat));
        let mut commands: Vec<_> =
            allowed.clone().filter(|spec| spec.name.starts_with(&topic)).map(offer).collect();
        if commands.is_empty() {
            commands.extend(allowed.filter(|spec| mentions(spec, &topic)).map(offer));
        }
        if self.limit.is_none() && !fits_a_page(&commands) {
            commands.iter_mut().for_each(|offer| offer.summary = None);
        }
        let rest = (1..).zip(commands).skip(self.cursor.unwrap_or(0) as usize);
        let (commands, next) = take_page::<u32, _>(rest, self.limit);
        context.answer(Reply::new(Offered { seat, commands }).paged(next))
    }
}

fn mentions(spec: &Spec, words: &str) -> bool {
    let text = format!("{} {}", spec.name, spec.description()).to_lowercase();
    words.split_whitespace().all(|word| text.contains(word))
}

/// Show one command's arguments, reply, error codes and a working example.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Describe {
    /// Such as `order place`.
    command: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Description {
    command: &'static str,
    risk: Risk,
    seats: &'static [SeatKind],
    /// The payload's, which the envelope's `schema_name` repeats.
    family: &'static str,
    time_semantics: TimeSemantics,
    providers: &'static [Covered],
    /// The command to call in its place.
    replaced_by: Option<&'static str>,
    input_schema: Value,
    /// The schema of the envelope's `data`.
    output_schema: Value,
    errors: Vec<&'static str>,
    /// Arguments that work.
    example: Value,
}

impl Command for Describe {
    const NAME: &str = "describe";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::EVERYONE;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"command": "order place"}"#;
    const ERRORS: &[Code] = &[Code::UNKNOWN_COMMAND];
    const TOOL: bool = true;
    const WHILE_PAUSED: bool = true;
    type Output = Description;

    fn run(self, context: &Context) -> Result<Done<Description>, Fault> {
        let spec = find(&self.command).ok_or_else(|| unknown_command(&self.command))?;
        let mut errors: Vec<_> = error_codes(spec).map(|code| code.name).collect();
        errors.sort_unstable();
        errors.dedup();
        let mut description = Description {
            command: spec.name,
            risk: spec.risk,
            seats: spec.seats,
            family: spec.command().family(),
            time_semantics: spec.time,
            providers: spec.providers,
            replaced_by: spec.alias_of.map(|(command, _)| command.name),
            input_schema: spec.input_schema().clone(),
            output_schema: without_descriptions(spec.payload_schema()),
            errors,
            example: spec.example_args(),
        };
        if !fits_a_page(&description) {
            drop_nested_prose(&mut description.input_schema);
        }
        for depth in [2, 1] {
            if !fits_a_page(&description) {
                drop_shapes_below(depth, &mut description.output_schema);
            }
            if !fits_a_page(&description) {
                drop_shapes_below(depth, &mut description.input_schema);
            }
        }
        context.answer(Reply::new(description))
    }
}

/// Its own, and those that any such command may give.
pub fn error_codes(spec: &Spec) -> impl Iterator<Item = Code> {
    let pausable = spec.seats.contains(&SeatKind::Trader) && !spec.while_paused;
    let implied = [
        (Code::NOT_FOUND, spec.scope != Scope::Home),
        (Code::TRADER_PAUSED, pausable),
        (Code::REQUEST_ID_CONFLICT, spec.changes),
    ];
    let implied = implied.into_iter().filter(|(_, applies)| *applies).map(|(code, _)| code);
    spec.errors.iter().copied().chain(implied).chain(COMMON_ERRORS)
}

fn fits_a_page(payload: &impl Serialize) -> bool {
    serde_json::to_vec(payload).is_ok_and(|json| json.len() <= DEFAULT_PAGE_BYTES)
}

/// Objects that are nested deeper than this keep only their type.
fn drop_shapes_below(depth: usize, schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else { return };
    if let Some(items) = schema.get_mut("items") {
        drop_shapes_below(depth, items);
    }
    match (depth, schema.get_mut("properties").and_then(Value::as_object_mut)) {
        (_, None) => {}
        (0, _) => schema.retain(|key, _| key == "type" || key == "description"),
        (_, Some(fields)) => fields.values_mut().for_each(|it| drop_shapes_below(depth - 1, it)),
    }
}

/// Keeps what each argument is for, and only the shape of what is inside it.
fn drop_nested_prose(schema: &mut Value) {
    for argument in schema["properties"].as_object_mut().into_iter().flat_map(|it| it.values_mut())
    {
        let purpose = argument.get("description").cloned();
        *argument = without_descriptions(argument.take());
        if let Some(purpose) = purpose {
            argument["description"] = purpose;
        }
    }
}
