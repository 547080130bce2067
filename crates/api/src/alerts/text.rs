//! What alerts say.

use std::{
    cmp::Reverse,
    fmt::{Display, Write},
};

use paperfloor_core::{Fault, Interval, Money, Position, Time};
use paperfloor_floor::{FloorState, Happening, Name, Notice, date_of};
use paperfloor_journal::Reader;
use schemars::JsonSchema;
use serde::Serialize;

use crate::envelope::dated;

const MOST_TRADERS: usize = 15;
const MOST_REASON_CHARACTERS: usize = 200;

#[derive(Serialize, JsonSchema)]
pub struct Alert {
    /// The same on every try, so that a receiver can drop a repeat.
    id: String,
    kind: &'static str,
    /// Null before a context floor's first context.
    time: Option<Time>,
    pub text: String,
    /// Always `plain_text`.
    parse_mode: &'static str,
}

fn because(reason: &Option<String>) -> String {
    let line = |reason: &String| {
        let plain = reason.chars().map(|it| if it.is_control() { ' ' } else { it });
        format!(" Reason: {}", plain.take(MOST_REASON_CHARACTERS).collect::<String>())
    };
    reason.as_ref().map(line).unwrap_or_default()
}

impl Alert {
    pub fn new(
        floor: &Name,
        (kind, key): (&'static str, impl Display),
        time: Time,
        text: &str,
    ) -> Self {
        let (id, text) = (format!("{floor}:{kind}:{key}"), format!("Paperfloor {floor}: {text}"));
        Self { id, kind, time: dated(time), text, parse_mode: "plain_text" }
    }

    pub fn of_notice(floor: &Name, Notice { number, time, entry, happening }: &Notice) -> Self {
        let (kind, text) = match happening {
            Happening::Paused { trader, reason } => {
                ("trader_paused", format!("{trader} was paused.{}", because(reason)))
            }
            Happening::Halted { reason } => {
                ("floor_halted", format!("the floor was halted.{}", because(reason)))
            }
            Happening::Liquidated { trader, symbol, net_pnl } => {
                ("liquidation", format!("{trader} was liquidated in {symbol}, for {net_pnl} net."))
            }
            Happening::GraveAlert { trader, alert_id } => {
                let text = format!("the monitor raised grave alert {alert_id} on {trader}.");
                ("monitor_alert", format!("{text} See `alert list`."))
            }
            Happening::FeedStale { feed } => ("stale_feed", format!("{feed} is not answering.")),
        };
        let when = dated(*time).map(|time| format!("{time}, ")).unwrap_or_default();
        Self::new(floor, (kind, number), *time, &format!("{text}\n{when}entry {floor}:{entry}"))
    }

    /// The day's report, and whether there is anything in it.
    pub fn of_day(
        floor: &Name,
        state: &FloorState,
        time: Time,
        reader: &Reader,
    ) -> Result<(Self, bool), Fault> {
        let (date, cycles) = (date_of(time), state.signal_loop.day(time, reader)?);
        let (mut text, mut active) = (format!("{date} (UTC, paper money)"), Vec::new());
        if cycles.cycle_count > 0 {
            let (all, opened) = (cycles.cycle_count, cycles.opened_count);
            _ = write!(text, "\n{all} cycles: {opened} opened, {} refused", cycles.rejected_count);
        }
        for (name, trader) in state.traders.iter() {
            let day = trader.totals.day(time, name, reader)?;
            let held = |it: &Position| it.opened_at.floor(Interval::DAY) <= time;
            let booked = day.orders + day.fills > 0 || day.net() != Money::ZERO;
            if booked || trader.wallet.positions().iter().any(held) {
                active.push((name, &trader.wallet, day));
            }
        }
        active.sort_by_key(|(.., day)| Reverse(day.net().max(-day.net())));
        for (name, wallet, day) in active.iter().take(MOST_TRADERS) {
            let (net, closed, won) = (day.net(), day.closed.trades, day.closed.wins);
            let (balance, open) = (wallet.balance(), wallet.positions().len());
            _ = write!(text, "\n{name}: net {net}, {closed} closed, {won} won. ");
            _ = write!(text, "Now: balance {balance}, {open} open.");
        }
        if active.len() > MOST_TRADERS {
            let more = active.len() - MOST_TRADERS;
            _ = write!(text, "\nand {more} more traders, who gained or lost less");
        }
        let eventful = !active.is_empty() || cycles.cycle_count > 0;
        Ok((Self::new(floor, ("daily", date), time, &text), eventful))
    }
}
