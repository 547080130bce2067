//! What a file does not state is told from evidence, or else asked for.

use paperfloor_core::Market;
use paperfloor_data::{FileKind, ImportOptions, SeriesKind};

use crate::{HEADER, csv, import, lines};

/// Two days of Binance's twelve columns, with these prices, volume and turnover.
fn klines(per_millisecond: i64, cells: &str, turnover: &str) -> String {
    let row = |day: i64| {
        let open = (1_735_689_600_000 + day * 86_400_000) * per_millisecond;
        format!("{open},{cells},{},{turnover},7,1,2,0\n", open + 86_400_000 * per_millisecond - 1)
    };
    row(0) + &row(1)
}

#[test]
fn an_exchanges_file_shows_its_market_or_is_refused() {
    let (spot, perp, name) = (Ok(Market::Spot), Ok(Market::Perp), "BTCUSDT-1d-2025-01.csv");
    let resaved = klines(1, "2.5,3.0,1.25,2.0,5.5", "13.75");
    let header = "open_time,open,high,low,close,volume,close_time,quote_volume,count,\
                  taker_buy_volume,taker_buy_quote_volume,ignore\n";
    let plain = "2025-01-01,2,3,1,2,5\n2025-01-02,2,3,1,2,5\n";
    let padded = "2.50000000,3.00000000,1.25000000,2.00000000,5.50000000";
    let cases = [
        (name, klines(1000, "2.5,3,1.25,2,5.5", "13.75"), spot),
        (name, klines(1, padded, "13.75000000"), spot),
        (name, klines(1, "2.50,3.00,1.25,2.00,5.500", "13.75000"), perp),
        (name, format!("{header}{resaved}"), perp),
        (name, resaved.clone(), Err("market")),
        (name, klines(1, padded, "13.75000000").replace(",7,1,2,0", ""), spot),
        (name, klines(1, "2.50,3.00,1.25,2.00,5.50", "13.75"), Err("market")),
        (name, klines(1, "2.50000000,3.00000000,1.25000000,2.00000000,0", "0"), Err("kind")),
        ("BTCUSDT-1d-spot.csv", resaved.clone(), spot),
        ("BTCUSDT-1d-futures.csv", resaved.clone(), perp),
        ("BINANCE_BTCUSDT, 1D.csv", format!("{HEADER}{plain}"), spot),
        ("BINANCE_BTCUSDT.P, 1D.csv", format!("{HEADER}{plain}"), perp),
        ("BTCUSDT.csv", format!("{HEADER}{plain}"), perp),
        ("BTCUSDT.csv", "date,close,market\n2025-01-01,2,Spot\n2025-01-02,2,Spot\n".into(), spot),
    ];
    for (name, text, expected) in cases {
        let read = import(name, &text, &ImportOptions::default());
        let read = read.as_ref().map(|it| it.key.market).map_err(|it| it.field_path().unwrap());
        assert_eq!(read, expected, "{name}: {text}");
    }
    let told = ImportOptions { market: Some(Market::Spot), ..Default::default() };
    assert_eq!(import(name, resaved, &told).unwrap().key.market, Market::Spot);
    let told = ImportOptions { kind: Some(FileKind::Mark), ..Default::default() };
    let marks = import(name, klines(1, "2,3,1,2,0", "0"), &told).unwrap();
    assert_eq!((marks.key.kind, marks.key.market), (SeriesKind::Mark, Market::Perp));
}

