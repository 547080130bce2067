// Every page, walked as a person would. The tests share one home, and run in order.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  assertOnlyText,
  bridge,
  cleanUp,
  dataOf,
  Home,
  MARKUP,
  openBrowser,
  panel,
  press,
  serve,
  shows,
  signIn,
  tradingHome,
} from "./support.mjs";

let home, ui, page, context, problems;

before(async () => {
  home = await tradingHome();
  ui = await home.ui();
  ({ page, context, problems } = await openBrowser());
});
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(cleanUp);

const go = (path) => page.goto(ui.url + path);
const dialog = () => page.getByRole("dialog");
const chart = async () => dataOf(await bridge(page, "chart show", { limit: 5000 }));
const twoPlaces = (amount) =>
  Number(amount).toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });

/** Opens the report that the page's button saves. */
async function savedReport(check) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save report")]);
  const path = join(home.scratch, download.suggestedFilename());
  await download.saveAs(path);
  const report = await context.newPage();
  await report.goto(pathToFileURL(path).href);
  await check(report);
  await report.close();
}

test("a link signs in once, and leaves no secret in the address", async () => {
  await go("/floor/main");
  await shows(page, "This page is not signed in.");
  await signIn(page, ui);
  await page.waitForURL(`${ui.url}/floor/main`);

  await press(page, "Sign in elsewhere");
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  await press(dialog(), "Close");
  await press(page, "Sign out");
  await shows(page, "This page is not signed in.");
  await page.goto(ui.link);
  await shows(page, "This link has been used");
  await signIn(page, { link });
});

test("the browser is opened on a private file, and no command line holds the link", async () => {
  const heard = join(home.scratch, "opened");
  for (const name of ["xdg-open", "open"])
    chmodSync(home.file(name, `#!/bin/sh\nprintf %s "$*" > "${heard}"`), 0o700);
  const link = await home.start(["ui", "--listen", "127.0.0.1:0"], {
    PATH: home.scratch,
    HOME: home.scratch,
  }).firstLine;
  const opened = () => existsSync(heard) && readFileSync(heard, "utf8");
  while (!opened()) await page.waitForTimeout(20);
  assert.ok(!opened().includes(new URL(link).hash.split("=")[1]));
  assert.equal(statSync(opened()).mode & 0o777, 0o600);
  const tab = await context.newPage();
  await signIn(tab, { link: pathToFileURL(opened()).href });
  assert.equal(existsSync(opened()), false);
  await tab.close();
});

test("the script is small, and the policy is strict", async () => {
  const script = await fetch(`${ui.url}/page.js`);
  assert.equal(script.headers.get("content-encoding"), "gzip");
  assert.ok(Number(script.headers.get("content-length")) < 250_000);
  const plain = await fetch(script.url, { headers: { "accept-encoding": "identity" } });
  assert.equal(plain.headers.get("content-encoding"), null);
  assert.equal(await plain.text(), await script.text());
  const policy = (await fetch(`${ui.url}/floor/main`)).headers.get("content-security-policy");
  assert.match(policy, /default-src 'none'; script-src 'self'; style-src 'self'/);
  assert.doesNotMatch(policy, /unsafe|\*/);
  await assert.rejects(
    page.evaluate((markup) => document.body.insertAdjacentHTML("beforeend", markup), MARKUP),
    /TrustedHTML/,
  );
  problems.length = 0;
});

test("the floor follows other callers, and watching it leaves no entry", async () => {
  await go("/floor/main");
  await panel(page, "Open positions").getByText("BTCUSDT").waitFor();
  await home.call("clock advance", { bars: 30 });
  const { equity } = await home.call("account show");
  await shows(panel(page, "Standings"), twoPlaces(equity));
  await shows(panel(page, "Calls"), "account show");
  const { entries } = await home.call("journal list", { newest_first: true, limit: 2 });
  assert.deepEqual(
    entries.map((entry) => entry.command),
    ["account show", "clock advance"],
  );
  await page.getByRole("img", { name: "Return over time" }).waitFor();
  await press(page, "Could it be luck?");
  await shows(panel(page, "Standings"), "too early");
  await press(page, "By return");
});

test("pause, resume and the kill switch work, and a reason stays text", async () => {
  await press(panel(page, "Standings"), "Pause");
  await page.keyboard.type(MARKUP);
  await page.keyboard.press("Enter");
  await shows(panel(page, "Standings"), "paused");
  await assertOnlyText(page);
  await savedReport(assertOnlyText);
  assert.equal((await home.call("trader status")).reason, MARKUP);
  await press(page, "Resume");
  await shows(panel(page, "Standings"), "active");

  await press(page, "Kill switch");
  await press(dialog(), "Kill switch");
  await shows(page, "No trader can add risk, and exits stay in force.");
  assert.equal((await home.call("floor show")).halted, true);
  await press(page, "Resume floor");
  await page.getByRole("button", { name: "Kill switch" }).waitFor();
  assert.equal((await home.call("floor show")).halted, false);
});

