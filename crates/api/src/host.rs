//! What the one runner of a floor may do beside calling commands: keep its traders' turns, and
//! look at the floor without filling the journal with looks.

use std::{collections::BTreeMap, fs::File, sync::Arc};

use paperfloor_backtest::statistics::rounded;
use paperfloor_core::{Code, Fault, Kind, Money, Problem, Time};
use paperfloor_floor::{
    Applicant, Call, Charter, Desk, Floor, Habits, Hosted, Name, Performance, PostedSignal, Step,
    Timeline, Trader, TraderStatus, steps_of,
};
use paperfloor_traders::bots::Config;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Caveat, Notes, Service, commands::clock::meanwhile, private_file};

const ALREADY_RUNNING: Problem = Code::new("floor_already_running", Kind::Conflict)
    .retryable()
    .problem("Another runner is driving this floor.", "Stop it first, or name another floor.");

const TURNS_CUT_SHORT: Caveat = Caveat {
    code: "turns_cut_short",
    message: "Some turns ended as waits that their traders did not choose; `turn list` says why.",
};
const TOKENS_ESTIMATED: Caveat = Caveat {
    code: "tokens_estimated",
    message: "A provider reported no usage, so its tokens are estimated from the text's length.",
};
const MAY_REMEMBER: Caveat = Caveat {
    code: "history_may_be_memorised",
    message: "A language model may have read about this history, and so know what came next.",
};

/// The right to run one floor. It ends when this is dropped, or the process dies.
pub struct RunnerLock(File);

impl Drop for RunnerLock {
    /// Closing is not enough while a child that is just starting holds a copy of the file.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

pub struct Host {
    floor: Arc<Floor>,
    /// How many steps each trader has, as far as this runner knows. The lock does not reach the
    /// other machines that share a database, and this shows when one of them has taken over.
    steps: Mutex<BTreeMap<Name, u64>>,
    _lock: RunnerLock,
}

/// A floor as it stands.
pub struct Situation {
    pub charter: Arc<Charter>,
    pub now: Time,
    pub traders: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    pub trader: Name,
    /// A bot's specialization, a model's name, `program` or `agent`.
    pub kind: String,
    pub status: TraderStatus,
    pub equity: Money,
    pub return_pct: String,
    pub closed_trades: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut_short: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<u64>,
}

/// A place in a floor's journal.
#[derive(Clone, Copy)]
pub struct Moment {
    pub(crate) entry: u64,
    pub time: Time,
}

/// Finds what is wrong with a bot on any floor, so that a roster can be refused before it makes one.
/// Gives a sound one's own settings, with the defaults filled in.
pub fn check_bot(specialization: &str, config: Option<&Config>) -> Result<Config, Fault> {
    Applicant::new(specialization, config.unwrap_or(&Config::new())).map(|it| it.post.settings)
}

impl Service {
    /// The floor need not exist yet.
    pub fn lock_for_runner(&self, floor: &Name) -> Result<RunnerLock, Fault> {
        let path = self.home()?.folder().join("runners").join(format!("{floor}.lock"));
        let lock = private_file::try_lock(&path)?;
        lock.map(RunnerLock).ok_or_else(|| ALREADY_RUNNING.with("floor", floor))
    }

    pub fn host(&self, floor: &Name, lock: RunnerLock) -> Result<Host, Fault> {
        let floor = self.home()?.floor(Some(floor))?;
        let steps = floor.gateway().peek(|state, _| {
            Ok(state.hosted.iter().map(|(name, hosted)| (name.clone(), hosted.steps)).collect())
        })?;
        Ok(Host { floor, steps: Mutex::new(steps), _lock: lock })
    }

    pub fn moment(&self, floor: &Name) -> Result<Moment, Fault> {
        let floor = self.home()?.floor(Some(floor))?;
        floor
            .gateway()
            .peek(|state, reader| Ok(Moment { entry: reader.newest()?, time: state.now }))
    }

    /// What `clock advance` tells a trader who has waited since then. A paused one is refused.
    pub fn advanced(
        &self,
        (floor, trader): (&Name, &Name),
        since: Moment,
    ) -> Result<(Value, Notes), Fault> {
        at_desk(&*self.home()?.floor(Some(floor))?, Some(trader), false, |desk| {
            desk.trader()?.1.check_active()?;
            meanwhile(desk, since).map(|reply| (json!(reply.data), reply.notes))
        })
    }
}

impl Host {
    pub fn floor(&self) -> &Name {
        self.floor.name()
    }

    pub fn situation(&self) -> Result<Situation, Fault> {
        self.floor.gateway().peek(|state, _| {
            let (charter, traders) = (state.charter.clone(), state.traders.len());
            Ok(Situation { charter, now: state.now, traders })
        })
    }

