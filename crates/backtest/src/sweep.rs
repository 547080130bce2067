//! Many backtests of one strategy, on all cores.

use std::{
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering},
};

use paperfloor_core::{Code, Fault, Kind, Problem};
use paperfloor_strategy::{Evaluator, Params, Plan, Signals, Strategy};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Backtest, Combinations, Detail, Figures, RankBy, Run, WalkForward,
    figures::Score,
    statistics::{Blocks, overfitting_probability},
    walk::Windows,
};

const CANCELLED: Problem = Code::new("cancelled", Kind::Unavailable)
    .retryable()
    .problem("The sweep was cancelled, and nothing of it was kept.", "Run it again to finish it.");

/// Whoever waits for a sweep. Both calls come from every thread.
pub trait Watcher: Sync {
    fn progress(&self, _done: usize, _total: usize) {}

    fn cancelled(&self) -> bool {
        false
    }
}

impl Watcher for () {}

/// What to try.
pub struct Search<'a> {
    pub strategy: &'a Strategy,
    /// Overrides for the parameters that are not swept.
    pub params: &'a Params,
    pub combinations: Combinations,
    pub rank_by: RankBy,
    pub walk_forward: Option<WalkForward>,
}

impl Search<'_> {
    /// A fault names the combination that it was found in.
    pub fn plan(&self, index: usize) -> Result<Plan, Fault> {
        let swept = self.combinations.get(index);
        let params = self.params.clone().into_iter().chain(swept.clone()).collect();
        self.strategy.compile(&params).map_err(|fault| {
            let name = fault.field_path().and_then(|path| path.strip_prefix("params."));
            match name.filter(|&name| swept.contains_key(name)).map(|name| format!("grid.{name}")) {
                Some(field) => fault.at(field),
                None => fault.with("params", swept),
            }
        })
    }
}

/// All that is kept of one combination, whatever the number of bars. Figures are not among it:
/// the few that are shown are quickly run again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    score: Score,
    blocks: Option<Blocks>,
    /// On each training span of a walk-forward.
    training: Vec<Score>,
    usable: bool,
}

/// The outcome of a sweep. Combinations are named by their indexes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ranking {
    /// Best first; among equals, in the grid's order.
    pub order: Vec<usize>,
    /// For each fold of a walk-forward.
    pub chosen: Vec<usize>,
    pub overfitting_probability: Option<f64>,
    /// Combinations whose every order was refused. They come last.
    pub unusable: usize,
}

impl Ranking {
    /// Takes every trial of a sweep, in order.
    pub fn of(trials: &[Trial]) -> Self {
        let mut order: Vec<_> = (0..trials.len()).collect();
        order.sort_by(|&a, &b| {
            let (a, b) = (&trials[a], &trials[b]);
            b.usable.cmp(&a.usable).then(a.score.best_first(&b.score))
        });
        let best_in = |fold: usize| {
            let score = |index: usize| &trials[index].training[fold];
            (0..trials.len()).min_by(|&a, &b| score(a).best_first(score(b)))
        };
        let folds = trials.first().map_or(0, |trial| trial.training.len());
        let blocks: Vec<_> = trials.iter().filter_map(|trial| trial.blocks).collect();
        Self {
            order,
            chosen: (0..folds).filter_map(best_in).collect(),
            overfitting_probability: overfitting_probability(&blocks),
            unusable: trials.iter().filter(|trial| !trial.usable).count(),
        }
    }
}

pub struct Sweep<'a> {
    backtest: &'a Backtest<'a>,
    search: &'a Search<'a>,
    evaluator: Evaluator<'a>,
    pub(crate) windows: Option<Windows<'a>>,
}

impl<'a> Sweep<'a> {
    pub fn new(backtest: &'a Backtest<'a>, search: &'a Search<'a>) -> Result<Self, Fault> {
        let windows = search.walk_forward.map(|walk| walk.windows(backtest)).transpose();
        let windows = windows.map_err(|fault| fault.within("walk_forward"))?;
        Ok(Self { backtest, search, evaluator: backtest.shared_evaluator(), windows })
    }

    pub fn rank(&self, watcher: &impl Watcher) -> Result<Ranking, Fault> {
        Ok(Ranking::of(&self.trials(0..self.search.combinations.count(), watcher)?))
    }

    /// Runs some of the combinations. Each trial depends on nothing but its index, so ranges may
    /// run anywhere. Of several faults, the earliest combination's is returned.
    pub fn trials(
        &self,
        indexes: Range<usize>,
        watcher: &impl Watcher,
    ) -> Result<Vec<Trial>, Fault> {
        let (total, done, failed_at) =
            (indexes.len(), AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
        let attempt = |group: Range<usize>| {
            if watcher.cancelled() || failed_at.load(Ordering::Relaxed) < group.start {
                return Err(CANCELLED.into());
            }
            let trials = self.group(group.clone());
            if trials.is_err() {
                failed_at.fetch_min(group.start, Ordering::Relaxed);
            }
            watcher.progress(done.fetch_add(group.len(), Ordering::Relaxed) + group.len(), total);
            trials
        };
        // Threads end together only if each has several groups.
        let fewest_groups = 8 * (rayon::current_num_threads() - 1) + 1;
        let size = total.div_ceil(fewest_groups).clamp(1, self.backtest.most_abreast());
        let group = |first: usize| first..indexes.end.min(first + size);
        let firsts = indexes.clone().into_par_iter().step_by(size).with_max_len(1);
        let groups: Vec<_> = firsts.map(group).map(attempt).collect();
        let mut trials = Vec::with_capacity(total);
        for group in groups {
            trials.extend(group?);
        }
        Ok(trials)
    }

    /// One combination over the whole span.
    pub fn run(&self, index: usize, detail: Detail) -> Result<Run, Fault> {
        self.backtest.follow(&self.signals(index)?, detail)
    }

    /// The figures of each of these combinations.
    pub fn figures(&self, indexes: &[usize]) -> Result<Vec<Figures>, Fault> {
        indexes.par_iter().map(|&index| Ok(self.run(index, Detail::default())?.figures)).collect()
    }

    /// The values of the swept parameters in one combination.
    pub fn swept(&self, index: usize) -> Params {
        self.search.combinations.get(index)
    }

    pub(crate) fn signals(&self, index: usize) -> Result<Vec<Signals>, Fault> {
        self.backtest.signals(&self.evaluator, &self.search.plan(index)?)
    }

    fn group(&self, indexes: Range<usize>) -> Result<Vec<Trial>, Fault> {
        let signals: Vec<_> = indexes.map(|index| self.signals(index)).collect();
        let sound: Vec<_> = signals.iter().map_while(|it| it.as_deref().ok()).collect();
        let score = |run: &Run| run.figures.score(self.search.rank_by);
        let trial = |whole: Run| Trial {
            score: score(&whole),
            blocks: Blocks::of(&whole.returns),
            training: Vec::new(),
            usable: whole.unusable().is_none(),
        };
        let runs = self.backtest.follow_abreast(&sound).into_iter();
        let mut trials: Vec<_> = runs.map(|run| run.map(trial)).collect();
        for span in self.windows.iter().flat_map(|windows| &windows.training) {
            for (trial, run) in trials.iter_mut().zip(span.follow_abreast(&sound)) {
                match (trial.as_mut(), run) {
                    (Ok(trial), Ok(run)) => trial.training.push(score(&run)),
                    (Ok(_), Err(fault)) => *trial = Err(fault),
                    (Err(_), _) => {}
                }
            }
        }
        trials.into_iter().chain(signals.into_iter().find_map(Result::err).map(Err)).collect()
    }
}
