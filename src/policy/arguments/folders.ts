// The folders that a rule names, in `under` and at the start of a `glob`.
import { resolve } from "node:path";
import { escapeGlob } from "../../shared/glob.ts";
import { mapValues } from "../../shared/json.ts";
import { isAbsolutePath, toForwardSlashes } from "./paths.ts";
import {
  type ArgumentRule,
  type ArgumentTests,
  listAlternatives,
  type RuleFolders,
} from "./types.ts";

const HOME = /^~(?=$|[/\\])/;
const WORKSPACE = /^\$\{workspaceFolder\}(?=$|[/\\])/;
const STARTS_WITH_DOTS = /^\.\.?(?:\/|$)/;

type PathTest = "under" | "glob";

/** Such as `$HOME/out` or `~ada/out`, which would be read as a folder of that very name. */
export const hasUnknownPrefix = (path: string): boolean =>
  /^[~$%]|\$\{/.test(path.replace(HOME, ".").replace(WORKSPACE, "."));

/** A glob such as `*.md` is about any text. Only one that starts with `./` names a folder. */
function isRelative(kind: PathTest, path: string): boolean {
  if (kind === "glob") return STARTS_WITH_DOTS.test(path);

  return !isAbsolutePath(path) && !HOME.test(path) && !WORKSPACE.test(path);
}

export interface ExpandedPath {
  /** Absolute, unless it is a glob that names no folder. */
  path: string;
  /** The project that it is in, if the rule says "this project" instead of naming a place. */
  project: string | undefined;
}

function joinToFolder(kind: PathTest, folder: string, rest: string): string {
  if (kind === "under") return resolve(folder, `./${rest}`);

  const [, dots = "", pattern = ""] = /^\/?((?:\.\.?(?:\/|$))*)(.*)$/s.exec(rest) ?? [];
  const start = escapeGlob(toForwardSlashes(resolve(folder, dots)));

  return pattern ? `${start}/${pattern}` : start;
}

/** `base` is the project whose file has the rule. */
export function expandPath(
  kind: PathTest,
  path: string,
  { home, cwd }: RuleFolders,
  base: string = cwd,
): ExpandedPath {
  if (HOME.test(path))
    return { path: joinToFolder(kind, home, path.replace(HOME, "")), project: undefined };
  if (WORKSPACE.test(path))
    return { path: joinToFolder(kind, cwd, path.replace(WORKSPACE, "")), project: cwd };
  if (isRelative(kind, path)) return { path: joinToFolder(kind, base, path), project: base };

  return { path, project: undefined };
}

/** For a test that restricts. In `app/src`, `${workspaceFolder}/secret` must still cover `app/secret`. */
export function expandInEveryWorkspace(
  kind: PathTest,
  path: string,
  folders: RuleFolders,
  base: string | undefined,
): ExpandedPath[] {
  const { cwd, otherWorkspaces = [] } = folders;
  const workspaces = WORKSPACE.test(path) ? [cwd, base ?? cwd, ...otherWorkspaces] : [cwd];

  return [...new Set(workspaces)].map((folder) =>
    expandPath(kind, path, { ...folders, cwd: folder }, base),
  );
}

/** The rule with each folder and glob changed. One value stays one value, and a list stays a list. */
export function mapRulePaths(
  rule: ArgumentRule,
  change: (kind: PathTest, path: string) => string,
): ArgumentRule {
  const changeTests = (tests: ArgumentTests): ArgumentTests =>
    mapValues(tests, (test) => {
      const changed = { ...test };

      for (const kind of ["under", "glob"] as const) {
        const value = test[kind];

        if (Array.isArray(value)) changed[kind] = value.map((path) => change(kind, path));
        else if (value !== undefined) changed[kind] = change(kind, value);
      }

      return changed;
    });

  return {
    ...rule,
    ...(rule.when && { when: changeTests(rule.when) }),
    ...(rule.unless && { unless: changeTests(rule.unless) }),
  };
}

/** The rule as it must be written outside the project `base`. */
export const makeFoldersAbsolute = (rule: ArgumentRule, base: string): ArgumentRule =>
  mapRulePaths(rule, (kind, path) =>
    isRelative(kind, path) ? joinToFolder(kind, base, path) : path,
  );

/** The rule as a project's file has it, so that it holds in every checkout, and after a rename. */
export const makeFoldersRelative = (rule: ArgumentRule, project: string): ArgumentRule =>
  mapRulePaths(rule, (kind, path) => {
    const start = joinToFolder(kind, project, "");
    if (!path.startsWith(start)) return path;

    const relative = `./${toForwardSlashes(path).slice(start.length + 1)}`;

    return joinToFolder(kind, project, relative) === path ? relative : path;
  });

export function findRelativeFolder({ when = {}, unless = {} }: ArgumentRule): string | undefined {
  return [...Object.values(when), ...Object.values(unless)]
    .flatMap(({ under, glob }) => [
      ...listAlternatives(under).filter((path) => isRelative("under", path)),
      ...listAlternatives(glob).filter((path) => isRelative("glob", path)),
    ])
    .at(0);
}
