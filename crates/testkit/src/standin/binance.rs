//! Binance's futures and spot REST routes.

use paperfloor_core::{Bar, Interval, Market, Time};
use serde_json::{Value, json};

use super::{
    Answer, Listed, Seen, World,
    listed::{statistic, steps, turnover},
};

const FAR_DELIVERY: i64 = 4_133_404_800_000;

pub(super) fn answer(world: &mut World, seen: &Seen, told: Time) -> Option<Answer> {
    let path = seen.url.path();
    let under = |prefix, market| Some((path.strip_prefix(prefix)?, market));
    let (route, market) = under("/fapi/v1/", Market::Perp)
        .or(under("/futures/data/", Market::Perp))
        .or(under("/api/v3/", Market::Spot))?;
    let (pool, limit, minutes, weight) = match (market, route) {
        (Market::Spot, _) => ("spot", 6000, 1, spot_weight(route, seen)),
        (_, "fundingRate" | "fundingInfo") => ("funding", 500, 5, 1),
        _ if path.starts_with("/futures") => ("statistics", 1000, 5, 1),
        _ => ("futures", 2400, 1, futures_weight(route, seen)),
    };
    let (now, window) = (world.now.millis(), minutes * 60_000);
    let used = world.used.entry((pool, now / window)).or_default();
    *used += weight;
    let used = *used;
    if used > limit {
        let seconds = (window - now % window + 999) / 1000;
        return Some(Answer::too_many_requests(seconds));
    }
    let answer = route_answer(world, seen, route, market, told).map(|value| Answer::json(&value));
    let answer = answer.unwrap_or_else(|refusal| refusal);
    Some(if minutes == 1 { answer.with("x-mbx-used-weight-1m", used) } else { answer })
}

fn futures_weight(route: &str, seen: &Seen) -> u32 {
    match (route, seen.number("limit").unwrap_or(500), seen.query("symbol")) {
        ("klines" | "markPriceKlines", ..100, _) => 1,
        ("klines" | "markPriceKlines", ..500, _) | ("depth", ..=50, _) => 2,
        ("klines" | "markPriceKlines", ..=1000, _) | ("depth", ..=100, _) => 5,
        ("klines" | "markPriceKlines", ..) | ("depth", ..=500, _) | ("premiumIndex", _, None) => 10,
        ("depth", ..) => 20,
        ("ticker/bookTicker", _, Some(_)) => 2,
        ("ticker/bookTicker", _, None) => 5,
        ("ticker/24hr", _, None) => 40,
        _ => 1,
    }
}

fn spot_weight(route: &str, seen: &Seen) -> u32 {
    match (route, seen.number("limit").unwrap_or(100), seen.query("symbol")) {
        ("time", ..) => 1,
        ("exchangeInfo", ..) => 20,
        ("depth", ..=100, _) => 5,
        ("depth", ..=500, _) => 25,
        ("depth", ..) => 50,
        ("ticker/24hr", _, None) => 80,
        ("ticker/bookTicker", _, None) => 4,
        _ => 2,
    }
}

fn route_answer(
    world: &World,
    seen: &Seen,
    route: &str,
    market: Market,
    told: Time,
) -> Result<Value, Answer> {
    let now = world.now;
    let named = || {
        let symbol = seen.query("symbol").unwrap_or_default();
        world.find(market, &symbol).ok_or_else(|| Answer::error(400, -1121, "Invalid symbol."))
    };
    let one_or_all = |row: fn(&Listed, Time) -> Value| match seen.query("symbol") {
        Some(_) => named().map(|listed| row(listed, now)),
        None => Ok(world.of(market).map(|listed| row(listed, now)).collect()),
    };
    let bad_value = || Answer::error(400, -1130, "Data sent for a parameter is not valid.");
    let limit = |usual: i64, most: i64| {
        let limit = seen.number("limit").unwrap_or(usual);
        (1..=most).contains(&limit).then_some(limit as usize).ok_or_else(bad_value)
    };
    let interval = |name: &str, known: &str| {
        let text = seen.query(name).filter(|text| known.split(' ').any(|one| one == text));
        let interval = text.and_then(|text| text.parse::<Interval>().ok());
        interval.ok_or_else(|| Answer::error(400, -1120, "Invalid interval."))
    };
    match route {
        "time" => Ok(json!({"serverTime": told.millis()})),
        "exchangeInfo" => {
            let symbols: Value = world.of(market).map(|listed| rules(listed, now)).collect();
            Ok(json!({"serverTime": told.millis(), "symbols": symbols}))
        }
        "klines" | "markPriceKlines" => {
            let interval = interval("interval", "1m 3m 5m 15m 30m 1h 2h 4h 6h 8h 12h 1d 3d 1w")?;
            let limit = limit(500, if market == Market::Perp { 1500 } else { 1000 })?;
            let mark = route != "klines";
            let page = named()?.page(mark, interval, seen.time("startTime"), limit, now);
            Ok(page.ok_or_else(bad_value)?.iter().map(|bar| kline(bar, interval, mark)).collect())
        }
        "depth" => {
            let limit = limit(100, 1000)?;
            if market == Market::Perp && ![5, 10, 20, 50, 100, 500, 1000].contains(&limit) {
                return Err(bad_value());
            }
            let (mut bids, mut asks) = named()?.sides(now);
            bids.truncate(limit);
            asks.truncate(limit);
            let mut book = json!({"lastUpdateId": 1, "bids": bids, "asks": asks});
            if market == Market::Perp {
                (book["E"], book["T"]) = (now.millis().into(), now.millis().into());
            }
            Ok(book)
        }
        "ticker/bookTicker" => one_or_all(book_ticker),
        "ticker/24hr" => one_or_all(day_ticker),
        "premiumIndex" => one_or_all(premium_index),
        "openInterest" => Ok(json!({
            "symbol": named()?.symbol, "openInterest": statistic(now, 1000), "time": now.millis(),
        })),
        "fundingRate" => Ok(funding(named()?, seen.time("startTime"), limit(100, 1000)?, now)),
        "fundingInfo" => {
            let adjusted = world.of(market).filter_map(|listed| {
                let hours = listed.next_funding(now).1;
                (hours != 8)
                    .then(|| json!({"symbol": listed.symbol, "fundingIntervalHours": hours}))
            });
            Ok(adjusted.collect())
        }
        _ if seen.url.path().starts_with("/futures") => {
            let period = interval("period", "5m 15m 30m 1h 2h 4h 6h 12h 1d")?;
            let limit = limit(30, 500)?;
            let start = seen.time("startTime").unwrap_or(now - period.times(limit as i64));
            if start < now - Interval::DAY.times(30) && seen.query("startTime").is_some() {
                return Err(bad_value());
            }
            // Taker volume is stamped with its period's start, and the rest with its end.
            let newest = if route == "takerlongshortRatio" { now - period } else { now };
            let end = seen.time("endTime").unwrap_or(now).min(newest);
            let times = steps(start.max(named()?.bars.time[0])..end + Interval::SECOND, period);
            let rows: Vec<_> = times.filter(|time| *time <= end).map(statistics).collect();
            Ok(rows[rows.len().saturating_sub(limit)..].into())
        }
        _ => Err(Answer::error(404, -5000, "Path not found.")),
    }
}

