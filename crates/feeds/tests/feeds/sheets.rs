use std::collections::BTreeSet;

use paperfloor_data::DateOrder;
use paperfloor_feeds::{
    Method, Outlet, Settings,
    sheets::{self, SHEETS, Sheet, Signal, Source},
};
use paperfloor_testkit::real_data;

const FLOW: &str = "时间(北京),交易对,周期,类型,内容\n\
    2026-05-18 17:40:48,FORM,5分钟,成交额暴增,成交额暴增；方向=提醒，强度=70，价格=4.8405\n";
/// As TradeCat computes it for that row.
const ID_STARTS: &str = "768e3c22a906a20a"; // pragma: allowlist secret

fn signals(bytes: &[u8]) -> sheets::Flow<Signal> {
    sheets::flow(&Sheet::decode(bytes).unwrap(), "signal_flow", None, None).unwrap()
}

#[test]
fn an_event_keeps_the_originals_id_however_its_sheet_was_saved() {
    let utf16 = "\u{feff}".encode_utf16().chain(FLOW.encode_utf16()).flat_map(u16::to_le_bytes);
    let saved: [(&str, Vec<u8>); 16] = [
        ("as exported", FLOW.into()),
        ("BOM and CRLF", format!("\u{feff}{}", FLOW.replace('\n', "\r\n")).into()),
        ("UTF-16", utf16.collect()),
        ("semicolons", FLOW.replace(',', ";").into()),
        ("tabs", FLOW.replace(',', "\t").into()),
        ("a banner of two lines", format!("\"https://x\n数据源，信号流\",a,b\n,,\n{FLOW}").into()),
        ("a title", format!("Signals,May\n\n{FLOW}").into()),
        ("Excel's dates", FLOW.replace("2026-05-18", "2026/5/18").into()),
        ("the day first", FLOW.replace("2026-05-18", "18/05/2026").into()),
        ("the month first", FLOW.replace("2026-05-18 17:40:48", "5/18/26 5:40:48 PM").into()),
        ("dots", FLOW.replace("2026-05-18", "18.05.2026").into()),
        ("a month's name", FLOW.replace("2026-05-18", "18 May 2026").into()),
        ("Chinese", FLOW.replace("2026-05-18 17", "2026年5月18日 下午5").into()),
        ("a Unix stamp", FLOW.replace("2026-05-18 17:40:48", "1779097248").into()),
        ("a banner further right", format!(",https://x\n{FLOW},数据源\n").into()),
        ("a whole symbol", FLOW.replace("FORM", " form/usdt ").into()),
    ];
    for (label, bytes) in saved {
        let [event] = &signals(&bytes).events[..] else { panic!("{label}") };
        assert!(event.event_id.starts_with(ID_STARTS), "{label}: {}", event.event_id);
        assert_eq!(event.time.to_string(), "2026-05-18T09:40:48Z", "{label}");
    }
}

#[test]
fn rows_that_cannot_be_trusted_are_named_and_give_no_event() {
    let text = "time,symbol,content\n2026-05-18 09:00,BTC,old\n2026-05-18T18:00:00+08:00,BTC,new\n\
        2026-05-18 09:00:00,BTCUSDT,old\n01/02/2026 09:00,BTC,\n2026-05-18,BTC,\n\
        2026-05-18 09:00,NOPE,\n2026-05-18 09:00,$(reboot),\n";
    let tradable = BTreeSet::from(["BTCUSDT".parse().unwrap()]);
    let sheet = Sheet::decode(text.as_bytes()).unwrap();
    let flow = sheets::flow(&sheet, "mine", None, Some(&tradable)).unwrap();
    let times: Vec<_> = flow.events.iter().map(|it| it.time.to_string()).collect();
    assert_eq!(times, ["2026-05-18T10:00:00Z", "2026-05-18T09:00:00Z"]);
    assert_eq!(flow.duplicates, [4]);
    let rejected: Vec<_> = flow.rejected.iter().map(|it| (it.row_index, it.reason)).collect();
    let time = "time_needs_year_month_day_and_clock";
    let unlisted = "not_in_tradable_usdt_perp_universe";
    assert_eq!(
        rejected,
        [(5, "date_order_unknown"), (6, time), (7, unlisted), (8, "unreadable_symbol")]
    );
}

#[test]
fn a_sheet_that_is_cut_inside_a_quote_is_refused() {
    let cut = Sheet::decode(format!("{FLOW}2026-05-18 17:41:00,BTC,,,\"half").as_bytes()).unwrap();
    let fault = sheets::flow(&cut, "signal_flow", None, None).err().unwrap();
    assert_eq!(fault.details()["row"], 3);
}

#[test]
fn a_date_that_reads_two_ways_is_settled_by_the_sheet_or_the_caller_and_never_guessed() {
    let first = |dates: &[&str], order| {
        let rows: String = dates.iter().map(|date| format!("{date} 09:00,BTC\n")).collect();
        let sheet = Sheet::decode(format!("time,symbol\n{rows}").as_bytes()).unwrap();
        let flow = sheets::flow(&sheet, "mine", order, None).map_err(|fault| {
            assert_eq!(fault.details()["value"], format!("{} 09:00", dates[0]));
            fault.field_path().unwrap().to_owned()
        })?;
        let event = flow.events.iter().find(|event| event.row_index == 2);
        Ok(event.ok_or_else(|| flow.rejected[0].reason.to_owned())?.time.to_string())
    };
    let cases: [(&[&str], _, Result<&str, &str>); 8] = [
        (&["05/06/2026", "31/05/2026"], None, Ok("2026-06-05")),
        (&["05/06/2026", "04/30/2026"], None, Ok("2026-05-06")),
        (&["05.06.2026", "04.30.2026"], None, Ok("2026-05-06")),
        (&["05/05/2026"], None, Ok("2026-05-05")),
        (&["05/06/2026"], Some(DateOrder::Dmy), Ok("2026-06-05")),
        (&["05/06/2026"], None, Err("date_order")),
        (&["26/05/18"], None, Err("date_order")),
        (&["05/06/2026", "31/05/2026", "04/30/2026"], None, Err("date_order_unknown")),
    ];
    for (dates, order, expected) in cases {
        let expected = expected.map(|day| format!("{day}T09:00:00Z")).map_err(String::from);
        assert_eq!(first(dates, order), expected, "{dates:?}");
    }
}

