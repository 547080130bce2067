//! The commands that go through a whole journal.

use std::{io::Write, path::PathBuf};

use paperfloor_core::Fault;
use paperfloor_floor::{Gateway, Mismatch, State};
use paperfloor_journal::{Hash, Head, Stored};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Command, Context, Done, Manifest, Reply, Risk, SeatKind,
    new_file::{NewFile, not_written},
    seats,
};

/// Rehash every entry of a floor's journal, and its pinned data.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JournalVerify {
    /// The `head` of an earlier check. If it has left the chain, the tail was cut.
    head: Option<Hash>,
    /// Check the home's journal instead.
    of_home: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Verified {
    /// Always true, since a broken chain is refused as `journal_corrupt`.
    sound: bool,
    /// Before this call, like `head`.
    entries: u64,
    head: Hash,
}

impl From<Head> for Verified {
    fn from(head: Head) -> Self {
        Self { sound: true, entries: head.number, head: head.hash }
    }
}

impl Command for JournalVerify {
    const NAME: &str = "journal verify";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SLOW: bool = true;
    type Output = Verified;

    fn run(self, context: &Context) -> Result<Done<Verified>, Fault> {
        if self.of_home == Some(true) {
            let head = context.home.gateway().verify(self.head)?;
            return context.on_home(|_| Ok(Reply::new(head.into())));
        }
        let floor = context.floor()?;
        let head = floor.gateway().verify(self.head)?;
        floor.verify_data()?;
        context.answer(Reply::new(head.into()))
    }
}

/// Decide every recorded action again, and compare the events with those recorded.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JournalReplay {}

#[derive(Serialize, JsonSchema)]
pub struct Replayed {
    identical: bool,
    entries: u64,
    actions: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    mismatch: Option<Mismatch>,
}

impl Command for JournalReplay {
    const NAME: &str = "journal replay";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OVERSEERS;
    const SLOW: bool = true;
    type Output = Replayed;

    fn run(self, context: &Context) -> Result<Done<Replayed>, Fault> {
        let paperfloor_floor::Replayed { head, actions, mismatch } = context.floor()?.replay()?;
        let identical = mismatch.is_none();
        context.answer(Reply::new(Replayed { identical, entries: head.number, actions, mismatch }))
    }
}

/// Write a floor's journal to a new file, one JSON line for each entry.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JournalExport {
    path: PathBuf,
}

impl Command for JournalExport {
    const NAME: &str = "journal export";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const EXAMPLE: &str = r#"{"path": "journal.jsonl"}"#;
    const SLOW: bool = true;
    type Output = Verified;

    fn run(self, context: &Context) -> Result<Done<Verified>, Fault> {
        let (head, manifest) = self.write(context.floor()?.gateway())?;
        context.answer(Reply { manifest: Some(manifest), ..Reply::new(head.into()) })
    }
}

impl JournalExport {
    fn write(&self, gateway: &Gateway<impl State>) -> Result<(Head, Manifest), Fault> {
        let mut file = NewFile::create(&self.path)?;
        let write = |entry: &Stored| file.write_all(&entry.line()).map_err(not_written);
        let head = gateway.reader()?.walk(Head::default(), write)?;
        Ok((head, file.finish(head.number)?))
    }
}

/// Rebuild a floor's lists and snapshot from its entries.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JournalReindex {
    /// Rebuild the home's instead.
    of_home: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Reindexed {
    entries: u64,
}

impl Command for JournalReindex {
    const NAME: &str = "journal reindex";
    const RISK: Risk = Risk::PaperRuntimeWrite;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SLOW: bool = true;
    type Output = Reindexed;

    fn run(self, context: &Context) -> Result<Done<Reindexed>, Fault> {
        let reply = |entries| Reply::new(Reindexed { entries });
        match self.of_home {
            Some(true) => context.on_home(|turn| turn.reindex().map(reply)),
            _ => context.on_floor(|desk| desk.reindex().map(reply)),
        }
    }
}
