//! The scorecard that an arena and a running floor share.

use paperfloor_backtest::statistics::{Contest, Paired, Place, Series, mean, rounded};
use paperfloor_core::Rate;
use paperfloor_floor::{Conduct, Name, Performance, Period};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Caveat, Notes, paging::take_page};

const BANDS: i64 = 5;

const CUT_SHORT: Caveat = Caveat {
    code: "turns_cut_short",
    message: "Some turns ended as waits that their traders did not choose; see `cut_short`.",
};

/// One entrant, and all that it did.
pub struct Contestant<'a> {
    pub name: &'a Name,
    pub kind: &'a str,
    /// For each sample, its repeats.
    pub samples: Vec<Vec<Period>>,
    pub performances: Vec<&'a Performance>,
}

pub struct Field<'a> {
    pub contestants: Vec<Contestant<'a>>,
    pub buy_and_hold: Vec<Rate>,
    pub overlap: f64,
    pub earlier_attempts: u64,
    /// Nothing ends it, so it may be looked at after every sample.
    pub is_open_ended: bool,
    /// The first entrant that is still playing, and how many samples it has left.
    pub waits_for: Option<(&'a Name, usize)>,
    /// What its samples are called.
    pub samples: &'static str,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    /// One is shown to be better than all others, and to have an edge.
    Winner,
    /// Luck could explain the leader's lead.
    Tie,
    /// One is shown to be the best, but not to beat both cash and its random traders.
    NoEdge,
    /// No result on so few samples could rule out luck.
    TooEarly,
    Unfinished,
}

#[derive(Serialize, JsonSchema)]
pub struct Board {
    verdict: Verdict,
    summary: String,
    winner: Option<Name>,
    /// The episodes or periods that everyone in `standings` has played.
    samples: usize,
    /// How many more would settle it 4 times in 5, if the leader's lead is real.
    more_to_settle: Option<u64>,
    /// The verdict, the ranks and `edge` allow for these, and for `earlier_attempts`.
    comparisons: u64,
    earlier_attempts: u64,
    buy_and_hold_pct: f64,
    standings: Vec<Standing>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calibration: Vec<Band>,
}

/// Percentages are means over the samples.
#[derive(Serialize, JsonSchema)]
struct Standing {
    /// One more than the number of those who are shown to be better.
    rank: usize,
    entrant: Name,
    return_pct: f64,
    /// It is shown to beat both cash and its random traders.
    edge: bool,
    /// Somebody is shown neither to be better nor to be worse.
    tied: bool,
    /// Its rank if all were better who are not shown to be worse.
    worst_rank: usize,
    vs_cash: Difference,
    vs_hold: Difference,
    vs_random: Difference,
    vs_leader: Option<Difference>,
    kind: String,
    /// The deepest in any attempt.
    max_drawdown_pct: f64,
    exposure_pct: f64,
    /// What it bought and sold in a sample, as a multiple of its equity.
    turnover: f64,
    #[serde(flatten)]
    conduct: Conduct,
}

/// A paired difference with its 95% bootstrap interval, which is not corrected for the number of
/// comparisons. Under five samples there is none.
#[derive(Serialize, JsonSchema)]
pub struct Difference {
    mean_pct: f64,
    low_pct: Option<f64>,
    high_pct: Option<f64>,
}

/// An entrant's theses and orders whose stated confidence lay in one band.
#[derive(Serialize, JsonSchema)]
struct Band {
    entrant: Name,
    from_pct: i64,
    to_pct: i64,
    forecasts: usize,
    stated_pct: f64,
    /// How many of their positions made money, after costs.
    won_pct: f64,
}

pub fn percent(fraction: f64) -> f64 {
    rounded(100.0 * fraction, 3)
}

impl From<Paired> for Difference {
    fn from(paired: Paired) -> Self {
        let (low_pct, high_pct) = paired.interval().map(|ends| ends.map(percent).into()).unzip();
        Self { mean_pct: percent(paired.mean()), low_pct, high_pct }
    }
}

impl Contestant<'_> {
    /// Repeats share their prices, so together they are one sample.
    pub fn column(&self, figure: fn(&Period) -> Rate) -> Vec<f64> {
        let of_sample = |repeats: &Vec<Period>| {
            mean(&Vec::from_iter(repeats.iter().map(|it| figure(it).to_f64())))
        };
        self.samples.iter().map(of_sample).collect()
    }

    fn calibration(&self) -> Vec<Band> {
        let forecasts = self.performances.iter().flat_map(|it| &it.forecasts);
        let band_of =
            |stated: Rate| (stated.units() * BANDS / Rate::whole(1).units()).min(BANDS - 1);
        let band = |band| {
            let inside = forecasts.clone().filter(|(stated, _)| band_of(*stated) == band);
            let (stated, won): (Vec<_>, Vec<_>) =
                inside.map(|&(stated, won)| (stated.to_f64(), f64::from(u8::from(won)))).unzip();
            (!stated.is_empty()).then(|| Band {
                entrant: self.name.clone(),
                from_pct: 100 * band / BANDS,
                to_pct: 100 * (band + 1) / BANDS,
                forecasts: stated.len(),
                stated_pct: rounded(100.0 * mean(&stated), 1),
                won_pct: rounded(100.0 * mean(&won), 1),
            })
        };
        (0..BANDS).filter_map(band).collect()
    }
}

