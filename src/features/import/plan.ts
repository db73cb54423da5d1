import { extractSecrets, hasUnextractableSecret } from "../../changes/extract-secrets.ts";
import { type EntryToCompare, ServerIdentity } from "../../clients/identity.ts";
import { convertEntry } from "../../clients/read/convert.ts";
import { nameInputVariables } from "../../clients/read/convert-value.ts";
import type { DiscoveredServer } from "../../clients/read/discover.ts";
import { isOverride, readEntry } from "../../config/entry.ts";
import type { ImportCandidate, ProjectRules } from "../../config/incoming.ts";
import { ConfigLoader } from "../../config/loader.ts";
import { isForOneProject, type Source } from "../../config/server.ts";
import { editTargets, type Targets } from "../../config/sources.ts";
import { findExtraRestrictions, findMissingRules, joinEntryRules } from "../../policy/entries.ts";
import { readDraftPolicy } from "../../policy/read.ts";
import { isEnabled } from "../../policy/types.ts";
import { maskText } from "../../secrets/mask.ts";
import type { Places } from "../../shared/files/places.ts";
import type { JsonObject } from "../../shared/json.ts";
import {
  findUnusedName,
  isSameServerName,
  isValidServerName,
  toServerName,
} from "../../shared/naming.ts";
import { anchorPathsIfFound } from "../add/anchor-paths.ts";

/** An entry that is configured already, or that an earlier candidate would add. */
interface KnownEntry extends EntryToCompare {
  identity: ServerIdentity;
  /** Absent when the entry is configured already. */
  candidate?: ImportCandidate;
}

/** What the conversion of an entry has to tell the user. */
interface Remarks {
  notes: Set<string>;
  losses: Set<string>;
}

const hasName = ({ name }: { name: string }, wanted: string): boolean =>
  isSameServerName(name, wanted);

export function findImportTarget(
  targets: Targets,
  { toProject, isPrivate }: Pick<ImportCandidate, "toProject" | "isPrivate">,
): Source {
  if (!toProject) return targets.user;

  return isPrivate ? targets.private : targets.project;
}

/** Looks for the same server among these entries, and prefers one that has the same name too. */
function findDuplicate(
  entries: KnownEntry[],
  identity: ServerIdentity,
  name: string,
  shadowed: ImportCandidate | undefined,
): KnownEntry | undefined {
  // A server that shadows one of the user's needs that server's name to go on shadowing it.
  const eligible = shadowed ? entries.filter((known) => hasName(known, shadowed.name)) : entries;
  const duplicates = eligible.filter((known) => known.identity.isSameServerAs(identity));

  return duplicates.find((known) => hasName(known, name)) ?? duplicates[0];
}

/** Gives the candidate a free name. It is a conflict if a configured server has the name it wants. */
function assignName(
  candidate: ImportCandidate,
  rivals: KnownEntry[],
  shadowed: ImportCandidate | undefined,
): void {
  const wantedName = shadowed?.name ?? candidate.name;
  const namesake = rivals.find((known) => hasName(known, wantedName));
  const takenNames = rivals.map(({ name }) => name);

  candidate.name = findUnusedName(wantedName, takenNames);
  if (shadowed && !namesake)
    candidate.notes.push(`Here it takes the place of your "${wantedName}"`);

  const isConfigured = rivals.some((known) => !known.candidate && hasName(known, wantedName));
  if (!isConfigured && shadowed?.status !== "conflict") return;

  const keptName = isConfigured ? namesake?.name : candidate.original;

  candidate.status = "conflict";
  candidate.notes.unshift(`You have a different "${keptName}", which is kept`);
}

/** Adds a duplicate's restrictions to the candidate that will be imported in its place. */
function mergeRestrictions(
  kept: ImportCandidate,
  duplicate: ImportCandidate,
  everywhere: JsonObject | undefined,
  inProject: JsonObject | undefined,
): void {
  const { name } = duplicate;
  const before = JSON.stringify([kept.entry, kept.override]);

  kept.entry = joinEntryRules(name, kept.entry, everywhere);
  kept.override = kept.override ? joinEntryRules(name, kept.override, inProject) : inProject;
  kept.otherProjects = [...kept.otherProjects, ...duplicate.otherProjects];

  if (JSON.stringify([kept.entry, kept.override]) !== before)
    kept.notes.push(`${duplicate.client} has it too, and its restrictions are added`);
}

