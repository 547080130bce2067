//! First contact: a floor, a trader, and the lines that connect an assistant to it.

use std::{env, path::Path};

use paperfloor_core::{Code, Fault, Kind, Market, Money, Problem, Symbol, Time};
use paperfloor_data::{Catalog, SYNTHETIC_SOURCE, SeriesKind};
use paperfloor_feeds::VenueName;
use paperfloor_floor::{ClockKind, Name, Seat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Command, Context, Done, Reply, Risk, Scope, SeatKind, arguments::decode,
    service::PRACTICE_FLOOR,
};

const A_MONTH_OF_MINUTES: u32 = 30 * 24 * 60;

const HOME_IN_USE: Problem = Code::FORBIDDEN.problem(
    "This home has other floors, so only its operator may add a floor or a trader.",
    "Ask the operator to run `paperfloor init` or `paperfloor trader add`.",
);
const OTHER_CLOCK: Problem = Code::ALREADY_EXISTS
    .problem("This floor exists, and has another clock or venue.", "Name a new one with `floor`.");

const ONLY_WHEN_PROMPTED: &str = "A chat assistant acts only when you prompt it. Its stops, orders \
    and strategies keep working meanwhile, even while this computer is off: the next call settles \
    every minute that was missed.";
const NOT_LIVE: &str = "this floor replays history and is not live. For a live one, run \
    `paperfloor init --clock live` in a terminal, and connect the assistant as it says.";

const PERSONS_STEP: &str = "Connect an assistant with one of the lines below, or trade by hand: \
    see `paperfloor order place --help`.";
const STEP_ON_REPLAY: &str = "Trade one of `symbols` with `order_place`. A perpetual needs a size, \
    a `leverage` and a stop. Time stands still here, so call `clock_advance` to fill the order.";
const STEP_ON_CONTEXT: &str = "Prices come from market contexts here: `describe` `context run`.";
const STEP_ON_LIVE: &str = "Trade any listed perpetual, such as BTCUSDT, with `order_place`: it \
    needs a size, a `leverage` and a stop. `backtest_run` tests an idea on past prices first.";

/// Make a floor and a trader with 10,000 USDT, and show how to connect an assistant to it.
///
/// The floor is live, on the first venue that answers. Where none does, it is a replay floor named
/// practice, on the stored data or else on a synthetic market. A floor or a trader that exists
/// already is kept as it is.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Init {
    /// Default: the only floor, or else main.
    floor: Option<Name>,
    /// Default: the floor's only trader, or else agent.
    trader: Option<Name>,
    /// Insist on this clock.
    clock: Option<ClockKind>,
    /// Insist on a live floor on this venue.
    venue: Option<VenueName>,
}

#[derive(Serialize, JsonSchema)]
pub struct Ready {
    floor: Name,
    trader: Name,
    /// False where both were there already.
    created: bool,
    equity: Money,
    #[serde(flatten)]
    markets: Markets,
    /// What the user should be told.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// What the caller can do now.
    next: &'static str,
    /// Left out for an assistant, which is connected already.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    connect: Vec<Connection>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Markets {
    clock: ClockKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    venue: Option<VenueName>,
    now: Time,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    symbols: Vec<Symbol>,
}

#[derive(Serialize, JsonSchema)]
struct Connection {
    host: &'static str,
    how: &'static str,
    paste: String,
}

impl Command for Init {
    const NAME: &str = "init";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = &[SeatKind::Operator, SeatKind::Newcomer];
    const SCOPE: Scope = Scope::Home;
    const SLOW: bool = true;
    type Output = Ready;

    fn run(self, context: &Context) -> Result<Done<Ready>, Fault> {
        let floors = context.home.floor_names()?;
        let mut floor = chosen(self.floor.clone(), &floors, "main");
        if self.floor.is_none() && floors.contains(&floor) && !self.suits(context, &floor)? {
            floor = chosen(None, &[], "main");
        }
        let is_newcomer = *context.seat() == Seat::Newcomer;
        if is_newcomer && floors.iter().any(|other| *other != floor) {
            return Err(HOME_IN_USE.into());
        }
        let mut unanswered = None;
        if !floors.contains(&floor) {
            unanswered = self.create_floor(context, &mut floor)?;
        } else if !self.suits(context, &floor)? {
            return Err(OTHER_CLOCK.at("floor"));
        }
        let traders: Vec<Name> = (context.home.floor(Some(&floor))?.gateway())
            .peek(|state, _| Ok(state.traders.keys().cloned().collect()))?;
        let trader = chosen(self.trader, &traders, "agent");
        let seat = json!({"floor": floor, "trader": trader});
        let created = !traders.contains(&trader);
        if created {
            create(context, "trader add", seat.clone())?;
        }

        let mut account = call(context, "account show", seat)?;
        let mut terms = call(context, "floor show", json!({"floor": floor}))?;
        let connect = match is_newcomer {
            true => Vec::new(),
            false => connections(context.home.folder(), &floor, &trader),
        };
        let equity = decode(account["data"]["equity"].take())?;
        let markets: Markets = decode(terms["data"].take())?;
        let note = match (markets.venue, unanswered) {
            (Some(venue), _) => {
                Some(format!("Prices are live, from {venue}. {ONLY_WHEN_PROMPTED}"))
            }
            (None, Some(fault)) => {
                Some(format!("No venue answered ({}), so {NOT_LIVE}", fault.code().name))
            }
            (None, None) if floor.as_str() == PRACTICE_FLOOR => {
                Some(format!("As before, {NOT_LIVE}"))
            }
            (None, None) => None,
        };
        let next = match markets.clock {
            _ if !is_newcomer => PERSONS_STEP,
            ClockKind::Replay => STEP_ON_REPLAY,
            ClockKind::Live => STEP_ON_LIVE,
            ClockKind::Context => STEP_ON_CONTEXT,
        };
        let ready = Ready { floor, trader, created, equity, markets, note, next, connect };
        context.answer(Reply::new(ready).noted(decode(terms)?))
    }
}

