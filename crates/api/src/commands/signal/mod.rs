//! Signal sheets: the registry of datasets, and reading them.

mod read;
mod registry;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use paperfloor_core::{Code, Fault, Problem, Symbol, nearest};
use paperfloor_data::DateOrder;
use paperfloor_feeds::{
    Status, Venue,
    sheets::{self, Dataset, Flow, Layout, Panel, Sheet, Signal, Source, Universe},
};
use paperfloor_floor::Home;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use read::{SignalRead, SignalTake, check_in_the_present};
pub use registry::{SignalDatasets, SignalRegister};

const FLOW: &str = "signal_flow";
const PANEL: &str = "anomaly_panel";

const UNKNOWN_DATASET: Problem = Code::NOT_FOUND
    .problem("There is no such dataset.", "See `signal datasets`, or use `signal register`.");
const WRONG_LAYOUT: Problem = Code::INVALID_ARGUMENT.problem(
    "This dataset does not have the layout that is needed here.",
    "Choose one with the layout in `needs`: see `signal datasets`.",
);

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct SheetChoice {
    /// Default: `signal_flow`.
    pub dataset: Option<String>,
    /// A saved CSV, read in place of the dataset's own sheet. For the operator.
    pub path: Option<PathBuf>,
    /// The panel whose rows go with signals. Default: `anomaly_panel`, for the built-in flow.
    pub panel: Option<String>,
    /// Whether the day or the month comes first in 05/06/2026, where no other date shows it.
    date_order: Option<DateOrder>,
}

pub struct Chosen {
    pub key: String,
    dataset: Dataset,
    date_order: Option<DateOrder>,
}

fn datasets(home: &Home) -> Result<BTreeMap<String, Dataset>, Fault> {
    let registered = home.gateway().peek(|state, _| Ok(state.sheets.clone()))?;
    Ok(sheets::built_in().into_iter().chain(registered).collect())
}

impl SheetChoice {
    pub fn main(&self, home: &Home) -> Result<Chosen, Fault> {
        let mut chosen = Chosen::find(home, self.dataset.as_deref().unwrap_or(FLOW))?;
        if let Some(path) = &self.path {
            chosen.dataset.source = Source::File(path.clone());
        }
        Ok(Chosen { date_order: self.date_order, ..chosen })
    }

    /// Somebody who reads a sheet of their own has not asked for a request to TradeCat's.
    pub fn panel(&self, home: &Home) -> Result<Option<Chosen>, Fault> {
        let built_in = sheets::built_in().remove(FLOW) == Some(self.main(home)?.dataset);
        let find = |key| Chosen::find(home, key)?.having(Layout::Panel);
        let key = self.panel.as_deref().or(built_in.then_some(PANEL));
        key.map(find).transpose().map_err(|fault| fault.at("panel"))
    }
}

impl Chosen {
    fn find(home: &Home, key: &str) -> Result<Self, Fault> {
        let mut all = datasets(home)?;
        let found = all.remove_entry(&key.trim().to_lowercase());
        found.map(|(key, dataset)| Self { key, dataset, date_order: None }).ok_or_else(|| {
            let meant = nearest(key, all.keys().map(String::as_str));
            UNKNOWN_DATASET.at("dataset").with("nearest", meant)
        })
    }

    pub fn having(self, layout: Layout) -> Result<Self, Fault> {
        let fits = self.dataset.layout == layout;
        fits.then_some(self).ok_or_else(|| WRONG_LAYOUT.at("dataset").with("needs", layout))
    }

    fn parse<T>(
        &self,
        home: &Home,
        parse: impl FnOnce(&Sheet) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let parsed = self.dataset.source.read(home.guard()?).and_then(|sheet| parse(&sheet));
        parsed.map_err(|fault| fault.with("dataset_key", &self.key))
    }

    pub fn read_flow(&self, home: &Home, universe: Universe) -> Result<Flow<Signal>, Fault> {
        self.parse(home, |sheet| sheets::flow(sheet, &self.key, self.date_order, universe))
    }

    pub fn read_panel(&self, home: &Home, universe: Universe) -> Result<Panel, Fault> {
        self.parse(home, |sheet| sheets::panel(sheet, universe))
    }
}

pub fn tradable_symbols(venue: &Venue) -> Result<BTreeSet<Symbol>, Fault> {
    let trading = venue.listings()?.into_iter().filter(|it| it.status == Status::Trading);
    Ok(trading.map(|it| it.symbol).collect())
}
