//! Funds' holdings, as iShares and ARK publish them.

use std::collections::BTreeMap;

use paperfloor_core::{Code, Fault, Interval, Problem, Time};
use paperfloor_data::{DateOrder, SheetRow};

use super::{
    File, Reader, UNDATED,
    table::{Header, Table, label},
};
use crate::{
    Day, Family, Provider,
    day::NEW_YORK,
    etf::{Holding, topic},
};

const NAME: &str = "company name";
const WEIGHT: &str = "weight weightpct";
const VALUE: &str = "marketvalue";

/// Over a long weekend.
const ARKS_LEAD: Interval = Interval::DAY.times(4);

const NO_FUND: Problem = Code::INVALID_ARGUMENT.problem(
    "Neither the file's name nor its content gives the fund's ticker.",
    "Pass `symbol`, such as `--symbol IVV`.",
);
const BAD_FUND: Problem = Code::INVALID_ARGUMENT
    .problem("A fund's ticker is not in plain letters and digits.", "Mend the cell at `line`.");

pub fn is_header(header: &Header) -> bool {
    header.has(NAME) && header.has(WEIGHT) && header.has("ticker issuerticker cusip isin")
}

/// The date in iShares' line `Fund Holdings as of`, which is `-` where it has none.
fn stated_day(table: &Table) -> Result<Option<Day>, Fault> {
    let states = |row: &&SheetRow| row.cells[0].to_lowercase().contains("holdings as of");
    let row = table.preamble.iter().find(states).filter(|row| label(row, Some(1)).is_some());
    row.map(|row| table.day(row, 1)).transpose()
}

pub fn read(reader: &mut Reader, file: File) -> Result<(), Fault> {
    let mut table = file.table(is_header, reader.options)?;
    // A fund of funds goes on with a second table, of what those funds hold.
    let is_dated = |row: &Header| row.0[0].contains("holdingsasof");
    table.end_at(|row| is_header(row) || is_dated(row));
    let find = |names| table.header.find(names);
    let [ticker, name, identifier, class, sector] =
        ["ticker issuerticker", NAME, "cusip isin", "assetclass", "sector"].map(find);
    let [date, fund, shares, value, weight] =
        ["date", "fund", "shares quantity nominal parvalue", VALUE, WEIGHT].map(find);
    table.expect_numbers(&[shares, value, weight])?;
    let is_arks = fund.is_some() && table.header.has("company");
    table.expect_dates(&[date], is_arks.then_some(DateOrder::Mdy));
    let is_ishares = class.is_some() && !table.preamble.is_empty();
    let providers = [(is_arks, Provider::Ark), (is_ishares, Provider::Ishares)];
    reader.credit(providers.iter().find(|it| it.0).map_or(Provider::File, |it| it.1), file);

    let (stated, told) = (stated_day(&table)?, reader.options.symbol.as_ref());
    let zone = reader.options.timezone.as_ref().unwrap_or(&NEW_YORK);
    // The end of a day is the next one's midnight, and counts for the day that it ends.
    let day_told =
        reader.told.known_at.map(|time| Day::in_zone(Time::from_millis(time.millis() - 1), zone));
    let mut lists = BTreeMap::<_, Vec<_>>::new();
    let is_holding =
        |row: &&SheetRow| [name, value, weight].iter().any(|&at| label(row, at).is_some());
    for row in table.rows().iter().filter(is_holding) {
        let named = told.map(|symbol| symbol.as_str()).or(file.leading_name()).map(String::from);
        let fund = label(row, fund).or(named).map(|name| Family::Etf.subject(&name).subject);
        let fund = fund.filter(|name| !name.is_empty()).ok_or_else(|| NO_FUND.at("symbol"))?;
        if !fund.is_ascii() {
            return Err(table.fault(BAD_FUND, row, table.header.find("fund")));
        }
        let day = date.map(|at| table.day(row, at)).transpose()?.or(stated);
        let day = day.or(day_told).ok_or_else(|| UNDATED.at("known_at"))?;
        lists.entry((fund, day)).or_default().push(Holding {
            ticker: label(row, ticker),
            name: label(row, name).unwrap_or_default(),
            identifier: label(row, identifier),
            asset_class: label(row, class),
            sector: label(row, sector),
            shares: table.number(row, shares)?,
            market_value: table.number(row, value)?,
            weight_pct: table.percent(row, weight)?,
        });
    }
    for ((fund, day), holdings) in lists {
        // ARK dates a file by the next session, and publishes it the evening before.
        let checked = !reader.told.downloaded && Some(day) != day_told;
        let earliest = Some(day.midnight()).filter(|_| checked);
        let earliest = earliest.map(|time| if is_arks { time - ARKS_LEAD } else { time });
        // Others publish a day's holdings by the next session.
        let published = if is_arks { day } else { day.next_weekday() };
        let known_at = reader.dated(Some(published.end(zone)), earliest)?;
        reader.batch.put(&topic(&fund), (day.midnight(), ""), known_at, &holdings);
    }
    if reader.told.known_at.is_none() {
        reader.note(match is_arks {
            true => "ARK's holdings are known from the end of the day that they are dated.",
            false => "Holdings are known from the end of the next weekday, by when they are out.",
        });
    }
    Ok(())
}
