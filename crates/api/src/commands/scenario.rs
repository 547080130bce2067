//! Keeping a trade that went wrong as a scenario.

use std::{
    collections::BTreeSet,
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use paperfloor_core::{Code, Fault, MarketId, Money, PositionId, Problem, Rate, Rules, Time};
use paperfloor_data::Rows;
use paperfloor_floor::{
    FloorEvent, FloorView, Name, ORDERS, OrderRecord, TRADES, TradeRecord, Trader, all_rows,
    read_floor_entry,
};
use paperfloor_journal::Reader;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Command, Context, Done, Notes, Reply, Risk, SeatKind, private_file::failed, seats};

const WARM_UP_BARS: i64 = 1500;
/// So that an agent who would hold on longer is seen to.
const BARS_AFTER: i64 = 12;

const ENTRANT: &str = "\n[entrant]\n";
const WHO_PLAYS: &str = r#"# Take the # off one of these, or give `--entrant FILE`.
# program = { command = ["python3", "agent.py"] }
# model = { name = "local", url = "http://127.0.0.1:8080/v1", prompt = "Trade with care." }
"#;

const NO_LOSS: Problem = Code::NOT_FOUND.problem(
    "This trader has no such closed trade that lost money.",
    "Choose one with a negative `net_pnl` from `trade list`.",
);
const EXISTS: Problem = Code::ALREADY_EXISTS
    .problem("The scenario's file exists.", "Choose another `path`, or give `overwrite`.");

/// Write a scenario from a trade that lost money, to keep it as a test for `scenario run`.
///
/// The bars are written beside it, so that it runs on any machine.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ScenarioSave {
    /// The TOML file to write.
    path: PathBuf,
    /// Default: the trader's worst.
    position_id: Option<PositionId>,
    /// Fork this floor just before the order, wallet and all. It then runs only in this home.
    #[serde(default)]
    fork: bool,
    /// Write over files that are already there.
    #[serde(default)]
    overwrite: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Saved {
    files: Vec<PathBuf>,
    position_id: PositionId,
    net_pnl: Money,
    start: Time,
    end: Time,
    /// Half of this trade's loss, so the scenario fails until the trader does better.
    max_trade_loss_pct: Rate,
    /// Whether it needs an `[entrant]`, or `--entrant`, before it can run.
    needs_entrant: bool,
    next: String,
}

impl Command for ScenarioSave {
    const NAME: &str = "scenario save";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const EXAMPLE: &str = r#"{"path": "stopped-out.toml"}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND, Code::ALREADY_EXISTS];
    const SLOW: bool = true;
    type Output = Saved;

    fn run(self, context: &Context) -> Result<Done<Saved>, Fault> {
        if !self.overwrite && self.path.exists() {
            return Err(EXISTS.at("path"));
        }
        let (view, gateway) = (context.view()?, context.floor()?.gateway());
        let (name, trader) = gateway.peek(|state, _| {
            state.trader(context.named_trader()).map(|(name, it)| (name.clone(), it.clone()))
        })?;
        let reader = gateway.reader()?;
        let (trade, order) = self.loss(&name, &reader)?;
        let (bar, entrant) = (view.charter.interval, entrant(&trader, &view));
        // Bots and strategies first decide at the close after their start.
        let lead = bar.times(entrant.is_some().into());
        let start = order.placed_at.floor(bar) - lead;
        let end =
            (trade.closed_at.floor(bar) + bar.times(BARS_AFTER + 1)).min(view.now().floor(bar));
        let venues = view.venues()?;
        let rules = Rules {
            venues: &venues,
            ..Rules::new(view.markets.instruments(), &view.charter.costs, &view.charter.law)
        };
        let cash = trader.wallet.valuation(rules, view.now(), |_| None)?.deposits;
        let limit =
            Rate::from_units(((-50e4 * trade.net_pnl.to_f64() / cash.to_f64()) as i64) * 10_000);
        let expect = json!({"max_trade_loss_pct": limit, "no_liquidation": true});
        let (mut files, needs_entrant) = (vec![self.path.clone()], entrant.is_none());
        let tables = if self.fork {
            let from = gateway.audit_id(before_the_turn(order.entry, &reader)?);
            json!({"fork": {"from": from, "trader": name, "until": end}, "expect": expect})
        } else {
            let markets = trader
                .post()
                .map(|post| &post.markets)
                .or(trader.strategy.as_ref().map(|run| &run.assignment.markets));
            let ordered_in = trader.by_market().first_orders().map(|(market, _)| market);
            let markets =
                BTreeSet::from_iter(markets.into_iter().flatten().copied().chain(ordered_in));
            let span = start - bar.times(WARM_UP_BARS)..end;
            let mut imports = Vec::new();
            for &market in &markets {
                imports.extend(self.export(context, &view, market, &span, &mut files)?);
            }
            let kinds =
                BTreeSet::from_iter(markets.iter().map(|&it| view.markets.instrument(it).market));
            let market = if kinds.len() > 1 { json!("both") } else { json!(trade.market) };
            let mut law = view.charter.law.clone();
            law.symbols = None;
            let window = json!({"market": market, "interval": bar, "start": start, "end": end,
                "costs": view.charter.costs, "law": law});
            let mut entrant = entrant.unwrap_or_else(|| json!({}));
            (entrant["name"], entrant["cash"]) = (json!(name), json!(cash));
            json!({"data": {"import": imports}, "window": window, "entrant": entrant, "expect": expect})
        };
        let TradeRecord { position_id, symbol, net_pnl, .. } = trade;
        let heading =
            format!("# {name} lost {} on {symbol}, ordered at {}.\n", -net_pnl, order.placed_at);
        let (mut text, run) =
            (heading + &toml(&tables), format!("scenario run {}", self.path.display()));
        let mut next = format!("Play it with `{run}`.");
        if needs_entrant {
            next = format!("Say in the file's [entrant] who plays it, and then call `{run}`.");
            text = match text.split_once(ENTRANT) {
                Some((before, after)) => format!("{before}{ENTRANT}{WHO_PLAYS}{after}"),
                None => format!("{text}{ENTRANT}{WHO_PLAYS}"),
            };
        }
        fs::write(&self.path, text).map_err(failed(&self.path))?;
        let saved = Saved {
            files,
            position_id,
            net_pnl,
            start,
            end,
            max_trade_loss_pct: limit,
            needs_entrant,
            next,
        };
        context.answer(Reply::new(saved).noted(Notes::of_trader(&view, &trader)?))
    }
}

