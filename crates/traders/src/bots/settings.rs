//! Reading a bot's `config`.

use std::{fmt, str::FromStr};

use paperfloor_core::{
    Code, Fault, Interval, Market, Money, Problem, Rate, Symbol, json_as_text, nearest,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{Bot, SPECIALIZATIONS};
use crate::sims::WINDOW;

const STAKE_KEYS: [&str; 4] = ["notional", "leverage", "symbol", "market"];

const UNKNOWN_SPECIALIZATION: Problem =
    Code::USAGE.problem("There is no such specialization.", "Use one of `known`.");
const UNKNOWN_SETTING: Problem =
    Code::USAGE.problem("This bot has no such setting.", "Use one of `known`.");
const MALFORMED: Problem =
    Code::USAGE.problem("A setting is not of its type.", "Give what `expected` says.");
const SIZE_REQUIRED: Problem = Code::AGENT_SIZING_REQUIRED.problem(
    "A bot needs a size and a leverage.",
    "Give `config`, such as {\"notional\": \"1000\", \"leverage\": 1}.",
);

pub type Config = Map<String, Value>;
type Built = (Box<dyn Bot>, Config);

/// The settings that every bot has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stake {
    /// Of one position or quote.
    pub notional: Money,
    pub leverage: Rate,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<Symbol>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub market: Option<Market>,
}

pub struct Specialization {
    pub name: &'static str,
    build: fn(&Config) -> Result<Built, Fault>,
}

impl Specialization {
    pub(super) const fn of<B>(name: &'static str) -> Self
    where
        B: Bot + Default + Serialize + DeserializeOwned + 'static,
    {
        Self { name, build: build::<B> }
    }

    /// `Trend Follower` and `trend-follower` name the same one.
    pub fn named(name: &str) -> Result<&'static Self, Fault> {
        let known = || SPECIALIZATIONS.iter().map(|it| it.name);
        let plain = name.trim().to_lowercase().replace([' ', '-'], "_");
        SPECIALIZATIONS.iter().find(|it| it.name == plain).ok_or_else(|| {
            let unknown = UNKNOWN_SPECIALIZATION.at("specialization");
            unknown.with("nearest", nearest(name, known())).with("known", Vec::from_iter(known()))
        })
    }

    /// The bot, and its own settings with the defaults filled in.
    pub fn build(&self, config: &Config) -> Result<Built, Fault> {
        (self.build)(config)
    }
}

impl Stake {
    /// A whole `config` again.
    pub fn with(&self, settings: &Config) -> Config {
        encode(self).into_iter().chain(settings.clone()).collect()
    }

    pub fn read(config: &Config) -> Result<Self, Fault> {
        if let Some(key) = STAKE_KEYS[..2].iter().find(|key| !config.contains_key(**key)) {
            return Err(SIZE_REQUIRED.at(*key).within("config"));
        }
        let stake: Self = decode(config)?;
        match (stake.notional > Money::ZERO, stake.leverage >= Rate::whole(1)) {
            (false, _) => Err(MALFORMED.at("config.notional").with("expected", "more than 0")),
            (_, false) => Err(MALFORMED.at("config.leverage").with("expected", "1 or more")),
            _ => Ok(stake),
        }
    }
}

fn build<B>(config: &Config) -> Result<Built, Fault>
where
    B: Bot + Default + Serialize + DeserializeOwned + 'static,
{
    let mut settings = encode(&B::default());
    let known: Vec<_> = STAKE_KEYS.into_iter().chain(settings.keys().map(String::as_str)).collect();
    if let Some(key) = config.keys().find(|key| !known.contains(&key.as_str())) {
        let unknown = UNKNOWN_SETTING.at(key.chars().take(64).collect::<String>()).within("config");
        return Err(unknown.with("nearest", nearest(key, known.clone())).with("known", known));
    }
    settings.extend(config.clone());
    let bot: B = decode(&settings)?;
    let settings = encode(&bot);
    Ok((Box::new(bot), settings))
}

fn encode(settings: &impl Serialize) -> Config {
    let object = serde_json::to_value(settings).and_then(serde_json::from_value);
    object.expect("settings are a struct of plain data")
}

fn decode<T: DeserializeOwned>(config: &Config) -> Result<T, Fault> {
    serde_path_to_error::deserialize(config).map_err(|error| {
        let cause: String = error.inner().to_string().chars().take(200).collect();
        let expected = cause.strip_prefix("expected ").unwrap_or(&cause);
        MALFORMED.at(error.path().to_string()).within("config").with("expected", expected)
    })
}

/// A whole number of bars or lots.
#[derive(Clone, Copy, Debug)]
pub struct Count(pub usize);

impl Count {
    pub fn of(self, interval: Interval) -> Interval {
        interval.times(self.0 as i64)
    }
}

impl FromStr for Count {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let count = text.trim().parse().ok().filter(|count| (1..=WINDOW).contains(count));
        count.map(Self).ok_or("expected a whole number from 1 to 720")
    }
}

impl fmt::Display for Count {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

json_as_text!(Count);

/// A multiple or a percentage.
#[derive(Clone, Copy, Debug)]
pub struct Factor(pub f64);

impl FromStr for Factor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let factor = text.trim().parse().ok().filter(|factor| (0.0..=1000.0).contains(factor));
        factor.map(Self).ok_or("expected a number from 0 to 1000")
    }
}

impl fmt::Display for Factor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

json_as_text!(Factor);
