//! A kept run's trades and tables.

use std::{ops::Range, path::PathBuf};

use paperfloor_backtest::{Detail, Figures};
use paperfloor_core::{Code, Fault, Money, Problem, Time, Trade};
use paperfloor_data::Table;
use paperfloor_floor::TradeRecord;
use paperfloor_strategy::Params;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    kept::{ERRORS, Kept, answer},
    outcome::{Outcome, Want},
};
use crate::{
    Command, Context, Done, Manifest, Notes, Reply, Risk, Scope, SeatKind,
    paging::{MOST_ROWS, rows_to_fetch, take_page},
    seats,
};

const NOT_A_SWEEP: Problem = Code::INVALID_ARGUMENT.problem(
    "This backtest has no such table.",
    "`results` needs a sweep, and `out_of_sample` a sweep with `walk_forward`.",
);
const TRADES: Detail = Detail { points: 0, trades: true };
const EVERY_CLOSE: Detail = Detail { points: usize::MAX, trades: false };
/// The trades in one memo, and the memos that one call writes: enough for the longest page.
const SHEAF: usize = 256;
const MOST_SHEAVES: usize = MOST_ROWS as usize / SHEAF + 2;

/// List a kept backtest's closed trades, oldest first. A sweep's are its best combination's.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BacktestTrades {
    backtest_id: String,
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Trades {
    trades: Vec<TradeRecord>,
}

impl Command for BacktestTrades {
    const NAME: &str = "backtest trades";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"backtest_id": "b1", "limit": 5}"#;
    const ERRORS: &[Code] = ERRORS;
    const SLOW: bool = true;
    type Output = Trades;

    fn run(self, context: &Context) -> Result<Done<Trades>, Fault> {
        let mut kept = Kept::find(context, &self.backtest_id)?;
        let first = self.cursor.unwrap_or(0) as usize;
        let numbers = first / SHEAF..(first + rows_to_fetch(self.limit)).div_ceil(SHEAF);
        let Sheaf { trades, notes, end } = match kept.recall(context, numbers.clone()) {
            Some(recalled) => recalled,
            None => kept.trade_again(context, numbers.start)?,
        };
        let rest = (first + 1..).zip(trades.iter().skip(first % SHEAF));
        let (trades, next) = take_page(rest.map(|(n, trade)| (n, kept.record(trade))), self.limit);
        let reply = Reply::new(Trades { trades }).paged(next).noted(notes);
        answer(context, Reply { effective_as_of: Some(end), ..reply })
    }
}

/// Some of a run's trades, with what a reply says about all of them.
#[derive(Serialize, Deserialize)]
struct Sheaf {
    trades: Vec<Trade>,
    notes: Notes,
    end: Time,
}

impl Kept {
    /// These sheaves as one, if the memos have all that exist.
    fn recall(&self, context: &Context, numbers: Range<usize>) -> Option<Sheaf> {
        let get = |number| context.home.memos().get::<Sheaf>(&(self.fingerprint, number));
        let mut all = get(numbers.start)?;
        for number in numbers.start + 1..numbers.end.min(self.summary.trades as usize / SHEAF + 1) {
            all.trades.extend(get(number)?.trades);
        }
        Some(all)
    }

    /// Every trade from the sheaf `first` on. The next pages will want them, so they become memos.
    fn trade_again(&mut self, context: &Context, first: usize) -> Result<Sheaf, Fault> {
        let Outcome { mut whole, notes, .. } =
            self.run_again(context, &Want { detail: TRADES, results: 0..0 })?;
        let (all, end) = (&mut whole.run.trades, whole.span.end);
        for number in (first..=all.len() / SHEAF).take(MOST_SHEAVES) {
            let trades = all.iter().skip(number * SHEAF).take(SHEAF).copied().collect();
            let sheaf = Sheaf { trades, notes: notes.clone(), end };
            context.home.memos().put(&(self.fingerprint, number), &sheaf);
        }
        Ok(Sheaf { trades: all.split_off(all.len().min(first * SHEAF)), notes, end })
    }

    fn record(&self, trade: &Trade) -> TradeRecord {
        TradeRecord::new(trade, &self.recipe.ground.listings[trade.market.index()].instrument)
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Content {
    #[default]
    Trades,
    Equity,
    Results,
    OutOfSample,
}

/// Write a table of a kept backtest to a CSV or Parquet file.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BacktestExport {
    backtest_id: String,
    /// Ends in .csv or .parquet.
    path: PathBuf,
    /// Default: trades. `equity` has every bar close, `results` a sweep's ranking, and
    /// `out_of_sample` the equity of its walk-forward.
    table: Option<Content>,
    /// Write over a file that is already there.
    overwrite: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    backtest_id: String,
    table: Content,
    rows: u64,
    columns: Vec<String>,
}

impl Command for BacktestExport {
    const NAME: &str = "backtest export";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"backtest_id": "b1", "path": "trades.csv"}"#;
    const ERRORS: &[Code] = &[ERRORS[0], ERRORS[1], Code::ALREADY_EXISTS];
    const SLOW: bool = true;
    type Output = Exported;

