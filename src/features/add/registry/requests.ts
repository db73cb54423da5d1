// Asks a registry for JSON, no faster than it allows.
import { setTimeout as sleep } from "node:timers/promises";
import { causesOf } from "../../../runtime/connection/errors.ts";
import { isDeeperThan, isObject, type JsonObject, parseJson } from "../../../shared/json.ts";
import { LIMITS, MB } from "../../../shared/limits.ts";
import { Failure, messageOf } from "../../../shared/problem.ts";
import { printable } from "../../../shared/text.ts";

/** The official registry drafted its limit at one request a second. */
const GAP_MS = 1000;
/** A longer pause that it asks for is reported, not sat out. */
const LONGEST_PAUSE_MS = 10_000;
const MOST_TRIES = 3;

/** For each origin, when it may next be asked. */
const notBefore = new Map<string, number>();

function tooMany({ host, origin }: URL): Failure {
  const seconds = Math.ceil(((notBefore.get(origin) ?? 0) - Date.now()) / 1000);
  return new Failure(`${host} is limiting requests`, `Try again in ${seconds} s.`);
}

async function takeTurn(url: URL, signal: AbortSignal): Promise<void> {
  for (;;) {
    const wait = (notBefore.get(url.origin) ?? 0) - Date.now();
    if (wait <= 0) break;
    if (wait > LONGEST_PAUSE_MS) throw tooMany(url);
    await sleep(wait, undefined, { signal });
  }
  notBefore.set(url.origin, Date.now() + GAP_MS);
}

function pauseIn({ headers }: Response): number {
  const asked = headers.get("retry-after") ?? "";
  const pause = /^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Math.max(GAP_MS, Math.min(pause || 0, 3_600_000));
}

export const nonsenseFrom = ({ host }: URL): Failure =>
  new Failure(
    `${host} did not answer as an MCP registry does`,
    'Check "settings.registry" and any proxy, or try again later.',
  );

async function jsonIn(response: Response, url: URL): Promise<JsonObject> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > LIMITS.registryBytes)
      throw new Failure(
        `${url.host} answered with more than ${LIMITS.registryBytes / MB} MB`,
        'Check "settings.registry".',
      );
    chunks.push(chunk);
  }
  const json = parseJson(new TextDecoder().decode(Buffer.concat(chunks)));
  if (!isObject(json) || isDeeperThan(LIMITS.nesting, json)) throw nonsenseFrom(url);
  return json;
}

/** Undefined for a 404. */
export async function getJson(
  url: URL,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    await takeTurn(url, signal);
    const deadline = AbortSignal.timeout(timeoutMs);
    try {
      const response = await fetch(url, {
        headers: { Accept: "application/json" },
        signal: AbortSignal.any([signal, deadline]),
      });
      if (response.ok) return await jsonIn(response, url);
      await response.body?.cancel();
      const { status } = response;
      if (status === 404) return undefined;
      if (status === 429) notBefore.set(url.origin, Date.now() + pauseIn(response));
      else if (status === 401 || status === 403)
        throw new Failure(
          `${url.host} refused (HTTP ${status})`,
          "A registry that needs a sign-in is not supported.",
        );
      else throw new Failure(`${url.host} answered with HTTP ${status}`, "Try again later.");
    } catch (error) {
      if (error instanceof Failure || signal.aborted) throw error;
      if (deadline.aborted)
        throw new Failure(
          `${url.host} did not answer in ${timeoutMs / 1000} s`,
          "Try again later.",
        );
      throw new Failure(`Can't reach ${url.host}`, "Check the network, and any proxy.", {
        cause: printable(messageOf(causesOf(error).at(-1))),
      });
    }
  }
  throw tooMany(url);
}
