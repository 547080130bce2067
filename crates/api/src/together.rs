//! Traders' brief calls on one floor, run by one thread in shared commits.

use std::sync::Arc;

use paperfloor_core::Fault;
use paperfloor_floor::{Floor, Name, Seat};

use crate::{Caller, Request, Response, Service, Spec, find};

/// On a floor that is not live, these end with their one entry, and wait for nothing before it.
const BRIEF_FAMILIES: [&str; 5] = ["account", "fill", "order", "position", "trade"];

impl Spec {
    /// Whether [`Service::call_together`] can let it share a commit.
    pub fn is_brief(&self) -> bool {
        !self.slow && BRIEF_FAMILIES.contains(&self.command().family())
    }
}

impl Service {
    /// The floor of a trader whose brief calls never wait for the network.
    pub fn brisk_floor(&self, seat: &Seat) -> Option<Name> {
        self.floor_without_feed(seat).map(|floor| floor.name().clone())
    }

    fn floor_without_feed(&self, seat: &Seat) -> Option<Arc<Floor>> {
        let Seat::Trader { floor, .. } = seat else { return None };
        let floor = self.home().ok()?.floor(Some(floor)).ok()?;
        floor.charter().ok()??.venue().is_none().then_some(floor)
    }

    /// Answers as [`Self::call`] would each in turn, once all are committed. The brief calls of the
    /// first caller's floor share commits.
    pub fn call_together(&self, mut requests: Vec<Request>) -> Vec<Response> {
        let seats = self.seats(&requests);
        let shared = seats.iter().flatten().next().and_then(|seat| self.floor_without_feed(seat));
        let mut begun = Vec::with_capacity(requests.len());
        for (request, seat) in requests.iter_mut().zip(seats) {
            let Request { command, args, caller, transport, control } = request;
            let is_brief = find(command).is_some_and(Spec::is_brief);
            let shares = |seat: &Seat| {
                let on_it = |it: &&Arc<Floor>| matches!(seat, Seat::Trader { floor, .. } if floor == it.name());
                shared.as_ref().filter(on_it).filter(|_| is_brief)
            };
            let run = seat.and_then(|seat| {
                let floor = shares(&seat);
                let mut context = self.context(command, seat, *transport, control)?;
                match floor {
                    Some(floor) => context.share_commits_of(floor),
                    // It might wait for another journal, and must not keep this one's lock then.
                    None => shared.iter().for_each(|floor| floor.gateway().commit()),
                }
                let answer = context.run(command, args.take(), caller);
                Ok((context, answer))
            });
            begun.push((&*command, run));
        }
        let settled = begun.into_iter().map(|(command, run)| {
            Response::of(command, run.map(|(context, answer)| context.settle(answer)))
        });
        settled.collect()
    }

    /// Every request was made before this look, so a token revoked before one is seen to be.
    fn seats(&self, requests: &[Request]) -> Vec<Result<Seat, Fault>> {
        let tokens = requests.iter().map(|request| match &request.caller {
            Caller::Token(token) => Some(token.as_str()),
            _ => None,
        });
        let tokens: Option<Vec<_>> = tokens.collect();
        let seats = tokens.and_then(|tokens| self.home().ok()?.seats_of(&tokens).ok());
        seats.unwrap_or_else(|| requests.iter().map(|it| self.seat(&it.caller)).collect())
    }
}
