//! Pages of lists.

use paperfloor_core::Fault;
use paperfloor_journal::{Order, Reader, Span};
use serde::{Serialize, de::DeserializeOwned};

/// The most that `limit` may ask for.
pub const MOST_ROWS: u32 = 10_000;

/// With its envelope, a page of this many bytes stays under 8 KB.
pub const DEFAULT_PAGE_BYTES: usize = 6_500;
/// More rows than a default page can hold.
const DEFAULT_ROWS: usize = 200;
/// More orders, fills or trades than a default page holds.
const LIKELY_ROWS: usize = 40;

/// How many rows to look up, so that a page can be filled and the next one foreseen.
pub fn rows_to_fetch(limit: Option<u32>) -> usize {
    limit.map_or(DEFAULT_ROWS, |limit| limit as usize) + 1
}

/// Takes `limit` rows or, with no limit, as many as fit a default page. Where rows remain, it also
/// returns the cursor of the last row taken.
pub fn take_page<C: ToString, T: Serialize>(
    rows: impl IntoIterator<Item = (C, T)>,
    limit: Option<u32>,
) -> (Vec<T>, Option<String>) {
    let (mut page, mut bytes, mut last) = (Vec::new(), 0, None::<C>);
    for (cursor, row) in rows {
        if limit.is_none() {
            bytes += serde_json::to_vec(&row).map_or(0, |json| json.len()) + 1;
        }
        let full = page.len() + 1 == rows_to_fetch(limit) || bytes > DEFAULT_PAGE_BYTES;
        if let Some(last) = last.filter(|_| full) {
            return (page, Some(last.to_string()));
        }
        page.push(row);
        last = Some(cursor);
    }
    (page, None)
}

/// Like [`take_page`], for rows that cost work to make and may fail. Only one more than the page
/// holds is made.
pub fn try_take_page<C: ToString, T: Serialize>(
    rows: impl IntoIterator<Item = Result<(C, T), Fault>>,
    limit: Option<u32>,
) -> Result<(Vec<T>, Option<String>), Fault> {
    let mut failure = None;
    let rows = rows.into_iter().map_while(|row| row.map_err(|fault| failure = Some(fault)).ok());
    let page = take_page(rows, limit);
    failure.map_or(Ok(page), Err)
}

/// A page of one owner's index rows, with the cursor of the next.
pub fn page_of_rows<T: Serialize + DeserializeOwned>(
    reader: &Reader,
    (kind, owner): (&str, &str),
    order: Order,
    limit: Option<u32>,
    cursor: Option<&str>,
) -> Result<(Vec<T>, Option<String>), Fault> {
    let page_among = |count| {
        let rows = reader.rows(Span { kind, owner, after: cursor, order, limit: count })?;
        Ok((rows.len() < count, take_page(rows, limit)))
    };
    if limit.is_none() {
        let (are_all, page) = page_among(LIKELY_ROWS)?;
        if are_all || page.1.is_some() {
            return Ok(page);
        }
    }
    page_among(rows_to_fetch(limit)).map(|(_, page)| page)
}
