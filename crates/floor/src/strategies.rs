//! Strategies that trade on a floor as its clock moves.

use std::{collections::BTreeMap, sync::Arc};

use paperfloor_core::{
    BarColumns, Code, Direction, Fault, Interval, MarketData, MarketId, Problem, Time,
};
use paperfloor_data::Store;
use paperfloor_engine::Pace;
use paperfloor_strategy::{Params, Signals, Strategy, StrategyDriver, Traded, leave};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{
    Desk, FloorAction, FloorEvent, FloorState, Moves, Name, Refused, RuleFacts, Trader,
    TraderStatus, WarmUp,
    decide::{Decision, ENDED, HALTED},
    fed::Columns,
    readings::Readings,
    readings::{reaches, starts_to_try},
};

const ALREADY_RUNNING: Problem = Code::ALREADY_EXISTS
    .problem("This trader is running a strategy already.", "End it with `strategy stop` first.");
const IS_A_BOT: Problem = Code::ALREADY_EXISTS
    .problem("This trader is a bot, and follows its own rules.", "Use another trader.");
const NOT_RUNNING: Problem =
    Code::NOT_FOUND.problem("This trader is running no strategy.", "See `strategy list`.");
pub(crate) const NO_HISTORY: Problem = Code::INVALID_ARGUMENT.problem(
    "This floor has no history on which a strategy or a bot could run.",
    "Run it on a replay floor or a live floor.",
);

/// A strategy, and what it was started on.
#[derive(Debug, Serialize, Deserialize)]
pub struct Assignment {
    pub strategy: Strategy,
    /// Overrides of the strategy's own.
    pub params: Params,
    pub markets: Vec<MarketId>,
    /// Of the bars that its rules read: the floor's, or a multiple of it.
    pub interval: Interval,
    pub backtest_id: Option<String>,
    /// On a floor with a feed: every market that it trades or reads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warm_up: Vec<WarmUp>,
    /// Where it reads facts: the time at which its tickers are looked up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    named_at: Option<Time>,
    #[serde(skip)]
    evaluated: Mutex<Option<Arc<Evaluated>>>,
}

/// Signals, kept until the floor's data grows. No rule can read a later bar, so on a replay floor
/// one evaluation serves every advance.
#[derive(Debug)]
struct Evaluated {
    /// The markets read, each with its count of bars and of funding events.
    extent: Vec<(MarketId, [usize; 2])>,
    coarse: Vec<BarColumns>,
    signals: Vec<Signals>,
}

/// A trader's latest strategy.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StrategyRun {
    pub assignment: Arc<Assignment>,
    pub started_at: Time,
    pub stopped_at: Option<Time>,
    pub refused: Option<Refused>,
}

/// Hashed and kept for ever, so a variant's JSON must never change.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StrategyEvent {
    Started(Arc<Assignment>),
    Refused(Refused),
    Stopped,
}

impl Assignment {
    pub fn new(
        (strategy, params): (Strategy, Params),
        markets: Vec<MarketId>,
        interval: Interval,
        backtest_id: Option<String>,
    ) -> Self {
        Self {
            strategy,
            params,
            markets,
            interval,
            backtest_id,
            warm_up: Vec::new(),
            named_at: None,
            evaluated: Mutex::default(),
        }
    }

    /// Refuses what could never trade here; checks that need a price wait for each order.
    pub(crate) fn check(
        &mut self,
        state: &FloorState,
        view: &crate::FloorView,
        store: &Store,
    ) -> Result<(), Fault> {
        let plan = self.strategy.compile(&self.params)?;
        for &id in &self.markets {
            plan.check_allowed(state.markets.instrument(id), &state.charter.law)?;
        }
        let blame =
            |fault: Fault| if fault.field_path().is_some() { fault } else { fault.at("strategy") };
        let needs = plan.needs(self.interval)?;
        if !needs.facts.is_empty() {
            RuleFacts::require(&view.facts()?, &needs).map_err(blame)?;
            self.named_at = Some(state.now);
        }
        if state.charter.feed.is_some() {
            return self.evaluate(state, state.now, store).map(drop).map_err(blame);
        }
        // What is wrong with the rules shows on one bar as on a year of them.
        let cut = |id| {
            let all = state.markets.listing(id).history.data(id, store)?;
            Ok(MarketData { bars: all.bars.slice(0..all.bars.len().min(1)), ..all })
        };
        self.read(state, store, cut).map(drop).map_err(blame)
    }

