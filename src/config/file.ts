import { arrayOr, objectOr } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { type Settings, settingsSchema, topLevelSchema } from "../model/schema.ts";
import type { Source } from "../model/server.ts";
import { linesOfKeys, nodeAt, parseDocument } from "./document.ts";
import { readFields } from "./fields.ts";
import { listServers, serverLists } from "./server-list.ts";

/** One source, parsed. */
export interface ConfigFile {
  source: Source;
  servers: { name: string; line: number; raw: unknown }[];
  settings: Settings;
  errors: Problem[];
  notices: Problem[];
}

/** These grant more than starting a server, so no project or shared file may set them. */
const USER_ONLY = ["samplingAutoApprove", "preferProjectMcpJson", "projectCommandValues"] as const;

/** Throws when the text doesn't parse. */
export function readConfigFile(text: string, source: Source): ConfigFile {
  const { path } = source;
  const { root, value } = parseDocument(text, path);
  const lists = serverLists(value, path);
  const lines = new Map(lists.map((list) => [list[0], linesOfKeys(text, nodeAt(root, list))]));
  const servers = listServers(value, path).map(({ name, list, raw }) => ({
    name,
    raw,
    line: lines.get(list[0])?.get(name) ?? 1,
  }));

  const top = readFields(topLevelSchema, value);
  const nested = readFields(settingsSchema, objectOr(value.settings), "settings.");
  const notices = [...nested.invalid.values(), ...nested.unknown];
  for (const name of source.id === "user" ? [] : USER_ONLY) {
    if (nested.values[name] === undefined) continue;
    delete nested.values[name];
    notices.push({
      summary: `"settings.${name}" is ignored here`,
      next: "Set it in your own mcp.json.",
    });
  }
  if (arrayOr(value.imports).length > 0) {
    notices.push({
      summary: '"imports" is not followed',
      next: "Copy those servers in with `mcp-manager import`.",
    });
  }
  const located = ({ summary, next }: Problem): Problem => ({
    summary: `${path}: ${summary}`,
    next,
  });
  return {
    source,
    servers,
    settings: { ...top.values, ...nested.values },
    errors: [...top.invalid.values()].map(located),
    notices: notices.map(located),
  };
}
