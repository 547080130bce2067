//! An agent that knows only what the server tells it gets a fill within four calls.

use paperfloor_core::{Interval, Time};
use paperfloor_testkit::standin::{Listed, StandIn};
use serde_json::{Value, json};

use crate::{
    live::beside,
    support::{Home, Mcp, data, parse},
};

/// It knows no tool, argument or symbol by name. It finds each by what is said of it.
struct Stranger {
    mcp: Mcp,
    tools: Vec<Value>,
    calls: usize,
}

fn says(described: &Value, words: &str) -> bool {
    described["description"].as_str().is_some_and(|text| text.to_lowercase().contains(words))
}

impl Stranger {
    fn tool_to(&self, words: &str) -> Option<Value> {
        self.tools.iter().find(|tool| says(tool, words)).cloned()
    }

    fn call(&mut self, tool: &Value, args: Value) -> Value {
        self.calls += 1;
        data(self.mcp.call(tool["name"].as_str().unwrap(), args))
    }

    /// Makes a floor where that is offered, and otherwise sends the call that the instructions quote.
    fn look_around(&mut self) -> Value {
        if let Some(tool) = self.tool_to("make a floor") {
            return self.call(&tool, json!({}));
        }
        let instructions = self.mcp.hello["instructions"].as_str().unwrap();
        let quoted =
            &instructions[instructions.find('{').unwrap()..=instructions.find('}').unwrap()];
        self.call(&self.tool_to("run any command").unwrap(), parse(quoted))
    }

    fn first_fill(&mut self) -> Value {
        let floor = self.look_around();
        let tool = self.tool_to("place a paper order").unwrap();
        assert!(says(&tool, "one size, a leverage and a stop"));
        let schema = &tool["inputSchema"];
        let mut order = json!({});
        for (name, field) in schema["properties"].as_object().unwrap() {
            let is_required = schema["required"].as_array().unwrap().contains(&json!(name));
            order[name] = match field["description"].as_str().unwrap_or_default() {
                _ if is_required && field["enum"].is_array() => field["enum"][0].clone(),
                text if is_required => match &floor[format!("{name}s")][0] {
                    Value::Null => text.split(' ').find_map(as_symbol).unwrap().into(),
                    listed => listed.clone(),
                },
                _ if says(field, "size in the quote currency") => json!("500"),
                _ if says(field, "the stop, as a percentage") || name == "leverage" => json!("2"),
                _ => continue,
            };
        }
        let placed = self.call(&tool, order);
        if placed["status"] == "filled" {
            return placed["average_price"].clone();
        }
        let moved = self.call(&self.tool_to("move the clock").unwrap(), json!({}));
        moved["fills"][0]["price"].clone()
    }
}

fn as_symbol(word: &str) -> Option<&str> {
    let word = word.trim_matches(|letter: char| !letter.is_alphanumeric());
    (word.len() > 3 && word.chars().all(|letter| letter.is_ascii_uppercase())).then_some(word)
}

#[test]
fn on_a_replay_floor_and_on_a_live_one_whoever_made_it() {
    let now: Time = "2025-06-02T05:00:20Z".parse().unwrap();
    let exchange = StandIn::start(now);
    for symbol in ["BTCUSDT", "ETHUSDT"] {
        let span = now - Interval::DAY..now + Interval::DAY;
        exchange.list(Listed::seeded(symbol, Interval::MINUTE, span, 1));
    }
    for (clock, made_by_a_person) in
        [("replay", false), ("replay", true), ("live", false), ("live", true)]
    {
        let home = Home::empty();
        let command = |line| match clock {
            "live" => beside(&exchange, &home, line),
            _ => home.command(line),
        };
        if made_by_a_person {
            assert!(command("init").output().unwrap().status.success());
        }
        let mut mcp = Mcp::start(command("mcp"));
        let mut agent = Stranger { tools: mcp.tools(), mcp, calls: 0 };
        let price = agent.first_fill();

        let case = format!("{clock}, made by a person: {made_by_a_person}");
        assert!(agent.calls <= 4, "{case}: {} calls", agent.calls);
        assert_eq!(home.list("floor list", "floors")[0]["clock"], clock, "{case}");
        assert_eq!(home.list("fill list", "fills")[0]["price"], price, "{case}");
    }
}
