//! What keeps a server well for months: limits, logs, metrics, health and an orderly end.

mod lane;
mod limits;
mod log;
mod metrics;
mod routes;
mod visit;

use std::{collections::HashMap, num::NonZeroU32, sync::Arc, time::Duration};

use clap::{Arg, ArgMatches, builder::PossibleValuesParser, value_parser};
use paperfloor_api::Name;
use paperfloor_core::Fault;
use parking_lot::Mutex;
use tokio::{sync::watch, task::JoinHandle, time::timeout};
use tracing::level_filters::LevelFilter;

pub(super) use self::routes::{count, routes};
pub use self::visit::Visit;
use self::{lane::Lane, limits::Limits, log::Log, metrics::Metrics};

/// How long calls may take to finish once the server is told to stop, and again once cancelled.
pub const GRACE: Duration = Duration::from_secs(3);
/// Threads for calls. One token can hold only a small share of them.
pub const MOST_THREADS: usize = 16 * limits::RUNNING_A_TOKEN;

pub struct Operations {
    limits: Limits,
    lanes: Mutex<HashMap<Name, Arc<Lane>>>,
    metrics: Metrics,
    log: Log,
    cancelling: watch::Sender<bool>,
}

impl Operations {
    pub fn args() -> [Arg; 3] {
        let option = |name, variable, value, default, help| {
            let flag = Arg::new(name).long(name).env(variable);
            flag.value_name(value).default_value(default).help(help)
        };
        let (rate, work) = (
            "The most calls a second from one token",
            "The most backtests, sweeps and audits at once; one token gets a quarter",
        );
        [
            option("log", "PAPERFLOOR_LOG", "LEVEL", "info", "`debug` logs every call")
                .value_parser(PossibleValuesParser::new(["off", "error", "warn", "info", "debug"])),
            option("rate-limit", "PAPERFLOOR_RATE_LIMIT", "CALLS", "100000", rate)
                .value_parser(value_parser!(u32).range(1..=1_000_000_000)),
            option("work-limit", "PAPERFLOOR_WORK_LIMIT", "CALLS", "8", work)
                .value_parser(value_parser!(u32).range(1..=1024)),
        ]
    }

    pub fn start(matches: &ArgMatches) -> Self {
        let number = |name| *matches.get_one::<u32>(name).expect("it has a default");
        let rate = NonZeroU32::new(number("rate-limit")).expect("its range starts at 1");
        let level: &String = matches.get_one("log").expect("it has a default");
        Self {
            limits: Limits::new(rate, number("work-limit") as usize),
            lanes: Mutex::default(),
            metrics: Metrics::new(),
            log: Log::start(level.parse().unwrap_or(LevelFilter::INFO)),
            cancelling: watch::Sender::new(false),
        }
    }

    /// Tells of a live floor whose data has gone stale, or is so no longer.
    pub fn report_feed(&self, floor: &Name, trouble: Option<&Fault>) {
        self.metrics.stale.inc_by(if trouble.is_some() { 1 } else { -1 });
        match trouble.map(|fault| fault.code().name) {
            Some(code) => tracing::warn!(%floor, code, "floor is stale"),
            None => tracing::info!(%floor, "floor is no longer stale"),
        }
    }

    /// Waits for a server that takes no new calls. Those that outlast their grace are cancelled
    /// but still answered, so that no caller is left to guess.
    pub async fn drain<T>(&self, mut serving: JoinHandle<T>) {
        tracing::info!(calls = self.metrics.running.get(), "stopping");
        if timeout(GRACE, &mut serving).await.is_err() {
            self.cancelling.send_replace(true);
            _ = timeout(GRACE, serving).await;
        }
    }

    pub fn finish(&self) {
        tracing::info!(unfinished = self.metrics.running.get(), "stopped");
        self.log.flush();
    }
}
