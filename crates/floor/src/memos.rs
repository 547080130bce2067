//! Results that are dear to work out again, in files that may be lost at any time.
//!
//! No failure here is an error: the caller just does the work.

use std::{
    cmp::Reverse,
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    time::SystemTime,
};

use blake3::{Hash, OUT_LEN};
use serde::{Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;

/// Files are spread over this many folders, so that making room lists only a few.
const DRAWERS: u8 = 16;
/// What a drawer may hold beside its two newest files. Older ones go first.
const DRAWER_BYTES: u64 = 32 << 20;
const DRAWER_FILES: usize = 32;

#[derive(Clone)]
pub struct Memos {
    folder: PathBuf,
    /// The size and date of this program. Another build may get other results.
    build: Option<(u64, SystemTime)>,
}

impl Memos {
    pub(crate) fn new(folder: PathBuf) -> Self {
        let program = env::current_exe().and_then(fs::metadata);
        Self { folder, build: program.and_then(|it| Ok((it.len(), it.modified()?))).ok() }
    }

    /// `key` must hold all that the result depends on.
    pub fn get<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        serde_json::from_slice(&self.read(self.name(key)?)?[OUT_LEN..]).ok()
    }

    pub fn put(&self, key: &impl Serialize, result: &impl Serialize) {
        if let (Some(name), Ok(body)) = (self.name(key), serde_json::to_vec(result)) {
            self.write(name, &body).ok();
        }
    }

    pub(crate) fn clear(&self) {
        fs::remove_dir_all(&self.folder).ok();
    }

    fn name(&self, key: &impl Serialize) -> Option<Hash> {
        // Some package managers give every file the same date.
        let release = (env!("CARGO_PKG_VERSION"), env!("STATE_SOURCES"));
        Some(blake3::hash(&serde_json::to_vec(&(release, self.build?, key)).ok()?))
    }

    fn drawer(&self, name: Hash) -> PathBuf {
        self.folder.join((name.as_bytes()[0] % DRAWERS).to_string())
    }

    /// A file is its seal, and then its body. It is never synced, so a power cut may tear it.
    fn read(&self, name: Hash) -> Option<Vec<u8>> {
        let file = fs::read(self.drawer(name).join(name.to_string())).ok()?;
        let (seal, body) = file.split_first_chunk()?;
        (blake3::keyed_hash(name.as_bytes(), body) == *seal).then_some(file)
    }

    fn write(&self, name: Hash, body: &[u8]) -> io::Result<()> {
        let drawer = self.drawer(name);
        fs::create_dir_all(&drawer)?;
        make_room(&drawer)?;
        let mut draft = NamedTempFile::new_in(&drawer)?;
        draft.write_all(blake3::keyed_hash(name.as_bytes(), body).as_bytes())?;
        draft.write_all(body)?;
        Ok(draft.persist(drawer.join(name.to_string())).map(drop)?)
    }
}

fn make_room(drawer: &Path) -> io::Result<()> {
    let about = |file: io::Result<fs::DirEntry>| {
        let (path, about) = file.and_then(|it| Ok((it.path(), it.metadata()?))).ok()?;
        Some((Reverse(about.modified().ok()?), about.len(), path))
    };
    let (mut files, mut bytes) = (Vec::from_iter(fs::read_dir(drawer)?.filter_map(about)), 0);
    files.sort();
    for (newer, (_, length, path)) in files.into_iter().enumerate() {
        bytes += length;
        if newer >= DRAWER_FILES || newer > 0 && bytes > DRAWER_BYTES {
            fs::remove_file(path).ok();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_memo_is_for_its_own_key_and_build_and_a_damaged_one_is_lost() {
        let folder = tempfile::TempDir::new().unwrap();
        let memos = Memos::new(folder.path().into());
        memos.put(&"key", &12);
        assert_eq!((memos.get(&"key"), memos.get::<u8>(&"other")), (Some(12), None));
        let rebuilt = Memos { build: Some((1, SystemTime::UNIX_EPOCH)), ..memos.clone() };
        assert_eq!(rebuilt.get::<u8>(&"key"), None);
        let name = memos.name(&"key").unwrap();
        let file = fs::File::options().write(true).open(memos.drawer(name).join(name.to_string()));
        file.unwrap().set_len(OUT_LEN as u64 + 1).unwrap();
        assert_eq!(memos.get::<u8>(&"key"), None);
    }

    #[test]
    fn the_folder_stays_bounded() {
        let folder = tempfile::TempDir::new().unwrap();
        let memos = Memos::new(folder.path().into());
        let drawer = memos.drawer(memos.name(&0).unwrap());
        let keys = (0..).filter(|key| memos.drawer(memos.name(key).unwrap()) == drawer);
        keys.take(3 * DRAWER_FILES).for_each(|key: i32| memos.put(&key, &key));
        assert_eq!(drawer.read_dir().unwrap().count(), DRAWER_FILES + 1);
    }
}
