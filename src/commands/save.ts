import { sep } from "node:path";
import type { Places } from "../files/places.ts";
import type { EditOptions } from "../manager/adjust.ts";
import type { Editor } from "../manager/editor.ts";
import type { Saved } from "../manager/saver.ts";
import { messageOf } from "../model/problem.ts";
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
  const { manager, say } = context;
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
  const reversal = changed[0]?.path ? [changed[0].isUndo ? "U redo" : "u undo"] : [];
  const parts = [summary + cost, ...reversal, [...places].join(" and "), ...notes];
  say(tildePath(parts.join("   "), manager.places.home), notes.length > 0 ? "warn" : "good");
  return true;
}

/** The same for a change that a project's override can take. `optionsFor` says where each server's goes. */
export async function saveOverridable(
  context: Context,
  servers: Server[],
  edit: (editor: Editor, optionsFor: (server: Server) => EditOptions) => Promise<Saved | Saved[]>,
  sourceOf: (server: Server) => Source = (server) => editedAt(server).source,
): Promise<boolean> {
  const { chooseTarget } = await import("../manager/team-file.ts");
  const chosen = await chooseTarget(context.manager, servers.map(sourceOf), context.ask);
  const action = crypto.randomUUID();
  const optionsFor = (server: Server): EditOptions => ({
    action,
    ...(sourceOf(server).isTeamFile && chosen),
  });
  return chosen !== undefined && save(context, (editor) => edit(editor, optionsFor));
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
  const groups = [...Map.groupBy(rows, ({ server }) => context.manager.server(server))];
  const editAll: Parameters<typeof saveOverridable>[2] = async (editor, optionsFor) => {
    const saved = [];
    for (const [server, its] of groups)
      saved.push(
        await edit(
          editor,
          server.name,
          its.map(({ tool }) => tool.name),
          optionsFor(server),
        ),
      );
    return saved.flat();
  };
  return saveOverridable(
    context,
    groups.map(([server]) => server),
    editAll,
    sourceOf,
  );
}

/** The same for a form, which comes back with the reason when the edit fails, so that nothing typed is lost. */
export function saveForm(
  context: Context,
  edit: (editor: Editor) => Promise<Saved>,
): Promise<boolean> {
  return save(context, edit).catch((error: unknown) => {
    context.say(messageOf(error), "bad");
    return false;
  });
}
