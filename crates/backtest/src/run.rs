//! One backtest: a wallet moved by the engine, and measured.

use std::{ops::Range, sync::OnceLock, thread};

use paperfloor_core::{
    Action, Bars, Code, Event, Fault, MarketData, MarketId, Money, Position, Problem, Rules, SCALE,
    Time, Trade, Wallet, float,
};
use paperfloor_engine::{Driver, Engine};
use paperfloor_strategy::{
    Evaluator, Plan, Refusals, Signals, Source, StrategyDriver, TargetDriver, Traded,
};

use crate::{
    BuyAndHold, Figures,
    equity::{Holding, Meter},
    tally::{Tally, Totals},
    timeline::{Timeline, bars_within},
    tracker::Tracker,
};

/// Below this, starting a thread to measure equity costs more than it saves.
const FEWEST_ROWS_FOR_A_THREAD: usize = 1 << 17;

/// Bars that stay in the processor's caches, and whose pages stay in its tables.
const ROWS_IN_CACHE: usize = 1 << 14;

const NO_BARS: Problem = Code::NOT_FOUND.problem(
    "No whole bar lies between these times.",
    "Choose a `from` and a `to` that take in some of the bars.",
);

/// What a backtest runs on.
#[derive(Clone, Debug)]
pub struct Setup<'a> {
    /// The traded markets, of one interval.
    pub markets: &'a [MarketData<'a>],
    /// What rules read: the traded markets in the same order, then any others.
    pub sources: &'a [Source<'a>],
    pub rules: Rules<'a>,
    /// Those whose funding is a stock's dividends.
    pub stocks: &'a [MarketId],
    /// Bars before it only warm indicators up.
    pub span: Range<Time>,
    pub cash: Money,
}

/// What to keep beyond the figures.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    /// Evenly spaced points of the equity curve.
    pub points: usize,
    pub trades: bool,
}

pub struct Run {
    pub figures: Figures,
    /// With the start and both ends of the deepest fall, so that it shows the whole drawdown.
    pub equity_curve: Vec<(Time, Money)>,
    /// In the order in which they closed.
    pub trades: Vec<Trade>,
    pub open_positions: Vec<Position>,
    pub refusals: Refusals,
    pub(crate) cash: Money,
    pub(crate) totals: Totals,
    /// One for each day that has a bar.
    pub(crate) returns: Vec<f64>,
    pub(crate) periods_a_year: f64,
}

impl Run {
    /// Entries that were accepted, and then could not fill.
    pub fn cancelled_entries(&self) -> u64 {
        self.totals.cancelled_entries
    }

    /// Why no order at all was accepted, unless for want of money: such a run tested nothing.
    pub fn unusable(&self) -> Option<&Fault> {
        let first = self.refusals.first.as_ref().filter(|_| self.totals.orders == 0);
        first.filter(|fault| fault.code() != Code::INSUFFICIENT_MARGIN)
    }
}

/// A setup with all that its runs share.
pub struct Backtest<'a> {
    setup: Setup<'a>,
    pub(crate) timeline: Timeline<'a>,
    held: OnceLock<BuyAndHold>,
}

