import { parseDocument } from "../config/document.ts";
import { discover } from "../config/import/discover.ts";
import { planImport } from "../config/import/plan.ts";
import { applyPatches } from "../config/json-edit.ts";
import { listServers } from "../config/server-list.ts";
import { piSettingsPath } from "../config/trust.ts";
import { readText } from "../files/read.ts";
import { updateFile } from "../files/write.ts";
import type { Candidate } from "../model/incoming.ts";
import { arrayOr, objectOr } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import type { Files } from "./doors.ts";
import { Editor } from "./editor.ts";
import type { Saved, SaveOptions } from "./saver.ts";

/** What other clients have, and what importing each server would do. */
export function findImports(
  manager: Files,
  from?: string,
  allToProject?: boolean,
): { candidates: Candidate[]; problems: Problem[] } {
  const { places, targets, store } = manager;
  const { servers, broken } = store.getState();
  const { found, problems } = discover(places, from);
  // A shadowed entry is not among the servers, but its name is still taken in its file.
  const written = [targets.user, targets.project]
    .filter(({ path }) => !broken.includes(path))
    .flatMap(({ path }) => listServers(parseDocument(readText(path) ?? "", path).value, path))
    .map(({ name, raw }) => ({ name, raw: objectOr(raw) }));
  return {
    candidates: planImport(found, [...servers.values(), ...written], places, allToProject),
    problems,
  };
}

/** One change for the project's file and one for the user's. Nothing is started. */
export async function importServers(
  manager: Files,
  chosen: Candidate[],
  options: SaveOptions = {},
): Promise<Saved[]> {
  const saved: Saved[] = [];
  const action = crypto.randomUUID();
  // The project's comes first: if it needs trust, nothing has been written yet.
  for (const to of [manager.targets.project, manager.targets.user]) {
    const servers = chosen.filter(({ toProject }) => toProject === (to.project !== undefined));
    if (servers.length > 0)
      saved.push(
        await new Editor(manager).add(servers, { ...options, to, action, isImport: true }),
      );
  }
  return saved;
}

const BUILT_IN_OFF = "-builtin:mcp";

const extensionsIn = (text: string | undefined, path: string): unknown[] =>
  arrayOr(parseDocument(text ?? "", path).value.extensions);

/** We replace Pi's built-in either way, but Pi warns at every start until it is turned off. */
export function isBuiltInOn({ places }: Files): boolean {
  const path = piSettingsPath(places);
  return !extensionsIn(readText(path), path).includes(BUILT_IN_OFF);
}

export async function turnOffBuiltIn({ places }: Files): Promise<string> {
  const path = piSettingsPath(places);
  const change = (text: string | undefined): string => {
    const others = extensionsIn(text, path).filter(
      (item) => item !== BUILT_IN_OFF && item !== "+builtin:mcp",
    );
    return applyPatches(
      text ?? "",
      [{ path: ["extensions"], value: [...others, BUILT_IN_OFF] }],
      path,
    );
  };
  await updateFile(path, change, { lock: path });
  return path;
}
