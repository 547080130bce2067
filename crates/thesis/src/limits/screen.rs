//! Holding one entry against a policy.

use std::fmt::Display;

use paperfloor_core::{
    Code, Direction, Fault, Instrument, Interval, Kind, Market, MarketId, Money, Order,
    OrderRequest, Overflow, Price, Problem, Rate, Round, Time, Value, Wallet,
};

use super::*;
use crate::{
    Check, Grounds, Tally,
    risk::{entry_risk, held_risk},
};

const ALREADY_OPEN: Problem = Code::POSITION_ALREADY_OPEN.problem(
    "This symbol already has a position or a working entry, and the thesis allows no second.",
    "Set `paper_intent.allow_multiple_open_positions_per_symbol`, or use `position manage`.",
);
const OTHER_SIDE: Problem = Code::POSITION_ALREADY_OPEN.problem(
    "This symbol has a position on the other side, and a thesis never closes one.",
    "Close it first, with `position manage`.",
);
const GRANT_USED: Problem =
    Code::new("max_concurrent_positions_per_symbol_reached", Kind::Conflict).problem(
        "This symbol has as many positions as the thesis allows.",
        "Close one, or raise `paper_intent.max_concurrent_positions_per_symbol`.",
    );

/// A wallet as it stands before an action.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub wallet: &'a Wallet,
    pub tally: &'a Tally,
    pub now: Time,
    pub instruments: &'a [Instrument],
    pub prices: &'a dyn Fn(MarketId) -> Option<Price>,
    /// The unrealized profit of its holdings at pools, lending pools and collections.
    pub venue_pnl: Money,
}

/// An order that opens a position or adds to one.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub request: &'a OrderRequest,
    /// What the wallet made of it. Without that its size is not judged: it is refused anyway.
    pub order: Option<&'a Order>,
    /// Absent from a strategy's or a bot's order, and empty where a trader gave no thesis.
    pub grounds: Option<&'a Grounds>,
    /// Over the last 24 hours, as the floor itself knows it.
    pub day_change_pct: Option<Rate>,
}

#[derive(Default)]
struct Screen {
    checks: Vec<Check>,
    broken: Vec<Problem>,
    /// Limits whose input is not known, which are reported after those that are known to be broken.
    blind: Vec<Problem>,
    until: Option<Time>,
}

impl Screen {
    fn rule(&mut self, name: &str, problem: Problem, passed: bool) {
        self.checks.push(Check::new(name, passed));
        self.broken.extend((!passed).then_some(problem));
    }

    fn figure<T: Display>(
        &mut self,
        (name, problem): (&str, Problem),
        [observed, limit]: [T; 2],
        passes: fn(&T, &T) -> bool,
    ) {
        self.rule(name, problem, passes(&observed, &limit));
        let check = self.checks.last_mut().expect("it was just added");
        (check.observed, check.limit) = (Some(observed.to_string()), Some(limit.to_string()));
    }

    fn below<T: Display + Ord>(
        &mut self,
        rule: (&str, Problem),
        observed: T,
        limit: Option<Positive<T>>,
    ) {
        if let Some(Positive(limit)) = limit {
            self.figure(rule, [observed, limit], T::lt);
        }
    }

    fn at_most<T: Display + Ord>(
        &mut self,
        rule: (&str, Problem),
        observed: T,
        limit: Option<Positive<T>>,
    ) {
        if let Some(Positive(limit)) = limit {
            self.figure(rule, [observed, limit], T::le);
        }
    }

    fn unknown(&mut self, name: &str, problem: Problem, is_limited: bool) {
        if is_limited {
            self.checks.push(Check::new(name, false));
            self.blind.push(problem);
        }
    }

    fn finish(self) -> Result<Vec<Check>, Fault> {
        let problems = [self.broken, self.blind].concat();
        let Some(first) = problems.first() else { return Ok(self.checks) };
        let mut reasons: Vec<_> = problems.iter().map(|problem| problem.code.name).collect();
        reasons.dedup();
        let fault = first.with("reasons", reasons).with("checks", self.checks);
        Err(self.until.into_iter().fold(fault, |fault, until| fault.with("until", until)))
    }
}