impl<'a> Backtest<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self, Fault> {
        let timeline =
            Timeline::new(setup.markets, &setup.span).ok_or_else(|| NO_BARS.at("from"))?;
        Ok(Self { setup, timeline, held: OnceLock::new() })
    }

    /// From the first bar's open to the last bar's close.
    pub fn span(&self) -> Range<Time> {
        self.timeline.span()
    }

    /// Times at which a bar of some market closes.
    pub fn bars(&self) -> usize {
        self.timeline.rows()
    }

    pub fn run(&self, plan: &Plan, detail: Detail) -> Result<Run, Fault> {
        let signals = self.signals(&Evaluator::new(self.setup.sources.to_vec()), plan)?;
        let rows = self.bars() * signals.len();
        if rows < FEWEST_ROWS_FOR_A_THREAD || rayon::current_num_threads() == 1 {
            return self.follow(&signals, detail);
        }
        thread::scope(|scope| {
            let meanwhile = || _ = self.buy_and_hold();
            let tracker = Tracker::beside(self.meter(detail), scope, meanwhile);
            self.session_with(tracker, detail)?.follow_to_the_end(&signals)
        })
    }

    /// Trades toward a user's own target positions.
    pub fn run_targets(&self, mut driver: TargetDriver, detail: Detail) -> Result<Run, Fault> {
        let mut session = self.session(detail)?;
        session.advance(&mut driver, self.span().end)?;
        session.refusals = driver.refusals;
        session.finish()
    }

    pub fn buy_and_hold(&self) -> BuyAndHold {
        self.held.get_or_init(|| self.hold()).clone()
    }

    fn hold(&self) -> BuyAndHold {
        let cash = float(self.setup.cash.units());
        let cost = cash / self.setup.markets.len() as f64;
        let (mut holdings, mut dividends) = (Vec::new(), Vec::new());
        for market in self.setup.markets {
            let bars = bars_within(market.bars, &self.setup.span);
            let Some(first) = bars.open.first() else { continue };
            let quantity = cost / first.units() as f64;
            holdings.push(Holding { market: market.id, quantity, cost, worst: -cost });
            if self.setup.stocks.contains(&market.id) {
                let paid = dividends_of(market, bars);
                dividends.extend(paid.map(|(time, each)| (time, quantity * each)));
            }
        }
        dividends.sort_by_key(|&(time, _)| time);
        let (mut meter, mut balance) = (self.meter(Detail::default()), cash);
        for (time, amount) in dividends {
            meter.hold(
                self.timeline.rows_closed_before(0, time),
                balance,
                holdings.iter().copied(),
            );
            balance += amount;
        }
        meter.hold(self.bars(), balance, holdings.into_iter());
        BuyAndHold::new(&meter.finish(), &self.timeline)
    }

    fn meter(&self, detail: Detail) -> Meter<'_> {
        Meter::new(&self.timeline, float(self.setup.cash.units()), detail.points)
    }

    /// The same markets over some of these rows.
    pub(crate) fn part(&self, rows: Range<usize>) -> Result<Self, Fault> {
        Self::new(Setup { span: self.timeline.span_of(rows), ..self.setup.clone() })
    }

    pub(crate) fn shared_evaluator(&self) -> Evaluator<'a> {
        Evaluator::shared(self.setup.sources.to_vec())
    }

    pub(crate) fn signals(
        &self,
        evaluator: &Evaluator,
        plan: &Plan,
    ) -> Result<Vec<Signals>, Fault> {
        let of_market = |(source, market): (usize, &MarketData)| {
            plan.check_market(self.setup.rules.instrument(market.id).market)?;
            evaluator.signals(plan, source)
        };
        self.setup.markets.iter().enumerate().map(of_market).collect()
    }

    pub(crate) fn follow(&self, signals: &[Signals], detail: Detail) -> Result<Run, Fault> {
        self.session(detail)?.follow_to_the_end(signals)
    }

    /// How many runs gain by going [abreast](Self::follow_abreast), and fit in memory together.
    pub(crate) fn most_abreast(&self) -> usize {
        let rows: usize = self.setup.sources.iter().map(|source| source.bars.len()).sum();
        if rows > ROWS_IN_CACHE { (256 * ROWS_IN_CACHE / rows).clamp(1, 8) } else { 1 }
    }

    /// Takes several runs through each stretch of bars in turn, so that only the first of them
    /// waits for memory.
    pub(crate) fn follow_abreast(&self, signals: &[&[Signals]]) -> Vec<Result<Run, Fault>> {
        let start = |at: usize| {
            let session = self.session(Detail::default())?;
            Ok((session.driver(signals[at]), session))
        };
        let mut runs: Vec<Result<_, Fault>> = (0..signals.len()).map(start).collect();
        let rows = (ROWS_IN_CACHE / self.setup.markets.len()).max(ROWS_IN_CACHE / 8);
        for first in (0..self.bars()).step_by(rows) {
            let until = self.timeline.close_time(self.bars().min(first + rows) - 1);
            for run in &mut runs {
                if let Ok((driver, session)) = run
                    && let Err(fault) = session.advance(driver, until)
                {
                    *run = Err(fault);
                }
            }
        }
        let finish = |(driver, session): (StrategyDriver, Session)| {
            Session { refusals: driver.refusals, ..session }.finish()
        };
        runs.into_iter().map(|run| run.and_then(finish)).collect()
    }

    pub(crate) fn session(&self, detail: Detail) -> Result<Session<'_>, Fault> {
        self.session_with(Tracker::Here(self.meter(detail)), detail)
    }

    fn session_with<'s>(
        &'s self,
        tracker: Tracker<'s>,
        detail: Detail,
    ) -> Result<Session<'s>, Fault> {
        let (Setup { markets, rules, cash, .. }, now) = (self.setup.clone(), self.span().start);
        let mut wallet = Wallet::default();
        wallet.act(&Action::Deposit { amount: cash }, now, rules, |_| None, &mut |_: &Event| {})?;
        let tally =
            Tally { totals: Totals::default(), tracker, trades: detail.trades.then(Vec::new) };
        let engine = Engine::new(markets, rules);
        Ok(Session { backtest: self, engine, wallet, now, tally, refusals: Refusals::default() })
    }
}

