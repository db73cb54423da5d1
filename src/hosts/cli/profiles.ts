import { getItemToolPattern } from "../../config/session-choices.ts";
import { listItemsInUse, planProfileSave } from "../../features/rules/save-profile.ts";
import type { Manager } from "../../runtime/manager.ts";
import { listToolsUsedByModels } from "../../runtime/store/usage.ts";
import { describeProblem, Failure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import { print, printJson, warn } from "./output.ts";
import { type SaveFlags, save } from "./save.ts";

export function listProfiles({ store }: Manager, { json }: { json?: boolean }): void {
  const state = store.getState();
  const profiles = state.profiles.map((profile) => ({
    ...profile,
    isInUse: profile.name === state.profile.name,
  }));

  const lines = profiles.map(({ name, items, problem, isInUse }) => {
    const content = problem ? describeProblem(problem) : items.join(", ") || "no servers";

    return `${name}${isInUse ? " (in use)" : ""}: ${content}`;
  });

  if (json) printJson(profiles);
  else if (lines.length > 0) print(lines.join("\n"));
  else warn("There are no profiles. `mcp-manager profile save NAME SERVER…` makes one.");
}

/** A profile is used in every folder, so its item may be for a server of another project. */
function warnOfUnknownServers(manager: Manager, items: string[]): void {
  const names = manager.servers().map(({ name }) => name);

  for (const item of items)
    if (names.every((name) => getItemToolPattern(item, name) === undefined))
      warn(
        `${item} matches no server here. ${didYouMean(item.replace(/\/.*/s, ""), names) ?? ""}`.trim(),
      );
}

async function listUsedItems(manager: Manager): Promise<string[]> {
  await manager.records.load();

  const items = listToolsUsedByModels(manager.store.getState());
  if (items.length > 0) return items;

  throw new Failure(
    "No call by a model is on record for the last 30 days",
    "Name the servers and tools instead.",
  );
}

function saveItems(
  manager: Manager,
  name: string,
  items: string[] | undefined,
  flags: SaveFlags,
): Promise<void> {
  const existing = manager.store.getState().profiles.find((profile) => profile.name === name);

  return save(manager, () => planProfileSave(manager, name, items, existing?.items), flags);
}

export async function saveProfile(
  manager: Manager,
  name: string,
  named: string[],
  flags: SaveFlags & { used?: boolean },
): Promise<void> {
  const given = [...new Set([...named, ...(flags.used ? await listUsedItems(manager) : [])])];
  const items = given.length > 0 ? given : listItemsInUse(manager.store.getState());

  await saveItems(manager, name, items, flags);

  warnOfUnknownServers(manager, named);
  if (!flags.dryRun)
    warn(`${name} has ${items.join(", ") || "no servers"}. To use it, give --profile ${name}.`);
}

export const removeProfile = (manager: Manager, name: string, flags: SaveFlags): Promise<void> =>
  saveItems(manager, name, undefined, flags);
