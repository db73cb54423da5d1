import { existsSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import type { Places } from "../shared/files/places.ts";
import { realPath } from "../shared/files/read.ts";
import { listClaudeProjectFolders } from "./claude.ts";
import { createPrivateText, PrivateFiles } from "./private-files.ts";
import type { Settings } from "./schema.ts";
import type { Destination, Source } from "./server.ts";

/** A source may do only what its row says. */
function source(row: Pick<Source, "id" | "path"> & Partial<Source>): Source {
  return {
    label: row.id,
    scope: row.label ?? row.id,
    format: "servers",
    isFile: true,
    isTeamFile: false,
    defines: false,
    overrides: false,
    grants: false,
    sendsProviderTokens: false,
    runsCommands: false,
    dialect: "pi",
    millisecondTimeouts: false,
    isReadByPi: false,
    ...row,
  };
}

export const projectFile = (folder: string): string => join(folder, ".pi", "mcp.json");
export const teamFile = (folder: string): string => join(folder, ".mcp.json");

/** "private" is the user's own file for this project. "restrictions" has their rules for servers that are in no file. */
export type Targets = Record<Destination | "restrictions", Source>;

const PI_FILE = { defines: true, runsCommands: true, isReadByPi: true };

export const userSource = ({ agentDir }: Places): Source =>
  source({
    ...PI_FILE,
    id: "user",
    scope: "global",
    path: join(agentDir, "mcp.json"),
    grants: true,
    sendsProviderTokens: true,
  });

export function editTargets(
  places: Places,
  privateFiles: PrivateFiles = new PrivateFiles(places),
): Targets {
  const { cwd, dataDir } = places;

  return {
    user: userSource(places),
    project: source({
      ...PI_FILE,
      id: "project",
      path: projectFile(cwd),
      project: cwd,
      overrides: true,
    }),
    team: source({
      id: "mcp-json",
      label: ".mcp.json",
      path: teamFile(cwd),
      project: cwd,
      isTeamFile: true,
      defines: true,
      dialect: "claude",
      millisecondTimeouts: true,
    }),
    private: source({
      id: "private",
      path: privateFiles.findPath(cwd),
      template: createPrivateText(cwd),
      privateTo: "project",
      privateFolder: cwd,
      defines: true,
      runsCommands: true,
    }),
    restrictions: source({
      id: "restrictions",
      path: join(dataDir, "restrictions.json"),
      template: createPrivateText(),
      privateTo: "everywhere",
    }),
  };
}

/** From the repository's root down to the parent of `cwd`. Outside a repository there are none. */
export function foldersAbove(cwd: string): string[] {
  const folders: string[] = [];
  for (let folder = realPath(cwd); !existsSync(join(folder, ".git")); folders.unshift(folder)) {
    if (dirname(folder) === folder) return [];
    folder = dirname(folder);
  }
  return folders;
}

/** The home folder and those above it are no project. */
export function holdsHome(folder: string, home: string): boolean {
  const realHome = realPath(home);

  return realHome === folder || realHome.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** The folders above that `foldersAbove` leaves out, highest first. */
function listOuterFolders({ cwd, home }: Places, inRepository: string[]): string[] {
  const folders: string[] = [];

  for (
    let folder = dirname(inRepository[0] ?? realPath(cwd));
    dirname(folder) !== folder && !holdsHome(folder, home);
    folder = dirname(folder)
  )
    folders.unshift(folder);

  return folders;
}

/** The client's other folders, with the folders above each in its repository. */
function listWorkspaceFolders(
  { cwd, workspaceFolders = [] }: Places,
  inRepository: string[],
): string[] {
  const all = workspaceFolders.flatMap((folder) => [...foldersAbove(folder), realPath(folder)]);

  return [...new Set(all)].filter(
    (folder) => folder !== realPath(cwd) && !inRepository.includes(folder),
  );
}

/** The folders besides the working one that count as the user's current project. */
export function listOtherWorkspaces(places: Places): string[] {
  const inRepository = foldersAbove(places.cwd);

  return [...listWorkspaceFolders(places, inRepository), ...inRepository].filter(
    (folder) => !holdsHome(folder, places.home),
  );
}

function claudeSources({ cwd, home, env }: Places): Source[] {
  const claude = { id: "claude", label: "Claude Code", governs: teamFile(cwd) };
  const settings = (folder: string, name: string, project?: string): Source =>
    source({ ...claude, format: "claude-settings", path: join(folder, name), project });
  return [
    source({
      ...claude,
      format: "claude-state",
      path: join(env.CLAUDE_CONFIG_DIR || home, ".claude.json"),
    }),
    settings(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "settings.json"),
    ...listClaudeProjectFolders(cwd).flatMap((folder) => [
      settings(join(folder, ".claude"), "settings.json", cwd),
      settings(join(folder, ".claude"), "settings.local.json", cwd),
    ]),
  ];
}

/** Every file that is read, lowest first, given the settings in the user's own. Registered servers come below all. */
export function fileSources(places: Places, settings: Settings): Source[] {
  const { cwd, configHome } = places;
  const privateFiles = new PrivateFiles(places);
  const targets = editTargets(places, privateFiles);
  const { user, project } = targets;
  const shared = source({
    id: "shared",
    path: join(configHome, "mcp", "mcp.json"),
    defines: true,
    runsCommands: true,
    dialect: "claude",
  });
  const team = { ...targets.team, runsCommands: settings.projectCommandValues ?? false };
  const inRepository = foldersAbove(cwd);
  const inWorkspace = listWorkspaceFolders(places, inRepository);
  const outer = listOuterFolders(places, inRepository).filter(
    (each) => !inWorkspace.includes(each),
  );
  const folders = [...inWorkspace, ...outer, ...inRepository];
  const above = folders.flatMap((folder) => {
    const row = {
      id: "above",
      project: folder,
      isSkippedUntilTrusted: outer.includes(folder),
    };

    return [
      source({ ...row, path: teamFile(folder), governs: team.path }),
      source({ ...row, path: projectFile(folder) }),
    ];
  });
  const middle = settings.preferProjectMcpJson ? [user, team] : [team, user];
  const related = privateFiles
    .listRelated([...folders, realPath(cwd)], inRepository[0] ?? realPath(cwd))
    .filter(({ path }) => path !== targets.private.path)
    .map(({ path, folder }) =>
      source({ id: "private-elsewhere", path, privateTo: "project", privateFolder: folder }),
    );

  return [
    shared,
    ...middle,
    targets.restrictions,
    ...claudeSources(places),
    ...above,
    project,
    ...related,
    targets.private,
  ];
}

export function registeredSource(extensionPath: string): Source {
  return source({
    id: "registered",
    label: extensionPath === TRIAL_ORIGIN ? "not saved" : "extension",
    path: extensionPath,
    isFile: false,
    defines: true,
    sendsProviderTokens: true,
    runsCommands: true,
  });
}

/** The server of `mcp-manager try` is registered too. This stands where an extension's path would. */
export const TRIAL_ORIGIN = "the command line";

/** Where a server's rules are saved. An extension's server is in no file, and the rules of a trial last only as long as it does. */
export const findRulesHolder = (source: Source, targets: Targets): Source =>
  source.isFile || source.path === TRIAL_ORIGIN ? source : targets.restrictions;
