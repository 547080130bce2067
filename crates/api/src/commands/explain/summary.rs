//! An explanation in plain sentences, one a line.

use paperfloor_core::{Cause, Direction, Money};
use serde_json::json;

use super::{ExitsAt, Explained, Explanation, Profit};

const MOST_QUOTED_CHARACTERS: usize = 200;

/// Quoted as JSON, so that a trader's text cannot pass for a line of ours.
fn quote(text: &str) -> String {
    let mut letters = text.chars();
    let start: String = letters.by_ref().take(MOST_QUOTED_CHARACTERS).collect();
    json!(start + letters.next().map_or("", |_| "…")).to_string()
}

impl Explanation {
    pub(super) fn in_words(&self) -> String {
        let lines = [
            Some(self.entry()),
            self.opened_by
                .as_ref()
                .map(|it| format!("It was opened by {}.", it.replace('\n', " "))),
            self.signal(),
            self.reading(),
            self.words(),
            self.plan(),
            Some(self.exit()),
            Some(self.profit.in_words(self.closed_at.is_some())),
        ];
        lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
    }

    fn entry(&self) -> String {
        let Self { trader, symbol, leverage, opened_at, .. } = self;
        let side = if self.side == Direction::Long { "long" } else { "short" };
        let (quantity, price) = (self.fills[0].fill.quantity, self.fills[0].fill.price);
        format!(
            "At {opened_at}, {trader} went {side} {symbol} at {leverage}x, first with {quantity} at {price}."
        )
    }

    fn signal(&self) -> Option<String> {
        let thesis = self.thesis.as_ref()?;
        let signal = thesis.signal_type.as_ref().map(|it| format!(", on the signal {}", quote(it)));
        let confidence = thesis.confidence.map(|it| format!(", with a stated confidence of {it}"));
        let [signal, confidence] = [signal, confidence].map(Option::unwrap_or_default);
        Some(format!("It came through the thesis gate{signal}{confidence}."))
    }

    fn reading(&self) -> Option<String> {
        let mut commands: Vec<_> = self.reads.iter().map(|read| read.command.as_str()).collect();
        commands.dedup();
        (!commands.is_empty()).then(|| format!("It had last read: {}.", commands.join(", ")))
    }

    fn words(&self) -> Option<String> {
        match self.reason.as_ref().or(self.said.as_ref()) {
            Some(words) => Some(format!("It said: {}", quote(words))),
            None => self.opened_by.is_none().then(|| "It gave no reason.".into()),
        }
    }

    fn plan(&self) -> Option<String> {
        let (first, later) = self.exits.split_first()?;
        let changed = |last: &ExitsAt| format!(" From {} it had {}.", last.time, last.in_words());
        let changed = later.last().map(changed).unwrap_or_default();
        Some(format!("It opened with {}.{changed}", first.in_words()))
    }

    fn exit(&self) -> String {
        let (Some(cause), Some(last)) = (self.closed_by, self.fills.last()) else {
            return "It is still open.".into();
        };
        let closer = match cause {
            Cause::Order => "an order",
            Cause::StopLoss => "its stop",
            Cause::TakeProfit => "its target",
            Cause::TimeStop => "its time stop",
            Cause::Liquidation => "a liquidation",
            Cause::Delisting => "a delisting",
        };
        format!(
            "At {}, {closer} closed it at {}.\n{}",
            last.fill.time,
            last.fill.price,
            last.in_words()
        )
    }
}

impl ExitsAt {
    fn in_words(&self) -> String {
        let exits = [
            self.stop_loss.map(|it| format!("a stop at {it}")),
            self.trailing_stop.map(|it| format!("a trailing stop at {it}")),
            self.take_profit.map(|it| format!("a target at {it}")),
            self.time_stop.map(|it| format!("a time stop at {it}")),
        ];
        let exits: Vec<_> = exits.into_iter().flatten().collect();
        if exits.is_empty() { "no stop or target".into() } else { exits.join(" and ") }
    }
}

impl Explained {
    fn in_words(&self) -> String {
        let mut words = self.why.to_owned();
        if let Some(bar) = &self.bar {
            words += &format!(
                " That bar opened at {}, and ran from {} to {}.",
                bar.open, bar.low, bar.high
            );
        }
        if self.fill.ambiguous {
            words += " The bar could not tell what came first, so the worse case was taken.";
        }
        if let Some(reason) = &self.reason {
            words += &format!("\nOn closing it said: {}", quote(reason));
        }
        words
    }
}

impl Profit {
    fn in_words(&self, is_closed: bool) -> String {
        let signed = |it: Money| if it > Money::ZERO { format!("+{it}") } else { it.to_string() };
        let [net, price, slippage, fees, funding] =
            [self.net, self.price, -self.slippage, -self.fees, self.funding].map(signed);
        let when = if is_closed { "" } else { " so far" };
        format!(
            "Net{when} {net}: price {price}, slippage {slippage}, fees {fees}, funding {funding}."
        )
    }
}
