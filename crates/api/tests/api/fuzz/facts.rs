//! Reference data: the sources' files, and the files in which the store keeps their facts.

use super::*;
use crate::reference::{GDP, HISTORY, HOLDINGS, company_facts, submissions, ticker};

fn samples() -> Vec<(&'static str, String)> {
    let tiers = json!({"BTC/USDT:USDT": [
        {"maxNotional": 50_000, "maintenanceMarginRate": 0.004, "maxLeverage": 125},
        {"maxNotional": 600_000, "maintenanceMarginRate": 0.005, "maxLeverage": 100}]});
    let rules = json!({"serverTime": 1_700_000_000_000_i64, "symbols": [{"symbol": "BTCUSDT",
        "status": "TRADING", "contractType": "PERPETUAL", "onboardDate": 1_569_398_400_000_i64,
        "filters": [{"filterType": "PRICE_FILTER", "tickSize": "0.10"},
            {"filterType": "LOT_SIZE", "stepSize": "0.001"}]}]});
    let chart = json!({"chart": {"result": [{
        "meta": {"symbol": "ACME", "exchangeTimezoneName": "America/New_York"},
        "events": {"splits": {"1": {"date": 1_707_921_000, "numerator": 2, "denominator": 1}},
            "dividends": {"2": {"date": 1_700_000_000, "amount": 0.08}}}}]}});
    let releases = json!({"realtime_start": "2020-01-01", "realtime_end": "9999-12-31", "observations": [
        {"realtime_start": "2020-04-29", "realtime_end": "2020-05-27", "date": "2020-01-01", "value": "210"},
        {"realtime_start": "2020-05-28", "realtime_end": "9999-12-31", "date": "2020-01-01", "value": "."}]});
    let tickers = json!({"0": {"cik_str": 77, "ticker": "TSLA", "title": "Tesla"}});
    let documents =
        [company_facts(), submissions(), ticker(), tiers, rules, chart, releases, tickers];
    let tables = [
        ("GDP.csv", GDP),
        ("ark.csv", HOLDINGS),
        ("ACME.csv", HISTORY),
        ("ACME.csv", "date,splits,dividends,known_at\n2022-08-25,3:1,0.5,2022-08-01\n"),
        ("alfred.csv", "observation_date,GDP_20200131,GDP_20200227\n2019-10-01,217.3,217.2\n"),
        ("chain.csv", "contractSymbol,bid,ask,impliedVolatility\nAMD230825C00025000,1.5,1.6,0.4\n"),
    ];
    let documents = documents.map(|it| ("GDP.json", it.to_string()));
    documents.into_iter().chain(tables.map(|(name, text)| (name, text.into()))).collect()
}

fn queries() -> [(&'static str, Value); 12] {
    [
        ("facts list", json!({})),
        ("macro series", json!({"series": "GDP"})),
        ("macro vintages", json!({"series": "GDP"})),
        ("etf holdings", json!({"symbol": "ARKK"})),
        ("entity search", json!({"query": "tesla"})),
        ("filing list", json!({"entity": "77"})),
        ("filing facts", json!({"entity": "77"})),
        ("security show", json!({"symbol": "BTCUSDT"})),
        ("security actions", json!({"symbol": "ACME"})),
        ("market bars", json!({"symbol": "ACME", "adjust": "all"})),
        ("option chain", json!({"symbol": "BTC"})),
        ("option greeks", json!({"contract": "BTC-27SEP24-40000-C"})),
    ]
}

#[test]
fn sources_files() {
    let (samples, folder) = (samples(), tempfile::tempdir().unwrap());
    let import = |home: &TestHome, name: &str, bytes: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let args = json!({"path": path, "known_at": "2024-12-31", "replace": true});
        home.operator().call("data import", args)
    };
    for (name, text) in &samples {
        assert_eq!(import(&TestHome::new(), name, text.as_bytes())["error"], Value::Null, "{text}");
    }
    let mut home = TestHome::new();
    fuzz(|mutator| {
        let (name, text) = mutator.pick(&samples);
        let bytes = match serde_json::from_str(text) {
            Ok(mut document) if mutator.below(3) > 0 => {
                mutator.json(&mut document);
                document.to_string().into()
            }
            _ => mutator.bytes(text.as_bytes()),
        };
        let input = bytes.escape_ascii().to_string();
        if judge(&import(&home, name, &bytes), &input) {
            for (command, args) in queries() {
                judge(&home.operator().call(command, args), (command, &input));
            }
            home = TestHome::new();
        }
    });
}

#[test]
fn stored_files() {
    let home = TestHome::new();
    home.import_reference_samples();
    let opened = home.service.home().unwrap();
    let (store, files) = (opened.store(), opened.fact_files().unwrap());
    fuzz(|mutator| {
        let hash = *mutator.pick(files.hashes());
        let sound = fs::read(store.path(hash)).unwrap();
        let bytes = mutator.scratched(&sound);
        store.remove(hash).unwrap();
        fs::write(store.path(hash), &bytes).unwrap();
        for (command, args) in queries() {
            let reply = home.operator().call(command, args);
            if reply["error"]["code"] != "data_corrupt" {
                judge(&reply, (command, bytes.iter().zip(&sound).position(|(a, b)| a != b)));
            }
        }
        store.put_bytes(&sound).unwrap();
    });
}

#[test]
fn a_stored_concept_whose_name_is_no_longer_text_is_passed_over() {
    let home = TestHome::new();
    home.import_reference_samples();
    let opened = home.service.home().unwrap();
    for &hash in opened.fact_files().unwrap().hashes() {
        let (store, name) = (opened.store(), b"figure/assets");
        let mut bytes = fs::read(store.path(hash)).unwrap();
        if let Some(at) = bytes.windows(name.len()).position(|it| it == name) {
            bytes[at + name.len() - 1] = 0xff;
            store.remove(hash).unwrap();
            fs::write(store.path(hash), bytes).unwrap();
        }
    }
    assert_eq!(home.operator().ok("filing facts", json!({"entity": "77"}))["facts"], json!([]));
}
