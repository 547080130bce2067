//! What must be loaded before rules can be evaluated.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use paperfloor_core::{Code, Fault, Interval, Problem, Symbol};

use crate::{
    FactName,
    language::graph::{Field, Node, NodeId, Op},
};

const FINER_INTERVAL: Problem = Code::INVALID_ARGUMENT.problem(
    "The strategy reads an interval that the run's bars do not add up to.",
    "Run it on an interval that divides `higher`.",
);

/// The data that rules read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// Symbols read by name, to be loaded at the run's interval beside the traded ones.
    pub symbols: BTreeSet<Symbol>,
    /// Higher intervals. The evaluator builds them from the run's bars.
    pub intervals: BTreeSet<Interval>,
    pub facts: BTreeSet<FactName>,
    pub funding: bool,
    pub volume: bool,
    /// Bars of the run's interval that must come before one on which every rule is ready.
    pub warm_up_bars: u64,
    /// Bars of the run's interval before which history changes no value. `None` where a rule
    /// never forgets, as a running sum does not.
    pub reach_bars: Option<u64>,
}

const FOR_EVER: u64 = u64::MAX;

/// What a node needs of the past, in bars of the run's interval.
#[derive(Clone, Copy, Default)]
struct Past {
    warm_up: u64,
    reach: u64,
}

impl Needs {
    pub(crate) fn of<'n>(
        roots: impl IntoIterator<Item = &'n Arc<Node>>,
        interval: Interval,
    ) -> Result<Self, Fault> {
        let (mut needs, mut seen) = (Self::default(), HashMap::new());
        let Past { warm_up, reach } = needs.visit_all(roots, interval, &mut seen);
        (needs.warm_up_bars, needs.reach_bars) = (warm_up, (reach < FOR_EVER).then_some(reach));
        match needs.intervals.iter().find(|&&higher| !interval.divides(higher)) {
            Some(higher) => Err(FINER_INTERVAL.with("higher", higher).with("interval", interval)),
            None => Ok(needs),
        }
    }

    fn visit_all<'n>(
        &mut self,
        nodes: impl IntoIterator<Item = &'n Arc<Node>>,
        interval: Interval,
        seen: &mut HashMap<NodeId, Past>,
    ) -> Past {
        nodes.into_iter().fold(Past::default(), |most, node| {
            let Past { warm_up, reach } = self.visit(node, interval, seen);
            Past { warm_up: warm_up.max(most.warm_up), reach: reach.max(most.reach) }
        })
    }

    /// Notes what a node reads.
    fn visit(&mut self, node: &Node, interval: Interval, seen: &mut HashMap<NodeId, Past>) -> Past {
        if let Some(&past) = seen.get(&node.id) {
            return past;
        }
        self.symbols.extend(node.frame.symbol.clone());
        self.intervals.extend(node.frame.interval);
        if let Op::Fact(name, _) = &node.op {
            self.facts.insert(name.clone());
        }
        self.funding |= node.op == Op::Funding;
        self.volume |= node.op == Op::Field(Field::Volume);
        let bar = |node: &Node| {
            (node.frame.interval.unwrap_or(interval).millis() / interval.millis()).max(1) as u64
        };
        let own = match &node.op {
            Op::Indicator(indicator) => indicator.lookback() as u64 * bar(node),
            Op::Back(bars) | Op::ConditionBack(bars) => *bars as u64 * bar(node),
            // A coarse bar may be nearly a whole one old, and must itself be whole.
            Op::Align => 2 * (bar(&node.inputs[0]) - 1),
            _ => 0,
        };
        let own_reach = match &node.op {
            Op::Indicator(indicator) => indicator
                .reach(node.frame.interval.unwrap_or(interval))
                .map_or(FOR_EVER, |bars| bars * bar(node)),
            Op::ValueWhen(_) | Op::Field(Field::Index) => FOR_EVER,
            _ => own,
        };
        let Past { warm_up, reach } = self.visit_all(&node.inputs, interval, seen);
        let past = Past { warm_up: warm_up + own, reach: reach.saturating_add(own_reach) };
        seen.insert(node.id, past);
        past
    }
}
