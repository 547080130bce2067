//! Retries, restarts, rival writers and sudden deaths.

use std::{collections::BTreeSet, fs, io::Write, sync::mpsc, thread, time::Instant};

use paperfloor_testkit::each_seed;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::{Home, Running, Server, data, envelope_in, parse, spot_buy, tool_call};

#[test]
fn a_retry_returns_the_first_result_even_after_a_restart() {
    let home = Home::with_floor("spot", "5000");
    let mut mcp = home.mcp("");
    let first = mcp.call("order_place", spot_buy("0.5", "r-41"));
    assert_eq!(mcp.call("order_place", spot_buy("0.5", "r-41")), first);
    drop(mcp);

    let mut mcp = home.mcp("");
    assert_eq!(mcp.call("order_place", spot_buy("0.5", "r-41")), first);
    data(mcp.call("clock_advance", json!({"bars": 1})));
    let account = data(mcp.call("account_show", json!({})));
    // One fee: 0.1% of 0.5 × 2,000.
    assert_eq!(account["fees"], "1");
    assert_eq!(account["positions"][0]["quantity"], "0.5");

    let second = data(mcp.call("order_place", spot_buy("0.5", "r-42")));
    assert_ne!(second["order_id"], first["data"]["order_id"]);
}

#[test]
fn a_restart_keeps_the_cash_the_position_and_its_stop() {
    let home = Home::with_floor("perp", "5000");
    let mut mcp = home.mcp("");
    let order = json!({"symbol": "ETHUSDT", "side": "buy", "quantity": "0.4", "leverage": 4, "stop_loss": "1900"});
    data(mcp.call("order_place", order));
    data(mcp.call("clock_advance", json!({"bars": 1})));
    let before = data(mcp.call("account_show", json!({})));
    // 5,000 less a margin of 0.4 × 2,000 ÷ 4 and a fee of 0.8.
    assert_eq!(before["available"], "4799.2");
    drop(mcp);

    let mut mcp = home.mcp("");
    assert_eq!(data(mcp.call("account_show", json!({}))), before);
    data(mcp.call("clock_advance", json!({"until": "event"})));
    let exit = home.list("fill list", "fills").pop().unwrap();
    assert_eq!((&exit["cause"], &exit["price"]), (&json!("stop_loss"), &json!("1800")));
    home.assert_journal_is_sound();
}

#[test]
fn servers_share_a_floor_and_either_may_die() {
    let home = Home::with_floor("spot", "100000");
    let (token, first, second) = (home.token("trader"), home.serve(), home.serve());
    let buy = |server: &Server, id| {
        data(parse(&server.rest(&token, "order place", spot_buy("1", id).to_string()).1))
    };
    let placed = buy(&first, "a");
    assert_ne!(buy(&second, "b"), placed);
    drop(first);
    assert_eq!(buy(&second, "a"), placed);
    home.ok("clock advance", json!({"bars": 1}));
    assert_eq!(home.ok("account show", json!({}))["positions"][0]["quantity"], "2");
    home.assert_journal_is_sound();
}

#[test]
fn the_command_line_and_a_rest_client_write_at_once() {
    let home = Home::with_floor("spot", "100000");
    let (token, server) = (home.token("trader"), home.serve());
    thread::scope(|scope| {
        scope.spawn(|| {
            for number in 0..20 {
                home.ok("order place --trader ada", spot_buy("0.1", &format!("cli-{number}")));
            }
        });
        for number in 0..20 {
            let order = spot_buy("0.1", &format!("rest-{number}"));
            data(parse(&server.rest(&token, "order place", order.to_string()).1));
        }
    });
    home.ok("clock advance", json!({"bars": 1}));
    assert_eq!(home.list("fill list", "fills").len(), 40);
    assert_eq!(home.ok("account show", json!({}))["positions"][0]["quantity"], "4");
    home.assert_journal_is_sound();
}

const WRITERS: u64 = 4;
const ORDERS_EACH: usize = 24;

