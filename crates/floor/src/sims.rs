//! What the sims have published for a floor's markets.
//!
//! Publishing for every market at every close would cost an advance far more than its fills do. So
//! a read subscribes to its market, and from then on the clock publishes for that reader.

use std::{collections::BTreeMap, mem, sync::Arc};

use paperfloor_core::{Fault, Market, Rules, Symbol, Time, VenueId};
use paperfloor_traders::{
    Fills, Known,
    sims::{Ledger, Publication, SIMS, Sim},
};
use parking_lot::Mutex;

use crate::{ClockKind, Floor, FloorView, Name, Seat};

/// A subscription ends after this many advances without a read.
const MOST_UNREAD: u32 = 100;

/// Every sim's predictions for one market, as of one bar's close.
pub struct Bulletin {
    pub time: Time,
    /// The close of the newest bar that they were made from.
    pub data_through: Option<Time>,
    pub source: String,
    /// The pool and the lending pool that they read.
    pub venues: Vec<VenueId>,
    pub sims: Vec<(&'static Sim, Publication)>,
}

#[derive(Default)]
pub(crate) struct Board(Mutex<BTreeMap<(Symbol, Market), Page>>);

/// One market's part of the board.
#[derive(Default)]
struct Page {
    time: Time,
    /// A reader with fills in the market has one of its own, under their count.
    bulletins: BTreeMap<Option<(Name, u64)>, Arc<Bulletin>>,
    ledger: Ledger,
    /// How many advances there have been since each last read.
    subscribers: BTreeMap<Option<Name>, u32>,
}

impl Floor {
    /// The bulletin for the last close before the clock of `view`. Where none is published yet,
    /// `history` gives a view that has the market's bars up to that close.
    pub fn bulletin(
        &self,
        view: &FloorView,
        (symbol, market): (&Symbol, Market),
        reader: Option<&Name>,
        history: impl FnOnce(Time) -> Result<FloorView, Fault>,
    ) -> Result<Arc<Bulletin>, Fault> {
        let key = (symbol.clone(), market);
        let bulletin = self.publish(view, &key, reader, history)?;
        if view.charter.clock == ClockKind::Replay {
            self.board.0.lock().entry(key).or_default().subscribers.insert(reader.cloned(), 0);
        }
        Ok(bulletin)
    }

    /// For a replay floor whose clock has moved. What fails here fails again for its reader.
    pub fn publish_sims(&self) {
        let mut due = Vec::new();
        for (key, page) in self.board.0.lock().iter_mut() {
            page.subscribers.retain(|_, unread| mem::replace(unread, *unread + 1) < MOST_UNREAD);
            due.extend(page.subscribers.keys().map(|reader| (key.clone(), reader.clone())));
        }
        if !due.is_empty()
            && let Ok(view) = self.view(&Seat::Operator)
        {
            for (key, reader) in due {
                _ = self.publish(&view, &key, reader.as_ref(), |_| Ok(view.clone()));
            }
        }
    }

    fn publish(
        &self,
        view: &FloorView,
        key @ (symbol, market): &(Symbol, Market),
        reader: Option<&Name>,
        history: impl FnOnce(Time) -> Result<FloorView, Fault>,
    ) -> Result<Arc<Bulletin>, Fault> {
        let time = view.now().floor(view.charter.interval);
        let mut fills = Fills::default();
        if let (Some(name), Ok(id)) = (reader, view.markets.find(symbol, Some(*market))) {
            fills =
                self.gateway().peek(|it, _| Ok(it.trader(Some(name))?.1.by_market().fills(id)))?;
        }
        let whose = reader.filter(|_| fills.count > 0).map(|name| (name.clone(), fills.count));
        // The ledger is borrowed, so that no lock is held while history is fetched or read.
        let mut ledger = Ledger::default();
        if let Some(page) = self.board.0.lock().get_mut(key) {
            if let Some(bulletin) = page.bulletins.get(&whose).filter(|_| page.time == time) {
                return Ok(bulletin.clone());
            }
            ledger = mem::take(&mut page.ledger);
        }
        let history = history(time)?;
        let id = history.markets.find(symbol, Some(*market))?;
        let (costs, law) = (&view.charter.costs, &view.charter.law);
        let venues = &view.venues()?;
        let rules = Rules { venues, ..Rules::new(history.markets.instruments(), costs, law) };
        let mut known = Known::at(time, &history.data(id)?, rules, fills);
        // On a live floor the newest fill may be later than the last close.
        known.fills = fills;
        let bulletin = Arc::new(Bulletin {
            time,
            data_through: known.bars.span().map(|span| span.end),
            source: history.markets.listing(id).history.source.clone(),
            venues: [known.pool(), known.lending()].into_iter().flatten().map(|it| it.0).collect(),
            sims: SIMS.iter().map(|sim| (sim, sim.publish(&known, &mut ledger))).collect(),
        });
        // A context may yet bring more bars of the same minute.
        if view.charter.clock != ClockKind::Context {
            let mut board = self.board.0.lock();
            let page = board.entry(key.clone()).or_default();
            if mem::replace(&mut page.time, time) != time {
                page.bulletins.clear();
            }
            page.bulletins.insert(whose, bulletin.clone());
            // A live floor's history is fetched afresh, and begins later each time.
            if view.charter.clock == ClockKind::Replay {
                page.ledger = ledger;
            }
        }
        Ok(bulletin)
    }
}
