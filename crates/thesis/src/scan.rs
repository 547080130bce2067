//! The search of a whole document for credentials, account state and order material.

use paperfloor_core::Problem;
use serde_json::{Map, Value};

use crate::{
    finding::{Finding, Findings, joined, rule},
    read::is_declared,
};

pub(crate) const CREDENTIAL: Problem = rule(
    "credential_material_forbidden",
    "The document holds a credential or a signature.",
    "Remove it: only public, unsigned data is needed. Paperfloor has kept no copy.",
);
pub(crate) const ACCOUNT_STATE: Problem = rule(
    "account_or_order_state_forbidden",
    "The document holds an exchange account's state, or a real order's.",
    "Remove it: only public market data may be sent.",
);
pub(crate) const SIGNED: Problem = rule(
    "signed_request_forbidden",
    "The document describes a signed request.",
    "Use only public endpoints, which need no signature.",
);
const SIGNED_TIMESTAMP: Problem = rule(
    "signed_timestamp_forbidden",
    "The document holds the timestamp of a signed request.",
    "Use only public endpoints, which need no signature.",
);
pub(crate) const UNSAFE: Problem = rule(
    "safety_boundary_violation",
    "A safety flag says that this is more than paper trading on public data.",
    "Paperfloor places no real order and reads no account: give the flag its safe value.",
);

// Keys are compared in lower case, with only their letters and digits.

const SECRET_WORDS: [&str; 9] = [
    "apikey",
    "secret",
    "signature",
    "listenkey",
    "privatekey",
    "password",
    "passphrase",
    "accesstoken",
    "authorization",
];
/// Sorted.
#[rustfmt::skip]
const ACCOUNT_KEYS: [&str; 50] = [
    "account", "accountinfo", "accountstate", "activateprice", "allorders", "availablebalance",
    "avgprice", "balance", "balances", "binanceaccount", "binanceorder", "clientorderid",
    "closeposition", "cummulativequoteqty", "cumqty", "cumquote", "exchangeorder",
    "exchangeorderid", "executedqty", "fill", "fills", "goodtilldate", "marginbalance",
    "newclientorderid", "openorders", "orderhistory", "orderid", "orderlistid", "orderstatus",
    "origclientorderid", "origqty", "position", "positionamt", "positionrisk", "positions",
    "positionside", "pricematch", "priceprotect", "pricerate", "reduceonly",
    "selftradepreventionmode", "stopprice", "timeinforce", "totalwalletbalance", "transacttime",
    "unrealizedprofit", "updatetime", "usertrades", "walletbalance", "workingtype",
];
const SIGNING_KEYS: [&str; 6] =
    ["apikey", "recvwindow", "requiressignature", "secretkey", "signature", "signed"];
#[rustfmt::skip]
const TRUE_FLAGS: [&str; 15] = [
    "publicreadonlymarketdata", "publicreadonly", "paperorwatchonly", "sanitized", "notarealorder",
    "nocredentials", "nosignedrequest", "noaccountstate", "notorderinstruction",
    "doesnotsetordersize", "doesnotsetleverage", "doesnotsetexitplan", "operatorapprovalrequired",
    "privateexecutormustrecheckrisk", "privateexecutormustrecheckaccountstate",
];
/// The least length of a run of letters and digits that counts as a secret inside text.
const SHORTEST_SECRET: usize = 16;

/// What is wrong with a flag that is not false.
fn false_flag(key: &str) -> Option<&'static [Problem]> {
    Some(match key {
        "realorder" | "realorders" => &[UNSAFE, ACCOUNT_STATE],
        "readsapikeys" => &[UNSAFE, CREDENTIAL],
        "requiressignature" => &[SIGNED, CREDENTIAL],
        "signed" => &[SIGNED],
        "signedrequests" | "binanceaccountstate" | "containscredentials" => &[UNSAFE],
        _ => return None,
    })
}

fn fold(text: &str, folded: &mut String) {
    folded.clear();
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        folded.push_str(text);
    } else {
        folded.extend(text.chars().filter(|c| c.is_alphanumeric()));
    }
    folded.make_ascii_lowercase();
}

/// An object's fields whose key is `name` but for case and punctuation.
pub(crate) fn keys_like<'a>(
    object: &'a Value,
    name: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> {
    let (mut wanted, mut folded) = (String::new(), String::new());
    fold(name, &mut wanted);
    object.as_object().into_iter().flatten().filter(move |(key, _)| {
        fold(key, &mut folded);
        folded == wanted
    })
}

fn secret_word(folded: &str) -> Option<&'static str> {
    // Keys are short, and `contains` spends longer on setting up a search than this does on all.
    let bytes = folded.as_bytes();
    let mut tails = (0..bytes.len()).map(|at| &bytes[at..]);
    tails.find_map(|tail| SECRET_WORDS.into_iter().find(|word| tail.starts_with(word.as_bytes())))
}

/// The forbidden word in the name of a URL's parameter.
pub(crate) fn signing_word(name: &str) -> Option<&'static str> {
    let mut folded = String::new();
    fold(name, &mut folded);
    secret_word(&folded).or_else(|| SIGNING_KEYS.into_iter().find(|key| *key == folded))
}

