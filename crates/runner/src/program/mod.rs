//! Any program as a trader. It is started when its turn comes, and the turn ends when it exits or
//! asks for `clock advance`.

mod process;

use std::{path::Path, process::Command, sync::Arc, time::Duration};

use paperfloor_api::{
    Caller, Control, Ending, Moment, Name, Response, Service, Step, tools::unwrap_call,
};
use paperfloor_core::{Code, Fault, Problem};
use paperfloor_feeds::models::SHORTEST_SECRET;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use self::process::{Heard, Process};
use crate::{
    Desk, Door, End, Environment, Player, Roster, Turn, player::ends_the_turn, seat::call_as,
};

const DEFAULT_SECONDS: u64 = 60;

const CANNOT_START: Problem = Code::INVALID_ARGUMENT.problem(
    "A trader's program could not be started.",
    "Give `command` as a list, such as [\"python3\", \"bot.py\"]. Paths start at the roster's folder.",
);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgramSettings {
    /// The program and its arguments. No shell reads them.
    #[schemars(length(min = 1))]
    command: Vec<String>,
    /// The names of further environment variables to pass on.
    #[serde(default)]
    env: Vec<String>,
    #[schemars(range(min = 1, max = 3600))]
    seconds_per_turn: Option<u64>,
}

struct Token {
    id: String,
    secret: String,
}

pub struct Program {
    service: Arc<Service>,
    floor: Name,
    trader: Name,
    command: Command,
    patience: Duration,
    /// The values of its own variables, which may be keys and must stay out of the journal.
    secrets: Vec<String>,
    token: Option<Token>,
    /// Stays open for as long as the program may call.
    _door: Option<Arc<dyn Door>>,
    /// Has waited since then for the answer to its `clock advance`.
    running: Option<(Process, Moment)>,
}

impl Program {
    pub fn new(
        service: &Arc<Service>,
        roster: &Roster,
        trader: &Name,
        settings: &ProgramSettings,
        environment: &Environment,
    ) -> Result<Self, Fault> {
        let keys = roster.members.iter().filter_map(|it| it.model.as_ref()?.key_variable());
        let variables = environment.for_program(&settings.env, &Vec::from_iter(keys))?;
        let (program, arguments) = settings.command.split_first().expect("the schema wants one");
        let is_path = Path::new(program).components().count() > 1;
        let mut command =
            Command::new(if is_path { roster.folder.join(program) } else { program.into() });
        command.args(arguments).current_dir(&roster.folder);
        command.env_clear().envs(variables);
        let door = environment.door_to(service)?;
        command.envs(door.iter().map(|door| ("PAPERFLOOR_URL", door.url())));
        let own = settings.env.iter().filter_map(|name| environment.get(name));
        Ok(Self {
            secrets: own.filter(|it| it.len() >= SHORTEST_SECRET).map(String::from).collect(),
            _door: door,
            service: service.clone(),
            floor: roster.name.clone(),
            trader: trader.clone(),
            command,
            patience: Duration::from_secs(settings.seconds_per_turn.unwrap_or(DEFAULT_SECONDS)),
            token: None,
            running: None,
        })
    }

    /// Gives the program a token, and revokes the one that a dead run may have left in use.
    fn admit(&mut self, desk: &dyn Desk, turn: &Turn) -> Result<String, Fault> {
        if let Some(token) = &self.token {
            return Ok(token.secret.clone());
        }
        turn.past.token_id.iter().try_for_each(|id| self.revoke(id))?;
        let seat = json!({"seat": "trader", "floor": self.floor, "trader": self.trader});
        let made = self.service.call_inner("token create", seat, &Control::default())?;
        let [id, secret] = ["token_id", "token"]
            .map(|it| made["data"][it].as_str().unwrap_or_default().to_owned());
        self.token = Some(Token { id: id.clone(), secret: secret.clone() });
        desk.record(&[Step::Admitted(id)]).map(|()| secret)
    }

    fn revoke(&self, id: &str) -> Result<(), Fault> {
        let args = json!({"token_id": id});
        self.service.call_inner("token revoke", args, &Control::default()).map(drop)
    }

