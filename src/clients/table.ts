import { basename, join, sep } from "node:path";
import { claudeProject } from "../config/claude.ts";
import { listServers } from "../config/server-list.ts";
import type { Places } from "../shared/files/places.ts";
import { arrayOr, type JsonObject, mapValues, objectOr, own } from "../shared/json.ts";
import { codexLosses, codexServers } from "./codex.ts";
import { byReference, MCP_SERVERS, type Wiring } from "./connect/entry-format.ts";
import { geminiPolicy, geminiSettings, looksLikeGemini, policyFiles } from "./gemini.ts";
import { mergeOpenCode, openCodeList, openCodeServers } from "./opencode.ts";
import type { Syntax } from "./read/convert-value.ts";
import { mergeDeep } from "./read/merge-files.ts";
import {
  claudePermissions,
  copilotSandbox,
  cursorPermissions,
  disabledServers,
  type ForeignServer,
  type SettingsReader,
  serverPolicy,
  vsCodeSettings,
} from "./read/settings.ts";

/** Files that list no servers, and can restrict them. */
interface SettingsFiles {
  user(places: Places, platform: NodeJS.Platform): string[];
  project(cwd: string): string[];
  readers: SettingsReader[];
}

export interface Client {
  id: string;
  name: string;
  /** The variables that it expands. */
  syntax: Syntax;
  /** Its `timeout` is in milliseconds. */
  millisecondTimeout?: true;
  /** It keeps some of the shell's variables from a server. */
  inheritEnv?: false | "no-secrets";
  userFiles(places: Places, platform: NodeJS.Platform): string[];
  /** Relative to the project, lowest first. */
  projectFiles?: string[];
  /** The servers of a file, by name. */
  servers(
    file: JsonObject,
    context: { path: string; places: Places; read(path: string): JsonObject },
  ): JsonObject;
  /** Its files are merged field by field. Otherwise a project's entry replaces the user's whole. */
  merge?(lower: JsonObject, higher: JsonObject): JsonObject;
  /** What its user file keeps for this project alone, which outranks `.mcp.json`. */
  projectPart?(file: JsonObject, cwd: string): JsonObject;
  /** They read what its files of servers say outside the entries. */
  readers?: SettingsReader[];
  settings?: SettingsFiles[];
  /** Things to say about a server of this file. */
  notes?(file: JsonObject, server: ForeignServer, cwd: string): string[];
  /** The other projects in which this file turns a server off, or puts another in its place. */
  listOffProjects?(file: JsonObject, server: string, cwd: string): string[];
  /** What this file has for a server, and `servers` leaves behind. */
  lossesOf?(file: JsonObject, server: string): string[];
}

export type KnownClient = Client & { wiring: Wiring };

function appData({ home, env, configHome }: Places, platform: NodeJS.Platform): string {
  if (platform === "darwin") return join(home, "Library", "Application Support");
  return platform === "win32" ? (env.APPDATA ?? join(home, "AppData", "Roaming")) : configHome;
}

export const listed = (file: JsonObject, { path }: { path: string }): JsonObject =>
  Object.fromEntries(listServers(file, path).map(({ name, raw }) => [name, raw]));

const inProject =
  (...names: string[]) =>
  (cwd: string): string[] =>
    names.map((name) => join(cwd, name));

const MANAGED = "managed-settings.json";

/** Where an administrator puts a client's settings: under `name`, or `linuxName` in /etc. */
function managed(
  { env }: Places,
  platform: NodeJS.Platform,
  name: string,
  linuxName: string,
): string {
  if (platform === "darwin") return join("/Library/Application Support", name, MANAGED);
  if (platform === "win32") return join(env.ProgramFiles ?? "C:\\Program Files", name, MANAGED);
  return join("/etc", linuxName, MANAGED);
}

function listOffProjects(file: JsonObject, name: string, cwd: string): string[] {
  return Object.entries(objectOr(file.projects))
    .filter(([, project]) => project !== claudeProject(file, cwd))
    .filter(([, project]) => {
      const { disabledMcpServers, mcpServers } = objectOr(project);
      return arrayOr(disabledMcpServers).includes(name) || own(objectOr(mcpServers), name);
    })
    .map(([folder]) => folder);
}

const copilotHome = ({ home, env }: Places): string => env.COPILOT_HOME || join(home, ".copilot");

