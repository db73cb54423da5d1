import { findRestrictingField } from "../policy/fields.ts";
import { isObject, type JsonObject } from "../shared/json.ts";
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

/** The paths of the objects that hold a file's servers. New servers go into the first. */
export function serverLists(file: JsonObject, path: string): [string[], ...string[][]] {
  const keys = Object.keys(file);
  const [first, ...others] = WRAPPERS.flatMap((wrapper) =>
    keys.filter((key) => key.toLowerCase() === wrapper),
  );
  if (first === undefined) {
    const slip = keys.find(
      (key) => nearMatches(key, ["mcpServers"]).length > 0 && !looksLikeServer(file[key]),
    );
    if (slip)
      throw new Failure(`${path} has "${slip}" at the top`, didYouMean(slip, ["mcpServers"]) ?? "");
    const hasOverrides =
      /\.pi[/\\]mcp\.json$/.test(path) && keys.some((key) => looksLikeOverride(key, file[key]));
    return [hasOverrides || Object.values(file).some(looksLikeServer) ? [] : ["mcpServers"]];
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

/** Without a wrapper, servers share the top level with these. */
const NOT_SERVERS = [
  "settings",
  "profiles",
  "imports",
  "inputs",
  "$schema",
  "autoEnableCodemode",
  "maxOutputBytes",
];

export interface Listed {
  name: string;
  /** The path of the object that holds it. */
  list: string[];
  raw: unknown;
}

export function listServers(file: JsonObject, path: string): Listed[] {
  const found = new Map<string, Listed>();
  for (const list of serverLists(file, path)) {
    const holder = list[0] === undefined ? file : file[list[0]];
    for (const [name, raw] of Object.entries(isObject(holder) ? holder : {})) {
      const isOther =
        list.length === 0 &&
        (!isObject(raw) || (NOT_SERVERS.includes(name) && !looksLikeServer(raw)));
      if (!isOther && !found.has(name)) found.set(name, { name, list, raw });
    }
  }
  return [...found.values()];
}
