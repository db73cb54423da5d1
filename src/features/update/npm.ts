// Asks the user's own npm about a package, with the settings that the server's npx would have.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import parse from "semver/functions/parse.js";
import satisfies from "semver/functions/satisfies.js";
import maxSatisfying from "semver/ranges/max-satisfying.js";
import { inheritedBy } from "../../config/inherited.ts";
import { isChosenFolder } from "../../config/launch-guard/fixed-paths.ts";
import {
  listFoldersUpward,
  listStrangerFolders,
} from "../../config/launch-guard/stranger-folders.ts";
import { PATH_ONLY, resolveTarget, type Scope } from "../../config/resolve.ts";
import type { StdioTarget } from "../../config/server.ts";
import { variablesIn } from "../../config/values.ts";
import { findOnPath } from "../../runtime/connection/find-shell.ts";
import { ProcessGroup } from "../../runtime/connection/process-group.ts";
import { Secrets } from "../../runtime/connection/secrets.ts";
import { withVariables } from "../../runtime/connection/spawn.ts";
import { realPath } from "../../shared/files/read.ts";
import { type JsonObject, objectOr, own, parseJson, stringOr } from "../../shared/json.ts";
import { programOf } from "../../shared/launchers.ts";
import { isExact, type NpxPackage } from "../../shared/npx.ts";
import { errorCode, Failure } from "../../shared/problem.ts";
import { firstLine, printable, shorten } from "../../shared/text.ts";

const TIMEOUT_MS = 60_000;
const AFFECTS_NPM = /^(?:npm_\w+|node_\w+|\w+_proxy|path|home)$/i;

export interface NpmVersions {
  /** What npx would start now. */
  current: string;
  newest: string;
  /** Its publisher's words, if the newest is deprecated. */
  deprecated: string | undefined;
}

/** The server's own program, folder and npm settings, with `npm view` in place of its package. */
function viewCommand(target: StdioTarget, { name, flags }: NpxPackage, scope: Scope): StdioTarget {
  const isNpx = programOf(target.command) === "npx";
  const isNeeded = (variable: string): boolean =>
    AFFECTS_NPM.test(variable) || variablesIn(flags).includes(variable);
  return {
    ...target,
    command: isNpx ? target.command.replace(/npx(?=(?:\.\w+)?$)/, "npm") : "npm",
    args: [
      "view",
      name,
      "versions",
      "dist-tags",
      "deprecated",
      "--json",
      "--fetch-retries=0",
      ...flags,
    ],
    env: {
      ...PATH_ONLY,
      ...Object.fromEntries(Object.entries(target.env).filter(([key]) => isNeeded(key))),
    },
    // A project's .npmrc can send a token anywhere.
    cwd: target.cwd ?? (scope.projectTrusted ? "." : scope.places.home),
  };
}

async function answerOf(
  view: StdioTarget,
  { places }: Scope,
  stop: AbortSignal,
): Promise<JsonObject> {
  const env = withVariables(inheritedBy(view, places.env), view.env);
  const group = new ProcessGroup(view.command, view.args, { cwd: view.cwd, env });
  const signal = AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT_MS)]);
  group.child.stderr.resume();
  try {
    const [output] = await Promise.all([
      text(group.child.stdout),
      once(group.child, "close", { signal }),
    ]);
    return objectOr([parseJson(output)].flat().at(-1));
  } catch (error) {
    stop.throwIfAborted();
    if (errorCode(error) === "ENOENT") throw new Failure("npm isn't on PATH", "Install Node.js.");
    if (!signal.aborted) throw error;
    throw new Failure(`npm did not answer in ${TIMEOUT_MS / 1000} s`, "Try again later.");
  } finally {
    await group.stop();
  }
}

/** npx prefers an installed copy, and the same name on npm may be someone else's. */
function findInstalledCopy(
  name: string,
  { cwd }: StdioTarget,
  view: StdioTarget,
  scope: Scope,
): string | undefined {
  const start = realPath((cwd && view.cwd) || scope.places.cwd);
  // The launch guard keeps npx away from a stranger's copy.
  const strangers = isChosenFolder(cwd, scope.places) ? [] : listStrangerFolders(start, scope);

  const localCopy = listFoldersUpward(start)
    .filter((folder) => !strangers.includes(folder))
    .flatMap((folder) => [name, `.bin/${name}`].map((path) => join(folder, "node_modules", path)))
    .find(existsSync);

  return localCopy ?? findOnPath(name, withVariables(scope.places.env, view.env));
}

export async function askNpm(
  target: StdioTarget,
  npm: NpxPackage,
  scope: Scope,
  signal: AbortSignal,
): Promise<NpmVersions> {
  const { name, wanted } = npm;
  const secrets = new Secrets(target, scope);
  const view = await secrets.resolve(
    (resolver) => resolveTarget(viewCommand(target, npm, scope), scope, resolver) as StdioTarget,
    signal,
  );
  const copy = wanted ? undefined : findInstalledCopy(name, target, view, scope);
  if (copy) throw new Failure(`npx runs the copy at ${copy}`, "Update that where it is installed.");
  const safe = (words: unknown): string | undefined =>
    shorten(secrets.shown.all(printable(firstLine(stringOr(words)))), 300) || undefined;

  const answer = await answerOf(view, scope, signal);
  const { code, summary } = objectOr(answer.error);
  if (code === "E404")
    throw new Failure(`npm has no ${name}`, "Check the name. A private package needs `npm login`.");
  const tags = objectOr(answer["dist-tags"]);
  const latest = stringOr(tags.latest);
  if (!latest || !isExact(latest))
    throw new Failure(`npm could not look ${name} up`, `Try \`npm view ${name}\`.`, {
      cause: safe(summary),
    });
  const versions = [answer.versions].flat().map(String);
  const current = isExact(wanted)
    ? wanted.replace(/^[v=]/, "")
    : (stringOr(own(tags, wanted || "latest")) ??
      (satisfies(latest, wanted) ? latest : maxSatisfying(versions, wanted)));
  if (!current || !isExact(current))
    throw new Failure(`npm has no ${name}@${wanted}`, 'Correct the version in "args".');
  return {
    current,
    newest: isLater(latest, current) ? latest : current,
    deprecated: safe(answer.deprecated),
  };
}

/** A registry's versions need not be semver. Then any other one is taken for a later one. */
export function isLater(version: string, than: string): boolean {
  const [next, current] = [parse(version, true), parse(than, true)];
  return next && current ? next.compare(current) > 0 : version !== than;
}
