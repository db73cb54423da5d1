// Moves a server from one file to another, so that it runs as it did.

import { existsSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { approveNewEntries } from "../../changes/approving.ts";
import type { ChangeSet } from "../../changes/change-set.ts";
import { TrustNeeded } from "../../changes/checks.ts";
import { configFile, editConfigText } from "../../changes/context.ts";
import { extractSecrets, hasUnextractableSecret } from "../../changes/extract-secrets.ts";
import { describeStoredKeys, planKeyEdits } from "../../changes/key-edits.ts";
import { isConnected } from "../../clients/connect/client-file.ts";
import { CLIENTS } from "../../clients/table.ts";
import { addEntries, addEntryText, readEntryText, removeEntry } from "../../config/edits.ts";
import { readEntry } from "../../config/entry.ts";
import { getServerEntry } from "../../config/key-owner.ts";
import type { Config } from "../../config/loader.ts";
import {
  isForOneProject,
  locate,
  type Server,
  type Source,
  toServerTools,
} from "../../config/server.ts";
import { extractComments } from "../../config/text/document.ts";
import { translateEntry } from "../../config/translate-entry.ts";
import { hasToolRules } from "../../policy/inspect.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { maskText } from "../../secrets/mask.ts";
import { writtenAs } from "../../shared/fields.ts";
import { expandHome, type Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import type { JsonObject } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { withMovedRules } from "../add/previous-rules.ts";
import { noteStricterTools, planExceptionRemoval, planSettingException } from "./move-rules.ts";

/** Why it can't go there, and what to do. */
export function whyNotMovable(server: Server, to: Source): [string, string] | undefined {
  const { name, origin, shadows, config, trusted, hold } = server;
  if (origin.source.path === to.path) return [`${name} is there already`, "Choose another file."];
  if (!origin.source.isFile) return [`An extension registered ${name}`, "Add it instead."];
  if (!trusted) return [`${name} is untrusted`, "Review it with `mcp-manager trust`."];
  if (hold || !config)
    return [`${name} is ${server.state.kind}`, (hold?.problem ?? server.problem)?.next ?? ""];
  if (shadows[0])
    return [`There is another ${name} in ${locate(shadows[0])}`, "Remove or rename one first."];
  if (origin.source.grants && server.raw.samplingAutoApprove)
    return ['"samplingAutoApprove" counts only in your own file', "Remove it first."];
  return undefined;
}

/** In the user's file, a relative path would mean whatever folder they are in, trusted or not. */
function pinnedToProject({ raw, config }: Server, { cwd, home }: Places): JsonObject {
  const entry = JSON.parse(
    JSON.stringify(raw).replaceAll("${workspaceFolder}", () => JSON.stringify(cwd).slice(1, -1)),
  );
  const isRelative = (path: string): boolean =>
    !isAbsolute(expandHome(path, home)) && !path.startsWith("$");
  if (config?.roots) {
    const field = writtenAs("roots", entry);
    entry[field] = entry[field].map((folder: string) =>
      isRelative(folder) ? resolve(cwd, folder) : folder,
    );
  }
  const target = config?.target;
  if (target?.kind !== "stdio") return entry;
  if (target.envFile && isRelative(target.envFile))
    entry[writtenAs("envFile", entry)] = resolve(cwd, target.envFile);
  const words = [target.command, ...target.args, ...Object.values(target.env)];
  const usesFolder = words.some(
    (word) =>
      /^(?:run|exec|-m|compose)$/.test(word) ||
      (word !== "" && isRelative(word) && existsSync(resolve(cwd, word.replace(/^--[\w-]+=/, "")))),
  );
  if (target.cwd ? isRelative(target.cwd) : usesFolder)
    entry[writtenAs("cwd", entry)] = resolve(cwd, target.cwd ?? ".");
  return entry;
}

const describeFile = ({ isTeamFile, label }: Source): string =>
  isTeamFile ? label : `the ${label} file`;

export function moveServer(manager: ConfigContext, moved: string, to: Source): ChangeSet {
  const { places, store } = manager;
  manager.reload();
  const server = manager.server(moved);
  const { trust, settings } = store.getState();
  const from = getServerEntry(server);
  const { name, source } = from;
  const refusal = whyNotMovable(server, to);
  if (refusal) throw new Failure(...refusal);
  if (to.project && !trust.trusted)
    throw new TrustNeeded(
      `This project is not trusted, so ${name} would stop`,
      "Run `mcp-manager trust` first.",
    );

  const reader =
    to.isTeamFile &&
    server.config !== undefined &&
    hasToolRules(server.config.policy) &&
    CLIENTS.find((client) => client.connectFormat.readsMcpJson && isConnected(client, places));
  if (reader)
    throw new Failure(
      `${reader.name} starts the servers of ${to.label} by itself, and would not apply the rules of ${name}`,
      "Move it to the project's .pi/mcp.json instead.",
    );

  const given =
    isForOneProject(source) && !isForOneProject(to) ? pinnedToProject(server, places) : from.raw;
  const { entry, keys: values } = extractSecrets(
    { name, entry: translateEntry(to, source, given) },
    to,
  );
  const { problem } = readEntry(entry, to, {});
  if (problem) throw new Failure(problem.summary, "Nothing was changed.");
  if (to.project && hasUnextractableSecret(entry))
    throw new Failure(
      `${name} holds a secret that can't be stored for you`,
      "Put a ${VARIABLE} in its place first.",
    );

  const written = readEntryText(readText(source.path) ?? "", source.path, name);
  // Claude Code reads no comments, and a project's file is no place for a key that was commented out.
  const comments = extractComments(written.text);
  const dropsComments =
    comments !== "" && (to.isTeamFile || (to.project && maskText(comments) !== comments));
  const notes = [
    ...(dropsComments
      ? [`The comments in its entry can't go into ${to.label}; undo brings them back.`]
      : []),
    ...(isForOneProject(to) && !isForOneProject(source)
      ? ["It now runs in this project only."]
      : []),
    ...(isForOneProject(source) && !isForOneProject(to) ? ["It now runs in every project."] : []),
    ...(given.cwd !== from.raw.cwd ? [`It still runs in ${given.cwd}.`] : []),
  ];

  const add = (text: string, path: string, loadConfig: () => Config): string => {
    const whole = withMovedRules(loadConfig(), toServerTools(server), to, entry).entry;
    const keepsLayout =
      !dropsComments &&
      ![server.override, ...(server.privateEntries ?? [])].some(
        (rules) => rules?.source.path === path,
      );
    const copied = keepsLayout ? addEntryText(text, path, name, written) : text;

    return addEntries([{ name, entry: whole }], true)(copied, path);
  };

  const remove = (text: string, path: string): string => {
    if (readEntryText(text, path, name).text === written.text) return removeEntry(name)(text, path);

    throw new Failure(
      `${name} was changed in the file meanwhile`,
      "Nothing was changed. Try again.",
    );
  };

  const changeSet: ChangeSet = [
    {
      summary: `Moved ${name} to ${describeFile(to)}`,
      files: [
        editConfigText(configFile(manager, to), add),
        ...planSettingException(manager, server, to),
      ],
      secrets: planKeyEdits(places, [{ from, to: { name, source: to, raw: entry }, values }]),
      approves: approveNewEntries(to, [name]),
      notes: ({ isSaved }) => [
        ...describeStoredKeys({ source: to }, [{ entry, keys: values }], settings, isSaved),
        ...notes,
      ],
    },
    {
      summary: `Took ${name} out of ${describeFile(source)}`,
      files: [
        editConfigText(configFile(manager, source), remove),
        ...planExceptionRemoval(manager, server, to),
      ],
    },
  ];

  return noteStricterTools(manager, changeSet, server);
}