#[test]
fn times_that_look_local_need_their_zone() {
    let rows = |day: &str, times: &[&str]| {
        times.iter().zip(1..).map(|(time, n)| format!("{day} {time},{n},{n}\n")).collect::<String>()
    };
    let session = |day| rows(day, &["09:30", "10:30", "11:30", "12:30"]);
    let bars = |rows: String| format!("time,close,volume\n{rows}");
    let cases = [
        (
            bars(["2025-06-02", "2025-06-03", "2025-06-04"].map(session).concat()),
            "America/New_York",
            "2025-06-02T13:30",
        ),
        (
            bars(rows("2025-03-09", &["00:00", "01:00", "03:00", "04:00"])),
            "America/New_York",
            "2025-03-09T05:00",
        ),
        (
            bars(rows("2025-10-26", &["01:00", "02:00", "02:00", "03:00"])),
            "Europe/Berlin",
            "2025-10-25T23:00",
        ),
        (bars("2025-06-02 08:00,1,1\n2025-06-03 08:00,1,1\n".into()), "UTC+8", "2025-06-02T00:00"),
        (
            "time,rate\n2025-06-02 01:00,0.0001\n2025-06-02 09:00,0.0001\n".into(),
            "UTC+9",
            "2025-06-01T16:00",
        ),
    ];
    for (text, zone, first) in cases {
        assert_eq!(csv(&text).unwrap_err().field_path(), Some("timezone"), "{text}");
        let told = |zone: &str| ImportOptions { timezone: zone.parse().ok(), ..Default::default() };
        let placed = import("BTCUSDT.csv", &text, &told(zone)).unwrap();
        assert_eq!(lines(&placed.rows)[0][..16], *first, "{text}");
        assert!(import("BTCUSDT.csv", &text, &told("UTC")).is_ok(), "{text}");
    }
    // On any other Sunday a missing hour is only a gap.
    assert!(csv(bars(rows("2025-03-16", &["00:00", "01:00", "03:00", "04:00"]))).is_ok());
}

#[test]
fn a_bar_stamped_with_its_close_is_moved_to_its_open() {
    let file = |heading: &str, times: [&str; 2]| {
        csv(format!("{heading},close\n2025-06-{}Z,1\n2025-06-{}Z,2\n", times[0], times[1]))
    };
    let on_the_hour = ["02T12:00:00", "03T00:00:00"];
    for times in
        [on_the_hour, ["02T11:59:59", "02T23:59:59"], ["02T11:59:59.999", "02T23:59:59.999"]]
    {
        let read = lines(&file("Close Time", times).unwrap().rows);
        assert_eq!(read, ["2025-06-02T00:00:00Z 1 1 1 1 -", "2025-06-02T12:00:00Z 2 2 2 2 -"]);
    }
    assert_eq!(file("time", on_the_hour).unwrap_err().field_path(), Some("columns"));
    assert!(lines(&file("open_time", on_the_hour).unwrap().rows)[0].starts_with("2025-06-02T12"));
}

#[test]
fn funding_in_unmarked_percent_is_not_taken_at_a_hundred_times_its_size() {
    let rows = "2025-06-02T00:00Z,0.01\n2025-06-02T08:00Z,0.0100\n2025-06-02T16:00Z,0.01\n";
    let fault = csv(format!("time,funding_rate\n{rows}")).unwrap_err();
    assert!(fault.problem().hint.contains("(%)"), "{fault}");
    let marked = csv(format!("time,funding_rate (%)\n{rows}")).unwrap();
    assert_eq!(lines(&marked.rows)[0], "2025-06-02T00:00:00Z 0.0001 -");
}

#[test]
fn yahoos_volume_of_a_coin_is_stored_in_the_coin() {
    for (ticker, volume) in [("BTC-USD", "2.5"), ("BRK-B", "1000")] {
        let text = format!(
            "Price,Close,Volume,Note\nTicker,{ticker},{ticker},checked\nDate,,,\n\
             2025-06-02,400,1000,\n2025-06-03,400,1000,\n"
        );
        let read = lines(&csv(text).unwrap().rows);
        assert_eq!(read[0], format!("2025-06-02T00:00:00Z 400 400 400 400 {volume}"));
    }
}

#[test]
fn a_pool_of_swaps_needs_its_fee_and_may_end_in_a_total() {
    let text = "timestamp,closeTick,inAmount0,inAmount1,currentLiquidity\n\
                2025-06-02 00:00,200000,5,5,1000\n2025-06-02 00:01,200000,5,5,1000\nTotal,,10,10,\n";
    let fault = import("POOL.csv", text, &ImportOptions::default()).unwrap_err();
    assert_eq!(fault.field_path(), Some("pool_fee"));
}
