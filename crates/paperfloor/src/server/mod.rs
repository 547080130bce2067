//! `paperfloor serve`: REST and MCP over HTTP.

mod door;
mod guard;
mod ops;
mod page;
mod rest;

use std::{net::SocketAddr, path::Path, sync::Arc, thread, time::Duration};

use axum::{
    Router,
    extract::{Request, State},
    http::request::Parts,
    middleware,
    response::Response,
    routing::any,
    serve::ListenerExt,
};
use paperfloor_api::{Caller, Keeper, SeatKind, Service, Transport};
use paperfloor_core::{Code, Fault, Kind, Problem};
use serde_json::json;
use tokio::{net::TcpListener, sync::oneshot};

use self::guard::Hosts;
pub use self::{
    door::open_door,
    guard::is_loopback,
    ops::{Operations, Visit},
    page::{Page, WHY_NO_PAGE},
};
use crate::{
    cli::Options,
    client::Client,
    mcp,
    roster::Hosting,
    view,
    wire::{parse_arguments, system_failed},
};

const CANNOT_LISTEN: Problem = Code::new("address_unavailable", Kind::Unavailable).problem(
    "The server cannot listen on that address.",
    "Choose another with `--listen`; port 0 picks a free one.",
);

const ALERT_PAUSE: Duration = Duration::from_secs(1);

struct Server {
    service: Arc<Service>,
    hosts: Hosts,
    page: Option<Arc<Page>>,
    operations: Arc<Operations>,
}

/// A request whose token is good, with its body read.
struct Authenticated {
    token: String,
    seat: SeatKind,
    head: Parts,
    body: Vec<u8>,
}

impl Server {
    fn client(&self, token: String, transport: Transport) -> Client {
        Client::Served(self.operations.visit(&self.service, &token, self.caller(&token), transport))
    }

    fn caller(&self, token: &str) -> Caller {
        let of_the_page = self.page.as_ref().and_then(|page| page.caller(self, token));
        of_the_page.unwrap_or_else(|| Caller::Token(token.into()))
    }

    fn seat(&self, token: &str) -> Result<SeatKind, Fault> {
        Ok(self.service.seat(&self.caller(token))?.kind())
    }

    async fn authenticate(&self, request: Request) -> Result<Authenticated, Fault> {
        let (head, body) = request.into_parts();
        let (token, body) = guard::admit(&head.headers, body).await?;
        Ok(Authenticated { seat: self.seat(&token)?, token, head, body })
    }
}

/// Serves until Ctrl-C or SIGTERM.
pub fn serve(
    listen: SocketAddr,
    allowed: Vec<String>,
    rosters: &[&Path],
    page: Option<Page>,
    operations: Operations,
    options: &Options,
) -> Result<(), Fault> {
    // No roster may start, and pay for a model's call, on a server that cannot listen.
    let listener = std::net::TcpListener::bind(listen)
        .map_err(|error| CANNOT_LISTEN.at("listen").with("cause", error.to_string()))?;
    listener.set_nonblocking(true).map_err(system_failed)?;
    let hosts = Hosts { listening_on: listen.ip(), allowed };
    let (service, page, operations) =
        (options.service()?, page.map(Arc::new), Arc::new(operations));
    let server = Arc::new(Server { service, hosts, page, operations: operations.clone() });
    let rosters = Hosting::start(rosters, &server.service, options)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(ops::MOST_THREADS)
        // Idle threads take calls in turn, so after a burst they would all stay, each with its heap.
        .thread_keep_alive(Duration::from_millis(500))
        .enable_all()
        .build()
        .map_err(system_failed)?;
    let served = runtime.block_on(async {
        // A database that is down may come back, but a newer home will never open.
        server.service.home().err().filter(|fault| !fault.code().retryable).map_or(Ok(()), Err)?;
        let stop = stop_signal().map_err(system_failed)?;
        let listener = TcpListener::from_std(listener).map_err(system_failed)?;
        let address = listener.local_addr().map_err(system_failed)?;
        match &server.page {
            Some(page) => page.announce(address, options)?,
            None => announce(address, options),
        }
        tracing::info!(%address, version = env!("CARGO_PKG_VERSION"), "started");
        let told = operations.clone();
        let _keeper = Keeper::start(server.service.clone(), move |floor, trouble| {
            told.report_feed(floor, trouble)
        });
        send_alerts(server.service.clone());
        let (stopping, stopped) = oneshot::channel::<()>();
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let serving = axum::serve(listener, routes(server))
            .with_graceful_shutdown(async { _ = stopped.await });
        let serving = tokio::spawn(serving.into_future());
        stop.await;
        drop(stopping);
        operations.drain(serving).await;
        Ok(())
    });
    // This drops, and so cancels, the calls that outlasted their grace.
    runtime.shutdown_timeout(ops::GRACE);
    drop(rosters);
    if served.is_ok() {
        operations.finish();
    }
    served
}

/// For as long as the process lives. `alert status` tells of an outlet that fails.
fn send_alerts(service: Arc<Service>) {
    thread::spawn(move || {
        loop {
            let sent = service.home().and_then(paperfloor_api::deliver_alerts);
            thread::sleep(if sent.is_ok() { ALERT_PAUSE } else { ALERT_PAUSE * 30 });
        }
    });
}

fn routes(server: Arc<Server>) -> Router {
    Router::new()
        .route("/v1/{*command}", any(rest::command))
        .route("/openapi.json", any(rest::openapi))
        .route("/mcp", any(mcp_endpoint))
        .merge(page::routes(&server))
        .merge(ops::routes())
        .fallback(rest::no_route)
        .layer(middleware::from_fn_with_state(server.clone(), guard::check_host_and_origin))
        .layer(middleware::from_fn_with_state(server.clone(), ops::count))
        .with_state(server)
}

async fn mcp_endpoint(State(server): State<Arc<Server>>, request: Request) -> Response {
    match server.authenticate(request).await {
        Ok(Authenticated { token, seat, head, body }) => {
            // The SDK would answer with plain text, which has no code.
            if let Err(fault) = parse_arguments(&body) {
                return rest::refusal("", fault);
            }
            let request = Request::from_parts(head, body.into());
            mcp::answer_http(server.client(token, Transport::Mcp), seat, request).await
        }
        Err(fault) => rest::refusal("", fault),
    }
}

fn announce(address: SocketAddr, options: &Options) {
    let url = format!("http://{address}");
    if options.json {
        view::show(&paperfloor_api::Response::done("serve", json!({"url": url})).into(), true);
    } else {
        view::print(&format!("Listening on {url}\n"));
        view::note(&format!(
            "  REST     POST {url}/v1/GROUP/COMMAND, described by {url}/openapi.json\n  \
             MCP      {url}/mcp\n\
             Every request needs `Authorization: Bearer TOKEN`. To make a token, run this on the \
             same home:\n  paperfloor token create --seat operator\n"
        ));
    }
    warn_if_exposed(address);
}

fn warn_if_exposed(address: SocketAddr) {
    if !address.ip().is_loopback() {
        view::note(
            "Other machines can reach this address. Put TLS in front: tokens travel as plain text.\n",
        );
    }
}

/// Listens from now on, so that a signal just after the address is printed is not missed.
#[cfg(unix)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}
