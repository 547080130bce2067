//! Builds the page from `web/` and gathers the manual from `docs/`, both into `OUT_DIR`.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::{Path, PathBuf},
    process::Command,
};

/// Set, it turns a page that cannot be built into a failed build.
const REQUIRE: &str = "PAPERFLOOR_REQUIRE_PAGE";
const MANIFESTS: [&str; 2] = ["package.json", "package-lock.json"];
const SOURCES: [&str; 2] = ["build.mjs", "src"];
const BUNDLE: [&str; 5] = ["index.html", "page.js", "page.js.gz", "page.css", "icon.svg"];

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    let (root, out) = (folder("CARGO_MANIFEST_DIR").join("../.."), folder("OUT_DIR"));
    println!("cargo::rerun-if-env-changed={REQUIRE}");
    gather_manual(&root.join("docs"), &out)?;

    let (work, mut missing) = (out.join("web"), String::new());
    fs::create_dir_all(work.join("dist"))?;
    if let Err(error) = build_page(&root.join("web"), &work) {
        if env::var_os(REQUIRE).is_some() {
            return Err(error);
        }
        missing = error.to_string();
        println!("cargo::warning=The page is left out. {}", missing.replace('\n', " "));
        _ = fs::remove_file(work.join("bundled"));
        BUNDLE.iter().try_for_each(|name| fs::write(work.join("dist").join(name), ""))?;
    }
    fs::write(out.join("why_no_page.txt"), missing)
}

fn gather_manual(docs: &Path, out: &Path) -> io::Result<()> {
    println!("cargo::rerun-if-changed={}", docs.display());
    let mut list = String::new();
    for path in sorted_entries(docs)? {
        if path.extension().is_some_and(|extension| extension == "md") {
            let name = path.file_stem().unwrap_or_default();
            list += &format!("({name:?}, {:?}),\n", fs::read_to_string(&path)?);
        }
    }
    fs::write(out.join("manual.rs"), format!("&[{list}]"))
}

/// A build may write only to `OUT_DIR`, so npm works on a copy.
fn build_page(web: &Path, work: &Path) -> io::Result<()> {
    for name in MANIFESTS.iter().chain(&SOURCES) {
        println!("cargo::rerun-if-changed={}", web.join(name).display());
    }
    _ = fs::remove_dir_all(work.join("src"));
    let mut content = DefaultHasher::new();
    MANIFESTS.iter().try_for_each(|name| copy(&web.join(name), &work.join(name), &mut content))?;
    let packages = content.finish();
    SOURCES.iter().try_for_each(|name| copy(&web.join(name), &work.join(name), &mut content))?;

    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    let install = "ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund";
    run_if_changed(work, ("installed", packages), npm, install)?;
    run_if_changed(work, ("bundled", content.finish()), "node", "build.mjs")
}

fn copy(from: &Path, to: &Path, content: &mut DefaultHasher) -> io::Result<()> {
    if from.is_dir() {
        fs::create_dir_all(to)?;
        let into = |path: &Path| to.join(path.file_name().unwrap_or_default());
        return sorted_entries(from)?.iter().try_for_each(|path| copy(path, &into(path), content));
    }
    let bytes = fs::read(from)?;
    (from.file_name(), &bytes).hash(content);
    fs::write(to, bytes)
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// `stamp` names a file, and the hash of the inputs that it holds after a run.
fn run_if_changed(work: &Path, stamp: (&str, u64), program: &str, args: &str) -> io::Result<()> {
    let (path, hash) = (work.join(stamp.0), stamp.1.to_string());
    if fs::read_to_string(&path).is_ok_and(|last| last == hash) {
        return Ok(());
    }
    _ = fs::remove_file(&path);
    let output = Command::new(program).args(args.split(' ')).current_dir(work).output();
    let output =
        output.map_err(|error| io::Error::other(format!("`{program}` cannot be run: {error}")))?;
    if !output.status.success() {
        let said: String = String::from_utf8_lossy(&output.stderr).chars().take(600).collect();
        return Err(io::Error::other(format!("`{program} {args}` failed: {}", said.trim())));
    }
    fs::write(path, hash)
}
