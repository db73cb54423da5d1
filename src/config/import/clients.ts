import { join } from "node:path";
import type { Places } from "../../files/places.ts";
import { arrayOr, type JsonObject, mapValues, objectOr, own } from "../../model/json.ts";
import { claudeProject } from "../claude.ts";
import { listServers } from "../server-list.ts";
import type { Syntax } from "./convert-value.ts";
import { openCodeServers } from "./opencode.ts";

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
  /** The servers of a file, by name. */
  servers(
    file: JsonObject,
    context: { path: string; places: Places; read(path: string): JsonObject },
  ): JsonObject;
  /** Something to say about each server of this file. */
  note?(file: JsonObject): string | undefined;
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
  mapValues(objectOr(servers), (raw, name) =>
    isOff(name) ? { ...objectOr(raw), enabled: false } : raw,
  );

function claudeServers(
  servers: (project: JsonObject) => unknown,
  file: JsonObject,
  cwd: string,
): JsonObject {
  const project = claudeProject(file, cwd);
  return turnOff(servers(project), (name) => arrayOr(project.disabledMcpServers).includes(name));
}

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
    servers: (file, { places }) => claudeServers(() => file.mcpServers, file, places.cwd),
    localServers: (file, cwd) => claudeServers((project) => project.mcpServers, file, cwd),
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
    // It is also sold as Devin Desktop, with files of that name.
    userFiles: (places, platform) => [
      join(places.home, ".codeium", "windsurf", "mcp_config.json"),
      join(
        platform === "win32" ? appData(places, platform) : places.configHome,
        "devin",
        "mcp_config.json",
      ),
    ],
    projectFiles: [".devin/mcp_config.json"],
    servers: listed,
  },
  {
    id: "vscode",
    name: "VS Code",
    syntax: "editor",
    userFiles: (...where) => [join(appData(...where), "Code", "User", "mcp.json")],
    projectFiles: [".vscode/mcp.json"],
    note: (file) =>
      file.servers ? undefined : 'VS Code reads "servers", so it may not be using this entry',
    servers: listed,
  },
  {
    id: "gemini",
    name: "Gemini CLI",
    syntax: "gemini",
    millisecondTimeout: true,
    userFiles: (places) => [join(geminiHome(places), "settings.json")],
    projectFiles: [".gemini/settings.json"],
    servers(file, { places, read }) {
      const names = (list: unknown): string[] =>
        arrayOr(list).map((name) => String(name).toLowerCase());
      const [allowed, excluded] = [
        names(objectOr(file.mcp).allowed),
        names(objectOr(file.mcp).excluded),
      ];
      const switches = file.mcpServers
        ? read(join(geminiHome(places), "mcp-server-enablement.json"))
        : {};
      const isOff = (name: string): boolean =>
        excluded.includes(name) ||
        (allowed.length > 0 && !allowed.includes(name)) ||
        objectOr(own(switches, name)).enabled === false;
      return turnOff(file.mcpServers, (name) => isOff(name.toLowerCase()));
    },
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
  },
];

/** The client for a file or snippet that could be anyone's. */
export function guessClient(file: JsonObject): Client {
  const byId = (id: string): Client => CLIENTS.find((client) => client.id === id) as Client;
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
