import { extractSecrets, hasUnextractableSecret } from "../../changes/extract-secrets.ts";
import { type EntryToCompare, ServerIdentity } from "../../clients/identity.ts";
import { convertEntry } from "../../clients/read/convert.ts";
import { nameInputVariables } from "../../clients/read/convert-value.ts";
import type { DiscoveredServer } from "../../clients/read/discover.ts";
import { isOverride, readEntry } from "../../config/entry.ts";
import type { Candidate } from "../../config/incoming.ts";
import { isForOneProject, type Source } from "../../config/server.ts";
import { editTargets, type Targets } from "../../config/sources.ts";
import { findMissingRules, joinEntryRules } from "../../policy/entries.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { isEnabled } from "../../policy/types.ts";
import { maskText } from "../../secrets/mask.ts";
import type { Places } from "../../shared/files/places.ts";
import type { JsonObject } from "../../shared/json.ts";
import {
  findUnusedName,
  isValidServerName,
  toNamespace,
  toServerName,
} from "../../shared/naming.ts";

/** An entry that is configured already, or that an earlier candidate would add. */
interface Known extends EntryToCompare {
  comparable: ServerIdentity;
  candidate?: Candidate;
}

const hasName = ({ name }: { name: string }, wanted: string): boolean =>
  toNamespace(name) === toNamespace(wanted);

export function findImportTarget(
  targets: Targets,
  { toProject, isPrivate }: Pick<Candidate, "toProject" | "isPrivate">,
): Source {
  if (!toProject) return targets.user;

  return isPrivate ? targets.private : targets.project;
}

class Planner {
  readonly candidates: Candidate[] = [];
  readonly #known: Known[];
  readonly #places: Places;
  readonly #targets: Targets;
  /** The user's servers that a project's replaces, by client and name there. */
  readonly #shadowed = new Map<string, Candidate>();

  constructor(existing: EntryToCompare[], places: Places) {
    this.#known = existing.map((entry) => ({ ...entry, comparable: new ServerIdentity(entry) }));
    this.#places = places;
    this.#targets = editTargets(places);
  }