    /// A trader's turns so far, and whether it may act.
    pub fn hosted(&self, trader: &Name) -> Result<(Hosted, bool), Fault> {
        self.floor.gateway().peek(|state, _| {
            let is_active = state.trader(Some(trader))?.1.check_active().is_ok();
            Ok((state.hosted.get(trader).cloned().unwrap_or_default(), is_active))
        })
    }

    pub fn steps(&self, trader: &Name, turn: u64) -> Result<Vec<Step>, Fault> {
        self.floor.gateway().peek(|_, reader| steps_of(reader, trader, turn))
    }

    /// Journals steps of a trader's turn, all or none. What costs money is synced to the disk.
    pub fn record(&self, trader: &Name, steps: &[Step]) -> Result<(), Fault> {
        let synced = steps.iter().any(|step| matches!(step, Step::Asked | Step::Replied(_)));
        let known = self.steps.lock().get(trader).copied().unwrap_or(0);
        at_desk(&self.floor, Some(trader), synced, |desk| {
            if desk.state().hosted.get(trader).map_or(0, |hosted| hosted.steps) != known {
                return Err(ALREADY_RUNNING.with("floor", self.floor()));
            }
            steps.iter().try_for_each(|step| desk.record_step(step.clone()))
        })?;
        self.steps.lock().insert(trader.clone(), known + steps.len() as u64);
        Ok(())
    }

    /// Every trader, by return, the best first.
    pub fn standings(&self) -> Result<(Vec<Standing>, Notes), Fault> {
        at_desk(&self.floor, None, false, |desk| {
            let (state, mut notes) = (desk.state(), Notes::of_floor(&desk.view())?);
            let rows = state.traders.iter().map(|(name, trader)| standing(desk, name, trader));
            let mut rows = rows.collect::<Result<Vec<_>, _>>()?;
            rows.sort_by(|(first, _), (second, _)| second.total_cmp(first));
            let is_real = |source: &str| source != paperfloor_data::SYNTHETIC_SOURCE;
            let real_history = state.charter.feed.is_none()
                && !state.charter.masked
                && notes.provenance.iter().any(|provenance| is_real(&provenance.source));
            for hosted in state.hosted.values() {
                let caveats = [
                    (TURNS_CUT_SHORT, hosted.cut_short > 0),
                    (TOKENS_ESTIMATED, hosted.tokens_estimated),
                    (MAY_REMEMBER, real_history && hosted.calls > 0),
                ];
                caveats.iter().filter(|it| it.1).for_each(|it| notes.caveat(it.0, None));
            }
            Ok((rows.into_iter().map(|(_, standing)| standing).collect(), notes))
        })
    }

    /// Posts a scenario's signals, and says where its run begins.
    pub fn set_scene(&self, signals: Vec<PostedSignal>) -> Result<Moment, Fault> {
        at_desk(&self.floor, None, false, |desk| {
            if !signals.is_empty() {
                desk.post_signals(signals);
            }
            Ok(Moment { entry: desk.head().number, time: desk.state().now })
        })
    }

    pub fn review(&self, trader: &Name, since: Moment) -> Result<(Performance, Habits), Fault> {
        let (view, last, ()) = self.floor.at_rest(|_| ())?;
        let timeline = Timeline::new(&view, since.time, None)?;
        Ok(self.floor.score(&timeline, since.entry, last)?.remove(trader).unwrap_or_default())
    }
}

fn at_desk<R>(
    floor: &Floor,
    trader: Option<&Name>,
    synced: bool,
    work: impl FnOnce(&mut Desk) -> Result<R, Fault>,
) -> Result<R, Fault> {
    let call = Call { changes: synced, ..Call::unasked("floor run") };
    floor.gateway().beside(&call, |turn| work(&mut Desk::new(floor, turn, &call.seat, trader)))
}

fn standing(desk: &Desk, name: &Name, trader: &Trader) -> Result<(f64, Standing), Fault> {
    let (value, hosted) = (desk.value(trader)?, desk.state().hosted.get(name));
    let gain = 100.0 * (value.equity.to_f64() / value.deposits.to_f64() - 1.0);
    let standing = Standing {
        trader: name.clone(),
        kind: desk.state().kind_of(name),
        status: trader.status,
        equity: value.equity,
        return_pct: format!("{:.2}", rounded(gain, 2)),
        closed_trades: trader.records.trades,
        turns: hosted.map(|hosted| hosted.latest.turn),
        cut_short: hosted.map(|hosted| hosted.cut_short),
        tokens: hosted.filter(|hosted| hosted.model.is_some()).map(|hosted| hosted.tokens),
    };
    Ok((gain, standing))
}
