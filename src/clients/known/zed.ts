import { join } from "node:path";
import { getValueAtPath } from "../../config/text/document.ts";
import type { Access } from "../../policy/types.ts";
import type { Places } from "../../shared/files/places.ts";
import {
  arrayOr,
  getOwn,
  isObject,
  type JsonObject,
  objectOr,
  omitEmptyValues,
  type Patch,
} from "../../shared/json.ts";
import type { KnownClient } from "../client.ts";
import type { ScopedRuleReader } from "../read/scoped-rules.ts";
import type { SettingsReader } from "../read/settings.ts";
import { normalizeKeyword } from "../read/tool-rules.ts";
import { getAppDataFolder } from "../system-paths.ts";
import { toSeconds } from "../write/export-format.ts";

const getToolPrefix = (server: string): string => `mcp:${server}:`;

function getUserFolder(places: Places, platform: NodeJS.Platform): string {
  if (platform === "win32") return join(getAppDataFolder(places, platform), "Zed");

  return join(platform === "darwin" ? join(places.home, ".config") : places.configHome, "zed");
}

/** We can't check a rule's patterns, so a tool that has any asks first. */
function readPermission(permission: JsonObject): Access | undefined {
  const mode = normalizeKeyword(permission.default ?? "allow");
  const patterns = [...arrayOr(permission.always_deny), ...arrayOr(permission.always_confirm)];

  if (mode !== "allow") return mode === "confirm" ? "ask" : "refuse";
  if (patterns.length > 0) return "ask";

  return permission.default ? "allow" : undefined;
}

const listProfiles = (file: JsonObject): JsonObject =>
  objectOr(getValueAtPath(file, ["agent", "profiles"]));

const getDefaultProfile = (file: JsonObject): string =>
  String(getValueAtPath(file, ["agent", "default_profile"]) ?? "write");

/** Whether each tool that a profile names is on. */
const listToolSwitches = (profile: unknown, server: string): [string, unknown][] =>
  Object.entries(objectOr(getValueAtPath(objectOr(profile), ["context_servers", server, "tools"])));

/** A tool must be on in the default profile, which is a set of tools, and must then pass its permission. */
const readToolRules: SettingsReader = ({ content }, { name }) => {
  const permissions = objectOr(getValueAtPath(content, ["agent", "tool_permissions"]));
  const table = objectOr(permissions.tools);
  const prefix = getToolPrefix(name);

  const profile = objectOr(getOwn(listProfiles(content), getDefaultProfile(content)));
  const switches = new Map(listToolSwitches(profile, name));

  // Zed itself asks about every tool by default, also about ours. So only "deny" is a rule.
  const defaultAccess = normalizeKeyword(permissions.default) === "deny" ? "refuse" : "allow";

  const decide = (tool: string): Access => {
    const isOn = (switches.get(tool) ?? profile.enable_all_context_servers ?? true) === true;
    if (!isOn) return "refuse";

    return readPermission(objectOr(getOwn(table, prefix + tool))) ?? defaultAccess;
  };

  const named = Object.keys(table)
    .filter((key) => key.startsWith(prefix))
    .map((key) => key.slice(prefix.length));

  return [
    ...[...named, ...switches.keys()].map((tool) => ({ tool, access: decide(tool), priority: 1 })),
    ...(decide("*") === "refuse" ? [{ tool: "*", access: "refuse" as const, priority: 0 }] : []),
  ];
};

/** Older versions have the program in `command.path`, and a `source`. An extension's server has no command. */
function readZedServers(file: JsonObject): JsonObject {
  const entries = Object.entries(objectOr(file.context_servers)).flatMap(([name, entry]) => {
    const { source: _source, remote, command, ...fields } = objectOr(entry);
    const { path, ...launch } = isObject(command) ? command : { path: command };
    if (!path && !fields.url) return [];

    const raw = omitEmptyValues({
      ...fields,
      ...launch,
      command: path,
      remote: remote || undefined,
    });

    return [[name, raw]];
  });

  return Object.fromEntries(entries);
}

const readOtherProfiles: ScopedRuleReader = ({ content, path }) =>
  Object.entries(listProfiles(content))
    .filter(([name]) => name !== getDefaultProfile(content))
    .flatMap(([, profile]) =>
      Object.keys(objectOr(objectOr(profile).context_servers)).flatMap((server) =>
        listToolSwitches(profile, server).map(([tool, isOn]) => ({
          owner: "an agent" as const,
          path,
          pattern: getToolPrefix(server) + tool,
          canRefuse: isOn !== true,
        })),
      ),
    );

export const zed: KnownClient = {
  id: "zed",
  name: "Zed",
  syntax: "none",
  userFiles: (places, platform) => [join(getUserFolder(places, platform), "settings.json")],
  projectFiles: [".zed/settings.json"],
  readServerEntries: readZedServers,
  readers: [readToolRules],
  listToolPrefixes: (server) => [getToolPrefix(server)],
  readAgentRules: readOtherProfiles,
  exportFormat: {
    writeLocal: ({ command, args, env, timeoutMs }) => ({
      command,
      args,
      env,
      timeout: toSeconds(timeoutMs),
    }),
    writeRemote({ type, url, headers, timeoutMs, oauth }) {
      const client = { client_id: oauth.clientId, client_secret: oauth.clientSecret };

      return type === "sse"
        ? undefined
        : { url, headers, timeout: toSeconds(timeoutMs), oauth: client };
    },
    writeEntryRules: ({ isOn }) => (isOn ? {} : { enabled: false }),
    outerRules: {
      buildPatches(_, server, { hidden, asked }) {
        const setDefault = (tools: string[], value: string): Patch[] =>
          tools.map((tool) => ({
            path: ["agent", "tool_permissions", "tools", getToolPrefix(server) + tool, "default"],
            value,
          }));

        return [...setDefault(hidden.names, "deny"), ...setDefault(asked.names, "confirm")];
      },
    },
  },
  connectFormat: {
    mayStartOutsideShell: true,
    getServerListPath: () => ["context_servers"],
    forwarding: { kind: "everything" },
  },
};
