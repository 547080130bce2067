//! Runs a recipe.

use std::ops::Range;

use paperfloor_backtest::{
    Backtest, BuyAndHold, Detail, Figures, Fold, RankBy, Ranking, Run, Setup, Sweep, Watcher,
};
use paperfloor_core::{Code, Fault, Problem, Rules, Time};
use paperfloor_data::Store;
use paperfloor_facts::Facts;
use paperfloor_floor::RuleFacts;
use paperfloor_strategy::{Params, Plan, Source};

use super::{
    recipe::{AtInterval, Ground, Idea, Recipe, Rulebook, SweepPlan},
    signals::stored_driver,
};
use crate::{
    Caveat, Context, Control, Notes, Provenance, Work,
    commands::reference::{Adjusting, credit},
    fetching::NOT_FETCHED,
    paging::MOST_ROWS,
};

const SPLIT_ADJUSTED: Caveat = Caveat {
    code: "split_adjusted",
    message: "Prices and quantities are in the shares of the run's end.",
};
const NO_SWEEP: Problem = Code::USAGE.problem("This backtest is no sweep.", "Give it a `grid`.");
const REFUSED: Caveat = Caveat {
    code: "orders_refused",
    message: "Some orders were refused, or cancelled when they came to fill; see `refused`.",
};
const UNUSABLE: Caveat = Caveat {
    code: "combinations_refused",
    message: "In some combinations every order was refused. Run one alone to see why.",
};
const NEVER_READY: Caveat = Caveat {
    code: "too_few_bars",
    message: "An indicator needs more bars than there are, so its rule never gives a signal.",
};

/// What to work out beyond the figures.
#[derive(Default)]
pub struct Want {
    pub detail: Detail,
    /// Places in a sweep's ranking.
    pub results: Range<usize>,
}

/// A run, with what it is judged against.
pub struct Measured {
    pub run: Run,
    pub held: BuyAndHold,
    pub span: Range<Time>,
    pub bars: usize,
}

impl Measured {
    fn new(run: Run, backtest: &Backtest) -> Self {
        Self { run, held: backtest.buy_and_hold(), span: backtest.span(), bars: backtest.bars() }
    }
}

pub struct Outcome {
    /// In a sweep, the best combination's, like `params`.
    pub whole: Measured,
    pub params: Params,
    pub swept: Option<Swept>,
    pub notes: Notes,
}

pub struct Swept {
    pub combinations: usize,
    pub rank_by: RankBy,
    pub overfitting_probability: Option<f64>,
    /// The place of the first of `results`, and how many places there are to show.
    pub places: Range<usize>,
    pub results: Vec<(Params, Figures)>,
    pub walked: Option<(Measured, Vec<Fold>)>,
}

impl Watcher for Control {
    fn progress(&self, done: usize, total: usize) {
        Control::progress(self, done as u64, total as u64);
    }

    fn cancelled(&self) -> bool {
        self.is_cancelled()
    }
}

impl Recipe {
    /// A sweep that has not run yet gains its ranking.
    pub fn run(&mut self, context: &Context, want: &Want) -> Result<Outcome, Fault> {
        let store = context.home.store();
        let (outcome, ranking) = self.with_backtest(store, |backtest, sources, notes| {
            self.measure(context, want, (backtest, sources), notes)
        })?;
        if let Idea::Rules(rulebook) = &mut self.idea
            && let Some(sweep) = &mut rulebook.sweep
        {
            sweep.ranking = ranking;
        }
        Ok(outcome)
    }

    /// Lends out the sweep, for trials that are ranked elsewhere.
    pub fn with_sweep(&self, store: &Store, then: impl FnOnce(&Sweep)) -> Result<(), Fault> {
        let Idea::Rules(rulebook) = &self.idea else { return Err(NO_SWEEP.into()) };
        let planned = rulebook.sweep.as_ref().ok_or(NO_SWEEP)?;
        let search = planned.search(&rulebook.strategy, &rulebook.params)?;
        self.with_backtest(store, |backtest, _, _| {
            Sweep::new(backtest, &search).map(|it| then(&it))
        })
    }

    /// Opens the data, and says in the notes where it is from.
    fn with_backtest<R>(
        &self,
        store: &Store,
        then: impl FnOnce(&Backtest, &[Source], Notes) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let ground = &self.ground;
        let view = ground.view(store);
        let facts = ground.facts.open(store, ground.to)?;
        let histories = view.markets.ids().map(|id| {
            let symbol = &view.markets.instrument(id).symbol;
            let splits = Adjusting::splits_by(ground.to, (&ground.facts, store), symbol)?;
            Ok(AtInterval::new(&view, id, ground.interval)?.adjusted(&splits))
        });
        let histories = histories.collect::<Result<Vec<_>, Fault>>()?;
        let known = match &self.idea {
            Idea::Rules(rulebook) => rulebook.facts(&facts, ground)?,
            Idea::Signals { .. } => RuleFacts::default(),
        };
        let (markets, instruments) =
            (Vec::from_iter(histories.iter().map(AtInterval::data)), view.markets.instruments());
        let sources =
            Vec::from_iter(markets.iter().zip(instruments).map(|(data, instrument)| Source {
                symbol: instrument.symbol.clone(),
                bars: data.bars,
                funding: data.funding,
                facts: &known.series,
            }));
        let stocks = view.markets.ids().filter(|id| view.markets.listing(*id).pays_dividends);
        let stocks = Vec::from_iter(stocks);
        let backtest = Backtest::new(Setup {
            markets: &markets[..ground.traded],
            sources: &sources,
            rules: Rules::new(instruments, &ground.costs, &ground.law),
            stocks: &stocks,
            span: ground.from..ground.to,
            cash: ground.cash,
        })?;

        let mut notes = Notes::default();
        known.newest.iter().try_for_each(|fact| fact.origin().map(|it| credit(&mut notes, it)))?;
        for (_, source) in histories.iter().zip(&sources).filter(|(it, _)| it.is_adjusted) {
            notes.caveat(SPLIT_ADJUSTED, Some(&source.symbol));
        }
        ground.not_fetched.iter().for_each(|symbol| notes.caveat(NOT_FETCHED, Some(symbol)));
        for (listing, data) in ground.listings.iter().zip(&markets) {
            match data.id.index() < ground.traded {
                true => notes.trading_in(listing, data, backtest.span()),
                false => notes.prices_from(&listing.history.source),
            }
        }
        then(&backtest, &sources, notes)
    }

