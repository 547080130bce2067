//! REST on a loopback port for a run's programs, which so need no path to the home.

use std::{
    net::Ipv4Addr,
    sync::Arc,
    thread::{self, JoinHandle},
};

use axum::{
    Router,
    extract::{Request, State},
    response::Response,
    routing::post,
};
use paperfloor_api::{Caller, Control, Service, Transport};
use paperfloor_core::Fault;
use paperfloor_runner::Door;
use tokio::{net::TcpListener, runtime::Builder, sync::oneshot};

use super::{guard, rest};
use crate::{
    client::Client,
    executor::Executor,
    wire::{Reply, parse_arguments, system_failed},
};

struct Loopback {
    url: String,
    serving: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Drop for Loopback {
    /// The home is let go of only once the server has ended.
    fn drop(&mut self) {
        if let Some((open, thread)) = self.serving.take() {
            drop(open);
            _ = thread.join();
        }
    }
}

impl Door for Loopback {
    fn url(&self) -> &str {
        &self.url
    }
}

pub fn open_door(service: &Arc<Service>) -> Result<Arc<dyn Door>, Fault> {
    let runtime = Builder::new_current_thread().enable_all().build().map_err(system_failed)?;
    let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
    let listener = listener.map_err(system_failed)?;
    let url = format!("http://{}", listener.local_addr().map_err(system_failed)?);
    let routes = Router::new().route("/v1/{*command}", post(command)).with_state(service.clone());
    let (open, closed) = oneshot::channel::<()>();
    runtime.spawn(axum::serve(listener, routes).into_future());
    let thread = thread::spawn(move || _ = runtime.block_on(closed));
    Ok(Arc::new(Loopback { url, serving: Some((open, thread)) }))
}

async fn command(State(service): State<Arc<Service>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    let command = rest::command_of(&head.uri);
    let call = async {
        let (token, body) = guard::admit(&head.headers, body).await?;
        let (args, caller) = (parse_arguments(&body)?, Caller::Token(token));
        let client = Client::Local { service, caller, transport: Transport::Rest };
        Ok(client.call_on(&Executor::Pool, &command, args, Control::default()).await)
    };
    let reply = call.await.unwrap_or_else(|fault| Reply::refused(&command, fault));
    rest::respond(rest::status(reply.error), reply.json)
}
