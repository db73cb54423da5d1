// Windsurf is also sold as Devin Desktop, whose files have that name.
import { basename, join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { objectOr, omitEmptyValues } from "../../shared/json.ts";
import { type KnownClient, listFileEntries } from "../client.ts";
import { EDITOR_REFERENCES, MCP_SERVERS } from "../connect/entry-format.ts";
import { readClaudePermissions } from "../read/settings.ts";
import { type AdminFolders, getAdminFolder, getAppDataFolder } from "../system-paths.ts";

function getDevinFolder(places: Places, platform: NodeJS.Platform): string {
  const parent = platform === "win32" ? getAppDataFolder(places, platform) : places.configHome;

  return join(parent, "devin");
}

const ADMIN_FOLDERS: AdminFolders = {
  linux: "/etc/windsurf",
  darwin: "/Library/Application Support/Windsurf",
  win32: ["ProgramData", "Windsurf"],
};

export const windsurf: KnownClient = {
  id: "windsurf",
  name: "Windsurf",
  syntax: "editor",
  userFiles: (places, platform) => [
    join(places.home, ".codeium", "windsurf", "mcp_config.json"),
    join(getDevinFolder(places, platform), "config.json"),
    join(getDevinFolder(places, platform), "mcp_config.json"),
  ],
  projectFiles: [
    ".devin/config.json",
    ".devin/mcp_config.json",
    ".devin/config.local.json",
    ".devin/mcp_config.local.json",
  ],
  readServerEntries(file, context) {
    // config.json has other settings too, which must not be taken for servers.
    const hasOtherSettings = basename(context.path).startsWith("config.");

    return hasOtherSettings ? objectOr(file.mcpServers) : listFileEntries(file, context);
  },
  readers: [readClaudePermissions],
  settings: [
    {
      userFiles: (search) => [
        join(search.places.home, ".codeium", "windsurf", "hooks.json"),
        join(getAdminFolder(search, ADMIN_FOLDERS), "hooks.json"),
      ],
      projectFiles: (cwd) => [join(cwd, ".windsurf", "hooks.json")],
      readers: [],
    },
  ],
  exportFormat: {
    writeLocal: ({ command, args, env }) => ({ command, args, env }),
    writeRemote: ({ url, headers }) => ({ serverUrl: url, headers }),
    writeEntryRules: ({ isOn, hidden }) =>
      omitEmptyValues({ disabled: !isOn || undefined, disabledTools: hidden.names }),
  },
  connectFormat: {
    mayStartOutsideShell: true,
    getServerListPath: MCP_SERVERS,
    forwarding: EDITOR_REFERENCES,
  },
};
