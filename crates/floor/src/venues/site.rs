//! What every kind of venue is drafted from: the floor's terms, its markets and the home's series.

use std::ops::{Range, RangeInclusive};

use paperfloor_core::{
    Code, Fault, Interval, Money, Problem, Rate, SCALE, Symbol, Time, VenueRow, VenueSpec,
    VenueTerms, in_range,
};
use paperfloor_data::{Catalog, MODEL_STEP, SeriesKind, Store};
use serde::Serialize;

use crate::{Charter, ClockKind, Markets, secret_seed};

/// How far ahead a live floor's modelled venues reach.
const LIVE_SPAN: Interval = Interval::DAY.times(3653);

const NO_SERIES: Problem = Code::NOT_FOUND.problem(
    "No series of this kind and name is stored.",
    "Use one of `stored`, add it with `data import`, or leave `series` out for a model.",
);
const OTHER_TIMES: Problem = Code::INVALID_ARGUMENT.problem(
    "The series has no rows between the floor's start and its end.",
    "Create the floor on times from `first` to `last`.",
);
const ONLY_FOR_MODELS: Problem = Code::INVALID_ARGUMENT
    .problem("This setting shapes a model, and `series` replaces the model.", "Leave one out.");
pub(super) const NOT_ON_THIS_CLOCK: Problem = Code::INVALID_ARGUMENT.problem(
    "A live floor takes only modelled lending pools and collections, and a context floor none.",
    "Leave this out, or create a replay floor.",
);
const NAME_TAKEN: Problem =
    Code::INVALID_ARGUMENT.problem("Two venues have the same name.", "Give each its own `name`.");

pub(super) const fn per_mille(count: i64) -> Rate {
    Rate::from_units(count * SCALE / 1000)
}

/// What an operator asks of one kind of venue.
pub(super) trait Plan {
    /// `place` is its number among the floor's venues.
    fn draft(&self, site: &Site, place: u32) -> Result<Draft, Fault>;
}

/// A venue whose rows are not stored yet.
pub(super) struct Draft {
    pub spec: VenueSpec,
    pub source: Option<String>,
    pub rows: Vec<VenueRow>,
}

/// An imported series, each row moved to the end of its period, when it became known.
pub(super) struct Record {
    pub rows: Vec<VenueRow>,
    pub interval: Interval,
    pub source: String,
}

pub(super) struct Site<'a> {
    pub charter: &'a Charter,
    pub markets: Markets,
    pub catalog: &'a Catalog,
    pub store: &'a Store,
}

pub(super) fn spec(
    (name, otherwise): (Option<&Symbol>, &str),
    gas: Option<Money>,
    max_age: Interval,
    terms: VenueTerms,
) -> Result<VenueSpec, Fault> {
    let name = name.cloned().unwrap_or_else(|| otherwise.parse().expect("a valid name"));
    let gas = setting("gas", gas, Money::whole(1), Money::ZERO..=Money::whole(1_000_000))?;
    Ok(VenueSpec { name, market: None, gas, max_age, terms })
}

pub(super) fn setting<T>(
    field: &str,
    given: Option<T>,
    default: T,
    allowed: RangeInclusive<T>,
) -> Result<T, Fault>
where
    T: Copy + PartialOrd + Serialize,
{
    let value = given.unwrap_or(default);
    in_range(field, value, *allowed.start(), *allowed.end()).map(|()| value)
}

impl Site<'_> {
    pub fn draft<P: Plan>(
        &self,
        field: &str,
        plans: &Option<Vec<P>>,
        drafts: &mut Vec<Draft>,
    ) -> Result<(), Fault> {
        for (at, plan) in plans.iter().flatten().enumerate() {
            if self.charter.clock == ClockKind::Context {
                return Err(NOT_ON_THIS_CLOCK.at(field));
            }
            let within = |fault: Fault| fault.within(&format!("{field}[{at}]"));
            let draft = plan.draft(self, drafts.len() as u32).map_err(within)?;
            if drafts.iter().any(|other| other.spec.name == draft.spec.name) {
                return Err(within(NAME_TAKEN.at("name").with("name", draft.spec.name)));
            }
            drafts.push(draft);
        }
        Ok(())
    }

    /// Unless one is given, no two models move alike, on one floor or on two that start apart. A
    /// live floor's is secret, since its future must be unknown to all.
    pub fn seed(&self, given: Option<u32>, place: u32) -> Result<u64, Fault> {
        match (given, self.charter.clock) {
            (Some(seed), _) => Ok(seed.into()),
            (_, ClockKind::Live) => secret_seed(),
            _ => Ok((self.charter.start.millis() as u64).wrapping_add(place.into())),
        }
    }

    /// The times that a model must cover, with `before` of them already past at the start.
    pub fn span(&self, before: Interval) -> Range<Time> {
        let &Charter { start, end, .. } = self.charter;
        start.floor(MODEL_STEP) - before..if end < Time::NEVER { end } else { start + LIVE_SPAN }
    }

    /// `for_models` are the settings that a series makes idle, and whether each was given.
    pub fn record(
        &self,
        name: Option<&Symbol>,
        kind: SeriesKind,
        for_models: &[(&str, bool)],
    ) -> Result<Option<Record>, Fault> {
        let Some(name) = name else { return Ok(None) };
        if let Some((field, _)) = for_models.iter().find(|(_, given)| *given) {
            return Err(ONLY_FOR_MODELS.at(*field));
        }
        if self.charter.clock != ClockKind::Replay {
            return Err(NOT_ON_THIS_CLOCK.at("series"));
        }
        let stored = self.catalog.iter().filter(|series| series.key.kind == kind);
        let Some(series) = stored.clone().find(|series| series.key.symbol == *name) else {
            let names: Vec<_> = stored.map(|series| &series.key.symbol).take(20).collect();
            return Err(NO_SERIES.at("series").with("stored", names));
        };
        let (interval, span) = (series.key.interval.unwrap_or(Interval::DAY), series.span());
        if span.start + interval >= self.charter.end || span.end < self.charter.start {
            return Err(OTHER_TIMES.at("series").with("first", span.start).with("last", span.end));
        }
        self.store.verify(series.hash)?;
        let known = |row: &VenueRow| VenueRow { time: row.time + interval, ..*row };
        let rows = self.store.venue_rows(series.hash)?.view().iter().map(known).collect();
        Ok(Some(Record { rows, interval, source: series.key.source.clone() }))
    }
}
