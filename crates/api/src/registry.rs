//! What a command declares, and the list of them all.

use std::sync::{LazyLock, OnceLock};

use paperfloor_core::{Code, Fault};
use paperfloor_floor::{Answer, SeatKind};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Alias, Context, Covered, Done, TimeSemantics, aliases, arguments, commands::all,
    envelope::Envelope, schema,
};

/// Who may call what.
pub mod seats {
    use paperfloor_floor::SeatKind::{self, *};

    pub const OPERATOR: &[SeatKind] = &[Operator];
    pub const TRADING: &[SeatKind] = &[Operator, Trader];
    /// For what would show a trader other traders, or data past its clock.
    pub const OVERSEERS: &[SeatKind] = &[Operator, Viewer, Bridge];
    pub const READERS: &[SeatKind] = &[Operator, Trader, Viewer, Bridge];
    pub const RESEARCHERS: &[SeatKind] = &[Operator, Trader, Bridge];
    pub const EVERYONE: &[SeatKind] = &[Operator, Trader, Viewer, Bridge, Newcomer];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    LocalReadonly,
    NetworkReadonly,
    PaperRuntimeWrite,
    SecurityOrSupplyChain,
}

impl Risk {
    pub const fn is_readonly(self) -> bool {
        matches!(self, Self::LocalReadonly | Self::NetworkReadonly)
    }
}

/// Which journal a command belongs to. Outside `Home`, it takes `floor` and `trader`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Home,
    Floor,
    /// The floor's where one is named or there is only one, and otherwise the home's.
    FloorIfAny,
}

/// A command is its arguments. The doc comments of the type and its fields are its help.
///
/// The arguments are journaled as they serialize, so a secret must be `skip_serializing`.
pub trait Command: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    /// Such as `market bars`.
    const NAME: &str;
    const RISK: Risk;
    const SEATS: &[SeatKind];
    const SCOPE: Scope = Scope::Floor;
    /// Arguments that work, as JSON. A test runs them.
    const EXAMPLE: &str = "{}";
    /// Codes beyond those that any command may give.
    const ERRORS: &[Code] = &[];
    /// Whether it changes state, so that it is synced to disk and its request id is a retry key.
    const CHANGES: bool = !Self::RISK.is_readonly();
    /// Whether it is among a trader's MCP tools.
    const TOOL: bool = false;
    /// Whether it may wait, fetch or compute for long.
    const SLOW: bool = false;
    /// Whether a paused trader may call it.
    const WHILE_PAUSED: bool = false;
    /// A field of the payload that is shown once, and never stored.
    const SECRET: Option<&str> = None;
    /// Its arguments of type `Submitted`: agents' documents, of which only a hash is journaled.
    const DOCUMENTS: &[&str] = &[];
    /// Other names for it, each with flags and defaults of its own.
    const ALIASES: &[Alias] = &[];
    const TIME: TimeSemantics = match Self::SCOPE {
        Scope::Home => TimeSemantics::WallClock,
        _ => TimeSemantics::FloorClock,
    };
    /// Whose outside data it gives.
    const PROVIDERS: &[Covered] = &[];

    type Output: Serialize + JsonSchema;

    /// Ends with one of the context's recording methods. A refusal before that is recorded too.
    fn run(self, context: &Context) -> Result<Done<Self::Output>, Fault>;
}

/// A command's declaration, without its types.
pub struct Spec {
    pub name: &'static str,
    pub risk: Risk,
    pub seats: &'static [SeatKind],
    pub scope: Scope,
    pub example: &'static str,
    pub errors: &'static [Code],
    pub changes: bool,
    pub tool: bool,
    pub slow: bool,
    pub while_paused: bool,
    pub time: TimeSemantics,
    pub providers: &'static [Covered],
    /// Where this is an alias: the command that it stands for, and how.
    pub alias_of: Option<(&'static Spec, &'static Alias)>,
    pub(crate) aliases: &'static [Alias],
    pub(crate) documents: &'static [&'static str],
    pub(crate) secret: Option<&'static str>,
    pub(crate) decode: fn(&Value, &mut Context) -> Result<Ready, Fault>,
    make_input: fn() -> Value,
    make_output: fn() -> Value,
    input: OnceLock<Input>,
}

struct Input {
    schema: Value,
    /// The arguments that the registry takes for itself.
    common: Vec<&'static str>,
}

