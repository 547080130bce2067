//! What a call passes before its command runs: its seat, its ids and its arguments.

use std::panic::{AssertUnwindSafe, catch_unwind};

use paperfloor_core::{Code, Fault, Kind, Problem, nearest};
use paperfloor_floor::{Answer, Name, Seat};
use paperfloor_journal::Hash;
use serde::Deserialize;
use serde_json::{Map, Value, value::to_raw_value};
use url::Url;

use crate::{
    Context, Spec, arguments, commands,
    registry::Ready,
    watching::{is_the_persons_step, user_action_required},
};

const MOST_ID_BYTES: usize = 128;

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
const STRAY_SECRET: Problem = Code::USAGE.problem(
    "This argument holds a token or a password, which does not belong there. It was not recorded.",
    "Send what `describe` asks for. A token's id, such as token-2, is in `token list`.",
);
const BUG: Problem = Code::new("internal_error", Kind::Failure).problem(
    "Paperfloor met a fault of its own, and nothing was changed.",
    "Please report it, with the command and its arguments.",
);

#[derive(Deserialize)]
pub(crate) struct Named {
    pub floor: Option<Name>,
    pub trader: Option<Name>,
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
    check_for_stray_secrets(args, spec)?;
    context.lift_documents(args, spec.documents)?;
    (spec.decode)(args, context)
}

/// As a path or an id, a secret would be journaled, and echoed in the refusal.
fn check_for_stray_secrets(args: &Value, spec: &Spec) -> Result<(), Fault> {
    let stray = args.as_object().into_iter().flatten().find(|(name, value)| {
        value.as_str().is_some_and(is_secret)
            && spec.input_schema()["properties"][name]["writeOnly"] != true
    });
    stray.map_or(Ok(()), |(name, _)| Err(STRAY_SECRET.at(name)))
}

/// A seat's token, or a database's address in either of PostgreSQL's spellings.
pub fn is_secret(text: &str) -> bool {
    let is_token = text.strip_prefix("pf_").is_some_and(|it| it.parse::<Hash>().is_ok());
    let in_settings = text.split_whitespace().all(|word| word.contains('='))
        && text.split_whitespace().any(|word| word.starts_with("password="));
    let has_password = |url: Url| {
        url.password().is_some() || url.query_pairs().any(|(name, _)| name == "password")
    };
    is_token || in_settings || text.contains("://") && Url::parse(text).is_ok_and(has_password)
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
            Value::String(text) if !arguments::is_url(text) && !is_secret(text) => {
                arguments::shortened(text)
            }
            Value::Number(_) | Value::Bool(_) => arguments::shortened(&value.to_string()),
            _ => return None,
        };
        plain.then(|| (name.clone(), Value::from(text)))
    });
    let mut kept = Value::Object(kept.collect());
    arguments::canonical(&mut kept);
    kept
}
