//! SEC filings, and the figures in them.

use std::collections::{BTreeMap, BTreeSet};

use paperfloor_core::{Fault, Interval, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Cited, Cursor, Day, Decimal, Fact, Facts, Family, Span, Subject, entity::Cik, facts::Versions,
    macros::Change,
};

const LIST: &str = "list";
const FIGURES: &str = "figure/";

/// A fact is about its filing date, and its item is the accession number.
pub(crate) fn list_topic(cik: Cik) -> String {
    Family::Filing.topic(&cik.to_string(), LIST)
}

/// A fact is about the end of its period, and its item is the rest of what tells figures apart.
pub(crate) fn figure_topic(cik: Cik, concept: &str) -> String {
    Family::Filing.topic(&cik.to_string(), FIGURES) + &concept.trim().to_lowercase()
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Filing {
    pub accession: String,
    pub form: String,
    pub filed: Day,
    /// The end of the period that it reports on.
    pub report_date: Option<Day>,
    pub accepted_at: Option<Time>,
    pub known_at: Time,
    pub document: Option<String>,
}

/// A figure as one filing gave it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Reported {
    pub concept: String,
    pub taxonomy: String,
    pub unit: String,
    /// Null for a figure at one instant, such as a balance.
    pub start: Option<Day>,
    pub end: Day,
    pub value: Decimal,
    pub accession: String,
    pub form: String,
    pub filed: Day,
}

#[derive(Serialize, JsonSchema)]
pub struct Figure {
    /// As the first filing with this value gave it.
    #[serde(flatten)]
    pub reported: Reported,
    pub known_at: Time,
    /// The value that this one replaced.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restated_from: Option<Decimal>,
}

/// Which of a concept's periods a rule reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Period {
    Quarter,
    Year,
}

impl Period {
    fn holds(self, figure: &Reported) -> bool {
        let Some(start) = figure.start else {
            let annual = ["10-K", "20-F", "40-F"].iter().any(|it| figure.form.starts_with(it));
            return self == Self::Quarter || annual;
        };
        let length = figure.end.midnight().millis() - start.midnight().millis();
        // A fiscal quarter has 12 to 17 weeks.
        let days = if self == Self::Quarter { 80..=120 } else { 350..=380 };
        days.contains(&(length / Interval::DAY.millis()))
    }
}

fn figure<'a>(versions: &Versions<'a>) -> Result<Cited<'a, Figure>, Fault> {
    let mut newest: Option<Cited<Figure>> = None;
    for fact in versions.all() {
        let reported: Reported = fact.read()?;
        let restated_from = newest.as_ref().map(|it| it.record.reported.value);
        if restated_from != Some(reported.value) {
            newest = Some(fact.cite(Figure { reported, known_at: fact.known_at, restated_from }));
        }
    }
    Ok(newest.expect("a version is known"))
}

/// Splits `us-gaap:Assets`, whose taxonomy may be left out.
fn named(concept: &str) -> (String, &str) {
    match concept.split_once(':') {
        Some((taxonomy, name)) => (format!("{} ", taxonomy.trim().to_lowercase()), name),
        None => (String::new(), concept),
    }
}

