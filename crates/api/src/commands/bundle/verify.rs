//! Checking a bundle.

use std::path::PathBuf;

use paperfloor_core::{Code, Costs, Fault, Kind, Law, Problem, Time};
use paperfloor_data::Wanted;
use paperfloor_floor::{
    ArenaRecord, BUNDLE_INVALID, Bundle, ClockKind, FloorEvent, Home, Listing, Name, Recomputed,
    Rescored, Signer, Standing, read_floor_entry,
};
use paperfloor_journal::Hash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Signed, claims::Claims};
use crate::{
    Command, Context, Done, Reply, Risk, Scope, SeatKind,
    commands::arena::{
        Played,
        show::{Leaderboard, leaderboard},
    },
    paging::{MOST_ROWS, take_page},
    seats,
};

const MOST_LISTED: usize = 10;
const ENTRANTS_SHOWN: u32 = 4;

const DATA_MISSING: Code = Code::new("data_missing", Kind::NotFound);
const NO_DATA: Problem = DATA_MISSING.problem(
    "The signature and the entries are sound, but no fill was checked: the bundle has only its data's hashes, and this home lacks the data.",
    "Import or fetch exactly the same data, or make the same episode. Or ask for a bundle with its data.",
);

/// Check a bundle offline: its signature, every entry and file, and every fill and score, decided
/// again. The reply says what that proves and what it does not. No floor is made.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BundleVerify {
    path: PathBuf,
    /// The `signer` that you expect, as its owner gave it to you.
    signer: Option<Signer>,
    /// The most scores to return. Default 10, and 4 of an arena.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Verified {
    #[serde(flatten)]
    signed: Signed,
    /// How many were decided again.
    actions: u64,
    #[serde(flatten)]
    floor: Option<FloorResult>,
    /// Of an arena: what `arena show` gives, from scores that were computed here.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    leaderboard: Option<Leaderboard>,
    #[serde(flatten)]
    claims: Claims,
}

#[derive(Serialize, JsonSchema)]
struct FloorResult {
    floor: Name,
    clock: ClockKind,
    masked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    forked_from: Option<String>,
    start: Time,
    now: Time,
    ended: bool,
    costs: Costs,
    law: Law,
    law_hash: Hash,
    /// Computed here, never read from the bundle.
    scores: Vec<Standing>,
}

impl Command for BundleVerify {
    const NAME: &str = "bundle verify";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"path": "result.bundle"}"#;
    const ERRORS: &[Code] = &[BUNDLE_INVALID, DATA_MISSING, Code::LIMIT_EXCEEDED];
    const SLOW: bool = true;
    type Output = Verified;

    fn run(self, context: &Context) -> Result<Done<Verified>, Fault> {
        let bundle = Bundle::open(&self.path, self.signer, context.home)?;
        find_data(&bundle, context.home)?;
        context.answer(match &bundle.contents.arena {
            Some(record) => self.of_arena(&bundle, record, context.home)?,
            None => self.of_floor(&bundle, context.home)?,
        })
    }
}

impl BundleVerify {
    fn of_arena(
        &self,
        bundle: &Bundle,
        record: &ArenaRecord,
        home: &Home,
    ) -> Result<Reply<Verified>, Fault> {
        let Rescored { attempts, actions } = bundle.rescore(record, home)?;
        let page = (self.limit.or(Some(ENTRANTS_SHOWN)), self.cursor);
        let claims =
            Claims::of_arena(self.signer.is_some(), attempts.len() == record.terms.planned());
        let played = Played { arena: record.terms.clone(), attempts, sealed: Default::default() };
        let Reply { data, page, notes, .. } = leaderboard(&played, page);
        let signed = Signed::from(&bundle.contents);
        let verified = Verified { signed, actions, floor: None, leaderboard: Some(data), claims };
        Ok(Reply { page, ..Reply::new(verified).noted(notes) })
    }

    fn of_floor(&self, bundle: &Bundle, home: &Home) -> Result<Reply<Verified>, Fault> {
        let floor = bundle.contents.journals[0].floor.clone();
        let Recomputed { state, actions, standings } =
            bundle.recompute(&floor, bundle.store(home))?;
        let rest = (1..).zip(standings).skip(self.cursor.unwrap_or(0));
        let (scores, next) = take_page(rest, self.limit.or(Some(MOST_LISTED as u32)));
        let (charter, ended) = (&state.charter, state.has_ended());
        let result = FloorResult {
            floor,
            clock: charter.clock,
            masked: charter.masked,
            forked_from: charter.fork.as_ref().map(ToString::to_string),
            start: charter.start,
            now: state.now,
            ended,
            costs: charter.costs,
            law: charter.law.clone(),
            law_hash: charter.law_hash,
            scores,
        };
        let claims = Claims::of_floor(self.signer.is_some(), charter, ended);
        let signed = Signed::from(&bundle.contents);
        Ok(Reply::new(Verified { signed, actions, floor: Some(result), leaderboard: None, claims })
            .paged(next))
    }
}

/// A bundle of hashes is checked against the home's own files.
fn find_data(bundle: &Bundle, home: &Home) -> Result<(), Fault> {
    let needed = match &bundle.contents.arena {
        // Its floors' files are made again from these.
        Some(record) => record.terms.files(),
        None => bundle.contents.files.iter().map(|part| part.hash).collect(),
    };
    let missing =
        || Vec::from_iter(needed.iter().filter(|hash| home.store().verify(**hash).is_err()));
    if bundle.contents.with_data || missing().is_empty() {
        return Ok(());
    }
    add_up_bars(bundle, home)?;
    match &missing()[..] {
        [] => Ok(()),
        missing => {
            let fault = NO_DATA.at("path").with("missing", missing.len());
            Err(fault.with("hashes", &missing[..missing.len().min(MOST_LISTED)]))
        }
    }
}

/// A floor at a coarser interval than was imported has pinned files that no import makes.
fn add_up_bars(bundle: &Bundle, home: &Home) -> Result<(), Fault> {
    let catalog = home.catalog()?;
    for chain in &bundle.contents.journals {
        bundle.walk(&chain.floor, &mut |stored| {
            if stored.number > 1 {
                return Ok(());
            }
            let events = read_floor_entry(stored)?.events;
            let Some(FloorEvent::Created(charter)) = events.first() else { return Ok(()) };
            for event in &events {
                let FloorEvent::Listed(listing) = event else { continue };
                let (instrument, source) =
                    (&listing.instrument, Some(listing.history.source.as_str()));
                let wanted =
                    Wanted { interval: Some(charter.interval), source, ..Wanted::default() };
                if let Ok(found) = catalog.select(&instrument.symbol, instrument.market, wanted) {
                    Listing::pin(home.store(), &found)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}
