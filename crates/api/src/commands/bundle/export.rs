//! Writing a bundle.

use std::{path::PathBuf, sync::Arc};

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_floor::{Arena, Floor, Home, Name, Packing, SigningSecret};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Signed;
use crate::{
    Command, Context, Done, Reply, Risk, Scope, SeatKind, commands::arena::played,
    new_file::NewFile, private_file, seats,
};

const KEY_FILE: &str = "bundle_key.json";
const MOST_NAMED: usize = 20;

const WHICH: Problem = Code::INVALID_ARGUMENT.problem(
    "This home has arenas, and the call names nothing to export.",
    "Name one of `arenas` with `arena`, or a floor with `floor`.",
);
const FLOOR_OR_ARENA: Problem =
    Code::USAGE.problem("Both `floor` and `arena` are given.", "Give only one of them.");

/// Write a floor's law, journal, data and documents, or a whole arena, to one new, signed file.
/// It holds no token. An arena's holds its real data, and so unmasks its episodes.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct BundleExport {
    path: PathBuf,
    /// Needed where there are several.
    floor: Option<Name>,
    /// In place of a floor: an arena, with every attempt.
    arena: Option<Name>,
    /// Hold only the data files' hashes, for data that is large or may not be passed on.
    hashes_only: Option<bool>,
}

impl Command for BundleExport {
    const NAME: &str = "bundle export";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    // The floor's journal is left as it is, so its head stays the bundle's.
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"path": "main.bundle"}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND, Code::JOURNAL_CORRUPT];
    const SLOW: bool = true;
    type Output = Signed;

    fn run(self, context: &Context) -> Result<Done<Signed>, Fault> {
        let written = self.write(context);
        // A retry finds its own file in the way, and gets the first reply in place of that refusal.
        context.on_home(|_| written)
    }
}

impl BundleExport {
    fn write(&self, context: &Context) -> Result<Reply<Signed>, Fault> {
        let (mut file, mut packing) = (NewFile::create(&self.path)?, Packing::new(context.home)?);
        match (&self.floor, &self.arena) {
            (Some(_), Some(_)) => return Err(FLOOR_OR_ARENA.at("arena")),
            (None, None) => packing.add(&*only_floor(context.home)?)?,
            (floor, None) => packing.add(&*context.home.floor(floor.as_ref())?)?,
            (None, Some(arena)) => {
                let played = played(context, Some(arena))?;
                packing.add_arena(played.arena, played.attempts)?;
            }
        }
        let with_data = self.hashes_only != Some(true);
        let signed = Signed::from(&packing.write(with_data, &secret(context)?, &mut file)?);
        context.control.check()?;
        Ok(Reply { manifest: Some(file.finish(signed.entries)?), ..Reply::new(signed) })
    }
}

/// An arena's floors are seldom what is wanted, and its bots play on none.
fn only_floor(home: &Home) -> Result<Arc<Floor>, Fault> {
    let arenas = home.gateway().peek(|_, reader| Arena::all(reader))?;
    let names = Vec::from_iter(arenas.iter().map(|arena| &arena.name).take(MOST_NAMED));
    if names.is_empty() { home.floor(None) } else { Err(WHICH.at("arena").with("arenas", names)) }
}

/// Made by the first export, under the home's lock, so that two at once make only one.
fn secret(context: &Context) -> Result<SigningSecret, Fault> {
    let path = context.home.folder().join(KEY_FILE);
    context.home.gateway().beside(context.call(), |_| match private_file::read(&path)? {
        Some(secret) => Ok(secret),
        None => SigningSecret::random().and_then(|it| private_file::write(&path, &it).map(|()| it)),
    })
}
