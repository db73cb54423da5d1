import { findRestrictingField } from "../policy/fields.ts";
import { isObject, type JsonObject, objectOr } from "../shared/json.ts";
import { Failure } from "../shared/problem.ts";
import { didYouMean, nearMatches } from "../shared/text.ts";

const WRAPPERS = ["mcpservers", "mcp-servers", "mcp_servers", "servers"];
const ADDRESS_FIELDS = ["command", "url", "serverUrl", "httpUrl", "transport"];

export const looksLikeServer = (value: unknown): value is JsonObject =>
  isObject(value) && ADDRESS_FIELDS.some((field) => Object.hasOwn(value, field));

const looksLikeOverride = (key: string, value: unknown): boolean =>
  isObject(value) &&
  nearMatches(key, ["settings"]).length === 0 &&
  Object.keys(value).some(findRestrictingField);

function checkWrapperSpelling(file: JsonObject, path: string): void {
  const typo = Object.keys(file).find(
    (key) => nearMatches(key, ["mcpServers"]).length > 0 && !looksLikeServer(file[key]),
  );

  if (typo)
    throw new Failure(`${path} has "${typo}" at the top`, didYouMean(typo, ["mcpServers"]) ?? "");
}

function hasTopLevelEntries(file: JsonObject, path: string): boolean {
  const mayOverride = /\.pi[/\\]mcp\.json$/.test(path);

  return Object.entries(file).some(
    ([key, value]) => looksLikeServer(value) || (mayOverride && looksLikeOverride(key, value)),
  );
}

/** The paths of the objects that hold a file's servers. New servers go into the first. */
export function findServerListPaths(file: JsonObject, path: string): [string[], ...string[][]] {
  const keys = Object.keys(file);
  const [first, ...others] = WRAPPERS.flatMap((wrapper) =>
    keys.filter((key) => key.toLowerCase() === wrapper),
  );

  if (first === undefined) {
    checkWrapperSpelling(file, path);
    return [hasTopLevelEntries(file, path) ? [] : ["mcpServers"]];
  }

  for (const key of [first, ...others]) {
    if (isObject(file[key]) || file[key] === null || file[key] === "") continue;

    throw new Failure(
      `"${key}" in ${path} is not an object`,
      'Write it as {"name": {"command": "…"}}.',
    );
  }

  return [[first], ...others.map((key) => [key])];
}

/** In a file without `mcpServers` or another wrapper, these keys stand beside the servers. */
const NOT_SERVERS = [
  "settings",
  "profiles",
  "imports",
  "inputs",
  "$schema",
  "autoEnableCodemode",
  "maxOutputBytes",
];

export interface ListedEntry {
  name: string;
  /** The path of the object that holds it. */
  list: string[];
  raw: unknown;
}

function isTopLevelEntry(name: string, raw: unknown): boolean {
  if (!isObject(raw)) return false;

  return !NOT_SERVERS.includes(name) || looksLikeServer(raw);
}

export function listServers(file: JsonObject, path: string): ListedEntry[] {
  const found = new Map<string, ListedEntry>();

  for (const list of findServerListPaths(file, path)) {
    const [wrapper] = list;
    const entries = wrapper === undefined ? file : objectOr(file[wrapper]);

    for (const [name, raw] of Object.entries(entries)) {
      if (wrapper === undefined && !isTopLevelEntry(name, raw)) continue;
      if (!found.has(name)) found.set(name, { name, list, raw });
    }
  }

  return [...found.values()];
}
