// Looks versions up, pins them, and tries a new one before it is saved.
import type { ChangeSet } from "../../changes/change-set.ts";
import { stowPatches } from "../../changes/extract-secrets.ts";
import { preview } from "../../changes/preview.ts";
import { planEntryUpdate } from "../../changes/update-entry.ts";
import { describeSurroundings, describeTarget } from "../../config/describe.ts";
import { flattenAddress } from "../../config/entry.ts";
import {
  type Lookup,
  type Offer,
  releaseKey,
  releaseOf,
  whyNoVersions,
} from "../../config/release.ts";
import { type ActiveServer, isActive, type Server } from "../../config/server.ts";
import { patched } from "../../config/text/json-edit.ts";
import { inWordsOf } from "../../config/translate-entry.ts";
import { type ToolChanges, toolChanges } from "../../runtime/catalog/tool-changes.ts";
import type { Files, Trials } from "../../runtime/interfaces.ts";
import { isObject, objectOr, type Patch } from "../../shared/json.ts";
import { Failure, problemOf } from "../../shared/problem.ts";
import type { Blank } from "../add/paste/placeholders.ts";
import { registryOf } from "../add/registry/finder.ts";
import { withAdditions } from "./additions.ts";
import { launchFields, lookUp } from "./lookup.ts";

/** Each is an npm process. */
const AT_ONCE = 4;

/** An offer with its answers. It holds for the server whose `releaseKey` is `basis`. */
export interface Plan {
  server: string;
  basis: string;
  summary: string;
  patches: Patch[];
  secrets: string[];
  hasAnswers: boolean;
}

export class Updates {
  readonly #manager: Files & Trials;

  constructor(manager: Files & Trials) {
    this.#manager = manager;
  }

  #record(server: Server, lookup: Lookup | undefined): void {
    const { store } = this.#manager;
    const lookups = new Map(store.getState().lookups);
    if (lookup) lookups.set(releaseKey(server), lookup);
    else lookups.delete(releaseKey(server));
    store.setState({ lookups });
  }

  /** Asks npm or the registry about those that can be asked about. The answers go to the store. */
  async check(servers: Server[], stop?: AbortSignal): Promise<void> {
    const manager = this.#manager;
    const signal = stop ? AbortSignal.any([stop, manager.closing]) : manager.closing;
    const queue = servers.filter((server) => !whyNoVersions(server)) as ActiveServer[];
    for (const server of queue) this.#record(server, { kind: "asking" });
    const work = async (): Promise<void> => {
      for (let server = queue.shift(); server; server = queue.shift()) {
        const release = releaseOf(server);
        const scope = manager.fleet.scopeOf(server);
        const lookup =
          release &&
          !signal.aborted &&
          (await lookUp(server, release, () => registryOf(manager), scope, signal).catch(
            (error: unknown): Lookup => ({ kind: "unknown", problem: problemOf(error) }),
          ));
        this.#record(server, (!signal.aborted && lookup) || undefined);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }

  /** `answerTo` fills what the new version asks for. */
  plan(server: Server, offer: Offer, answerTo: (blank: Blank) => string = () => ""): Plan {
    const { name, raw, origin } = server;
    const { from, to, additions } = offer;
    let { patches } = offer;
    let secrets: string[] = [];
    let hasAnswers = false;
    if (additions) {
      const mine = { entry: patched(launchFields(raw), patches), at: additions.at };
      const filled = withAdditions(mine, additions.pasted, (blank) => {
        hasAnswers = true;
        return answerTo(blank);
      });
      const { args, ...added } = filled.entry;
      const { env, headers } = inWordsOf(origin.source, this.#manager.targets.user, added);
      const pairs = Object.entries({ env, headers }).flatMap(([field, values]) =>
        Object.entries(objectOr(values)).map(([key, value]) => ({ path: [field, key], value })),
      );
      const expands = added.expandArgs ? [{ path: ["expandArgs"], value: true }] : [];
      const withArgs = (patch: Patch): Patch =>
        patch.path[0] === "args" ? { ...patch, value: args } : patch;
      patches = [...patches.map(withArgs), ...pairs, ...expands];
      ({ secrets } = filled);
    }
    const isNested = ({ path: [field = ""] }: Patch): boolean =>
      isObject(raw.transport) && field in raw.transport && !(field in raw);
    return {
      server: name,
      basis: releaseKey(server),
      summary: from === to ? `Pinned ${name} at ${to}` : `Updated ${name} from ${from} to ${to}`,
      patches: patches.map((patch) =>
        isNested(patch) ? { ...patch, path: ["transport", ...patch.path] } : patch,
      ),
      secrets,
      hasAnswers,
    };
  }

  /** Throws unless the server is still the one that the plan was made for. */
  #subjectOf({ server: name, basis }: Plan): ActiveServer {
    this.#manager.reload();
    const server = this.#manager.server(name);
    if (releaseKey(server) === basis && !whyNoVersions(server)) return server as ActiveServer;
    throw new Failure(`${name} was changed meanwhile`, "Nothing was saved. Start again from that.");
  }

  #stowed(plan: Plan, { name, raw, origin }: Server): ReturnType<typeof stowPatches> {
    const { patches, secrets, hasAnswers } = plan;
    return hasAnswers
      ? stowPatches({ name, entry: raw, secrets }, patches, origin.source)
      : { patches, entry: patched(raw, patches), keys: {} };
  }

  /** What would run, masked. */
  describe(plan: Plan): string[] {
    const next = {
      raw: flattenAddress(this.#stowed(plan, this.#manager.server(plan.server)).entry),
    };
    return [describeTarget(next), ...describeSurroundings(next)];
  }

  /** Starts the new version once, and saves nothing. Rejects with why it doesn't connect. */
  async tryOut(plan: Plan, stop?: AbortSignal): Promise<ToolChanges> {
    const manager = this.#manager;
    const signal = stop ? AbortSignal.any([stop, manager.closing]) : manager.closing;
    const known = this.#subjectOf(plan);
    // The old version may be broken, which is a reason to update.
    if (!known.catalog && isActive(known))
      await manager.refresh(known.name, signal).catch(() => {});
    const server = this.#subjectOf(plan);
    const config = preview(manager, await this.toChangeSet(plan)).loadConfig();
    const next = config.servers.find(({ name }) => name === server.name);
    if (!next?.config)
      throw new Failure("The new version's entry is invalid", "Nothing was saved.", {
        cause: next?.problem?.summary,
      });
    signal.throwIfAborted();
    const scope = manager.fleet.scopeOf(next, this.#stowed(plan, server).keys);
    const catalog = await manager.fleet
      .tryOut(next.config, scope, signal)
      .catch((error: unknown) => {
        signal.throwIfAborted();
        const { summary, cause } = problemOf(error);
        throw new Failure(
          "The new version did not connect",
          `Nothing was saved, and ${server.name} is as it was.`,
          {
            cause: [summary, cause].filter(Boolean).join(": "),
          },
        );
      });
    return toolChanges(server.name, next.config, server.catalog, catalog);
  }

  toChangeSet(plan: Plan): ChangeSet {
    const { summary, patches, secrets, hasAnswers } = plan;
    return planEntryUpdate(this.#manager, this.#subjectOf(plan), summary, patches, {
      secrets,
      storesNothing: !hasAnswers,
    });
  }
}
