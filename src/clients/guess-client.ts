import { join, sep } from "node:path";
import { type JsonObject, objectOr } from "../shared/json.ts";
import { type Client, listFileEntries } from "./client.ts";
import { claudeCode } from "./known/claude-code.ts";
import { codex } from "./known/codex/client.ts";
import { copilot } from "./known/copilot.ts";
import { cursor } from "./known/cursor.ts";
import { gemini, looksLikeGemini } from "./known/gemini/client.ts";
import { openCode } from "./known/opencode/client.ts";
import { vsCode } from "./known/vscode.ts";
import { zed } from "./known/zed.ts";

/** The endings of paths that only one client uses. */
const CLIENT_BY_PATH_ENDING: Record<string, Client> = {
  ".claude.json": claudeCode,
  "mcp-config.json": copilot,
  ".github/mcp.json": copilot,
  ".cursor/mcp.json": cursor,
  ".vscode/mcp.json": vsCode,
  ".gemini/settings.json": gemini,
};

export const UNKNOWN_CLIENT: Client = {
  id: "file",
  name: "a file",
  syntax: "any",
  userFiles: () => [],
  readServerEntries: listFileEntries,
};

const isOpenCodeEntry = (entry: unknown): boolean =>
  /^(?:local|remote)$/.test(String(objectOr(entry).type));

/** The client that a snippet, or the file at `path`, was probably written for. */
export function guessClient(file: JsonObject, path?: string): Client {
  for (const [ending, client] of Object.entries(CLIENT_BY_PATH_ENDING))
    if (path?.endsWith(join(sep, ending))) return client;

  if (path && looksLikeGemini(file)) return gemini;
  if (file.mcp_servers) return codex;
  if (file.context_servers) return zed;

  // Both VS Code's settings and OpenCode can have their servers in `mcp.servers`.
  const mcp = objectOr(file.mcp);
  if (mcp.servers && !Object.values(objectOr(mcp.servers)).some(isOpenCodeEntry))
    return { ...UNKNOWN_CLIENT, readServerEntries: (_, context) => listFileEntries(mcp, context) };

  return file.mcp && !file.mcpServers ? openCode : UNKNOWN_CLIENT;
}
