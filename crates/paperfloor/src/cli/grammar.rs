//! The command line's grammar, built from the registry.

use std::ffi::OsStr;

use clap::{
    Arg, ArgAction, Command, ValueHint,
    builder::{PossibleValue, StringValueParser, TypedValueParser},
    value_parser,
};
use paperfloor_api::{Spec, aliases, commands, generate::properties};
use serde_json::Value;

use super::builtin;

/// The id of a command's main argument when it is given without its flag.
pub const POSITIONAL: &str = "positional value";
pub const ARGS: &str = "args";

/// The options of every command, and whether each takes a value.
pub const SHARED_FLAGS: [(&str, bool); 9] = [
    (ARGS, true),
    ("home", true),
    ("journal", true),
    ("cluster", true),
    ("token", true),
    ("url", true),
    ("json", false),
    ("help", false),
    ("version", false),
];

const AFTER_HELP: &str = "Begin with `paperfloor demo`, then `paperfloor init`.";

/// Every command: for help, completions and mistakes. It derives every schema, so a call that
/// names its command uses [`only`].
pub fn everything() -> Command {
    let mut root = builtin::all_added_to(root());
    for spec in commands() {
        let words: Vec<&str> = spec.name.split(' ').collect();
        let summary = spec.summary().trim_end_matches('.').to_owned();
        root = graft(root, &words, leaf(spec, Vec::new()).about(summary));
    }
    let aliases: Vec<_> = aliases().iter().map(|alias| alias.name).collect();
    let root = root.after_help(format!("TradeCat's names: {}\n\n{AFTER_HELP}", aliases.join(", ")));
    root.mut_subcommands(|command| {
        let members: Vec<&str> = command.get_subcommands().map(Command::get_name).collect();
        let members = members.join(", ");
        if command.get_about().is_some() { command } else { command.about(members) }
    })
}

/// The grammar of one registry command. `typed` are the flags on the command line: those that
/// the schema lacks are passed on, for the registry to accept or refuse as on every interface.
pub fn only(spec: &Spec, typed: Vec<String>) -> Command {
    let words: Vec<&str> = spec.name.split(' ').collect();
    graft(root(), &words, leaf(spec, typed))
}

pub fn root() -> Command {
    let global = |name: &'static str| Arg::new(name).long(name).global(true).help_heading("Global");
    Command::new("paperfloor")
        .bin_name("paperfloor")
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .version(env!("CARGO_PKG_VERSION"))
        .after_help(AFTER_HELP)
        .max_term_width(120)
        .disable_help_subcommand(true)
        .disable_help_flag(true)
        .subcommand_required(true)
        .args([
            global("json").action(ArgAction::SetTrue).help("Print exactly one JSON envelope"),
            global("home")
                .env("PAPERFLOOR_HOME")
                .hide_env_values(true)
                .value_name("DIR")
                .value_hint(ValueHint::DirPath)
                .value_parser(value_parser!(std::ffi::OsString))
                .help("The folder that holds the data and the floors"),
            global("journal")
                .env("PAPERFLOOR_JOURNAL")
                .hide_env_values(true)
                .value_name("URL")
                .help("Keep a new home's journals in this PostgreSQL database"),
            global("cluster")
                .env("PAPERFLOOR_CLUSTER")
                .hide_env_values(true)
                .value_name("URL")
                .help("Run sweeps and arenas on the workers of this NATS server"),
            global("token")
                .env("PAPERFLOOR_TOKEN")
                .hide_env_values(true)
                .value_name("TOKEN")
                .help("Act in this token's seat"),
            global("url")
                .env("PAPERFLOOR_URL")
                .hide_env_values(true)
                .value_name("URL")
                .help("Send the command to a `paperfloor serve`"),
            // Clap's long form takes three lines for each flag, and says no more.
            global("help").short('h').action(ArgAction::HelpShort).help("Print help"),
        ])
}

pub fn graft(parent: Command, words: &[&str], leaf: Command) -> Command {
    let [group, rest @ ..] = words else { return parent };
    if rest.is_empty() {
        return parent.subcommand(leaf);
    }
    if parent.find_subcommand(group).is_some() {
        return parent.mut_subcommand(group, |group| graft(group, rest, leaf));
    }
    let group = Command::new(group.to_string()).subcommand_required(true);
    parent.subcommand(graft(group, rest, leaf))
}

