// The `import` command.
import { existsSync } from "node:fs";
import type { Preview } from "../../changes/preview.ts";
import { CLIENTS } from "../../clients/table.ts";
import { canImport, type ImportCandidate, isPickedByDefault } from "../../config/incoming.ts";
import {
  type ImportAnswers,
  type ImportQuestion,
  importFromClients,
} from "../../features/import/flow.ts";
import {
  candidateToJson,
  formatCandidate,
  NOTHING_TO_IMPORT,
} from "../../features/import/report.ts";
import type { Manager } from "../../runtime/manager.ts";
import { describeProblem, Failure } from "../../shared/problem.ts";
import { createPrompter } from "../../shared/prompter.ts";
import { didYouMean } from "../../shared/text.ts";
import { confirmProjectSecret } from "./answers.ts";
import { canPrompt, confirm, print, printJson, warn } from "./output.ts";
import { offerTrust, printSaved, type SaveFlags, saveQuietly } from "./save.ts";

interface ImportFlags extends SaveFlags {
  local?: boolean;
  yes?: boolean;
  json?: boolean;
}

interface ImportCommand extends ImportFlags {
  /** The client or file that the user named. */
  from: string | undefined;
  /** The servers that the user named. */
  names: string[];
  isInteractive: boolean;
}

/** What the flow's questions brought to light, for the report at the end. */
interface ImportOutcome {
  offered: ImportCandidate[];
  chosen: ImportCandidate[];
  /** Chosen, but left out since the project is not trusted. */
  leftOut: ImportCandidate[];
  errors: string[];
}

function isClientOrFile(word: string): boolean {
  const isClient = CLIENTS.some(({ id }) => id === word.toLowerCase());

  return isClient || existsSync(word) || /\.(?:jsonc?|toml)$/i.test(word);
}

function parseCommand(words: string[], flags: ImportFlags): ImportCommand {
  const [first = ""] = words;
  const from = isClientOrFile(first) ? first : undefined;

  return {
    ...flags,
    from,
    names: from ? words.slice(1) : words,
    isInteractive: !flags.yes && !flags.json && !flags.dryRun && canPrompt(),
  };
}

function keepNamed(
  candidates: ImportCandidate[],
  { from, names }: ImportCommand,
): ImportCandidate[] {
  if (names.length === 0) return candidates;

  const known = candidates.map(({ original }) => original);
  const unknown = names.find((name) => !known.includes(name));
  if (!unknown) return candidates.filter(({ original }) => names.includes(original));

  const choices = from
    ? `${from} has ${known.join(", ") || "none"}.`
    : `The clients are ${CLIENTS.map(({ id }) => id).join(", ")}.`;

  throw new Failure(
    `No server "${unknown}" was found to import`,
    didYouMean(unknown, known) ?? choices,
  );
}

async function isWanted(candidate: ImportCandidate, command: ImportCommand): Promise<boolean> {
  const { name, status } = candidate;

  if (command.isInteractive)
    return confirm(
      status === "stricter" ? `Restrict "${name}" in this project?` : `Import it as "${name}"?`,
    );

  if (!command.yes && !command.dryRun) return false;

  return command.names.length > 0 || isPickedByDefault(candidate);
}

async function pickServers(
  offered: ImportCandidate[],
  command: ImportCommand,
): Promise<ImportCandidate[]> {
  const chosen: ImportCandidate[] = [];

  for (const candidate of offered) {
    if (!command.json) print(formatCandidate(candidate));
    if (canImport(candidate) && (await isWanted(candidate, command))) chosen.push(candidate);
  }

  return chosen;
}

function printJsonReport(saved: Preview, outcome: ImportOutcome, { dryRun }: ImportCommand): void {
  const { offered, chosen, leftOut, errors } = outcome;
  const servers = offered.map((candidate) => ({
    ...candidateToJson(candidate),
    imported: !dryRun && chosen.includes(candidate) && !leftOut.includes(candidate),
  }));

  printJson({ servers, notes: saved.results.flatMap(({ notes }) => notes), errors });
}

function printReport(saved: Preview, outcome: ImportOutcome, command: ImportCommand): void {
  const { offered, chosen, errors } = outcome;

  for (const error of errors) warn(error);
  printSaved(saved, command);

  if (offered.length === 0 && errors.length === 0)
    warn(command.from ? `No servers were found in ${command.from}.` : NOTHING_TO_IMPORT);

  const skipped = offered.filter(
    (candidate) => canImport(candidate) && !chosen.includes(candidate),
  );
  if (skipped.length === 0 || command.isInteractive) return;

  if (command.yes || command.dryRun)
    warn(
      `Left out: ${skipped.map(({ original }) => original).join(", ")}. To import one, name it: \`mcp-manager import CLIENT SERVER\`.`,
    );
  else warn("Nothing was imported. Add --yes to do it.");
}

/** Without `--yes`, each server is offered in turn. Without a terminal too, this only shows them. */
export async function runImport(
  manager: Manager,
  words: string[],
  flags: ImportFlags,
): Promise<void> {
  const command = parseCommand(words, flags);
  const outcome: ImportOutcome = { offered: [], chosen: [], leftOut: [], errors: [] };

  const user = createPrompter<ImportQuestion, ImportAnswers>({
    async "pick-servers"({ candidates, problems }) {
      outcome.errors = problems.map(describeProblem);
      outcome.offered = keepNamed(candidates, command);
      outcome.chosen = await pickServers(outcome.offered, command);

      return outcome.chosen;
    },
    "write-secret": (question) => confirmProjectSecret(question, { mayAsk: command.isInteractive }),
    async "needs-trust"({ leftOut }) {
      if (flags.dryRun || (await offerTrust(manager))) return true;

      outcome.leftOut = leftOut;
      return false;
    },
  });

  const request = { from: command.from, allToProject: flags.local };
  const changeSet = await importFromClients(manager, request, user);
  const saved = await saveQuietly(manager, () => changeSet, flags);

  if (outcome.errors.length > 0 || outcome.leftOut.length > 0) process.exitCode = 1;

  if (flags.json) printJsonReport(saved, outcome, command);
  else printReport(saved, outcome, command);
}
