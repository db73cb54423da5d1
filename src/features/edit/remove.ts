import type { ChangeSet } from "../../changes/change-set.ts";
import { editConfigText, toEditedConfigFile } from "../../changes/context.ts";
import { planKeyEdits } from "../../changes/key-edits.ts";
import { removePrivateExceptions } from "../../changes/private-rules.ts";
import { editLock } from "../../changes/review-edits.ts";
import { followInRecords } from "../../clients/connect/record.ts";
import { removeEntry } from "../../config/edits.ts";
import { type Definition, formatOrigin, type Server, type Source } from "../../config/server.ts";
import { EVERYTHING } from "../../policy/differences.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { keepUncoveredOff, listUncovered, type Uncovered } from "./uncovered.ts";

export interface RemoveOptions {
  to?: Source | undefined;
  /** The user has agreed that a lower entry with fewer rules may run. Otherwise that one is kept off. */
  mayUncover?: boolean | undefined;
}

/** The file to remove the entry from, and the server if that entry is the one in use. */
function findEntry(
  context: ConfigContext,
  name: string,
  { to }: RemoveOptions,
): { source: Source; server: Server | undefined } {
  const server = to ? context.store.getState().servers.get(name) : context.server(name);
  const own = server?.origin.source;

  // With `-l`, a private server is the project's too.
  const isInUse = own !== undefined && (!to || to.path === own.path || own.privateTo !== undefined);

  return isInUse ? { source: own, server } : { source: to as Source, server: undefined };
}

/** The lower entries that would run with fewer rules, about which the user should be asked. */
export function listUncoveredByRemoval(
  context: ConfigContext,
  name: string,
  options: RemoveOptions = {},
): Uncovered[] {
  const { server } = findEntry(context, name, options);

  return server ? listUncovered(context, server) : [];
}

function describeWhatStays({ name, shadows: [successor], override }: Definition): string[] {
  if (successor) return [`The ${name} in ${formatOrigin(successor)} takes its place.`];
  if (!override) return [];

  return [
    `This project's rules for ${name} stay. \`mcp-manager remove ${quoteShellWord(name)} -l\` removes them.`,
  ];
}

export function planRemove(
  context: ConfigContext,
  name: string,
  options: RemoveOptions = {},
): ChangeSet {
  const { targets, store, places } = context;
  const { source, server } = findEntry(context, name, options);
  if (!source.isFile)
    throw new Failure(
      `An extension registered ${name}, so it can't be removed here`,
      "Disable the server instead.",
    );

  const removal = editConfigText(toEditedConfigFile(context, source), removeEntry(name));
  const keptOff = keepUncoveredOff(
    context,
    options.mayUncover ? [] : listUncoveredByRemoval(context, name, options),
  );

  // A private file can't hold a server and a restriction under one name, so there the entry goes first.
  const files = source.privateTo ? [removal, ...keptOff.files] : [...keptOff.files, removal];

  // Left behind, the user's exceptions would free the next server of this name that the project defines.
  const hasPrivateEntry = server?.privateEntries?.some(
    (entry) => entry.source.path === targets.private.path,
  );
  if (source.project && hasPrivateEntry)
    files.unshift(removePrivateExceptions(context, targets.private, name));

  if (source.path === targets.user.path) files.push(...followInRecords(places, name, undefined));

  if (server?.lock && server.shadows.length === 0)
    files.push(editLock(server.lock.path, name, () => undefined));

  const from = { name, source, raw: store.getState().servers.get(name)?.raw ?? {} };
  const notes = keptOff.notes.length > 0 || !server ? keptOff.notes : describeWhatStays(server);

  return [
    {
      summary: `Removed ${name}`,
      files,
      secrets: planKeyEdits(places, [{ from }]),
      mayLoosen: [{ server: name, name: () => EVERYTHING }],
      notes: () => notes,
    },
  ];
}
