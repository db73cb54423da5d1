// Which release of its code a server runs, and what is known of newer ones.

import { fingerprint, type Patch, stringOr } from "../shared/json.ts";
import {
  findLaunchedPackage,
  isPackageLauncher,
  type LaunchedPackage,
} from "../shared/launched-package.ts";
import { getProgramName, listOperands } from "../shared/launchers.ts";
import { describeProblem, type Problem } from "../shared/problem.ts";
import { shorten, toPrintable } from "../shared/text.ts";
import { needsReview } from "./describe.ts";
import type { PastedServer } from "./incoming.ts";
import { isRegistryName } from "./registry-listing.ts";
import type { Definition, Target } from "./server.ts";

export interface Release {
  launched?: LaunchedPackage | undefined;
  /** The registry's entry that it was installed from. */
  listed?: { registry: string; name: string; version: string } | undefined;
  /** Undefined when it is unpinned. */
  version: string | undefined;
}

/** The edits that change a server's version. */
export interface VersionOffer {
  from: string;
  to: string;
  patches: Patch[];
  /** The new version's further arguments, variables and headers, and the package's place in the user's `args`. */
  additions?: { pasted: PastedServer; at: number } | undefined;
}

export type VersionLookup =
  | { kind: "asking" }
  | { kind: "unknown"; problem: Problem }
  | {
      kind: "known";
      /** For an unpinned server, what would start now. */
      current: string;
      newest: string;
      warning?: string | undefined;
      pin?: VersionOffer | undefined;
      update?: VersionOffer | undefined;
      /** Why the user can't update to a newer version. */
      problem?: Problem | undefined;
    };

/** The value of an entry's `gallery`, which is VS Code's name for where it came from. */
export const buildGalleryUrl = (registry: string, name: string): string =>
  `${registry}/v0.1/servers/${name.replace("/", "%2F")}`;

const GALLERY_URL = /^(.+)\/v0\.1\/servers\/([^/]+)$/;

function readRegistryOrigin({ gallery, version }: Definition["raw"]): Release["listed"] {
  const [, registry, encodedName = ""] = GALLERY_URL.exec(stringOr(gallery) ?? "") ?? [];
  const name = encodedName.replace(/%2F/i, "/");

  if (!registry || !isRegistryName(name) || typeof version !== "string") return undefined;

  return { registry, name, version };
}

/** Splits `notes@1.0`, `notes==1.0` or `notes:latest` into a name and a version, tag or digest. */
export function splitVersion(word: string): [name: string, version: string | undefined] {
  const [, name = word, version] = /^(.+?)(?:[@:]|==)([^/]*)$/.exec(word) ?? [];

  return [name, version];
}

/** The version in the arguments, which the user may have edited since the install. */
function readRunningVersion(target: Target, installed: string): string | undefined {
  if (target.kind !== "stdio" || target.args.some((word) => splitVersion(word)[1] === installed))
    return toPrintable(installed);

  const [, version] = splitVersion(listOperands(target.command, target.args)[0] ?? "");
  if (!version || version === "latest") return undefined;

  return shorten(toPrintable(version), 24);
}

/** Undefined for a server that is neither a package nor from a registry. */
export function readRelease({
  config,
  raw,
}: Pick<Definition, "config" | "raw">): Release | undefined {
  if (!config) return undefined;

  const { target } = config;
  const launched =
    target.kind === "stdio" ? findLaunchedPackage(target.command, target.args) : undefined;
  const listed = readRegistryOrigin(raw);

  if (!launched) return listed && { listed, version: readRunningVersion(target, listed.version) };

  // What an unpinned npx package runs depends on the user's npm settings, and not on the registry's entry.
  if (!launched.version && launched.launcher === "npx") return { launched, version: undefined };

  return { launched, listed, version: launched.version };
}

/** A version lookup is valid for as long as this key stays the same. */
export const computeReleaseKey = ({ name, origin, config, raw }: Definition): string =>
  fingerprint([name, origin.source.path, config?.target, raw.gallery, raw.version]);

export function describeVersion(
  { version, launched }: Release,
  lookup: VersionLookup | undefined,
): string {
  if (version) return version;

  const wanted = launched?.versionRange;
  const range = wanted && wanted !== "latest" ? ` (${wanted})` : "";
  const current = lookup?.kind === "known" ? `, now ${lookup.current}` : "";

  return `unpinned${range}${current}`;
}

export function describeNewest(lookup: VersionLookup): string {
  if (lookup.kind === "asking") return "asking…";
  if (lookup.kind === "unknown") return "newest unknown";

  return lookup.current === lookup.newest ? "the newest" : `${lookup.newest} is out`;
}

/** Why the server's versions can't be looked up. Undefined if they can. */
export function explainMissingVersions(server: Definition): string | undefined {
  if (needsReview(server)) return "It has not been accepted to run";
  if (!server.config) return "Its entry is invalid";
  if (readRelease(server)) return undefined;

  const { target } = server.config;
  return target.kind === "stdio" && isPackageLauncher(target.command, target.args)
    ? `Its ${getProgramName(target.command)} command doesn't name exactly one published package`
    : "It is not run by npx, uvx, bunx or pnpm dlx, and is not from the registry";
}

export function listLookupWarnings(lookup: VersionLookup): string[] {
  if (lookup.kind === "asking") return [];

  const remarks: string[] = [];
  if (lookup.kind === "known" && lookup.warning) remarks.push(lookup.warning);
  if (lookup.problem) remarks.push(describeProblem(lookup.problem));

  return remarks;
}
