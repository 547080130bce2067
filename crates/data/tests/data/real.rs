//! Real files. The expected figures were counted from the files by other programs.

use paperfloor_core::{Price, Time};
use paperfloor_data::{ImportOptions, ImportedSeries, OwnedRows, read_files};
use paperfloor_testkit::real_data;

fn read(name: &str, flag: &str) -> Option<Vec<ImportedSeries>> {
    let options = ImportOptions {
        symbol: flag.strip_prefix("symbol ").map(|symbol| symbol.parse().unwrap()),
        timezone: flag.strip_prefix("zone ").map(|zone| zone.parse().unwrap()),
        ..ImportOptions::default()
    };
    Some(read_files(&real_data(name)?, &options).unwrap_or_else(|fault| panic!("{fault}")).series)
}

/// `symbol market kind interval rows first last first-value last-value`.
fn summary(series: &ImportedSeries) -> String {
    let (key, rows) = (&series.key, series.rows.view());
    let minute = |time: Time| time.to_string()[..16].replace("T00:00", "");
    let (first, last) = rows.first_and_last();
    let value = |row: usize| match &series.rows {
        OwnedRows::Bars(bars) => bars.close[row].to_string(),
        OwnedRows::Funding(events) => events[row].rate.to_string(),
        OwnedRows::Readings(_) | OwnedRows::Venue(..) => unreachable!(),
    };
    let interval = key.interval.map_or("-".into(), |interval| interval.to_string());
    let ends = [minute(first), minute(last), value(0), value(rows.len() - 1)].join(" ");
    format!("{} {} {} {interval} {} {ends}", key.symbol, key.market, key.kind, rows.len())
}

