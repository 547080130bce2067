//! From a request to its envelope: find the seat and the command, check both, and run it.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use paperfloor_core::{Code, Fault, Kind, Problem, Time, nearest};
use paperfloor_floor::{Answer, Call, Home, Name, Seat};
use serde::Deserialize;
use serde_json::{Map, Value, value::to_raw_value};

use crate::{
    Context, Control, Risk, Spec, arguments, commands,
    envelope::Envelope,
    find,
    live::{LOCKS, Live},
    registry::Ready,
    watching::{WATCH, is_the_persons_step, user_action_required},
};

/// The most bytes that a call's arguments may have, through any interface.
pub const MAX_REQUEST_BYTES: usize = 4 << 20;
const MOST_ID_BYTES: usize = 128;
pub(crate) const PRACTICE_FLOOR: &str = "practice";

/// On the local CLI, naming a trader on one of these takes that trader's seat.
const TRADER_FAMILIES: &[&str] = &[
    "order",
    "position",
    "account",
    "fill",
    "market",
    "clock",
    "context",
    "entity",
    "security",
    "etf",
    "option",
    "filing",
    "macro",
    "venue",
    "prediction",
    "sim",
];

const UNKNOWN_COMMAND: Problem = Code::UNKNOWN_COMMAND
    .problem("There is no such command.", "Use the nearest one, or see `help` for them all.");
const NOT_THIS_SEAT: Problem = Code::FORBIDDEN
    .problem("This seat may not call this command.", "See `help` for what it may call.");
const NO_SEAT_YET: Problem = Code::FORBIDDEN
    .problem("There is no floor with a trader yet.", "Call `init` to make one, and take its seat.");
const NOT_YOURS: Problem = Code::FORBIDDEN
    .problem("A trader is bound to its own floor and wallet.", "Leave out `floor` and `trader`.");
const NO_FILES: Problem =
    Code::FORBIDDEN.problem("Only the operator names files.", "Leave `path` out.");
const BAD_ID: Problem = Code::USAGE.problem(
    "A request id is 1 to 128 bytes of text, with no control characters.",
    "Send a short id that you have not used before, such as r-17.",
);
const BUG: Problem = Code::new("internal_error", Kind::Failure).problem(
    "Paperfloor met a fault of its own, and nothing was changed.",
    "Please report it, with the command and its arguments.",
);

/// How a caller comes by its seat.
#[derive(Clone, Debug)]
pub enum Caller {
    Operator,
    /// The operator, or a trader where a trading command names one.
    Cli,
    /// The named trader, or the only one. Until there is one, a newcomer.
    Trader {
        floor: Option<String>,
        trader: Option<String>,
    },
    Token(String),
    /// The agent tool of a page that the operator has signed in to.
    Bridge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Cli,
    Mcp,
    Rest,
    /// The page keeping itself current. It only reads, and leaves no entry.
    Watch,
    /// One command calling another.
    Inner,
}

impl Transport {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cli => "cli",
            Self::Mcp => "mcp",
            Self::Rest => "rest",
            Self::Watch => WATCH,
            Self::Inner => "inner",
        }
    }
}

pub struct Request {
    pub command: String,
    pub args: Value,
    pub caller: Caller,
    pub transport: Transport,
    pub control: Control,
}

pub struct Response {
    /// The envelope, in its canonical bytes.
    pub json: String,
    pub error: Option<Code>,
}

impl Response {
    pub(crate) fn of(command: &str, answer: Result<Answer, Fault>) -> Self {
        match answer {
            Ok(answer) => Self { json: answer.json, error: answer.fault.map(|it| it.code()) },
            Err(fault) => Self::refused(command, fault),
        }
    }

    /// Answers for one of the program's own commands, such as `serve`, which no journal records.
    pub fn done(command: &str, data: impl serde::Serialize) -> Self {
        Self::noted(command, data, crate::Notes::default())
    }

    pub fn noted(command: &str, data: impl serde::Serialize, notes: crate::Notes) -> Self {
        Self { json: Envelope::outside_the_registry(command, data, notes).to_json(), error: None }
    }

    /// Refuses a request that cannot reach a journal, such as one with no valid token.
    pub fn refused(command: &str, fault: Fault) -> Self {
        let json = Envelope::of_refusal(find(command).map(Spec::command), None, &fault).to_json();
        Self { json, error: Some(fault.code()) }
    }
}

/// All commands, on one home. Calls block, and may come from any number of threads.
pub struct Service {
    folder: PathBuf,
    journal_url: Option<String>,
    cluster: Option<Box<dyn crate::Cluster>>,
    home: OnceLock<Home>,
    pub(crate) live: Live,
}

#[derive(Deserialize)]
struct Named {
    floor: Option<Name>,
    trader: Option<Name>,
}

