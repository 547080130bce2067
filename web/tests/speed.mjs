// Times the page in Chromium, and prints one line of JSON a result. `bench/run PEERS page` runs it.
//
//     TEST_BINARY=target/release/paperfloor node web/tests/speed.mjs [BARS] [ENTRIES]
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { cleanUp, Home, openBrowser, signIn } from "./support.mjs";

const [BARS = 1_000_000, ENTRIES = 1_000_000] = process.argv.slice(2).map(Number);
const ROUNDS = 11;

function report(work, figures) {
  const short = (_, value) => (typeof value === "number" ? Number(value.toPrecision(4)) : value);
  console.log(JSON.stringify({ work, ...figures }, short));
}

/** Takes the measures in turn, so that a busy moment on the machine falls on all of them. */
async function medians(...measures) {
  const taken = measures.map(() => []);
  for (let round = 0; round < ROUNDS; round += 1) {
    for (const [place, measure] of measures.entries()) taken[place].push(await measure(round));
  }
  return taken.map((times) => times.sort((a, b) => a - b)[ROUNDS >> 1]);
}

/** Runs in the page: notes when all of the selectors match, and a frame has been drawn. */
function noteWhenShown() {
  const wanted = location.pathname.startsWith("/data")
    ? [".legend .bar"]
    : [".curves canvas", ".feed li", "tr.linked"];
  new MutationObserver((_, observer) => {
    if (!wanted.every((selector) => document.querySelector(selector))) return;
    observer.disconnect();
    requestAnimationFrame(() =>
      setTimeout(() => Object.assign(window, { shownAt: performance.now() })),
    );
  }).observe(document, { childList: true, subtree: true });
}

/** A floor whose trader has made some round trips. Returns the trader's token. */
async function trade(home, floor, bars) {
  await home.call("floor create", { floor, symbols: ["LONGUSDT"] });
  const long = {
    enter: "crossover(close, sma(close, 30))",
    exit: "crossunder(close, sma(close, 30))",
  };
  const strategy = { size: { notional: 100, leverage: 1 }, long };
  await home.call("strategy start", { floor, trader: "agent", mode: "paper", strategy });
  for (let done = 0; done < bars; done += 2000)
    await home.call("clock advance", { floor, bars: 2000 });
  return (await home.call("token create", { floor, seat: "trader" })).token;
}

// The system's temporary folder may be memory.
const home = new Home(fileURLToPath(new URL("../../target", import.meta.url)));
try {
  await home.call("data synthesize", { symbol: "LONGUSDT", bars: BARS });
  await home.call("data synthesize", { symbol: "SHORTUSDT", bars: 1000 });
  await trade(home, "small", 2000);
  const token = await trade(home, "large", Math.min(BARS / 5, ENTRIES));
  const ui = await home.ui();
  const script = home.file("post.lua", 'wrk.method = "POST"; wrk.body = "{}"');
  const entriesOf = async (floor) => (await home.call("floor overview", { floor })).entries;
  while ((await entriesOf("large")) < ENTRIES) {
    const bearer = `Authorization: Bearer ${token}`;
    execFileSync("wrk", [
      "-t1",
      "-c32",
      "-d5",
      "-s",
      script,
      "-H",
      bearer,
      `${ui.url}/v1/account/show`,
    ]);
  }

  const { page } = await openBrowser();
  await signIn(page, ui);
  await page.addInitScript(noteWhenShown);
  const opening = (path) => async () => {
    await page.goto(ui.url + path);
    return (await page.waitForFunction(() => window.shownAt)).jsonValue();
  };

  const bytes = (await fetch(`${ui.url}/page.js`)).headers.get("content-length");
  report("page script, as served", { kb: bytes / 1000, target_at_most: 250 });

  const [few, many] = await medians(
    opening("/data/chart?symbol=SHORTUSDT"),
    opening("/data/chart?symbol=LONGUSDT"),
  );
  report("a chart appears", {
    bars: BARS,
    ms: many,
    ms_for_1000: few,
    times_slower: many / few,
    target_at_most: 2,
  });

  const moving = (key) => () =>
    page.evaluate(async (key) => {
      const start = performance.now();
      document
        .querySelector("[role=application]")
        .dispatchEvent(new KeyboardEvent("keydown", { key }));
      await window.__bridge.request({ command: "chart show", args: { limit: 1 } });
      await new Promise(requestAnimationFrame);
      return performance.now() - start;
    }, key);
  const [zoom_ms, pan_ms] = await medians(moving("+"), (round) =>
    moving(round % 2 ? "ArrowLeft" : "ArrowRight")(),
  );
  report("that chart is zoomed and panned, each with new bars", { zoom_ms, pan_ms });

  const [small, large] = await medians(opening("/floor/small"), opening("/floor/large"));
  const entries = await entriesOf("large");
  report("a floor opens", {
    entries,
    ms: large,
    small_floor_ms: small,
    times_slower: large / small,
    target: 1,
  });
} finally {
  await cleanUp();
}
