// Installs four real clients into a scratch folder, and runs them against `serve` with no network but loopback.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const CLIENTS = {
  "@anthropic-ai/claude-code": "2.1.358",
  "@openai/codex": "0.177.4",
  "@google/gemini-cli": "0.72.0",
  "opencode-ai": "1.19.5",
};

if (process.platform !== "linux") throw new Error("This needs Linux, for its network namespaces");

// They are large, so the folder is kept for the next run.
const folder = process.env.TEST_CLIENTS ?? join(process.cwd(), "node_modules/.cache/clients");
mkdirSync(folder, { recursive: true });

// These two install scripts put this platform's binary in place.
const allowScripts = { "@anthropic-ai/claude-code": true, "opencode-ai": true };
writeFileSync(
  join(folder, "package.json"),
  JSON.stringify({ dependencies: CLIENTS, allowScripts }),
);

execFileSync("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund"], {
  stdio: "inherit",
});
execFileSync("npm", ["run", "build"], { stdio: "inherit" });

const namespace = process.getuid?.() === 0 ? ["--net"] : ["--net", "--map-root-user"];
const script = 'ip link set lo up && exec vitest run --project clients "$@"';
const args = [...namespace, "sh", "-c", script, "sh", ...process.argv.slice(2)];
const env = { ...process.env, TEST_CLIENTS: folder };

process.exitCode = spawnSync("unshare", args, { env, stdio: "inherit" }).status ?? 1;
