//! Listing a venue's symbol on a floor when it is first used, and keeping its rules current.

use paperfloor_core::{Code, Fault, Instrument, Kind, Market, MarketId, Problem, Symbol};
use paperfloor_feeds::{Listing, Status, Venue};
use paperfloor_floor::Floor;

use super::as_stale;
use crate::Context;

/// A wallet has one currency, in which all of these count as one dollar.
const DOLLARS: [&str; 4] = ["USDT", "USDC", "USD", "FDUSD"];

pub(super) const NOT_TRADING: Problem = Code::new("market_not_trading", Kind::Refusal)
    .problem("The venue has halted or delisted this symbol.", "Choose one from `market symbols`.");
const NOT_IN_DOLLARS: Problem = Code::INVALID_ARGUMENT.problem(
    "This symbol is not priced in dollars, which are all that a wallet holds.",
    "Choose one that is priced in one of `quotes`.",
);
const OTHER_MARKET: Problem = Code::LAW_VIOLATION
    .problem("This floor does not trade this market.", "Use one of `markets`, or another floor.");

pub(crate) fn is_offered(listing: &Listing) -> bool {
    listing.status == Status::Trading && DOLLARS.contains(&&*listing.quote)
}

/// The venue's rules for a symbol that a floor can trade.
pub(crate) fn published(venue: &Venue, symbol: &Symbol) -> Result<Instrument, Fault> {
    match venue.listing(symbol)? {
        listing if is_offered(&listing) => Ok(listing.instrument),
        Listing { status: Status::Trading, .. } => {
            Err(NOT_IN_DOLLARS.at("symbol").with("quotes", DOLLARS))
        }
        Listing { status, .. } => Err(NOT_TRADING.at("symbol").with("status", status)),
    }
}

/// A symbol that has stopped trading may be shown with rules that nobody could trade on.
pub(super) fn follow_rules(
    floor: &Floor,
    (market, own): (MarketId, &Instrument),
    listed: Listing,
) -> Result<(), Fault> {
    if listed.status != Status::Trading || listed.instrument == *own {
        return Ok(());
    }
    floor.catching_up(|desk| {
        desk.follow_rules(market, listed.instrument);
        Ok(())
    })
}

impl Context<'_> {
    /// Lists a symbol, where the floor is a live one that takes any. With no `market`, it is the
    /// perpetual where the venue has one.
    pub(crate) fn list(&self, symbol: &Symbol, market: Option<Market>) -> Result<(), Fault> {
        let Some(feed) = self.live_feed()?.filter(|feed| feed.any_symbol) else { return Ok(()) };
        let view = self.view()?;
        let mut refusal = OTHER_MARKET.at("market").with("markets", &feed.markets);
        for &kind in feed.markets.iter().filter(|kind| market.is_none_or(|asked| asked == **kind)) {
            if view.markets.find(symbol, Some(kind)).is_ok() {
                return Ok(());
            }
            let venue = self.venue(kind).map_err(as_stale)?;
            match published(&venue, symbol) {
                Ok(rules) => {
                    let source = venue.name().to_string();
                    return self.floor()?.catching_up(|desk| desk.list(rules, &source).map(drop));
                }
                Err(fault) if fault.code() == Code::NOT_FOUND => refusal = fault,
                Err(fault) => return Err(as_stale(fault)),
            }
        }
        Err(refusal)
    }
}
