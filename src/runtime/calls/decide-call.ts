// Decides one call by its server's policy. Every caller, screen and report goes through here.
import { type Server, type ServerConfig, toServerTools } from "../../config/server.ts";
import type { CallFacts } from "../../policy/arguments/types.ts";
import { type Audience, type Decision, decide } from "../../policy/decide.ts";
import type { Tool } from "../../shared/catalog.ts";
import { readLink } from "../../shared/files/links.ts";
import type { JsonObject } from "../../shared/json.ts";
import { isLoopback } from "../../shared/url.ts";

export type ValidServer = Pick<Server, "name" | "catalog"> & { config: ServerConfig };

/** Whether its paths are this machine's. An address with a variable in it may be. */
export function runsHere({ target }: ServerConfig): boolean {
  if (target.kind === "stdio") return true;

  const url = target.url.includes("${") ? null : URL.parse(target.url);

  return url === null || isLoopback(url);
}

export const readCallFacts = (config: ServerConfig, args: JsonObject): CallFacts => ({
  args,
  readLink: runsHere(config) ? readLink : undefined,
});

export function decideCall(
  server: ValidServer,
  tool: Tool,
  args: JsonObject,
  audience: Audience = "model",
): Decision {
  const { config } = server;

  return decide(config.policy, toServerTools(server), tool, audience, readCallFacts(config, args));
}
