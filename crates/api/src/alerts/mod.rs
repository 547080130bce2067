//! Alerts: their words, where they go, and getting each there once.

mod delivery;
mod text;

use std::{collections::BTreeMap, path::PathBuf};

use paperfloor_core::{Fault, Time};
use paperfloor_feeds::Outlet;
use paperfloor_floor::{FloorState, Home, wall_clock};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use delivery::deliver_alerts;
pub use text::Alert;

use self::delivery::Sent;
use crate::{envelope::dated, private_file};

/// An outlet, and what it has been sent. It holds a secret, so it lives in a private file.
#[derive(Serialize, Deserialize)]
struct Subscription {
    outlet: Outlet,
    floors: BTreeMap<String, Sent>,
    delivered: u64,
    last_error: Option<String>,
}

/// By the outlet's name.
type Subscriptions = BTreeMap<String, Subscription>;

#[derive(Serialize, JsonSchema)]
pub struct OutletState {
    /// `telegram` or `webhook`.
    pub outlet: String,
    delivered: u64,
    /// The code of the last try, if that failed. The alert waits, and is tried again.
    pub last_error: Option<String>,
}

fn file(home: &Home) -> PathBuf {
    home.folder().join("alerts").join("outlets.json")
}

fn lock_file(home: &Home) -> PathBuf {
    file(home).with_file_name("lock")
}

fn subscriptions(home: &Home) -> Result<Subscriptions, Fault> {
    Ok(private_file::read(&file(home))?.unwrap_or_default())
}

pub fn outlet_states(home: &Home) -> Result<Vec<OutletState>, Fault> {
    let state = |(outlet, Subscription { delivered, last_error, .. })| OutletState {
        outlet,
        delivered,
        last_error,
    };
    Ok(subscriptions(home)?.into_iter().map(state).collect())
}

fn change(
    home: &Home,
    edit: impl FnOnce(&mut Subscriptions) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let lock = private_file::open_to_append(&lock_file(home))?;
    lock.lock().map_err(private_file::failed(&lock_file(home)))?;
    let mut all = subscriptions(home)?;
    edit(&mut all)?;
    private_file::write(&file(home), &all)
}

/// A first outlet of its kind hears only of what happens from now on. One that replaces another
/// takes over the alerts that were waiting.
pub fn subscribe(home: &Home, outlets: Vec<Outlet>) -> Result<(), Fault> {
    change(home, |all| {
        for outlet in outlets {
            let (floors, delivered) = match all.remove(outlet.name()) {
                Some(before) => (before.floors, before.delivered),
                None => (Sent::everything(home)?, 0),
            };
            let name = outlet.name().into();
            all.insert(name, Subscription { outlet, floors, delivered, last_error: None });
        }
        Ok(())
    })
}

/// A later floor of the same name numbers its notices anew.
pub fn forget_removed_floors(home: &Home) -> Result<(), Fault> {
    let forget = |all: &mut Subscriptions| {
        let floors = home.floor_names()?;
        let is_there = |name: &String| floors.iter().any(|floor| floor.as_str() == name);
        all.values_mut().for_each(|it| it.floors.retain(|name, _| is_there(name)));
        Ok(())
    };
    if file(home).exists() { change(home, forget) } else { Ok(()) }
}

pub fn unsubscribe(home: &Home) -> Result<(), Fault> {
    change(home, |all| {
        all.clear();
        Ok(())
    })
}

/// A floor's clock stands still while its loop has nothing to trade.
pub fn latest_time(state: &FloorState) -> Time {
    state.signal_loop.last.iter().fold(state.now, |now, cycle| now.max(cycle.time))
}

/// The time of which a report tells: this machine's, until a context floor has had a context.
pub fn report_time(state: &FloorState) -> Time {
    dated(latest_time(state)).unwrap_or_else(wall_clock)
}
