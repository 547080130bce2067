//! `paperfloor scenario run`.

use std::{
    fs,
    path::{self, Path, PathBuf},
};

use paperfloor_api::{Control, Response};
use paperfloor_core::{Code, Fault, Kind, Problem, nearest};
use paperfloor_runner::{Outcome, SHIPPED, Substitute, Suite, junit};
use serde_json::{Value, json};

use crate::{
    cli::{Options, parse_toml},
    roster::{check_operator, environment, open_file, read_file, stop_on_signals},
    wire::{Reply, system_failed},
};

const COMMAND: &str = "scenario run";

const FAILED: Problem = Code::new("scenario_failed", Kind::Refusal).problem(
    "The entrant failed a scenario.",
    "Look into the run with `trade list` and `trade explain`, on its `home` and `floor`.",
);
const NO_SCENARIO: Problem = Code::NOT_FOUND.problem(
    "There is no scenario of this name, and no such file.",
    "Give a TOML file, a folder that holds some, or one of `shipped`.",
);
const NO_REPORT: Problem = Code::INVALID_ARGUMENT.problem(
    "The JUnit report cannot be written.",
    "Give a path in a folder that you may write to.",
);

/// With no scenario named, all the shipped ones.
pub fn run(
    named: &[&Path],
    entrant: Option<&Path>,
    report: Option<&Path>,
    options: &Options,
) -> Result<Option<Reply>, Fault> {
    let (service, control) = (options.service()?, Control::default());
    check_operator(&service, options)?;
    let shipped = SHIPPED.map(|(name, _)| Path::new(name));
    let named = if named.is_empty() { &shipped } else { named };
    let scenarios = named.iter().map(|it| find(it)).collect::<Result<Vec<_>, _>>()?;
    let substitute =
        entrant.map(|path| open_file(path, "entrant", &service, options)).transpose()?;
    let substitute = substitute
        .map(|(path, entry)| Substitute { entry, folder: path.parent().unwrap_or(&path).into() });
    let write = |xml: String| {
        let written = report.map_or(Ok(()), |path| fs::write(path, xml));
        written.map_err(|error| NO_REPORT.at("junit").with("cause", error.kind().to_string()))
    };
    // A run that dies must not leave an earlier run's report standing.
    write(String::new())?;
    stop_on_signals(control.clone())?;
    let (environment, control) = (&environment(), &control);
    let suite =
        Suite { service: &service, environment, control, substitute, read_file: &read_file };
    let outcomes: Vec<_> = scenarios
        .into_iter()
        .flatten()
        .map(|(path, document)| suite.run(&path, document))
        .collect();
    write(junit(&outcomes))?;
    conclude(&outcomes).map(Some)
}

type Found = (PathBuf, Result<Value, Fault>);

fn find(named: &Path) -> Result<Vec<Found>, Fault> {
    let path = path::absolute(named).map_err(system_failed)?;
    let shipped = SHIPPED.iter().find(|(name, _)| Path::new(name) == named && !path.is_file());
    let is_toml =
        |path: &PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    let mut files = match (shipped, fs::read_dir(&path)) {
        (Some((_, text)), _) => return Ok(vec![(path, parse_toml(text))]),
        (_, Ok(folder)) => folder.flatten().map(|entry| entry.path()).filter(is_toml).collect(),
        _ => Vec::from_iter(path.exists().then_some(path)),
    };
    if files.is_empty() {
        let (typed, names) = (named.to_string_lossy(), SHIPPED.map(|(name, _)| name));
        let unknown = NO_SCENARIO.at("scenario").with("path", &typed);
        return Err(unknown.with("nearest", nearest(&typed, names)).with("shipped", names));
    }
    files.sort();
    Ok(files.into_iter().map(|file| (file.clone(), read_file(&file))).collect())
}

/// A scenario that could not be played outranks one that failed.
fn conclude(outcomes: &[Outcome]) -> Result<Reply, Fault> {
    let row = |outcome: &Outcome| {
        let played = outcome.played.as_ref();
        json!({
            "scenario": outcome.scenario,
            "passed": outcome.passed(),
            "entrant": played.map(|it| &it.entrant),
            "entries": played.map(|it| it.entries),
            "floor": played.map(|it| &it.floor),
            "home": played.map(|it| it.home.to_string_lossy()),
        })
    };
    let checks = outcomes.iter().flat_map(|outcome| {
        outcome.checks.iter().map(|it| {
            json!({"scenario": outcome.scenario, "assertion": it.assertion, "passed": it.passed,
                "expected": it.expected, "observed": it.observed})
        })
    });
    let scenarios = Value::from_iter(outcomes.iter().map(row));
    if let Some((outcome, fault)) = outcomes.iter().find_map(|it| Some((it, it.fault.clone()?))) {
        return Err(fault.with("scenario", &outcome.scenario));
    }
    if outcomes.iter().all(Outcome::passed) {
        let data =
            json!({"passed": true, "scenarios": scenarios, "checks": Value::from_iter(checks)});
        return Ok(Response::done(COMMAND, data).into());
    }
    let failures = Value::from_iter(checks.filter(|check| check["passed"] == false));
    Err(FAILED.with("failures", failures).with("scenarios", scenarios))
}
