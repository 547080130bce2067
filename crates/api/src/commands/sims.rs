//! Reading the sims.

use std::sync::Arc;

use paperfloor_backtest::statistics::{mean, rounded};
use paperfloor_core::{Code, Fault, Interval, Market, Problem, Symbol, Time, nearest};
use paperfloor_floor::{Bulletin, FloorView};
use paperfloor_traders::sims::{Prediction, Publication, SIMS, Sim};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::indicator::to_digits;
use crate::{
    Command, Context, Done, Notes, Reply, Risk, SeatKind,
    paging::{MOST_ROWS, take_page},
    seats,
};

const SHOWN_DIGITS: usize = 8;
/// Of one market, so that a cursor names a market and a row of it.
const MOST_PREDICTIONS: usize = 1000;
/// Of each kind of gap, to keep a reply small.
const MOST_LACKS: usize = 8;

const UNKNOWN_SIM: Problem = Code::USAGE.problem("There is no such sim.", "Use one of `known`.");

/// List the sims' bounded predictions as of the last close, each with its record so far. Bounds
/// aim to hold 90% of outcomes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PredictionList {
    /// By default, each of the floor's in turn.
    symbol: Option<Symbol>,
    market: Option<Market>,
    #[schemars(description = sim_types())]
    sim_type: Option<String>,
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Predictions {
    predictions: Vec<Predicted>,
    /// The first few things that could not be predicted.
    lacking: Vec<Lacking>,
}

#[derive(Serialize, JsonSchema)]
struct Predicted {
    sim_type: &'static str,
    symbol: Symbol,
    /// What is predicted; `sim status` gives its unit.
    measure: &'static str,
    time_horizon: Interval,
    timestamp: Time,
    value: String,
    lower_bound: String,
    upper_bound: String,
    /// Out of 10: 9 with all the history that the model wants, and less with less.
    confidence: f64,
    /// Out of 10, from `coverage` and `skill`. 0 while there is no record.
    correctness: f64,
    /// Out of 10: how much of the bounds stays when the newest data is taken away.
    certainty: f64,
    /// How many past predictions the record rests on.
    scored: usize,
    /// The share of their outcomes that fell within bounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage: Option<f64>,
    /// From -1 to 1. Above 0, they beat a band of one width around the last outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    skill: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct Lacking {
    sim_type: &'static str,
    symbol: Symbol,
    measure: &'static str,
    needs: &'static str,
}

impl Command for PredictionList {
    const NAME: &str = "prediction list";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const EXAMPLE: &str = r#"{"symbol": "BTCUSDT", "sim_type": "statistical"}"#;
    type Output = Predictions;

    fn run(self, context: &Context) -> Result<Done<Predictions>, Fault> {
        let (view, wanted) = (context.view()?, chosen(self.sim_type.as_deref())?);
        let first = self.cursor.map_or(0, |cursor| cursor as usize + 1);
        let (mut rows, mut lacking, mut notes) = (Vec::new(), Vec::new(), Notes::default());
        let markets = markets(&view, self.symbol, self.market).into_iter().enumerate();
        for (place, (symbol, market)) in markets.skip(first / MOST_PREDICTIONS) {
            let is_full =
                |rows: &[_]| take_page(rows.iter().map(|it| (0, it)), self.limit).1.is_some();
            if is_full(&rows) {
                break;
            }
            let bulletin = bulletin(context, &view, &symbol, market)?;
            note_sources(&mut notes, &view, &bulletin);
            let mut numbers = place * MOST_PREDICTIONS..;
            for (sim, published) in bulletin.sims.iter().filter(|(sim, _)| wanted(sim)) {
                let shown =
                    published.predictions.iter().map(|it| shown(sim, &symbol, &bulletin, it));
                rows.extend(shown.zip(&mut numbers).filter(|(_, number)| *number >= first));
                lacking.extend(lacks(sim, &symbol, published));
            }
        }
        lacking.truncate(MOST_LACKS);
        let (predictions, next) =
            take_page(rows.into_iter().map(|(row, at)| (at, row)), self.limit);
        let reply = reply(&view, Predictions { predictions, lacking });
        context.answer(reply.noted(notes).paged(next))
    }
}

/// Show each sim's model, how fresh and how right it is on one symbol, and what data it lacks.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SimStatus {
    /// By default, the floor's first.
    symbol: Option<Symbol>,
    market: Option<Market>,
    #[schemars(description = sim_types())]
    sim_type: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Sims {
    /// Null on a floor that lists no symbol yet.
    symbol: Option<Symbol>,
    sims: Vec<Status>,
}

#[derive(Serialize, JsonSchema)]
struct Status {
    sim_type: &'static str,
    model: &'static str,
    /// Whether it has the data to predict anything.
    running: bool,
    /// Its model broke down, which is a fault in Paperfloor. The other sims go on.
    failed: bool,
    /// Simulated participants. These models have none.
    pop_count: u32,
    last_calibration: Option<Time>,
    /// The close of the newest bar that it was fed.
    data_freshness: Option<Time>,
    predictions: usize,
    /// The mean over those of its predictions that have a record.
    correctness: Option<f64>,
    /// Each measure, and its unit.
    measures: Vec<(&'static str, &'static str)>,
    lacking: Vec<Lacking>,
}

impl Command for SimStatus {
    const NAME: &str = "sim status";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    type Output = Sims;

