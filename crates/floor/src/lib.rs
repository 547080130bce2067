//! Homes, floors and the gateway that every call passes.

mod arena;
mod audit;
mod backtests;
mod books;
mod bots;
mod bundle;
mod by_market;
mod charter;
mod coverage;
mod custody;
mod cycles;
mod daily;
mod decide;
mod desk;
mod dividends;
mod documents;
mod entry;
mod episode;
mod facts;
mod fed;
mod floor;
mod fork;
mod format;
mod gateway;
mod home;
mod home_state;
mod markets;
mod memos;
mod name;
mod notices;
mod posted;
mod readings;
mod records;
mod rehearsal;
mod retries;
mod roll;
mod score;
mod seat;
mod sims;
mod state;
mod story;
mod strategies;
mod supervision;
mod thesis;
mod token;
mod totals;
mod turns;
mod venues;

pub use arena::{
    Arena, ArenaEvent, Attempt, Crew, Entrant, Play, Round, Stage, StrategyConfig, Table,
    TableEvent, Visit, all_rows, overlap_of,
};
pub use audit::{Mismatch, Replay, Replayed};
pub use backtests::{ALL_SEATS, BACKTESTS, KeptBacktest, Tried};
pub use bots::{Applicant, BotRun, Post};
pub use bundle::{
    ArenaRecord, BUNDLE_INVALID, Bundle, Contents, Packing, Recomputed, Rescored, Signer,
    SigningSecret, Standing,
};
pub use by_market::ByMarket;
pub use charter::{Charter, ClockKind};
pub use custody::{Arrived, Backup, Cleaned, Held};
pub use cycles::{
    CYCLES, Claim, Cycle, CycleAction, CycleCounts, Failure, LoopEvent, LoopLog, SignalRef,
    has_seen,
};
pub use daily::date_of;
pub use decide::{FLOOR_HALTED, FloorAction};
pub use desk::Desk;
pub use documents::Documents;
pub use entry::{CALLS, Entry, FloorEntry, Outcome, PlainEntry, State, read_floor_entry};
pub use episode::{
    Cut, Disguise, Draw, Episode, MASKED_SOURCE, Mask, Past, Regime, Window, secret_seed,
};
pub use facts::{RuleFacts, pin_facts};
pub use fed::{Arrival, Chore, Columns, Feed, Glimpse, Input, Intake, Lag, Minutes, Tape, WarmUp};
pub use floor::{Floor, FloorView};
pub use fork::{Fork, ForkPlan};
pub use gateway::{Answer, Call, Gateway, Stamp, Turn, wall_clock};
pub use home::Home;
pub use home_state::{HomeEvent, HomeState, pinned_by};
pub use markets::{History, Listing, Markets};
pub use memos::Memos;
pub use name::Name;
pub use notices::{Happening, Notice, last_notices, notices_after};
pub use posted::PostedSignal;
pub use readings::Readings;
pub use records::{FILLS, FillRecord, ORDERS, OrderRecord, TRADES, TradeRecord};
pub use rehearsal::{Moves, Refused};
pub use retries::find_request;
pub use roll::Roll;
pub use score::{Conduct, Habits, Performance, Period, Scoring, Timeline, Yardstick};
pub use seat::{Seat, SeatKind};
pub use sims::Bulletin;
pub use state::{FloorEvent, FloorState, Trader, TraderStatus};
pub use story::{Outline, Story, ToldFill};
pub use strategies::{Assignment, StrategyEvent, StrategyRun};
pub use supervision::{
    ALERTS, Alert, Authority, CONDUCTOR_LOG, CONDUCTOR_VETO, Directive, Dossier, LoggedDirective,
    Measure, Restriction, Supervision, SupervisionEvent,
};
pub use thesis::{CONTEXT_SOURCE, Case, Gate, GateEvent, JUDGEMENTS, Ruling, judgement_of_order};
pub use token::{TOKENS, Token};
pub use totals::{Day, Score, Totals};
pub use turns::{Ending, Hosted, Step, TURNS, TurnRecord, steps_of, turn_of};
pub use venues::{DEALS, DealRecord, Dealings, VenueListing, VenuePlans};
