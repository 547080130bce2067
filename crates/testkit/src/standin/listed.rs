//! One market, and what of it can be seen at a given time.

use std::ops::Range;

use paperfloor_core::{
    Bar, BarColumns, FundingEvent, Interval, Market, Money, Price, Quantity, Rate, SCALE, Time,
};

const EIGHT_HOURS: Interval = Interval::HOUR.times(8);

type Side = Vec<(Price, Quantity)>;

#[derive(Clone, Debug)]
pub struct Listed {
    pub symbol: String,
    pub market: Market,
    /// The finest bars; coarser ones are added up from them.
    pub bars: BarColumns,
    /// By default the trade bars.
    pub marks: Option<BarColumns>,
    /// By default a rate of zero every eight hours.
    pub funding: Vec<FundingEvent>,
    pub tick: Price,
    pub step: Quantity,
    pub min_notional: Money,
    /// Bids and asks, best first. By default 20 levels of 1,000 a side, a tick apart, with the
    /// best bid at the last price.
    pub book: Option<(Side, Side)>,
    /// Shown in place of the unfinished bar that opens at its time.
    pub forming: Option<Bar>,
    pub delisted_at: Option<Time>,
}

impl Listed {
    /// A perpetual with a tick of 0.01, a step of 0.001 and a minimum notional of 5.
    pub fn new(symbol: &str, bars: BarColumns) -> Self {
        let span = bars.view().span().expect("at least one bar");
        let funding = steps(span.start.floor(EIGHT_HOURS)..span.end + EIGHT_HOURS, EIGHT_HOURS)
            .map(|time| FundingEvent::new(time, Rate::ZERO, None));
        Self {
            symbol: symbol.into(),
            market: Market::Perp,
            bars,
            marks: None,
            funding: funding.collect(),
            tick: Price::from_units(1_000_000),
            step: Quantity::from_units(100_000),
            min_notional: Money::whole(5),
            book: None,
            forming: None,
            delisted_at: None,
        }
    }

