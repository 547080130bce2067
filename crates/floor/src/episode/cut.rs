//! One market's history over a span, held in memory.

use std::collections::BTreeMap;

use paperfloor_core::{BarColumns, FundingEvent, Instrument, MarketData, MarketId};
use paperfloor_data::{Reading, SeriesKind};

#[derive(Debug)]
pub struct Cut {
    pub instrument: Instrument,
    pub assumed_rules: bool,
    pub pays_dividends: bool,
    pub source: String,
    pub bars: BarColumns,
    pub finer: Option<BarColumns>,
    pub marks: Option<BarColumns>,
    pub funding_marks: Option<BarColumns>,
    pub funding: Vec<FundingEvent>,
    pub readings: BTreeMap<SeriesKind, Vec<Reading>>,
}

impl Cut {
    pub fn data(&self, id: MarketId) -> MarketData<'_> {
        MarketData {
            id,
            bars: self.bars.view(),
            marks: self.marks.as_ref().map(BarColumns::view),
            funding_marks: self.funding_marks.as_ref().map(BarColumns::view),
            finer: self.finer.as_ref().map(BarColumns::view),
            funding: &self.funding,
        }
    }
}
