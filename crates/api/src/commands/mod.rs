//! Every command. To add one, declare it in its family's file and name it here.

mod account;
mod alert;
pub(crate) mod arena;
mod backtest;
mod bundle;
mod chart;
pub(crate) mod clock;
mod clock_turn;
mod clock_wait;
mod conductor;
mod custody;
mod data;
mod episode;
mod explain;
mod floor;
mod floor_create;
mod floor_fork;
mod floor_live;
mod gate;
pub(crate) mod help;
mod hire;
mod indicator;
mod init;
mod journal;
mod journal_whole;
mod market;
mod monitor;
mod order;
mod overview;
mod position;
mod public;
mod quote;
mod reference;
mod report;
mod scenario;
mod signal;
pub(crate) mod signal_loop;
mod sims;
pub(crate) mod skill;
mod strategy;
mod strategy_check;
mod symbols;
mod synthesize;
mod token;
mod trader;
mod turn;
mod venue;
mod venue_list;

pub(crate) use backtest::Recipe;

use crate::Spec;

const MOST_REASON_CHARACTERS: u32 = 4000;

pub(crate) fn all() -> Vec<Spec> {
    vec![
        Spec::of::<help::Help>(),
        Spec::of::<help::Describe>(),
        Spec::of::<init::Init>(),
        Spec::of::<account::AccountShow>(),
        Spec::of::<quote::MarketQuote>(),
        Spec::of::<market::MarketBars>(),
        Spec::of::<indicator::MarketIndicator>(),
        Spec::of::<symbols::MarketSymbols>(),
        Spec::of::<public::MarketRead>(),
        Spec::of::<public::MarketBundle>(),
        Spec::of::<public::MarketSnapshot>(),
        Spec::of::<public::MarketUniverse>(),
        Spec::of::<public::MarketProbe>(),
        Spec::of::<sims::PredictionList>(),
        Spec::of::<sims::SimStatus>(),
        Spec::of::<chart::ChartBars>(),
        Spec::of::<chart::ChartEquity>(),
        Spec::of::<chart::ChartFills>(),
        Spec::of::<reference::EntitySearch>(),
        Spec::of::<reference::EntityShow>(),
        Spec::of::<reference::SecurityShow>(),
        Spec::of::<reference::SecurityActions>(),
        Spec::of::<reference::EtfHoldings>(),
        Spec::of::<reference::OptionChain>(),
        Spec::of::<reference::OptionGreeks>(),
        Spec::of::<reference::FilingList>(),
        Spec::of::<reference::FilingFacts>(),
        Spec::of::<reference::MacroSeries>(),
        Spec::of::<reference::MacroVintages>(),
        Spec::of::<reference::FactsList>(),
        Spec::of::<reference::FactsRemove>(),
        Spec::of::<order::OrderPlace>(),
        Spec::of::<order::OrderCancel>(),
        Spec::of::<order::OrderList>(),
        Spec::of::<position::PositionUpdate>(),
        Spec::of::<position::PositionClose>(),
        Spec::of::<account::FillList>(),
        Spec::of::<account::TradeList>(),
        Spec::of::<explain::TradeExplain>(),
        Spec::of::<venue_list::VenueList>(),
        Spec::of::<venue::VenueBuy>(),
        Spec::of::<venue::VenueSell>(),
        Spec::of::<venue::VenueMint>(),
        Spec::of::<venue::VenueProvide>(),
        Spec::of::<venue::VenueWithdraw>(),
        Spec::of::<venue::VenueClaim>(),
        Spec::of::<venue_list::VenueDeals>(),
        Spec::of::<clock::ClockAdvance>(),
        Spec::of::<backtest::BacktestRun>(),
        Spec::of::<backtest::BacktestSweep>(),
        Spec::of::<backtest::BacktestList>(),
        Spec::of::<backtest::BacktestShow>(),
        Spec::of::<backtest::BacktestTrades>(),
        Spec::of::<backtest::BacktestExport>(),
        Spec::of::<strategy_check::StrategyReference>(),
        Spec::of::<strategy_check::StrategyCheck>(),
        Spec::of::<strategy::StrategyStart>(),
        Spec::of::<strategy::StrategyStop>(),
        Spec::of::<strategy::StrategyList>(),
        Spec::of::<data::DataImport>(),
        Spec::of::<data::DataList>(),
        Spec::of::<data::DataExport>(),
        Spec::of::<data::DataRemove>(),
        Spec::of::<custody::DataClean>(),
        Spec::of::<data::DataFetch>(),
        Spec::of::<synthesize::DataSynthesize>(),
        Spec::of::<floor_create::FloorCreate>(),
        Spec::of::<floor_fork::FloorFork>(),
        Spec::of::<episode::EpisodeCreate>(),
        Spec::of::<episode::EpisodeReveal>(),
        Spec::of::<floor::FloorShow>(),
        Spec::of::<overview::FloorOverview>(),
        Spec::of::<floor::FloorList>(),
        Spec::of::<arena::FloorStandings>(),
        Spec::of::<floor::FloorHalt>(),
        Spec::of::<floor::FloorResume>(),
        Spec::of::<custody::FloorBackup>(),
        Spec::of::<custody::FloorRestore>(),
        Spec::of::<custody::FloorMove>(),
        Spec::of::<custody::FloorRemove>(),
        Spec::of::<trader::TraderAdd>(),
        Spec::of::<trader::TraderList>(),
        Spec::of::<trader::TraderShowStatus>(),
        Spec::of::<trader::TraderPause>(),
        Spec::of::<trader::TraderResume>(),
        Spec::of::<monitor::AlertList>(),
        Spec::of::<monitor::MonitorStatus>(),
        Spec::of::<conductor::ConductorVeto>(),
        Spec::of::<conductor::ConductorInvestigate>(),
        Spec::of::<conductor::ConductorRestrict>(),
        Spec::of::<conductor::ConductorDismiss>(),
        Spec::of::<conductor::ConductorLog>(),
        Spec::of::<arena::ArenaList>(),
        Spec::of::<arena::ArenaShow>(),
        Spec::of::<arena::ArenaResults>(),
        Spec::of::<arena::ArenaNext>(),
        Spec::of::<scenario::ScenarioSave>(),
        Spec::of::<gate::check::DocumentCheck>(),
        Spec::of::<gate::check::ContextAudit>(),
        Spec::of::<gate::build::ContextBuild>(),
        Spec::of::<gate::run::ContextRun>(),
        Spec::of::<gate::manage::PositionManage>(),
        Spec::of::<gate::handoff::IntentHandoff>(),
        Spec::of::<gate::policy::PolicySet>(),
        Spec::of::<gate::policy::PolicyShow>(),
        Spec::of::<gate::profile::ProfileInit>(),
        Spec::of::<gate::profile::ProfileEnable>(),
        Spec::of::<gate::profile::ProfileDisable>(),
        Spec::of::<gate::profile::ProfileShow>(),
        Spec::of::<signal::SignalDatasets>(),
        Spec::of::<signal::SignalRegister>(),
        Spec::of::<signal::SignalRead>(),
        Spec::of::<signal::SignalTake>(),
        Spec::of::<signal_loop::LoopRun>(),
        Spec::of::<signal_loop::LoopStart>(),
        Spec::of::<signal_loop::LoopStatus>(),
        Spec::of::<signal_loop::LoopStop>(),
        Spec::of::<report::ReportPaper>(),
        Spec::of::<report::ReportJournal>(),
        Spec::of::<report::ReportHealth>(),
        Spec::of::<report::ReportDaily>(),
        Spec::of::<report::ReportAlerts>(),
        Spec::of::<report::ReportReplay>(),
        Spec::of::<report::ReportReview>(),
        Spec::of::<report::ReportHtml>(),
        Spec::of::<alert::AlertSetup>(),
        Spec::of::<alert::AlertStatus>(),
        Spec::of::<alert::AlertOff>(),
        Spec::of::<skill::AgentGuide>(),
        Spec::of::<skill::SkillInstall>(),
        Spec::of::<turn::TurnList>(),
        Spec::of::<turn::TurnShow>(),
        Spec::of::<token::TokenCreate>(),
        Spec::of::<token::TokenList>(),
        Spec::of::<token::TokenRevoke>(),
        Spec::of::<journal::JournalList>(),
        Spec::of::<journal::JournalShow>(),
        Spec::of::<journal_whole::JournalVerify>(),
        Spec::of::<journal_whole::JournalReplay>(),
        Spec::of::<journal_whole::JournalExport>(),
        Spec::of::<journal_whole::JournalReindex>(),
        Spec::of::<bundle::BundleExport>(),
        Spec::of::<bundle::BundleVerify>(),
        Spec::of::<journal::RequestShow>(),
    ]
}