    /// The signals hold for the closes after `from`.
    fn evaluate(
        &self,
        state: &FloorState,
        from: Time,
        store: &Store,
    ) -> Result<Arc<Evaluated>, Fault> {
        // On a fork of a live floor, too, the indicators keep their origin.
        if state.charter.feed.is_some() || !self.warm_up.is_empty() {
            return self.evaluate_on_tapes(state, from, store).map(Arc::new);
        }
        let data = |id| state.markets.listing(id).history.data(id, store);
        let size = |id| data(id).map(|data| [data.bars.len(), data.funding.len()]);
        let mut kept = self.evaluated.lock();
        if let Some(kept) = &*kept
            && kept.extent.iter().all(|&(id, was)| size(id) == Ok(was))
        {
            return Ok(kept.clone());
        }
        let (readings, signals) = self.read(state, store, data)?;
        let extent =
            readings.markets().map(|id| Ok((id, size(id)?))).collect::<Result<_, Fault>>()?;
        Ok(kept.insert(Evaluated { extent, coarse: readings.coarse, signals }.into()).clone())
    }

    /// Nothing is kept: by the next close the tapes have grown.
    fn evaluate_on_tapes(
        &self,
        state: &FloorState,
        from: Time,
        store: &Store,
    ) -> Result<Evaluated, Fault> {
        let reach = self.strategy.compile(&self.params)?.needs(self.interval)?.reach_bars;
        let mut histories = BTreeMap::new();
        for warm_up in &self.warm_up {
            histories.insert(warm_up.market, self.reaching(warm_up, (from, reach), state, store)?);
        }
        let data = |id| Ok(histories.get(&id).ok_or(NO_HISTORY)?.data(id));
        let (_, signals) = self.read(state, store, data)?;
        let coarse = self.markets.iter().filter_map(|id| Some(histories.remove(id)?.bars));
        Ok(Evaluated { extent: Vec::new(), coarse: coarse.collect(), signals })
    }

    /// The bars after `from` and at least `reach` before, so that the cost does not grow with the
    /// run's age.
    fn reaching(
        &self,
        warm_up: &WarmUp,
        (from, reach): (Time, Option<u64>),
        state: &FloorState,
        store: &Store,
    ) -> Result<Columns, Fault> {
        let origin = warm_up.first_bar(store)?.unwrap_or(warm_up.until);
        for (start, reach) in starts_to_try((origin, from), self.interval, reach) {
            let columns = warm_up.since(start, state, store)?;
            if reaches(columns.bars.view(), from, reach) {
                return Ok(columns);
            }
        }
        warm_up.continued(state, store)
    }

    fn read<'a>(
        &self,
        state: &FloorState,
        store: &Store,
        data: impl Fn(MarketId) -> Result<MarketData<'a>, Fault>,
    ) -> Result<(Readings<'a>, Vec<Signals>), Fault> {
        let plan = self.strategy.compile(&self.params)?;
        let needs = plan.needs(self.interval)?;
        let mut readings =
            Readings::load(&state.markets, &self.markets, &needs, self.interval, data)?;
        if let Some(named_at) = self.named_at {
            let facts = state.facts.open(store, Time::NEVER)?;
            readings = readings.with_facts(RuleFacts::load(&facts, &needs, named_at)?.series);
        }
        let evaluator = readings.evaluator();
        let signals = (0..self.markets.len()).map(|traded| evaluator.signals(&plan, traded));
        let signals = signals.collect::<Result<_, _>>()?;
        drop(evaluator);
        Ok((readings, signals))
    }
}

impl Trader {
    pub fn running_strategy(&self) -> Option<&Assignment> {
        self.strategy.as_ref().filter(|run| run.stopped_at.is_none()).map(|run| &*run.assignment)
    }

    pub(crate) fn apply_strategy_event(&mut self, event: &StrategyEvent, now: Time) {
        if let (StrategyEvent::Refused(more), Some(bot)) = (event, &mut self.bot) {
            return more.add_to(&mut bot.refused);
        }
        match (event, &mut self.strategy) {
            (StrategyEvent::Started(assignment), run) => {
                let assignment = assignment.clone();
                *run = Some(StrategyRun {
                    assignment,
                    started_at: now,
                    stopped_at: None,
                    refused: None,
                });
            }
            (StrategyEvent::Refused(more), Some(run)) => more.add_to(&mut run.refused),
            (StrategyEvent::Stopped, Some(run)) => run.stopped_at = Some(now),
            (_, None) => unreachable!("a strategy starts before its other events"),
        }
    }
}

