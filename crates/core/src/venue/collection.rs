//! A collection of like items: a mint that sells out, and a thin resale market.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Holding, ONE, Venue, VenueKind, VenueRow, VenueState, Verb,
    dealer::{Dealer, Draft, Sizing, TOO_THIN},
    rest_of,
};
use crate::{
    Code, Fault, Interval, Money, Overflow, Price, Problem, Quantity, Rate, Round, Time, Value,
    exact::scaled,
};

/// Each item that a trader buys or sells in one period moves the next one's price by 1%.
const IMPACT: i128 = ONE / 100;
/// A trader takes a tenth of a period's sales, rounded up, and never more than this.
const MOST_ITEMS_A_PERIOD: i128 = 25;

const SOLD_OUT: Problem = Code::INVALID_ARGUMENT
    .problem("The mint has too few items left.", "Mint at most `most`, or buy on resale.");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Collection {
    pub supply: u32,
    pub mint_price: Price,
    /// The creator's and the marketplace's shares of a sale, which the seller pays.
    pub royalty: Rate,
    pub market_fee: Rate,
    /// How far the first ask lies above the going price, and the first bid below it.
    pub spread: Rate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct CollectionState {
    /// The going price on resale.
    pub price: Price,
    /// What the first item bought would cost, before gas.
    pub ask: Money,
    /// What the first item sold would bring after royalty and fee, before gas.
    pub net_bid: Money,
    /// How many items one trader can buy, and how many it can sell, until the next price.
    pub resale_room: u32,
    pub mint_price: Price,
    /// What others have left to mint. 0 once it is sold out.
    pub unminted: u32,
    pub supply: u32,
    pub royalty: Rate,
    pub market_fee: Rate,
}

/// The cash for `count` items from the `first` on, at a price that starts `spread` away.
fn ladder(
    price: Price,
    spread: Rate,
    (first, count): (u32, u32),
    round: Round,
) -> Result<Money, Overflow> {
    let (first, count) = (i128::from(first), i128::from(count));
    let away = count * i128::from(spread.units()) + IMPACT * count * (2 * first + count - 1) / 2;
    let items = count * ONE + if round == Round::Up { away } else { -away };
    scaled(price.units().into(), items, ONE, round).map(Money::from_units)
}

impl Collection {
    fn room(row: &VenueRow) -> u32 {
        ((row.size.units() / ONE + 9) / 10).min(MOST_ITEMS_A_PERIOD) as u32
    }

    fn unminted(self, row: &VenueRow) -> u32 {
        self.supply - row.index as u32
    }

    /// What `count` items cost a trader who has `bought` some at this price already.
    fn asked(self, price: Price, bought: u32, count: u32) -> Result<Money, Overflow> {
        ladder(price, self.spread, (bought, count), Round::Up)
    }

    /// What a sale leaves the seller, and what it pays in royalty and fee.
    fn bid(self, price: Price, sold: u32, count: u32) -> Result<[Money; 2], Overflow> {
        let paid = ladder(price, self.spread, (sold, count), Round::Down)?;
        let kept = rest_of(self.royalty) - i128::from(self.market_fee.units());
        let net = Money::from_units(scaled(paid.units(), kept, ONE, Round::Down)?);
        Ok([net, paid - net])
    }

    /// What the first item sold leaves the seller.
    fn net_bid(self, price: Price) -> Result<Money, Overflow> {
        self.bid(price, 0, 1).map(|[net, _]| net)
    }

    /// Gives sales their count of minted items. Others mint evenly over `mint_time` from the
    /// first row, and take all the rest as soon as a fresh item could be sold at a profit.
    pub fn rows(self, sales: &[VenueRow], mint_time: Interval) -> Result<Vec<VenueRow>, Overflow> {
        let (supply, mut minted) = (i128::from(self.supply), 0);
        let with_minted = |row: &VenueRow| {
            let age = i128::from(row.time.millis() - sales[0].time.millis());
            let pays = self.net_bid(row.price)?.units() > self.mint_price.units().into();
            let due = if pays { supply } else { supply * age / i128::from(mint_time.millis()) };
            minted = due.clamp(minted, supply);
            Ok(VenueRow { index: minted, ..*row })
        };
        sales.iter().map(with_minted).collect()
    }
}

impl Dealer for Collection {
    fn kind(&self) -> VenueKind {
        VenueKind::Collection
    }

    fn state(&self, _: &Venue, row: &VenueRow, _: Time) -> Result<VenueState, Overflow> {
        Ok(VenueState::Collection(CollectionState {
            price: row.price,
            ask: self.asked(row.price, 0, 1)?,
            net_bid: self.net_bid(row.price)?,
            resale_room: Self::room(row),
            mint_price: self.mint_price,
            unminted: self.unminted(row),
            supply: self.supply,
            royalty: self.royalty,
            market_fee: self.market_fee,
        }))
    }

    fn sizing(&self, verb: Verb) -> Option<Sizing> {
        matches!(verb, Verb::Buy | Verb::Sell | Verb::Mint).then_some(Sizing::Items)
    }

    fn deal(&self, draft: &mut Draft) -> Result<(), Fault> {
        let (price, room) = (draft.row.price, Self::room(draft.row));
        let count = |items: Quantity, most: u32, problem: Problem| {
            let count = u32::try_from(items.units() / ONE).ok();
            let fault = || problem.at("quantity").with("most", most);
            count.filter(|&count| count <= most).ok_or_else(fault)
        };
        let Holding { bought, sold, minted, .. } = draft.holding;
        if draft.action.verb == Verb::Sell {
            let given = draft.holding.owned.take(draft.action.quantity)?;
            let count = count(given.quantity, room - sold, TOO_THIN)?;
            let [net, fee] = self.bid(price, sold, count)?;
            draft.holding.sold += count;
            draft.receive(given, net, fee);
            return Ok(());
        }
        let items = draft.action.quantity.unwrap_or_default();
        let cash = if draft.action.verb == Verb::Mint {
            let left = self.unminted(draft.row).saturating_sub(minted);
            draft.holding.minted += count(items, left, SOLD_OUT)?;
            Value::of(self.mint_price, items)?.money(Round::Up)?
        } else {
            let count = count(items, room - bought, TOO_THIN)?;
            draft.holding.bought += count;
            self.asked(price, bought, count)?
        };
        let cost = draft.pay(items, cash, Money::ZERO)?;
        draft.holding.owned.add(items, cost);
        draft.check_part(draft.holding.owned.quantity, Quantity::whole(self.supply.into()))
    }

    fn worth(&self, holding: &Holding, row: &VenueRow) -> Result<(Money, Money), Overflow> {
        let each = self.net_bid(row.price)?.units();
        let all = scaled(each, holding.owned.quantity.units(), ONE, Round::Down)?;
        Ok((Money::from_units(all), Money::ZERO))
    }

    fn renew(&self, holding: &mut Holding, _: &VenueRow) -> Result<(), Overflow> {
        (holding.bought, holding.sold) = (0, 0);
        Ok(())
    }
}
