import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { type KnownClient, listFileEntries } from "../client.ts";
import { MCP_SERVERS, SHELL_REFERENCES } from "../connect/entry-format.ts";
import { readCopilotSandbox, readDisabledServers, readServerAllowLists } from "../read/settings.ts";
import { type AdminFolders, getAdminFolder } from "../system-paths.ts";

const getUserFolder = ({ home, env }: Places): string => env.COPILOT_HOME || join(home, ".copilot");

const ADMIN_FOLDERS: AdminFolders = {
  linux: "/etc/github-copilot",
  darwin: "/Library/Application Support/GitHubCopilot",
  win32: ["ProgramFiles", "GitHubCopilot"],
};

export const copilot: KnownClient = {
  id: "copilot",
  name: "Copilot CLI",
  syntax: "gemini",
  millisecondTimeout: true,
  userFiles: (places) => [join(getUserFolder(places), "mcp-config.json")],
  projectFiles: [".github/mcp.json"],
  readServerEntries: listFileEntries,
  settings: [
    {
      userFiles: (search) => [
        join(getUserFolder(search.places), "settings.json"),
        // Older versions keep their settings here.
        join(getUserFolder(search.places), "config.json"),
        join(getAdminFolder(search, ADMIN_FOLDERS), "managed-settings.json"),
      ],
      projectFiles: (cwd) => [
        join(cwd, ".github", "copilot", "settings.json"),
        join(cwd, ".github", "copilot", "settings.local.json"),
      ],
      readers: [readDisabledServers, readServerAllowLists, readCopilotSandbox],
    },
    {
      userFiles: ({ places, files }) => [
        ...files.list(join(getUserFolder(places), "hooks"), ".json"),
        ...files.list(join(getUserFolder(places), "agents"), ".md"),
      ],
      projectFiles: (cwd, { files }) => [
        ...files.list(join(cwd, ".github", "hooks"), ".json"),
        ...files.list(join(cwd, ".github", "agents"), ".md"),
      ],
      readers: [],
    },
  ],
  listToolPrefixes: (server) => [`${server}/`],
  exportFormat: {
    writeLocal: ({ command, args, env, cwd, timeoutMs }) => ({
      type: "local",
      command,
      args,
      env,
      cwd,
      timeout: timeoutMs,
    }),
    writeRemote: ({ type, url, headers, timeoutMs, oauth }) => ({
      type,
      url,
      headers,
      timeout: timeoutMs,
      oauthClientId: oauth.clientId,
    }),
    writeEntryRules: ({ kept }) => ({ tools: kept ?? ["*"] }),
  },
  connectFormat: {
    getServerListPath: MCP_SERVERS,
    requiredFields: { type: "local", tools: ["*"] },
    forwarding: SHELL_REFERENCES,
    homeVariable: "COPILOT_HOME",
    readsMcpJson: true,
  },
};
