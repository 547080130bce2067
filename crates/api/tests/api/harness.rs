//! A home in a temporary folder, and short ways to call it.

use std::path::Path;

use paperfloor_api::{Caller, Control, Request, Seat, Service, Transport};
use paperfloor_core::{Bar, BarColumns, FundingEvent, Interval, Market, Time};
use paperfloor_data::{FILE_SOURCE, Rows, SeriesKey, SeriesKind};
use paperfloor_floor::{Call, HomeEvent};
use serde_json::{Value, json, value::RawValue};
use tempfile::TempDir;

/// The open of the first bar that [`minutes`] makes.
pub const START: &str = "2026-03-01T00:00:00Z";

pub struct TestHome {
    pub service: Service,
    folder: TempDir,
}

/// A seat at a [`TestHome`].
pub struct Client<'a> {
    service: &'a Service,
    caller: Caller,
}

/// On the back end that the suite runs against.
pub fn service_in(folder: &Path) -> Service {
    Service::new(folder.into()).with_journal(paperfloor_testkit::suite_journal())
}

impl TestHome {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { service: service_in(folder.path()), folder }
    }

    /// Floor `main` on synthetic BTCUSDT and ETHUSDT, with the lone trader `agent`.
    pub fn with_floor() -> Self {
        let home = Self::new();
        let operator = home.operator();
        operator.ok("data synthesize", json!({"symbol": "BTCUSDT", "bars": 4000}));
        operator.ok("data synthesize", json!({"symbol": "ETHUSDT", "bars": 4000, "seed": 2}));
        operator.ok("floor create", json!({}));
        operator.ok("trader add", json!({"trader": "agent"}));
        home
    }

    /// Floor `main` on these bars of XUSDT, after the first, with no costs and the trader `agent`.
    pub fn trading(market: Market, bars: &[[i64; 4]], cash: i64) -> Self {
        let home = Self::new();
        home.store("XUSDT", market, &minutes(bars), &[]);
        let costs = json!({"taker_fee": 0, "maker_fee": 0, "slippage_bps": 0});
        home.operator().ok("floor create", json!({"costs": costs, "start": minute(1)}));
        home.operator().ok("trader add", json!({"trader": "agent", "cash": cash}));
        home
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Every entry of the home and of its only floor. Rows and snapshots are made from these.
    pub fn journaled(&self) -> String {
        let (home, mut text) = (self.service.home().unwrap(), String::new());
        for reader in [home.gateway().reader(), home.floor(None).unwrap().gateway().reader()] {
            let walked = reader.unwrap().walk(Default::default(), |entry| {
                text += &String::from_utf8_lossy(&entry.body);
                Ok(())
            });
            walked.unwrap();
        }
        text
    }

    pub fn lose_memos(&self) {
        std::fs::remove_dir_all(self.folder().join("cache")).unwrap();
    }

    /// The standings, which must be the same when they are worked out from the first entry.
    #[track_caller]
    pub fn standings_either_way(&self, period: &str) -> Value {
        let read = || self.operator().ok("floor standings", json!({"period": period}));
        let (cache, aside) = (self.folder().join("cache"), self.folder().join("aside"));
        let onward = read();
        std::fs::rename(&cache, &aside).unwrap();
        assert_eq!(onward, read());
        self.lose_memos();
        std::fs::rename(aside, cache).unwrap();
        onward
    }

    /// As a new process would find it.
    pub fn restarted(self) -> Self {
        drop(self.service);
        Self { service: service_in(self.folder.path()), folder: self.folder }
    }

    pub fn seat(&self, caller: Caller) -> Client<'_> {
        Client { service: &self.service, caller }
    }

    pub fn operator(&self) -> Client<'_> {
        self.seat(Caller::Operator)
    }

    pub fn trader(&self, name: &str) -> Client<'_> {
        self.seat(Caller::Trader { floor: Some("main".into()), trader: Some(name.into()) })
    }

    /// Stores series as an import would, with a tick of 0.01.
    pub fn store(&self, symbol: &str, market: Market, bars: &BarColumns, funding: &[FundingEvent]) {
        let home = self.service.home().unwrap();
        let call = plain_call("data import");
        let series = [
            (SeriesKind::Bars, Some(bars.interval), Rows::Bars(bars.view())),
            (SeriesKind::Funding, None, Rows::Funding(funding)),
        ];
        for (kind, interval, rows) in series.into_iter().filter(|(.., rows)| !rows.is_empty()) {
            let (symbol, source) = (symbol.parse().unwrap(), FILE_SOURCE.into());
            let key = SeriesKey { symbol, market, kind, interval, source };
            let mut stored = home.store().put_series(key, rows).unwrap();
            stored.tick_size = Some("0.01".parse().unwrap());
            let event = HomeEvent::SeriesStored(Box::new(stored));
            let emit = |turn: &mut paperfloor_floor::Turn<_>| {
                turn.emit(event);
                Ok(())
            };
            home.gateway().beside(&call, emit).unwrap();
        }
    }
}

impl<'a> Client<'a> {
    pub fn of(service: &'a Service, caller: Caller) -> Self {
        Self { service, caller }
    }

    pub fn bytes(&self, command: &str, args: Value) -> String {
        let (command, caller) = (command.into(), self.caller.clone());
        let (transport, control) = (Transport::Cli, Control::default());
        self.service.call(Request { command, args, caller, transport, control }).json
    }

    /// The envelope.
    pub fn call(&self, command: &str, args: Value) -> Value {
        serde_json::from_str(&self.bytes(command, args)).unwrap()
    }

    /// The `data` of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, command: &str, args: Value) -> Value {
        let mut envelope = self.call(command, args);
        assert_eq!(envelope["ok"], true, "{command}: {}", envelope["error"]);
        envelope["data"].take()
    }

    /// The `error` of a call that must be refused with this code.
    #[track_caller]
    pub fn refused(&self, command: &str, args: Value, code: &str) -> Value {
        let mut envelope = self.call(command, args);
        assert_eq!(envelope["error"]["code"], code, "{command}: {envelope}");
        envelope["error"].take()
    }
}

/// For an entry that a test writes itself.
pub fn plain_call(command: &str) -> Call {
    Call {
        seat: Seat::Operator,
        command: command.into(),
        args: RawValue::from_string("{}".into()).unwrap(),
        request_id: None,
        changes: false,
        transport: "test",
    }
}

/// This many minutes after [`START`].
pub fn minute(count: i64) -> Time {
    START.parse::<Time>().unwrap() + Interval::MINUTE.times(count)
}

/// One-minute bars from [`START`], given as open, high, low and close, with ample volume.
pub fn minutes(prices: &[[i64; 4]]) -> BarColumns {
    let mut bars = BarColumns::new(Interval::MINUTE, true);
    bars.extend((0..).zip(prices).map(|(row, prices)| {
        let [open, high, low, close] = prices.map(paperfloor_core::Price::whole);
        let volume = Some(paperfloor_core::Quantity::whole(1000));
        Bar { time: minute(row), open, high, low, close, volume }
    }));
    bars
}

/// The codes of an envelope's quality notes.
pub fn caveats(envelope: &Value) -> Vec<&str> {
    let notes = envelope["quality"].as_array().into_iter().flatten();
    notes.map(|note| note["code"].as_str().unwrap()).collect()
}
