import { isDeepStrictEqual } from "node:util";
import type { ChangeSet } from "../../changes/change-set.ts";
import { editConfigText, toEditedConfigFile } from "../../changes/context.ts";
import type { Config } from "../../config/loader.ts";
import { ALL_SERVERS_PROFILE } from "../../config/profile.ts";
import { parseDocument } from "../../config/text/document.ts";
import { applyPatches } from "../../config/text/json-edit.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { findWrittenKey } from "../../shared/fields.ts";
import { checkServerName } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";

/** Saves a profile to the user's own file. `shownItems` is the list that it replaces, as the user saw it. */
export function planProfileSave(
  context: ConfigContext,
  name: string,
  items: string[],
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

    const key = findWrittenKey("profiles", parseDocument(text, path).value);

    return applyPatches(text, [{ path: [key, name], value: items }], path);
  };

  const file = toEditedConfigFile(context, context.targets.user);

  return [{ summary: `Saved the profile ${name}`, files: [editConfigText(file, edit)] }];
}
