//! Files as people save them give the same rows as clean ones.

use std::fs;

use paperfloor_core::Interval;
use paperfloor_data::{Column, DateOrder, DecimalMark, ImportOptions, read_files};

use crate::{HEADER, bars, csv, import, lines};

const EXPECTED: [&str; 3] = [
    "2026-03-13T00:00:00Z 1000.5 1010 990.25 1005 12.5",
    "2026-03-13T00:01:00Z 1005 1006 1001 1002 3",
    "2026-03-13T00:02:00Z 1002 1020 1000 1019.75 1500",
];
const ROWS: &str = "\
2026-03-13 00:00,1000.5,1010,990.25,1005,12.5
2026-03-13 00:01,1005,1006,1001,1002,3
2026-03-13 00:02,1002,1020,1000,1019.75,1500
";

#[test]
fn every_way_of_saving_a_table_gives_the_same_bars() {
    let clean = format!("{HEADER}{ROWS}");
    let each_line =
        |change: &dyn Fn(&str) -> String| clean.lines().map(|l| change(l) + "\n").collect();
    let cases: [(&str, String); 17] = [
        ("clean", clean.clone()),
        ("no header", ROWS.into()),
        ("no final line end", clean.trim_end().into()),
        ("Windows", format!("\u{feff}{}", clean.replace('\n', "\r\n"))),
        ("old Mac", clean.replace('\n', "\r")),
        ("tabs", clean.replace(',', "\t")),
        (
            "German",
            format!(
                "sep=;\n{}",
                clean.replace(',', ";").replace('.', ",").replace("1500", "1.500")
            ),
        ),
        ("quoted", each_line(&|line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ("spaces", clean.replace(',', " , ")),
        ("trailing separators", each_line(&|line| format!("{line},,"))),
        ("an empty first column", each_line(&|line| format!(",{line}"))),
        (
            "titles",
            format!(
                "BTC prices\nExported,2026-03-14\nRows,3\n\n{clean}\n,,,\n# end\nTotal,,,,,1515.5\n"
            ),
        ),
        (
            "two files joined",
            clean.replace("2026-03-13 00:02", &format!("{HEADER}2026-03-13 00:02")),
        ),
        ("newest first", HEADER.to_owned() + &ROWS.lines().rev().collect::<Vec<_>>().join("\n")),
        ("day first", clean.replace("2026-03-13", "13/03/2026")),
        ("month first", clean.replace("2026-03-13", "3/13/26")),
        (
            "date beside time",
            format!("Date,TIME,Open,High,Low,Close,Vol.\n{}", ROWS.replace(' ', ",")),
        ),
    ];
    for (label, text) in cases {
        let series = csv(text).unwrap_or_else(|fault| panic!("{label}: {fault}"));
        assert_eq!(lines(&series.rows), EXPECTED, "{label}");
        assert_eq!(series.key.interval, Some(Interval::MINUTE), "{label}");
    }
    let utf16: Vec<_> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(lines(&csv(utf16).unwrap().rows), EXPECTED);
}

#[test]
fn json_rows_may_be_lists_or_objects_bare_or_in_a_reply() {
    let object = r#"{"T":1773360059999,"t":1773360000000,"o":"1000.5","c":1005,"h":1010,"l":990.25,"v":12.5}"#;
    let cases = [
        ("BTCUSDT-1m.json", "[[1773360000000,1000.5,1.01e3,990.25,\"1005\",12.5]]".into()),
        ("BTCUSDT-1m.json", format!("[{object}]")),
        (
            "BTCUSDT-1m.json",
            format!(r#"{{"error":[],"at":1.5,"result":{{"rows":[{object}]}},"more":[1]}}"#),
        ),
        ("BTCUSDT-1m.jsonl", format!("{object}\n")),
    ];
    for (name, text) in cases {
        let series = import(name, &text, &ImportOptions::default()).unwrap();
        assert_eq!(lines(&series.rows), EXPECTED[..1], "{text}");
    }
}

#[test]
fn each_stamp_has_its_own_unit() {
    let series =
        csv(format!("{HEADER}1772323200000,1,1,1,1,1\n1772323260000000,1,1,1,1,1\n")).unwrap();
    assert_eq!(
        lines(&series.rows),
        ["2026-03-01T00:00:00Z 1 1 1 1 1", "2026-03-01T00:01:00Z 1 1 1 1 1"]
    );
    assert_eq!(series.key.interval, Some(Interval::MINUTE));
    assert_eq!(series.rows.view().gaps(series.key.interval).count, 0);
}

#[test]
fn the_duplicate_with_more_volume_wins_and_rounding_is_reported() {
    let rows = "2026-03-01,5,5,5,5,1\n2026-03-02,0.123456785,1,0.1,1,1\n2026-03-01,6,6,6,6,2\n2026-03-01,6,6,6,6,2\n";
    let series = csv(format!("{HEADER}{rows}")).unwrap();
    assert_eq!(
        lines(&series.rows),
        ["2026-03-01T00:00:00Z 6 6 6 6 2", "2026-03-02T00:00:00Z 0.12345679 1 0.1 1 1"]
    );
    let counts = series.files[0].counts;
    assert_eq!((counts.duplicates, counts.differing_duplicates, counts.rounded_prices), (2, 1, 1));
}

#[test]
fn funding_is_a_fraction_however_it_is_written() {
    let cases = [
        ("time,funding_rate,mark_price\n2026-03-01T08:00:00.007Z,-0.0001,500", "500"),
        ("time,funding_rate,mark_price\n2026-03-01T08:00:00Z,-0.0001,", "-"),
        ("Time,Funding Rate\n2026-03-01 08:00,-0.01%", "-"),
        ("Time (UTC+8),Funding Rate (%)\n2026-03-01 16:00,-0.01", "-"),
        ("Date,Time (UTC+8),Funding Rate (%)\n2026-03-01,16:00,-0.01", "-"),
        ("calc_time,funding_interval_hours,last_funding_rate\n1772352000002,8,-1.0E-4", "-"),
    ];
    for (text, mark) in cases {
        assert_eq!(
            lines(&csv(text).unwrap().rows),
            [format!("2026-03-01T08:00:00Z -0.0001 {mark}")],
            "{text}"
        );
    }
}

#[test]
fn each_flag_settles_what_it_is_named_for() {
    let plain = ImportOptions { interval: Some(Interval::DAY), ..ImportOptions::default() };
    let cases = [
        (
            "date_order",
            "Date,Close\n01/03/2026,1234\n",
            ImportOptions { date_order: Some(DateOrder::Dmy), ..plain.clone() },
        ),
        (
            "decimal_mark",
            "Date;Close\n2026-03-01;1.234\n",
            ImportOptions { decimal_mark: Some(DecimalMark::Comma), ..plain.clone() },
        ),
        (
            "columns",
            "2026-03-01,7,1234\n",
            ImportOptions {
                columns: Some(vec![Column::Time, Column::Skip, Column::Close]),
                ..plain.clone()
            },
        ),
        (
            "timezone",
            "Local time,Close\n2026-03-01 09:00,1234\n",
            ImportOptions { timezone: "Asia/Tokyo".parse().ok(), ..plain.clone() },
        ),
    ];
    for (flag, text, options) in cases {
        assert_eq!(import("BTCUSDT.csv", text, &plain).unwrap_err().field_path(), Some(flag));
        let series = import("BTCUSDT.csv", text, &options).unwrap();
        assert_eq!(lines(&series.rows), ["2026-03-01T00:00:00Z 1234 1234 1234 1234 -"], "{flag}");
    }
}

#[test]
fn the_hour_that_clocks_repeat_is_two_hours() {
    // New York went back from 02:00 to 01:00 on 2 November 2025, at 06:00 UTC.
    let mut rows = ["00:30,1", "01:00,2", "01:30,3", "01:00,4", "01:30,5", "02:00,6"];
    let options = ImportOptions { timezone: "America/New_York".parse().ok(), ..Default::default() };
    for _ in ["oldest first", "newest first"] {
        let text = format!("time,close\n2025-11-02 {}", rows.join("\n2025-11-02 "));
        let series = import("BTCUSDT.csv", text, &options).unwrap();
        let read: Vec<_> =
            lines(&series.rows).iter().map(|line| line[11..22].replace(":00Z", "")).collect();
        assert_eq!(read, ["04:30 1", "05:00 2", "05:30 3", "06:00 4", "06:30 5", "07:00 6"]);
        rows.reverse();
    }
}

#[test]
fn the_interval_survives_gaps_and_odd_stamps() {
    let cases = [
        ("a thin market", &[0, 60_000, 180_000, 300_000, 420_000][..], "1m"),
        ("stamped at the close", &[299_999, 599_999, 899_999], "5m"),
        ("stamped a moment late", &[3, 60_000, 120_016], "1m"),
    ];
    for (label, offsets, interval) in cases {
        let rows: Vec<_> =
            offsets.iter().map(|at| format!("{},1", 1_772_323_200_000_i64 + at)).collect();
        let bars = bars(csv(format!("time,close\n{}", rows.join("\n"))).unwrap());
        assert_eq!(bars.interval.to_string(), interval, "{label}");
        assert_eq!(bars.time[0].to_string(), "2026-03-01T00:00:00Z", "{label}");
        assert!(bars.time.iter().all(|&time| time.floor(bars.interval) == time), "{label}");
    }
}

#[test]
fn a_long_file_keeps_its_order_and_its_line_numbers() {
    let row = |n: i64| format!("{},{n},{n},{n},{n},1,\"two\nlines\"\n", 1_772_323_200 + n * 60);
    let text = format!(
        "time,open,high,low,close,volume,note\n{}",
        (1..=40_000).map(row).collect::<String>()
    );
    let bars = bars(csv(&text).unwrap());
    assert!(bars.close.iter().map(|close| close.units() / 100_000_000).eq(1..=40_000));
    let fault = csv(text.replace(",39000,1,", ",oops,1,")).unwrap_err();
    assert_eq!(fault.details()["line"], 2 * 39_000);
}

#[test]
fn one_bad_or_conflicting_file_refuses_its_folder() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        fs::write(folder.path().join(name), format!("{HEADER}{text}")).unwrap()
    };
    let read =
        |replace| read_files(folder.path(), &ImportOptions { replace, ..Default::default() });
    write("BTCUSDT-a.csv", ROWS);
    write("notes.md", "");
    assert_eq!(read(false).unwrap().ignored, ["notes.md"]);

    write("BTCUSDT-b.csv", "2026-03-13 00:02,1,1,1,1,1\n2026-03-13 00:03,1,1,1,1,1\n");
    assert_eq!(read(false).unwrap_err().code().name, "data_conflict");
    assert_eq!(
        lines(&read(true).unwrap().series[0].rows)[1..3],
        [EXPECTED[1], "2026-03-13T00:02:00Z 1 1 1 1 1"]
    );

    write("ETHUSDT.csv", "2026-03-13,1,1,2,1,1\n");
    assert_eq!(read(true).unwrap_err().details()["file"], "ETHUSDT.csv");
}

#[test]
fn only_a_volume_in_the_base_asset_is_kept() {
    let cases = [
        ("Volume USDT,Volume BTC", "7"),
        ("Volume,Volume MA", "5"),
        ("Volume XBT,Volume USD", "5"),
        ("Volume (USDT),Trades", "-"),
        ("quote_volume,base_volume", "7"),
        ("\"('Volume', 'AAPL')\",Dividends", "5"),
    ];
    for (labels, volume) in cases {
        let series =
            csv(format!("date,close,{labels}\n2026-03-01,1,5,7\n2026-03-02,1,5,7")).unwrap();
        assert_eq!(
            lines(&series.rows)[0],
            format!("2026-03-01T00:00:00Z 1 1 1 1 {volume}"),
            "{labels}"
        );
    }
}

#[test]
fn a_freqtrade_folder_gives_funding_in_either_form_and_no_index_as_bars() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("BTC_USDT_USDT-8h-funding_rate.json", "[[1772323200000,-0.0001,0.0,0.0,0.0,0]]"),
        ("ETH_USDT_USDT-1h-funding_rate.json", "[[1772323200000,-0.0001]]"),
        ("BTC_USDT_USDT-1h-index.json", "[[1772323200000,5,5,5,5,0]]"),
        ("leverage_tiers_USDT.json", "{}"),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let import = read_files(folder.path(), &ImportOptions::default()).unwrap();
    let read: Vec<_> = import.series.iter().flat_map(|series| lines(&series.rows)).collect();
    assert_eq!(read, ["2026-03-01T00:00:00Z -0.0001 -"; 2]);
    assert_eq!(import.ignored, [files[2].0, files[3].0]);
    let alone = read_files(&folder.path().join(files[2].0), &ImportOptions::default());
    assert_eq!(alone.unwrap_err().field_path(), Some("kind"));
}
