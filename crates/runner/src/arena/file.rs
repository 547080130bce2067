//! An arena's file. Its data and its entrants are written as a roster's are.

use std::path::Path;

use paperfloor_api::{ArenaPlan, Entrant, Episodes, Name, Play, check_bot, read_document};
use paperfloor_core::{Code, Costs, Fault, Law, Money, Problem};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Roster,
    roster::{Member, renamed},
};

const MOST_ENTRANTS: u32 = 200;

const SAME_TERMS: Problem = Code::INVALID_ARGUMENT.problem(
    "Every entrant plays on the same terms.",
    "Give `cash` and `law` at the top of the file.",
);
const NO_BOT: Problem = Code::INVALID_ARGUMENT.problem(
    "An entrant with a `config` must be a bot or a strategy.",
    "Give `specialization` or `strategy`. An outside agent has only a `name`.",
);
const NO_NAME: Problem = Code::INVALID_ARGUMENT.problem(
    "The file's name cannot be an arena's or a scenario's.",
    "Give a `name` of letters, digits, '-' and '_' at the top of the file.",
);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct File {
    name: Option<Name>,
    #[serde(default)]
    data: Map<String, Value>,
    episodes: Episodes,
    #[schemars(range(min = 1, max = 100))]
    repeats: Option<u32>,
    #[serde(default)]
    probe: bool,
    cash: Option<Money>,
    costs: Option<Costs>,
    law: Option<Law>,
    #[schemars(range(min = 1, max = 86_400))]
    seconds_per_turn: Option<u32>,
    #[schemars(range(min = 1, max = 64))]
    parallel: Option<usize>,
    #[schemars(range(min = 1))]
    max_tokens: Option<u64>,
    #[schemars(length(min = 1, max = MOST_ENTRANTS))]
    entrants: Vec<Map<String, Value>>,
}

pub struct ArenaFile {
    pub(super) plan: ArenaPlan,
    /// Of every entrant, on no real floor.
    pub(super) roster: Roster,
    /// These two may change between runs.
    pub(super) parallel: usize,
    pub(super) max_tokens: u64,
}

impl ArenaFile {
    /// `read_file` reads the strategy files that it names.
    pub fn read(
        document: Value,
        path: &Path,
        read_file: impl Fn(&Path) -> Result<Value, Fault>,
    ) -> Result<Self, Fault> {
        let file: File = read_document(document)?;
        let (name, folder) = (name_of(file.name, path)?, path.parent().unwrap_or(path));
        let all = json!({"data": file.data, "floor": {"name": name}, "traders": file.entrants});
        let roster = Roster::read(all, folder, read_file).map_err(of_entrants)?;
        let entrant = |(member, entry): (&Member, Map<_, _>)| {
            entrant(member, entry).map_err(|fault| of_entrants(fault.within(&member.joining.field)))
        };
        let plan = ArenaPlan {
            name,
            episodes: file.episodes,
            repeats: file.repeats.unwrap_or(1),
            probe: file.probe,
            cash: file.cash.unwrap_or(Money::whole(10_000)),
            costs: file.costs.unwrap_or_default(),
            law: file.law.unwrap_or_default(),
            seconds_per_turn: file.seconds_per_turn.unwrap_or(120),
            entrants: roster
                .members
                .iter()
                .zip(file.entrants)
                .map(entrant)
                .collect::<Result<_, _>>()?,
        };
        let (parallel, max_tokens) =
            (file.parallel.unwrap_or(4), file.max_tokens.unwrap_or(10_000_000));
        Ok(Self { plan, roster, parallel, max_tokens })
    }

    /// The models and programs, on a floor that the arena has laid.
    pub(super) fn roster_on(&self, floor: &Name) -> Result<Roster, Fault> {
        let hosted = self.plan.entrants.iter().filter_map(|entrant| {
            let Play::Hosted(entry) = &entrant.play else { return None };
            let mut entry = entry.clone();
            entry["cash"] = json!(self.plan.cash);
            Some(entry)
        });
        let document = json!({"floor": {"name": floor}, "traders": Value::from_iter(hosted)});
        Roster::read(document, &self.roster.folder, |_| unreachable!("none of them is a strategy"))
    }
}

pub(super) fn of_entrants(fault: Fault) -> Fault {
    renamed(fault, "traders", "entrants")
}

/// By default, the file's own.
pub(crate) fn name_of(given: Option<Name>, path: &Path) -> Result<Name, Fault> {
    let stem = || path.file_stem()?.to_str()?.replace(' ', "-").parse().ok();
    given.or_else(stem).ok_or_else(|| NO_NAME.at("name"))
}

fn entrant(member: &Member, entry: Map<String, Value>) -> Result<Entrant, Fault> {
    let (args, name) = (&member.joining.args, member.name.clone());
    if let Some(field) = ["cash", "limits"].into_iter().find(|it| entry.contains_key(*it)) {
        return Err(SAME_TERMS.at(field));
    }
    let mut config = args["config"].as_object().cloned().unwrap_or_default();
    let (kind, play) = if !args["strategy"].is_null() {
        let strategy =
            read_document(args["strategy"].clone()).map_err(|it| it.within("strategy"))?;
        let config = read_document(config.into()).map_err(|fault| fault.within("config"))?;
        ("strategy", Play::Strategy { strategy, config })
    } else if let Some(specialization) = args["specialization"].as_str() {
        if check_bot(specialization, Some(&config))?.contains_key("seed") {
            // Otherwise all of one specialization would toss the same coin.
            let own = name
                .as_str()
                .bytes()
                .fold(0_u32, |sum, it| (sum ^ u32::from(it)).wrapping_mul(0x0100_0193));
            config.entry("seed").or_insert(own.into());
        }
        (specialization, Play::Bot { specialization: specialization.into(), config })
    } else if let Some(model) = &member.model {
        (model.name.as_str(), Play::Hosted(entry.into()))
    } else if member.program.is_some() {
        ("program", Play::Hosted(entry.into()))
    } else if entry.contains_key("config") {
        return Err(NO_BOT.at("config"));
    } else {
        ("outside", Play::Outside)
    };
    Ok(Entrant { name, kind: kind.into(), play })
}
