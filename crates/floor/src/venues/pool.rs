//! Declaring a constant-product pool.

use paperfloor_core::{
    Bar, Code, Fault, Interval, Market, Money, Pool, Problem, Rate, Symbol, VenueSpec, VenueTerms,
};
use paperfloor_data::SeriesKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::site::{Draft, NOT_ON_THIS_CLOCK, Plan, Site, per_mille, setting, spec};
use crate::ClockKind;

const STALE_PRICES: Problem = Code::INVALID_ARGUMENT.problem(
    "The pool's own prices are coarser than the floor's bars, and would be free money.",
    "Give `symbol`, so that it follows that market, or a floor `interval` of at least its own.",
);

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolPlan {
    /// Default: its symbol, or else its series.
    pub name: Option<Symbol>,
    /// The floor's market that it follows. Default: the first, unless it has a `series`.
    pub symbol: Option<Symbol>,
    /// An imported pool, for depth and fee income, and for prices if there is no `symbol`.
    pub series: Option<Symbol>,
    /// Default 0.003.
    pub fee: Option<Rate>,
    /// Default 1.
    pub gas: Option<Money>,
    /// What a modelled pool is worth at first. Default 10000000.
    pub depth: Option<Money>,
    /// The share of that traded each day beside arbitrage. Default 0.
    pub daily_turnover: Option<Rate>,
}

impl Plan for PoolPlan {
    fn draft(&self, site: &Site, _: u32) -> Result<Draft, Fault> {
        if site.charter.clock != ClockKind::Replay {
            return Err(NOT_ON_THIS_CLOCK.into());
        }
        let pool =
            Pool { fee: setting("fee", self.fee, per_mille(3), Rate::ZERO..=per_mille(100))? };
        let idle =
            [("depth", self.depth.is_some()), ("daily_turnover", self.daily_turnover.is_some())];
        let record = site.record(self.series.as_ref(), SeriesKind::Pool, &idle)?;
        let first = &site.markets.instruments()[0].symbol;
        let symbol = self.symbol.as_ref().or(record.is_none().then_some(first));
        let find = |symbol| {
            site.markets
                .find(symbol, Some(Market::Spot))
                .or_else(|_| site.markets.find(symbol, None))
        };
        let market = symbol.map(find).transpose()?;
        let (closes, interval): (Vec<_>, _) = match (market, &record) {
            (None, Some(record)) if record.interval <= site.charter.interval => {
                (record.rows.iter().map(|row| (row.time, row.price)).collect(), record.interval)
            }
            (None, _) => return Err(STALE_PRICES.at("symbol")),
            (Some(id), _) => {
                let bars = site.markets.listing(id).history.data(id, site.store)?.bars;
                let span = site.span(Interval::WEEK.max(bars.interval));
                let bars = bars.between(span.start, span.end);
                let close = |bar: Bar| (bar.time + bars.interval, bar.close);
                (bars.iter().map(close).collect(), bars.interval)
            }
        };
        let closes = closes.into_iter();
        let rows = match &record {
            Some(it) => Pool::recorded(closes, interval, &it.rows, it.interval.times(2))?,
            None => {
                let depths = Money::whole(1000)..=Money::whole(1_000_000_000_000);
                let depth = setting("depth", self.depth, Money::whole(10_000_000), depths)?;
                let turnovers = Rate::ZERO..=Rate::whole(10);
                let turnover =
                    setting("daily_turnover", self.daily_turnover, Rate::ZERO, turnovers);
                pool.following(closes, interval, depth, turnover?)?
            }
        };
        let name = self.name.as_ref().or(symbol).or(self.series.as_ref());
        let spec = spec((name, "POOL"), self.gas, interval, VenueTerms::Pool(pool))?;
        Ok(Draft { spec: VenueSpec { market, ..spec }, source: record.map(|it| it.source), rows })
    }
}
