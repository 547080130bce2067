//! Making a market context from the exchange's public data.

use paperfloor_core::{Code, Fault, Interval, Market, Price, Problem, Rate, Symbol, Time};
use paperfloor_feeds::{Venue, VenueName, in_parallel, problems::RESTRICTED};
use paperfloor_floor::{ClockKind, FloorState};
use paperfloor_thesis::{Document, FAMILIES, Finding, MarketContext, SCHEMA_VERSION};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Saving, market_data::Reader};
use crate::{
    Alias, Command, Context, Done, Notes, Reply, Risk, Scope, SeatKind,
    documents::{Lifted, Submitted, read_document},
    seats,
};

const MAKER: &str = "paperfloor context build";
const MINUTE: Interval = Interval::MINUTE;
/// Two weeks, which keeps a context under 4 MB.
const MOST_BARS: u32 = 14 * 24 * 60;

const PAST_THE_CLOCK: Problem = Code::FORBIDDEN.problem(
    "Today's market lies past a replay floor's clock.",
    "Read this floor's own data with `market bars` or `market bundle`.",
);

/// Make a market context from a venue's public data on a perpetual, ready for `context run`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ContextBuild {
    symbol: Symbol,
    /// Default: a live floor's own, or else Binance, or Kraken where Binance is restricted.
    venue: Option<VenueName>,
    /// One-minute bars to include. Default: 100, or all that a context floor is waiting for.
    #[schemars(range(min = 1, max = MOST_BARS))]
    bars: Option<u32>,
    /// The signal that prompted this context: `event_id`, `signal_type`, `content` and any more.
    source_event: Option<Submitted>,
    /// The symbol's row in an anomaly panel, with its `source_values`.
    anomaly_symbol: Option<Submitted>,
    /// Put the whole context in the reply, some 20 KB.
    full: Option<bool>,
    #[serde(flatten)]
    saving: Saving,
}

#[derive(Serialize, JsonSchema)]
pub struct Built {
    /// Names this context to `context run`.
    context_id: String,
    symbol: Symbol,
    generated_at: Time,
    last_price: Option<Price>,
    bid: Option<Price>,
    ask: Option<Price>,
    price_change_pct: Option<Rate>,
    accepted_families: Vec<&'static str>,
    /// Those with a request that failed.
    rejected_families: Vec<&'static str>,
    findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Value>,
}

