//! Importing, revising and exporting, and the published figures for greeks and adjustments.

use super::*;

#[test]
fn a_file_with_no_usable_date_is_refused_naming_the_flag() {
    let undated = [
        ("UNRATE.csv", "observation_date,UNRATE\n2024-01-01,3.7\n2024-02-01,3.9\n"),
        ("tickers.json", r#"{"0": {"cik_str": 77, "ticker": "TSLA", "title": "Tesla"}}"#),
        (
            "IVV_holdings.csv",
            "Fund Holdings as of,-\nTicker,Name,Asset Class,Weight (%)\nA,A INC,Equity,9.5\n",
        ),
        ("chain.csv", "contractSymbol,bid,ask\nAMD230825C00025000,1.5,1.6\n"),
    ];
    let home = TestHome::new();
    for (name, text) in undated {
        let path = home.file(name, text);
        let refusal =
            home.operator().refused("data import", json!({"path": path}), "invalid_argument");
        assert_eq!(refusal["field_path"], "known_at", "{name}");
        assert!(refusal["hint"].as_str().unwrap().contains("--known-at"));
        let stored =
            home.operator().ok("data import", json!({"path": path, "known_at": "2024-03-09"}));
        // The end of that day in New York.
        assert_eq!(stored["facts"]["first_known_at"], "2024-03-10T05:00:00Z", "{name}");
    }
    let list = home.operator().ok("etf holdings", json!({"symbol": "IVV"}));
    assert_eq!(list["effective_date"], "2024-03-09");
}

#[test]
fn a_correction_is_a_later_version_and_never_overwrites() {
    let (home, corrected) = (TestHome::new(), HOLDINGS.replace("1,500", "1,600"));
    home.import_facts("ark.csv", HOLDINGS);
    assert_eq!(home.import_facts("ark.csv", HOLDINGS)["added"], 0);
    let path = home.file("again.csv", corrected);
    home.operator().refused("data import", json!({"path": path}), "data_conflict");
    home.operator().ok("data import", json!({"path": path, "known_at": "2024-06-10"}));
    let shares = |as_of| {
        let list = home.operator().ok("etf holdings", json!({"symbol": "ARKK", "as_of": as_of}));
        list["holdings"][0]["shares"].clone()
    };
    assert_eq!(["2024-06-11T03:59:59Z", "2024-06-11T04:00:00Z"].map(shares), ["1500", "1600"]);

    home.operator().ok("facts remove", json!({"family": "etf", "subject": "arkk"}));
    home.operator().refused("etf holdings", json!({"symbol": "ARKK"}), "not_found");
    assert_eq!(std::fs::read_dir(home.folder().join("data")).unwrap().count(), 0);
}

#[test]
fn holdings_as_of_a_day_are_not_known_before_the_next_session_is_over() {
    let home = TestHome::new();
    let rows = "Ticker,Name,Asset Class,Weight (%)\nA,A INC,Equity,9.5\n";
    // A Thursday and a Friday, in New York's winter.
    for (day, known_at) in [("Feb 01", "2024-02-03T05:00:00Z"), ("Feb 02", "2024-02-06T05:00:00Z")]
    {
        let text = format!("Fund Holdings as of,\"{day}, 2024\"\n{rows}");
        assert_eq!(home.import_facts("IVV_holdings.csv", text)["first"], known_at);
    }
    let path = home.file("ark.csv", HOLDINGS.replacen("ARKK", "ＡＲＫＫ", 1));
    let refusal = home.operator().refused("data import", json!({"path": path}), "invalid_argument");
    assert_eq!(refusal["details"]["line"], 2);
}

#[test]
fn a_bad_cell_is_named_and_stores_nothing() {
    let home = TestHome::new();
    let path = home.file("GDP.csv", GDP.replace("195", "19x"));
    let refusal = home.operator().refused("data import", json!({"path": path}), "invalid_argument");
    assert_eq!(
        [&refusal["details"]["line"], &refusal["details"]["value"]],
        [&json!(4), &json!("19x")]
    );
    assert_eq!(home.operator().ok("facts list", json!({}))["subjects"], json!([]));
}

#[test]
fn a_figure_is_known_when_its_filing_was_whichever_file_comes_first() {
    for order in [[company_facts(), submissions()], [submissions(), company_facts()]] {
        let home = TestHome::new();
        order.iter().for_each(|file| drop(home.import_facts("file.json", file)));
        let assets = |as_of| {
            let args = json!({"entity": 77, "concept": "us-gaap:assets", "as_of": as_of});
            column(&home.operator().ok("filing facts", args)["facts"], "value")
        };
        // Accepted on Friday night, so it went out at 06:00 on Monday in New York.
        assert_eq!(
            [assets("2022-02-07T10:59:59Z"), assets("2022-02-07T11:00:00Z")],
            [json!([]), json!(["100"])]
        );
        assert_eq!(
            [assets("2023-01-31T14:29:59Z"), assets("2023-01-31T14:30:00Z")],
            [json!(["100"]), json!(["120"])]
        );
    }
}

#[test]
fn adjusted_closes_are_those_of_the_published_example() {
    let home = TestHome::new();
    home.import_facts("ACME.csv", HISTORY);
    let read = |adjust: Option<&str>| {
        let page = home
            .operator()
            .ok("market bars", json!({"symbol": "ACME", "to": "2024-02-16", "adjust": adjust}));
        (
            Vec::from_iter(closes(&page).iter().map(|close| (close * 100.0).round())),
            page["bars"][0][5].clone(),
        )
    };
    assert_eq!(read(None), (vec![4699.0, 4830.0, 2496.0, 2453.0], json!("100")));
    assert_eq!(read(Some("all")), (vec![2342.0, 2407.0, 2488.0, 2453.0], json!("200")));
}

/// Haug, Option Pricing Formulas (1998).
#[test]
fn greeks_match_the_published_table() {
    let table = [
        ("call", [60.0, 65.0, 0.08, 0.0, 0.25, 0.30], "price", 2.1334),
        ("put", [100.0, 95.0, 0.10, 0.05, 0.5, 0.20], "price", 2.4648),
        ("call", [19.0, 19.0, 0.10, 0.10, 0.75, 0.28], "price", 1.7011),
        ("put", [19.0, 19.0, 0.10, 0.10, 0.75, 0.28], "price", 1.7011),
        ("call", [105.0, 100.0, 0.10, 0.10, 0.5, 0.36], "delta", 0.5946),
        ("put", [105.0, 100.0, 0.10, 0.10, 0.5, 0.36], "delta", -0.3566),
        ("call", [55.0, 60.0, 0.10, 0.0, 0.75, 0.30], "gamma", 0.0278),
        ("put", [55.0, 60.0, 0.10, 0.0, 0.75, 0.30], "vega", 18.9358),
        ("put", [430.0, 405.0, 0.07, 0.05, 1.0 / 12.0, 0.20], "theta", -31.1924),
        ("call", [72.0, 75.0, 0.09, 0.0, 1.0, 0.19], "rho", 38.7325),
    ];
    let home = TestHome::new();
    for (right, [spot, strike, rate, carry, years, volatility], field, expected) in table {
        let mut args = json!({"right": right, "underlying_price": spot, "strike": strike,
            "rate": rate, "dividend_yield": carry, "years": years, "volatility": volatility});
        if rate == carry {
            (args["model"], args["dividend_yield"]) = (json!("black_76"), Value::Null);
        }
        assert_near(&home.operator().ok("option greeks", args)["greeks"][0][field], expected, 1e-4);
    }
}

#[test]
fn greeks_match_the_recorded_deribit_quote() {
    let mut without_volatility = ticker();
    without_volatility["result"]["mark_iv"] = Value::Null;
    for file in [ticker(), without_volatility] {
        let home = TestHome::new();
        home.import_facts("ticker.json", file);
        let priced =
            home.operator().ok("option greeks", json!({"contract": "btc-27sep24-40000-c"}));
        let own = &priced["greeks"][1];
        assert_eq!(
            [&own["provider"], &own["model"], &own["version"]],
            ["paperfloor", "black_scholes", "1"]
        );
        assert_near(&own["inputs"]["volatility"], 0.6127, 0.0002);
        assert_near(&own["price"], 0.2168 * 38_992.71, 0.000_05 * 38_992.71);
        let recorded = [
            ("delta", 0.59621, 5e-5),
            ("vega", 141.90, 0.01),
            ("theta", -13.488, 0.005),
            ("rho", 130.64, 0.02),
        ];
        recorded.iter().for_each(|&(greek, value, within)| assert_near(&own[greek], value, within));
        assert_eq!(priced["quote"]["bid"], Value::Null);
    }
}

#[test]
fn an_answer_is_pages_or_a_file_and_never_both() {
    let home = TestHome::new();
    home.import_facts("GDP.csv", GDP);
    let newest = home.operator().call("macro series", json!({"series": "GDP", "limit": 1}));
    let args = json!({"series": "GDP", "limit": 1, "cursor": newest["page"]["next_cursor"]});
    let older = home.operator().call("macro series", args);
    assert_eq!([&newest, &older].map(|it| &it["data"]["observations"][0]["value"]), ["195", "210"]);
    assert_eq!([&newest["manifest"], &older["page"]], [&Value::Null; 2]);

    let path = home.folder().join("GDP.parquet");
    let both = json!({"series": "GDP", "path": path, "limit": 1});
    home.operator().refused("macro series", both, "invalid_argument");
    let whole = home.operator().call("macro series", json!({"series": "GDP", "path": path}));
    let hash = blake3::hash(&std::fs::read(&path).unwrap()).to_string();
    assert_eq!(whole["manifest"], json!({"path": path, "rows": 2, "hash": hash}));
    assert_eq!([&whole["page"], &whole["data"]["observations"]], [&Value::Null, &json!([])]);
    assert_eq!(whole["evidence"][0]["reference"], blake3::hash(GDP.as_bytes()).to_string());

    let other = TestHome::new();
    other.operator().ok("data import", json!({"path": path}));
    let args = json!({"series": "GDP"});
    assert_eq!(
        other.operator().ok("macro series", args.clone()),
        home.operator().ok("macro series", args)
    );
}

#[test]
fn describe_shows_what_the_registry_declares() {
    let home = TestHome::new();
    let describe = |command| home.operator().ok("describe", json!({"command": command}));
    let etf = describe("etf holdings");
    assert_eq!([&etf["family"], &etf["time_semantics"]], ["etf", "known_by_as_of"]);
    assert_eq!(column(&etf["providers"], "fetched"), json!([true, false]));
    let required = etf["output_schema"]["required"].as_array().unwrap();
    assert!(
        ["effective_date", "published_at", "known_at"]
            .iter()
            .all(|it| required.contains(&json!(it)))
    );
    assert_eq!(describe("market bars")["time_semantics"], "closed_by_as_of");
    assert_eq!(describe("run-context")["replaced_by"], "context run");
}
