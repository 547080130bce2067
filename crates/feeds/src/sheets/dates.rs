//! A sheet's times: any spelling that an import reads, with a clock and without guessing.

use std::borrow::Cow;

use paperfloor_core::{Interval, Time};
use paperfloor_data::{DateOrder, Written};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Undated {
    Unreadable,
    Ambiguous,
}

/// How one sheet's dates are read.
#[derive(Clone, Copy)]
pub(super) struct Calendar(Option<DateOrder>);

impl Calendar {
    /// Without a `given` order, 05/06/2026 is settled by the dates that read only one way, if
    /// those agree.
    pub fn of<'a>(given: Option<DateOrder>, cells: impl Iterator<Item = &'a str>) -> Self {
        Self(given.or_else(|| {
            let mut shown = cells.filter_map(|cell| only_order(&in_ascii(cell)));
            shown.next().filter(|first| shown.all(|order| order == *first))
        }))
    }

    /// `ahead` is how far the sheet's clocks are ahead of UTC, where a cell has no offset.
    pub fn read(self, cell: &str, ahead: Option<Interval>) -> Result<Time, Undated> {
        let text = &*in_ascii(cell);
        let read = |order| Written::read(text.as_bytes(), order).ok();
        let written = match (read(self.0), self.0) {
            (Some(written), _) => written,
            (None, Some(_)) => return Err(Undated::Unreadable),
            (None, None) => match both_ways(text) {
                [None, None] => return Err(Undated::Unreadable),
                [Some(one), other] if other == Some(one) => one,
                _ => only_order(text).and_then(|it| read(Some(it))).ok_or(Undated::Ambiguous)?,
            },
        };
        match written {
            Written::Instant(time) => Ok(time),
            // A bare date would make a signal of this morning one of midnight.
            Written::Local(time) if time == time.floor(Interval::DAY) && !text.contains(':') => {
                Err(Undated::Unreadable)
            }
            Written::Local(time) => Ok(ahead.map_or(time, |ahead| time - ahead)),
        }
    }
}

fn both_ways(text: &str) -> [Option<Written>; 2] {
    [DateOrder::Dmy, DateOrder::Mdy].map(|order| Written::read(text.as_bytes(), Some(order)).ok())
}

fn only_order(text: &str) -> Option<DateOrder> {
    // 26/05/18 may as well start with its year.
    let has_whole_year = || text.split(|it: char| !it.is_ascii_digit()).any(|it| it.len() == 4);
    match both_ways(text) {
        [Some(_), None] if has_whole_year() => Some(DateOrder::Dmy),
        [None, Some(_)] => Some(DateOrder::Mdy),
        _ => None,
    }
}

/// Recasts `2026年5月18日 下午5:40`, which a spreadsheet in Chinese writes.
fn in_ascii(cell: &str) -> Cow<'_, str> {
    if cell.is_ascii() {
        return cell.into();
    }
    let text =
        cell.replace(['年', '月'], "-").replace(|it: char| it == '日' || it.is_whitespace(), " ");
    let half = [("上午", "AM"), ("下午", "PM")].into_iter().find(|(word, _)| text.contains(word));
    half.map(|(word, half)| format!("{} {half}", text.replace(word, " "))).unwrap_or(text).into()
}
