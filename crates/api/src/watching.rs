//! What the page needs of the registry: reads that leave no entry, a sign that something has
//! changed, and the line between its agent's steps and the person's.

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_floor::{Answer, Gateway, Name, Stamp, State, Turn, wall_clock};

use crate::{Context, Service, Spec, context::InTurn, envelope::Envelope};

pub(crate) const WATCH: &str = "watch";

/// The commands, and the families of commands, that only the person at the page may call.
const PERSONS_STEPS: [&str; 7] =
    ["token", "policy", "profile", "conductor", "trader resume", "floor resume", "alert setup"];

const USER_ACTION: Problem = Code::FORBIDDEN.problem(
    "User action is required: this step is the person's own.",
    "Ask the person to do it, in the page or in a terminal. Then read the state again.",
);
const NOT_WATCHABLE: Problem = Code::FORBIDDEN
    .problem("Only an overseer's read can go unrecorded.", "Send this call to /v1 like any other.");

pub(crate) fn is_the_persons_step(spec: &Spec) -> bool {
    PERSONS_STEPS.contains(&spec.name) || PERSONS_STEPS.contains(&spec.family())
}

pub(crate) fn user_action_required(spec: &Spec) -> Fault {
    USER_ACTION.with("user_action_required", true).with("seats", spec.seats)
}

impl Context<'_> {
    /// A call that may not go unrecorded is refused, and that refusal is recorded.
    pub(crate) fn is_watched(&self) -> bool {
        self.call.transport == WATCH && !self.call.changes && self.seat().trader().is_none()
    }

    pub(crate) fn check_watched(&self, spec: &Spec) -> Result<(), Fault> {
        let allowed = self.is_watched() && spec.risk.is_readonly();
        if self.call.transport != WATCH || allowed { Ok(()) } else { Err(NOT_WATCHABLE.into()) }
    }

    pub(crate) fn unrecorded<S: State>(&self, gateway: &Gateway<S>, work: InTurn<S>) -> Answer {
        let read = |turn: &mut Turn<S>| Ok((work(turn)?, turn.state().clock()));
        match gateway.beside(&self.call, read) {
            Ok((reply, clock)) => {
                let now = clock.unwrap_or_else(wall_clock);
                let stamp = Stamp { audit_id: String::new(), request_id: String::new(), now };
                let json = Envelope::of_reply(self.spec, &stamp, reply).without_ids().to_json();
                Answer { json, kept: None, fault: None }
            }
            Err(fault) => self.refusal(None, fault),
        }
    }
}

impl Service {
    /// The number of entries in the home's journal, and in this floor's if it exists. Whatever a
    /// page shows is unchanged for as long as these are.
    pub fn pulse(&self, floor: Option<&Name>) -> Result<[u64; 2], Fault> {
        let home = self.home()?;
        let floor = floor.and_then(|name| home.floor(Some(name)).ok());
        let on_floor = floor.map(|floor| floor.gateway().peek(|_, reader| reader.newest()));
        Ok([home.gateway().peek(|_, reader| reader.newest())?, on_floor.unwrap_or(Ok(0))?])
    }
}
