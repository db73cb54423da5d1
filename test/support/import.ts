import { mkdirSync } from "node:fs";
import { commit } from "../../src/changes/commit.ts";
import { isPickedByDefault } from "../../src/config/incoming.ts";
import { isActive } from "../../src/config/server.ts";
import { findImports, importServers } from "../../src/features/import/importer.ts";
import { createDeciderWith, TOOLS } from "./access.ts";
import { managerIn } from "./manager.ts";
import { sandbox } from "./sandbox.ts";

/** A trusted project, with these files of other clients. */
export function clientsWith(files, servers = undefined) {
  const box = sandbox(servers);
  box.trust();
  const given = typeof files === "function" ? files(box) : files;
  for (const [name, content] of Object.entries(given)) box.write(name, content);
  return box;
}

/** Imports what `--yes` would, and checks that a second import would add nothing. */
export async function importAll(box, from = undefined, toProject = false) {
  await using manager = managerIn(box);
  const { candidates } = findImports(manager, from, toProject);
  await commit(manager, importServers(manager, candidates.filter(isPickedByDefault)));
  const again = findImports(manager, from, toProject).candidates.filter(isPickedByDefault);
  if (again.length > 0) throw new Error(`A second import adds ${JSON.stringify(again)}`);
  return candidates;
}

/** The same home, from another project. */
export function elsewhere(box) {
  const cwd = `${box.root}/other`;
  mkdirSync(cwd, { recursive: true });
  return { ...box, cwd };
}

/** "off", or the tools of `TOOLS` that don't simply run. */
export function limitsOf(box, name = "db") {
  const server = managerIn(box).server(name);
  if (server.problem) throw new Error(server.problem.summary);
  if (!isActive(server)) return "off";
  const decide = createDeciderWith(server);
  const accesses = TOOLS.map((tool) => [tool.name, decide(tool).access]);
  return Object.fromEntries(accesses.filter(([, access]) => access !== "allow"));
}