/** Whether the user's private file for another project has yet to get these rules. */
function lacksPrivateRules(places: Places, name: string, { folder, rules }: ProjectRules): boolean {
  const { servers } = new ConfigLoader({ ...places, cwd: folder }).load({});
  const server = servers.find((each) => hasName(each, name));
  if (!server?.config || isForOneProject(server.origin.source)) return false;

  return (
    findExtraRestrictions({ name, tools: [] }, server.config.policy, readDraftPolicy(rules)) !==
    undefined
  );
}

/** Takes the servers one at a time, since each may be a duplicate or a namesake of an earlier one. */
class ImportPlanner {
  readonly candidates: ImportCandidate[] = [];
  readonly #known: KnownEntry[];
  readonly #places: Places;
  readonly #targets: Targets;
  /** The user's servers that a project's server replaces, by their client and their name there. */
  readonly #shadowed = new Map<string, ImportCandidate>();

  constructor(existing: EntryToCompare[], places: Places) {
    this.#known = existing.map((entry) => ({ ...entry, identity: new ServerIdentity(entry) }));
    this.#places = places;
    this.#targets = editTargets(places);
  }

  add(server: DiscoveredServer): void {
    const offNotes = server.offBecause.map((reason) => `Off: ${reason}`);
    const notes = new Set([...offNotes, ...server.notes]);
    const candidate = this.#createCandidate(server, notes);
    const { name, entry } = candidate;
    const source = findImportTarget(this.#targets, candidate);

    this.candidates.push(candidate);

    const { problem, warnings } = readEntry(entry, source, {});
    if (problem) {
      candidate.status = "invalid";
      candidate.notes = [`${problem.summary}. ${problem.next}`, ...notes];
      return;
    }

    const key = `${server.client.id} ${server.name}`;
    const shadowed = server.inProject ? this.#shadowed.get(key) : undefined;
    if (server.inThisProject === "shadowed") this.#shadowed.set(key, candidate);

    const rivals = this.#listRivals(server, shadowed);
    const identity = new ServerIdentity({ name, raw: entry, source });
    const original = findDuplicate(rivals, identity, name, shadowed);
    if (original) {
      this.#mergeDuplicate(candidate, original, server);
      return;
    }

    assignName(candidate, rivals, shadowed);

    const withoutSecrets = extractSecrets(candidate, source).entry;
    if (candidate.status === "new" && source.project && hasUnextractableSecret(withoutSecrets)) {
      candidate.status = "secret";
      candidate.notes.push("It would put a literal secret into the project's file");
    }

    if (candidate.name !== server.name) candidate.notes.push(`Renamed to "${candidate.name}"`);
    candidate.notes.push(...notes, ...warnings.map(({ summary }) => summary));

    this.#known.push({ name: candidate.name, raw: entry, source, identity, candidate });
  }

  /** Adds to `notes` what the conversion has to say. */
  #createCandidate(server: DiscoveredServer, notes: Set<string>): ImportCandidate {
    const name = isValidServerName(server.name) ? server.name : toServerName(server.name);
    const losses = new Set(server.losses);
    const entry = this.#convertEntry(server, server.raw, name, { notes, losses });

    return {
      client: server.client.name,
      path: server.path,
      original: server.name,
      name,
      entry,
      override: this.#findOverride(server, entry, name, notes),
      otherProjects: server.otherProjects ?? [],
      toProject: server.inProject,
      isPrivate: server.isPrivate,
      status: "new",
      notes: [],
      losses: [...losses].map((loss) => maskText(loss)),
    };
  }