    fn run(self, context: &Context) -> Result<Done<Exported>, Fault> {
        let Self { backtest_id, path, table, overwrite } = self;
        let (mut kept, content) = (Kept::find(context, &backtest_id)?, table.unwrap_or_default());
        let want = match content {
            Content::Trades => Want { detail: TRADES, results: 0..0 },
            Content::Equity | Content::OutOfSample => Want { detail: EVERY_CLOSE, results: 0..0 },
            Content::Results => Want { detail: Detail::default(), results: 0..usize::MAX },
        };
        let Outcome { whole, swept, notes, .. } = kept.run_again(context, &want)?;
        let trades = Vec::from_iter(whole.run.trades.iter().map(|trade| kept.record(trade)));
        let walked = swept.as_ref().and_then(|swept| swept.walked.as_ref());
        let table = match (content, &swept, walked) {
            (Content::Trades, ..) => trades_table(&trades),
            (Content::Equity, ..) => equity_table(&whole.run.equity_curve),
            (Content::Results, Some(swept), _) => results_table(&swept.results),
            (Content::OutOfSample, _, Some((tested, _))) => equity_table(&tested.run.equity_curve),
            _ => return Err(NOT_A_SWEEP.at("table")),
        };
        // The file is written after the request id is checked, so that a retry finds its reply.
        context.on_home(|_| {
            let written = table.write(&path, overwrite.unwrap_or(false))?;
            let (path, rows) = (path.display().to_string(), written.rows);
            let manifest = Some(Manifest { path, rows, hash: written.hash.to_string() });
            let exported = Exported { backtest_id, table: content, rows, columns: table.names() };
            Ok(Reply { manifest, ..Reply::new(exported).noted(notes) })
        })
    }
}

/// A name as JSON spells it.
fn word(value: impl Serialize) -> Option<String> {
    serde_json::to_value(value).ok()?.as_str().map(String::from)
}

fn trades_table(trades: &[TradeRecord]) -> Table<'_> {
    Table::new(trades.len())
        .text("position_id", |row| word(trades[row].position_id))
        .text("symbol", |row| word(&trades[row].symbol))
        .text("market", |row| word(trades[row].market))
        .text("side", |row| word(trades[row].side))
        .decimal("quantity", |row| trades[row].quantity.units())
        .decimal("leverage", |row| i128::from(trades[row].leverage.units()))
        .time("opened_at", |row| trades[row].opened_at)
        .time("closed_at", |row| trades[row].closed_at)
        .decimal("entry_price", |row| i128::from(trades[row].entry_price.units()))
        .decimal("exit_price", |row| i128::from(trades[row].exit_price.units()))
        .decimal("realized_pnl", |row| trades[row].realized_pnl.units())
        .decimal("fees", |row| trades[row].fees.units())
        .decimal("funding", |row| trades[row].funding.units())
        .decimal("slippage", |row| trades[row].slippage.units())
        .decimal("net_pnl", |row| trades[row].net_pnl.units())
        .text("cause", |row| word(trades[row].cause))
        .flag("ambiguous", |row| trades[row].ambiguous)
}

fn equity_table(curve: &[(Time, Money)]) -> Table<'_> {
    Table::new(curve.len())
        .time("time", |row| curve[row].0)
        .decimal("equity", |row| curve[row].1.units())
}

fn results_table(results: &[(Params, Figures)]) -> Table<'_> {
    let names = results.first().into_iter().flat_map(|(params, _)| params.keys());
    let table = names.fold(Table::new(results.len()), |table, name| {
        table.decimal(&format!("params.{name}"), move |row| results[row].0[name].units())
    });
    let figures = |row: usize| &results[row].1;
    table
        .decimal("final_equity", move |row| figures(row).final_equity.units())
        .float("total_return", move |row| figures(row).total_return)
        .integer("trades", move |row| figures(row).trades as i64)
        .float("max_drawdown", move |row| figures(row).max_drawdown)
        .float("sharpe", move |row| figures(row).sharpe)
        .float("sortino", move |row| figures(row).sortino)
        .float("exposure", move |row| figures(row).exposure)
        .float("win_rate", move |row| figures(row).win_rate)
        .float("profit_factor", move |row| figures(row).profit_factor)
        .decimal("fees", move |row| figures(row).fees.units())
        .decimal("funding", move |row| figures(row).funding.units())
        .decimal("slippage", move |row| figures(row).slippage.units())
        .integer("liquidations", move |row| figures(row).liquidations as i64)
        .integer("ambiguous_fills", move |row| figures(row).ambiguous_fills as i64)
}
