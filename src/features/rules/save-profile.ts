import { isDeepStrictEqual } from "node:util";
import type { ChangeSet } from "../../changes/change-set.ts";
import { editConfigText, toEditedConfigFile } from "../../changes/context.ts";
import type { Config } from "../../config/loader.ts";
import { ALL_SERVERS_PROFILE } from "../../config/profile.ts";
import { isActive } from "../../config/server.ts";
import { parseDocument } from "../../config/text/document.ts";
import { applyPatches } from "../../config/text/json-edit.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { ManagerState } from "../../runtime/store/store.ts";
import { findWrittenKey } from "../../shared/fields.ts";
import { realPath } from "../../shared/files/read.ts";
import { checkServerName } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";

function refuseUnremovable({ profiles, chosenProfile }: Config, name: string, path: string): void {
  const profile = profiles.find((candidate) => candidate.name === name);

  if (!profile)
    throw new Failure(
      `There is no profile "${name}"`,
      didYouMean(
        name,
        profiles.map((other) => other.name),
      ) ?? "`mcp-manager profile list` shows them.",
    );
  if (realPath(profile.file) !== realPath(path))
    throw new Failure(
      `The profile ${name} is in ${profile.file}`,
      "Remove it from that file by hand.",
    );
  if (chosenProfile === name)
    throw new Failure(
      `"settings.profile" chooses ${name}, so no server would run without it`,
      "Change that setting first.",
    );
}

/**
 * Saves a profile to the user's own file. `shownItems` is the list that it replaces, as the user saw it.
 * With no `items`, it removes the profile.
 */
export function planProfileSave(
  context: ConfigContext,
  name: string,
  items: string[] | undefined,
  shownItems: string[] | undefined,
): ChangeSet {
  checkServerName(name);
  if (name === ALL_SERVERS_PROFILE)
    throw new Failure(
      `A profile can't be named "${ALL_SERVERS_PROFILE}", which means every server`,
      "Choose another name.",
    );

  const edit = (text: string, path: string, loadConfig: () => Config): string => {
    const current = loadConfig().profiles.find((profile) => profile.name === name);

    if (!isDeepStrictEqual(current?.items, shownItems))
      throw new Failure(
        `The profile ${name} was changed meanwhile`,
        "Nothing was saved. Open the profile again, and repeat your change.",
      );

    if (!items) refuseUnremovable(loadConfig(), name, path);

    const key = findWrittenKey("profiles", parseDocument(text, path).value);

    return applyPatches(text, [{ path: [key, name], value: items }], path);
  };

  const file = toEditedConfigFile(context, context.targets.user);

  return [
    {
      summary: `${items ? "Saved" : "Removed"} the profile ${name}`,
      files: [editConfigText(file, edit)],
      notes({ changed, loadConfig }) {
        if (items)
          return changed && shownItems
            ? [`It replaces the one that had ${shownItems.join(", ")}.`]
            : [];

        const uncovered = loadConfig().profiles.find((profile) => profile.name === name);

        return uncovered
          ? [
              `${uncovered.file} has a profile of that name too, with ${uncovered.items.join(", ")}.`,
            ]
          : [];
      },
    },
  ];
}

/**
 * The items of a new profile for these servers, or for all that are in use. If only some of a server's
 * tools are in use, such as `github/get_*`, the new profile has only those.
 */
export function listItemsInUse(
  state: ManagerState,
  servers: string[] = [...state.servers.values()].filter(isActive).map(({ name }) => name),
): string[] {
  const inUse = state.profile.itemMatches.flatMap((use) => use.servers);

  return servers.flatMap((name) => {
    const patterns = inUse.filter(({ server }) => server === name).map(({ tools }) => tools);
    const usesEveryTool = patterns.length === 0 || patterns.includes("*");

    return usesEveryTool ? name : patterns.map((pattern) => `${name}/${pattern}`);
  });
}
