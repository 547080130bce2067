//! The names that people and programs give to columns.

use std::fmt;

use paperfloor_core::Symbol;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{name::is_money, shown};

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Column {
    Date,
    Time,
    CloseTime,
    Open,
    High,
    Low,
    Close,
    Volume,
    FundingRate,
    MarkPrice,
    Symbol,
    Skip,
}

impl fmt::Display for Column {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

impl Column {
    /// In lower case without punctuation. Where a file has several, the earliest here wins.
    fn names(self) -> &'static str {
        match self {
            Self::Date => "date day observationdate tradedate",
            Self::Time => {
                "opentime timeopen opentimestamp unix unixtime unixtimestamp timestamp datetime \
                 time starttime start fundingtime calctime gmttime utctime localtime epoch ts t"
            }
            Self::CloseTime => "closetime timeclose closetimestamp endtime timeend",
            Self::Open => "open openprice priceopen openingprice o",
            Self::High => "high highprice pricehigh h",
            Self::Low => "low lowprice pricelow l",
            Self::Close => "close closeprice priceclose closingprice closelast last c price",
            Self::Volume => "volume basevolume volumebase baseassetvolume volumefrom vol v",
            Self::FundingRate => "fundingrate lastfundingrate funding rate",
            Self::MarkPrice => "markprice mark",
            Self::Symbol => "symbol ticker pair contracts contract coin s",
            Self::Skip => "",
        }
    }
}

const NAMED: [Column; 11] = [
    Column::Date,
    Column::Time,
    Column::CloseTime,
    Column::Open,
    Column::High,
    Column::Low,
    Column::Close,
    Column::Volume,
    Column::FundingRate,
    Column::MarkPrice,
    Column::Symbol,
];

/// One cell of a header: `Open Time (UTC+8)` has the name `opentime` and the remark `UTC+8`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub text: String,
    pub name: String,
    pub remark: String,
}

impl Label {
    pub fn new(cell: &[u8]) -> Self {
        let text = shown(cell).trim().to_owned();
        // pandas spells a heading of two levels as `('Close', 'BTC-USD')`.
        let upper = text.strip_prefix("('").and_then(|levels| levels.split('\'').next());
        let whole = upper.unwrap_or(&text);
        let (name, remark) = whole.split_once(['(', '[']).unwrap_or((whole, ""));
        let name = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase);
        let mut name: String = name.collect();
        let mut remark = remark.trim_end_matches([')', ']']).trim().to_owned();
        // `timestamp_ms` and `time_utc` are times like any other.
        for unit in ["ms", "us", "ns", "utc", "gmt"] {
            if let Some(bare) = name.strip_suffix(unit).filter(|bare| bare.len() > 3) {
                (name, remark) = (bare.into(), unit.into());
            }
        }
        Self { text, name, remark }
    }

    fn rank(&self, column: Column) -> Option<usize> {
        // Hyperliquid's `t` is a bar's open and its `T` the close.
        (self.text != "T").then_some(())?;
        column.names().split_whitespace().position(|name| name == self.name)
    }

    pub fn is_known(&self) -> bool {
        NAMED.iter().any(|&column| self.rank(column).is_some())
    }
}

/// What each labelled column holds. Columns that tie for a meaning all get it.
pub fn meanings(labels: &[Label]) -> Vec<Column> {
    let best = |column| labels.iter().filter_map(|label| label.rank(column)).min();
    let wins = |label: &Label, column| label.rank(column).is_some_and(|r| Some(r) == best(column));
    let meaning = |label| NAMED.into_iter().find(|&column| wins(label, column));
    labels.iter().map(|label| meaning(label).unwrap_or(Column::Skip)).collect()
}

/// The volume in the base asset: `Volume`, or `Volume BTC` but not `Volume (USDT)`.
pub fn base_volume(
    labels: &[Label],
    plain: Option<usize>,
    symbol: Option<&Symbol>,
) -> Option<usize> {
    let asset_of = |at: usize| {
        let asset = labels[at].name.strip_prefix("volume")?.to_owned() + &labels[at].remark;
        (!asset.is_empty()).then(|| asset.to_uppercase())
    };
    let name = symbol.map_or("", Symbol::as_str);
    let is_quote = |asset: &str| asset == "QUOTE" || is_money(asset) || name.ends_with(asset);
    let named = || (0..labels.len()).filter_map(|at| Some((at, asset_of(at)?)));
    let of_base = named().find(|(_, asset)| name.starts_with(asset));
    let plain = plain.filter(|&at| asset_of(at).is_none_or(|asset| !is_quote(&asset)));
    // Of a pair of volumes, the one that is not the quote's is the base's.
    let other = || match &named().collect::<Vec<_>>()[..] {
        [(at, base), (_, quote)] if is_quote(quote) && !is_quote(base) => Some(*at),
        _ => None,
    };
    of_base.map(|(at, _)| at).or(plain).or_else(other)
}

/// The symbol in a cell such as `BTC/USDT` or `BTCUSDT Perpetual`.
pub fn symbol_in(cell: &[u8]) -> Option<Symbol> {
    str::from_utf8(cell).ok()?.split_whitespace().next()?.parse().ok()
}
