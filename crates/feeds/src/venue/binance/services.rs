//! Every request that Paperfloor can send to Binance. All are unsigned GETs.

use std::time::Duration;

use crate::{
    Pool, Route, Service,
    venue::exchange::{CONNECTIONS, exchange},
};

const MINUTE: Duration = Duration::from_secs(60);
const FIVE_MINUTES: Duration = Duration::from_secs(300);

const FUTURES_WEIGHT: Pool = Pool { name: "weight", limit: 2400, window: MINUTE };
const SPOT_WEIGHT: Pool = Pool { name: "weight", limit: 6000, window: MINUTE };
const FUNDING_CALLS: Pool = Pool { name: "funding", limit: 500, window: FIVE_MINUTES };
const STATISTICS_CALLS: Pool = Pool { name: "statistics", limit: 1000, window: FIVE_MINUTES };

const SYMBOL: &[&str] = &["symbol"];
const DEPTH: &[&str] = &["symbol", "limit"];
const KLINES: &[&str] = &["symbol", "interval", "startTime", "limit"];
const STATISTICS: &[&str] = &["symbol", "period", "startTime", "endTime", "limit"];
const LISTINGS_BYTES: u64 = 64 << 20;
const ARCHIVE_BYTES: u64 = 256 << 20;

const fn weighed(pool: Pool, path: &'static str, query_names: &'static [&'static str]) -> Route {
    Route {
        used_header: Some("x-mbx-used-weight-1m"),
        ..Route::get(path, query_names).in_pool(pool)
    }
}

pub static BINANCE_FUTURES: Service = exchange(Service::new(
    "binance_futures",
    "PAPERFLOOR_BINANCE_FUTURES_URL",
    "https://fapi.binance.com",
    &[
        weighed(FUTURES_WEIGHT, "/fapi/v1/time", &[]),
        weighed(FUTURES_WEIGHT, "/fapi/v1/exchangeInfo", &[]).up_to(LISTINGS_BYTES),
        weighed(FUTURES_WEIGHT, "/fapi/v1/klines|markPriceKlines", KLINES),
        weighed(FUTURES_WEIGHT, "/fapi/v1/depth", DEPTH),
        weighed(FUTURES_WEIGHT, "/fapi/v1/ticker/24hr", SYMBOL),
        weighed(FUTURES_WEIGHT, "/fapi/v1/premiumIndex|openInterest", SYMBOL),
        // The server's count of used weight is wrong on this route.
        Route::get("/fapi/v1/ticker/bookTicker", SYMBOL).in_pool(FUTURES_WEIGHT),
        Route::get("/fapi/v1/fundingRate", &["symbol", "startTime", "limit"])
            .in_pool(FUNDING_CALLS),
        Route::get("/fapi/v1/fundingInfo", &[]).in_pool(FUNDING_CALLS),
        Route::get("/futures/data/openInterestHist|takerlongshortRatio", STATISTICS)
            .in_pool(STATISTICS_CALLS),
        Route::get("/futures/data/globalLongShortAccountRatio", STATISTICS)
            .in_pool(STATISTICS_CALLS),
        Route::get("/futures/data/topLongShortAccountRatio|topLongShortPositionRatio", STATISTICS)
            .in_pool(STATISTICS_CALLS),
    ],
));

pub static BINANCE_SPOT: Service = exchange(Service::new(
    "binance_spot",
    "PAPERFLOOR_BINANCE_SPOT_URL",
    "https://data-api.binance.vision",
    &[
        weighed(SPOT_WEIGHT, "/api/v3/time", &[]),
        weighed(SPOT_WEIGHT, "/api/v3/exchangeInfo", &["showPermissionSets"]).up_to(LISTINGS_BYTES),
        weighed(SPOT_WEIGHT, "/api/v3/klines", KLINES),
        weighed(SPOT_WEIGHT, "/api/v3/depth", DEPTH),
        weighed(SPOT_WEIGHT, "/api/v3/ticker/24hr|bookTicker", SYMBOL),
    ],
));

pub static BINANCE_ARCHIVE: Service = exchange(Service::new(
    "binance_archive",
    "PAPERFLOOR_BINANCE_ARCHIVE_URL",
    "https://data.binance.vision",
    &[
        Route::get("/data/spot/daily|monthly/klines/*/*/*", &[]).up_to(ARCHIVE_BYTES),
        Route::get("/data/futures/um/daily|monthly/klines|markPriceKlines/*/*/*", &[])
            .up_to(ARCHIVE_BYTES),
        Route::get("/data/futures/um/monthly/fundingRate/*/*", &[]),
        Route::get("/data/futures/um/daily/metrics/*/*", &[]),
    ],
));

pub static BINANCE_FUTURES_STREAM: Service = exchange(Service::new(
    "binance_futures_stream",
    "PAPERFLOOR_BINANCE_FUTURES_STREAM_URL",
    "wss://fstream.binance.com",
    &[Route::get("/market/stream", &[]).in_pool(CONNECTIONS)],
));

pub static BINANCE_SPOT_STREAM: Service = exchange(Service::new(
    "binance_spot_stream",
    "PAPERFLOOR_BINANCE_SPOT_STREAM_URL",
    "wss://data-stream.binance.vision",
    &[Route::get("/stream", &[]).in_pool(CONNECTIONS)],
));
