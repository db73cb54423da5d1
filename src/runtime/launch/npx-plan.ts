// Tells whether npx would run a server from its own folder. On any doubt there is no plan, and npx starts the server.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { filterInheritedEnv } from "../../config/inherited-env.ts";
import { isChosenFolder } from "../../config/launch-guard/fixed-paths.ts";
import { findFile } from "../../config/launch-guard/folder-files.ts";
import { NPX_OUTSIDE } from "../../config/launch-guard/launchers/javascript.ts";
import { findPackageCopy, findUnsafeNpmrc } from "../../config/launch-guard/launchers/npm-files.ts";
import {
  listFoldersUpward,
  listStrangerFolders,
  type Project,
} from "../../config/launch-guard/stranger-folders.ts";
import type { StdioTarget } from "../../config/server.ts";
import type { Environment } from "../../shared/files/places.ts";
import { realPath } from "../../shared/files/read.ts";
import { fingerprint } from "../../shared/json.ts";
import { findNpxPackage, type NpxPackage } from "../../shared/npx.ts";
import { type NpmSettings, readNpmSettings } from "./npm-settings.ts";
import { findNpxFolder } from "./npx-folder.ts";

const PLAIN_OPTION = /^(?:-[yqs]|--(?:yes|quiet|silent)?)$/;

/** With one of these, npx runs something else, or runs it in another way. */
const SETTINGS_THAT_CHANGE_THE_RUN = [
  "node-options",
  "script-shell",
  "call",
  "package",
  "workspace",
  "workspaces",
  "global",
  "location",
];

/** These choose the version that a name or a range stands for. */
const VERSION_SETTING = /registry$|^(?:tag|before)$|release-age/;

export interface NpxPlan extends Pick<NpxPackage, "name" | "versionRange"> {
  /** As it is typed. */
  spec: string;
  folder: string;
  /** Changes when a setting does that may choose another version. */
  versionSettings: string;
  /** The environment that npx gets. */
  env: Environment;
  /** npx, with the entry's options and these. */
  withOptions(options: string[], runsServer: boolean): StdioTarget;
  /** The package's program, as npx would start it. */
  toDirectTarget(program: string): StdioTarget;
}

/** npx prefers a copy in the project, in a folder above it, or among the global packages. */
function mayUseOtherCopy(name: string, folders: string[], { prefix }: NpmSettings): boolean {
  const isInFolder = (folder: string): boolean =>
    Boolean(
      findPackageCopy(folder, [name]) ?? findFile(folder, join("node_modules", ".bin", name)),
    );

  return (
    folders.some(isInFolder) ||
    Boolean(findFile(prefix, join("bin", name), join("lib", "node_modules", name)))
  );
}

/** `target` is resolved, and has been through the launch guard. `written` is what the entry says. */
export function planNpxStart(
  target: StdioTarget,
  written: StdioTarget,
  project: Project,
): NpxPlan | undefined {
  const { places } = project;
  const cwd = target.cwd ?? places.cwd;

  // The guard may have sent npx to a folder outside an untrusted project.
  const words = [target.command, ...target.args];
  const npxAt = target.command === NPX_OUTSIDE ? 2 : 0;
  const [npx = "", ...args] = words.slice(npxAt);
  const npxCwd = npxAt > 0 ? (words[1] as string) : cwd;

  const wanted = findNpxPackage(npx, args);
  const options = args.slice(0, wanted?.at);
  if (!wanted || !options.every((option) => PLAIN_OPTION.test(option))) return undefined;

  const env = { ...filterInheritedEnv(target, places.env), ...target.env };
  const settings = readNpmSettings(npx, env, places.home);
  if (!settings || SETTINGS_THAT_CHANGE_THE_RUN.some((name) => name in settings.values))
    return undefined;

  // The `.npmrc` of the home folder is the user's own, which has been read.
  const folders = listFoldersUpward(realPath(npxCwd));
  const hasProjectSettings = folders.some(
    (each) => each !== realPath(places.home) && findUnsafeNpmrc(each),
  );
  if (hasProjectSettings || mayUseOtherCopy(wanted.name, folders, settings)) return undefined;

  const spec = args[wanted.at] as string;
  const folder = findNpxFolder([spec], settings.cache);

  const listProgramFolders = (): string[] => {
    const strangers = isChosenFolder(written.cwd, places)
      ? []
      : listStrangerFolders(npxCwd, project);

    return [folder, ...folders.filter((each) => !strangers.includes(each))]
      .map((each) => join(each, "node_modules", ".bin"))
      .filter((programs) => !programs.includes(delimiter) && existsSync(programs));
  };

  return {
    name: wanted.name,
    versionRange: wanted.versionRange,
    spec,
    folder,
    env,
    versionSettings: fingerprint(
      Object.entries(settings.values).filter(([name]) => VERSION_SETTING.test(name)),
    ),

    withOptions(added, runsServer) {
      const rest = runsServer ? args : options.filter((option) => option !== "--");

      return { ...target, args: [...words.slice(1, npxAt + 1), ...added, ...rest] };
    },

    toDirectTarget: (program) => ({
      ...target,
      command: program,
      args: args.slice(wanted.at + 1),
      env: {
        ...target.env,
        PATH: [...listProgramFolders(), env.PATH].join(delimiter),
        INIT_CWD: cwd,
        npm_command: "exec",
        npm_lifecycle_event: "npx",
      },
    }),
  };
}
