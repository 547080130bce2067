//! Kraken Futures' public REST routes.

use paperfloor_core::{Interval, Market, Price, Quantity, Time};
use serde_json::{Number, Value, json};

use super::{
    Answer, Listed, Seen, World,
    listed::{statistic, steps, turnover},
};

const MOST_CANDLES: usize = 2000;

pub(super) fn answer(world: &World, seen: &Seen, told: Time) -> Option<Answer> {
    let now = world.now;
    let all = || world.of(Market::Perp);
    let find = |name: &str| all().find(|listed| native(listed) == name);
    let named = || find(&seen.query("symbol")?);
    let success = |name: &str, value: Option<Value>| {
        value.map(|value| json!({"result": "success", "serverTime": told, name: value}))
    };
    let segments: Vec<_> = seen.url.path_segments()?.collect();
    let value = match segments[..] {
        ["api", "charts", "v1", kind, name, resolution] => {
            find(name).and_then(|listed| candles(listed, kind == "mark", resolution, seen, now))
        }
        ["derivatives", "api", "v3", ref route @ ..] => match route {
            ["instruments"] => {
                success("instruments", Some(all().map(|one| instrument(one, now)).collect()))
            }
            ["tickers"] => success("tickers", Some(all().map(|one| ticker(one, now)).collect())),
            // The real venue always has this market, so it tells the time even when none is listed.
            ["tickers", name] => success("ticker", Some(json!(find(name).map(|l| ticker(l, now))))),
            ["orderbook"] => success("orderBook", named().map(|listed| book(listed, now))),
            ["historical-funding-rates"] => success("rates", named().map(|one| rates(one, now))),
            _ => None,
        },
        _ => return None,
    };
    let refusal = json!({"result": "error", "error": "invalidArgument", "serverTime": told});
    Some(value.map_or(Answer { status: 400, ..Answer::json(&refusal) }, |ok| Answer::json(&ok)))
}

fn native(listed: &Listed) -> String {
    format!("PF_{}USD", if listed.base() == "BTC" { "XBT" } else { listed.base() })
}

/// Kraken sends most amounts as JSON numbers.
fn number(amount: impl ToString) -> Number {
    amount.to_string().parse().expect("a decimal is a JSON number")
}

fn candles(listed: &Listed, mark: bool, resolution: &str, seen: &Seen, now: Time) -> Option<Value> {
    "1m 5m 15m 30m 1h 4h 12h 1d 1w".split(' ').find(|known| *known == resolution)?;
    let seconds = |name| seen.number(name).map(|seconds| Time::from_millis(seconds * 1000));
    let limit = MOST_CANDLES + usize::from(seconds("from").is_some());
    let mut page = listed.page(mark, resolution.parse().ok()?, seconds("from"), limit, now)?;
    page.retain(|bar| seconds("to").is_none_or(|to| bar.time <= to));
    let candles = page.iter().take(MOST_CANDLES).map(|bar| {
        json!({
            "time": bar.time.millis(), "open": bar.open, "high": bar.high, "low": bar.low,
            "close": bar.close, "volume": bar.volume.filter(|_| !mark).unwrap_or_default(),
        })
    });
    Some(json!({"candles": Value::from_iter(candles), "more_candles": page.len() > MOST_CANDLES}))
}

fn instrument(listed: &Listed, now: Time) -> Value {
    json!({
        "symbol": native(listed), "type": "flexible_futures", "base": listed.base(), "quote": "USD",
        "tickSize": number(listed.tick), "contractSize": 1,
        "contractValueTradePrecision": 8 - listed.step.units().ilog10() as i32,
        "tradeable": !listed.is_delisted(now), "openingDate": listed.bars.time[0],
        "retailMarginLevels": [
            {"numNonContractUnits": 0, "initialMargin": 0.02, "maintenanceMargin": 0.01},
            {"numNonContractUnits": 500_000, "initialMargin": 0.04, "maintenanceMargin": 0.02},
        ],
    })
}

fn ticker(listed: &Listed, now: Time) -> Value {
    let (day, [bid, ask]) = (listed.day(now), listed.best(now));
    let (mark, rate) = (listed.last_price(true, now), listed.next_funding(now).0.rate);
    json!({
        "symbol": native(listed), "tag": "perpetual", "last": number(day.close),
        "open24h": number(day.open), "high24h": number(day.high), "low24h": number(day.low),
        "vol24h": number(day.volume.unwrap_or_default()), "volumeQuote": number(turnover(&day)),
        "bid": number(bid.0), "bidSize": number(bid.1), "ask": number(ask.0), "askSize": number(ask.1),
        "markPrice": number(mark), "indexPrice": number(day.close),
        "fundingRate": rate.to_f64() * day.close.to_f64(),
        "openInterest": number(statistic(now, 1000)),
    })
}

fn book(listed: &Listed, now: Time) -> Value {
    let level = |(price, size): &(Price, Quantity)| json!([number(price), number(size)]);
    let (bids, asks) = listed.sides(now);
    // The venue promises no order that we could rely on, so bids come worst first.
    let (bids, asks) = (bids.iter().rev().map(level), asks.iter().map(level));
    json!({"bids": Value::from_iter(bids), "asks": Value::from_iter(asks)})
}

/// A row for each hour, stamped with its start: the listed event's rate where one ends the
/// hour, and zero elsewhere. The hour now running is included.
fn rates(listed: &Listed, now: Time) -> Value {
    let first = listed.funding.first().map_or(now, |event| event.time - Interval::HOUR);
    let end = (now + Interval::SECOND).min(listed.end());
    let hours = steps(first.max(now - Interval::DAY.times(366))..end, Interval::HOUR);
    let row = |start: Time| {
        let found = listed.funding.binary_search_by_key(&(start + Interval::HOUR), |one| one.time);
        let rate = found.map(|at| listed.funding[at].rate).unwrap_or_default();
        json!({"timestamp": start, "relativeFundingRate": number(rate)})
    };
    hours.map(row).collect()
}
