import { homedir } from "node:os";
import { join, resolve } from "node:path";

export type Environment = Record<string, string | undefined>;

/** Where things are for this user and project. */
export interface Places {
  /** The other folders that a served client has open. Their projects can only restrict. */
  workspaceFolders?: string[];
  /** Those of them that the client has closed since. They still restrict, for as long as they exist. */
  closedFolders?: string[];
  env: Environment;
  cwd: string;
  home: string;
  /** Pi's own folder. */
  agentDir: string;
  /** XDG's folder for settings. */
  configHome: string;
  /** Our cache and history. */
  dataDir: string;
}

export function expandHome(path: string, home: string): string {
  return path === "~" || /^~[/\\]/.test(path) ? home + path.slice(1) : path;
}

export function findPlaces(cwd: string, env: Environment, piAgentDir?: string): Places {
  const home = (process.platform === "win32" ? env.USERPROFILE : env.HOME) || homedir();
  const agentDir = resolve(
    piAgentDir ?? expandHome(env.PI_CODING_AGENT_DIR || "~/.pi/agent", home),
  );
  const configHome = env.XDG_CONFIG_HOME || join(home, ".config");

  return { env, cwd, home, agentDir, configHome, dataDir: join(agentDir, "mcp-manager") };
}
