// Finds out which version a server runs, and which is the newest.

import { flattenAddress } from "../config/entry.ts";
import { writtenAs } from "../config/fields.ts";
import type { Scope } from "../config/resolve.ts";
import { arrayOr, type JsonObject, mapValues } from "../model/json.ts";
import { cautionsOf } from "../model/listing.ts";
import { type NpxPackage, npxPackage } from "../model/npx.ts";
import { Failure, problemOf } from "../model/problem.ts";
import type { Lookup, Offer, Release } from "../model/release.ts";
import type { ActiveServer, StdioTarget } from "../model/server.ts";
import { askNpm, isLater } from "./npm.ts";
import { offerFor } from "./offer.ts";
import type { Registry } from "./registry.ts";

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

async function inRegistry(
  { raw }: ActiveServer,
  { listed, npm, version = "" }: Release & { listed: NonNullable<Release["listed"]> },
  registry: Registry,
  signal: AbortSignal,
): Promise<Known> {
  const { listing: latest, problem } = await registry.latest(listed.name, signal);
  const isBehind = latest.version !== listed.version;
  const known: Known = {
    kind: "known",
    current: version,
    newest: isBehind ? latest.version : version,
    warning: cautionsOf(latest).join(". ") || undefined,
    problem,
  };
  if (latest.status === "deleted") return { ...known, newest: version };
  if (!isBehind || problem) return known;
  try {
    const installed = await registry.version(listed.name, listed.version, signal);
    if (installed?.status === "deleted")
      known.warning = "The registry has deleted the version that you run";
    const entry = launchFields(raw);
    const update = offerFor(entry, installed, latest);
    const next =
      npm && npxPackage(String(entry.command), arrayOr(update.patches[0]?.value).map(String));
    if (!next) return { ...known, update };
    // The package has a version of its own, and the user may have gone ahead of the registry.
    if (!isLater(next.wanted, version)) return { ...known, newest: version };
    return { ...known, newest: next.wanted, update: { ...update, from: version, to: next.wanted } };
  } catch (error) {
    signal.throwIfAborted();
    return { ...known, problem: problemOf(error) };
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
    return inRegistry(server, { ...release, listed }, registry(), signal);
  if (npm) return onNpm(server, { ...release, npm }, scope, signal);
  throw new Failure(
    "It came from another registry than the one in use",
    'To ask that one, name it in "settings.registry".',
  );
}
