import { approveNewEntries } from "../../changes/approving.ts";
import type { ChangeSet } from "../../changes/change-set.ts";
import { configFile, editConfigText } from "../../changes/context.ts";
import { type ExtractedSecrets, extractSecrets } from "../../changes/extract-secrets.ts";
import {
  describeStoredKeys,
  describeUnstoredSecret,
  planKeyEdits,
} from "../../changes/key-edits.ts";
import * as edits from "../../config/edits.ts";
import { readEntry } from "../../config/entry.ts";
import { listServerEntries } from "../../config/key-owner.ts";
import type { Config } from "../../config/loader.ts";
import { filterPiNotes } from "../../config/pi-built-in.ts";
import type { Source } from "../../config/server.ts";
import type { Targets } from "../../config/sources.ts";
import { translateEntry } from "../../config/translate-entry.ts";
import { describeStricter } from "../../policy/examples.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { JsonObject } from "../../shared/json.ts";
import { checkServerName } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";
import { plural } from "../../shared/text.ts";
import { withPreviousRules } from "./previous-rules.ts";

export interface NewServer {
  name: string;
  entry: JsonObject;
  /** Values that were typed as secrets, whatever they look like. */
  secrets?: string[] | undefined;
}

/** Throws when an entry can't be used, so that nothing invalid is ever written. Returns what is worth a word. */
export function reviewEntry({ name, entry }: NewServer, source: Source): string[] {
  checkServerName(name);
  const { problem, warnings } = readEntry(entry, source, {});
  if (problem) throw new Failure(problem.summary, problem.next);

  return warnings.map(({ summary }) => `${summary}.`);
}

/** What Pi's own MCP support would make of an entry. */
function listPiDifferences({ name, entry }: NewServer): string[] {
  const ignored = ["envFile", "roots", "inheritEnv"].filter((field) => field in entry);

  // A server from the registry gets `inheritEnv` from us, and not from the user.
  const differences = ignored
    .filter((field) => !(entry.gallery && field === "inheritEnv"))
    .map((field) => `would ignore "${field}"`);

  if (entry.type === "sse") differences.push(`would skip ${name}, which uses legacy SSE`);
  else if (String(entry.url).includes("${"))
    differences.push(`would skip ${name}, which has a variable in its URL`);

  return differences;
}

/** A new entry, which is in Pi's words, as it is written to this file: in that file's words, and with no secret. */
export function prepareEntry(to: Source, { user }: Targets, server: NewServer): ExtractedSecrets {
  const { entry, keys } = extractSecrets(server, user);
  return { entry: translateEntry(to, user, entry), keys };
}

export interface AddOptions {
  to?: Source | undefined;
  replace?: boolean;
  isImport?: boolean;
}

/**
 * Adds servers to one file, as one change. One that takes another's place keeps that one's off switch and rules. With
 * `isImport`, they stay idle until they are used.
 */
export function planAdd(
  context: ConfigContext,
  given: NewServer[],
  options: AddOptions = {},
): ChangeSet {
  const { targets, store, places } = context;
  const source = options.to ?? targets.user;
  const servers = given.map((server) => ({
    name: server.name,
    ...prepareEntry(source, targets, server),
  }));
  const notes = [
    ...new Set(servers.flatMap((server) => reviewEntry(server, source))),
    ...filterPiNotes(
      places,
      source.isReadByPi ? [...new Set(servers.flatMap(listPiDifferences))] : [],
    ),
    ...servers.flatMap(({ name, entry }) => describeUnstoredSecret(name, entry)),
  ];
  const secrets = planKeyEdits(
    places,
    servers.map(({ name, entry: raw, keys: values }) => {
      const old = store.getState().servers.get(name);
      const from = old && listServerEntries(old).find((entry) => entry.source.path === source.path);
      return { from, to: { name, source, raw }, values };
    }),
  );
  for (const { name } of servers) {
    const other = store.getState().servers.get(name)?.origin.source;
    if (other && other.path !== source.path)
      notes.push(`${other.path} has a "${name}" too; the higher one is used.`);
  }

  // Which rules carry over is known only once the file is read under its lock.
  let ruleNotes: string[] = [];
  const edit = (text: string, path: string, loadConfig: () => Config): string => {
    ruleNotes = [];

    const entries = servers.map(({ name, entry: given }) => {
      const tools = store.getState().servers.get(name)?.catalog?.tools ?? [];
      const { entry, kept, stricter } = withPreviousRules(
        loadConfig(),
        { name, tools },
        source,
        given,
      );

      if (kept.length > 0)
        ruleNotes.push(`${name} keeps these from the entry before it: ${kept.join(", ")}.`);
      ruleNotes.push(...describeStricter(name, stricter));

      return { name, entry };
    });
    return edits.addEntries(entries, options.replace ?? false)(text, path);
  };
  const replaces =
    options.replace &&
    servers.every(
      ({ name }) => store.getState().servers.get(name)?.origin.source.path === source.path,
    );
  const what =
    servers.length > 3
      ? plural(servers.length, "server")
      : servers.map(({ name }) => name).join(", ");
  const names = servers.map(({ name }) => name);

  return [
    {
      summary: `${options.isImport ? "Imported" : replaces ? "Replaced" : "Added"} ${what}`,
      files: [editConfigText(configFile(context, source), edit)],
      secrets,
      approves: approveNewEntries(source, names),
      notes: ({ isSaved }) => [
        ...notes,
        ...describeStoredKeys({ source }, servers, store.getState().settings, isSaved),
        ...ruleNotes,
      ],
      onSaved: () => {
        for (const name of names) context.setDormant(name, options.isImport ?? false);
      },
    },
  ];
}
