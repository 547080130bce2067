//! Tries each exchange service once, to tell which of them answer from here.

use std::time::{Duration, Instant};

use paperfloor_core::{Fault, Market};

use crate::{
    Guard, Request, Service, Venue, VenueName,
    fetch::ARCHIVE,
    in_parallel, local_time,
    problems::{ABSENT, TIMED_OUT},
};

const AN_OLD_FILE: &str = "/data/spot/monthly/klines/BTCUSDT/1d/BTCUSDT-1d-2021-05.zip.CHECKSUM";

pub struct Check {
    pub service: &'static Service,
    /// The venue, where this is the API on which its perpetuals depend.
    pub perpetuals_of: Option<VenueName>,
    pub took: Duration,
    /// Where the service tells the time: how far its clock is ahead of ours, in milliseconds.
    pub outcome: Result<Option<i64>, Fault>,
}

#[derive(Clone, Copy)]
enum Trial {
    Api(VenueName, Market),
    Archive,
    Stream(VenueName, Market),
}

/// One check for each exchange service, made side by side and without retries.
pub fn probe(guard: &Guard) -> Vec<Check> {
    let guard = guard.without_retries();
    let markets = VenueName::ALL.into_iter();
    let markets = markets.flat_map(|name| name.exchange().markets.iter().map(move |it| (name, it)));
    let apis = markets.clone().map(|(name, it)| (it.api, Trial::Api(name, it.market)));
    let streams = markets.map(|(name, it)| (it.stream, Trial::Stream(name, it.market)));
    let trials = Vec::from_iter(apis.chain([(ARCHIVE, Trial::Archive)]).chain(streams));
    in_parallel(&trials, |&(service, trial)| {
        let started = Instant::now();
        let outcome = match trial {
            Trial::Api(name, market) => Venue::connect(&guard, name, market)
                .map(|venue| Some(venue.now().millis() - local_time().millis())),
            Trial::Archive => match guard.send(&Request::get(ARCHIVE, AN_OLD_FILE)) {
                Err(fault) if fault.problem() != ABSENT => Err(fault),
                _ => Ok(None),
            },
            Trial::Stream(name, market) => first_message(&guard, name, market).map(|()| None),
        };
        let perpetuals_of =
            if let Trial::Api(name, Market::Perp) = trial { Some(name) } else { None };
        Check { service, perpetuals_of, took: started.elapsed(), outcome }
    })
}

/// A stream on a wrong route connects and then says nothing, so only data shows that it works.
fn first_message(guard: &Guard, name: VenueName, market: Market) -> Result<(), Fault> {
    let venue = Venue::connect(guard, name, market)?;
    let mut socket = venue.subscribe(&venue.watchable(&[])?)?;
    let started = Instant::now();
    while started.elapsed() < guard.settings().timeout {
        if socket.poll()?.and_then(|text| venue.stream_time(&text)).is_some() {
            return Ok(());
        }
    }
    Err(TIMED_OUT.with("cause", "the stream is silent"))
}
