//! Funding.

use paperfloor_core::{Interval, Market};

use crate::scene::{Scene, both_ways, both_ways_at, read, word};

#[test]
fn only_recorded_events_are_charged() {
    let mut scene = Scene::at(Interval::HOUR, "500");
    for hour in [1, 9, 13, 14] {
        scene.funding(hour * 60, "0.0002", None);
    }
    scene.place("buy quantity=4 leverage=1");
    (0..18).for_each(|_| _ = scene.bar("500"));
    assert_eq!(scene.news()[1..], ["funding -0.4"; 4]);
    scene.has_balance("9998.4");
}

#[test]
fn longs_pay_a_positive_rate_on_the_mark_at_any_interval() {
    let cases = [
        ("buy", "0.0003", "-0.9"),
        ("sell", "0.0003", "0.9"),
        ("buy", "-0.0003", "0.9"),
        ("sell", "-0.0003", "-0.9"),
    ];
    for ((side, rate, amount), minutes) in
        cases.into_iter().flat_map(|case| [(case, 1), (case, 60)])
    {
        let mut scene = Scene::at(Interval::MINUTE.times(minutes), "900");
        scene.funding(90, rate, Some("1000")).place(&format!("{side} quantity=3 leverage=1"));
        (0..120 / minutes).for_each(|_| _ = scene.bar("900"));
        assert_eq!(word(scene.position().funding), amount, "{side} {rate} {minutes}");
    }
}

#[test]
fn the_mark_is_the_events_own_else_a_mark_bars_open_else_the_close() {
    let mut scene = Scene::new("100");
    scene.open("quantity=1");
    for (minute, mark) in [(1, "300"), (2, "200")] {
        let bar = scene.parse(scene.now + Interval::MINUTE.times(minute), mark);
        scene.funding_marks.push(bar);
    }
    scene.funding(1, "0.0001", Some("400")).funding(2, "0.0001", None).funding(3, "0.0001", None);
    scene.bar("100").bar("100").bar("100 110 100 110");
    scene.saw(&["funding -0.04", "funding -0.02", "funding -0.011"]);
}

#[test]
fn payments_round_up_and_receipts_down() {
    // 100 × 0.12345678 × 0.0001 = 0.0012345678
    both_ways(|scene| {
        scene.open("quantity=0.12345678").funding(1, "0.0001", None).funding(2, "-0.0001", None);
        scene.bar("100").bar("100").saw(&["funding -0.00123457", "funding 0.00123456"]);
    });
}

#[test]
fn an_event_at_a_close_falls_on_what_is_held_then() {
    both_ways(|scene| {
        scene.funding(0, "0.0001", None).funding(1, "0.0002", None).funding(2, "0.0004", None);
        scene.place("buy quantity=1 leverage=1 stop_loss=95").bar("100").bar("100 100 90 100");
        scene.saw(&[
            "buy 1 at 100 order at_open",
            "funding -0.02",
            "sell 1 at 95 stop_loss at_trigger",
        ]);
    });
}

#[test]
fn events_in_a_gap_settle_at_the_last_close_when_their_time_comes() {
    let mut scene = Scene::new("100");
    scene.open("quantity=1").bar("110").funding(3, "0.001", None).funding(5, "0.002", None);
    scene.wait(Interval::MINUTE.times(2)).saw(&[]).wait(Interval::MINUTE).saw(&["funding -0.11"]);
    scene.wait(Interval::MINUTE.times(2)).bar("150").saw(&["funding -0.22"]);
}

#[test]
fn where_a_coarse_bar_cannot_tell_a_position_pays_and_does_not_receive() {
    for (rate, paid) in [("0.0005", &["funding -0.1"][..]), ("-0.0005", &[])] {
        both_ways_at(Interval::HOUR, |scene| {
            scene.place("buy type=limit price=99 quantity=2 leverage=1 stop_loss=95");
            scene.funding(30, rate, Some("100")).bar("100 100 98 100");
            scene.saw(&[&["buy 2 at 99 order at_limit"], paid].concat());
            scene.funding(30, rate, Some("100")).bar("100 100 90 100");
            scene.saw(&[paid, &["sell 2 at 95 stop_loss at_trigger"]].concat());
            assert_eq!(
                word(scene.last_trade().funding),
                if paid.is_empty() { "0" } else { "-0.2" }
            );
        });
    }
}

#[test]
fn a_payment_comes_out_of_free_cash_and_then_out_of_margin() {
    // 999 at 100 and 10× leaves 10 free. Of the 999 due, 989 comes from the margin of 9,990.
    // Long: (99,900 − 9,001) ÷ (999 × 0.99). Short: (99,900 + 9,001) ÷ (999 × 1.01).
    both_ways(|scene| {
        scene.place("buy quantity=999 leverage=10").funding(1, "0.01", None).bar("100");
        let expected = if scene.mirrored { "107.93070298" } else { "91.90908080" };
        let position = scene.has_available("0").has_balance("9001").position();
        assert_eq!(
            (position.margin, position.liquidation_price),
            (read(9001), Some(read(expected)))
        );
    });
}

#[test]
fn after_a_large_receipt_nothing_closes_at_better_than_the_close() {
    let cases = [
        ("-0.001", "100 100 97 98", "sell 1 at 98 order after_funding"),
        ("-0.001", "100 103 100 102", "sell 1 at 100 order at_open"),
        ("-0.00099", "100 100 97 98", "sell 1 at 100 order at_open"),
        ("0.001", "100 100 97 98", "sell 1 at 100 order at_open"),
    ];
    for (rate, bar, fill) in cases {
        both_ways(|scene| {
            scene.funding(1, rate, None).open("quantity=1");
            scene.place("sell quantity=1").bar(bar).saw(&[fill]);
        });
    }
    both_ways(|scene| {
        scene.funding(1, "-0.02", None).open("quantity=1 stop_loss=99.9");
        scene.place("sell type=limit price=100 quantity=1").bar("100 101 97 98");
        scene.saw(&["sell 1 at 98 stop_loss after_funding ambiguous", "cancel o2 position_closed"]);
    });
}

#[test]
fn a_spot_holding_receives_a_dividend() {
    let mut scene = Scene::new("100");
    scene.instruments[0].market = Market::Spot;
    scene.open("quantity=1").funding(1, "-0.01", None).bar("100").saw(&["funding 1"]);
}
