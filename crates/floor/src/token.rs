//! Tokens, which fix a caller's seat. Only their hashes are stored.

use paperfloor_core::{Code, Fault, Problem, Time};
use paperfloor_journal::{Hash, Reader, Rows};
use serde::{Deserialize, Serialize};

use crate::{HomeEvent, HomeState, Seat, Turn, wall_clock};

/// Index rows of [`Token`]s, by id.
pub const TOKENS: &str = "token";
const TOKENS_BY_HASH: &str = "token_hash";

const UNKNOWN_TOKEN: Problem = Code::UNAUTHORIZED.problem(
    "This token is unknown, has expired or has been revoked.",
    "Ask the operator for a token: `paperfloor token create --seat SEAT`.",
);
const NO_SUCH_TOKEN: Problem =
    Code::NOT_FOUND.problem("There is no such token.", "See `token list` for the ids.");
const NO_RANDOMNESS: Problem = Code::STORAGE_FAILED
    .problem("The system gave no random bytes for a token.", "Send the call again.");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Token {
    pub id: String,
    pub hash: Hash,
    pub seat: Seat,
    pub revoked: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Time>,
}

impl Token {
    pub(crate) fn index(&self, rows: &mut Rows) {
        rows.put(TOKENS, "", &self.id, self);
        rows.put(TOKENS_BY_HASH, "", &self.hash.to_string(), self);
    }

    /// Finds a token by its secret. A secret has 256 random bits, so a fast hash is enough.
    pub fn with_secret(reader: &Reader, secret: &str) -> Result<Option<Self>, Fault> {
        reader.row(TOKENS_BY_HASH, "", &Hash::of(secret.trim().as_bytes()).to_string())
    }

    pub(crate) fn seat_of(reader: &Reader, secret: &str) -> Result<Seat, Fault> {
        let holds = |it: &Self| !it.revoked && it.expires_at.is_none_or(|end| wall_clock() < end);
        let token = Self::with_secret(reader, secret)?.filter(holds);
        token.map(|token| token.seat).ok_or_else(|| UNKNOWN_TOKEN.into())
    }
}

impl Turn<'_, HomeState> {
    /// Returns the token and its secret, which can never be shown again.
    pub fn create_token(&mut self, seat: Seat) -> Result<(Token, String), Fault> {
        self.create_token_until(seat, None)
    }

    pub fn create_token_until(
        &mut self,
        seat: Seat,
        expires_at: Option<Time>,
    ) -> Result<(Token, String), Fault> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|_| NO_RANDOMNESS)?;
        let secret = format!("pf_{}", Hash::of(&random));
        let id = format!("token-{}", self.state().tokens_created + 1);
        let token =
            Token { id, hash: Hash::of(secret.as_bytes()), seat, revoked: false, expires_at };
        self.emit(HomeEvent::TokenCreated(token.clone()));
        Ok((token, secret))
    }

    pub fn revoke_token(&mut self, id: &str) -> Result<Token, Fault> {
        let token =
            self.reader().row(TOKENS, "", id)?.ok_or_else(|| NO_SUCH_TOKEN.at("token_id"))?;
        let token = Token { revoked: true, ..token };
        self.emit(HomeEvent::TokenRevoked(token.clone()));
        Ok(token)
    }
}
