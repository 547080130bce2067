//! Bots on a floor. They are rehearsed and recorded just as strategies are.

use std::{cell::RefCell, ops::RangeInclusive, sync::Arc};

use paperfloor_core::{
    Action, Code, Event, Fault, Market, MarketData, MarketId, Outcome, Problem, Symbol, Time,
    Wallet,
};
use paperfloor_data::Store;
use paperfloor_engine::{Observer, Pace, Turn};
use paperfloor_strategy::Refusals;
use paperfloor_traders::{
    Known,
    bots::{Bot, Config, MarketState, Offer, Specialization, Stake},
    serves,
    sims::{Predictions, WINDOW},
};
use serde::{Deserialize, Serialize};

use crate::{
    ByMarket, Call, ClockKind, Desk, FloorEvent, FloorState, FloorView, Moves, Name, Refused,
    Trader, WarmUp, decide::Decision, rehearsal::Mover, retries::goal_of, strategies::NO_HISTORY,
};

/// Of one bot at one close.
const MOST_ACTIONS: usize = 8;
/// Of one bot on one bar, in one commit.
const DECISIONS_A_BATCH: RangeInclusive<usize> = 100_000..=500_000;
/// A commit rewrites the last pages of every bot's records, however few bars it covers. So on a
/// crowded floor it covers this many, as far as the lock may be held.
const BARS_A_BATCH: usize = 500;

const WHICH_SYMBOL: Problem = Code::INVALID_ARGUMENT
    .problem("This floor has no first symbol for a bot to take.", "Name one in `config.symbol`.");
const UNLAWFUL: Problem = Code::LAW_VIOLATION.problem(
    "The floor's law would refuse every entry of this bot.",
    "Keep the setting within what `allowed` says.",
);

/// What a bot was hired as. Hashed and kept for ever, so its JSON must never change.
#[derive(Debug, Serialize, Deserialize)]
pub struct Post {
    pub specialization: String,
    pub stake: Stake,
    /// With the defaults filled in, so that a later default never changes it.
    pub settings: Config,
    /// In the order in which it is shown them.
    pub markets: Vec<MarketId>,
    /// On a live floor: of each of its markets, in that order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warm_up: Vec<WarmUp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BotRun {
    pub post: Arc<Post>,
    pub refused: Option<Refused>,
}

/// A bot whose settings are sound, before it has a place on a floor.
pub struct Applicant {
    bot: Box<dyn Bot>,
    pub post: Post,
}

impl Applicant {
    pub fn new(specialization: &str, config: &Config) -> Result<Self, Fault> {
        let named = Specialization::named(specialization)?;
        let (bot, settings) = named.build(config)?;
        let (specialization, stake) = (named.name.into(), Stake::read(config)?);
        let post = Post { specialization, stake, settings, markets: vec![], warm_up: vec![] };
        Ok(Self { bot, post })
    }

    /// Its symbol and the markets that it needs of it, or what the floor lacks.
    pub fn wants(&self, view: &FloorView) -> Result<(Symbol, Vec<Market>), Fault> {
        let (stake, markets) = (&self.post.stake, &view.markets);
        if view.charter.clock == ClockKind::Context {
            return Err(NO_HISTORY.at("specialization"));
        }
        let first = || markets.instruments().first().map(|it| it.symbol.clone());
        let symbol = stake.symbol.clone().or_else(first);
        let symbol = symbol.ok_or_else(|| WHICH_SYMBOL.at("config.symbol"))?;
        let usual = stake.market.unwrap_or_else(|| view.usual_market(&symbol));
        let ([spot, perp], funding) = match &view.charter.feed {
            Some(feed) => ([Market::Spot, Market::Perp].map(|it| feed.markets.contains(&it)), true),
            None => {
                markets.find(&symbol, Some(usual)).map_err(|fault| fault.within("config"))?;
                let ids =
                    [Market::Spot, Market::Perp].map(|it| markets.find(&symbol, Some(it)).ok());
                let funding = ids[1].map(|id| view.has_funding(id)).transpose()? == Some(true);
                (ids.map(|id| id.is_some()), funding)
            }
        };
        let venues = view.charter.venues.iter().map(|listing| &listing.spec);
        let venues = venues.filter(|it| serves(it, &symbol, markets.instruments()));
        let venues = venues.map(|it| (it.kind(), it.name.clone())).collect();
        let offer = Offer { usual, spot, perp, funding, venues };
        Ok((symbol, self.bot.markets(&offer)?))
    }
}

impl Trader {
    pub fn post(&self) -> Option<&Post> {
        self.bot.as_ref().map(|run| &*run.post)
    }

    /// `None` for an outside agent.
    pub fn specialization(&self) -> Option<&str> {
        let strategy = self.running_strategy().map(|_| "strategy");
        self.post().map(|post| post.specialization.as_str()).or(strategy)
    }

    pub(crate) fn working_bot(&self) -> Option<&Post> {
        self.post().filter(|_| self.check_active().is_ok())
    }
}

