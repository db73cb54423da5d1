import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { REFERENCE, TEST_CACHE } from "./servers.ts";

/** The reference servers load hundreds of files at each start. As one file each, they take a third of the time. */
export default async function bundleReferenceServers() {
  const entries = ["everything", "filesystem", "memory"].map((name) => `server-${name}/dist/index`);
  await build({
    entryPoints: Object.fromEntries(
      entries.map((entry) => [entry, join(REFERENCE, `${entry}.js`)]),
    ),
    outdir: TEST_CACHE,
    bundle: true,
    format: "esm",
    platform: "node",
    banner: {
      js: 'import{createRequire as __r}from"node:module";const require=__r(import.meta.url);',
    },
  });
  writeFileSync(join(TEST_CACHE, "package.json"), '{"type": "module"}');
  cpSync(
    join(REFERENCE, "server-everything/dist/docs"),
    join(TEST_CACHE, "server-everything/docs"),
    { recursive: true },
  );
  process.env.TEST_BUNDLED = "1";
}