impl Spec {
    pub(crate) fn of<C: Command>() -> Self {
        Self {
            name: C::NAME,
            risk: C::RISK,
            seats: C::SEATS,
            scope: C::SCOPE,
            example: C::EXAMPLE,
            errors: C::ERRORS,
            changes: C::CHANGES,
            tool: C::TOOL,
            slow: C::SLOW,
            while_paused: C::WHILE_PAUSED,
            time: C::TIME,
            providers: C::PROVIDERS,
            alias_of: None,
            aliases: C::ALIASES,
            documents: C::DOCUMENTS,
            secret: C::SECRET,
            decode: decode::<C>,
            make_input: schema::of_input::<C>,
            make_output: schema::of_output::<C::Output>,
            input: OnceLock::new(),
        }
    }

    pub(crate) fn under(&'static self, alias: &'static Alias) -> Self {
        let (name, alias_of) = (alias.name, Some((self, alias)));
        Self { name, alias_of, aliases: &[], input: OnceLock::new(), ..*self }
    }

    /// The first word of the name, which is also the payload's family.
    pub fn family(&self) -> &'static str {
        family_of(self.name)
    }

    pub fn description(&self) -> &str {
        self.input_schema()["description"].as_str().unwrap_or_default()
    }

    /// The description's first sentence.
    pub fn summary(&self) -> &str {
        let paragraph = self.description().lines().next().unwrap_or_default();
        paragraph.split_inclusive(". ").next().unwrap_or_default().trim_end()
    }

    pub fn example_args(&self) -> Value {
        serde_json::from_str(self.example).expect("a test runs every example")
    }

    pub fn input_schema(&self) -> &Value {
        &self.input().schema
    }

    /// Refuses arguments of the wrong names or shapes, without making the call.
    pub fn check(&self, args: &Value) -> Result<(), Fault> {
        arguments::conform(&mut args.clone(), self.input_schema())
    }

    /// The schema of `data`.
    pub fn payload_schema(&self) -> Value {
        (self.make_output)()
    }

    /// The schema of the whole envelope.
    pub fn output_schema(&self) -> Value {
        let mut envelope = schema::of_output::<Envelope<()>>();
        envelope["properties"]["data"] = self.payload_schema();
        envelope
    }

    pub(crate) fn takes_common(&self, argument: &str) -> bool {
        self.input().common.contains(&argument)
    }

    fn input(&self) -> &Input {
        self.input.get_or_init(|| {
            let mut schema = (self.make_input)();
            let on_a_floor = self.scope != Scope::Home;
            let request_id = match self.changes {
                true => "A retry key: the same id and arguments return the first reply.",
                false => "Repeated in the reply.",
            };
            let offered = [
                ("floor", on_a_floor, "Needed where there are several."),
                ("trader", on_a_floor, "Needed where there are several."),
                ("request_id", true, request_id),
            ];
            let mut common = Vec::new();
            for (name, applies, description) in offered {
                if applies && schema["properties"].get(name).is_none() {
                    schema["properties"][name] =
                        json!({"description": description, "type": "string"});
                    common.push(name);
                }
            }
            if let Some((command, alias)) = self.alias_of {
                alias.extend_schema(command, &mut schema);
            }
            schema["additionalProperties"] = false.into();
            Input { schema, common }
        })
    }
}

pub(crate) fn family_of(command: &str) -> &str {
    command.split(' ').next().unwrap_or(command)
}

/// A command with its arguments, which has only to be run.
pub(crate) type Ready = Box<dyn FnOnce(&Context) -> Result<Answer, Fault> + Send>;

fn decode<C: Command>(args: &Value, context: &mut Context) -> Result<Ready, Fault> {
    let command: C = arguments::decode_borrowed(args)?;
    context.accept(serde_json::to_value(&command).expect("arguments are plain data"))?;
    Ok(Box::new(|context| command.run(context).map(Done::into_answer)))
}

/// Every command, in the order in which they are listed.
pub fn commands() -> &'static [Spec] {
    static COMMANDS: LazyLock<Vec<Spec>> = LazyLock::new(all);
    &COMMANDS
}

/// Finds `market bars`, also as `market_bars`, or an alias such as `run-context`.
pub fn find(name: &str) -> Option<&'static Spec> {
    let (name, spaced) = (name.trim(), name.trim().replace('_', " "));
    let aliased = || aliases().iter().find(|spec| spec.name == name.replace('_', "-"));
    commands().iter().find(|spec| spec.name == spaced).or_else(aliased)
}
