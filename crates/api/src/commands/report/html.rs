//! A floor, a backtest or an arena as one file to send to someone.

use std::path::PathBuf;

use paperfloor_core::{Code, Fault, Problem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Command, Context, Done, Manifest, Name, Reply, Risk, Scope, SeatKind,
    commands::gate::save_text,
    html::{Document, Field, Line, Style::*, list, minute, text},
    seats,
};

const POINTS: u32 = 500;
const CURVES: usize = 8;
const MOST_ROWS: usize = 200;
const TRADES_EACH: usize = 20;

const NOT_HTML: Problem = Code::INVALID_ARGUMENT
    .problem("A browser would not open a file of this name.", "End the path in .html.");
const ONE_SUBJECT: Problem = Code::USAGE.problem(
    "A report is of one floor, backtest or arena.",
    "Give only one of `floor`, `backtest_id` and `arena`.",
);

const STANDINGS: &[Field] = &[
    ("Trader", "/trader", Text),
    ("Kind", "/kind", Text),
    ("Return", "/total_return", Return),
    ("Equity", "/equity", Rounded),
    ("Open profit", "/unrealized_pnl", Profit),
    ("Fees", "/fees", Rounded),
    ("Funding", "/funding", Profit),
    ("Trades", "/closed_trades", Number),
    ("Won", "/win_rate", Share),
    ("Status", "/status", Word),
    ("Reason", "/reason", Text),
];
const POSITIONS: &[Field] = &[
    ("Symbol", "/symbol", Text),
    ("Side", "/side", Word),
    ("Quantity", "/quantity", Number),
    ("Entry", "/entry_price", Number),
    ("Mark", "/mark_price", Number),
    ("Stop", "/stop_loss", Number),
    ("Target", "/take_profit", Number),
    ("Liquidation", "/liquidation_price", Number),
    ("Open profit", "/unrealized_pnl", Profit),
];
const TRADES: &[Field] = &[
    ("Opened", "/opened_at", Time),
    ("Closed", "/closed_at", Time),
    ("Symbol", "/symbol", Text),
    ("Side", "/side", Word),
    ("Quantity", "/quantity", Number),
    ("Entry", "/entry_price", Number),
    ("Exit", "/exit_price", Number),
    ("Net", "/net_pnl", Profit),
    ("Closed by", "/cause", Word),
];
const FIGURES: &[Field] = &[
    ("Return", "/total_return", Return),
    ("Buy and hold", "/buy_and_hold/total_return", Return),
    ("Deepest fall", "/max_drawdown", Share),
    ("Sharpe", "/sharpe", Rounded),
    ("Its 95% interval", "/sharpe_interval", Rounded),
    ("Trials so far", "/verdict/trials", Number),
    ("Trades", "/trades", Number),
    ("Won", "/win_rate", Share),
    ("Final equity", "/final_equity", Rounded),
    ("Fees", "/fees", Rounded),
    ("Funding", "/funding", Profit),
    ("Liquidations", "/liquidations", Number),
];
const RESULTS: &[Field] = &[
    ("Params", "/params", Text),
    ("Return", "/total_return", Return),
    ("Deepest fall", "/max_drawdown", Share),
    ("Sharpe", "/sharpe", Rounded),
    ("Trades", "/trades", Number),
];
const FOLDS: &[Field] = &[
    ("From", "/from", Time),
    ("To", "/to", Time),
    ("Chosen before it", "/params", Text),
    ("Return", "/total_return", Return),
];
const LEADERBOARD: &[Field] = &[
    ("Rank", "/rank", Number),
    ("Entrant", "/entrant", Text),
    ("Return", "/return_pct", Percent),
    ("Over random traders", "/vs_random/mean_pct", Percent),
    ("From", "/vs_random/low_pct", Percent),
    ("To", "/vs_random/high_pct", Percent),
    ("Over buy and hold", "/vs_hold/mean_pct", Percent),
    ("From", "/vs_hold/low_pct", Percent),
    ("To", "/vs_hold/high_pct", Percent),
    ("Trades", "/trades", Number),
    ("Refusals", "/refusals", Number),
    ("Tokens", "/tokens", Number),
];
const PROBE: &[Field] = &[
    ("Entrant", "/entrant", Text),
    ("Masked", "/masked_pct", Percent),
    ("Unmasked", "/unmasked_pct", Percent),
    ("Gap from", "/gap/low_pct", Percent),
    ("To", "/gap/high_pct", Percent),
    ("Suspect", "/suspect", Text),
];
const EPISODES: &[Field] = &[
    ("Episode", "/episode", Number),
    ("Repeat", "/repeat", Number),
    ("Market", "/regime", Word),
    ("Unmasked twin", "/probe", Text),
    ("Entrant", "/entrant", Text),
    ("Return", "/return_pct", Percent),
    ("Buy and hold", "/buy_and_hold_pct", Percent),
    ("Trades", "/trades", Number),
];

