import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { createMcpResultSchema } from "@earendil-works/pi-mcp";
import type { ActiveServer } from "../../config/server.ts";
import type { ServerRequester, UserChannel } from "../../runtime/interfaces.ts";
import { READ_RESOURCE } from "../../runtime/tools/content.ts";
import type { ReachableTool } from "../../runtime/tools/gateway.ts";
import { GATEWAY, GATEWAY_WITH_SKILLS } from "../../runtime/tools/gateway-declaration.ts";
import type { NamedTool } from "../../runtime/tools/offer.ts";
import { parseJsonArguments, toParameters } from "../../runtime/tools/parameters.ts";
import type { ResourceTool } from "../../runtime/tools/resource-tools.ts";
import type { ModelOutput } from "../../runtime/tools/results.ts";
import type { Tool } from "../../shared/catalog.ts";
import { isObject, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { restoreLongIntegers, roundExactNumbers } from "../../shared/long-integers.ts";
import { summarizeServerForPrompt, toNamespace } from "../../shared/naming.ts";
import { toPrintable } from "../../shared/text.ts";
import { type ModelCalls, toPiResult } from "./model-calls.ts";
import type { PiModules } from "./modules.ts";
import { createRenderers } from "./renderers.ts";
import { type ConversationSkills, checkIsNoSkillFile } from "./skills.ts";

export type PiTool = ToolDefinition & { meta?: JsonObject | undefined };

/** What a tool needs when it runs. A definition outlives a session, so it asks for the current manager at each call. */
export interface ToolRuntime {
  modules: PiModules;
  calls: ModelCalls;
  manager(): ServerRequester & UserChannel;
  skills(): ConversationSkills;
  reachable(servers: string[], signal?: AbortSignal): Promise<ReachableTool[]>;
}

const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

function pickHints({ annotations = {} }: Tool): PiTool["annotations"] {
  const hints = Object.entries(annotations).filter(
    ([name, value]) => HINTS.includes(name) && typeof value === "boolean",
  );

  return hints.length > 0 ? Object.fromEntries(hints) : undefined;
}

export function createPiNamespace({
  name,
  config,
  catalog,
}: ActiveServer): NonNullable<PiTool["namespace"]> {
  return {
    name: toNamespace(name),
    aliases: [name],
    description: summarizeServerForPrompt(config, catalog) || undefined,
    instructions: catalog?.instructions,
  };
}

/**
 * Our `codemode` and `deferred` exposures both become Pi's `deferred`. Pi's own `codemode` means that the tool must
 * never be declared to the model, so only a tool that can't be declared gets it.
 */
export function toPiExposure({ exposure, isDemoted }: NamedTool): NonNullable<PiTool["exposure"]> {
  return exposure === "codemode" && !isDemoted ? "deferred" : exposure;
}

export function defineServerTool(
  runtime: ToolRuntime,
  named: NamedTool,
  placement: Pick<PiTool, "namespace" | "exposure">,
): PiTool {
  const { name, server, tool } = named;
  const label = `${server}/${tool.name}`;
  const parameters = toParameters(tool.inputSchema);

  return {
    ...placement,
    name,
    label,
    description:
      tool.description?.trim() ||
      tool.title ||
      stringOr(tool.annotations?.title) ||
      `MCP tool ${tool.name} from server ${server}`,
    parameters,
    prepareArguments: (args) =>
      isObject(args)
        ? roundExactNumbers(parseJsonArguments(parameters, args))
        : (args as JsonObject),
    outputSchema: createMcpResultSchema(tool.outputSchema),
    annotations: pickHints(tool),
    meta: tool._meta && structuredClone(tool._meta),
    ...createRenderers(runtime.modules, label),
    execute: (id, args, signal, onUpdate, context) =>
      runtime.calls.run(named, objectOr(args), { id, signal, onUpdate, context }),
  };
}

export function defineResourceTool(
  runtime: ToolRuntime,
  { run, ...declaration }: ResourceTool,
  exposure: PiTool["exposure"],
): PiTool {
  return {
    ...declaration,
    label: declaration.name,
    exposure,
    annotations: { readOnlyHint: true },
    ...createRenderers(runtime.modules, declaration.name),
    async execute(id, args, signal) {
      const params = objectOr(args);
      const details = { server: stringOr(params.server) ?? "", tool: declaration.name };

      const isRead = declaration.name === READ_RESOURCE;
      const [server, uri] = [details.server.trim(), String(params.uri).trim()];

      if (isRead && runtime.skills().areInUse) {
        const loader = await runtime.skills().getLoader();

        await loader.checkResourceRead(server, uri, { ask: runtime.manager().ask, signal });
      }

      const output = await run(
        runtime.manager(),
        params,
        signal,
        runtime.calls.chooseOutputSaver(id),
      );

      // The read has started the server, so its list of skills is current by now.
      if (isRead) checkIsNoSkillFile(runtime.manager().server(server), uri);

      return toPiResult(output, details);
    },
  };
}

export function defineGatewayTool(runtime: ToolRuntime, hasSkills: boolean): PiTool {
  return {
    ...(hasSkills ? GATEWAY_WITH_SKILLS : GATEWAY),
    label: GATEWAY.name,
    // A script calls tools directly, so it has no use for the gateway.
    exposure: "model-only",
    ...createRenderers(runtime.modules, GATEWAY.name),
    // `args` is declared as JSON text, but models often send an object.
    prepareArguments(input) {
      const { args, ...otherParams } = objectOr(input);
      if (args === undefined || args === null) return otherParams;

      return { ...otherParams, args: stringOr(args) ?? JSON.stringify(args) };
    },
    async execute(id, params, signal, onUpdate, context) {
      const { runGateway } = await import("../../runtime/tools/gateway.ts");
      let details: unknown = { server: "", tool: GATEWAY.name };

      const callThroughPi = async (name: string, parsed: JsonObject): Promise<ModelOutput> => {
        // If the model sent an object, its long integers were rounded before `prepareArguments` turned it into
        // text. They must not pass for exact ones.
        const original = runtime.calls.originalArguments(id)?.args;
        const args = objectOr(restoreLongIntegers(original, parsed));
        const { result, isError } = await runtime.calls.trackGatewayCall(id, args, () =>
          context.executeTool(name, roundExactNumbers(args), { onUpdate }),
        );

        details = result.details;
        return { content: result.content, isError };
      };

      const loadSkill = async (
        server: string,
        name: string,
        file: string | undefined,
      ): Promise<ModelOutput> => {
        const loader = await runtime.skills().getLoader();
        const { output, loaded } = await loader.load(server, name, file, {
          ask: runtime.manager().ask,
          signal,
          onNotice: (text) => context.ui.notify(toPrintable(text), "info"),
        });

        details = { server, tool: GATEWAY.name, loadedSkill: loaded };
        return output;
      };

      const output = await runGateway(
        objectOr(params),
        {
          manager: runtime.manager(),
          signal,
          reachable: (servers) => runtime.reachable(servers, signal),
          loadSkill,
        },
        callThroughPi,
      );

      return toPiResult(output, objectOr(details));
    },
  };
}
