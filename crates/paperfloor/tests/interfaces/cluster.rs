//! Sweeps on workers give the local result, whatever dies on the way.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    path::Path,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use paperfloor_testkit::nats;
use serde_json::{Value, json};

use crate::support::{Home, Running, code, data, parse, text};

fn home_with_bars() -> Home {
    let home = Home::empty();
    home.ok("data synthesize", json!({"symbol": "BTCUSDT", "bars": 1500}));
    home
}

fn sweep(fast: &str) -> Value {
    json!({"grid": {"fast": [fast], "slow": ["50..89"]}, "walk_forward": {"folds": 2}, "strategy": {
        "params": {"fast": 20, "slow": 50}, "size": {"notional": 1000, "leverage": 1},
        "long": {"enter": "crossover(sma(close, fast), sma(close, slow))",
                 "exit": "crossunder(sma(close, fast), sma(close, slow))"}}})
}

fn worker(url: &str) -> (Running, Home) {
    let home = Home::empty();
    let mut command = home.command(&format!("worker --json --cluster {url}"));
    command.env("RAYON_NUM_THREADS", "1");
    let mut process = Running::new(command);
    data(parse(&process.read_line().unwrap()));
    (process, home)
}

fn wait_until(what: &str, happened: impl Fn() -> bool) {
    let began = Instant::now();
    while !happened() {
        assert!(began.elapsed() < Duration::from_secs(120), "{what} did not happen");
        thread::sleep(Duration::from_millis(5));
    }
}

fn own_server(port: u16, folder: &Path) -> Running {
    server_with(port, folder, &[])
}

fn server_with(port: u16, folder: &Path, options: &[&str]) -> Running {
    let mut command = Command::new("nats-server");
    command.args(options);
    command.args(["--jetstream", "--addr", "127.0.0.1", "--port", &port.to_string()]);
    command.arg("--store_dir").arg(folder).arg("--log").arg(folder.join("log"));
    let server = Running::new(command);
    wait_until("the server's start", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    server
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[test]
fn workers_give_the_local_reply_and_the_local_refusal() {
    let Some(url) = nats() else { return };
    let (_process, cache) = worker(&url);
    let (here, there) = (home_with_bars(), home_with_bars());
    let spread = |args| there.call(&format!("backtest sweep --cluster {url}"), args);
    let local = here.call("backtest sweep", sweep("5..6"));
    assert_eq!(spread(sweep("5..6")).to_string(), local.to_string());
    assert_eq!(data(local)["combinations"], 2 * 40);
    assert!(cache.folder().join("worker").read_dir().unwrap().count() > 0);

    let mut with_a_bad_length = sweep("5");
    with_a_bad_length["grid"]["fast"] = json!([5, 0]);
    let local = here.call("backtest sweep", with_a_bad_length.clone());
    assert_eq!(local["error"]["field_path"], "strategy.long.enter");
    assert_eq!(spread(with_a_bad_length)["error"], local["error"]);
}

const ARENA: &str = r#"
    data.synthesize = [{ symbol = "DEMOUSDT", bars = 80_000 }]
    episodes = { symbols = ["DEMOUSDT"], count = 4, seed = 1 }
    entrants = [
        { name = "trend", specialization = "trend_follower", config = { notional = 5000, leverage = 2 } },
        { name = "coin", specialization = "random", config = { notional = 5000, leverage = 1 } },
    ]"#;

#[test]
fn workers_play_an_arena_as_it_is_played_here() {
    if nats().is_none() {
        return;
    }
    let (port, storage) = (free_port(), tempfile::tempdir().unwrap());
    let (_server, url) = (own_server(port, storage.path()), format!("nats://127.0.0.1:{port}"));
    let (_process, cache) = worker(&url);
    let results = [String::new(), format!("--cluster {url}")].map(|cluster| {
        let home = Home::empty();
        fs::write(home.0.path().join("pair.toml"), ARENA).unwrap();
        let mut command = home.command(&format!("arena run pair.toml --json {cluster}"));
        data(parse(text(&command.current_dir(home.0.path()).output().unwrap().stdout)));
        home.ok("arena results", json!({"episode": 4})).to_string()
    });
    assert_eq!(results[0], results[1]);
    assert!(results[0].contains("coin") && cache.folder().join("worker").exists());
}

#[test]
fn a_sweep_outlives_a_worker_and_the_server() {
    if nats().is_none() {
        return;
    }
    let (port, storage) = (free_port(), tempfile::tempdir().unwrap());
    let (server, url) = (own_server(port, storage.path()), format!("nats://127.0.0.1:{port}"));
    let [(doomed, first), (_survivor, second)] = [worker(&url), worker(&url)];
    let (here, there) = (home_with_bars(), home_with_bars());
    let spread = thread::scope(|scope| {
        let line = format!("backtest sweep --cluster {url}");
        let running = scope.spawn(move || there.call(&line, sweep("5..34")));
        let has_data = |home: &Home| home.folder().join("worker").exists();
        wait_until("both workers' start", || has_data(&first) && has_data(&second));
        drop((doomed, server));
        assert!(!running.is_finished());
        let _server = own_server(port, storage.path());
        running.join().unwrap()
    });
    assert_eq!(spread.to_string(), here.call("backtest sweep", sweep("5..34")).to_string());
    assert_eq!(data(spread)["combinations"], 30 * 40);
}

#[test]
fn a_sweep_waits_for_its_server_and_logs_in_with_a_decoded_password() {
    if nats().is_none() {
        return;
    }
    let (port, storage) = (free_port(), tempfile::tempdir().unwrap());
    let url = format!("nats://me:a%40b%2Fc@127.0.0.1:{port}"); // pragma: allowlist secret
    let (home, line) = (home_with_bars(), format!("backtest sweep --cluster {url}"));
    // It hangs up on the first try, as a server that is going down would.
    let dying = TcpListener::bind(("127.0.0.1", port)).unwrap();
    let reply = thread::scope(|scope| {
        let running = scope.spawn(|| home.call(&line, sweep("5")));
        drop((dying.accept().unwrap(), dying));
        let _server = server_with(port, storage.path(), &["--user", "me", "--pass", "a@b/c"]);
        let _worker = worker(&url);
        running.join().unwrap()
    });
    assert_eq!(data(reply)["combinations"], 40);
}

#[test]
fn a_missing_server_is_a_coded_error_without_its_password() {
    let server = "nats://me:hush@127.0.0.1"; // pragma: allowlist secret
    let line = format!("backtest sweep --cluster {server}:{}", free_port());
    let reply = home_with_bars().call(&line, sweep("5"));
    assert_eq!(code(&reply), "cluster_unavailable");
    assert!(!reply.to_string().contains("hush"));
}
