//! What the facts are about.

use paperfloor_core::{Code, Fault, Problem, Time};
use paperfloor_facts::{Family, Subject};
use paperfloor_floor::HomeEvent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reading::Reading;
use crate::{
    Command, Context, Done, Reply, Risk, Scope, SeatKind,
    paging::{MOST_ROWS, take_page},
    seats,
};

const NOT_STORED: Problem =
    Code::NOT_FOUND.problem("No fact about this subject is stored.", "See `facts list`.");

/// List the series, companies, securities, funds and underlyings of which something was known.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FactsList {
    /// Only this family.
    family: Option<Family>,
    /// Only what was known by this time. Default: the floor's clock, or now.
    as_of: Option<Time>,
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Subjects {
    subjects: Vec<Known>,
}

#[derive(Serialize, JsonSchema)]
struct Known {
    #[serde(flatten)]
    subject: Subject,
    first_known_at: Time,
}

query!(FactsList -> Subjects, "facts list", r#"{"family": "macro"}"#, &[]);

impl FactsList {
    fn asks(&self) -> (Option<Time>, String) {
        (self.as_of, self.family.map_or("", Family::prefix).into())
    }

    fn read(&self, reading: &Reading) -> Result<Reply<Subjects>, Fault> {
        let rows = reading.facts.subjects(&self.asks().1).into_iter();
        let rows = rows
            .map(|(subject, first_known_at)| (subject.prefix(), Known { subject, first_known_at }));
        let rows = rows.filter(|(cursor, _)| Some(cursor) > self.cursor.as_ref());
        let (subjects, next) = take_page(rows, self.limit);
        Ok(Reply::new(Subjects { subjects }).paged(next))
    }
}

/// Undo a wrong import by removing every fact about one subject. Replay floors and backtests that
/// pinned them keep them.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FactsRemove {
    family: Family,
    /// As `facts list` names it.
    subject: String,
}

impl Command for FactsRemove {
    const NAME: &str = "facts remove";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"family": "macro", "subject": "GDP"}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND];
    const SLOW: bool = true;
    type Output = Subject;

    fn run(self, context: &Context) -> Result<Done<Subject>, Fault> {
        let (subject, mut touched) = (self.family.subject(&self.subject), Vec::new());
        let done = context.on_home(|turn| {
            let before = turn.state().facts.clone();
            let after = before.without(context.home.store(), &subject)?;
            if after == before {
                return Err(NOT_STORED.at("subject"));
            }
            touched.extend(before.hashes());
            turn.emit(HomeEvent::FactsStored(after));
            touched.extend(context.home.derive_dividends(turn)?);
            Ok(Reply::new(subject))
        });
        context.settle_facts(touched);
        done
    }
}