const devinHome = (places: Places, platform: NodeJS.Platform): string =>
  join(platform === "win32" ? appData(places, platform) : places.configHome, "devin");

const geminiHome = ({ home, env }: Places): string => join(env.GEMINI_CLI_HOME || home, ".gemini");

/** The Microsoft Store's build keeps its AppData elsewhere. */
const storeAppData = ({ home, env }: Places): string =>
  join(
    env.LOCALAPPDATA ?? join(home, "AppData", "Local"),
    "Packages",
    "Claude_pzs8sxrjxfjjc",
    "LocalCache",
    "Roaming",
  );

export const CLIENTS: KnownClient[] = [
  {
    id: "cursor",
    name: "Cursor",
    syntax: "editor",
    userFiles: ({ home }) => [join(home, ".cursor", "mcp.json")],
    projectFiles: [".cursor/mcp.json"],
    servers: listed,
    settings: [
      {
        user: ({ home }) => [join(home, ".cursor", "cli-config.json")],
        project: inProject(".cursor/cli.json"),
        readers: [cursorPermissions],
      },
    ],
    wiring: { list: MCP_SERVERS, forwarding: byReference.editor, canAsk: true },
  },
  {
    // Its project file, .mcp.json, is used in place.
    id: "claude-code",
    name: "Claude Code",
    syntax: "claude",
    millisecondTimeout: true,
    userFiles: ({ home, env }) => [join(env.CLAUDE_CONFIG_DIR || home, ".claude.json")],
    servers: (file) => objectOr(file.mcpServers),
    projectPart: claudeProject,
    readers: [disabledServers],
    settings: [
      {
        user: (places, platform) => [
          join(places.env.CLAUDE_CONFIG_DIR || join(places.home, ".claude"), "settings.json"),
          managed(places, platform, "ClaudeCode", "claude-code"),
        ],
        project: inProject(".claude/settings.json", ".claude/settings.local.json"),
        readers: [claudePermissions, disabledServers, serverPolicy],
      },
    ],
    listOffProjects,
    wiring: {
      list: MCP_SERVERS,
      fixed: { type: "stdio" },
      forwarding: { kind: "everything" },
      readsMcpJson: true,
      canAsk: true,
    },
  },
  {
    id: "claude-desktop",
    name: "Claude Desktop",
    syntax: "none",
    userFiles: (places, platform) =>
      [appData(places, platform), ...(platform === "win32" ? [storeAppData(places)] : [])].map(
        (folder) => join(folder, "Claude", "claude_desktop_config.json"),
      ),
    servers: (file) => objectOr(file.mcpServers),
    wiring: { list: MCP_SERVERS, forwarding: { kind: "nothing" } },
  },
  {
    id: "codex",
    name: "Codex",
    syntax: "none",
    userFiles: ({ home, env }) => [join(env.CODEX_HOME || join(home, ".codex"), "config.toml")],
    projectFiles: [".codex/config.toml"],
    servers: codexServers,
    merge: mergeDeep,
    inheritEnv: false,
    lossesOf: codexLosses,
    wiring: {
      list: () => ["mcp_servers"],
      forwarding: { kind: "list", field: "env_vars" },
      homeVariable: "CODEX_HOME",
      canAsk: true,
    },
  },
  {
    id: "copilot",
    name: "Copilot CLI",
    syntax: "gemini",
    millisecondTimeout: true,
    userFiles: (places) => [join(copilotHome(places), "mcp-config.json")],
    projectFiles: [".github/mcp.json"],
    servers: listed,
    settings: [
      {
        user: (places, platform) => [
          join(copilotHome(places), "settings.json"),
          // Older versions keep their settings here.
          join(copilotHome(places), "config.json"),
          managed(places, platform, "GitHubCopilot", "github-copilot"),
        ],
        project: inProject(".github/copilot/settings.json", ".github/copilot/settings.local.json"),
        readers: [disabledServers, serverPolicy, copilotSandbox],
      },
    ],
    wiring: {
      list: MCP_SERVERS,
      fixed: { type: "local", tools: ["*"] },
      forwarding: byReference.shell,
      homeVariable: "COPILOT_HOME",
      readsMcpJson: true,
    },
  },
  {
    id: "windsurf",
    name: "Windsurf",
    syntax: "editor",
    // It is also sold as Devin Desktop, with files of that name.
    userFiles: (places, platform) => [
      join(places.home, ".codeium", "windsurf", "mcp_config.json"),
      join(devinHome(places, platform), "config.json"),
      join(devinHome(places, platform), "mcp_config.json"),
    ],
    projectFiles: [
      ".devin/config.json",
      ".devin/mcp_config.json",
      ".devin/config.local.json",
      ".devin/mcp_config.local.json",
    ],
    servers: (file, context) =>
      basename(context.path).startsWith("config.")
        ? objectOr(file.mcpServers)
        : listed(file, context),
    readers: [claudePermissions],
    wiring: { list: MCP_SERVERS, forwarding: byReference.editor },
  },
  {
    id: "vscode",
    name: "VS Code",
    syntax: "editor",
    userFiles: (...where) => [join(appData(...where), "Code", "User", "mcp.json")],
    projectFiles: [".vscode/mcp.json"],
    servers: listed,
    settings: [
      {
        user: (...where) => [join(appData(...where), "Code", "User", "settings.json")],
        project: inProject(".vscode/settings.json"),
        readers: [vsCodeSettings],
      },
    ],
    notes: (file) =>
      file.servers ? [] : ['VS Code reads "servers", so it may not be using this entry'],
    wiring: {
      list: () => ["servers"],
      fixed: { type: "stdio" },
      forwarding: byReference.editor,
      canAsk: true,
    },
  },
  {
    id: "gemini",
    name: "Gemini CLI",
    syntax: "gemini",
    millisecondTimeout: true,
    userFiles: (places) => [join(geminiHome(places), "settings.json")],
    projectFiles: [".gemini/settings.json"],
    servers(file, { places, read }) {
      const switches = file.mcpServers
        ? read(join(geminiHome(places), "mcp-server-enablement.json"))
        : {};
      return mapValues(objectOr(file.mcpServers), (raw, name) => {
        const isOff = objectOr(own(switches, name.toLowerCase())).enabled === false;
        return isOff ? { ...objectOr(raw), enabled: false } : raw;
      });
    },
    readers: [geminiSettings],
    inheritEnv: "no-secrets",
    settings: [
      {
        user: (places) => policyFiles(join(geminiHome(places), "policies")),
        project: (cwd) => policyFiles(join(cwd, ".gemini", "policies")),
        readers: [geminiPolicy],
      },
    ],
    wiring: { list: MCP_SERVERS, forwarding: byReference.shell, homeVariable: "GEMINI_CLI_HOME" },
  },
  {
    id: "opencode",
    name: "OpenCode",
    syntax: "opencode",
    millisecondTimeout: true,
    userFiles: ({ configHome }) =>
      ["json", "jsonc"].map((type) => join(configHome, "opencode", `opencode.${type}`)),
    projectFiles: [
      "opencode.json",
      "opencode.jsonc",
      ".opencode/opencode.json",
      ".opencode/opencode.jsonc",
    ],
    servers: openCodeServers,
    merge: mergeOpenCode,
    wiring: {
      list: openCodeList,
      fixed: { type: "local" },
      hasCommandList: true,
      forwarding: { kind: "everything" },
    },
  },
];