fn leaf(spec: &Spec, typed: Vec<String>) -> Command {
    let name = spec.name.rsplit(' ').next().unwrap_or(spec.name);
    let mut command = Command::new(name.to_owned())
        .about(spec.description().to_string())
        .allow_negative_numbers(true)
        .args(flags(spec.input_schema(), ""));
    if let Some(main) = main_argument(spec) {
        let positional = Arg::new(POSITIONAL).value_name(main.to_uppercase());
        // A command's name is several words, and nobody remembers to quote it.
        let words = if matches!(main, "command" | "topic") { 1..=3 } else { 1..=1 };
        command = command.arg(positional.num_args(words).help(format!("Same as --{}", flag(main))));
    }
    for name in typed {
        if command.get_arguments().all(|known| known.get_id() != name.as_str()) {
            let passed_on = flag_for(&name, schema_at(spec.input_schema(), &name));
            command =
                command.arg(passed_on.num_args(0..=1).default_missing_value("true").hide(true));
        }
    }
    command.arg(
        Arg::new(ARGS)
            .long(ARGS)
            .value_name("JSON|@FILE|-")
            .help("Arguments as one JSON object; flags override it"),
    )
}

/// The argument that may be given without its flag.
pub fn main_argument(spec: &Spec) -> Option<&str> {
    let schema = spec.input_schema();
    let group = spec.name.split(' ').next().filter(|group| matches!(*group, "floor" | "trader"));
    let first_required = schema["required"][0].as_str();
    [
        Some("path"),
        // What a fork is made from, rather than its new name.
        first_required.filter(|name| *name == "from"),
        group,
        Some("strategy"),
        first_required,
        Some("input"),
        Some("symbol"),
        Some("topic"),
        Some("position_id"),
    ]
    .into_iter()
    .flatten()
    .find(|name| schema["properties"].get(name).is_some())
}

/// The schema of a dotted argument name such as `costs.taker_fee`; null if there is none.
pub fn schema_at<'a>(schema: &'a Value, name: &str) -> &'a Value {
    name.split('.').fold(schema, |object, key| {
        object["properties"].get(key).unwrap_or(&object["additionalProperties"])
    })
}

pub fn is_shared(name: &str) -> bool {
    SHARED_FLAGS.iter().any(|(shared, _)| *shared == name)
}

fn flag(name: &str) -> String {
    name.replace('_', "-")
}

/// A flag for each property, and one level of dotted flags for objects.
fn flags(object: &Value, prefix: &str) -> Vec<Arg> {
    let mut flags_so_far = Vec::new();
    for (key, schema, required) in properties(object) {
        if prefix.is_empty() && is_shared(key) {
            continue;
        }
        let mut help = schema["description"].as_str().unwrap_or_default().replace('\n', " ");
        if required && prefix.is_empty() {
            help = format!("{help} [required]").trim_start().into();
        }
        let name = format!("{prefix}{key}");
        let heading = (!prefix.is_empty()).then_some("Parts of an object");
        flags_so_far.push(flag_for(&name, schema).help(help).help_heading(heading));
        if prefix.is_empty() {
            flags_so_far.extend(flags(schema, &format!("{key}.")));
        }
    }
    flags_so_far
}

fn flag_for(name: &str, schema: &Value) -> Arg {
    let choices = schema.get("enum").unwrap_or(&schema["items"]["enum"]).as_array();
    let choices = choices.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned);
    let arg = Arg::new(name.to_owned())
        .long(flag(name))
        .alias(name.to_owned())
        .allow_negative_numbers(true)
        .value_parser(Suggested(choices.collect()));
    match schema["type"].as_str() {
        Some("boolean") => arg
            .value_name("BOOL")
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        Some("array") => arg.value_name("A,B").action(ArgAction::Append),
        Some("object") => arg.value_name("JSON|FILE").value_hint(ValueHint::FilePath),
        Some("integer" | "number") => arg.value_name("N"),
        _ if name == "path" => arg.value_name("PATH").value_hint(ValueHint::AnyPath),
        _ => arg.value_name("VALUE"),
    }
}

/// Offers choices to help and completions, and leaves checking them to the registry.
#[derive(Clone)]
struct Suggested(Vec<String>);

impl TypedValueParser for Suggested {
    type Value = String;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let choices = self.0.iter().map(PossibleValue::new);
        (!self.0.is_empty()).then(|| Box::new(choices) as _)
    }
}