    fn wake(&mut self, turn: &Turn, secret: &str) -> Result<Process, Fault> {
        if let Some((process, since)) = self.running.take() {
            process.send(&self.advanced(since, ("turn", turn.number.into())));
            return Ok(process);
        }
        self.command.env("PAPERFLOOR_TOKEN", secret);
        self.command.env("PAPERFLOOR_TURN", turn.number.to_string());
        Process::start(&mut self.command).map_err(|error| {
            CANNOT_START.with("trader", &self.trader).with("cause", error.kind().to_string())
        })
    }

    /// The answer to its `clock advance`: an outside agent's, with one field set.
    fn advanced(&self, since: Moment, (field, value): (&str, Value)) -> String {
        // One who has been paused meanwhile is shown no market.
        let bare = |_| (json!({"ended": false}), Default::default());
        let shown = self.service.advanced((&self.floor, &self.trader), since);
        let (mut data, notes) = shown.unwrap_or_else(bare);
        data[field] = value;
        Response::noted("clock advance", data, notes).json
    }

    /// Answers the program's calls, and gathers the last of whatever else it writes.
    fn serve(
        &mut self,
        desk: &dyn Desk,
        (mut process, secret): (Process, &str),
        patience: Duration,
    ) -> Result<End, Fault> {
        let mut log = String::new();
        while desk.elapsed() < patience {
            let line = match process.hear() {
                Heard::Output(line) => match call_in(&line) {
                    Some(Ok((command, _))) if ends_the_turn(&command) => {
                        self.running = Some((process, self.service.moment(&self.floor)?));
                        return Ok(End::with(Ending::Done, &log));
                    }
                    Some(call) => {
                        process.send(&self.answer(call, secret));
                        continue;
                    }
                    None => line,
                },
                Heard::Log(line) => line,
                Heard::Exit(status) if status.success() => {
                    return Ok(End::with(Ending::Done, &log));
                }
                Heard::Exit(status) => {
                    return Ok(End::with(Ending::Failed, &format!("{log}\n{status}")));
                }
                Heard::Nothing => continue,
            };
            let blanked = |line: String, value: &String| line.replace(value, "[hidden]");
            let line = self.secrets.iter().fold(line.replace(secret, "[token]"), blanked);
            let longer = format!("{log}\n{line}");
            log = End::with(Ending::Done, &longer).detail.unwrap_or_default();
        }
        Ok(End::with(Ending::OutOfTime, &log))
    }

    fn answer(&self, call: Result<(String, Value), Fault>, secret: &str) -> String {
        match call {
            Ok((name, args)) => call_as(&self.service, Caller::Token(secret.into()), &name, args),
            Err(fault) => Response::refused("", fault).json,
        }
    }
}

impl Player for Program {
    fn play(&mut self, desk: &dyn Desk, turn: &Turn) -> Result<Option<End>, Fault> {
        // Nobody knows what it had done already, and a second start could do that again.
        if !turn.steps.is_empty() {
            return Ok(Some(Ending::Interrupted.into()));
        }
        let secret = self.admit(desk, turn)?;
        let end = match self.wake(turn, &secret) {
            Ok(process) => self.serve(desk, (process, &secret), turn.allows(self.patience))?,
            Err(fault) => {
                let End { outcome, detail } = End::with(Ending::Failed, &fault.to_string());
                return desk.record(&[Step::Ended { outcome, detail }]).and(Err(fault));
            }
        };
        // A child of its own may have left its process group.
        if end.outcome == Ending::OutOfTime {
            self.token.take().map_or(Ok(()), |token| self.revoke(&token.id))?;
        }
        Ok(Some(end))
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if let Some(token) = self.token.take() {
            _ = self.revoke(&token.id);
        }
        if let Some((process, since)) = self.running.take() {
            process.send(&self.advanced(since, ("ended", true.into())));
            process.dismiss();
        }
    }
}

/// A call is a line that holds one JSON object with a `command`.
fn call_in(line: &str) -> Option<Result<(String, Value), Fault>> {
    let fields: Map<String, Value> = serde_json::from_str(line).ok()?;
    fields.contains_key("command").then(|| unwrap_call(fields))
}
