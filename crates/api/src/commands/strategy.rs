//! Running a strategy on a floor.

use std::collections::BTreeSet;

use paperfloor_core::{Code, Fault, Interval, Market, MarketId, Money, Problem, Symbol, Time};
use paperfloor_floor::{
    Assignment, ClockKind, Desk, FLOOR_HALTED, FloorAction, FloorState, Name, Refused, Trader,
    WarmUp,
};
use paperfloor_strategy::{Params, Plan, Strategy};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{backtest::Tested, trader::DEFAULT_CASH};
use crate::{
    Caveat, Command, Context, Done, Notes, Reply, Risk, SeatKind,
    paging::{MOST_ROWS, rows_to_fetch, try_take_page},
    seats,
};

const MOST_SYMBOLS: usize = 200;

const ONE_STRATEGY: Problem = Code::USAGE.problem(
    "Exactly one of `strategy` and `backtest_id` is needed.",
    "Give a strategy, or the id of a backtest to take it from.",
);
const WHICH_SYMBOLS: Problem = Code::INVALID_ARGUMENT.problem(
    "The floor has no fixed list of symbols in the strategy's market.",
    "Name those to trade in `symbols`; see `market symbols`.",
);
const OWN_WALLET: Problem = Code::INVALID_ARGUMENT.problem(
    "A trader's strategy runs on the wallet that the trader has.",
    "Leave out `cash`; it is for the new trader that the operator's strategy gets.",
);

const WARMING_UP: Caveat = Caveat {
    code: "warming_up",
    message: "Too few bars have closed for every indicator; rules wait until theirs are ready.",
};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Paper,
}

/// Run a strategy on a floor, with simulated money. It trades as the clock moves.
///
/// A trader runs it on its own wallet, where it also manages any position that is open in its
/// symbols. Any other seat gets a new trader, named by `trader` or after the strategy.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StrategyStart {
    /// The only mode there is.
    mode: Mode,
    strategy: Option<Strategy>,
    /// In place of `strategy`: a backtest whose strategy, params, symbols and interval to use. Of
    /// a sweep, the best combination.
    backtest_id: Option<String>,
    /// Values for some of the strategy's params.
    #[serde(default)]
    params: Params,
    /// Those to trade. On a replay floor, all of the floor's by default.
    #[schemars(length(min = 1, max = MOST_SYMBOLS))]
    symbols: Option<Vec<Symbol>>,
    market: Option<Market>,
    /// Of the bars that the rules read: the floor's own by default, or any multiple of it.
    interval: Option<Interval>,
    /// Simulated cash for a new trader. Default 10000.
    cash: Option<Money>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Running,
    Stopped,
}

/// A trader's latest strategy.
#[derive(Serialize, JsonSchema)]
pub struct Started {
    trader: Name,
    name: String,
    mode: Mode,
    status: Status,
    symbols: Vec<Symbol>,
    interval: Interval,
    params: Params,
    #[serde(skip_serializing_if = "Option::is_none")]
    backtest_id: Option<String>,
    started_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    stopped_at: Option<Time>,
    /// Of the trader's whole wallet.
    equity: Money,
    open_positions: usize,
    /// Its orders that the wallet refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<Refused>,
}

fn started(desk: &Desk, (name, trader): (&Name, &Trader)) -> Result<Started, Fault> {
    let run = trader.strategy.as_ref().expect("only traders with a strategy are shown");
    let Assignment { strategy, params, markets, interval, backtest_id, .. } = &*run.assignment;
    let symbol = |id: &MarketId| desk.state().markets.instrument(*id).symbol.clone();
    Ok(Started {
        trader: name.clone(),
        name: strategy.title().into(),
        mode: Mode::Paper,
        status: if run.stopped_at.is_some() { Status::Stopped } else { Status::Running },
        symbols: markets.iter().map(symbol).collect(),
        interval: *interval,
        params: strategy.params.clone().into_iter().chain(params.clone()).collect(),
        backtest_id: backtest_id.clone(),
        started_at: run.started_at,
        stopped_at: run.stopped_at,
        equity: desk.value(trader)?.equity,
        open_positions: trader.wallet.positions().len(),
        refused: run.refused.clone(),
    })
}

