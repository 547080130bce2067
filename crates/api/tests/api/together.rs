//! Many traders' calls in shared commits, as a busy server makes them.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use paperfloor_api::{Caller, Control, Request, Response, Service, Transport, find};
use paperfloor_floor::Home;
use paperfloor_journal::{Hazard, Mishap, Operation};
use serde_json::{Value, json};

use crate::harness::TestHome;

const TRADERS: usize = 12;

/// A floor, and its traders' tokens.
fn crowded() -> (TestHome, Vec<String>) {
    let home = TestHome::trading(paperfloor_core::Market::Spot, &[[100; 4]; 40], 10_000);
    let token = |number| {
        let added = home.operator().ok("trader add", json!({"trader": format!("t{number}")}));
        added["token"].as_str().unwrap().to_owned()
    };
    let tokens = (0..TRADERS).map(token).collect();
    (home, tokens)
}

fn request(token: &str, command: &str, args: Value) -> Request {
    let (command, caller) = (command.into(), Caller::Token(token.into()));
    Request { command, args, caller, transport: Transport::Rest, control: Control::default() }
}

fn buy(token: &str, id: &str) -> Request {
    let order = json!({"symbol": "XUSDT", "side": "buy", "quantity": 1, "request_id": id});
    request(token, "order place", order)
}

fn buys(tokens: &[String], id: &str) -> Vec<Request> {
    tokens.iter().map(|token| buy(token, id)).collect()
}

/// `known` is where the tokens were first seen.
fn briefs(known: &Service, requests: Vec<Request>) -> Vec<paperfloor_api::Brief> {
    let brief = |Request { command, args, caller, transport, control }| {
        let trader = known.brisk_trader(&caller, &known.seat(&caller).unwrap()).unwrap();
        known.brief((&trader, transport), find(&command).unwrap(), args, control).unwrap()
    };
    requests.into_iter().map(brief).collect()
}

fn together(service: &Service, requests: Vec<Request>) -> Vec<Response> {
    service.call_together(briefs(service, requests))
}

fn exposed(home: &TestHome, hazard: Hazard) -> Service {
    let sound = home.service.home().unwrap();
    Service::of(Home::on(sound.folder(), sound.shelf().exposed_to(hazard)).unwrap())
}

#[test]
fn calls_together_are_answered_as_they_are_one_by_one() {
    let calls = |tokens: &[String]| {
        let own = tokens.iter().flat_map(|token| {
            [
                buy(token, "a"),
                buy(token, "a"),
                request(token, "order place", json!({"symbol": "XUSDT", "side": "sideways"})),
                request(token, "account show", json!({})),
            ]
        });
        let others = request(&tokens[0], "account show", json!({"trader": "t1"}));
        Vec::from_iter(own.chain([others]).chain(buys(tokens, "b")))
    };
    let ((first, first_tokens), (second, second_tokens)) = (crowded(), crowded());
    let singly = calls(&first_tokens).into_iter().map(|call| first.service.call(call).json);
    let shared = together(&second.service, calls(&second_tokens));
    assert_eq!(Vec::from_iter(shared.into_iter().map(|it| it.json)), Vec::from_iter(singly));
    // Another process finds the rows that the last commit parked.
    let second = second.restarted();
    second.service.home().unwrap().floor(None).unwrap().gateway().verify(None).unwrap();
    let orders = second.trader("t3").ok("order list", json!({}));
    assert_eq!(orders["orders"].as_array().unwrap().len(), 2);
}

#[test]
fn they_share_one_commit() {
    let ((home, tokens), commits) = (crowded(), Arc::new(AtomicUsize::new(0)));
    let counted = commits.clone();
    let count = move |operation| {
        counted.fetch_add(usize::from(operation == Operation::Commit), Ordering::Relaxed);
        None
    };
    let replies = together(&exposed(&home, Arc::new(count)), buys(&tokens, "a"));
    assert!(replies.iter().all(|reply| reply.error.is_none()));
    assert_eq!(commits.load(Ordering::Relaxed), 1);
}

#[test]
fn a_fault_at_any_write_loses_no_acknowledged_order_and_doubles_none() {
    let (home, tokens) = crowded();
    let mut rounds = 0;
    for mishap in [Mishap::Refused, Mishap::Cut, Mishap::Unanswered] {
        // Each order writes its entry, and then come the parcel and the commit.
        for spared in [0, 5, TRADERS - 1, TRADERS, TRADERS + 1] {
            let writes = AtomicUsize::new(0);
            let strike = move |operation| {
                let is_write = matches!(operation, Operation::Write | Operation::Commit);
                (is_write && writes.fetch_add(1, Ordering::Relaxed) == spared).then_some(mishap)
            };
            rounds += 1;
            let id = format!("round-{rounds}");
            let firsts = together(&exposed(&home, Arc::new(strike)), buys(&tokens, &id));
            assert!(firsts.iter().any(|reply| reply.error.is_some()), "{mishap:?} {spared}");
            for (first, again) in firsts.iter().zip(together(&home.service, buys(&tokens, &id))) {
                assert!(again.error.is_none(), "{}", again.json);
                assert!(first.error.is_some() || first.json == again.json);
            }
            home.operator().ok("clock advance", json!({"bars": 1}));
        }
    }
    for number in 0..TRADERS {
        let account = home.trader(&format!("t{number}")).ok("account show", json!({}));
        assert_eq!(account["positions"][0]["quantity"], rounds.to_string());
    }
    home.operator().ok("journal verify", json!({}));
    // Another process's first write files the rows that are still parked.
    let home = home.restarted();
    home.operator().ok("clock advance", json!({"bars": 1}));
    home.operator().ok("journal verify", json!({}));
}

#[test]
fn a_revoked_token_is_refused_among_good_ones() {
    let (home, tokens) = crowded();
    let calls = briefs(&home.service, buys(&tokens[..3], "a"));
    // The first token is that of `agent`.
    home.operator().ok("token revoke", json!({"token_id": "token-3"}));
    let replies = home.service.call_together(calls);
    let codes: Vec<_> = replies.iter().map(|reply| reply.error.map(|code| code.name)).collect();
    assert_eq!(codes, [None, Some("unauthorized"), None]);
}
