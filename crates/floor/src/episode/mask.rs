//! Choosing a window's disguise.
//!
//! Every masked market has the same rules, since a tick or a bracket table names its symbol.

use paperfloor_core::{
    Bars, Bracket, Code, Fault, Instrument, Interval, Market, Money, Price, Problem, Rate, Symbol,
    Time,
};
use paperfloor_data::SYNTHETIC_SOURCE;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Cut, Episode, Window,
    dice::Dice,
    lens::{Lens, STEP, TICK},
};

/// The source of a masked market, whichever venue or file it came from.
pub const MASKED_SOURCE: &str = "masked";

/// Monday 2080-01-01. Every masked clock starts in this week, at its real weekday and hour.
const FIRST_WEEK: Time = Time::from_millis(3_471_292_800_000);
const MIN_NOTIONAL: Money = Money::whole(5);
/// The starting price becomes one from this to ten times this.
const LOWEST_LEVEL: Price = Price::whole(100);
/// A busier market is scaled down to this a day, since its turnover would name it and its price.
/// A thinner one is never made to look deep.
const MOST_TURNOVER: f64 = 2e9;
/// Cap, highest leverage, maintenance rate in basis points, and maintenance amount.
const BRACKETS: [(i128, i64, i64, i128); 6] = [
    (50_000, 100, 50, 0),
    (500_000, 50, 100, 250),
    (2_000_000, 20, 250, 7750),
    (10_000_000, 10, 500, 57_750),
    (50_000_000, 4, 1250, 807_750),
    (1_000_000_000_000, 1, 5000, 19_557_750),
];

const ODD_INTERVAL: Problem = Code::INVALID_ARGUMENT.problem(
    "A masked episode is moved by whole weeks, so its bars must add up to a week.",
    "Use an interval such as 5m, 1h, 4h or 1d.",
);

/// What ties a masked floor to the real market.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Mask {
    pub seed: u64,
    /// In real times.
    #[serde(flatten)]
    pub window: Window,
    /// A masked time is the real one plus this many weeks.
    pub shift_weeks: i64,
    pub symbols: Vec<Disguise>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Disguise {
    pub masked: Symbol,
    pub real: Symbol,
    pub market: Market,
    /// The venue, `file` or `synthetic`.
    pub source: String,
    /// The last close before the start or, with no warm-up, the first open.
    /// Prices are scaled by `masked_price` / `real_price`.
    pub real_price: Price,
    pub masked_price: Price,
    /// What the value traded in a bar is multiplied by.
    pub turnover_factor: Rate,
}

impl Mask {
    pub fn masked_symbol(&self, real: &Symbol) -> Option<&Symbol> {
        self.symbols.iter().find(|it| it.real == *real).map(|it| &it.masked)
    }
}

pub(super) fn apply(
    mut cuts: Vec<Cut>,
    window: &Window,
    seed: u64,
    mut dice: Dice,
) -> Result<Episode, Fault> {
    let interval = cuts[0].bars.interval;
    if !interval.divides(Interval::WEEK) {
        return Err(ODD_INTERVAL.at("interval").with("interval", interval));
    }
    let shift = FIRST_WEEK.millis() - window.start.floor(Interval::WEEK).millis();
    let shift_weeks = shift / Interval::WEEK.millis();
    let shift = Interval::WEEK.times(shift_weeks);
    let disguise = |(place, cut): (usize, &mut Cut)| {
        let warm_up = cut.bars.view().known_at(window.start);
        let level = LOWEST_LEVEL.units() + dice.below(9 * LOWEST_LEVEL.units() as u64) as i64;
        let disguise = Disguise {
            masked: format!("SYM{}USDT", place + 1).parse().expect("a valid symbol"),
            real: cut.instrument.symbol.clone(),
            market: cut.instrument.market,
            source: cut.source.clone(),
            real_price: *warm_up.close.last().unwrap_or(&cut.bars.open[0]),
            masked_price: Price::from_units(level),
            turnover_factor: turnover_factor(
                cut.bars.view().slice(0..warm_up.len().max(1)),
                &mut dice,
            ),
        };
        Lens::new(cut, &disguise, (window.start, shift), dice.any()).change(cut);
        rename(cut, disguise.masked.clone());
        disguise
    };
    let symbols = cuts.iter_mut().enumerate().map(disguise).collect();
    Ok(Episode {
        interval,
        span: window.start + shift..window.end + shift,
        markets: cuts.into_iter().map(Into::into).collect(),
        mask: Some(Mask { seed, window: *window, shift_weeks, symbols }),
    })
}

fn turnover_factor(first: Bars, dice: &mut Dice) -> Rate {
    let traded = first.volume.into_iter().flatten().zip(first.close);
    let traded: f64 = traded.map(|(volume, close)| volume.to_f64() * close.to_f64()).sum();
    let days =
        first.interval.times(first.len() as i64).millis() as f64 / Interval::DAY.millis() as f64;
    let from_half_to_one_and_a_half = (50_000_000 + dice.below(100_000_000)) as f64;
    let units = from_half_to_one_and_a_half * (MOST_TURNOVER * days / traded).min(1.0);
    Rate::from_units((units as i64).max(1))
}

/// Gives a market the rules and the source that all masked ones have.
fn rename(cut: &mut Cut, symbol: Symbol) {
    let bracket = |(cap, leverage, basis_points, amount): (i128, i64, i64, i128)| Bracket {
        cap: Money::whole(cap),
        max_leverage: Rate::whole(leverage),
        maintenance_rate: Rate::from_units(basis_points * 10_000),
        maintenance_amount: Money::whole(amount),
    };
    cut.instrument = Instrument {
        symbol,
        market: cut.instrument.market,
        tick_size: TICK,
        step_size: STEP,
        min_notional: MIN_NOTIONAL,
        brackets: BRACKETS.map(bracket).into(),
    };
    cut.assumed_rules = true;
    // Made-up prices must never pass for a real market's.
    if cut.source != SYNTHETIC_SOURCE {
        cut.source = MASKED_SOURCE.into();
    }
}