impl Command for StrategyStart {
    const NAME: &str = "strategy start";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::RESEARCHERS;
    const EXAMPLE: &str = r#"{"mode": "paper", "symbols": ["BTCUSDT"], "strategy": {"name": "dip",
        "size": {"notional": "1000", "leverage": "1"},
        "long": {"enter": "rsi(close, 14) < 30", "exit": "rsi(close, 14) > 55"}}}"#;
    const ERRORS: &[Code] = &[
        Code::AGENT_SIZING_REQUIRED,
        Code::AGENT_EXIT_PLAN_REQUIRED,
        Code::LAW_VIOLATION,
        Code::ALREADY_EXISTS,
        FLOOR_HALTED,
    ];
    type Output = Started;

    fn run(self, context: &Context) -> Result<Done<Started>, Fault> {
        let Self { backtest_id, mut params, mut symbols, mut market, mut interval, cash, .. } =
            self;
        let strategy = match (self.strategy, &backtest_id) {
            (Some(strategy), None) => strategy,
            (None, Some(id)) => {
                let tested = Tested::find(context, id)?;
                params = tested.params.into_iter().chain(params).collect();
                symbols.get_or_insert(tested.symbols);
                market.get_or_insert(tested.market);
                interval.get_or_insert(tested.interval);
                tested.strategy
            }
            _ => return Err(ONE_STRATEGY.at("strategy")),
        };
        let terms = Terms { params, symbols, market, interval };
        let ready = terms.prepare(context, strategy, backtest_id)?;
        context.on_floor(|desk| {
            let trader = match desk.seat.trader() {
                Some(_) if cash.is_some() => return Err(OWN_WALLET.at("cash")),
                Some(own) => own.clone(),
                None => {
                    let named = context.named_trader().cloned();
                    let trader = named.unwrap_or_else(|| free_name(desk.state(), &ready.strategy));
                    let cash = cash.unwrap_or(DEFAULT_CASH);
                    desk.perform(FloorAction::AddTrader { trader: trader.clone(), cash })?;
                    trader
                }
            };
            let notes = ready.start(context, desk, &trader)?;
            Ok(Reply::new(started(desk, desk.state().trader(Some(&trader))?)?).noted(notes))
        })
    }
}

/// What a strategy is started on.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Terms {
    params: Params,
    symbols: Option<Vec<Symbol>>,
    market: Option<Market>,
    interval: Option<Interval>,
}

/// A strategy that compiles, with any history that it had to fetch.
pub(super) struct Ready {
    strategy: Strategy,
    backtest_id: Option<String>,
    terms: Terms,
    plan: Plan,
    warm_up: Vec<WarmUp>,
}

impl Terms {
    /// It may fetch, so it runs outside the lock.
    pub(super) fn prepare(
        mut self,
        context: &Context,
        strategy: Strategy,
        backtest_id: Option<String>,
    ) -> Result<Ready, Fault> {
        let plan = strategy.compile(&self.params)?;
        self.market = self.market.or(plan.market());
        let symbols = self.symbols.as_deref().unwrap_or_default();
        let warm_up = context.warm_up(symbols, self.market, &plan, self.interval)?;
        Ok(Ready { strategy, backtest_id, terms: self, plan, warm_up })
    }
}

impl Ready {
    pub(super) fn start(
        self,
        context: &Context,
        desk: &mut Desk,
        trader: &Name,
    ) -> Result<Notes, Fault> {
        let Self { strategy, backtest_id, terms, plan, warm_up } = self;
        let Terms { params, symbols, market, interval } = terms;
        let markets = traded_markets(desk, symbols, market)?;
        let interval = interval.unwrap_or(desk.state().charter.interval);
        desk.pin(context.home, warm_up.iter().flat_map(WarmUp::hashes).collect())?;
        let mut assignment =
            Assignment::new((strategy, params), markets.clone(), interval, backtest_id);
        assignment.warm_up = warm_up.clone();
        desk.start_strategy(trader, assignment)?;

        let view = desk.view();
        let mut notes = Notes::of_markets(&view, markets.iter().map(|&id| (id, view.now())))?;
        let needed = interval.times(plan.needs(interval)?.warm_up_bars as i64);
        for id in markets {
            let first = match warm_up.iter().find(|it| it.market == id) {
                Some(fetched) => fetched.first_bar(context.home.store())?,
                None => view.data(id)?.bars.time.first().copied(),
            };
            if first.unwrap_or(view.now()) > view.now() - needed {
                notes.caveat(WARMING_UP, Some(&view.markets.instrument(id).symbol));
            }
        }
        Ok(notes)
    }
}

