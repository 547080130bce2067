use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::*;
use crate::{Sweep, WalkForward, Watcher};

fn world() -> World {
    World::new((0..2).map(|seed| walk(seed, Interval::HOUR, 1600, 0.1)), json!({}))
}

fn grid() -> Value {
    json!({"fast": [2, 5, 9], "slow": ["10..40 by 10"]})
}

#[test]
fn a_sweep_ranks_what_single_runs_give() {
    let (world, strategy) = (world(), sma_cross(json!({})));
    let search = Search { rank_by: RankBy::MaxDrawdown, ..search(&strategy, grid()) };
    let drawdowns = world.backtest(|backtest| {
        let order = Sweep::new(backtest, &search).unwrap().rank(&()).unwrap().order;
        let alone = |index| backtest.run(&search.plan(index).unwrap(), Detail::default()).unwrap();
        Vec::from_iter(order.into_iter().map(|index| alone(index).figures.max_drawdown))
    });
    assert!(drawdowns.len() == 12 && drawdowns.is_sorted_by(|a, b| a < b), "{drawdowns:?}");
}

#[test]
fn one_thread_and_many_give_the_same_trials() {
    let (world, strategy) = (world(), sma_cross(json!({"exits": {"stop_loss_pct": 1}})));
    let search = Search { walk_forward: Some(WalkForward::default()), ..search(&strategy, grid()) };
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let sweep = |backtest: &Backtest| {
            let sweep = Sweep::new(backtest, &search).unwrap();
            (sweep.trials(0..12, &()).unwrap(), sweep.rank(&()).unwrap())
        };
        pool.install(|| world.backtest(sweep))
    };
    assert_eq!(on(1), on(5));
}

#[test]
fn a_cancelled_sweep_stops_early() {
    struct Impatient(AtomicUsize);
    impl Watcher for Impatient {
        fn progress(&self, done: usize, total: usize) {
            assert_eq!(total, 10_000);
            self.0.fetch_max(done, Relaxed);
        }

        fn cancelled(&self) -> bool {
            self.0.load(Relaxed) >= 3
        }
    }
    let (strategy, watcher) = (sma_cross(json!({})), Impatient(AtomicUsize::new(0)));
    let search = search(&strategy, json!({"fast": ["2..101"], "slow": ["102..201"]}));
    let outcome = world().backtest(|backtest| Sweep::new(backtest, &search)?.rank(&watcher));
    assert_eq!(outcome.unwrap_err().code().name, "cancelled");
    assert!(watcher.0.into_inner() <= 3 + rayon::current_num_threads());
}

#[test]
fn a_fault_names_its_parameter_or_its_first_combination() {
    let strategy = sma_cross(json!({}));
    let fault = |grid| {
        let search = search(&strategy, grid);
        world().backtest(|backtest| Sweep::new(backtest, &search)?.rank(&())).unwrap_err()
    };
    assert_eq!(fault(json!({"fats": [5]})).field_path(), Some("grid.fats"));
    assert_eq!(fault(json!({"fast": ["2..9 by 0.5"]})).details()["params"], json!({"fast": 2.5}));
}

#[test]
fn a_walk_forward_chooses_on_the_past_alone() {
    let strategy = sma_cross(json!({}));
    let walk_forward = Some(WalkForward { folds: 3, train_ratio: 1, anchored: false });
    let walking = Search { walk_forward, ..search(&strategy, grid()) };
    let walked = |world: &World| {
        world.backtest(|backtest| {
            let sweep = Sweep::new(backtest, &walking).unwrap();
            let chosen = sweep.rank(&()).unwrap().chosen;
            let tested = sweep.out_of_sample(&chosen, Detail::default()).unwrap().unwrap();
            (tested.folds, tested.run.figures)
        })
    };
    let (folds, figures) = walked(&world());

    for (stretch, fold) in (0_i64..).zip(&folds) {
        let edge = |offset: i64| START + Interval::HOUR.times(400 * (stretch + offset));
        assert_eq!([fold.trained_from, fold.from, fold.to], [0, 1, 2].map(edge));
        // The same choice is made where later bars do not exist.
        let mut past = world();
        for bars in &mut past.bars {
            let known = bars.view().known_at(fold.from).iter().collect::<Vec<_>>();
            *bars = BarColumns::new(Interval::HOUR, false);
            bars.extend(known);
        }
        past.span = fold.trained_from..fold.from;
        let plain = search(&strategy, grid());
        let best = past.backtest(|backtest| Sweep::new(backtest, &plain)?.rank(&())).unwrap();
        assert_eq!(fold.params, plain.combinations.get(best.order[0]));
    }
    let compounded = folds.iter().map(|fold| 1.0 + fold.total_return).product::<f64>() - 1.0;
    assert!(folds.len() == 3 && (compounded - figures.total_return).abs() < 1e-9);
}

#[test]
fn trials_that_go_abreast_score_as_they_do_alone() {
    let world = World::new([walk(3, Interval::MINUTE, 35_000, 0.0)], json!({}));
    let strategy = sma_cross(json!({"exits": {"trailing_stop_pct": 4}}));
    let search = search(&strategy, json!({"fast": [20, 30, 40], "slow": [200]}));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    world.backtest(|backtest| {
        let sweep = Sweep::new(backtest, &search).unwrap();
        for (index, trial) in pool.install(|| sweep.trials(0..3, &())).unwrap().iter().enumerate() {
            let alone = sweep.run(index, Detail::default()).unwrap().figures.score(search.rank_by);
            assert_eq!(json!(trial)["score"], json!(alone));
        }
    });
}
