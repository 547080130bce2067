//! What Prometheus reads. A label is a word from a fixed list, never a name or an id, so the
//! number of series is bounded and a scrape tells nothing of any one trader.

use std::{
    fs,
    time::{Duration, UNIX_EPOCH},
};

use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
        info::Info,
    },
    registry::Registry,
};

type Labels<const COUNT: usize> = [(&'static str, &'static str); COUNT];

pub struct Metrics {
    registry: Registry,
    calls: Family<Labels<3>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    responses: Family<[(&'static str, u16); 1], Counter>,
    pub running: Gauge,
    pub waiting: Gauge,
    pub stale: Gauge,
    memory: Gauge,
}

/// One of a gauge's count, until it is dropped.
pub struct Counted(Gauge);

impl Counted {
    pub fn new(gauge: &Gauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

impl Metrics {
    pub fn new() -> Self {
        // From 250 microseconds to about a minute.
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.00025, 4.0, 10));
        let mut metrics = Self {
            registry: Registry::default(),
            calls: Family::default(),
            durations: Family::new_with_constructor(histogram),
            responses: Family::default(),
            running: Gauge::default(),
            waiting: Gauge::default(),
            stale: Gauge::default(),
            memory: Gauge::default(),
        };
        let started: Gauge = Gauge::default();
        started.set(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64);
        let process = metrics.registry.sub_registry_with_prefix("process");
        process.register("start_time_seconds", "When the server started", started);
        if resident_bytes().is_some() {
            process.register("resident_memory_bytes", "Memory in use", metrics.memory.clone());
        }
        let own = metrics.registry.sub_registry_with_prefix("paperfloor");
        own.register("build", "The version", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        own.register("calls", "Calls that have ended", metrics.calls.clone());
        own.register("call_seconds", "A call's time, with any wait", metrics.durations.clone());
        own.register("http_responses", "Responses on any route", metrics.responses.clone());
        own.register("calls_running", "Calls under way", metrics.running.clone());
        own.register("calls_waiting", "Calls that wait for a limit", metrics.waiting.clone());
        own.register("stale_floors", "Live floors whose data is stale", metrics.stale.clone());
        metrics
    }

    pub fn count_call(&self, command: &'static str, by: Labels<2>, took: Duration) {
        self.calls.get_or_create(&[("command", command), by[0], by[1]]).inc();
        self.durations.get_or_create(&[("command", command)]).observe(took.as_secs_f64());
    }

    pub fn count_response(&self, status: u16) {
        self.responses.get_or_create(&[("status", status)]).inc();
    }

    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        self.memory.set(resident_bytes().unwrap_or_default());
        let mut text = String::new();
        encode(&mut text, &self.registry).expect("a string takes any text");
        text
    }
}

/// Only Linux says.
fn resident_bytes() -> Option<i64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.split_once("VmRSS:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<i64>().ok()? * 1024)
}
