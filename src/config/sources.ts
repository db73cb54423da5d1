import { join } from "node:path";
import type { Places } from "../files/places.ts";
import type { Source } from "../model/server.ts";

export type FileId = Exclude<Source["id"], "registered">;

/** The config files, lowest precedence first. Registered servers come below them all. */
export function fileSources({ cwd, agentDir, configHome }: Places): Record<FileId, Source> {
  const pi = { dialect: "pi", runsCommands: true } as const;
  return {
    shared: {
      id: "shared",
      label: "shared",
      path: join(configHome, "mcp", "mcp.json"),
      inProject: false,
      dialect: "claude",
      runsCommands: true,
    },
    "mcp-json": {
      id: "mcp-json",
      label: ".mcp.json",
      path: join(cwd, ".mcp.json"),
      inProject: true,
      dialect: "claude",
      runsCommands: false,
    },
    user: { id: "user", label: "user", path: join(agentDir, "mcp.json"), inProject: false, ...pi },
    project: {
      id: "project",
      label: "project",
      path: join(cwd, ".pi", "mcp.json"),
      inProject: true,
      ...pi,
    },
  };
}

export function registeredSource(extensionPath: string): Source {
  return {
    id: "registered",
    label: "extension",
    path: extensionPath,
    inProject: false,
    dialect: "pi",
    runsCommands: true,
  };
}
