// Asks the user's own npm about a package, with the settings that the server's npx would have.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import parse from "semver/functions/parse.js";
import satisfies from "semver/functions/satisfies.js";
import maxSatisfying from "semver/ranges/max-satisfying.js";
import { filterInheritedEnv } from "../../config/inherited-env.ts";
import { isChosenFolder } from "../../config/launch-guard/fixed-paths.ts";
import {
  listFoldersUpward,
  listStrangerFolders,
} from "../../config/launch-guard/stranger-folders.ts";
import { type ResolveContext, resolveTarget, WINDOWS_PATH_ONLY_ENV } from "../../config/resolve.ts";
import type { StdioTarget } from "../../config/server.ts";
import { listVariableNames } from "../../config/values.ts";
import { findOnPath } from "../../runtime/connection/find-program.ts";
import { ProcessGroup } from "../../runtime/connection/process-group.ts";
import { Secrets } from "../../runtime/connection/secrets.ts";
import { withVariables } from "../../runtime/connection/spawn.ts";
import { realPath } from "../../shared/files/read.ts";
import { getOwn, type JsonObject, objectOr, parseJson, stringOr } from "../../shared/json.ts";
import { getProgramName } from "../../shared/launchers.ts";
import { isExactVersion, type NpxPackage } from "../../shared/npx.ts";
import { errorCode, Failure } from "../../shared/problem.ts";
import { firstLine, shorten, toPrintable } from "../../shared/text.ts";

const TIMEOUT_MS = 60_000;
const LONGEST_MESSAGE = 300;
const AFFECTS_NPM = /^(?:npm_\w+|node_\w+|\w+_proxy|path|home)$/i;

export interface NpmVersions {
  /** What npx would start now. */
  current: string;
  newest: string;
  /** The publisher's message, if the newest is deprecated. */
  deprecated: string | undefined;
}

/** The server's own program, folder and npm settings, with `npm view` in place of its package. */
function buildViewCommand(
  target: StdioTarget,
  { name, flags }: NpxPackage,
  scope: ResolveContext,
): StdioTarget {
  const isNpx = getProgramName(target.command) === "npx";
  const isNeeded = (variable: string): boolean =>
    AFFECTS_NPM.test(variable) || listVariableNames(flags).includes(variable);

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
      ...WINDOWS_PATH_ONLY_ENV,
      ...Object.fromEntries(Object.entries(target.env).filter(([key]) => isNeeded(key))),
    },
    // An untrusted project's .npmrc could send the user's npm token to any host.
    cwd: target.cwd ?? (scope.projectTrusted ? "." : scope.places.home),
  };
}

async function runViewCommand(
  view: StdioTarget,
  { places }: ResolveContext,
  stop: AbortSignal,
): Promise<JsonObject> {
  const env = withVariables(filterInheritedEnv(view, places.env), view.env);
  const group = new ProcessGroup(view.command, view.args, { cwd: view.cwd, env });
  const signal = AbortSignal.any([stop, AbortSignal.timeout(TIMEOUT_MS)]);

  group.child.stderr.resume();

  try {
    const [output] = await Promise.all([
      text(group.child.stdout),
      once(group.child, "close", { signal }),
    ]);

    // npm prints a list when several versions match.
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

/** npx runs an installed copy if there is one. The package of that name on npm may then be someone else's. */
function findInstalledCopy(
  name: string,
  { cwd }: StdioTarget,
  view: StdioTarget,
  scope: ResolveContext,
): string | undefined {
  const start = realPath((cwd && view.cwd) || scope.places.cwd);

  // The launch guard keeps npx from using a copy in an untrusted folder.
  const untrustedFolders = isChosenFolder(cwd, scope.places)
    ? []
    : listStrangerFolders(start, scope);

  const localCopy = listFoldersUpward(start)
    .filter((folder) => !untrustedFolders.includes(folder))
    .flatMap((folder) => [name, `.bin/${name}`].map((path) => join(folder, "node_modules", path)))
    .find(existsSync);

  return localCopy ?? findOnPath(name, withVariables(scope.places.env, view.env));
}

/** The version that npx would choose for `wanted`, which is a version, a tag, a range or empty. */
function resolveVersion(wanted: string, latest: string, answer: JsonObject): string | undefined {
  if (isExactVersion(wanted)) return wanted.replace(/^[v=]/, "");

  const tagged = stringOr(getOwn(objectOr(answer["dist-tags"]), wanted || "latest"));
  if (tagged !== undefined) return tagged;
  if (satisfies(latest, wanted)) return latest;

  return maxSatisfying([answer.versions].flat().map(String), wanted) ?? undefined;
}

/** Makes a message of npm's safe to show. */
function cleanMessage(message: unknown, secrets: Secrets): string | undefined {
  const line = toPrintable(firstLine(stringOr(message)));

  return shorten(secrets.forLogs.redactAllSecrets(line), LONGEST_MESSAGE) || undefined;
}

export async function askNpm(
  target: StdioTarget,
  npm: NpxPackage,
  scope: ResolveContext,
  signal: AbortSignal,
): Promise<NpmVersions> {
  const { name, versionRange: wanted } = npm;
  const secrets = new Secrets(target, scope);
  const view = await secrets.resolve(
    (resolver) =>
      resolveTarget(buildViewCommand(target, npm, scope), scope, resolver) as StdioTarget,
    signal,
  );

  const copy = wanted ? undefined : findInstalledCopy(name, target, view, scope);
  if (copy) throw new Failure(`npx runs the copy at ${copy}`, "Update that where it is installed.");

  const answer = await runViewCommand(view, scope, signal);
  const { code, summary } = objectOr(answer.error);
  if (code === "E404")
    throw new Failure(`npm has no ${name}`, "Check the name. A private package needs `npm login`.");

  const latest = stringOr(objectOr(answer["dist-tags"]).latest);
  if (!latest || !isExactVersion(latest))
    throw new Failure(`npm could not look ${name} up`, `Try \`npm view ${name}\`.`, {
      cause: cleanMessage(summary, secrets),
    });

  const current = resolveVersion(wanted, latest, answer);
  if (!current || !isExactVersion(current))
    throw new Failure(`npm has no ${name}@${wanted}`, 'Correct the version in "args".');

  return {
    current,
    newest: isLater(latest, current) ? latest : current,
    deprecated: cleanMessage(answer.deprecated, secrets),
  };
}

/** A registry's versions need not be semver. If one of the two isn't, any different version counts as later. */
export function isLater(version: string, than: string): boolean {
  const candidate = parse(version, true);
  const current = parse(than, true);

  return candidate && current ? candidate.compare(current) > 0 : version !== than;
}
