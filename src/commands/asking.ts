import { askingTarget } from "../manager/asking.ts";
import { effectOf } from "../model/catalog.ts";
import { describeAccess } from "../model/describe.ts";
import { isException, WRITES } from "../model/rules.ts";
import type { Server } from "../model/server.ts";
import { plural, tildePath, toned } from "../model/text.ts";
import { type ToolRow, toolRows } from "../store/tools.ts";
import type { Context } from "./context.ts";
import { save, saveForTools, saveOverridable } from "./save.ts";

function currentChoice({ config }: Server): string {
  const names = config?.asking.flatMap((asking) => asking.names) ?? [];
  if (names.includes("*")) return "all";
  return names.every(isException) ? "never" : WRITES;
}

/** `A` on a server. */
export async function chooseAsking(context: Context, server: Server): Promise<void> {
  const { manager } = context;
  const { name, catalog } = server;
  const open = toolRows(server).filter(({ access }) => access !== "refuse");
  const count = (rows: ToolRow[]): string =>
    catalog ? `: ${plural(rows.length, "tool")} now` : "";
  const writes = open.filter(({ tool }) => effectOf(tool) !== "read-only");
  const answer = await context.ask({
    kind: "menu",
    title: `Ask before the tools of ${name} run`,
    body: [
      "You see the tool and its arguments, and say yes or no. A in the Tools view picks single tools.",
      ...describeAccess(server).map((line) => [
        toned("dim", `Now: ${tildePath(line, manager.places.home)}`),
      ]),
    ],
    options: [
      {
        value: WRITES,
        key: "w",
        label: "writes",
        detail: `any that isn't marked read-only${count(writes)}`,
      },
      { value: "all", key: "a", label: "all", detail: `every call${count(open)}` },
      { value: "never", key: "n", label: "never", detail: "calls run unasked, as in Pi" },
    ],
    initial: currentChoice(server) === "never" ? WRITES : currentChoice(server),
  });
  if (answer?.value === "never")
    await save(context, (editor) => editor.setAsking(name, "all", false));
  else if (answer)
    await saveOverridable(
      context,
      [server],
      (editor, optionsFor) =>
        editor.setAsking(name, answer.value === WRITES ? WRITES : "all", true, optionsFor(server)),
      () => askingTarget(manager, name),
    );
}

/** `A` on tools: they all ask afterwards, unless they all did before. */
export async function toggleAsking(context: Context, rows: ToolRow[]): Promise<void> {
  const { manager, state } = context;
  const granted = state.granted.difference(new Set(rows.map(({ key }) => key)));
  if (granted.size < state.granted.size) {
    manager.store.setState({ granted });
    if (rows.every(({ access }) => access !== "allow"))
      return context.say("You will be asked again", "good");
  }
  const asks =
    rows.some(({ access }) => access === "allow") ||
    rows.every(({ access }) => access === "refuse");
  await saveForTools(
    context,
    asks ? rows : rows.filter(({ access }) => access === "ask"),
    (editor, server, tools, options) => editor.setAsking(server, tools, asks, options),
    // No override can end a question, so for that there is none to offer.
    ({ name }) => (asks ? askingTarget(manager, name) : manager.targets.user),
  );
}
