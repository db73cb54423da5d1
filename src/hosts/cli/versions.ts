// The `pin` and `update` commands.

import { explainMissingVersions, readRelease } from "../../config/release.ts";
import { isActive, type Server } from "../../config/server.ts";
import { checkVersions } from "../../features/update/check.ts";
import {
  type OfferedUpdate,
  pinServers,
  type UpdateAnswers,
  type UpdatePrompter,
  type UpdateQuestion,
  updateServers,
} from "../../features/update/flow.ts";
import { describeToolChanges, type ToolChanges } from "../../runtime/catalog/tool-changes.ts";
import type { Manager } from "../../runtime/manager.ts";
import { Failure, getErrorMessage, UsageFailure } from "../../shared/problem.ts";
import { createPrompter } from "../../shared/prompter.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { toPlainText } from "../../shared/text.ts";
import { collectValues } from "./answers.ts";
import { reportBrokenFiles } from "./outdated.ts";
import { canPrompt, confirm, print, warn } from "./output.ts";
import { type SaveFlags, save } from "./save.ts";

interface UpdateFlags extends SaveFlags {
  yes?: boolean;
  set?: string[];
}

/** Throws if one of them has no version that can be looked up. */
function findNamedServers(manager: Manager, names: string[]): Server[] {
  return [...new Set(names)].map((name) => {
    const server = manager.server(name);
    const reason = explainMissingVersions(server);
    if (!reason) return server;

    throw new Failure(
      `${name}: ${reason}`,
      "`mcp-manager outdated` lists the servers that have a version.",
    );
  });
}

async function confirmTrial(
  { server, offer, launch }: OfferedUpdate & { launch: string[] },
  { yes, dryRun }: UpdateFlags,
): Promise<UpdateAnswers["start-trial"]> {
  warn(["This will run:", ...launch].join("\n  "));
  if (yes) return "start";

  if (!canPrompt()) {
    if (!dryRun)
      throw new Failure(
        "Nothing was started or saved",
        "Add --yes to try the new version, and save it if it connects.",
      );

    warn("With --yes, this also starts the new version and compares its tools.");
    return "skip";
  }

  const question = `Start ${offer.to} once, with ${server.name}'s keys, to see what changes?`;
  if (await confirm(question)) return "start";
  if (dryRun) return "skip";

  warn(`${server.name} stays at ${offer.from}.`);
  return "cancel";
}

/** With `--yes`, nobody reads the warning that a restricted tool may be back under a new name. */
function refuseFreedTools({ name }: Server, { escaping: [tool] }: ToolChanges): void {
  if (!tool) return;

  throw new Failure(
    "Nothing was saved, since the update may end a restriction",
    `Run this without --yes, or first add a rule: mcp-manager expose ${quoteShellWord(name)} hidden ${quoteShellWord(`${tool}*`)}`,
  );
}

async function confirmSave(
  { server, offer, changes }: OfferedUpdate & { changes: ToolChanges },
  { yes, dryRun }: UpdateFlags,
): Promise<boolean> {
  print(describeToolChanges(changes).map(toPlainText).join("\n"));

  if (dryRun) return true;
  if (yes) refuseFreedTools(server, changes);
  if (yes || (await confirm("Save it?"))) return true;

  warn(`${server.name} stays at ${offer.from}.`);
  return false;
}

function createUpdatePrompter(manager: Manager, flags: UpdateFlags): UpdatePrompter {
  return createPrompter<UpdateQuestion, UpdateAnswers>({
    "fill-in"({ server, offer, blanks }) {
      warn(`${server.name}: ${offer.from} → ${offer.to}`);

      return collectValues(blanks, flags);
    },
    "start-trial": (question) => confirmTrial(question, flags),
    "trial-started": () => undefined,
    save: (question) => confirmSave(question, flags),
    "carry-files": () => !flags.dryRun,
    warning: ({ server, warning }) => warn(`${server.name}: ${warning}.`),
    "up-to-date"({ server: { name }, version, isPinned }) {
      const hint = isPinned
        ? ""
        : ` It is unpinned: see \`mcp-manager pin ${quoteShellWord(name)}\`.`;

      print(`${name} has nothing newer than ${version}.${hint}`);
    },
    "already-pinned": ({ server, version }) =>
      print(`${server.name} is pinned at ${version} already.`),
    failed({ server, error }) {
      if (error instanceof UsageFailure || manager.closing.aborted) throw error;

      warn(`${server.name}: ${getErrorMessage(error)}`);
      process.exitCode = 1;
    },
  });
}

export async function pin(manager: Manager, names: string[], flags: SaveFlags): Promise<void> {
  const servers = findNamedServers(manager, names);
  const unpinned = servers.filter((server) => !readRelease(server)?.version);
  await checkVersions(manager, unpinned);

  const changeSet = await pinServers(manager, servers, createUpdatePrompter(manager, flags));
  await save(manager, () => changeSet, flags);
}

/** An update starts the server, so one that is off is updated only if it is named. */
function chooseServersToUpdate(manager: Manager, names: string[]): Server[] {
  if (names.length > 0) return findNamedServers(manager, names);

  reportBrokenFiles(manager);

  return manager.servers().filter((server) => isActive(server) && !explainMissingVersions(server));
}

export async function update(manager: Manager, names: string[], flags: UpdateFlags): Promise<void> {
  if (flags.set && names.length !== 1)
    throw new UsageFailure(
      "--set is for one server",
      "Run `mcp-manager update SERVER --set NAME=VALUE`.",
    );

  const servers = chooseServersToUpdate(manager, names);
  if (servers.length === 0)
    return warn(
      "Nothing to update: no server that is on is a package, or comes from the registry.",
    );

  await checkVersions(manager, servers);

  const changeSet = await updateServers(manager, servers, createUpdatePrompter(manager, flags));
  await save(manager, () => changeSet, flags);
}
