// Adds our entry to another client, removes it, and reports whether it is there.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { ChangeSet } from "../../changes/change-set.ts";
import type { KnownClient } from "../../clients/client.ts";
import { editClientFile } from "../../clients/client-edit.ts";
import {
  chooseUserFile,
  getClientEntries,
  isInstalled,
} from "../../clients/connect/client-file.ts";
import { ClientRules } from "../../clients/connect/client-rules.ts";
import {
  buildEntryPatches,
  type EntryRequirements,
  needsDirect,
} from "../../clients/connect/entry.ts";
import { ENTRY_NAME } from "../../clients/connect/entry-format.ts";
import { findLaunchCommand, getCommandWords, isOurEntry } from "../../clients/connect/launcher.ts";
import {
  captureShellEnvironment,
  listLastingFolders,
  SAVED_PATH_VARIABLE,
} from "../../clients/connect/shell-environment.ts";
import { listNeededVariables } from "../../clients/connect/variables.ts";
import { readAsClientDoes, readClientFile } from "../../clients/read/client-files.ts";
import { CLIENTS } from "../../clients/table.ts";
import { getValueAtPath } from "../../config/text/document.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import {
  getOwn,
  isObject,
  type JsonObject,
  objectOr,
  type Patch,
  stringOr,
} from "../../shared/json.ts";
import { describeProblem, Failure, toProblem } from "../../shared/problem.ts";
import { afterEntryReversal, withEntryReversal } from "./entry-reversal.ts";

/** Undefined when the file has none. Throws when another server has our entry's name. */
function findOurEntry(client: KnownClient, file: JsonObject, path: string): JsonObject | undefined {
  const entry = getOwn(getClientEntries(client, file), ENTRY_NAME);

  if (entry === undefined) return undefined;
  if (isObject(entry) && isOurEntry(entry)) return entry;

  throw new Failure(
    `${path} has another server named "${ENTRY_NAME}", which is the name that mcp-manager needs`,
    "Nothing was changed. Rename that server in the file, then try again.",
  );
}

/** A second entry that starts `serve` would give the client every tool twice. */
function refuseEntryWithOtherName(client: KnownClient, file: JsonObject, path: string): void {
  for (const [name, entry] of Object.entries(getClientEntries(client, file))) {
    if (!isOurEntry(objectOr(entry))) continue;

    throw new Failure(
      `"${name}" in ${path} starts mcp-manager already`,
      `Rename it to "${ENTRY_NAME}" in that file and in any rules on its tools, then connect again.`,
    );
  }
}

function buildConnectPatches(
  client: KnownClient,
  file: JsonObject,
  path: string,
  requirements: EntryRequirements,
): Patch[] {
  const list = client.connectFormat.getServerListPath(file);
  if (!isObject(getValueAtPath(file, list) ?? {}))
    throw new Failure(
      `"${list.join(".")}" in ${path} is not an object`,
      'Write it as {"name": {"command": "…"}}, then connect again.',
    );

  const oldEntry = findOurEntry(client, file, path);
  if (!oldEntry) refuseEntryWithOtherName(client, file, path);

  if (oldEntry && !getCommandWords(oldEntry).includes("serve"))
    throw new Failure(
      `"${ENTRY_NAME}" in ${path} starts mcp-manager through a shell command, which connect can't update`,
      `Add --client ${client.id} to that command yourself, or remove the entry and connect again.`,
    );

  return buildEntryPatches(client, [...list, ENTRY_NAME], oldEntry, requirements);
}

export interface ConnectOptions {
  profile?: string | undefined;
  /** Entries that the same change imports. Our entry must name their variables too. */
  importedEntries?: JsonObject[];
}

function findEntryRequirements(
  context: ConfigContext,
  client: KnownClient,
  { profile, importedEntries }: ConnectOptions = {},
): EntryRequirements {
  const { env } = context.places;
  const rules = new ClientRules(client, context.places);

  return {
    profile,
    launch: findLaunchCommand(env),
    isDirect: needsDirect(rules.listOurToolRules().all),
    shellValues: captureShellEnvironment(client.connectFormat, context.places),
    variables: listNeededVariables(client.connectFormat, context.servers(), env, importedEntries),
  };
}

