import { objectOr } from "../shared/json.ts";
import { namespaceOf } from "../shared/naming.ts";
import type { Problem } from "../shared/problem.ts";
import type { BrokenFile } from "./broken-file.ts";
import { shellWord } from "./describe.ts";
import { isOverride, readEntry } from "./entry.ts";
import { forcedDirectTools } from "./exposure.ts";
import type { ConfigFile } from "./file.ts";
import { ALL, type Profile } from "./profile.ts";
import type { Settings } from "./schema.ts";
import type { Definition, Source } from "./server.ts";
import { type Contender, layering } from "./winning-entries.ts";

export interface Merged {
  servers: Definition[];
  /** Every entry in the project's files: what trusting it allows. */
  projectEntries: Definition[];
  settings: Settings;
  profiles: Profile[];
  /** Those that the folders above choose. They only narrow, and only a session that chooses none. */
  profilesAbove: Profile[];
  /** Why the files' choice of profile can't be known. */
  unreadProfile: Problem | undefined;
  errors: Problem[];
  notices: Problem[];
}

export interface Stack {
  /** Lowest first. */
  files: ConfigFile[];
  broken: BrokenFile[];
  isTrusted(source: Source): boolean;
  /** The value of MCP_DIRECT_TOOLS. */
  directTools: string | undefined;
}

/** Finds the entry that defines each name, where a higher one replaces a lower one whole, and lays the rest over it. */
export function mergeFiles({ files, broken, isTrusted, directTools }: Stack): Merged {
  const defining = files.filter(({ source }) => source.defines);
  const { trusted = [], untrusted = [] } = Object.groupBy(defining, ({ source }) =>
    isTrusted(source) ? "trusted" : "untrusted",
  );
  const settings: Settings = Object.assign({}, ...trusted.map((file) => file.settings));
  const notices = defining.flatMap((file) => file.notices);
  const winners = new Map<string, Contender>();
  const clashes: Definition[] = [];
  const projectEntries: Definition[] = [];

  // Untrusted entries come last and take only free names, so a project can't even turn a server off.
  for (const { source, servers } of [...trusted, ...untrusted.reverse()]) {
    for (const { name, line, raw } of servers) {
      const origin = { source, line };
      const key = namespaceOf(name);
      const lower = winners.get(key);
      const base = { name, origin, raw: objectOr(raw), shadows: [], trusted: isTrusted(source) };

      if (source.overrides && isOverride(raw) && (lower || !mistypesAddress(raw, source))) {
        projectEntries.push({ ...base, warnings: [] });
        if (!base.trusted) continue;
        if (!lower) notices.push(overridesNothing(name, source));
        else lower.overrides.push({ ...origin, name, raw });
        continue;
      }
      const server: Definition = { ...base, ...readEntry(raw, source, settings) };
      if (server.config) server.config.forcedDirect = forcedDirectTools(directTools, name);
      if (source.project) projectEntries.push(server);
      if (lower?.server.origin.source === source) clashes.push(clashing(server, lower.server));
      else if (!lower) winners.set(key, { server, shadowed: [], overrides: [] });
      else if (server.trusted)
        winners.set(key, { server, shadowed: [lower.server, ...lower.shadowed], overrides: [] });
    }
  }
  const layered = [...winners.values()].map(
    layering(
      files.filter(({ source }) => isTrusted(source)),
      broken,
    ),
  );
  const names = new Set(layered.map(({ name }) => name));
  return {
    servers: [...layered, ...clashes.filter(({ name }) => !names.has(name))],
    projectEntries,
    settings,
    profiles: profilesIn(trusted),
    profilesAbove: chosenAbove(files.filter(({ source }) => isTrusted(source))),
    unreadProfile:
      trusted.find((file) => file.unreadProfile)?.unreadProfile ??
      broken.find(
        ({ source, mayChooseProfile }) => mayChooseProfile && source.defines && isTrusted(source),
      )?.problem,
    errors: defining.flatMap((file) => file.errors),
    notices: [...notices, ...leftAbove(files, isTrusted)],
  };
}

/** A project adds profiles, but can't widen one of the user's by taking its name. */
function profilesIn(files: ConfigFile[]): Profile[] {
  const ranked = files.toSorted((a, b) => Number(!a.source.project) - Number(!b.source.project));
  const all = ranked.flatMap(({ profiles = [] }) => profiles);
  return [...new Map(all.map((profile) => [profile.name, profile])).values()];
}

/** One that doesn't exist has no items, so that nothing runs, as in that folder itself. */
function chosenAbove(files: ConfigFile[]): Profile[] {
  const own = files.filter(({ source }) => source.defines);
  if (own.some(({ source, settings }) => source.project && settings.profile)) return [];
  return files.flatMap((file) => {
    const name = file.settings.profile?.trim();
    if (file.source.defines || file.source.governs || !name || name === ALL) return [];
    const profile = profilesIn([...own, file]).find((each) => each.name === name);
    return profile && !profile.problem ? profile : { name, items: [], file: file.source.path };
  });
}

const overridesNothing = (name: string, { path }: Source): Problem => ({
  summary: `${path}: "${name}" overrides nothing`,
  next: `\`mcp-manager remove ${shellWord(name)} -l\` removes it.`,
});

/** One notice for what the folders above have, and this one doesn't get. */
function leftAbove(files: ConfigFile[], isTrusted: Stack["isTrusted"]): Problem[] {
  const above = files.filter(({ source, servers }) => !source.defines && servers.length > 0);
  const parts = above.flatMap(({ source, servers }) => {
    if (!isTrusted(source)) return `${source.path} is not in use, as its folder is not trusted`;
    const names = servers.filter(({ raw }) => !isOverride(raw)).map(({ name }) => name);
    return names.length > 0
      ? `The servers of ${source.path} (${names.join(", ")}) don't run here`
      : [];
  });
  return parts.length > 0
    ? [
        {
          summary: parts.join(". "),
          next: "Start in that folder to use them.",
          file: above[0]?.source.path,
        },
      ]
    : [];
}

/** `{"comand": …}` is a broken server, not an override of nothing. */
function mistypesAddress(raw: unknown, source: Source): boolean {
  const renamed = readEntry(raw, source, {}).problem?.fix?.patches[0]?.renameTo;
  return renamed === "command" || renamed === "url";
}

function clashing(server: Definition, other: Definition): Definition {
  const summary = `Its tools would have the same names as those of "${other.name}"`;
  return { ...server, config: undefined, problem: { summary, next: "Rename one of the two." } };
}
