import { effectOf, type Tool } from "../model/catalog.ts";
import { consent } from "../model/dialog.ts";
import { guessEffect, likelyEffect } from "../model/guess.ts";
import { isAllowList, listedExposure } from "../model/rules.ts";
import type { Server, ServerConfig } from "../model/server.ts";
import { firstLine, plural, toned } from "../model/text.ts";
import { type ToolRow, toolRows } from "../store/tools.ts";
import type { Context } from "./context.ts";
import { saveOverridable } from "./save.ts";

const reads = (row: ToolRow): boolean => likelyEffect(row) === "read-only";
const seemsToRead = ({ tool }: ToolRow): boolean =>
  effectOf(tool) === "unlabelled" && guessEffect(tool.name) === "read-only";

/** Undefined when the user backs out. */
async function reviewGuess(
  { ask }: Context,
  { name }: Server,
  open: ToolRow[],
): Promise<Tool[] | undefined> {
  const rows = open.toSorted((a, b) => Number(seemsToRead(b)) - Number(seemsToRead(a)));
  const answer = await ask({
    kind: "menu",
    title: `Keep only the read-only tools of ${name}`,
    body: [
      [
        toned(
          "warn",
          `${name} doesn't say which tools are read-only. The ticks are a guess from their names: check them.`,
        ),
      ],
      "Those without a tick are hidden, and so are tools that appear later.",
    ],
    options: rows.map(({ tool }) => ({
      value: tool.name,
      label: tool.name,
      detail:
        effectOf(tool) === "unlabelled"
          ? `guess: ${guessEffect(tool.name).replace("unlabelled", "none")}`
          : effectOf(tool),
      preview: [firstLine(tool.description)],
    })),
    ticked: rows.filter(seemsToRead).map(({ tool }) => tool.name),
    enter: "keep the ticked ones",
  });
  const ticked = new Set(answer?.ticked);
  return answer && open.map(({ tool }) => tool).filter(({ name }) => ticked.has(name));
}

async function openAll(
  context: Context,
  server: Server,
  config: ServerConfig,
  unlisted: ToolRow[],
): Promise<void> {
  // A list that is narrower than K would make it is the user's own work, which K must not end by surprise.
  if (unlisted.some(reads)) {
    const body = [
      `It is an allow-list already. Opening it exposes ${plural(unlisted.length, "more tool")}, and any that appear later.`,
    ];
    if (
      (await context.ask(consent(`Open all tools of ${server.name}?`, body, "Open them")))
        ?.value !== "yes"
    )
      return;
  }
  await saveOverridable(context, [server], (editor, optionsFor) =>
    editor.openAll(server.name, listedExposure(config), optionsFor(server)),
  );
}

/** `K`: makes the server an allow-list of its read-only tools, or opens it again. */
export async function toggleReadOnly(context: Context, server: Server): Promise<void> {
  const config = server.config as ServerConfig;
  const rows = toolRows(server);
  const open = rows.filter(({ access }) => access !== "refuse");
  const isLabelled = rows.some(({ tool }) => effectOf(tool) === "read-only");
  if (isAllowList(config) && (!isLabelled || open.every(reads))) {
    const unlisted = rows.filter(
      ({ because }) =>
        because.kind === "unlisted" || (because.kind === "pattern" && because.rule === "*"),
    );
    return openAll(
      context,
      server,
      config,
      unlisted.filter(({ access }) => access === "refuse"),
    );
  }
  if (open.length === 0)
    return context.say(`Every tool of ${server.name} is hidden already`, "warn");
  const kept = isLabelled
    ? open.filter(reads).map(({ tool }) => tool)
    : await reviewGuess(context, server, open);
  if (kept)
    await saveOverridable(context, [server], (editor, optionsFor) =>
      editor.keepOnly(server.name, kept, optionsFor(server)),
    );
}
