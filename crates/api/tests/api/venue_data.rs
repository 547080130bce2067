//! Venues on recorded series.

use paperfloor_core::{Interval, Market, Time};
use paperfloor_testkit::real_data;
use serde_json::{Value, json};

use crate::{
    harness::{TestHome, minutes},
    venues::{POOL, assert_near, import, number, open},
};

/// A floor with one venue on this file, whose clock stands at `start` and has two days to go.
fn floor_on(file: &str, start: &str, kind: &str, plan: Value) -> Option<TestHome> {
    let (path, home) = (real_data(file)?, TestHome::new());
    home.operator().ok("data import", json!({"path": path, "pool_fee": "0.0005"}));
    let (start, mut bars) = (start.parse::<Time>().unwrap(), minutes(&[[100; 4]; 2880]));
    (-1..).zip(&mut bars.time).for_each(|(row, time)| *time = start + Interval::MINUTE.times(row));
    home.store("XUSDT", Market::Perp, &bars, &[]);
    open(&home, json!({"start": start, "symbols": ["XUSDT"], kind: [plan]}));
    Some(home)
}

#[test]
fn a_day_of_aaves_rates_earns_their_sum_and_no_more_than_its_own_index() {
    let file =
        "defi/polygon-aave_v3-0x2791bca1f2de4661ed88a30c99a7a9449aa84174-2023-08-17.minute.csv";
    let plan = json!({"series": "0x2791bca1"});
    let Some(home) = floor_on(file, "2023-08-17T00:01:00Z", "lending", plan) else { return };
    let agent = home.trader("agent");
    agent.ok("venue provide", json!({"amount": 5000}));
    agent.ok("clock advance", json!({"bars": 1439}));
    let rewards = &agent.ok("venue claim", json!({}))["rewards"];
    // The file's `liquidity_rate`s, summed and compounded.
    assert_near(rewards, 5000.0 * (0.554_231_755_f64 / 5000.0).exp_m1(), 1e-6);
    // Its `liquidity_index` also makes a few jumps that no rate explains.
    let grown = 5000.0 * (1.024_481_554_754 / 1.024_361_245_669 - 1.0);
    assert!((0.9 * grown..grown).contains(&number(rewards)));
}

#[test]
fn a_pool_in_ticks_has_the_price_of_its_swaps() {
    let file = "defi/polygon-0x45dda9cb7c25131df268515131f647d726f50608-2023-08-17.minute.csv";
    let plan = json!({"series": "0x45dda9cb"});
    let Some(home) = floor_on(file, "2023-08-17T00:01:00Z", "pools", plan) else { return };
    // That minute's net swaps: 2,882.15 dollars for 1.59472 ether, with a fee of 0.05%.
    let pool = &home.operator().ok("venue list", json!({}))["pools"][0];
    assert_near(&pool["price"], 2882.15 * 0.9995 / 1.59472, 0.5);
}

#[test]
fn one_of_many_daily_pools_lends_its_depth_and_fees_to_a_market() {
    let plan = json!({"series": "0x8ad599c3", "symbol": "XUSDT"});
    let Some(home) = floor_on("defi/poolDayData.csv", "2022-03-20", "pools", plan) else { return };
    let agent = home.trader("agent");
    agent.ok("venue provide", json!({"amount": 1000}));
    agent.ok("clock advance", json!({"bars": 1439}));
    // The day before paid 118,957 in fees to 1.41583e19 of liquidity, which spread over all
    // prices at 2,946.5 is worth 2 × 14,158,280 × √2,946.5.
    let earned = 1000.0 * 118_957.0 / (2.0 * 14_158_280.0 * 2946.5_f64.sqrt());
    assert_near(&agent.ok("venue claim", json!({}))["rewards"], earned, earned / 10.0);
}

#[test]
fn a_days_average_sale_is_known_only_once_the_day_is_over() {
    let plan = json!({"series": "BAYC"});
    let Some(home) = floor_on("nft/bayc.csv", "2021-04-26", "collections", plan) else { return };
    for (bars, price) in [(1439, "183.62"), (1, "198.59")] {
        home.operator().ok("clock advance", json!({"bars": bars}));
        assert_eq!(home.operator().ok("venue list", json!({}))["collections"][0]["price"], price);
    }
}

#[test]
fn a_file_as_people_save_it_is_read_or_its_fault_is_named() {
    let home = TestHome::new();
    let import = |text: &str| {
        let path = home.folder().join("series.csv");
        std::fs::write(&path, text).unwrap();
        home.operator().call("data import", json!({"path": path, "dry_run": true}))
    };
    for (first, second) in [("12/03/2024", "13/03/2024"), ("3/12/2024", "3/13/2024")] {
        let read = import(&format!("Rates\nDate;Supply Rate\n{first};4,5%\n\n{second};4,6%\n"));
        assert_eq!(
            [&read["data"]["kind"], &read["data"]["first"]],
            ["lending", "2024-03-12T00:00:00Z"]
        );
    }
    let unsure = import("date,supply_rate\n03/04/2024,0.04\n04/04/2024,0.04\n");
    assert_eq!(unsure["error"]["field_path"], "date_order");
    let no_yield = import("time,price,tvl\n2024-03-12,5,900\n2024-03-13,6,900\n");
    assert!(no_yield["error"]["hint"].as_str().unwrap().contains("fee_yield"));
}

#[test]
fn a_pool_follows_its_market_after_its_own_records_end() {
    let home = TestHome::new();
    home.store("XUSDT", Market::Perp, &minutes(&[[[100; 4]; 10], [[50; 4]; 10]].concat()), &[]);
    import(&home, "POOL", POOL, 1, &["100,1000000000,0.5"; 3]);
    open(&home, json!({"pools": [{"symbol": "XUSDT", "series": "POOL", "fee": 0, "gas": 0}]}));
    let agent = home.trader("agent");
    agent.ok("venue buy", json!({"quantity": 10}));
    agent.ok("clock advance", json!({"bars": 15}));
    agent.ok("venue sell", json!({}));
    assert_near(&agent.ok("account show", json!({}))["equity"], 10_000.0 - 10.0 * 50.0, 0.01);
}
