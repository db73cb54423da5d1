import { createDecider } from "../../src/policy/decide.ts";
import { fixture } from "./servers.ts";

const tool =
  (readOnlyHint) =>
  (name, more = {}) => ({
    name,
    inputSchema: { type: "object" },
    annotations: { readOnlyHint },
    ...more,
  });
export const [reads, writes] = [tool(true), tool(false)];

export const TOOLS = [reads("get-env"), reads("list_rows"), writes("drop"), writes("delete_row")];

/** A server with two tools that read and two that write. It notes each call in `~/calls`. */
export const db = (more = {}, options = {}) =>
  fixture({ only: true, tools: TOOLS, calls: "calls", ...options }, more);

/** The names of the tools that the server was sent, oldest first. */
export const callsIn = (box) => box.lines("~/calls");

/** What `tools --json` says of each tool's `field`, by name. */
export async function listed(box, field = "access", server = "db") {
  const { stdout, stderr } = await box.cli("tools", server, "--json");
  if (!stdout) throw new Error(stderr);
  return Object.fromEntries(JSON.parse(stdout).map((tool) => [tool.name, tool[field]]));
}

/** The tools that have this access. */
export async function having(access, box, server = "db") {
  return Object.entries(await listed(box, "access", server)).flatMap(([name, its]) =>
    its === access ? name : [],
  );
}

/** Decides by the server's whole policy, as if it had these tools. */
export function createDeciderWith({ name, config }, tools = TOOLS) {
  return createDecider(config.policy, { name, tools });
}
