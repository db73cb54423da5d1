// How a server that came from a registry would change, to run that entry's newest version.

import { shellWord } from "../../config/describe.ts";
import type { Pasted } from "../../config/incoming.ts";
import type { Listing } from "../../config/registry-listing.ts";
import { type Offer, splitVersion } from "../../config/release.ts";
import { arrayOr, type JsonObject, type Patch } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { packageWordOf, serverFor, waysToRun } from "../add/paste/server-json.ts";
import { additionsFor, type Launch, type OwnLaunch } from "./additions.ts";

/** Without its version, tag or digest. */
const packageIn = (word: unknown): string => splitVersion(String(word))[0];

function launchesOf(file: JsonObject): (Pasted & Launch)[] {
  return waysToRun(file).flatMap((way) => {
    if (way.problem) return [];
    const server = serverFor(file, way);
    return { ...server, at: arrayOr(server.entry.args).indexOf(packageWordOf(file, way)) };
  });
}

const wordOf = ({ entry, at }: Launch): string => String(arrayOr(entry.args)[at]);
const originOf = ({ url }: JsonObject): string | undefined => URL.parse(String(url))?.origin;

/** The user's own Docker may be Podman, or have a full path. The same name on npm and PyPI is two packages. */
const runsAlike = (a: JsonObject, b: JsonObject): boolean =>
  String(a.command).includes(String(b.command)) || b.command === "docker";

interface Match {
  mine: Launch;
  old: Launch;
  next: Pasted & Launch;
  patches: Patch[];
}

function matchPackage(
  entry: JsonObject,
  olds: Launch[],
  nexts: Match["next"][],
): Match | undefined {
  const args = arrayOr(entry.args);
  for (const next of nexts.filter(({ at }) => at >= 0)) {
    const name = packageIn(wordOf(next));
    const at = args.findIndex((word) => packageIn(word) === name);
    if (at < 0 || !runsAlike(entry, next.entry)) continue;
    const old = olds.find((each) => each.at >= 0 && packageIn(wordOf(each)) === name) ?? next;
    const patches = [{ path: ["args"], value: args.with(at, wordOf(next)) }];
    return { mine: { entry, at }, old, next, patches };
  }
  return undefined;
}

/** The address may move within its origin, and only if the user has it as it was listed. */
function matchRemote(entry: JsonObject, olds: Launch[], nexts: Match["next"][]): Match | undefined {
  const isAlike = (other: Launch): boolean =>
    other.at < 0 && (other.entry.type === "sse") === (entry.type === "sse");
  const at = (url: unknown) => (other: Launch) => other.entry.url === url;
  const [was, is] = [olds.filter(isAlike), nexts.filter(isAlike)];
  const old = was.find(at(entry.url)) ?? was.find((each) => String(each.entry.url).includes("${"));
  const same = is.find(at(entry.url)) ?? is.find(at(old?.entry.url));
  const mine = { entry, at: -1 };
  if (same) return { mine, old: old ?? same, next: same, patches: [] };
  const [moved, another] = is.filter((each) => originOf(each.entry) === originOf(entry));
  if (!old || old.entry.url !== entry.url || !moved || another) return undefined;
  if (String(moved.entry.url).includes("${")) return undefined;
  return { mine, old, next: moved, patches: [{ path: ["url"], value: moved.entry.url }] };
}

/** Throws when the entry now lists other code, which must not inherit the user's keys. */
export function offerFor(
  entry: JsonObject,
  installed: Listing | undefined,
  latest: Listing,
  supplies: OwnLaunch["supplies"],
  { name, isLocal }: { name: string; isLocal: boolean },
): Offer {
  // Without its status, since a deleted version still says what the user's entry was made from.
  const olds = installed ? launchesOf({ server: installed.file.server }) : [];
  const match = (entry.url ? matchRemote : matchPackage)(entry, olds, launchesOf(latest.file));
  const pasted = match && additionsFor(match.old, match.next, { ...match.mine, supplies });
  if (!match || !pasted)
    throw new Failure(
      `${latest.name} ${latest.version} does not list the package or address that this server uses${match ? ", or runs it in another way" : ""}`,
      `To see what it runs, and change to that, run \`mcp-manager install ${latest.name} --name ${shellWord(name)}${isLocal ? " -l" : ""} --replace\`.`,
    );
  const { mine, next, patches } = match;
  // A package has a version of its own.
  const [from = String(entry.version), to = latest.version] = [mine, next].map((launch) =>
    launch.at < 0 ? undefined : splitVersion(wordOf(launch))[1],
  );
  return {
    from,
    to,
    patches: [...patches, { path: ["version"], value: latest.version }],
    additions: { pasted, at: mine.at },
  };
}
