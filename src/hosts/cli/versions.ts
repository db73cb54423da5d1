// `outdated`, `pin` and `update`.
import type { ChangeSet } from "../../changes/change-set.ts";
import { preview } from "../../changes/preview.ts";
import { shellWord } from "../../config/describe.ts";
import {
  describeNewest,
  describeVersion,
  type Lookup,
  type Offer,
  releaseOf,
  remarksOn,
  whyNoVersions,
} from "../../config/release.ts";
import { isActive, type Server } from "../../config/server.ts";
import { blanksOf } from "../../features/add/paste/placeholders.ts";
import { type Plan, Updates } from "../../features/update/updates.ts";
import { describeToolChanges } from "../../runtime/catalog/tool-changes.ts";
import type { Manager } from "../../runtime/manager.ts";
import { lookupOf } from "../../runtime/store/store.ts";
import { widthOf } from "../../shared/layout.ts";
import { describeProblem, Failure, messageOf, UsageFailure } from "../../shared/problem.ts";
import { plain } from "../../shared/text.ts";
import { answersFor } from "./answers.ts";
import { canPrompt, confirm, print, printJson, warn } from "./output.ts";
import { type SaveFlags, save } from "./save.ts";

type Known = Extract<Lookup, { kind: "known" }>;

/** Those that the user named must be ones that can be looked up. */
function named(manager: Manager, names: string[]): Server[] {
  return [...new Set(names)].map((name) => {
    const server = manager.server(name);
    const reason = whyNoVersions(server);
    if (reason)
      throw new Failure(
        `${name}: ${reason}`,
        "`mcp-manager outdated` lists those that have a version.",
      );
    return server;
  });
}

function knownOf({ store }: Manager, server: Server): Known {
  const lookup = lookupOf(store.getState(), server);
  if (lookup?.kind === "known") return lookup;
  const {
    summary = "It was changed meanwhile",
    next = "Try again.",
    cause,
  } = lookup?.kind === "unknown" ? lookup.problem : {};
  throw new Failure(summary, next, { cause });
}

/** A file that can't be read may have servers that are out of date. */
function reportFiles({ store }: Manager): void {
  for (const problem of store.getState().errors.filter(({ minor }) => !minor)) {
    warn(describeProblem(problem));
    process.exitCode = 1;
  }
}

export async function outdated(manager: Manager, { json }: { json?: boolean }): Promise<void> {
  reportFiles(manager);
  const servers = manager.servers();
  await new Updates(manager).check(servers);
  const rows = servers.map((server) => {
    const lookup = lookupOf(manager.store.getState(), server);
    return {
      server,
      release: releaseOf(server),
      lookup,
      problem: lookup && "problem" in lookup ? lookup.problem : undefined,
    };
  });
  if (rows.some(({ problem }) => problem)) process.exitCode = 1;
  if (json) {
    return printJson({
      servers: rows.map(({ server, release, lookup, problem }) => {
        const { current, newest, warning } =
          lookup?.kind === "known" ? lookup : ({} as Partial<Known>);
        return {
          name: server.name,
          package: release?.npm?.name,
          registryName: release?.listed?.name,
          pinned: release && release.version !== undefined,
          current: current ?? release?.version,
          newest,
          outdated: newest && newest !== current,
          warning,
          problem,
          skipped: whyNoVersions(server),
        };
      }),
    });
  }
  if (rows.length === 0) return warn("No servers are configured.");
  const cells = rows.map(({ server, release, lookup }) => [
    server.name,
    release ? describeVersion(release, lookup) : "-",
    lookup
      ? [describeNewest(lookup), ...remarksOn(lookup)].join(". ")
      : (whyNoVersions(server) ?? ""),
  ]);
  const widths = [0, 1].map((at) => Math.max(...cells.map((row) => widthOf(row[at] ?? ""))));
  for (const row of cells)
    print(
      row
        .map((cell, at) => cell + " ".repeat(Math.max(0, (widths[at] ?? 0) - widthOf(cell))))
        .join("  "),
    );
  const has = (offer: "pin" | "update"): boolean =>
    rows.some(({ lookup }) => lookup?.kind === "known" && lookup[offer]);
  if (has("pin"))
    warn(
      "An unpinned server can change at any start. Fix its version with: mcp-manager pin SERVER",
    );
  if (has("update"))
    warn("Try a new version, and see what it changes, with: mcp-manager update SERVER");
}

/**
 * Makes a plan for each server, and saves them all as one change.
 * One server's failure is reported, and the rest go on.
 */
