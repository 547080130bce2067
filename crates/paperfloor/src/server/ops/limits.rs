//! Each token's share of the server. Past its share a call waits its turn; past its rate, or with
//! its queue full, it is refused.

use std::{collections::HashMap, num::NonZeroU32, sync::Arc};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use paperfloor_api::{BriskTrader, Seat, Spec};
use paperfloor_core::{Code, Fault, Problem};
use parking_lot::RwLock;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Lane;

pub const RUNNING_A_TOKEN: usize = 256;
const OPEN_A_TOKEN: usize = 1024;
/// The slow commands of these families compute. Those of others mostly wait for the network.
const COMPUTING: [&str; 5] = ["arena", "backtest", "bundle", "journal", "report"];

const TOO_FAST: Problem = Code::LIMIT_EXCEEDED.retryable().problem(
    "This token is calling faster than the server allows. Nothing was done.",
    "Wait a second and send the call again, or ask the operator to raise `--rate-limit`.",
);
const TOO_MANY: Problem = Code::LIMIT_EXCEEDED.retryable().problem(
    "This token has too many calls open. Nothing was done.",
    "Wait for some replies, and send the call again.",
);

/// The hash of a token.
pub type Key = blake3::Hash;

pub fn is_work(spec: &Spec) -> bool {
    spec.slow && COMPUTING.contains(&spec.command().family())
}

pub struct Limits {
    rate: NonZeroU32,
    work_a_token: usize,
    work: Arc<Semaphore>,
    /// Only tokens that have been found good are here, so strangers cannot make it grow.
    shares: RwLock<HashMap<Key, Arc<Share>>>,
}

pub struct Share {
    pub seat: Seat,
    /// For its brief calls.
    pub lane: Option<(BriskTrader, Arc<Lane>)>,
    rate: DefaultDirectRateLimiter,
    open: Arc<Semaphore>,
    running: Arc<Semaphore>,
    work: Arc<Semaphore>,
}

/// Held until the call's thread is done, even where its caller has gone.
pub struct Permits {
    _held: Vec<OwnedSemaphorePermit>,
}

impl Limits {
    pub fn new(rate: NonZeroU32, work: usize) -> Self {
        let (work_a_token, work) = (work.div_ceil(4), Arc::new(Semaphore::new(work)));
        Self { rate, work_a_token, work, shares: RwLock::default() }
    }

    pub fn share(&self, key: &Key) -> Option<Arc<Share>> {
        self.shares.read().get(key).cloned()
    }

    pub fn enrol(
        &self,
        key: Key,
        seat: Seat,
        lane: Option<(BriskTrader, Arc<Lane>)>,
    ) -> Arc<Share> {
        let places = |count| Arc::new(Semaphore::new(count));
        let share = Share {
            seat,
            lane,
            rate: RateLimiter::direct(Quota::per_second(self.rate)),
            open: places(OPEN_A_TOKEN),
            running: places(RUNNING_A_TOKEN),
            work: places(self.work_a_token),
        };
        self.shares.write().entry(key).or_insert(Arc::new(share)).clone()
    }

    /// Work has queues of its own, so no other call ever waits behind it.
    pub async fn admit(&self, share: &Share, is_work: bool) -> Result<Permits, Fault> {
        share.rate.check().map_err(|_| TOO_FAST.with("calls_a_second", self.rate))?;
        let open = share.open.clone().try_acquire_owned();
        let mut held = vec![open.map_err(|_| TOO_MANY.with("open_calls", OPEN_A_TOKEN))?];
        let (for_work, for_others) = ([&share.work, &self.work], [&share.running]);
        for &places in if is_work { &for_work[..] } else { &for_others[..] } {
            held.push(places.clone().acquire_owned().await.expect("it is never closed"));
        }
        Ok(Permits { _held: held })
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    fn tokens<const COUNT: usize>(limits: &Limits) -> [Arc<Share>; COUNT] {
        std::array::from_fn(|index| limits.enrol(blake3::hash(&[index as u8]), Seat::Viewer, None))
    }

    /// `None` where the call has to wait.
    fn enter(limits: &Limits, share: &Share, is_work: bool) -> Option<Permits> {
        limits.admit(share, is_work).now_or_never().map(Result::unwrap)
    }

    #[test]
    fn work_waits_for_work_and_no_other_call_does() {
        let limits = Limits::new(1_000_000.try_into().unwrap(), 4);
        let [first, others @ .., late] = tokens::<5>(&limits);
        let sweep = enter(&limits, &first, true).unwrap();
        assert!(enter(&limits, &first, true).is_none(), "a token has a quarter of four");
        let _sweeps = others.map(|share| enter(&limits, &share, true).unwrap());
        assert!(enter(&limits, &late, true).is_none(), "all four places are taken");
        assert!(enter(&limits, &late, false).is_some() && enter(&limits, &first, false).is_some());
        drop(sweep);
        assert!(enter(&limits, &late, true).is_some());
    }

    #[test]
    fn a_full_queue_refuses_only_its_own_token() {
        let limits = Limits::new(1_000_000.try_into().unwrap(), 4);
        let [busy, other] = tokens(&limits);
        let mut calls: Vec<_> = (0..1024).map(|_| Box::pin(limits.admit(&busy, false))).collect();
        let running: Vec<_> = calls.iter_mut().filter_map(|call| call.now_or_never()).collect();
        assert_eq!(running.iter().filter(|it| it.is_ok()).count(), 256);
        let refused = limits.admit(&busy, false).now_or_never().unwrap().err().unwrap();
        assert_eq!(refused.problem(), TOO_MANY);
        assert!(enter(&limits, &other, false).is_some());
    }
}
