//! `paperfloor demo`: a small roster trades, through the registry like any other.

mod story;
mod traders;

use std::{
    path::Path,
    sync::{Arc, mpsc},
};

use paperfloor_api::{Control, Name, Response, Service};
use paperfloor_core::{Fault, Interval, Time};
use paperfloor_runner::{Environment, Roster, Run};
use serde::Deserialize;
use serde_json::{Value, json};

use self::{
    story::Line,
    traders::{AGENT, Agent, RUNAWAY, Remark, Runaway},
};
use crate::{
    cli::Options,
    roster::check_operator,
    view::{self, cell},
    wire::{Reply, system_failed},
};

/// With this seed, the agent is stopped out exactly once.
const SEED: u64 = 9;
const SYMBOL: &str = "DEMOUSDT";
/// The scripted agents have about this many turns, however long the history is.
const TURNS: i64 = 160;

pub fn run(data: Option<String>, options: &Options) -> Result<Option<Reply>, Fault> {
    let scratch = tempfile::Builder::new().prefix("paperfloor-demo-").tempdir();
    let scratch = scratch.map_err(system_failed)?;
    let service = match options.home_typed {
        true => options.service()?,
        false => Arc::new(Service::new(scratch.path().into())),
    };
    if options.home_typed {
        check_operator(&service, options)?;
    }
    let demo = Demo { floor: unused_name(&service)?, service, narrates: !options.json };
    let summary = demo.play(&demo.store_market(data)?)?;
    demo.say(&format!("\n{}", story::ending(&summary)));
    Ok(options.json.then(|| Response::done("demo", summary).into()))
}

/// A home that is kept may hold earlier demos.
fn unused_name(service: &Service) -> Result<Name, Fault> {
    let taken = service.home()?.floor_names()?;
    let names = ["demo".into()].into_iter().chain((2_u32..).map(|run| format!("demo-{run}")));
    Ok(names.map(|it: String| name(&it)).find(|it| !taken.contains(it)).expect("names never end"))
}

fn name(text: &str) -> Name {
    text.parse().expect("the demo's names are valid")
}

struct Demo {
    service: Arc<Service>,
    floor: Name,
    narrates: bool,
}

#[derive(Deserialize)]
struct Span {
    start: Time,
    end: Time,
    interval: Interval,
}

impl Demo {
    fn store_market(&self, data: Option<String>) -> Result<String, Fault> {
        let Some(path) = data else {
            self.call("data synthesize", json!({"symbol": SYMBOL, "seed": SEED}))?;
            self.say("The market is synthetic: a seeded random walk, so any profit is luck.");
            return Ok(SYMBOL.into());
        };
        // Only a perpetual needs a stop, and only a perpetual can be sold short.
        let mut args = json!({"path": path, "market": "perp"});
        let imported = match self.call("data import", args.clone()) {
            Err(fault) if fault.field_path() == Some("symbol") => {
                args["symbol"] = "FILEUSDT".into();
                self.call("data import", args)?
            }
            imported => imported?,
        };
        self.say(&format!(
            "The prices are from {}, traded as a perpetual.",
            view::printable(&path)
        ));
        let mut several = imported["data"]["series"].as_array().into_iter().flatten();
        let bars = several.find(|series| series["kind"] == "bars").unwrap_or(&imported["data"]);
        Ok(cell(&bars["symbol"]))
    }

    fn play(&self, symbol: &str) -> Result<Value, Fault> {
        let (remarks, heard) = mpsc::channel();
        let report = self.open(symbol, remarks)?.play(None, &Control::default())?;
        let (mut lines, mut refused, mut curve) = (Vec::new(), None, Vec::new());
        for remark in heard.try_iter() {
            match remark {
                Remark::Said(line) => lines.push(line),
                Remark::Refused(code) => refused = refused.or(Some(code)),
                Remark::Equity(time, equity) => curve.push(json!([time, equity])),
            }
        }
        let alerts = self.rows("alert list", None, "alerts")?;
        let decisions = self.rows("conductor log", None, "decisions")?;
        lines.extend(self.rows("fill list", Some(AGENT), "fills")?.iter().map(Line::of_fill));
        let is_notable = |alert: &&Value| alert["severity"] != "low";
        lines.extend(alerts.iter().rev().filter(is_notable).map(Line::of_alert));
        lines.extend(decisions.iter().rev().filter_map(Line::of_decision));
        lines.sort_by_key(|line| (line.time, line.who != AGENT));
        lines.iter().for_each(|line| self.say(&format!("  {line}")));

        let floor = json!({"floor": self.floor});
        let mut account =
            self.call("account show", json!({"floor": self.floor, "trader": AGENT}))?;
        curve.push(json!([report.now, account["data"]["equity"]]));
        let mut journal = self.call("journal verify", floor.clone())?["data"].take();
        journal["identical"] = self.call("journal replay", floor)?["data"]["identical"].take();
        Ok(json!({
            "floor": self.floor, "symbol": symbol, "refused": refused,
            "trades": self.rows("trade list", Some(AGENT), "trades")?,
            "account": account["data"].take(), "equity_curve": curve,
            "standings": report.standings, "alerts": alerts, "decisions": decisions,
            "journal": journal,
            "provenance": account["provenance"].take(), "quality": account["quality"].take(),
        }))
    }

    fn open(&self, symbol: &str, remarks: mpsc::Sender<Remark>) -> Result<Run, Fault> {
        let bot = |name, specialization| {
            let config = json!({"notional": 2000, "leverage": 1});
            json!({"name": name, "specialization": specialization, "config": config})
        };
        let roster = json!({
            "floor": {"name": self.floor, "clock": "replay", "symbols": [symbol]},
            "traders": [
                {"name": AGENT}, {"name": RUNAWAY},
                bot("holder", "holder"), bot("trend", "trend_follower"), bot("maker", "market_maker"),
            ],
        });
        let roster = Roster::read(roster, Path::new(""), |_| unreachable!("it names no file"))?;
        let (environment, control) = (Environment::default(), Control::default());
        let mut run = Run::open(self.service.clone(), &roster, &environment, &control)?;

        let terms = self.call("floor show", json!({"floor": self.floor}))?;
        let Span { start, end, interval } =
            Span::deserialize(&terms["data"]).expect("the operator sees a floor's span");
        let bars_a_turn = ((end.millis() - start.millis()) / interval.millis() / TURNS).max(1);
        let every = interval.times(bars_a_turn);
        run.seat(name(AGENT), every, Agent::new(symbol, bars_a_turn, remarks.clone()));
        run.seat(name(RUNAWAY), every, Runaway { symbol: symbol.into(), remarks });
        self.say(&format!(
            "Floor `{}` replays {symbol} in {interval} bars from {start}.\n\
             Its roster is two scripted agents and three bots, each with 10,000 simulated USDT.\n",
            self.floor
        ));
        Ok(run)
    }

    fn rows(&self, command: &str, trader: Option<&str>, list: &str) -> Result<Vec<Value>, Fault> {
        let mut reply = self.call(command, json!({"floor": self.floor, "trader": trader}))?;
        Ok(serde_json::from_value(reply["data"][list].take()).unwrap_or_default())
    }

    fn call(&self, command: &str, args: Value) -> Result<Value, Fault> {
        self.service.call_inner(command, args, &Control::default())
    }

    fn say(&self, text: &str) {
        if self.narrates {
            view::print(&format!("{text}\n"));
        }
    }
}
