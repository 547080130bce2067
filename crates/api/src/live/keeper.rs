//! Keeping a home's live floors current while nobody calls them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use paperfloor_core::{Fault, Interval, Market, Symbol, Time};
use paperfloor_feeds::Watcher;
use paperfloor_floor::{Floor, Name, Trader};
use parking_lot::Mutex;

use super::CatchUp;
use crate::{Control, Service};

/// Catches each live floor up whenever its venue's stream shows that a minute has closed, and by
/// a timer while the stream is down or silent. It stops when it is dropped.
pub struct Keeper {
    control: Control,
}

impl Keeper {
    /// `report` is told when a floor's data goes stale, with the cause, and when it is back or the
    /// floor is gone.
    pub fn start(
        service: Arc<Service>,
        report: impl Fn(&Name, Option<&Fault>) + Send + Sync + 'static,
    ) -> Self {
        let control = Control::default();
        let stale = Arc::new(StaleFloors { names: Mutex::default(), report: Box::new(report) });
        let keeper = Self { control: control.clone() };
        thread::spawn(move || {
            let mut threads: BTreeMap<Name, JoinHandle<()>> = BTreeMap::new();
            while !control.is_cancelled() {
                threads.retain(|_, thread| !thread.is_finished());
                let names = service.home().and_then(|home| home.live_floor_names());
                if let Ok(names) = &names {
                    stale.forget_all_but(names);
                }
                for name in names.unwrap_or_default() {
                    let (service, control, stale) =
                        (service.clone(), control.clone(), stale.clone());
                    threads.entry(name.clone()).or_insert_with(|| {
                        thread::spawn(move || {
                            let failed = keep(&service, &name, &control, &stale).err();
                            if let Some(fault) = failed.filter(|_| !control.is_cancelled()) {
                                stale.note(&name, Some(&fault));
                                thread::sleep(timeout(&service) * 6);
                            }
                        })
                    });
                }
                thread::sleep(timeout(&service) / 5);
            }
        });
        keeper
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.control.cancel();
    }
}

type Report = dyn Fn(&Name, Option<&Fault>) + Send + Sync;

/// It outlives each floor's thread, which a failure ends.
struct StaleFloors {
    names: Mutex<BTreeSet<Name>>,
    report: Box<Report>,
}

impl StaleFloors {
    fn has(&self, name: &Name) -> bool {
        self.names.lock().contains(name)
    }

    fn note(&self, name: &Name, trouble: Option<&Fault>) {
        let mut names = self.names.lock();
        let is_news =
            if trouble.is_some() { names.insert(name.clone()) } else { names.remove(name) };
        if is_news {
            (self.report)(name, trouble);
        }
    }

    fn forget_all_but(&self, live: &[Name]) {
        let mut names = self.names.lock();
        names.extract_if(.., |it| !live.contains(it)).for_each(|it| (self.report)(&it, None));
    }
}

/// Every pause is a fraction or a multiple of the network's timeout, ten seconds by default.
fn timeout(service: &Service) -> Duration {
    let guard = service.home().and_then(|home| home.guard());
    guard.map_or(Duration::from_secs(10), |guard| guard.settings().timeout)
}

fn keep(
    service: &Service,
    name: &Name,
    control: &Control,
    stale: &StaleFloors,
) -> Result<(), Fault> {
    let floor = service.home()?.floor(Some(name))?;
    // Retired from the first, it is left by a removal that was cut short, and that is a failure.
    standing(&floor)?;
    follow(service, &floor, control, stale)
        .or_else(|fault| if floor.is_retired() { Ok(()) } else { Err(fault) })
}

fn follow(
    service: &Service,
    floor: &Floor,
    control: &Control,
    stale: &StaleFloors,
) -> Result<(), Fault> {
    let (home, timeout) = (service.home()?, timeout(service));
    let guard = home.guard()?;
    let Some(venue) = floor.charter()?.and_then(|charter| charter.venue()) else { return Ok(()) };
    let (alarm, alarms) = mpsc::channel();
    let (mut watched, mut watchers) = (BTreeMap::new(), Vec::new());
    let (mut last_try, mut has_tried) = (Instant::now(), false);
    while !control.is_cancelled() {
        let (followed, current, clock) = standing(floor)?;
        if followed != watched {
            watchers.clear();
            for (&market, symbols) in &followed {
                let (symbols, alarm) = (symbols.iter().cloned().collect(), alarm.clone());
                watchers.push(Watcher::start(guard, venue, market, symbols, move |_| {
                    _ = alarm.send(())
                }));
            }
            watched = followed;
        }
        let rang = alarms.recv_timeout(timeout / 5).is_ok();
        alarms.try_iter().for_each(drop);
        let overdue = last_try.elapsed() > if current { timeout * 7 } else { timeout };
        // An idle floor's clock must still pass midnight, or its daily report would never fall due.
        let new_day = clock.floor(Interval::DAY) < service.live.now().floor(Interval::DAY);
        let due = match watched.is_empty() {
            true => (new_day || stale.has(floor.name())) && (overdue || !has_tried),
            false => rang || overdue,
        };
        if due {
            let live = &service.live;
            let contact = CatchUp { live, home, floor, control, exactly: false }.run()?;
            (last_try, has_tried) = (Instant::now(), true);
            stale.note(floor.name(), contact.trouble.as_ref());
        }
    }
    Ok(())
}

type Followed = BTreeMap<Market, BTreeSet<Symbol>>;

/// The symbols that wallets follow, whether every wallet is current, and the floor's clock.
fn standing(floor: &Floor) -> Result<(Followed, bool, Time), Fault> {
    floor.gateway().peek(|state, _| {
        let mut followed = Followed::new();
        for id in state.traders.values().flat_map(Trader::followed_markets) {
            let instrument = state.markets.instrument(id);
            followed.entry(instrument.market).or_default().insert(instrument.symbol.clone());
        }
        Ok((followed, state.traders.values().all(|trader| state.is_current(trader)), state.now))
    })
}