test("a trader's chart has its fills and levels, and moves by wheel, drag and key", async () => {
  await panel(page, "Standings").getByRole("link", { name: "ada" }).click();
  await shows(panel(page, "Chart"), "liquidation");
  const [held] = (await home.call("account show")).positions;
  const whole = await chart();
  const prices = [held.entry_price, held.stop_loss, held.take_profit, held.liquidation_price];
  assert.deepEqual(
    whole.levels.map((level) => level.price),
    prices,
  );
  assert.deepEqual(whole.fills.toReversed(), (await home.call("fill list")).fills);

  const length = ({ from, to }) => Date.parse(to) - Date.parse(from);
  const moved = async (gesture) => {
    const before = page.url();
    await gesture();
    await page.waitForURL((url) => url.href !== before);
    return chart();
  };
  const canvas = page.getByRole("application");
  await canvas.hover();
  const zoomed = await moved(() => page.mouse.wheel(0, -600));
  assert.ok(length(zoomed) < length(whole));
  const dragged = await moved(async () => {
    const { x, y } = await canvas.boundingBox();
    await page.mouse.move(x + 300, y + 100);
    await page.mouse.down();
    await page.mouse.move(x + 400, y + 100, { steps: 4 });
    await page.mouse.up();
  });
  assert.ok(dragged.from < zoomed.from && dragged.to < zoomed.to);
  for (const _ of [1, 2, 3]) await moved(() => canvas.press("+"));
  const close = await chart();
  assert.deepEqual([whole.interval !== "1m", close.interval], [true, "1m"]);
  await page.reload();
  await shows(panel(page, "Chart"), "liquidation");
  assert.deepEqual((await chart()).bars, close.bars);

  await page.getByLabel("Add an indicator").fill("rsi(close, 14)");
  await page.keyboard.press("Enter");
  await press(page, "Level");
  await canvas.click({ position: { x: 300, y: 100 } });
  const { indicators, drawings } = await chart();
  assert.deepEqual([indicators[0].expression, drawings[0].kind], ["rsi(close, 14)", "level"]);
});

test("a trade is explained from its arrow and from its row", async () => {
  const [first] = (await home.call("fill list")).fills;
  const [from, to] = [-20, 21].map((minutes) =>
    new Date(Date.parse(first.time) + minutes * 60_000).toISOString(),
  );
  await go(`/floor/main/ada?from=${from}&to=${to}`);
  await shows(panel(page, "Chart"), "1m 20");
  const canvas = page.getByRole("application").locator("canvas").first();
  const { x, y, width } = await canvas.boundingBox();
  await page.mouse.click(x + width / 2, y + 100);
  await assertOnlyText(page);
  await page.getByLabel("Close the explanation").click();
  await panel(page, "Closed trades").getByText("long").click();
  await shows(panel(page, "Explanation"), "It was due when the bar opened");
  assert.match(page.url(), /position=p1/);
});

test("the slider shows the floor as it was, and forks from there", async () => {
  const { entries } = await home.call("journal list");
  const closing = entries.find((entry) => entry.command === "position close");
  await go("/floor/main/ada");
  await shows(page, /entry \d\d+ of/);
  await page.getByRole("slider").fill(closing.audit_id.split(":")[1]);
  await shows(panel(page, "Journal entry"), "position close");
  const then = await chart();
  assert.equal(then.fills.length, 1);
  assert.ok(then.bars.at(-1)[0] < closing.at);

  const equityThen = await panel(page, "Wallet").locator("dd").first().textContent();
  await press(page, "Fork here");
  await dialog().getByLabel("Name").fill("again");
  await press(dialog(), "Fork here");
  await shows(page, `fork of ${closing.audit_id}`);
  assert.equal(
    equityThen.trim(),
    twoPlaces((await home.call("account show", { floor: "again" })).equity),
  );
});

