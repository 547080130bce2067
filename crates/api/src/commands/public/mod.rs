//! The ten families of public market data: from a venue, or on a replay floor from its own data.

/// Implements `Command` for a [`PublicRead`].
macro_rules! public_read {
    ($command:ident, $name:literal, $example:literal $(, $alias:literal)?) => {
        impl crate::Command for $command {
            const NAME: &str = $name;
            const ALIASES: &[crate::Alias] = &[$(crate::Alias::new($alias))?];
            const RISK: crate::Risk = crate::Risk::NetworkReadonly;
            const SEATS: &[crate::SeatKind] = crate::seats::READERS;
            const SCOPE: crate::Scope = crate::Scope::FloorIfAny;
            const EXAMPLE: &str = $example;
            const ERRORS: &[paperfloor_core::Code] = crate::fetching::NETWORK_ERRORS;
            const SLOW: bool = true;
            const TIME: crate::TimeSemantics = crate::TimeSemantics::ClosedByAsOf;
            const PROVIDERS: &[crate::Covered] = crate::Covered::MARKETS;
            type Output = <Self as super::PublicRead>::Found;

            fn run(self, context: &crate::Context) -> Result<crate::Done<Self::Output>, Fault> {
                super::answer(&self, context)
            }
        }
    };
}

mod bars;
mod families;
mod live;
mod probe;
mod read;
mod replay;
mod survey;

use std::sync::Arc;

use paperfloor_core::{Code, Fault, Market, Problem, Symbol, Time};
use paperfloor_feeds::{Venue, VenueName};
use paperfloor_floor::{FloorView, Seat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use probe::MarketProbe;
pub use read::{MarketBundle, MarketRead};
pub use survey::{MarketSnapshot, MarketUniverse};

use super::market::Source;
use crate::{Context, Done, Notes, Reply};

const REPLAY_IS_SEALED: Problem = Code::FORBIDDEN.problem(
    "A replay floor reads no venue, since that would show its future.",
    "Leave `venue` out. The floor answers from its own data.",
);

// Not a doc comment, which would replace a command's own help.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    market: Option<Market>,
    /// Default: the floor's, or the first that answers.
    venue: Option<VenueName>,
}

/// A read that a replay floor answers from its own data, and a venue otherwise.
pub trait PublicRead {
    type Found: Serialize;

    /// The symbols that it names, and where to look for them.
    fn asks(&self) -> (&[Symbol], Place);

    fn of_floor(&self, view: &FloorView) -> Result<Reply<Self::Found>, Fault>;

    fn of_venue(&self, venue: &Venue) -> Result<Reply<Self::Found>, Fault>;
}

fn answer<R: PublicRead>(read: &R, context: &Context) -> Result<Done<R::Found>, Fault> {
    let (symbols, Place { market, venue }) = read.asks();
    let origin = Origin::choose(context, symbols, (venue, market), None)?;
    let reply = match &origin {
        Origin::Replay(view) => read.of_floor(view)?,
        _ => {
            let market = market.or(symbols.first().map(|symbol| origin.market_of(symbol)));
            read.of_venue(&*origin.connect(context, market.unwrap_or_default())?)?
        }
    };
    origin.answer(context, reply)
}

/// Where a market read is answered from.
pub(super) enum Origin {
    Replay(FloorView),
    Live {
        view: FloorView,
        venue: VenueName,
    },
    /// On no floor. With no venue named, the first that answers.
    Outside {
        venue: Option<VenueName>,
    },
}

impl Origin {
    /// As [`Source::choose`]; naming a venue takes the operator past a floor that it did not name.
    pub fn choose(
        context: &Context,
        symbols: &[Symbol],
        (venue, market): (Option<VenueName>, Option<Market>),
        as_of: Option<Time>,
    ) -> Result<Self, Fault> {
        let lists = |view: &FloorView| {
            let has = |symbol| view.markets.find(symbol, market).is_ok();
            venue.is_none() && (symbols.is_empty() || symbols.iter().any(has))
        };
        // A live floor's clock trails its venue's, which is the only wall there.
        let view = match Source::choose(context, lists, None)? {
            Source::Floor(view) => view,
            Source::Store => {
                let lone = context.floor_if_any()?.map(|floor| floor.view(&Seat::Operator));
                let own = lone.transpose()?.as_ref().and_then(|view| view.charter.venue());
                return Ok(Self::Outside { venue: venue.or(own) });
            }
        };
        match (view.charter.venue(), venue) {
            (Some(own), _) => Ok(Self::Live { view, venue: venue.unwrap_or(own) }),
            (None, Some(_)) => Err(REPLAY_IS_SEALED.at("venue")),
            (None, None) => Source::viewed_at(view, as_of, context.seat()).map(Self::Replay),
        }
    }

    /// The perpetual, unless the floor trades this symbol on spot alone.
    pub fn market_of(&self, symbol: &Symbol) -> Market {
        let (Self::Replay(view) | Self::Live { view, .. }) = self else { return Market::Perp };
        view.usual_market(symbol)
    }

    pub fn connect(&self, context: &Context, market: Market) -> Result<Arc<Venue>, Fault> {
        let guard = context.home.guard()?;
        match *self {
            Self::Replay(_) => Err(REPLAY_IS_SEALED.into()),
            Self::Live { ref view, venue } if view.charter.venue() == Some(venue) => {
                context.venue(market)
            }
            Self::Outside { venue: None } => Venue::first_answering(guard, market).map(Arc::new),
            Self::Live { venue, .. } | Self::Outside { venue: Some(venue) } => {
                Venue::connect(guard, venue, market).map(Arc::new)
            }
        }
    }

    /// A venue's data goes into the home's journal, so that a replay floor's holds no wall time.
    pub fn answer<T: Serialize>(
        &self,
        context: &Context,
        reply: Reply<T>,
    ) -> Result<Done<T>, Fault> {
        match self {
            Self::Outside { .. } if reply.keep => context.on_home(|_| Ok(reply)),
            _ => context.answer(reply),
        }
    }
}

/// A reply of what a venue said just now, which could never be computed again.
pub(super) fn from_venue<T>(venue: &Venue, data: T) -> Reply<T> {
    let mut notes = Notes::default();
    notes.prices_from(&venue.name().to_string());
    Reply { as_of: Some(venue.now()), keep: true, ..Reply::new(data).noted(notes) }
}

fn from_floor<T>(view: &FloorView, data: T) -> Reply<T> {
    let mut notes = Notes::default();
    view.markets.ids().for_each(|id| notes.prices_from(&view.markets.listing(id).history.source));
    Reply { as_of: Some(view.now()), ..Reply::new(data).noted(notes) }
}