impl Facts {
    /// With `form`, only that form and its amendments.
    pub fn filings<'a>(
        &'a self,
        cik: Cik,
        form: Option<&str>,
        span: &Span,
    ) -> impl Iterator<Item = Result<Cited<'a, Filing>, Fault>> + use<'a> {
        // Most filings are of other forms, and are passed over without being decoded.
        let field = |form: String| format!("\"form\":{}", serde_json::Value::from(form));
        let form = form.map(|form| form.trim().to_uppercase());
        let fields = form.map(|form| [field(format!("{form}/A")), field(form)]);
        let wanted = move |fact: &Fact| {
            let text = str::from_utf8(fact.value).unwrap_or_default();
            fields.as_ref().is_none_or(|fields| fields.iter().any(|field| text.contains(field)))
        };
        let facts = self.walk(&list_topic(cik), span).map(|versions| versions.current());
        facts.filter(wanted).map(|it| Ok(it.cite(Filing { known_at: it.known_at, ..it.read()? })))
    }

    pub fn figures<'a>(
        &'a self,
        cik: Cik,
        concept: &str,
        span: &Span,
    ) -> impl Iterator<Item = Result<Cited<'a, Figure>, Fault>> + use<'a> {
        let (taxonomy, name) = named(concept);
        let keys = self.walk(&figure_topic(cik, name), span);
        keys.filter(move |it| it.latest().item.starts_with(&taxonomy)).map(|it| figure(&it))
    }

    /// The newest figure of each concept, by the concept's name.
    pub fn newest_figures(&self, cik: Cik, span: &Span) -> Result<Vec<Cited<'_, Figure>>, Fault> {
        let newest_first = Span { about: span.about.clone(), ..Span::NEWEST_FIRST };
        let newest = self.concepts(cik).into_iter().filter_map(|concept| {
            let found = self.figures(cik, concept, &newest_first).next()?;
            let cursor = Cursor { about: Time::default(), item: concept.into() };
            Some(found.map(|found| Cited { cursor, ..found }))
        });
        Ok(span.over(newest.collect::<Result<_, _>>()?))
    }

    pub fn reports(&self, cik: Cik, concept: &str) -> bool {
        self.figures(cik, concept, &Span::ALL).next().is_some()
    }

    /// In lower case.
    pub fn concepts(&self, cik: Cik) -> Vec<&str> {
        let prefix = figure_topic(cik, "");
        self.topics(&prefix).into_keys().filter_map(|topic| topic.strip_prefix(&prefix)).collect()
    }

    /// Every change to a concept, in the order in which they became known, and in the unit in
    /// which it was first reported.
    pub fn figure_changes(
        &self,
        cik: Cik,
        concept: &str,
        period: Period,
    ) -> Result<Vec<Change<'_>>, Fault> {
        let (taxonomy, name) = named(concept);
        let facts = self.walk(&figure_topic(cik, name), &Span::ALL).flat_map(|it| it.all());
        let mut facts: Vec<_> = facts.filter(|it| it.item.starts_with(&taxonomy)).collect();
        facts.sort_by_key(|fact| fact.known_at);
        let (mut changes, mut unit) = (Vec::new(), None);
        for fact in facts {
            let figure: Reported = fact.read()?;
            if period.holds(&figure) && *unit.get_or_insert(figure.unit.clone()) == figure.unit {
                changes.push((fact, Some(figure.value)));
            }
        }
        Ok(changes)
    }
}

/// Company facts give only a filing's date, and submissions its time. Whichever is imported first,
/// a figure comes to be known when its filing was.
pub(crate) fn date_by_acceptance<'a>(
    stored: &'a Facts,
    fresh: &mut BTreeMap<&'a str, Vec<Fact<'a>>>,
) -> Result<(), Fault> {
    #[derive(Deserialize)]
    struct From {
        accession: String,
    }

    let subjects = fresh.keys().filter_map(|topic| Subject::of_topic(topic));
    for company in BTreeSet::from_iter(subjects.filter(|it| it.family == Family::Filing)) {
        let (list, figures) = (company.prefix() + LIST, company.prefix() + FIGURES);
        let all = |topic: &str| stored.walk(topic, &Span::ALL).flat_map(|it| it.all());
        let filings = all(&list).chain(fresh.get(&*list).into_iter().flatten().copied());
        let mut known = BTreeMap::new();
        filings.for_each(|filing| _ = known.entry(filing.item).or_insert(filing.known_at));
        if known.is_empty() {
            continue;
        }
        let earlier = |fact: Fact<'a>| -> Result<Option<Fact<'a>>, Fault> {
            let known_at = known.get(&*fact.read::<From>()?.accession).copied();
            // Versions of one day are milliseconds apart, and stay so.
            let apart = |time: Time| {
                Time::from_millis(
                    time.floor(Interval::SECOND).millis() + fact.known_at.millis() % 1000,
                )
            };
            let known_at =
                known_at.map(|time| apart(time).max(time)).filter(|&time| time < fact.known_at);
            Ok(known_at.map(|known_at| Fact { known_at, ..fact }))
        };
        if fresh.contains_key(&*list) {
            stored.topics(&figures).into_keys().for_each(|it| _ = fresh.entry(it).or_default());
        }
        for (topic, facts) in fresh.iter_mut().filter(|(topic, _)| topic.starts_with(&figures)) {
            let dated = all(topic).chain(facts.iter().copied()).map(earlier);
            let dated: Vec<_> = dated.filter_map(Result::transpose).collect::<Result<_, _>>()?;
            facts.extend(dated);
        }
    }
    Ok(())
}
