//! Applying a position management thesis.

use paperfloor_core::{
    Action, Code, ExitRequest, Fault, Instrument, Kind, Market, OrderId, OrderRequest, OrderStatus,
    Position, PositionId, Price, Problem, Quantity, Rate, Symbol, Value,
};
use paperfloor_floor::{Case, Desk, ORDERS, OrderRecord, Ruling};
use paperfloor_journal::number_key;
use paperfloor_thesis::{
    Change, Check, Checked, Finding, Grounds, Intent, Judgement, Management, ManagementAction,
    Part, PositionRef, Source, Terms, Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Audited, Evidenced, Mode, judge, look, quoted, run::Fills};
use crate::{
    Alias, Command, Context, Done, Notes, Reply, Risk, SeatKind, documents::Submitted, seats,
};

const NOT_OPEN: Problem = Code::new("position_not_found", Kind::NotFound)
    .problem("No such position is open.", "Name one of `open`; see `account show`.");
const AMBIGUOUS: Problem = Code::new("position_ref_ambiguous", Kind::Refusal)
    .problem("Several positions are open in this symbol.", "Give one of `open` as `position_id`.");
const OTHER_SYMBOL: Problem = Code::new("symbol_mismatch", Kind::Refusal).problem(
    "The position is in another symbol than the documents name.",
    "Name the position's own `symbol`.",
);
const OTHER_SIDE: Problem = Code::INVALID_ARGUMENT
    .problem("An addition must be on the position's own side.", "Use `reduce` or `close` instead.");
const FAILED_THESIS: Problem = Code::new("signal_not_tradable", Kind::Refusal)
    .problem("The thesis says that it failed.", "Send one whose `ok` is true.");

/// Hold, close, reduce or add to a position, or change its exits, as a position management thesis
/// asks. It trades at the floor's price, never at the thesis's.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PositionManage {
    /// A position management thesis.
    thesis: Submitted,
    #[serde(flatten)]
    evidence: Evidenced,
    /// With `watch` here or in the thesis, nothing is changed.
    mode: Option<Mode>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Status {
    Held,
    Noop,
    Applied,
    WatchOnly,
}

#[derive(Serialize, JsonSchema)]
pub struct Managed {
    status: Status,
    action: ManagementAction,
    /// The hash under which the thesis is kept.
    action_id: String,
    position_id: Option<PositionId>,
    ledger_mutated: bool,
    updated_fields: Vec<&'static str>,
    order_id: Option<OrderId>,
    order_status: Option<OrderStatus>,
    paper_execution: Option<Fills>,
    /// In watch mode, the codes under which the change would be refused.
    reasons: Vec<String>,
    checks: Vec<Check>,
    findings: Vec<Finding>,
}

impl Command for PositionManage {
    const NAME: &str = "position manage";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::TRADING;
    const DOCUMENTS: &[&str] = &["thesis", "input"];
    const ALIASES: &[Alias] =
        &[Alias::new("position-manage").renaming(&[("thesis_path", "thesis")])];
    const EXAMPLE: &str = r#"{"thesis": {"action": "adjust_exit", "reason": "the move has slowed",
        "position_ref": {"symbol": "BTCUSDT"}, "exit_update": {"max_holding_minutes": 90}}}"#;
    const ERRORS: &[Code] =
        &[NOT_OPEN.code, AMBIGUOUS.code, Code::LAW_VIOLATION, Code::MARKET_DATA_STALE];
    const SLOW: bool = true;
    type Output = Managed;

    fn run(self, context: &Context) -> Result<Done<Managed>, Fault> {
        let checked = context.document::<Management>("thesis", self.thesis)?;
        let audited = self.evidence.audit(context)?;
        audited.iter().try_for_each(|audited| audited.feed(context))?;
        let (thesis, audited) = (&checked.document, audited.as_ref());
        let change = thesis.change()?;
        let case = |desk: &Desk| self.case(desk, thesis, change, audited);
        let seen = look(context, case)?;
        context.on_floor(|desk| {
            let ruling = match case(desk) {
                Err(_) if change == Change::Nothing => None,
                case => Some(judge(desk, case?, seen)?),
            };
            let mut notes = Notes::of_trader(&desk.view(), desk.trader()?.1)?;
            notes.cite("position_management_thesis", self.thesis.0);
            audited.inspect(|audited| audited.note(desk, &mut notes));
            Ok(Reply::new(self.report(desk, &checked, change, ruling)?).noted(notes))
        })
    }
}

