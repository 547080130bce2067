//! Whether a file of bars is a perpetual's or a spot market's. An exchange lists both under one
//! symbol, at other prices and other fees, so its files must show which they are.

use paperfloor_core::{Code, Fault, Market, Problem};

use super::{NameHints, cell_number::is_number, cell_time::is_time, head::Head};

const MARKET_UNKNOWN: Problem = Code::INVALID_ARGUMENT.problem(
    "Binance gives spot and futures bars the same name and columns, and this file no longer shows \
     which it holds.",
    "Pass `--market spot` or `--market perp`.",
);
const NOT_TRADES: Problem = Code::INVALID_ARGUMENT.problem(
    "These bars have no volume, like Binance's mark and index prices, which share the trades' name.",
    "Pass `--kind mark` for mark prices, or `--kind bars` to trade on them.",
);

/// Places in a bar of Binance's. People often drop the columns after these.
const VOLUME: usize = 5;
const CLOSE_TIME: usize = 6;
const QUOTE_VOLUME: usize = 7;
const MICROSECOND_DIGITS: usize = 16;
/// Spot pads every number to this many places.
const SPOT_PLACES: usize = 8;
/// Time, four prices, volume and trades.
const KRAKEN_CELLS: usize = 7;

impl Head<'_> {
    /// A table that is no exchange's own has no market, and is traded as a perpetual.
    pub fn market(&self, hints: &NameHints) -> Result<Market, Fault> {
        let stated = self.stated("market").and_then(|cell| match &*cell {
            "spot" => Some(Market::Spot),
            "perp" | "perpetual" | "futures" | "swap" => Some(Market::Perp),
            _ => None,
        });
        if let Some(market) = stated.or(hints.market) {
            return Ok(market);
        }
        if self.holds_klines() {
            return self.market_of_klines().ok_or_else(|| MARKET_UNKNOWN.at("market"));
        }
        // CryptoDataDownload and Kraken name their futures files as such.
        let cryptodatadownload = self.has_label("unix") && self.has_label("symbol");
        let kraken = hints.in_minutes && self.labels.is_empty() && self.width() == KRAKEN_CELLS;
        Ok(if cryptodatadownload || kraken { Market::Spot } else { Market::Perp })
    }

    /// Outside its folder, a file of mark prices differs from one of trades only in its zeros.
    pub fn check_holds_trades(&self) -> Result<(), Fault> {
        let none = |at: usize| self.rows.iter().all(|row| row.get(at).is_none_or(|it| it == b"0"));
        match self.holds_klines() && none(VOLUME) && none(QUOTE_VOLUME) {
            true => Err(NOT_TRADES.at("kind")),
            false => Ok(()),
        }
    }

    pub fn holds_klines(&self) -> bool {
        [0, CLOSE_TIME].into_iter().all(|at| is_time(self.first_cell(at)))
            && self.first_cell(CLOSE_TIME).windows(3).any(|digits| digits == b"999")
            && (1..=VOLUME).chain([QUOTE_VOLUME]).all(|at| is_number(self.first_cell(at)))
    }

    fn market_of_klines(&self) -> Option<Market> {
        let places = |at: usize| {
            let cell = self.first_cell(at);
            cell.iter().rev().position(|byte| b".,".contains(byte)).unwrap_or(0)
        };
        let stamp = self.first_cell(0);
        let in_microseconds =
            stamp.len() == MICROSECOND_DIGITS && stamp.iter().all(u8::is_ascii_digit);
        if in_microseconds || (1..=VOLUME).all(|at| places(at) == SPOT_PLACES) {
            return Some(Market::Spot);
        }
        // Only the futures archive has a header. Without it, futures still keep their trailing
        // zeros, and give a turnover the places of a price and a size together. A spreadsheet or
        // a data frame keeps neither.
        let archives_header = self.has_label("count") && self.has_label("takerbuyvolume");
        let padded =
            self.rows.iter().filter_map(|row| row.get(1..=4)).flatten().any(|price| {
                price.ends_with(b"0") && price.contains(&b'.') && !price.ends_with(b".0")
            });
        let multiplied = places(VOLUME) > 0 && places(QUOTE_VOLUME) == places(1) + places(VOLUME);
        (archives_header || padded && multiplied).then_some(Market::Perp)
    }
}