async function saveForEach(
  manager: Manager,
  servers: Server[],
  flags: SaveFlags,
  makePlan: (server: Server) => Promise<Plan | undefined>,
): Promise<void> {
  const attempt = async (name: string, work: () => Promise<void>): Promise<void> => {
    try {
      await work();
    } catch (error) {
      if (error instanceof UsageFailure || manager.closing.aborted) throw error;
      warn(`${name}: ${messageOf(error)}`);
      process.exitCode = 1;
    }
  };

  const plans: Plan[] = [];
  for (const server of servers)
    await attempt(server.name, async () => {
      const plan = await makePlan(server);
      if (plan) plans.push(plan);
    });

  // The questions took time, so each plan is checked against its entry only now.
  const changeSet: ChangeSet = [];
  for (const plan of plans)
    await attempt(plan.server, async () => {
      const changes = await new Updates(manager).toChangeSet(plan);

      preview(manager, changes);
      changeSet.push(...changes);
    });

  await save(manager, () => changeSet, flags);
}

export async function pin(manager: Manager, names: string[], flags: SaveFlags): Promise<void> {
  const updates = new Updates(manager);
  const servers = named(manager, names);
  await updates.check(servers.filter((server) => !releaseOf(server)?.version));

  await saveForEach(manager, servers, flags, async (server) => {
    const version = releaseOf(server)?.version;
    const offer = version ? undefined : knownOf(manager, server).pin;
    if (offer) return updates.plan(server, offer);

    print(`${server.name} is pinned at ${version} already.`);
    return undefined;
  });
}

interface UpdateFlags extends SaveFlags {
  yes?: boolean;
  set?: string[];
}

/** Undefined when the user declines. */
async function updateTo(
  updates: Updates,
  server: Server,
  offer: Offer,
  flags: UpdateFlags,
): Promise<Plan | undefined> {
  const { yes, dryRun } = flags;
  const agrees = async (question: string): Promise<boolean> =>
    yes || (canPrompt() && confirm(question));
  warn(`${server.name}: ${offer.from} → ${offer.to}`);
  const blanks = offer.additions ? blanksOf(offer.additions.pasted) : [];
  const plan = updates.plan(server, offer, await answersFor(blanks, flags));
  warn(["This will run:", ...updates.describe(plan)].join("\n  "));
  const isTried = await agrees(
    `Start ${offer.to} once, with ${server.name}'s keys, to see what changes?`,
  );
  const changes = isTried ? await updates.tryOut(plan) : undefined;
  if (changes) print(describeToolChanges(changes).map(plain).join("\n"));
  if (yes && !dryRun && changes?.escaping[0])
    throw new Failure(
      "Nothing was saved, since that may end a restriction",
      `Run this without --yes, or first add a rule: mcp-manager expose ${shellWord(server.name)} hidden ${shellWord(`${changes.escaping[0]}*`)}`,
    );
  if (!isTried && !canPrompt()) {
    if (!dryRun)
      throw new Failure(
        "Nothing was started or saved",
        "Add --yes to try the new version, and save it if it connects.",
      );
    warn("With --yes, this also starts the new version and compares its tools.");
  }
  if (dryRun || (isTried && (await agrees("Save it?")))) return plan;

  warn(`${server.name} stays at ${offer.from}.`);
  return undefined;
}

export async function update(manager: Manager, names: string[], flags: UpdateFlags): Promise<void> {
  if (flags.set && names.length !== 1)
    throw new UsageFailure("--set is for one server", "Name it.");
  if (names.length === 0) reportFiles(manager);
  const updates = new Updates(manager);
  // A server that is off is started only if it is named.
  const servers =
    names.length > 0
      ? named(manager, names)
      : manager.servers().filter((server) => isActive(server) && !whyNoVersions(server));
  if (servers.length === 0)
    return warn("No server that is on is an npx package, or from the registry.");
  await updates.check(servers);

  await saveForEach(manager, servers, flags, async (server) => {
    const { update: offer, problem, current, warning, pin: isUnpinned } = knownOf(manager, server);
    if (warning) warn(`${server.name}: ${warning}.`);
    if (problem) throw new Failure(problem.summary, problem.next, problem);
    const hint = isUnpinned
      ? ` It is unpinned: see \`mcp-manager pin ${shellWord(server.name)}\`.`
      : "";
    if (offer) return updateTo(updates, server, offer, flags);

    print(`${server.name} has nothing newer than ${current}.${hint}`);
    return undefined;
  });
}
