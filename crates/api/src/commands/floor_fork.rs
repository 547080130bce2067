//! Forking a floor at one of its entries.

use paperfloor_core::{Code, Fault, Interval, Kind, Problem};
use paperfloor_feeds::FetchKind;
use paperfloor_floor::{Floor, Name, PlainEntry};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::floor::{FloorTerms, terms_of_new};
use crate::{Command, Context, Done, Reply, Risk, Scope, Seat, SeatKind, fetching::Need, seats};

const BAD_ORIGIN: Problem = Code::USAGE.problem(
    "This is neither an entry's id nor a floor's name.",
    "Give an `audit_id` from `journal list`, such as main:12.",
);

/// Make a new replay floor that is a copy of another as it stood at one entry, with its traders,
/// their wallets and their records. A fork is labelled, and enters no leaderboard. No token works
/// on it until one is made with `token create`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloorFork {
    /// The last entry to keep, such as `main:12`, or a floor's name for its newest.
    from: String,
    /// Stop just before that entry, so that its call can be made differently.
    before: Option<bool>,
    /// The fork's name. Default: the first free one of fork-1, fork-2 and so on.
    floor: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
pub struct Forked {
    #[serde(flatten)]
    terms: FloorTerms,
    next: String,
}

impl Command for FloorFork {
    const NAME: &str = "floor fork";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"from": "main:3", "before": true, "floor": "retry"}"#;
    const ERRORS: &[Code] = &[Code::ALREADY_EXISTS, Code::NOT_FOUND];
    const SLOW: bool = true;
    type Output = Forked;

    fn run(self, context: &Context) -> Result<Done<Forked>, Fault> {
        let (parent, entry) = self.origin().ok_or_else(|| BAD_ORIGIN.at("from"))?;
        let parent = context.home.floor(Some(&parent)).map_err(|fault| fault.at("from"))?;
        let entry = entry.map_or_else(|| parent.gateway().reader()?.newest(), Ok)?;
        let last = entry.saturating_sub((self.before == Some(true)).into());
        fetch_around(context, &parent, last)?;
        let plan = parent.plan_fork(last, context.home)?;
        context.on_home(|turn| {
            let name = self.floor.unwrap_or_else(|| turn.state().free_floor_name("fork"));
            let next = format!(
                "Give `floor` from now on, since there are several. For an agent: \
                 `paperfloor mcp --floor {name}`."
            );
            let Reply { data: terms, as_of, notes, .. } =
                terms_of_new(&context.home.found_fork(turn, &name, plan)?)?;
            Ok(Reply { as_of, notes, ..Reply::new(Forked { terms, next }) })
        })
    }
}

/// A live floor keeps only the minutes that its wallets followed, and reads the rest from its
/// venue. A fork cannot, so they are fetched now, from a day before the entry.
fn fetch_around(context: &Context, floor: &Floor, entry: u64) -> Result<(), Fault> {
    let view = floor.view(&Seat::Operator)?;
    let (venue, interval) = (view.charter.venue(), Interval::MINUTE);
    let Some(entry) = floor.gateway().reader()?.entry(entry)?.filter(|_| venue.is_some()) else {
        return Ok(());
    };
    let span =
        (PlainEntry::read(&entry)?.at - Interval::DAY).floor(interval)..view.now().floor(interval);
    for instrument in view.markets.instruments() {
        let (market, kinds) = (instrument.market, FetchKind::for_trading(instrument.market));
        let need = Need { market, interval, span: span.clone(), kinds, venue };
        // Offline, the fork has what the floor kept.
        if need
            .select(context, &instrument.symbol)
            .is_err_and(|it| it.code().kind == Kind::Unavailable)
        {
            break;
        }
    }
    context.control.check()
}

impl FloorFork {
    fn origin(&self) -> Option<(Name, Option<u64>)> {
        match self.from.trim().split_once(':') {
            Some((floor, entry)) => Some((floor.parse().ok()?, Some(entry.parse().ok()?))),
            None => Some((self.from.trim().parse().ok()?, None)),
        }
    }
}
