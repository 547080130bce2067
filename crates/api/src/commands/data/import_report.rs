//! What an import tells its user.

use paperfloor_core::{Interval, Market, Symbol, Time};
use paperfloor_data::{Counts, FILE_SOURCE, Gap, Import, ImportedSeries, Merged, SeriesKind};
use schemars::JsonSchema;
use serde::Serialize;

use super::Coverage;
use crate::{Caveat, Notes, Reply, commands::reference::FactsStored};

/// So many keep the reply under 8 KB.
const SERIES_LISTED: usize = 30;
const IGNORED_LISTED: usize = 10;
const SAMPLE_ROWS: usize = 3;

const GAPS: Caveat =
    Caveat { code: "gaps", message: "Rows are missing between others. Nothing fills in a gap." };
const DUPLICATES: Caveat = Caveat {
    code: "duplicate_rows",
    message: "Some times appear twice in a file. The row with more volume, or else the first, is kept.",
};
const ROUNDED: Caveat = Caveat {
    code: "rounded_prices",
    message: "Some prices or rates are rounded to 8 decimal places.",
};
const RESTAMPED: Caveat = Caveat {
    code: "restamped_bars",
    message: "Some bars are stamped inside their span, and are moved to its open.",
};
const EMPTY_VOLUMES: Caveat = Caveat {
    code: "empty_volumes",
    message: "Some bars have an empty volume, which is read as zero, so no order fills in them.",
};

/// For a folder the figures are totals, and a name that its series do not share is null.
#[derive(Serialize, JsonSchema)]
pub struct Imported {
    symbol: Option<Symbol>,
    market: Option<Market>,
    kind: Option<SeriesKind>,
    interval: Option<Interval>,
    /// The rows read, less duplicates.
    rows: u64,
    /// The earliest row's time; a bar's time is its open.
    first: Time,
    last: Time,
    dry_run: bool,
    files: usize,
    #[serde(flatten)]
    merged: Merged,
    gaps: u64,
    /// The rows that the gaps lack.
    missing: u64,
    #[serde(flatten)]
    counts: Counts,
    /// What was decided that the files do not state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<&'static str>,
    /// Up to ten files whose names are not those of data files.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ignored: Vec<String>,
    /// Of a lone series.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    longest_gaps: Vec<Gap>,
    /// In a dry run of a lone series: the column of its first file that each value comes from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    read_from: Vec<String>,
    /// The heads of `sample`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    columns: Vec<String>,
    /// In a dry run of a lone series: its first rows, as they would be stored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sample: Vec<Vec<String>>,
    series_count: usize,
    /// The first 30, where there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    series: Vec<Coverage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<FactsStored>,
}

impl Imported {
    pub(super) fn reply(
        import: &Import,
        merges: impl Iterator<Item = Merged>,
        dry_run: bool,
    ) -> Reply<Self> {
        let mut series: Vec<_> = import.series.iter().map(coverage).collect();
        let mut all = Self {
            symbol: shared(series.iter().map(|one| one.symbol.clone())),
            market: shared(series.iter().map(|one| one.market)),
            kind: shared(series.iter().map(|one| one.kind)),
            interval: shared(series.iter().map(|one| one.interval)).flatten(),
            rows: series.iter().map(|one| one.rows).sum(),
            first: series.iter().map(|one| one.first).min().unwrap_or_default(),
            last: series.iter().map(|one| one.last).max().unwrap_or_default(),
            dry_run,
            files: import.series.iter().map(|one| one.files.len()).sum(),
            merged: merges.fold(Merged::default(), |sum, one| Merged {
                added: sum.added + one.added,
                unchanged: sum.unchanged + one.unchanged,
                replaced: sum.replaced + one.replaced,
            }),
            gaps: 0,
            missing: 0,
            counts: Counts::default(),
            notes: Vec::new(),
            ignored: import.ignored.iter().take(IGNORED_LISTED).cloned().collect(),
            longest_gaps: Vec::new(),
            read_from: Vec::new(),
            columns: Vec::new(),
            sample: Vec::new(),
            series_count: series.len(),
            series: Vec::new(),
            facts: None,
        };
        let mut notes = Notes::default();
        if !import.series.is_empty() {
            notes.prices_from(FILE_SOURCE);
        }
        for one in &import.series {
            all.add(one).for_each(|caveat| notes.caveat(caveat, Some(&one.key.symbol)));
        }
        match &import.series[..] {
            [only] if dry_run => {
                let table = only.rows.view().table();
                all.read_from.clone_from(&only.files[0].columns);
                (all.columns, all.sample) = (table.names(), table.head(SAMPLE_ROWS));
            }
            [_] => {}
            _ => {
                series.truncate(SERIES_LISTED);
                (all.series, all.longest_gaps) = (series, Vec::new());
            }
        }
        Reply::new(all).noted(notes)
    }

    /// Where there are only facts, the totals are theirs, and the times those of becoming known.
    pub(super) fn add_facts(&mut self, facts: FactsStored) {
        if self.series_count == 0 {
            (self.rows, self.files) = (facts.rows, facts.files);
            (self.first, self.last) = (facts.first_known_at, facts.last_known_at);
            self.merged.added = facts.stocked.added;
            self.merged.unchanged = facts.stocked.unchanged;
        }
        self.facts = Some(facts);
    }

    /// Counts a series in, and returns what must be said of it.
    fn add(&mut self, series: &ImportedSeries) -> impl Iterator<Item = Caveat> {
        let mut counts = Counts::default();
        for file in &series.files {
            counts += file.counts;
            self.notes.extend(&file.notes);
        }
        self.notes.sort_unstable();
        self.notes.dedup();
        let gaps = series.rows.view().gaps(series.key.interval);
        self.counts += counts;
        self.gaps += gaps.count;
        self.missing += gaps.missing;
        self.longest_gaps = gaps.longest;
        let found = [
            (GAPS, gaps.count),
            (DUPLICATES, counts.duplicates),
            (ROUNDED, counts.rounded_prices),
            (RESTAMPED, counts.restamped),
            (EMPTY_VOLUMES, counts.empty_volumes),
        ];
        found.into_iter().filter_map(|(caveat, count)| (count > 0).then_some(caveat))
    }
}

fn coverage(series: &ImportedSeries) -> Coverage {
    let rows = series.rows.view();
    Coverage::new(&series.key, rows.len() as u64, rows.first_and_last())
}

fn shared<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    let first = values.next()?;
    values.all(|value| value == first).then_some(first)
}
