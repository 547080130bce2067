//! What a market's pinned files cover. A reply may speak of hundreds of markets, and a CLI call
//! would have to open the files of each, so snapshots keep this once it has been worked out.

use std::{ops::Range, sync::OnceLock};

use paperfloor_core::{Fault, Interval, Market, MarketData, MarketId, Time};
use serde::{Deserialize, Serialize};

use crate::FloorView;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Option<Covered>", into = "Option<Covered>")]
pub(crate) struct Coverage(OnceLock<Covered>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Covered {
    has_volume: bool,
    /// From the first funding event to the last, and the most milliseconds between two.
    funded: Option<(Range<Time>, i64)>,
}

impl Covered {
    fn by(MarketData { bars, funding, .. }: MarketData) -> Self {
        let gaps = funding.windows(2).map(|it| it[1].time.millis() - it[0].time.millis());
        let funded = |longest| (funding[0].time..funding[funding.len() - 1].time, longest);
        Self { has_volume: bars.volume.is_some(), funded: gaps.max().map(funded) }
    }
}

impl FloorView {
    /// Whether it is plain, with no look at any row, that a market without a tape has volume, and
    /// that any funding due from `start` until now has come at least every `gap`.
    pub fn lacks_nothing(&self, id: MarketId, start: Time, gap: Interval) -> Result<bool, Fault> {
        let (listing, Coverage(kept)) = (self.markets.listing(id), self.markets.coverage(id));
        let covered = match kept.get() {
            Some(covered) => covered,
            None => {
                let data = listing.history.data(id, &self.store)?;
                kept.get_or_init(|| Covered::by(data))
            }
        };
        let is_funded = covered.funded.as_ref().is_some_and(|(all, longest)| {
            *longest <= gap.millis()
                && all.start <= self.now().min(start + gap)
                && self.now() < all.end + gap
        });
        Ok(covered.has_volume && (is_funded || listing.instrument.market == Market::Spot))
    }
}

impl From<Option<Covered>> for Coverage {
    fn from(covered: Option<Covered>) -> Self {
        Self(covered.map(OnceLock::from).unwrap_or_default())
    }
}

impl From<Coverage> for Option<Covered> {
    fn from(coverage: Coverage) -> Self {
        coverage.0.into_inner()
    }
}
