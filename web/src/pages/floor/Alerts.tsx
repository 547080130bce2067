// What the monitor found, what the conductor did, and liquidations and stale feeds, by time.
import type { ComponentChildren } from "preact";
import { act } from "../../api/client";
import { dataOf, useRead } from "../../api/live";
import { count, exact, shortMinute, words } from "../../format";
import { href } from "../../router";
import { Action } from "../../ui/Action";
import { Badge, Empty, Loaded, Panel, type Tone } from "../../ui/parts";

const SHOWN = 30;
const SEVERITIES = { low: "info", medium: "warn", high: "bad", critical: "bad" } as const;

interface Item {
  time: string | null;
  entry?: number;
  trader?: string;
  title: string;
  tone?: Tone;
  text: ComponentChildren;
}

export function Alerts({ floor }: { floor: string }) {
  const found = useRead("alert list", { floor, limit: SHOWN });
  const log = dataOf(useRead("conductor log", { floor, limit: SHOWN }));
  const notices = dataOf(useRead("report alerts", { floor, kind: "recent" }));
  const alerts = dataOf(found)?.alerts ?? [];

  const items: Item[] = [
    ...(log?.decisions ?? []).map(({ time, entry, trader, action, by, reason }) => ({
      time,
      entry,
      trader,
      title: `${action} by ${by}`,
      text: reason,
    })),
    ...alerts.map(
      ({ alert_id, timestamp, entry, trader, alert_type, severity, evidence, pending }) => ({
        time: timestamp,
        entry,
        trader,
        title: words(alert_type),
        tone: SEVERITIES[severity],
        text: (
          <>
            {severity} · {words(evidence.measure)}: {exact(evidence.observed)}, usually{" "}
            {exact(evidence.usual)}
            {evidence.with && `, with ${evidence.with}`}{" "}
            {pending && (
              <Action label="Dismiss" run={() => act("conductor dismiss", { floor, alert_id })} />
            )}
          </>
        ),
      }),
    ),
    // The conductor's log has the pauses.
    ...(notices?.alerts ?? [])
      .filter(({ kind }) => kind !== "trader_paused")
      .map(({ time, kind, text }) => ({
        time,
        title: words(kind),
        tone: "bad" as const,
        text: text.split("\n")[0]?.replace(`Paperfloor ${floor}: `, ""),
      })),
  ];
  const age = ({ time }: Item) => -Date.parse(time ?? "1970");
  items.sort((a, b) => age(a) - age(b) || (b.entry ?? 0) - (a.entry ?? 0));

  const waiting = alerts.filter((alert) => alert.pending).length;
  return (
    <Panel
      title="Alerts"
      class="short"
      tools={waiting > 0 && <Badge tone="bad">{count(waiting, "alert")} open</Badge>}
    >
      <Loaded reply={found}>
        {() => (
          <ul class="alerts">
            {items.length === 0 && (
              <Empty title="All quiet">Unusual behaviour, pauses and liquidations show here.</Empty>
            )}
            {items.slice(0, SHOWN).map(({ time, entry, trader, title, tone, text }, place) => (
              <li key={`${entry ?? place}${trader}${title}`}>
                <Badge tone={tone}>{title}</Badge>{" "}
                {trader && <a href={href(["floor", floor, trader], { entry })}>{trader}</a>}
                <time>{shortMinute(time)}</time>
                <p>{text}</p>
              </li>
            ))}
          </ul>
        )}
      </Loaded>
    </Panel>
  );
}