impl Service {
    /// The home is opened, or made, by the first call.
    pub fn new(home: PathBuf) -> Self {
        Self {
            folder: home,
            journal_url: None,
            cluster: None,
            home: OnceLock::new(),
            live: Live::default(),
        }
    }

    pub fn of(home: Home) -> Self {
        let unopened = Self::new(home.folder().into());
        Self { home: home.into(), ..unopened }
    }

    /// Keeps the home's journals in the PostgreSQL database at `url`.
    pub fn with_journal(self, url: Option<String>) -> Self {
        Self { journal_url: url, ..self }
    }

    /// Has sweeps, and arenas' bots and strategies, run by its workers.
    pub fn with_cluster(self, cluster: Option<Box<dyn crate::Cluster>>) -> Self {
        Self { cluster, ..self }
    }

    pub fn cluster(&self) -> Option<&dyn crate::Cluster> {
        self.cluster.as_deref()
    }

    /// Replaces this machine's clock, by which live floors tell how old a reading of their venue's is.
    pub fn with_clock(self, clock: impl Fn() -> Time + Send + Sync + 'static) -> Self {
        Self { live: Live::new(Arc::new(clock)), ..self }
    }

    /// Whether a call may wait, fetch or compute for long. It takes no lock, so it cannot wait itself.
    pub fn may_be_slow(&self, spec: &Spec) -> bool {
        spec.slow || spec.risk != Risk::LocalReadonly && self.folder.join(LOCKS).exists()
    }

    pub fn home(&self) -> Result<&Home, Fault> {
        match self.home.get() {
            Some(home) => Ok(home),
            None => Home::open(&self.folder, self.journal_url.as_deref())
                .map(|home| self.home.get_or_init(|| home)),
        }
    }

    pub fn seat(&self, caller: &Caller) -> Result<Seat, Fault> {
        match caller {
            Caller::Operator | Caller::Cli => Ok(Seat::Operator),
            Caller::Bridge => Ok(Seat::Bridge),
            Caller::Token(token) => self.home()?.seat_of(token),
            Caller::Trader { floor, trader } => {
                let named = serde_json::json!({"floor": floor, "trader": trader});
                self.traders_seat(arguments::decode(named)?)
            }
        }
    }

    fn traders_seat(&self, named: Named) -> Result<Seat, Fault> {
        let home = self.home()?;
        let floor = match (home.floor(named.floor.as_ref()), &named.floor) {
            (Ok(floor), _) => floor,
            (Err(fault), wanted) => match &home.floor_names()?[..] {
                [] => return Ok(Seat::Newcomer),
                // `init` makes it only as a stopgap, until a live floor can be made.
                [practice, real] | [real, practice]
                    if wanted.is_none()
                        && practice.as_str() == PRACTICE_FLOOR
                        && home.live_floor_names()?.contains(real) =>
                {
                    home.floor(Some(real))?
                }
                _ => return Err(fault),
            },
        };
        let trader = match named.trader {
            Some(trader) => Some(trader),
            None => floor.gateway().peek(|state, _| state.only_trader())?,
        };
        let floor = floor.name().clone();
        Ok(trader.map_or(Seat::Newcomer, |trader| Seat::Trader { floor, trader }))
    }

    pub fn call(&self, request: Request) -> Response {
        let Request { command, args, caller, transport, control } = request;
        Response::of(&command, self.answer(&command, args, &caller, transport, &control))
    }

    /// For a command that is made of others: calls one as the operator, and returns its envelope.
    pub fn call_inner(
        &self,
        command: &str,
        args: Value,
        control: &Control,
    ) -> Result<Value, Fault> {
        let answer = self.answer(command, args, &Caller::Operator, Transport::Inner, control)?;
        answer.fault.map_or_else(|| Ok(serde_json::from_str(&answer.json).unwrap_or_default()), Err)
    }

    fn answer(
        &self,
        command: &str,
        args: Value,
        caller: &Caller,
        transport: Transport,
        control: &Control,
    ) -> Result<Answer, Fault> {
        let mut context = self.context(command, self.seat(caller)?, transport, control)?;
        let args = match find(command).and_then(|spec| spec.alias_of) {
            Some((_, alias)) => alias.translate(args),
            None => args,
        };
        let ready = context.prepare(args, matches!(caller, Caller::Cli));
        Ok(context.run(ready))
    }

    pub(crate) fn context<'a>(
        &'a self,
        command: &str,
        seat: Seat,
        transport: Transport,
        control: &'a Control,
    ) -> Result<Context<'a>, Fault> {
        let spec = find(command).map(Spec::command);
        let name = spec.map_or_else(|| arguments::shortened(command), |spec| spec.name.into());
        let (changes, transport) = (spec.is_some_and(|spec| spec.changes), transport.name());
        let call = Call { seat, changes, transport, ..Call::unasked(&name) };
        Ok(Context::new((self, self.home()?), spec, call, control))
    }
}

