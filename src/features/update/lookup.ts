// Finds out which version a server runs, and which is the newest.

import { flattenAddress } from "../../config/entry.ts";
import { filterInheritedEnv } from "../../config/inherited-env.ts";
import { type Listing, listInstallCautions } from "../../config/registry-listing.ts";
import type { Release, VersionLookup, VersionOffer } from "../../config/release.ts";
import { type ResolveContext, resolveProgram } from "../../config/resolve.ts";
import type { ActiveServer, StdioTarget, Target } from "../../config/server.ts";
import { findWrittenKey } from "../../shared/fields.ts";
import { arrayOr, getOwn, type JsonObject } from "../../shared/json.ts";
import type { LaunchedPackage } from "../../shared/launched-package.ts";
import { isContainerTool } from "../../shared/launchers.ts";
import { Failure, toProblem } from "../../shared/problem.ts";
import type { Registry } from "../add/registry/registry.ts";
import { isLater } from "./compare-versions.ts";
import { createOffer } from "./offer.ts";
import { lookUpPackageVersions } from "./packages/versions.ts";

export type KnownVersions = Extract<VersionLookup, { kind: "known" }>;

type RegistryRelease = Release & { listed: NonNullable<Release["listed"]> };

const LAUNCH_FIELDS = ["type", "command", "args", "env", "url", "headers", "version"];

/** The fields that an update reads, however the user has spelled their names. */
export function readLaunchFields(raw: JsonObject): JsonObject {
  const flat = flattenAddress(raw);

  return Object.fromEntries(
    LAUNCH_FIELDS.map((field) => [field, flat[findWrittenKey(field, flat)]]),
  );
}

async function lookUpPackage(
  { raw, config }: ActiveServer,
  launched: LaunchedPackage,
  scope: ResolveContext,
  signal: AbortSignal,
): Promise<KnownVersions> {
  const target = config.target as StdioTarget;
  const { current, newest, warning } = await lookUpPackageVersions(target, launched, scope, signal);
  const { at, prefix, name, beforeVersion, version } = launched;

  const args = arrayOr(readLaunchFields(raw).args);
  const offerVersion = (to: string): VersionOffer => ({
    from: current,
    to,
    patches: [{ path: ["args"], value: args.with(at, prefix + name + beforeVersion + to) }],
  });

  return {
    kind: "known",
    current,
    newest,
    warning,
    pin: version ? undefined : offerVersion(current),
    update: newest === current ? undefined : offerVersion(newest),
  };
}

/** Gives a test for whether a variable reaches the server without being in its `env`. */
function createSuppliedTest(target: Target, scope: ResolveContext): (variable: string) => boolean {
  if (target.kind !== "stdio") return () => false;

  // A container gets none of our environment. We don't read its --env-file, so that may hold any variable.
  if (isContainerTool(target.command))
    return () => target.args.some((word) => word.startsWith("--env-file"));

  const { env } = resolveProgram({ ...target, args: [], env: {} }, scope, {
    readCommandOutput: () => "",
  });
  const inherited = filterInheritedEnv(target, scope.places.env);

  return (variable) => Object.hasOwn(env, variable) || Boolean(getOwn(inherited, variable));
}

function describeWarning(latest: Listing, installedVersion: string): string | undefined {
  if (latest.status !== "deleted" || latest.version === installedVersion)
    return listInstallCautions(latest).join(". ") || undefined;

  const warning = `The registry has deleted the later ${latest.version}`;

  return latest.statusMessage ? `${warning}: ${latest.statusMessage}` : warning;
}

async function lookUpInRegistry(
  { raw, config }: ActiveServer,
  { listed, version }: RegistryRelease,
  registry: Registry,
  scope: ResolveContext,
  signal: AbortSignal,
): Promise<KnownVersions> {
  const { listing: latest, problem } = await registry.fetchLatest(listed.name, signal);
  const current = version ?? latest.version;
  const warning = describeWarning(latest, listed.version);
  const known: KnownVersions = { kind: "known", current, newest: current, warning, problem };

  const isPinnedAtLatest = Boolean(version) && latest.version === listed.version;
  if (latest.status === "deleted" || isPinnedAtLatest) return known;

  const newest = isLater(latest.version, listed.version) ? latest.version : current;
  if (problem) return { ...known, newest };

  try {
    const installed = await registry.fetchVersion(listed.name, listed.version, signal);
    if (installed?.status === "deleted")
      known.warning = "The registry has deleted the version that you run";

    const isSupplied = createSuppliedTest(config.target, scope);
    const place = { name: scope.server, isLocal: scope.source.project !== undefined };
    const offer = createOffer(readLaunchFields(raw), installed, latest, isSupplied, place);

    const { from, to, patches } = offer;
    if (!version) return { ...known, current: to, newest: to, pin: { from: to, to, patches } };

    // The user may have set a later version by hand, or the registry may have withdrawn one.
    return isLater(to, from) ? { ...known, newest: to, update: offer } : known;
  } catch (error) {
    signal.throwIfAborted();

    return { ...known, newest, problem: toProblem(error) };
  }
}

/** A project's file may name any registry, so only the one in the user's settings is ever asked. */
export async function lookUpVersions(
  server: ActiveServer,
  release: Release,
  getRegistry: () => Registry,
  scope: ResolveContext,
  signal: AbortSignal,
): Promise<KnownVersions> {
  const { listed, launched } = release;

  if (listed && listed.registry === getRegistry().address)
    return lookUpInRegistry(server, { ...release, listed }, getRegistry(), scope, signal);

  if (launched) return lookUpPackage(server, launched, scope, signal);

  throw new Failure(
    "It came from another registry than the one in use",
    'To ask that one, name it in "settings.registry".',
  );
}
