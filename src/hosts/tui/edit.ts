import { extractSecrets } from "../../changes/extract-secrets.ts";
import {
  findProblemAfterPatches,
  retargetPatch,
  withEarlierEntry,
} from "../../config/entry-form.ts";
import type { Server, ServerConfig } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { isObviousSetting } from "../../secrets/secret-names.ts";
import type { Field, Values } from "../../shared/form.ts";
import { patchObject } from "../../shared/patch-object.ts";
import { Failure } from "../../shared/problem.ts";
import { confirmSecretInFile } from "./add.ts";
import type { CommandContext } from "./context.ts";
import { createFieldPatches, listEditFields, namePairField } from "./edit-fields.ts";
import { save } from "./save.ts";

/** What was typed for a missing variable is a secret, unless it is a setting, a $VARIABLE or a !command. */
function findTypedSecrets({ state }: Server, values: Values): string[] {
  const missing = getStateProblem(state)?.missingVariable;
  const value = (missing && values[namePairField(missing)]) ?? "";

  return isObviousSetting("", value) || /^[!$]/.test(value) ? [] : [value];
}

/** Saves the fields that the user changed, and only then closes the form. The others stay as the file has them. */
export async function saveEdit(
  context: CommandContext,
  server: Server,
  values: Values,
  { stale, beforeTyping }: { stale: Field[]; beforeTyping: Server },
): Promise<void> {
  const { name, origin } = server;
  const [staleField] = stale;

  if (staleField)
    throw new Failure(
      `${staleField.label} was changed in the file meanwhile, to "${staleField.initial ?? ""}"`,
      "Go back, and start again from that.",
    );

  const patches = listEditFields(server, server.config as ServerConfig)
    .flatMap((field) => createFieldPatches(field, values[field.name]))
    .map((patch) => retargetPatch(server, patch));
  const problem = findProblemAfterPatches(server, patches);
  if (problem) throw new Failure(problem.summary, problem.next);

  const secrets = findTypedSecrets(server, values);
  const typed = extractSecrets({ name, entry: patchObject({}, patches), secrets }, origin.source);
  if (!(await confirmSecretInFile(context, origin.source, typed.entry))) return;

  const newName = values.name?.trim() ?? name;
  const summary = newName === name ? `Edited ${name}` : `Renamed ${name} to ${newName}`;
  const isSaved = await save(context, (editor) =>
    editor.update(withEarlierEntry(server, beforeTyping), summary, patches, {
      renameTo: newName,
      secrets,
    }),
  );
  if (!isSaved) return;

  context.screen?.close();
  context.setUi(({ cursors }) => ({ cursors: { ...cursors, servers: newName } }));
}
