//! From a context and a thesis to an order.

use std::path::Path;

use paperfloor_core::{
    Action, CancelReason, Code, Event, Fault, Kind, Market, Money, OrderId, OrderStatus,
    PositionId, Price, Problem, Quantity, Round, Symbol, Value,
};
use paperfloor_floor::{Case, Desk, FloorEvent, Name, Ruling, Seat};
use paperfloor_thesis::{
    AUDIT_FAILED, Check, Checked, Explicit, Finding, Grounds, Intent, Judgement, Layers,
    POLICY_CODES, Policy, Profile, RiskPolicy, Stance, Terms, TradeThesis, Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Audited, Evidenced, Mode, example_context, judge, look, operator_only, profile::in_force,
    quoted,
};
use crate::{
    Alias, Command, Context, Done, Notes, Reply, Risk, SeatKind, commands::order::OrderPlace,
    documents::Submitted,
};

const NO_CONTEXT: Problem =
    Code::USAGE.problem("No market context is given.", "Give `input` or `context_id`.");
const KILLED: Problem = Code::new("kill_switch_active", Kind::Refusal).problem(
    "The kill switch's file exists, so no position is opened.",
    "Remove the file to trade again. Positions can still be closed.",
);

/// Audit a context and trade its thesis through the gate. Each number comes from the arguments,
/// else the thesis, else the enabled profile; the side is always the thesis's.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ContextRun {
    #[serde(flatten)]
    evidence: Evidenced,
    /// A trade thesis. By default, the context's own.
    thesis: Option<Submitted>,
    /// `watch` runs every check and places no order. Default: paper, unless the context says watch.
    mode: Option<Mode>,
    #[serde(flatten)]
    explicit: Explicit,
    /// A risk policy for this call, on top of the floor's.
    policy: Option<Submitted>,
    /// An autonomy profile for this call. Operator only.
    profile: Option<Submitted>,
    /// Refuse while this file exists. Operator only.
    kill_switch_path: Option<String>,
    /// Where the floor does not exist, make a context floor with 1,000 USDT. Operator only.
    create_floor: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Ran {
    decision: Verdict,
    order_id: Option<OrderId>,
    selected_symbol: Symbol,
    context_id: String,
    /// Each number of the order, and where it came from.
    paper_sizing: Terms,
    risk_decision: RiskDecision,
    paper_execution: Option<Execution>,
    findings: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
struct RiskDecision {
    decision: Verdict,
    /// In watch mode, the codes under which the order would be refused.
    reasons: Vec<String>,
    checks: Vec<Check>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Progress {
    Opened,
    Working,
    Cancelled,
}

#[derive(Serialize, JsonSchema)]
struct Execution {
    status: Progress,
    execution_id: OrderId,
    side: Option<Stance>,
    requested_notional_usdt: Option<Money>,
    #[serde(flatten)]
    fills: Fills,
}

/// What an order has done so far.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Fills {
    position_id: Option<PositionId>,
    quantity: Quantity,
    /// The average.
    price: Option<Price>,
    notional_usdt: Money,
    fee_usdt: Money,
    /// Why the rest was cancelled.
    cancel_reason: Option<CancelReason>,
}

impl Fills {
    pub fn of(desk: &Desk, order_id: OrderId) -> Result<Self, Fault> {
        let events = desk.events().iter().flat_map(FloorEvent::wallet_events);
        let (mut fills, mut value) = (Self::default(), Value::default());
        for event in events {
            match *event {
                Event::Filled(fill) if fill.order.is_some_and(|it| it.order_id == order_id) => {
                    value = value.plus(Value::of(fill.price, fill.quantity)?)?;
                    (fills.quantity, fills.fee_usdt) =
                        (fills.quantity + fill.quantity, fills.fee_usdt + fill.fee);
                    fills.price = Some(value.price_of(fills.quantity, fill.side.worse())?);
                    fills.position_id = Some(fill.position_id);
                }
                Event::OrderCancelled { order_id: id, reason, .. } if id == order_id => {
                    fills.cancel_reason = Some(reason);
                }
                _ => {}
            }
        }
        Ok(Self { notional_usdt: value.money(Round::Down)?, ..fills })
    }
}

/// Those of any order, of a policy, of the audit and of the kill switch's file.
const ERRORS: [Code; OrderPlace::ERRORS.len() + POLICY_CODES.len() + 2] = {
    let mut codes = [KILLED.code; _];
    let (order, rest) = codes.split_at_mut(OrderPlace::ERRORS.len());
    let (policy, own) = rest.split_at_mut(POLICY_CODES.len());
    order.copy_from_slice(OrderPlace::ERRORS);
    policy.copy_from_slice(&POLICY_CODES);
    own[0] = AUDIT_FAILED;
    codes
};

impl Command for ContextRun {
    const NAME: &str = "context run";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = crate::seats::TRADING;
    const DOCUMENTS: &[&str] = &["input", "thesis", "policy", "profile"];
    const ALIASES: &[Alias] = &[Alias::new("run-context")
        .renaming(&[
            ("agent_margin_usdt", "margin"),
            ("notional_usdt", "notional"),
            ("paper_leverage", "leverage"),
            ("paper_margin_budget_usdt", "margin_budget"),
            ("agent_trade_thesis_path", "thesis"),
            ("portfolio_risk_policy_path", "policy"),
            ("paper_autonomy_profile_path", "profile"),
            ("paper_kill_switch_path", "kill_switch_path"),
        ])
        .with_defaults(r#"{"create_floor": true}"#)];
    const EXAMPLE: &str = concat!(
        r#"{"create_floor": true, "input": "#,
        example_context!(),
        r#", "thesis": {"direction": "LONG", "invalidation_price": 140}, "margin": "50", "leverage": "2"}"#
    );
    const ERRORS: &[Code] = &ERRORS;
    const SLOW: bool = true;
    type Output = Ran;

    fn run(self, context: &Context) -> Result<Done<Ran>, Fault> {
        operator_only(context, "profile", self.profile.is_some())?;
        operator_only(context, "kill_switch_path", self.kill_switch_path.is_some())?;
        let audited = self.evidence.audit(context)?.ok_or_else(|| NO_CONTEXT.at("input"))?;
        let thesis = self.thesis.map(|it| context.document("thesis", it)).transpose()?;
        let policy =
            self.policy.map(|it| context.document::<RiskPolicy>("policy", it)).transpose()?;
        let profile = self.profile.map(|it| context.document("profile", it)).transpose()?;
        if self.create_floor == Some(true) && *context.seat() == Seat::Operator {
            create_floor(context)?;
        }
        audited.feed(context)?;
        let papers = Papers { audited, thesis, policy: policy.map(|it| it.document.policy()) };
        context.list(papers.audited.context().symbol(), Some(Market::Perp))?;
        let profile = profile.map(|checked| checked.document);
        let case = |desk: &Desk| {
            self.case(
                desk,
                &papers,
                in_force(context, desk.state().gate.profile, profile.clone())?.as_ref(),
            )
        };
        let seen = look(context, case)?;
        context.on_floor(|desk| {
            let ruling = judge(desk, case(desk)?, seen)?;
            self.reply(desk, &papers, ruling)
        })
    }
}

/// A call's documents, once they have passed.
struct Papers {
    audited: Audited,
    thesis: Option<Checked<TradeThesis>>,
    policy: Option<Policy>,
}

impl ContextRun {
    fn case(&self, desk: &Desk, papers: &Papers, profile: Option<&Profile>) -> Result<Case, Fault> {
        let (audited, context) = (&papers.audited, papers.audited.context());
        audited.time_on(desk)?;
        let market = desk
            .tradable(context.symbol(), Some(Market::Perp))
            .map_err(|it| it.at("input.symbol"))?;
        let sent = papers.thesis.as_ref().map(|checked| &checked.document);
        let thesis = sent.or(context.audited.thesis.as_ref());
        let layers = Layers { explicit: self.explicit, thesis, context: Some(context), profile };
        let price = desk.last_price(market)?.or(context.audited.prices.last());
        let judgement = self.record(audited, thesis, layers.terms(price));
        let grounds = Grounds {
            confidence: judgement.confidence,
            signal_type: judgement.signal_type.clone(),
            day_change_pct: context.audited.prices.day_change_pct,
            most_positions: Some(layers.most_positions()),
            policy: papers.policy,
        };
        let order = match &self.kill_switch_path {
            _ if thesis.is_some_and(TradeThesis::only_watches) => Ok(None),
            // A file that cannot be looked at may be there.
            Some(path) if Path::new(path).try_exists().unwrap_or(true) => {
                Err(KILLED.at("kill_switch_path"))
            }
            _ => layers.order(&judgement.terms, market).map(|it| Some(Action::Place(it))),
        };
        let by_context = (context.mode.as_deref() == Some("watch")).then_some(Mode::Watch);
        let watching = self.mode.or(by_context) == Some(Mode::Watch) || layers.only_watches(price);
        Ok(Case { judgement, order, grounds, watching })
    }

    fn reply(&self, desk: &Desk, papers: &Papers, ruling: Ruling) -> Result<Reply<Ran>, Fault> {
        let (Ruling { judgement, status }, audited) = (ruling, &papers.audited);
        let mut notes = Notes::of_trader(&desk.view(), desk.trader()?.1)?;
        audited.note(desk, &mut notes);
        self.thesis.inspect(|thesis| notes.cite("trade_thesis", thesis.0));
        let own_findings =
            papers.thesis.iter().flat_map(|it| &it.findings).map(|it| it.within("thesis"));
        let execution =
            judgement.order_id.zip(status).map(|it| execution(desk, &judgement.terms, it));
        let Judgement { decision, order_id, symbol, terms, reasons, checks, .. } =
            judgement.clone();
        let ran = Ran {
            decision,
            order_id,
            selected_symbol: symbol,
            context_id: audited.id.to_string(),
            paper_sizing: terms,
            risk_decision: RiskDecision { decision, reasons, checks },
            paper_execution: execution.transpose()?,
            findings: audited
                .checked
                .findings
                .iter()
                .cloned()
                .chain(own_findings)
                .take(20)
                .collect(),
        };
        Ok(Reply::new(ran).noted(notes))
    }

    fn record(&self, audited: &Audited, thesis: Option<&TradeThesis>, terms: Terms) -> Judgement {
        let (context, event) = (audited.context(), audited.context().source_event.as_ref());
        let provenance = thesis.and_then(|thesis| thesis.provenance.as_ref());
        Judgement {
            terms,
            checks: vec![Check::new("context_audit", true), Check::new("context_age", true)],
            context_id: Some(audited.id.to_string()),
            thesis_id: self.thesis.map(|thesis| thesis.0.to_string()),
            event_id: quoted(event.and_then(|event| event.event_id.as_ref())),
            signal_type: audited.signal_type(),
            confidence: thesis.and_then(|thesis| Some(thesis.confidence?.0)),
            research_cycle_run_id: quoted(
                provenance.and_then(|it| it.research_cycle_run_id.as_ref()),
            ),
            rationale: quoted(
                thesis.and_then(|it| it.rationale.as_ref().or(it.exit_rationale.as_ref())),
            ),
            ..Judgement::new(context.symbol().clone(), Intent::Open)
        }
    }
}

fn execution(
    desk: &Desk,
    terms: &Terms,
    (order_id, status): (OrderId, OrderStatus),
) -> Result<Execution, Fault> {
    let fills = Fills::of(desk, order_id)?;
    let status = match (fills.position_id, status) {
        (Some(_), _) => Progress::Opened,
        (None, OrderStatus::Working) => Progress::Working,
        (None, _) => Progress::Cancelled,
    };
    let (side, requested_notional_usdt) = (terms.direction.map(|it| it.value), terms.notional());
    Ok(Execution { status, execution_id: order_id, side, requested_notional_usdt, fills })
}

/// TradeCat's own balance and costs, where any one exit is enough.
pub(crate) fn create_floor(context: &Context) -> Result<(), Fault> {
    let create = |command, args| match context.service.call_inner(command, args, context.control) {
        // Another call that got there first is no failure.
        Err(fault) if fault.code() != Code::ALREADY_EXISTS => Err(fault),
        _ => Ok(()),
    };
    let floors = context.home.floor_names()?;
    let only = floors.first().filter(|_| floors.len() == 1);
    let floor = match context.named_floor().or(only) {
        Some(floor) => floor.clone(),
        None if floors.is_empty() => "main".parse::<Name>().expect("a valid name"),
        None => return Ok(()),
    };
    if !floors.contains(&floor) {
        let costs = json!({"taker_fee": "0.0004", "maker_fee": "0.0002", "slippage_bps": 0});
        let law = json!({"required_exits": ["any"]});
        create(
            "floor create",
            json!({"floor": floor, "clock": "context", "costs": costs, "law": law}),
        )?;
    }
    if context.home.floor(Some(&floor))?.gateway().peek(|state, _| Ok(state.traders.is_empty()))? {
        let trader = context.named_trader().map_or("agent", Name::as_str);
        create("trader add", json!({"floor": floor, "trader": trader, "cash": 1000}))?;
    }
    Ok(())
}
