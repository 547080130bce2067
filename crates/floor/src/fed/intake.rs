//! Taking in minutes, and moving the clock and the wallets over them.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use paperfloor_core::{Code, Fault, Instrument, MarketId, Problem, Time};
use paperfloor_data::ContentHash;
use serde::{Deserialize, Serialize};

use super::{
    Chore, Glimpse, MINUTE, Minutes, Tape,
    tape::{Extension, MOST_LOOSE},
};
use crate::{
    Call, Desk, Floor, FloorAction, FloorEvent, FloorState, Home, HomeEvent, Listing, Name, Seat,
    Trader, Turn,
};

const MOST_MARKETS: usize = 1000;
/// Of a market that nobody follows any more, so that old markets do not weigh on the state.
const MOST_LOOSE_WHEN_IDLE: usize = 10;

const FLOOR_FULL: Problem = Code::LIMIT_EXCEEDED
    .problem("This floor lists its most markets.", "Trade those, or create another floor.");

/// All that a source knows of one market over `span`. A bar that it lacks is a gap in trading.
pub struct Arrival {
    pub market: MarketId,
    /// Whole minutes. It is passed over if it starts after a minute that is still wanted.
    pub span: Range<Time>,
    pub minutes: Minutes,
    /// The symbol is delisted, and no bar will follow.
    pub ended: bool,
}

/// What a floor is told at once.
#[derive(Default)]
pub struct Intake {
    /// The source's time. An earlier time than the floor's moves nothing.
    pub now: Option<Time>,
    /// The source's time is unknown, so no wallet can be called current.
    pub lost: bool,
    pub arrivals: Vec<Arrival>,
    pub glimpses: Vec<(MarketId, Glimpse)>,
}

/// Hashed and kept for ever, so a variant's JSON must never change.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Minutes(MarketId, Box<Extension>),
    Glimpse(MarketId, Box<Glimpse>),
    FeedLost,
    FeedBack,
    /// The venue has changed a market's tick, step, minimum or brackets.
    Rules(MarketId, Box<Instrument>),
}

impl Input {
    /// The files that it brings.
    pub(crate) fn hashes(&self) -> Vec<ContentHash> {
        match self {
            Self::Minutes(_, extension) => extension.hashes(),
            _ => Vec::new(),
        }
    }
}

impl FloorState {
    pub(crate) fn apply_input(&mut self, input: &Input) {
        match input {
            Input::Minutes(market, extension) => {
                Arc::make_mut(&mut self.markets).tape_mut(*market).extend(extension);
            }
            Input::Glimpse(market, glimpse) => {
                let tape = Arc::make_mut(&mut self.markets).tape_mut(*market);
                // A symbol that trades again after a long halt is open again.
                tape.ended &= glimpse.bar.is_none();
                tape.glimpse = Some(**glimpse);
            }
            Input::FeedLost => self.feed_lost = true,
            Input::FeedBack => self.feed_lost = false,
            Input::Rules(market, rules) => Arc::make_mut(&mut self.markets).revise(*market, rules),
        }
    }

    fn inputs(&self, intake: Intake, now: Time, floor: &Floor) -> Result<Vec<Input>, Fault> {
        let (unsettled, mut inputs) = (self.unsettled_minutes(), Vec::new());
        let mut untouched: BTreeSet<_> = self.markets.ids().collect();
        let unsettled_from = |market| unsettled.get(&market).copied();
        let this_minute = self.now.floor(MINUTE);
        for Arrival { market, span, minutes, ended } in intake.arrivals {
            let Some(tape) = self.tape(market) else { continue };
            let joins =
                unsettled_from(market).is_none_or(|from| span.start <= from.max(tape.through));
            let is_news = span.end > tape.through || ended && !tape.ended;
            if joins && is_news && untouched.remove(&market) {
                let from = unsettled_from(market).unwrap_or(this_minute);
                let more =
                    tape.extension(minutes, (span.end, ended), from, MOST_LOOSE, &floor.store)?;
                inputs.push(Input::Minutes(market, more.into()));
            }
        }
        for market in untouched.into_iter().filter(|market| !unsettled.contains_key(market)) {
            let crowded = |tape: &&Tape| tape.loose_minutes() > MOST_LOOSE_WHEN_IDLE;
            if let Some(tape) = self.tape(market).filter(crowded) {
                let end = (tape.through, tape.ended);
                let filed =
                    tape.extension(Minutes::default(), end, this_minute, 0, &floor.store)?;
                inputs.push(Input::Minutes(market, filed.into()));
            }
        }
        for (market, glimpse) in intake.glimpses {
            let Some(glimpse) = glimpse.dated_by(now) else { continue };
            let newer = |tape: &Tape| tape.glimpse.is_none_or(|old| old.at <= glimpse.at);
            if self.tape(market).is_some_and(newer) {
                inputs.push(Input::Glimpse(market, glimpse.into()));
            }
        }
        if intake.lost != self.feed_lost {
            inputs.push(if intake.lost { Input::FeedLost } else { Input::FeedBack });
        }
        Ok(inputs)
    }
}

