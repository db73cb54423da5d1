import { createDecider } from "../../src/policy/decide.ts";
import { fixture } from "./servers.ts";

function createTool(name, readOnlyHint, fields) {
  return { name, inputSchema: { type: "object" }, annotations: { readOnlyHint }, ...fields };
}

/** A tool that its server marks as read-only. */
export const createReadTool = (name, fields = {}) => createTool(name, true, fields);

/** A tool that its server marks as not read-only. */
export const createWriteTool = (name, fields = {}) => createTool(name, false, fields);

export const TOOLS = [
  createReadTool("get-env"),
  createReadTool("list_rows"),
  createWriteTool("drop"),
  createWriteTool("delete_row"),
];

/** The entry of a server with two tools that read and two that write. It logs each call in `~/calls`. */
export const db = (fields = {}, options = {}) =>
  fixture({ only: true, tools: TOOLS, calls: "calls", ...options }, fields);

/** The names of the tools that were called on the server, oldest first. */
export const readCalledTools = (box) => box.lines("~/calls");

/** Runs `tools --json`, and returns one field of each tool, by the tool's name. */
export async function listToolField(box, field = "access", server = "db") {
  const { stdout, stderr } = await box.cli("tools", server, "--json");
  if (!stdout) throw new Error(stderr);

  return Object.fromEntries(JSON.parse(stdout).map((tool) => [tool.name, tool[field]]));
}

/** The names of the tools that have this access: "allow", "ask" or "refuse". */
export async function listToolsWithAccess(access, box, server = "db") {
  const accessByTool = await listToolField(box, "access", server);

  return Object.keys(accessByTool).filter((name) => accessByTool[name] === access);
}

/** Decides by the server's whole policy, as if it had these tools. */
export function createDeciderWith({ name, config }, tools = TOOLS) {
  return createDecider(config.policy, { name, tools });
}
