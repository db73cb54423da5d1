// A desktop app doesn't have the shell's PATH, and may pass on no variable at all. So `connect` writes
// the PATH and the addresses of the desktop session into our entry, and `serve` fills in what is missing.
// None of these values is a secret.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, isAbsolute, sep } from "node:path";
import { foldersAbove, holdsHome } from "../../config/sources.ts";
import type { Environment, Places } from "../../shared/files/places.ts";
import { realPath } from "../../shared/files/read.ts";
import type { ConnectFormat } from "./entry-format.ts";
import { TEMPORARY_FOLDER } from "./launcher.ts";

const PREFIX = "MCP_SHELL_";
export const SAVED_PATH_VARIABLE = `${PREFIX}PATH`;

/** How a program reaches the user's screen, keychain and SSH agent. */
export const SESSION_VARIABLES = [
  "DBUS_SESSION_BUS_ADDRESS",
  "DISPLAY",
  "SSH_AUTH_SOCK",
  "WAYLAND_DISPLAY",
  "XAUTHORITY",
  "XDG_RUNTIME_DIR",
];

const splitSearchPath = (path: string | undefined): string[] =>
  (path ?? "").split(delimiter).filter(Boolean);

/** A project's own programs must not follow the user into every other folder. */
export function listLastingFolders({ env, cwd, home }: Places): string[] {
  const project = [...foldersAbove(cwd), realPath(cwd)].find((folder) => !holdsHome(folder, home));
  const isInProject = (folder: string): boolean =>
    project !== undefined && `${realPath(folder)}${sep}`.startsWith(project + sep);

  return [...new Set(splitSearchPath(env.PATH ?? env.Path))].filter(
    (folder) =>
      isAbsolute(folder) &&
      !/[/\\]node_modules[/\\]/.test(folder) &&
      !TEMPORARY_FOLDER.test(folder) &&
      !isInProject(folder),
  );
}

/** The variables to write into our entry. */
export function captureShellEnvironment(
  { mayStartOutsideShell, forwarding }: ConnectFormat,
  places: Places,
): Record<string, string> {
  if (!mayStartOutsideShell) return {};

  // A client that passes them on by name always has today's values.
  const names = forwarding.kind === "list" ? [] : SESSION_VARIABLES;
  const session = names.flatMap((name) => {
    const value = places.env[name];

    return value ? [[PREFIX + name, value]] : [];
  });

  return {
    [SAVED_PATH_VARIABLE]: listLastingFolders(places).join(delimiter),
    ...Object.fromEntries(session),
  };
}

function askSystem(name: string): string | undefined {
  const run = (command: string, ...args: string[]): string =>
    spawnSync(command, args, { encoding: "utf8", timeout: 2000 }).stdout?.trim() ?? "";

  if (process.platform === "darwin") return run("launchctl", "getenv", name) || undefined;

  const lines = run("systemctl", "--user", "show-environment").split("\n");

  return lines.find((line) => line.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** Call it before anything else reads the environment. */
export function restoreShellEnvironment(env: Environment): void {
  const savedFolders = splitSearchPath(env[SAVED_PATH_VARIABLE]);

  // A folder that only the client has, such as an active virtual environment, was put first on purpose.
  if (savedFolders.length > 0) {
    const newFolders = splitSearchPath(env.PATH).filter((folder) => !savedFolders.includes(folder));

    env.PATH = [...newFolders, ...savedFolders].join(delimiter);
  }

  // Some sockets get a new path at each login. The runtime folder comes first, as asking the system needs it.
  for (const name of SESSION_VARIABLES.toReversed()) {
    const saved = env[PREFIX + name];
    if (!saved || env[name]) continue;

    const isGone = isAbsolute(saved) && !existsSync(saved);

    env[name] = (isGone && askSystem(name)) || saved;
  }

  // A server that starts `serve` again must not take these for its own.
  for (const name of Object.keys(env)) if (name.startsWith(PREFIX)) delete env[name];
}
