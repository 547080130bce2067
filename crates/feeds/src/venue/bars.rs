//! Closed bars over a range, and the proof that none is missing.
//!
//! A bar is closed only when the server's clock has passed its end *and* the venue has a later
//! bar, so neither a skewed clock nor a lagging server can pass off an unfinished one. Bars are
//! missing for good only where two replies both skip them; a reply that just stops proves nothing.

use std::{
    cmp::{Ordering, max_by_key},
    ops::Range,
};

use paperfloor_core::{Bar, Fault, Interval, Symbol, Time};

use super::{
    BarKind, Family, Known, Listing, Status, Venue,
    source::{Page, bad_reply},
};

/// Binance's spot markets show a delisting only as a halt that never ends.
const HALT_FOR_GOOD: Interval = Interval::DAY;

impl Venue {
    /// How many bars one request can bring.
    pub fn page_rows(&self) -> usize {
        self.source.page_rows()
    }

    /// The closed bars that open in `span`, in the fewest requests that the paging allows.
    /// `interval` is one of the venue's own.
    pub fn closed_bars(
        &self,
        symbol: &Symbol,
        kind: BarKind,
        interval: Interval,
        span: Range<Time>,
    ) -> Result<Known<Bar>, Fault> {
        if kind == BarKind::Mark {
            self.require(Family::PremiumIndex)?;
        }
        if self.name.base_interval(interval)? != interval {
            return Err(self.name.bad_interval());
        }
        let mut reader = Reader { venue: self, listing: self.listing(symbol)?, kind, interval };
        let end = span.end.ceil(interval).min(self.now.floor(interval));
        let through = span.start.max(Time::default()).ceil(interval);
        let mut known = Known { rows: Vec::new(), through, ended: false };
        let unconfirmed = reader.read_up_to(reader.cut(end), &mut known)?;
        if known.through < reader.cut(end) {
            reader.listing = self.fresh_listing(symbol)?;
            reader.finish(reader.cut(end), unconfirmed, &mut known)?;
        }
        // Binance goes on printing flat bars after a delisting.
        let delisted_at = reader.cut(Time::NEVER);
        known.rows.retain(|bar| bar.time < delisted_at);
        known.ended |= known.through >= delisted_at;
        if known.ended {
            known.through = known.through.max(end);
        }
        Ok(known)
    }

    /// The minute now running, as far as it has got; `None` before its first trade.
    pub fn forming_bar(&self, symbol: &Symbol, kind: BarKind) -> Result<Option<Bar>, Fault> {
        let interval = Interval::MINUTE;
        let reader = Reader { venue: self, listing: self.listing(symbol)?, kind, interval };
        let open = self.now.floor(interval);
        // With the minute before it in the page, an empty reply can be told from a quiet market.
        let page = reader.page(Page::Window(open - interval, 4))?;
        if page.last().is_some_and(|bar| bar.time > open + interval) {
            return Err(bad_reply("bars from after the server's time"));
        }
        if let Some(forming) = page.iter().find(|bar| bar.time == open) {
            return Ok(Some(*forming));
        }
        let newest = reader.page(Page::Newest)?.pop().ok_or_else(|| bad_reply("no bars"))?;
        match newest.time.cmp(&open) {
            _ if page.last().is_some_and(|seen| seen.time > newest.time) => {
                Err(bad_reply("a page without the newest bars"))
            }
            Ordering::Less => Ok(None),
            Ordering::Equal => Ok(Some(newest)),
            Ordering::Greater => Err(bad_reply("a page without the running minute")),
        }
    }
}

struct Reader<'a> {
    venue: &'a Venue,
    listing: Listing,
    kind: BarKind,
    interval: Interval,
}

impl Reader<'_> {
    /// `end`, or the delisting if that comes first.
    fn cut(&self, end: Time) -> Time {
        self.listing.delisted_at.map_or(end, |time| time.ceil(self.interval).min(end))
    }

    /// Returns the last bar that was seen, if no later one confirmed that it has closed.
    fn read_up_to(&self, end: Time, known: &mut Known<Bar>) -> Result<Option<Bar>, Fault> {
        let mut unconfirmed = None;
        while known.through < end {
            let wanted = (end.millis() - known.through.millis()) / self.interval.millis() + 1;
            let rows = (wanted as usize).min(self.venue.source.page_rows());
            let mut page = self.trusted_page(known.through, rows)?;
            let Some(last) = page.pop() else { break };
            known.rows.extend(page.into_iter().filter(|bar| bar.time < end));
            unconfirmed = Some(last);
            if last.time == known.through {
                break;
            }
            known.through = last.time.min(end);
        }
        Ok(unconfirmed.filter(|bar| bar.time == known.through))
    }

    /// A run of bars from `start` in which any hole was seen twice.
    fn trusted_page(&self, start: Time, rows: usize) -> Result<Vec<Bar>, Fault> {
        let unbroken = |page: &[Bar]| {
            let expected = (0..).map(|row| start + self.interval.times(row));
            page.iter().zip(expected).take_while(|(bar, time)| bar.time == *time).count()
        };
        let mut page = self.page(Page::Window(start, rows))?;
        if page.len() < 2 {
            page = max_by_key(page, self.page(Page::Onward(start, rows))?, Vec::len);
        }
        if unbroken(&page) == page.len() {
            return Ok(page);
        }
        let second = self.page(Page::Onward(start, rows))?;
        let both_reach = page.last().map(|bar| bar.time).min(second.last().map(|bar| bar.time));
        page.splice(..0, second);
        page.sort_by_key(|bar| bar.time);
        page.dedup_by_key(|bar| bar.time);
        let confirmed = page.partition_point(|bar| Some(bar.time) <= both_reach);
        page.truncate(confirmed.max(unbroken(&page)));
        Ok(page)
    }

    /// Decides whether bars that have stopped have stopped for good.
    fn finish(
        &self,
        end: Time,
        unconfirmed: Option<Bar>,
        known: &mut Known<Bar>,
    ) -> Result<(), Fault> {
        if self.listing.status == Status::Trading {
            return Ok(());
        }
        let Some(newest) = self.page(Page::Newest)?.pop() else { return Ok(()) };
        if unconfirmed.is_some_and(|seen| seen.time > newest.time) {
            return Ok(());
        }
        let close = newest.time + self.interval;
        let quiet_for = match self.listing.status {
            Status::Delisted if self.listing.delisted_at.is_some() => close,
            // A list can lose a symbol by mistake, so its bars must have stopped as well.
            Status::Delisted => close + Interval::MINUTE,
            _ => close + HALT_FOR_GOOD,
        };
        let last = unconfirmed.filter(|bar| bar.time == newest.time).map(|_| newest);
        if quiet_for <= self.venue.now && (last.is_some() || close <= known.through) {
            known.rows.extend(last.filter(|bar| bar.time < end));
            known.ended = true;
        }
        Ok(())
    }

    fn page(&self, page: Page) -> Result<Vec<Bar>, Fault> {
        let mut bars = self.venue.source.bars(&self.listing, self.kind, self.interval, page)?;
        let aligned = bars.iter().all(|bar| bar.time.floor(self.interval) == bar.time);
        if !aligned || !bars.is_sorted_by(|a, b| a.time < b.time) {
            return Err(bad_reply("bars out of order or of another interval"));
        }
        if let Page::Window(start, _) | Page::Onward(start, _) = page {
            bars.retain(|bar| bar.time >= start);
        }
        Ok(bars)
    }
}
