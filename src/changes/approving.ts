// Which of a project's commands may start unasked after a change, because the user wrote them.

import { computeLaunchKeys } from "../config/approved-commands.ts";
import type { Definition, Source } from "../config/server.ts";
import type { Change } from "./change-set.ts";
import type { ChangeContext } from "./context.ts";

export interface ApprovalContext extends ChangeContext {
  readonly pendingCommands: { isAccepted(entry: Definition): boolean };
}

type Approval = NonNullable<Change["approves"]>;

function isEntry(source: Source, names: string[]): (entry: Definition) => boolean {
  const wanted = new Set(names);

  return ({ name, origin }) => origin.source.path === source.path && wanted.has(name);
}

/** For entries that the user gave whole. */
export function approveNewEntries(source: Source, names: string[]): Approval {
  return ({ before, after }) => {
    const written = after().projectEntries.filter(isEntry(source, names));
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
    const old = configs.before().projectEntries.find(isEntry(source, [name]));
    if (old && !pendingCommands.isAccepted(old)) return [];

    return approveNewEntries(source, [newName])(configs);
  };
}
