//! Keeps a series of payments beside the bars of each stock whose dividends are known.

use paperfloor_core::{Fault, Time};
use paperfloor_data::{ContentHash, FILE_SOURCE, Gaps, Rows, SeriesInfo, SeriesKey, SeriesKind};

use crate::{Home, HomeEvent, HomeState, Turn};

impl Home {
    /// Follows every change to imported bars or to facts, in the same entry, so that the order of
    /// two imports changes no result. Returns the files that may no longer be needed.
    pub fn derive_dividends(&self, turn: &mut Turn<HomeState>) -> Result<Vec<ContentHash>, Fault> {
        let (catalog, store) = (turn.state().catalog().clone(), self.store());
        // A damaged file is reported by whatever trades on it, and must not bar its own mending.
        let Ok(facts) = turn.state().facts.open(store, Time::NEVER) else { return Ok(Vec::new()) };
        let mut stale: Vec<_> =
            catalog.iter().filter(|series| series.key.kind == SeriesKind::Dividends).collect();
        let imported = catalog.iter().filter(|series| series.key.source == FILE_SOURCE);
        let mut replaced = Vec::new();
        for bars in imported.filter(|series| series.key.kind == SeriesKind::Bars) {
            let symbol = &bars.key.symbol;
            let Some(Ok(stored)) = facts.has_actions(symbol).then(|| store.bars(bars.hash)) else {
                continue;
            };
            let payments = facts.dividends(symbol, stored.view())?;
            if payments.is_empty() {
                continue;
            }
            let key = SeriesKey { kind: SeriesKind::Dividends, ..bars.key.clone() };
            stale.retain(|series| series.key != key);
            let before = catalog.get(&key).map(|series| series.hash);
            if before.is_some_and(|it| store.funding(it).is_ok_and(|old| old.view() == payments)) {
                continue;
            }
            let series = store.put_series(key, Rows::Funding(&payments))?;
            let series = SeriesInfo { gaps: Gaps::default(), ..series };
            turn.emit(HomeEvent::SeriesStored(Box::new(series)));
            replaced.extend(before);
        }
        for series in stale {
            turn.emit(HomeEvent::SeriesRemoved(series.key.clone()));
            replaced.push(series.hash);
        }
        Ok(replaced)
    }
}