impl Context<'_> {
    /// Checks the seat and the arguments, and notes what is to be recorded of them.
    pub(crate) fn prepare(&mut self, mut args: Value, on_cli: bool) -> Result<Ready, Fault> {
        without_panic(|| check(self, &mut args, on_cli)).inspect_err(|_| {
            let args = recordable(&args, self.spec);
            self.call.args = to_raw_value(&args).expect("arguments are JSON");
        })
    }

    pub(crate) fn run(&self, ready: Result<Ready, Fault>) -> Answer {
        without_panic(|| ready?(self)).unwrap_or_else(|fault| self.refuse(fault))
    }
}

fn without_panic<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(BUG.into()))
}

fn check(context: &mut Context, args: &mut Value, on_cli: bool) -> Result<Ready, Fault> {
    if args.is_null() {
        *args = Map::new().into();
    }
    // These come first, so that even a refusal is filed under the right id, floor and seat.
    take_common(context, args, on_cli)?;
    let spec = context.spec.ok_or_else(|| unknown_command(&context.call.command))?;
    match context.seat() {
        seat if spec.seats.contains(&seat.kind()) => {}
        Seat::Newcomer => return Err(NO_SEAT_YET.into()),
        Seat::Bridge if is_the_persons_step(spec) => return Err(user_action_required(spec)),
        _ => return Err(NOT_THIS_SEAT.with("seats", spec.seats)),
    }
    context.check_watched(spec)?;
    let names_a_file = args.get("path").is_some_and(|path| !path.is_null())
        && spec.input_schema()["properties"].get("path").is_some();
    if names_a_file && *context.seat() != Seat::Operator {
        return Err(NO_FILES.at("path"));
    }
    arguments::conform(args, spec.input_schema())?;
    context.lift_documents(args, spec.documents)?;
    (spec.decode)(args, context)
}

pub(crate) fn unknown_command(typed: &str) -> Fault {
    let meant = nearest(typed, commands().iter().map(|spec| spec.name));
    UNKNOWN_COMMAND.at("command").with("nearest", meant)
}

/// Moves `request_id`, `floor` and `trader` from the arguments into the context.
fn take_common(context: &mut Context, args: &mut Value, on_cli: bool) -> Result<(), Fault> {
    let spec = context.spec;
    let mut take = |name: &str| {
        let common = spec.is_none_or(|spec| spec.takes_common(name));
        args.as_object_mut().filter(|_| common)?.shift_remove(name).filter(|it| !it.is_null())
    };
    let (id, floor, trader) = (take("request_id"), take("floor"), take("trader"));
    context.call.request_id = id.map(request_id).transpose()?;
    let named: Named = arguments::decode(serde_json::json!({"floor": floor, "trader": trader}))?;
    if context.seat().trader().is_some() {
        let own = [
            ("floor", named.floor, &context.floor_name),
            ("trader", named.trader, &context.trader),
        ];
        let other = own.into_iter().find(|(_, named, own)| named.is_some() && named != *own);
        return other.map_or(Ok(()), |(field, ..)| Err(NOT_YOURS.at(field)));
    }
    (context.floor_name, context.trader) = (named.floor, named.trader);
    if let Some(trader) = context.trader.clone()
        && on_cli
        && spec.is_some_and(|spec| TRADER_FAMILIES.contains(&spec.family()))
    {
        let floor = context.floor()?.name().clone();
        context.floor_name = Some(floor.clone());
        context.call.seat = Seat::Trader { floor, trader };
    }
    Ok(())
}

fn request_id(id: Value) -> Result<String, Fault> {
    let text = id.as_str().or(id.as_number().map(|number| number.as_str()));
    text.filter(|id| (1..=MOST_ID_BYTES).contains(&id.len()) && !id.contains(char::is_control))
        .map(String::from)
        .ok_or_else(|| BAD_ID.at("request_id"))
}

/// What is recorded of arguments that never decode. They may be huge or hold a secret, so only
/// the short, plain values of declared arguments are kept.
fn recordable(args: &Value, spec: Option<&Spec>) -> Value {
    let kept = args.as_object().into_iter().flatten().filter_map(|(name, value)| {
        let spec = spec.filter(|spec| !spec.takes_common(name))?;
        let declared = spec.input_schema()["properties"].get(name)?;
        let plain = declared["writeOnly"] != true
            && !matches!(declared["type"].as_str(), Some("object" | "array"));
        let text = match value {
            Value::String(text) if !arguments::is_url(text) => arguments::shortened(text),
            Value::Number(_) | Value::Bool(_) => arguments::shortened(&value.to_string()),
            _ => return None,
        };
        plain.then(|| (name.clone(), Value::from(text)))
    });
    let mut kept = Value::Object(kept.collect());
    arguments::canonical(&mut kept);
    kept
}