impl Command for ContextBuild {
    const NAME: &str = "context build";
    const RISK: Risk = Risk::NetworkReadonly;
    const SEATS: &[SeatKind] = seats::TRADING;
    const SCOPE: Scope = Scope::FloorIfAny;
    const DOCUMENTS: &[&str] = &["source_event", "anomaly_symbol"];
    const ALIASES: &[Alias] =
        &[Alias::new("agent-market-context").with_defaults(r#"{"full": true}"#)];
    const EXAMPLE: &str = r#"{"symbol": "BTCUSDT"}"#;
    const SLOW: bool = true;
    type Output = Built;

    fn run(mut self, context: &Context) -> Result<Done<Built>, Fault> {
        self.saving.check(context)?;
        // A script builds to the same file again and again.
        let before = self.saving.output.as_ref().and_then(|path| read_document(path).ok());
        self.saving.overwrite.get_or_insert(before.is_some_and(|it| is_as_built(&it)));
        let view = context.floor_if_any()?.map(|_| context.view()).transpose()?;
        let on_replay = view.is_some_and(|view| view.charter.clock == ClockKind::Replay);
        if on_replay && context.seat().trader().is_some() {
            return Err(PAST_THE_CLOCK.into());
        }
        let venue = venue_for_contexts(context, self.venue)?;
        let (document, now) = (self.fetch(context, &venue)?, venue.now());
        let checked = document.accept::<MarketContext>(context)?;
        let (audited, manifest) = (checked.document.audited, self.saving.save(&document.json)?);
        let book = audited.prices.book();
        let built = Built {
            context_id: document.id.to_string(),
            symbol: self.symbol,
            generated_at: now,
            last_price: audited.prices.last(),
            bid: book.and_then(|book| Some(book.bids.first()?.0)),
            ask: book.and_then(|book| Some(book.asks.first()?.0)),
            price_change_pct: audited.prices.day_change_pct,
            accepted_families: audited.accepted_families,
            rejected_families: audited.rejected_families,
            findings: checked.findings,
            context: (self.full == Some(true)).then_some(document.json),
        };
        let mut notes = Notes::default();
        notes.prices_from(&venue.name().to_string());
        // A whole context is among the home's documents already.
        let keep = self.full != Some(true);
        let reply = Reply { as_of: Some(now), manifest, keep, ..Reply::new(built).noted(notes) };
        // A replay floor's journal holds no wall-clock time.
        if on_replay { context.on_home(|_| Ok(reply)) } else { context.answer(reply) }
    }
}

impl ContextBuild {
    fn fetch(&self, context: &Context, venue: &Venue) -> Result<Lifted, Fault> {
        let (guard, now) = (context.home.guard()?, venue.now());
        let bars = self.bars.map_or_else(|| self.bars_wanted(context, now), Ok)?;
        let reader = Reader { guard, venue, listing: venue.listing(&self.symbol)?, bars };
        let wanted =
            FAMILIES.iter().flat_map(|family| family.endpoints.iter().map(|it| (family.name, *it)));
        let wanted: Vec<_> = wanted.collect();
        let replies = in_parallel(&wanted, |&(family, endpoint)| reader.read(family, endpoint));
        let source = format!("{}_public_rest", venue.name());
        let mut items = Vec::new();
        for ((family, endpoint), reply) in wanted.into_iter().zip(replies) {
            let mut item = json!({"family": family, "endpoint": endpoint, "method": "GET",
                "ok": reply.is_ok(), "fetched_at": now, "provenance": {"source": source}});
            match reply {
                Ok(data) => item["data"] = data,
                // A context floor would take the missing minutes for ones in which nothing happened.
                Err(fault) if ["klines", "funding_rate"].contains(&family) => return Err(fault),
                Err(fault) => item["error"] = json!({"code": fault.code().name}),
            }
            items.push(item);
        }
        let mut document = json!({
            "schema": MarketContext::KIND.id(),
            "schema_version": SCHEMA_VERSION,
            "symbol": self.symbol,
            "mode": "public_readonly",
            "generated_at": now,
            "provenance": {"source_manifest": MAKER, "agent": "paperfloor"},
            "market_data": items,
        });
        for (name, part) in
            [("source_event", self.source_event), ("anomaly_symbol", self.anomaly_symbol)]
        {
            part.inspect(|part| document[name] = context.lifted(*part).json.clone());
        }
        Ok(Lifted::new(document))
    }

    fn bars_wanted(&self, context: &Context, now: Time) -> Result<u32, Fault> {
        let since = |state: &FloorState, _: &_| Ok(state.awaits_context_since(&self.symbol));
        let since = context.floor_if_any()?.map(|floor| floor.gateway().peek(since)).transpose()?;
        let minutes = (now.millis() - since.flatten().unwrap_or(now).millis()) / MINUTE.millis();
        Ok((minutes + 2).clamp(100, MOST_BARS.into()) as u32)
    }
}

fn is_as_built(context: &Value) -> bool {
    context["provenance"]["source_manifest"] == MAKER && context["agent_trade_thesis"].is_null()
}

/// The named venue, or a live floor's own. Otherwise the first that serves the region: a passing
/// fault must not settle one venue's position at another's prices.
pub(crate) fn venue_for_contexts(
    context: &Context,
    named: Option<VenueName>,
) -> Result<Venue, Fault> {
    let charter = context.floor_if_any()?.map(|floor| floor.charter()).transpose()?.flatten();
    let connect = |name| Venue::connect(context.home.guard()?, name, Market::Perp);
    if let Some(chosen) = named.or(charter.and_then(|charter| charter.venue())) {
        return connect(chosen);
    }
    let serves = |it: &Result<_, Fault>| !it.as_ref().is_err_and(|it| it.problem() == RESTRICTED);
    VenueName::ALL.into_iter().map(connect).find(serves).unwrap_or_else(|| Err(RESTRICTED.into()))
}
