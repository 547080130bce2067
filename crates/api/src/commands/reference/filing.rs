//! SEC filings and their figures.

use paperfloor_core::{Code, Fault, Problem, Time, nearest};
use paperfloor_facts::{
    Family,
    entity::Cik,
    filing::{Figure, Filing},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{pages::Paging, reading::Reading};
use crate::{Covered, Reply};

const PROVIDERS: &[Covered] = &[Covered::fetched("sec", "EDGAR's submissions and company facts")];

const NO_CONCEPT: Problem = Code::NOT_FOUND.problem(
    "The company had reported no figure under this concept by `as_of`.",
    "Try `nearest`, or leave `concept` out to see them all.",
);

/// List a company's filings that were public at `as_of`, by default the newest.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FilingList {
    /// A CIK or a ticker.
    entity: String,
    /// Only this form and its amendments, such as 10-K.
    form: Option<String>,
    /// The first filing date. With it, pages run forward; without it, back.
    from: Option<Time>,
    /// Exclusive.
    to: Option<Time>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Filings {
    cik: Cik,
    /// By filing date, oldest first.
    filings: Vec<Filing>,
}

query!(FilingList -> Filings, "filing list", r#"{"entity": "TSLA", "form": "10-K"}"#, PROVIDERS);

fn filer(reading: &Reading, entity: &str) -> Result<Cik, Fault> {
    let cik = reading.cik(entity)?;
    reading.expect(&Family::Filing.subject(&cik.to_string()), "entity").map(|()| cik)
}

impl FilingList {
    fn asks(&self) -> (Option<Time>, String) {
        (self.paging.as_of, Family::Filing.prefix().into())
    }

    fn read(&self, reading: &Reading) -> Result<Reply<Filings>, Fault> {
        let (cik, span) = (filer(reading, &self.entity)?, self.paging.between(self.from, self.to)?);
        let rows = reading.facts.filings(cik, self.form.as_deref(), &span);
        self.paging.page(reading, (rows, &span), |filings| Filings { cik, filings })
    }
}

/// Read a company's reported figures as they stood at `as_of`. A restated figure keeps its old
/// value until the restatement was accepted.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FilingFacts {
    /// A CIK or a ticker.
    entity: String,
    /// Such as Assets or us-gaap:Assets. Without it, the newest figure of every concept.
    concept: Option<String>,
    /// The earliest end of a period. With it, pages run forward; without it, back.
    from: Option<Time>,
    /// Exclusive.
    to: Option<Time>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Figures {
    cik: Cik,
    /// By the end of their period, oldest first.
    facts: Vec<Figure>,
}

query!(FilingFacts -> Figures, "filing facts", r#"{"entity": "TSLA", "concept": "Assets"}"#, PROVIDERS);

impl FilingFacts {
    fn asks(&self) -> (Option<Time>, String) {
        (self.paging.as_of, Family::Filing.prefix().into())
    }

    fn read(&self, reading: &Reading) -> Result<Reply<Figures>, Fault> {
        let (cik, mut span) =
            (filer(reading, &self.entity)?, self.paging.between(self.from, self.to)?);
        let payload = |facts| Figures { cik, facts };
        let Some(concept) = &self.concept else {
            span.forward = true;
            let rows = reading.facts.newest_figures(cik, &span)?.into_iter().map(Ok);
            return self.paging.page(reading, (rows, &span), payload);
        };
        if !reading.facts.reports(cik, concept) {
            if reading.with_hindsight()?.is_some_and(|all| !all.reports(cik, concept)) {
                let meant = nearest(concept, reading.facts.concepts(cik));
                return Err(NO_CONCEPT.at("concept").with("nearest", meant));
            }
            reading.caveat(super::reading::NOTHING_KNOWN);
        }
        self.paging.page(reading, (reading.facts.figures(cik, concept, &span), &span), payload)
    }
}