/// Places a writer's orders through one process after another, each killed with orders in flight.
/// Like any careful caller it sends again whatever was not acknowledged. It also counts the kills.
fn place_through_deaths(home: &Home, writer: u64) -> (Vec<Value>, u64) {
    let order = |number| spot_buy("0.01", &format!("{writer}-{number}"));
    let mut random = ChaCha8Rng::seed_from_u64(writer);
    let (mut acknowledged, mut kills) = (Vec::new(), 0);
    while acknowledged.len() < ORDERS_EACH {
        let mut mcp = home.mcp("");
        // One order is always seen through, so that the test ends on the slowest machine too.
        let began = Instant::now();
        acknowledged.push(mcp.call("order_place", order(acknowledged.len())));
        // The kill comes within about the time that an order takes on this machine.
        let delay = began.elapsed().mul_f64(random.random_range(0.0..1.5));
        let burst: String = (acknowledged.len()..ORDERS_EACH)
            .take(4)
            .map(|number| {
                let call = tool_call("order_place", &order(number).to_string());
                call.replacen(r#""id":7"#, &format!(r#""id":{number}"#), 1) + "\n"
            })
            .collect();
        mcp.process.input.as_mut().unwrap().write_all(burst.as_bytes()).unwrap();
        thread::sleep(delay);
        mcp.process.child.kill().unwrap();
        kills += 1;
        while let Some(line) = mcp.process.read_line() {
            let mut reply = parse(&line);
            if reply["id"] == acknowledged.len() {
                reply["id"] = 7.into();
                acknowledged.push(parse(&envelope_in(&reply)));
            }
        }
    }
    (acknowledged.into_iter().map(|reply| data(reply)["order_id"].take()).collect(), kills)
}

#[test]
fn four_writers_killed_at_random_lose_no_order_and_double_none() {
    each_seed(1, trade_through_deaths);
}

fn trade_through_deaths(seed: u64) {
    let home = &Home::with_floor("spot", "100000");
    let (acknowledged, kills): (Vec<_>, Vec<_>) = thread::scope(|scope| {
        let start = |writer| scope.spawn(move || place_through_deaths(home, writer));
        let writers: Vec<_> = (seed * WRITERS..(seed + 1) * WRITERS).map(start).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).unzip()
    });
    home.ok("clock advance", json!({"bars": 1}));

    let fills = home.list("fill list", "fills");
    let filled: BTreeSet<_> = fills.iter().map(|fill| fill["order_id"].to_string()).collect();
    assert_eq!(filled, acknowledged.iter().flatten().map(Value::to_string).collect());
    assert_eq!((fills.len(), filled.len()), (96, 96));
    assert_eq!(home.ok("account show", json!({}))["positions"][0]["quantity"], "0.96");
    home.assert_journal_is_sound();
    let entries = home.list("journal list", "entries");
    let sent = entries.iter().filter(|entry| entry["command"] == "order place").count();
    println!("{} kills; {} retries of orders already made", kills.iter().sum::<u64>(), sent - 96);
}

/// So many callers at once share commits, whose index rows are parked when the server dies.
#[test]
fn a_busy_server_killed_at_random_loses_no_order_and_doubles_none() {
    const CALLERS: usize = 24;
    const EACH: usize = 4;
    each_seed(1, |seed| {
        let home = Home::with_floor("spot", "100000");
        let (token, mut random) = (home.token("trader"), ChaCha8Rng::seed_from_u64(seed));
        let (mut acknowledged, mut kills) = (vec![Vec::new(); CALLERS], 0);
        while acknowledged.iter().any(|own| own.len() < EACH) {
            let (server, (answered, answers)) = (home.serve(), mpsc::channel());
            let (http, url) = (server.http.clone(), format!("{}/v1/order/place", server.url));
            let place = |id: String| {
                let request = http.post(&url).bearer_auth(&token);
                request.body(spot_buy("0.01", &id).to_string()).send()?.text()
            };
            thread::scope(|scope| {
                for (caller, own) in acknowledged.iter_mut().enumerate() {
                    let (answered, place) = (answered.clone(), &place);
                    scope.spawn(move || {
                        while own.len() < EACH
                            && let Ok(reply) = place(format!("{caller}-{}", own.len()))
                        {
                            own.push(data(parse(&reply))["order_id"].to_string());
                            answered.send(()).unwrap();
                        }
                    });
                }
                drop(answered);
                answers.iter().take(random.random_range(1..40)).for_each(drop);
                drop(server);
            });
            kills += 1;
        }
        home.ok("clock advance", json!({"bars": 1}));
        let fills = home.list("fill list", "fills");
        let filled: BTreeSet<_> = fills.iter().map(|fill| fill["order_id"].to_string()).collect();
        assert_eq!(filled, acknowledged.into_iter().flatten().collect());
        assert_eq!((fills.len(), filled.len()), (CALLERS * EACH, CALLERS * EACH));
        home.assert_journal_is_sound();
        println!("{kills} kills");
    });
}

#[test]
fn a_home_from_a_newer_version_is_refused_untouched() {
    let home = Home::empty();
    fs::create_dir(home.folder()).unwrap();
    fs::write(home.folder().join("format"), "2\n").unwrap();
    let changed = || home.folder().metadata().unwrap().modified().unwrap();
    let before = changed();
    for line in ["init", "floor list", "token list", "serve --listen 127.0.0.1:0"] {
        let mut process = Running::new(home.command(&format!("{line} --json")));
        let said = process.read_line().unwrap();
        assert!(said.contains("format_too_new"), "{line}: {said}");
        assert_eq!((home.folder().read_dir().unwrap().count(), changed()), (1, before), "{line}");
    }
}
