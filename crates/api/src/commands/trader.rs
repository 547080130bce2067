//! Adding, listing, pausing and resuming traders.

use paperfloor_core::{Action, Code, Direction, Fault, Money, Quantity, Symbol};
use paperfloor_floor::{
    Desk, FloorAction, Measure, Name, Refused, Restriction, Seat, Trader, TraderStatus,
};
use paperfloor_strategy::Strategy;
use paperfloor_traders::bots::Config;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MOST_REASON_CHARACTERS, conductor::direct, hire::Hire};
use crate::{
    Command, Context, Done, Notes, Reply, Risk, SeatKind,
    paging::{MOST_ROWS, try_take_page},
    seats,
};

pub(super) const DEFAULT_CASH: Money = Money::whole(10_000);

/// Add a trader with a wallet of its own. Its token is shown only this once.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TraderAdd {
    /// Its name.
    trader: Name,
    /// Simulated cash to start with. Default 10000.
    cash: Option<Money>,
    limits: Option<paperfloor_core::WalletLimits>,
    #[schemars(description = super::hire::specializations())]
    specialization: Option<String>,
    /// In place of `specialization`: the strategy that it follows.
    strategy: Option<Strategy>,
    /// A bot's settings: `notional` and `leverage`, and optionally `symbol`, `market` and those of
    /// its specialization. With `strategy`: `params`, `symbols`, `market` and `interval`.
    config: Option<Config>,
}

#[derive(Serialize, JsonSchema)]
pub struct Added {
    trader: Name,
    wallet_id: String,
    /// Absent from a retry's reply; `token create` makes another.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

impl Command for TraderAdd {
    const NAME: &str = "trader add";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const EXAMPLE: &str = r#"{"trader": "second", "cash": "5000"}"#;
    const ERRORS: &[Code] =
        &[Code::ALREADY_EXISTS, Code::AGENT_SIZING_REQUIRED, Code::LAW_VIOLATION];
    const SECRET: Option<&str> = Some("token");
    type Output = Added;

    fn run(self, context: &Context) -> Result<Done<Added>, Fault> {
        let Self { trader, limits, cash, specialization, strategy, config } = self;
        let hire = Hire::prepare(context, specialization.as_deref(), strategy, config)?;
        limits.iter().try_for_each(paperfloor_core::WalletLimits::validate)?;
        context.on_floor(|desk| {
            let cash = cash.unwrap_or(DEFAULT_CASH);
            desk.perform(FloorAction::AddTrader { trader: trader.clone(), cash })?;
            if let Some(limits) = limits {
                let action = Box::new(Action::SetLimits(limits));
                desk.perform(FloorAction::Trade { trader: trader.clone(), action })?;
            }
            let notes = hire.map(|hire| hire.start(context, desk, &trader)).transpose()?;
            let wallet_id = desk.state().trader(Some(&trader))?.1.wallet_id.clone();
            let seat = Seat::Trader { floor: desk.floor.name().clone(), trader: trader.clone() };
            let home = context.home.gateway();
            let (_, token) = home.beside(context.call(), |turn| turn.create_token(seat))?;
            Ok(Reply::new(Added { trader, wallet_id, token: Some(token) })
                .noted(notes.unwrap_or_default()))
        })
    }
}

/// Holds no price, so that a paused trader learns nothing of the market from it.
#[derive(Serialize, JsonSchema)]
pub struct Standing {
    trader: Name,
    status: TraderStatus,
    /// Why the status was last changed.
    reason: Option<String>,
    wallet_id: String,
    /// Null for an outside agent.
    specialization: Option<String>,
    position_summary: Vec<Held>,
    /// The pools, lending pools and collections at which it holds something.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    holds_at: Vec<Symbol>,
    /// A bot's settings, defaults included.
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<Config>,
    /// A bot's actions that were refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<Refused>,
    /// The conductor's limits on it.
    #[serde(skip_serializing_if = "Option::is_none")]
    restriction: Option<Restriction>,
}

#[derive(Serialize, JsonSchema)]
struct Held {
    symbol: Symbol,
    side: Direction,
    quantity: Quantity,
}

pub(super) fn standing(desk: &Desk) -> Result<Standing, Fault> {
    let (name, trader) = desk.trader()?;
    let venues = &desk.state().charter.venues;
    let held = trader.wallet.positions().iter().map(|position| Held {
        symbol: desk.state().markets.instrument(position.market).symbol.clone(),
        side: position.side,
        quantity: position.quantity,
    });
    Ok(Standing {
        trader: name.clone(),
        status: trader.status,
        reason: trader.reason.clone(),
        wallet_id: trader.wallet_id.clone(),
        specialization: trader.specialization().map(String::from),
        config: trader.post().map(|post| post.stake.with(&post.settings)),
        refused: trader.bot.as_ref().and_then(|run| run.refused.clone()),
        position_summary: held.collect(),
        holds_at: trader
            .wallet
            .holdings()
            .map(|it| venues[it.venue.index()].spec.name.clone())
            .collect(),
        restriction: trader.restriction.clone(),
    })
}

/// Show whether a trader is active, paused or under investigation, and why.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TraderShowStatus {}

impl Command for TraderShowStatus {
    const NAME: &str = "trader status";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const WHILE_PAUSED: bool = true;
    type Output = Standing;

