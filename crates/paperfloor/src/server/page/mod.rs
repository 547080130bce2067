//! What `paperfloor ui` serves beside REST and MCP: the page, and the routes that only it calls.

mod assets;
mod files;
mod keys;
mod opener;

use std::{
    net::SocketAddr,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use axum::{
    Router,
    extract::{Path, Request, State},
    http::header,
    response::Response,
    routing::post,
};
use paperfloor_api::{Caller, Control, Name, SeatKind, Transport, aliases, commands};
use paperfloor_core::{Code, Fault, Kind, Problem};
use serde_json::{Value, json};
use tempfile::{TempDir, TempPath};
use tokio::task::block_in_place;

pub use self::assets::WHY_NO_PAGE;
use self::keys::{Holder, Keys};
use super::{Server, guard, rest};
use crate::{
    cli::Options,
    executor::Executor,
    view,
    wire::{Reply, parse_arguments},
};

const NOT_BUILT: Problem = Code::new("page_not_built", Kind::Unavailable).problem(
    "This Paperfloor was built without its page.",
    "Install Node.js 20 or later with npm, and build again with PAPERFLOOR_REQUIRE_PAGE=1 set.",
);
const NOT_LOCAL: Problem = Code::USAGE.problem(
    "The page is served from a home on this machine.",
    "Leave out `--url`, or run `paperfloor ui` where the home is.",
);
const NOT_AN_OVERSEER: Problem = Code::FORBIDDEN.problem(
    "The page shows every trader, which this seat may not see.",
    "Leave out the token, or use an operator's or a viewer's.",
);
const DEAD_LINK: Problem = Code::UNAUTHORIZED.problem(
    "This link has been used, or is more than ten minutes old.",
    "Get another from a page that is signed in, or start `paperfloor ui` again.",
);
const NOT_SIGNED_IN: Problem = Code::UNAUTHORIZED
    .problem("This page is not signed in.", "Open the link that `paperfloor ui` printed.");
const READ_ONLY: Problem =
    Code::FORBIDDEN.problem("This page may only read.", "Start `paperfloor ui` with no token.");

type Outcome = Result<Response, Fault>;

pub struct Page {
    keys: Keys,
    person: Caller,
    /// The person's, when the server started.
    seat: SeatKind,
    bundle: Option<PathBuf>,
    opens_a_browser: bool,
    /// What the browser was opened on, until somebody signs in.
    link_file: Mutex<Option<TempPath>>,
    upload: Mutex<Option<TempDir>>,
}

impl Page {
    /// A token in `options` fixes the seat of whoever signs in.
    pub fn new(
        bundle: Option<PathBuf>,
        opens_a_browser: bool,
        options: &Options,
    ) -> Result<Self, Fault> {
        if bundle.is_none() && !assets::WHY_NO_PAGE.is_empty() {
            return Err(NOT_BUILT.with("cause", assets::WHY_NO_PAGE));
        }
        if options.url.is_some() {
            return Err(NOT_LOCAL.at("url"));
        }
        let person = options.token.clone().map_or(Caller::Operator, Caller::Token);
        let seat = options.service()?.seat(&person)?.kind();
        if !matches!(seat, SeatKind::Operator | SeatKind::Viewer) {
            return Err(NOT_AN_OVERSEER.at("token"));
        }
        let (keys, link_file, upload) = Default::default();
        Ok(Self { keys, person, seat, bundle, opens_a_browser, link_file, upload })
    }

    pub(super) fn caller(&self, server: &Server, key: &str) -> Option<Caller> {
        // The bridge never has more than the person, whose token may have been revoked.
        let is_operator =
            || server.service.seat(&self.person).is_ok_and(|it| it.kind() == SeatKind::Operator);
        Some(match self.keys.holder(key)? {
            Holder::Bridge if is_operator() => Caller::Bridge,
            _ => self.person.clone(),
        })
    }

    pub(super) fn announce(&self, mut address: SocketAddr, options: &Options) -> Result<(), Fault> {
        super::warn_if_exposed(address);
        if address.ip().is_unspecified() {
            address.set_ip([127, 0, 0, 1].into());
        }
        let url = format!("http://{address}");
        let link = format!("{url}{}", self.new_link()?);
        if options.json {
            view::show(
                &paperfloor_api::Response::done("ui", json!({"url": url, "link": link})).into(),
                true,
            );
        } else {
            view::print(&format!("{link}\n"));
            view::note(
                "The link signs one browser in, within ten minutes. Ctrl-C stops the page.\n",
            );
        }
        if self.opens_a_browser {
            // The link is printed too, so a failure needs no word.
            self.keep_link_file(opener::open_browser(&link).ok());
        }
        Ok(())
    }

    fn keep_link_file(&self, file: Option<TempPath>) {
        *self.link_file.lock().unwrap_or_else(PoisonError::into_inner) = file;
    }

    /// The secret is in the fragment, which a browser sends to nobody.
    fn new_link(&self) -> Result<String, Fault> {
        Ok(format!("/#sign-in={}", self.keys.new_link(Instant::now())?))
    }

    /// The key of a person who is signed in, and whose seat still holds.
    fn person_in(&self, server: &Server, request: &Request) -> Result<String, Fault> {
        let key = guard::bearer(request.headers());
        let key = key.filter(|key| self.keys.holder(key) == Some(Holder::Person));
        let key = key.ok_or(NOT_SIGNED_IN)?;
        block_in_place(|| server.seat(key)).map(|_| key.into())
    }
}

pub(super) fn routes(server: &Server) -> Router<Arc<Server>> {
    let Some(page) = server.page.clone() else { return Router::new() };
    let public = assets::routes(page.bundle.as_ref());
    let handler =
        async move |State(server): State<Arc<Server>>, Path(path): Path<String>, request| {
            answer(&server, &page, &path, request)
                .await
                .unwrap_or_else(|fault| rest::refusal("", fault))
        };
    public.route("/page/{*path}", post(handler))
}

async fn answer(server: &Server, page: &Page, path: &str, request: Request) -> Outcome {
    if path == "sign-in" {
        let secret = guard::bearer(request.headers()).unwrap_or_default();
        let key = page.keys.redeem(secret, Instant::now())?.ok_or(DEAD_LINK)?;
        page.keep_link_file(None);
        return Ok(done(json!({"key": key})));
    }
    let key = match page.person_in(server, &request) {
        Ok(key) => key,
        Err(fault) => {
            guard::discard(request.into_body());
            return Err(fault);
        }
    };
    let (head, body) = request.into_parts();
    if let Some(name) = path.strip_prefix("upload/") {
        if page.seat != SeatKind::Operator {
            return Err(READ_ONLY.into());
        }
        let length = head.headers.get(header::CONTENT_LENGTH);
        let declared = length.and_then(|length| length.to_str().ok()?.parse().ok());
        return files::upload(page, name, declared, body).await;
    }
    let args = parse_arguments(&guard::admit(&head.headers, body).await?.1)?;
    if let Some(command) = path.strip_prefix("watch/") {
        let (client, command) = (server.client(key, Transport::Watch), command.replace('/', " "));
        return Ok(reply(
            client.call_on(&Executor::Pool, &command, args, Control::default()).await,
        ));
    }
    match path {
        "session" => {
            let reads = commands().iter().chain(aliases()).filter(|spec| !spec.changes);
            let reads: Vec<_> = reads.map(|spec| spec.name).collect();
            let bridge_key = page.keys.bridge_key(&key);
            Ok(done(json!({"seat": page.seat, "bridge_key": bridge_key, "reads": reads})))
        }
        "pulse" => {
            let floor = args["floor"].as_str().and_then(|name| name.parse::<Name>().ok());
            Ok(done(json!(block_in_place(|| server.service.pulse(floor.as_ref()))?)))
        }
        "link" => Ok(done(json!({"link": page.new_link()?}))),
        "sign-out" => {
            page.keys.sign_out(&key);
            Ok(done(json!({})))
        }
        "report" => files::report(server.client(key, Transport::Rest), args).await,
        _ => Err(rest::NO_ROUTE.into()),
    }
}

fn done(data: Value) -> Response {
    reply(paperfloor_api::Response::done("ui", data).into())
}

fn reply(reply: Reply) -> Response {
    rest::respond(rest::status(reply.error), reply.json)
}
