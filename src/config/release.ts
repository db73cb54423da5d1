// Which release of its code a server runs, and what is known of newer ones.

import { fingerprint, type Patch, stringOr } from "../shared/json.ts";
import { operandsOf, programOf } from "../shared/launchers.ts";
import { isExact, type NpxPackage, npxPackage } from "../shared/npx.ts";
import { describeProblem, type Problem } from "../shared/problem.ts";
import { printable, shorten } from "../shared/text.ts";
import { needsReview } from "./describe.ts";
import type { Pasted } from "./incoming.ts";
import { isRegistryName } from "./registry-listing.ts";
import type { Definition, Target } from "./server.ts";

export interface Release {
  npm?: NpxPackage | undefined;
  /** The registry's entry that it was installed from. */
  listed?: { registry: string; name: string; version: string } | undefined;
  /** Undefined when it is unpinned. */
  version: string | undefined;
}

/** A change of version, as plain data. */
export interface Offer {
  from: string;
  to: string;
  patches: Patch[];
  /** The new version's further arguments, variables and headers, and the package's place in the user's `args`. */
  additions?: { pasted: Pasted; at: number } | undefined;
}

export type Lookup =
  | { kind: "asking" }
  | { kind: "unknown"; problem: Problem }
  | {
      kind: "known";
      /** For an unpinned server, what would start now. */
      current: string;
      newest: string;
      warning?: string | undefined;
      pin?: Offer | undefined;
      update?: Offer | undefined;
      /** Why a newer version is not on offer. */
      problem?: Problem | undefined;
    };

/** The value of an entry's `gallery`, which is VS Code's name for where it came from. */
export const galleryOf = (registry: string, name: string): string =>
  `${registry}/v0.1/servers/${name.replace("/", "%2F")}`;

function listedIn({ gallery, version }: Definition["raw"]): Release["listed"] {
  const [, registry, encoded = ""] =
    /^(.+)\/v0\.1\/servers\/([^/]+)$/.exec(stringOr(gallery) ?? "") ?? [];
  const name = encoded.replace(/%2F/i, "/");
  if (!registry || !isRegistryName(name) || typeof version !== "string") return undefined;
  return { registry, name, version };
}

/** A package and its version, tag or digest, as a runner's argument has them. */
export function splitVersion(word: string): [name: string, version: string | undefined] {
  const [, name = word, version] = /^(.+?)(?:[@:]|==)([^/]*)$/.exec(word) ?? [];
  return [name, version];
}

/** The user may have changed it by hand since it was installed. */
function versionRun(target: Target, installed: string): string | undefined {
  if (target.kind !== "stdio" || target.args.some((word) => splitVersion(word)[1] === installed))
    return printable(installed);
  const [, version] = splitVersion(operandsOf(target.command, target.args)[0] ?? "");
  return version && version !== "latest" ? shorten(printable(version), 24) : undefined;
}

/** Undefined for a server that is neither from npm nor from a registry. */
export function releaseOf({
  config,
  raw,
}: Pick<Definition, "config" | "raw">): Release | undefined {
  if (!config) return undefined;
  const { target } = config;
  const npm = target.kind === "stdio" ? npxPackage(target.command, target.args) : undefined;
  const listed = listedIn(raw);
  if (!npm) return listed && { listed, version: versionRun(target, listed.version) };
  if (!isExact(npm.wanted)) return { npm, version: undefined };
  return { npm, listed, version: npm.wanted.replace(/^[v=]/, "") };
}

/** A lookup holds for as long as this stays the same. */
export const releaseKey = ({ name, origin, config, raw }: Definition): string =>
  fingerprint([name, origin.source.path, config?.target, raw.gallery, raw.version]);

export function describeVersion({ version, npm }: Release, lookup: Lookup | undefined): string {
  if (version) return version;
  const now = lookup?.kind === "known" ? `, now ${lookup.current}` : "";
  return `unpinned${npm?.wanted && npm.wanted !== "latest" ? ` (${npm.wanted})` : ""}${now}`;
}

export function describeNewest(lookup: Lookup): string {
  if (lookup.kind === "asking") return "asking…";
  if (lookup.kind === "unknown") return "newest unknown";
  return lookup.current === lookup.newest ? "the newest" : `${lookup.newest} is out`;
}

/** Why nothing can be looked up for it. */
export function whyNoVersions(server: Definition): string | undefined {
  if (needsReview(server)) return "It has not been accepted to run";
  if (!server.config) return "It is invalid";
  if (releaseOf(server)) return undefined;
  const { target } = server.config;
  return target.kind === "stdio" && programOf(target.command) === "npx"
    ? "Its npx line names no one plain package of npm's"
    : "It is neither an npx package nor from the registry";
}

export function remarksOn(lookup: Lookup): string[] {
  if (lookup.kind === "asking") return [];
  const warning = lookup.kind === "known" && lookup.warning;
  return [
    ...(warning ? [warning] : []),
    ...(lookup.problem ? [describeProblem(lookup.problem)] : []),
  ];
}
