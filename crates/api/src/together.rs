//! Traders' brief calls on one floor, run by one thread in shared commits.

use std::sync::Arc;

use paperfloor_core::Fault;
use paperfloor_floor::{Call, Floor, Name, Seat};

use crate::{Caller, Context, Control, Response, Service, Spec, Transport, registry::Ready};

/// On a floor that is not live these wait for nothing, give short replies, and end with their entry.
const BRIEF: [&str; 5] =
    ["account show", "order cancel", "order place", "position close", "position update"];

/// A brief call whose arguments have been read, for [`Service::call_together`].
pub struct Brief {
    spec: &'static Spec,
    token: String,
    call: Call,
    control: Control,
    ready: Result<Ready, Fault>,
}

/// A token that has been found to be a trader's, on a floor that is not live.
pub struct BriskTrader {
    token: String,
    seat: Seat,
    pub floor: Name,
}

impl Spec {
    pub fn is_brief(&self) -> bool {
        BRIEF.contains(&self.name)
    }
}

impl Service {
    /// `None` unless it is one. `seat` is the caller's.
    pub fn brisk_trader(&self, caller: &Caller, seat: &Seat) -> Option<BriskTrader> {
        let Caller::Token(token) = caller else { return None };
        let floor = self.brisk_floor(seat)?.name().clone();
        Some(BriskTrader { token: token.clone(), seat: seat.clone(), floor })
    }

    /// Reads the arguments of a command that [`Spec::is_brief`]. It never blocks.
    pub fn brief(
        &self,
        (trader, transport): (&BriskTrader, Transport),
        spec: &'static Spec,
        args: serde_json::Value,
        control: Control,
    ) -> Result<Brief, Fault> {
        let mut context = self.context(spec.name, trader.seat.clone(), transport, &control)?;
        let (ready, call) = (context.prepare(args, false), context.call);
        Ok(Brief { spec, token: trader.token.clone(), call, control, ready })
    }

    /// Answers one floor's calls as [`Self::call`] would each in turn, once all are committed.
    pub fn call_together(&self, calls: Vec<Brief>) -> Vec<Response> {
        let specs: Vec<_> = calls.iter().map(|brief| brief.spec).collect();
        self.run_together(calls).unwrap_or_else(|fault| {
            specs.iter().map(|spec| Response::refused(spec.name, fault.clone())).collect()
        })
    }

    fn run_together(&self, calls: Vec<Brief>) -> Result<Vec<Response>, Fault> {
        // Every call was made before this look, so a token revoked before one is seen to be.
        let home = self.home()?;
        let seats = home.seats_of(calls.iter().map(|brief| brief.token.as_str()))?;
        // A restore may have put a live floor in its place, on which each call commits by itself.
        let floor = seats.iter().flatten().next().and_then(|seat| self.brisk_floor(seat));
        let controls: Vec<_> = calls.iter().map(|brief| brief.control.clone()).collect();
        let mut begun = Vec::with_capacity(calls.len());
        for ((Brief { spec, call, ready, .. }, seat), control) in
            calls.into_iter().zip(seats).zip(&controls)
        {
            let run = seat.map(|_| {
                let mut context = Context::new((self, home), Some(spec), call, control);
                if let Some(floor) = &floor {
                    context.share_commits_of(floor);
                }
                let answer = context.run(ready);
                (context, answer)
            });
            begun.push((spec, run));
        }
        let settled = begun.into_iter().map(|(spec, run)| {
            Response::of(spec.name, run.map(|(context, answer)| context.settle(answer)))
        });
        Ok(settled.collect())
    }

    fn brisk_floor(&self, seat: &Seat) -> Option<Arc<Floor>> {
        let Seat::Trader { floor, .. } = seat else { return None };
        let floor = self.home().ok()?.floor(Some(floor)).ok()?;
        floor.charter().ok()??.venue().is_none().then_some(floor)
    }
}
