//! Splits and dividends, and the factors by which they adjust earlier prices.

use paperfloor_core::{
    BarColumns, Bars, Fault, FundingEvent, Interval, Price, Quantity, Rate, Symbol, Time,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Cited, Day, Decimal, Facts, Family, Span, basis};

/// Before an ex-date, a split divides prices by its ratio and multiplies volumes by it, and a
/// dividend multiplies prices by 1 − dividend / previous close. Factors compound. Any change to
/// that arithmetic takes a new version.
pub const POLICY: &str = "backward_ratio.v1";

/// A fact is about its ex-date, and its item is the kind of action.
pub(crate) fn topic(symbol: &str) -> String {
    Family::Security.topic(symbol, "actions")
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ActionKind {
    Split,
    Dividend,
}

impl ActionKind {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Split { "split" } else { "dividend" }
    }
}

/// Which actions adjust prices.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Adjust {
    #[default]
    Raw,
    Splits,
    All,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    pub kind: ActionKind,
    pub ex_date: Day,
    /// The start of the ex-date where the security trades.
    pub effective_at: Time,
    /// New shares for one old, or cash for one share of the ex-date.
    pub value: Decimal,
    /// The raw close before a dividend, where its file gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_close: Option<Decimal>,
}

#[derive(Serialize, JsonSchema)]
pub struct Action {
    pub action_id: String,
    #[serde(flatten)]
    pub terms: Terms,
    pub known_at: Time,
}

/// The adjustment for the actions of one ex-date.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Factor {
    /// It applies to bars that had closed by this time.
    pub effective_at: Time,
    pub price_factor: Decimal,
    pub volume_factor: Decimal,
    pub action_ids: Vec<String>,
    pub policy: &'static str,
    /// Both factors before they were rounded to be shown.
    #[serde(skip)]
    exact: (f64, f64),
}

#[derive(Default)]
pub struct Adjustment {
    /// Oldest first.
    pub factors: Vec<Factor>,
    /// Whether a dividend was left out, for want of a close before it that is above it.
    pub incomplete: bool,
}

impl Facts {
    pub fn actions<'a>(
        &'a self,
        symbol: &str,
        span: &Span,
    ) -> impl Iterator<Item = Result<Cited<'a, Action>, Fault>> + use<'a> {
        let subject = Family::Security.subject(symbol).subject;
        self.walk(&topic(symbol), span).map(move |versions| {
            let fact = versions.current();
            let action_id = format!("{subject}:{}:{}", fact.item, Day::of(fact.about));
            Ok(fact.cite(Action { action_id, terms: fact.read()?, known_at: fact.known_at }))
        })
    }

    /// The actions that are known and have taken effect, oldest first.
    pub fn actions_in_effect(
        &self,
        symbol: &str,
        adjust: Adjust,
    ) -> Result<Vec<Cited<'_, Action>>, Fault> {
        let mut all: Vec<_> = self.actions(symbol, &Span::ALL).collect::<Result<_, _>>()?;
        all.retain(|Cited { record: Action { terms, .. }, .. }| {
            let wanted = adjust == Adjust::All
                || adjust == Adjust::Splits && terms.kind == ActionKind::Split;
            wanted && terms.effective_at <= self.as_of
        });
        Ok(all)
    }

    pub fn has_actions(&self, symbol: &Symbol) -> bool {
        self.knows(&topic(symbol.as_str()))
    }

    fn factors(&self, symbol: &Symbol, adjust: Adjust, bars: Bars) -> Result<Vec<Factor>, Fault> {
        let actions = self.actions_in_effect(symbol.as_str(), adjust)?;
        let actions = Vec::from_iter(actions.into_iter().map(|cited| cited.record));
        Ok(Adjustment::of(&actions, Some(bars)).factors)
    }

    /// The splits at which these bars jump, which a position held at raw prices would take for a
    /// crash.
    pub fn split_times(&self, symbol: &Symbol, bars: Bars) -> Result<Vec<Time>, Fault> {
        Ok(self.factors(symbol, Adjust::Splits, bars)?.iter().map(|it| it.effective_at).collect())
    }

    /// Each dividend as a funding event at the last close before its ex-date, which longs receive
    /// and shorts pay. It has no mark, so it also fits bars that are adjusted for later splits.
    pub fn dividends(&self, symbol: &Symbol, bars: Bars) -> Result<Vec<FundingEvent>, Fault> {
        let payment = |Factor { effective_at, exact: (price, ratio), .. }| {
            let row = bars.rows_known_at(effective_at);
            let close = bars.time[row.checked_sub(1)?] + bars.interval;
            // Bars that stop short of the ex-date never show the fall that the payment makes good.
            let next = *bars.time.get(row).filter(|_| close + Interval::WEEK > effective_at)?;
            // A bar that opens at a payment is taken to jump after its open. An ex-date's has not.
            let early = next == close && bars.interval > Interval::MINUTE;
            let rate = Rate::checked(Decimal::nearest(price * ratio - 1.0).0).ok()?;
            let time = if early { close - Interval::MINUTE } else { close };
            (rate < Rate::ZERO).then(|| FundingEvent::new(time, rate, None))
        };
        let factors = self.factors(symbol, Adjust::All, bars)?;
        let mut payments: Vec<FundingEvent> = Vec::new();
        for event in factors.into_iter().filter_map(payment) {
            match payments.last_mut().filter(|last| last.time == event.time) {
                Some(last) => last.rate = last.rate.plus(event.rate)?,
                None => payments.push(event),
            }
        }
        Ok(payments)
    }
}