    fn run(self, context: &Context) -> Result<Done<Sims>, Fault> {
        let (view, wanted) = (context.view()?, chosen(self.sim_type.as_deref())?);
        let (symbol, market) = markets(&view, self.symbol, self.market).into_iter().next().unzip();
        let read =
            symbol.as_ref().zip(market).map(|(it, market)| bulletin(context, &view, it, market));
        let (bulletin, mut notes) = (read.transpose()?, Notes::default());
        bulletin.iter().for_each(|it| note_sources(&mut notes, &view, it));
        let status = |(at, sim): (usize, &'static Sim)| {
            let published = bulletin.as_ref().map(|it| &it.sims[at].1);
            let predictions = published.map_or(&[][..], |it| &it.predictions);
            let scores: Vec<_> =
                predictions.iter().filter_map(|it| it.record).map(|it| it.correctness()).collect();
            let fed = bulletin.as_ref().filter(|_| !predictions.is_empty());
            Status {
                sim_type: sim.name,
                model: sim.model,
                running: fed.is_some(),
                failed: published.is_some_and(|it| it.failed),
                pop_count: 0,
                last_calibration: fed.map(|it| it.time),
                data_freshness: fed.and_then(|it| it.data_through),
                predictions: predictions.len(),
                correctness: (!scores.is_empty()).then(|| rounded(mean(&scores), 2)),
                measures: sim.measures.iter().map(|it| (it.name, it.unit)).collect(),
                lacking: symbol
                    .iter()
                    .zip(published)
                    .flat_map(|(of, it)| lacks(sim, of, it))
                    .collect(),
            }
        };
        let sims = SIMS.iter().enumerate().filter(|(_, sim)| wanted(sim)).map(status).collect();
        context.answer(reply(&view, Sims { symbol, sims }).noted(notes))
    }
}

fn sim_types() -> String {
    format!("Only this sim: `{}`.", Vec::from_iter(SIMS.iter().map(|sim| sim.name)).join("`, `"))
}

fn chosen(sim_type: Option<&str>) -> Result<impl Fn(&Sim) -> bool, Fault> {
    let known: Vec<_> = SIMS.iter().map(|sim| sim.name).collect();
    if let Some(name) = sim_type.filter(|name| !known.contains(name)) {
        let unknown = UNKNOWN_SIM.at("sim_type").with("nearest", nearest(name, known.clone()));
        return Err(unknown.with("known", known));
    }
    Ok(move |sim: &Sim| sim_type.is_none_or(|name| name == sim.name))
}

/// One market of each symbol.
fn markets(
    view: &FloorView,
    symbol: Option<Symbol>,
    market: Option<Market>,
) -> Vec<(Symbol, Market)> {
    let of = |symbol: &Symbol| market.unwrap_or_else(|| view.usual_market(symbol));
    if let Some(symbol) = symbol {
        return vec![(symbol.clone(), of(&symbol))];
    }
    let listed = view.markets.instruments().iter().filter(|it| it.market == of(&it.symbol));
    listed.map(|it| (it.symbol.clone(), it.market)).collect()
}

fn bulletin(
    context: &Context,
    view: &FloorView,
    symbol: &Symbol,
    market: Market,
) -> Result<Arc<Bulletin>, Fault> {
    let history = |time| match view.charter.venue() {
        Some(_) => context.history_for_sims((symbol, market), time),
        None => Ok(view.clone()),
    };
    context.floor()?.bulletin(view, (symbol, market), context.named_trader(), history)
}

fn note_sources(notes: &mut Notes, view: &FloorView, bulletin: &Bulletin) {
    notes.prices_from(&bulletin.source);
    bulletin.venues.iter().for_each(|&id| notes.dealing_at(view, id));
}

/// What was read from an exchange could not be worked out again, so the journal keeps it.
fn reply<T>(view: &FloorView, data: T) -> Reply<T> {
    let known_at = Some(view.now().floor(view.charter.interval));
    let (as_of, keep) = (Some(view.now()), view.charter.venue().is_some());
    Reply { as_of, known_at, keep, ..Reply::new(data) }
}

fn shown(sim: &Sim, symbol: &Symbol, bulletin: &Bulletin, prediction: &Prediction) -> Predicted {
    let Prediction { measure, horizon, bounds, confidence, certainty, record } = *prediction;
    Predicted {
        sim_type: sim.name,
        symbol: symbol.clone(),
        measure: measure.name,
        time_horizon: horizon,
        timestamp: bulletin.time,
        value: to_digits(bounds.value, SHOWN_DIGITS),
        lower_bound: to_digits(bounds.lower, SHOWN_DIGITS),
        upper_bound: to_digits(bounds.upper, SHOWN_DIGITS),
        confidence: rounded(confidence, 2),
        correctness: record.map_or(0.0, |it| rounded(it.correctness(), 2)),
        certainty: rounded(certainty, 2),
        scored: record.map_or(0, |it| it.scored),
        coverage: record.map(|it| rounded(it.coverage, 2)),
        skill: record.map(|it| rounded(it.skill, 2)),
    }
}

fn lacks(sim: &Sim, symbol: &Symbol, published: &Publication) -> impl Iterator<Item = Lacking> {
    let lack =
        |&(measure, needs)| Lacking { sim_type: sim.name, symbol: symbol.clone(), measure, needs };
    published.lacking.iter().map(lack)
}