    fn rank(&self, context: &Context, sweep: &Sweep, count: usize) -> Result<Ranking, Fault> {
        let Some(cluster) = context.service.cluster() else { return sweep.rank(context.control) };
        let means = (cluster, context.home.store(), context.control);
        let trials = Work::sweep(self).spread(means, count, |items| sweep.trials(items, &()))?;
        Ok(Ranking::of(&trials))
    }

    fn measure(
        &self,
        context: &Context,
        want: &Want,
        (backtest, sources): (&Backtest, &[Source]),
        mut notes: Notes,
    ) -> Result<(Outcome, Option<Ranking>), Fault> {
        let (Self { ground, idea }, store) = (self, context.home.store());
        let rank = |sweep: &Sweep, count| self.rank(context, sweep, count);
        let (run, plan, swept) = match idea {
            Idea::Rules(rulebook) => rulebook.run(backtest, rank, want, &mut notes)?,
            Idea::Signals { positions, leverage } => {
                notes.source(Provenance::new("agent"));
                let driver =
                    stored_driver(positions, *leverage, (ground, backtest.span().start), store)?;
                (backtest.run_targets(driver, want.detail)?, None, None)
            }
        };
        if let Some(fault) = run.unusable() {
            return Err(fault.clone().within(if plan.is_some() { "strategy" } else { "signals" }));
        }
        if run.refusals.total() + run.cancelled_entries() > 0 {
            notes.caveat(REFUSED, None);
        }
        let needs = plan.as_ref().map(|plan| plan.needs(ground.interval)).transpose()?;
        let warm_up = needs.map_or(0, |needs| needs.warm_up_bars);
        for source in sources.iter().filter(|source| source.bars.len() as u64 <= warm_up) {
            notes.caveat(NEVER_READY, Some(&source.symbol));
        }
        let params = plan.map(|plan| plan.params).unwrap_or_default();
        let (swept, ranking) = swept.unzip();
        Ok((Outcome { whole: Measured::new(run, backtest), params, swept, notes }, ranking))
    }
}

/// The run, the plan that it followed, and what a sweep found.
type Ran = (Run, Option<Plan>, Option<(Swept, Ranking)>);

impl Rulebook {
    /// Params cannot change what is named, so a sweep's first plan speaks for all.
    fn facts<'a>(&self, facts: &'a Facts, ground: &Ground) -> Result<RuleFacts<'a>, Fault> {
        let plan = match &self.sweep {
            Some(sweep) => sweep.search(&self.strategy, &self.params)?.plan(0)?,
            None => self.strategy.compile(&self.params)?,
        };
        RuleFacts::require(facts, &plan.needs(ground.interval)?).map_err(|it| it.at("strategy"))
    }

    fn run(
        &self,
        backtest: &Backtest,
        rank: impl FnOnce(&Sweep, usize) -> Result<Ranking, Fault>,
        want: &Want,
        notes: &mut Notes,
    ) -> Result<Ran, Fault> {
        let Some(planned) = &self.sweep else {
            let plan = self.strategy.compile(&self.params)?;
            return Ok((backtest.run(&plan, want.detail)?, Some(plan), None));
        };
        let search = planned.search(&self.strategy, &self.params)?;
        let sweep = Sweep::new(backtest, &search)?;
        let SweepPlan { ranking, rank_by, .. } = planned;
        let mut ranking =
            ranking.clone().map_or_else(|| rank(&sweep, search.combinations.count()), Ok)?;
        ranking.order.truncate(MOST_ROWS as usize);
        if ranking.unusable > 0 {
            notes.caveat(UNUSABLE, None);
        }
        let (best, ranked) = (ranking.order[0], ranking.order.len());
        let shown = &ranking.order[want.results.start.min(ranked)..want.results.end.min(ranked)];
        let walked =
            sweep.out_of_sample(&ranking.chosen, Detail { trades: false, ..want.detail })?;
        let swept = Swept {
            combinations: search.combinations.count(),
            rank_by: *rank_by,
            overfitting_probability: ranking.overfitting_probability,
            places: want.results.start..ranked,
            results: shown.iter().map(|&it| sweep.swept(it)).zip(sweep.figures(shown)?).collect(),
            walked: walked.map(|it| (Measured::new(it.run, it.backtest), it.folds)),
        };
        Ok((sweep.run(best, want.detail)?, Some(search.plan(best)?), Some((swept, ranking))))
    }
}
