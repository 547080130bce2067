//! The command line: one call, one reply, one exit status.

mod arguments;
mod builtin;
mod document;
mod grammar;
mod line;
mod mistakes;
mod options;
mod overview;
mod progress;
mod web;

use std::{ffi::OsString, process::ExitCode};

use clap::{ArgMatches, error::ErrorKind};
use paperfloor_api::{Caller, Control, Spec, Transport, commands, generate::example_line};
use paperfloor_core::{Fault, Kind};

use self::line::Line;
pub use self::{
    document::{parse_toml, read as read_document},
    options::Options,
};
use crate::{view, wire::Reply};

const USAGE_STATUS: u8 = 2;

pub fn run(argv: Vec<OsString>) -> ExitCode {
    let line = Line::scan(argv);
    let builtin = builtin::find(&line.words);
    let name = line.spec.map(|spec| spec.name).or(builtin.map(|builtin| builtin.name));
    let mut grammar = match (line.spec, builtin) {
        (Some(spec), _) => grammar::only(spec, line.flags.clone()),
        (None, Some(builtin)) => builtin.added_to(grammar::root()),
        (None, None) => overview::in_sections(grammar::everything()),
    };
    let outcome = match grammar.try_get_matches_from_mut(&line.argv) {
        _ if let Err(fault) = mistakes::check_for_stray_secrets(&line) => Err(fault),
        Ok(matches) => {
            let matches = innermost(&matches);
            let options = Options::new(matches);
            match (line.spec, builtin) {
                (Some(spec), _) => call(spec, matches, &options).map(Some),
                (None, Some(builtin)) => (builtin.run)(matches, &options),
                (None, None) => Err(mistakes::no_such_command(&line)),
            }
        }
        Err(help) if !help.use_stderr() => {
            _ = help.print();
            // Left to clap, the example would be wrapped into lines that no shell could read.
            if let Some(spec) = line.spec.filter(|_| help.kind() == ErrorKind::DisplayHelp) {
                view::print(&format!("\nExample:\n  {}\n", example_line(spec)));
            }
            Ok(None)
        }
        Err(error) if error.kind() == ErrorKind::MissingSubcommand && !line.json => {
            let group = line.words.first().and_then(|group| grammar.find_subcommand(group));
            view::note(&group.unwrap_or(&grammar).clone().render_help().to_string());
            return ExitCode::from(USAGE_STATUS);
        }
        Err(error) => Err(mistakes::usage_fault(&error, &line)),
    };
    let reply = outcome.unwrap_or_else(|fault| Some(Reply::refused(name.unwrap_or(""), fault)));
    let Some(reply) = reply else { return ExitCode::SUCCESS };
    let shown = view::show(&reply, line.json);
    match reply.error {
        None if shown => ExitCode::SUCCESS,
        Some(Kind::Usage) => {
            if let Some(spec) = line.spec.filter(|_| !line.json) {
                view::note(&format!("example:\n  {}\n", example_line(spec)));
            }
            ExitCode::from(USAGE_STATUS)
        }
        _ => ExitCode::FAILURE,
    }
}

fn call(spec: &Spec, matches: &ArgMatches, options: &Options) -> Result<Reply, Fault> {
    let mut args = arguments::collect(spec, matches)?;
    // The default length of a curve, and of help, suits a model's context. A terminal has more room.
    if let Some(args) = args.as_object_mut().filter(|_| !options.json) {
        if spec.input_schema()["properties"].get("points").is_some() {
            args.entry("points").or_insert(view::PLOT_POINTS.into());
        }
        if spec.name == "help" {
            args.entry("limit").or_insert(commands().len().into());
        }
    }
    let client = options.client(Caller::Cli, Transport::Cli)?;
    let call = |control| client.call(spec.name, args, control);
    let watched = spec.slow && options.url.is_none();
    Ok(if watched { progress::watch(call) } else { call(Control::default()) })
}

fn innermost(matches: &ArgMatches) -> &ArgMatches {
    matches.subcommand().map_or(matches, |(_, inner)| innermost(inner))
}
