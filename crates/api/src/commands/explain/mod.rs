//! One position's story, put together from the journal.

mod origin;
mod summary;

use paperfloor_core::{
    Bar, Cause, Code, Direction, Exits, Fault, Money, PositionId, Price, Problem, Quantity, Rate,
    Symbol, Time,
};
use paperfloor_floor::{
    Desk, FillRecord, Name, Outline, Story, TRADES, ToldFill, TradeRecord, turn_of,
};
use paperfloor_thesis::{Check, Judgement};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::origin::{Placing, Read, automaton, said_in};
use super::report::last_rows;
use crate::{Command, Context, Done, Notes, Reply, Risk, SeatKind, paging::MOST_ROWS, seats};

const DEFAULT_ROWS: usize = 6;

const NO_POSITION: Problem = Code::NOT_FOUND.problem(
    "This trader has had no such position.",
    "Use a `position_id` from `account show` or `trade list`.",
);

/// Explain a position: what the trader had read and said, the checks that it passed, the bar and
/// rule behind each fill, and where its profit came from.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TradeExplain {
    /// Default: the last that closed, or else the newest.
    position_id: Option<PositionId>,
    /// The most rows in each list. Default 6. Of more fills, the first and the last are shown.
    #[schemars(range(min = 2, max = MOST_ROWS))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Explanation {
    /// All of it in a few sentences. What is in quotes is a trader's or a sheet's own text.
    summary: String,
    trader: Name,
    position_id: PositionId,
    symbol: Symbol,
    side: Direction,
    leverage: Rate,
    opened_at: Time,
    closed_at: Option<Time>,
    closed_by: Option<Cause>,
    /// The call that opened it: `journal show` has it whole.
    audit_id: String,
    /// Null where that call was not the trader's.
    command: Option<String>,
    /// The trader's own words, which nothing has checked.
    reason: Option<String>,
    /// The bot, or the strategy and its rule, where one of those opened it.
    #[serde(skip_serializing_if = "Option::is_none")]
    opened_by: Option<String>,
    /// The turn of a roster's model or program that placed the order: `turn show` has its words.
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<u64>,
    /// The start of what a model said in that turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    said: Option<String>,
    /// The kept documents and the signal, where the thesis gate opened it.
    #[serde(skip_serializing_if = "Option::is_none")]
    thesis: Option<Documents>,
    profit: Profit,
    /// The trader's last reads before the order, oldest first.
    reads: Vec<Read>,
    checks: Vec<Check>,
    /// As opened, and then each change.
    exits: Vec<ExitsAt>,
    fill_count: usize,
    fills: Vec<Explained>,
}

#[derive(Serialize, JsonSchema)]
struct Documents {
    context_id: Option<String>,
    thesis_id: Option<String>,
    event_id: Option<String>,
    signal_type: Option<String>,
    confidence: Option<Rate>,
}

/// `net = price - slippage - fees + funding`.
#[derive(Serialize, JsonSchema)]
struct Profit {
    net: Money,
    /// From the market's move, before any cost.
    price: Money,
    slippage: Money,
    fees: Money,
    /// Received is positive.
    funding: Money,
    /// The part of `price` that is not realized yet.
    unrealized: Money,
}

#[derive(Serialize, JsonSchema)]
struct ExitsAt {
    time: Time,
    stop_loss: Option<Price>,
    /// Where it stood then. It has followed the price since.
    #[serde(skip_serializing_if = "Option::is_none")]
    trailing_stop: Option<Price>,
    take_profit: Option<Price>,
    time_stop: Option<Time>,
}

#[derive(Serialize, JsonSchema)]
struct Explained {
    #[serde(flatten)]
    fill: FillRecord,
    why: &'static str,
    slippage: Money,
    /// The position's, after this fill.
    #[serde(skip_serializing_if = "Option::is_none")]
    liquidation_price: Option<Price>,
    /// Null where the floor holds no closed bar of that time.
    bar: Option<Candle>,
    /// What the trader said with this fill's order, unless that opened the position.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Candle {
    time: Time,
    open: Price,
    high: Price,
    low: Price,
    close: Price,
    volume: Option<Quantity>,
}

impl From<Bar> for Candle {
    fn from(Bar { time, open, high, low, close, volume }: Bar) -> Self {
        Self { time, open, high, low, close, volume }
    }
}

impl From<Judgement> for Documents {
    fn from(judgement: Judgement) -> Self {
        let Judgement { context_id, thesis_id, event_id, signal_type, confidence, .. } = judgement;
        Self { context_id, thesis_id, event_id, signal_type, confidence }
    }
}

