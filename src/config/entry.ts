import { dropToolDescriptions, findMisspelledRestriction } from "../policy/fields.ts";
import { createPolicyFromValues, findRelativeFolderProblem } from "../policy/read.ts";
import { readFields } from "../shared/fields.ts";
import { isObject, type JsonObject, objectOr, someNestedValue } from "../shared/json.ts";
import { LIMITS, LONGEST_TIMER_MS } from "../shared/limits.ts";
import { Failure, type Problem } from "../shared/problem.ts";
import { listFieldsWithTrait } from "../shared/schema-parts.ts";
import { lintTarget } from "./lint.ts";
import { offerPiSpelling } from "./pi-spelling.ts";
import { type Entry, entrySchema, type Settings, STATELESS_REVISION } from "./schema.ts";
import { type Definition, type ServerConfig, type Source, toLayerOrigin } from "./server.ts";
import { readTarget } from "./target.ts";

const DROPPABLE_FIELDS = listFieldsWithTrait("droppable", entrySchema);
const DEFAULT_TIMEOUT_MS = 60_000;

const isSet = (value: unknown): boolean =>
  Boolean(value) && !(Array.isArray(value) && value.length === 0);

/** Fields that other clients support and we don't. Starting such a server anyway would drop a protection. */
export const UNSUPPORTED_FIELDS: {
  field: string;
  applies: (value: unknown) => boolean;
  next: string;
}[] = [
  { field: "headersHelper", applies: isSet, next: 'Use "headers" with a "!command" value.' },
  {
    field: "sandboxEnabled",
    applies: isSet,
    next: "Remove it, if the server may run outside a sandbox.",
  },
];

/** Moves other clients' spellings of the address to `type`, `url` and `command`. */
export function flattenAddress(raw: JsonObject): JsonObject {
  const { transport, serverUrl, httpUrl, ...otherFields } = raw;
  const url = otherFields.url || serverUrl || httpUrl;
  const transportFields =
    typeof transport === "string" && transport ? { type: transport } : objectOr(transport);

  return { ...transportFields, ...otherFields, ...(url ? { url } : {}) };
}

/** An override has no address of its own. It only changes a server that another file defines. */
export function isOverride(raw: unknown): raw is JsonObject {
  if (!isObject(raw)) return false;

  return !Object.entries(flattenAddress(raw)).some(
    ([key, value]) => /^(?:command|url|type)$/i.test(key) && value,
  );
}

export type EntryReading = Pick<Definition, "config" | "problem" | "warnings">;

/** Validates one entry. An invalid entry gives a `problem` instead of a `config`. */
export function readEntry(raw: unknown, source: Source, settings: Settings): EntryReading {
  const warnings: Problem[] = [];

  try {
    if (!isObject(raw))
      throw new Failure(
        "The entry is not an object",
        'Write it as {"command": "…"} or {"url": "…"}.',
      );

    refuseLongValues(raw);

    const entry = readValues(flattenAddress(raw), warnings);
    const config = buildServerConfig(entry, source, settings, warnings);
    const offer = source.isReadByPi && warnings.length === 0 ? offerPiSpelling(raw, config) : [];

    return { config, warnings: [...warnings, ...lintTarget(config.target, source), ...offer] };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;

    // A warning that offers the same fix as the problem would only repeat it.
    const { problem } = error;

    return { problem, warnings: warnings.filter(({ fix }) => !fix || fix !== problem.fix) };
  }
}

const isTooLong = (value: unknown): boolean =>
  typeof value === "string" && value.length > LIMITS.valueLength;

/** A value this long can't work: systems refuse it as an argument or variable, and servers as a URL or header. */
export function refuseLongValues(entry: unknown): void {
  if (someNestedValue(entry, isTooLong))
    throw new Failure(
      "A value in the entry is longer than 1 MB",
      "Put it in a file, and give the server that file's path.",
    );
}

function readValues(raw: JsonObject, warnings: Problem[]): Entry {
  if (/^(?:ws|websocket)$/i.test(String(raw.type)) || /^\s*wss?:/i.test(String(raw.url))) {
    throw new Failure("WebSocket servers are not supported", "Use the server's HTTP address.");
  }

  for (const { field, applies, next } of UNSUPPORTED_FIELDS) {
    if (applies(raw[field])) throw new Failure(`"${field}" is not supported`, next);
  }

  // `readTarget` checks the fields inside `oauth` one by one, so they are passed on unchecked.
  if (!isObject(raw.oauth)) return readFieldsOrThrow(raw, warnings);

  return { ...readFieldsOrThrow({ ...raw, oauth: {} }, warnings), oauth: raw.oauth };
}

/** Throws for a bad value or a misspelled key, if ignoring it could lift a restriction. Others become warnings. */
function readFieldsOrThrow(raw: JsonObject, warnings: Problem[]): Entry {
  const { values, invalid, unknown } = readFields(entrySchema, dropToolDescriptions(raw));

  for (const [key, problem] of unknown) {
    const misspelling = findMisspelledRestriction(key, raw);

    if (misspelling) throw new Failure(misspelling.summary, misspelling.next, misspelling);
    warnings.push(problem);
  }

  for (const [field, { summary, next }] of invalid) {
    if (!DROPPABLE_FIELDS.includes(field)) throw new Failure(summary, next);

    warnings.push({ summary: `${summary}, so it is ignored`, next });
  }

  return values;
}

function buildServerConfig(
  entry: Entry,
  source: Source,
  settings: Settings,
  warnings: Problem[],
): ServerConfig {
  if (entry.samplingAutoApprove && !source.grants) {
    warnings.push({
      summary: '"samplingAutoApprove" is ignored here',
      next: "Set it in your own mcp.json.",
    });
  }

  if (entry.neverAsk && source.project) {
    warnings.push({
      summary: '"neverAsk" is ignored here',
      next: "A project can only add questions. `mcp-manager ask SERVER TOOL --off` makes your own exception.",
    });
  }

  const policy = createPolicyFromValues(entry, toLayerOrigin(source, "entry"));
  const problem = findRelativeFolderProblem(policy);
  if (problem) throw new Failure(problem.summary, problem.next);

  const target = readTarget(entry, source, warnings);
  const timeoutMs =
    readTimeoutMs(entry, source, warnings) ?? settings.requestTimeoutMs ?? DEFAULT_TIMEOUT_MS;
  const samplingAutoApprove = source.grants ? entry.samplingAutoApprove : undefined;

  return {
    target,
    roots: entry.roots,
    stateless: entry.protocol === STATELESS_REVISION,
    policy,
    description: entry.description,
    timeoutMs: Math.min(timeoutMs, LONGEST_TIMER_MS),
    maxOutputBytes: entry.maxOutputBytes,
    lifecycle: entry.lifecycle ?? settings.lifecycle,
    idleTimeout: entry.idleTimeout ?? settings.idleTimeout,
    samplingAutoApprove: samplingAutoApprove ?? settings.samplingAutoApprove ?? false,
  };
}

function readTimeoutMs(
  { timeout, requestTimeoutMs }: Entry,
  source: Source,
  warnings: Problem[],
): number | undefined {
  if (timeout === undefined) return requestTimeoutMs;
  if (!source.millisecondTimeouts || timeout < 1000) return timeout * 1000;

  const summary = `"timeout" is read as Claude Code's milliseconds: ${timeout / 1000} s`;
  warnings.push({ summary, next: "A value below 1000 is read as seconds.", minor: true });

  return timeout;
}
