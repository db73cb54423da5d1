import { mkdirSync } from "node:fs";
import { commit } from "../../src/changes/commit.ts";
import { isPickedByDefault } from "../../src/config/incoming.ts";
import { isActive } from "../../src/config/server.ts";
import { findImports, importServers } from "../../src/features/import/importer.ts";
import { createDeciderWith, TOOLS } from "./access.ts";
import { createTestManager } from "./manager.ts";
import { sandbox } from "./sandbox.ts";

/** A trusted project with other clients' files. `files` may be a function of the sandbox. */
export function createClientSandbox(files, servers = undefined) {
  const box = sandbox(servers);
  box.trust();

  const contentByPath = typeof files === "function" ? files(box) : files;
  for (const [name, content] of Object.entries(contentByPath)) box.write(name, content);

  return box;
}

/** Imports what `--yes` would, and checks that a second import would add nothing. */
export async function importAll(box, from = undefined, toProject = false) {
  await using manager = createTestManager(box);
  const { candidates } = findImports(manager, from, toProject);
  await commit(manager, importServers(manager, candidates.filter(isPickedByDefault)));

  const leftOver = findImports(manager, from, toProject).candidates.filter(isPickedByDefault);
  if (leftOver.length > 0) throw new Error(`A second import adds ${JSON.stringify(leftOver)}`);

  return candidates;
}

/** The same sandbox and home, with another project's folder as the working directory. */
export function switchToOtherProject(box) {
  const cwd = `${box.root}/other`;
  mkdirSync(cwd, { recursive: true });

  return { ...box, cwd };
}

/** Returns "off", or the access of each restricted tool in `TOOLS`, such as `{ drop: "ask" }`. */
export function readToolLimits(box, name = "db") {
  const server = createTestManager(box).server(name);
  if (server.problem) throw new Error(server.problem.summary);
  if (!isActive(server)) return "off";

  const decide = createDeciderWith(server);
  const accesses = TOOLS.map((tool) => [tool.name, decide(tool).access]);

  return Object.fromEntries(accesses.filter(([, access]) => access !== "allow"));
}
