import type { ExtensionToolContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { createMcpResultSchema } from "@earendil-works/pi-mcp";
import { callWithApp } from "../apps/call.ts";
import type { Manager } from "../manager/manager.ts";
import { describeProgress, type Tool } from "../model/catalog.ts";
import { outputLimit } from "../model/exposure.ts";
import { type JsonObject, objectOr, stringOr } from "../model/json.ts";
import { namespaceOf, summaryOf } from "../model/naming.ts";
import { Failure } from "../model/problem.ts";
import type { Exposure } from "../model/schema.ts";
import type { ActiveServer } from "../model/server.ts";
import { printable } from "../model/text.ts";
import { type ToolRow, toolRows } from "../store/tools.ts";
import type { Reachable } from "../tools/gateway.ts";
import { GATEWAY } from "../tools/gateway-declaration.ts";
import { toParameters } from "../tools/parameters.ts";
import type { ResourceTool } from "../tools/resource-tools.ts";
import { resourceServers } from "../tools/resources.ts";
import { type ModelResult, toModelResult } from "../tools/results.ts";
import type { Kit } from "./kit.ts";
import { renderersFor } from "./renderers.ts";

export type Definition = ToolDefinition & { meta?: JsonObject | undefined };
type Result = Awaited<ReturnType<Definition["execute"]>>;

/** Definitions outlive a session's manager, so they ask for the current one at each call. */
export interface Owner {
  kit: Kit;
  manager(): Manager;
  reachable(): Promise<Reachable[]>;
}

const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

function hintsOf({ annotations = {} }: Tool): Definition["annotations"] {
  const hints = Object.entries(annotations).filter(
    ([name, value]) => HINTS.includes(name) && typeof value === "boolean",
  );
  return hints.length > 0 ? Object.fromEntries(hints) : undefined;
}

export function namespaceFor({
  name,
  config,
  catalog,
}: ActiveServer): NonNullable<Definition["namespace"]> {
  return {
    name: namespaceOf(name),
    aliases: [name],
    description: summaryOf(config, catalog) || undefined,
    instructions: catalog?.instructions,
  };
}

/** To Pi, our `codemode` and `deferred` are one exposure. Its own `codemode` is for tools that must never be declared. */
export function piExposure(
  exposure: Exposure,
  isDemoted: boolean = false,
): NonNullable<Definition["exposure"]> {
  return exposure === "codemode" && !isDemoted ? "deferred" : exposure;
}

async function runTool(
  manager: Manager,
  { server, tool: { name } }: ToolRow,
  args: JsonObject,
  call: CallParts,
): Promise<ModelResult> {
  const { signal, onUpdate, context } = call;
  const details = { server, tool: name };
  const named = (error: unknown): never => {
    throw error instanceof Failure ? new Error(`MCP server "${server}": ${error.message}`) : error;
  };
  await manager.connect(server, signal).catch(named);
  // The config or the server's list may have changed since the model chose this tool.
  const row = toolRows(manager.server(server)).find(({ tool }) => tool.name === name);
  if (!row || row.exposure === "hidden")
    throw new Error(`MCP tool "${server}/${name}" is no longer available.`);
  const limit = outputLimit(
    manager.store.getState().settings,
    manager.server(server).config,
    row.tool,
  ).bytes;
  const result = await callWithApp(manager, server, name, args, {
    signal,
    onProgress: (progress) =>
      onUpdate?.({ content: [{ type: "text", text: describeProgress(progress) }], details }),
    onApp: (message) => context.ui.notify(printable(message), "info"),
  }).catch(named);
  return toModelResult(
    result,
    details,
    limit,
    resourceServers(manager).some((each) => each.name === server),
  );
}

interface CallParts {
  signal: AbortSignal | undefined;
  onUpdate: Parameters<Definition["execute"]>[3];
  context: ExtensionToolContext;
}

export function serverTool(
  owner: Owner,
  name: string,
  row: ToolRow,
  rest: Pick<Definition, "namespace" | "exposure">,
): Definition {
  const { server, tool } = row;
  const label = `${server}/${tool.name}`;
  return {
    ...rest,
    name,
    label,
    description:
      tool.description?.trim() ||
      tool.title ||
      stringOr(tool.annotations?.title) ||
      `MCP tool ${tool.name} from server ${server}`,
    parameters: toParameters(tool.inputSchema),
    outputSchema: createMcpResultSchema(tool.outputSchema),
    annotations: hintsOf(tool),
    meta: tool._meta && structuredClone(tool._meta),
    ...renderersFor(owner.kit, label),
    execute: (_id, args, signal, onUpdate, context) =>
      runTool(owner.manager(), row, objectOr(args), {
        signal,
        onUpdate,
        context,
      }) as Promise<Result>,
  };
}

export function resourceTool(
  owner: Owner,
  { run, ...declared }: ResourceTool,
  exposure: Definition["exposure"],
): Definition {
  return {
    ...declared,
    label: declared.name,
    exposure,
    annotations: { readOnlyHint: true },
    ...renderersFor(owner.kit, declared.name),
    execute: (_id, args, signal) => run(owner.manager(), objectOr(args), signal) as Promise<Result>,
  };
}

export function gatewayTool(owner: Owner): Definition {
  return {
    ...GATEWAY,
    label: GATEWAY.name,
    // Scripts reach the tools themselves.
    exposure: "model-only",
    ...renderersFor(owner.kit, GATEWAY.name),
    // Models often send the object itself, in place of its text.
    prepareArguments(given) {
      const { args, ...rest } = objectOr(given);
      return args === undefined || args === null
        ? rest
        : { ...rest, args: stringOr(args) ?? JSON.stringify(args) };
    },
    async execute(_id, params, signal, onUpdate, context) {
      const { runGateway } = await import("../tools/gateway.ts");
      const call = async (name: string, args: JsonObject): Promise<ModelResult> => {
        const { result, isError } = await context.executeTool(name, args, { onUpdate });
        return { content: result.content, details: result.details, isError };
      };
      return runGateway(objectOr(params), {
        manager: owner.manager(),
        signal,
        reachable: owner.reachable,
        call,
      }) as Promise<Result>;
    },
  };
}
