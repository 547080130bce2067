//! What a venue publishes, in the same shapes for every venue.

use paperfloor_core::{Book, Instrument, Money, Price, Quantity, Rate, Symbol, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The ten families of public market data.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    Klines,
    OrderBookDepth,
    BookTicker,
    #[serde(rename = "24h_ticker")]
    DayTicker,
    FundingRate,
    PremiumIndex,
    OpenInterest,
    OpenInterestHistory,
    LongShortRatios,
    TakerBuySellVolume,
}

impl Family {
    pub const ALL: [Self; 10] = [
        Self::Klines,
        Self::OrderBookDepth,
        Self::BookTicker,
        Self::DayTicker,
        Self::FundingRate,
        Self::PremiumIndex,
        Self::OpenInterest,
        Self::OpenInterestHistory,
        Self::LongShortRatios,
        Self::TakerBuySellVolume,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarKind {
    Trade,
    /// Perpetuals only. These bars have no volume.
    Mark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Trading,
    /// Not open yet, or paused.
    Halted,
    Delisted,
}

/// A symbol and the venue's published rules for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    pub symbol: Symbol,
    /// The venue's own name for it, such as `PF_XBTUSD`.
    pub native: String,
    /// The asset that its prices are in.
    pub quote: String,
    pub status: Status,
    pub listed_at: Option<Time>,
    /// Where the venue has named the time, which may still lie ahead.
    pub delisted_at: Option<Time>,
    /// Binance publishes no brackets without a key, so there they come from the shipped table
    /// or are the assumed ones.
    pub instrument: Instrument,
}

/// Rows that are proven complete from the start of what was asked up to `through`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Known<T> {
    pub rows: Vec<T>,
    /// Bars: every bar that opens before it is here. Funding: every event at or before it is.
    /// What is missing before it is a real gap; what lies after it is not known yet.
    pub through: Time,
    /// The symbol is delisted, and no row will ever follow.
    pub ended: bool,
}

/// An order book whose sides do not cross, and when it was so.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Depth {
    pub time: Time,
    pub book: Book,
}

/// The best bid and ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BookTicker {
    pub bid: Price,
    pub bid_size: Quantity,
    pub ask: Price,
    pub ask_size: Quantity,
}

/// The last 24 hours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DayTicker {
    pub last: Price,
    pub open: Price,
    pub high: Price,
    pub low: Price,
    /// In the base asset.
    pub volume: Quantity,
    pub quote_volume: Money,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PremiumIndex {
    pub mark: Price,
    pub index: Price,
    /// The running estimate for the next event, not the last settled rate.
    pub next_funding_rate: Rate,
    pub next_funding_time: Time,
}

/// A series that a venue publishes once a period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    /// Two values: in the base asset, and in the quote asset.
    OpenInterest,
    /// Long over short, among all accounts.
    AccountRatio,
    /// The same among the largest accounts.
    TopAccountRatio,
    /// The same by the size of their positions.
    TopPositionRatio,
    /// Three values: buys over sells, buys, and sells.
    TakerVolume,
}

impl Statistic {
    /// How many values a sample has.
    pub const fn width(self) -> usize {
        match self {
            Self::OpenInterest => 2,
            Self::TakerVolume => 3,
            _ => 1,
        }
    }

    pub const fn family(self) -> Family {
        match self {
            Self::OpenInterest => Family::OpenInterestHistory,
            Self::TakerVolume => Family::TakerBuySellVolume,
            _ => Family::LongShortRatios,
        }
    }
}

/// One period of a statistic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The venue's own stamp.
    pub time: Time,
    /// The end of the period.
    pub known_at: Time,
    pub values: Vec<Quantity>,
}
