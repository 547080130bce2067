//! What a run takes from its process, and the little of it that a program is given.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsString,
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use paperfloor_api::Service;
use paperfloor_core::{Code, Fault, Problem};

/// What programs need in order to start.
const INHERITED: &[&str] =
    &["HOME", "LANG", "LC_ALL", "TMPDIR", "TZ", "SYSTEMROOT", "TEMP", "USERPROFILE"];

const NOT_FOR_PROGRAMS: Problem = Code::INVALID_ARGUMENT.problem(
    "A program is never given a model's key, or the operator's own Paperfloor settings.",
    "Put what the program needs in a variable of its own.",
);

/// A server on this machine, through which programs call a home without learning where it is. It
/// closes when it is dropped.
pub trait Door: Send + Sync {
    fn url(&self) -> &str;
}

type OpenDoor = fn(&Arc<Service>) -> Result<Arc<dyn Door>, Fault>;
type Opened = (Weak<Service>, Weak<dyn Door>);

#[derive(Default)]
pub struct Environment {
    variables: BTreeMap<String, String>,
    open_door: Option<OpenDoor>,
    /// The newest, which all the programs of its home share.
    door: Mutex<Option<Opened>>,
}

impl Environment {
    pub fn new(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        Self { variables: variables.into_iter().collect(), ..Self::default() }
    }

    pub fn of_process() -> Self {
        let text = |(name, value): (OsString, OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self::new(env::vars_os().filter_map(text))
    }

    /// Without doors, a program calls only through its standard output.
    pub fn with_doors(self, open: OpenDoor) -> Self {
        Self { open_door: Some(open), ..self }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub(crate) fn door_to(&self, service: &Arc<Service>) -> Result<Option<Arc<dyn Door>>, Fault> {
        let Some(open) = self.open_door else { return Ok(None) };
        let mut newest = self.door.lock().unwrap_or_else(PoisonError::into_inner);
        let service_of_door = Arc::downgrade(service);
        let shared = newest.as_ref().filter(|(of, _)| of.ptr_eq(&service_of_door));
        let door = shared.and_then(|(_, door)| door.upgrade()).map_or_else(|| open(service), Ok)?;
        *newest = Some((service_of_door, Arc::downgrade(&door)));
        Ok(Some(door))
    }

    /// All of a program's variables. `wanted` may name none of the models' `keys`.
    pub(crate) fn for_program(
        &self,
        wanted: &[String],
        keys: &[&str],
    ) -> Result<BTreeMap<String, OsString>, Fault> {
        let is_withheld = |name: &String| {
            let name = name.to_uppercase();
            name.starts_with("PAPERFLOOR_") || keys.contains(&name.as_str())
        };
        if let Some(index) = wanted.iter().position(is_withheld) {
            return Err(NOT_FOR_PROGRAMS.at(format!("env[{index}]")));
        }
        let passed = self.variables.iter().filter(|(name, _)| {
            INHERITED.iter().any(|it| it.eq_ignore_ascii_case(name)) || wanted.contains(name)
        });
        let mut passed = BTreeMap::from_iter(passed.map(|(name, it)| (name.clone(), it.into())));
        // The program finds the very `paperfloor` that runs it.
        let own = env::current_exe().ok().and_then(|exe| exe.parent().map(PathBuf::from));
        let path = self.variables.iter().filter(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        let folders = own.into_iter().chain(path.flat_map(|(_, path)| env::split_paths(path)));
        passed.extend(env::join_paths(folders).map(|path| ("PATH".into(), path)));
        Ok(passed)
    }
}