/// Finds `signature=…`, a header, a key file, or JSON with a secret that was pasted as text.
fn secret_in_text(text: &str) -> Option<&'static str> {
    if text.eq_ignore_ascii_case("x-mbx-apikey") {
        return Some("apikey");
    }
    if text.len() <= SHORTEST_SECRET {
        return None;
    }
    if text.contains("PRIVATE KEY-----") {
        return Some("privatekey");
    }
    let in_token = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '+' | '%');
    let padding = ['"', '\'', '\\', ' '];
    text.match_indices(['=', ':']).find_map(|(at, _)| {
        let value = text[at + 1..].trim_start_matches(padding);
        let value = value.strip_prefix("Bearer ").unwrap_or(value);
        value.chars().take_while(in_token).nth(SHORTEST_SECRET - 1)?;
        let before = text[..at].trim_end_matches(padding);
        signing_word(before.rsplit(|c| !in_token(&c)).next()?)
    })
}

/// A key as it may be shown. One that is not in our own vocabulary could be a secret itself.
pub(crate) fn shown(key: &str) -> &str {
    let mut folded = String::new();
    fold(key, &mut folded);
    let lists = [&SECRET_WORDS[..], &ACCOUNT_KEYS, &SIGNING_KEYS];
    let plain = key.len() <= 40 && key.chars().all(|c| c.is_ascii_alphabetic() || "_-".contains(c));
    let listed = plain && lists.iter().any(|list| list.contains(&folded.as_str()));
    if listed || is_declared(key) { key } else { "*" }
}

enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

struct Scan<'a> {
    path: Vec<Step<'a>>,
    folded: String,
    findings: &'a mut Findings,
}

pub(crate) fn scan(document: &Value, findings: &mut Findings) {
    Scan { path: Vec::new(), folded: String::new(), findings }.value(document);
}

impl<'a> Scan<'a> {
    /// Returns whether the value has a `timestamp` at any depth.
    fn value(&mut self, value: &'a Value) -> bool {
        match value {
            Value::Object(fields) => self.object(fields),
            Value::Array(items) => {
                items.iter().enumerate().fold(false, |stamped, (index, item)| {
                    self.path.push(Step::Index(index));
                    let found = self.value(item);
                    self.path.pop();
                    stamped | found
                })
            }
            Value::String(text) => {
                if let Some(word) = secret_in_text(text) {
                    self.report(CREDENTIAL, Some(word));
                }
                false
            }
            _ => false,
        }
    }

    fn object(&mut self, fields: &'a Map<String, Value>) -> bool {
        let (mut stamped, mut signed) = (false, false);
        for (key, value) in fields {
            self.path.push(Step::Key(key));
            fold(key, &mut self.folded);
            let is_off = matches!(value, Value::Bool(false) | Value::Null);
            stamped |= self.folded == "timestamp";
            signed |= !is_off && SIGNING_KEYS.contains(&self.folded.as_str());
            self.key(value, is_off);
            stamped |= self.value(value);
            self.path.pop();
        }
        if stamped && signed {
            self.report(SIGNED_TIMESTAMP, None);
        }
        stamped
    }

    fn key(&mut self, value: &Value, is_off: bool) {
        let key = self.folded.as_str();
        if let Some(problems) = false_flag(key) {
            problems.iter().filter(|_| !is_off).for_each(|problem| self.report(*problem, None));
        } else if let Some(word) = secret_word(key) {
            self.report(CREDENTIAL, Some(word));
        } else if let Ok(at) = ACCOUNT_KEYS.binary_search(&key) {
            self.report(ACCOUNT_STATE, Some(ACCOUNT_KEYS[at]));
        } else if TRUE_FLAGS.contains(&key) && *value != true {
            self.report(UNSAFE, None);
        }
    }

    #[cold]
    fn report(&mut self, problem: Problem, matched: Option<&str>) {
        if self.findings.is_full() {
            return;
        }
        let path = self.path.iter().fold(String::new(), |path, step| match step {
            Step::Key(key) => joined(&path, shown(key)),
            Step::Index(index) => format!("{path}[{index}]"),
        });
        let finding = Finding::error(problem, path);
        self.findings.add(matched.into_iter().fold(finding, Finding::detailed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_account_keys_can_be_searched_by_halves() {
        assert!(ACCOUNT_KEYS.is_sorted());
    }

    #[test]
    fn secrets_are_found_inside_text_and_prose_is_left_alone() {
        let cases = [
            ("/fapi/v1/depth?symbol=X&signature=0a1b2c3d4e5f6a7b8c9d", Some("signature")),
            ("X-MBX-APIKEY: vmPUZE6mv9SD5VNHk4HlWFsOr6", Some("apikey")),
            (r#"{"api_secret": "vmPUZE6mv9SD5VNHk4HlWFsOr6"}"#, Some("secret")), // pragma: allowlist secret
            ("Authorization: Bearer vmPUZE6mv9SD5VNHk4HlWFsOr6", Some("authorization")),
            ("needs no signature: the endpoint is public", None),
            ("event_id=768e3c22a906a20a768e3c22a906a20a", None),
            ("方向=提醒，强度=70，价格=4.8405", None),
        ];
        for (text, word) in cases {
            assert_eq!(secret_in_text(text), word, "{text}");
        }
    }
}
