//! What a running command can reach, and the ways in which it ends.

use std::{
    cell::{Cell, OnceCell},
    marker::PhantomData,
    sync::Arc,
};

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_floor::{
    Answer, Call, Desk, Floor, FloorView, Gateway, Home, HomeState, Name, Seat, Stamp, State, Turn,
};
use paperfloor_journal::Receipt;
use serde::Serialize;
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use crate::{
    Control, MAX_REQUEST_BYTES, Reply, Scope, Service, Spec, arguments,
    documents::Lifted,
    envelope::{Envelope, Written},
    live::Dealings,
    quality::tell_if_undated,
};

pub(crate) const TOO_LARGE: Problem = Code::LIMIT_EXCEEDED
    .problem("The request is too large.", "Stay within the limit in `details`.");

type AtDesk<'a> = Box<dyn FnOnce(&mut Desk) -> Result<Written, Fault> + 'a>;
pub(crate) type InTurn<'a, S> = Box<dyn FnOnce(&mut Turn<S>) -> Result<Written, Fault> + 'a>;

/// Proof that a call is in a journal, with the envelope that answers it.
pub struct Done<T>(Answer, PhantomData<T>);

impl<T> Done<T> {
    pub(crate) fn into_answer(self) -> Answer {
        self.0
    }
}

impl Done<Box<RawValue>> {
    /// For a payload that was written as a `T` earlier.
    pub(crate) fn typed<T>(self) -> Done<T> {
        Done(self.0, PhantomData)
    }
}

