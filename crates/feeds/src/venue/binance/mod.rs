//! Binance's USD-M perpetuals and its spot markets.

pub mod services;
mod wire;

use std::{ops::Range, sync::OnceLock};

use paperfloor_core::{Bar, Fault, FundingEvent, Interval, Market, Price, Quantity, Time};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::services::*;
use super::{
    exchange::{Exchange, Served},
    records::*,
    source::*,
};
use crate::{Guard, Request, Service};

pub(super) static EXCHANGE: Exchange = Exchange {
    markets: &[
        Served { market: Market::Perp, api: &BINANCE_FUTURES, stream: &BINANCE_FUTURES_STREAM },
        Served { market: Market::Spot, api: &BINANCE_SPOT, stream: &BINANCE_SPOT_STREAM },
    ],
    domains: &["binance.com", "binance.vision", "binance.us", "binancefuture.com"],
    intervals: &["1m", "3m", "5m", "15m", "30m", "1h", "2h", "4h", "6h", "8h", "12h", "1d"],
    priced_in_usd: None,
    open: |guard, market| Box::new(Binance { guard, market, funding_info: OnceLock::new() }),
};

struct Binance {
    guard: Guard,
    market: Market,
    funding_info: OnceLock<Result<Vec<wire::FundingInfo>, Fault>>,
}

impl Binance {
    fn service(&self) -> &'static Service {
        self.by_market(&BINANCE_FUTURES, &BINANCE_SPOT)
    }

    fn by_market<T>(&self, perp: T, spot: T) -> T {
        if self.market == Market::Perp { perp } else { spot }
    }

    fn get(&self, route: &str) -> Request {
        Request::get(self.service(), format!("{}/{route}", self.by_market("/fapi/v1", "/api/v3")))
    }

    /// A route that gives one object for a symbol, and a list without one.
    fn one_or_all<T: DeserializeOwned>(
        &self,
        route: &str,
        listing: Option<&Listing>,
        (one, all): (u32, u32),
    ) -> Result<Vec<T>, Fault> {
        match listing {
            Some(listing) => {
                let request = self.get(route).query("symbol", &listing.native).weight(one);
                Ok(vec![self.guard.json(&request)?])
            }
            None => self.guard.json(&self.get(route).weight(all)),
        }
    }
}

