import type { Places } from "../shared/files/places.ts";
import { readTextLeniently } from "../shared/files/read.ts";
import { projectFile, teamFile } from "./sources.ts";
import { listTrustedFolders } from "./trust.ts";

const normalizeName = (text: string): string => text.replaceAll("-", "_");

/** The other trusted projects whose files may have an entry for one of these servers. A change here can affect those. */
export function listProjectsNaming(places: Places, servers: string[]): string[] {
  const namesServer = (path: string): boolean => {
    const text = normalizeName(readTextLeniently(path) ?? "");

    return text !== "" && servers.some((name) => text.includes(normalizeName(name)));
  };

  return listTrustedFolders(places).filter(
    (folder) => folder !== places.cwd && [teamFile(folder), projectFile(folder)].some(namesServer),
  );
}
