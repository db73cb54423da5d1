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
  inheritAccepted,
  isProjectFile,
  listProjectEntries,
  type ProjectAcceptance,
  parseAccepted,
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

export class ProjectReviewer {
  readonly #places: Places;
  /** What the project held when this process first saw it. It serves if the record can't be written. */
  #firstSeen: AcceptedServers | undefined;

  constructor(places: Places) {
    this.#places = places;
  }

  #readAcceptance(stack: Stack, drafts: Drafts | undefined): ProjectAcceptance {
    const path = findAcceptedPath(this.#places);
    const current = listProjectEntries(stack.files);
    const draft = drafts?.texts.get(realPath(path));

    if (draft !== undefined || readFileStamp(path) !== "") {
      const accepted = parseAccepted(draft ?? readTextLeniently(path) ?? "");

      return { path, current, accepted, isStored: true };
    }

    const accepted = this.#firstSeen ?? inheritAccepted(this.#places) ?? current;
    if (!drafts) this.#firstSeen = accepted;

    return { path, current, accepted, isStored: false };
  }

  review(stack: Stack, merged: Merged, isTrusted: boolean, drafts: Drafts | undefined): Reviewed {
    if (!isTrusted) return addLoosenings(stack, merged);

    const project = this.#readAcceptance(stack, drafts);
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
