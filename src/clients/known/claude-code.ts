import { join } from "node:path";
import { getClaudeProjectState, listClaudeProjectFolders } from "../../config/claude.ts";
import { objectOr, stringOr } from "../../shared/json.ts";
import type { KnownClient } from "../client.ts";
import { MCP_SERVERS } from "../connect/entry-format.ts";
import type { FileSearch } from "../read/client-files.ts";
import {
  readClaudePermissions,
  readDisabledServers,
  readServerAllowLists,
  type SettingsReader,
  turnOffWhen,
} from "../read/settings.ts";
import { getAdminFolder } from "../system-paths.ts";
import { addToList, listRuleItems } from "../write/export-format.ts";

const getUserFolder = ({ places: { env, home } }: Pick<FileSearch, "places">): string =>
  env.CLAUDE_CONFIG_DIR || join(home, ".claude");

const getManagedFolder = (search: FileSearch): string =>
  search.places.env.CLAUDE_CODE_MANAGED_SETTINGS_PATH ||
  getAdminFolder(search, {
    linux: "/etc/claude-code",
    darwin: "/Library/Application Support/ClaudeCode",
    win32: ["ProgramFiles", "ClaudeCode"],
  });

const listUserSettings = (search: FileSearch): string[] => [
  join(getUserFolder(search), "settings.json"),
  // Its copy of the settings that an organization sends.
  join(getUserFolder(search), "remote-settings.json"),
  join(getManagedFolder(search), "managed-settings.json"),
  ...search.files.list(join(getManagedFolder(search), "managed-settings.d"), ".json"),
];

const listProjectSettings = (project: string): string[] =>
  listClaudeProjectFolders(project).flatMap((folder) => [
    join(folder, ".claude", "settings.json"),
    join(folder, ".claude", "settings.local.json"),
  ]);

/** When an administrator lists the servers, Claude Code runs no others. */
const readManagedServers: SettingsReader = (file, { name }) => {
  const { mcpServers } = file.content;

  return turnOffWhen(mcpServers && !Object.hasOwn(objectOr(mcpServers), name), "mcpServers", file);
};

/** Agents, commands and skills can each have hooks, and lists of tools. */
const listAgentFiles = (folder: string, { files }: FileSearch): string[] => [
  ...files.list(join(folder, "agents"), ".md", 3),
  ...files.list(join(folder, "commands"), ".md", 3),
  ...files.list(join(folder, "skills"), "SKILL.md", 1),
];

function listPluginFiles(search: FileSearch): string[] {
  const { plugins } = search.files.tryRead(
    join(getUserFolder(search), "plugins", "installed_plugins.json"),
  );

  return Object.values(objectOr(plugins))
    .flat()
    .flatMap((plugin) => stringOr(objectOr(plugin).installPath) ?? [])
    .flatMap((folder) => [join(folder, "hooks", "hooks.json"), ...listAgentFiles(folder, search)]);
}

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
      userFiles: listUserSettings,
      projectFiles: listProjectSettings,
      readers: [readClaudePermissions, readDisabledServers, readServerAllowLists],
    },
    {
      userFiles: (search) => [join(getManagedFolder(search), "managed-mcp.json")],
      readers: [readManagedServers],
    },
    {
      userFiles: (search) => [
        ...listAgentFiles(getUserFolder(search), search),
        ...listAgentFiles(join(getManagedFolder(search), ".claude"), search),
        ...listPluginFiles(search),
      ],
      projectFiles: (project, search) =>
        listClaudeProjectFolders(project).flatMap((folder) =>
          listAgentFiles(join(folder, ".claude"), search),
        ),
      readers: [],
    },
  ],
  listProjects: (file) => Object.keys(objectOr(file.projects)),
  exportFormat: {
    writeLocal: ({ command, args, env, timeoutMs }) => ({
      type: "stdio",
      command,
      args,
      env,
      timeout: timeoutMs,
    }),
    writeRemote({ type, url, headers, timeoutMs, oauth }) {
      const { clientId, callbackPort, scope: scopes, authServerMetadataUrl } = oauth;

      return {
        type,
        url,
        headers,
        timeout: timeoutMs,
        oauth: { clientId, callbackPort, scopes, authServerMetadataUrl },
      };
    },
    outerRules: {
      getFile: (search) => join(getUserFolder(search), "settings.json"),
      buildPatches(file, server, { hidden, asked }) {
        const toFullNames = (tools: typeof hidden): string[] =>
          listRuleItems(tools).map((tool) => `mcp__${server}__${tool}`);

        return [
          ...addToList(file, ["permissions", "deny"], toFullNames(hidden)),
          ...addToList(file, ["permissions", "ask"], toFullNames(asked)),
        ];
      },
    },
  },
  connectFormat: {
    getServerListPath: MCP_SERVERS,
    requiredFields: { type: "stdio" },
    forwarding: { kind: "everything" },
    readsMcpJson: true,
    canAsk: true,
  },
};
