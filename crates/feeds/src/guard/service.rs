//! How an outside service is declared, and the one check that every URL must pass.

use std::{net::IpAddr, time::Duration};

use paperfloor_core::{Code, Fault, Kind, Problem};
use reqwest::Url;

use super::problems::OFFLINE;
use crate::{Settings, VenueName};

const NOT_ALLOWED: Problem = Code::new("request_not_allowed", Kind::Permission).problem(
    "The request is not on the allowlist of public reads.",
    "Paperfloor sends no order and reads no account. Check the base URL settings.",
);
const BAD_BASE: Problem = Code::INVALID_ARGUMENT.problem(
    "A base URL is not a plain http, https, ws or wss address.",
    "Give a URL such as http://127.0.0.1:8080, with no user name, query or fragment.",
);

/// Domains that take orders. Only the routes in this crate's own list reach them, whatever URL
/// a user gives for a webhook or a model.
fn exchange_domains() -> impl Iterator<Item = &'static str> {
    let venues = VenueName::ALL.into_iter().flat_map(|name| name.exchange().domains);
    venues.copied().chain(["deribit.com"])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
}

/// A limit that all processes of a home share: so much weight in any such window.
#[derive(Clone, Copy, Debug)]
pub struct Pool {
    pub name: &'static str,
    pub limit: u32,
    pub window: Duration,
}

/// One request that may be sent.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub method: Method,
    /// Matched whole. A segment may be `*` (any one name) or a choice such as `daily|monthly`.
    pub path: &'static str,
    pub query_names: &'static [&'static str],
    pub pool: Option<Pool>,
    /// The reply header in which the server counts what this address has used of the pool.
    pub used_header: Option<&'static str>,
    pub max_bytes: u64,
}

impl Route {
    pub const fn get(path: &'static str, query_names: &'static [&'static str]) -> Self {
        let max_bytes = 8 << 20;
        Self { method: Method::Get, path, query_names, pool: None, used_header: None, max_bytes }
    }

    pub const fn post(path: &'static str) -> Self {
        Self { method: Method::Post, ..Self::get(path, &[]) }
    }

    pub const fn in_pool(self, pool: Pool) -> Self {
        Self { pool: Some(pool), ..self }
    }

    pub const fn up_to(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    fn matches(&self, method: Method, path: &str, url: &Url) -> bool {
        let fits = |(pattern, segment): (&str, &str)| match pattern {
            "*" => is_plain_name(segment),
            _ => pattern.split('|').any(|choice| choice == segment),
        };
        method == self.method
            && self.path.split('/').count() == path.split('/').count()
            && self.path.split('/').zip(path.split('/')).all(fits)
            && url.query_pairs().all(|(name, _)| self.query_names.contains(&&*name))
    }
}

/// A name that no server could decode into another path. Escapes of non-ASCII bytes pass,
/// because `币安人生USDT` is a real symbol.
fn is_plain_name(segment: &str) -> bool {
    let escapes_ascii = |tail: &str| !tail.starts_with(['8', '9', 'A', 'B', 'C', 'D', 'E', 'F']);
    !segment.is_empty()
        && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:%*@".contains(&byte))
        && !segment.split('%').skip(1).any(escapes_ascii)
}

/// One outside host, and all that may be asked of it.
#[derive(Debug)]
pub struct Service {
    pub name: &'static str,
    /// The environment variable that replaces `url`.
    pub variable: &'static str,
    pub url: &'static str,
    pub routes: &'static [Route],
    /// The request headers that callers may set, in lower case.
    pub headers: &'static [&'static str],
    /// A domain whose hosts a GET may be redirected to over HTTPS, on one of `routes`.
    pub redirect_domain: Option<&'static str>,
    pub(crate) exchange: bool,
}

impl Service {
    pub const fn new(
        name: &'static str,
        variable: &'static str,
        url: &'static str,
        routes: &'static [Route],
    ) -> Self {
        Self { name, variable, url, routes, headers: &[], redirect_domain: None, exchange: false }
    }

    pub const fn with_headers(self, headers: &'static [&'static str]) -> Self {
        Self { headers, ..self }
    }

    pub const fn redirecting_to(self, domain: &'static str) -> Self {
        Self { redirect_domain: Some(domain), ..self }
    }

    /// The base URL in force: the one given, else the setting, else the service's own.
    pub fn base(&self, settings: &Settings, given: Option<&str>) -> Result<Url, Fault> {
        let set = settings.urls.get(self.variable).map(String::as_str);
        let plain = |url: &Url| {
            ["http", "https", "ws", "wss"].contains(&url.scheme())
                && has_no_extras(url)
                && url.query().is_none()
        };
        Url::parse(given.or(set).unwrap_or(self.url))
            .ok()
            .filter(plain)
            .ok_or_else(|| BAD_BASE.with("setting", self.variable))
    }

    /// Finds the route that allows a request, without sending anything. A refusal names the
    /// host alone, since a path may hold a secret.
    pub fn judge(
        &self,
        settings: &Settings,
        base: &Url,
        method: Method,
        url: &Url,
    ) -> Result<&'static Route, Fault> {
        let at_exchange = exchange_domains().any(|domain| is_under(url, domain));
        let redirected = method == Method::Get
            && url.scheme() == "https"
            && url.port().is_none()
            && self.redirect_domain.is_some_and(|domain| is_under(url, domain));
        let path = if at_exchange {
            (self.exchange && url.origin() == base.origin()).then_some(url.path())
        } else if url.origin() == base.origin() {
            url.path().strip_prefix(base.path().trim_end_matches('/'))
        } else {
            redirected.then_some(url.path())
        };
        let route = path
            .filter(|_| has_no_extras(url))
            .map(|path| if path == "/" { "" } else { path })
            .and_then(|path| self.routes.iter().find(|route| route.matches(method, path, url)))
            .ok_or_else(|| self.refusal(url))?;
        if settings.offline && !is_loopback(url) {
            return Err(self.fault(OFFLINE, url));
        }
        Ok(route)
    }

    pub(super) fn refusal(&self, url: &Url) -> Fault {
        self.fault(NOT_ALLOWED, url)
    }

    pub(super) fn fault(&self, problem: Problem, url: &Url) -> Fault {
        problem.with("service", self.name).with("host", url.host_str())
    }
}

fn has_no_extras(url: &Url) -> bool {
    url.username().is_empty() && url.password().is_none() && url.fragment().is_none()
}

fn is_under(url: &Url, domain: &str) -> bool {
    let host = url.host_str().unwrap_or_default().trim_end_matches('.');
    host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