impl Source for Binance {
    fn families(&self) -> &'static [Family] {
        self.by_market(&Family::ALL, &Family::ALL[..4])
    }

    fn page_rows(&self) -> usize {
        self.by_market(1500, 1000)
    }

    fn time(&self) -> Result<Time, Fault> {
        Ok(self.guard.json::<wire::ServerTime>(&self.get("time"))?.server_time.0)
    }

    fn listings(&self) -> Result<Vec<Listing>, Fault> {
        let request = self.get("exchangeInfo").weight(self.by_market(1, 20));
        // Spot's permission sets are most of its reply, and of no use here.
        let request = request.query_if("showPermissionSets", self.by_market(None, Some(false)));
        let info: wire::ExchangeInfo = self.guard.json(&request)?;
        Ok(info.symbols.into_iter().filter_map(|rules| rules.listing(self.market)).collect())
    }

    fn bars(
        &self,
        listing: &Listing,
        kind: BarKind,
        interval: Interval,
        page: Page,
    ) -> Result<Vec<Bar>, Fault> {
        let (start, limit) = match page {
            Page::Window(start, rows) | Page::Onward(start, rows) => (Some(start.millis()), rows),
            Page::Newest => (None, 1),
        };
        let futures_weight = match limit {
            ..100 => 1,
            100..500 => 2,
            500..=1000 => 5,
            _ => 10,
        };
        let request = self
            .get(if kind == BarKind::Mark { "markPriceKlines" } else { "klines" })
            .query("symbol", &listing.native)
            .query("interval", interval)
            .query_if("startTime", start)
            .query("limit", limit)
            .weight(self.by_market(futures_weight, 2));
        let rows: Vec<wire::Kline> = self.guard.json(&request)?;
        rows.into_iter().map(|row| bar(row.0, [row.1, row.2, row.3, row.4], row.5, kind)).collect()
    }

    fn funding(
        &self,
        listing: &Listing,
        start: Option<Time>,
        limit: usize,
        _now: Time,
    ) -> Result<Vec<FundingEvent>, Fault> {
        let limit = limit.min(1000);
        let request = self.get("fundingRate").query("symbol", &listing.native);
        let request = request.query_if("startTime", start.map(Time::millis)).query("limit", limit);
        let rows: Vec<wire::Funding> = self.guard.json(&request)?;
        let mut events: Vec<FundingEvent> = Vec::new();
        for row in &rows {
            let mark = Some(row.mark_price.price()?);
            let event = FundingEvent::new(row.funding_time.0, row.funding_rate.rate()?, mark);
            match events.last_mut() {
                // A dividend's special charge shares its time with the regular one.
                Some(last) if last.time == event.time => last.rate = last.rate.plus(event.rate)?,
                _ => events.push(event),
            }
        }
        if start.is_some() && rows.len() == limit {
            // A full page may have cut such a pair in two.
            events.pop();
        }
        Ok(events)
    }

    fn funding_interval(&self, listing: &Listing) -> Result<Interval, Fault> {
        let info = self.funding_info.get_or_init(|| self.guard.json(&self.get("fundingInfo")));
        let adjusted = info.as_ref().map_err(Fault::clone)?.iter();
        let hours = adjusted
            .filter(|info| info.symbol == listing.native)
            .map(|info| info.funding_interval_hours)
            .min();
        Ok(Interval::HOUR.times(hours.unwrap_or(8).clamp(1, 8)))
    }

    fn funds_every_hour(&self) -> bool {
        false
    }

    fn depth(&self, listing: &Listing, levels: usize, now: Time) -> Result<Depth, Fault> {
        let (limit, futures_weight, spot_weight) = match levels {
            ..=20 => (20, 2, 5),
            21..=100 => (100, 5, 5),
            101..=500 => (500, 10, 25),
            _ => (1000, 20, 50),
        };
        let request = self.get("depth").query("symbol", &listing.native).query("limit", limit);
        let request = request.weight(self.by_market(futures_weight, spot_weight));
        self.guard.json::<Sides>(&request)?.depth(levels, now)
    }

    fn book_tickers(&self, listing: Option<&Listing>) -> ByNative<BookTicker> {
        let rows = self.one_or_all("ticker/bookTicker", listing, (2, self.by_market(5, 4)))?;
        let convert = |row: wire::BookTicker| {
            let (bid, ask) = (row.bid_price.price()?, row.ask_price.price()?);
            let (bid_size, ask_size) = (row.bid_qty.quantity(), row.ask_qty.quantity());
            Ok((row.symbol, BookTicker { bid, bid_size, ask, ask_size }))
        };
        let mut rows = rows.into_iter().map(convert).collect::<ByNative<_>>()?;
        rows.retain(|(_, best)| best.bid.min(best.ask) > Price::ZERO);
        Ok(rows)
    }

    fn day_tickers(&self, listing: Option<&Listing>) -> ByNative<DayTicker> {
        let rows = self.one_or_all("ticker/24hr", listing, self.by_market((1, 40), (2, 80)))?;
        let convert = |row: wire::DayTicker| {
            let day = DayTicker {
                last: row.last_price.price()?,
                open: row.open_price.price()?,
                high: row.high_price.price()?,
                low: row.low_price.price()?,
                volume: row.volume.quantity(),
                quote_volume: row.quote_volume.money(),
            };
            Ok((row.symbol, day))
        };
        rows.into_iter().map(convert).collect()
    }

    fn premium_indexes(&self, listing: Option<&Listing>, _now: Time) -> ByNative<PremiumIndex> {
        let convert = |row: wire::PremiumIndex| {
            let premium = PremiumIndex {
                mark: row.mark_price.price()?,
                index: row.index_price.price()?,
                next_funding_rate: row.last_funding_rate.rate()?,
                next_funding_time: row.next_funding_time.0,
            };
            Ok((row.symbol, premium))
        };
        self.one_or_all("premiumIndex", listing, (1, 10))?.into_iter().map(convert).collect()
    }

    fn open_interest(&self, listing: &Listing) -> Result<Quantity, Fault> {
        let request = self.get("openInterest").query("symbol", &listing.native);
        Ok(self.guard.json::<wire::OpenInterest>(&request)?.open_interest.quantity())
    }

    fn samples(
        &self,
        listing: &Listing,
        statistic: Statistic,
        period: Interval,
        span: Range<Time>,
    ) -> Result<Vec<Sample>, Fault> {
        let ratio = &["longShortRatio"][..];
        let (route, fields) = match statistic {
            Statistic::OpenInterest => {
                ("openInterestHist", &["sumOpenInterest", "sumOpenInterestValue"][..])
            }
            Statistic::AccountRatio => ("globalLongShortAccountRatio", ratio),
            Statistic::TopAccountRatio => ("topLongShortAccountRatio", ratio),
            Statistic::TopPositionRatio => ("topLongShortPositionRatio", ratio),
            Statistic::TakerVolume => {
                ("takerlongshortRatio", &["buySellRatio", "buyVol", "sellVol"][..])
            }
        };
        let request = Request::get(self.service(), format!("/futures/data/{route}"))
            .query("symbol", &listing.native)
            .query("period", period)
            .query("startTime", span.start.millis())
            .query("endTime", span.end.millis() - 1)
            .query("limit", 500);
        let sample = |row: &Value| {
            let time = Millis::from(row["timestamp"].as_i64()?).0;
            // Taker volume is stamped with its period's start, and the rest with its end.
            let known_at = if statistic == Statistic::TakerVolume { time + period } else { time };
            let value =
                |field: &&str| Some(row[*field].as_str()?.parse::<Decimal>().ok()?.quantity());
            Some(Sample {
                time,
                known_at,
                values: fields.iter().map(value).collect::<Option<_>>()?,
            })
        };
        // A ratio whose divisor is zero is sent as text that is no number, and is left out.
        Ok(self.guard.json::<Vec<Value>>(&request)?.iter().filter_map(sample).collect())
    }

    fn stream(&self, listings: &[Listing]) -> (Request, String) {
        let name = |listing: &Listing| format!("{}@kline_1m", listing.native.to_lowercase());
        let streams: Vec<_> = listings.iter().map(name).collect();
        let (service, path) = self.by_market(
            (&BINANCE_FUTURES_STREAM, "/market/stream"),
            (&BINANCE_SPOT_STREAM, "/stream"),
        );
        let subscription = json!({"method": "SUBSCRIBE", "params": streams, "id": 1});
        (Request::get(service, path), subscription.to_string())
    }

    fn stream_time(&self, message: &str) -> Option<(String, Time)> {
        let message: Value = serde_json::from_str(message).ok()?;
        let open = Millis::from(message["data"]["k"]["t"].as_i64()?).0;
        Some((message["stream"].as_str()?.into(), open))
    }
}
