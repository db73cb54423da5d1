import { join } from "node:path";
import type { KnownClient } from "../client.ts";
import { codexLosses, codexServers } from "../codex.ts";
import { mergeDeep } from "../read/merge-files.ts";

export const codex: KnownClient = {
  id: "codex",
  name: "Codex",
  syntax: "none",
  userFiles: ({ home, env }) => [join(env.CODEX_HOME || join(home, ".codex"), "config.toml")],
  projectFiles: [".codex/config.toml"],
  readServerEntries: codexServers,
  merge: mergeDeep,
  inheritEnv: false,
  listLosses: codexLosses,
  connectFormat: {
    getServerListPath: () => ["mcp_servers"],
    forwarding: { kind: "list", field: "env_vars" },
    homeVariable: "CODEX_HOME",
    canAsk: true,
  },
};
