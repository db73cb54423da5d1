import { addNotes } from "../../changes/change-set.ts";
import {
  findImportsWithKeychain,
  importServers,
  importsAtAGlance,
  isBuiltInOn,
  isForUser,
  turnOffBuiltIn,
} from "../../features/import/importer.ts";
import { NOTHING_TO_IMPORT } from "../../features/import/report.ts";
import { describeProblem } from "../../shared/problem.ts";
import { agrees, type Context } from "./context.ts";
import { save } from "./save.ts";

export { candidateRules, candidateSummary } from "../../features/import/report.ts";

/** Lets the user pick from other clients' servers, one by one. */
export async function runImport(context: Context): Promise<void> {
  const { manager, ask, say } = context;
  const { candidates, problems: unread } = await findImportsWithKeychain(manager);
  const problems = unread.map(describeProblem);
  if (candidates.length === 0) return say([...problems, NOTHING_TO_IMPORT].join(" "), "warn");
  const answer = await ask({ kind: "import", candidates, problems });
  const chosen = candidates.filter((_, at) => answer?.ticked?.includes(String(at)));
  if (chosen.length === 0 || (await save(context, () => importServers(manager, chosen)))) return;
  // The user didn't trust the project, which doesn't concern their own servers.
  const { own = [], project = [] } = Object.groupBy(chosen, (each) =>
    isForUser(each) ? "own" : "project",
  );
  const names = project.map(({ name }) => name).join(", ");
  const leftOut = names ? [`Left out ${names}, since the project is not trusted.`] : [];

  if (own.length === 0) return say(["Imported nothing.", ...leftOut].join(" "), "warn");

  await save(context, () =>
    addNotes(importServers(manager, own, { withoutProject: true }), () => leftOut),
  );
}

/** `/mcp setup`. */
export async function runSetup(context: Context): Promise<void> {
  await runImport(context);
  if (isBuiltInOn(context.manager) && (await agrees(context, { kind: "built-in" })))
    await save(context, () => turnOffBuiltIn(context.manager));
}

/** Fills the empty screen's offer. */
export function lookForImports({ manager, set }: Context): void {
  set({ importable: importsAtAGlance(manager) });
}
