//! `paperfloor floor run`, and the rosters that `serve` hosts.
//!
//! A roster can start programs and name where keys are sent, so only this machine's operator can
//! run one: it is no command of the registry, and no token reaches it.

use std::{
    io::{self, IsTerminal},
    path::{self, Path, PathBuf},
    process,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use paperfloor_api::{Caller, Control, Response, Seat, Service};
use paperfloor_core::{Code, Fault, Problem, Time};
use paperfloor_runner::{Environment, Report, Roster, Run};
use serde_json::{Value, json};

use crate::{
    cli::{Options, read_document},
    server::{open_door, stop_signal},
    view::{self, Layout},
    wire::{Reply, system_failed},
};

const COMMAND: &str = "floor run";
const REDRAWN_EVERY: Duration = Duration::from_millis(250);
const MOST_ROWS_WATCHED: usize = 15;
/// So that the rest fits in 80 columns.
const NOT_WATCHED: [&str; 2] = ["kind", "equity"];
const INTERRUPTED: i32 = 130;
const STOPPING: &str = "Stopping once the turns in progress are recorded. Ctrl-C stops at once.\n";

const ONLY_HERE: Problem = Code::FORBIDDEN.problem(
    "Only the operator can run a roster, an arena or a scenario, on the machine that has the home.",
    "Leave out `--url` and any token, or start the server with `serve --roster FILE`.",
);

pub fn run(path: &Path, until: Option<Time>, options: &Options) -> Result<Option<Reply>, Fault> {
    let (service, control) = (options.service()?, Control::default());
    let style = ProgressStyle::with_template("{msg}").expect("the template is valid");
    let table = &ProgressBar::no_length().with_style(style);
    stop_on_signals_above(table.clone(), control.clone())?;
    let run = open(path, service, options, &control)?;
    let (look, (running, ended)) = (run.watcher(), mpsc::channel::<()>());
    let report = thread::scope(|scope| {
        if io::stderr().is_terminal() {
            scope.spawn(move || watch(table, look, &ended));
        }
        let _running = running;
        run.play(until, &control)
    });
    Ok(Some(reply(&report?)))
}

/// Rosters that run beside a server. They stop when this is dropped.
pub struct Hosting(Vec<(Control, JoinHandle<()>)>);

impl Hosting {
    /// None of the rosters starts unless all of them can.
    pub fn start(
        paths: &[&Path],
        service: &Arc<Service>,
        options: &Options,
    ) -> Result<Self, Fault> {
        let open = |path: &&Path| open(path, service.clone(), options, &Control::default());
        let start = |run: Run| {
            let control = Control::default();
            let played = control.clone();
            let play = move || {
                let outcome = run.play(None, &played);
                let reply = outcome.map_or_else(|it| Reply::refused(COMMAND, it), |it| reply(&it));
                view::note(&view::render(&reply.envelope(), Layout::for_terminal()));
            };
            (control, thread::spawn(play))
        };
        let runs = paths.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        Ok(Self(runs.into_iter().map(start).collect()))
    }
}

impl Drop for Hosting {
    fn drop(&mut self) {
        self.0.iter().for_each(|(control, _)| control.cancel());
        if self.0.iter().any(|(_, thread)| !thread.is_finished()) {
            let stopped = Control::default();
            stopped.cancel();
            _ = stop_on_signals(stopped);
        }
        self.0.drain(..).for_each(|(_, thread)| _ = thread.join());
    }
}

fn open(
    path: &Path,
    service: Arc<Service>,
    options: &Options,
    control: &Control,
) -> Result<Run, Fault> {
    let (path, document) = open_file(path, "roster", &service, options)?;
    let roster = Roster::read(document, path.parent().unwrap_or(&path), read_file)?;
    Run::open(service, &roster, &environment(), control)
}

pub fn environment() -> Environment {
    Environment::of_process().with_doors(open_door)
}

pub fn check_operator(service: &Service, options: &Options) -> Result<(), Fault> {
    let caller = options.token.clone().map_or(Caller::Operator, Caller::Token);
    if options.url.is_some() || service.seat(&caller)? != Seat::Operator {
        return Err(ONLY_HERE.into());
    }
    Ok(())
}

/// A file that can start programs, with its absolute path.
pub fn open_file(
    path: &Path,
    field: &str,
    service: &Service,
    options: &Options,
) -> Result<(PathBuf, Value), Fault> {
    check_operator(service, options)?;
    let path = path::absolute(path).map_err(system_failed)?;
    read_file(&path).map(|document| (path, document)).map_err(|fault| fault.at(field))
}

pub fn read_file(path: &Path) -> Result<Value, Fault> {
    read_document(&path.to_string_lossy())
}

pub fn reply(report: &Report) -> Reply {
    Response::noted(COMMAND, report, report.notes.clone()).into()
}

/// Redraws the standings on standard error until the run has ended.
fn watch(
    table: &ProgressBar,
    look: impl Fn() -> Result<Report, Fault>,
    ended: &mpsc::Receiver<()>,
) {
    while ended.recv_timeout(REDRAWN_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
        if let Ok(mut report) = look() {
            report.standings.truncate(MOST_ROWS_WATCHED);
            let mut shown = json!({"data": report});
            for row in shown["data"]["standings"].as_array_mut().into_iter().flatten() {
                row.as_object_mut().map(|row| NOT_WATCHED.map(|it| row.shift_remove(it)));
            }
            // A terminal's echo of Ctrl-C takes a line, and so leaves the top one behind.
            table.set_message(format!(" \n{}", view::render(&shown, Layout::for_terminal())));
        }
    }
    table.finish_and_clear();
}

/// The first signal lets the replies that are paid for arrive. Another ends the process.
pub fn stop_on_signals(control: Control) -> Result<(), Fault> {
    stop_on_signals_above(ProgressBar::hidden(), control)
}

fn stop_on_signals_above(table: ProgressBar, control: Control) -> Result<(), Fault> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(system_failed)?;
    let mut signal = runtime.block_on(async { stop_signal() }).map_err(system_failed)?;
    let listen = async move {
        loop {
            signal.await;
            if control.is_cancelled() {
                process::exit(INTERRUPTED);
            }
            control.cancel();
            table.suspend(|| view::note(STOPPING));
            let Ok(next) = stop_signal() else { return };
            signal = next;
        }
    };
    thread::spawn(move || runtime.block_on(listen));
    Ok(())
}
