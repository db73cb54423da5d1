import { maskedDiff } from "../config/diff.ts";
import { parseAddArguments } from "../config/paste/add-arguments.ts";
import { trustPath, withDecision } from "../config/trust.ts";
import { readText } from "../files/read.ts";
import type { EditOptions } from "../manager/adjust.ts";
import { type AskingScope, askingTarget } from "../manager/asking.ts";
import { Editor, type NewServer, readyFor } from "../manager/editor.ts";
import type { Manager } from "../manager/manager.ts";
import { isFirstTeamEdit, type Saved, TrustNeeded } from "../manager/saver.ts";
import { chooseTarget } from "../manager/team-file.ts";
import { shellWord } from "../model/describe.ts";
import { own } from "../model/json.ts";
import { literalSecrets } from "../model/mask.ts";
import { Failure, UsageFailure } from "../model/problem.ts";
import { WRITES } from "../model/rules.ts";
import { EXPOSURES, exposureSchema } from "../model/schema.ts";
import { editedAt, type Source } from "../model/server.ts";
import { isPattern, matchesPattern } from "../model/spelling.ts";
import { didYouMean } from "../model/text.ts";
import { dryRunText, savedText } from "../report/saved.ts";
import { reviewOf } from "../report/trust.ts";
import { askOnTerminal } from "./ask.ts";
import { canPrompt, confirm, print, warn } from "./output.ts";
import { fromStdin } from "./snippet.ts";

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

export interface EditFlags {
  local?: boolean | undefined;
  dryRun?: boolean | undefined;
}

export const editOptions = ({ targets }: Manager, { local, dryRun }: EditFlags): EditOptions => ({
  dryRun,
  to: local ? targets.project : undefined,
});

export async function apply(
  manager: Manager,
  options: EditOptions,
  edit: (editor: Editor, options: EditOptions) => Promise<Saved | Saved[]>,
): Promise<void> {
  const saved = await withTrust(manager, () => edit(new Editor(manager), options));
  for (const each of [saved].flat()) report(each, options.dryRun);
}

/** The options for an edit that would go to `source`, and that a project override could take instead. */
async function overridable(
  manager: Manager,
  source: Source,
  flags: EditFlags,
): Promise<EditOptions> {
  const options = editOptions(manager, flags);
  if (options.to || !isFirstTeamEdit(manager, source)) return options;
  if (!canPrompt() || flags.dryRun) {
    warn(
      `${source.path} is shared with your team. With -l, the change goes to a project override instead.`,
    );
    return options;
  }
  const chosen = await chooseTarget(manager, [source], askOnTerminal);
  if (!chosen) throw new Failure("Nothing was changed", "Type one of the words on the left.");
  return { ...options, ...chosen };
}

/** A pattern passes over the servers of a project that isn't trusted. */
function serversMatching(manager: Manager, word: string): string[] {
  if (!isPattern(word)) return [manager.server(word).name];
  const names = manager
    .servers()
    .flatMap(({ name, trusted }) => (trusted && matchesPattern(word, name) ? name : []));
  if (names.length > 0) return names;
  throw new Failure(`No server matches "${word}"`, "`mcp-manager list --cached` names them all.");
}

export async function setEnabled(
  manager: Manager,
  words: string[],
  enabled: boolean,
  flags: EditFlags,
): Promise<void> {
  const names = new Set(words.flatMap((word) => serversMatching(manager, word)));
  const action = crypto.randomUUID();
  for (const name of names) {
    const options = await overridable(manager, editedAt(manager.server(name)).source, flags);
    await apply(manager, { ...options, action }, (editor, all) =>
      editor.setEnabled(name, enabled, all),
    );
  }
}

