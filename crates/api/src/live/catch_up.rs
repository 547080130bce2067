//! Fetching the minutes that a floor's wallets are waiting for.

use std::{
    fs::{self, File, TryLockError},
    ops::Range,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use paperfloor_core::{Code, Fault, Instrument, Interval, Market, MarketId, Time};
use paperfloor_feeds::{BarKind, Known, Venue, in_parallel, problems};
use paperfloor_floor::{Arrival, Floor, Home, Intake, Minutes};

use super::{
    Contact, Link, Live, MINUTE, confirm_clock, link::CLOCK_UNPROVEN, listing::follow_rules,
};
use crate::Control;

/// The folder of the home in which processes take turns to fetch.
pub(crate) const LOCKS: &str = "live";

/// Each round is recorded before the next, so a long absence is made up even under a rate limit.
const MINUTES_A_ROUND: usize = 7 * 24 * 60;
/// A reading of the venue's clock serves reads for this long.
const READING_SERVES: Interval = Interval::SECOND;
/// A new minute's first bar takes a moment to appear.
const BARS_APPEAR_WITHIN: Interval = Interval::SECOND.times(5);
/// Another process may have read the clock a moment later, and recorded it first.
const CLOCKS_AGREE_WITHIN: Interval = Interval::SECOND.times(5);
const MOST_SECOND_TRIES: usize = 3;

/// The folder also tells a transport, without a lock, that calls on this home may have to wait.
pub(crate) fn prepare_home(home: &Home) {
    fs::create_dir_all(home.folder().join(LOCKS)).ok();
}

pub(super) struct CatchUp<'a> {
    pub live: &'a Live,
    pub home: &'a Home,
    pub floor: &'a Floor,
    pub control: &'a Control,
    /// Whether the clock must move even within a minute.
    pub exactly: bool,
}

/// What the floor lacks at one reading of the clock.
struct Lack {
    now: Time,
    feed_lost: bool,
    markets: Vec<(MarketId, Instrument, Time)>,
}

#[derive(Default)]
struct Round {
    trouble: Option<Fault>,
    /// Some market had more minutes waiting than a round takes.
    unfinished: bool,
    /// Some bar has closed by the clock, and the venue has not confirmed it yet.
    unconfirmed: bool,
}

impl Round {
    fn is_whole(&self) -> bool {
        self.trouble.is_none() && !self.unfinished
    }
}

