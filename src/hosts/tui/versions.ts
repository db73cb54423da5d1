// What the versions screen does.

import { type Offer, releaseKey, releaseOf, whyNoVersions } from "../../config/release.ts";
import type { Server } from "../../config/server.ts";
import { type Blank, blanksOf } from "../../features/add/paste/placeholders.ts";
import { Updates } from "../../features/update/updates.ts";
import { lookupOf } from "../../runtime/store/store.ts";
import { describeProblem, problemOf } from "../../shared/problem.ts";
import { agrees, type Context } from "./context.ts";
import { save } from "./save.ts";
import type { RouteOf } from "./store/routes.ts";

/** Asks about the servers that have no answer yet, or about all. It ends when the screen closes. */
export function check({ manager, screen, wait }: Context, isAgain: boolean): Promise<void> {
  const state = manager.store.getState();
  const servers = manager.servers().filter((server) => {
    const lookup = lookupOf(state, server);
    return !lookup || (isAgain && lookup.kind !== "asking");
  });
  return wait(new Updates(manager).check(servers, screen?.signal));
}

/** Undefined, and says why, when there is no such offer. */
function offerOf(
  { state, say }: Context,
  server: Server,
  what: "pin" | "update",
): Offer | undefined {
  const lookup = lookupOf(state, server) ?? { kind: "asking" };
  if (lookup.kind === "known" && lookup[what]) return lookup[what];
  const version = releaseOf(server)?.version;
  const why = (): string => {
    if (what === "pin" && version) return `${server.name} is pinned at ${version} already`;
    if (lookup.kind === "asking") return whyNoVersions(server) ?? "The answer has not come yet";
    return lookup.problem ? describeProblem(lookup.problem) : `${server.name} has nothing newer`;
  };
  return void say(why(), "warn");
}

export async function pin(context: Context, server: Server): Promise<void> {
  const [offer, updates] = [offerOf(context, server, "pin"), new Updates(context.manager)];
  if (offer) await save(context, () => updates.toChangeSet(updates.plan(server, offer)));
}

export async function update(context: Context, server: Server): Promise<void> {
  const offer = offerOf(context, server, "update");
  if (!offer) return;
  const route = {
    kind: "update-answers",
    server: server.name,
    basis: releaseKey(server),
    offer,
  } as const;
  if (offer.additions && blanksOf(offer.additions.pasted).length > 0) context.open(route);
  else await tryUpdate({ ...context, screen: undefined }, route);
}

/** Consent, a trial, and then a second consent. `basis` is the server's `releaseKey` when the offer was made. */
export async function tryUpdate(
  context: Context,
  { server: name, basis, offer }: RouteOf<"update-answers">,
  answerTo?: (blank: Blank) => string,
): Promise<void> {
  const { manager, open, wait, say } = context;
  const updates = new Updates(manager);
  const plan = { ...updates.plan(manager.server(name), offer, answerTo), basis };
  const versions = { server: name, basis, from: offer.from, to: offer.to };
  if (!(await agrees(context, { kind: "update", ...versions, runs: updates.describe(plan) })))
    return;
  const screen = open<RouteOf<"trial">>({ kind: "trial", ...versions, outcome: undefined });
  const outcome = await wait(
    updates.tryOut(plan, screen.signal).then(
      (changes) => ({ changes }),
      (error: unknown) => ({ problem: problemOf(error) }),
    ),
  );
  screen.update({ outcome });
  const answer = await wait(screen.answer);
  if (answer?.value !== "yes" || !("changes" in outcome)) say(`${name} stays at ${offer.from}`);
  // The form stays until then, so that a mistyped answer can be corrected.
  else if (await save(context, () => updates.toChangeSet(plan))) context.screen?.close();
}
