import { join } from "node:path";
import {
  getOwn,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../../../shared/json.ts";
import type { FileContext, KnownClient } from "../../client.ts";
import { MCP_SERVERS, SHELL_REFERENCES } from "../../connect/entry-format.ts";
import { addToList, listScopes } from "../../write/export-format.ts";
import { GEMINI_SETTINGS_FILES, getSystemFiles, getUserFolder } from "./files.ts";
import { readGeminiSettings } from "./settings.ts";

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
  addOtherFiles(user, project, search) {
    const { defaults, overrides } = getSystemFiles(search);

    return [
      { path: defaults, inProject: false },
      ...user,
      ...project,
      { path: overrides, inProject: false },
    ];
  },
  readServerEntries: listGeminiServers,
  readers: [readGeminiSettings],
  inheritEnv: "no-secrets",
  settings: GEMINI_SETTINGS_FILES,
  listToolPrefixes: (server) => [`mcp_${server}_`],
  exportFormat: {
    writeLocal: ({ command, args, env, cwd, timeoutMs }) => ({
      command,
      args,
      env,
      cwd,
      timeout: timeoutMs,
    }),
    writeRemote({ type, url, headers, timeoutMs, oauth }) {
      const { clientId, clientSecret, callbackUrl: redirectUri } = oauth;

      return {
        ...(type === "sse" ? { type, url } : { httpUrl: url }),
        headers,
        timeout: timeoutMs,
        oauth: { clientId, clientSecret, redirectUri, scopes: listScopes(oauth) },
      };
    },
    writeEntryRules: ({ kept, hidden }) =>
      kept ? { includeTools: kept } : omitEmptyValues({ excludeTools: hidden.names }),
    outerRules: {
      buildPatches: (file, server, { asked }) =>
        addToList(
          file,
          ["tools", "confirmationRequired"],
          asked.patterns.includes("*")
            ? [`mcp_${server}_*`]
            : asked.names.map((tool) => `mcp_${server}_${tool}`),
        ),
    },
  },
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
