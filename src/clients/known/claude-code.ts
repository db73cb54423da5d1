import { join } from "node:path";
import { getClaudeProjectState } from "../../config/claude.ts";
import { objectOr } from "../../shared/json.ts";
import type { KnownClient } from "../client.ts";
import { MCP_SERVERS } from "../connect/entry-format.ts";
import {
  readClaudePermissions,
  readDisabledServers,
  readServerAllowLists,
} from "../read/settings.ts";
import { getManagedSettingsPath } from "../system-paths.ts";

/** It has no `projectFiles`, because we read .mcp.json in place. */
export const claudeCode: KnownClient = {
  id: "claude-code",
  name: "Claude Code",
  syntax: "claude",
  millisecondTimeout: true,
  userFiles: ({ home, env }) => [join(env.CLAUDE_CONFIG_DIR || home, ".claude.json")],
  readServerEntries: (file) => objectOr(file.mcpServers),
  getProjectSection: getClaudeProjectState,
  readers: [readDisabledServers],
  settings: [
    {
      userFiles: (places, platform) => [
        join(places.env.CLAUDE_CONFIG_DIR || join(places.home, ".claude"), "settings.json"),
        getManagedSettingsPath(places, platform, "ClaudeCode", "claude-code"),
      ],
      projectFiles: (cwd) => [
        join(cwd, ".claude", "settings.json"),
        join(cwd, ".claude", "settings.local.json"),
      ],
      readers: [readClaudePermissions, readDisabledServers, readServerAllowLists],
    },
  ],
  listProjects: (file) => Object.keys(objectOr(file.projects)),
  connectFormat: {
    getServerListPath: MCP_SERVERS,
    requiredFields: { type: "stdio" },
    forwarding: { kind: "everything" },
    readsMcpJson: true,
    canAsk: true,
  },
};
