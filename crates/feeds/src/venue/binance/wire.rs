//! Binance's replies, as far as they are read.

use paperfloor_core::{Instrument, Market, Time};
use paperfloor_data::shipped_rules;
use serde::{Deserialize, de::IgnoredAny as Skip};

use crate::venue::{
    records::{Listing, Status},
    source::{Decimal, Millis},
};

/// A perpetual that nobody plans to delist has a delivery date in 2100.
const NO_DELIVERY: Time = Time::from_millis(4_102_444_800_000);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerTime {
    pub server_time: Millis,
}

#[derive(Deserialize)]
pub struct ExchangeInfo {
    pub symbols: Vec<Rules>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rules {
    symbol: String,
    status: String,
    quote_asset: String,
    contract_type: Option<String>,
    onboard_date: Option<Millis>,
    delivery_date: Option<Millis>,
    filters: Vec<Filter>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Filter {
    filter_type: String,
    tick_size: Option<Decimal>,
    step_size: Option<Decimal>,
    #[serde(alias = "minNotional")]
    notional: Option<Decimal>,
}

impl Rules {
    /// `None` for a dated contract, and for rules that 8 decimal places cannot hold.
    pub fn listing(self, market: Market) -> Option<Listing> {
        let filter = |name: &str| self.filters.iter().find(|filter| filter.filter_type == name);
        let tick = filter("PRICE_FILTER")?.tick_size.filter(|tick| !tick.rounded)?.price().ok()?;
        let step = filter("LOT_SIZE")?.step_size?.quantity();
        let notional = filter("MIN_NOTIONAL").or(filter("NOTIONAL")).and_then(|one| one.notional);
        let undated = self.contract_type.as_ref().is_none_or(|kind| kind.ends_with("PERPETUAL"));
        let mut instrument = Instrument {
            step_size: step,
            min_notional: notional.unwrap_or_default().money(),
            ..Instrument::assumed(self.symbol.parse().ok()?, market, tick)
        };
        if let Some(shipped) = shipped_rules(&instrument.symbol).filter(|_| market == Market::Perp)
        {
            instrument.brackets = shipped.brackets;
        }
        (undated && instrument.validate().is_ok()).then(|| Listing {
            symbol: instrument.symbol.clone(),
            status: match &*self.status {
                "TRADING" => Status::Trading,
                "SETTLING" | "DELIVERING" | "DELIVERED" | "CLOSE" => Status::Delisted,
                _ => Status::Halted,
            },
            native: self.symbol,
            quote: self.quote_asset,
            listed_at: self.onboard_date.map(|date| date.0),
            delisted_at: self.delivery_date.map(|date| date.0).filter(|date| *date < NO_DELIVERY),
            instrument,
        })
    }
}

/// Open time, open, high, low, close and volume, and six slots that are not used.
pub type Kline =
    (Millis, Decimal, Decimal, Decimal, Decimal, Decimal, Skip, Skip, Skip, Skip, Skip, Skip);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Funding {
    pub funding_time: Millis,
    pub funding_rate: Decimal,
    #[serde(default)]
    pub mark_price: Decimal,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FundingInfo {
    pub symbol: String,
    pub funding_interval_hours: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BookTicker {
    pub symbol: String,
    pub bid_price: Decimal,
    pub bid_qty: Decimal,
    pub ask_price: Decimal,
    pub ask_qty: Decimal,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DayTicker {
    pub symbol: String,
    pub last_price: Decimal,
    pub open_price: Decimal,
    pub high_price: Decimal,
    pub low_price: Decimal,
    pub volume: Decimal,
    pub quote_volume: Decimal,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PremiumIndex {
    pub symbol: String,
    pub mark_price: Decimal,
    pub index_price: Decimal,
    pub last_funding_rate: Decimal,
    pub next_funding_time: Millis,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenInterest {
    pub open_interest: Decimal,
}
