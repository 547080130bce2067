//! What to say of a command line that cannot be run, without repeating a secret that is in it.

use clap::error::{ContextKind, ErrorKind};
use paperfloor_api::{commands, is_secret};
use paperfloor_core::{Code, Fault, Problem, nearest};

use super::{
    builtin,
    grammar::{main_argument, schema_at},
    line::{Line, argument_name},
};

/// The options of every command that may be given a secret.
const FOR_SECRETS: [&str; 4] = ["journal", "cluster", "url", "token"];

const BAD_LINE: Problem = Code::USAGE
    .problem("The command line cannot be read.", "Add `--help` to see what the command takes.");
const SEVERAL_PATHS: Problem = Code::USAGE.problem(
    "This command takes one path.",
    "Quote a path that has spaces. For several files, name their folder or run it once for each.",
);
const NO_SUCH_COMMAND: Problem = Code::UNKNOWN_COMMAND
    .problem("There is no such command.", "`paperfloor --help` lists the commands.");
const STRAY_SECRET: Problem = Code::USAGE.problem(
    "A password or a token stands where the command takes none.",
    "A database goes after `--journal`, and a token after `--token`; or set their variables.",
);

/// As a path or a name, a secret would be echoed and journaled, so it gets no further than this.
pub fn check_for_stray_secrets(line: &Line) -> Result<(), Fault> {
    let takes_secrets = |flag: &str| {
        let name = argument_name(flag);
        FOR_SECRETS.contains(&name.as_str())
            || line.spec.is_some_and(|it| schema_at(it.input_schema(), &name)["writeOnly"] == true)
    };
    let words: Vec<_> = line.argv.iter().map(|word| word.to_string_lossy()).collect();
    for (position, pair) in (1..).zip(words.windows(2)) {
        let (flag, value) = match pair[1].strip_prefix("--").and_then(|it| it.split_once('=')) {
            Some((flag, value)) => (Some(flag), value),
            None => (pair[0].strip_prefix("--"), &*pair[1]),
        };
        if is_secret(value) && !flag.is_some_and(takes_secrets) {
            return Err(STRAY_SECRET.with("word", position));
        }
    }
    Ok(())
}

pub fn usage_fault(error: &clap::Error, line: &Line) -> Fault {
    let context = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let (argument, value) = (context(ContextKind::InvalidArg), context(ContextKind::InvalidValue));
    match error.kind() {
        ErrorKind::InvalidSubcommand | ErrorKind::MissingSubcommand => no_such_command(line),
        ErrorKind::UnknownArgument
            if !argument.starts_with('-') && line.spec.and_then(main_argument) == Some("path") =>
        {
            SEVERAL_PATHS.at("path")
        }
        _ => {
            let mut rendered = error.render().to_string();
            // A webhook's address or a bot's token is a secret with no telltale sign.
            for typed in [&argument, &value] {
                if !typed.starts_with('-') && typed.contains([':', '=']) {
                    rendered = rendered.replace(&format!("'{typed}'"), "'…'");
                }
            }
            let cause = rendered.split("\n\n").next().unwrap_or_default();
            let cause: Vec<&str> = cause.trim_start_matches("error:").split_whitespace().collect();
            let fault = BAD_LINE.with("cause", cause.join(" "));
            match argument.strip_prefix("--").and_then(|flag| flag.split([' ', '[', '=']).next()) {
                Some(flag) => fault.at(argument_name(flag)),
                None => fault,
            }
        }
    }
}

pub fn no_such_command(line: &Line) -> Fault {
    let typed = line.words[..line.words.len().min(2)].join(" ");
    let known = || commands().iter().map(|spec| spec.name).chain(builtin::names());
    let nearest = if typed.is_empty() { Some("help") } else { nearest(&typed, known()) };
    let fault = NO_SUCH_COMMAND.with("nearest", nearest).at("command");
    let group = format!("{} ", line.words.first().map_or("", String::as_str));
    let members: Vec<_> = known().filter(|name| name.starts_with(&group)).collect();
    if members.len() > 1 { fault.with("commands", members) } else { fault }
}
