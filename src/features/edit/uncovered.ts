// When an entry leaves its file, a lower entry of that name takes its place, here or in another project.
// That must free nothing unasked.

import type { FileEdit } from "../../changes/change-set.ts";
import { restrictPrivately } from "../../changes/private-rules.ts";
import type { Drafts } from "../../config/drafts.ts";
import { removeEntry } from "../../config/edits.ts";
import { listProjectsNaming } from "../../config/known-projects.ts";
import { type Config, ConfigLoader } from "../../config/loader.ts";
import {
  type Definition,
  formatOrigin,
  isForOneProject,
  isTurnedOn,
  type Server,
  type Source,
  toServerTools,
} from "../../config/server.ts";
import { editTargets } from "../../config/sources.ts";
import { comparePolicies } from "../../policy/compare.ts";
import { describeLoosening } from "../../policy/differences.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { readText, realPath } from "../../shared/files/read.ts";
import { isSameServerName } from "../../shared/naming.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";

export interface Uncovered {
  name: string;
  /** The private file in which it can be kept off. */
  keepOffIn: Source;
  /** Says what would take the entry's place, and what that would free. */
  warning: string;
}

const findByName = ({ servers }: Config, name: string): Definition | undefined =>
  servers.find((each) => isSameServerName(each.name, name));

/** Our own data folder stands for any folder that has no config of its own. */
function listOtherFolders({ places }: ConfigContext, { name }: Server): string[] {
  return [places.dataDir, ...listProjectsNaming(places, [name])].filter(
    (folder) => folder !== places.cwd,
  );
}

function compareInFolder(
  context: ConfigContext,
  server: Server,
  cwd: string,
  without: Drafts["texts"],
): Uncovered | undefined {
  const places = { ...context.places, cwd };
  const load = (texts: Drafts["texts"]): Config =>
    cwd === context.places.cwd
      ? context.loadDraft({ texts }, false)
      : new ConfigLoader(places).load({}, [], { texts });

  const old = findByName(load(new Map()), server.name);
  const next = findByName(load(without), server.name);
  if (!old?.config || !next?.config || !next.trusted || !isTurnedOn(next)) return undefined;

  const [freed] = comparePolicies(
    old.config.policy,
    next.config.policy,
    toServerTools(server),
    next.name,
  ).looser;
  if (!freed) return undefined;

  const isLocal = [server.origin.source, next.origin.source].some(isForOneProject);
  const targets = editTargets(places);
  const isSameEntry = old.origin.source.path === next.origin.source.path;
  const outcome = isSameEntry ? "loses the rules that your own entry gave it" : "takes its place";

  return {
    name: next.name,
    keepOffIn: isLocal ? targets.private : targets.restrictions,
    warning: `The ${next.name} in ${formatOrigin(next.origin)} ${outcome}. Running that one would ${describeLoosening(server.name, freed)}.`,
  };
}

/** The servers that would run in this one's place with fewer rules. `exceptHere` is for an entry that stays in use here. */
export function listUncovered(
  context: ConfigContext,
  server: Server,
  exceptHere: boolean = false,
): Uncovered[] {
  const { source } = server.origin;
  if (!source.isFile) return [];

  const here = exceptHere || server.shadows.length === 0 ? [] : [context.places.cwd];
  const folders = [...here, ...(isForOneProject(source) ? [] : listOtherFolders(context, server))];
  if (folders.length === 0) return [];

  const text = removeEntry(server.name)(readText(source.path) ?? "", source.path);
  const without = new Map([[realPath(source.path), text]]);
  const all = folders.flatMap((folder) => compareInFolder(context, server, folder, without) ?? []);

  return [...new Map(all.map((each) => [each.keepOffIn.path, each])).values()];
}

export function keepUncoveredOff(
  context: ConfigContext,
  uncovered: Uncovered[],
): { files: FileEdit[]; notes: string[] } {
  return {
    files: uncovered.map(({ name, keepOffIn }) =>
      restrictPrivately(context, keepOffIn, name, { enabled: false }),
    ),
    notes: uncovered.map(
      ({ name, warning }) =>
        `${warning} So it is kept off. Where you want it, run \`mcp-manager enable ${quoteShellWord(name)}\`.`,
    ),
  };
}