impl Init {
    fn clock(&self) -> Option<ClockKind> {
        self.clock.or(self.venue.map(|_| ClockKind::Live))
    }

    /// Whether an existing floor has whatever was insisted on.
    fn suits(&self, context: &Context, floor: &Name) -> Result<bool, Fault> {
        Ok(context.home.floor(Some(floor))?.charter()?.is_some_and(|charter| {
            self.clock().is_none_or(|clock| clock == charter.clock)
                && self.venue.is_none_or(|venue| charter.venue() == Some(venue))
        }))
    }

    /// Where it falls back on a replay floor, it renames an unnamed `floor` and returns the cause.
    fn create_floor(&self, context: &Context, floor: &mut Name) -> Result<Option<Fault>, Fault> {
        let clock = self.clock().unwrap_or(ClockKind::Live);
        if clock == ClockKind::Replay {
            return create_replay_floor(context, floor).map(|()| None);
        }
        match create(
            context,
            "floor create",
            json!({"floor": floor, "clock": clock, "venue": self.venue}),
        ) {
            Err(fault) if self.clock().is_none() && fault.code().kind == Kind::Unavailable => {
                *floor = chosen(self.floor.clone(), &[], PRACTICE_FLOOR);
                create_replay_floor(context, floor).map(|()| Some(fault))
            }
            created => created.map(|()| None),
        }
    }
}

fn chosen(named: Option<Name>, existing: &[Name], default: &str) -> Name {
    match (named, existing) {
        (Some(name), _) => name,
        (None, [only]) => only.clone(),
        (None, _) => default.parse().expect("a valid name"),
    }
}

fn call(context: &Context, command: &str, args: Value) -> Result<Value, Fault> {
    context.service.call_inner(command, args, context.control)
}

/// Another `init` that got there first is no failure.
fn create(context: &Context, command: &str, args: Value) -> Result<(), Fault> {
    match call(context, command, args) {
        Err(fault) if fault.code() != Code::ALREADY_EXISTS => Err(fault),
        _ => Ok(()),
    }
}

fn create_replay_floor(context: &Context, floor: &Name) -> Result<(), Fault> {
    if stored_markets(&*context.home.catalog()?).is_empty() {
        call(context, "data synthesize", json!({"bars": A_MONTH_OF_MINUTES}))?;
    }
    let (mut symbols, markets): (Vec<_>, Vec<_>) =
        stored_markets(&*context.home.catalog()?).into_iter().unzip();
    symbols.dedup();
    let has_both = markets.contains(&Market::Perp) && markets.contains(&Market::Spot);
    let args = json!({"floor": floor, "symbols": symbols, "market": has_both.then_some("both")});
    create(context, "floor create", args)
}

/// Those with real bars or, only where there are none, those with synthetic bars.
fn stored_markets(catalog: &Catalog) -> Vec<(Symbol, Market)> {
    let keys = catalog.iter().map(|series| &series.key).filter(|key| key.kind == SeriesKind::Bars);
    let has_real = keys.clone().any(|key| key.source != SYNTHETIC_SOURCE);
    let wanted = keys.filter(|key| (key.source != SYNTHETIC_SOURCE) == has_real);
    wanted.map(|key| (key.symbol.clone(), key.market)).collect()
}

/// A host starts its servers with another PATH and in another folder, so all is spelled out.
fn connections(home: &Path, floor: &Name, trader: &Name) -> Vec<Connection> {
    let binary = env::current_exe().unwrap_or_else(|_| "paperfloor".into());
    let (binary, home) = (binary.to_string_lossy(), home.to_string_lossy());
    let args = ["mcp", "--home", &home, "--floor", floor.as_str(), "--trader", trader.as_str()];
    let line = shlex::try_join([&*binary].into_iter().chain(args)).expect("a path holds no NUL");
    let config = json!({"mcpServers": {"paperfloor": {"command": binary, "args": args}}});
    let in_a_terminal = |host, program: &str| Connection {
        host,
        how: "Run this in a terminal.",
        paste: format!("{program} mcp add paperfloor -- {line}"),
    };
    let in_a_file = |host, how| Connection { host, how, paste: config.to_string() };
    vec![
        in_a_terminal("Claude Code", "claude"),
        in_a_file("Claude Desktop", "Add this to claude_desktop_config.json, and restart."),
        in_a_terminal("Codex", "codex"),
        in_a_file("Cursor", "Add this to ~/.cursor/mcp.json."),
    ]
}
