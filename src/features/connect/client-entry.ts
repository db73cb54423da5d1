// Our entry in other clients: whether it is there, adding it, and taking it away.
import type { ChangeSet } from "../../changes/change-set.ts";
import { planClientEdit } from "../../clients/client-edit.ts";
import { entriesIn, isInstalled, userFileOf } from "../../clients/connect/client-file.ts";
import { ClientRules } from "../../clients/connect/client-rules.ts";
import { entryPatches, type Needs, needsDirect } from "../../clients/connect/entry.ts";
import { ENTRY_NAME } from "../../clients/connect/entry-format.ts";
import { isOurEntry, launcher, wordsOf } from "../../clients/connect/launcher.ts";
import { neededVariables } from "../../clients/connect/variables.ts";
import { readClientFile } from "../../clients/read/discover.ts";
import { CLIENTS, type KnownClient } from "../../clients/table.ts";
import { valueAt } from "../../config/text/document.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { isObject, type JsonObject, objectOr, own, type Patch } from "../../shared/json.ts";
import { describeProblem, Failure, problemOf } from "../../shared/problem.ts";

/** Undefined when there is none. Throws when the name is someone else's. */
function ourEntryIn(client: KnownClient, file: JsonObject, path: string): JsonObject | undefined {
  const entry = own(entriesIn(client, file), ENTRY_NAME);
  if (entry === undefined || (isObject(entry) && isOurEntry(entry))) return entry;
  throw new Failure(
    `${path} has another server named "${ENTRY_NAME}"`,
    "Nothing was changed. Rename it there first.",
  );
}

function wiringPatches(client: KnownClient, file: JsonObject, path: string, needs: Needs): Patch[] {
  const list = client.wiring.list(file);
  if (!isObject(valueAt(file, list) ?? {}))
    throw new Failure(`"${list.join(".")}" in ${path} is not an object`, "Correct it there.");
  const old = ourEntryIn(client, file, path);
  const [other] =
    Object.entries(entriesIn(client, file)).find(([, raw]) => isOurEntry(objectOr(raw))) ?? [];
  if (!old && other !== undefined)
    throw new Failure(
      `"${other}" in ${path} starts mcp-manager already`,
      `Rename it "${ENTRY_NAME}" there, along with the rules on its tools.`,
    );
  if (old && !wordsOf(old).includes("serve"))
    throw new Failure(
      `"${ENTRY_NAME}" in ${path} starts mcp-manager from a line of shell`,
      `Add --client ${client.id} to it there, or remove it and connect again.`,
    );
  return entryPatches(client, [...list, ENTRY_NAME], old, needs);
}

/** What the entry is written for, besides our servers as they are. */
export interface Wishes {
  profile?: string | undefined;
  /** Entries that are imported by the same change. */
  incoming?: JsonObject[];
}

function needsOf(
  manager: Files,
  client: KnownClient,
  rules: ClientRules,
  { profile, incoming }: Wishes = {},
): Needs {
  const { env } = manager.places;
  return {
    profile,
    launch: launcher(env),
    isDirect: needsDirect(rules.namingOurTools().all),
    variables: neededVariables(client.wiring, manager.servers(), env, incoming),
  };
}

export function writtenEntry({ places }: Files, client: KnownClient): JsonObject {
  return objectOr(own(entriesIn(client, readClientFile(userFileOf(client, places))), ENTRY_NAME));
}

/** Why the client won't start our entry, if it won't. */
export function whyNotStarted(written: JsonObject, rules: ClientRules): string | undefined {
  const { off, kept } = rules.onOurEntry({ command: ENTRY_NAME, ...written });
  return (
    off[0] ?? (kept?.length === 0 ? `its rules refuse every tool of "${ENTRY_NAME}"` : undefined)
  );
}

/** Adds our entry, or brings it up to date. */
export function wire(manager: Files, client: KnownClient, wishes?: Wishes): ChangeSet {
  const path = userFileOf(client, manager.places);
  const rules = new ClientRules(client, manager.places);
  const needs = needsOf(manager, client, rules, wishes);
  const isThere = ourEntryIn(client, readClientFile(path), path) !== undefined;
  const edit = {
    client,
    path,
    summary: isThere ? `Updated "${ENTRY_NAME}" in ${client.name}` : `Connected ${client.name}`,
    patches: (file: JsonObject) => wiringPatches(client, file, path, needs),
  };
  return [planClientEdit(edit)];
}

export function unwire(manager: Files, client: KnownClient): ChangeSet {
  const path = userFileOf(client, manager.places);
  const patches = (file: JsonObject): Patch[] =>
    ourEntryIn(client, file, path) ? [{ path: [...client.wiring.list(file), ENTRY_NAME] }] : [];
  const summary = `Disconnected ${client.name}`;
  return [planClientEdit({ client, path, summary, patches })];
}

export type ClientStatus = { id: string; name: string } & (
  | { state: "connected" | "outdated" | "unconnected"; path: string; servers: string[] }
  | { state: "blocked"; problem: string }
);

function statusOf(manager: Files, client: KnownClient): ClientStatus {
  const { id, name } = client;
  try {
    const path = userFileOf(client, manager.places);
    const file = readClientFile(path);
    const needs = needsOf(manager, client, new ClientRules(client, manager.places));
    const isCurrent = wiringPatches(client, file, path, needs).length === 0;
    const names = Object.keys(entriesIn(client, file));
    const found = { id, name, path, servers: names.filter((each) => each !== ENTRY_NAME) };
    if (!names.includes(ENTRY_NAME)) return { ...found, state: "unconnected" };
    return { ...found, state: isCurrent ? "connected" : "outdated" };
  } catch (error) {
    return { id, name, state: "blocked", problem: describeProblem(problemOf(error)) };
  }
}

/** Of each client that is found. */
export const clientStatuses = (manager: Files): ClientStatus[] =>
  CLIENTS.filter((client) => isInstalled(client, manager.places)).map((client) =>
    statusOf(manager, client),
  );