/** The ends of paths that only one client uses. */
const TELLING_PATHS: Record<string, string> = {
  ".claude.json": "claude-code",
  "mcp-config.json": "copilot",
  ".github/mcp.json": "copilot",
  ".cursor/mcp.json": "cursor",
  ".vscode/mcp.json": "vscode",
  ".gemini/settings.json": "gemini",
};

/** The client for a snippet, or for the file at `path`, that could be anyone's. */
export function guessClient(file: JsonObject, path?: string): Client {
  const byId = (id: string): Client => CLIENTS.find((client) => client.id === id) as Client;
  const told = Object.entries(TELLING_PATHS).find(([end]) => path?.endsWith(join(sep, end)));
  if (told) return byId(told[1]);
  if (path && looksLikeGemini(file)) return byId("gemini");
  const nested = objectOr(file.mcp);
  const any: Client = {
    id: "file",
    name: "a file",
    syntax: "any",
    userFiles: () => [],
    servers: listed,
  };
  if (file.mcp_servers) return byId("codex");
  const isOpenCode = Object.values(objectOr(nested.servers)).some((raw) =>
    /^(?:local|remote)$/.test(String(objectOr(raw).type)),
  );
  if (nested.servers && !isOpenCode)
    return { ...any, servers: (_, context) => listed(nested, context) };
  return file.mcp && !file.mcpServers ? byId("opencode") : any;
}
