// Where each operating system keeps a program's settings.

import { join } from "node:path";
import type { Places } from "../shared/files/places.ts";
import type { FileSearch } from "./read/client-files.ts";

export function getAppDataFolder(
  { home, env, configHome }: Places,
  platform: NodeJS.Platform,
): string {
  if (platform === "darwin") return join(home, "Library", "Application Support");
  if (platform === "win32") return env.APPDATA ?? join(home, "AppData", "Roaming");

  return configHome;
}

/** Where an administrator puts a client's settings, on each system. */
export interface AdminFolders {
  linux: string;
  darwin: string;
  /** The variable that holds a folder, and the path below it. */
  win32: ["ProgramFiles" | "ProgramData", ...string[]];
}

const WINDOWS_FOLDERS = { ProgramFiles: "C:\\Program Files", ProgramData: "C:\\ProgramData" };

export function getAdminFolder({ places, platform }: FileSearch, folders: AdminFolders): string {
  if (platform === "darwin") return folders.darwin;
  if (platform !== "win32") return folders.linux;

  const [variable, ...names] = folders.win32;

  return join(places.env[variable] ?? WINDOWS_FOLDERS[variable], ...names);
}
