import { join } from "node:path";
import type { Places } from "../../../shared/files/places.ts";
import { getOwn, type JsonObject, mapValues, objectOr } from "../../../shared/json.ts";
import type { FileContext, KnownClient } from "../../client.ts";
import { MCP_SERVERS, SHELL_REFERENCES } from "../../connect/entry-format.ts";
import { listPolicyFiles, readGeminiPolicy } from "./policies.ts";
import { readGeminiSettings } from "./settings.ts";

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
  readers: [readGeminiSettings],
  inheritEnv: "no-secrets",
  settings: [
    {
      userFiles: (places) => listPolicyFiles(join(getUserFolder(places), "policies")),
      projectFiles: (cwd) => listPolicyFiles(join(cwd, ".gemini", "policies")),
      readers: [readGeminiPolicy],
    },
  ],
  connectFormat: {
    getServerListPath: MCP_SERVERS,
    forwarding: SHELL_REFERENCES,
    homeVariable: "GEMINI_CLI_HOME",
  },
};

const GEMINI_SETTINGS = ["mcp", "general", "security", "ui", "selectedAuthType"];
const OTHER_CLIENTS_VARIABLE = /\$\{(?:env:|input:|file:|workspaceFolder|userHome)/;
const BARE_VARIABLE = /"(?:Bearer )?\$[A-Z_][A-Z0-9_]+"/;

/** Whether a file of unknown origin has what only Gemini CLI's settings have, such as a value that is `$NAME`. */
export function looksLikeGemini(file: JsonObject): boolean {
  const entries = Object.values(objectOr(file.mcpServers)).map(objectOr);
  const text = JSON.stringify(entries);
  if (entries.length === 0 || OTHER_CLIENTS_VARIABLE.test(text)) return false;

  return (
    GEMINI_SETTINGS.some((key) => key in file) ||
    entries.some((entry) => "httpUrl" in entry || "trust" in entry) ||
    BARE_VARIABLE.test(text)
  );
}
