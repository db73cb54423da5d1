import { join } from "node:path";
import { type KnownClient, listFileEntries } from "../client.ts";
import { EDITOR_REFERENCES, MCP_SERVERS } from "../connect/entry-format.ts";
import { readCursorPermissions } from "../read/settings.ts";

export const cursor: KnownClient = {
  id: "cursor",
  name: "Cursor",
  syntax: "editor",
  userFiles: ({ home }) => [join(home, ".cursor", "mcp.json")],
  projectFiles: [".cursor/mcp.json"],
  readServerEntries: listFileEntries,
  settings: [
    {
      userFiles: ({ home }) => [join(home, ".cursor", "cli-config.json")],
      projectFiles: (cwd) => [join(cwd, ".cursor", "cli.json")],
      readers: [readCursorPermissions],
    },
  ],
  connectFormat: { getServerListPath: MCP_SERVERS, forwarding: EDITOR_REFERENCES, canAsk: true },
};
