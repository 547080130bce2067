//! The tables in which pools, lending pools and collections are recorded, and what each row says.

use paperfloor_core::{Code, Fault, Interval, Price, Problem, Quantity, Rate, SCALE, VenueRow};

use super::header::Label;
use crate::SeriesKind;

const YEAR_MILLIS: f64 = 365.0 * Interval::DAY.millis() as f64;
/// Only a token of 18 decimals against a dollar of 6 has ticks this far from 0.
const LEAST_TICK_WITH_KNOWN_DECIMALS: f64 = 150_000.0;

const FEE_UNKNOWN: Problem = Code::INVALID_ARGUMENT.problem(
    "The file has a pool's swaps, but not the fee that they paid.",
    "Pass the pool's fee as a fraction, such as `--pool-fee 0.0005` or `--pool-fee 0.003`.",
);
const DECIMALS_UNKNOWN: Problem = Code::INVALID_ARGUMENT.problem(
    "The file has raw amounts, and its ticks do not show its tokens' decimals.",
    "Save it with the header `time,price,tvl,fee_yield`.",
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Pool,
    /// Uniswap v3's subgraph, by day.
    PoolDays,
    /// Uniswap v3's swaps, in ticks and raw amounts.
    PoolTicks,
    Lending,
    /// DefiLlama's yield charts.
    Apy,
    Collection,
}

/// One row's time, and its numbers in the order of [`Layout::columns`].
pub type Numbers = (paperfloor_core::Time, Vec<f64>);

impl Layout {
    const ALL: [Self; 6] =
        [Self::PoolDays, Self::PoolTicks, Self::Pool, Self::Lending, Self::Apy, Self::Collection];

    /// The columns, each with the names that it may have. A `?` marks one that may be absent,
    /// and a `!` one that is needed though the others show the layout without it.
    pub fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Pool => &["price", "tvl", "! feeyield"],
            Self::PoolDays => &[
                "token0price",
                "token1price",
                "volumetoken0",
                "volumetoken1",
                "volumeusd",
                "tvlusd",
                "tick",
                "feegrowthglobal0x128",
                "feegrowthglobal1x128",
            ],
            Self::PoolTicks => &["closetick", "inamount0", "inamount1", "currentliquidity"],
            Self::Lending => &["supplyrate liquidityrate", "? utilisation", "? supplied"],
            Self::Apy => &["apy", "? tvlusd"],
            Self::Collection => &["averageusd floorprice price", "numberofsales sales"],
        }
    }

    /// The layout of a header, and where each of its columns is.
    pub fn of(labels: &[Label]) -> Option<(Self, Vec<Option<usize>>)> {
        Self::ALL.into_iter().find_map(|layout| {
            let place = |names: &&str| {
                let named = |name| labels.iter().position(|label| label.name == name);
                let at = names.split(' ').find_map(named);
                (at.is_some() || names.starts_with(['?', '!'])).then_some(at)
            };
            Some((layout, layout.columns().iter().map(place).collect::<Option<_>>()?))
        })
    }

    pub fn kind(self) -> SeriesKind {
        match self {
            Self::Pool | Self::PoolDays | Self::PoolTicks => SeriesKind::Pool,
            Self::Lending | Self::Apy => SeriesKind::Lending,
            Self::Collection => SeriesKind::Collection,
        }
    }

    pub fn note(self) -> Option<&'static str> {
        match self {
            Self::PoolDays => Some(
                "The fee yield is that of liquidity over all prices, from each day's fee growth. \
                 A pool with no dollar token is left out.",
            ),
            Self::PoolTicks => Some(
                "The file names no tokens. Its ticks are those of 18 decimals against a dollar of 6.",
            ),
            Self::Apy => Some("The APY is read as a percentage, with any reward tokens in it."),
            _ => None,
        }
    }

    /// Each row's price, rate, utilisation and size. `rows` are one venue's, in time order.
    pub fn figures(
        self,
        rows: &[Numbers],
        interval: Interval,
        pool_fee: Option<Rate>,
    ) -> Result<Vec<Option<[f64; 4]>>, Fault> {
        let total = |at: usize| rows.iter().map(|row| row.1[at]).sum::<f64>();
        // The dollar is the token whose volume is the volume in dollars.
        let is_dollar = |token: &usize| (total(2 + token) / total(4) - 1.0).abs() < 0.05;
        let dollar = (0..2).filter(|_| self == Self::PoolDays).find(is_dollar);
        let figures = |(at, (time, cells)): (usize, &Numbers)| {
            Ok(match (self, &cells[..]) {
                (Self::Pool, &[price, tvl, rate]) => Some([price, rate, 0.0, tvl]),
                (Self::Lending, &[rate, used, all]) => Some([0.0, rate, used, all]),
                (Self::Apy, &[apy, all]) => Some([0.0, libm::log1p(apy / 100.0), 0.0, all]),
                (Self::Collection, &[price, sales]) => Some([price, 0.0, 0.0, sales]),
                (Self::PoolTicks, &[tick, in0, in1, liquidity]) => {
                    if tick.abs() < LEAST_TICK_WITH_KNOWN_DECIMALS {
                        return Err(DECIMALS_UNKNOWN.into());
                    }
                    let fee = pool_fee.ok_or_else(|| FEE_UNKNOWN.at("pool_fee"))?.to_f64();
                    let earned = full_range_share(tick, [in0, in1]) * fee / liquidity;
                    let rate = earned * YEAR_MILLIS / interval.millis() as f64;
                    let root = root_of_tick(-tick.abs());
                    let figures = [root * root * 1e12, rate, 0.0, 2.0 * liquidity * root / 1e6];
                    (liquidity > 0.0).then_some(figures)
                }
                (_, &[.., tvl, tick, grown0, grown1]) => {
                    let earlier = at.checked_sub(1).map(|at| &rows[at]);
                    earlier.zip(dollar).filter(|_| tvl > 0.0).map(|((then, before), dollar)| {
                        let fees = [grown0 - before[7], grown1 - before[8]];
                        let earned = full_range_share(tick, fees) / libm::exp2(128.0);
                        let years = (time.millis() - then.millis()) as f64 / YEAR_MILLIS;
                        [cells[dollar], earned.max(0.0) / years, 0.0, tvl]
                    })
                }
                _ => unreachable!("a row has a number for each of its layout's columns"),
            })
        };
        rows.iter().enumerate().map(figures).collect()
    }

    /// `None` where a figure is out of range.
    pub fn row(self, time: paperfloor_core::Time, figures: [f64; 4]) -> Option<VenueRow> {
        figures.iter().all(|figure| (0.0..1e18).contains(figure)).then_some(())?;
        let [price, rate, used, size] = figures.map(|it| (it * SCALE as f64).round() as i128);
        let row = VenueRow {
            time,
            price: Price::checked(price).ok()?,
            rate: Rate::checked(rate).ok()?,
            utilisation: Rate::checked(used).ok().filter(|used| *used <= Rate::whole(1))?,
            size: Quantity::from_units(size),
            index: 0,
        };
        let sound = match self.kind() {
            SeriesKind::Lending => row.rate <= Rate::whole(10),
            SeriesKind::Pool => price > 0 && size > 0,
            _ => price > 0,
        };
        sound.then_some(row)
    }
}

fn root_of_tick(tick: f64) -> f64 {
    libm::pow(1.0001, tick / 2.0)
}

/// Raw amounts of both tokens, as a share of what one unit of liquidity over all prices is worth.
fn full_range_share(tick: f64, [first, second]: [f64; 2]) -> f64 {
    let root = root_of_tick(tick);
    (first * root + second / root) / 2.0
}
