//! Where a wallet's equity is measured: on the thread that trades, or beside it.

use std::{
    panic::resume_unwind,
    sync::mpsc::{SyncSender, sync_channel},
    thread::{Scope, ScopedJoinHandle},
};

use paperfloor_core::{Money, Time, Wallet};

use crate::equity::{Equity, Meter, Stake};

/// Notes that are handed over at once: enough to outweigh waking another thread.
const HANDED_OVER: usize = 1024;
/// How many such handovers may wait, which bounds memory.
const MOST_WAITING: usize = 32;

pub enum Tracker<'a> {
    Here(Meter<'a>),
    Beside { notes: Notes, sender: SyncSender<Notes>, thread: ScopedJoinHandle<'a, Equity> },
}

#[derive(Clone, Default)]
pub struct Notes {
    /// Until when the wallet stood so, its balance, and how many of the next stakes it had.
    wallets: Vec<(Time, Money, usize)>,
    stakes: Vec<Stake>,
}

impl<'a> Tracker<'a> {
    /// Measures on a thread of its own, which does `first` before that. The figures are the same.
    pub fn beside(
        mut meter: Meter<'a>,
        scope: &'a Scope<'a, '_>,
        first: impl FnOnce() + Send + 'a,
    ) -> Self {
        let (sender, received) = sync_channel(MOST_WAITING);
        let thread = scope.spawn(move || {
            first();
            for Notes { wallets, stakes } in received {
                let mut stakes = stakes.into_iter();
                for (until, balance, count) in wallets {
                    meter.held(until, balance, stakes.by_ref().take(count));
                }
            }
            meter.finish()
        });
        Self::Beside { notes: Notes::default(), sender, thread }
    }

    /// The wallet stood as it is from the last call's `until` to just before this one.
    #[inline(always)]
    pub fn held(&mut self, wallet: &Wallet, until: Time) {
        let (balance, stakes) = (wallet.balance(), wallet.positions().iter().map(Stake::of));
        match self {
            Self::Here(meter) => meter.held(until, balance, stakes),
            Self::Beside { notes, sender, .. } => {
                notes.wallets.push((until, balance, stakes.len()));
                for stake in stakes {
                    notes.stakes.push(stake);
                }
                if notes.wallets.len() == HANDED_OVER || notes.stakes.len() > 4 * HANDED_OVER {
                    hand_over(notes, sender);
                }
            }
        }
    }

    pub fn finish(self) -> Equity {
        match self {
            Self::Here(meter) => meter.finish(),
            Self::Beside { mut notes, sender, thread } => {
                hand_over(&mut notes, &sender);
                drop(sender);
                thread.join().unwrap_or_else(|panic| resume_unwind(panic))
            }
        }
    }
}

/// Sends a copy: a write to memory that the other core has read would stall every fill.
#[cold]
fn hand_over(notes: &mut Notes, sender: &SyncSender<Notes>) {
    // A thread that is gone has panicked, which [`Tracker::finish`] passes on.
    _ = sender.send(notes.clone());
    notes.wallets.clear();
    notes.stakes.clear();
}
