//! Live floors: bringing a venue's prices to a floor, with no lock held while they are fetched.
//!
//! The venue's clock is the only one that dates anything. This machine's says only how old a
//! reading of it is.

mod catch_up;
mod history;
mod keeper;
mod link;
mod listing;
mod look;

use std::{cell::RefCell, collections::BTreeMap, ops::Range, sync::Arc};

use paperfloor_core::{Bar, Code, Fault, Interval, Kind, Market, Problem, Symbol, Time};
use paperfloor_feeds::{Venue, local_time};
use paperfloor_floor::{Desk, Feed, Floor, FloorState, Name};
use parking_lot::Mutex;

pub use self::keeper::Keeper;
use self::{catch_up::CatchUp, link::Link};
pub(crate) use self::{
    catch_up::{LOCKS, prepare_home},
    history::whole,
    link::confirm_clock,
    listing::{is_offered, published},
    look::Seen,
};
use crate::{Caveat, Context, Reply, Risk};

const MINUTE: Interval = Interval::MINUTE;

const UNREACHED: Problem = Code::MARKET_DATA_STALE.problem(
    "The venue's current data could not be had.",
    "Try again shortly. `market probe` shows what is wrong with the connection.",
);

pub(crate) const STALE: Caveat = Caveat {
    code: "market_data_stale",
    message: "The venue's newest data is missing. Exits stay in force, and settle once it is back.",
};

const NOT_CAUGHT_UP: Caveat = Caveat {
    code: "not_caught_up",
    message: "Reports fetch nothing, and this floor is behind. `account show` brings it up to date.",
};

/// Commands that tell of wallets, and never catch up.
const REPORTING: [&str; 2] = ["report", "trade"];
/// A floor that is kept current settles each minute soon after its close.
const CURRENT_WITHIN: Interval = Interval::MINUTE.times(2);

/// What one process remembers of its live floors, so that quick calls share their requests.
pub(crate) struct Live {
    clock: Arc<dyn Fn() -> Time + Send + Sync>,
    contacts: Mutex<BTreeMap<Name, Arc<Contact>>>,
    last_bars: Mutex<BTreeMap<(String, Market, Symbol), Bar>>,
}

impl Live {
    pub fn new(clock: Arc<dyn Fn() -> Time + Send + Sync>) -> Self {
        Self { clock, contacts: Mutex::default(), last_bars: Mutex::default() }
    }

    pub fn now(&self) -> Time {
        (self.clock)()
    }
}

impl Default for Live {
    fn default() -> Self {
        Self::new(Arc::new(local_time))
    }
}

/// How a catch-up ended.
struct Contact {
    link: Result<Link, Fault>,
    /// Why some market is behind.
    trouble: Option<Fault>,
    /// On this machine's clock: while a read may do without a catch-up of its own.
    serves: Range<Time>,
}

/// One call's dealings with the venue.
#[derive(Default)]
pub(crate) struct Dealings {
    contact: RefCell<Option<Arc<Contact>>>,
    trouble: RefCell<Option<Fault>>,
}

