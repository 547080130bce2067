//! From a roster to its run: making the floor and its traders, or finding them again.

use std::sync::Arc;

use paperfloor_api::{ClockKind, Control, Service};
use paperfloor_core::{Code, Fault, Interval, Problem};

use crate::{
    Environment, Player, Roster, Run,
    model::ModelTrader,
    program::Program,
    roster::{Member, Order},
    seat::Seat,
};

const OTHER_TERMS: Problem = Code::ALREADY_EXISTS.problem(
    "A floor or trader of this name exists, on other terms than the roster's. Terms never change.",
    "Put back what it was made with, or give it a new `name`.",
);
const NO_CLOCK: Problem = Code::INVALID_ARGUMENT
    .problem("A context floor has no clock that a roster could run on.", "Use `replay` or `live`.");
const BETWEEN_BARS: Problem = Code::INVALID_ARGUMENT.problem(
    "A turn must fall on the close of one of the floor's bars.",
    "Make `every` a multiple of the floor's `interval`.",
);

impl Run {
    /// Creates the roster's floor and traders, or resumes them. A fault in a model's or a program's
    /// settings is found before anything is made.
    pub fn open(
        service: Arc<Service>,
        roster: &Roster,
        environment: &Environment,
        control: &Control,
    ) -> Result<Self, Fault> {
        let players = roster.members.iter().map(|it| player(&service, roster, it, environment));
        let players = players.collect::<Result<Vec<_>, _>>()?;
        if roster.floor.args["clock"] == "context" {
            return Err(NO_CLOCK.at("floor.clock"));
        }
        let lock = service.lock_for_runner(&roster.name)?;
        let exists = service.home()?.floor_names()?.contains(&roster.name);
        if !exists {
            roster.data.iter().try_for_each(|order| order.place(&service, control))?;
        }
        if !(exists && roster.any_terms) {
            roster.floor.place(&service, control)?;
        }
        let host = Arc::new(service.host(&roster.name, lock)?);
        let charter = host.situation()?.charter;
        if charter.clock == ClockKind::Context {
            return Err(NO_CLOCK.at("floor.name"));
        }
        let (bar, mut seats) = (charter.interval, Vec::new());
        for (member, player) in roster.members.iter().zip(players) {
            let every = member.cadence(bar)?;
            seats.extend(player.map(|player| Seat::new(member.name.clone(), every, player)));
        }
        roster.members.iter().try_for_each(|member| member.joining.place(&service, control))?;
        Ok(Self { service, host, seats })
    }
}

impl Member {
    /// The time between its turns, on bars of this length.
    pub(crate) fn cadence(&self, bar: Interval) -> Result<Interval, Fault> {
        let hourly = if bar.divides(Interval::HOUR) { Interval::HOUR } else { bar };
        let every = Some(self.every.unwrap_or(hourly)).filter(|every| bar.divides(*every));
        every.ok_or_else(|| {
            BETWEEN_BARS.at("every").within(&self.joining.field).with("interval", bar)
        })
    }
}

pub(crate) fn player(
    service: &Arc<Service>,
    roster: &Roster,
    member: &Member,
    environment: &Environment,
) -> Result<Option<Box<dyn Player>>, Fault> {
    let within = |part| move |fault: Fault| fault.within(part).within(&member.joining.field);
    Ok(match (&member.model, &member.program) {
        (Some(settings), _) => {
            let guard = service.home()?.guard()?;
            let model = ModelTrader::at_provider(guard, &member.name, settings, environment);
            Some(Box::new(model.map_err(within("model"))?))
        }
        (_, Some(settings)) => {
            let program = Program::new(service, roster, &member.name, settings, environment);
            Some(Box::new(program.map_err(within("program"))?))
        }
        _ => None,
    })
}

impl Order {
    pub(crate) fn place(&self, service: &Service, control: &Control) -> Result<(), Fault> {
        match service.call_inner(self.command, self.args.clone(), control) {
            Ok(_) => Ok(()),
            Err(fault)
                if [Code::REQUEST_ID_CONFLICT, Code::ALREADY_EXISTS].contains(&fault.code()) =>
            {
                Err(OTHER_TERMS
                    .at(&self.field)
                    .with("made_with", fault.details().get("first_args")))
            }
            Err(fault) => Err(fault.within(&self.field)),
        }
    }
}
