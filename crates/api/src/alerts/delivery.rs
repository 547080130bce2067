//! Sending what each outlet has not had yet.

use std::collections::BTreeMap;

use paperfloor_core::{Fault, Interval, Time};
use paperfloor_floor::{ClockKind, FloorState, Home, Name, notices_after};
use paperfloor_journal::Reader;
use serde::{Deserialize, Serialize};

use super::{Alert, Subscriptions, file, latest_time, lock_file, subscriptions};
use crate::{commands::signal_loop::Heartbeat, private_file};

/// For each outlet and pass, so that a burst of alerts holds up no cycle for long.
const MOST_AT_ONCE: usize = 20;
const MOST_MISSED_DAYS: i64 = 7;

/// How far an outlet has been told of one floor.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Sent {
    notice: u64,
    /// The first day whose report is still to come.
    day: Option<Time>,
    /// The heartbeat after which the loop was last reported silent.
    silence: Option<Time>,
}

impl Sent {
    /// As if all that has happened so far had been sent.
    pub fn everything(home: &Home) -> Result<BTreeMap<String, Self>, Fault> {
        let of = |name: Name| {
            home.floor(Some(&name))?.gateway().peek(|state, _| {
                let sent = Self { notice: state.notices, day: Some(today(state)), silence: None };
                Ok((name.to_string(), sent))
            })
        };
        // A floor that cannot be opened must not keep the others from having alerts.
        Ok(home.floor_names()?.into_iter().flat_map(of).collect())
    }

    /// The next alert that is due, if any. It counts as sent in `self`.
    fn next(
        &mut self,
        floor: &Name,
        state: &FloorState,
        reader: &Reader,
    ) -> Result<Option<Alert>, Fault> {
        // A journal that was put back from a backup numbers its notices anew.
        self.notice = self.notice.clamp(state.inherited_notices.unwrap_or(0), state.notices);
        if let Some(notice) = notices_after(self.notice, 1, reader)?.pop() {
            self.notice = notice.number;
            return Ok(Some(Alert::of_notice(floor, &notice)));
        }
        let log = &state.signal_loop;
        let silent = Heartbeat::is_missed(log);
        if let Some(last) = log.heartbeat.filter(|_| silent && self.silence != log.heartbeat) {
            self.silence = Some(last);
            let text = format!("the loop has been silent since {last}.");
            return Ok(Some(Alert::new(floor, ("heartbeat_stale", last), last, &text)));
        }
        // A replay floor's days pass by the hundred.
        if state.charter.clock == ClockKind::Replay {
            return Ok(None);
        }
        let today = today(state);
        let first = self.day.unwrap_or(state.charter.start.floor(Interval::DAY));
        let day = self.day.insert(first.max(today - Interval::DAY.times(MOST_MISSED_DAYS)));
        while *day < today {
            let (alert, eventful) = Alert::of_day(floor, state, *day, reader)?;
            *day = *day + Interval::DAY;
            if eventful {
                return Ok(Some(alert));
            }
        }
        Ok(None)
    }
}

/// A day is over only once every wallet is settled to its end.
fn today(state: &FloorState) -> Time {
    let behind = state.traders.values().filter_map(|trader| trader.lag.settled);
    behind.fold(latest_time(state), Time::min).floor(Interval::DAY)
}

/// Sends the alerts that are due on all floors. One process does so at a time, and each alert is
/// noted as sent once its outlet has accepted it. An alert that failed stays first in line.
pub fn deliver_alerts(home: &Home) -> Result<(), Fault> {
    if !file(home).exists() {
        return Ok(());
    }
    let Some(_lock) = private_file::try_lock(&lock_file(home))? else { return Ok(()) };
    let mut all = subscriptions(home)?;
    let outlets: Vec<_> = all.keys().cloned().collect();
    let results: Vec<_> = outlets.iter().map(|outlet| deliver_to(outlet, &mut all, home)).collect();
    results.into_iter().collect()
}

fn deliver_to(outlet: &str, all: &mut Subscriptions, home: &Home) -> Result<(), Fault> {
    let mut allowance = 0..MOST_AT_ONCE;
    let floors = home.floor_names()?;
    for floor in floors.iter().flat_map(|name| home.floor(Some(name))) {
        while !allowance.is_empty() {
            let subscription = all.get_mut(outlet).expect("it is one of the keys");
            let name = floor.name();
            let before = subscription.floors.get(name.as_str()).copied().unwrap_or_default();
            let mut sent = before;
            let due = floor.gateway().peek(|state, reader| sent.next(name, state, reader));
            let Ok(due) = due else { break };
            let Some(alert) = due else {
                // Or else every pass would look through the same idle days again.
                if sent != before {
                    subscription.floors.insert(name.to_string(), sent);
                    private_file::write(&file(home), all)?;
                }
                break;
            };
            let fields = serde_json::to_value(&alert).expect("plain data");
            let result = subscription.outlet.send(home.guard()?, &alert.text, fields);
            subscription.last_error = result.as_ref().err().map(|fault| fault.code().name.into());
            if result.is_ok() {
                subscription.floors.insert(name.to_string(), sent);
                subscription.delivered += 1;
            }
            private_file::write(&file(home), all)?;
            result?;
            allowance.next();
        }
    }
    Ok(())
}