impl Context<'_> {
    /// The feed of the call's floor, if that is live.
    pub(crate) fn live_feed(&self) -> Result<Option<&Feed>, Fault> {
        let feed = self.floor()?.charter()?.and_then(|charter| charter.feed.as_ref());
        Ok(feed.filter(|feed| feed.venue.is_some()))
    }

    /// Brings a live floor up to its venue's time, once a call. A venue's failure is no error: the
    /// floor records it, and its wallets are stale.
    pub(crate) fn catch_up(&self) -> Result<(), Fault> {
        let stays_local = self.spec.is_none_or(|spec| spec.risk == Risk::LocalReadonly);
        if stays_local || self.dealings.contact.borrow().is_some() || self.live_feed()?.is_none() {
            return Ok(());
        }
        let live = &self.service.live;
        let recent = live.contacts.lock().get(self.floor()?.name()).cloned();
        match recent.filter(|contact| !self.call.changes && contact.serves.contains(&live.now())) {
            Some(recent) => self.dealings.begin(recent),
            None => self.catch_up_again(self.call.changes)?,
        }
        Ok(())
    }

    /// Unless `exactly`, the clock is left alone within a minute, which spares an entry.
    pub(crate) fn catch_up_again(&self, exactly: bool) -> Result<(), Fault> {
        let (live, home, control) = (&self.service.live, self.home, self.control);
        let floor: &Floor = self.floor()?;
        self.dealings.begin(CatchUp { live, home, floor, control, exactly }.run()?);
        Ok(())
    }

    /// One market of a live floor's venue, as of the call's catch-up.
    pub(crate) fn venue(&self, market: Market) -> Result<Arc<Venue>, Fault> {
        self.catch_up()?;
        let contact = self.dealings.contact.borrow().clone().ok_or(UNREACHED)?;
        contact.link.as_ref().map_err(Fault::clone)?.venue(market)
    }

    /// Makes a reply or a refusal say what it must about stale data.
    pub(crate) fn tell_staleness<T>(
        &self,
        desk: &Desk,
        result: Result<Reply<T>, Fault>,
    ) -> Result<Reply<T>, Fault> {
        if self.dealings.contact.borrow().is_none() {
            return result.map(|reply| self.tell_if_behind(desk.state(), reply));
        }
        let mut reply = result.map_err(|fault| match &*self.dealings.trouble.borrow() {
            Some(cause) if fault.code() == Code::MARKET_DATA_STALE => because(fault, cause),
            _ => fault,
        })?;
        if let Some(settled) = self.stale_since(desk.state()) {
            reply.notes.caveat(STALE, None);
            if reply.as_of.is_none() {
                reply.effective_as_of = Some(settled);
            }
        }
        Ok(reply)
    }

    fn tell_if_behind<T>(&self, state: &FloorState, mut reply: Reply<T>) -> Reply<T> {
        let reports = self.spec.is_some_and(|spec| REPORTING.contains(&spec.family()));
        if !reports || state.charter.venue().is_none() {
            return reply;
        }
        let due = self.service.live.now() - CURRENT_WITHIN;
        let mut wallets = state.traders.those(|name| self.concerns(name));
        if wallets.any(|(_, it)| state.settled(it) < due && !it.followed_markets().is_empty()) {
            reply.notes.caveat(NOT_CAUGHT_UP, None);
            reply.keep = true;
        }
        reply
    }

    fn concerns(&self, trader: &Name) -> bool {
        self.named_trader().is_none_or(|own| own == trader)
    }

    /// How far the caller's wallet, or else every wallet, is settled, where that is not up to date.
    pub(crate) fn stale_since(&self, state: &FloorState) -> Option<Time> {
        let traders = state.traders.those(|name| self.concerns(name));
        let behind = traders.filter_map(|(_, trader)| trader.lag.settled).min();
        behind.or(state.feed_lost.then_some(state.now))
    }
}

impl Dealings {
    fn begin(&self, contact: Arc<Contact>) {
        self.trouble.replace(contact.trouble.clone());
        self.contact.replace(Some(contact));
    }
}

fn because(stale: Fault, cause: &Fault) -> Fault {
    if cause.code() == Code::MARKET_DATA_STALE {
        return stale;
    }
    let told = stale.with("cause", cause.code().name).with("advice", cause.problem().hint);
    cause
        .details()
        .get("retry_after_seconds")
        .into_iter()
        .fold(told, |told, seconds| told.with("retry_after_seconds", seconds))
}

/// A failure of the network becomes the one code that a trading agent has to know.
pub(crate) fn as_stale(fault: Fault) -> Fault {
    match fault.code().kind {
        Kind::Unavailable => because(UNREACHED.into(), &fault),
        _ => fault,
    }
}
