//! Hands a job's chunks to the queue, and gathers their results.

use std::{
    collections::BTreeMap,
    thread,
    time::{Duration, Instant},
};

use async_nats::jetstream;
use futures_util::{StreamExt, TryStreamExt, stream};
use paperfloor_api::{Cluster, Control, Job};
use paperfloor_core::{Fault, Problem};
use parking_lot::Mutex;
use tokio::{sync::OnceCell, task::JoinSet, time};

use super::{Chunk, Queues, RUNTIME, UNAVAILABLE, connect, job_name, subject, unreachable};

/// After this long with no result, the queue is checked for chunks that it has lost.
const QUIET: Duration = Duration::from_secs(2);
/// How long a server or every worker may be away.
const PATIENCE: Duration = Duration::from_secs(30);
/// Less, for a server that has never answered: its address is more likely wrong.
const FIRST_PATIENCE: Duration = Duration::from_secs(3);
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
const PUBLISHED_AT_ONCE: usize = 256;

const NO_WORKERS: Problem = UNAVAILABLE.problem(
    "No worker of this version has taken the work, and nothing was kept.",
    "Start `paperfloor worker --cluster URL` somewhere, or leave `--cluster` out to work here.",
);

/// Connects when the first job comes.
pub struct Submitter {
    url: String,
    connection: OnceCell<jetstream::Context>,
    /// As they were last opened.
    queues: Mutex<Option<Queues>>,
    /// Finished jobs that are being cleared away, which no reply need wait for.
    clearing: Mutex<JoinSet<()>>,
}

impl Submitter {
    pub fn new(url: &str) -> Self {
        let (queues, clearing) = Default::default();
        Self { url: url.into(), connection: OnceCell::new(), queues, clearing }
    }

    async fn open(&self) -> Result<Queues, Fault> {
        let context = self.connection.get_or_try_init(|| connect(&self.url)).await?;
        let queues = Queues::open(context).await?;
        *self.queues.lock() = Some(queues.clone());
        Ok(queues)
    }

    /// Waits for a server that is away. A chunk that a failed try had sent is only done twice.
    async fn send<'a>(&self, job: &'a Job<'a>, control: &Control) -> Result<Sent<'a>, Fault> {
        let (id, began) = (getrandom::u64().map_err(unreachable)?, Instant::now());
        let mut known = self.queues.lock().clone();
        loop {
            let tried = async {
                let queues = match known.take() {
                    Some(queues) => queues,
                    None => self.open().await?,
                };
                let (name, results) = (job_name(id), BTreeMap::new());
                let sent = Sent { job, id, name, queues, results, writes_seen: None };
                sent.publish().await.map(|()| sent)
            };
            let tried: Result<_, Fault> = tried.await;
            let patience = if self.queues.lock().is_some() { PATIENCE } else { FIRST_PATIENCE };
            match tried {
                Err(fault) if fault.code() == UNAVAILABLE && began.elapsed() < patience => {
                    control.check()?;
                    time::sleep(BETWEEN_TRIES).await;
                }
                done => return done,
            }
        }
    }
}

impl Cluster for Submitter {
    fn spread(&self, job: &Job, control: &Control) -> Result<Vec<Vec<u8>>, Fault> {
        RUNTIME.block_on(async {
            let mut sent = self.send(job, control).await?;
            let gathered = sent.gather(control).await;
            let withdrawal = withdraw(sent.queues, sent.name);
            if let Err(fault) = gathered {
                withdrawal.await;
                return Err(fault);
            }
            let mut clearing = self.clearing.lock();
            while clearing.try_join_next().is_some() {}
            clearing.spawn(withdrawal);
            Ok(sent.results.into_values().collect())
        })
    }
}

impl Drop for Submitter {
    fn drop(&mut self) {
        let clearing = std::mem::take(self.clearing.get_mut());
        if !clearing.is_empty() {
            // On a thread of its own, since this one may belong to another runtime.
            _ = thread::spawn(|| RUNTIME.block_on(clearing.join_all())).join();
        }
    }
}