test("a model's words, its name and a sheet's row stay text", async () => {
  const order = { symbol: "ETHUSDT", side: "sell", notional: 500, leverage: 2, stop_loss_pct: 20 };
  let asked = 0;
  const url = await serve((_, response) => {
    const call = {
      id: "1",
      type: "function",
      function: { name: "order_place", arguments: JSON.stringify(order) },
    };
    const message =
      ++asked === 3
        ? { content: `Short. ${MARKUP}`, tool_calls: [call] }
        : { content: `Wait ${asked}.` };
    response.setHeader("content-type", "application/json");
    response.end(
      JSON.stringify({
        choices: [{ message: { role: "assistant", ...message }, finish_reason: "stop" }],
      }),
    );
  });
  const roster = `floor = { name = "models", symbols = ["ETHUSDT"] }
    [[traders]]
    name = "oracle"
    every = "12h"
    model = { name = '${MARKUP}', url = "${url}/v1", prompt = "Trade." }`;
  dataOf(await home.run("floor", "run", home.file("roster.toml", roster)));
  await go("/floor/models");
  await assertOnlyText(page);
  await savedReport(assertOnlyText);
  await panel(page, "Open positions").getByText("ETHUSDT").click();
  await panel(page, "Explanation").getByRole("blockquote").getByText(`Short. ${MARKUP}`).waitFor();
  await assertOnlyText(page);

  const markup = MARKUP.replaceAll('"', "'");
  const path = home.file("signals.csv", `time,symbol,content\n2025-01-01 08:00,BTC,${markup}\n`);
  await home.call("floor create", { floor: "signals", clock: "context" });
  await home.call("trader add", { floor: "signals", trader: "reader" });
  await home.call("signal take", { floor: "signals", path });
  await go("/floor/signals");
  await panel(page, "Calls").getByText("signal take").click();
  await page.getByText("Outcome", { exact: true }).click();
  await shows(page, markup);
  assert.equal(await page.locator("#x").count(), 0);
  assert.equal(
    JSON.parse(await home.run("trader", "add", "--floor", "main", "--trader", MARKUP)).ok,
    false,
  );
});

test("the lab marks mistakes in place, tests, sweeps and starts on paper", async () => {
  await page.keyboard.press("2");
  const editor = page.getByRole("textbox", { name: "Strategy" });
  const good = (await editor.inputValue()).replace('"sma-cross"', `'${MARKUP}'`);
  await editor.fill(good.replace("crossunder(sma", "crossunder(smma"));
  await shows(page.getByRole("alert"), "nearest: sma");
  assert.equal(await page.locator(".mistaken mark").textContent(), "smma");
  await editor.fill(good.replace("[long]", "[long"));
  await shows(page.getByRole("alert"), "This is not valid TOML.");
  assert.equal(await page.locator(".mistaken").textContent(), "[long");

  await editor.fill(good);
  await press(page, "Backtest");
  await page.waitForURL(/lab\/b1/);
  const run = await home.call("backtest show", { backtest_id: "b1" });
  await shows(panel(page, "Result"), run.verdict.summary);
  await panel(page, "Trades")
    .locator("tbody tr")
    .nth(run.trades - 1)
    .waitFor();
  await savedReport(assertOnlyText);

  await page.getByLabel("fast", { exact: true }).fill("5, 10");
  await page.getByLabel("slow", { exact: true }).fill("20..60 by 20");
  await page.getByLabel("Walk-forward folds").fill("2");
  await press(page, "Sweep");
  await page.waitForURL(/lab\/b2/);
  const { params, walk_forward } = await home.call("backtest show", { backtest_id: "b2" });
  await shows(panel(page, "Walk-forward"), walk_forward.verdict.summary);
  assert.equal(await panel(page, "Heat map").locator("td").count(), 6);
  assert.match(
    await page.locator("td.best").getAttribute("title"),
    new RegExp(`fast ${params.fast}, slow ${params.slow}:`),
  );

  await press(page, "Start on paper");
  await dialog().getByLabel("Floor").selectOption("main");
  await dialog().getByLabel("Trader").fill("crosser");
  await press(dialog(), "Start on paper");
  await page.waitForURL(/floor\/main\/crosser/);
  await assertOnlyText(page);
  const [started] = (await home.call("strategy list", { floor: "main" })).strategies;
  assert.deepEqual([started.mode, started.status, started.params], ["paper", "running", params]);
});

test("an arena shows its intervals, and each episode", async () => {
  const arena = `episodes = { symbols = ["ETHUSDT"], count = 6, bars = 300, interval = "1m", seed = 1 }
    entrants = [
      { name = "holder", specialization = "holder", config = { notional = 5000, leverage = 1 } },
      { name = "coin", specialization = "random", config = { notional = 5000, leverage = 1 } },
    ]`;
  await go("/arena");
  await shows(page, "No arena has run yet");
  dataOf(await home.run("arena", "run", home.file("duel.toml", arena)));
  await page.getByRole("link", { name: "duel" }).click();
  await shows(panel(page, "Leaderboard"), (await home.call("arena show")).summary);
  assert.equal(await page.getByRole("img", { name: /% to .*%/ }).count(), 2);
  await savedReport((report) => shows(report, "coin"));
  await page.getByRole("link", { name: "Episode 2" }).click();
  await page.getByRole("img", { name: "Return over time" }).waitFor();
  const { results } = await home.call("arena results", { episode: 2, entrant: "holder" });
  await shows(panel(page, "Results"), `${Math.abs(results[0].return_pct).toFixed(2)}%`);
});

