// Approves the project commands that the user wrote in a change, so that they start without a question.

import { computeLaunchKeys } from "../config/approved-commands.ts";
import type { Definition, Source } from "../config/server.ts";
import type { Change } from "./change-set.ts";
import type { ChangeContext } from "./context.ts";

export interface ApprovalContext extends ChangeContext {
  readonly pendingCommands: { isAccepted(entry: Definition): boolean };
}

type Approval = NonNullable<Change["approves"]>;

function createEntryMatcher(source: Source, names: string[]): (entry: Definition) => boolean {
  const wanted = new Set(names);

  return ({ name, origin }) => origin.source.path === source.path && wanted.has(name);
}

/** Approves entries that the user wrote in full, as in an add or an import. */
export function approveNewEntries(source: Source, names: string[]): Approval {
  return ({ before, after }) => {
    const written = after().projectEntries.filter(createEntryMatcher(source, names));
    const keys = computeLaunchKeys(written.filter(({ config }) => config));

    return keys.difference(computeLaunchKeys(before().projectEntries));
  };
}

/** Editing an entry that nobody has approved must not approve its command. */
export function approveEditedEntry(
  { pendingCommands }: ApprovalContext,
  source: Source,
  name: string,
  newName: string = name,
): Approval {
  return (configs) => {
    const old = configs.before().projectEntries.find(createEntryMatcher(source, [name]));
    if (old && !pendingCommands.isAccepted(old)) return [];

    return approveNewEntries(source, [newName])(configs);
  };
}
