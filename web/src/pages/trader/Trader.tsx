// One trader: its chart, its trades and their stories, now or as of any journal entry.
import { act } from "../../api/client";
import type { Data } from "../../api/envelope";
import { dataOf, useRead } from "../../api/live";
import { spanQuery } from "../../chart/view";
import { count, lengthOf, minute, seconds } from "../../format";
import { here, href, useRoute, useTitle } from "../../router";
import { Action } from "../../ui/Action";
import { Banner, Caveats, Heading, Loaded, Loading, Panel } from "../../ui/parts";
import { type Trade, Trades } from "../../ui/Trades";
import { Advance, PauseOrResume, Status } from "../floor/controls";
import { Feed } from "../floor/Feed";
import { FloorBadges } from "../floor/Floors";
import { Call, Timeline, useEntry } from "./Journal";
import { Story } from "./Story";
import { MOST_MARKS, TraderChart } from "./TraderChart";
import { Open, OwnCurve, Wallet } from "./Wallet";

const MOST_TRADES = 100;

export function Trader({ floor, trader }: { floor: string; trader: string }) {
  useTitle(`${trader} · ${floor}`);
  const { query } = useRoute();
  const entry = Number(query.get("entry")) || undefined;
  const chosen = query.get("position") ?? undefined;
  const own = { floor, trader };

  const terms = dataOf(useRead("floor show", { floor }));
  const standing = dataOf(useRead("trader status", own));
  const shown = useRead("account show", own);
  const strategy = dataOf(useRead("strategy list", own))?.strategies[0];
  const call = useEntry(floor, entry);
  const then = dataOf(call)?.at ?? undefined;
  // A replay's fill bears the open of a bar that is yet to run. A live one bears its own moment.
  const before =
    then && terms?.clock !== "replay" ? new Date(Date.parse(then) + 1).toISOString() : then;
  const listed = useRead("chart fills", { ...own, to: before, limit: MOST_MARKS }, { keep: true });
  const [account, marks] = [dataOf(shown), dataOf(listed)];

  const past = useRead("chart equity", then ? { ...own, from: then, to: then } : null, {
    live: false,
    keep: true,
  });
  const equity = then ? dataOf(past)?.curves[0]?.equity_curve[0]?.[1] : account?.equity;
  if (shown?.error) return <Loaded reply={shown}>{() => null}</Loaded>;

  const around = (trade: Trade) => {
    const [from, to] = [seconds(trade.opened_at), seconds(trade.closed_at)];
    const margin = Math.max(to - from, 45 * lengthOf(terms?.interval ?? "1m"));
    const { symbol, market, position_id: position } = trade;
    return here({
      symbol,
      market,
      position,
      interval: null,
      ...spanQuery([from - margin, to + margin]),
    });
  };
  const title = (
    <>
      <a href={href(["floor", floor])}>{floor}</a> / {trader}
    </>
  );
  const facts = terms && standing && (
    <>
      <Status of={standing} />
      <FloorBadges of={terms} />
      <time>{minute(then ?? terms.now)}</time>
      <span>{strategy?.name ?? standing.specialization}</span>
    </>
  );
  return (
    <>
      <Heading title={title} facts={facts}>
        {terms && <Advance floor={terms} />}
        {strategy?.status === "running" && (
          <Action
            label="Stop strategy"
            title={`Stop ${strategy.name}`}
            run={() => act("strategy stop", own)}
          >
            <p>Its positions close at the next open.</p>
          </Action>
        )}
        {standing && <PauseOrResume floor={floor} of={standing} />}
      </Heading>
      {standing && standing.status !== "active" && (
        <Banner title={standing.status} tone="warn">
          {standing.reason ?? "No reason was given."}
        </Banner>
      )}
      {account && <Wallet account={account} equity={equity} then={then} />}
      <div class="columns">
        <div class="stack">
          <section class="panel" aria-label="Chart">
            {terms && account && marks && (!entry || call) ? (
              <TraderChart
                terms={terms}
                account={account}
                marks={marks}
                then={then}
                chosen={chosen}
              />
            ) : (
              <div class="candles">
                <Loading />
              </div>
            )}
            <Timeline floor={floor} trader={trader} entry={entry} />
          </section>
          {account && !then && <Open floor={floor} account={account} />}
          <Panel title="Closed trades" class="tall" tools={marks && <small>{tally(marks)}</small>}>
            <Loaded reply={listed}>
              {({ trades }) => (
                <Trades rows={trades.slice(0, MOST_TRADES)} link={around} chosen={chosen} />
              )}
            </Loaded>
          </Panel>
        </div>
        <div class="stack side">
          {chosen && <Story {...own} position={chosen} />}
          {entry && <Call reply={call} />}
          {!chosen && !entry && <OwnCurve {...own} />}
          <Feed {...own} upTo={entry} />
        </div>
      </div>
      <Caveats reply={shown} />
    </>
  );
}

function tally({ trade_count }: Data<"chart fills">) {
  return (
    (trade_count > MOST_TRADES ? `the last ${MOST_TRADES} of ` : "") +
    count(trade_count, "trade") +
    (trade_count ? ". Click one for its story." : "")
  );
}