test("a dropped file is imported, with a question where it needs one, and its gap shows", async () => {
  const rows = [0, 1, 2, 3, 7, 8, 9].map((minute) => `2025-01-01 00:0${minute},5,6,4,5,9`);
  const csv = ["time,open,high,low,close,volume", ...rows].join("\n");
  await go("/data");
  await shows(panel(page, "Coverage"), "ETHUSDT");
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "my bars.csv"));
    return transfer;
  }, csv);
  await page.getByText("Drop files here").dispatchEvent("drop", { dataTransfer });
  await shows(page.getByRole("alert"), "in symbol");
  await panel(page, "Import").getByLabel("symbol").fill("SOLUSDT");
  await press(page, "Try again");
  await shows(panel(page, "Import"), "7 rows");
  await panel(page, "Coverage").getByText("1 gap").click();
  await shows(panel(page, "The longest gaps"), "2025-01-01 00:04");
  assert.equal((await chart()).bar_count, 7);
});

test("the docs are searched from the keyboard", async () => {
  await page.keyboard.press("/");
  await page.getByRole("searchbox").and(page.locator(":focus")).waitFor();
  await page.keyboard.type("order place");
  await page.getByRole("article").getByRole("link").first().press("Enter");
  await page.waitForURL(/docs\/reference#order-place/);
  const { y } = await page.getByRole("heading", { name: "order place" }).boundingBox();
  assert.ok(y > 0 && y < 200, `${y}`);
});

test("no page is wider than a phone", async () => {
  await page.setViewportSize({ width: 375, height: 700 });
  const paths = [
    "floor",
    "floor/main",
    "floor/main/ada?position=p1&entry=4",
    "lab/b2",
    "arena/duel",
    "arena/duel/1",
    "data",
    "data/chart",
    "docs",
  ];
  for (const path of paths) {
    assert.deepEqual(
      dataOf(await bridge(page, "page open", { path: `/${path}` })).errors,
      [],
      path,
    );
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375, path);
  }
  await page.setViewportSize({ width: 1440, height: 900 });
});

test("another origin can neither read nor act, even with the key", async () => {
  const key = await page.evaluate(() => localStorage.getItem("paperfloor.key"));
  const other = await context.newPage();
  await other.goto(
    await serve((_, response) =>
      response
        .setHeader("content-type", "text/html")
        .end(`<iframe src="${ui.url}/floor/main"></iframe>`),
    ),
  );
  const outcomes = await other.evaluate(
    async ([url, key]) => {
      const halt = {
        method: "POST",
        body: '{"floor": "main"}',
        headers: { authorization: `Bearer ${key}` },
      };
      const tries = [
        fetch(`${url}/v1/floor/halt`, halt),
        fetch(`${url}/page/watch/floor/show`, halt),
        fetch(`${url}/manual.json`),
      ];
      await fetch(`${url}/v1/floor/halt`, { ...halt, mode: "no-cors" }).catch(() => {});
      return (await Promise.allSettled(tries)).map((outcome) => outcome.status);
    },
    [ui.url, key],
  );
  assert.deepEqual(outcomes, ["rejected", "rejected", "rejected"]);
  assert.equal(await other.frames()[1].locator("#app").count(), 0);
  assert.equal((await home.call("floor show", { floor: "main" })).halted, false);
  await other.close();
  problems.length = 0;
});

test("a viewer's page has no controls", async () => {
  await signIn(
    page,
    await home.ui("--token", (await home.call("token create", { seat: "viewer" })).token),
  );
  await page.getByRole("link", { name: "main", exact: true }).click();
  await shows(panel(page, "Standings"), "ada");
  assert.equal(await page.getByRole("button", { name: /Pause|Kill|Save|\+/ }).count(), 0);
});

test("empty, wrong and offline states say what to do next", async () => {
  const empty = await new Home().ui();
  await signIn(page, empty);
  await shows(page, "There is no floor yet");
  await page.goto(`${empty.url}/data`);
  await shows(page, "Nothing is stored yet");
  await page.goto(`${empty.url}/lab/b9`);
  await shows(page.getByRole("alert"), "See backtest list");
  await empty.stop();
  await shows(page, "The server is not answering");
});
