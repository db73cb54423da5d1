import { join } from "node:path";
import type { Places } from "../../files/places.ts";
import { arrayOr, type JsonObject, mapValues, objectOr, own } from "../../model/json.ts";
import { listServers } from "../server-list.ts";
import type { Syntax } from "./convert-value.ts";

export interface Client {
  id: string;
  name: string;
  /** The variables that it expands. */
  syntax: Syntax;
  /** Its `timeout` is in milliseconds. */
  millisecondTimeout?: true;
  userFiles(places: Places, platform: NodeJS.Platform): string[];
  /** Relative to the project. */
  projectFiles?: string[];
  /** The servers of a file, by name. `beside` reads a file in the same folder. */
  servers(file: JsonObject, context: { path: string; cwd: string; beside(name: string): JsonObject }): JsonObject;
  /** Servers that its user file keeps for this project alone. */
  localServers?(file: JsonObject, cwd: string): JsonObject;
}

function appData({ home, env, configHome }: Places, platform: NodeJS.Platform): string {
  if (platform === "darwin") return join(home, "Library", "Application Support");
  return platform === "win32" ? (env.APPDATA ?? join(home, "AppData", "Roaming")) : configHome;
}

const listed = (file: JsonObject, { path }: { path: string }): JsonObject =>
  Object.fromEntries(listServers(file, path).map(({ name, raw }) => [name, raw]));

/** Some clients keep "off" outside the entry. */
const turnOff = (servers: unknown, isOff: (name: string) => boolean): JsonObject =>
  mapValues(objectOr(servers), (raw, name) => (isOff(name) ? { ...objectOr(raw), enabled: false } : raw));

function claudeServers(servers: (project: JsonObject) => unknown, file: JsonObject, cwd: string): JsonObject {
  const projects = objectOr(file.projects);
  const project = objectOr(own(projects, cwd) ?? own(projects, cwd.replaceAll("\\", "/")));
  return turnOff(servers(project), (name) => arrayOr(project.disabledMcpServers).includes(name));
}

/** OpenCode turns tools off by `server_tool` patterns at the top of the file. */
function openCodeServers(file: JsonObject): JsonObject {
  const rules = [...Object.entries(objectOr(file.tools)), ...Object.entries(objectOr(file.permission))];
  const denied = rules.filter(([, rule]) => rule === false || rule === "deny").map(([pattern]) => pattern);
  return mapValues(objectOr(file.mcp), (raw, name) => {
    const own = denied.filter((pattern) => pattern.startsWith(`${name}_`) || pattern === `${name}*`);
    const disabledTools = own.map((pattern) => pattern.slice(name.length).replace(/^_/, ""));
    return disabledTools.length > 0 ? { ...objectOr(raw), disabledTools } : raw;
  });
}

export const CLIENTS: Client[] = [
  {
    id: "cursor",
    name: "Cursor",
    syntax: "editor",
    userFiles: ({ home }) => [join(home, ".cursor", "mcp.json")],
    projectFiles: [".cursor/mcp.json"],
    servers: listed,
  },
  {
    // Its project file, .mcp.json, is used in place.
    id: "claude-code",
    name: "Claude Code",
    syntax: "claude",
    millisecondTimeout: true,
    userFiles: ({ home, env }) => [join(env.CLAUDE_CONFIG_DIR || home, ".claude.json")],
    servers: (file, { cwd }) => claudeServers(() => file.mcpServers, file, cwd),
    localServers: (file, cwd) => claudeServers((project) => project.mcpServers, file, cwd),
  },
  {
    id: "claude-desktop",
    name: "Claude Desktop",
    syntax: "none",
    userFiles: (...where) => [join(appData(...where), "Claude", "claude_desktop_config.json")],
    servers: (file) => objectOr(file.mcpServers),
  },
  {
    id: "codex",
    name: "Codex",
    syntax: "none",
    userFiles: ({ home, env }) => [join(env.CODEX_HOME || join(home, ".codex"), "config.toml")],
    projectFiles: [".codex/config.toml"],
    servers: (file) => objectOr(file.mcp_servers),
  },
  {
    id: "windsurf",
    name: "Windsurf",
    syntax: "editor",
    userFiles: ({ home }) => [join(home, ".codeium", "windsurf", "mcp_config.json")],
    servers: listed,
  },
  {
    id: "vscode",
    name: "VS Code",
    syntax: "editor",
    userFiles: (...where) => [join(appData(...where), "Code", "User", "mcp.json")],
    projectFiles: [".vscode/mcp.json"],
    servers: listed,
  },
  {
    id: "gemini",
    name: "Gemini CLI",
    syntax: "gemini",
    millisecondTimeout: true,
    userFiles: ({ home }) => [join(home, ".gemini", "settings.json")],
    projectFiles: [".gemini/settings.json"],
    servers(file, { beside }) {
      const { allowed, excluded } = objectOr(file.mcp);
      const switches = beside("mcp-server-enablement.json");
      return turnOff(
        file.mcpServers,
        (name) =>
          arrayOr(excluded).includes(name) ||
          (Array.isArray(allowed) && !allowed.includes(name)) ||
          objectOr(own(switches, name.toLowerCase())).enabled === false,
      );
    },
  },
  {
    id: "opencode",
    name: "OpenCode",
    syntax: "opencode",
    millisecondTimeout: true,
    userFiles: ({ configHome }) => ["json", "jsonc"].map((type) => join(configHome, "opencode", `opencode.${type}`)),
    projectFiles: ["opencode.json", "opencode.jsonc"],
    servers: openCodeServers,
  },
];

/** The client for a file or snippet that could be anyone's. */
export function guessClient(file: JsonObject): Client {
  const byId = (id: string): Client => CLIENTS.find((client) => client.id === id) as Client;
  const nested = objectOr(file.mcp);
  const any: Client = { id: "file", name: "a file", syntax: "any", userFiles: () => [], servers: listed };
  if (file.mcp_servers) return byId("codex");
  if (nested.servers) return { ...any, servers: (_, context) => listed(nested, context) };
  return file.mcp && !file.mcpServers ? byId("opencode") : any;
}
