//! Point-in-time reference data.

mod causality;
mod dividends;
mod fetch;
mod files;
mod floors;
mod real;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::TestHome;

/// Q2 is released on 30 July 2020 and revised on 27 August.
pub const GDP: &str = "realtime_start,date,value\n\
    2020-04-29,2020-01-01,210\n2020-07-30,2020-04-01,190\n2020-08-27,2020-04-01,195\n";
pub const HOLDINGS: &str = "date,fund,company,ticker,cusip,shares,market value ($),weight (%)\n\
    06/03/2024,ARKK,ACME INC,ACME,000000001,\"1,500\",\"$30,000.50\",60.5%\n\
    06/03/2024,ARKK,CASH FUND,,000000002,\"19,500\",\"$19,500.00\",39.5%\n";
/// The worked example of Yahoo's help page on adjusted closes.
pub const HISTORY: &str = "Date,Open,High,Low,Close,Adj Close,Volume,Dividends,Stock Splits\n\
    2024-02-12,46.99,46.99,46.99,46.99,0,100,0,0\n2024-02-13,48.30,48.30,48.30,48.30,0,100,0,0\n\
    2024-02-14,24.96,24.96,24.96,24.96,0,100,0,2\n2024-02-15,24.53,24.53,24.53,24.53,0,100,0.08,0\n\
    2024-02-16,24.5,24.5,24.5,24.5,0,100,0,0\n";

/// Filing `a` gives assets of 100, and filing `b` restates them as 120.
pub fn company_facts() -> Value {
    let row = |val, accn, filed| json!({"end": "2021-12-31", "val": val, "accn": accn, "form": "10-K", "filed": filed});
    let rows = [row(100, "a", "2022-02-07"), row(120, "b", "2023-01-31")];
    json!({"cik": 77, "entityName": "Tesla", "facts": {"us-gaap": {"Assets": {"units": {"USD": rows}}}}})
}

pub fn submissions() -> Value {
    json!({"cik": "77", "entityType": "operating", "name": "Tesla", "tickers": ["TSLA"],
        "exchanges": ["Nasdaq"], "formerNames": [], "filings": {"files": [], "recent": {
            "accessionNumber": ["b", "a"], "filingDate": ["2023-01-31", "2022-02-07"],
            "acceptanceDateTime": ["2023-01-31T09:30:00.000Z", "2022-02-04T20:11:00.000Z"],
            "form": ["10-K", "10-K"]}}})
}

/// Deribit's ticker as ccxt recorded it.
pub fn ticker() -> Value {
    json!({"jsonrpc": "2.0", "result": {"instrument_name": "BTC-27SEP24-40000-C",
        "timestamp": 1_699_578_548_021_i64, "underlying_price": 38_992.71, "mark_iv": 61.27,
        "mark_price": 0.2168, "best_bid_price": 0, "interest_rate": 0,
        "greeks": {"delta": 0.59621, "vega": 141.90, "theta": -13.488, "rho": 130.64}}})
}

impl TestHome {
    fn file(&self, name: &str, text: impl ToString) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::write(&path, text.to_string()).unwrap();
        path
    }

    #[track_caller]
    fn import_facts(&self, name: &str, text: impl ToString) -> Value {
        self.operator().ok("data import", json!({"path": self.file(name, text)}))
    }

    /// Something of each family, all known before 2025.
    pub fn import_reference_samples(&self) {
        self.import_facts("GDP.csv", GDP);
        self.import_facts("ark.csv", HOLDINGS);
        self.import_facts("facts.json", company_facts());
        self.import_facts("submissions.json", submissions());
        self.import_facts("ticker.json", ticker());
        self.import_facts("TSLA.csv", "date,splits\n2022-08-25,3:1\n");
    }

    /// A revision, and a series that was not there before.
    pub fn import_later_facts(&self, known_at: paperfloor_core::Time, value: u64) {
        let rows = format!("GDP,{known_at},2020-04-01,{value}\nS{value},{known_at},2020-04-01,1\n");
        self.import_facts("later.csv", format!("series,known_at,date,value\n{rows}"));
    }
}

/// One field of each row.
fn column(rows: &Value, field: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[field].clone()).collect()
}

fn closes(page: &Value) -> Vec<f64> {
    page["bars"].as_array().unwrap().iter().map(|bar| number(&bar[4])).collect()
}

fn number(text: &Value) -> f64 {
    text.as_str().unwrap_or_else(|| panic!("{text} is no decimal string")).parse().unwrap()
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, tolerance: f64) {
    assert!((number(found) - expected).abs() <= tolerance, "{found} is not {expected}");
}
