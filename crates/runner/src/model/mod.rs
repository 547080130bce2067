//! A language model as a trader. Its turn is a list of journaled steps, and what happens next
//! follows from that list alone, so a resumed turn goes on exactly where it stood.

mod prompt;
mod reading;
mod settings;

use std::time::Duration;

use paperfloor_api::{Ending, Hosted, Name, Response, Step, find};
use paperfloor_core::{Code, Fault, Problem};
use paperfloor_feeds::{
    Guard,
    models::{Briefing, Completion, Endpoint, Message},
    problems::{RATE_LIMITED, SERVER_FAILED, TIMED_OUT},
};
use serde_json::{Map, Value, json};

pub use self::settings::ModelSettings;
use self::{
    prompt::MOST_NOTEBOOK_CHARACTERS,
    reading::{Wish, wishes},
    settings::Budget,
};
use crate::{Desk, End, Environment, Player, Turn};

const DEFAULT_BARS: u32 = 24;
const MOST_ANSWER_BYTES: usize = 16 << 10;
/// Of one turn, where the provider says that it did no work.
const MOST_RETRIES: u32 = 2;

const ANSWER_TOO_LARGE: Problem = Code::LIMIT_EXCEEDED
    .problem("The reply is too large to show a model.", "Ask for less, with a smaller `limit`.");
const NOTE_TOO_LONG: Problem = Code::LIMIT_EXCEEDED
    .problem("The text is too long, and the notebook is unchanged.", "Stay within `limit`.");

pub struct ModelTrader {
    model: Endpoint,
    name: Name,
    briefing: Briefing,
    budget: Budget,
    bars: u32,
    first_retry: Duration,
}

impl ModelTrader {
    pub fn at_provider(
        guard: &Guard,
        trader: &Name,
        settings: &ModelSettings,
        environment: &Environment,
    ) -> Result<Self, Fault> {
        let (url, key) = (settings.url.as_deref(), settings.key(environment)?);
        let model = Endpoint::new(guard, trader.as_str(), settings.provider, url, key);
        let mut model = model.map_err(|fault| fault.at("url"))?;
        model.api_version.clone_from(&settings.api_version);
        Ok(Self {
            model,
            name: trader.clone(),
            briefing: prompt::briefing(settings)?,
            budget: settings.budget,
            bars: settings.bars.unwrap_or(DEFAULT_BARS),
            first_retry: guard.settings().timeout / 10,
        })
    }
}

impl Player for ModelTrader {
    fn play(&mut self, desk: &dyn Desk, turn: &Turn) -> Result<Option<End>, Fault> {
        let mut talk = Talk { desk, turn, steps: turn.steps.clone(), retries: 0 };
        // The provider may have charged for the reply that was lost, so it is not asked for again.
        if talk.steps.last() == Some(&Step::Asked) {
            return Ok(Some(Ending::Interrupted.into()));
        }
        if !turn.past.is_briefed_with(&self.briefing) {
            talk.record(vec![Step::Briefed(self.briefing.clone().into())])?;
        }
        if talk.count(is_told) == 0 {
            talk.record(vec![Step::Told(prompt::opening(desk, turn, self.bars))])?;
        }
        loop {
            if let Some(end) = self.act(&mut talk)?.or_else(|| self.limit(&talk)) {
                return Ok(Some(end));
            }
            if desk.is_stopping() {
                return Ok(None);
            }
            if let Some(end) = self.ask(&mut talk)? {
                return Ok(Some(end));
            }
        }
    }

    fn is_spent(&self, past: &Hosted) -> bool {
        self.budget.is_spent(past.calls, past.tokens)
    }
}

impl ModelTrader {
    /// Carries out what is left of the latest reply.
    fn act(&self, talk: &mut Talk) -> Result<Option<End>, Fault> {
        let Some((reply, answered)) = talk.open_reply() else { return Ok(None) };
        let has_acted = talk.count(is_answer) > answered;
        let wishes = match wishes(&reply, &self.briefing.tools, has_acted) {
            Ok(wishes) => wishes,
            Err(why) if talk.count(is_told) > 1 || self.limit(talk).is_some() => {
                return Ok(Some(End::with(Ending::Untidy, why)));
            }
            Err(why) => return talk.record(vec![Step::Told(prompt::repair(why))]).map(|()| None),
        };
        for (index, wish) in wishes.into_iter().enumerate().skip(answered) {
            let (noted, envelope) = match wish {
                Wish::EndTurn => return Ok(Some(End::with(Ending::Done, &reply.text))),
                Wish::Command { name, args } => (None, talk.command(&name, args)),
                Wish::Note(text) if text.chars().count() > MOST_NOTEBOOK_CHARACTERS => {
                    (None, refusal(NOTE_TOO_LONG.with("limit", MOST_NOTEBOOK_CHARACTERS)))
                }
                Wish::Note(text) => (Some(Step::Noted(text)), json!({"ok": true})),
            };
            let answer = answer_to(&reply.calls[index].id, &envelope);
            talk.record(noted.into_iter().chain([answer]).collect())?;
            if envelope["error"]["code"] == Code::TRADER_PAUSED.name {
                return Ok(Some(Ending::Paused.into()));
            }
        }
        Ok(None)
    }

