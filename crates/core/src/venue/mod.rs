//! Pools, lending pools and NFT collections.
//!
//! A venue is fixed terms and a series of rows. All that it pays and charges follows from the last
//! row known at the clock, so moving the clock computes nothing.
//!
//! A new kind is a file with a `Dealer`, and a variant of each of the three enums here.

mod collection;
mod deal;
mod dealer;
mod lending;
mod pool;

use bytemuck::{Pod, Zeroable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::dealer::{Dealer, Draft};
pub use self::{
    collection::{Collection, CollectionState},
    deal::{Deal, Holding, HoldingValue, Lot, VenueAction, Verb},
    lending::{LendingState, RateCurve, lending_rows},
    pool::{Pool, PoolState},
};
use crate::{Interval, MarketId, Money, Overflow, Price, Quantity, Rate, Symbol, Time};

const YEAR: Interval = Interval::DAY.times(365);
/// 1 in the units of money, prices, quantities and rates.
const ONE: i128 = crate::SCALE as i128;
/// An index of 1.
const INDEX_ONE: i128 = 1_000_000_000_000_000_000;

/// A place in the floor's list of venues.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VenueId(pub u32);

impl VenueId {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VenueKind {
    Pool,
    Lending,
    Collection,
}

impl VenueKind {
    /// What a list of them is called.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Pool => "pools",
            Self::Lending => "lending",
            Self::Collection => "collections",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VenueTerms {
    Pool(Pool),
    Lending,
    Collection(Collection),
}

impl VenueTerms {
    pub(crate) fn dealer(&self) -> &dyn Dealer {
        match self {
            Self::Pool(pool) => pool,
            Self::Lending => &lending::Lending,
            Self::Collection(collection) => collection,
        }
    }
}

/// What anyone can see of a venue at one time, before any deal of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum VenueState {
    Pool(PoolState),
    Lending(LendingState),
    Collection(CollectionState),
}

/// A venue as it stood from `time`, when this became known. What does not apply is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable, Serialize)]
#[repr(C)]
pub struct VenueRow {
    pub time: Time,
    /// Of a pool's token, or of one item of a collection.
    pub price: Price,
    /// What a lender, or a provider in a recorded pool, earns in a year, as a fraction.
    pub rate: Rate,
    /// The share of a lending pool that is lent out.
    pub utilisation: Rate,
    /// A pool's worth, all that is supplied to a lending pool, or a collection's sales.
    pub size: Quantity,
    /// A running total that a floor derives: fees for each unit of liquidity, what 1 lent has
    /// grown to, or the items that others have minted.
    pub index: i128,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VenueSpec {
    pub name: Symbol,
    /// The market whose prices a pool follows.
    pub market: Option<MarketId>,
    /// What every action costs, whatever its size.
    pub gas: Money,
    /// How long a row stays fresh. After that the venue takes no new money, and pays no interest.
    pub max_age: Interval,
    pub terms: VenueTerms,
}

impl VenueSpec {
    pub fn kind(&self) -> VenueKind {
        self.terms.dealer().kind()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Venue<'a> {
    pub spec: &'a VenueSpec,
    /// In rising time order. They may reach past the clock: nothing later is read.
    rows: &'a [VenueRow],
}

impl<'a> Venue<'a> {
    pub fn new(spec: &'a VenueSpec, rows: &'a [VenueRow]) -> Self {
        Self { spec, rows }
    }

    /// The venue without the rows that come after `now`.
    pub fn known_at(self, now: Time) -> Self {
        Self { rows: &self.rows[..rows_by(self.rows, now)], ..self }
    }

    /// The last row known at `now`.
    pub fn row(&self, now: Time) -> Option<&'a VenueRow> {
        self.known_at(now).rows.last()
    }

    /// Whether it has a row recent enough to take new money on.
    pub fn is_fresh(&self, now: Time) -> bool {
        self.row(now).is_some_and(|row| now < row.time + self.spec.max_age)
    }

    /// `None` before its first row.
    pub fn state(&self, now: Time) -> Result<Option<VenueState>, Overflow> {
        let known = self.known_at(now);
        known.rows.last().map(|row| self.spec.terms.dealer().state(&known, row, now)).transpose()
    }
}

/// How many of the rising `rows` have come by `time`.
fn rows_by(rows: &[VenueRow], time: Time) -> usize {
    let has_come = |row: &VenueRow| row.time <= time;
    match rows {
        [.., last] if has_come(last) => return rows.len(),
        // Most come evenly, so a guess spares a search's cache misses. A sim makes thousands.
        [first, second, ..] if has_come(first) => {
            let since_first = |time: Time| time.millis().abs_diff(first.time.millis()) as usize;
            let last_come =
                (since_first(time) / since_first(second.time).max(1)).min(rows.len() - 2);
            if has_come(&rows[last_come]) && !has_come(&rows[last_come + 1]) {
                return last_come + 1;
            }
        }
        _ => {}
    }
    rows.partition_point(has_come)
}

/// 1 less a fraction, in units.
fn rest_of(fraction: Rate) -> i128 {
    ONE - i128::from(fraction.units())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_counted_however_they_are_spaced() {
        let spacings: [&[i64]; 6] =
            [&[], &[3], &[2, 5, 8, 11], &[2, 2, 5, 5, 9], &[1, 9, 10, 11], &[1, 2, 3, 12]];
        for (times, now) in spacings.iter().flat_map(|it| (0..14).map(move |now| (it, now))) {
            let row = |&time| VenueRow { time: Time::from_millis(time), ..VenueRow::default() };
            let counted = rows_by(&Vec::from_iter(times.iter().map(row)), Time::from_millis(now));
            assert_eq!(counted, times.iter().filter(|&&it| it <= now).count(), "{times:?} {now}");
        }
    }
}
