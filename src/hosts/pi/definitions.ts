import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { createMcpResultSchema } from "@earendil-works/pi-mcp";
import type { ActiveServer } from "../../config/server.ts";
import type { Requests } from "../../runtime/interfaces.ts";
import type { Reachable } from "../../runtime/tools/gateway.ts";
import { GATEWAY } from "../../runtime/tools/gateway-declaration.ts";
import type { NamedTool } from "../../runtime/tools/offer.ts";
import { toParameters, withParsedValues } from "../../runtime/tools/parameters.ts";
import type { ResourceTool } from "../../runtime/tools/resource-tools.ts";
import type { Output } from "../../runtime/tools/results.ts";
import type { Tool } from "../../shared/catalog.ts";
import { restoreLongIntegers, rounded } from "../../shared/digits.ts";
import { isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { namespaceOf, promptSummaryOf } from "../../shared/naming.ts";
import { type ModelCalls, toPiResult } from "./model-calls.ts";
import type { PiModules } from "./modules.ts";
import { renderersFor } from "./renderers.ts";

export type PiTool = ToolDefinition & { meta?: JsonObject | undefined };

/** Definitions outlive a session's manager, so they ask for the current one at each call. */
export interface Owner {
  modules: PiModules;
  calls: ModelCalls;
  manager(): Requests;
  reachable(servers: string[], signal?: AbortSignal): Promise<Reachable[]>;
}

const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

function hintsOf({ annotations = {} }: Tool): PiTool["annotations"] {
  const hints = Object.entries(annotations).filter(
    ([name, value]) => HINTS.includes(name) && typeof value === "boolean",
  );
  return hints.length > 0 ? Object.fromEntries(hints) : undefined;
}

export function namespaceFor({
  name,
  config,
  catalog,
}: ActiveServer): NonNullable<PiTool["namespace"]> {
  return {
    name: namespaceOf(name),
    aliases: [name],
    description: promptSummaryOf(config, catalog) || undefined,
    instructions: catalog?.instructions,
  };
}

/** To Pi, our `codemode` and `deferred` are one exposure. Its own `codemode` is for tools that must never be declared. */
export function piExposure({ exposure, isDemoted }: NamedTool): NonNullable<PiTool["exposure"]> {
  return exposure === "codemode" && !isDemoted ? "deferred" : exposure;
}

export function serverTool(
  owner: Owner,
  named: NamedTool,
  rest: Pick<PiTool, "namespace" | "exposure">,
): PiTool {
  const { name, server, tool } = named;
  const label = `${server}/${tool.name}`;
  const parameters = toParameters(tool.inputSchema);
  return {
    ...rest,
    name,
    label,
    description:
      tool.description?.trim() ||
      tool.title ||
      stringOr(tool.annotations?.title) ||
      `MCP tool ${tool.name} from server ${server}`,
    parameters,
    prepareArguments: (args) =>
      isObject(args) ? rounded(withParsedValues(parameters, args)) : (args as JsonObject),
    outputSchema: createMcpResultSchema(tool.outputSchema),
    annotations: hintsOf(tool),
    meta: tool._meta && structuredClone(tool._meta),
    ...renderersFor(owner.modules, label),
    execute: (id, args, signal, onUpdate, context) =>
      owner.calls.run(named, objectOr(args), { id, signal, onUpdate, context }),
  };
}

export function resourceTool(
  owner: Owner,
  { run, ...declared }: ResourceTool,
  exposure: PiTool["exposure"],
): PiTool {
  return {
    ...declared,
    label: declared.name,
    exposure,
    annotations: { readOnlyHint: true },
    ...renderersFor(owner.modules, declared.name),
    async execute(id, args, signal) {
      const params = objectOr(args);
      const details = { server: stringOr(params.server) ?? "", tool: declared.name };
      return toPiResult(
        await run(owner.manager(), params, signal, owner.calls.saverFor(id)),
        details,
      );
    },
  };
}

export function gatewayTool(owner: Owner): PiTool {
  return {
    ...GATEWAY,
    label: GATEWAY.name,
    // Scripts reach the tools themselves.
    exposure: "model-only",
    ...renderersFor(owner.modules, GATEWAY.name),
    // Models often send the object itself, in place of its text.
    prepareArguments(given) {
      const { args, ...rest } = objectOr(given);
      return args === undefined || args === null
        ? rest
        : { ...rest, args: stringOr(args) ?? JSON.stringify(args) };
    },
    async execute(id, params, signal, onUpdate, context) {
      const { runGateway } = await import("../../runtime/tools/gateway.ts");
      let details: unknown = { server: "", tool: GATEWAY.name };
      const call = async (name: string, parsed: JsonObject): Promise<Output> => {
        // If the model sent an object, the text that we made of it only looks exact.
        const original = owner.calls.originalArguments(id)?.args;
        const args = objectOr(restoreLongIntegers(original, parsed));
        const { result, isError } = await owner.calls.viaGateway(id, args, () =>
          context.executeTool(name, rounded(args), { onUpdate }),
        );
        details = result.details;
        return { content: result.content, isError };
      };
      const output = await runGateway(
        objectOr(params),
        {
          manager: owner.manager(),
          signal,
          reachable: (servers) => owner.reachable(servers, signal),
        },
        call,
      );
      return toPiResult(output, objectOr(details));
    },
  };
}
