// Runs the official client conformance suite against our connection core, and prints its summaries.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { ROOT } from "../test/support/servers.ts";

const RUNS: string[][] = [
  ["--requirements", "2025-11-25"],
  ["--requirements", "2026-07-28"],
  ["--scenario", "auth/client-credentials-basic"],
  ["--scenario", "auth/client-credentials-jwt"],
];

const scratch = mkdtempSync(join(tmpdir(), "mcp-manager-conformance-"));
// The suite starts dozens of drivers at once and times some of them, so the driver is bundled to start quickly.
await build({
  entryPoints: [join(ROOT, "test/conformance/driver.ts")],
  outdir: scratch,
  outExtension: { ".js": ".mjs" },
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  mainFields: ["module", "main"],
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
});

const suite = join(ROOT, "node_modules/.bin/conformance");
const command = `${process.execPath} ${join(scratch, "driver.mjs")}`;
for (const run of process.argv.length > 2 ? [process.argv.slice(2)] : RUNS) {
  const args = [suite, "client", "--command", command, "--timeout", "120000", ...run];
  const { status } = spawnSync(process.execPath, args, { cwd: scratch, stdio: "inherit" });
  if (status !== 0) process.exitCode = 1;
}
rmSync(scratch, { recursive: true });
