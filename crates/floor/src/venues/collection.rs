//! Declaring an NFT collection.

use paperfloor_core::{Collection, Fault, Interval, Money, Price, Rate, Symbol, VenueTerms};
use paperfloor_data::{MODEL_STEP, SeriesKind, modelled_collection};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::site::{Draft, Plan, Record, Site, per_mille, setting, spec};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CollectionPlan {
    /// Default: its series, or NFT.
    pub name: Option<Symbol>,
    /// Imported sales, in place of the model.
    pub series: Option<Symbol>,
    /// Default 1.
    pub gas: Option<Money>,
    /// Default 10000.
    pub supply: Option<u32>,
    /// Default: the series' first price, or 100.
    pub mint_price: Option<Price>,
    /// Default 0.05.
    pub royalty: Option<Rate>,
    /// Default 0.025.
    pub market_fee: Option<Rate>,
    /// How far bid and ask lie from the going price. Default 0.05.
    pub spread: Option<Rate>,
    pub seed: Option<u32>,
}

impl Plan for CollectionPlan {
    fn draft(&self, site: &Site, place: u32) -> Result<Draft, Fault> {
        let idle = [("seed", self.seed.is_some())];
        let record = site.record(self.series.as_ref(), SeriesKind::Collection, &idle)?;
        let first = record.as_ref().map_or(Price::whole(100), |record| record.rows[0].price);
        let share = |field, given, usual| setting(field, given, usual, Rate::ZERO..=per_mille(300));
        let prices = Price::from_units(1)..=Price::LARGEST;
        let terms = Collection {
            supply: setting("supply", self.supply, 10_000, 20..=1_000_000)?,
            mint_price: setting("mint_price", self.mint_price, first, prices)?,
            royalty: share("royalty", self.royalty, per_mille(50))?,
            market_fee: share("market_fee", self.market_fee, per_mille(25))?,
            spread: share("spread", self.spread, per_mille(50))?,
        };
        let (sales, max_age, source) = match record {
            Some(Record { rows, interval, source }) => (rows, interval, Some(source)),
            None => {
                let (seed, span) = (site.seed(self.seed, place)?, site.span(MODEL_STEP.times(0)));
                (modelled_collection(seed, span, terms.mint_price), MODEL_STEP, None)
            }
        };
        let name = self.name.as_ref().or(self.series.as_ref());
        let spec = spec((name, "NFT"), self.gas, max_age, VenueTerms::Collection(terms))?;
        Ok(Draft { spec, source, rows: terms.rows(&sales, Interval::WEEK)? })
    }
}
