// How one of the user's own servers is restricted in the other projects that we know.
import type { Policy } from "../policy/types.ts";
import type { Places } from "../shared/files/places.ts";
import { listProjectsNaming } from "./known-projects.ts";
import { ConfigLoader } from "./loader.ts";
import { PrivateFiles, readPrivateProject } from "./private-files.ts";
import { type Definition, isForOneProject } from "./server.ts";

export function listPoliciesElsewhere(places: Places, { name, origin }: Definition): Policy[] {
  if (isForOneProject(origin.source)) return [];

  const withPrivateFiles = new PrivateFiles(places)
    .listAll()
    .flatMap((path) => readPrivateProject(path) ?? []);
  const folders = new Set([...listProjectsNaming(places, [name]), ...withPrivateFiles]);
  folders.delete(places.cwd);

  return [...folders].flatMap((cwd) => {
    const { servers } = new ConfigLoader({ ...places, cwd }).load({});
    const there = servers.find((server) => server.name === name);

    return (there?.origin.source.path === origin.source.path && there.config?.policy) || [];
  });
}
