// A server whose tools take paths, addresses and other values, for tests of argument rules.
import { decideCall } from "../../src/runtime/calls/decide-call.ts";
import { createReadTool, createWriteTool } from "./access.ts";
import { createTestManager } from "./manager.ts";
import { fixture } from "./servers.ts";

const TEXT = { type: "string" };

export const taking = (properties) => ({ inputSchema: { type: "object", properties } });

const FILE_TOOLS = [
  createWriteTool("write", taking({ path: TEXT, content: TEXT })),
  createWriteTool("move", taking({ source: TEXT, destination: TEXT })),
  createReadTool("read_many", taking({ paths: { type: "array", items: TEXT } })),
  createWriteTool("open", taking({ url: TEXT })),
  createWriteTool(
    "push",
    taking({
      branch: { type: "string", default: "main" },
      force: { type: "boolean" },
      options: { type: "object", properties: { remote: TEXT, depth: { type: "integer" } } },
    }),
  ),
];

/** Its calls are logged in `~/calls`. */
export const files = (argumentRules, fields = {}) =>
  fixture({ only: true, tools: FILE_TOOLS, calls: "calls" }, { ...fields, argumentRules });

export const allow = (tool, when) => ({ tool, when, access: "allow" });
export const askWhen = (tool, when) => ({ tool, when, access: "ask" });
export const refuse = (tool, when) => ({ tool, when, access: "refuse" });
export const refuseUnless = (tool, unless) => ({ tool, unless, access: "refuse" });

/** Reads the sandbox's config anew, and decides a call to the server `files`. */
export function decideIn(box, toolName, args, tools = FILE_TOOLS) {
  const server = createTestManager(box).server("files");
  if (!server.config) throw new Error(server.problem.summary);

  const tool = tools.find(({ name }) => name === toolName);

  return decideCall({ ...server, catalog: { tools } }, tool, args);
}

export const judge = (...call) => decideIn(...call).access;
