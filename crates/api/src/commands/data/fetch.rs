//! Downloading history.

use paperfloor_core::{Code, Fault, Interval, Market, Problem, Symbol, Time};
use paperfloor_data::Gap;
use paperfloor_feeds::{Fetch, FetchKind, Fetched, Origin, VenueName};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Coverage;
use crate::{
    Caveat, Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind,
    commands::{
        market::Window,
        reference::{FactsStored, WantedFacts},
    },
    fetching::{self, NETWORK_ERRORS, NOT_FETCHED},
    seats,
};

const MOST_BARS: u64 = 20_000_000;
const MOST_SHOWN: usize = 24;
const DEFAULT_SPAN: Interval = Interval::DAY.times(30);

const NOTHING_ASKED: Problem = Code::USAGE.problem(
    "Nothing to fetch is named.",
    "Give `symbols` for bars, or `series`, `entities`, `tickers`, `funds`, `options` or `rules`.",
);

const ARCHIVE_ONLY: Caveat = Caveat {
    code: "archive_only",
    message: "Binance's API did not answer, so only its archive was used: no rules and no recent tail.",
};

/// Download a venue's history, or reference data, into the store. Only missing bars are downloaded,
/// so a fetch that was stopped is finished by sending it again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DataFetch {
    /// For bars.
    #[schemars(length(min = 1, max = 100))]
    symbols: Option<Vec<Symbol>>,
    /// Default: 30 days before `to`.
    from: Option<Time>,
    /// Exclusive. Default: now.
    to: Option<Time>,
    /// Default: 1m.
    interval: Option<Interval>,
    /// Default: bars, mark and funding; on spot, bars.
    #[schemars(length(min = 1, max = 4))]
    kinds: Option<Vec<FetchKind>>,
    /// Default: perp.
    market: Option<Market>,
    /// Default: Binance or, where it cannot give this span, the first that answers.
    venue: Option<VenueName>,
    #[serde(flatten)]
    facts: WantedFacts,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Downloaded {
    /// Null where no bars were asked for.
    venue: Option<VenueName>,
    /// Rows that this call stored, over all series.
    added: u64,
    /// The first 24. `data list` shows them all.
    series: Vec<Series>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<FactsStored>,
}

#[derive(Serialize, JsonSchema)]
struct Series {
    /// All that is stored now.
    #[serde(flatten)]
    stored: Coverage,
    /// Rows that this call stored.
    added: u64,
    /// Holes in the stored series.
    gaps: u64,
    /// The first spans that could not be had this time.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unavailable: Vec<Gap>,
}

impl Command for DataFetch {
    const NAME: &str = "data fetch";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str =
        r#"{"symbols": ["BTCUSDT"], "from": "2025-05-01", "to": "2025-06-01", "interval": "1h"}"#;
    const ERRORS: &[Code] = NETWORK_ERRORS;
    const SLOW: bool = true;
    type Output = Downloaded;

    fn run(self, context: &Context) -> Result<Done<Downloaded>, Fault> {
        Window::new(self.from, self.to, None)?;
        let mut reply = match self.symbols.clone() {
            Some(symbols) => self.history(context, symbols)?,
            None if self.facts.is_empty() => return Err(NOTHING_ASKED.at("symbols")),
            None => Reply::new(Downloaded::default()),
        };
        let schedule = (self.from, self.to, self.interval);
        reply.data.facts = self.facts.fetch(context, schedule, &mut reply.notes)?;
        context.answer(Reply { keep: true, ..reply })
    }
}

impl DataFetch {
    fn history(
        &self,
        context: &Context,
        mut symbols: Vec<Symbol>,
    ) -> Result<Reply<Downloaded>, Fault> {
        let (market, to) = (self.market.unwrap_or_default(), self.to.unwrap_or(Time::NEVER));
        let origin = Origin::open(context.home.guard()?, self.venue, market, to)?;
        let mut kinds = self.kinds.clone().unwrap_or_else(|| FetchKind::for_trading(market).into());
        kinds.sort();
        kinds.dedup();
        symbols.sort();
        symbols.dedup();
        let fetch = Fetch {
            symbols: &symbols,
            kinds: &kinds,
            interval: self.interval.unwrap_or(Interval::MINUTE),
            span: self.from.unwrap_or(to.min(origin.now()) - DEFAULT_SPAN)..to,
            most_bars: MOST_BARS,
        };
        let fetched = fetching::run(context, &origin, &fetch)?;

        let mut notes = Notes::default();
        notes.prices_from(&origin.name().to_string());
        if origin.api().is_err() {
            notes.caveat(ARCHIVE_ONLY, None);
        }
        for symbol in &symbols {
            let own = || fetched.iter().filter(|one| one.series.key.symbol == *symbol);
            if own().count() < kinds.len() || own().any(|one| !one.unavailable.is_empty()) {
                notes.caveat(NOT_FETCHED, Some(symbol));
            }
        }
        let describe = |Fetched { series, added, unavailable }| Series {
            stored: Coverage::of(&series),
            added,
            gaps: series.gaps.count,
            unavailable: unavailable.into_iter().take(3).collect(),
        };
        let added = fetched.iter().map(|one| one.added).sum();
        let series = fetched.into_iter().take(MOST_SHOWN).map(describe).collect();
        Ok(Reply::new(Downloaded { venue: Some(origin.name()), added, series, facts: None })
            .noted(notes))
    }
}