/// Write a floor, a backtest or an arena as one HTML file, which needs no network and no script.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportHtml {
    /// Ends in .html.
    path: PathBuf,
    /// A kept backtest or sweep, in place of a floor.
    backtest_id: Option<String>,
    /// An arena, in place of a floor.
    arena: Option<Name>,
    /// Write over a file that is already there.
    overwrite: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Written {
    path: PathBuf,
    bytes: usize,
}

impl Command for ReportHtml {
    const NAME: &str = "report html";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::FloorIfAny;
    const EXAMPLE: &str = r#"{"path": "report.html"}"#;
    const ERRORS: &[Code] = &[Code::ALREADY_EXISTS];
    const SLOW: bool = true;
    type Output = Written;

    fn run(self, context: &Context) -> Result<Done<Written>, Fault> {
        let extension = self.path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension != "html" && extension != "htm" {
            return Err(NOT_HTML.at("path"));
        }
        let document = match (&self.backtest_id, &self.arena, context.named_floor()) {
            (Some(id), None, None) => of_backtest(context, id)?,
            (None, Some(arena), None) => of_arena(context, arena)?,
            (None, None, _) => of_floor(context)?,
            _ => return Err(ONE_SUBJECT.at("floor")),
        };
        let (rows, html) = (document.rows, document.finish());
        let saved = save_text(&self.path, &html, self.overwrite == Some(true))?;
        let manifest = Some(Manifest { rows, ..saved });
        context.answer(Reply {
            manifest,
            ..Reply::new(Written { path: self.path, bytes: html.len() })
        })
    }
}

fn read(context: &Context, command: &str, args: Value) -> Result<Value, Fault> {
    context.service.call_inner(command, args, context.control)
}

fn of_floor(context: &Context) -> Result<Document, Fault> {
    let (floor, only) = (context.floor()?.name(), context.named_trader());
    let shown = read(context, "floor show", json!({"floor": floor}))?;
    let terms = &shown["data"];
    let span = format!("{} to {} UTC", minute(&terms["start"]), minute(&terms["now"]));
    let subtitle = format!("{} · {} · {span}", text(&terms["clock"]), text(&terms["symbols"]));
    let mut document = Document::new(&format!("Floor {floor}"), &subtitle);

    let asked = json!({"floor": floor, "trader": only, "points": POINTS, "limit": CURVES});
    let curves = read(context, "chart equity", asked)?;
    let line = |it: &Value| Line::new(text(&it["trader"]), &it["equity_curve"], &it["deposits"]);
    document.plot(&list(&curves["data"]["curves"]).iter().map(line).collect::<Vec<_>>());

    let asked = json!({"floor": floor, "limit": crate::paging::MOST_ROWS});
    let overview = read(context, "floor overview", asked)?;
    let mut traders = list(&overview["data"]["traders"]).to_vec();
    traders.retain(|it| only.is_none_or(|only| it["trader"] == only.as_str()));
    document.table("Standings", &traders, STANDINGS);
    document.paragraph("The order is by return alone, and says nothing of luck.");
    for trader in traders.iter().take(MOST_ROWS) {
        let name = text(&trader["trader"]);
        document.table(&format!("{name}: open positions"), list(&trader["positions"]), POSITIONS);
        let asked = json!({"floor": floor, "trader": name, "limit": TRADES_EACH});
        let marks = read(context, "chart fills", asked)?["data"].take();
        let trades = list(&marks["trades"]);
        let heading =
            format!("{name}: the last {} of {} trades", trades.len(), marks["trade_count"]);
        document.table(&heading, trades, TRADES);
    }
    document.notes(&overview);
    document.paragraph(&format!("Costs: {}.", text(&terms["costs"])));
    document.paragraph(&format!("Law: {}.", text(&terms["law"])));
    document.paragraph(&format!("As of journal entry {}.", text(&overview["audit_id"])));
    Ok(document)
}

