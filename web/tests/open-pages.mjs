// The browser of bench/commands_speed.py. It reads a sign-in link and answers with the page's routes.
// Then it opens each path that it reads, and answers with what that took. All are lines of JSON.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { bridge, cleanUp, dataOf, openBrowser, signIn } from "./support.mjs";

/** Runs in the page: notes when a frame has been drawn with nothing left to load. */
function noteWhenDrawn() {
  const { fetch } = window;
  let [asked, pending] = [0, 0];
  window.fetch = async (...request) => {
    [asked, pending] = [asked + 1, pending + 1];
    const response = await fetch(...request);
    await response.clone().arrayBuffer();
    pending -= 1;
    return response;
  };
  const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  window.drawnAt = (async () => {
    for (;;) {
      const [before, wasIdle] = [asked, pending === 0];
      await frame();
      const isWhole = document.querySelector("main") && !document.querySelector(".loading");
      if (isWhole && wasIdle && asked === before) return performance.now();
    }
  })();
}

try {
  const { page, problems } = await openBrowser();
  let origin;
  for await (const line of createInterface(process.stdin)) {
    if (!origin) {
      origin = new URL(line).origin;
      await signIn(page, { link: line });
      await page.addInitScript(noteWhenDrawn);
      console.log(JSON.stringify(dataOf(await bridge(page, "page show")).routes));
      await page.goto("about:blank");
      continue;
    }
    await page.goto(origin + line);
    const ms = await page.evaluate(() => window.drawnAt);
    const heap_mb = await page.evaluate(() => performance.memory.usedJSHeapSize / 2 ** 20);
    const { errors } = dataOf(await bridge(page, "page show"));
    assert.deepEqual([...errors, ...problems], [], line);
    // An open page goes on polling, which is no part of the next one's cost.
    await page.goto("about:blank");
    console.log(JSON.stringify({ ms, heap_mb }));
  }
} finally {
  await cleanUp();
}
