import { writtenAs } from "../shared/fields.ts";
import { arrayOr, compact, isObject, type JsonObject, own } from "../shared/json.ts";
import { namespaceOf } from "../shared/naming.ts";
import type { Config } from "./loader.ts";
import { FILTER_FIELDS, restrictingFieldFor, restrictsNothing } from "./restrictions.ts";
import { askingNames, isException } from "./rules.ts";
import { approveToolsSchema, exposureSchema } from "./schema.ts";
import type { ServerConfig, Source } from "./server.ts";

const isHidden = (value: unknown): boolean => exposureSchema.safeParse(value).data === "hidden";
const askedIn = (value: unknown): string[] =>
  askingNames(approveToolsSchema.safeParse(value).data ?? false);

/** A value that restricts whatever either of these does. */
export function stricter(field: string, old: unknown, added: unknown): unknown {
  if (field === "enabled") return added === false ? added : old;
  if (field === "disabled") return added === true ? added : old;
  if (field === "exposure") return isHidden(old) ? old : added;
  if (field === "approveTools") {
    const [before, now] = [askedIn(old), askedIn(added)];
    if (before.length === 0 || now.length === 0) return before.length === 0 ? added : old;
    // An exception in one list must not end what the other asks for.
    return [...new Set([...before, ...now])].filter((name) => !isException(name));
  }
  if (isObject(old) && isObject(added)) {
    const hiding = Object.fromEntries(Object.entries(added).filter(([, value]) => isHidden(value)));
    // The first pattern that matches wins, and for one key the last value.
    return { ...hiding, ...old, ...hiding };
  }
  if (!Array.isArray(old)) return old;
  const keeps = own<boolean>(FILTER_FIELDS, field);
  return keeps
    ? old.filter((name) => arrayOr(added).includes(name))
    : [...new Set([...old, ...arrayOr(added)])];
}

/** What restricts a server only because of the file that defines it, such as Claude Code's settings, as an entry. */
function tiedToOrigin(
  { turnedOffBy, filters, asking }: ServerConfig,
  sources: Source[],
): JsonObject {
  const isTied = (file: string | undefined): boolean =>
    sources.some(({ path, governs }) => governs && path === file);
  const tied = asking.filter(({ file }) => isTied(file));
  const hasOwn = asking.some(({ isSetting }) => !isSetting);
  // The user's setting holds for a project's server, but would give way to a value in an entry of their own.
  const settings = asking.filter(
    ({ isSetting, file }) =>
      hasOwn && isSetting && sources.some(({ path, project }) => !project && path === file),
  );
  return compact({
    enabled: isTied(turnedOffBy) ? false : undefined,
    excludeTools: filters.flatMap(({ file, keeps, names }) =>
      isTied(file) && !keeps ? names : [],
    ),
    approveTools: [...tied, ...settings].flatMap(({ names }) => names),
  });
}

/** From another file, only what restricts comes along: its `"approveTools": false` must not become the user's. */
const restrictionsIn = (raw: JsonObject): JsonObject =>
  Object.fromEntries(
    Object.entries(raw).filter(
      ([key, value]) =>
        /^(?:inheritEnv|roots)$/i.test(key) ||
        !restrictsNothing(restrictingFieldFor(key) ?? "", value),
    ),
  );

/** The entries whose place a new one in `source` takes. */
function predecessors({ servers, sources }: Config, name: string, source: Source): JsonObject[] {
  const server = servers.find(
    (each) => namespaceOf(each.name) === namespaceOf(name) && each.trusted,
  );
  const rank = ({ path }: Source): number => sources.findIndex((each) => each.path === path);
  if (!server) return [];
  if (rank(server.origin.source) > rank(source)) {
    const shadowed = server.shadows.find((origin) => origin.source.path === source.path);
    return shadowed ? [shadowed.raw] : [];
  }
  const override = server.override?.source.path === source.path ? [server.override.raw] : [];
  const isMoving = server.origin.source.path !== source.path;
  return [
    isMoving ? restrictionsIn(server.raw) : server.raw,
    ...override,
    ...(isMoving && server.config ? [tiedToOrigin(server.config, sources)] : []),
  ];
}

/** A new entry with the off switch and the rules, misspelled ones too, of those whose place it takes. */
export function succeeding(
  config: Config,
  name: string,
  source: Source,
  entry: JsonObject,
): { entry: JsonObject; kept: string[] } {
  const next = { ...entry };
  const kept = new Set<string>();
  for (const [key, old] of predecessors(config, name, source).flatMap(Object.entries)) {
    const field = restrictingFieldFor(key);
    const inherits =
      next.inheritEnv === undefined ||
      (next.inheritEnv === "no-secrets" && old !== next.inheritEnv);
    const isKept =
      (/^inheritEnv$/i.test(key) && old !== true && next.command && inherits) ||
      (/^roots$/i.test(key) && next.roots === undefined);

    if (isKept) {
      next[writtenAs(key, next)] = old;
      kept.add(key);
    }
    if (!field || old === null) continue;
    const taken = writtenAs(key, next);
    const value = next[taken] === undefined ? old : stricter(field, old, next[taken]);
    if (taken !== key) delete next[taken];
    if (value !== next[key]) kept.add(key);
    next[key] = value;
  }
  return { entry: next, kept: [...kept] };
}