impl PositionManage {
    fn case(
        &self,
        desk: &Desk,
        thesis: &Management,
        change: Change,
        audited: Option<&Audited>,
    ) -> Result<Case, Fault> {
        let position = find(desk, &thesis.position())?;
        let instrument = desk.state().markets.instrument(position.market);
        let named = [thesis.symbol.as_ref(), audited.map(|it| it.context().symbol())];
        if named.into_iter().flatten().any(|symbol| *symbol != instrument.symbol) {
            return Err(OTHER_SYMBOL.at("thesis.symbol").with("symbol", &instrument.symbol));
        }
        // An old context is no ground for more risk, but it must not keep anyone from getting out.
        if let (Some(audited), Change::Add { .. }) = (audited, change) {
            audited.time_on(desk)?;
        }
        let price = desk.last_price(position.market)?.unwrap_or(position.entry_price);
        let (intent, terms, order) = plan(change, position, instrument, price)?;
        let judgement = Judgement {
            position_id: Some(position.position_id),
            terms,
            signal_type: audited.and_then(Audited::signal_type),
            context_id: audited.map(|audited| audited.id.to_string()),
            thesis_id: Some(self.thesis.0.to_string()),
            ..record(thesis, instrument.symbol.clone(), intent)
        };
        let day_change_pct = audited.and_then(|it| it.context().audited.prices.day_change_pct);
        let (confidence, signal_type) = (judgement.confidence, judgement.signal_type.clone());
        let grounds = Grounds { confidence, signal_type, day_change_pct, ..Grounds::default() };
        let has_failed = thesis.ok == Some(false) && order.is_some();
        let order = if has_failed { Err(FAILED_THESIS.at("thesis.ok")) } else { Ok(order) };
        let watching = self.mode == Some(Mode::Watch) || thesis.mode.as_deref() == Some("watch");
        Ok(Case { judgement, order, grounds, watching })
    }

    /// There is no ruling where a thesis holds, and names no open position.
    fn report(
        &self,
        desk: &Desk,
        checked: &Checked<Management>,
        change: Change,
        ruling: Option<Ruling>,
    ) -> Result<Managed, Fault> {
        let action = checked.document.action.expect("a change has an action");
        let judgement = ruling.as_ref().map(|ruling| &ruling.judgement);
        let applied = judgement.is_some_and(|it| it.decision == Verdict::Allow);
        let order_id = judgement.and_then(|it| it.order_id);
        Ok(Managed {
            status: match action {
                ManagementAction::Hold => Status::Held,
                ManagementAction::Noop => Status::Noop,
                _ if applied => Status::Applied,
                _ => Status::WatchOnly,
            },
            action,
            action_id: self.thesis.0.to_string(),
            position_id: judgement.and_then(|it| it.position_id),
            ledger_mutated: applied,
            updated_fields: if applied { updated_fields(change) } else { Vec::new() },
            order_id,
            order_status: ruling.as_ref().and_then(|ruling| ruling.status),
            paper_execution: order_id.map(|id| Fills::of(desk, id)).transpose()?,
            reasons: judgement.map(|it| it.reasons.clone()).unwrap_or_default(),
            checks: judgement.map(|it| it.checks.clone()).unwrap_or_default(),
            findings: checked.findings.clone(),
        })
    }
}

fn record(thesis: &Management, symbol: Symbol, intent: Intent) -> Judgement {
    let run_id = thesis.provenance.as_ref().and_then(|it| it.research_cycle_run_id.as_ref());
    Judgement {
        confidence: thesis.confidence.map(|confidence| confidence.0),
        research_cycle_run_id: quoted(run_id),
        rationale: quoted(thesis.reason.as_ref().or(thesis.rationale.as_ref())),
        ..Judgement::new(symbol, intent)
    }
}

