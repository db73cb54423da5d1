import * as z from "zod/mini";
import { isObject, type JsonObject, objectOr } from "../model/json.ts";
import { LONGEST_TIMER_MS } from "../model/limits.ts";
import { Failure, type Problem } from "../model/problem.ts";
import { type Entry, entrySchema, type Settings, STATELESS_REVISION } from "../model/schema.ts";
import type { Definition, ServerConfig, Source } from "../model/server.ts";
import { conversionOffer } from "./dialect.ts";
import { readFields } from "./fields.ts";
import { lintTarget } from "./lint.ts";
import { readTarget } from "./target.ts";

/** Ignoring a bad value in one of these can't lift a restriction. In any other field it could. */
const DROPPABLE = [
  "description",
  "timeout",
  "requestTimeoutMs",
  "lifecycle",
  "idleTimeout",
  "directTools",
];

const isSet = (value: unknown): boolean =>
  Boolean(value) && !(Array.isArray(value) && value.length === 0);

/** What other clients honour and we don't. Starting such a server anyway would drop a protection. */
export const UNSUPPORTED: { field: string; applies: (value: unknown) => boolean; next: string }[] =
  [
    { field: "headersHelper", applies: isSet, next: 'Use "headers" with a "!command" value.' },
    {
      field: "approveTools",
      applies: isSet,
      next: 'Remove it, and hide those tools with "toolExposure".',
    },
    {
      field: "sandboxEnabled",
      applies: isSet,
      next: "Remove it, if the server may run outside a sandbox.",
    },
    {
      field: "inheritEnv",
      applies: (value) => value === false,
      next: "Remove it, and start the server with `env -i`.",
    },
  ];

/** Moves other clients' spellings of the address to `type`, `url` and `command`. */
export function flattenAddress(raw: JsonObject): JsonObject {
  const { transport, serverUrl, httpUrl, ...rest } = raw;
  const url = rest.url || serverUrl || httpUrl;
  const inner =
    typeof transport === "string" && transport ? { type: transport } : objectOr(transport);
  return { ...inner, ...rest, ...(url ? { url } : {}) };
}

export function isOverride(raw: unknown): raw is JsonObject {
  if (!isObject(raw)) return false;
  return !Object.entries(flattenAddress(raw)).some(
    ([key, value]) => /^(?:command|url|type)$/i.test(key) && value,
  );
}

type Reading = Pick<Definition, "config" | "problem" | "warnings">;

export function readEntry(raw: unknown, source: Source, settings: Settings): Reading {
  const warnings: Problem[] = [];
  try {
    if (!isObject(raw))
      throw new Failure(
        "The entry is not an object",
        'Write it as {"command": "…"} or {"url": "…"}.',
      );
    const config = toConfig(readValues(flattenAddress(raw), warnings), source, settings, warnings);
    const offer =
      source.dialect === "pi" && source.id !== "registered" && warnings.length === 0
        ? conversionOffer(raw, config)
        : [];
    return { config, warnings: [...warnings, ...lintTarget(config.target, source), ...offer] };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return {
      problem: error.problem,
      warnings: warnings.filter(({ fix }) => !fix || fix !== error.problem.fix),
    };
  }
}

function readValues(raw: JsonObject, warnings: Problem[]): Entry {
  if (/^(?:ws|websocket)$/i.test(String(raw.type))) {
    throw new Failure("WebSocket servers are not supported", "Use the server's HTTP address.");
  }
  for (const { field, applies, next } of UNSUPPORTED) {
    if (applies(raw[field])) throw new Failure(`"${field}" is not supported`, next);
  }
  // `oauth` is read field by field too, with the rest of the address.
  const { values, invalid, unknown } = readFields(
    entrySchema,
    isObject(raw.oauth) ? { ...raw, oauth: {} } : raw,
  );
  warnings.push(...unknown);
  for (const [field, { summary, next }] of invalid) {
    if (!DROPPABLE.includes(field)) throw new Failure(summary, next);
    warnings.push({ summary: `${summary}, so it is ignored`, next });
  }
  return isObject(raw.oauth) ? { ...values, oauth: raw.oauth } : values;
}

function toConfig(
  entry: Entry,
  source: Source,
  settings: Settings,
  warnings: Problem[],
): ServerConfig {
  const ownFile = source.id === "user";
  if (entry.samplingAutoApprove && !ownFile) {
    warnings.push({
      summary: '"samplingAutoApprove" is ignored here',
      next: "Set it in your own mcp.json.",
    });
  }
  return {
    target: readTarget(entry, source, warnings),
    stateless: entry.protocol === STATELESS_REVISION,
    enabled: entry.enabled !== false && entry.disabled !== true,
    description: entry.description,
    timeoutMs: Math.min(
      timeoutOf(entry, source, warnings) ?? settings.requestTimeoutMs ?? 60_000,
      LONGEST_TIMER_MS,
    ),
    exposure: entry.exposure,
    toolExposure: entry.toolExposure ?? {},
    directTools: entry.directTools ?? settings.directTools,
    includeTools: entry.includeTools,
    excludeTools: [...(entry.excludeTools ?? []), ...(entry.disabledTools ?? [])],
    maxOutputBytes: entry.maxOutputBytes,
    lifecycle: entry.lifecycle ?? settings.lifecycle,
    idleTimeout: entry.idleTimeout ?? settings.idleTimeout,
    samplingAutoApprove:
      (ownFile ? entry.samplingAutoApprove : undefined) ?? settings.samplingAutoApprove ?? false,
  };
}

function timeoutOf(
  { timeout, requestTimeoutMs }: Entry,
  source: Source,
  warnings: Problem[],
): number | undefined {
  if (timeout === undefined) return requestTimeoutMs;
  if (source.id !== "mcp-json" || timeout < 1000) return timeout * 1000;
  const summary = `"timeout" is read as Claude Code's milliseconds: ${timeout / 1000} s`;
  warnings.push({ summary, next: "A value below 1000 is read as seconds.", minor: true });
  return timeout;
}

const overrideSchema = z.pick(entrySchema, {
  enabled: true,
  disabled: true,
  exposure: true,
  toolExposure: true,
});

/** A project entry without an address changes only whether and how the server's tools are offered. */
export function applyOverride(base: Reading, raw: JsonObject): Reading {
  const { values, invalid, unknown } = readFields(overrideSchema, raw);
  const [problem] = invalid.values();
  const next = 'A project override sets only "enabled", "exposure" and "toolExposure".';
  const warnings = [...base.warnings, ...unknown.map(({ summary }) => ({ summary, next }))];
  if (problem || !base.config)
    return { config: undefined, problem: base.problem ?? problem, warnings };
  const { enabled, disabled, ...exposures } = values;
  const { toolExposure: rules } = exposures;
  const lifted = Object.entries(base.config.toolExposure).find(
    ([key, rule]) => rules && rule === "hidden" && !Object.hasOwn(rules, key),
  );
  if (lifted) {
    const summary = `This project's "toolExposure" replaces the server's own, so "${lifted[0]}" is not hidden here`;
    warnings.push({
      summary,
      next: "Add that rule to .pi/mcp.json, as hidden or as what you want.",
    });
  }
  const saysEither = enabled !== undefined || disabled !== undefined;
  const isOn = saysEither ? enabled !== false && disabled !== true : base.config.enabled;
  return { config: { ...base.config, ...exposures, enabled: isOn }, warnings };
}
