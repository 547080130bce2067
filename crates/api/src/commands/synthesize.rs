//! A seeded market, for trying Paperfloor with no files and no network.

use paperfloor_core::{Fault, Interval, Market, Symbol, Time};
use paperfloor_data::{
    Rows, SYNTHETIC_SOURCE, SeriesKey, SeriesKind, Shock, shocked, synthetic_market,
};
use paperfloor_floor::HomeEvent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind, seats};

const A_WEEK_OF_MINUTES: u32 = 7 * 24 * 60;

/// Store a seeded random market of 1-minute perpetual bars with funding. Every reply that uses it
/// says that it is synthetic.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DataSynthesize {
    /// Default: DEMOUSDT.
    symbol: Option<Symbol>,
    /// The same seed gives the same market on every machine. Default 1.
    seed: Option<u64>,
    /// Default: a week's.
    #[schemars(range(min = 2, max = 10_000_000))]
    bars: Option<u32>,
    /// Jumps, slides, funding spikes and outages, which follow those bars one after another.
    #[schemars(length(max = 50))]
    shocks: Option<Vec<Shock>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Synthesized {
    symbol: Symbol,
    interval: Interval,
    rows: u64,
    first: Time,
    last: Time,
}

impl Command for DataSynthesize {
    const NAME: &str = "data synthesize";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"symbol": "DEMOUSDT", "seed": 7, "bars": 1440}"#;
    const SLOW: bool = true;
    type Output = Synthesized;

    fn run(self, context: &Context) -> Result<Done<Synthesized>, Fault> {
        let symbol = self.symbol.unwrap_or_else(|| "DEMOUSDT".parse().expect("a valid symbol"));
        let shocks = self.shocks.unwrap_or_default();
        let rows = self.bars.unwrap_or(A_WEEK_OF_MINUTES)
            + shocks.iter().map(|it| it.minutes).sum::<u32>();
        let (mut bars, mut funding) = synthetic_market(self.seed.unwrap_or(1), rows);
        if !shocks.is_empty() {
            bars = shocked(&bars, &mut funding, &shocks)?;
        }
        let key = |kind, interval| {
            let (symbol, source) = (symbol.clone(), SYNTHETIC_SOURCE.into());
            SeriesKey { symbol, market: Market::Perp, kind, interval, source }
        };
        let (store, interval) = (context.home.store(), bars.interval);
        let bars =
            store.put_series(key(SeriesKind::Bars, Some(interval)), Rows::Bars(bars.view()))?;
        let funding = store.put_series(key(SeriesKind::Funding, None), Rows::Funding(&funding))?;
        let made =
            Synthesized { symbol, interval, rows: bars.rows, first: bars.first, last: bars.last };
        let mut replaced = Vec::new();
        let done = context.on_home(|turn| {
            for series in [bars, funding] {
                replaced.extend(turn.state().catalog().get(&series.key).map(|old| old.hash));
                turn.emit(HomeEvent::SeriesStored(Box::new(series)));
            }
            let mut notes = Notes::default();
            notes.prices_from(SYNTHETIC_SOURCE);
            Ok(Reply::new(made).noted(notes))
        });
        context.home.release(context.call(), replaced);
        done
    }
}
