// Importing other clients' servers, in any host.
import { addNotes, type ChangeSet } from "../../changes/change-set.ts";
import { extractSecrets } from "../../changes/extract-secrets.ts";
import { preview } from "../../changes/preview.ts";
import type { ImportCandidate } from "../../config/incoming.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { Problem } from "../../shared/problem.ts";
import type { Prompter } from "../../shared/prompter.ts";
import { findProjectSecret, type SecretQuestion } from "../add/project-secret.ts";
import { findImportsWithKeychain, goesToProjectFile, importServers } from "./importer.ts";

export interface ImportRequest {
  /** A client's id, or a file. By default, every client is read. */
  from?: string | undefined;
  allToProject?: boolean | undefined;
}

export type ImportQuestion =
  | { kind: "pick-servers"; candidates: ImportCandidate[]; problems: Problem[] }
  | SecretQuestion
  /** The host may run the trust flow now. `leftOut` are the servers that can't be imported without trust. */
  | { kind: "needs-trust"; leftOut: ImportCandidate[] };

export interface ImportAnswers {
  "pick-servers": ImportCandidate[];
  "write-secret": boolean;
  /** Whether the project's file may be written. */
  "needs-trust": boolean;
}

/** A candidate's status can't tell us this: one with both a name conflict and a secret has the status "conflict". */
function findSharedSecret(
  { targets }: ConfigContext,
  chosen: ImportCandidate[],
): SecretQuestion | undefined {
  const added = chosen.filter((candidate) => goesToProjectFile(targets, candidate));
  const written = added.map((candidate) => ({
    name: candidate.name,
    entry: extractSecrets(candidate, targets.project).entry,
  }));

  return findProjectSecret(written, targets.project);
}

/** The user's own servers don't need the project's trust. */
function importWithoutProject(
  context: ConfigContext,
  chosen: ImportCandidate[],
  leftOut: ImportCandidate[],
): ChangeSet {
  const changeSet = importServers(context, chosen, { withoutProject: true });
  if (leftOut.length === 0) return changeSet;

  const names = leftOut.map(({ name }) => name).join(", ");
  const note = `Left out ${names}, since the project is not trusted. Run \`mcp-manager trust\`, and import again.`;

  return addNotes(changeSet.length > 0 ? changeSet : [{ summary: "Imported nothing" }], () => [
    note,
  ]);
}

export async function importFromClients(
  context: ConfigContext,
  { from, allToProject }: ImportRequest,
  user: Prompter<ImportQuestion, ImportAnswers>,
): Promise<ChangeSet> {
  const { candidates, problems } = await findImportsWithKeychain(context, from, allToProject);
  const chosen = await user.ask({ kind: "pick-servers", candidates, problems });
  if (chosen.length === 0) return [];

  const secretQuestion = findSharedSecret(context, chosen);
  if (secretQuestion && !(await user.ask(secretQuestion))) return [];

  const changeSet = importServers(context, chosen);
  if (!preview(context, changeSet).needsTrust) return changeSet;

  const leftOut = chosen.filter((candidate) => goesToProjectFile(context.targets, candidate));
  const mayWriteProject = await user.ask({ kind: "needs-trust", leftOut });

  return mayWriteProject ? changeSet : importWithoutProject(context, chosen, leftOut);
}
