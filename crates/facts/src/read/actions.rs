//! Splits and dividends: in a list, beside yfinance's bars, or in Yahoo's chart reply.

use std::collections::BTreeMap;

use paperfloor_core::{BarColumns, Code, Fault, Interval, Problem, Symbol, Time};
use paperfloor_data::{SheetRow, Written, Zone};
use serde::Deserialize;

use super::{
    File, MALFORMED, Reader,
    table::{Header, Table, offset_of, text},
};
use crate::{
    Day, Decimal, Provider,
    actions::{ActionKind, Terms, rescale, topic},
    basis,
    day::NEW_YORK,
};

const DATE: &str = "exdate exdividenddate date datetime time";
const SPLITS: &str = "stocksplits splits split splitratio";
const DIVIDENDS: &str = "dividends dividend";
const ANNOUNCED: &str = "knownat declarationdate announced";

/// Some of Yahoo's files change their basis a few bars before the split.
const BARS_OF_DOUBT: usize = 5;

const BASIS_UNKNOWN: Problem = Code::INVALID_ARGUMENT.problem(
    "The file does not show whether its dividends are already taken out of its prices.",
    "Pass `--adjusted true` if they are, as yfinance's are by default, or else `--adjusted false`.",
);
const NO_SYMBOL: Problem = Code::INVALID_ARGUMENT.problem(
    "Neither the file's name nor its content says whose splits and dividends it holds.",
    "Pass `symbol`, such as `--symbol AAPL`.",
);

fn has_actions(header: &Header) -> bool {
    header.has(DATE) && (header.has(SPLITS) || header.has(DIVIDENDS))
}

pub fn is_header(header: &Header) -> bool {
    has_actions(header) && !header.has("close")
}

pub fn is_beside_bars(header: &Header) -> bool {
    has_actions(header) && header.has("close")
}

/// One action, as its file gives it.
struct Event {
    symbol: Option<String>,
    terms: Terms,
    known_at: Time,
    /// Whether the file says when it was announced.
    announced: bool,
}

impl Event {
    fn on(day: Day, zone: &Zone, kind: ActionKind, value: Decimal) -> Self {
        let effective_at = day.at(0, zone);
        let terms = Terms { kind, ex_date: day, effective_at, value, previous_close: None };
        Self { symbol: None, terms, known_at: day.end(zone), announced: false }
    }

    fn put(&self, reader: &mut Reader, symbol: &str) {
        let key = (self.terms.ex_date.midnight(), self.terms.kind.name());
        reader.batch.put(&topic(symbol), key, self.known_at, &self.terms);
        if !self.announced {
            reader.note("A split or a dividend is known from the end of its ex-date.");
        }
    }
}

/// Reads `5`, `5:1` or `5/1`.
fn ratio(table: &Table, row: &SheetRow, at: Option<usize>) -> Result<Option<Decimal>, Fault> {
    let Some((new, old)) = text(row, at).and_then(|cell| cell.split_once([':', '/'])) else {
        return table.number(row, at);
    };
    let count = |part| Some(table.read_number(part)?.positive()?.to_f64());
    let ratio = count(new).zip(count(old)).map(|(new, old)| Decimal::nearest(new / old));
    ratio.map(Some).ok_or_else(|| table.bad_number(row, at))
}

/// The ex-date and its zone. A stamp that is not a local midnight is the start of the day, or of
/// its session, as another zone saw it.
fn ex_date(table: &Table, row: &SheetRow, at: usize, usual: &Zone) -> Result<(Day, Zone), Fault> {
    let Written::Instant(time) = table.written(row, at)? else {
        return Ok((table.day(row, at)?, usual.clone()));
    };
    let own = offset_of(row, at).filter(|zone| Day::in_zone(time, zone).at(0, zone) == time);
    Ok(match own {
        Some(zone) => (Day::in_zone(time, &zone), zone),
        None => (Day::of(time + Interval::HOUR.times(9)), usual.clone()),
    })
}

