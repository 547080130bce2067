//! Dropping stored series.

use paperfloor_core::{Code, Fault, Symbol};
use paperfloor_floor::{HomeEvent, pinned_by};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Coverage, Filter};
use crate::{Command, Context, Done, Reply, Risk, Scope, SeatKind, seats};

const PINS_NAMED: usize = 5;

/// Remove a symbol's series from the store. Floors and backtests that pinned them keep their data,
/// and still replay.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DataRemove {
    /// All of its series go, unless other arguments narrow them.
    symbol: Symbol,
    #[serde(flatten)]
    filter: Filter,
}

#[derive(Serialize, JsonSchema)]
pub struct Removal {
    removed: Vec<Removed>,
}

#[derive(Serialize, JsonSchema)]
struct Removed {
    #[serde(flatten)]
    coverage: Coverage,
    source: String,
    /// Up to five of the floors and backtests for which the file stays on disk.
    kept_for: Vec<String>,
}

impl Command for DataRemove {
    const NAME: &str = "data remove";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"symbol": "ETHUSDT", "kind": "funding"}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND];
    type Output = Removal;

    fn run(self, context: &Context) -> Result<Done<Removal>, Fault> {
        let mut hashes = Vec::new();
        let done = context.on_home(|turn| {
            let mut removed = Vec::new();
            for series in self.filter.find(turn.state().catalog(), &self.symbol)? {
                let kept_for = pinned_by(turn.reader(), series.hash, PINS_NAMED)?;
                let (coverage, source) = (Coverage::of(&series), series.key.source.clone());
                removed.push(Removed { coverage, source, kept_for });
                hashes.push(series.hash);
                turn.emit(HomeEvent::SeriesRemoved(series.key));
            }
            hashes.extend(context.home.derive_dividends(turn)?);
            Ok(Reply::new(Removal { removed }))
        })?;
        context.home.release(context.call(), hashes);
        Ok(done)
    }
}
