import { join } from "node:path";
import { claudeProject } from "../../config/claude.ts";
import { arrayOr, getOwn, type JsonObject, objectOr } from "../../shared/json.ts";
import type { KnownClient } from "../client.ts";
import { MCP_SERVERS } from "../connect/entry-format.ts";
import { claudePermissions, disabledServers, serverPolicy } from "../read/settings.ts";
import { getManagedSettingsPath } from "../system-paths.ts";

function listOffProjects(file: JsonObject, name: string, cwd: string): string[] {
  const thisProject = claudeProject(file, cwd);

  const turnsOffOrReplaces = (project: unknown): boolean => {
    const { disabledMcpServers, mcpServers } = objectOr(project);

    return (
      arrayOr(disabledMcpServers).includes(name) || Boolean(getOwn(objectOr(mcpServers), name))
    );
  };

  return Object.entries(objectOr(file.projects))
    .filter(([, project]) => project !== thisProject && turnsOffOrReplaces(project))
    .map(([folder]) => folder);
}

/** It has no `projectFiles`, because we read .mcp.json in place. */
export const claudeCode: KnownClient = {
  id: "claude-code",
  name: "Claude Code",
  syntax: "claude",
  millisecondTimeout: true,
  userFiles: ({ home, env }) => [join(env.CLAUDE_CONFIG_DIR || home, ".claude.json")],
  readServerEntries: (file) => objectOr(file.mcpServers),
  getProjectSection: claudeProject,
  readers: [disabledServers],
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
      readers: [claudePermissions, disabledServers, serverPolicy],
    },
  ],
  listOffProjects,
  connectFormat: {
    getServerListPath: MCP_SERVERS,
    requiredFields: { type: "stdio" },
    forwarding: { kind: "everything" },
    readsMcpJson: true,
    canAsk: true,
  },
};