impl Adjustment {
    /// An action that `bars` were already adjusted for gives no factor. They also give the close
    /// before a dividend whose file did not.
    pub fn of(actions: &[Action], bars: Option<Bars>) -> Self {
        let mut adjustment = Self::default();
        // What the splits that the bars do not show have divided earlier prices by.
        let mut shrunk = 1.0;
        for day in actions.chunk_by(|a, b| a.terms.ex_date == b.terms.ex_date).rev() {
            let of_kind = |kind| day.iter().find(|it| it.terms.kind == kind);
            let (mut split, at) = (of_kind(ActionKind::Split), day[0].terms.effective_at);
            let new_shares = split.map_or(1.0, |split| split.terms.value.to_f64());
            let week = bars.map(|bars| bars.known_at(at).between(at - Interval::WEEK, at).close);
            let week = week.unwrap_or_default();
            let jumps = |bars: Bars| basis::jumps(bars.close, bars.rows_known_at(at), new_shares);
            if !week.is_empty() && bars.and_then(jumps) == Some(false) {
                (split, shrunk) = (None, shrunk * new_shares);
            }
            let dividend = of_kind(ActionKind::Dividend).and_then(|dividend| {
                let Terms { value, previous_close, .. } = dividend.terms;
                if previous_close.is_none() && !basis::look_traded(week, shrunk) {
                    return None;
                }
                let stored = || Some(week.last()?.to_f64() * shrunk);
                let close = previous_close.map(Decimal::to_f64).or_else(stored);
                let left = close.map(|close| 1.0 - value.to_f64() * new_shares / close);
                let left = left.filter(|&left| left > 0.0);
                adjustment.incomplete |= left.is_none();
                Some((dividend, left?))
            });
            let ratio = split.map_or(1.0, |_| new_shares);
            let used = Vec::from_iter(split.into_iter().chain(dividend.map(|it| it.0)));
            let Some(first) = used.first() else { continue };
            let price = dividend.map_or(1.0, |it| it.1) / ratio;
            adjustment.factors.push(Factor {
                effective_at: first.terms.effective_at,
                price_factor: Decimal::nearest(price),
                volume_factor: Decimal::nearest(ratio),
                action_ids: used.iter().map(|it| it.action_id.clone()).collect(),
                policy: POLICY,
                exact: (price, ratio),
            });
        }
        adjustment.factors.reverse();
        adjustment
    }

    /// `None` where no factor touches them.
    pub fn apply(&self, bars: Bars) -> Option<BarColumns> {
        let before = |factor: &Factor| bars.known_at(factor.effective_at).len();
        self.factors.last().filter(|&newest| before(newest) > 0)?;
        let mut adjusted = BarColumns::new(bars.interval, bars.volume.is_some());
        adjusted.extend(bars.iter());
        let (mut price, mut volume) = (1.0, 1.0);
        for (at, factor) in self.factors.iter().enumerate().rev() {
            (price, volume) = (price * factor.exact.0, volume * factor.exact.1);
            let start = self.factors[..at].last().map_or(0, before);
            (start..before(factor)).for_each(|row| rescale(&mut adjusted, row, price, volume));
        }
        Some(adjusted)
    }
}

pub(crate) fn rescale(bars: &mut BarColumns, row: usize, price: f64, volume: f64) {
    for column in [&mut bars.open, &mut bars.high, &mut bars.low, &mut bars.close] {
        let units = (column[row].units() as f64 * price).round() as i64;
        column[row] = Price::from_units(units.clamp(1, Price::LARGEST.units()));
    }
    if let Some(column) = bars.volume.as_mut().filter(|_| volume != 1.0) {
        let units = (column[row].units() as f64 * volume).round() as i128;
        column[row] = Quantity::from_units(units.min(Quantity::LARGEST.units()));
    }
}
