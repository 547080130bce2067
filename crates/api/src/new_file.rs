//! A file that the operator asked for. It appears whole or not at all, and replaces nothing.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use paperfloor_core::{Code, Fault, Problem};
use tempfile::NamedTempFile;

use crate::Manifest;

const NOT_WRITTEN: Problem = Code::INVALID_ARGUMENT.problem(
    "The file could not be written.",
    "Give a path that does not exist yet, in a folder that you may write to.",
);

pub fn not_written(error: io::Error) -> Fault {
    NOT_WRITTEN.at("path").with("cause", error.kind().to_string())
}

pub struct NewFile {
    path: PathBuf,
    draft: BufWriter<NamedTempFile>,
    hasher: blake3::Hasher,
}

impl NewFile {
    pub fn create(path: &Path) -> Result<Self, Fault> {
        let whole = std::path::absolute(path).map_err(not_written)?;
        // `finish` would refuse too, but only after all the work.
        if whole.exists() {
            return Err(not_written(io::ErrorKind::AlreadyExists.into()));
        }
        let draft = NamedTempFile::new_in(whole.parent().unwrap_or(&whole)).map_err(not_written)?;
        Ok(Self { path: path.into(), draft: BufWriter::new(draft), hasher: blake3::Hasher::new() })
    }

    pub fn finish(self, rows: u64) -> Result<Manifest, Fault> {
        let draft = self.draft.into_inner().map_err(|error| not_written(error.into_error()))?;
        draft.as_file().sync_all().map_err(not_written)?;
        draft.persist_noclobber(&self.path).map_err(|error| not_written(error.error))?;
        let (path, hash) = (self.path.display().to_string(), self.hasher.finalize().to_string());
        Ok(Manifest { path, rows, hash })
    }
}

impl Write for NewFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.draft.write(bytes).inspect(|&count| _ = self.hasher.update(&bytes[..count]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.draft.flush()
    }
}
