//! One position's own events, picked out of the entries that hold them.

use memchr::memmem;
use paperfloor_core::{Event, Exits, Fault, Fill, Money, Opening, PositionId, Time, Trade};
use paperfloor_journal::{Reader, broken_at};
use serde::Deserialize;
use serde_json::{Deserializer, json};

use crate::{Name, totals::entries_of};

#[derive(Default)]
pub struct Story {
    /// `None` where the trader has had no such position.
    pub opened: Option<Opening>,
    /// As opened, and then each change.
    pub exits: Vec<(Time, Exits)>,
    pub fills: Vec<Fill>,
    pub funding: Money,
    pub closed: Option<Trade>,
}

impl Story {
    pub fn of(id: PositionId, trader: &Name, reader: &Reader) -> Result<Self, Fault> {
        // One advance may hold megabytes of other traders' events, which are not worth parsing.
        // No text can pass for this start of a `FloorEvent::Wallet`: its quotes would be escaped.
        let start = format!(r#"{{"wallet":{{"trader":{},"events":"#, json!(trader));
        let (starts, mut story) = (memmem::Finder::new(&start), Self::default());
        for number in entries_of(id, trader, reader)? {
            let body = reader.entry(number)?.ok_or_else(|| broken_at(number))?.body;
            for at in starts.find_iter(&body) {
                let mut rest = Deserializer::from_slice(&body[at + start.len()..]);
                let events = Vec::deserialize(&mut rest).map_err(|_| broken_at(number))?;
                events.into_iter().for_each(|event| story.add(id, event));
            }
        }
        Ok(story)
    }

    fn add(&mut self, id: PositionId, event: Event) {
        match event {
            Event::PositionOpened(it) if it.position_id == id => {
                self.exits.push((it.time, it.exits));
                self.opened = Some(it);
            }
            Event::ExitsSet { time, position_id, exits, .. } if position_id == id => {
                self.exits.push((time, exits));
            }
            Event::Filled(fill) if fill.position_id == id => self.fills.push(fill),
            Event::FundingSettled(it) if it.position_id == id => self.funding += it.amount,
            Event::PositionClosed(trade) if trade.position_id == id => self.closed = Some(trade),
            _ => {}
        }
    }
}
