//! Agents' documents among a call's arguments.
//!
//! A document may hold a secret, so it is lifted out before the arguments are decoded or recorded.
//! They hold its hash, and the document itself is kept only once it has passed its checks.

use std::{
    borrow::Cow,
    fs::File,
    io::{BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use paperfloor_core::{Code, Fault, Kind, Problem};
use paperfloor_data::ContentHash;
use paperfloor_thesis::{Checked, Document, read};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Context, MAX_REQUEST_BYTES, context::TOO_LARGE};

pub(crate) const NOT_A_DOCUMENT: Problem = Code::new("document_unreadable", Kind::Refusal).problem(
    "A document's file is missing, or is not one JSON object of at most 4 MiB.",
    "Check the path. `document check` says what is wrong with a file's content.",
);

pub(crate) fn parse_document(bytes: impl Read) -> serde_json::Result<Value> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let text =
        decoder.utf8_passthru(true).strip_bom(true).build(bytes.take(MAX_REQUEST_BYTES as u64));
    serde_json::from_reader(BufReader::new(text)).map(Value::Object)
}

pub(crate) fn read_document(path: &Path) -> Result<Value, Fault> {
    let unreadable = || NOT_A_DOCUMENT.with("path", path.to_string_lossy());
    // Opening a pipe could wait for ever.
    let file = path.is_file().then(|| File::open(path).ok()).flatten().ok_or_else(unreadable)?;
    // The parser's own message could quote a secret.
    parse_document(file).map_err(|error| unreadable().with("line", error.line()))
}

/// An argument that is named in its command's `DOCUMENTS`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Submitted(pub ContentHash);

impl JsonSchema for Submitted {
    fn schema_name() -> Cow<'static, str> {
        "Document".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "object"})
    }
}

/// A document in its canonical form.
pub(crate) struct Lifted {
    pub id: ContentHash,
    pub json: Value,
    bytes: Vec<u8>,
}

impl Lifted {
    pub fn new(mut json: Value) -> Self {
        json.sort_all_objects();
        let bytes = serde_json::to_vec(&json).expect("it is JSON");
        Self { id: ContentHash::of(&bytes), json, bytes }
    }

    /// Keeps it only once it has passed its checks.
    pub fn accept<T: Document>(&self, context: &Context) -> Result<Checked<T>, Fault> {
        let checked = read(&self.json)?;
        context.home.documents().keep(self.id, &self.bytes, context.call.changes)?;
        Ok(checked)
    }
}

impl Context<'_> {
    pub(crate) fn lift_documents(&mut self, args: &mut Value, names: &[&str]) -> Result<(), Fault> {
        let mut bytes = 0;
        for name in names {
            let Some(argument) = args.get_mut(name) else { continue };
            let document = Lifted::new(argument.take());
            bytes += document.bytes.len();
            if bytes > MAX_REQUEST_BYTES {
                return Err(TOO_LARGE.at(*name).with("limit_bytes", MAX_REQUEST_BYTES));
            }
            *argument = document.id.to_string().into();
            self.documents.push(document);
        }
        Ok(())
    }

    pub(crate) fn lifted(&self, Submitted(id): Submitted) -> &Lifted {
        self.documents.iter().find(|it| it.id == id).expect("it is named in `DOCUMENTS`")
    }

    /// Checks the document that came as the argument `name`, and keeps it if it passes.
    pub(crate) fn document<T: Document>(
        &self,
        name: &str,
        it: Submitted,
    ) -> Result<Checked<T>, Fault> {
        self.lifted(it).accept(self).map_err(|fault| fault.within(name))
    }

    /// A document that passed its checks in an earlier call.
    pub(crate) fn kept_document<T: Document>(
        &self,
        name: &str,
        id: ContentHash,
    ) -> Result<Checked<T>, Fault> {
        self.home.documents().read(id).and_then(|json| read(&json)).map_err(|fault| fault.at(name))
    }
}