const FORMATS: &str = "\
cryptodatadownload/Binance_BTCUSDT_d.csv||BTCUSDT spot bars 1d 3142 2017-08-17 2026-03-30 4285.08 66797.37
cryptodatadownload/BTCUSDT_Binance_futures_data_hour.csv||BTCUSDT perp bars 1h 3599 2020-08-02T02:00 2020-12-30 11940.59 27623.41
cryptodatadownload/Binance_BTCUSDT_1h.csv||BTCUSDT spot bars 1h 29532 2017-08-17T04:00 2020-12-30 4308.83 27392.05
ninjabot/btc-1h.csv|symbol BTCUSDT|BTCUSDT perp bars 1h 4309 2020-11-17 2021-05-16 16806.09 47283.43
ninjabot/btc-1d-header.csv|symbol BTCUSDT|BTCUSDT perp bars 1d 14 2021-04-26 2021-05-09 54001.39 57479.24
tradingview/BINANCE_BTCUSDT, 60.csv||BTCUSDT spot bars 1h 1902 2024-01-21T14:00 2024-04-09T19:00 41787.5 68804
kraken/XBTUSD_1440.csv||XBTUSD spot bars 1d 3727 2013-10-06 2023-12-31 122 42241.1
binance-rest/klines.json|symbol ADAUSDT|ADAUSDT spot bars 1m 500 2024-11-16T09:07 2024-11-16T17:26 0.7244 0.7541
binance-vision/BTCUSDT-1d-2021-05.zip||BTCUSDT spot bars 1d 31 2021-05-01 2021-05-31 57800.37 37253.81
binance-vision/BTCUSDT-1d-2024-12.zip||BTCUSDT spot bars 1d 31 2024-12-01 2024-12-31 97185.18 93576
binance-vision/BTCUSDT-1d-2025-01.zip||BTCUSDT spot bars 1d 31 2025-01-01 2025-01-31 94591.79 102429.56
binance-vision/BTCUSDT-1h-2025-05.csv||BTCUSDT perp bars 1h 744 2025-05-01 2025-05-31T23:00 94358.9 104544.7
binance-vision/BTCUSDT-5m-2025-10.csv||BTCUSDT perp bars 5m 8928 2025-10-01 2025-10-31T23:55 114166.8 109557.3
binance-vision/ADABTC-1m-2021-11-27.csv||ADABTC spot bars 1m 10 2021-11-27 2021-11-27T00:09 0.00002854 0.00002865
binance-funding/Funding Rate History_BTCUSDT Perpetual_2022-02-11.csv|zone America/Denver|BTCUSDT perp funding - 2656 2019-09-10T08:00 2022-02-11T08:00 0.0001 -0.000053
binance-funding/Funding Rate History_BTCUSDT Perpetual_2025-06-18.csv|zone UTC+8|BTCUSDT perp funding - 6325 2019-09-10T08:00 2025-06-18T08:00 0.0001 0.00003694
yfinance/BTC-USD.csv||BTCUSD perp bars 1d 4058 2014-09-17 2025-10-27 457.33401489 115290.96875
metatrader/XAUUSD_Daily_200406110000_202512310000.csv|zone UTC|XAUUSD perp bars 1d 5538 2004-06-11 2025-12-31 384.1 4318.82
metatrader/XAUUSD_Daily_200406110000_202512310000.csv|zone Europe/Athens|XAUUSD perp bars 1d 5538 2004-06-10T21:00 2025-12-30T22:00 384.1 4318.82
metatrader/EURUSD60.csv|zone UTC|EURUSD perp bars 1h 3728 2019-02-15T14:00 2019-09-20T20:00 1.12686 1.10167
metatrader/EURUSD60.csv|zone Europe/Athens|EURUSD perp bars 1h 3728 2019-02-15T12:00 2019-09-20T17:00 1.12686 1.10167
close-only/CBBTCUSD.csv||CBBTCUSD perp bars 1d 1826 2019-02-09 2024-02-09 3623.73 47154.45
parquet/BTCUSDT_1h.parquet||BTCUSDT perp bars 1h 500 2021-01-01 2021-01-21T19:00 28995.13 32468.66
freqtrade/XRP_USDT_USDT-5m-futures.feather||XRPUSDT perp bars 5m 1999 2021-11-15 2021-11-21T22:30 1.1941 1.0713
freqtrade/XRP_USDT_USDT-1h-futures.feather||XRPUSDT perp bars 1h 100 2021-11-17T01:00 2021-11-21T04:00 1.07925 1.0765
freqtrade/XRP_USDT_USDT-1h-futures.json.gz||XRPUSDT perp bars 1h 100 2021-11-17T01:00 2021-11-21T04:00 1.07925 1.0765
freqtrade/XRP_USDT_USDT-1h-mark.feather||XRPUSDT perp mark 1h 100 2021-11-15T06:00 2021-11-19T09:00 1.21431 1.06051
freqtrade/XRP_USDT_USDT-8h-mark.feather||XRPUSDT perp mark 8h 91 2021-11-18 2021-12-18 1.1074 0.8124
freqtrade/XRP_USDT_USDT-8h-funding_rate.feather||XRPUSDT perp funding - 91 2021-11-18 2021-12-18 0.0001 0.0001
../crash-2021-05/BTC_USDT-1m.json||BTCUSDT spot bars 1m 42915 2021-04-20T20:42 2021-05-20T20:40 56813.98 40123.96
../crash-2021-05/ETH_USDT-1m.json||ETHUSDT spot bars 1m 42915 2021-04-20T20:40 2021-05-20T20:38 2302.25 2799.99";

#[test]
fn every_format_gives_its_known_rows() {
    for case in FORMATS.lines() {
        let [name, flag, expected] = case.split('|').collect::<Vec<_>>()[..] else { panic!() };
        let Some(series) = read(&format!("formats/{name}"), flag) else { return };
        assert_eq!(series.iter().map(summary).collect::<Vec<_>>(), [expected], "{name}");
    }
}

