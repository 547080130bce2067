//! Sweeps and arenas on NATS JetStream, which owns the queue, the leases and redelivery.
//!
//! A job's work and data are objects, each chunk is a message, and each chunk's result is a key.
//! A chunk depends on nothing but its job, so doing one twice is harmless.

mod submit;
mod worker;

use std::{fmt::Display, ops::Range, sync::LazyLock, time::Duration};

use async_nats::{
    ConnectOptions, ServerAddr,
    jetstream::{
        self,
        consumer::{PullConsumer, pull},
        kv, object_store, stream,
    },
};
use paperfloor_core::{Code, Fault, Kind, Problem, RULES_VERSION};
use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
pub use submit::Submitter;
use tokio::runtime::{Builder, Runtime};
pub use worker::work;

/// A chunk goes to another worker this long after its own fell silent.
const LEASE: Duration = Duration::from_secs(6);
const MOST_DELIVERIES: i64 = 5;
const RESULTS: &str = "paperfloor-results";
const DAY: Duration = Duration::from_secs(24 * 3600);

const UNAVAILABLE: Code = Code::new("cluster_unavailable", Kind::Unavailable).retryable();
const UNREACHABLE: Problem = UNAVAILABLE.problem(
    "The cluster's NATS server could not be used, and nothing was kept.",
    "Check `--cluster`, and that the server runs with JetStream on; or leave it out to work here.",
);
const BAD_URL: Problem = Code::USAGE.problem(
    "This is not the address of a NATS server.",
    "Give `--cluster` nats://HOST:PORT, or tls://HOST:PORT. A login goes before the host.",
);

fn unreachable(error: impl Display) -> Fault {
    UNREACHABLE.with("cause", error.to_string())
}

#[derive(Serialize, Deserialize)]
struct Chunk {
    job: u64,
    number: usize,
    items: Range<usize>,
}

/// Only a worker of the submitter's own version gives the submitter's results.
fn version() -> String {
    format!("{}-rules{RULES_VERSION}", env!("CARGO_PKG_VERSION").replace('.', "_"))
}

/// The name of a job's object, and the stem of its subject and of its results' keys.
fn job_name(job: u64) -> String {
    format!("{}.{job:016x}", version())
}

fn subject(job_name: &str) -> String {
    format!("paperfloor.work.{job_name}")
}

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.expect("the system gives a thread")
});

/// The client reconnects by itself for as long as it lives.
async fn connect(url: &str) -> Result<jetstream::Context, Fault> {
    let address: ServerAddr = url.trim().parse().map_err(|_| BAD_URL.at("cluster"))?;
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let options = match (address.username().map(decoded), address.password().map(decoded)) {
        (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user, password),
        (Some(token), None) => ConnectOptions::with_token(token),
        (None, _) => ConnectOptions::new(),
    };
    let client = options.name("paperfloor").connect(address).await;
    client.map(jetstream::new).map_err(|error| unreachable(error.kind()))
}

#[derive(Clone)]
struct Queues {
    context: jetstream::Context,
    work: stream::Stream,
    workers: PullConsumer,
    objects: object_store::ObjectStore,
    results: kv::Store,
}

impl Queues {
    /// Makes whatever is missing, as after a server that came back empty. What an operator has made
    /// already, with more replicas perhaps, is used as it is.
    async fn open(context: &jetstream::Context) -> Result<Self, Fault> {
        let work = stream::Config {
            name: "PAPERFLOOR_WORK".into(),
            subjects: vec![subject(">")],
            retention: stream::RetentionPolicy::WorkQueue,
            max_age: DAY,
            ..Default::default()
        };
        let work = context.get_or_create_stream(work).await.map_err(unreachable)?;
        let workers = pull::Config {
            durable_name: Some(version()),
            filter_subject: subject(&format!("{}.*", version())),
            ack_wait: LEASE,
            max_deliver: MOST_DELIVERIES,
            max_ack_pending: 10_000,
            max_waiting: 10_000,
            ..Default::default()
        };
        let workers =
            work.get_or_create_consumer(&version(), workers).await.map_err(unreachable)?;
        let bucket = "paperfloor-data".to_owned();
        let objects = match context.get_object_store(&bucket).await {
            Ok(objects) => objects,
            Err(_) => {
                let config =
                    object_store::Config { bucket, max_age: 7 * DAY, ..Default::default() };
                context.create_object_store(config).await.map_err(unreachable)?
            }
        };
        // The client's own way to make a bucket cannot read a 2.9 server's account.
        let results = stream::Config {
            name: format!("KV_{RESULTS}"),
            subjects: vec![format!("$KV.{RESULTS}.>")],
            max_messages_per_subject: 1,
            max_age: DAY,
            ..Default::default()
        };
        context.get_or_create_stream(results).await.map_err(unreachable)?;
        let results = context.get_key_value(RESULTS).await.map_err(unreachable)?;
        Ok(Self { context: context.clone(), work, workers, objects, results })
    }
}
