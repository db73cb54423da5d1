// Runs the official client conformance suite against our connection core, and prints its summaries.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { build } from "esbuild";
import { ROOT } from "../test/support/servers.ts";

const RUNS: string[][] = [
  ["--requirements", "2025-11-25"],
  ["--requirements", "2026-07-28"],
  ["--scenario", "auth/client-credentials-basic"],
  ["--scenario", "auth/client-credentials-jwt"],
  ...["no-prefetch", "verify-digest", "verify-size", "verify-frontmatter"].map((name) => [
    "--scenario",
    `sep-2640-client-${name}`,
  ]),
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

copyFileSync(join(ROOT, "dist/yaml-parser.cjs"), join(scratch, "yaml-parser.cjs"));

// sse-retry measures a delay to within a fraction of a second, so the other drivers run at a lower priority.
const launcher = join(scratch, "driver.sh");
const niceness = '$([ "$MCP_CONFORMANCE_SCENARIO" = sse-retry ] && echo 0 || echo 19)';
writeFileSync(
  launcher,
  `exec nice -n ${niceness} "${process.execPath}" "${scratch}/driver.mjs" "$@"\n`,
);

function describeScore(summary: string, hasPassed: boolean): string {
  // The suite lists every scenario that it ran, and then, indented, those that it doesn't score.
  const unscored = new Set(summary.match(/(?<=^ +[✓✗] )\S+/gm));
  const required = [...summary.matchAll(/^([✓✗]) (\S+):/gm)].filter(
    ([, , name = ""]) => !unscored.has(name),
  );
  if (required.length === 0) return hasPassed ? "passed" : "failed";

  const passed = required.filter(([, mark]) => mark === "✓").length;

  return `${passed}/${required.length} required scenarios`;
}

const results: string[] = [];

for (const run of process.argv.length > 2 ? [process.argv.slice(2)] : RUNS) {
  const args = [
    join(ROOT, "node_modules/.bin/conformance"),
    "client",
    "--command",
    `sh ${launcher}`,
    "--timeout",
    "120000",
    ...run,
  ];
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: scratch,
    encoding: "utf8",
    maxBuffer: Infinity,
  });

  const output = stripVTControlCharacters(stderr + stdout);
  const summary = output.slice(Math.max(0, output.search(/=== SUITE SUMMARY|Test Results:/)));
  console.log(`# ${run.join(" ")}\n${status === 0 ? summary : output}`);
  if (status !== 0) process.exitCode = 1;

  results.push(`${run[1]}: ${describeScore(summary, status === 0)}`);
}

console.log(results.join("\n"));
rmSync(scratch, { recursive: true });