#[test]
fn a_sheet_with_no_readable_row_is_refused_and_a_link_is_content() {
    for row in ["46160.7366,BTC", "2026-05-18 09:00,"] {
        let sheet = Sheet::decode(format!("time,symbol\n{row}\n").as_bytes()).unwrap();
        assert_eq!(sheets::flow(&sheet, "mine", None, None).err().unwrap().details()["row"], 2);
    }
    let linked = signals(b"content,time,symbol\nhttps://x.example/a,2026-05-18 09:00,BTC\n");
    assert_eq!(linked.events[0].content, "https://x.example/a");
}

#[test]
fn a_board_keeps_its_name_in_any_column() {
    let cases = [
        ("5m 异动榜,交易对,备注\n,FF,\nend\n", "5m 异动榜"),
        ("备注,交易对,5m 异动榜\n,FF,\n", "5m 异动榜"),
        ("change,Movers,symbol\n1%,,FF\n", "Movers"),
        (",symbol,change\n,FF,1%\n", ""),
    ];
    for (text, name) in cases {
        let panel = sheets::panel(&Sheet::decode(text.as_bytes()).unwrap(), None).unwrap();
        assert_eq!(panel.rows[0].section, name, "{text}");
    }
}

#[test]
fn blank_and_repeated_column_names_are_told_apart() {
    let table = Sheet::decode("数据源,x\na,,a\n1,2,3,4\n".as_bytes()).unwrap().table().unwrap();
    assert_eq!(table.meta, ["数据源", "x"]);
    let row = serde_json::to_string(&table.records().next()).unwrap();
    assert_eq!(row, r#"{"a":"1","column_2":"2","a_2":"3","column_4":"4"}"#);
}

#[test]
fn every_board_of_the_sample_panel_is_read_under_its_own_header() {
    let Some(folder) = real_data("tradecat") else { return };
    let bytes = std::fs::read(folder.join("anomaly-panel.csv")).unwrap();
    let panel = sheets::panel(&Sheet::decode(&bytes).unwrap(), None).unwrap();
    let rows =
        panel.symbols().map(|it| (&*it.section, it.normalized_symbol.as_str(), it.row_index));
    let expected =
        [("5m 异动榜", "FFUSDT", 3), ("15m 异动榜", "MORPHOUSDT", 5), ("1h 异动榜", "FIDAUSDT", 7)];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
    assert_eq!(panel.rows[1].source_values["15m量变化率"], "2.939%");
    assert_eq!(panel.rows[1].source_values["源行号"], "5");
}

#[test]
fn a_panels_event_changes_with_the_day_and_not_with_its_figures() {
    let id = |change: &str, now: &str| {
        let sheet = Sheet::decode(format!("5m,交易对,x\n,FF,{change}\n").as_bytes()).unwrap();
        let events = sheets::panel(&sheet, None).unwrap().events("panel", now.parse().unwrap());
        events[0].event_id.clone()
    };
    assert_eq!(id("1%", "2026-05-18T01:00"), id("2%", "2026-05-18T23:00"));
    assert_ne!(id("1%", "2026-05-18T01:00"), id("1%", "2026-05-19T01:00"));
}

#[test]
fn links_are_read_as_a_browser_shows_them() {
    let read = |link: &str| Source::of_link(link, None).ok();
    let shared = Source::Shared { workbook: "abc".into(), gid: Some(7), tab: None };
    assert_eq!(read("https://docs.google.com/spreadsheets/u/0/d/abc/edit#gid=7"), Some(shared));
    let published = Source::Published { workbook: "2PX".into(), gid: None };
    assert_eq!(read("https://docs.google.com/spreadsheets/d/e/2PX/pubhtml"), Some(published));
    assert_eq!(read("https://sheets.example/spreadsheets/d/abc"), None);
}

/// Only judged: nothing is sent.
#[test]
fn a_sheet_may_redirect_to_its_content_host_alone() {
    let online = Settings::from_vars([]).unwrap();
    let base = SHEETS.base(&online, None).unwrap();
    let allowed = |url: &str| SHEETS.judge(&online, &base, Method::Get, &url.parse().unwrap());
    let path = "export/a1/b2/1779000000000/1098765/*/abc?format=csv&gid=7";
    assert!(allowed(&format!("https://doc-0s-4c-sheets.googleusercontent.com/{path}")).is_ok());
    for host in ["http://doc-0s-sheets.googleusercontent.com", "https://content.example"] {
        assert!(allowed(&format!("{host}/{path}")).is_err(), "{host}");
    }
    assert!(allowed("https://accounts.google.com/ServiceLogin").is_err());
}

#[test]
fn a_webhook_is_never_an_exchange_and_a_refusal_never_repeats_it() {
    assert!(Outlet::webhook("https://hooks.example/a/hush/?wait=true").is_ok());
    for url in ["https://fapi.binance.com/hush", "ws://x.example/hush", "https://x.example/?hush=1"]
    {
        assert!(!Outlet::webhook(url).err().unwrap().to_string().contains("hush"), "{url}");
    }
    assert!(Outlet::telegram("12:a/../b", "1").is_err());
}
