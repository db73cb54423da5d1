import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { type KnownClient, listFileEntries } from "../client.ts";
import { EDITOR_REFERENCES } from "../connect/entry-format.ts";
import { readVsCodeSettings } from "../read/settings.ts";
import { getAppDataFolder } from "../system-paths.ts";

const getUserFolder = (places: Places, platform: NodeJS.Platform): string =>
  join(getAppDataFolder(places, platform), "Code", "User");

export const vsCode: KnownClient = {
  id: "vscode",
  name: "VS Code",
  syntax: "editor",
  userFiles: (places, platform) => [join(getUserFolder(places, platform), "mcp.json")],
  projectFiles: [".vscode/mcp.json"],
  readServerEntries: listFileEntries,
  settings: [
    {
      userFiles: ({ places, platform }) => [join(getUserFolder(places, platform), "settings.json")],
      projectFiles: (cwd) => [join(cwd, ".vscode", "settings.json")],
      readers: [readVsCodeSettings],
    },
    {
      userFiles: ({ places, platform, files }) =>
        files.list(join(getUserFolder(places, platform), "prompts"), ".md"),
      projectFiles: (cwd, { files }) => [
        ...files.list(join(cwd, ".github", "hooks"), ".json"),
        ...files.list(join(cwd, ".github", "agents"), ".md"),
        ...files.list(join(cwd, ".github", "prompts"), ".md"),
      ],
      readers: [],
    },
  ],
  listToolPrefixes: (server) => [`${server}/`, `mcp_${server}_`],
  listNotes: (file) =>
    file.servers ? [] : ['VS Code reads "servers", so it may not be using this entry'],
  exportFormat: {
    writeLocal: ({ command, args, env, envFile, cwd }) => ({
      type: "stdio",
      command,
      args,
      env,
      envFile,
      cwd,
    }),
    writeRemote: ({ type, url, headers }) => ({ type, url, headers }),
    outerRules: {
      getFile: ({ places, platform }) => join(getUserFolder(places, platform), "settings.json"),
      buildPatches: (_, server, { asked }) =>
        asked.names.map((tool) => ({
          path: ["chat.tools.eligibleForAutoApproval", `${server}/${tool}`],
          value: false,
        })),
    },
  },
  connectFormat: {
    mayStartOutsideShell: true,
    getServerListPath: () => ["servers"],
    requiredFields: { type: "stdio" },
    forwarding: EDITOR_REFERENCES,
    canAsk: true,
  },
};
