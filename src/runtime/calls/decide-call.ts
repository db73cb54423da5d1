// Decides one call by its server's policy. Every caller, screen and report goes through here.
import { resolve } from "node:path";
import { type Server, type ServerConfig, toServerTools } from "../../config/server.ts";
import { NO_FOLDERS } from "../../policy/arguments/judge.ts";
import type { CallFacts } from "../../policy/arguments/types.ts";
import { type Audience, type Decision, decide } from "../../policy/decide.ts";
import type { Tool } from "../../shared/catalog.ts";
import { isExistingFolder, readLink } from "../../shared/files/links.ts";
import { expandHome } from "../../shared/files/places.ts";
import type { JsonObject } from "../../shared/json.ts";
import { isLoopback } from "../../shared/url.ts";

export type ValidServer = Pick<Server, "name" | "catalog"> & { config: ServerConfig };

/** Whether its paths are this machine's. An address with a variable in it may be. */
export function runsHere({ target }: ServerConfig): boolean {
  if (target.kind === "stdio") return true;

  const url = target.url.includes("${") ? null : URL.parse(target.url);

  return url === null || isLoopback(url);
}

/** A server resolves a relative path from its working folder, or from a folder that it was given. */
function listBaseFolders({ target, roots, policy }: ServerConfig): string[] {
  const { home, cwd } = policy.folders ?? NO_FOLDERS;
  const given = target.kind === "stdio" ? [target.cwd ?? ".", ...target.args] : [];

  const folders = [".", ...given, ...(roots || [])]
    .map((word) => word.replace(/^-[\w-]+=/, "").replace(/^\$\{workspaceFolder\}/, "."))
    .map((word) => resolve(cwd, expandHome(word.replace(/^\$\{HOME\}/, "~"), home)));

  return [...new Set(folders)].filter(isExistingFolder);
}

export function readCallFacts(config: ServerConfig, args: JsonObject): CallFacts {
  if (!runsHere(config)) return { args };

  const guessPaths: CallFacts["guessPaths"] = (path) =>
    path.startsWith("~/")
      ? [{ folder: (config.policy.folders ?? NO_FOLDERS).home, rest: path.slice(2) }]
      : listBaseFolders(config).map((folder) => ({ folder, rest: path }));

  return { args, readLink, guessPaths };
}

export function decideCall(
  server: ValidServer,
  tool: Tool,
  args: JsonObject,
  audience: Audience = "model",
): Decision {
  const { config } = server;

  return decide(config.policy, toServerTools(server), tool, audience, readCallFacts(config, args));
}