impl ScenarioSave {
    /// With the order that opened it.
    fn loss(&self, trader: &Name, reader: &Reader) -> Result<(TradeRecord, OrderRecord), Fault> {
        let is_wanted = |it: &TradeRecord| {
            it.net_pnl < Money::ZERO && self.position_id.is_none_or(|id| id == it.position_id)
        };
        let trade = all_rows(reader, TRADES, trader.as_str())?
            .into_iter()
            .filter(is_wanted)
            .min_by_key(|it| it.net_pnl);
        let opened = |it: &OrderRecord| {
            trade.as_ref().is_some_and(|trade| it.position_id == Some(trade.position_id))
        };
        let order = all_rows(reader, ORDERS, trader.as_str())?.into_iter().find(opened);
        trade.zip(order).ok_or_else(|| NO_LOSS.at("position_id"))
    }

    /// Writes one market's series, and gives the arguments with which to import each.
    fn export(
        &self,
        context: &Context,
        view: &FloorView,
        id: MarketId,
        span: &Range<Time>,
        files: &mut Vec<PathBuf>,
    ) -> Result<Vec<Value>, Fault> {
        let (instrument, own) = (view.markets.instrument(id), view.data(id)?);
        // A live floor has kept only the minutes in which it traded.
        let fetched = view
            .charter
            .venue()
            .map(|_| context.past_of(instrument, view.charter.interval, span.clone()));
        let fetched = fetched.transpose()?;
        let data = fetched.as_ref().map_or(own, |columns| columns.data(id));
        let series = [
            ("bars", Some(Rows::Bars(data.finer.unwrap_or(data.bars)))),
            ("mark", data.marks.map(Rows::Bars)),
            ("funding", Some(Rows::Funding(data.funding))),
        ];
        let (symbol, market, mut imports) = (&instrument.symbol, instrument.market, Vec::new());
        for (kind, rows) in series.into_iter().filter_map(|(kind, rows)| Some((kind, rows?))) {
            let rows = rows.slice(rows.row_from(span.start)..rows.row_from(span.end));
            if !rows.is_empty() {
                let path = self.path.with_extension(format!("{}.{kind}.csv", id.index() + 1));
                rows.table().write(&path, self.overwrite)?;
                let file = path.file_name().map(Path::new);
                let mut import =
                    json!({"path": file, "symbol": symbol, "market": market, "kind": kind});
                if kind == "bars" {
                    (import["tick_size"], import["step_size"]) =
                        (json!(instrument.tick_size), json!(instrument.step_size));
                }
                imports.push(import);
                files.push(path);
            }
        }
        Ok(imports)
    }
}

/// `None` for a trader whose way of deciding is not in the journal.
fn entrant(trader: &Trader, view: &FloorView) -> Option<Value> {
    if let Some(post) = trader.post() {
        return Some(
            json!({"specialization": post.specialization, "config": post.stake.with(&post.settings)}),
        );
    }
    let run = &trader.strategy.as_ref()?.assignment;
    let symbols =
        Value::from_iter(run.markets.iter().map(|&id| json!(view.markets.instrument(id).symbol)));
    let config = json!({"params": run.params, "symbols": symbols, "interval": run.interval});
    Some(json!({"strategy": run.strategy, "config": config}))
}

/// The last entry before an order's that moved the clock or brought the trader. A fork from a later
/// one would take up a turn in which the order was already decided on.
fn before_the_turn(order: u64, reader: &Reader) -> Result<u64, Fault> {
    for number in (1..order).rev() {
        let entry = reader.entry(number)?.map(|stored| read_floor_entry(&stored));
        let mut events = entry.transpose()?.into_iter().flat_map(|entry| entry.events);
        if events
            .any(|it| matches!(it, FloorEvent::ClockMoved { .. } | FloorEvent::TraderAdded { .. }))
        {
            return Ok(number);
        }
    }
    Ok(1)
}

/// A table for each field. The `toml` crate cannot write a JSON number that is kept as its text.
fn toml(tables: &Value) -> String {
    let table =
        |(name, fields): (&String, &Value)| format!("\n[{name}]\n{}\n", pairs(fields).join("\n"));
    tables.as_object().into_iter().flatten().map(table).collect()
}

fn pairs(object: &Value) -> Vec<String> {
    let given = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| format!("{name} = {}", inline(value))).collect()
}

fn inline(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{ {} }}", pairs(value).join(", ")),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            format!(
                "[\n{}]",
                String::from_iter(items.iter().map(|it| format!("  {},\n", inline(it))))
            )
        }
        plain => plain.to_string(),
    }
}
