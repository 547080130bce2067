//! Names the code that shapes a journal's state, so that no other code's snapshot is ever loaded.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::Path,
};

/// This crate, those whose types its state holds, and the one that packs it.
const CRATES: [&str; 10] = [
    "core", "data", "facts", "feeds", "floor", "journal", "monitor", "strategy", "thesis",
    "traders",
];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for name in CRATES {
        let sources = format!("../{name}/src");
        println!("cargo::rerun-if-changed={sources}");
        add(sources.as_ref(), &mut hasher)?;
    }
    println!("cargo::rustc-env=STATE_SOURCES={:016x}", hasher.finish());
    Ok(())
}

fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        return fs::read(path).map(|bytes| bytes.hash(hasher));
    }
    let inside = fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
    let mut inside = inside.collect::<io::Result<Vec<_>>>()?;
    // An editor leaves hidden files about.
    inside
        .retain(|path| path.file_name().is_some_and(|it| !it.as_encoded_bytes().starts_with(b".")));
    inside.sort();
    inside.iter().try_for_each(|path| add(path, hasher))
}
