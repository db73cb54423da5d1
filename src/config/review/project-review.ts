// The step of loading that compares the project's files with what the user has accepted.

import type { Places } from "../../shared/files/places.ts";
import { readFileStamp, readTextLeniently, realPath } from "../../shared/files/read.ts";
import { toNamespace } from "../../shared/naming.ts";
import type { Drafts } from "../drafts.ts";
import { type Merged, mergeFiles, type Stack } from "../merge.ts";
import type { Definition } from "../server.ts";
import {
  type AcceptedServers,
  findAcceptedPath,
  findRepositoryRecordPath,
  inheritAccepted,
  isProjectFile,
  listProjectEntries,
  type ProjectAcceptance,
  parseAccepted,
  printAccepted,
} from "./accepted-project.ts";
import { findProjectChanges } from "./project-changes.ts";

type Reviewed = Pick<Merged, "servers" | "projectEntries"> & { project?: ProjectAcceptance };

/** Tells the trust question what each entry would lift. */
function addLoosenings(stack: Stack, { servers, projectEntries }: Merged): Reviewed {
  if (projectEntries.length === 0) return { servers, projectEntries };

  const ifTrusted: Stack = {
    ...stack,
    isTrusted: (source) => isProjectFile(source) || stack.isTrusted(source),
  };
  const current = listProjectEntries(stack.files);
  const changes = findProjectChanges(ifTrusted, mergeFiles(ifTrusted).servers, {
    accepted: {},
    current,
  });

  return {
    servers,
    projectEntries: projectEntries.map((entry) => ({
      ...entry,
      review: changes.get(toNamespace(entry.name))?.items,
    })),
  };
}

/** Writes one of our records, and says whether that worked. */
export type SaveRecord = (path: string, text: string) => boolean;

export class ProjectReviewer {
  readonly #places: Places;
  /** Absent for a caller that only looks at a project. */
  readonly #saveRecord: SaveRecord | undefined;
  /** What counted as accepted when this process first saw the project. It serves while there is no record. */
  #firstSeen: AcceptedServers | undefined;
  #isRepositoryRecorded = false;

  constructor(places: Places, saveRecord: SaveRecord | undefined) {
    this.#places = places;
    this.#saveRecord = saveRecord;
  }

  /**
   * What a trusted project holds when we first see it counts as accepted, but only if that can be recorded.
   * Otherwise every start would be a first sight, and would accept whatever the last pull brought.
   */
  #recordFirstSight(path: string, current: AcceptedServers): AcceptedServers {
    const known = this.#firstSeen ?? inheritAccepted(this.#places);
    const hasFailed = this.#saveRecord?.(path, printAccepted(known ?? current)) === false;

    this.#firstSeen = known ?? (hasFailed ? {} : current);

    return this.#firstSeen;
  }

  #recordRepository(): void {
    if (!this.#saveRecord || this.#isRepositoryRecorded) return;

    const path = findRepositoryRecordPath(this.#places);

    this.#isRepositoryRecorded =
      !path || readFileStamp(path) !== "" || this.#saveRecord(path, printAccepted({}));
  }

  #readAcceptance(stack: Stack, drafts: Drafts | undefined): ProjectAcceptance {
    const path = findAcceptedPath(this.#places);
    const current = listProjectEntries(stack.files);
    const draft = drafts?.texts.get(realPath(path));

    if (draft !== undefined || readFileStamp(path) !== "") {
      const accepted = parseAccepted(draft ?? readTextLeniently(path) ?? "");

      return { path, current, accepted };
    }

    const accepted = drafts
      ? (this.#firstSeen ?? inheritAccepted(this.#places) ?? current)
      : this.#recordFirstSight(path, current);

    return { path, current, accepted };
  }

  review(stack: Stack, merged: Merged, isTrusted: boolean, drafts: Drafts | undefined): Reviewed {
    if (!isTrusted) return addLoosenings(stack, merged);

    const project = this.#readAcceptance(stack, drafts);
    if (!drafts) this.#recordRepository();

    const isExempt = (key: string): boolean => drafts?.stillWaiting?.has(key) === false;
    const changes = findProjectChanges(stack, merged.servers, project, isExempt);

    const holdBack = (server: Definition): Definition => {
      const change = changes.size > 0 && changes.get(toNamespace(server.name));
      if (!change || !server.config) return server;

      return {
        ...server,
        config: { ...server.config, policy: change.policy },
        review: change.items,
      };
    };

    return {
      servers: merged.servers.map(holdBack),
      projectEntries: merged.projectEntries,
      project,
    };
  }
}
