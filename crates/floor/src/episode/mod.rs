//! Episodes: windows of stored history, as they were or masked.
//!
//! A masked floor holds derived data and nothing else, so no reply needs filtering. What ties it
//! to the real market is kept in the home's journal, which only the operator reads.

mod cut;
mod dice;
mod lens;
mod mask;
mod past;
mod windows;

use std::ops::Range;

use paperfloor_core::{Code, Costs, Fault, Interval, Law, Problem, Time};
use paperfloor_data::Store;
use paperfloor_journal::{Reader, Rows};

pub use self::{
    cut::Cut,
    dice::secret_seed,
    mask::{Disguise, MASKED_SOURCE, Mask},
    past::Past,
    windows::{Draw, Regime, Window},
};
use crate::{
    Call, Charter, ClockKind, Desk, Floor, Home, HomeEvent, HomeState, Listing, Name, Seat, Turn,
};

const MASKS: &str = "mask";

const LAW_SYMBOL: Problem = Code::INVALID_ARGUMENT.problem(
    "The law names a symbol that is not in the episode.",
    "Use only the episode's `symbols`, by their real names.",
);

/// All that a floor needs of one window, in memory.
pub struct Episode {
    pub interval: Interval,
    /// From where the clock starts to the end of the history.
    pub span: Range<Time>,
    pub markets: Vec<std::sync::Arc<Cut>>,
    /// `None` where the markets are as they were.
    pub mask: Option<Mask>,
}

impl Episode {
    /// The law names symbols as they really are.
    pub fn charter(&self, costs: Costs, mut law: Law) -> Result<Charter, Fault> {
        costs.validate().map_err(|fault| fault.within("costs"))?;
        law.validate().map_err(|fault| fault.within("law"))?;
        for symbol in law.symbols.iter_mut().flatten() {
            let mut listed = self.markets.iter().map(|cut| &cut.instrument.symbol);
            let shown = match &self.mask {
                Some(mask) => mask.masked_symbol(symbol),
                None => listed.find(|listed| *listed == symbol),
            };
            *symbol =
                shown.ok_or_else(|| LAW_SYMBOL.at("law.symbols").with("symbol", &symbol))?.clone();
        }
        // The operator's order might be that of the real names.
        law.symbols.iter_mut().for_each(|symbols| symbols.sort());
        let plain = Charter::new(ClockKind::Replay, self.interval, self.span.clone(), costs, law);
        Ok(Charter { masked: self.mask.is_some(), ..plain })
    }

    /// Writes the markets into the store.
    pub fn listings(&self, store: &Store) -> Result<Vec<Listing>, Fault> {
        self.markets.iter().map(|cut| Listing::stored_from(cut, store)).collect()
    }

    /// The same markets with no file written, for a floor state that no journal holds.
    pub fn in_memory(&self) -> Vec<Listing> {
        self.markets.iter().cloned().map(Listing::of_cut).collect()
    }
}

impl Mask {
    pub fn of_floor(reader: &Reader, floor: &Name) -> Result<Option<Self>, Fault> {
        reader.row(MASKS, "", floor.as_str())
    }

    pub(crate) fn remove(floor: &Name, rows: &mut Rows) {
        rows.remove(MASKS, "", floor.as_str());
    }

    pub(crate) fn index(&self, floor: &Name, rows: &mut Rows) {
        rows.put(MASKS, "", floor.as_str(), self);
    }
}

impl Home {
    /// Makes an episode's floor. Viewers read a floor's journal, so its first entry holds none of
    /// the arguments that chose the window.
    pub fn found_episode(
        &self,
        turn: &mut Turn<HomeState>,
        name: &Name,
        charter: Charter,
        listings: Vec<Listing>,
        mask: Option<Mask>,
    ) -> Result<Floor, Fault> {
        let floor = self.create_floor(turn, name)?;
        let hashes = listings.iter().flat_map(|listing| listing.history.hashes()).collect();
        turn.emit(HomeEvent::Pinned { by: format!("floor {name}"), hashes });
        if let Some(mask) = mask {
            turn.emit(HomeEvent::Masked(name.clone(), mask.into()));
        }
        floor.gateway().beside(&Call::founding("episode create"), |turn| {
            Desk::new(&floor, turn, &Seat::Operator, None).found(charter, listings);
            Ok(())
        })?;
        Ok(floor)
    }
}

impl HomeState {
    /// The first of `STEM-1`, `STEM-2` and so on that no floor has.
    pub fn free_floor_name(&self, stem: &str) -> Name {
        let mut names = (1_u64..).map(|number| format!("{stem}-{number}").parse().expect("a name"));
        names.find(|name| !self.floors.contains(name)).expect("floors are finite")
    }
}
