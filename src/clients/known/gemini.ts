import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { getOwn, type JsonObject, mapValues, objectOr } from "../../shared/json.ts";
import type { FileContext, KnownClient } from "../client.ts";
import { MCP_SERVERS, SHELL_REFERENCES } from "../connect/entry-format.ts";
import { geminiPolicy, geminiSettings, policyFiles } from "../gemini.ts";

const getUserFolder = ({ home, env }: Places): string =>
  join(env.GEMINI_CLI_HOME || home, ".gemini");

/** Gemini CLI records which servers are off in a separate file, under their names in lower case. */
function listGeminiServers(file: JsonObject, { places, read }: FileContext): JsonObject {
  if (!file.mcpServers) return {};

  const enablement = read(join(getUserFolder(places), "mcp-server-enablement.json"));

  return mapValues(objectOr(file.mcpServers), (entry, name) => {
    const isOff = objectOr(getOwn(enablement, name.toLowerCase())).enabled === false;

    return isOff ? { ...objectOr(entry), enabled: false } : entry;
  });
}

export const gemini: KnownClient = {
  id: "gemini",
  name: "Gemini CLI",
  syntax: "gemini",
  millisecondTimeout: true,
  userFiles: (places) => [join(getUserFolder(places), "settings.json")],
  projectFiles: [".gemini/settings.json"],
  readServerEntries: listGeminiServers,
  readers: [geminiSettings],
  inheritEnv: "no-secrets",
  settings: [
    {
      userFiles: (places) => policyFiles(join(getUserFolder(places), "policies")),
      projectFiles: (cwd) => policyFiles(join(cwd, ".gemini", "policies")),
      readers: [geminiPolicy],
    },
  ],
  connectFormat: {
    getServerListPath: MCP_SERVERS,
    forwarding: SHELL_REFERENCES,
    homeVariable: "GEMINI_CLI_HOME",
  },
};