fn traded_markets(
    desk: &Desk,
    symbols: Option<Vec<Symbol>>,
    market: Option<Market>,
) -> Result<Vec<MarketId>, Fault> {
    let state = desk.state();
    let listed =
        state.markets.instruments().iter().filter(|it| market.is_none_or(|one| one == it.market));
    // Sorted as a backtest sorts them, since the first to enter has first call on the cash.
    let symbols: BTreeSet<_> = match symbols {
        Some(symbols) => symbols.into_iter().collect(),
        None if state.charter.clock == ClockKind::Replay => {
            listed.map(|it| it.symbol.clone()).collect()
        }
        None => BTreeSet::new(),
    };
    if symbols.is_empty() {
        return Err(WHICH_SYMBOLS.at("symbols"));
    }
    symbols
        .iter()
        .map(|symbol| desk.tradable(symbol, market).map_err(|it| it.at("symbols")))
        .collect()
}

/// The strategy's name where it can be a trader's, with a number if that is taken.
fn free_name(state: &FloorState, strategy: &Strategy) -> Name {
    let words = strategy.title().split(|c: char| !c.is_ascii_alphanumeric());
    let mut stem = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    stem.truncate(50);
    let stem = if stem.is_empty() { "strategy" } else { &stem };
    let names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    let free = names.flat_map(|name| name.parse()).find(|name| !state.traders.contains_key(name));
    free.expect("the numbers do not end")
}

/// Stop a trader's strategy. The positions in its symbols close at the next open.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StrategyStop {
    /// Leave them open, with their stops and targets but without its exit rules.
    #[serde(default)]
    keep_positions: bool,
}

impl Command for StrategyStop {
    const NAME: &str = "strategy stop";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::RESEARCHERS;
    type Output = Started;

    fn run(self, context: &Context) -> Result<Done<Started>, Fault> {
        let traded = |trader: &Trader| {
            let traded = trader.running_strategy().into_iter().flat_map(|it| it.markets.clone());
            traded
                .filter(|&market| !self.keep_positions && !trader.wallet.is_idle(market))
                .collect()
        };
        context.look_at_wallets(context.named_trader(), traded)?;
        context.on_floor(|desk| {
            let name = desk.stop_strategy(context.named_trader(), self.keep_positions)?;
            let (name, trader) = desk.state().trader(Some(&name))?;
            let notes = Notes::of_trader(&desk.view(), trader)?;
            Ok(Reply::new(started(desk, (name, trader))?).noted(notes))
        })
    }
}

/// List each trader's latest strategy, running or stopped. A trader sees only its own.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StrategyList {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
pub struct Strategies {
    strategies: Vec<Started>,
}

impl Command for StrategyList {
    const NAME: &str = "strategy list";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    type Output = Strategies;

    fn run(self, context: &Context) -> Result<Done<Strategies>, Fault> {
        context.on_floor(|desk| {
            let only = context.named_trader().map(|_| desk.trader()).transpose()?;
            let shown = desk.state().traders.those(|name| {
                only.is_none_or(|(only, _)| only == name) && Some(name) > self.cursor.as_ref()
            });
            let shown = shown.filter(|(_, trader)| trader.strategy.is_some());
            let row = |trader: (&Name, _)| Ok((trader.0.clone(), started(desk, trader)?));
            let rows = shown.take(rows_to_fetch(self.limit)).map(row);
            let (strategies, next) = try_take_page(rows, self.limit)?;
            let notes = Notes::of_floor(&desk.view())?;
            Ok(Reply::new(Strategies { strategies }).paged(next).noted(notes))
        })
    }
}
