import { addNotes, type ChangeSet, type FileEdit } from "../../changes/change-set.ts";
import { configFile, editConfigText } from "../../changes/context.ts";
import { shellWord } from "../../config/describe.ts";
import type { Named } from "../../config/lifts.ts";
import { type Asking, askingRuleFinder, isException, WRITES } from "../../config/rules.ts";
import { editedAt, type Source } from "../../config/server.ts";
import { mayOverlap } from "../../config/spelling.ts";
import type { Files } from "../../runtime/interfaces.ts";
import type { Tool } from "../../shared/catalog.ts";
import { isPattern } from "../../shared/patterns.ts";
import { Failure } from "../../shared/problem.ts";
import { adjust, configOf, type EditOptions, isOverrideIn } from "./adjust.ts";
import {
  type AskingChange,
  askForTools,
  askForWrites,
  changeAsking,
  changeAskingSetting,
  withoutTools,
} from "./asking-edits.ts";
import { describeKeys, toolsNamed } from "./exposing.ts";
import { resolveToolNames } from "./tool-names.ts";

/** Every tool, those that aren't marked read-only, or these names and patterns. */
export type AskingScope = "all" | typeof WRITES | string[];

export interface AskingOptions extends EditOptions {
  /** Beside named tools, those that aren't marked read-only start to ask too. */
  withWrites?: boolean | undefined;
}

/** One `approveTools`, and the source that has it. */
export type Asker = Asking & { source: Source };

function allAskers(manager: Files, name: string): Asker[] {
  const server = manager.server(name);
  const sources = [server.origin, ...server.shadows]
    .map(({ source }) => source)
    .concat(manager.store.getState().sources);
  return configOf(server).asking.flatMap((asking) => {
    const source = sources.find(({ path }) => path === asking.file);
    return source && !asking.names.every(isException) ? { ...asking, source } : [];
  });
}

/** Those that make this tool ask. */
export const askersOf = (manager: Files, name: string, tool: Tool): Asker[] =>
  allAskers(manager, name).filter(({ names }) => askingRuleFinder(name, names)(tool) !== undefined);

/** The setting that the entry in this file would fall back on, without what it says of other servers. */
function fallbackFor(manager: Files, name: string, source: Source): string[] {
  const server = manager.server(name);
  const names =
    (server.origin.source.path === source.path && configOf(server).fallbackAsking) || [];
  const { servers } = manager.store.getState();
  const ownerOf = (rule: string): string => /^!?(.*?)\//.exec(rule)?.[1] ?? name;
  return names.filter((rule) => ownerOf(rule) === name || !servers.has(ownerOf(rule)));
}

/** Where a question is saved. `pi mcp` rejects an override that has one, so the user's own entry takes it if it can. */
export function askingTarget(manager: Files, name: string): Source {
  const server = manager.server(name);
  return server.origin.source.project ? editedAt(server).source : server.origin.source;
}

const describeScope = (name: string, scope: AskingScope): string =>
  scope === "all"
    ? `any tool of ${name}`
    : scope === WRITES
      ? `the writes of ${name}`
      : describeKeys(name, scope);

export async function startAsking(
  manager: Files,
  name: string,
  typed: AskingScope,
  { withWrites, ...options }: AskingOptions,
): Promise<ChangeSet> {
  const resolved = Array.isArray(typed) ? await resolveToolNames(manager, name, typed) : undefined;
  const scope = resolved?.keys ?? typed;
  const to = options.to ?? askingTarget(manager, name);
  const isFirst = !allAskers(manager, name).some(({ file }) => file === to.path);
  const askedForAll = allAskers(manager, name).some(
    ({ file, names }) => file === to.path && names.includes("*"),
  );
  const choosesWrites = scope === WRITES || withWrites;
  const change: AskingChange = (names) => {
    if (scope === "all") return ["*"];
    const rest = choosesWrites ? askForWrites(names) : names;
    return scope === WRITES ? rest : askForTools(name, scope)(rest);
  };
  const changeSet = adjust(
    manager,
    name,
    {
      summary: `Now asks before ${describeScope(name, scope)}${resolved?.caveat ?? ""}${withWrites ? ", and before its writes" : ""}`,
      edit: () => changeAsking(change, fallbackFor(manager, name, to)),
      // Choosing "writes" for a server names its choice of "every tool".
      names: () => (choosesWrites ? { tool: () => true } : {}),
    },
    { ...options, to },
  );
  const piNote = isOverrideIn(to, manager.server(name))
    ? "It works here, but `pi mcp` rejects an override with approveTools."
    : "Pi's built-in support wouldn't ask.";

  return addNotes(changeSet, ({ changed }) => {
    const notes = [...(resolved?.notes ?? [])];

    if (changed && choosesWrites && askedForAll)
      notes.push(`Its ${withWrites ? "other " : ""}read-only tools no longer ask.`);
    if (changed && to.isReadByPi && isFirst) notes.push(piNote);

    return notes;
  });
}

