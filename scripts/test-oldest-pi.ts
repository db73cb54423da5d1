// Runs the Pi scenarios on the oldest Pi that we support, which it installs into a scratch folder.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const OLDEST_PI = "@earendil-works/pi-coding-agent@1.4.0";
const FILES = ["test/hosts/pi", "test/features/trust"];

const folder = mkdtempSync(join(tmpdir(), "mcp-manager-pi-"));
execFileSync("npm", ["install", "--prefix", folder, "--ignore-scripts", OLDEST_PI], {
  stdio: "inherit",
});

const env = { ...process.env, TEST_PI: join(folder, "node_modules/.bin/pi") };
const args = ["test", "--", "--project", "e2e", ...FILES, ...process.argv.slice(2)];
process.exitCode = spawnSync("npm", args, { env, stdio: "inherit" }).status ?? 1;

rmSync(folder, { recursive: true });
