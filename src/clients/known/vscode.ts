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
      userFiles: (places, platform) => [join(getUserFolder(places, platform), "settings.json")],
      projectFiles: (cwd) => [join(cwd, ".vscode", "settings.json")],
      readers: [readVsCodeSettings],
    },
  ],
  listNotes: (file) =>
    file.servers ? [] : ['VS Code reads "servers", so it may not be using this entry'],
  connectFormat: {
    getServerListPath: () => ["servers"],
    requiredFields: { type: "stdio" },
    forwarding: EDITOR_REFERENCES,
    canAsk: true,
  },
};
