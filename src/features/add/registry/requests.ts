// Asks a registry for JSON, no faster than it allows.
import { setTimeout as sleep } from "node:timers/promises";
import { listErrorCauses } from "../../../runtime/connection/errors.ts";
import { isDeeperThan, isObject, type JsonObject, parseJson } from "../../../shared/json.ts";
import { LIMITS, MB } from "../../../shared/limits.ts";
import { Failure, getErrorMessage } from "../../../shared/problem.ts";
import { toPrintable } from "../../../shared/text.ts";

/** The official registry has proposed a limit of one request a second. */
const REQUEST_GAP_MS = 1000;
/** If a registry asks us to wait longer than this, we tell the user instead of waiting. */
const MAX_WAIT_MS = 10_000;
const MAX_TRIES = 3;

/** For each origin, when it may next be asked. */
const nextRequestTimes = new Map<string, number>();

function createRateLimitFailure({ host, origin }: URL): Failure {
  const seconds = Math.ceil(((nextRequestTimes.get(origin) ?? 0) - Date.now()) / 1000);

  return new Failure(`${host} is limiting requests`, `Try again in ${seconds} s.`);
}

async function waitForTurn(url: URL, signal: AbortSignal): Promise<void> {
  for (;;) {
    const wait = (nextRequestTimes.get(url.origin) ?? 0) - Date.now();
    if (wait <= 0) break;
    if (wait > MAX_WAIT_MS) throw createRateLimitFailure(url);

    await sleep(wait, undefined, { signal });
  }

  nextRequestTimes.set(url.origin, Date.now() + REQUEST_GAP_MS);
}

/** The header has a number of seconds, or a date. */
function readRetryAfterMs({ headers }: Response): number {
  const header = headers.get("retry-after") ?? "";
  const pause = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();

  return Math.max(REQUEST_GAP_MS, Math.min(pause || 0, 3_600_000));
}

export const createBadAnswerFailure = ({ host }: URL): Failure =>
  new Failure(
    `${host} did not answer as an MCP registry does`,
    'Check "settings.registry" and any proxy, or try again later.',
  );

async function readJsonBody(response: Response, url: URL): Promise<JsonObject> {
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
  if (!isObject(json) || isDeeperThan(LIMITS.nesting, json)) throw createBadAnswerFailure(url);

  return json;
}

function createStatusFailure({ host }: URL, status: number): Failure {
  if (status === 401 || status === 403)
    return new Failure(
      `${host} refused (HTTP ${status})`,
      'A registry that needs a sign-in is not supported. Check "settings.registry".',
    );

  return new Failure(`${host} answered with HTTP ${status}`, "Try again later.");
}

/** Undefined for a 404. */
export async function getJson(
  url: URL,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<JsonObject | undefined> {
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    await waitForTurn(url, signal);

    const deadline = AbortSignal.timeout(timeoutMs);

    try {
      const response = await fetch(url, {
        headers: { Accept: "application/json" },
        signal: AbortSignal.any([signal, deadline]),
      });
      if (response.ok) return await readJsonBody(response, url);

      await response.body?.cancel();
      if (response.status === 404) return undefined;
      if (response.status !== 429) throw createStatusFailure(url, response.status);

      nextRequestTimes.set(url.origin, Date.now() + readRetryAfterMs(response));
    } catch (error) {
      if (error instanceof Failure || signal.aborted) throw error;

      if (deadline.aborted)
        throw new Failure(
          `${url.host} did not answer in ${timeoutMs / 1000} s`,
          "Try again later.",
        );

      throw new Failure(`Can't reach ${url.host}`, "Check the network, and any proxy.", {
        cause: toPrintable(getErrorMessage(listErrorCauses(error).at(-1))),
      });
    }
  }

  throw createRateLimitFailure(url);
}
