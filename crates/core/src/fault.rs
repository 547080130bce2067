//! Coded errors. Every message and hint is a constant, declared beside the code that raises it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The broad class of an error, which sets the exit status and the HTTP status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The call could not be understood.
    Usage,
    /// The call was understood, and a rule refuses it.
    Refusal,
    Authentication,
    Permission,
    NotFound,
    Conflict,
    /// The input is past a stated limit.
    Limit,
    /// Something that the call needs is not there now.
    Unavailable,
    /// The fault lies with Paperfloor or its storage.
    Failure,
}

/// What callers branch on. Several problems may share one code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Code {
    pub name: &'static str,
    pub kind: Kind,
    /// Whether the very same call may succeed later.
    pub retryable: bool,
}

impl Code {
    /// An argument that is missing, unknown or not of its type.
    pub const USAGE: Self = Self::new("invalid_argument", Kind::Usage);
    /// A well-formed argument, or a file, whose content is refused.
    pub const INVALID_ARGUMENT: Self = Self::new("invalid_argument", Kind::Refusal);
    pub const UNKNOWN_COMMAND: Self = Self::new("unknown_command", Kind::Usage);
    pub const UNAUTHORIZED: Self = Self::new("unauthorized", Kind::Authentication);
    pub const FORBIDDEN: Self = Self::new("forbidden", Kind::Permission);
    pub const NOT_FOUND: Self = Self::new("not_found", Kind::NotFound);
    pub const ALREADY_EXISTS: Self = Self::new("already_exists", Kind::Conflict);
    pub const AGENT_SIZING_REQUIRED: Self = Self::new("agent_sizing_required", Kind::Refusal);
    pub const AGENT_EXIT_PLAN_REQUIRED: Self = Self::new("agent_exit_plan_required", Kind::Refusal);
    pub const LAW_VIOLATION: Self = Self::new("law_violation", Kind::Refusal);
    pub const INSUFFICIENT_MARGIN: Self = Self::new("insufficient_margin", Kind::Refusal);
    pub const POSITION_ALREADY_OPEN: Self = Self::new("position_already_open", Kind::Conflict);
    pub const TRADER_PAUSED: Self = Self::new("trader_paused", Kind::Refusal);
    pub const MARKET_DATA_STALE: Self =
        Self::new("market_data_stale", Kind::Unavailable).retryable();
    pub const REQUEST_ID_CONFLICT: Self = Self::new("request_id_conflict", Kind::Conflict);
    pub const LIMIT_EXCEEDED: Self = Self::new("limit_exceeded", Kind::Limit);
    pub const JOURNAL_CORRUPT: Self = Self::new("journal_corrupt", Kind::Failure);
    pub const STORAGE_FAILED: Self = Self::new("storage_failed", Kind::Failure).retryable();

    pub const fn new(name: &'static str, kind: Kind) -> Self {
        Self { name, kind, retryable: false }
    }

    pub const fn retryable(self) -> Self {
        Self { retryable: true, ..self }
    }

    pub const fn problem(self, message: &'static str, hint: &'static str) -> Problem {
        Problem { code: self, message, hint }
    }
}

/// One entry of the fixed catalog: what went wrong, and the way out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Problem {
    pub code: Code,
    pub message: &'static str,
    pub hint: &'static str,
}

impl Problem {
    #[cold]
    pub fn at(self, field_path: impl Into<String>) -> Fault {
        Fault::from(self).at(field_path)
    }

    #[cold]
    pub fn with(self, name: &str, value: impl Serialize) -> Fault {
        Fault::from(self).with(name, value)
    }
}

/// One occurrence of a problem. It is journaled and shown, so it never holds a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<Occurrence>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Occurrence {
    problem: Problem,
    field_path: Option<String>,
    details: Map<String, Value>,
}

impl Fault {
    /// Names the argument at fault, such as `law.max_leverage`.
    #[cold]
    pub fn at(mut self, field_path: impl Into<String>) -> Self {
        self.0.field_path = Some(field_path.into());
        self
    }

    /// Moves the field path under the argument that holds it.
    pub fn within(self, parent: &str) -> Self {
        let path = self.field_path().map_or(parent.into(), |field| format!("{parent}.{field}"));
        self.at(path)
    }

    /// Adds something that the caller needs in order to succeed next time.
    #[cold]
    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.0.details.insert(name.into(), serde_json::to_value(value).unwrap_or_default());
        self
    }

    pub fn problem(&self) -> Problem {
        self.0.problem
    }

    pub fn code(&self) -> Code {
        self.0.problem.code
    }

    pub fn field_path(&self) -> Option<&str> {
        self.0.field_path.as_deref()
    }

    pub fn details(&self) -> &Map<String, Value> {
        &self.0.details
    }
}

impl From<Problem> for Fault {
    #[cold]
    fn from(problem: Problem) -> Self {
        Self(Box::new(Occurrence { problem, field_path: None, details: Map::new() }))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.code().name, self.problem().message)?;
        if let Some(field) = self.field_path() {
            write!(out, " ({field})")?;
        }
        self.details().iter().try_for_each(|(name, value)| write!(out, " {name}={value}"))
    }
}

impl std::error::Error for Fault {}

/// The known name that a mistyped one most likely meant.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.chars().take(64).flat_map(char::to_lowercase).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&typed, &name.to_lowercase());
    known.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
}
