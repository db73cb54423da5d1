import { sep } from "node:path";
import type { Places } from "../files/places.ts";
import type { EditOptions } from "../manager/adjust.ts";
import type { Editor } from "../manager/editor.ts";
import type { Saved } from "../manager/saver.ts";
import { editedAt, type Server, type Source } from "../model/server.ts";
import { formatTokens, tildePath } from "../model/text.ts";
import { costChange, type ToolRow } from "../store/tools.ts";
import type { Context } from "./context.ts";
import { askTrust } from "./trust.ts";

/** A project's file is named from the project's folder. */
const shortPath = (path: string, { cwd, agentDir }: Places): string =>
  path.startsWith(cwd + sep) && !path.startsWith(agentDir + sep)
    ? path.slice(cwd.length + 1)
    : path;

/** Makes an edit, and says what it changed, where, and what that costs. False when the user backed out. */
export async function save(
  context: Context,
  edit: (editor: Editor) => Promise<Saved | Saved[]>,
): Promise<boolean> {
  const { manager, say, keyFor } = context;
  const [{ Editor }, { TrustNeeded }] = await Promise.all([
    import("../manager/editor.ts"),
    import("../manager/saver.ts"),
  ]);
  const before = manager.store.getState();
  let all: Saved[];
  try {
    all = [await edit(new Editor(manager))].flat();
  } catch (error) {
    if (!(error instanceof TrustNeeded)) throw error;
    return (await askTrust(context)) && save(context, edit);
  }
  const changed = all.filter((saved) => saved.changed);
  const notes = all.flatMap((saved) => saved.notes);
  const delta = costChange(before, manager.store.getState());
  const cost =
    delta === 0
      ? ""
      : `: ${formatTokens(Math.abs(delta))} ${delta > 0 ? "more" : "fewer"} tokens in each request`;
  const summary =
    [...new Set(changed.map((saved) => saved.summary))].join("; ") || "Nothing to change";
  const places = new Set(
    (changed.length > 0 ? changed : all).map(({ path }) =>
      path
        ? `${changed.length > 0 ? "saved " : ""}in ${shortPath(path, manager.places)}`
        : "until Pi exits",
    ),
  );
  const reversal = changed[0]?.path
    ? [changed[0].isUndo ? `${keyFor("redo")} redo` : `${keyFor("undo")} undo`]
    : [];
  const parts = [summary + cost, ...reversal, [...places].join(" and "), ...notes];
  say(tildePath(parts.join("   "), manager.places.home), notes.length > 0 ? "warn" : "good");
  return true;
}

/** The same for each of some servers, as one change that a project's override can take instead of the team's file. */
export async function saveForEach(
  context: Context,
  names: string[],
  edit: (editor: Editor, server: Server, options: EditOptions) => Promise<Saved | Saved[]>,
  sourceOf: (server: Server) => Source = (server) => editedAt(server).source,
): Promise<boolean> {
  const { manager, ask, set } = context;
  const servers = names.map((name) => manager.server(name));
  const { chooseTarget } = await import("../manager/team-file.ts");
  const chosen = await chooseTarget(manager, servers.map(sourceOf), (dialog) =>
    ask({ kind: "question", dialog }),
  );
  const action = crypto.randomUUID();
  const editAll = async (editor: Editor): Promise<Saved[]> => {
    const saved = [];
    for (const server of servers)
      saved.push(
        await edit(editor, server, { action, ...(sourceOf(server).isTeamFile && chosen) }),
      );
    return saved.flat();
  };
  if (!chosen || !(await save(context, editAll))) return false;
  set({ marks: new Set() });
  return true;
}

/** Hidden things among others were swept in by a mark, not named. So an edit that would open them passes them over. */
export function withoutHidden<T>(
  chosen: T[],
  isHidden: (item: T) => boolean,
): { rest: T[]; noted(saved: Saved): Saved } {
  const open = chosen.filter((item) => !isHidden(item));
  const rest = open.length > 0 ? open : chosen;
  const count = chosen.length - rest.length;
  const notes =
    count > 0
      ? [`${count} ${count === 1 ? "stays" : "stay"} hidden: choose only those to open them.`]
      : [];
  return { rest, noted: (saved) => ({ ...saved, notes: [...saved.notes, ...notes.splice(0)] }) };
}

/** The same for tools of any number of servers, as one change. */
export function saveForTools(
  context: Context,
  rows: ToolRow[],
  edit: (
    editor: Editor,
    server: string,
    tools: string[],
    options: EditOptions,
  ) => Promise<Saved | Saved[]>,
  sourceOf?: (server: Server) => Source,
): Promise<boolean> {
  const groups = Map.groupBy(rows, ({ server }) => server);
  const toolsOf = (name: string): string[] => groups.get(name)?.map(({ tool }) => tool.name) ?? [];
  return saveForEach(
    context,
    [...groups.keys()],
    (editor, { name }, options) => edit(editor, name, toolsOf(name), options),
    sourceOf,
  );
}
