import { approveNewEntries } from "../../changes/approve-commands.ts";
import type { ChangeSet } from "../../changes/change-set.ts";
import { editConfigText, toEditedConfigFile } from "../../changes/context.ts";
import { type ExtractedSecrets, extractSecrets } from "../../changes/extract-secrets.ts";
import {
  describeStoredKeys,
  describeUnstoredSecret,
  planKeyEdits,
} from "../../changes/key-edits.ts";
import * as edits from "../../config/edits.ts";
import { readEntry } from "../../config/entry.ts";
import { listPiDifferences } from "../../config/entry-notes.ts";
import { listServerEntries } from "../../config/key-owner.ts";
import type { Config } from "../../config/loader.ts";
import { filterPiNotes } from "../../config/pi-built-in.ts";
import type { Server, Source } from "../../config/server.ts";
import type { Targets } from "../../config/sources.ts";
import { translateEntry } from "../../config/translate-entry.ts";
import { isAllowRule } from "../../policy/arguments/layers.ts";
import { describeStricter } from "../../policy/differences.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { JsonObject } from "../../shared/json.ts";
import { checkServerName } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { plural } from "../../shared/text.ts";
import { withPreviousRules } from "./previous-rules.ts";
import { keepShadowedRules } from "./shadowed-rules.ts";

export interface NewServer {
  name: string;
  entry: JsonObject;
  /** Values that were typed as secrets, whatever they look like. */
  secrets?: string[] | undefined;
}

/** Throws when the entry is invalid, so that it is never written. Otherwise returns its warnings. */
export function reviewEntry({ name, entry }: NewServer, source: Source): string[] {
  checkServerName(name);
  const { problem, warnings } = readEntry(entry, source, {});
  if (problem) throw new Failure(problem.summary, problem.next);

  return warnings.map(({ summary }) => `${summary}.`);
}

/** Takes the secrets out of a new entry, and translates it from Pi's dialect to that of the file. */
export function prepareEntry(to: Source, { user }: Targets, server: NewServer): ExtractedSecrets {
  const { entry, keys } = extractSecrets(server, user);

  return { entry: translateEntry(to, user, entry), keys };
}

export interface AddOptions {
  to?: Source | undefined;
  replace?: boolean;
  /** Imported servers stay idle until they are used. */
  isImport?: boolean;
}

interface PreparedServer extends ExtractedSecrets {
  name: string;
}

const MAX_NAMES_IN_SUMMARY = 3;

const findServer = ({ store }: ConfigContext, name: string): Server | undefined =>
  store.getState().servers.get(name);

function describeDroppedAllowRules({ name, entry }: PreparedServer): string[] {
  const { length } = readDraftPolicy(entry).layers.filter(isAllowRule);
  if (length === 0) return [];

  return [
    `${name} is saved without ${plural(length, "allow rule")}, since a new entry may only restrict. \`mcp-manager rule ${quoteShellWord(name)} allow\` adds one.`,
  ];
}

/** Throws when an entry is invalid. Otherwise returns what the user should know about the entries. */
function reviewEntries({ places }: ConfigContext, servers: PreparedServer[], to: Source): string[] {
  const warnings = new Set(servers.flatMap((server) => reviewEntry(server, to)));
  const piDifferences = new Set(
    servers.flatMap(({ name, entry }) => listPiDifferences(name, entry)),
  );

  return [
    ...warnings,
    ...filterPiNotes(places, to.isReadByPi ? [...piDifferences] : []),
    ...servers.flatMap(({ name, entry }) => describeUnstoredSecret(name, entry)),
    ...servers.flatMap(describeDroppedAllowRules),
  ];
}

function describeNamesake(context: ConfigContext, name: string, to: Source): string[] {
  const otherPath = findServer(context, name)?.origin.source.path;
  if (otherPath === undefined || otherPath === to.path) return [];

  return [
    `${otherPath} has a "${name}" too. \`mcp-manager list --cached\` shows which one is used.`,
  ];
}

