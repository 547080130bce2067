//! How an exchange declares itself. All else about it follows from this and from its `Source`.

use std::{fmt, sync::LazyLock, time::Duration};

use paperfloor_core::{Code, Fault, Interval, Market, Problem};
use serde::Serialize;

use super::{VenueName, source::Source};
use crate::{Guard, Pool, Service, fetch::ARCHIVE};

const NO_SUCH_MARKET: Problem = Code::INVALID_ARGUMENT
    .problem("This venue does not have this market.", "Use another market, or one of `venues`.");
const BAD_INTERVAL: Problem = Code::INVALID_ARGUMENT.problem(
    "The venue has no bars that add up to this interval.",
    "Use one of `allowed`, or a multiple of one.",
);

pub(super) const CONNECTIONS: Pool =
    Pool { name: "connections", limit: 300, window: Duration::from_secs(300) };

/// Every service of every exchange: the whole allowlist.
pub static EXCHANGES: LazyLock<Vec<&'static Service>> = LazyLock::new(|| {
    let served = VenueName::ALL.into_iter().flat_map(|name| name.exchange().markets);
    served.flat_map(|it| [it.api, it.stream]).chain([ARCHIVE]).collect()
});

pub(crate) struct Exchange {
    pub markets: &'static [Served],
    /// All that take its orders. No URL that a user gives may lie in them.
    pub domains: &'static [&'static str],
    /// Of its bars, finest first.
    pub intervals: &'static [&'static str],
    /// What to tell users, where its symbols are named in USDT and priced in dollars.
    pub priced_in_usd: Option<&'static str>,
    pub open: fn(Guard, Market) -> Box<dyn Source>,
}

/// Where one market's data is.
pub(crate) struct Served {
    pub market: Market,
    pub api: &'static Service,
    pub stream: &'static Service,
}

/// Lets a service reach an exchange's domains, on its own routes.
pub(super) const fn exchange(service: Service) -> Service {
    Service { exchange: true, ..service }
}

/// Names each exchange, and the module whose `EXCHANGE` declares it.
macro_rules! venues {
    ($($name:ident: $module:ident),+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum VenueName {
            $($name),+
        }

        impl VenueName {
            /// In order of preference.
            pub const ALL: [Self; [$(Self::$name),+].len()] = [$(Self::$name),+];

            pub(crate) fn exchange(self) -> &'static exchange::Exchange {
                match self {
                    $(Self::$name => &$module::EXCHANGE),+
                }
            }
        }
    };
}
pub(super) use venues;

impl VenueName {
    /// The venue that a series' source names.
    pub fn of_source(source: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|name| name.to_string() == source)
    }

    pub fn priced_in_usd(self) -> Option<&'static str> {
        self.exchange().priced_in_usd
    }

    pub(super) fn with_market(market: Market) -> impl Iterator<Item = Self> {
        let has = move |name: &Self| name.exchange().markets.iter().any(|it| it.market == market);
        Self::ALL.into_iter().filter(has)
    }

    pub(crate) fn served(self, market: Market) -> Result<&'static Served, Fault> {
        let others = || Vec::from_iter(Self::with_market(market));
        let served = self.exchange().markets.iter().find(|it| it.market == market);
        served.ok_or_else(|| NO_SUCH_MARKET.at("market").with("venues", others()))
    }

    /// The coarsest of the venue's own intervals that adds up to `wanted`.
    pub fn base_interval(self, wanted: Interval) -> Result<Interval, Fault> {
        let mut own = self.exchange().intervals.iter().filter_map(|text| text.parse().ok());
        own.rfind(|own: &Interval| own.divides(wanted)).ok_or_else(|| self.bad_interval())
    }

    pub(super) fn bad_interval(self) -> Fault {
        BAD_INTERVAL.at("interval").with("allowed", self.exchange().intervals)
    }
}

impl fmt::Display for VenueName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}