    /// A random walk from 1,000, with funding of 0.01% every eight hours.
    pub fn seeded(symbol: &str, interval: Interval, span: Range<Time>, seed: u64) -> Self {
        let mut state = seed;
        // Knuth's MMIX generator, whose high bits are good enough for test prices.
        let mut cents = |most: i64| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as i64 % (most + 1)
        };
        let price = |cents: i64| Price::from_units(cents * 1_000_000);
        let (mut bars, mut open) = (BarColumns::new(interval, true), 100_000);
        for time in steps(span, interval) {
            let close = (open + cents(200) - 100).max(1000);
            bars.push(Bar {
                time,
                open: price(open),
                high: price(open.max(close) + cents(50)),
                low: price(open.min(close) - cents(50)),
                close: price(close),
                volume: Some(Quantity::whole((500 + cents(500)).into())),
            });
            open = close;
        }
        let mut listed = Self::new(symbol, bars);
        listed.funding.iter_mut().for_each(|event| event.rate = Rate::from_units(10_000));
        listed
    }

    pub fn spot(self) -> Self {
        Self { market: Market::Spot, ..self }
    }

    pub(super) fn base(&self) -> &str {
        self.symbol.trim_end_matches("USDT")
    }

    /// When it stops trading.
    pub(super) fn end(&self) -> Time {
        self.delisted_at.unwrap_or(Time::NEVER)
    }

    pub(super) fn is_delisted(&self, now: Time) -> bool {
        self.delisted_at.is_some_and(|time| time <= now)
    }

    /// Bars that open at or after `start`, the unfinished one included; without `start`, the
    /// newest. `None` where the stored bars are too coarse.
    pub(super) fn page(
        &self,
        mark: bool,
        interval: Interval,
        start: Option<Time>,
        limit: usize,
        now: Time,
    ) -> Option<Vec<Bar>> {
        let all = self.marks.as_ref().filter(|_| mark).unwrap_or(&self.bars).view();
        let end = Time::from_millis(now.millis() + 1).min(self.end());
        let opened = all.between(Time::EARLIEST, end);
        let newest = opened.time.last().copied().unwrap_or_default().floor(interval);
        let start = start.unwrap_or(newest - interval.times(limit as i64 - 1)).ceil(interval);
        let mut page: Vec<Bar> = Vec::new();
        for bar in opened.between(start, Time::NEVER).iter() {
            let bar = self.so_far(bar, all.interval, now);
            let (time, full) = (bar.time.floor(interval), page.len() == limit);
            match page.last_mut().filter(|last| last.time == time) {
                Some(last) => {
                    (last.high, last.low) = (last.high.max(bar.high), last.low.min(bar.low));
                    last.close = bar.close;
                    last.volume = last.volume.and_then(|sum| sum.plus(bar.volume?).ok());
                }
                None if full => break,
                None => page.push(Bar { time, ..bar }),
            }
        }
        all.interval.divides(interval).then_some(page)
    }

    /// An unfinished bar reaches its low a quarter of the way through, its high at half, and
    /// its close at three quarters.
    fn so_far(&self, bar: Bar, length: Interval, now: Time) -> Bar {
        let quarters = (now.millis() - bar.time.millis()) * 4 / length.millis();
        if quarters >= 4 {
            return bar;
        }
        let path = &[bar.open, bar.low, bar.high, bar.close][..=quarters as usize];
        self.forming.filter(|forming| forming.time == bar.time).unwrap_or(Bar {
            high: path.iter().copied().fold(bar.open, Price::max),
            low: path.iter().copied().fold(bar.open, Price::min),
            close: path[path.len() - 1],
            volume: bar.volume.map(|all| Quantity::from_units(all.units() * quarters as i128 / 4)),
            ..bar
        })
    }

    pub(super) fn last_price(&self, mark: bool, now: Time) -> Price {
        let newest = self.page(mark, self.bars.interval, None, 1, now).unwrap_or_default();
        newest.last().map_or(self.bars.open[0], |bar| bar.close)
    }

    /// The last 24 hours as one bar.
    pub(super) fn day(&self, now: Time) -> Bar {
        let count = (Interval::DAY.millis() / self.bars.interval.millis()).max(1) as usize;
        let bars = self.page(false, self.bars.interval, None, count, now).unwrap_or_default();
        let close = self.last_price(false, now);
        let volume = bars.iter().filter_map(|bar| bar.volume).map(Quantity::units).sum();
        Bar {
            time: now,
            open: bars.first().map_or(close, |bar| bar.open),
            high: bars.iter().map(|bar| bar.high).fold(close, Price::max),
            low: bars.iter().map(|bar| bar.low).fold(close, Price::min),
            close,
            volume: Some(Quantity::from_units(volume)),
        }
    }

    pub(super) fn sides(&self, now: Time) -> (Side, Side) {
        let last = self.last_price(false, now).units();
        let level =
            |ticks| (Price::from_units(last + ticks * self.tick.units()), Quantity::whole(1000));
        let ladder = || ((0..20).map(|n| level(-n)).collect(), (1..=20).map(level).collect());
        self.book.clone().unwrap_or_else(ladder)
    }

    /// The best bid and ask, each zero where its side is empty.
    pub(super) fn best(&self, now: Time) -> [(Price, Quantity); 2] {
        let (bids, asks) = self.sides(now);
        [bids, asks].map(|side| side.first().copied().unwrap_or_default())
    }

    /// The events that have been settled by `now`.
    pub(super) fn settled(&self, now: Time) -> &[FundingEvent] {
        let end = now.min(self.end());
        &self.funding[..self.funding.partition_point(|event| event.time <= end)]
    }

    /// The coming event, and the hours since the one before it.
    pub(super) fn next_funding(&self, now: Time) -> (FundingEvent, i64) {
        let settled = self.settled(now);
        let usual = FundingEvent::new(now.floor(EIGHT_HOURS) + EIGHT_HOURS, Rate::ZERO, None);
        let next = self.funding.get(settled.len()).copied();
        let gap =
            next.zip(settled.last()).map(|(next, last)| next.time.millis() - last.time.millis());
        (next.unwrap_or(usual), gap.map_or(8, |gap| (gap / Interval::HOUR.millis()).clamp(1, 8)))
    }
}

pub(super) fn turnover(day: &Bar) -> Money {
    let volume = day.volume.unwrap_or_default().units();
    Money::from_units(volume * i128::from(day.close.units()) / i128::from(SCALE))
}

/// The made-up value of open interest or a ratio: 1 plus a hundredth for each five minutes of
/// the hour. Open interest is 1,000 times it, and its value 1,000 times that.
pub(super) fn statistic(time: Time, times: i128) -> Quantity {
    let fives = i128::from(time.millis() / 300_000 % 12);
    Quantity::from_units((100 + fives) * 1_000_000 * times)
}

pub(super) fn steps(span: Range<Time>, interval: Interval) -> impl Iterator<Item = Time> {
    let first = span.start.ceil(interval);
    (0..).map(move |n| first + interval.times(n)).take_while(move |time| *time < span.end)
}
