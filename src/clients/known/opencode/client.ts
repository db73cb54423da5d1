import { join, resolve } from "node:path";
import { looksLikeServer } from "../../../config/server-list.ts";
import type { Places } from "../../../shared/files/places.ts";
import {
  arrayOr,
  isObject,
  type JsonObject,
  mapValues,
  objectOr,
  omitEmptyValues,
} from "../../../shared/json.ts";
import type { FileLocation, KnownClient } from "../../client.ts";
import type { FileSearch } from "../../read/client-files.ts";
import { mergeDeep } from "../../read/merge-files.ts";
import { addOrderedRules } from "../../read/tool-rules.ts";
import { getAdminFolder } from "../../system-paths.ts";
import {
  buildPermissionPatches,
  getToolPrefix,
  readOtherAgentsRules,
  readPermissionTable,
  readServerRules,
} from "./permissions.ts";

function mergeOpenCodeFiles(lower: JsonObject, higher: JsonObject): JsonObject {
  return {
    ...mergeDeep(lower, higher),
    permission: mergeDeep(readPermissionTable(lower), readPermissionTable(higher)),
    permissions: [...arrayOr(lower.permissions), ...arrayOr(higher.permissions)],
  };
}

/** Version 1 keeps servers under `mcp`, and version 2 under `mcp.servers`, with a timeout for each phase. */
function readOpenCodeServers(file: JsonObject): JsonObject {
  const mcp = objectOr(file.mcp);
  const { servers, timeout, ...versionOneServers } = mcp;
  const entries = looksLikeServer(servers) ? mcp : mergeDeep(versionOneServers, objectOr(servers));

  return mapValues(entries, (entry, name) => {
    const raw = objectOr(entry);
    const entryTimeout = raw.timeout ?? timeout;
    const timeouts = {
      timeout: isObject(entryTimeout) ? entryTimeout.execution : entryTimeout,
      startup_timeout_ms: objectOr(entryTimeout).startup,
    };

    return addOrderedRules(
      name,
      omitEmptyValues({ ...raw, ...timeouts }),
      readServerRules(file, name),
    );
  });
}

/** Where a new server goes. */
function findServerListPath(file: JsonObject): string[] {
  const { servers } = objectOr(file.mcp);

  return isObject(servers) && !looksLikeServer(servers) ? ["mcp", "servers"] : ["mcp"];
}

const listConfigFiles = (folder: string): string[] => [
  join(folder, "opencode.json"),
  join(folder, "opencode.jsonc"),
];

/** OpenCode reads these as it does a project's `.opencode` folder. */
const listExtraFolders = ({ home, env, cwd }: Places): string[] => [
  join(home, ".opencode"),
  ...(env.OPENCODE_CONFIG_DIR ? [resolve(cwd, env.OPENCODE_CONFIG_DIR)] : []),
];

const addOtherFiles: KnownClient["addOtherFiles"] = (user, project, search) => {
  const { places } = search;
  const { OPENCODE_CONFIG: file, OPENCODE_CONFIG_CONTENT: content } = places.env;
  const { OPENCODE_PERMISSION: permission } = places.env;
  const adminFolder = getAdminFolder(search, {
    linux: "/etc/opencode",
    darwin: "/Library/Application Support/opencode",
    win32: ["ProgramData", "opencode"],
  });

  const fromFile = (path: string): FileLocation => ({ path, inProject: false });
  const fromVariable = (name: string, text: string | undefined): FileLocation[] =>
    text ? [{ path: `$${name}`, inProject: false, text }] : [];

  return [
    fromFile(join(places.configHome, "opencode", "config.json")),
    ...user,
    ...(file ? [fromFile(resolve(places.cwd, file))] : []),
    ...project,
    ...listExtraFolders(places).flatMap(listConfigFiles).map(fromFile),
    ...fromVariable("OPENCODE_CONFIG_CONTENT", content),
    ...listConfigFiles(adminFolder).map(fromFile),
    ...fromVariable("OPENCODE_PERMISSION", permission && `{"permission": ${permission}}`),
  ];
};

const listAgentFiles = (folder: string, { files }: FileSearch): string[] =>
  ["agent", "agents", "mode", "modes"].flatMap((name) => files.list(join(folder, name), ".md", 3));

export const openCode: KnownClient = {
  id: "opencode",
  name: "OpenCode",
  syntax: "opencode",
  millisecondTimeout: true,
  userFiles: ({ configHome }) => listConfigFiles(join(configHome, "opencode")),
  projectFiles: [
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
  ],
  readServerEntries: readOpenCodeServers,
  addOtherFiles,
  merge: mergeOpenCodeFiles,
  settings: [
    {
      userFiles: (search) =>
        [join(search.places.configHome, "opencode"), ...listExtraFolders(search.places)].flatMap(
          (folder) => listAgentFiles(folder, search),
        ),
      projectFiles: (cwd, search) => listAgentFiles(join(cwd, ".opencode"), search),
      readers: [],
    },
  ],
  listToolPrefixes: (server) => [getToolPrefix(server)],
  readAgentRules: readOtherAgentsRules,
  exportFormat: {
    writeLocal: ({ command, args, env, cwd, timeoutMs }) => ({
      type: "local",
      command: [command, ...args],
      environment: env,
      cwd,
      timeout: timeoutMs,
    }),
    writeRemote: ({ url, headers, timeoutMs, oauth: { clientId, clientSecret, scope } }) => ({
      type: "remote",
      url,
      headers,
      timeout: timeoutMs,
      oauth: { clientId, clientSecret, scope },
    }),
    writeEntryRules: ({ isOn }) => (isOn ? {} : { enabled: false }),
    outerRules: { buildPatches: buildPermissionPatches },
  },
  connectFormat: {
    getServerListPath: findServerListPath,
    requiredFields: { type: "local" },
    hasCommandList: true,
    forwarding: { kind: "everything" },
  },
};
