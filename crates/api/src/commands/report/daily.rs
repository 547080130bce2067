//! One UTC day.

use paperfloor_core::{Fault, Interval, Money, Time};
use paperfloor_floor::{
    CycleCounts, FILLS, FillRecord, Name, TRADES, TradeRecord, date_of, last_notices,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Metrics, Summary, last_rows};
use crate::{
    Alias, Command, Context, Done, Notes, Reply, Risk, SeatKind,
    alerts::{Alert, report_time},
    paging::MOST_ROWS,
    seats,
};

const DEFAULT_ROWS: usize = 5;

/// Report what one UTC day booked for a trader, with that day's cycles and alerts.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ReportDaily {
    /// Such as 2026-05-18. Default: the floor's today.
    date: Option<Time>,
    /// The most rows in each list. Default 5.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Daily {
    date: String,
    trader: Name,
    day: Booked,
    /// Of the trades that closed on this day, whenever they opened.
    metrics: Metrics,
    /// As it stands now.
    ledger_summary: Summary,
    #[serde(flatten)]
    cycles: CycleCounts,
    /// The day's last, newest first, like the fills and the alerts.
    trades: Vec<TradeRecord>,
    fills: Vec<FillRecord>,
    alerts: Vec<Alert>,
}

/// All days together give the wallet's totals.
#[derive(Serialize, JsonSchema)]
struct Booked {
    /// `realized_pnl - fees + funding`.
    net_pnl_usdt: Money,
    realized_pnl_usdt: Money,
    fees_usdt: Money,
    funding_usdt: Money,
    paper_orders_count: u64,
    fills_count: u64,
}

impl Command for ReportDaily {
    const NAME: &str = "report daily";
    const ALIASES: &[Alias] = &[Alias::new("daily-report")];
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    type Output = Daily;

    fn run(self, context: &Context) -> Result<Done<Daily>, Fault> {
        context.on_floor(|desk| {
            let ((name, trader), reader) = (desk.trader()?, desk.reader());
            let date = self.date.unwrap_or(report_time(desk.state())).floor(Interval::DAY);
            let (day, limit) =
                (trader.totals.day(date, name, reader)?, self.limit.unwrap_or(DEFAULT_ROWS));
            let on_the_day = |time: Time| time.floor(Interval::DAY) == date;
            let mut trades: Vec<TradeRecord> =
                last_rows(reader, (TRADES, name.as_str()), Some(day.last_trade), limit)?;
            trades.retain(|trade| on_the_day(trade.closed_at));
            let mut fills: Vec<FillRecord> =
                last_rows(reader, (FILLS, name.as_str()), Some(day.last_fill), limit)?;
            fills.retain(|fill| on_the_day(fill.time));
            let notices = last_notices(Some(date), limit, reader)?;
            let daily = Daily {
                date: date_of(date),
                trader: name.clone(),
                day: Booked {
                    net_pnl_usdt: day.net(),
                    realized_pnl_usdt: day.realized_pnl,
                    fees_usdt: day.fees,
                    funding_usdt: day.funding,
                    paper_orders_count: day.orders,
                    fills_count: day.fills,
                },
                metrics: day.closed.into(),
                ledger_summary: Summary::new(desk, trader)?,
                cycles: desk.state().signal_loop.day(date, reader)?,
                trades,
                fills,
                alerts: notices.iter().map(|it| Alert::of_notice(desk.floor.name(), it)).collect(),
            };
            Ok(Reply::new(daily).noted(Notes::of_trader(&desk.view(), trader)?))
        })
    }
}
