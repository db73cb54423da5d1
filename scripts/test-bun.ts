// Runs a few Pi scenarios with Pi under Bun, as in Pi's own binary. Bun is installed into a scratch folder.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Together they cover calls over stdio and HTTP, codemode, `/mcp` as text and as a screen, and stopping servers. */
const SCENARIOS = [
  "the model calls a direct, a codemode and a deferred tool",
  "/mcp outside the terminal interface",
  "/mcp shows the manager in real Pi",
  "a new session and exit leave no process",
  "under Bun",
];
const FILES = ["test/hosts/pi/tools", "test/hosts/pi/screen", "test/hosts/pi/bun"];

const folder = mkdtempSync(join(tmpdir(), "mcp-manager-bun-"));
try {
  // Bun's install script puts this platform's binary in place.
  const manifest = { dependencies: { bun: "1.5.0" }, allowScripts: { bun: true } };
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  execFileSync("npm", ["install", "--prefix", folder], { stdio: "inherit" });

  const env = { ...process.env, TEST_BUN: join(folder, "node_modules/.bin/bun") };
  const args = [
    "run",
    "test:e2e",
    "--",
    ...FILES,
    "-t",
    SCENARIOS.join("|"),
    ...process.argv.slice(2),
  ];
  process.exitCode = spawnSync("npm", args, { env, stdio: "inherit" }).status ?? 1;
} finally {
  rmSync(folder, { recursive: true });
}
