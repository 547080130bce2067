//! One token's calls on a server: within its limits, counted and logged.

use std::{pin::pin, sync::Arc, time::Instant};

use paperfloor_api::{Caller, Control, Request, Response, Seat, Service, Spec, Transport, find};
use paperfloor_core::{Fault, Kind};
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::oneshot, task::spawn_blocking};
use tracing::Level;

use super::{
    Operations,
    limits::{Key, Share, is_work},
    metrics::Counted,
};
use crate::wire::{Reply, system_failed};

#[derive(Clone)]
pub struct Visit {
    operations: Arc<Operations>,
    service: Arc<Service>,
    key: Key,
    caller: Caller,
    transport: Transport,
}

/// The only part of a reply that is logged.
#[derive(Deserialize)]
struct Filed {
    audit_id: Option<String>,
}

impl Operations {
    pub fn visit(
        self: &Arc<Self>,
        service: &Arc<Service>,
        token: &str,
        caller: Caller,
        transport: Transport,
    ) -> Visit {
        let key = blake3::hash(token.as_bytes());
        Visit { operations: self.clone(), service: service.clone(), key, caller, transport }
    }
}

impl Visit {
    /// Blocks, and waits for no limit.
    pub fn call(&self, command: &str, args: Value, control: Control) -> Response {
        self.service.call(self.request(command, args, control))
    }

    pub async fn call_in_turn(&self, command: &str, args: Value, control: Control) -> Reply {
        let (began, spec) = (Instant::now(), find(command));
        let refuse = |seat: Option<&Seat>, fault| {
            let response = Response::refused(command, fault);
            self.record(spec, seat, &response, began);
            Reply::from(response)
        };
        let share = match self.share().await {
            Ok(share) => share,
            Err(fault) => return refuse(None, fault),
        };
        let mut cancelling = self.operations.cancelling.subscribe();
        let cancelled = async {
            _ = cancelling.wait_for(|&now| now).await;
            control.cancel();
        };
        let mut answer = pin!(self.run(&share, command, args, &control, began));
        let answer = tokio::select! {
            biased;
            () = cancelled => answer.await,
            answer = &mut answer => answer,
        };
        answer.unwrap_or_else(|fault| refuse(Some(&share.seat), fault))
    }

    /// The registry checks the token again on every call, so a revoked one gains nothing here.
    async fn share(&self) -> Result<Arc<Share>, Fault> {
        let limits = &self.operations.limits;
        if let Some(share) = limits.share(&self.key) {
            return Ok(share);
        }
        let (service, caller) = (self.service.clone(), self.caller.clone());
        let find =
            move || service.seat(&caller).map(|seat| (service.brisk_trader(&caller, &seat), seat));
        let (brisk, seat) = spawn_blocking(find).await.map_err(system_failed)??;
        let lane = brisk.map(|trader| {
            let lane =
                self.operations.lanes.lock().entry(trader.floor.clone()).or_default().clone();
            (trader, lane)
        });
        Ok(limits.enrol(self.key, seat, lane))
    }

    async fn run(
        &self,
        share: &Arc<Share>,
        command: &str,
        args: Value,
        control: &Control,
        began: Instant,
    ) -> Result<Reply, Fault> {
        let (spec, operations) = (find(command), &self.operations);
        let works = spec.is_some_and(is_work);
        let waiting = Counted::new(&operations.metrics.waiting);
        let permits = operations.limits.admit(share, works).await?;
        drop(waiting);
        control.check()?;
        let running = Counted::new(&operations.metrics.running);
        let (visit, held, (sender, reply)) = (self.clone(), share.clone(), oneshot::channel());
        // This runs even where the caller has gone.
        let finish = move |response: Response| {
            visit.record(spec, Some(&held.seat), &response, began);
            drop((permits, running));
            _ = sender.send(response.into());
        };
        let (service, control) = (self.service.clone(), control.clone());
        match (&share.lane, spec.filter(|spec| spec.is_brief())) {
            (Some((trader, lane)), Some(spec)) => {
                let call = service.brief((trader, self.transport), spec, args, control)?;
                lane.send(&service, call, Box::new(finish));
            }
            // The shared pool would finish a sweep before it took up anything else, such as the
            // rules of a strategy, for which a floor's lock is being held.
            _ if works => {
                let request = self.request(command, args, control);
                let work = move || {
                    let pool = rayon::ThreadPoolBuilder::new().build();
                    pool.map(|pool| finish(pool.install(|| service.call(request))))
                };
                spawn_blocking(work).await.map_err(system_failed)?.map_err(system_failed)?;
            }
            _ => {
                let request = self.request(command, args, control);
                spawn_blocking(move || finish(service.call(request)));
            }
        }
        reply.await.map_err(system_failed)
    }

    fn request(&self, command: &str, args: Value, control: Control) -> Request {
        let (command, caller, transport) = (command.into(), self.caller.clone(), self.transport);
        Request { command, args, caller, transport, control }
    }

    fn record(&self, spec: Option<&Spec>, seat: Option<&Seat>, reply: &Response, began: Instant) {
        let command = spec.map_or("unknown", |spec| spec.command().name);
        let outcome = reply.error.map_or("ok", |code| code.name);
        let (transport, took) = (self.transport.name(), began.elapsed());
        let labels = [("transport", transport), ("outcome", outcome)];
        self.operations.metrics.count_call(command, labels, took);
        // A level must be a constant, and fields are worked out only for an event that is kept.
        macro_rules! log {
            ($level:expr) => {
                tracing::event!(
                    $level,
                    command,
                    transport,
                    seat = seat.map(Seat::to_string),
                    outcome,
                    audit_id =
                        serde_json::from_str::<Filed>(&reply.json).ok().and_then(|it| it.audit_id),
                    microseconds = took.as_micros() as u64,
                    "call"
                )
            };
        }
        let may_warn = || self.operations.log.may_warn();
        match reply.error {
            Some(code) if code.kind == Kind::Failure && may_warn() => log!(Level::ERROR),
            Some(code) if code.kind == Kind::Limit && may_warn() => log!(Level::WARN),
            None if spec.is_some_and(is_work) => log!(Level::INFO),
            _ => log!(Level::DEBUG),
        }
    }
}
