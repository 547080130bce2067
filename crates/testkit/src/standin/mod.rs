//! A loopback stand-in for Binance (futures, spot, archive, streams) and Kraken Futures.
//!
//! It serves the markets that a test lists, cut at a clock that the test sets, within the
//! venues' documented paging and weight limits. Kraken serves the same perpetuals, with
//! `BTCUSDT` as `PF_XBTUSD`.

mod archive;
mod binance;
mod connection;
mod http;
mod kraken;
mod listed;
mod model;
mod stream;

use std::{
    collections::BTreeMap,
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

pub use http::{Answer, Seen};
pub use listed::Listed;
pub use model::ScriptedModel;
use paperfloor_core::{Interval, Market, Time};

/// Something that goes wrong with a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trouble {
    /// The connection opens and nothing is ever sent.
    Timeout,
    /// The reply or stream starts, and then falls silent.
    SilentSocket,
    /// Such as 451 or 503, with the venue's error body.
    Status(u16),
    /// A 429 with this `Retry-After`, in seconds.
    TooManyRequests(u32),
    /// A 418 with this `Retry-After`, in seconds.
    Banned(u32),
    /// A list with no rows.
    EmptyPage,
    /// A list with only the first half of its rows.
    ShortPage,
    /// A list without the rows of its middle third.
    HoledPage,
    /// The connection closes halfway through the body, or at once for a stream.
    CutBody,
    /// An HTML page with status 200, as from a captive portal.
    HtmlPage,
    /// The server's time is told this many milliseconds ahead of its data.
    ClockSkew(i64),
    /// A 302 to this location.
    Redirect(String),
}

#[derive(Default)]
struct World {
    now: Time,
    markets: Vec<Listed>,
    /// The part of a URL, what happens to it, and how many more times.
    troubles: Vec<(String, Trouble, usize)>,
    /// By path: answers that replace the stand-in's own.
    fixed: BTreeMap<String, Answer>,
    log: Vec<Seen>,
    /// By pool and window number: the weight used.
    used: BTreeMap<(&'static str, i64), u32>,
    stopped: bool,
}

impl World {
    fn find(&self, market: Market, symbol: &str) -> Option<&Listed> {
        self.of(market).find(|listed| listed.symbol == symbol)
    }

    fn of(&self, market: Market) -> impl Iterator<Item = &Listed> {
        self.markets.iter().filter(move |listed| listed.market == market)
    }

    fn take_trouble(&mut self, target: &str) -> Option<Trouble> {
        let due = |(part, _, left): &&mut (String, _, usize)| *left > 0 && target.contains(&**part);
        let (_, trouble, left) = self.troubles.iter_mut().find(due)?;
        *left -= 1;
        Some(trouble.clone())
    }
}

#[derive(Clone, Default)]
struct Shared(Arc<Mutex<World>>);

impl Shared {
    fn lock(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Stops when it is dropped.
pub struct StandIn {
    address: SocketAddr,
    world: Shared,
}

impl StandIn {
    /// Listens on a free loopback port, with its clock at `now`.
    pub fn start(now: Time) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().expect("a bound port");
        let world = Shared::default();
        world.lock().now = now;
        let shared = world.clone();
        thread::spawn(move || {
            for connection in listener.incoming().flatten().take_while(|_| !shared.lock().stopped) {
                let shared = shared.clone();
                thread::spawn(move || connection::serve(connection, &shared));
            }
        });
        Self { address, world }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The variables that point Paperfloor at this stand-in, and at nothing else.
    pub fn env(&self) -> Vec<(String, String)> {
        let url = |service: &str| {
            let scheme = if service.ends_with("STREAM") { "ws" } else { "http" };
            (format!("PAPERFLOOR_{service}_URL"), format!("{scheme}://{}", self.address))
        };
        let served = ["BINANCE_FUTURES", "BINANCE_SPOT", "KRAKEN"];
        let streams = served.map(|service| format!("{service}_STREAM"));
        (served
            .into_iter()
            .chain(["BINANCE_ARCHIVE", "SHEETS", "TELEGRAM"])
            .chain(["SEC_FILES", "SEC_DATA", "ALFRED", "ARK", "DERIBIT"])
            .chain(streams.iter().map(|name| &**name)))
        .map(url)
        .chain([("PAPERFLOOR_OFFLINE".into(), "1".into())])
        .collect()
    }

    /// Adds a market, or replaces the one of the same name.
    pub fn list(&self, listed: Listed) -> &Self {
        let markets = &mut self.world.lock().markets;
        markets.retain(|other| (other.market, &other.symbol) != (listed.market, &listed.symbol));
        markets.push(listed);
        self
    }

    /// Edits every market of this symbol: its book, its forming bar, its delisting.
    pub fn change(&self, symbol: &str, edit: impl FnMut(&mut Listed)) {
        self.world
            .lock()
            .markets
            .iter_mut()
            .filter(|listed| listed.symbol == symbol)
            .for_each(edit);
    }

    pub fn now(&self) -> Time {
        self.world.lock().now
    }

    pub fn set_time(&self, now: Time) {
        self.world.lock().now = now;
    }

    pub fn advance(&self, by: Interval) {
        self.set_time(self.now() + by);
    }

    /// Troubles the next `times` requests whose path and query contain `part`.
    pub fn fail(&self, part: &str, trouble: Trouble, times: usize) {
        self.world.lock().troubles.push((part.into(), trouble, times));
    }

    pub fn heal(&self) {
        self.world.lock().troubles.clear();
    }

    /// Serves a fixed answer, such as a recorded reply, on a path of any service.
    pub fn serve(&self, path: &str, answer: Answer) {
        self.world.lock().fixed.insert(path.into(), answer);
    }

    /// The requests since this was last called, oldest first.
    pub fn take_requests(&self) -> Vec<Seen> {
        std::mem::take(&mut self.world.lock().log)
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.world.lock().stopped = true;
        // Wakes the listener, which then sees that it has been stopped.
        TcpStream::connect(self.address).ok();
    }
}
