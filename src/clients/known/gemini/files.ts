// Where Gemini CLI keeps its settings and policies.
import { dirname, join, resolve } from "node:path";
import { expandValueText } from "../../../config/values.ts";
import { expandHome, type Places } from "../../../shared/files/places.ts";
import { arrayOr, getOwn } from "../../../shared/json.ts";
import type { SettingsFiles } from "../../client.ts";
import type { FileSearch } from "../../read/client-files.ts";
import { getAdminFolder } from "../../system-paths.ts";
import { createPolicyReader } from "./policies.ts";
import { readGeminiSettings } from "./settings.ts";

export const getUserFolder = ({ home, env }: Places): string =>
  join(env.GEMINI_CLI_HOME || home, ".gemini");

const getSystemFolder = (search: FileSearch): string =>
  getAdminFolder(search, {
    linux: "/etc/gemini-cli",
    darwin: "/Library/Application Support/GeminiCli",
    win32: ["ProgramData", "gemini-cli"],
  });

/** An administrator's `defaults` are below the user's settings, and the `overrides` are above all. */
export function getSystemFiles(search: FileSearch): { defaults: string; overrides: string } {
  const { env } = search.places;
  const overrides =
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(getSystemFolder(search), "settings.json");
  const defaults =
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(overrides), "system-defaults.json");

  return { defaults, overrides };
}

type PathsSetting = "policyPaths" | "adminPolicyPaths";

function readPaths(file: string, setting: PathsSetting, cwd: string, search: FileSearch): string[] {
  const { env, home } = search.places;
  const expand = (path: string): string =>
    expandValueText(path, {
      bare: true,
      lookup: (name) => getOwn(env, name),
      unset: (_, written) => written,
    });

  return arrayOr(search.files.tryRead(file)[setting]).map((path) =>
    resolve(cwd, expandHome(expand(String(path)), home)),
  );
}

function readUserPaths(setting: PathsSetting, search: FileSearch): string[] {
  const { places } = search;
  const settingsFiles = [
    join(getUserFolder(places), "settings.json"),
    ...Object.values(getSystemFiles(search)),
  ];

  return settingsFiles.flatMap((file) => readPaths(file, setting, places.cwd, search));
}

/** Each path is one file, or a folder of them. */
const listPolicyFiles = (paths: string[], { files }: FileSearch): string[] =>
  paths.flatMap((path) => (path.endsWith(".toml") ? path : files.list(path, ".toml")));

/** `policyPaths` takes the place of the user's folder of policies. */
function listUserPolicies(search: FileSearch): string[] {
  const named = readUserPaths("policyPaths", search);
  const paths = named.length > 0 ? named : [join(getUserFolder(search.places), "policies")];

  return listPolicyFiles(paths, search);
}

function listPoliciesNamedByProject(project: string, search: FileSearch): string[] {
  const file = join(project, ".gemini", "settings.json");
  const paths = [
    ...readPaths(file, "policyPaths", project, search),
    ...readPaths(file, "adminPolicyPaths", project, search),
  ];

  // In the home folder, the project's file is the user's.
  return dirname(file) === getUserFolder(search.places) ? [] : listPolicyFiles(paths, search);
}

const listExtensionManifests = ({ places, files }: FileSearch): string[] =>
  files.list(join(getUserFolder(places), "extensions"), "gemini-extension.json", 1);

const listExtensionFolders = (search: FileSearch, name: string): string[] =>
  listExtensionManifests(search).map((manifest) => join(dirname(manifest), name));

export const GEMINI_SETTINGS_FILES: SettingsFiles[] = [
  {
    userFiles: (search) =>
      listPolicyFiles(
        [join(getSystemFolder(search), "policies"), ...readUserPaths("adminPolicyPaths", search)],
        search,
      ),
    readers: [createPolicyReader("admin")],
  },
  { userFiles: listUserPolicies, readers: [createPolicyReader("user")] },
  {
    userFiles: (search) => listPolicyFiles(listExtensionFolders(search, "policies"), search),
    readers: [createPolicyReader("extension")],
  },
  {
    userFiles: () => [],
    projectFiles: (cwd, search) => listPolicyFiles([join(cwd, ".gemini", "policies")], search),
    readers: [createPolicyReader("project")],
  },
  {
    userFiles: () => [],
    projectFiles: listPoliciesNamedByProject,
    readers: [createPolicyReader("named-by-project")],
  },
  // An extension's manifest can have `excludeTools`.
  { userFiles: listExtensionManifests, readers: [readGeminiSettings] },
  {
    userFiles: (search) => [
      ...search.files.list(join(getUserFolder(search.places), "agents"), ".md"),
      ...listExtensionFolders(search, "hooks").map((folder) => join(folder, "hooks.json")),
    ],
    projectFiles: (cwd, { files }) => files.list(join(cwd, ".gemini", "agents"), ".md"),
    readers: [],
  },
];