fn find<'a>(desk: &'a Desk, named: &PositionRef) -> Result<&'a Position, Fault> {
    let ((name, trader), markets) = (desk.trader()?, &desk.state().markets);
    let id = match (&named.position_id, &named.execution_id) {
        (Some(id), _) => Some(id.parse().ok()),
        (None, Some(id)) => {
            let key = number_key(id.parse().map_or(0, |OrderId(number)| number));
            let order = desk.reader().row::<OrderRecord>(ORDERS, name.as_str(), &key)?;
            Some(order.and_then(|order| order.position_id))
        }
        (None, None) => None,
    };
    let is_meant = |position: &&Position| match (id, markets.instrument(position.market)) {
        (Some(id), _) => id == Some(position.position_id),
        (None, held) => held.market == Market::Perp && named.symbol.as_ref() == Some(&held.symbol),
    };
    let (open, field) = (trader.wallet.positions(), "thesis.position_ref");
    let ids =
        |all: Vec<&Position>| all.iter().take(50).map(|it| it.position_id).collect::<Vec<_>>();
    match open.iter().filter(is_meant).collect::<Vec<_>>() {
        meant if meant.len() == 1 => Ok(meant[0]),
        meant if meant.is_empty() => {
            Err(NOT_OPEN.at(field).with("open", ids(open.iter().collect())))
        }
        meant => Err(AMBIGUOUS.at(field).with("open", ids(meant))),
    }
}

fn plan(
    change: Change,
    position: &Position,
    instrument: &Instrument,
    price: Price,
) -> Result<(Intent, Terms, Option<Action>), Fault> {
    let (position_id, stated) = (position.position_id, Source::Thesis);
    let terms =
        Terms { direction: Source::Position.gave(Some(position.side.into())), ..Terms::default() };
    Ok(match change {
        Change::Nothing => (Intent::Hold, terms, None),
        Change::Close(part) => {
            let quantity = quantity_of(part, position, instrument, price)?;
            (Intent::Close, terms, Some(Action::Close { position_id, quantity, book: None }))
        }
        Change::Exits(set) => {
            let terms = Terms {
                stop_loss_price: stated.gave(set.stop_loss),
                take_profit_price: stated.gave(set.take_profit),
                max_holding_minutes: stated.gave(set.max_holding_minutes),
                ..terms
            };
            (
                Intent::AdjustExit,
                terms,
                Some(Action::UpdateExits { position_id, set, clear: Vec::new() }),
            )
        }
        Change::Add { side, .. } if side != position.side => {
            return Err(OTHER_SIDE.at("thesis.paper_intent.side").with("side", position.side));
        }
        Change::Add { side, margin, notional, leverage } => {
            let terms = Terms {
                requested_margin_usdt: stated.gave(margin),
                requested_notional_usdt: stated.gave(notional),
                paper_leverage: stated.gave(Some(leverage)),
                ..terms
            };
            let order = OrderRequest {
                position_id: Some(position_id),
                ..terms.order(position.market, side)
            };
            (Intent::Add, terms, Some(Action::Place(order)))
        }
    })
}

/// `None` is all of the position.
fn quantity_of(
    part: Part,
    position: &Position,
    instrument: &Instrument,
    price: Price,
) -> Result<Option<Quantity>, Fault> {
    let quantity = match part {
        Part::Fraction(all) if all == Rate::whole(1) => return Ok(None),
        Part::Quantity(quantity) => return Ok(Some(quantity)),
        Part::Fraction(share) => Value::of(Price::from_units(share.units()), position.quantity)?
            .quantity_at(Price::whole(1))?,
        Part::Notional(notional) => Value::from_money(notional)?.quantity_at(price)?,
    };
    Ok(Some(instrument.on_step(quantity)))
}

fn updated_fields(change: Change) -> Vec<&'static str> {
    let Change::Exits(ExitRequest { stop_loss, take_profit, max_holding_minutes, .. }) = change
    else {
        return vec!["quantity"];
    };
    let fields = [
        stop_loss.map(|_| "stop_loss_price"),
        take_profit.map(|_| "take_profit_price"),
        max_holding_minutes.map(|_| "max_holding_minutes"),
    ];
    fields.into_iter().flatten().collect()
}
