//! A model's settings in a roster, and its key.

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_feeds::models::Provider;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Environment;

const NOT_A_VARIABLE: Problem = Code::INVALID_ARGUMENT.problem(
    "`key_env` is the name of an environment variable, in capitals, and never the key itself.",
    "Put the key in a variable such as OPENROUTER_API_KEY, and write that name.",
);
const NO_KEY: Problem = Code::INVALID_ARGUMENT.problem(
    "The environment variable that should hold the provider's key is unset or empty.",
    "Set `variable` before starting Paperfloor, or name another in `key_env`.",
);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModelSettings {
    #[schemars(length(min = 1, max = 200))]
    pub name: String,
    #[serde(default)]
    pub provider: Provider,
    pub url: Option<String>,
    key_env: Option<String>,
    pub api_version: Option<String>,
    #[serde(default)]
    pub prompt: String,
    /// Which of a trader's tools it is offered.
    pub tools: Option<Vec<String>>,
    /// How many bars of each market it is shown as a turn begins.
    #[schemars(range(max = 100))]
    pub bars: Option<u32>,
    #[serde(default)]
    pub options: Map<String, Value>,
    #[serde(default)]
    pub budget: Budget,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// In and out, over the trader's whole life.
    #[schemars(range(min = 1))]
    pub tokens: u64,
    /// Over the trader's whole life.
    #[schemars(range(min = 1))]
    pub calls: Option<u64>,
    #[schemars(range(min = 1, max = 100))]
    pub calls_per_turn: usize,
    #[schemars(range(min = 1, max = 3600))]
    pub seconds_per_turn: u64,
    #[schemars(range(min = 1, max = 200_000))]
    pub tokens_per_reply: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            tokens: 2_000_000,
            calls: None,
            calls_per_turn: 6,
            seconds_per_turn: 120,
            tokens_per_reply: 4096,
        }
    }
}

impl Budget {
    pub fn is_spent(&self, calls: u64, tokens: u64) -> bool {
        tokens >= self.tokens || self.calls.is_some_and(|most| calls >= most)
    }
}

impl ModelSettings {
    /// A provider's usual key goes to that provider alone, never to a `url` that a roster names.
    pub fn key_variable(&self) -> Option<&str> {
        let usual = self.url.is_none().then(|| self.provider.usual_key_variable());
        self.key_env.as_deref().or(usual)
    }

    pub fn key(&self, environment: &Environment) -> Result<Option<String>, Fault> {
        let Some(variable) = self.key_variable() else { return Ok(None) };
        if !variable.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')) {
            return Err(NOT_A_VARIABLE.at("key_env"));
        }
        let key = environment.get(variable).map(str::trim).filter(|key| !key.is_empty());
        key.map(|key| Some(key.into()))
            .ok_or_else(|| NO_KEY.at("key_env").with("variable", variable))
    }
}
