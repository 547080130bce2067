// A home, `paperfloor ui` on it, and a real Chromium that loads nothing but loopback servers.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const BINARY =
  process.env.TEST_BINARY ??
  fileURLToPath(new URL("../../target/debug/paperfloor", import.meta.url));
/** Serves this folder in place of the page that is in the binary. */
const BUNDLE = process.env.TEST_BUNDLE;
const ENVIRONMENT = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("PAPERFLOOR_")),
  ),
  PAPERFLOOR_OFFLINE: "1",
};

/** Makes an element, and runs a script, wherever it is taken for markup. */
export const MARKUP = '<img id="x" src="x" onerror="window.ran=1">';

export const STRATEGY = {
  name: "cross",
  params: { fast: 5, slow: 20 },
  size: { notional: 1000, leverage: 1 },
  long: {
    enter: "crossover(sma(close, fast), sma(close, slow))",
    exit: "crossunder(sma(close, fast), sma(close, slow))",
  },
};

const undo = [];

export async function cleanUp() {
  for (const step of undo.splice(0).reverse()) await step();
}

function scratch(parent = tmpdir()) {
  const folder = mkdtempSync(join(parent, "paperfloor-test-"));
  undo.push(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export class Home {
  constructor(parent) {
    this.scratch = scratch(parent);
    this.folder = join(this.scratch, "home");
  }

  file(name, content) {
    const path = join(this.scratch, name);
    writeFileSync(path, content);
    return path;
  }

  /** The envelope's text. */
  run(...words) {
    const line = ["--home", this.folder, ...words, "--json"];
    const options = { env: ENVIRONMENT, maxBuffer: 1 << 26 };
    return new Promise((resolve) =>
      execFile(BINARY, line, options, (_, printed) => resolve(printed.trim())),
    );
  }

  async call(command, args = {}) {
    return dataOf(await this.run(...command.split(" "), "--args", JSON.stringify(args)));
  }

  /** Starts a command that stays. */
  start(words, variables = {}) {
    const env = { ...ENVIRONMENT, ...variables };
    const server = spawn(BINARY, ["--home", this.folder, ...words], { env });
    const ended = once(server, "exit");
    const stop = () => server.kill() && ended;
    undo.push(stop);
    const firstLine = once(createInterface(server.stdout), "line").then(([line]) => line);
    return { firstLine, stop, pid: server.pid };
  }

  async ui(...options) {
    const words = ["ui", "--json", "--listen", "127.0.0.1:0", ...options];
    const { firstLine, ...server } = this.start(BUNDLE ? [...words, "--bundle", BUNDLE] : words);
    return { ...dataOf(await firstLine), ...server };
  }
}

export function dataOf(reply) {
  const envelope = typeof reply === "string" ? JSON.parse(reply) : reply;
  assert.equal(envelope.ok, true, JSON.stringify(envelope.error));
  return envelope.data;
}

/** Floor `main` on a seeded market. Trader `ada` has closed p1, and holds p2. */
export async function tradingHome() {
  const home = new Home();
  await home.call("data synthesize", { symbol: "BTCUSDT", bars: 6000, seed: 3 });
  await home.call("data synthesize", { symbol: "ETHUSDT", bars: 6000, seed: 4 });
  await home.call("floor create");
  await home.call("trader add", { trader: "ada" });
  const order = { symbol: "BTCUSDT", side: "buy", notional: 2000, leverage: 5 };
  const exits = { stop_loss_pct: 10, take_profit_pct: 10 };
  await home.call("order place", { ...order, ...exits, reason: `Up. ${MARKUP}` });
  await home.call("clock advance", { bars: 200 });
  await home.call("position close", { symbol: "BTCUSDT" });
  await home.call("clock advance", { bars: 200 });
  await home.call("order place", { ...order, ...exits });
  await home.call("clock advance", { bars: 200 });
  return home;
}

/** A loopback server of the test's own. Returns its origin. */
export async function serve(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  await once(server, "listening");
  undo.push(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    names.map((name) => join(folder, name)),
  );
  const found = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert.ok(found, "Install Chromium, or set CHROMIUM to its path.");
  return found;
}

/** `problems` gathers script errors, breaches of the page's policy and requests that leave. */
export async function openBrowser({ webMcp = false, ...options } = {}) {
  const profile = scratch();
  const context = await chromium.launchPersistentContext(profile, {
    executablePath: findChromium(),
    viewport: { width: 1440, height: 900 },
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--remote-debugging-port=0",
      ...(webMcp ? ["--enable-experimental-web-platform-features"] : []),
    ],
    ...options,
  });
  undo.push(() => context.close());
  context.setDefaultTimeout(30_000);
  const problems = [];
  context.on("weberror", (error) => problems.push(error.error().stack));
  context.on("console", (message) => {
    const isRefusal = message.text().startsWith("Failed to load resource");
    if (message.type() === "error" && !isRefusal) problems.push(message.text());
  });
  context.on("request", (request) => {
    if (!/^(blob:)?http:\/\/127\.0\.0\.1:|^(file|data):/.test(request.url()))
      problems.push(request.url());
  });
  const port = readFileSync(join(profile, "DevToolsActivePort"), "utf8").split("\n")[0];
  return { context, page: context.pages()[0], problems, devtools: `http://127.0.0.1:${port}` };
}

export async function signIn(page, { link }) {
  await page.goto(link);
  await page.getByRole("button", { name: "Sign out" }).waitFor();
}

export async function bridge(page, command, args) {
  await page.waitForFunction(() => window.__bridge);
  return page.evaluate((input) => window.__bridge.request(input), { command, args });
}

export function panel(page, name) {
  return page.getByRole("region", { name, exact: true });
}

export function shows(place, text) {
  return place.getByText(text).first().waitFor();
}

export function press(place, name) {
  return place.getByRole("button", { name, exact: true }).click();
}

export async function assertOnlyText(page) {
  await shows(page, MARKUP);
  assert.deepEqual(await page.evaluate(() => [document.getElementById("x"), window.ran]), [
    null,
    undefined,
  ]);
}
