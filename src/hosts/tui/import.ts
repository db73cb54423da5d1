// How the manager answers the questions of an import.
import type { ImportCandidate } from "../../config/incoming.ts";
import {
  type ImportAnswers,
  type ImportQuestion,
  importFromClients,
} from "../../features/import/flow.ts";
import { summarizeImports } from "../../features/import/importer.ts";
import { isPiBuiltInOn, planPiBuiltInOff } from "../../features/import/pi-built-in.ts";
import { NOTHING_TO_IMPORT } from "../../features/import/report.ts";
import { describeProblem } from "../../shared/problem.ts";
import { createPrompter } from "../../shared/prompter.ts";
import { askYesOrNo, type CommandContext } from "./context.ts";
import { save } from "./save.ts";
import { askTrust } from "./trust.ts";

async function pickServers(
  { ask, showMessage }: CommandContext,
  candidates: ImportCandidate[],
  problems: string[],
): Promise<ImportCandidate[]> {
  if (candidates.length === 0) {
    showMessage([...problems, NOTHING_TO_IMPORT].join(" "), "warn");
    return [];
  }

  const answer = await ask({ kind: "import", candidates, problems });

  return candidates.filter((_, index) => answer?.ticked?.includes(String(index)));
}

export async function runImport(context: CommandContext): Promise<void> {
  const user = createPrompter<ImportQuestion, ImportAnswers>({
    "pick-servers": ({ candidates, problems }) =>
      pickServers(context, candidates, problems.map(describeProblem)),
    "write-secret": ({ path }) => askYesOrNo(context, { kind: "secret", path }),
    "needs-trust": () => askTrust(context),
  });

  const changeSet = await importFromClients(context.manager, {}, user);
  if (changeSet.length > 0) await save(context, () => changeSet);
}

/** `/mcp setup`. */
export async function runSetup(context: CommandContext): Promise<void> {
  await runImport(context);

  if (isPiBuiltInOn(context.manager) && (await askYesOrNo(context, { kind: "built-in" })))
    await save(context, () => planPiBuiltInOff(context.manager));
}

/** While the user has no servers, the manager lists those that it could import. */
export function lookForImports({ manager, setUi }: CommandContext): void {
  setUi({ importable: summarizeImports(manager) });
}
