// Bundles src/ into dist/. With --watch it goes on doing so, for `paperfloor ui --bundle`.
import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { context } from "esbuild";

const bundler = await context({
  entryPoints: [
    { in: "src/main.tsx", out: "page" },
    { in: "src/style/page.css", out: "page" },
    { in: "src/index.html", out: "index" },
    { in: "src/icon.svg", out: "icon" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  jsx: "automatic",
  jsxImportSource: "preact",
  tsconfigRaw: {},
});

if (process.argv.includes("--watch")) {
  await bundler.watch();
} else {
  await bundler.rebuild().finally(() => bundler.dispose());
  writeFileSync("dist/page.js.gz", gzipSync(readFileSync("dist/page.js"), { level: 9 }));
}