/// A run under way.
pub(crate) struct Session<'a> {
    backtest: &'a Backtest<'a>,
    engine: Engine<'a>,
    wallet: Wallet,
    now: Time,
    tally: Tally<'a>,
    refusals: Refusals,
}

impl<'a> Session<'a> {
    fn driver<'s>(&self, signals: &'s [Signals]) -> StrategyDriver<'s>
    where
        'a: 's,
    {
        let traded = self.engine.markets.iter().zip(signals);
        StrategyDriver::new(traded.map(|(data, signals)| Traded {
            market: data.id,
            bars: data.bars,
            signals,
        }))
    }

    /// Follows one set of signals for each market. A position left open by other signals is theirs.
    pub fn follow(&mut self, signals: &[Signals], until: Time) -> Result<(), Fault> {
        let mut driver = self.driver(signals);
        driver.refusals = std::mem::take(&mut self.refusals);
        self.advance(&mut driver, until)?;
        self.refusals = driver.refusals;
        Ok(())
    }

    fn follow_to_the_end(mut self, signals: &[Signals]) -> Result<Run, Fault> {
        self.follow(signals, self.backtest.span().end)?;
        self.finish()
    }

    fn advance(&mut self, driver: &mut impl Driver, until: Time) -> Result<(), Fault> {
        self.now = self.engine.advance_busily(
            &mut self.wallet,
            self.now..until,
            driver,
            &mut self.tally,
        )?;
        Ok(())
    }

    pub fn equity(&self) -> Result<Money, Fault> {
        Ok(self.engine.equity_at(&self.wallet, self.now)?)
    }

    pub fn finish(self) -> Result<Run, Fault> {
        let (timeline, final_equity) = (&self.backtest.timeline, self.equity()?);
        let (cash, Tally { totals, tracker, trades }) = (self.backtest.setup.cash, self.tally);
        let equity = tracker.finish();
        let (returns, open) = (equity.returns(), self.wallet.positions());
        let point = |&(place, units): &(usize, f64)| match place {
            0 => (timeline.span().start, cash),
            _ if place == timeline.rows() => (self.now, final_equity),
            _ => (timeline.close_time(place - 1), to_a_millionth(units, cash)),
        };
        Ok(Run {
            figures: Figures::new(final_equity, open.len(), &totals, &equity, &returns, timeline),
            equity_curve: equity.curve.iter().map(point).collect(),
            trades: trades.unwrap_or_default(),
            open_positions: open.to_vec(),
            refusals: self.refusals,
            cash,
            totals,
            returns,
            periods_a_year: timeline.periods_a_year(),
        })
    }
}

/// What a share that is held through `bars` receives, and when.
fn dividends_of(market: &MarketData, bars: Bars) -> impl Iterator<Item = (Time, f64)> {
    market.funding.iter().filter_map(move |event| {
        let row = bars.row_from(event.time).checked_sub(1)?;
        let is_inside = event.time <= bars.time[row] + bars.interval;
        is_inside.then(|| (event.time, -event.rate.to_f64() * bars.close[row].units() as f64))
    })
}

/// A curve is for the eye: cents will do, unless they are more than a millionth of the cash.
fn to_a_millionth(units: f64, cash: Money) -> Money {
    let grain = 10_i128.pow((cash.units() / 1_000_000).clamp(1, (SCALE / 100).into()).ilog10());
    Money::from_units((units / grain as f64).round() as i128 * grain)
}
