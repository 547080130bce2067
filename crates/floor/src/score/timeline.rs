//! The times at which wallets are valued, and what the market did meanwhile.

use std::ops::Range;

use paperfloor_core::{
    Fault, FundingEvent, Interval, MarketData, MarketId, Price, Rate, Rules, Time, Venue,
};
use paperfloor_journal::Hash;

use super::rate;
use crate::FloorView;

/// Past this many bars, wallets are valued at every second close, or every third.
const MOST_MARKS: i64 = 20_000;

/// One market, as buying and holding it is measured.
pub struct Yardstick {
    pub market: MarketId,
    /// At each of the timeline's edges.
    pub prices: Vec<Option<Price>>,
    pub funding: Vec<FundingEvent>,
}

pub struct Timeline<'a> {
    rules: Rules<'a>,
    venues: Vec<Venue<'a>>,
    markets: Vec<MarketData<'a>>,
    last_prices: Vec<Option<Price>>,
    pub(super) marks: Vec<Time>,
    /// Between most marks, and between edges.
    stride: Interval,
    pub(super) period: Option<Interval>,
    /// Where the first period begins, and each ends. Every one is a mark.
    pub edges: Vec<Time>,
    /// A live floor keeps only the minutes in which a wallet was busy, so it needs the venue's.
    pub yardsticks: Vec<Yardstick>,
}

impl<'a> Timeline<'a> {
    /// From `from` to the view's clock, cut at each multiple of any `period`.
    pub fn new(view: &'a FloorView, from: Time, period: Option<Interval>) -> Result<Self, Fault> {
        let (span, bar) = (from..view.now().max(from), view.charter.interval);
        let inner_edges = period.into_iter().flat_map(|period| multiples(period, &span));
        let edges: Vec<_> = [from].into_iter().chain(inner_edges).chain([span.end]).collect();
        let bars = (span.end.millis() - from.millis()) / bar.millis();
        let stride = bar.times(bars / MOST_MARKS + 1);
        let mut marks: Vec<_> = multiples(stride, &span).collect();
        marks.extend(&edges);
        marks.sort();
        marks.dedup();
        marks.resize(marks.len().max(2), from);
        let markets = view.markets.ids().map(|id| view.data(id)).collect::<Result<Vec<_>, _>>()?;
        let last_prices = view.markets.ids().map(|id| view.last_price(id));
        let last_prices = last_prices.collect::<Result<_, _>>()?;
        let rules = Rules::new(view.markets.instruments(), &view.charter.costs, &view.charter.law);
        // With no warm-up, holding begins at the first open.
        let price = |data: &MarketData, edge| {
            data.last_price(edge).or_else(|| Some(data.bars.opening_at(edge)?.open))
        };
        let yardstick = |data: &MarketData| Yardstick {
            market: data.id,
            prices: edges.iter().map(|&edge| price(data, edge)).collect(),
            funding: data.funding.to_vec(),
        };
        let yardsticks = markets.iter().map(yardstick).collect();
        let venues = view.venues()?;
        Ok(Self { rules, venues, markets, last_prices, marks, stride, period, edges, yardsticks })
    }

    /// What equal longs in every market returned in each period, with funding and dividends.
    pub fn buy_and_hold(&self) -> Vec<Rate> {
        let of_period = |period: usize| {
            let held = |it: &Yardstick| {
                let after = |time| it.funding.partition_point(|event| event.time <= time);
                let paid = &it.funding[after(self.edges[period])..after(self.edges[period + 1])];
                let growth = it.prices[period + 1]?.to_f64() / it.prices[period]?.to_f64();
                let rates: f64 = paid.iter().map(|event| event.rate.to_f64()).sum();
                Some(growth - 1.0 - rates * (1.0 + growth) / 2.0)
            };
            let returns: Vec<_> = self.yardsticks.iter().filter_map(held).collect();
            rate(returns.iter().sum::<f64>() / returns.len().max(1) as f64)
        };
        (0..self.edges.len() - 1).map(of_period).collect()
    }

    pub(super) fn end(&self) -> Time {
        self.marks[self.marks.len() - 1]
    }

    /// Tells whether the first `marks` or their prices have changed: a live floor may get a bar late.
    pub(super) fn fingerprint(&self, marks: usize) -> Option<Hash> {
        let time = *self.marks.get(marks.saturating_sub(1))?;
        let known = |data: &MarketData| (data.bars.rows_known_at(time), data.last_price(time));
        let edges = self.edges.partition_point(|edge| *edge <= time);
        let yardsticks = self.yardsticks.iter().map(|it| (it.market, &it.prices[..edges]));
        let prices = (Vec::from_iter(self.markets.iter().map(known)), Vec::from_iter(yardsticks));
        Some(Hash::of(
            &serde_json::to_vec(&(self.edges[0], self.stride, time, prices))
                .expect("prices are plain data"),
        ))
    }

    pub(super) fn rules(&self) -> Rules<'_> {
        Rules { venues: &self.venues, ..self.rules }
    }

    pub(super) fn price(&self, market: MarketId, mark: usize) -> Option<Price> {
        match mark + 1 == self.marks.len() {
            true => *self.last_prices.get(market.index())?,
            false => self.markets.get(market.index())?.last_price(self.marks[mark]),
        }
    }

    pub(super) fn first_price(&self, market: MarketId, period: usize) -> Option<Price> {
        self.yardsticks.iter().find(|it| it.market == market)?.prices[period]
    }

    /// When the market's newest bar had closed, as of `time`.
    pub(super) fn last_close(&self, market: MarketId, time: Time) -> Option<Time> {
        Some(self.markets.get(market.index())?.bars.known_at(time).span()?.end)
    }
}

/// Those strictly inside the span.
fn multiples(step: Interval, span: &Range<Time>) -> impl Iterator<Item = Time> {
    let first = span.start.floor(step) + step;
    (0..).map(move |count| first + step.times(count)).take_while(|time| *time < span.end)
}