    /// The budget, if any, that allows no further call.
    fn limit(&self, talk: &Talk) -> Option<End> {
        let (calls, tokens) = talk.spent();
        if talk.count(is_reply) >= self.budget.calls_per_turn {
            Some(End::with(Ending::Done, "It used all of the turn's calls."))
        } else if self.budget.is_spent(calls, tokens) {
            Some(Ending::BudgetSpent.into())
        } else {
            self.time_left(talk).is_zero().then(|| Ending::OutOfTime.into())
        }
    }

    fn time_left(&self, talk: &Talk) -> Duration {
        let allowed = talk.turn.allows(Duration::from_secs(self.budget.seconds_per_turn));
        allowed.saturating_sub(talk.desk.elapsed())
    }

    fn ask(&self, talk: &mut Talk) -> Result<Option<End>, Fault> {
        talk.record(vec![Step::Asked])?;
        let fault =
            match self.model.complete(&self.briefing, &talk.messages(), self.time_left(talk)) {
                Ok(reply) => return talk.record(vec![Step::Replied(reply.into())]).map(|()| None),
                Err(fault) => fault,
            };
        let (code, details) = (fault.code().name.into(), fault.details().clone());
        talk.record(vec![Step::Failed { code, details }])?;
        // That is a mistake in the roster, and no outage. Going on would use the history up.
        if !fault.code().retryable && talk.spent().0 == 0 {
            return Err(fault.with("trader", &self.name));
        }
        let told = fault.details().get("retry_after_seconds").and_then(Value::as_u64);
        let wait = told.map_or(self.first_retry * 2_u32.pow(talk.retries), Duration::from_secs);
        let unpaid = [SERVER_FAILED, RATE_LIMITED].contains(&fault.problem());
        if unpaid && talk.retries < MOST_RETRIES && wait < self.time_left(talk) {
            talk.retries += 1;
            talk.desk.pause(wait);
            return Ok(None);
        }
        let outcome = if fault.problem() == TIMED_OUT { Ending::OutOfTime } else { Ending::Failed };
        Ok(Some(End::with(outcome, &fault.to_string())))
    }
}

/// One turn's conversation.
struct Talk<'a> {
    desk: &'a dyn Desk,
    turn: &'a Turn,
    steps: Vec<Step>,
    retries: u32,
}

impl Talk<'_> {
    fn record(&mut self, steps: Vec<Step>) -> Result<(), Fault> {
        self.desk.record(&steps).map(|()| self.steps.extend(steps))
    }

    fn count(&self, is_wanted: impl Fn(&Step) -> bool) -> usize {
        self.steps.iter().filter(|step| is_wanted(step)).count()
    }

    /// Calls and tokens, over the trader's whole life.
    fn spent(&self) -> (u64, u64) {
        let new = self.steps[self.turn.steps.len()..].iter();
        new.fold(
            (self.turn.past.calls, self.turn.past.tokens),
            |(calls, tokens), step| match step {
                Step::Replied(reply) => (calls + 1, tokens + reply.usage.total()),
                _ => (calls, tokens),
            },
        )
    }

    /// The latest reply and how many of its calls are answered, unless the talk has moved past it.
    fn open_reply(&self) -> Option<(Completion, usize)> {
        let is_spoken =
            |step: &Step| matches!(step, Step::Told(_) | Step::Asked | Step::Replied(_));
        match &self.steps[self.steps.iter().rposition(is_spoken)?..] {
            [Step::Replied(reply), after @ ..] => {
                Some((*reply.clone(), after.iter().filter(|step| is_answer(step)).count()))
            }
            _ => None,
        }
    }

    /// The retry key names the call's place in the turn, so that a resumed turn cannot act twice.
    fn command(&self, name: &str, mut args: Map<String, Value>) -> Value {
        if find(name).is_some_and(|spec| spec.changes) {
            let key = format!("turn-{}-{}", self.turn.number, self.count(is_answer) + 1);
            args.insert("request_id".into(), key.into());
        }
        self.desk.call(name, args.into())
    }

    fn messages(&self) -> Vec<Message<'_>> {
        let mut messages = Vec::new();
        for step in &self.steps {
            match step {
                Step::Told(text) => {
                    if let Some(last) = messages.last_mut()
                        && let Message::Assistant(untidy) = *last
                    {
                        let text = Some(untidy.text.trim()).filter(|text| !text.is_empty());
                        *last = Message::Remark(text.unwrap_or("(no usable reply)"));
                    }
                    messages.push(Message::User(text));
                }
                Step::Replied(reply) => messages.push(Message::Assistant(reply)),
                Step::Answered { call_id, ok, content } => {
                    messages.push(Message::Answer { call_id, ok: *ok, content });
                }
                _ => {}
            }
        }
        messages
    }
}

fn is_told(step: &Step) -> bool {
    matches!(step, Step::Told(_))
}

fn is_answer(step: &Step) -> bool {
    matches!(step, Step::Answered { .. })
}

fn is_reply(step: &Step) -> bool {
    matches!(step, Step::Replied(_))
}

fn answer_to(call_id: &str, envelope: &Value) -> Step {
    let content = prompt::answer(envelope);
    if content.len() > MOST_ANSWER_BYTES {
        return answer_to(
            call_id,
            &refusal(ANSWER_TOO_LARGE.with("limit_bytes", MOST_ANSWER_BYTES)),
        );
    }
    Step::Answered { call_id: call_id.into(), ok: envelope["ok"] == true, content }
}

fn refusal(fault: Fault) -> Value {
    serde_json::from_str(&Response::refused("", fault).json).expect("an envelope is JSON")
}
