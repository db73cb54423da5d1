// Moves a server from one file to another, so that it runs as it did.

import { approveNewEntries } from "../../changes/approve-commands.ts";
import type { ChangeSet } from "../../changes/change-set.ts";
import { TrustNeeded } from "../../changes/checks.ts";
import { editConfigText, toEditedConfigFile } from "../../changes/context.ts";
import { extractSecrets, hasUnextractableSecret } from "../../changes/extract-secrets.ts";
import { describeStoredKeys, planKeyEdits } from "../../changes/key-edits.ts";
import { moveLock } from "../../changes/review-edits.ts";
import { isConnected } from "../../clients/connect/client-file.ts";
import { CLIENTS } from "../../clients/table.ts";
import { addEntries, addEntryText, readEntryText, removeEntry } from "../../config/edits.ts";
import { readEntry } from "../../config/entry.ts";
import { entryGrantsSampling } from "../../config/entry-notes.ts";
import { getServerEntry } from "../../config/key-owner.ts";
import type { Config } from "../../config/loader.ts";
import { type PinnedEntry, pinEntryToProject } from "../../config/pin-to-project.ts";
import {
  formatOrigin,
  isForOneProject,
  type Server,
  type Source,
  toServerTools,
} from "../../config/server.ts";
import { extractComments } from "../../config/text/document.ts";
import { translateEntry } from "../../config/translate-entry.ts";
import { splitEntry } from "../../policy/fields.ts";
import { hasToolRules } from "../../policy/inspect.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { maskText } from "../../secrets/mask.ts";
import type { Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import type { JsonObject } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { withMovedRules } from "../add/previous-rules.ts";
import { keepShadowedRules } from "../add/shadowed-rules.ts";
import { noteStricterTools, planExceptionRemoval, planSettingException } from "./move-rules.ts";
import { keepUncoveredOff, listUncovered } from "./uncovered.ts";

/** Why the server can't move to that file, and what the user can do. Undefined when it can move. */
export function findMoveRefusal(
  server: Server,
  to: Source,
): [summary: string, next: string] | undefined {
  const { name, origin, shadows, config, trusted, hold } = server;

  if (origin.source.path === to.path)
    return [`${name} is already in ${describeFile(to)}`, "Choose another file."];

  if (!origin.source.isFile)
    return [
      `An extension registered ${name}, so it is in no file`,
      "Add your own entry for it with `mcp-manager add`.",
    ];

  if (!trusted)
    return [
      `${name} belongs to a project that is not trusted`,
      "Review the project with `mcp-manager trust`.",
    ];

  if ((hold && !hold.missing) || !config) {
    const problem = hold?.problem ?? server.problem;

    return [`${name} is ${server.state.kind}`, problem?.next ?? ""];
  }

  if (server.review)
    return [`A change to ${name} waits for your review`, "Run `mcp-manager review` first."];

  if (shadows[0])
    return [
      `There is another ${name} in ${formatOrigin(shadows[0])}`,
      "Remove or rename one first.",
    ];

  if (entryGrantsSampling(server))
    return [
      '"samplingAutoApprove" counts only in your own file',
      `Remove that field from the entry of ${name} first.`,
    ];

  return undefined;
}

/** A client that reads the team's file starts its servers directly, and so bypasses our rules. */
function checkRulesStillApply({ name, config }: Server, to: Source, places: Places): void {
  if (!to.isTeamFile || !config || !hasToolRules(config.policy)) return;

  const reader = CLIENTS.find(
    (client) => client.connectFormat.readsMcpJson && isConnected(client, places),
  );

  if (reader)
    throw new Failure(
      `${reader.name} starts the servers of ${to.label} by itself, and would not apply the rules of ${name}`,
      "Move it to the project's .pi/mcp.json instead.",
    );
}

function checkMove({ store, places }: ConfigContext, server: Server, to: Source): void {
  const refusal = findMoveRefusal(server, to);
  if (refusal) throw new Failure(...refusal);

  if (to.project && !store.getState().trust.trusted)
    throw new TrustNeeded(
      `This project is not trusted, so ${server.name} would stop`,
      "Run `mcp-manager trust` first.",
    );

  checkRulesStillApply(server, to, places);
}

function checkMovedEntry(name: string, entry: JsonObject, to: Source): void {
  // Its rules are valid where it is, and are written anew for that file.
  const { problem } = readEntry(splitEntry(entry).rest, to, {});
  if (problem) throw new Failure(problem.summary, "Nothing was changed.");

  if (to.project && hasUnextractableSecret(entry))
    throw new Failure(
      `${name} holds a secret that can't be stored for you`,
      "Put a ${VARIABLE} in its place first.",
    );
}

/**
 * Claude Code can't read comments, so none may go into the team's file. A comment may also hold
 * an old key, which must stay out of a project's files.
 */
function mustDropComments(entryText: string, to: Source): boolean {
  const comments = extractComments(entryText);
  if (comments === "") return false;
  if (to.isTeamFile) return true;

  return Boolean(to.project) && maskText(comments) !== comments;
}

function describeNewScope(from: Source, to: Source): string[] {
  if (isForOneProject(from) === isForOneProject(to)) return [];

  return [
    isForOneProject(to) ? "It now runs in this project only." : "It now runs in every project.",
  ];
}

const hasRulesEntry = ({ override, privateEntries = [] }: Server, path: string): boolean =>
  [override, ...privateEntries].some((rules) => rules?.source.path === path);

const describeFile = ({ isTeamFile, label }: Source): string =>
  isTeamFile ? label : `the ${label} file`;

export function moveServer(context: ConfigContext, serverName: string, to: Source): ChangeSet {
  context.reload();

  const { places, store } = context;
  const { settings } = store.getState();
  const server = context.server(serverName);
  const from = getServerEntry(server);
  const { name, source } = from;

  checkMove(context, server, to);

  const leavesProject = isForOneProject(source) && !isForOneProject(to);
  const pinned: PinnedEntry = leavesProject
    ? pinEntryToProject(server, places)
    : { entry: from.raw };
  const translated = translateEntry(to, source, pinned.entry);
  const { entry, keys: values } = extractSecrets({ name, entry: translated }, to);

  checkMovedEntry(name, entry, to);

  const written = readEntryText(readText(source.path) ?? "", source.path, name);
  const dropsComments = mustDropComments(written.text, to);

  const notes = describeNewScope(source, to);
  if (dropsComments)
    notes.unshift(`The comments in its entry can't go into ${to.label}; undo brings them back.`);
  if (pinned.newCwd) notes.push(`It still runs in ${pinned.newCwd}.`);

  const addToNewFile = (text: string, path: string, loadConfig: () => Config): string => {
    const withRules = withMovedRules(loadConfig(), toServerTools(server), to, entry).entry;

    // Copying the entry's text first keeps its layout and comments.
    const keepsLayout = !dropsComments && !hasRulesEntry(server, path);
    const copied = keepsLayout ? addEntryText(text, path, name, written) : text;

    return addEntries([{ name, entry: withRules }], true)(copied, path);
  };

  const removeFromOldFile = (text: string, path: string): string => {
    if (readEntryText(text, path, name).text === written.text) return removeEntry(name)(text, path);

    throw new Failure(
      `${name} was changed in the file meanwhile`,
      "Nothing was changed. Try again.",
    );
  };

  const keptOff = keepUncoveredOff(
    context,
    isForOneProject(to) ? listUncovered(context, server, true) : [],
  );

  const shadowed = keepShadowedRules(context, leavesProject ? [name] : [], to);

  const lock = moveLock(server, { name, source: to }, places);

  const changeSet: ChangeSet = [
    {
      summary: `Moved ${name} to ${describeFile(to)}`,
      files: [
        ...lock.add,
        ...shadowed.files,
        editConfigText(toEditedConfigFile(context, to), addToNewFile),
        ...planSettingException(context, server, to),
      ],
      secrets: planKeyEdits(places, [{ from, to: { name, source: to, raw: entry }, values }]),
      approves: approveNewEntries(to, [name]),
      notes: ({ isSaved }) => [
        ...describeStoredKeys({ source: to }, [{ entry, keys: values }], settings, isSaved),
        ...notes,
        ...shadowed.notes,
      ],
    },
    {
      summary: `Took ${name} out of ${describeFile(source)}`,
      files: [
        ...keptOff.files,
        editConfigText(toEditedConfigFile(context, source), removeFromOldFile),
        ...planExceptionRemoval(context, server, to),
        ...lock.remove,
      ],
      notes: () => keptOff.notes,
    },
  ];

  return noteStricterTools(context, changeSet, server);
}
