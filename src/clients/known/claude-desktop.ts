import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { objectOr } from "../../shared/json.ts";
import type { KnownClient } from "../client.ts";
import { MCP_SERVERS } from "../connect/entry-format.ts";
import { getAppDataFolder } from "../system-paths.ts";

/** The build from the Microsoft Store has an AppData folder of its own. */
function getStoreAppDataFolder({ home, env }: Places): string {
  const localAppData = env.LOCALAPPDATA ?? join(home, "AppData", "Local");

  return join(localAppData, "Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming");
}

export const claudeDesktop: KnownClient = {
  id: "claude-desktop",
  name: "Claude Desktop",
  syntax: "none",
  userFiles(places, platform) {
    const folders = [getAppDataFolder(places, platform)];
    if (platform === "win32") folders.push(getStoreAppDataFolder(places));

    return folders.map((folder) => join(folder, "Claude", "claude_desktop_config.json"));
  },
  readServerEntries: (file) => objectOr(file.mcpServers),
  exportFormat: {
    writeLocal: ({ command, args, env }) => ({ command, args, env }),
    writeRemote: () => undefined,
  },
  connectFormat: {
    mayStartOutsideShell: true,
    getServerListPath: MCP_SERVERS,
    forwarding: { kind: "nothing" },
  },
};