/// Locks are not re-entrant, and a floor's is taken before the home's. So the work given to
/// [`Self::on_floor`] may use the home, and work on the home may not use a floor. Anything slow
/// belongs before either.
pub struct Context<'a> {
    pub service: &'a Service,
    pub home: &'a Home,
    pub control: &'a Control,
    pub(crate) spec: Option<&'static Spec>,
    pub(crate) call: Call,
    pub(crate) floor_name: Option<Name>,
    pub(crate) trader: Option<Name>,
    pub(crate) floor: OnceCell<Result<Arc<Floor>, Fault>>,
    pub(crate) dealings: Dealings,
    pub(crate) documents: Vec<Lifted>,
    /// Where the call leaves its floor's commit open, its share in that once it has one.
    receipt: Option<Cell<Option<Receipt>>>,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        (service, home): (&'a Service, &'a Home),
        spec: Option<&'static Spec>,
        call: Call,
        control: &'a Control,
    ) -> Self {
        let (floor_name, trader) = match &call.seat {
            Seat::Trader { floor, trader } => (Some(floor.clone()), Some(trader.clone())),
            _ => (None, None),
        };
        Self {
            service,
            home,
            control,
            spec,
            call,
            floor_name,
            trader,
            floor: OnceCell::new(),
            dealings: Dealings::default(),
            documents: Vec::new(),
            receipt: None,
        }
    }

    pub fn seat(&self) -> &Seat {
        &self.call.seat
    }

    /// The call as it is recorded, for [`paperfloor_floor::Gateway::beside`].
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// The floor that the caller named or is bound to.
    pub fn named_floor(&self) -> Option<&Name> {
        self.floor_name.as_ref()
    }

    /// The trader that the caller named or is.
    pub fn named_trader(&self) -> Option<&Name> {
        self.trader.as_ref()
    }

    pub fn floor(&self) -> Result<&Arc<Floor>, Fault> {
        let floor = self.floor.get_or_init(|| self.open_floor(self.named_floor()));
        floor.as_ref().map_err(Fault::clone)
    }

    /// None where no floor is named, and there is not exactly one.
    pub fn floor_if_any(&self) -> Result<Option<&Arc<Floor>>, Fault> {
        match self.floor() {
            Err(fault) if self.floor_name.is_none() && fault.field_path() == Some("floor") => {
                Ok(None)
            }
            floor => floor.map(Some),
        }
    }

    /// The floor's markets up to its clock, for work outside the lock. A paused trader is refused.
    pub fn view(&self) -> Result<FloorView, Fault> {
        self.catch_up()?;
        self.floor()?.view(self.seat())
    }

    /// Does `work` under the floor's lock, and records the call there. A live floor catches up
    /// first, unless the command is `local_readonly`.
    pub fn on_floor<T: Serialize>(
        &self,
        work: impl FnOnce(&mut Desk) -> Result<Reply<T>, Fault>,
    ) -> Result<Done<T>, Fault> {
        self.catch_up()?;
        self.on(self.floor()?, work)
    }

    /// As [`Self::on_floor`], for a floor that the call did not name.
    pub fn on<T: Serialize>(
        &self,
        floor: &Floor,
        work: impl FnOnce(&mut Desk) -> Result<Reply<T>, Fault>,
    ) -> Result<Done<T>, Fault> {
        let answer = self.at_desk(floor, Box::new(|desk| work(desk).map(Reply::written)))?;
        Ok(Done(answer, PhantomData))
    }

    fn at_desk(&self, floor: &Floor, work: AtDesk) -> Result<Answer, Fault> {
        let gated = |turn: &mut Turn<_>| {
            self.control.check()?;
            let mut desk = Desk::new(floor, turn, self.seat(), self.named_trader());
            if !self.spec.is_some_and(|spec| spec.while_paused) {
                desk.state().admit(self.seat())?;
            }
            let result = work(&mut desk).map(|reply| tell_if_undated(desk.state(), reply));
            self.tell_staleness(&desk, result)
        };
        let Some(kept) = &self.receipt else {
            return self.through(floor.gateway(), Box::new(gated));
        };
        let render = |stamp: &Stamp, result| self.render(stamp, result);
        let (answer, receipt) = floor.gateway().call_unsettled(&self.call, gated, render)?;
        kept.set(Some(receipt));
        Ok(answer)
    }

    /// Where this is the caller's own floor, its entry is committed only by [`Self::settle`].
    pub(crate) fn share_commits_of(&mut self, floor: &Arc<Floor>) {
        if self.named_floor() == Some(floor.name()) {
            (self.floor, self.receipt) = (Ok(floor.clone()).into(), Some(Cell::default()));
        }
    }

    /// The answer once its entry is committed, or else the refusal that says why it is not.
    pub(crate) fn settle(mut self, answer: Answer) -> Answer {
        let Some(receipt) = self.receipt.take().and_then(Cell::into_inner) else { return answer };
        match self.floor().and_then(|floor| floor.gateway().settle(receipt)) {
            Ok(()) => answer,
            Err(fault) => self.refuse(fault),
        }
    }

    /// Does `work` under the home's lock, and records the call there.
    pub fn on_home<T: Serialize>(
        &self,
        work: impl FnOnce(&mut Turn<HomeState>) -> Result<Reply<T>, Fault>,
    ) -> Result<Done<T>, Fault> {
        Ok(Done(self.at_home(Box::new(|turn| work(turn).map(Reply::written)))?, PhantomData))
    }

    fn at_home(&self, work: InTurn<HomeState>) -> Result<Answer, Fault> {
        let gated = |turn: &mut Turn<_>| self.control.check().and_then(|()| work(turn));
        self.through(self.home.gateway(), Box::new(gated))
    }

    fn through<S: State>(&self, gateway: &Gateway<S>, work: InTurn<S>) -> Result<Answer, Fault> {
        match self.is_watched() {
            true => Ok(self.unrecorded(gateway, work)),
            false => gateway.call(&self.call, work, |stamp, it| self.render(stamp, it)),
        }
    }

    /// Does `work` under the home's lock, where it ends on a new floor that nobody else can reach.
    /// Both journals record the call, and the floor's entry answers it.
    pub(crate) fn on_home_and_new_floor<T>(
        &self,
        work: impl FnOnce(&mut Turn<HomeState>) -> Result<Done<T>, Fault>,
    ) -> Result<Done<T>, Fault> {
        let work = |turn: &mut Turn<_>| {
            let Done(answer, _) = work(turn)?;
            answer.fault.clone().map_or(Ok(answer), Err)
        };
        let render = |stamp: &Stamp, result: Result<Answer, Fault>| {
            result.unwrap_or_else(|fault| self.refusal(Some(stamp), fault))
        };
        Ok(Done(self.home.gateway().call(&self.call, work, render)?, PhantomData))
    }

    /// Records a reply that was worked out with no lock held, in the journal that the scope names.
    pub fn answer<T: Serialize>(&self, reply: Reply<T>) -> Result<Done<T>, Fault> {
        Ok(Done(self.record(reply.written())?, PhantomData))
    }

    fn record(&self, reply: Written) -> Result<Answer, Fault> {
        match self.own_floor()? {
            Some(floor) => self.at_desk(floor, Box::new(|_| Ok(reply))),
            None => self.at_home(Box::new(|_| Ok(reply))),
        }
    }

    /// Every call is recorded. Where the floor cannot take the entry, the home does.
    pub(crate) fn refuse(&self, fault: Fault) -> Answer {
        let record = |floor: &Arc<Floor>| self.on::<()>(floor, |_| Err(fault.clone()));
        let fault = match self.own_floor().and_then(|floor| floor.map(record).transpose()) {
            Ok(Some(done)) => return done.into_answer(),
            Ok(None) => fault,
            Err(failure) => self.unless_in_doubt(fault, failure),
        };
        match self.on_home::<()>(|_| Err(fault.clone())) {
            Ok(done) => done.into_answer(),
            Err(failure) => self.refusal(None, self.unless_in_doubt(fault, failure)),
        }
    }

    /// A retry may be refused for what its first try did. While the journal that would tell is out
    /// of reach, the caller must hear that, and not a refusal that sounds final.
    fn unless_in_doubt(&self, refusal: Fault, failure: Fault) -> Fault {
        let may_be_a_retry = self.call.changes && self.call.request_id.is_some();
        let is_passing = |fault: &Fault| fault.code() == Code::STORAGE_FAILED;
        if may_be_a_retry && is_passing(&failure) && !is_passing(&refusal) {
            failure
        } else {
            refusal
        }
    }

    /// Takes the decoded arguments as those to record.
    pub(crate) fn accept(&mut self, mut args: Value) -> Result<(), Fault> {
        if let (Some(trader), None) = (&self.trader, self.seat().trader()) {
            args["trader"] = trader.as_str().into();
        }
        arguments::canonical(&mut args);
        let args = to_raw_value(&args).expect("arguments are JSON");
        if args.get().len() > MAX_REQUEST_BYTES {
            return Err(TOO_LARGE.with("limit_bytes", MAX_REQUEST_BYTES));
        }
        self.call.args = args;
        Ok(())
    }

    fn own_floor(&self) -> Result<Option<&Arc<Floor>>, Fault> {
        let of_the_home = self.spec.is_some_and(|spec| spec.scope == Scope::Home);
        if of_the_home && self.seat().trader().is_none() { Ok(None) } else { self.floor_if_any() }
    }

    fn render(&self, stamp: &Stamp, result: Result<Written, Fault>) -> Answer {
        match result {
            Ok(reply) => {
                let keep = reply.keep || self.call.changes;
                let envelope = to_raw_value(&Envelope::of_reply(self.spec, stamp, reply));
                self.keeping(envelope.expect("an envelope is JSON"), keep)
            }
            Err(fault) => self.refusal(Some(stamp), fault),
        }
    }

    fn keeping(&self, json: Box<RawValue>, keep: bool) -> Answer {
        let kept = keep.then(|| match self.spec.and_then(|spec| spec.secret) {
            Some(secret) => {
                let mut envelope: Value =
                    serde_json::from_str(json.get()).expect("an envelope is JSON");
                envelope["data"].as_object_mut().map(|data| data.shift_remove(secret));
                to_raw_value(&envelope).expect("it is still JSON")
            }
            None => json.clone(),
        });
        Answer { json: Box::<str>::from(json).into(), kept, fault: None }
    }

    pub(crate) fn refusal(&self, stamp: Option<&Stamp>, fault: Fault) -> Answer {
        let json = Envelope::of_refusal(self.spec, stamp, &fault).to_json();
        Answer { json, kept: None, fault: Some(fault) }
    }
}
