import type { ChangeSet } from "../../changes/change-set.ts";
import { configFile, editConfigText } from "../../changes/context.ts";
import { planKeyEdits } from "../../changes/key-edits.ts";
import { removalNotes } from "../../config/describe.ts";
import * as edits from "../../config/edits.ts";
import { EVERYTHING } from "../../config/lifts.ts";
import type { Source } from "../../config/server.ts";
import type { Files } from "../../runtime/interfaces.ts";
import { Failure } from "../../shared/problem.ts";

export function planRemove(
  context: Files,
  name: string,
  options: { to?: Source | undefined } = {},
): ChangeSet {
  const source = options.to ?? context.server(name).origin.source;
  if (!source.isFile) throw new Failure(`An extension registered ${name}`, "Disable it instead.");

  const server = context.store.getState().servers.get(name);
  const notes = server?.origin.source.path === source.path ? removalNotes(server) : [];
  const from = { name, source, raw: server?.raw ?? {} };

  return [
    {
      summary: `Removed ${name}`,
      files: [editConfigText(configFile(context, source), edits.removeEntry(name))],
      secrets: planKeyEdits(context.places, [{ from }]),
      // Its rules go with the entry, and `notes` says what takes its place.
      mayLoosen: [{ server: name, name: () => EVERYTHING }],
      notes: () => notes,
    },
  ];
}
