// A trader's fills and levels on its floor's candles.
import { useState } from "preact/hooks";
import type { Data } from "../../api/envelope";
import { dataOf, useRead } from "../../api/live";
import type { Level } from "../../chart/CandleChart";
import { Candles } from "../../chart/Candles";
import { viewIn } from "../../chart/view";
import { minute, seconds, timeOf } from "../../format";
import { here, navigate, useRoute } from "../../router";

export const MOST_MARKS = 400;

interface Props {
  terms: Data<"floor show">;
  account: Data<"account show">;
  /** The newest fills and trades, as of `then`. */
  marks: Data<"chart fills">;
  then?: string;
  chosen?: string;
}

/** The time before which there are fills that these leave out. */
function cutOf({ fill_count, fills }: Data<"chart fills">) {
  return fill_count > fills.length ? fills.at(-1)?.time : undefined;
}

export function TraderChart({ terms, account, marks, then, chosen }: Props) {
  const own = { floor: terms.floor, trader: account.trader };
  // Taken once, so that the chart does not jump with every new trade.
  const [usual] = useState(
    account.positions[0] ?? marks.fills[0] ?? { symbol: terms.symbols[0] ?? "BTCUSDT" },
  );
  const view = viewIn(useRoute().query, usual);
  const onChart = (it: { symbol: string; market: string }) =>
    it.symbol === view.symbol && it.market === (view.market ?? it.market);

  const [from = -Infinity, to = Infinity] = view.span ?? [];
  const needsOlder = from < seconds(cutOf(marks) ?? "") && to < seconds(then ?? terms.now ?? "");
  const asked = needsOlder ? { ...own, to: timeOf(to), limit: MOST_MARKS } : null;
  const drawn = dataOf(useRead("chart fills", asked, { live: false, keep: true })) ?? marks;
  const [fills, cut] = [drawn.fills.filter(onChart), cutOf(drawn)];

  const isClosed = (id: string) => marks.trades.some((trade) => trade.position_id === id);
  const openThen = then && marks.fills.find((fill) => onChart(fill) && !isClosed(fill.position_id));
  const position_id = chosen ?? (openThen ? openThen.position_id : undefined);
  const story = dataOf(
    useRead("trade explain", position_id ? { ...own, position_id, limit: 200 } : null),
  );
  const isPast = Boolean(then ?? story?.closed_at);
  const pastLevels = story?.symbol === view.symbol ? levelsThen(story, then) : [];
  return (
    <Candles
      view={view}
      source={{ floor: terms.floor, as_of: then }}
      symbols={terms.symbols}
      clock={minute(terms.now)}
      fills={fills}
      note={
        cut && from < seconds(cut)
          ? `Fills before ${minute(cut)} show when you zoom in there.`
          : undefined
      }
      levels={isPast ? pastLevels : levelsNow(account, onChart)}
      chosen={chosen}
      onChoose={(fill) => navigate(here({ position: fill.position_id }))}
    />
  );
}

function present(levels: [Level["kind"], string | null | undefined][]): Level[] {
  return levels.flatMap(([kind, price]) => (price ? [{ kind, price }] : []));
}

function levelsNow(
  account: Data<"account show">,
  onChart: (it: { symbol: string; market: string }) => boolean,
) {
  const held = account.positions.filter(onChart).flatMap((it) =>
    present([
      ["entry", it.entry_price],
      ["stop", it.stop_loss],
      ["stop", it.trailing_stop],
      ["target", it.take_profit],
      ["liquidation", it.liquidation_price],
    ]),
  );
  return [...held, ...present(account.orders.filter(onChart).map((it) => ["order", it.price]))];
}

/** A position's levels at a time or, without one, as they last stood. */
function levelsThen({ exits, fills }: Data<"trade explain">, time?: string) {
  const known = (it: { time: string }) => !time || seconds(it.time) <= seconds(time);
  const last = exits.findLast(known);
  return present([
    ["entry", fills.find(known)?.price],
    ["stop", last?.stop_loss],
    ["target", last?.take_profit],
    [
      "liquidation",
      fills.findLast((fill) => known(fill) && fill.liquidation_price)?.liquidation_price,
    ],
  ]);
}
