// How a server that came from a registry would change, to run that entry's newest version.

import type { Listing } from "../../config/registry-listing.ts";
import { splitVersion, type VersionOffer } from "../../config/release.ts";
import { arrayOr, type JsonObject, type Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import {
  buildServerFromOption,
  getPackageArgument,
  listRunOptions,
} from "../add/paste/server-json.ts";
import {
  type ComparedLaunches,
  findAdditions,
  type Launch,
  type ListedLaunch,
} from "./additions.ts";

/** The listed way to run the server that the user has, and the patches that bring theirs to the new version. */
interface Match extends ComparedLaunches {
  patches: Patch[];
}

function listLaunches(serverJson: JsonObject): ListedLaunch[] {
  return listRunOptions(serverJson).flatMap((way) => {
    if (way.problem) return [];

    const server = buildServerFromOption(serverJson, way);
    const packageIndex = arrayOr(server.entry.args).indexOf(getPackageArgument(serverJson, way));

    return { ...server, packageIndex };
  });
}

const isPackage = ({ packageIndex }: Launch): boolean => packageIndex >= 0;

/** Such as "notes@1.2.0". */
const getPackageWord = ({ entry, packageIndex }: Launch): string =>
  String(arrayOr(entry.args)[packageIndex]);

const stripVersion = (word: unknown): string => splitVersion(String(word))[0];

const getPackageVersion = (launch: Launch): string | undefined =>
  isPackage(launch) ? splitVersion(getPackageWord(launch))[1] : undefined;

const getOrigin = ({ url }: JsonObject): string | undefined => URL.parse(String(url))?.origin;

const hasVariableInUrl = ({ entry }: Launch): boolean => String(entry.url).includes("${");

/**
 * The same name on npm and on PyPI is two packages, so the runner must match.
 * The user's runner may have a full path, and their Docker may be Podman.
 */
const hasSameRunner = (userEntry: JsonObject, listed: JsonObject): boolean =>
  String(userEntry.command).includes(String(listed.command)) || listed.command === "docker";

function matchPackage(
  entry: JsonObject,
  oldLaunches: Launch[],
  newLaunches: ListedLaunch[],
): Match | undefined {
  const args = arrayOr(entry.args);

  for (const next of newLaunches.filter(isPackage)) {
    const name = stripVersion(getPackageWord(next));
    const packageIndex = args.findIndex((word) => stripVersion(word) === name);
    if (packageIndex < 0 || !hasSameRunner(entry, next.entry)) continue;

    const old = oldLaunches
      .filter(isPackage)
      .find((launch) => stripVersion(getPackageWord(launch)) === name);
    const patches = [{ path: ["args"], value: args.with(packageIndex, getPackageWord(next)) }];

    return { user: { entry, packageIndex }, old: old ?? next, next, patches };
  }

  return undefined;
}

/** The address may move within its origin, and only if the user has it exactly as it was listed. */
function matchRemote(
  entry: JsonObject,
  oldLaunches: Launch[],
  newLaunches: ListedLaunch[],
): Match | undefined {
  const hasSameTransport = (launch: Launch): boolean =>
    !isPackage(launch) && (launch.entry.type === "sse") === (entry.type === "sse");
  const hasUrl = (url: unknown) => (launch: Launch) => launch.entry.url === url;

  const oldRemotes = oldLaunches.filter(hasSameTransport);
  const newRemotes = newLaunches.filter(hasSameTransport);
  const user = { entry, packageIndex: -1 };

  // The user's address differs from the listed one if they have filled a variable in.
  const old = oldRemotes.find(hasUrl(entry.url)) ?? oldRemotes.find(hasVariableInUrl);
  const unmoved = newRemotes.find(hasUrl(entry.url)) ?? newRemotes.find(hasUrl(old?.entry.url));
  if (unmoved) return { user, old: old ?? unmoved, next: unmoved, patches: [] };

  if (!old || old.entry.url !== entry.url) return undefined;

  const sameOrigin = newRemotes.filter((launch) => getOrigin(launch.entry) === getOrigin(entry));
  const [moved] = sameOrigin;
  if (!moved || sameOrigin.length > 1 || hasVariableInUrl(moved)) return undefined;

  return { user, old, next: moved, patches: [{ path: ["url"], value: moved.entry.url }] };
}

/** Throws when the registry now lists other code, which must not get the user's keys. */
export function createOffer(
  entry: JsonObject,
  installed: Listing | undefined,
  latest: Listing,
  isSupplied: (variable: string) => boolean,
  { name, isLocal }: { name: string; isLocal: boolean },
): VersionOffer {
  // Its status is left out, since a deleted version still shows what the user's entry was made from.
  const oldLaunches = installed ? listLaunches({ server: installed.file.server }) : [];
  const findMatch = entry.url ? matchRemote : matchPackage;
  const match = findMatch(entry, oldLaunches, listLaunches(latest.file));
  const additions = match && findAdditions(match, isSupplied);

  if (!match || !additions) {
    const orChanged = match ? ", or runs it in another way" : "";
    const flags = `--name ${quoteShellWord(name)}${isLocal ? " -l" : ""} --replace`;

    throw new Failure(
      `${latest.name} ${latest.version} does not list the package or address that this server uses${orChanged}`,
      `To see what it runs, and change to that, run \`mcp-manager install ${latest.name} ${flags}\`.`,
    );
  }

  // A package's version may differ from that of the registry's entry.
  return {
    from: getPackageVersion(match.user) ?? String(entry.version),
    to: getPackageVersion(match.next) ?? latest.version,
    patches: [...match.patches, { path: ["version"], value: latest.version }],
    additions: { pasted: additions, at: match.user.packageIndex },
  };
}
