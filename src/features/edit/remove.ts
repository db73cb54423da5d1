// Removes an entry. A lower entry of that name then takes its place, which must free nothing unasked.
import type { Change, ChangeSet } from "../../changes/change-set.ts";
import { configFile, editConfigText } from "../../changes/context.ts";
import { planKeyEdits } from "../../changes/key-edits.ts";
import { preview } from "../../changes/preview.ts";
import { restrictPrivately } from "../../changes/private-rules.ts";
import { shellWord } from "../../config/describe.ts";
import { removeEntry } from "../../config/edits.ts";
import {
  type Definition,
  isForOneProject,
  isTurnedOn,
  locate,
  type Source,
  toServerTools,
} from "../../config/server.ts";
import { comparePolicies } from "../../policy/compare.ts";
import { describeLoosening, EVERYTHING } from "../../policy/examples.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { toNamespace } from "../../shared/naming.ts";
import { Failure } from "../../shared/problem.ts";

export interface RemoveOptions {
  to?: Source | undefined;
  /** The user has agreed that a lower entry with fewer rules may run. Otherwise that one is kept off. */
  mayUncover?: boolean | undefined;
}

export interface Uncovered {
  server: Definition;
  /** Says what would take the removed entry's place, and what that would free. */
  warning: string;
}

function createRemoval(context: ConfigContext, name: string, source: Source): Change {
  if (!source.isFile) throw new Failure(`An extension registered ${name}`, "Disable it instead.");

  const server = context.store.getState().servers.get(name);
  const from = { name, source, raw: server?.raw ?? {} };

  return {
    summary: `Removed ${name}`,
    files: [editConfigText(configFile(context, source), removeEntry(name))],
    secrets: planKeyEdits(context.places, [{ from }]),
    mayLoosen: [{ server: name, name: () => EVERYTHING }],
  };
}

/** The server that would run in this one's place, if it is freer in any way. */
export function findUncovered(
  context: ConfigContext,
  name: string,
  { to }: RemoveOptions = {},
): Uncovered | undefined {
  const old = context.store.getState().servers.get(name);
  if (!old?.config || old.shadows.length === 0 || (to && to.path !== old.origin.source.path))
    return undefined;

  const after = preview(context, [createRemoval(context, name, old.origin.source)]).loadConfig();
  const server = after.servers.find((each) => toNamespace(each.name) === toNamespace(name));
  if (!server?.config || !isTurnedOn(server)) return undefined;

  const [freed] = comparePolicies(
    old.config.policy,
    server.config.policy,
    toServerTools(old),
    server.name,
  ).looser;
  if (!freed) return undefined;

  return {
    server,
    warning: `The ${server.name} in ${locate(server.origin)} takes its place. Running that one would ${describeLoosening(name, freed)}.`,
  };
}

/** What removing a server leaves behind. */
function listRemovalNotes({ name, shadows: [successor], override }: Definition): string[] {
  if (successor) return [`The ${name} in ${locate(successor)} takes its place.`];
  if (!override) return [];

  return [
    `Its override in this project stays. \`mcp-manager remove ${shellWord(name)} -l\` removes that.`,
  ];
}

export function planRemove(
  context: ConfigContext,
  name: string,
  options: RemoveOptions = {},
): ChangeSet {
  const { targets, store } = context;
  const source = options.to ?? context.server(name).origin.source;
  const removal = createRemoval(context, name, source);

  const uncovered = options.mayUncover ? undefined : findUncovered(context, name, options);

  if (!uncovered) {
    const server = store.getState().servers.get(name);
    const notes = server?.origin.source.path === source.path ? listRemovalNotes(server) : [];

    return [{ ...removal, notes: () => notes }];
  }

  const isLocal = [source, uncovered.server.origin.source].some(isForOneProject);
  const keepOff = restrictPrivately(
    context,
    isLocal ? targets.private : targets.restrictions,
    name,
    { enabled: false },
  );
  const note = `It is kept off${isLocal ? " in this project" : ""}. \`mcp-manager enable ${shellWord(name)}\` turns it on.`;

  // A private file can't hold a server and a restriction under one name, so there the entry goes first.
  const edits = removal.files ?? [];
  const files = source.privateTo ? [...edits, keepOff] : [keepOff, ...edits];

  return [{ ...removal, files, notes: () => [uncovered.warning, note] }];
}
