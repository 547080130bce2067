//! Tokens, which give a seat to a caller of the server.

use paperfloor_core::{Code, Fault, Interval, Problem, Time};
use paperfloor_floor::{Name, Seat, TOKENS, Token, wall_clock};
use paperfloor_journal::Order;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Command, Context, Done, Reply, Risk, Scope, SeatKind,
    paging::{MOST_ROWS, page_of_rows},
    seats,
};

const WHOLE_HOME: Problem = Code::INVALID_ARGUMENT.problem(
    "Only a trader's token is bound to a floor or a trader; this seat reaches the whole home.",
    "Leave out `floor` and `trader`, or use the seat `trader`.",
);
const FLOOR_GONE: Problem =
    Code::NOT_FOUND.problem("The floor has just been removed.", "See `floor list`.");
const WHICH_TOKEN: Problem =
    Code::USAGE.problem("No known token is named.", "Give a `token_id` from `token list`.");

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Grant {
    Operator,
    Trader,
    Viewer,
    Bridge,
}

#[derive(Serialize, JsonSchema)]
pub struct Issued {
    token_id: String,
    seat: SeatKind,
    floor: Option<Name>,
    trader: Option<Name>,
    revoked: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<Time>,
    /// Only in the reply that creates it.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

impl From<Token> for Issued {
    fn from(token: Token) -> Self {
        let seat = token.seat.kind();
        let (floor, trader) = match token.seat {
            Seat::Trader { floor, trader } => (Some(floor), Some(trader)),
            _ => (None, None),
        };
        let Token { id: token_id, revoked, expires_at, .. } = token;
        Self { token_id, seat, floor, trader, revoked, expires_at, token: None }
    }
}

/// Create a token for a seat. It is shown only this once, and only its hash is stored.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TokenCreate {
    seat: Grant,
    /// A trader's floor, where there are several.
    floor: Option<Name>,
    /// The trader, where its floor has several.
    trader: Option<Name>,
    /// How long it lasts. Default: until it is revoked.
    #[schemars(range(min = 1))]
    valid_seconds: Option<u32>,
}

impl Command for TokenCreate {
    const NAME: &str = "token create";
    const RISK: Risk = Risk::SecurityOrSupplyChain;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"seat": "viewer"}"#;
    const SECRET: Option<&str> = Some("token");
    type Output = Issued;

    fn run(self, context: &Context) -> Result<Done<Issued>, Fault> {
        let seat = match self.seat {
            Grant::Trader => {
                let floor = context.home.floor(self.floor.as_ref())?;
                let named = self.trader.as_ref();
                let trader = floor.gateway().peek(|state, _| Ok(state.trader(named)?.0.clone()))?;
                Seat::Trader { floor: floor.name().clone(), trader }
            }
            _ if self.floor.is_some() || self.trader.is_some() => return Err(WHOLE_HOME.at("seat")),
            Grant::Operator => Seat::Operator,
            Grant::Viewer => Seat::Viewer,
            Grant::Bridge => Seat::Bridge,
        };
        context.on_home(|turn| {
            if matches!(&seat, Seat::Trader { floor, .. } if !turn.state().floors.contains(floor)) {
                return Err(FLOOR_GONE.at("floor"));
            }
            let end = |seconds: u32| wall_clock() + Interval::SECOND.times(seconds.into());
            let (token, secret) = turn.create_token_until(seat, self.valid_seconds.map(end))?;
            Ok(Reply::new(Issued { token: Some(secret), ..token.into() }))
        })
    }
}

/// Revoke a token. Its very next call is refused, on every server of this home.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TokenRevoke {
    /// From `token list`.
    token_id: Option<String>,
    /// The token itself, where its id is not known.
    #[serde(skip_serializing)]
    token: Option<String>,
}

impl Command for TokenRevoke {
    const NAME: &str = "token revoke";
    const RISK: Risk = Risk::SecurityOrSupplyChain;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    const EXAMPLE: &str = r#"{"token_id": "token-1"}"#;
    const ERRORS: &[Code] = &[Code::NOT_FOUND];
    type Output = Issued;

    fn run(self, context: &Context) -> Result<Done<Issued>, Fault> {
        context.on_home(|turn| {
            let by_secret = self.token.map(|secret| Token::with_secret(turn.reader(), &secret));
            let id = self.token_id.or(by_secret.transpose()?.flatten().map(|token| token.id));
            Ok(Reply::new(
                turn.revoke_token(&id.ok_or_else(|| WHICH_TOKEN.at("token_id"))?)?.into(),
            ))
        })
    }
}

/// List the ids and seats of all tokens.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TokenList {
    /// The most rows to return.
    #[schemars(range(min = 1, max = MOST_ROWS))]
    limit: Option<u32>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Tokens {
    tokens: Vec<Issued>,
}

impl Command for TokenList {
    const NAME: &str = "token list";
    const RISK: Risk = Risk::LocalReadonly;
    const SEATS: &[SeatKind] = seats::OPERATOR;
    const SCOPE: Scope = Scope::Home;
    type Output = Tokens;

    fn run(self, context: &Context) -> Result<Done<Tokens>, Fault> {
        context.on_home(|turn| {
            let cursor = self.cursor.as_deref();
            let (tokens, next) = page_of_rows::<Token>(
                turn.reader(),
                (TOKENS, ""),
                Order::Rising,
                self.limit,
                cursor,
            )?;
            let tokens = tokens.into_iter().map(Issued::from).collect();
            Ok(Reply::new(Tokens { tokens }).paged(next))
        })
    }
}