impl Situation<'_> {
    /// The checks that the entry passed, or a refusal that names every limit that it breaks.
    pub fn screen(
        &self,
        entry: Entry,
        policy: &Policy,
        blocks: &Blocks,
    ) -> Result<Vec<Check>, Fault> {
        let mut screen = Screen::default();
        let own = entry.grounds.and_then(|grounds| grounds.policy.as_ref());
        let policies = || [policy].into_iter().chain(own).filter(|it| **it != Policy::default());
        for policy in policies() {
            self.switches(policy, &mut screen);
        }
        self.blocks(entry, blocks, &mut screen);
        if let Some(most) = entry.grounds.and_then(|grounds| grounds.most_positions) {
            self.grant(entry.request, most, &mut screen);
        }
        for Policy { limits, .. } in policies() {
            self.losses(limits, &mut screen)?;
            self.counts(entry.request, limits, &mut screen);
            self.sizes(entry, limits, &mut screen)?;
            signal(entry, limits, &mut screen);
        }
        screen.finish()
    }

    /// New money at a pool, a lending pool or a collection meets the switches, the cooldowns and
    /// the limits on losses.
    pub fn screen_deal(&self, policy: &Policy) -> Result<Vec<Check>, Fault> {
        let mut screen = Screen::default();
        self.switches(policy, &mut screen);
        self.losses(&policy.limits, &mut screen)?;
        screen.finish()
    }

    fn switches(&self, policy: &Policy, screen: &mut Screen) {
        screen.rule("kill_switch", KILLED, !policy.kill_switch);
        screen.rule("new_entries_enabled", ENTRIES_OFF, !policy.entries_off);
        self.cooldowns(&policy.limits, screen);
    }

    /// Moving a stop away adds risk just as an entry does. `after` is the wallet once it has moved.
    pub fn screen_exits(
        &self,
        after: &Wallet,
        market: MarketId,
        policy: &Policy,
    ) -> Result<(), Fault> {
        let risk = |wallet| held_risk(wallet, self.same_symbol(market), self.prices, None);
        let (mut screen, new_risk) = (Screen::default(), risk(after)?);
        if new_risk > risk(self.wallet)? {
            self.risk(Some(new_risk), &policy.limits, &mut screen)?;
        }
        screen.finish().map(drop)
    }

    fn same_symbol(&self, market: MarketId) -> impl Fn(MarketId) -> bool + Copy {
        let instruments = self.instruments;
        move |other: MarketId| {
            instruments[other.index()].symbol == instruments[market.index()].symbol
        }
    }

    /// The sides of the open positions, and of the working entries that would open others.
    fn stakes(&self, counts: impl Fn(MarketId) -> bool) -> Vec<Direction> {
        let opening = |order: &&Order| {
            order.entry.is_some() && self.opens(order.market, order.position_id.is_some())
        };
        let held = self.wallet.positions().iter().map(|position| (position.market, position.side));
        let coming =
            self.wallet.orders().iter().filter(opening).map(|it| (it.market, it.side.direction()));
        held.chain(coming)
            .filter(move |(market, _)| counts(*market))
            .map(|(_, side)| side)
            .collect()
    }

    fn opens(&self, market: MarketId, names_position: bool) -> bool {
        let is_spot = self.instruments[market.index()].market == Market::Spot;
        !(names_position || is_spot && self.wallet.positions_in(market).next().is_some())
    }

    fn cooldowns(&self, limits: &Limits, screen: &mut Screen) {
        let cooldowns = [
            (
                "cooldown_minutes_after_reject",
                limits.cooldown_minutes_after_reject,
                self.tally.last_reject,
            ),
            (
                "cooldown_minutes_after_close",
                limits.cooldown_minutes_after_close,
                self.tally.last_close,
            ),
        ];
        for (name, length, since) in cooldowns {
            let Some(length) = length else { continue };
            let end = since.map(|since| since + Interval::MINUTE.times(length.minutes().into()));
            let end = end.filter(|end| self.now < *end);
            screen.rule(name, COOLING, end.is_none());
            screen.until = screen.until.max(end);
        }
    }

    fn blocks(&self, entry: Entry, blocks: &Blocks, screen: &mut Screen) {
        if *blocks == Blocks::default() {
            return;
        }
        let symbol = &self.instruments[entry.request.market.index()].symbol;
        let side = entry.request.side.direction().into();
        screen.rule("blocked_symbols", SYMBOL_BLOCKED, !blocks.blocked_symbols.contains(symbol));
        screen.rule("blocked_sides", SIDE_BLOCKED, !blocks.blocked_sides.contains(&side));
        // Strategies and bots read no signals.
        let Some(grounds) = entry.grounds else { return };
        let (name, types) = ("blocked_signal_types", &blocks.blocked_signal_types);
        let plain = |text: &String| text.trim().to_lowercase();
        match grounds.signal_type.as_ref().map(plain).filter(|it| !it.is_empty()) {
            Some(stated) => {
                screen.rule(name, SIGNAL_BLOCKED, types.iter().all(|it| plain(it) != stated))
            }
            None => screen.unknown(name, NO_SIGNAL_TYPE, !types.is_empty()),
        }
    }

    fn grant(&self, request: &OrderRequest, most: u32, screen: &mut Screen) {
        let sides = self.stakes(|market| market == request.market);
        let name = "positions_granted";
        if sides.iter().any(|side| *side != request.side.direction()) {
            return screen.rule(name, OTHER_SIDE, false);
        }
        screen.rule(
            name,
            if most == 1 { ALREADY_OPEN } else { GRANT_USED },
            sides.len() < most as usize,
        );
    }

    fn equity(&self) -> Result<Money, Overflow> {
        Ok(self.wallet.equity(self.prices)? + self.venue_pnl)
    }

    fn losses(&self, limits: &Limits, screen: &mut Screen) -> Result<(), Overflow> {
        let (tally, unrealized) = (self.tally, self.equity()? - self.wallet.balance());
        screen.below(
            ("max_daily_loss_usdt", DAILY_LOSS),
            tally.daily_loss(self.now),
            limits.max_daily_loss_usdt,
        );
        screen.below(
            ("max_drawdown_usdt", DRAWDOWN),
            tally.drawdown(unrealized),
            limits.max_drawdown_usdt,
        );
        screen.below(
            ("max_consecutive_losses", LOSSES),
            tally.losses_in_a_row,
            limits.max_consecutive_losses,
        );
        Ok(())
    }

    fn counts(&self, request: &OrderRequest, limits: &Limits, screen: &mut Screen) {
        if self.opens(request.market, request.position_id.is_some()) {
            let all = self.stakes(|_| true).len() as u32;
            let here = self.stakes(self.same_symbol(request.market)).len() as u32;
            screen.below(("max_open_positions", POSITIONS), all, limits.max_open_positions);
            screen.below(
                ("max_positions_per_symbol", SYMBOL_POSITIONS),
                here,
                limits.max_positions_per_symbol,
            );
        }
    }

    fn sizes(&self, entry: Entry, limits: &Limits, screen: &mut Screen) -> Result<(), Overflow> {
        let Entry { request, order, .. } = entry;
        if let Some(leverage) =
            order.and_then(|order| Some(order.entry?.leverage)).or(request.leverage)
        {
            screen.at_most(("max_leverage", LEVERAGE), leverage, limits.max_leverage);
        }
        let quoted = request.book.as_ref().and_then(|book| match request.side.direction() {
            Direction::Long => book.asks.first(),
            Direction::Short => book.bids.first(),
        });
        let price = request.price.or(quoted.map(|level| level.0)).or((self.prices)(request.market));
        let Some((order, price)) = order.zip(price) else { return Ok(()) };
        let (wallet, here) = (self.wallet, self.same_symbol(request.market));
        let notional = order.size.value_at(price)?.money(Round::Up)?;
        let in_symbol = wallet.exposure(self.prices, here)? + notional;
        let in_all = wallet.total_exposure(self.prices)? + notional;
        screen.at_most(
            ("max_symbol_notional_usdt", SYMBOL_NOTIONAL),
            in_symbol,
            limits.max_symbol_notional_usdt,
        );
        screen.at_most(
            ("max_total_notional_usdt", TOTAL_NOTIONAL),
            in_all,
            limits.max_total_notional_usdt,
        );
        let held = held_risk(wallet, here, self.prices, Some((order, price)))?;
        self.risk(entry_risk(order, wallet, price)?.map(|own| own + held), limits, screen)
    }

    fn risk(
        &self,
        risk: Option<Money>,
        limits: &Limits,
        screen: &mut Screen,
    ) -> Result<(), Overflow> {
        let (amount, share) = ("max_symbol_risk_usdt", "max_symbol_risk_pct");
        let Some(risk) = risk else {
            screen.unknown(amount, NO_RISK, limits.max_symbol_risk_usdt.is_some());
            screen.unknown(share, NO_RISK_SHARE, limits.max_symbol_risk_pct.is_some());
            return Ok(());
        };
        screen.at_most((amount, RISK), risk, limits.max_symbol_risk_usdt);
        if let Some(Fraction(fraction)) = limits.max_symbol_risk_pct {
            let equity = Value::from_money(self.equity()?)?;
            screen.figure(
                (share, RISK_SHARE),
                [risk, equity.times(fraction, Round::Down)?],
                Money::le,
            );
        }
        Ok(())
    }
}

/// An input that is missing refuses the entry, or leaving a thesis out would get around its limit.
fn signal(entry: Entry, limits: &Limits, screen: &mut Screen) {
    let name = "abnormal_move_halt_bps";
    let changes = [entry.day_change_pct, entry.grounds.and_then(|grounds| grounds.day_change_pct)];
    match changes
        .into_iter()
        .flatten()
        .map(|percent| percent.units().abs().saturating_mul(100))
        .max()
    {
        Some(bps) => {
            screen.below((name, ABNORMAL), Rate::from_units(bps), limits.abnormal_move_halt_bps)
        }
        None => screen.unknown(name, NO_MOVE, limits.abnormal_move_halt_bps.is_some()),
    }
    let name = "min_agent_confidence";
    match (limits.min_agent_confidence, entry.grounds.and_then(|grounds| grounds.confidence)) {
        (Some(Fraction(least)), Some(stated)) => {
            screen.figure((name, DOUBTFUL), [stated, least], Rate::ge)
        }
        (least, _) => screen.unknown(name, NO_CONFIDENCE, least.is_some()),
    }
}