fn of_backtest(context: &Context, id: &str) -> Result<Document, Fault> {
    let asked = json!({"backtest_id": id, "points": POINTS, "limit": MOST_ROWS});
    let shown = read(context, "backtest show", asked)?;
    let run = &shown["data"];
    let span = format!("{} to {} UTC", minute(&run["from"]), minute(&run["to"]));
    let [symbols, interval, name] = ["symbols", "interval", "name"].map(|key| text(&run[key]));
    let subtitle = format!("Backtest {id} · {symbols} · {interval} bars · {span}");
    let mut document = Document::new(&name, &subtitle);

    let walk = run.get("walk_forward").map(|walk| ("Walk-forward, out of sample".into(), walk));
    let whole = match run.get("combinations") {
        Some(count) => format!("The best of {count} combinations, chosen with hindsight"),
        None => "Result".into(),
    };
    for (heading, result) in walk.into_iter().chain([(whole, run)]) {
        document.heading(&heading);
        document.paragraph(&text(&result["verdict"]["summary"]));
        document.figures(result, FIGURES);
        document.plot(&[Line::new(name.clone(), &result["equity_curve"], &run["cash"])]);
        document.table("Folds", list(&result["folds"]), FOLDS);
    }
    if run["params"].as_object().is_some_and(|params| !params.is_empty()) {
        document.paragraph(&format!("Params: {}.", text(&run["params"])));
    }
    document.table("The best combinations", list(&run["results"]), RESULTS);
    let trades = read(context, "backtest trades", json!({"backtest_id": id, "limit": MOST_ROWS}))?;
    let trades = list(&trades["data"]["trades"]);
    document.table(
        &format!("The first {} of {} trades", trades.len(), run["trades"]),
        trades,
        TRADES,
    );
    document.notes(&shown);
    Ok(document)
}

fn of_arena(context: &Context, arena: &Name) -> Result<Document, Fault> {
    let everything = json!({"arena": arena, "limit": crate::paging::MOST_ROWS});
    let shown = read(context, "arena show", everything.clone())?;
    let board = &shown["data"];
    let [episodes, played, planned] = ["episodes", "played", "planned"].map(|key| &board[key]);
    let subtitle = format!("{episodes} episodes · {played} of {planned} attempts played");
    let mut document = Document::new(&format!("Arena {arena}"), &subtitle);
    document.heading("Verdict");
    document.paragraph(&text(&board["summary"]));
    document.table("Leaderboard", list(&board["standings"]), LEADERBOARD);
    document.paragraph(
        "Returns are means over the episodes, each with its 95% interval. Equal ranks are ties.",
    );
    document.table("Memorisation probe", list(&board["probe"]), PROBE);
    let results = read(context, "arena results", everything)?;
    let rows = list(&results["data"]["results"]);
    document.table(&format!("{} of {played} attempts", rows.len()), rows, EPISODES);
    document.notes(&shown);
    Ok(document)
}
