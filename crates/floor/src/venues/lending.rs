//! Declaring a lending pool.

use paperfloor_core::{Fault, Interval, Money, RateCurve, Symbol, VenueTerms, lending_rows};
use paperfloor_data::{MODEL_STEP, SeriesKind, modelled_lending};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::site::{Draft, Plan, Record, Site, spec};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LendingPlan {
    /// Default: its series, or LEND.
    pub name: Option<Symbol>,
    /// Imported rates, in place of the model.
    pub series: Option<Symbol>,
    /// Default 1.
    pub gas: Option<Money>,
    pub curve: Option<RateCurve>,
    pub seed: Option<u32>,
}

impl Plan for LendingPlan {
    fn draft(&self, site: &Site, place: u32) -> Result<Draft, Fault> {
        let idle = [("curve", self.curve.is_some()), ("seed", self.seed.is_some())];
        let (rates, max_age, source) =
            match site.record(self.series.as_ref(), SeriesKind::Lending, &idle)? {
                // Twice its interval, since sources stamp their rows at varying hours.
                Some(Record { rows, interval, source }) => (rows, interval.times(2), Some(source)),
                None => {
                    let (curve, seed) =
                        (self.curve.unwrap_or_default(), site.seed(self.seed, place)?);
                    curve.validate().map_err(|fault| fault.within("curve"))?;
                    let (span, supplied) = (site.span(Interval::WEEK), Money::whole(100_000_000));
                    (modelled_lending(seed, span, &curve, supplied), MODEL_STEP, None)
                }
            };
        let name = self.name.as_ref().or(self.series.as_ref());
        let spec = spec((name, "LEND"), self.gas, max_age, VenueTerms::Lending)?;
        Ok(Draft { spec, source, rows: lending_rows(&rates, max_age)? })
    }
}
