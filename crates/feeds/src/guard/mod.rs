//! The one outbound client. Every request is judged against an allowlist, paid for out of the
//! server's rate limits, and bounded in time and size.

mod budget;
mod http;
pub mod problems;
mod request;
mod service;
mod socket;
pub(crate) mod state;

use std::{
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use paperfloor_core::{Fault, Problem, Time};
use reqwest::{
    Url,
    header::{HeaderMap, LOCATION, RETRY_AFTER},
};
use serde::de::DeserializeOwned;

use self::{
    budget::{Budget, Hold},
    http::{header, receive, transmit},
    problems::*,
};
pub use self::{
    request::{Reply, Request},
    service::{Method, Pool, Route, Service},
};
pub(crate) use service::is_loopback;
pub(crate) use socket::Socket;

use crate::Settings;

const ATTEMPTS: u32 = 3;
/// An exchange answers in a fraction of a second, and a trader is waiting. A longer timeout
/// lengthens this too.
const EXCHANGES_ANSWER_WITHIN: Duration = Duration::from_secs(3);
const MOST_REDIRECTS: usize = 3;
/// Binance's longest ban.
const LONGEST_HOLD: Duration = Duration::from_secs(3 * 86_400);

/// Cheap to make and to clone. Its calls block, so async code makes them in `spawn_blocking`.
#[derive(Clone)]
pub struct Guard {
    settings: Arc<Settings>,
    folder: PathBuf,
    patience: Duration,
    /// How long an exchange may stay silent.
    silence: Duration,
    attempts: u32,
}

/// One request that has passed the allowlist.
struct Cleared<'a> {
    service: &'static Service,
    url: &'a Url,
    route: &'static Route,
}