impl ExitsAt {
    fn new((time, exits): (Time, Exits), side: Direction) -> Self {
        let Exits { stop_loss, take_profit, trailing_stop, time_stop } = exits;
        let trailing_stop = trailing_stop.map(|trail| trail.trigger(side));
        Self { time, stop_loss, trailing_stop, take_profit, time_stop }
    }
}

impl Profit {
    fn of(outline: &Outline, unrealized: Money) -> Self {
        let Outline { realized_pnl, slippage, fees, funding, .. } = *outline;
        let price = realized_pnl + slippage + unrealized;
        Self { net: price - slippage - fees + funding, price, slippage, fees, funding, unrealized }
    }
}

impl Command for TradeExplain {
    const NAME: &str = "trade explain";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::READERS;
    const EXAMPLE: &str = r#"{"position_id": "p1"}"#;
    type Output = Explanation;

    fn run(self, context: &Context) -> Result<Done<Explanation>, Fault> {
        context.on_floor(|desk| {
            let notes = Notes::of_trader(&desk.view(), desk.trader()?.1)?;
            let told = self.explain(desk)?;
            Ok(Reply::new(Explanation { summary: told.in_words(), ..told }).noted(notes))
        })
    }
}

impl TradeExplain {
    fn position(&self, desk: &Desk) -> Result<PositionId, Fault> {
        if let Some(named) = self.position_id {
            return Ok(named);
        }
        let (name, trader) = desk.trader()?;
        let closed: Vec<TradeRecord> = last_rows(desk.reader(), (TRADES, name.as_str()), None, 1)?;
        let newest = || trader.wallet.positions().iter().map(|it| it.position_id).max();
        let found = closed.first().map(|trade| trade.position_id).or_else(newest);
        found.ok_or_else(|| NO_POSITION.at("position_id"))
    }

    fn explain(&self, desk: &Desk) -> Result<Explanation, Fault> {
        let ((name, trader), reader, view) = (desk.trader()?, desk.reader(), desk.view());
        let (id, limit) = (self.position(desk)?, self.limit.unwrap_or(DEFAULT_ROWS));
        let story = Story::of(id, (name, trader), limit, (&view.markets, reader))?;
        let first_order = story.as_ref().and_then(|it| it.fills.first()?.record.order_id);
        let (Story { outline, exits, fill_count, fills }, first_order) =
            story.zip(first_order).ok_or_else(|| NO_POSITION.at("position_id"))?;
        let Outline { market, side, leverage, opened_at, .. } = outline;
        let (closed_at, closed_by) = outline.closed.unzip();
        let value = desk.value(trader)?;
        let open = value.positions.iter().find(|it| it.position.position_id == id);
        let profit = Profit::of(&outline, open.map(|it| it.unrealized_pnl).unwrap_or_default());

        let instrument = view.markets.instrument(market);
        let bar_at = |time: Time| {
            view.with_data(market, time..time.next(), |it| {
                it.bars.opening_at(time.floor(it.bars.interval))
            })
        };
        let explain = |ToldFill { record, slippage, liquidation_price }| {
            let order = record.order_id.filter(|order| *order != first_order);
            let placing = order.map(|order| Placing::of(order, name, reader)).transpose()?;
            Ok(Explained {
                why: record.rule.explanation(),
                slippage,
                liquidation_price,
                bar: bar_at(record.time)?.map(Candle::from),
                fill: record,
                reason: placing.and_then(|placing| placing.reason()),
            })
        };
        let placing = Placing::of(first_order, name, reader)?;
        let is_own = placing.is_own();
        // What its owner happened to read had no part in a strategy's order.
        let reads = is_own.then(|| placing.reads(desk, name, limit)).transpose()?;
        let turns = desk.state().hosted.get(name).map_or(0, |hosted| hosted.latest.turn);
        let turn = turn_of(placing.number, name, turns, reader)?;
        Ok(Explanation {
            summary: String::new(),
            trader: name.clone(),
            position_id: id,
            symbol: instrument.symbol.clone(),
            side,
            leverage,
            opened_at,
            closed_at,
            closed_by,
            audit_id: desk.floor.gateway().audit_id(placing.number),
            reason: placing.reason(),
            turn,
            said: turn.map(|turn| said_in(turn, name, reader)).transpose()?.flatten(),
            profit,
            opened_by: (!is_own).then(|| automaton(trader, side, opened_at)),
            reads: reads.unwrap_or_default(),
            checks: placing.checks(desk),
            thesis: placing.judgement.map(Documents::from),
            command: placing.call.map(|call| call.command),
            exits: exits.into_iter().map(|set| ExitsAt::new(set, side)).collect(),
            fill_count,
            fills: fills.into_iter().map(explain).collect::<Result<_, Fault>>()?,
        })
    }
}
