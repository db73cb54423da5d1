// The words that start this copy of mcp-manager, from any folder and with any PATH.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { startsServe } from "../../config/starts-serve.ts";
import type { Environment } from "../../shared/files/places.ts";
import { realPath } from "../../shared/files/read.ts";
import { arrayOr, type JsonObject } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";

/** Inside Pi, the running script is Pi's. But every chunk of the bundle lies beside cli.js. */
const SCRIPT = fileURLToPath(
  new URL(import.meta.url.endsWith(".ts") ? "../../../dist/cli.js" : "./cli.js", import.meta.url),
);

/** The caches of npx, pnpm, Yarn and Bun, and the links that fnm makes for one shell. */
const PASSING = /[/\\](?:_npx|dlx(?:-\w+)?|bunx-[^/\\]+|fnm_multishells)[/\\]/;

export const wordsOf = ({ command, args }: JsonObject): string[] =>
  [command ?? [], ...arrayOr(args)].flat().map(String);

/** Whether it is Node and a cli.js, with nothing around them. */
export const isPlainLaunch = ([node = "", script = ""]: string[]): boolean =>
  /(?:^|[/\\])node(?:js|\.exe)?$/i.test(node) && /[/\\]dist[/\\]cli\.js$/.test(script);

/** Also one that another copy wrote, in a folder of any name. */
export function isOurEntry(raw: JsonObject): boolean {
  const words = wordsOf(raw);
  const isWritten = isPlainLaunch(words) && words.includes("serve") && words.includes("--client");
  return isWritten || startsServe(raw, SCRIPT);
}

function isRecentNode(path: string): boolean {
  try {
    const printed = execFileSync(path, ["--version"], { stdio: "pipe", timeout: 10_000 });
    const [, major, minor] = /^v(\d+)\.(\d+)/.exec(String(printed)) ?? [];
    return Number(major) > 22 || (Number(major) === 22 && Number(minor) >= 19);
  } catch {
    return false;
  }
}

function findNode(env: Environment): string | undefined {
  const onPath = (env.PATH ?? env.Path ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, process.platform === "win32" ? "node.exe" : "node"))
    .filter((path) => existsSync(path) && !PASSING.test(path));
  const running = process.execPath;
  // A link on PATH outlasts an upgrade, where Homebrew's own folder doesn't.
  if (!process.versions.bun && !PASSING.test(running))
    return onPath.find((path) => realPath(path) === realPath(running)) ?? running;
  // npm puts a project's own programs on PATH, and that project may not be trusted.
  return onPath.filter((path) => !path.includes("node_modules")).find(isRecentNode);
}

export function launcher(env: Environment): [node: string, script: string] {
  if (PASSING.test(SCRIPT))
    throw new Failure(
      "This copy of mcp-manager is in a cache that may be emptied, so no client can rely on it",
      "Install it with `npm install -g`, and run `mcp-manager connect` from there.",
    );
  const node = findNode(env);
  if (!node)
    throw new Failure("A client needs Node 22.19 or later, and none is on PATH", "Install it.");
  return [node, SCRIPT];
}
