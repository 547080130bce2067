//! One floor's brief calls, run one after another by whichever thread finds the lane idle. A thread
//! for each would spend more on sleeping and waking than on the calls.

use std::{
    mem::replace,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use paperfloor_api::{Brief, Response, Service};
use parking_lot::{Condvar, Mutex};
use tokio::task::spawn_blocking;

const MOST_TOGETHER: usize = 256;
/// A busy lane keeps its thread, and so that thread's warm heap.
const LINGER: Duration = Duration::from_millis(100);

type Then = Box<dyn FnOnce(Response) + Send>;

#[derive(Default)]
pub struct Lane {
    queue: Mutex<Queue>,
    arrived: Condvar,
}

#[derive(Default)]
struct Queue {
    waiting: Vec<(Brief, Then)>,
    is_moving: bool,
}

impl Lane {
    /// `then` gets the response once the call is committed.
    pub fn send(self: &Arc<Self>, service: &Arc<Service>, call: Brief, then: Then) {
        let mut queue = self.queue.lock();
        queue.waiting.push((call, then));
        let was_moving = replace(&mut queue.is_moving, true);
        drop(queue);
        if was_moving {
            self.arrived.notify_one();
        } else {
            let (lane, service) = (self.clone(), service.clone());
            spawn_blocking(move || lane.empty_into(&service));
        }
    }

    fn empty_into(&self, service: &Service) {
        while let Some((calls, thens)) = self.next_together() {
            // A panic fails these calls, and must not stop the lane.
            _ = catch_unwind(AssertUnwindSafe(|| {
                let responses = service.call_together(calls);
                thens.into_iter().zip(responses).for_each(|(then, response)| then(response));
            }));
        }
    }

    fn next_together(&self) -> Option<(Vec<Brief>, Vec<Then>)> {
        let mut queue = self.queue.lock();
        self.arrived.wait_while_for(&mut queue, |queue| queue.waiting.is_empty(), LINGER);
        let count = queue.waiting.len().min(MOST_TOGETHER);
        queue.is_moving = count > 0;
        queue.is_moving.then(|| queue.waiting.drain(..count).unzip())
    }
}