    fn run(self, context: &Context) -> Result<Done<Standing>, Fault> {
        context.on_floor(|desk| standing(desk).map(Reply::new))
    }
}

/// Pause a trader. Its working entries are cancelled, and its exits stay in force.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TraderPause {
    /// Why; shown to the trader.
    #[schemars(length(max = MOST_REASON_CHARACTERS))]
    reason: Option<String>,
}

impl Command for TraderPause {
    const NAME: &str = "trader pause";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const EXAMPLE: &str = r#"{"trader": "agent", "reason": "reviewing its last trade"}"#;
    type Output = Standing;

    fn run(self, context: &Context) -> Result<Done<Standing>, Fault> {
        direct(context, (Measure::Pause, self.reason), |_| {}, standing)
    }
}

/// Let a paused trader act again.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TraderResume {
    /// Why; shown to the trader.
    #[schemars(length(max = MOST_REASON_CHARACTERS))]
    reason: Option<String>,
}

impl Command for TraderResume {
    const NAME: &str = "trader resume";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const EXAMPLE: &str = r#"{"trader": "agent"}"#;
    type Output = Standing;

    fn run(self, context: &Context) -> Result<Done<Standing>, Fault> {
        direct(context, (Measure::Resume, self.reason), |_| {}, standing)
    }
}

/// List a floor's traders, with their status and equity.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TraderList {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
pub struct Traders {
    traders: Vec<Listed>,
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    trader: Name,
    wallet_id: String,
    status: TraderStatus,
    /// Null for an outside agent.
    specialization: Option<String>,
    equity: Money,
    open_positions: usize,
    closed_trades: u64,
}

impl Command for TraderList {
    const NAME: &str = "trader list";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    type Output = Traders;

    fn run(self, context: &Context) -> Result<Done<Traders>, Fault> {
        context.on_floor(|desk| {
            let listed = |(name, trader): (&Name, &Trader)| {
                let listed = Listed {
                    trader: name.clone(),
                    wallet_id: trader.wallet_id.clone(),
                    status: trader.status,
                    specialization: trader.specialization().map(String::from),
                    equity: desk.value(trader)?.equity,
                    open_positions: trader.wallet.positions().len(),
                    closed_trades: trader.records.trades,
                };
                Ok((name.clone(), listed))
            };
            let rest = desk.state().traders.those(|name| Some(name) > self.cursor.as_ref());
            let (traders, next) = try_take_page(rest.map(listed), self.limit)?;
            Ok(Reply::new(Traders { traders }).paged(next).noted(Notes::of_floor(&desk.view())?))
        })
    }
}
