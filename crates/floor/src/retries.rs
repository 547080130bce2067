//! Request ids: finding what an earlier try of a call came to.

use paperfloor_core::{Code, Fault, Problem, Time};
use paperfloor_journal::Reader;

use crate::{
    Call, Entry, Outcome, PlainEntry, Seat,
    entry::{BEGUN, REQUESTS},
};

/// An omitted request id is this, and then the entry's number.
const DERIVED_ID: &str = "entry-";

const ID_IN_USE: Problem = Code::REQUEST_ID_CONFLICT.problem(
    "This request id belongs to another call.",
    "Send a new request_id, or repeat the first call exactly. Ids such as entry-7 are Paperfloor's.",
);

pub(crate) fn derived_id(entry: u64) -> String {
    format!("{DERIVED_ID}{entry}")
}

fn derived_from(request_id: &str) -> Option<u64> {
    request_id.strip_prefix(DERIVED_ID)?.parse().ok()
}

/// The entry that settled this seat's request id: the accepted call, or else the last refusal.
pub fn find_request(
    reader: &Reader,
    seat: &Seat,
    request_id: &str,
) -> Result<Option<(u64, PlainEntry)>, Fault> {
    let number = match derived_from(request_id) {
        Some(number) => Some(number),
        None => reader.row(REQUESTS, &seat.to_string(), request_id)?,
    };
    let stored = number.map(|number| reader.entry(number)).transpose()?.flatten();
    let found = stored.map(|stored| PlainEntry::read(&stored).map(|entry| (stored.number, entry)));
    Ok(found.transpose()?.filter(|(_, entry)| entry.seat == *seat))
}

/// Where an earlier try of this very call was heading when it was cut off.
pub(crate) fn goal_of(reader: &Reader, call: &Call) -> Result<Option<Time>, Fault> {
    let Some(id) = &call.request_id else { return Ok(None) };
    let number = reader.row(BEGUN, &call.seat.to_string(), id)?;
    let stored = number.map(|number| reader.entry(number)).transpose()?.flatten();
    Ok(match stored.as_ref().map(PlainEntry::read).transpose()? {
        Some(Entry { outcome: Outcome::Partway(goal), args, .. }) => {
            (args.get() == call.args.get()).then_some(goal)
        }
        _ => None,
    })
}

pub(crate) enum Earlier {
    None,
    Same(u64, String),
    Other(Fault),
}

pub(crate) fn first_answer(reader: &Reader, call: &Call) -> Result<Earlier, Fault> {
    let Some(id) = call.request_id.as_deref().filter(|_| call.changes) else {
        return Ok(Earlier::None);
    };
    Ok(match find_request(reader, &call.seat, id)? {
        Some((number, Entry { outcome: Outcome::Reply(reply), command, args, .. })) => {
            if command == call.command && args.get() == call.args.get() {
                Earlier::Same(number, reply.get().into())
            } else {
                let first = ID_IN_USE.at("request_id").with("first_command", command);
                Earlier::Other(first.with("first_args", args))
            }
        }
        // Such an id could never be found again, so a retry under it would act twice.
        _ if derived_from(id).is_some() => Earlier::Other(ID_IN_USE.at("request_id")),
        _ => Earlier::None,
    })
}
