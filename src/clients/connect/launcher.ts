// The command that starts this copy of mcp-manager, from any folder and with any PATH.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { startsServe } from "../../config/starts-serve.ts";
import type { Environment } from "../../shared/files/places.ts";
import { realPath } from "../../shared/files/read.ts";
import { arrayOr, type JsonObject } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";

/** `process.argv` would give Pi's script when we run inside Pi. Every chunk of the bundle is beside cli.js. */
const CLI_SCRIPT = fileURLToPath(
  new URL(import.meta.url.endsWith(".ts") ? "../../../dist/cli.js" : "./cli.js", import.meta.url),
);

/** The caches of npx, pnpm, Yarn and Bun, and the links that fnm makes for one shell. */
export const TEMPORARY_FOLDER = /[/\\](?:_npx|dlx(?:-\w+)?|bunx-[^/\\]+|fnm_multishells)[/\\]/;

export const getCommandWords = ({ command, args }: JsonObject): string[] =>
  [command ?? [], ...arrayOr(args)].flat().map(String);

/** Whether the words begin with Node and a cli.js, and not with a wrapper such as `op run`. */
export const isPlainLaunch = ([node = "", script = ""]: string[]): boolean =>
  /(?:^|[/\\])node(?:js|\.exe)?$/i.test(node) && /[/\\]dist[/\\]cli\.js$/.test(script);

/** Whether an entry starts `serve`. Another copy of mcp-manager, in any folder, may have written it. */
export function isOurEntry(entry: JsonObject): boolean {
  const words = getCommandWords(entry);
  const isFromConnect =
    isPlainLaunch(words) && words.includes("serve") && words.includes("--client");

  return isFromConnect || startsServe(entry, CLI_SCRIPT);
}

function isSupportedNode(path: string): boolean {
  try {
    const output = execFileSync(path, ["--version"], { stdio: "pipe", timeout: 10_000 });
    const [, major, minor] = /^v(\d+)\.(\d+)/.exec(String(output)) ?? [];

    return Number(major) > 22 || (Number(major) === 22 && Number(minor) >= 19);
  } catch {
    return false;
  }
}

function findNode(env: Environment): string | undefined {
  const nodesOnPath = (env.PATH ?? env.Path ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, process.platform === "win32" ? "node.exe" : "node"))
    .filter((path) => existsSync(path) && !TEMPORARY_FOLDER.test(path));
  const running = process.execPath;

  // A link on PATH still works after an upgrade. Homebrew's folder for one version doesn't.
  if (!process.versions.bun && !TEMPORARY_FOLDER.test(running))
    return nodesOnPath.find((path) => realPath(path) === realPath(running)) ?? running;

  // npm puts a project's own programs on PATH, and that project may not be trusted.
  return nodesOnPath.filter((path) => !path.includes("node_modules")).find(isSupportedNode);
}

export function findLaunchCommand(env: Environment): [node: string, script: string] {
  if (TEMPORARY_FOLDER.test(CLI_SCRIPT))
    throw new Failure(
      "This copy of mcp-manager is in a cache that may be emptied, so no client can rely on it",
      "Install it with `npm install -g`, and run `mcp-manager connect` from there.",
    );

  const node = findNode(env);
  if (!node)
    throw new Failure(
      "A client needs Node 22.19 or later to start mcp-manager, and none is on PATH",
      "Install Node, then run `mcp-manager connect` again.",
    );

  return [node, CLI_SCRIPT];
}