impl Floor {
    /// Does work that no call asked for, in an entry of its own if it changes anything.
    pub fn catching_up<R>(
        &self,
        work: impl FnOnce(&mut Desk) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let work = |turn: &mut Turn<_>| work(&mut Desk::new(self, turn, &Seat::Operator, None));
        self.gateway().beside(&catch_up_call(), work)
    }
}

/// Inputs come before actions in an entry, so these come before a call's own actions.
impl Desk<'_, '_> {
    /// Lists a market on a floor that has a feed, unless it is listed already.
    pub fn list(&mut self, instrument: Instrument, source: &str) -> Result<MarketId, Fault> {
        let markets = &self.state().markets;
        if let Ok(listed) = markets.find(&instrument.symbol, Some(instrument.market)) {
            return Ok(listed);
        }
        let count = markets.instruments().len();
        if count >= MOST_MARKETS {
            return Err(FLOOR_FULL.with("limit", MOST_MARKETS));
        }
        self.emit(FloorEvent::Listed(Listing::taped(instrument, source)?.into()));
        Ok(MarketId(count as u32))
    }

    /// Takes the rules that the venue publishes now. A step that a working size may not lie on
    /// waits until nobody has a position or an order there, so that each can still be closed whole.
    pub fn follow_rules(&mut self, market: MarketId, mut published: Instrument) {
        let state = self.state();
        let own = state.markets.instrument(market);
        let in_use = state.traders.values().any(|trader| !trader.wallet.is_idle(market));
        if in_use && published.on_step(own.step_size) != own.step_size {
            published.step_size = own.step_size;
        }
        if published != *own {
            self.emit(FloorEvent::Input(Input::Rules(market, published.into())));
        }
    }

    /// Records what has arrived, and settles each wallet as far as its markets are known. What the
    /// floor has already is ignored, so any number of processes may bring the same minutes.
    pub fn take_in(&mut self, home: &Home, intake: Intake) -> Result<(), Fault> {
        let to = intake.now.unwrap_or(Time::EARLIEST).max(self.state().now);
        let inputs = self.state().inputs(intake, to, self.floor)?;
        self.pin(home, inputs.iter().flat_map(Input::hashes).collect())?;
        let mut moves =
            to > self.state().now || inputs.iter().any(|it| matches!(it, Input::Minutes(..)));
        inputs.into_iter().for_each(|input| self.emit(FloorEvent::Input(input)));
        // A wallet stops at a delisting, and goes on once it has settled it.
        while moves {
            self.perform(FloorAction::Advance { to })?;
            self.do_chores(FloorState::delisting_due)?;
            let state = self.state();
            moves = state.traders.values().any(|trader| !state.way_to(to, trader).is_empty());
        }
        self.do_chores(FloorState::duty_due)
    }

    /// Settles a wallet against the forming bars just taken in, so that the result stands even if
    /// the action that follows is refused.
    pub fn settle_forming(&mut self, trader: &Name, markets: Vec<MarketId>) -> Result<(), Fault> {
        let chore = Chore::SettleForming(markets);
        self.perform(FloorAction::Chore { trader: trader.clone(), chore }).map(drop)
    }

    /// Keeps these files for as long as the floor exists.
    pub fn pin(&self, home: &Home, hashes: BTreeSet<ContentHash>) -> Result<(), Fault> {
        if hashes.is_empty() {
            return Ok(());
        }
        let pinned = HomeEvent::Pinned { by: format!("floor {}", self.floor.name()), hashes };
        home.gateway().beside(&catch_up_call(), |turn| {
            turn.emit(pinned);
            Ok(())
        })
    }

    pub(crate) fn do_chores(
        &mut self,
        due: impl Fn(&FloorState, &Trader) -> Option<Chore>,
    ) -> Result<(), Fault> {
        let state = self.state();
        let chore = |(name, trader): (&Name, _)| {
            Some(FloorAction::Chore { trader: name.clone(), chore: due(state, trader)? })
        };
        let chores: Vec<_> = state.traders.iter().filter_map(chore).collect();
        chores.into_iter().try_for_each(|chore| self.perform(chore).map(drop))
    }
}

fn catch_up_call() -> Call {
    Call::unasked("catch up")
}