impl Guard {
    /// `folder` holds what the processes of a home share. It is made by the first request.
    pub fn new(settings: Settings, folder: impl Into<PathBuf>) -> Self {
        let patience = settings.timeout;
        let silence = patience.min(EXCHANGES_ANSWER_WITHIN).max(patience * 3 / 10);
        Self {
            settings: Arc::new(settings),
            folder: folder.into(),
            patience,
            silence,
            attempts: ATTEMPTS,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A guard for long downloads, which waits out a whole window of a rate limit.
    pub fn patient(&self) -> Self {
        Self { patience: self.settings.timeout * 7, silence: self.settings.timeout, ..self.clone() }
    }

    /// A guard for diagnosis, which reports the first thing that goes wrong.
    pub fn without_retries(&self) -> Self {
        Self { patience: Duration::ZERO, attempts: 1, ..self.clone() }
    }

    /// A guard that keeps its own account of rate limits, under this name.
    pub(crate) fn apart(self, name: &str) -> Self {
        Self { folder: self.folder.join(name), ..self }
    }

    pub fn send(&self, request: &Request) -> Result<Reply, Fault> {
        self.read(request, Ok)
    }

    pub fn json<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Fault> {
        self.read(request, |reply| {
            // The parser's own message would quote the reply, which is not ours to trust.
            serde_json::from_slice(&reply.body).map_err(|_| {
                let page = reply.body.trim_ascii_start().starts_with(b"<");
                BAD_REPLY.with("cause", if page { "an HTML page" } else { "unexpected JSON" })
            })
        })
    }

    /// Sends a request and decodes its reply. A GET is tried again after a passing fault, which
    /// includes a reply that `decode` refuses as retryable.
    pub fn read<T>(
        &self,
        request: &Request,
        decode: impl Fn(Reply) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut attempt = 1;
        loop {
            let fault = match self.follow(request).and_then(&decode) {
                Ok(decoded) => return Ok(decoded),
                Err(fault) => fault,
            };
            let again = match fault.problem() {
                // Only the server's own 429 is worth another try: `admit` waits for it to lift.
                RATE_LIMITED => fault.details().contains_key("status"),
                BANNED => false,
                problem => problem.code.retryable && request.method == Method::Get,
            };
            // Silence is slow to learn of, so it gets one more try at most.
            let most =
                if fault.problem() == TIMED_OUT { self.attempts.min(2) } else { self.attempts };
            if !again || attempt >= most {
                return Err(fault.with("service", request.service.name));
            }
            thread::sleep(self.settings.timeout / 80 * 2_u32.pow(attempt));
            attempt += 1;
        }
    }

    /// Records a server's clock, on which its rate windows run.
    pub(crate) fn set_clock(&self, service: &'static Service, now: Time) -> Result<(), Fault> {
        self.budget(service, &service.base(&self.settings, None)?, |budget, local| {
            budget.skew = now.millis() - local;
        })
    }

    /// Where to keep something learned from a service, apart from any other host's.
    pub(crate) fn state_folder(&self, service: &Service, url: &Url) -> PathBuf {
        let host = url.host_str().unwrap_or_default().replace(['[', ']', ':'], "_");
        let port = url.port_or_known_default().unwrap_or_default();
        self.folder.join(format!("{}-{host}-{port}", service.name))
    }

    fn follow(&self, request: &Request) -> Result<Reply, Fault> {
        let service = request.service;
        let (base, mut url) = request.urls(&self.settings)?;
        if request.headers.iter().any(|(name, _)| !service.headers.contains(name)) {
            return Err(service.refusal(&url));
        }
        let silence = if service.exchange { self.silence } else { self.settings.timeout };
        let timeout = request.timeout.unwrap_or(silence);
        for _ in 0..=MOST_REDIRECTS {
            let route = service.judge(&self.settings, &base, request.method, &url)?;
            let cleared = Cleared { service, url: &url, route };
            self.admit(&cleared, request.weight)?;
            let at_base = url.origin() == base.origin();
            let response = transmit(request, &cleared, at_base, silence)?;
            if !response.status().is_redirection() {
                self.check_status(&cleared, response.status().as_u16(), response.headers())?;
                return receive(&cleared, response, timeout);
            }
            let next = header(response.headers(), LOCATION.as_str())
                .and_then(|location| url.join(&location).ok())
                .filter(|_| request.method == Method::Get);
            url = next.ok_or_else(|| service.refusal(&url))?;
        }
        Err(service.refusal(&url))
    }

    /// Pays for a request, waiting if the limit lifts soon enough.
    fn admit(&self, cleared: &Cleared, weight: u32) -> Result<(), Fault> {
        let mut patience = self.patience;
        loop {
            let take = |budget: &mut Budget, now| budget.take(cleared.route.pool, weight, now);
            let Err(hold) = self.budget(cleared.service, cleared.url, take)? else { return Ok(()) };
            patience = patience.checked_sub(hold.wait).ok_or_else(|| cleared.held(hold))?;
            thread::sleep(hold.wait);
        }
    }

    /// Decides by the status alone, and tells the other processes of any order to stop.
    fn check_status(
        &self,
        cleared: &Cleared,
        status: u16,
        headers: &HeaderMap,
    ) -> Result<(), Fault> {
        let used = cleared.route.used_header.and_then(|name| header(headers, name)?.parse().ok());
        if let (Some(pool), Some(used)) = (cleared.route.pool, used) {
            let catch_up = |budget: &mut Budget, now| budget.catch_up(pool, used, now);
            self.budget(cleared.service, cleared.url, catch_up)?;
        }
        let fault = match status {
            200..=299 => return Ok(()),
            418 | 429 => {
                let banned = status == 418;
                let told =
                    header(headers, RETRY_AFTER.as_str()).and_then(|text| retry_after(&text));
                let wait = told.unwrap_or(Duration::from_secs(if banned { 120 } else { 60 }));
                let hold = Hold { wait: wait.min(LONGEST_HOLD), banned };
                self.budget(cleared.service, cleared.url, |budget, now| budget.stop(hold, now))?;
                cleared.held(hold)
            }
            404 => cleared.fault(ABSENT),
            451 => cleared.fault(RESTRICTED),
            408 | 500..=599 => cleared.fault(SERVER_FAILED),
            _ => cleared.fault(REFUSED),
        };
        Err(fault.with("status", status))
    }

    fn budget<R>(
        &self,
        service: &Service,
        url: &Url,
        change: impl FnOnce(&mut Budget, i64) -> R,
    ) -> Result<R, Fault> {
        let path = self.state_folder(service, url).join("limits.json");
        state::update(&path, |budget| change(budget, local_time().millis()))
    }
}

impl Cleared<'_> {
    fn fault(&self, problem: Problem) -> Fault {
        self.service.fault(problem, self.url)
    }

    fn held(&self, hold: Hold) -> Fault {
        self.fault(if hold.banned { BANNED } else { RATE_LIMITED })
            .with("retry_after_seconds", hold.wait.as_millis().div_ceil(1000) as u64)
    }
}

/// This machine's clock. Nothing about a market is decided by it.
pub fn local_time() -> Time {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    Time::from_millis(elapsed.as_millis() as i64)
}

/// `Retry-After` is a number of seconds or an HTTP date.
fn retry_after(text: &str) -> Option<Duration> {
    text.parse().ok().map(Duration::from_secs).or_else(|| {
        let until = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        let millis = until.as_millisecond() - local_time().millis();
        Some(Duration::from_millis(millis.max(0) as u64))
    })
}