/// Oldest first.
fn events(reader: &Reader, table: &mut Table) -> Result<Vec<Event>, Fault> {
    let date = table.header.needs(DATE)?;
    let [split, dividend, announced, symbol, close] =
        [SPLITS, DIVIDENDS, ANNOUNCED, "symbol ticker", "close"].map(|it| table.header.find(it));
    table.expect_numbers(&[split, dividend, close])?;
    table.expect_dates(&[Some(date), announced], None);
    let usual = reader.options.timezone.as_ref().unwrap_or(&NEW_YORK);
    let mut events = Vec::new();
    for row in table.rows() {
        let found = [
            (ActionKind::Split, split, ratio(table, row, split)?.filter(|&it| it != Decimal::ONE)),
            (ActionKind::Dividend, dividend, table.number(row, dividend)?),
        ];
        for (kind, at, value) in found {
            let Some(value) = value.filter(|&value| value != Decimal::ZERO) else { continue };
            let value = value.positive().ok_or_else(|| table.bad_number(row, at))?;
            let (day, zone) = ex_date(table, row, date, usual)?;
            let mut event = Event::on(day, &zone, kind, value);
            event.symbol = text(row, symbol).map(String::from);
            if let Some(at) = announced.filter(|&at| text(row, Some(at)).is_some()) {
                (event.known_at, event.announced) = (table.known(row, at, &zone)?, true);
            }
            events.push(event);
        }
    }
    events.sort_by_key(|event| event.terms.ex_date);
    Ok(events)
}

fn provider(table: &Table) -> Provider {
    let yahoos = table.header.has("stocksplits dividends") && !table.header.has("symbol ticker");
    if yahoos { Provider::Yahoo } else { Provider::File }
}

pub fn read(reader: &mut Reader, file: File) -> Result<(), Fault> {
    let mut table = file.table(is_header, reader.options)?;
    let mut events = events(reader, &mut table)?;
    reader.credit(provider(&table), file);
    if provider(&table) == Provider::Yahoo {
        restore_dividends(reader, &mut events);
    }
    for event in events {
        let told = reader.options.symbol.as_ref().map(Symbol::as_str);
        let symbol = event.symbol.as_deref().or(told).or(file.leading_name());
        event.put(reader, symbol.ok_or_else(|| NO_SYMBOL.at("symbol"))?);
    }
    Ok(())
}

/// Yahoo divides a dividend by every later split.
fn restore_dividends(reader: &mut Reader, events: &mut [Event]) {
    let splits = events.iter().map(|it| &it.terms).filter(|it| it.kind == ActionKind::Split);
    let splits: Vec<_> = splits.map(|split| (split.ex_date, split.value.to_f64())).collect();
    for Event { terms, .. } in events.iter_mut().filter(|it| it.terms.kind == ActionKind::Dividend)
    {
        for (_, ratio) in splits.iter().filter(|(day, _)| *day > terms.ex_date) {
            terms.value = Decimal::nearest(terms.value.to_f64() * ratio);
            reader.note("Dividends that the file had divided by later splits are stored as paid.");
        }
    }
}

/// Stores the file's actions, and makes its bars raw again where it had adjusted them.
pub fn beside_bars(
    reader: &mut Reader,
    file: File,
    symbol: &Symbol,
    bars: &mut BarColumns,
) -> Result<(), Fault> {
    let mut table = file.table(is_beside_bars, reader.options)?;
    let mut events = events(reader, &mut table)?;
    if events.is_empty() {
        return Ok(());
    }
    reader.credit(provider(&table), file);
    let rows = events.iter().map(|event| bars.view().known_at(event.terms.effective_at).len());
    let rows: Vec<_> = rows.collect();
    let splits = events.iter().zip(&rows).filter(|(it, _)| it.terms.kind == ActionKind::Split);
    let scales = raw_scales(bars, splits.map(|(it, &row)| (row, it.terms.value.to_f64())));
    for (row, &scale) in scales.iter().enumerate().filter(|(_, scale)| **scale != 1.0) {
        rescale(bars, row, scale, 1.0 / scale);
        reader
            .note("Prices that the file had adjusted for a later split are stored as they traded.");
    }
    let is_dividend = |(event, _): &(&mut Event, usize)| event.terms.kind == ActionKind::Dividend;
    let mut paid = Vec::new();
    for (Event { terms, .. }, row) in events.iter_mut().zip(rows.clone()).filter(is_dividend) {
        let written = terms.value.to_f64();
        terms.value = Decimal::nearest(written * scales.get(row).unwrap_or(&1.0));
        // On the day of a split, the close before it is that of several new shares.
        paid.extend(row.checked_sub(1).map(|before| (row, written * scales[before])));
    }
    if holds_dividends(reader, &table, bars, &paid)? {
        put_dividends_back(bars, &paid);
        reader.note("Prices that the file had adjusted for dividends are stored as they traded.");
    }
    for (event, row) in events.iter_mut().zip(rows) {
        // What is announced ahead must not carry a close from after the announcement.
        if event.terms.kind == ActionKind::Dividend && !event.announced {
            let close = bars.close[..row].last();
            event.terms.previous_close = close.map(|close| Decimal(close.units().into()));
        }
        event.put(reader, symbol.as_str());
    }
    Ok(())
}

