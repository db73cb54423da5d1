// `mcp-remote` signs in by itself, and answers nothing while it waits for a browser.
import { setTimeout as sleep } from "node:timers/promises";
import type { StdioTarget } from "../../config/server.ts";
import type { Problem } from "../../shared/problem.ts";
import { isWebUrl } from "../../shared/url.ts";
import type { SessionHooks } from "./session.ts";

const WAITING = /authorize this client|waiting for authoriz/i;
const BROWSER_MS = 5 * 60_000;

/** What follows `mcp-remote` on the command line. Undefined for any other server. */
function bridgeArguments({ command, args }: StdioTarget): string[] | undefined {
  const words = [command, ...args];
  const at = words.findIndex((word) => /(?:^|[/\\])mcp-remote(?:@\S+)?$/.test(word));
  return at < 0 ? undefined : words.slice(at + 1);
}

/** The page that the bridge wants opened, if that is the last line of its stderr. */
export function bridgePage(tail: string[], target: StdioTarget): string | undefined {
  const page = tail.at(-1)?.trim() ?? "";
  return WAITING.test(tail.at(-2) ?? "") && isWebUrl(page) && bridgeArguments(target)
    ? page
    : undefined;
}

/** The link works only while the bridge runs. Resolves when the user has had their time with it, or declines. */
export async function offerPage(
  url: string,
  ask: SessionHooks["onRequest"],
  signal: AbortSignal,
): Promise<void> {
  const message = "mcp-remote is waiting for its own sign-in. Decline to connect without it.";
  const { action } = await ask("elicitation/create", { mode: "url", url, message }, signal);
  if (action === "accept") await sleep(BROWSER_MS, undefined, { signal });
}

/** We can sign in to the bridge's server ourselves. */
export function explainBridge(tail: string[], target: StdioTarget): Problem | undefined {
  const given = bridgeArguments(target);
  if (!given || !tail.some((line) => WAITING.test(line))) return undefined;
  const [url = "", ...flags] = given;
  const patches = [
    ...["command", "args", "type"].map((field) => ({ path: [field], value: undefined })),
    { path: ["url"], value: url },
  ];
  // Its flags and variables may hold headers or a client, which would be lost.
  const isPlain = isWebUrl(url) && flags.length === 0 && Object.keys(target.env).length === 0;
  return {
    summary: "mcp-remote was waiting for its own sign-in in a browser",
    next: 'Put its address in "url", in place of the command, and sign in here.',
    fix: isPlain ? { label: "connect directly", patches } : undefined,
  };
}