impl FloorState {
    pub(crate) fn hire(&self, name: &Name, post: &Arc<Post>) -> Result<Decision, Fault> {
        self.check_free_to_start(self.trader(Some(name))?.1, &post.warm_up)?;
        let (law, stake) = (&self.charter.law, &post.stake);
        for instrument in post.markets.iter().map(|&id| self.markets.instrument(id)) {
            if law.symbols.as_ref().is_some_and(|it| !it.contains(&instrument.symbol)) {
                return Err(UNLAWFUL.at("config.symbol").with("allowed", &law.symbols));
            }
            if instrument.market == Market::Perp && stake.leverage > law.max_leverage {
                return Err(UNLAWFUL.at("config.leverage").with("allowed", law.max_leverage));
            }
        }
        Ok(Decision::of(FloorEvent::Hired { trader: name.clone(), post: post.clone() }))
    }

    /// How far the clock may go in one commit.
    pub fn batch_end(&self) -> Time {
        let bots = self.traders.values().filter_map(Trader::working_bot).count();
        if bots == 0 {
            return Time::NEVER;
        }
        let (fewest, most) = DECISIONS_A_BATCH.into_inner();
        let bars = (bots * BARS_A_BATCH).clamp(fewest, most).div_ceil(bots);
        self.now + self.charter.interval.times(bars as i64)
    }

    pub(crate) fn rehearse_bot(
        &self,
        (trader, post): (&Trader, &Post),
        (to, pace): (Time, Pace),
        predictions: &Predictions,
        store: &Store,
    ) -> Result<(Time, Option<Moves>), Fault> {
        // No bot or sim looks back further than its window, so a live bot's age costs nothing.
        let from = self.settled(trader) - self.charter.interval.times(2 * WINDOW as i64);
        let continued = |warm_up: &WarmUp| warm_up.since(from, self, store);
        let taped = post.warm_up.iter().map(continued).collect::<Result<Vec<_>, _>>()?;
        let data = |(at, &id): (usize, &MarketId)| match taped.get(at) {
            Some(columns) => Ok(columns.data(id)),
            None => self.markets.listing(id).history.data(id, store),
        };
        // Each bot on a live floor fetched a history of its own, so none may read another's.
        let own = Predictions::default();
        let by_market = &RefCell::new(trader.by_market().clone());
        let mover = BotMover {
            bot: Specialization::named(&post.specialization)?.build(&post.settings)?.0,
            stake: &post.stake,
            data: post.markets.iter().enumerate().map(data).collect::<Result<_, _>>()?,
            predictions: if taped.is_empty() { predictions } else { &own },
            by_market,
            refusals: Refusals::default(),
        };
        let watch = |event: &Event| by_market.borrow_mut().apply(event);
        self.rehearse_with(trader, (to, pace), mover, watch, store)
    }
}

impl Desk<'_, '_> {
    /// Where an earlier try of this advance was heading, if it was cut off between two batches.
    pub fn unfinished(&self, call: &Call) -> Result<Option<Time>, Fault> {
        if self.state().traders.values().all(|trader| trader.bot.is_none()) {
            return Ok(None);
        }
        goal_of(self.reader(), call)
    }

    /// Records this entry as one batch of an advance, which the caller must take further.
    pub fn go_on_to(&mut self, goal: Time) {
        self.turn.goes_on_to = Some(goal);
    }
}

/// Asks a bot at each close of its first market.
struct BotMover<'a> {
    bot: Box<dyn Bot>,
    stake: &'a Stake,
    /// These reach past the clock, so the bot is shown them only as [`Known`].
    data: Vec<MarketData<'a>>,
    predictions: &'a Predictions,
    /// Kept level with the wallet as it moves.
    by_market: &'a RefCell<ByMarket>,
    refusals: Refusals,
}

impl Mover for BotMover<'_> {
    fn next_wake(&mut self, _: &Wallet, earliest: Time) -> Time {
        let bars = &self.data[0].bars;
        let interval = bars.interval;
        bars.time.get(bars.row_from(earliest - interval)).map_or(Time::NEVER, |&it| it + interval)
    }

    fn act_through<'t, O: Observer>(
        &mut self,
        turn: &mut Turn<'t, O>,
        mut submit: impl FnMut(&mut Turn<'t, O>, &Action) -> Result<Option<Outcome>, Fault>,
    ) {
        let (now, rules) = (turn.now(), turn.rules());
        let fills = |id| self.by_market.borrow().fills(id);
        let shown =
            Vec::from_iter(self.data.iter().map(|it| Known::at(now, it, rules, fills(it.id))));
        let mut refused = None;
        for _ in 0..MOST_ACTIONS {
            let state = MarketState {
                markets: &shown,
                wallet: turn.wallet(),
                law: rules.law,
                stake: self.stake,
                refused: refused.is_some(),
            };
            let action = self.bot.decide(&state, self.predictions);
            let Some(action) = action.filter(|it| Some(it) != refused.as_ref()) else { return };
            let outcome = submit(turn, &action);
            if outcome.is_err() {
                refused = Some(action);
            }
            self.refusals.note(outcome);
        }
    }

    fn refusals(self) -> Refusals {
        self.refusals
    }
}