  add(server: DiscoveredServer): void {
    const { client, path, name: original, inProject: toProject } = server;
    const wanted = isValidServerName(original) ? original : toServerName(original);
    const source = findImportTarget(this.#targets, { toProject, isPrivate: server.isPrivate });
    const notes = new Set([...server.offBecause.map((why) => `Off: ${why}`), ...server.notes]);
    const losses = new Set(server.losses);
    const entry = this.#convert(server, server.raw, wanted, notes, losses);
    const { problem, warnings } = readEntry(entry, source, {});
    const candidate: Candidate = {
      client: client.name,
      path,
      original,
      name: wanted,
      entry,
      override: this.#overrideOf(server, entry, wanted, notes),
      offIn: server.offIn ?? [],
      toProject,
      isPrivate: server.isPrivate,
      status: "new",
      notes: [],
      losses: [...losses].map((loss) => maskText(loss)),
    };
    this.candidates.push(candidate);
    if (problem) {
      candidate.status = "invalid";
      candidate.notes = [`${problem.summary}. ${problem.next}`, ...notes];
      return;
    }

    const key = `${client.id} ${original}`;
    const shadowed = toProject ? this.#shadowed.get(key) : undefined;
    if (server.inThisProject === "shadowed") this.#shadowed.set(key, candidate);
    const rivals = this.#rivals(server, shadowed);
    const comparable = new ServerIdentity({ name: wanted, raw: entry, source });
    const twins = rivals.filter(
      (known) =>
        // Only an entry of that name can take the other's place.
        (!shadowed || hasName(known, shadowed.name)) && known.comparable.isSameServerAs(comparable),
    );
    const twin = twins.find((known) => hasName(known, wanted)) ?? twins[0];
    if (twin) {
      this.#join(candidate, twin, server);
      return;
    }
    this.#name(candidate, rivals, shadowed);
    const { entry: left } = extractSecrets(candidate, source);
    if (candidate.status === "new" && source.project && hasUnextractableSecret(left)) {
      candidate.status = "secret";
      candidate.notes.push("It would put a literal secret into the project's file");
    }
    if (candidate.name !== original) candidate.notes.push(`Renamed to "${candidate.name}"`);
    candidate.notes.push(...notes, ...warnings.map(({ summary }) => summary));
    this.#known.push({ name: candidate.name, raw: entry, source, comparable, candidate });
  }

  #convert(
    server: DiscoveredServer,
    raw: JsonObject,
    name: string,
    notes: Set<string>,
    losses = new Set<string>(),
  ): JsonObject {
    const { client, folder = this.#places.cwd, inProject } = server;
    const isAtHome = inProject && folder === this.#places.cwd;
    const leavesProject = server.folder !== undefined && !isAtHome;
    return convertEntry(raw, {
      syntax: client.syntax,
      millisecondTimeout: client.millisecondTimeout,
      inheritEnv: client.inheritEnv,
      places: { ...this.#places, cwd: folder },
      toProject: isAtHome,
      leavesProject,
      followsProject: !leavesProject,
      inputs: nameInputVariables(name, raw),
      notes,
      losses,
    });
  }

  #overrideOf(
    server: DiscoveredServer,
    entry: JsonObject,
    name: string,
    notes: Set<string>,
  ): JsonObject | undefined {
    const { inThisProject: here } = server;
    if (here === "shadowed") {
      notes.add("This project has its own, which takes its place if you import that too");
      return { enabled: false };
    }
    if (!here) return undefined;

    const override = findMissingRules(
      name,
      entry,
      this.#convert(server, here.raw, name, new Set()),
    );
    const isOffHere = override !== undefined && !isEnabled(readDraftPolicy(override));

    for (const why of isOffHere ? here.offBecause : []) notes.add(`Off in this project: ${why}`);
    return override;
  }

  /** The entries whose names it can't have. A project's server goes on shadowing what it did in its client. */
  #rivals({ client, inProject }: DiscoveredServer, shadowed: Candidate | undefined): Known[] {
    return this.#known.filter((known) => {
      const { isTeamFile } = known.source;
      if (isTeamFile && inProject && client.getProjectSection) return false;
      const isBelow = !isForOneProject(known.source) || isOverride(known.raw);
      return !(shadowed && isBelow && hasName(known, shadowed.name));
    });
  }

  #name(candidate: Candidate, rivals: Known[], shadowed: Candidate | undefined): void {
    const wanted = shadowed?.name ?? candidate.name;
    const namesake = rivals.find((known) => hasName(known, wanted));
    const taken = rivals.map(({ name }) => name);
    candidate.name = findUnusedName(wanted, taken);
    if (shadowed && !namesake) candidate.notes.push(`Here it takes the place of your "${wanted}"`);
    const isTaken = rivals.some((known) => !known.candidate && hasName(known, wanted));
    if (!isTaken && shadowed?.status !== "conflict") return;
    candidate.status = "conflict";
    candidate.notes.unshift(
      `You have a different "${isTaken ? namesake?.name : candidate.original}", which is kept`,
    );
  }

  /** The server is there once, and has the restrictions of each client that has it. */
  #join(candidate: Candidate, twin: Known, server: DiscoveredServer): void {
    const { name, candidate: first } = twin;
    const missing = findMissingRules(name, first?.entry ?? twin.raw, candidate.entry);
    const isLocal = candidate.toProject && !isForOneProject(twin.source);
    const everywhere = isLocal ? undefined : missing;

    // A server that the project defines is not the one that a restriction on the user's was about.
    const onUsersServer = isForOneProject(twin.source) ? undefined : candidate.override;
    const here = isLocal ? missing : onUsersServer;

    Object.assign(candidate, { name, status: "present", override: undefined });
    candidate.notes = [`Already there, as "${name}"`];

    if (first) {
      const before = JSON.stringify([first.entry, first.override]);
      first.entry = joinEntryRules(name, first.entry, everywhere);
      first.override = first.override ? joinEntryRules(name, first.override, here) : here;
      first.offIn = [...new Set([...first.offIn, ...candidate.offIn])];
      if (JSON.stringify([first.entry, first.override]) !== before)
        first.notes.push(`${candidate.client} has it too, and its restrictions are added`);
      return;
    }
    if (everywhere)
      candidate.notes.push(`${candidate.client} has rules for it that your entry may lack`);

    const inProject = this.#known.filter(
      (known) => isForOneProject(known.source) && !known.source.isTeamFile && hasName(known, name),
    );
    if (
      !here ||
      server.inThisProject === "shadowed" ||
      inProject.some(({ raw }) => !isOverride(raw))
    )
      return;

    const written = inProject.reduce((all, { raw }) => joinEntryRules(name, all, raw), {});
    if (!findMissingRules(name, written, here)) return;

    Object.assign(candidate, { status: "stricter", override: here });
  }
}

/** Each server as it is in this project, for the project's file. */
function asInProject(server: DiscoveredServer): DiscoveredServer[] {
  const { inThisProject: here } = server;
  if (here === "shadowed") return [];
  const { raw, offBecause } = here ?? server;
  return [
    {
      ...server,
      raw,
      offBecause,
      inProject: true,
      isPrivate: false,
      inThisProject: undefined,
      offIn: [],
    },
  ];
}

/** Says what importing each server would do. `existing` is what is configured already. */
export function planImport(
  found: DiscoveredServer[],
  existing: EntryToCompare[],
  places: Places,
  forceProject: boolean = false,
): Candidate[] {
  const planner = new Planner(existing, places);
  for (const server of forceProject ? found.flatMap(asInProject) : found) planner.add(server);
  return planner.candidates.map((candidate) => ({
    ...candidate,
    notes: candidate.notes.map((note) => maskText(note)),
  }));
}
