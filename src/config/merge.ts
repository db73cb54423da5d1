import type { RuleFolders } from "../policy/arguments/types.ts";
import { listUntrustedFiles } from "../policy/inspect.ts";
import { withDirectDefaults } from "../policy/read.ts";
import { isObject, objectOr } from "../shared/json.ts";
import { toNamespace } from "../shared/naming.ts";
import type { Problem } from "../shared/problem.ts";
import { quoteShellWord } from "../shared/shell-quote.ts";
import type { BrokenFile } from "./broken-file.ts";
import { type EntryReading, isOverride, readEntry } from "./entry.ts";
import type { ConfigFile } from "./file.ts";
import { filterUsedInputs } from "./inputs.ts";
import { readPrivateProject } from "./private-files.ts";
import type { Settings } from "./schema.ts";
import type { Definition, Source } from "./server.ts";
import { createCombiner } from "./stack/combine.ts";
import { chooseProfiles, type ProfileChoice } from "./stack/profile-choice.ts";
import { listQuestionSettings, type QuestionSetting } from "./stack/questions.ts";
import type { WinningEntry } from "./stack/winning-entry.ts";

export interface Merged extends ProfileChoice {
  servers: Definition[];
  /** Every entry in the project's files: what trusting it allows. */
  projectEntries: Definition[];
  settings: Settings;
  questionSettings: QuestionSetting[];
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
  folders: RuleFolders;
}

const readings = new WeakMap<object, { key: string; reading: EntryReading }>();

/** A file that hasn't changed keeps its entries' objects, so a reload reads only the others. `key` covers the source and the settings. */
function readEntryOnce(
  raw: unknown,
  source: Source,
  settings: Settings,
  key: string,
): EntryReading {
  if (!isObject(raw)) return readEntry(raw, source, settings);

  const known = readings.get(raw);
  const reading = known?.key === key ? known.reading : readEntry(raw, source, settings);
  readings.set(raw, { key, reading });

  return reading;
}

/** Finds the entry that defines each name, where a higher one replaces a lower one whole, and lays the rest over it. */
export function mergeFiles({ files, broken, isTrusted, directTools, folders }: Stack): Merged {
  const defining = files.filter(({ source }) => source.defines);
  const { trusted = [], untrusted = [] } = Object.groupBy(defining, ({ source }) =>
    isTrusted(source) ? "trusted" : "untrusted",
  );
  const settings: Settings = Object.assign({}, ...trusted.map((file) => file.settings));
  const notices = defining.flatMap((file) => file.notices);
  const winners = new Map<string, WinningEntry>();
  const clashes: Definition[] = [];
  const projectEntries: Definition[] = [];

  // Untrusted entries come last and take only free names, so they replace none of the user's servers.
  for (const { source, servers, inputs = [] } of [...trusted, ...untrusted.reverse()]) {
    const readingKey = JSON.stringify([source, settings]);

    for (const { name, line, raw } of servers) {
      const origin = { source, line };
      const key = toNamespace(name);
      const lower = winners.get(key);
      const base = { name, origin, raw: objectOr(raw), shadows: [], trusted: isTrusted(source) };

      if (source.privateTo && isOverride(raw)) continue;

      if (source.overrides && isOverride(raw) && (lower || !mistypesAddress(raw, source))) {
        projectEntries.push({ ...base, warnings: [] });
        if (!base.trusted) continue;
        if (!lower) notices.push(overridesNothing(name, source));
        else lower.overrides.push({ ...origin, name, raw });
        continue;
      }
      const server: Definition = {
        ...base,
        ...readEntryOnce(raw, source, settings, readingKey),
        inputs: filterUsedInputs(inputs, raw),
      };
      if (server.config) {
        const policy = withDirectDefaults(server.config.policy, name, settings, directTools);

        server.config = { ...server.config, policy };
      }
      if (source.project) projectEntries.push(server);
      if (lower?.server.origin.source === source) clashes.push(clashing(server, lower.server));
      else if (!lower) winners.set(key, { server, shadowed: [], overrides: [] });
      else if (server.trusted)
        winners.set(key, { server, shadowed: [lower.server, ...lower.shadowed], overrides: [] });
    }
  }

  const questionSettings = listQuestionSettings(files, isTrusted);
  const layered = [...winners.values()].map(
    createCombiner({ files, broken, isTrusted, settings: questionSettings, folders }),
  );
  const names = new Set(layered.map(({ name }) => name));
  return {
    servers: [...layered, ...clashes.filter(({ name }) => !names.has(name))],
    projectEntries,
    settings,
    questionSettings,
    ...chooseProfiles(files.filter(({ source }) => isTrusted(source))),
    unreadProfile:
      trusted.find((file) => file.unreadProfile)?.unreadProfile ??
      broken.find(
        ({ source, mayChooseProfile }) => mayChooseProfile && source.defines && isTrusted(source),
      )?.problem,
    errors: defining.flatMap((file) => file.errors),
    notices: [
      ...notices,
      ...describeFoldersAbove(files, isTrusted),
      ...describeUntrustedRules(layered),
    ],
  };
}

const overridesNothing = (name: string, { path }: Source): Problem => ({
  summary: `${path} has rules for "${name}", but no server has that name`,
  next: `\`mcp-manager remove ${quoteShellWord(name)} -l\` removes it.`,
});

const describeFile = ({ path, privateTo }: Source): string =>
  privateTo ? `your private file for ${readPrivateProject(path)}` : path;

/** One notice for the servers that the folders above have, and this one doesn't get. */
function describeFoldersAbove(files: ConfigFile[], isTrusted: Stack["isTrusted"]): Problem[] {
  const above = files.flatMap(({ source, servers }) => {
    const names = source.defines
      ? []
      : servers.filter(({ raw }) => !isOverride(raw)).map(({ name }) => name);
    if (names.length === 0) return [];

    const summary = isTrusted(source)
      ? `The servers of ${describeFile(source)} (${names.join(", ")}) don't run here`
      : `The servers of ${source.path} are not in use, as its folder is not trusted`;

    return { summary, file: source.path };
  });
  if (above.length === 0) return [];

  const summary = above.map((each) => each.summary).join(". ");

  return [{ summary, next: "Start in that folder to use them.", file: above[0]?.file }];
}

/** One notice for the servers that an untrusted project restricts. It holds none of that project's text. */
function describeUntrustedRules(servers: Definition[]): Problem[] {
  const restricted = servers.flatMap(({ name, config }) =>
    (config ? listUntrustedFiles(config.policy) : []).map((file) => ({ name, file })),
  );
  if (restricted.length === 0) return [];

  const files = [...new Set(restricted.map(({ file }) => file))];
  const names = [...new Set(restricted.map(({ name }) => name))];

  return [
    {
      summary: `The rules in ${files.join(" and ")} restrict ${names.join(", ")}, although that project is not trusted`,
      next: "An untrusted project can only restrict. To end that, remove its rules.",
    },
  ];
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