/** Takes the scope off one list, and adds exceptions for whatever wider rules still cover. */
function withoutScope(
  name: string,
  scope: AskingScope,
  tools: Tool[],
  { isSetting }: Asker,
): AskingChange {
  const prefix = isSetting ? `!${name}/` : "!";
  if (scope === "all") return (names) => (isSetting ? [...names, `${prefix}*`] : []);
  if (scope === WRITES)
    return (names) => (isSetting ? names : names.filter((each) => each !== WRITES));
  const known = new Map(tools.map((tool) => [tool.name, tool]));
  return (names) => {
    // A setting's rules are for other servers too.
    const rest = isSetting ? names : withoutTools(name, scope, [...known.keys()], names);
    const asks = askingRuleFinder(name, rest);
    const isCovered = (key: string): boolean => {
      const tool = isPattern(key) ? undefined : known.get(key);
      if (tool) return asks(tool) !== undefined;
      return rest.some(
        (each) => each === WRITES || (!isException(each) && mayOverlap(name, each, key)),
      );
    };
    return [...rest, ...scope.filter(isCovered).map((key) => prefix + key)];
  };
}

/** Edits each file that asks, or only `options.to`. Fails when others ask and nothing could be changed. */
export async function stopAsking(
  manager: Files,
  name: string,
  typed: AskingScope,
  options: EditOptions,
): Promise<ChangeSet> {
  const written = allAskers(manager, name).flatMap(({ names }) => names);
  const scope = Array.isArray(typed)
    ? (await resolveToolNames(manager, name, typed, written)).keys
    : typed;
  const server = manager.server(name);
  const tools = server.catalog?.tools ?? [];
  const summary = `No longer asks before ${describeScope(name, scope)}`;
  const named: Named = Array.isArray(scope) ? toolsNamed(name, scope) : { tool: () => true };
  const changeSet: ChangeSet = [];
  const notes: string[] = [];

  for (const asker of allAskers(manager, name)) {
    // For a whole server, its own value takes the setting's place.
    const inEntry = !asker.isSetting || (asker.isFallback && !Array.isArray(scope));
    const source = asker.isSetting && inEntry ? server.origin.source : asker.source;
    const change = withoutScope(name, scope, tools, { ...asker, isSetting: !inEntry });
    const isConcerned =
      scope === WRITES
        ? asker.names.includes(WRITES) || asker.names.includes("*")
        : change(asker.names).join("\0") !== asker.names.join("\0");
    if (!isConcerned) continue;
    if (
      !source.defines ||
      (options.to && options.to.path !== source.path) ||
      (scope === WRITES && (!inEntry || asker.names.includes("*")))
    ) {
      notes.push(`${asker.field} in ${asker.file} still asks.`);
      continue;
    }
    if (!inEntry && !source.project && server.origin.source.project)
      notes.push(`That holds for a server called ${name} in any project.`);
    const isOverride = isOverrideIn(source, server);
    const file = configFile(manager, source, name);
    const entryEdit = {
      name: (isOverride && server.override?.name) || name,
      edit: changeAsking(change, fallbackFor(manager, name, source)),
      isOverride,
    };
    const edit: FileEdit = inEntry
      ? { file, server: name, editEntry: () => entryEdit }
      : editConfigText(file, changeAskingSetting(change));

    changeSet.push({ summary, files: [edit], mayLoosen: [{ server: name, name: () => named }] });
  }

  if (changeSet.length > 0) return addNotes(changeSet, () => notes);
  if (notes[0])
    throw new Failure(
      `Nothing was changed: ${notes[0].slice(0, -1)}`,
      scope === WRITES
        ? `\`mcp-manager ask ${shellWord(name)} --off\` ends all its questions.`
        : "Change it there; a project can only add questions.",
    );

  const file = configFile(manager, options.to ?? askingTarget(manager, name), name);

  return [{ summary, files: [{ file, editText: (text) => text }] }];
}
