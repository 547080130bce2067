//! Traders' equity over a floor's life.

use paperfloor_core::{Fault, Money, Time};
use paperfloor_floor::{Desk, Name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MOST_POINTS, fitting_interval};
use crate::{
    Command, Context, Done, Notes, Reply, Risk, SeatKind,
    commands::{market::Window, overview::ranked},
    seats,
};

const DEFAULT_POINTS: u32 = 24;
const DEFAULT_CURVES: usize = 5;
const MOST_CURVES: usize = 50;

/// Read equity curves: of the named `trader`, or of those with the best returns.
///
/// Rows are `[time, equity]` at even steps, with open positions at the last close. A fall between
/// two steps does not show.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ChartEquity {
    /// Default: the floor's start.
    from: Option<Time>,
    /// Default: the floor's clock.
    to: Option<Time>,
    /// The most points of a curve. Default 24.
    #[schemars(range(min = 3, max = MOST_POINTS))]
    points: Option<u32>,
    /// The most traders. Default 5.
    #[schemars(range(min = 1, max = MOST_CURVES))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Curves {
    /// Best first.
    curves: Vec<Curve>,
}

#[derive(Serialize, JsonSchema)]
struct Curve {
    trader: Name,
    deposits: Money,
    equity_curve: Vec<(Time, Money)>,
}

impl Command for ChartEquity {
    const NAME: &str = "chart equity";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    type Output = Curves;

    fn run(self, context: &Context) -> Result<Done<Curves>, Fault> {
        context.on_floor(|desk| {
            let (view, times) = (desk.view(), self.times(desk)?);
            let traders = match context.named_trader() {
                Some(_) => vec![desk.trader()?],
                None => ranked(desk)?.take(self.limit.unwrap_or(DEFAULT_CURVES)).collect(),
            };
            let mut curves = Vec::new();
            for (name, trader) in traders {
                let value = desk.value(trader)?;
                let mut equity_curve = view.equity_at(&times, name, desk.reader())?;
                // On a live floor the wallet knows a newer price than the last close.
                if let Some(last) = equity_curve.last_mut().filter(|last| last.0 == view.now()) {
                    last.1 = value.equity;
                }
                curves.push(Curve { trader: name.clone(), deposits: value.deposits, equity_curve });
            }
            Ok(Reply::new(Curves { curves }).noted(Notes::of_floor(&view)?))
        })
    }
}

impl ChartEquity {
    fn times(&self, desk: &Desk) -> Result<Vec<Time>, Fault> {
        let (charter, asked) = (&desk.state().charter, Window::new(self.from, self.to, None)?.span);
        let to = asked.end.min(desk.state().now);
        let from = asked.start.max(charter.start).min(to);
        let steps = self.points.unwrap_or(DEFAULT_POINTS) - 1;
        let step = fitting_interval(charter.interval, (from, to), steps);
        let even = std::iter::successors(Some(from), |time| Some(time.floor(step) + step));
        Ok(even.take_while(|time| *time < to).chain([to]).collect())
    }
}