  #convertEntry(
    server: DiscoveredServer,
    raw: JsonObject,
    name: string,
    remarks: Remarks = { notes: new Set(), losses: new Set() },
  ): JsonObject {
    if (server.isConverted) return raw;

    const { client, folder = this.#places.cwd, inProject } = server;
    const staysInProject = inProject && folder === this.#places.cwd;
    const leavesProject = server.folder !== undefined && !staysInProject;

    const entry = convertEntry(raw, {
      syntax: client.syntax,
      millisecondTimeout: client.millisecondTimeout,
      inheritEnv: client.inheritEnv,
      places: { ...this.#places, cwd: folder },
      toProject: staysInProject,
      leavesProject,
      followsProject: !leavesProject,
      inputs: nameInputVariables(name, raw),
      ...remarks,
    });

    return server.fileFolder ? anchorPathsIfFound(entry, server.fileFolder) : entry;
  }

  /** The restrictions that the client puts on the server in this project only. */
  #findOverride(
    server: DiscoveredServer,
    entry: JsonObject,
    name: string,
    notes: Set<string>,
  ): JsonObject | undefined {
    const { inThisProject } = server;
    if (!inThisProject) return undefined;

    if (inThisProject === "shadowed") {
      notes.add("This project has its own, which takes its place if you import that too");

      return { enabled: false };
    }

    const projectEntry = this.#convertEntry(server, inThisProject.raw, name);
    const override = findMissingRules(name, entry, projectEntry);

    if (override && !isEnabled(readDraftPolicy(override)))
      for (const reason of inThisProject.offBecause) notes.add(`Off in this project: ${reason}`);

    return override;
  }

  /**
   * The entries whose names the server can't take. If a project's server shadowed another one in
   * its client, it may have the same name here too.
   */
  #listRivals(
    { client, inProject }: DiscoveredServer,
    shadowed: ImportCandidate | undefined,
  ): KnownEntry[] {
    return this.#known.filter((known) => {
      if (known.source.isTeamFile && inProject && client.getProjectSection) return false;
      if (!shadowed || !hasName(known, shadowed.name)) return true;

      return isForOneProject(known.source) && !isOverride(known.raw);
    });
  }

  /** A server is imported once, with the restrictions of every client that has it. */
  #mergeDuplicate(
    candidate: ImportCandidate,
    original: KnownEntry,
    server: DiscoveredServer,
  ): void {
    const { name, candidate: earlier } = original;
    const missingRules = findMissingRules(name, earlier?.entry ?? original.raw, candidate.entry);

    // A project's copy of one of the user's servers restricts it in that project only.
    const isProjectCopy = candidate.toProject && !isForOneProject(original.source);

    // An override is about the user's server, so it doesn't apply to one that the project defines.
    const override = isForOneProject(original.source) ? undefined : candidate.override;
    const rulesEverywhere = isProjectCopy ? undefined : missingRules;
    const rulesInProject = isProjectCopy ? missingRules : override;

    candidate.name = name;
    candidate.status = "present";
    candidate.override = undefined;
    candidate.notes = [`Already there, as "${name}"`];

    if (earlier) {
      mergeRestrictions(earlier, candidate, rulesEverywhere, rulesInProject);
      return;
    }

    if (rulesEverywhere)
      candidate.notes.push(`${candidate.client} has rules for it that your entry may lack`);

    candidate.otherProjects = isForOneProject(original.source)
      ? []
      : candidate.otherProjects.filter((project) => lacksPrivateRules(this.#places, name, project));
    if (candidate.otherProjects.length > 0) candidate.status = "stricter";

    if (!rulesInProject || server.inThisProject === "shadowed") return;

    if (this.#projectLacksRules(name, rulesInProject)) {
      candidate.status = "stricter";
      candidate.override = rulesInProject;
    }
  }

  /** False when this project's overrides have these rules, or when it has its own server of that name. */
  #projectLacksRules(name: string, rules: JsonObject): boolean {
    const projectEntries = this.#known.filter(
      (known) => isForOneProject(known.source) && !known.source.isTeamFile && hasName(known, name),
    );
    if (projectEntries.some(({ raw }) => !isOverride(raw))) return false;

    const existingRules = projectEntries.reduce(
      (joined, { raw }) => joinEntryRules(name, joined, raw),
      {},
    );

    return findMissingRules(name, existingRules, rules) !== undefined;
  }
}

/** The server as its client runs it in this project. Empty if another server replaces it here. */
function toProjectServer(server: DiscoveredServer): DiscoveredServer[] {
  const { inThisProject } = server;
  if (inThisProject === "shadowed") return [];

  const { raw, offBecause } = inThisProject ?? server;

  return [
    {
      ...server,
      raw,
      offBecause,
      inProject: true,
      isPrivate: false,
      inThisProject: undefined,
      otherProjects: [],
    },
  ];
}

/** Says what importing each server would do. `existing` is what is configured already. */
export function planImport(
  found: DiscoveredServer[],
  existing: EntryToCompare[],
  places: Places,
  allToProject: boolean = false,
): ImportCandidate[] {
  const planner = new ImportPlanner(existing, places);
  const servers = allToProject ? found.flatMap(toProjectServer) : found;

  for (const server of servers) planner.add(server);

  return planner.candidates.map((candidate) => ({
    ...candidate,
    notes: candidate.notes.map((note) => maskText(note)),
  }));
}
