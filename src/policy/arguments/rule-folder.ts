// Finds where a rule's folder is. That can change between two calls, since the folder may be behind a link.
import type { JudgedCall } from "./call.ts";
import { collapseDots, followLinks, type Names, splitPath, startsWithNames } from "./paths.ts";
import type { ReadLink } from "./types.ts";

export interface FolderPlaces {
  /** The places that the user meant by it. */
  sure: Names[];
  /** Where a link leads out of the project. A clone can bring such a link, so no call is allowed by it. */
  doubtful: Names[];
}

function followFolderLinks(
  names: Names,
  project: Names | undefined,
  readLink: ReadLink,
): FolderPlaces {
  const target = followLinks(names, readLink);
  if (!target) return { sure: [names], doubtful: [] };

  const parent = followLinks(names.slice(0, -1), readLink);
  const linkItself = parent ? [[...parent, ...names.slice(-1)]] : [];

  const isInProject = project !== undefined && startsWithNames(names, project);
  const realProject = isInProject ? followLinks(project, readLink) : undefined;
  const { sure = [], doubtful = [] } = Object.groupBy([target, ...linkItself], (place) =>
    !realProject || startsWithNames(place, realProject) ? "sure" : "doubtful",
  );

  return { sure: [names, ...sure], doubtful };
}

function hasLink(paths: string[], readLink: ReadLink): boolean {
  try {
    for (const path of paths) if (readLink(path) !== undefined) return true;
  } catch {
    // A folder that we can't look into is taken as it is written.
  }

  return false;
}

/**
 * For a folder of a rule, or the start of a glob up to its first wildcard. `project` is as in `ExpandedPath`.
 * Most folders are behind no link, so what `prepare` makes of that case is kept.
 */
export function compileFolder<T>(
  written: Names,
  project: string | undefined,
  prepare: (places: FolderPlaces) => T,
): (call: JudgedCall) => T {
  const names = collapseDots(written);
  const projectNames = project === undefined ? undefined : splitPath(project);
  const pathsOnTheWay = names.slice(1).map((_, at) => names.slice(0, at + 2).join("/"));
  const withoutLinks = prepare({ sure: [names], doubtful: [] });

  return ({ readLink }) =>
    readLink && hasLink(pathsOnTheWay, readLink)
      ? prepare(followFolderLinks(names, projectNames, readLink))
      : withoutLinks;
}
