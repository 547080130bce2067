//! Learns each trader's usual calls, and reports departures from them.
//!
//! It is shown calls and gives back findings. It holds nothing with which it could act.

mod autoencoder;
mod call;
mod finding;
mod habits;
mod lockstep;
mod pace;
mod size;
mod usual;

use std::collections::BTreeMap;

use paperfloor_core::Lazy;
use serde::{Deserialize, Serialize};

pub use self::{
    call::{Call, CallKind, Entry, Verdict},
    finding::{AlertType, Evidence, Finding, Severity},
};
use self::{finding::Sign, habits::Habits, lockstep::Lockstep, pace::Pace, size::Size};

/// The longer of the two spans over which calls are counted, in bars.
const PERIOD: i64 = 60;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Monitor {
    watches: BTreeMap<String, Lazy<Watch>>,
    lockstep: Lazy<Lockstep>,
}

/// All that is remembered of one trader. Its size has a bound.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Watch {
    calls: u64,
    pace: Pace,
    size: Size,
    habits: Habits,
    /// What was reported within the last period, with its bar.
    told: Vec<(AlertType, Severity, i64)>,
}

/// How much the monitor has learned of one trader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Learned {
    pub calls: u64,
    /// Whether it has seen enough calls to judge their pattern.
    pub pattern: bool,
    /// The bar in which the autoencoder was last trained.
    pub trained_in: Option<i64>,
}

impl Monitor {
    /// A trader's calls must come in the order of their bars.
    pub fn observe(&mut self, trader: &str, call: &Call) -> Vec<Finding> {
        let watch = match self.watches.get_mut(trader) {
            Some(watch) => watch,
            None => self.watches.entry(trader.into()).or_default(),
        };
        let watch = watch.get_mut();
        watch.calls += 1;
        if call.verdict == Verdict::Blameless {
            return Vec::new();
        }
        let mut signs = Vec::new();
        watch.pace.observe(call.bar, &mut signs);
        watch.habits.observe(call, &mut signs);
        if call.automatic {
            // The floor itself bounds how often a bot acts, so its pace alone is no emergency.
            signs.iter_mut().for_each(|sign| sign.severity = sign.severity.min(Severity::Medium));
        }
        signs.extend(call.entry.and_then(|entry| watch.size.observe(call.bar, &entry)));
        signs.retain(|sign| watch.is_news(sign, call.bar));
        let mut findings: Vec<_> = signs.into_iter().map(|sign| sign.of(trader)).collect();
        if let Some(entry) = call.entry.filter(|_| !call.automatic) {
            let turn = watch.pace.active_bars;
            findings.extend(self.lockstep.get_mut().observe(trader, (call.bar, turn), &entry));
        }
        findings
    }

    /// For a trader who has been resumed: what it was stopped for no longer counts against it,
    /// and a repeat is reported afresh.
    pub fn start_afresh(&mut self, trader: &str) {
        if let Some(watch) = self.watches.get_mut(trader).map(Lazy::get_mut) {
            watch.told.clear();
            watch.pace.forget_the_present();
            watch.habits.forget_the_present();
        }
    }

    pub fn learned(&self, trader: &str) -> Learned {
        self.watches.get(trader).map(Lazy::get).map_or_else(Learned::default, |watch| Learned {
            calls: watch.calls,
            pattern: watch.habits.is_learned(),
            trained_in: watch.habits.trained_in,
        })
    }
}

impl Watch {
    /// Within a period, a type of alert is repeated only if it has become graver.
    fn is_news(&mut self, sign: &Sign, bar: i64) -> bool {
        self.told.retain(|&(.., told_in)| bar - told_in < PERIOD);
        let news = self.told.iter().all(|it| it.0 != sign.alert_type || it.1 < sign.severity);
        self.told.extend(news.then_some((sign.alert_type, sign.severity, bar)));
        news
    }
}