export async function ask(
  manager: Manager,
  name: string,
  tools: string[],
  flags: EditFlags & { writes?: boolean; off?: boolean },
): Promise<void> {
  const { writes, off } = flags;
  const options = off
    ? editOptions(manager, flags)
    : await overridable(manager, askingTarget(manager, name), flags);
  const withWrites = writes && !off && tools.length > 0;
  const scopes: AskingScope[] = [
    ...(writes && !withWrites ? ([WRITES] as const) : []),
    ...(tools.length > 0 ? [tools] : []),
  ];
  const action = crypto.randomUUID();
  // Names come first, since a wrong one must stop the command before anything is saved.
  for (const scope of scopes.length > 0 ? scopes.toReversed() : (["all"] as const))
    await apply(manager, { ...options, action }, (editor, all) =>
      editor.setAsking(name, scope, !off, { ...all, withWrites }),
    );
}

export async function expose(
  manager: Manager,
  name: string,
  mode: string,
  keys: string[],
  flags: EditFlags,
): Promise<void> {
  const exposure = exposureSchema.safeParse(mode).data;
  if (!exposure && (mode !== "inherit" || keys.length === 0)) {
    throw new UsageFailure(
      `"${mode}" is not an exposure`,
      didYouMean(mode, EXPOSURES) ?? `Use ${EXPOSURES.join(", ")}, or inherit for tools.`,
    );
  }
  const options = await overridable(manager, editedAt(manager.server(name)).source, flags);
  await apply(manager, options, (editor) =>
    exposure && keys.length === 0
      ? editor.setExposure(name, exposure, options)
      : editor.setToolExposure(name, keys, exposure, options),
  );
}

export async function add(manager: Manager, words: string[]): Promise<void> {
  const { name, entry, flags } = parseAddArguments(words);
  const servers = name === "-" ? await fromStdin(manager.places, flags) : [{ name, entry }];
  const [local, dryRun, replace] = [flags.local, flags["dry-run"], flags.replace].map(Boolean);
  await saveNew(manager, servers, { local, dryRun, replace });
}

export async function saveNew(
  manager: Manager,
  servers: NewServer[],
  { local, dryRun, replace }: EditFlags & { replace?: boolean },
): Promise<void> {
  const options = { ...editOptions(manager, { local, dryRun }), replace };
  if (
    local &&
    literalSecrets(
      servers.map((server) => readyFor(manager.targets.project, manager.targets, server).entry),
    ).length > 0
  ) {
    warn(
      "This writes a literal secret into the project's file, which is often shared. A '${VARIABLE}' keeps it out.",
    );
    if (canPrompt() && !options.dryRun && !(await confirm("Write it anyway?")))
      throw new Failure("Nothing was added", "Use a variable.");
  }
  await apply(manager, options, (editor) => editor.add(servers, options));
  if (!options.dryRun)
    warn(
      `Check it with: mcp-manager list ${servers.map((server) => shellWord(server.name)).join(" ")}`,
    );
}

export async function move(
  manager: Manager,
  name: string,
  word: string,
  { dryRun }: EditFlags,
): Promise<void> {
  const { user, project, team } = manager.targets;
  const to = own({ user, project, "mcp.json": team, ".mcp.json": team }, word.toLowerCase());
  if (!to)
    throw new UsageFailure(`"${word}" is no place to move to`, "Use user, project or mcp.json.");
  await apply(manager, { dryRun }, (editor) => editor.move(name, to, { dryRun }));
}

export const remove = (manager: Manager, name: string, flags: EditFlags): Promise<void> =>
  apply(manager, editOptions(manager, flags), (editor, options) => editor.remove(name, options));

export const reverse = (
  manager: Manager,
  which: "undo" | "redo",
  { dryRun }: EditFlags,
): Promise<void> => apply(manager, { dryRun }, (editor, options) => editor.reverse(which, options));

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
  const overridden = manager
    .servers()
    .flatMap(({ name, override }) => (revoke && override ? name : []));
  const notes =
    overridden.length > 0
      ? [`What it turned off or hid ends with that, for ${overridden.join(", ")}.`]
      : [];
  if (!dryRun) await manager.setTrust(!revoke);
  report({ summary, path, changed: diff.length > 0, diff, notes }, dryRun);
}