impl Desk<'_, '_> {
    pub fn start_strategy(
        &mut self,
        trader: &Name,
        mut assignment: Assignment,
    ) -> Result<(), Fault> {
        self.state().gate.policy.check_needs_no_thesis()?;
        assignment.check(self.state(), &self.view(), &self.floor.store)?;
        let (trader, assignment) = (trader.clone(), Arc::new(assignment));
        self.perform(FloorAction::StartStrategy { trader, assignment }).map(drop)
    }

    /// Stops the named trader's strategy, or the only one that is running, and says whose it was.
    /// Unless they are kept, its positions close: they may have had no exit but its rules.
    pub fn stop_strategy(
        &mut self,
        trader: Option<&Name>,
        keep_positions: bool,
    ) -> Result<Name, Fault> {
        let only = || {
            let mut running =
                self.state().traders.iter().filter(|(_, it)| it.running_strategy().is_some());
            running.next().filter(|_| running.next().is_none()).map(|(name, _)| name)
        };
        let (name, trader) = self.state().trader(trader.or_else(only))?;
        let (name, markets) =
            (name.clone(), trader.running_strategy().map(|it| it.markets.clone()));
        self.perform(FloorAction::StopStrategy { trader: name.clone() })?;
        for market in markets.into_iter().flatten().filter(|_| !keep_positions) {
            for side in [Direction::Long, Direction::Short] {
                while let Some(action) = leave(&self.state().traders[&name].wallet, market, side) {
                    self.perform(FloorAction::Trade {
                        trader: name.clone(),
                        action: action.into(),
                    })?;
                }
            }
        }
        Ok(name)
    }
}

impl FloorState {
    pub(crate) fn start_strategy(
        &self,
        name: &Name,
        assignment: &Arc<Assignment>,
    ) -> Result<Decision, Fault> {
        self.check_free_to_start(self.trader(Some(name))?.1, &assignment.warm_up)?;
        Ok(Decision::of(FloorEvent::of_strategy(name, StrategyEvent::Started(assignment.clone()))))
    }

    pub(crate) fn check_free_to_start(
        &self,
        trader: &Trader,
        warm_up: &[WarmUp],
    ) -> Result<(), Fault> {
        trader.check_active()?;
        self.check_current(trader)?;
        // The minutes between its history and its start would never be fetched.
        if warm_up.iter().any(|it| it.until != self.now.floor(Interval::MINUTE)) {
            return Err(self.stale(trader));
        }
        if self.halted {
            return Err(HALTED.with("reason", &self.halt_reason));
        }
        if self.has_ended() {
            return Err(ENDED.into());
        }
        if let Some(running) = trader.running_strategy() {
            return Err(ALREADY_RUNNING.with("running", running.strategy.title()));
        }
        trader.post().map_or(Ok(()), |_| Err(IS_A_BOT.at("trader")))
    }

    pub(crate) fn stop_strategy(&self, name: &Name) -> Result<Decision, Fault> {
        let (_, trader) = self.trader(Some(name))?;
        trader.running_strategy().ok_or_else(|| NOT_RUNNING.at("trader"))?;
        self.check_current(trader)?;
        Ok(Decision::of(FloorEvent::of_strategy(name, StrategyEvent::Stopped)))
    }

    pub(crate) fn rehearse_strategy(
        &self,
        (trader, assignment): (&Trader, &Assignment),
        (to, pace): (Time, Pace),
        store: &Store,
    ) -> Result<(Time, Option<Moves>), Fault> {
        let evaluated = assignment.evaluate(self, self.settled(trader), store)?;
        let data = self.market_data(assignment.markets.iter().copied(), store)?;
        let traded =
            data.iter().zip(&evaluated.signals).enumerate().map(|(at, (data, signals))| {
                let bars = evaluated.coarse.get(at).map_or(data.bars, |coarse| coarse.view());
                Traded { market: data.id, bars, signals }
            });
        let mut driver = StrategyDriver::new(traded);
        driver.entering = trader.status == TraderStatus::Active && !self.halted;
        self.rehearse_with(trader, (to, pace), driver, |_| {}, store)
    }
}

impl FloorEvent {
    pub(crate) fn of_strategy(trader: &Name, event: StrategyEvent) -> Self {
        Self::Strategy { trader: trader.clone(), event }
    }
}
