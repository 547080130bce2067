//! `paperfloor worker`: takes chunks from the queue until it is stopped.

use std::{future::Future, thread, time::Duration};

use async_nats::jetstream::{AckKind, Message, object_store::GetErrorKind};
use futures_util::StreamExt;
use paperfloor_api::{Response, Work};
use paperfloor_core::Fault;
use paperfloor_data::Store;
use serde_json::json;
use tokio::{io::AsyncReadExt, task::JoinHandle, time};

use super::{BAD_URL, Chunk, LEASE, Queues, RUNTIME, connect, job_name, unreachable, version};
use crate::{cli::Options, view};

/// How long one request for a chunk waits. A job's prepared data is let go after one in vain.
const POLL: Duration = Duration::from_secs(2);
/// The result that asks the submitter to run the chunk itself, and so to meet its exact fault.
const DECLINED: Vec<u8> = Vec::new();

/// Data files are kept in the home, by hash, so that each travels here once.
pub fn work(options: &Options) -> Result<(), Fault> {
    let url = options.cluster.as_deref().ok_or_else(|| BAD_URL.at("cluster"))?;
    let store = Store::new(options.home()?.join("worker"));
    let context = RUNTIME.block_on(connect(url))?;
    let queues = RUNTIME.block_on(Queues::open(&context))?;
    view::print(&match options.json {
        true => Response::done("worker", json!({"version": version()})).json + "\n",
        false => format!("Waiting for work of version {}.\n", version()),
    });
    let mut worker = Worker { queues, store };
    loop {
        let Err(fault) = worker.take_jobs();
        eprintln!("{fault}");
        thread::sleep(POLL);
        if let Ok(queues) = RUNTIME.block_on(Queues::open(&context)) {
            worker.queues = queues;
        }
    }
}

struct Worker {
    queues: Queues,
    store: Store,
}

/// A chunk that this worker holds. Dropped unanswered, it goes to another.
struct Lease {
    message: Message,
    chunk: Chunk,
    renewal: JoinHandle<()>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.renewal.abort();
    }
}

impl Worker {
    fn take_jobs(&self) -> Result<std::convert::Infallible, Fault> {
        let mut next = None;
        loop {
            next = match next {
                Some(lease) => self.do_job(lease)?,
                None => self.take()?,
            };
        }
    }

    /// Prepares a job once, and does its chunks for as long as they come. Returns another job's.
    fn do_job(&self, first: Lease) -> Result<Option<Lease>, Fault> {
        let job = first.chunk.job;
        let work = RUNTIME.block_on(self.fetch(job))?;
        let mut held = Ok(Some(first));
        let prepared = work.map(|work| {
            work.perform(&self.store, &mut |run| {
                while let Ok(slot) = &mut held
                    && let Some(lease) = slot.take_if(|lease| lease.chunk.job == job)
                {
                    let result = run(lease.chunk.items.clone()).unwrap_or(DECLINED);
                    self.answer(lease, result);
                    held = self.take();
                }
            })
        });
        match (prepared, held?) {
            (None | Some(Err(_)), Some(first)) => {
                self.answer(first, DECLINED);
                Ok(None)
            }
            (_, next) => Ok(next),
        }
    }

    fn take(&self) -> Result<Option<Lease>, Fault> {
        let pulled = self.soon(async {
            let batch = self.queues.workers.batch().max_messages(1).expires(POLL).messages().await;
            batch.map_err(unreachable)?.next().await.transpose().map_err(unreachable)
        });
        let Some(message) = pulled? else { return Ok(None) };
        let Ok(chunk) = serde_json::from_slice(&message.payload) else {
            self.soon(async { message.ack_with(AckKind::Term).await.map_err(unreachable) })?;
            return Ok(None);
        };
        let (renewed, results) = (message.clone(), self.queues.results.clone());
        let renewal = RUNTIME.spawn(async move {
            loop {
                time::sleep(LEASE / 3).await;
                _ = renewed.ack_with(AckKind::Progress).await;
                // Submitters take any write here as a sign that workers live.
                _ = results.put("pulse", "1".into()).await;
            }
        });
        Ok(Some(Lease { message, chunk, renewal }))
    }

    /// Goes on beside the next chunk. The result is stored before the lease ends, so a death or a
    /// failure on the way only has the chunk done again.
    fn answer(&self, lease: Lease, result: Vec<u8>) {
        let key = format!("{}.{}", job_name(lease.chunk.job), lease.chunk.number);
        let fits = result.len() < self.queues.context.client().server_info().max_payload;
        let result = if fits { result } else { DECLINED };
        let results = self.queues.results.clone();
        RUNTIME.spawn(async move {
            let stored = time::timeout(LEASE, results.put(key, result.into())).await;
            if let Ok(Ok(_)) = stored {
                _ = lease.message.ack().await;
            }
            drop(lease);
        });
    }

    /// A job's work, with its files in the store. `None` where it is gone, or is no work of ours.
    async fn fetch(&self, job: u64) -> Result<Option<Work>, Fault> {
        let work = self.download(&job_name(job)).await?;
        let Some(work) = work.and_then(|bytes| Work::read(&bytes)) else { return Ok(None) };
        for hash in work.files() {
            // A copy that was damaged here would give wrong results, which nobody checks.
            if self.store.verify(hash).is_err() {
                let Some(bytes) = self.download(&hash.to_string()).await? else { return Ok(None) };
                if self.store.put_bytes(&bytes)? != hash {
                    return Ok(None);
                }
            }
        }
        Ok(Some(work))
    }

    async fn download(&self, name: &str) -> Result<Option<Vec<u8>>, Fault> {
        let mut object = match self.queues.objects.get(name).await {
            Err(error) if error.kind() == GetErrorKind::NotFound => return Ok(None),
            object => object.map_err(unreachable)?,
        };
        let mut bytes = Vec::new();
        // Each piece has its own time limit, since a server that goes away sends no end.
        while time::timeout(LEASE, object.read_buf(&mut bytes))
            .await
            .map_err(unreachable)?
            .map_err(unreachable)?
            > 0
        {}
        Ok(Some(bytes))
    }

    /// A request that a restarted server has forgotten is never answered.
    fn soon<T>(&self, request: impl Future<Output = Result<T, Fault>>) -> Result<T, Fault> {
        RUNTIME.block_on(async { time::timeout(LEASE, request).await.map_err(unreachable)? })
    }
}
