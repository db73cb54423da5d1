import { join } from "node:path";
import type { KnownClient } from "../client.ts";
import { mergeOpenCode, openCodeList, openCodeServers } from "../opencode.ts";

export const openCode: KnownClient = {
  id: "opencode",
  name: "OpenCode",
  syntax: "opencode",
  millisecondTimeout: true,
  userFiles: ({ configHome }) => [
    join(configHome, "opencode", "opencode.json"),
    join(configHome, "opencode", "opencode.jsonc"),
  ],
  projectFiles: [
    "opencode.json",
    "opencode.jsonc",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
  ],
  readServerEntries: openCodeServers,
  merge: mergeOpenCode,
  connectFormat: {
    getServerListPath: openCodeList,
    requiredFields: { type: "local" },
    hasCommandList: true,
    forwarding: { kind: "everything" },
  },
};
