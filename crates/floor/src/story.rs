//! One position's course, in index rows: the entries that hold it may be megabytes of others' events.

use std::collections::BTreeMap;

use paperfloor_core::{
    Cause, Direction, Event, Exits, Fault, MarketId, Money, Opening, Position, PositionId, Price,
    Rate, Time,
};
use paperfloor_journal::{Order, Reader, Rows, Span, number_key};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{FILLS, FillRecord, Markets, Name, TRADES, TradeRecord, Trader, records::Records};

const STORY: &str = "story";
/// The parts of a story. The last holds the number of the closed trade's row.
const EXITS: &str = "exits";
const OWN_FILLS: &str = "fills";
const CLOSE: &str = "close";

/// How many fills, and how many settings of its exits, each open position has had.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stories(BTreeMap<PositionId, (u64, u64)>);

/// The number of a fill's own row, and what that leaves out: slippage and the liquidation price.
type FillRow = (u64, Money, Option<Price>);

/// Where one position's rows are. They sort together, so a commit writes them to one page.
struct Shelf<'a>(&'a Name, PositionId);

impl Shelf<'_> {
    fn owner(&self, part: &str) -> String {
        format!("{}/{}/{part}", self.0, self.1)
    }

    fn add(&self, part: &str, count: &mut u64, row: &impl Serialize, rows: &mut Rows) {
        *count += 1;
        rows.put(STORY, &self.owner(part), &number_key(*count), row);
    }

    /// How many rows a part has, and `limit` of them. How a position began and ended says more
    /// than its middle.
    fn ends<T: DeserializeOwned>(
        &self,
        part: &str,
        limit: usize,
        reader: &Reader,
    ) -> Result<(usize, Vec<T>), Fault> {
        let owner = &self.owner(part);
        let read =
            |order, limit| reader.rows(Span { kind: STORY, owner, after: None, order, limit });
        let last = read(Order::Falling, limit.div_ceil(2))?;
        let count = last.first().and_then(|(key, _)| key.parse().ok()).unwrap_or(last.len());
        let first = read(Order::Rising, (limit / 2).min(count.saturating_sub(last.len())))?;
        Ok((count, first.into_iter().chain(last.into_iter().rev()).map(|(_, row)| row).collect()))
    }
}

impl Stories {
    /// Comes after `records` has applied the event.
    pub(crate) fn apply(&mut self, event: &Event, records: &Records, name: &Name, rows: &mut Rows) {
        match *event {
            Event::PositionOpened(Opening { time, position_id, exits, .. })
            | Event::ExitsSet { time, position_id, exits, .. } => {
                let (_, count) = self.0.entry(position_id).or_default();
                Shelf(name, position_id).add(EXITS, count, &(time, exits), rows);
            }
            Event::Filled(fill) => {
                let (count, _) = self.0.entry(fill.position_id).or_default();
                let row: FillRow = (records.fills, fill.slippage, fill.liquidation_price);
                Shelf(name, fill.position_id).add(OWN_FILLS, count, &row, rows);
            }
            Event::PositionClosed(trade) => {
                self.0.remove(&trade.position_id);
                Shelf(name, trade.position_id).add(CLOSE, &mut 0, &records.trades, rows);
            }
            _ => {}
        }
    }
}

pub struct Story {
    pub outline: Outline,
    /// As opened, and then each change.
    pub exits: Vec<(Time, Exits)>,
    pub fill_count: usize,
    pub fills: Vec<ToldFill>,
}

/// The whole position, open or closed.
pub struct Outline {
    pub market: MarketId,
    pub side: Direction,
    pub leverage: Rate,
    pub opened_at: Time,
    pub closed: Option<(Time, Cause)>,
    /// From price alone, after slippage.
    pub realized_pnl: Money,
    pub fees: Money,
    pub funding: Money,
    pub slippage: Money,
}

pub struct ToldFill {
    pub record: FillRecord,
    pub slippage: Money,
    /// The position's, after this fill.
    pub liquidation_price: Option<Price>,
}

impl Story {
    /// With up to `limit` rows in each list. `None` where the trader has had no such position.
    pub fn of(
        id: PositionId,
        (name, trader): (&Name, &Trader),
        limit: usize,
        (markets, reader): (&Markets, &Reader),
    ) -> Result<Option<Self>, Fault> {
        let shelf = Shelf(name, id);
        let outline = match trader.wallet.position(id) {
            Ok(position) => Outline::of_open(position),
            Err(_) => {
                let row = reader.row(STORY, &shelf.owner(CLOSE), &number_key(1))?;
                let Some(row) = row else { return Ok(None) };
                let trade = reader.required_row(TRADES, name.as_str(), &number_key(row))?;
                Outline::of_closed(trade, markets)?
            }
        };
        let told = |(row, slippage, liquidation_price): FillRow| {
            let record = reader.required_row(FILLS, name.as_str(), &number_key(row))?;
            Ok(ToldFill { record, slippage, liquidation_price })
        };
        let (fill_count, fills) = shelf.ends(OWN_FILLS, limit, reader)?;
        let fills = fills.into_iter().map(told).collect::<Result<_, Fault>>()?;
        Ok(Some(Self { outline, exits: shelf.ends(EXITS, limit, reader)?.1, fill_count, fills }))
    }
}

impl Outline {
    fn of_open(position: &Position) -> Self {
        let Position { market, side, leverage, opened_at, realized_pnl, .. } = *position;
        let Position { entry_fees, exit_fees, funding, slippage, .. } = *position;
        let (closed, fees) = (None, entry_fees + exit_fees);
        Self { market, side, leverage, opened_at, closed, realized_pnl, fees, funding, slippage }
    }

    fn of_closed(trade: TradeRecord, markets: &Markets) -> Result<Self, Fault> {
        let TradeRecord { side, leverage, opened_at, realized_pnl, fees, .. } = trade;
        let TradeRecord { funding, slippage, closed_at, cause, .. } = trade;
        let market = markets.find(&trade.symbol, Some(trade.market))?;
        let closed = Some((closed_at, cause));
        Ok(Self {
            market,
            side,
            leverage,
            opened_at,
            closed,
            realized_pnl,
            fees,
            funding,
            slippage,
        })
    }
}