/** Our entry as the client's file has it now. Empty when there is none. */
export function readOurEntry({ places }: ConfigContext, client: KnownClient): JsonObject {
  const file = readAsClientDoes(chooseUserFile(client, places));

  return objectOr(getOwn(getClientEntries(client, file), ENTRY_NAME));
}

/** Why the client won't use our entry. Undefined when it will. */
export function explainUnusedEntry(entry: JsonObject, rules: ClientRules): string | undefined {
  const { off, kept } = rules.readOurEntryRules({ command: ENTRY_NAME, ...entry });

  return (
    off[0] ?? (kept?.length === 0 ? `its rules refuse every tool of "${ENTRY_NAME}"` : undefined)
  );
}

/** Adds our entry, or brings it up to date. */
export function planAddClientEntry(
  context: ConfigContext,
  client: KnownClient,
  options?: ConnectOptions,
): ChangeSet {
  const path = chooseUserFile(client, context.places);
  const requirements = findEntryRequirements(context, client, options);

  const hasEntry = findOurEntry(client, readClientFile(path), path) !== undefined;
  const summary = hasEntry
    ? `Updated "${ENTRY_NAME}" in ${client.name}`
    : `Connected ${client.name}`;
  const buildPatches = (file: JsonObject): Patch[] =>
    buildConnectPatches(client, file, path, requirements);

  const edit = editClientFile({ client, path, buildPatches });

  return [{ summary, files: withEntryReversal(context.places, client, edit) }];
}

export function planRemoveClientEntry({ places }: ConfigContext, client: KnownClient): ChangeSet {
  const path = chooseUserFile(client, places);
  const buildPatches = (file: JsonObject): Patch[] =>
    findOurEntry(client, file, path)
      ? [{ path: [...client.connectFormat.getServerListPath(file), ENTRY_NAME] }]
      : [];

  const edit = editClientFile({ client, path, buildPatches });

  return [
    { summary: `Disconnected ${client.name}`, files: afterEntryReversal(places, client, edit) },
  ];
}

export type ClientStatus = { id: string; name: string } & (
  | { state: "connected" | "outdated" | "unconnected"; path: string; servers: string[] }
  | { state: "blocked"; problem: string }
);

/** Every shell has a slightly different PATH. That matters only if our entry's PATH lacks a server's program. */
function missesProgram(context: ConfigContext, client: KnownClient): boolean {
  if (!client.connectFormat.mayStartOutsideShell) return false;

  const savedPath =
    stringOr(objectOr(readOurEntry(context, client).env)[SAVED_PATH_VARIABLE]) ?? "";
  const shellFolders = listLastingFolders(context.places);
  const isIn = (folders: string[], command: string): boolean =>
    folders.some((folder) => existsSync(join(folder, command)));

  return context
    .servers()
    .flatMap(({ config }) => (config?.target.kind === "stdio" ? config.target.command : []))
    .some((command) => isIn(shellFolders, command) && !isIn(savedPath.split(delimiter), command));
}

function readClientStatus(context: ConfigContext, client: KnownClient): ClientStatus {
  const { id, name } = client;

  try {
    const path = chooseUserFile(client, context.places);
    const file = readClientFile(path);
    const requirements = { ...findEntryRequirements(context, client), shellValues: {} };
    const patches = buildConnectPatches(client, file, path, requirements);

    const entryNames = Object.keys(getClientEntries(client, file));
    const servers = entryNames.filter((entryName) => entryName !== ENTRY_NAME);
    if (!entryNames.includes(ENTRY_NAME)) return { id, name, path, servers, state: "unconnected" };

    const isCurrent = patches.length === 0 && !missesProgram(context, client);

    return { id, name, path, servers, state: isCurrent ? "connected" : "outdated" };
  } catch (error) {
    return { id, name, state: "blocked", problem: describeProblem(toProblem(error)) };
  }
}

/** The status of each client that is installed. */
export const listClientStatuses = (context: ConfigContext): ClientStatus[] =>
  CLIENTS.filter((client) => isInstalled(client, context.places)).map((client) =>
    readClientStatus(context, client),
  );