/// The row of an ex-date, and what one share of the row before it was paid.
type Paid = (usize, f64);

/// yfinance drops `Adj Close` when it adjusts the other prices. Both that and the prices must agree.
fn holds_dividends(
    reader: &Reader,
    table: &Table,
    bars: &BarColumns,
    paid: &[Paid],
) -> Result<bool, Fault> {
    let Some(&(row, _)) = paid.first() else { return Ok(false) };
    let is_yahoos = table.header.has("stocksplits");
    match (reader.options.adjusted, basis::look_traded(&bars.close[..row], 1.0)) {
        (Some(told), _) => Ok(told),
        _ if table.header.has("adjclose adjustedclose") => Ok(false),
        (None, traded) if traded != is_yahoos => Ok(is_yahoos),
        _ => Err(BASIS_UNKNOWN.at("adjusted")),
    }
}

/// An adjusted close is the raw one less the dividend, times the factors of all later dividends.
fn put_dividends_back(bars: &mut BarColumns, paid: &[Paid]) {
    let mut scale = 1.0;
    for (at, &(row, cash)) in paid.iter().enumerate().rev() {
        scale += cash / bars.close[row - 1].to_f64();
        let start = paid[..at].last().map_or(0, |earlier| earlier.0);
        (start..row).for_each(|row| rescale(bars, row, scale, 1.0));
    }
}

/// For each bar, what its prices must be multiplied by to be as they traded. A split comes with
/// the row of its ex-date. Prices that are not seen to jump there were adjusted for it.
fn raw_scales(bars: &BarColumns, splits: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let count = bars.time.len();
    let mut scales = vec![1.0; count];
    for (ex_row, ratio) in splits.filter(|&(row, _)| row < count) {
        let mut doubtful = (ex_row.saturating_sub(BARS_OF_DOUBT).max(1)..=ex_row).rev();
        let first_adjusted =
            doubtful.find(|&row| basis::jumps(&bars.close, row, ratio) == Some(true));
        let first_adjusted = first_adjusted.unwrap_or(0);
        scales[first_adjusted..ex_row].iter_mut().for_each(|scale| *scale *= ratio);
    }
    scales
}

pub fn chart(reader: &mut Reader, file: File) -> Result<(), Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Meta {
        symbol: Symbol,
        exchange_timezone_name: Zone,
    }
    #[derive(Deserialize)]
    struct Dated {
        date: i64,
        #[serde(alias = "numerator")]
        amount: Decimal,
        denominator: Option<Decimal>,
    }

    let reply: serde_json::Value = file.json()?;
    let (chart, lacks) = (&reply["chart"]["result"][0], |part| MALFORMED.with("cause", part));
    let meta = Meta::deserialize(&chart["meta"]).map_err(|_| lacks("no symbol or time zone"))?;
    let (zone, mut events) = (&meta.exchange_timezone_name, Vec::new());
    for (name, kind) in [("splits", ActionKind::Split), ("dividends", ActionKind::Dividend)] {
        let listed = Option::<BTreeMap<String, Dated>>::deserialize(&chart["events"][name]);
        for dated in listed.map_err(|_| lacks(name))?.into_iter().flat_map(BTreeMap::into_values) {
            // Stamps from before 1980 are in seconds.
            let early = Time::from_millis(dated.date.clamp(-1 << 32, 1 << 32) * 1000);
            let day = Day::in_zone(Time::from_stamp(dated.date).unwrap_or(early), zone);
            let old = dated.denominator.unwrap_or(Decimal::ONE).positive();
            let value = old
                .and_then(|old| Decimal::nearest(dated.amount.to_f64() / old.to_f64()).positive());
            events.push(Event::on(day, zone, kind, value.ok_or_else(|| lacks(name))?));
        }
    }
    reader.credit(Provider::Yahoo, file);
    restore_dividends(reader, &mut events);
    let symbol = reader.options.symbol.clone().unwrap_or(meta.symbol);
    events.iter().for_each(|event| event.put(reader, symbol.as_str()));
    Ok(())
}
