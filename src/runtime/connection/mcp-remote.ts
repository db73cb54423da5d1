// `mcp-remote` signs in by itself, and answers nothing while it waits for a browser.
import { setTimeout as sleep } from "node:timers/promises";
import type { StdioTarget } from "../../config/server.ts";
import type { Problem } from "../../shared/problem.ts";
import { isWebUrl } from "../../shared/url.ts";
import type { SessionHooks } from "./session.ts";

const WAITING_FOR_SIGN_IN = /authorize this client|waiting for authoriz/i;
const SIGN_IN_WAIT_MS = 5 * 60_000;

/** What follows `mcp-remote` on the command line. Undefined for any other server. */
function findRemoteArguments({ command, args }: StdioTarget): string[] | undefined {
  const words = [command, ...args];
  const index = words.findIndex((word) => /(?:^|[/\\])mcp-remote(?:@\S+)?$/.test(word));

  return index < 0 ? undefined : words.slice(index + 1);
}

/** The sign-in page that mcp-remote wants opened, if that is the last line of its stderr. */
export function findSignInPage(tail: string[], target: StdioTarget): string | undefined {
  const page = tail.at(-1)?.trim() ?? "";
  const followsPrompt = WAITING_FOR_SIGN_IN.test(tail.at(-2) ?? "");
  if (!followsPrompt || !isWebUrl(page) || !findRemoteArguments(target)) return undefined;

  return page;
}

/**
 * Offers to open the page, which works only while mcp-remote runs. Resolves when the user declines,
 * or has had five minutes to sign in.
 */
export async function offerSignInPage(
  url: string,
  ask: SessionHooks["onRequest"],
  signal: AbortSignal,
): Promise<void> {
  const message = "mcp-remote is waiting for its own sign-in. Decline to connect without it.";
  const { action } = await ask("elicitation/create", { mode: "url", url, message }, signal);
  if (action === "accept") await sleep(SIGN_IN_WAIT_MS, undefined, { signal });
}

/**
 * Explains a start that timed out during mcp-remote's sign-in, and suggests connecting directly.
 */
export function explainMcpRemote(tail: string[], target: StdioTarget): Problem | undefined {
  const remoteArguments = findRemoteArguments(target);
  if (!remoteArguments || !tail.some((line) => WAITING_FOR_SIGN_IN.test(line))) return undefined;

  const [url = "", ...flags] = remoteArguments;

  const patches = [
    ...["command", "args", "type"].map((field) => ({ path: [field], value: undefined })),
    { path: ["url"], value: url },
  ];

  // Flags and variables may hold headers or an OAuth client, which the automatic fix would lose.
  const canConvert = isWebUrl(url) && flags.length === 0 && Object.keys(target.env).length === 0;

  return {
    summary: "mcp-remote was waiting for its own sign-in in a browser",
    next: 'Replace "command" and "args" with the server\'s address in "url", then sign in.',
    fix: canConvert ? { label: "connect directly", patches } : undefined,
  };
}
