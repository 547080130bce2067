//! Making a new trader a bot.

use paperfloor_core::{Code, Fault, Problem};
use paperfloor_floor::{Applicant, Desk, FloorAction, Name, Post, WarmUp};
use paperfloor_strategy::Strategy;
use paperfloor_traders::bots::{Config, SPECIALIZATIONS};

use super::strategy::{Ready, Terms};
use crate::{Context, Notes, arguments::decode};

const BY_FILE: &str = "strategy";

const NO_BOT: Problem = Code::USAGE
    .problem("Only a bot has a `config`.", "Give `specialization` too, or leave `config` out.");
const STRATEGY_OR_NOT: Problem = Code::USAGE.problem(
    "The specialization `strategy` goes with a `strategy`, and no other does.",
    "Give a strategy file, or the name of a built-in bot.",
);

/// The help of `specialization`, so that a new bot is named in it.
pub(super) fn specializations() -> String {
    let names = Vec::from_iter(SPECIALIZATIONS.iter().map(|it| it.name)).join("`, `");
    format!("Makes it a bot, which acts as the clock moves: `{names}`.")
}

pub(super) enum Hire {
    Bot(Post),
    Strategy(Box<Ready>),
}

impl Hire {
    /// On a live floor it lists markets and fetches their history, so it runs outside the lock.
    pub fn prepare(
        context: &Context,
        specialization: Option<&str>,
        strategy: Option<Strategy>,
        config: Option<Config>,
    ) -> Result<Option<Self>, Fault> {
        Ok(Some(match (specialization, strategy) {
            (None, None) => return config.map_or(Ok(None), |_| Err(NO_BOT.at("config"))),
            (None | Some(BY_FILE), Some(strategy)) => {
                let terms = decode::<Terms>(config.unwrap_or_default().into());
                let terms = terms.map_err(|fault| fault.within("config"))?;
                Self::Strategy(terms.prepare(context, strategy, None)?.into())
            }
            (Some(BY_FILE), None) | (_, Some(_)) => return Err(STRATEGY_OR_NOT.at("strategy")),
            (Some(name), None) => Self::Bot(post(context, name, &config.unwrap_or_default())?),
        }))
    }

    pub fn start(self, context: &Context, desk: &mut Desk, trader: &Name) -> Result<Notes, Fault> {
        let post = match self {
            Self::Strategy(ready) => return ready.start(context, desk, trader),
            Self::Bot(post) => post,
        };
        desk.pin(context.home, post.warm_up.iter().flat_map(WarmUp::hashes).collect())?;
        let view = desk.view();
        let notes = Notes::of_markets(&view, post.markets.iter().map(|&id| (id, view.now())))?;
        desk.perform(FloorAction::Hire { trader: trader.clone(), post: post.into() })?;
        Ok(notes)
    }
}

fn post(context: &Context, specialization: &str, config: &Config) -> Result<Post, Fault> {
    let applicant = Applicant::new(specialization, config)?;
    let (symbol, markets) = applicant.wants(&context.view()?)?;
    let mut post = applicant.post;
    for market in markets {
        let listed = context.list(&symbol, Some(market));
        let id = listed.and_then(|_| context.view()?.markets.find(&symbol, Some(market)));
        post.markets.push(id.map_err(|fault| fault.within("config"))?);
    }
    post.stake.symbol = Some(symbol);
    if context.live_feed()?.is_some() {
        post.warm_up = context.warm_up_for_bot(&post.markets)?;
    }
    Ok(post)
}
