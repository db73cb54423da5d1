// What a shell command can ask of the servers. The first argument is a server's name, and all values are JSON.
// So the manager that answers may be the command's own, or that of a session in another process.
// Agents run these commands too, so they reach only what a model may reach.

import type { Caller } from "../../runtime/calls/caller.ts";
import { ToolChanged } from "../../runtime/calls/calls.ts";
import type { Manager } from "../../runtime/manager.ts";
import { checkIsNoClosedSkillFile, isClosedSkillFile } from "../../runtime/skills/access.ts";
import { listServersVisibleToModel } from "../../runtime/tools/offer.ts";
import { fetchPrompt, requirePrompt } from "../../runtime/tools/prompts.ts";
import { listResourceServers, listServersLinkingTo } from "../../runtime/tools/resource-access.ts";
import { fetchAllResources, readResource } from "../../runtime/tools/resources.ts";
import { buildArguments, type GivenArguments } from "../../runtime/tools/typed-arguments.ts";
import { hasResources, type Prompt, type Tool, type ToolResult } from "../../shared/catalog.ts";
import type { Values } from "../../shared/form.ts";
import type { JsonObject } from "../../shared/json.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";

/** The terminal of whoever gave the command. */
export type ShellCaller = Pick<Caller, "ask" | "signal" | "onProgress" | "onNotice" | "onRestart">;

export interface Operations {
  callTool(server: string, name: string, given: GivenArguments): Promise<ToolResult>;
  listResources(server: string): Promise<Record<"resources" | "resourceTemplates", JsonObject[]>>;
  readResource(server: string, uri: string): Promise<JsonObject[]>;
  listPrompts(server: string): Promise<Prompt[]>;
  getPrompt(server: string, name: string, values: Values): Promise<JsonObject>;
}

/** A cached schema may be out of date, so the server is asked before that schema refuses an argument. */
export async function prepareCall(
  manager: Manager,
  server: string,
  name: string,
  given: GivenArguments,
  signal?: AbortSignal,
): Promise<{ tool: Tool; args: JsonObject }> {
  const prepare = async (): Promise<{ tool: Tool; args: JsonObject }> => {
    const tool = await manager.calls.findTool(server, name, signal);

    return { tool, args: buildArguments(given, tool.inputSchema) };
  };

  const wasListedNow = (): boolean => manager.server(server).state.kind === "connected";

  return prepare().catch(async (error: unknown) => {
    if (!(error instanceof UsageFailure) || wasListedNow()) throw error;

    await manager.connect(server, signal);

    return prepare();
  });
}

const createClosedFailure = (server: string, what: string): Failure =>
  new Failure(
    `The ${what} of ${server} are hidden by its rules`,
    `\`mcp-manager tools ${quoteShellWord(server)}\` shows those rules. You can still use the ${what} in the manager.`,
  );

export function createOperations(manager: Manager, caller: ShellCaller): Operations {
  const { signal } = caller;
  const shell: Caller = { ...caller, kind: "shell", isOneOff: true };

  async function callTool(
    server: string,
    name: string,
    given: GivenArguments,
  ): Promise<ToolResult> {
    if ("object" in given) return manager.calls.call({ server, name, args: given.object }, shell);

    const { tool, args } = await prepareCall(manager, server, name, given, signal);

    return manager.calls.call({ server, name, args, seen: tool }, shell).catch((error: unknown) => {
      if (!(error instanceof ToolChanged)) throw error;

      // Nothing was sent. The new schema may give the values other types.
      const retyped = buildArguments(given, error.tool.inputSchema);

      return manager.calls.call({ server, name, args: retyped, seen: error.tool }, shell);
    });
  }

  async function checkResources(server: string, uri?: string): Promise<void> {
    await manager.connect(server, signal);
    if (!hasResources(manager.server(server).catalog))
      throw new Failure(
        `${server} offers no resources`,
        `\`mcp-manager tools ${quoteShellWord(server)}\` lists its tools.`,
      );

    const state = manager.store.getState();
    const open = [...listResourceServers(state), ...(uri ? listServersLinkingTo(state, uri) : [])];
    if (!open.some(({ name }) => name === server)) throw createClosedFailure(server, "resources");
  }

  async function listPrompts(server: string): Promise<Prompt[]> {
    await manager.connect(server, signal);

    const visible = listServersVisibleToModel(manager.store.getState());
    if (!visible.some(({ name }) => name === server)) throw createClosedFailure(server, "prompts");

    return manager.server(server).catalog?.prompts ?? [];
  }

  return {
    callTool,
    listPrompts,

    async listResources(server) {
      await checkResources(server);

      const [resources, resourceTemplates] = await Promise.all([
        fetchAllResources(manager, server, "resources", signal),
        fetchAllResources(manager, server, "resourceTemplates", signal),
      ]);

      const isOpen = ({ uri }: JsonObject): boolean =>
        !isClosedSkillFile(manager.server(server), String(uri));

      return { resources: resources.filter(isOpen), resourceTemplates };
    },

    async readResource(server, uri) {
      await checkResources(server, uri);
      checkIsNoClosedSkillFile(manager.server(server), uri);

      return readResource(manager, server, uri, signal);
    },

    async getPrompt(server, name, values) {
      const prompt = requirePrompt(server, await listPrompts(server), name, values);

      return fetchPrompt(manager, server, prompt, values, signal);
    },
  };
}