/** A private server outranks every file, so a replacement anywhere else would never run. */
function findAddTarget(
  context: ConfigContext,
  names: string[],
  { to, replace }: AddOptions,
): Source {
  const { targets } = context;
  const isPrivate = (name: string): boolean =>
    findServer(context, name)?.origin.source.path === targets.private.path;

  return replace && names.every(isPrivate) ? targets.private : (to ?? targets.user);
}

/** A private file can turn a server off by its name before it exists. */
function describeTurnedOff({ servers }: Config, names: string[]): string[] {
  const added = new Set(names);

  return servers.flatMap(({ name, config }) => {
    const turnedOffBy = added.has(name) ? config?.policy.turnedOffBy : undefined;
    if (turnedOffBy?.scope !== "private") return [];

    return `${name} is turned off by ${turnedOffBy.file}. \`mcp-manager enable ${quoteShellWord(name)}\` turns it on.`;
  });
}

function planNewKeys(
  context: ConfigContext,
  servers: PreparedServer[],
  to: Source,
): ReturnType<typeof planKeyEdits> {
  const changes = servers.map(({ name, entry, keys }) => {
    const existing = findServer(context, name);
    const existingEntries = existing ? listServerEntries(existing) : [];
    const replaced = existingEntries.find(({ source }) => source.path === to.path);

    return { from: replaced, to: { name, source: to, raw: entry }, values: keys };
  });

  return planKeyEdits(context.places, changes);
}

function summarizeAdd(
  context: ConfigContext,
  names: string[],
  to: Source,
  options: AddOptions,
): string {
  const subject =
    names.length > MAX_NAMES_IN_SUMMARY ? plural(names.length, "server") : names.join(", ");
  if (options.isImport) return `Imported ${subject}`;

  const allExist = names.every((name) => findServer(context, name)?.origin.source.path === to.path);

  return options.replace && allExist ? `Replaced ${subject}` : `Added ${subject}`;
}

/**
 * Adds servers to one file, as one change. A server that takes the place of another keeps the
 * other's rules, and stays off if the other was off.
 */
export function planAdd(
  context: ConfigContext,
  newServers: NewServer[],
  options: AddOptions = {},
): ChangeSet {
  const { targets, store } = context;
  const names = newServers.map(({ name }) => name);
  const source = findAddTarget(context, names, options);
  const servers = newServers.map((server) => ({
    name: server.name,
    ...prepareEntry(source, targets, server),
  }));

  const shadowed = keepShadowedRules(context, names, source);
  const notes = [
    ...shadowed.notes,
    ...reviewEntries(context, servers, source),
    ...names.flatMap((name) => describeNamesake(context, name, source)),
  ];

  // Which rules carry over is known only once the file is read under its lock.
  let ruleNotes: string[] = [];

  const edit = (text: string, path: string, loadConfig: () => Config): string => {
    ruleNotes = [];

    const entries = servers.map(({ name, entry: newEntry }) => {
      const tools = findServer(context, name)?.catalog?.tools ?? [];
      const { entry, kept, stricter } = withPreviousRules(
        loadConfig(),
        { name, tools },
        source,
        newEntry,
      );

      if (kept.length > 0)
        ruleNotes.push(`${name} keeps these from the entry before it: ${kept.join(", ")}.`);
      ruleNotes.push(...describeStricter(name, stricter));

      return { name, entry };
    });

    return edits.addEntries(entries, options.replace ?? false)(text, path);
  };

  return [
    {
      summary: summarizeAdd(context, names, source, options),
      files: [...shadowed.files, editConfigText(toEditedConfigFile(context, source), edit)],
      secrets: planNewKeys(context, servers, source),
      approves: approveNewEntries(source, names),
      notes: ({ isSaved, loadConfig }) => [
        ...notes,
        ...describeStoredKeys({ source }, servers, store.getState().settings, isSaved),
        ...ruleNotes,
        ...(options.isImport ? [] : describeTurnedOff(loadConfig(), names)),
      ],
      onSaved: () => {
        for (const name of names) context.setDormant(name, options.isImport ?? false);
      },
    },
  ];
}
