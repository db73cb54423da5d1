// Finds out which version a server runs, and which is the newest.

import { flattenAddress } from "../../config/entry.ts";
import { inheritedBy } from "../../config/inherited.ts";
import { cautionsOf } from "../../config/registry-listing.ts";
import type { Lookup, Offer, Release } from "../../config/release.ts";
import { resolveProgram, type Scope } from "../../config/resolve.ts";
import type { ActiveServer, StdioTarget, Target } from "../../config/server.ts";
import { writtenAs } from "../../shared/fields.ts";
import { arrayOr, type JsonObject, mapValues, own } from "../../shared/json.ts";
import { isContainerTool } from "../../shared/launchers.ts";
import type { NpxPackage } from "../../shared/npx.ts";
import { Failure, problemOf } from "../../shared/problem.ts";
import type { Registry } from "../add/registry/registry.ts";
import { askNpm, isLater } from "./npm.ts";
import { offerFor } from "./offer.ts";

type Known = Extract<Lookup, { kind: "known" }>;

/** The fields that an update reads, however the user has spelled their names. */
export function launchFields(raw: JsonObject): JsonObject {
  const flat = flattenAddress(raw);
  const fields = { type: 0, command: 0, args: 0, env: 0, url: 0, headers: 0, version: 0 };
  return mapValues(fields, (_, field) => flat[writtenAs(field, flat)]);
}

async function onNpm(
  { raw, config }: ActiveServer,
  { npm, version }: Release & { npm: NpxPackage },
  scope: Scope,
  signal: AbortSignal,
): Promise<Known> {
  const { current, newest, deprecated } = await askNpm(
    config.target as StdioTarget,
    npm,
    scope,
    signal,
  );
  const args = arrayOr(launchFields(raw).args);
  const offer = (to: string): Offer => ({
    from: current,
    to,
    patches: [{ path: ["args"], value: args.with(npm.at, `${npm.prefix}${npm.name}@${to}`) }],
  });
  return {
    kind: "known",
    current,
    newest,
    warning: deprecated && `It is deprecated on npm: ${deprecated}`,
    pin: version ? undefined : offer(current),
    update: newest === current ? undefined : offer(newest),
  };
}

/** A container gets none of our environment, but may be given a file of variables that we don't read. */
function supplier(target: Target, scope: Scope): (variable: string) => boolean {
  if (target.kind !== "stdio") return () => false;
  if (isContainerTool(target.command))
    return () => target.args.some((word) => word.startsWith("--env-file"));
  const { env } = resolveProgram({ ...target, args: [], env: {} }, scope, { run: () => "" });
  const inherited = inheritedBy(target, scope.places.env);
  return (variable) => Object.hasOwn(env, variable) || Boolean(own(inherited, variable));
}

async function inRegistry(
  { raw, config }: ActiveServer,
  { listed, version }: Release & { listed: NonNullable<Release["listed"]> },
  registry: Registry,
  scope: Scope,
  signal: AbortSignal,
): Promise<Known> {
  const { listing: latest, problem } = await registry.latest(listed.name, signal);
  const current = version ?? latest.version;
  const known: Known = {
    kind: "known",
    current,
    newest: current,
    warning: cautionsOf(latest).join(". ") || undefined,
    problem,
  };
  if (latest.status === "deleted" && latest.version !== listed.version)
    known.warning = `The registry has deleted the later ${latest.version}${latest.statusMessage ? `: ${latest.statusMessage}` : ""}`;
  if (latest.status === "deleted" || (version && latest.version === listed.version)) return known;
  const newest = isLater(latest.version, listed.version) ? latest.version : current;
  if (problem) return { ...known, newest };
  try {
    const installed = await registry.version(listed.name, listed.version, signal);
    if (installed?.status === "deleted")
      known.warning = "The registry has deleted the version that you run";
    const offer = offerFor(launchFields(raw), installed, latest, supplier(config.target, scope), {
      name: scope.server,
      isLocal: scope.source.project !== undefined,
    });
    const { from, to, patches } = offer;
    if (!version) return { ...known, current: to, newest: to, pin: { from: to, to, patches } };
    // The user may have gone ahead of the registry, or it may have gone back.
    return isLater(to, from) ? { ...known, newest: to, update: offer } : known;
  } catch (error) {
    signal.throwIfAborted();
    return { ...known, newest, problem: problemOf(error) };
  }
}

/** A project's file may name any address, so only the user's own registry is ever asked. */
export async function lookUp(
  server: ActiveServer,
  release: Release,
  registry: () => Registry,
  scope: Scope,
  signal: AbortSignal,
): Promise<Known> {
  const { listed, npm } = release;
  if (listed && listed.registry === registry().address)
    return inRegistry(server, { ...release, listed }, registry(), scope, signal);
  if (npm) return onNpm(server, { ...release, npm }, scope, signal);
  throw new Failure(
    "It came from another registry than the one in use",
    'To ask that one, name it in "settings.registry".',
  );
}
