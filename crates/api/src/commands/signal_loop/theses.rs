//! Where the loop gets a thesis: a watched folder, or the operator's own program.

use std::{
    fs::{self, File},
    io::{self, Seek, Write},
    path::Path,
    process::Command,
    time::Duration,
};

use paperfloor_core::{Code, Fault, Kind, Problem, Symbol};
use paperfloor_data::ContentHash;
use serde_json::{Value, json};

use super::instance::wait_for;
use crate::{
    Context,
    commands::alert::{TOKEN_VARIABLE, WEBHOOK_VARIABLE},
    documents::{NOT_A_DOCUMENT, parse_document, read_document},
};

const MOST_BYTES: u64 = 1 << 20;
const SECONDS_TO_START: u64 = 2;
/// Paperfloor's own secrets, and a server at which the program's token may not be known.
const WITHHELD: [&str; 4] =
    ["PAPERFLOOR_URL", "PAPERFLOOR_CLUSTER", TOKEN_VARIABLE, WEBHOOK_VARIABLE];

const NO_PROGRAM: Problem = Code::INVALID_ARGUMENT.problem(
    "The command is empty, or one of its quotes is not closed.",
    "Write it as in a shell, such as \"python3 agent.py\". No shell runs it.",
);
const NO_SYMBOL: Problem = NOT_A_DOCUMENT.code.problem(
    "A thesis that waits for a signal names no symbol.",
    "Give it a `symbol`, such as BTCUSDT.",
);
const PROGRAM_FAILED: Code = Code::new("thesis_command_failed", Kind::Refusal);
const NOT_STARTED: Problem = PROGRAM_FAILED.problem(
    "The thesis command could not be started.",
    "Check that its first word is a program that you may run. No shell runs it.",
);
const ENDED: Problem = PROGRAM_FAILED.problem(
    "The thesis command was ended: it took too long or printed over 1 MB, or the loop was stopped.",
    "Raise `thesis_timeout_seconds` if it needs longer.",
);
const NO_THESIS: Problem = PROGRAM_FAILED.problem(
    "The thesis command failed, or printed something other than one JSON object.",
    "It must print only a thesis and exit with 0. What it says of errors is in the loop's log.",
);

/// A thesis that somebody left for the loop.
pub struct Offer {
    /// Of its content, however the file is laid out.
    pub hash: String,
    pub symbol: Symbol,
    pub thesis: Value,
}

impl Offer {
    fn read(path: &Path) -> Result<Self, Fault> {
        let mut thesis = read_document(path)?;
        thesis.sort_all_objects();
        let symbol = thesis["symbol"].as_str().and_then(|symbol| symbol.parse().ok());
        let symbol = symbol.ok_or_else(|| NO_SYMBOL.with("path", path.to_string_lossy()))?;
        Ok(Self {
            hash: ContentHash::of(thesis.to_string().as_bytes()).to_string(),
            symbol,
            thesis,
        })
    }

    /// The one file that is named, or a folder's `.json` files of the last while, newest first.
    pub fn all(path: &Path, oldest: Duration) -> Vec<Result<Self, Fault>> {
        let Ok(folder) = fs::read_dir(path) else { return vec![Self::read(path)] };
        let with_age = |path: std::path::PathBuf| {
            let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
            let hidden = path.file_name()?.as_encoded_bytes().starts_with(b".");
            let is_json = path.extension()?.eq_ignore_ascii_case("json");
            (is_json && !hidden && age <= oldest).then_some((age, path))
        };
        let mut files: Vec<_> = folder.flatten().filter_map(|it| with_age(it.path())).collect();
        files.sort();
        files.iter().map(|(_, path)| Self::read(path)).collect()
    }
}

pub struct Program {
    words: Vec<String>,
    pub timeout: Duration,
}

impl Program {
    pub fn new(line: &str, timeout: Duration) -> Result<Self, Fault> {
        let words = shlex::split(line).filter(|words| !words.is_empty());
        Ok(Self { words: words.ok_or_else(|| NO_PROGRAM.at("thesis_command"))?, timeout })
    }

    /// Runs it with a token for `seat`, which lasts as long as it does. The sheet's text reaches
    /// it on standard input alone, so none can become an argument.
    pub fn ask(
        &self,
        context: &Context,
        mut seat: Value,
        input: &Value,
        must_end: impl Fn() -> bool,
    ) -> Result<Value, Fault> {
        let call = |command, args| context.service.call_inner(command, args, &Default::default());
        // Were the loop killed meanwhile, nobody would revoke it.
        seat["valid_seconds"] = (self.timeout.as_secs() + SECONDS_TO_START).into();
        let granted = call("token create", seat)?["data"].take();
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).envs(context.home.variables());
        command.env("PAPERFLOOR_TOKEN", granted["token"].as_str().unwrap_or_default());
        WITHHELD.iter().for_each(|name| _ = command.env_remove(name));
        let printed = self.run(command, input, must_end);
        call("token revoke", json!({"token_id": granted["token_id"]}))?;
        parse_document(printed.map_err(|_| NOT_STARTED)??).map_err(|_| NO_THESIS.into())
    }

    /// Files stand in for pipes, so a program that reads nothing, or never stops, blocks nobody.
    fn run(
        &self,
        mut command: Command,
        input: &Value,
        must_end: impl Fn() -> bool,
    ) -> io::Result<Result<File, Problem>> {
        let (mut given, mut printed) = (tempfile::tempfile()?, tempfile::tempfile()?);
        given.write_all(format!("{input}\n").as_bytes())?;
        given.rewind()?;
        let mut child = command.stdin(given).stdout(printed.try_clone()?).spawn()?;
        let too_long = || printed.metadata().is_ok_and(|file| file.len() > MOST_BYTES);
        let mut ended = || too_long() || must_end() || !matches!(child.try_wait(), Ok(None));
        wait_for(self.timeout, || Ok(ended().then_some(()))).ok();
        let by_itself = child.try_wait()?.is_some() && !too_long();
        child.kill()?;
        let status = child.wait()?;
        printed.rewind()?;
        Ok(match (by_itself, status.success()) {
            (true, true) => Ok(printed),
            (true, false) => Err(NO_THESIS),
            (false, _) => Err(ENDED),
        })
    }
}
