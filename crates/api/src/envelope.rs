//! The envelope in which every reply and refusal leaves.

use paperfloor_core::{Fault, Kind, Symbol, Time};
use paperfloor_floor::Stamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{
    Map, Value,
    value::{RawValue, to_raw_value},
};

use crate::{Spec, registry::family_of};

const SCHEMA_VERSION: &str = "1.0.0";
/// So many keep a default reply under 8 KB.
const MOST_SYMBOLS_A_NOTE: usize = 25;

/// Where a reply's facts came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    /// A venue, `file`, `synthetic` or `agent`.
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

impl Provenance {
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), detail: None }
    }
}

/// A record that backs the reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    pub kind: String,
    pub reference: String,
}

/// Something that limits how far the reply can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Quality {
    pub code: String,
    pub message: String,
    /// All that it applies to, if they are 25 or fewer. With none, it may apply to any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub symbols: Vec<Symbol>,
}

/// The fixed words of a [`Quality`] note.
#[derive(Clone, Copy)]
pub struct Caveat {
    pub code: &'static str,
    pub message: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Page {
    /// Send it as `cursor`, with the same arguments, for the rest.
    pub next_cursor: String,
}

/// An exported file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub path: String,
    pub rows: u64,
    /// BLAKE3 of the file's bytes.
    pub hash: String,
}

/// What a reply says about its data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Notes {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub provenance: Vec<Provenance>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub quality: Vec<Quality>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub license: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restrictions: Vec<String>,
}

impl Notes {
    pub fn source(&mut self, provenance: Provenance) {
        if !self.provenance.contains(&provenance) {
            self.provenance.push(provenance);
        }
    }

    /// Says a caveat once, with all the symbols that it applies to or with none.
    pub fn caveat(&mut self, Caveat { code, message }: Caveat, symbol: Option<&Symbol>) {
        let Some(Quality { symbols, .. }) = self.quality.iter_mut().find(|it| it.code == code)
        else {
            let symbols = Vec::from_iter(symbol.cloned());
            return self.quality.push(Quality {
                code: code.into(),
                message: message.into(),
                symbols,
            });
        };
        match symbol {
            Some(symbol) if symbols.is_empty() || symbols.contains(symbol) => {}
            Some(symbol) if symbols.len() < MOST_SYMBOLS_A_NOTE => symbols.push(symbol.clone()),
            // A list that was cut short would seem to clear the rest.
            _ => symbols.clear(),
        }
    }
}

/// A command's payload, and all that goes around it. A time that is left out is the one above it,
/// and `as_of` is the clock.
#[derive(Serialize, Deserialize)]
pub struct Reply<T> {
    pub data: T,
    pub as_of: Option<Time>,
    pub effective_as_of: Option<Time>,
    pub known_at: Option<Time>,
    pub observed_at: Option<Time>,
    pub notes: Notes,
    pub page: Option<Page>,
    pub manifest: Option<Manifest>,
    /// Keeps a read's whole reply in the journal, where it could not be computed again.
    pub keep: bool,
}

impl<T> Reply<T> {
    pub fn new(data: T) -> Self {
        Self {
            data,
            as_of: None,
            effective_as_of: None,
            known_at: None,
            observed_at: None,
            notes: Notes::default(),
            page: None,
            manifest: None,
            keep: false,
        }
    }

    pub fn noted(self, notes: Notes) -> Self {
        Self { notes, ..self }
    }

    pub fn paged(self, next_cursor: Option<String>) -> Self {
        Self { page: next_cursor.map(|next_cursor| Page { next_cursor }), ..self }
    }
}

/// A reply whose payload is JSON already, so that what follows is compiled once for all commands.
pub(crate) type Written = Reply<Box<RawValue>>;