/// A page of a board, with whatever else its caller shows of each entrant on it.
pub struct Page<T> {
    pub board: Board,
    pub extras: Vec<T>,
    pub next_cursor: Option<String>,
}

impl Field<'_> {
    pub fn board<T: Serialize>(
        &self,
        (limit, cursor): (Option<u32>, Option<usize>),
        extra: impl Fn(&Contestant) -> Option<T>,
        notes: &mut Notes,
    ) -> Page<T> {
        let contest = self.contest();
        let places = contest.places();
        let row = |place: &Place| {
            let contestant = &self.contestants[place.contestant];
            (self.standing(&contest, *place, &places), contestant.calibration(), extra(contestant))
        };
        let rows = (1..).zip(&places).skip(cursor.unwrap_or(0)).map(|(at, place)| (at, row(place)));
        let (rows, next_cursor) = take_page::<usize, _>(rows, limit);
        let (standings, calibration, extras): (Vec<_>, Vec<_>, Vec<_>) = rows.into_iter().collect();
        let mut performances = self.contestants.iter().flat_map(|it| &it.performances);
        if performances.any(|it| it.conduct.cut_short > 0) {
            notes.caveat(CUT_SHORT, None);
        }
        let (verdict, more_to_settle, summary) = self.judge(&contest, &places);
        let winner = places.first().filter(|_| verdict == Verdict::Winner);
        let board = Board {
            verdict,
            summary,
            winner: winner.map(|place| self.contestants[place.contestant].name.clone()),
            samples: contest.market.len(),
            more_to_settle,
            comparisons: contest.comparisons(),
            earlier_attempts: self.earlier_attempts,
            buy_and_hold_pct: percent(mean(&contest.market)),
            standings,
            calibration: calibration.into_iter().flatten().collect(),
        };
        Page { board, extras: extras.into_iter().flatten().collect(), next_cursor }
    }

    fn contest(&self) -> Contest {
        let series = |it: &Contestant| Series {
            returns: it.column(|period| period.gain),
            net_exposures: it.column(|period| period.net_exposure),
            costs: it.column(|period| period.costs),
        };
        let looks = if self.is_open_ended { self.buy_and_hold.len().max(1) as u64 } else { 1 };
        Contest {
            contestants: self.contestants.iter().map(series).collect(),
            market: self.buy_and_hold.iter().map(|it| it.to_f64()).collect(),
            overlap: self.overlap,
            attempts: (1 + self.earlier_attempts) * looks,
        }
    }

    fn standing(&self, contest: &Contest, place: Place, places: &[Place]) -> Standing {
        let Place { contestant: own, rank, worst_rank, edge } = place;
        let (contestant, leader) = (&self.contestants[own], places[0].contestant);
        let mut conduct = Conduct::default();
        contestant.performances.iter().for_each(|it| conduct += it.conduct);
        let deepest = contestant.performances.iter().map(|it| it.max_drawdown).max();
        Standing {
            rank,
            entrant: contestant.name.clone(),
            return_pct: percent(mean(&contest.contestants[own].returns)),
            edge,
            tied: worst_rank > rank,
            worst_rank,
            vs_cash: contest.versus_cash(own).into(),
            vs_hold: contest.versus_hold(own).into(),
            vs_random: contest.versus_random(own).into(),
            vs_leader: (own != leader).then(|| contest.versus(own, leader).into()),
            kind: contestant.kind.chars().take(60).collect(),
            max_drawdown_pct: percent(deepest.unwrap_or_default().to_f64()),
            exposure_pct: rounded(100.0 * mean(&contestant.column(|it| it.exposure)), 1),
            turnover: rounded(mean(&contestant.column(|it| it.turnover)), 2),
            conduct,
        }
    }

    fn judge(&self, contest: &Contest, places: &[Place]) -> (Verdict, Option<u64>, String) {
        let (count, fewest, samples) =
            (contest.market.len(), contest.fewest_samples(), self.samples);
        if let Some((name, left)) = self.waits_for {
            let summary = format!("No verdict yet: {name} has {left} of its {samples} to play.");
            return (Verdict::Unfinished, None, summary);
        }
        let Some(&leader) = places.first() else {
            return (Verdict::TooEarly, None, "Nobody has traded yet.".into());
        };
        let name = self.contestants[leader.contestant].name;
        let (others, more) = (places.len() - 1, contest.samples_to_settle(leader));
        let (verdict, finding) = match leader.worst_rank - 1 {
            _ if count < fewest => (
                Verdict::TooEarly,
                format!("Too early: luck cannot be ruled out in under {fewest} {samples}."),
            ),
            0 if leader.wins() => {
                let rivals = if others > 0 { "every rival, " } else { "" };
                let summary = format!(
                    "{name} beats {rivals}cash and its random traders by more than luck explains."
                );
                return (Verdict::Winner, None, summary);
            }
            0 => {
                let lead = if others > 0 { "beats every rival, but " } else { "" };
                (
                    Verdict::NoEdge,
                    format!("{name} {lead}shows no edge over cash and its random traders."),
                )
            }
            ties => (
                Verdict::Tie,
                format!(
                    "No winner: luck could explain the lead of {name} over {ties} of {others} others."
                ),
            ),
        };
        let outlook = match more {
            Some(more) => {
                format!("If the lead is real, about {more} more {samples} would show it.")
            }
            None if verdict == Verdict::TooEarly => return (verdict, None, finding),
            None => format!("More {samples} like these would not change that."),
        };
        (verdict, more, format!("{finding} {outlook}"))
    }
}
