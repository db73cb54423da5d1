import { text as readAll } from "node:stream/consumers";
import { maskedDiff } from "../config/diff.ts";
import { parseAddArguments } from "../config/import/add-arguments.ts";
import { blanksOf } from "../config/import/placeholders.ts";
import { parseSnippet } from "../config/import/snippet.ts";
import { trustPath, withDecision } from "../config/trust.ts";
import { readText } from "../files/read.ts";
import { type EditOptions, Editor, type NewServer } from "../manager/editor.ts";
import type { Manager } from "../manager/manager.ts";
import { type Saved, TrustNeeded } from "../manager/saver.ts";
import { matchesPattern } from "../model/exposure.ts";
import { literalSecrets } from "../model/mask.ts";
import { Failure, UsageFailure } from "../model/problem.ts";
import { EXPOSURES, exposureSchema } from "../model/schema.ts";
import { didYouMean } from "../model/text.ts";
import { dryRunText, savedText } from "../report/saved.ts";
import { reviewOf } from "../report/trust.ts";
import { canPrompt, confirm, print, warn } from "./output.ts";

/** Makes an edit, asking for trust first if it needs that and someone is there. */
export async function withTrust<T>(manager: Manager, edit: () => Promise<T>): Promise<T> {
  try {
    return await edit();
  } catch (error) {
    if (!(error instanceof TrustNeeded) || !canPrompt()) throw error;
    warn(reviewOf(manager.store.getState(), manager.places.cwd).join("\n"));
    if (!(await confirm("Trust this project?"))) throw error;
    await manager.setTrust(true);
    return edit();
  }
}

export function report(saved: Saved, dryRun: boolean | undefined): void {
  print((dryRun ? dryRunText : savedText)({ ...saved, notes: [] }));
  for (const note of saved.notes) warn(note);
}

async function apply(
  manager: Manager,
  { dryRun }: EditOptions,
  edit: (editor: Editor) => Promise<Saved>,
): Promise<void> {
  report(await withTrust(manager, () => edit(new Editor(manager))), dryRun);
}

export async function setEnabled(
  manager: Manager,
  names: string[],
  enabled: boolean,
  options: EditOptions,
): Promise<void> {
  for (const name of names) manager.server(name);
  const together = { ...options, action: crypto.randomUUID() };
  for (const name of names)
    await apply(manager, options, (editor) => editor.setEnabled(name, enabled, together));
}

export async function expose(
  manager: Manager,
  name: string,
  mode: string,
  keys: string[],
  options: EditOptions,
): Promise<void> {
  const exposure = exposureSchema.safeParse(mode).data;
  if (!exposure && (mode !== "inherit" || keys.length === 0)) {
    throw new UsageFailure(
      `"${mode}" is not an exposure`,
      didYouMean(mode, EXPOSURES) ?? `Use ${EXPOSURES.join(", ")}, or inherit for tools.`,
    );
  }
  const offered = manager.server(name).catalog?.tools.map((tool) => tool.name);
  for (const key of offered && exposure ? keys : []) {
    if (!offered?.some((tool) => matchesPattern(key, tool)))
      warn(
        `"${key}" matches none of the tools that ${name} last listed. ${didYouMean(key, offered ?? []) ?? ""}`,
      );
  }
  await apply(manager, options, (editor) =>
    exposure && keys.length === 0
      ? editor.setExposure(name, exposure, options)
      : editor.setToolExposure(name, keys, exposure, options),
  );
}

async function fromStdin(manager: Manager, local: boolean): Promise<NewServer[]> {
  const servers = parseSnippet(await readAll(process.stdin), manager.places);
  const [blank] = servers.flatMap(({ entry }) => blanksOf(entry));
  if (blank)
    throw new Failure(
      `The snippet holds the placeholder ${blank.placeholder}`,
      "Fill it in, or paste the snippet into the manager, which asks for it.",
    );
  for (const note of servers.flatMap(({ notes }) => notes)) warn(note);
  if (!local && servers.some(({ toProject }) => toProject))
    warn("The snippet asks for the project's file, which takes -l.");
  return servers;
}

export async function add(manager: Manager, words: string[]): Promise<void> {
  const { name, entry, flags } = parseAddArguments(words);
  const options = {
    local: flags.local === true,
    dryRun: flags["dry-run"] === true,
    replace: flags.replace === true,
  };
  const servers = name === "-" ? await fromStdin(manager, options.local) : [{ name, entry }];
  if (options.local && literalSecrets(servers.map((server) => server.entry)).length > 0) {
    warn(
      "This writes a literal secret into the project's file, which is often shared. A '${VARIABLE}' keeps it out.",
    );
    if (canPrompt() && !options.dryRun && !(await confirm("Write it anyway?")))
      throw new Failure("Nothing was added", "Use a variable.");
  }
  await apply(manager, options, (editor) => editor.add(servers, options));
  if (!options.dryRun)
    warn(`Check it with: mcp-manager list ${servers.map((server) => server.name).join(" ")}`);
}

export const remove = (manager: Manager, name: string, options: EditOptions): Promise<void> =>
  apply(manager, options, (editor) => editor.remove(name, options));

export const reverse = (
  manager: Manager,
  which: "undo" | "redo",
  options: EditOptions,
): Promise<void> => apply(manager, options, (editor) => editor.reverse(which, options));

export async function trust(
  manager: Manager,
  { revoke, dryRun }: { revoke?: boolean; dryRun?: boolean },
): Promise<void> {
  const { places, store } = manager;
  const path = trustPath(places);
  const summary = `${revoke ? "Refused to trust" : "Trusted"} ${places.cwd}`;
  const before = readText(path);
  const diff = maskedDiff(before ?? "", withDecision(before, places, !revoke));
  if (!revoke) print(`${reviewOf(store.getState(), places.cwd).join("\n")}\n`);
  if (
    !revoke &&
    !dryRun &&
    canPrompt() &&
    !(await confirm("Trust this project? Pi also loads its extensions and settings."))
  ) {
    throw new Failure(
      "Nothing was saved",
      "To refuse it for good, run `mcp-manager trust --revoke`.",
    );
  }
  if (!dryRun) await manager.setTrust(!revoke);
  report({ summary, path, changed: diff.length > 0, diff, notes: [] }, dryRun);
}
