import { join } from "node:path";
import { type KnownClient, listFileEntries } from "../client.ts";
import { EDITOR_REFERENCES, MCP_SERVERS } from "../connect/entry-format.ts";
import { readCursorPermissions } from "../read/settings.ts";
import { type AdminFolders, getAdminFolder } from "../system-paths.ts";
import { listScopes } from "../write/export-format.ts";

const ADMIN_FOLDERS: AdminFolders = {
  linux: "/etc/cursor",
  darwin: "/Library/Application Support/Cursor",
  win32: ["ProgramData", "Cursor"],
};

export const cursor: KnownClient = {
  id: "cursor",
  name: "Cursor",
  syntax: "editor",
  userFiles: ({ home }) => [join(home, ".cursor", "mcp.json")],
  projectFiles: [".cursor/mcp.json"],
  readServerEntries: listFileEntries,
  settings: [
    {
      userFiles: ({ places }) => [join(places.home, ".cursor", "cli-config.json")],
      projectFiles: (cwd) => [join(cwd, ".cursor", "cli.json")],
      readers: [readCursorPermissions],
    },
    {
      userFiles: (search) => [
        join(search.places.home, ".cursor", "hooks.json"),
        join(getAdminFolder(search, ADMIN_FOLDERS), "hooks.json"),
      ],
      projectFiles: (cwd) => [join(cwd, ".cursor", "hooks.json")],
      readers: [],
    },
  ],
  // Its hooks get a tool's name without the server's.
  listToolPrefixes: () => ["MCP:"],
  exportFormat: {
    writeLocal: ({ command, args, env, envFile, cwd }) => ({ command, args, env, envFile, cwd }),
    writeRemote: ({ url, headers, oauth }) => ({
      url,
      headers,
      auth: {
        CLIENT_ID: oauth.clientId,
        CLIENT_SECRET: oauth.clientSecret,
        scopes: listScopes(oauth),
      },
    }),
  },
  connectFormat: {
    mayStartOutsideShell: true,
    getServerListPath: MCP_SERVERS,
    forwarding: EDITOR_REFERENCES,
    canAsk: true,
  },
};
