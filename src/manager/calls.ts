import { RequestFailure } from "../connection/connection.ts";
import type { RequestOptions } from "../connection/session.ts";
import type { Tool, ToolResult } from "../model/catalog.ts";
import { consent } from "../model/dialog.ts";
import { arrayOr, isObject, type JsonObject, objectOr } from "../model/json.ts";
import { Failure } from "../model/problem.ts";
import { didYouMean } from "../model/text.ts";
import type { Manager } from "./manager.ts";

const URL_ELICITATION_REQUIRED = -32042;

export function findTool(manager: Manager, server: string, name: string): Tool {
  const tools = manager.server(server).catalog?.tools ?? [];
  const tool = tools.find((each) => each.name === name);
  if (tool) return tool;
  const hint = didYouMean(
    name,
    tools.map((each) => each.name),
  );
  throw new Failure(
    `${server} has no tool "${name}"`,
    hint ?? "List its tools to see what it offers now.",
  );
}

/** Calls a tool, starting its server if need be. Whether the caller may reach it is the caller's to check. */
export async function callTool(
  manager: Manager,
  server: string,
  tool: string,
  args: JsonObject,
  options: RequestOptions = {},
): Promise<ToolResult> {
  await manager.connect(server, options.signal);
  findTool(manager, server, tool);
  const send = (): Promise<JsonObject> =>
    manager.connection(server).request("tools/call", { name: tool, arguments: args }, options);
  const result = await send().catch(async (error: unknown) => {
    if (await visitedPages(manager, server, error, options.signal)) return send();
    throw error;
  });
  return { ...result, content: arrayOr(result.content).filter(isObject).map(repairBlock) };
}

/** Blocks of unknown types pass. One of a known type that lacks its data would fail the model's request. */
function repairBlock(block: JsonObject): JsonObject {
  const resource = objectOr(block.resource);
  const needs: Record<string, unknown[]> = {
    text: [block.text],
    image: [block.data, block.mimeType],
    resource: [resource.text ?? resource.blob, resource.uri],
  };
  const isSound =
    !Object.hasOwn(needs, String(block.type)) ||
    needs[String(block.type)]?.every((value) => typeof value === "string");
  return isSound ? block : { type: "text", text: JSON.stringify(block) };
}

/** A server can refuse a call until the user has been to some pages. True when they have, and want it sent again. */
async function visitedPages(
  manager: Manager,
  server: string,
  error: unknown,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  const { ask } = manager;
  if (!(error instanceof RequestFailure) || error.code !== URL_ELICITATION_REQUIRED) return false;
  if (!ask || !manager.connection(server).setup.capabilities.elicitation) return false;
  const { elicit } = await import("./elicitation.ts");
  for (const page of arrayOr(objectOr(error.data).elicitations).slice(0, 5)) {
    if (
      (await elicit(manager.host, ask, server, { ...objectOr(page), mode: "url" }, signal))
        .action !== "accept"
    )
      return false;
  }
  const question = consent(
    `The MCP server "${server}" is waiting for you`,
    ["Finish in the browser, then go on."],
    "Send the call again",
  );
  return (await ask(question, signal))?.value === "yes";
}
