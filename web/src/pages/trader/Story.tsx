// One position explained, with the trader's own words.
import { useEffect } from "preact/hooks";
import type { Data } from "../../api/envelope";
import { useRead } from "../../api/live";
import { entryOf, exact, plain, shortMinute, words } from "../../format";
import { here } from "../../router";
import { Badge, Close, Figures, Loaded, Panel, Profit, Side } from "../../ui/parts";

interface Own {
  floor: string;
  trader: string;
}

export function Story({ floor, trader, position }: Own & { position: string }) {
  const reply = useRead("trade explain", { floor, trader, position_id: position, limit: 12 });
  // It may have been chosen from a row that is a screen away.
  useEffect(() => {
    document.querySelector(".story")?.scrollIntoView({ block: "nearest" });
  }, [position, Boolean(reply)]);
  return (
    <Panel
      title="Explanation"
      class="padded story"
      tools={<Close what="the explanation" query="position" />}
    >
      <Loaded reply={reply}>
        {(story) => (
          <>
            <p>
              <b>
                <Side of={story.side} /> {story.symbol}
              </b>{" "}
              at {story.leverage}×{" "}
              <Badge tone={story.closed_by === "liquidation" ? "bad" : undefined}>
                {story.closed_by ? `closed by ${words(story.closed_by)}` : "open"}
              </Badge>
              <br />
              <small>
                {story.position_id}, from {story.command && <code>{story.command}</code>}{" "}
                {story.command && "in "}
                <a href={here({ entry: entryOf(story.audit_id) })}>
                  entry {entryOf(story.audit_id)}
                </a>
              </small>
            </p>
            <Figures
              of={[
                ["Net", <Profit of={story.profit.net} />],
                ["Price", <Profit of={story.profit.price} />],
                ["Fees", <Profit of={-story.profit.fees} />],
                ["Slippage", <Profit of={-story.profit.slippage} />],
                ["Funding", <Profit of={story.profit.funding} />],
              ]}
            />
            {(story.reason || story.turn) && <h3>In its own words, which nothing has checked</h3>}
            {story.reason && <blockquote>{story.reason}</blockquote>}
            {story.turn && <Turn floor={floor} trader={trader} turn={story.turn} />}
            {story.opened_by && <p>Opened by {story.opened_by}</p>}
            {story.thesis && <p>Thesis: {plain(story.thesis)}</p>}
            <h3>
              Fills
              {story.fill_count > story.fills.length &&
                `, the first and last of ${story.fill_count}`}
            </h3>
            {story.fills.map((fill, place) => (
              <p key={place}>
                <time>{shortMinute(fill.time)}</time> <Side of={fill.side} /> {exact(fill.quantity)}{" "}
                at <b>{exact(fill.price)}</b>{" "}
                {fill.ambiguous && <Badge tone="warn">worse case taken</Badge>}
                <br />
                <small>
                  {fill.why}{" "}
                  {fill.bar &&
                    `That bar ran from ${exact(fill.bar.low)} to ${exact(fill.bar.high)}.`}
                </small>
                {fill.reason && <q>{fill.reason}</q>}
              </p>
            ))}
            {story.reads.length > 0 && (
              <details>
                <summary>What it had read</summary>
                {story.reads.map((read) => (
                  <p key={read.audit_id}>
                    <a href={here({ entry: entryOf(read.audit_id) })}>{read.command}</a>{" "}
                    <small>{read.args}</small>
                  </p>
                ))}
              </details>
            )}
            <details>
              <summary>The checks that it passed</summary>
              {story.checks.map((check) => (
                <p key={check.name}>
                  {check.passed ? "✓" : "✗"} {words(check.name)} <small>{check.limit}</small>
                </p>
              ))}
            </details>
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function Turn({ floor, trader, turn }: Own & { turn: number }) {
  return (
    <Loaded reply={useRead("turn show", { floor, trader, turn, limit: 500 })}>
      {({ steps }) => {
        const records = steps.filter((step) => typeof step === "object");
        const said = records.flatMap((step) =>
          "replied" in step && step.replied.text ? [step.replied.text] : [],
        );
        return (
          <>
            {said.map((text, place) => (
              <blockquote key={place}>{text}</blockquote>
            ))}
            <details>
              <summary>All of turn {turn}</summary>
              {records.flatMap(linesOf).map(([who, text], place) => (
                <pre key={place}>
                  <b>{who}</b> {text}
                </pre>
              ))}
            </details>
          </>
        );
      }}
    </Loaded>
  );
}

function linesOf(step: Exclude<Data<"turn show">["steps"][number], string>): string[][] {
  if ("told" in step) return [["Told", step.told]];
  if ("answered" in step) return [["Answer", step.answered.content]];
  if ("noted" in step) return [["Noted", step.noted]];
  if ("failed" in step) return [["Failed", step.failed.code]];
  if (!("replied" in step)) return [];
  const calls = step.replied.calls.map((call) => ["Called", `${call.name} ${call.arguments}`]);
  return step.replied.text ? [["Said", step.replied.text], ...calls] : calls;
}
