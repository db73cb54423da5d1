import { type Candidate, canImport } from "../config/import/plan.ts";
import { findImports, importServers, isBuiltInOn, turnOffBuiltIn } from "../manager/importer.ts";
import { describeSurroundings, describeTarget } from "../model/describe.ts";
import { consent, type Option } from "../model/dialog.ts";
import { describeProblem } from "../model/problem.ts";
import { tildePath, toned } from "../model/text.ts";
import { candidateSummary, NOTHING_TO_IMPORT } from "../report/import.ts";
import type { Context } from "./context.ts";
import { save } from "./save.ts";

function optionOf(candidate: Candidate, at: number, home: string): Option {
  const { name, path, notes, entry: raw } = candidate;
  return {
    value: String(at),
    label: name,
    detail: candidateSummary(candidate),
    unavailable: canImport(candidate) ? undefined : notes[0],
    preview: [
      describeTarget({ raw }),
      ...notes.map((note) => [toned("warn", note)]),
      ...describeSurroundings({ raw }),
      [toned("dim", `From ${tildePath(path, home)}`)],
    ],
  };
}

/** Lets the user pick from other clients' servers, one by one. */
export async function runImport(context: Context): Promise<void> {
  const { manager, ask, say } = context;
  const { candidates, problems } = findImports(manager);
  const unread = problems.map(describeProblem);
  if (candidates.length === 0) return say([...unread, NOTHING_TO_IMPORT].join(" "), "warn");
  const answer = await ask({
    kind: "menu",
    title: "Import from other clients",
    body: [
      "Their files are only read, and nothing is started.",
      ...unread.map((text) => [toned("bad", text)]),
    ],
    options: candidates.map((candidate, at) => optionOf(candidate, at, manager.places.home)),
    ticked: candidates.flatMap(({ status }, at) => (status === "new" ? String(at) : [])),
    enter: "import",
  });
  const chosen = candidates.filter((_, at) => answer?.ticked.includes(String(at)));
  if (chosen.length === 0 || (await save(context, () => importServers(manager, chosen)))) return;
  // The user didn't trust the project, which doesn't concern their own servers.
  const { own = [], project = [] } = Object.groupBy(chosen, ({ toProject }) =>
    toProject ? "project" : "own",
  );
  const names = (list: Candidate[]): string => list.map(({ name }) => name).join(", ") || "nothing";
  await importServers(manager, own);
  say(
    `Imported ${names(own)}. Left out ${names(project)}, since the project is not trusted.`,
    "warn",
  );
}

/** `/mcp setup`. */
export async function runSetup(context: Context): Promise<void> {
  await runImport(context);
  if (!isBuiltInOn(context.manager)) return;
  const body = [
    'mcp-manager replaces it either way, but Pi warns at every start. This adds "-builtin:mcp" to the extensions in your settings.json.',
  ];
  const answer = await context.ask(
    consent("Turn off Pi's built-in MCP support?", body, "Turn it off", "Leave it"),
  );
  if (answer?.value === "yes")
    context.say(`Turned off the built-in in ${await turnOffBuiltIn(context.manager)}`, "good");
}

/** Fills the empty screen's offer. */
export function lookForImports({ manager, set }: Context): void {
  const found = findImports(manager).candidates.filter(canImport);
  const byClient = [...Map.groupBy(found, ({ client }) => client)];
  set({
    importable: byClient.map(
      ([client, servers]) => `${client}: ${servers.map(({ name }) => name).join(", ")}`,
    ),
  });
}
