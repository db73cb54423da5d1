import { existsSync } from "node:fs";
import { TrustNeeded } from "../../changes/checks.ts";
import { holdsSecret, stowSecrets } from "../../changes/extract-secrets.ts";
import type { Preview } from "../../changes/preview.ts";
import { CLIENTS } from "../../clients/table.ts";
import { type Candidate, canImport, isPickedByDefault } from "../../config/incoming.ts";
import {
  findImportsWithKeychain,
  importServers,
  isForUser,
} from "../../features/import/importer.ts";
import { candidateJson, candidateText, NOTHING_TO_IMPORT } from "../../features/import/report.ts";
import type { Manager } from "../../runtime/manager.ts";
import { describeProblem, Failure } from "../../shared/problem.ts";
import { didYouMean } from "../../shared/text.ts";
import type { EditFlags } from "./change.ts";
import { canPrompt, confirm, print, printJson, warn } from "./output.ts";
import { refuseProjectSecret } from "./project-secret.ts";
import { report, saveQuietly } from "./save.ts";

interface Options extends EditFlags {
  yes?: boolean;
  json?: boolean;
}

function named(all: Candidate[], names: string[], isSource: boolean): Candidate[] {
  const known = all.map(({ original }) => original);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown)
    throw new Failure(
      `No server "${unknown}" was found to import`,
      didYouMean(unknown, known) ??
        (isSource
          ? `It has ${known.join(", ") || "none"}.`
          : `The clients are ${CLIENTS.map(({ id }) => id).join(", ")}.`),
    );
  return names.length > 0 ? all.filter(({ original }) => names.includes(original)) : all;
}

/** Its status doesn't always tell, since a name conflict comes first there. */
function wouldShareSecret({ targets }: Manager, candidate: Candidate): boolean {
  if (!candidate.toProject || candidate.status === "stricter") return false;

  return holdsSecret(stowSecrets(candidate, targets.project).entry);
}

async function importChosen(
  manager: Manager,
  chosen: Candidate[],
  dryRun: boolean | undefined,
): Promise<Preview> {
  try {
    return await saveQuietly(manager, () => importServers(manager, chosen), { dryRun });
  } catch (error) {
    // The user's own servers don't need the project: those that it restricts arrive off.
    if (!(error instanceof TrustNeeded) || !chosen.every(isForUser)) throw error;
    return saveQuietly(manager, () => importServers(manager, chosen, { withoutProject: true }), {
      dryRun,
    });
  }
}

/** Without `--yes`, each server is offered in turn; with nobody to ask, this only previews. */
export async function runImport(
  manager: Manager,
  words: string[],
  options: Options,
): Promise<void> {
  const { yes, json, dryRun } = options;
  const [first = ""] = words;
  const isSource =
    CLIENTS.some(({ id }) => id === first.toLowerCase()) ||
    existsSync(first) ||
    /\.(?:jsonc?|toml)$/i.test(first);
  const names = words.slice(isSource ? 1 : 0);
  const found = await findImportsWithKeychain(manager, isSource ? first : undefined, options.local);
  const candidates = named(found.candidates, names, isSource);
  const asks = !yes && !json && !dryRun && canPrompt();

  const chosen: Candidate[] = [];
  for (const candidate of candidates) {
    if (!json) print(candidateText(candidate));
    const byDefault = (yes || dryRun) && (isPickedByDefault(candidate) || names.length > 0);
    const question =
      candidate.status === "stricter"
        ? `Restrict "${candidate.name}" in this project?`
        : `Import it as "${candidate.name}"?`;
    if (canImport(candidate) && (asks ? await confirm(question) : byDefault))
      chosen.push(candidate);
  }

  const withSecret = chosen.find((candidate) => wouldShareSecret(manager, candidate));
  if (withSecret && !canPrompt()) throw refuseProjectSecret(withSecret.name);

  const saved = await importChosen(manager, chosen, dryRun);
  const errors = found.problems.map(describeProblem);
  if (errors.length > 0) process.exitCode = 1;
  if (json)
    return printJson({
      servers: candidates.map((each) => ({
        ...candidateJson(each),
        imported: !dryRun && chosen.includes(each),
      })),
      notes: saved.results.flatMap(({ notes }) => notes),
      errors,
    });

  for (const error of errors) warn(error);
  report(saved, { dryRun });
  const left = candidates.filter(
    (candidate) => canImport(candidate) && !chosen.includes(candidate),
  );
  if (candidates.length === 0 && errors.length === 0)
    warn(isSource ? `No servers were found in ${first}.` : NOTHING_TO_IMPORT);
  else if (left.length > 0 && !asks)
    warn(
      yes || dryRun
        ? `Left out; name them to import them: ${left.map(({ original }) => original).join(", ")}`
        : "Nothing was imported. Add --yes to do it.",
    );
}