#[test]
fn a_folder_of_perpetuals_gives_bars_funding_and_marks() {
    let Some(series) = read("perps", "") else { return };
    let read: Vec<_> = series.iter().map(summary).collect();
    assert_eq!(read.len(), 27);
    let expected = [
        "ADAUSDT perp bars 1m 43199 2025-05-09T18:18 2025-06-08T18:16 0.7866 0.6725",
        "BNBUSDT perp bars 1m 43199 2025-05-04T15:34 2025-06-03T15:32 588.47 667.68",
        "BTCUSDT perp bars 1m 43199 2025-05-04T15:33 2025-06-03T15:31 95502.7 106588.4",
        "BTCUSDT perp funding - 266 2025-03-06T16:00 2025-06-03 ",
        "BTCUSDT perp mark 8h 266 2025-03-06T16:00 2025-06-03 89887.9 105134.3",
        "ETHUSDT perp bars 1m 60191 2025-05-04T15:33 2025-06-15T10:43 1827.53 2518.18",
        "LAYERUSDT perp bars 1m 43199 2025-05-04T15:37 2025-06-03T15:35 3.2285 0.8366",
        "LAYERUSDT perp funding - 984 2025-03-16T12:00 2025-06-03T14:00 ",
        "LAYERUSDT perp mark 8h 236 2025-03-16T16:00 2025-06-03 1.18444837 0.8491",
        "LINKUSDT perp bars 1m 43200 2025-05-04T15:34 2025-06-03T15:33 14.105 14.34",
        "LTCUSDT perp bars 1m 43199 2025-05-04T15:35 2025-06-03T15:33 86.39 89.84",
        "SOLUSDT perp bars 1m 43200 2025-05-04T15:33 2025-06-03T15:32 146.74 162.2",
        "XRPUSDT perp bars 1m 43199 2025-05-04T15:36 2025-06-03T15:34 2.1917 2.249",
    ];
    for line in expected {
        assert!(read.iter().any(|own| own.starts_with(line)), "{line} is not in {read:#?}");
    }
}

#[test]
fn oddities_are_counted_and_settled() {
    let one = |name: &str, flag| read(&format!("formats/{name}"), flag)?.pop();
    let gaps = |series: &ImportedSeries| series.rows.view().gaps(series.key.interval);

    let Some(mixed) = one("cryptodatadownload/Binance_BTCUSDT_1h.csv", "") else { return };
    assert_eq!((mixed.files[0].counts.duplicates, gaps(&mixed).count), (2649, 4));
    let mixed = crate::bars(mixed);
    let twice = mixed.view().bar(mixed.view().row_from("2020-11-20T07:00Z".parse().unwrap()));
    assert_eq!((twice.close, twice.volume), (Price::whole(18_212), "6097.86638".parse().ok()));

    let kraken = gaps(&one("kraken/XBTUSD_1440.csv", "").unwrap());
    assert_eq!((kraken.count, kraken.missing), (11, 12));
    assert_eq!(one("metatrader/EURUSD60.csv", "zone UTC").unwrap().files[0].counts.restamped, 450);
    assert_eq!(one("close-only/CBBTCUSD.csv", "").unwrap().files[0].counts.empty_rows, 1);

    // Open, close, low, high, with nothing to say so.
    let ninjabot = one("ninjabot/btc-1h.csv", "symbol BTCUSDT").unwrap();
    assert_eq!(
        crate::lines(&ninjabot.rows)[0],
        "2020-11-17T00:00:00Z 16713.08 16830 16683.63 16806.09 2861.4"
    );
}

#[test]
fn local_funding_times_land_on_the_eight_hour_marks_through_daylight_saving() {
    let name = "formats/binance-funding/Funding Rate History_BTCUSDT Perpetual_2022-02-11.csv";
    let Some(series) = read(name, "zone America/Denver") else { return };
    let OwnedRows::Funding(events) = &series[0].rows else { panic!() };
    assert!(events.iter().all(|event| event.time.millis() % (8 * 3_600_000) == 0));

    let refusal = read_files(&real_data(name).unwrap(), &ImportOptions::default()).unwrap_err();
    assert_eq!(refusal.field_path(), Some("timezone"));
}

#[test]
fn a_folder_joins_the_files_of_one_series() {
    let Some(archive) = read("formats/binance-vision", "") else { return };
    let daily = "BTCUSDT spot bars 1d 93 2021-05-01 2025-01-31 57800.37 102429.56";
    assert_eq!(archive.iter().map(summary).next_back().unwrap(), daily);
    // The same hundred bars as Feather floats and as JSON text agree to the last place.
    assert_eq!(read("formats/freqtrade", "").unwrap().len(), 5);
}
