// Where each operating system keeps a program's settings.
import { join } from "node:path";
import type { Places } from "../shared/files/places.ts";

export function getAppDataFolder(
  { home, env, configHome }: Places,
  platform: NodeJS.Platform,
): string {
  if (platform === "darwin") return join(home, "Library", "Application Support");
  if (platform === "win32") return env.APPDATA ?? join(home, "AppData", "Roaming");

  return configHome;
}

const MANAGED_FILE = "managed-settings.json";

/** The file where an administrator puts a client's settings. Its folder has another name on Linux. */
export function getManagedSettingsPath(
  { env }: Places,
  platform: NodeJS.Platform,
  folder: string,
  linuxFolder: string,
): string {
  if (platform === "darwin") return join("/Library/Application Support", folder, MANAGED_FILE);
  if (platform === "win32")
    return join(env.ProgramFiles ?? "C:\\Program Files", folder, MANAGED_FILE);

  return join("/etc", linuxFolder, MANAGED_FILE);
}
