//! One wallet: money, orders, positions, fills, margin and the law.
//!
//! Nothing here does I/O, reads a clock or draws a random number, and no float holds money.

#![deny(clippy::float_arithmetic)]

mod action;
mod bar;
mod costs;
mod event;
mod exact;
mod exits;
mod fault;
mod history;
mod instrument;
mod law;
mod lazy;
mod number;
mod order;
mod position;
mod symbol;
mod text;
mod time;
mod venue;
mod wallet;

pub use action::{Action, Book, BookLevel, OrderRequest, Outcome};
pub use bar::{Bar, BarColumns, Bars, FundingEvent, row_from};
pub use costs::{Costs, Liquidity, in_range};
pub use event::{
    CancelReason, Cause, Event, Fill, FillRule, Funding, Opening, OrderProgress, Trade,
};
pub use exact::{Round, Value};
pub use exits::{ExitKind, ExitPlan, ExitRequest, Exits, Level, Trail};
pub use fault::{Code, Fault, Kind, Problem, nearest};
pub use history::MarketData;
pub use instrument::{Bracket, Instrument, MarketId};
pub use law::{Law, RequiredExit, Rules};
pub use lazy::Lazy;
pub use number::{
    Money, NumberError, Overflow, Parsed, Price, Quantity, Rate, SCALE, float, parse_units,
};
pub use order::{Entry, Order, OrderId, OrderStatus, OrderType, Side, Size};
pub use position::{Direction, Position, PositionId};
pub use symbol::{Market, Symbol};
pub use text::deserialize_text;
pub use time::{Interval, Time};
pub use venue::{
    Collection, CollectionState, Deal, Holding, HoldingValue, LendingState, Lot, Pool, PoolState,
    RateCurve, Venue, VenueAction, VenueId, VenueKind, VenueRow, VenueSpec, VenueState, VenueTerms,
    Verb, lending_rows,
};
pub use wallet::{
    PositionValue, RULES_VERSION, Session, Valuation, WALLET_LIMIT, WakeBand, Wallet, WalletLimits,
};