fn rules(listed: &Listed, now: Time) -> Value {
    let perp = listed.market == Market::Perp;
    let status = match (listed.is_delisted(now), perp) {
        (false, _) => "TRADING",
        (true, true) => "SETTLING",
        (true, false) => "BREAK",
    };
    let notional = match perp {
        true => json!({"filterType": "MIN_NOTIONAL", "notional": listed.min_notional}),
        false => json!({"filterType": "NOTIONAL", "minNotional": listed.min_notional}),
    };
    let mut rules = json!({
        "symbol": listed.symbol,
        "status": status,
        "baseAsset": listed.base(),
        "quoteAsset": "USDT",
        "filters": [
            {"filterType": "PRICE_FILTER", "tickSize": listed.tick},
            {"filterType": "LOT_SIZE", "minQty": listed.step, "stepSize": listed.step},
            notional,
        ],
    });
    if perp {
        rules["contractType"] = "PERPETUAL".into();
        rules["onboardDate"] = listed.bars.time[0].millis().into();
        rules["deliveryDate"] = listed.delisted_at.map_or(FAR_DELIVERY, Time::millis).into();
    }
    rules
}

pub(super) fn kline(bar: &Bar, interval: Interval, mark: bool) -> Value {
    let volume = bar.volume.filter(|_| !mark).unwrap_or_default();
    let (open, close) = (bar.time.millis(), (bar.time + interval).millis() - 1);
    json!([open, bar.open, bar.high, bar.low, bar.close, volume, close, "0", 0, "0", "0", "0"])
}

fn book_ticker(listed: &Listed, now: Time) -> Value {
    let [bid, ask] = listed.best(now);
    json!({
        "symbol": listed.symbol, "time": now.millis(),
        "bidPrice": bid.0, "bidQty": bid.1, "askPrice": ask.0, "askQty": ask.1,
    })
}

fn day_ticker(listed: &Listed, now: Time) -> Value {
    let day = listed.day(now);
    json!({
        "symbol": listed.symbol, "closeTime": now.millis(), "lastPrice": day.close,
        "openPrice": day.open, "highPrice": day.high, "lowPrice": day.low,
        "volume": day.volume, "quoteVolume": turnover(&day),
    })
}

fn premium_index(listed: &Listed, now: Time) -> Value {
    let (next, _) = listed.next_funding(now);
    json!({
        "symbol": listed.symbol, "time": now.millis(),
        "markPrice": listed.last_price(true, now), "indexPrice": listed.last_price(false, now),
        "lastFundingRate": next.rate, "nextFundingTime": next.time.millis(),
    })
}

fn funding(listed: &Listed, start: Option<Time>, limit: usize, now: Time) -> Value {
    let settled = listed.settled(now);
    let first = start.map_or(settled.len().saturating_sub(limit), |start| {
        settled.partition_point(|event| event.time < start)
    });
    let rows = settled[first..].iter().take(limit).map(|event| {
        json!({
            "symbol": listed.symbol,
            // Real stamps are a few milliseconds past the hour, and old marks are empty.
            "fundingTime": event.time.millis() + 2,
            "markPrice": event.mark().map(|mark| mark.to_string()).unwrap_or_default(),
            "fundingRate": event.rate,
            "rateType": "Regular",
        })
    });
    rows.collect()
}

/// One row with the fields of all five statistics routes.
fn statistics(time: Time) -> Value {
    json!({
        "timestamp": time.millis(),
        "sumOpenInterest": statistic(time, 1000), "sumOpenInterestValue": statistic(time, 1_000_000),
        "longShortRatio": statistic(time, 1),
        "buySellRatio": statistic(time, 1), "buyVol": statistic(time, 100), "sellVol": "100",
    })
}
