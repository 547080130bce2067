//! Writing a document or a report to a file that the operator names.

use std::{
    fs::File,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_data::ContentHash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::operator_only;
use crate::{Context, Manifest};

const FILE_EXISTS: Problem = Code::ALREADY_EXISTS
    .problem("A file exists at this path.", "Choose another path, or set `overwrite`.");
const UNWRITABLE: Problem = Code::INVALID_ARGUMENT
    .problem("The file cannot be written.", "Give a path in a folder that you may write to.");

/// A fault names the field `path`.
pub(crate) fn save_text(path: &Path, text: &str, overwrite: bool) -> Result<Manifest, Fault> {
    let file = if overwrite { File::create(path) } else { File::create_new(path) };
    let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => FILE_EXISTS.at("path"),
        kind => UNWRITABLE.at("path").with("cause", kind.to_string()),
    })?;
    let hash = ContentHash::of(text.as_bytes()).to_string();
    Ok(Manifest { path: path.display().to_string(), rows: 1, hash })
}

/// Where to save a document.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Saving {
    /// Write the document to this file. Only the operator may.
    pub output: Option<PathBuf>,
    /// Replace a file that exists.
    pub overwrite: Option<bool>,
}

impl Saving {
    pub fn check(&self, context: &Context) -> Result<(), Fault> {
        operator_only(context, "output", self.output.is_some())
    }

    pub fn save(&self, document: &Value) -> Result<Option<Manifest>, Fault> {
        self.output.as_ref().map(|path| self.save_at(path, document)).transpose()
    }

    pub fn save_at(&self, path: &Path, document: &Value) -> Result<Manifest, Fault> {
        let saved = save_text(path, &format!("{document:#}\n"), self.overwrite == Some(true));
        saved.map_err(|fault| fault.at("output"))
    }
}
