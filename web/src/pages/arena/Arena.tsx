// One arena: its leaderboard, and each of its episodes.
import type { Data } from "../../api/envelope";
import { dataOf, useRead } from "../../api/live";
import { Curves } from "../../chart/Curves";
import { count, exact, fraction, share, words } from "../../format";
import { href, useTitle } from "../../router";
import { SaveReport } from "../../ui/Action";
import { Badge, Caveats, Empty, Heading, Loaded, Panel, Return } from "../../ui/parts";
import { type Column, Table } from "../../ui/Table";
import { Progress } from "./Arenas";
import { Board, rangeOf } from "./Board";

type Played = Data<"arena results">["results"][number];

const MOST_COLUMNS = 8;
const percent = (value: number | null | undefined) => <Return of={fraction(value)} />;

export function Arena({ arena, episode }: { arena: string; episode?: number }) {
  useTitle(episode ? `Episode ${episode} · ${arena}` : arena);
  const shown = useRead("arena show", { arena, limit: 200 }, { live: !episode });
  const board = dataOf(shown);
  const title = episode ? (
    <>
      <a href={href(["arena", arena])}>{arena}</a> / episode {episode}
    </>
  ) : (
    arena
  );
  const facts = board && (
    <>
      <Progress of={board} />
      <span>
        {count(board.episodes, "episode")} × {count(board.repeats, "repeat")}
      </span>
      {board.waiting_for && <span>waiting for {board.waiting_for.join(", ")}</span>}
    </>
  );
  return (
    <>
      <Heading title={title} facts={facts}>
        {episode && episode > 1 && (
          <a class="button" href={href(["arena", arena, episode - 1])}>
            Previous
          </a>
        )}
        {episode && board && episode < board.episodes && (
          <a class="button" href={href(["arena", arena, episode + 1])}>
            Next
          </a>
        )}
        {!episode && <SaveReport name={arena} of={{ arena }} />}
      </Heading>
      {episode ? (
        <Episode arena={arena} episode={episode} />
      ) : (
        <Loaded reply={shown}>
          {(board) => (
            <>
              <Panel title="Leaderboard">
                <Board of={board} sample="episode" />
              </Panel>
              <Checks of={board} />
              <Episodes
                arena={arena}
                played={board.played}
                entrants={board.standings.slice(0, MOST_COLUMNS).map((it) => it.entrant)}
              />
            </>
          )}
        </Loaded>
      )}
      <Caveats reply={shown} />
    </>
  );
}

function Checks({ of: { probe, calibration } }: { of: Data<"arena show"> }) {
  return (
    <>
      {probe && (
        <Panel title="Memorisation probe" tools={<small>the same windows, masked and not</small>}>
          <Table
            rows={probe}
            columns={[
              [
                "Entrant",
                (it) => (
                  <>
                    {it.entrant} {it.suspect && <Badge tone="bad">may remember</Badge>}
                  </>
                ),
              ],
              ["Masked", (it) => percent(it.masked_pct), "number"],
              ["Unmasked", (it) => percent(it.unmasked_pct), "number"],
              ["Gap", (it) => percent(it.gap.mean_pct), "number"],
              ["95% interval", (it) => rangeOf(it.gap), "number wide soft"],
            ]}
          />
        </Panel>
      )}
      {calibration && (
        <Panel title="Calibration" class="tall">
          <Table
            rows={calibration}
            columns={[
              ["Entrant", (it) => it.entrant],
              ["Confidence", (it) => `${it.from_pct} to ${it.to_pct}%`],
              ["Forecasts", (it) => exact(it.forecasts), "number"],
              ["Stated", (it) => share(fraction(it.stated_pct)), "number"],
              ["Won", (it) => share(fraction(it.won_pct)), "number"],
            ]}
          />
        </Panel>
      )}
    </>
  );
}

const unplayed = (
  <Empty title="Nothing has been played yet">Results show here as episodes end.</Empty>
);

function Episodes({
  arena,
  entrants,
  played,
}: {
  arena: string;
  entrants: string[];
  played: number;
}) {
  const reply = useRead("arena results", { arena, limit: 10_000 }, { live: false, again: played });
  const episodes = new Map<number, Played[]>();
  for (const result of dataOf(reply)?.results ?? []) {
    episodes.set(result.episode, [...(episodes.get(result.episode) ?? []), result]);
  }
  const meanOf = (results: Played[], entrant: string) => {
    // The probe's unmasked twins are no part of the score.
    const scored = results.filter((it) => it.entrant === entrant && !it.probe);
    return scored.length
      ? scored.reduce((sum, it) => sum + it.return_pct, 0) / scored.length
      : null;
  };
  return (
    <Panel title="Episodes" tools={reply?.page && <small>the first {episodes.size}</small>}>
      <Loaded reply={reply}>
        {() => (
          <Table
            rows={[...episodes].sort(([a], [b]) => a - b)}
            empty={unplayed}
            link={([episode]) => href(["arena", arena, episode])}
            columns={[
              ["Episode", ([episode]) => `Episode ${episode}`],
              ["Market", ([, [first]]) => words(first?.regime ?? ""), "soft"],
              ["Buy and hold", ([, [first]]) => percent(first?.buy_and_hold_pct), "number"],
              ...entrants.map(
                (name): Column<[number, Played[]]> => [
                  name,
                  ([, all]) => percent(meanOf(all, name)),
                  "number",
                ],
              ),
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function Episode({ arena, episode }: { arena: string; episode: number }) {
  return (
    <Loaded reply={useRead("arena results", { arena, episode, limit: 1000 })}>
      {({ results }) => {
        const rows = results.toSorted((a, b) => b.return_pct - a.return_pct);
        const repeats = rows.some((it) => it.repeat !== rows[0]?.repeat);
        const nameOf = (it: Played) =>
          it.entrant + (repeats ? ` #${it.repeat}` : "") + (it.probe ? " unmasked" : "");
        const curves = rows.slice(0, MOST_COLUMNS).map((it) => ({
          name: nameOf(it),
          points: [0, ...(it.curve_pct ?? [])].map((value, step): [number, number] => [
            step,
            value / 100,
          ]),
        }));
        const market = rows[0] && (
          <small>
            {words(rows[0].regime ?? "any")} market, buy and hold{" "}
            {percent(rows[0].buy_and_hold_pct)}
          </small>
        );
        return (
          <>
            <Panel title="Return, from the episode's start to its end" tools={market}>
              {rows.length ? <Curves curves={curves} dated={false} /> : unplayed}
            </Panel>
            <Panel title="Results">
              <Table
                rows={rows}
                columns={[
                  ["Entrant", nameOf],
                  ["Return", (it) => percent(it.return_pct), "number strong"],
                  ["Deepest fall", (it) => share(fraction(it.max_drawdown_pct)), "number"],
                  ["Trades", (it) => exact(it.trades), "number"],
                  ["Refusals", (it) => exact(it.refusals), "number wide"],
                  ["Tokens", (it) => exact(it.tokens || null), "number wide"],
                  [
                    rows.some((it) => it.floor) ? "Floor" : "",
                    (it) => it.floor && <a href={href(["floor", it.floor])}>{it.floor}</a>,
                  ],
                ]}
              />
            </Panel>
          </>
        );
      }}
    </Loaded>
  );
}
