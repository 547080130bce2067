//! What a reply must say about the data behind it.

use std::ops::Range;

use paperfloor_core::{Fault, FundingEvent, Interval, Market, MarketData, MarketId, Time};
use paperfloor_data::SYNTHETIC_SOURCE;
use paperfloor_feeds::VenueName;
use paperfloor_floor::{FloorView, Listing, Trader};

use crate::{Caveat, Notes, Provenance};

const SYNTHETIC: Caveat =
    Caveat { code: "synthetic_data", message: "These prices are synthetic, not a real market's." };
const AGENTS_PRICES: Caveat = Caveat {
    code: "context_prices",
    message: "These prices come from agents' own documents. No exchange has confirmed them.",
};
const MASKED: Caveat = Caveat {
    code: "masked_data",
    message: "This is real history with its symbols, dates, prices and volumes changed.",
};
const FORKED: Caveat = Caveat {
    code: "forked",
    message: "This floor is a fork, made when its future could be known. It enters no leaderboard.",
};
const UNDATED: Caveat = Caveat {
    code: "clock_not_set",
    message: "This floor takes its time from its first context, and has had none yet.",
};
const ASSUMED_RULES: Caveat = Caveat {
    code: "assumed_rules",
    message: "Tick, step, minimum or leverage brackets are assumed, not the exchange's own.",
};
const NO_VOLUME: Caveat =
    Caveat { code: "no_volume", message: "The bars have no volume, so fills are not capped." };
pub(crate) const NO_FUNDING: Caveat = Caveat {
    code: "funding_missing",
    message: "Part of this span has no funding records, and is charged no funding.",
};

/// No venue settles funding less often.
const LONGEST_FUNDING_GAP: Interval = Interval::HOUR.times(8);

pub(crate) fn tell_if_undated<T>(
    state: &paperfloor_floor::FloorState,
    mut reply: crate::Reply<T>,
) -> crate::Reply<T> {
    let takes_contexts = state.charter.clock == paperfloor_floor::ClockKind::Context;
    if takes_contexts && state.now == Time::default() && reply.as_of.is_none() {
        reply.notes.caveat(UNDATED, None);
    }
    reply
}

impl Notes {
    /// For prices that are only read.
    pub fn prices_from(&mut self, source: &str) {
        self.source(Provenance::new(source));
        if source == paperfloor_floor::CONTEXT_SOURCE {
            self.caveat(AGENTS_PRICES, None);
        }
        if source == paperfloor_floor::MASKED_SOURCE {
            self.caveat(MASKED, None);
        }
        if source == SYNTHETIC_SOURCE {
            self.caveat(SYNTHETIC, None);
        }
        if let Some(message) = VenueName::of_source(source).and_then(VenueName::priced_in_usd) {
            self.caveat(Caveat { code: "priced_in_usd", message }, None);
        }
    }

    /// For a market's tick, step and brackets.
    pub fn rules_of(&mut self, listing: &Listing) {
        self.prices_from(&listing.history.source);
        if listing.assumed_rules {
            self.caveat(ASSUMED_RULES, Some(&listing.instrument.symbol));
        }
    }

    /// For a market that was, or may be, traded over `span`.
    pub fn trading_in(&mut self, listing: &Listing, data: &MarketData, span: Range<Time>) {
        self.rules_of(listing);
        let is_perp = listing.instrument.market == Market::Perp;
        let caveats = [
            (NO_VOLUME, data.bars.volume.is_none()),
            (NO_FUNDING, is_perp && lacks_funding(data.funding, span)),
        ];
        for (caveat, _) in caveats.into_iter().filter(|(_, applies)| *applies) {
            self.caveat(caveat, Some(&listing.instrument.symbol));
        }
    }

    /// For each of a floor's markets, from a time of its own up to the clock.
    pub fn of_markets(
        view: &FloorView,
        markets: impl IntoIterator<Item = (MarketId, Time)>,
    ) -> Result<Self, Fault> {
        let mut notes = Self::default();
        if view.charter.fork.is_some() {
            notes.caveat(FORKED, None);
        }
        for (id, from) in markets {
            let listing = view.markets.listing(id);
            // A minute is not taken in until its funding is known.
            let is_taped = listing.history.tape().is_some();
            if is_taped || view.lacks_nothing(id, from, LONGEST_FUNDING_GAP)? {
                notes.rules_of(listing);
            } else {
                notes.trading_in(listing, &view.data(id)?, from..view.now());
            }
        }
        Ok(notes)
    }

    /// For all of a floor's markets, since its start.
    pub fn of_floor(view: &FloorView) -> Result<Self, Fault> {
        let mut notes =
            Self::of_markets(view, view.markets.ids().map(|id| (id, view.charter.start)))?;
        view.charter.venue().iter().for_each(|venue| notes.prices_from(&venue.to_string()));
        notes.dealing_at_any(view);
        Ok(notes)
    }

    /// For all that a trader has traded.
    pub fn of_trader(view: &FloorView, trader: &Trader) -> Result<Self, Fault> {
        let mut notes = Self::of_markets(view, trader.by_market().first_orders())?;
        notes.dealt_by(view, trader);
        Ok(notes)
    }
}

fn lacks_funding(events: &[FundingEvent], span: Range<Time>) -> bool {
    let after = |time: Time| events.partition_point(|event| event.time <= time);
    let nearby =
        &events[after(span.start - LONGEST_FUNDING_GAP).min(after(span.end))..after(span.end)];
    let (Some(first), Some(last)) = (nearby.first(), nearby.last()) else { return true };
    first.time > span.start + LONGEST_FUNDING_GAP
        || last.time + LONGEST_FUNDING_GAP <= span.end
        || nearby.windows(2).any(|pair| pair[1].time > pair[0].time + LONGEST_FUNDING_GAP)
}
