//! `paperfloor arena run`. Like a roster, an arena can start programs, so it is no command of the
//! registry.

use std::path::Path;

use indicatif::HumanCount;
use paperfloor_api::{Control, Notes, Response};
use paperfloor_core::Fault;
use paperfloor_runner::{ArenaFile, Estimate, Means, Progress};
use serde_json::{Value, json};

use crate::{
    cli::Options,
    roster::{environment, open_file, read_file, stop_on_signals},
    view,
    wire::Reply,
};

const COMMAND: &str = "arena run";
const HOW_TO_ENTER: &str = "Give each agent its token, as PAPERFLOOR_TOKEN for `paperfloor mcp` or \
    as a bearer token for `paperfloor serve`. It calls `arena next` after each episode. Then \
    `arena show` gives the verdict.";

pub fn run(path: &Path, only_estimate: bool, options: &Options) -> Result<Option<Reply>, Fault> {
    let (service, control) = (options.service()?, Control::default());
    let (path, document) = open_file(path, "arena", &service, options)?;
    let file = ArenaFile::read(document, &path, read_file)?;
    let estimate = file.estimate()?;
    if only_estimate {
        return Ok(Some(Response::done(COMMAND, estimate).into()));
    }
    announce(&estimate);
    stop_on_signals(control.clone())?;
    let watch = &|Progress { played, floors, tokens, max_tokens }| {
        let [tokens, most] = [tokens, max_tokens].map(HumanCount);
        view::note(&format!(
            "{played} of {floors} floors played; {tokens} of {most} tokens spent.\n"
        ));
    };
    let environment = &environment();
    let report = file.run(&Means { service: &service, environment, control: &control, watch })?;
    let show = json!({"arena": file.name(), "limit": 10_000});
    let mut shown = service.call_inner("arena show", show, &Control::default())?;
    let mut data = shown["data"].take();
    if let (Some(data), Value::Object(report)) = (data.as_object_mut(), json!(report)) {
        data.extend(report);
        if data.contains_key("entrant_tokens") {
            data.insert("next".into(), HOW_TO_ENTER.into());
        }
    }
    let notes: Notes = serde_json::from_value(shown).expect("an envelope holds its notes");
    Ok(Some(Response::noted(COMMAND, data, notes).into()))
}

fn announce(&Estimate { model_turns, tokens, max_tokens }: &Estimate) {
    if model_turns > 0 {
        let over = if tokens > max_tokens {
            " It will stop there, until you raise `max_tokens`."
        } else {
            ""
        };
        let [turns, tokens, most] = [model_turns, tokens, max_tokens].map(HumanCount);
        view::note(&format!(
            "Estimate: {turns} model turns and about {tokens} tokens. The budget is {most}.{over}\n"
        ));
    }
}