impl<T: Serialize> Reply<T> {
    pub(crate) fn written(self) -> Written {
        Reply {
            data: to_raw_value(&self.data).expect("payloads are plain data"),
            as_of: self.as_of,
            effective_as_of: self.effective_as_of,
            known_at: self.known_at,
            observed_at: self.observed_at,
            notes: self.notes,
            page: self.page,
            manifest: self.manifest,
            keep: self.keep,
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct ErrorBody {
    code: &'static str,
    kind: Kind,
    field_path: Option<String>,
    retryable: bool,
    message: &'static str,
    hint: &'static str,
    details: Map<String, Value>,
}

/// Always false: Paperfloor has no code that could do any of these.
#[derive(Default, Serialize, JsonSchema)]
struct Safety {
    real_orders: bool,
    signed_requests: bool,
    reads_api_keys: bool,
}

/// The ids and times are null where a call reached no journal. The times are also null on a context
/// floor that has had no context yet.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Envelope<T> {
    schema: String,
    schema_name: String,
    schema_version: &'static str,
    ok: bool,
    request_id: Option<String>,
    audit_id: Option<String>,
    as_of: Option<Time>,
    effective_as_of: Option<Time>,
    observed_at: Option<Time>,
    known_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ErrorBody>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page: Option<Page>,
    #[serde(skip_serializing_if = "Option::is_none")]
    manifest: Option<Manifest>,
    #[serde(flatten)]
    notes: Notes,
    safety: Safety,
}

/// `None` for the clock of a context floor that has had no context yet.
pub(crate) fn dated(time: Time) -> Option<Time> {
    (time != Time::default()).then_some(time)
}

impl<T> Envelope<T> {
    fn empty(command: Option<&str>, stamp: Option<&Stamp>) -> Self {
        let command = command.unwrap_or("error");
        let now = stamp.and_then(|stamp| dated(stamp.now));
        Self {
            schema: format!("paperfloor.{}.v1", command.replace(' ', "_")),
            schema_name: format!("{}.payload", family_of(command)),
            schema_version: SCHEMA_VERSION,
            ok: false,
            request_id: stamp.map(|stamp| stamp.request_id.clone()),
            audit_id: stamp.map(|stamp| stamp.audit_id.clone()),
            as_of: now,
            effective_as_of: now,
            observed_at: now,
            known_at: now,
            data: None,
            error: None,
            page: None,
            manifest: None,
            notes: Notes::default(),
            safety: Safety::default(),
        }
    }

    pub fn outside_the_registry(command: &str, data: T, notes: Notes) -> Self {
        Self { ok: true, data: Some(data), notes, ..Self::empty(Some(command), None) }
    }

    pub fn without_ids(self) -> Self {
        Self { request_id: None, audit_id: None, ..self }
    }

    pub fn of_reply(spec: Option<&Spec>, stamp: &Stamp, reply: Reply<T>) -> Self {
        let as_of = reply.as_of.or(dated(stamp.now));
        let effective_as_of = as_of.and(reply.effective_as_of).or(as_of);
        let known_at = reply.known_at.or(effective_as_of).min(as_of);
        Self {
            ok: true,
            as_of,
            effective_as_of,
            observed_at: reply.observed_at.or(known_at),
            known_at,
            data: Some(reply.data),
            page: reply.page,
            manifest: reply.manifest,
            notes: reply.notes,
            ..Self::empty(spec.map(|spec| spec.name), Some(stamp))
        }
    }
}

impl Envelope<()> {
    pub fn of_refusal(spec: Option<&Spec>, stamp: Option<&Stamp>, fault: &Fault) -> Self {
        let (code, problem) = (fault.code(), fault.problem());
        let error = ErrorBody {
            code: code.name,
            kind: code.kind,
            field_path: fault.field_path().map(String::from),
            retryable: code.retryable,
            message: problem.message,
            hint: problem.hint,
            details: fault.details().clone(),
        };
        Self { error: Some(error), ..Self::empty(spec.map(|spec| spec.name), stamp) }
    }
}

impl<T: Serialize> Envelope<T> {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("payloads are plain data")
    }
}
