//! The families as a venue gives them.

use std::ops::Range;

use paperfloor_core::{BarColumns, Book, Code, Fault, Interval, Problem, Symbol, Time};
use paperfloor_feeds::{BarKind, BySymbol, Family, Statistic, Venue};

use super::families::{Day, Extent, Found, Klines, Levels, Reader};
use crate::commands::market::coarse_bars;

/// Bars that one read may add up, in the venue's own interval.
const MOST_BASE_BARS: i64 = 100_000;

const TOO_MANY_BARS: Problem = Code::LIMIT_EXCEEDED.problem(
    "So many bars of this interval would take too many requests.",
    "Lower `limit`, or use an interval that the venue has, such as 5m, 1h or 1d.",
);
const NO_QUOTE: Problem = Code::MARKET_DATA_STALE
    .problem("The venue has no current figures for this symbol.", "It may be halted or delisted.");

/// Bars that add up to `interval` over `span`, and the time up to which they are whole.
pub(super) fn live_bars(
    venue: &Venue,
    symbol: &Symbol,
    interval: Interval,
    span: Range<Time>,
) -> Result<(BarColumns, Time), Fault> {
    let base = venue.name().base_interval(interval)?;
    let start = span.start.max(Time::default());
    if (span.end.millis() - start.millis()) / base.millis() > MOST_BASE_BARS {
        return Err(TOO_MANY_BARS.at("limit"));
    }
    let known = venue.closed_bars(symbol, BarKind::Trade, base, span.clone())?;
    if known.rows.is_empty() && known.through < span.end - base {
        return Err(NO_QUOTE.at("symbol").with("symbol", symbol));
    }
    let mut bars = BarColumns::new(base, true);
    bars.extend(known.rows);
    Ok((bars, known.through))
}

fn only<T>(symbol: &Symbol, rows: BySymbol<T>) -> Result<Option<T>, Fault> {
    rows?.remove(symbol).map(Some).ok_or_else(|| NO_QUOTE.at("symbol").with("symbol", symbol))
}

impl Reader for Venue {
    fn read(&self, symbol: &Symbol, family: Family, extent: Extent) -> Result<Found, Fault> {
        let Extent { period, rows, .. } = extent;
        let (now, mut found) = (self.now(), Found::default());
        let last =
            |length: Interval| now.floor(length) - length.times(rows as i64)..now.floor(length);
        let table = |statistics: &[Statistic]| {
            let mut columns = Vec::new();
            for &statistic in statistics {
                let samples =
                    self.samples(symbol, statistic, period, last(period).start..Time::NEVER)?;
                let column =
                    |at| samples.iter().map(|one| (one.known_at, one.values[at])).collect();
                columns.extend((0..statistic.width()).map(column));
            }
            Ok(Found::table(family, period, columns, rows))
        };
        match family {
            Family::Klines => {
                let interval = extent.interval.unwrap_or(period);
                let (bars, through) = live_bars(self, symbol, interval, last(interval))?;
                let newest_first =
                    coarse_bars(bars.view(), interval, last(interval), through, false);
                found.klines = Some(Klines::of(interval, newest_first, rows));
            }
            Family::OrderBookDepth => {
                let Book { bids, asks } = self.depth(symbol, extent.levels)?.book;
                found.order_book_depth = Some(Levels { bids, asks });
            }
            Family::BookTicker => {
                found.book_ticker = only(symbol, self.book_tickers(Some(symbol)))?
            }
            Family::DayTicker => {
                found.day_ticker =
                    only(symbol, self.day_tickers(Some(symbol)))?.map(Day::of_ticker);
            }
            Family::FundingRate => {
                let events = self.funding(symbol, last(Interval::HOUR.times(8)).start..now)?.rows;
                let newest = &events[events.len().saturating_sub(rows)..];
                found.funding_rate =
                    Some(newest.iter().map(|event| (event.time, event.rate)).collect());
            }
            Family::PremiumIndex => {
                found.premium_index = only(symbol, self.premium_indexes(Some(symbol)))?;
            }
            Family::OpenInterest => found.open_interest = Some(self.open_interest(symbol)?),
            Family::OpenInterestHistory => return table(&[Statistic::OpenInterest]),
            Family::LongShortRatios => {
                let top = [Statistic::TopAccountRatio, Statistic::TopPositionRatio];
                return table(&[Statistic::AccountRatio, top[0], top[1]]);
            }
            Family::TakerBuySellVolume => return table(&[Statistic::TakerVolume]),
        }
        Ok(found)
    }
}
