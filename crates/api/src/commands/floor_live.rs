//! The terms of a new live floor.

use std::thread;

use paperfloor_core::{Code, Fault, Market, Problem, Symbol};
use paperfloor_feeds::{Guard, Venue, VenueName};
use paperfloor_floor::{Feed, Listing};

use crate::live::{confirm_clock, published};

const NO_SUCH_VENUE: Problem = Code::INVALID_ARGUMENT
    .problem("A live floor cannot follow this venue.", "Use one of `venues`.");

/// A venue that has answered for each of a floor's markets.
pub(super) struct Connected(Vec<Venue>);

impl Connected {
    /// With no venue named, the first that answers.
    pub fn to(guard: &Guard, venue: Option<&str>, markets: &[Market]) -> Result<Self, Fault> {
        let known = |name: &str| {
            let found = VenueName::of_source(&name.to_lowercase());
            found.ok_or_else(|| NO_SUCH_VENUE.at("venue").with("venues", VenueName::ALL))
        };
        let (mut name, mut venues) = (venue.map(known).transpose()?, Vec::new());
        // Spot comes last, and is the market that a venue may lack.
        for &market in markets.iter().rev() {
            let venue = match name {
                Some(name) => Venue::connect(guard, name, market)?,
                None => Venue::first_answering(guard, market)?,
            };
            name = Some(venue.name());
            venues.insert(0, venue);
        }
        // In a minute's first moment its bar may not be there yet.
        confirm_clock(&venues[0]).or_else(|_| {
            thread::sleep(guard.settings().timeout / 5);
            confirm_clock(&venues[0])
        })?;
        Ok(Self(venues))
    }

    pub fn first(&self) -> &Venue {
        &self.0[0]
    }

    pub fn feed(&self, any_symbol: bool) -> Feed {
        let markets = self.0.iter().map(Venue::market).collect();
        Feed { venue: Some(self.first().name()), markets, any_symbol }
    }

    /// Each symbol in every market that has it, which must be at least one.
    pub fn listings(&self, symbols: &[Symbol]) -> Result<Vec<Listing>, Fault> {
        let (mut symbols, mut listings) = (symbols.to_vec(), Vec::new());
        symbols.sort();
        symbols.dedup();
        let source = self.first().name().to_string();
        for symbol in &symbols {
            let found: Vec<_> = self.0.iter().map(|venue| published(venue, symbol)).collect();
            let has_one = found.iter().any(Result::is_ok);
            for rules in found {
                match rules {
                    Ok(rules) => listings.push(Listing::taped(rules, &source)?),
                    Err(fault) if fault.field_path() != Some("symbol") => return Err(fault),
                    Err(_) if has_one => {}
                    Err(fault) => return Err(fault.at("symbols").with("symbol", symbol)),
                }
            }
        }
        Ok(listings)
    }
}