struct Sent<'a> {
    job: &'a Job<'a>,
    id: u64,
    name: String,
    queues: Queues,
    results: BTreeMap<usize, Vec<u8>>,
    /// To the results, by any worker for any job.
    writes_seen: Option<u64>,
}

impl Sent<'_> {
    async fn gather(&mut self, control: &Control) -> Result<(), Fault> {
        let mut last_life = Instant::now();
        loop {
            let before = self.results.len();
            let listened = self.listen(control).await;
            control.check()?;
            if self.results.len() == self.job.chunks.len() {
                return Ok(());
            }
            let mended = listened.and(self.mend().await);
            if self.results.len() > before || mended == Ok(true) {
                last_life = Instant::now();
            } else if last_life.elapsed() > PATIENCE {
                return Err(mended.err().unwrap_or_else(|| NO_WORKERS.at("cluster")));
            } else if mended.is_err() {
                time::sleep(QUIET).await;
            }
        }
    }

    /// Takes in results until all have come, or none has for a while.
    async fn listen(&mut self, control: &Control) -> Result<(), Fault> {
        let keys = format!("{}.*", self.name);
        let mut arrivals =
            self.queues.results.watch_with_history(keys).await.map_err(unreachable)?;
        let chunks = &self.job.chunks;
        let total = chunks.last().map_or(0, |last| last.end);
        let mut done: usize = self.results.keys().map(|&number| chunks[number].len()).sum();
        while self.results.len() < chunks.len() && !control.is_cancelled() {
            let Ok(Some(entry)) = time::timeout(QUIET, arrivals.next()).await else { break };
            let entry = entry.map_err(unreachable)?;
            let number = entry.key.rsplit('.').next().and_then(|number| number.parse().ok());
            if let Some(number) = number.filter(|&number| number < chunks.len())
                && self.results.insert(number, entry.value.into()).is_none()
            {
                done += chunks[number].len();
                control.progress(done as u64, total as u64);
            }
        }
        Ok(())
    }

    /// JetStream can lose acknowledged writes in a crash, so an empty queue is given again what has
    /// no result. Says whether any worker is busy.
    async fn mend(&mut self) -> Result<bool, Fault> {
        self.queues = Queues::open(&self.queues.context).await?;
        let queue = self.queues.workers.cached_info();
        if queue.num_pending == 0 && queue.num_ack_pending == 0 {
            self.publish().await?;
        }
        // The queue cannot tell: a dead worker's chunk looks held until a live one takes it over.
        let writes = self.queues.results.stream.cached_info().state.last_sequence;
        Ok(self.writes_seen.replace(writes).is_some_and(|seen| seen != writes))
    }

    async fn publish(&self) -> Result<(), Fault> {
        let Queues { context, objects, .. } = &self.queues;
        for &hash in &self.job.files {
            let name = hash.to_string();
            if objects.info(&name).await.is_err() {
                let file = self.job.store.bytes(hash)?;
                objects.put(name.as_str(), &mut &file[..]).await.map_err(unreachable)?;
            }
        }
        objects.put(self.name.as_str(), &mut &self.job.work[..]).await.map_err(unreachable)?;
        let chunks = self.job.chunks.iter().cloned().enumerate();
        let wanted = chunks.filter(|(number, _)| !self.results.contains_key(number));
        let publications = wanted.map(|(number, items)| async move {
            let chunk = serde_json::to_vec(&Chunk { job: self.id, number, items });
            let chunk = chunk.expect("a chunk is plain data").into();
            context.publish(subject(&self.name), chunk).await?.await.map(drop)
        });
        let published = stream::iter(publications).buffered(PUBLISHED_AT_ONCE);
        published.try_collect().await.map_err(unreachable)
    }
}

/// Whatever a failure here leaves behind expires.
async fn withdraw(Queues { work, objects, results, .. }: Queues, job_name: String) {
    let keys = format!("{}{job_name}.*", results.prefix);
    _ = tokio::join!(
        async { work.purge().filter(subject(&job_name)).await },
        async { results.stream.purge().filter(keys).await },
        objects.delete(&job_name),
    );
}
