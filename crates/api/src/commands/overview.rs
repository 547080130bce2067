//! A whole floor at a glance.

use std::cmp::Reverse;

use paperfloor_core::{Fault, Money, Rate};
use paperfloor_floor::{Desk, Name, Trader, TraderStatus};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{account::OpenPosition, report::ratio};
use crate::{
    Command, Context, Done, Notes, Reply, Risk, SeatKind,
    paging::{MOST_ROWS, try_take_page},
    seats,
};

/// Show every trader's result and open positions, the best return first.
///
/// The order says nothing of luck. It costs the same however old the floor is.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FloorOverview {
    /// The most traders to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before: how many traders to pass over.
    cursor: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    /// In the journal, before this call.
    entries: u64,
    traders: Vec<Glance>,
}

#[derive(Serialize, JsonSchema)]
struct Glance {
    trader: Name,
    /// A bot's specialization, `strategy`, a model's name, `program` or `agent`.
    kind: String,
    status: TraderStatus,
    /// Why the status was last changed.
    reason: Option<String>,
    equity: Money,
    deposits: Money,
    /// A fraction of `deposits`.
    total_return: Option<Rate>,
    unrealized_pnl: Money,
    fees: Money,
    /// Received is positive.
    funding: Money,
    closed_trades: u64,
    /// The share of closed trades that gained after fees and funding.
    win_rate: Option<Rate>,
    positions: Vec<OpenPosition>,
}

fn total_return(equity: Money, deposits: Money) -> Option<Rate> {
    ratio((equity - deposits).units(), deposits.units())
}

/// The traders, the best return first.
pub(super) fn ranked<'d>(
    desk: &'d Desk,
) -> Result<impl Iterator<Item = (&'d Name, &'d Trader)>, Fault> {
    let with_return = |((name, trader), equity): ((_, &'d Trader), _)| {
        (Reverse(total_return(equity, trader.wallet.deposits())), (name, trader))
    };
    let mut all =
        Vec::from_iter(desk.state().traders.iter().zip(desk.equities()?).map(with_return));
    all.sort_by_key(|it| it.0);
    Ok(all.into_iter().map(|it| it.1))
}

impl Command for FloorOverview {
    const NAME: &str = "floor overview";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    type Output = Overview;

    fn run(self, context: &Context) -> Result<Done<Overview>, Fault> {
        context.on_floor(|desk| {
            let state = desk.state();
            let glance = |(name, trader): (&Name, &Trader)| -> Result<_, Fault> {
                let (value, score) = (desk.value(trader)?, trader.totals.overall);
                let open = |position| OpenPosition::new(position, &state.markets);
                Ok(Glance {
                    trader: name.clone(),
                    kind: state.kind_of(name),
                    status: trader.status,
                    reason: trader.reason.clone(),
                    equity: value.equity,
                    deposits: value.deposits,
                    total_return: total_return(value.equity, value.deposits),
                    unrealized_pnl: value.unrealized_pnl,
                    fees: value.fees,
                    funding: value.funding,
                    closed_trades: score.trades,
                    win_rate: ratio(score.wins.into(), score.trades.into()),
                    positions: value.positions.iter().map(open).collect(),
                })
            };
            let rest = (1_u32..).zip(ranked(desk)?).skip(self.cursor.unwrap_or(0) as usize);
            let (traders, next) =
                try_take_page(rest.map(|(n, it)| Ok((n, glance(it)?))), self.limit)?;
            let overview = Overview { entries: desk.head().number, traders };
            Ok(Reply::new(overview).paged(next).noted(Notes::of_floor(&desk.view())?))
        })
    }
}