impl CatchUp<'_> {
    pub fn run(&self) -> Result<Arc<Contact>, Fault> {
        let (began, timeout) = (self.live.now(), self.home.guard()?.settings().timeout);
        let (mut turn, mut second_tries) = (None, 0);
        let (link, trouble) = loop {
            self.control.check()?;
            let link = match self.connect()? {
                Ok(link) => link,
                Err(fault) => {
                    self.record(Intake { lost: true, ..Intake::default() })?;
                    break (Err(fault.clone()), Some(fault));
                }
            };
            let mut lack = self.lack(&link)?;
            if turn.is_none() && !lack.markets.is_empty() {
                if turn.insert(self.take_turn(timeout)).waited {
                    continue;
                }
                lack = self.lack(&link)?;
            }
            let round = self.round(&link, lack)?;
            if round.unfinished {
                continue;
            }
            let early =
                round.unconfirmed && link.now() < link.now().floor(MINUTE) + BARS_APPEAR_WITHIN;
            let aged =
                round.trouble.is_none() && link.read_at + CLOCKS_AGREE_WITHIN < self.live.now();
            if second_tries == MOST_SECOND_TRIES || !(early || aged) {
                break (Ok(link), round.trouble);
            }
            second_tries += 1;
            thread::sleep(if early { timeout / 10 } else { Duration::ZERO });
        };
        // A failure serves for as long as it took, so that reads do not each wait for a timeout.
        let ended = self.live.now();
        let took =
            Interval::from_millis(ended.millis() - began.millis()).filter(|_| trouble.is_some());
        let serves = ended..ended + took.unwrap_or(READING_SERVES).max(READING_SERVES);
        let contact = Arc::new(Contact { link, trouble, serves });
        self.live.contacts.lock().insert(self.floor.name().clone(), contact.clone());
        Ok(contact)
    }

    /// The inner error is the venue's.
    fn connect(&self) -> Result<Result<Link, Fault>, Fault> {
        let feed = self.floor.charter()?.and_then(|charter| charter.feed.as_ref());
        let source = feed.and_then(|feed| Some((feed.venue?, *feed.markets.first()?)));
        let source = source.expect("only a live floor catches up");
        Ok(Link::open(self.home.guard()?, source, || self.live.now()))
    }

    fn lack(&self, link: &Link) -> Result<Lack, Fault> {
        self.floor.gateway().peek(|state, _| {
            let wanted = state.wanted_minutes().into_iter();
            let due = wanted.filter(|(_, from)| *from < link.now().floor(MINUTE));
            let markets = due.map(|(id, from)| (id, state.markets.instrument(id).clone(), from));
            Ok(Lack { now: state.now, feed_lost: state.feed_lost, markets: markets.collect() })
        })
    }

    fn round(&self, link: &Link, lack: Lack) -> Result<Round, Fault> {
        let minute = link.now().floor(MINUTE);
        if link.now() + CLOCKS_AGREE_WITHIN < lack.now {
            self.record(Intake { lost: true, ..Intake::default() })?;
            return Ok(Round { trouble: Some(CLOCK_UNPROVEN.into()), ..Round::default() });
        }
        let same_minute = minute <= lack.now;
        if same_minute && lack.markets.is_empty() && !lack.feed_lost && !self.exactly {
            return Ok(Round::default());
        }
        let fetched = in_parallel(&lack.markets, |(market, instrument, from)| {
            self.control.check()?;
            let venue = link.venue(instrument.market)?;
            // Each page repeats the last bar of the page before, which proves that it had closed.
            let page = venue.page_rows() - 1;
            let end =
                minute.min(*from + MINUTE.times(MINUTES_A_ROUND.next_multiple_of(page) as i64));
            Ok((arrival(&venue, *market, instrument, *from..end)?, end))
        });
        let (mut round, mut arrivals) = (Round::default(), Vec::new());
        for result in fetched {
            match result {
                Ok((arrival, end)) => {
                    round.unfinished |= end < minute && arrival.span.end >= end && !arrival.ended;
                    round.unconfirmed |= arrival.span.end < end;
                    arrivals.push(arrival);
                }
                Err(fault) => round.trouble = Some(fault),
            }
        }
        self.control.check()?;
        let trading = arrivals.iter().filter(|arrival| !arrival.ended);
        let proven = trading.map(|arrival| arrival.span.end).max();
        let confirmed = match same_minute || proven >= Some(minute) {
            true => Ok(()),
            false => confirm_clock(&link.first),
        };
        let intake = match confirmed {
            Ok(()) => Intake { now: Some(link.now()), arrivals, ..Intake::default() },
            Err(fault) => {
                round.unconfirmed |= fault.code() == Code::MARKET_DATA_STALE;
                round.trouble.get_or_insert(fault);
                Intake { now: proven, lost: true, arrivals, ..Intake::default() }
            }
        };
        self.record(intake)?;
        // Missed minutes are settled on the rules that they began with.
        for (market, own, _) in lack.markets.iter().filter(|_| round.is_whole()) {
            let listed = link.venue(own.market).and_then(|venue| venue.listing(&own.symbol));
            listed.map_or(Ok(()), |listed| follow_rules(self.floor, (*market, own), listed))?;
        }
        Ok(round)
    }

    fn record(&self, intake: Intake) -> Result<(), Fault> {
        self.floor.catching_up(|desk| desk.take_in(self.home, intake))
    }

    /// Waits for any other caller that is fetching for this floor, since it fetches the same
    /// minutes. This only spares requests, so a caller that cannot get its turn goes ahead.
    fn take_turn(&self, patience: Duration) -> Turn {
        prepare_home(self.home);
        let path = self.home.folder().join(LOCKS).join(format!("{}.lock", self.floor.name()));
        let file = File::create(path).ok();
        let is_taken = |file: &File| matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        let (began, mut waited) = (Instant::now(), false);
        while file.as_ref().is_some_and(is_taken)
            && began.elapsed() < patience
            && !self.control.is_cancelled()
        {
            waited = true;
            thread::sleep(Duration::from_millis(20));
        }
        Turn { _lock: file, waited }
    }
}

struct Turn {
    _lock: Option<File>,
    waited: bool,
}

/// As much of `span` as the bars, the marks and the funding all cover.
fn arrival(
    venue: &Venue,
    market: MarketId,
    Instrument { symbol, market: kind, .. }: &Instrument,
    span: Range<Time>,
) -> Result<Arrival, Fault> {
    let Known { rows: bars, mut through, ended } =
        venue.closed_bars(symbol, BarKind::Trade, MINUTE, span.clone())?;
    let traded = span.start..if ended {
        bars.last().map_or(span.start, |bar| bar.time + MINUTE)
    } else {
        through
    };
    let mut minutes = Minutes { bars, ..Minutes::default() };
    if *kind == Market::Perp && !traded.is_empty() {
        let marks = venue.closed_bars(symbol, BarKind::Mark, MINUTE, traded.clone());
        minutes.marks = rows_of(marks, ended, &mut through)?;
        minutes.funding = rows_of(venue.funding(symbol, traded), ended, &mut through)?;
    }
    Ok(Arrival { market, span: span.start..through, minutes, ended })
}

/// Cuts `through` to what is known. Of a delisted symbol, whatever the venue still has must do.
fn rows_of<T>(
    known: Result<Known<T>, Fault>,
    ended: bool,
    through: &mut Time,
) -> Result<Vec<T>, Fault> {
    match known {
        Ok(known) if ended => Ok(known.rows),
        Ok(known) => {
            *through = known.through.min(*through);
            Ok(known.rows)
        }
        Err(fault) if ended && fault.problem() == problems::REFUSED => Ok(Vec::new()),
        Err(fault) => Err(fault),
    }
}
