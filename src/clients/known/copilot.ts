import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { type KnownClient, listFileEntries } from "../client.ts";
import { MCP_SERVERS, SHELL_REFERENCES } from "../connect/entry-format.ts";
import { readCopilotSandbox, readDisabledServers, readServerAllowLists } from "../read/settings.ts";
import { getManagedSettingsPath } from "../system-paths.ts";

const getUserFolder = ({ home, env }: Places): string => env.COPILOT_HOME || join(home, ".copilot");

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
      userFiles: (places, platform) => [
        join(getUserFolder(places), "settings.json"),
        // Older versions keep their settings here.
        join(getUserFolder(places), "config.json"),
        getManagedSettingsPath(places, platform, "GitHubCopilot", "github-copilot"),
      ],
      projectFiles: (cwd) => [
        join(cwd, ".github", "copilot", "settings.json"),
        join(cwd, ".github", "copilot", "settings.local.json"),
      ],
      readers: [readDisabledServers, readServerAllowLists, readCopilotSandbox],
    },
  ],
  connectFormat: {
    getServerListPath: MCP_SERVERS,
    requiredFields: { type: "local", tools: ["*"] },
    forwarding: SHELL_REFERENCES,
    homeVariable: "COPILOT_HOME",
    readsMcpJson: true,
  },
};
