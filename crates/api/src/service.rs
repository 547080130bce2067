//! From a request to its envelope: find the seat and the command, check both, and run it.

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use paperfloor_core::{Code, Fault, Time};
use paperfloor_floor::{Answer, Call, Home, Seat};
use serde_json::Value;

use crate::{
    Context, Control, Risk, Spec,
    admission::Named,
    arguments,
    envelope::Envelope,
    find,
    live::{LOCKS, Live},
    watching::WATCH,
};

/// The most bytes that a call's arguments may have, through any interface.
pub const MAX_REQUEST_BYTES: usize = 4 << 20;
/// The replay floor that `init` makes where no venue answers.
pub(crate) const PRACTICE_FLOOR: &str = "practice";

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
