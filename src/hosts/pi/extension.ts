import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { PROFILE_VARIABLE } from "../../config/profiles.ts";
import { joinText } from "../../runtime/tools/results.ts";
import { objectOr } from "../../shared/json.ts";
import { registerMcpCommand } from "./command.ts";
import { APP_MESSAGE } from "./host.ts";
import { isAtLeast, lastingMap, type Mount, type PiModules } from "./modules.ts";
import { PromptCommands } from "./prompts.ts";
import { renderersFor } from "./renderers.ts";
import { notify, respond } from "./say.ts";
import { type Extension, Session } from "./session.ts";
import { ToolSet } from "./tool-set.ts";

/** Leaves only a `/mcp` that says why there are no servers. */
function standDown(pi: ExtensionAPI, reason: string): void {
  pi.registerCommand("mcp", {
    description: reason,
    handler: (_typed, context) => respond(pi, context, reason),
  });
}

/** Pi gives a flag's value only after loading, when cached tools are in. At a /reload, a later switch stands. */
function takeProfileFlag(pi: ExtensionAPI, flags: Map<string, boolean | string>): void {
  pi.registerFlag("mcp-profile", {
    type: "string",
    description: "Use only the MCP servers of this profile",
  });
  const [name, taken] = [flags.get("mcp-profile"), lastingMap<boolean>("flags")];
  if (typeof name === "string" && !taken.has("mcp-profile")) process.env[PROFILE_VARIABLE] = name;
  taken.set("mcp-profile", true);
}

export function createExtension(
  pi: ExtensionAPI,
  modules: PiModules,
  loadMount: () => Promise<Mount>,
): void {
  const { VERSION, parseArgs } = modules.agent;
  if (!isAtLeast(VERSION, 1, 4)) {
    const reason = `mcp-manager needs Pi 1.4 or later, and this is ${VERSION}. Update Pi to get your MCP servers.`;
    pi.on("session_start", (_event, context) => notify(context, reason, "warning"));
    standDown(pi, reason);
    return;
  }
  // Pi applies --no-mcp to its built-in only, and shows extensions none of its own flags.
  const args = parseArgs(process.argv.slice(2));
  takeProfileFlag(pi, args.unknownFlags);
  // In a program that embeds Pi, `-a` is that program's flag.
  if (!/^pi(?:-rpc)?$/.test(process.title)) args.projectTrustOverride &&= undefined;
  if (args.noMcp) {
    pi.on("mcp_servers_change", () => {});
    standDown(pi, "MCP is off for this run (--no-mcp).");
    return;
  }

  const manager = (): Session["manager"] => session.manager;
  const extension: Extension = {
    pi,
    modules,
    args,
    loadMount,
    tools: new ToolSet(pi, modules, manager),
    prompts: new PromptCommands(pi, manager),
  };
  const expectsUI =
    args.mode === "rpc" ||
    (!args.print &&
      args.mode !== "json" &&
      process.stdin.isTTY === true &&
      process.stdout.isTTY === true);
  let session = new Session(extension, process.cwd(), expectsUI);
  // Registering is linear now and quadratic later, so cached tools go in at once.
  extension.tools.sync();
  extension.prompts.sync();

  pi.on("session_start", async ({ reason }, context) => {
    if (!session.suits(context)) {
      await session.close();
      session = new Session(extension, context.cwd, context.hasUI);
    }
    session.start(context, reason === "reload");
  });
  pi.on("session_shutdown", () => session.close());
  pi.on("mcp_servers_change", () => session.manager.reload());
  pi.on("turn_start", async () => {
    await session.manager.catchUp();
    extension.tools.calls.beginTurn();
  });
  pi.on("tool_execution_start", ({ toolCallId, args }) =>
    extension.tools.calls.beginCall(toolCallId, args),
  );
  pi.on("tool_execution_end", async ({ toolCallId, toolName, result, isError }, { signal }) => {
    extension.tools.calls.endCall(toolCallId);
    if (isError)
      await session.discovery.afterError(toolName, joinText(result?.content ?? []), signal);
  });
  pi.on("tool_call", (event, context) => session.discovery.prepare(event, context.signal));
  pi.on("tool_result", ({ toolName, toolCallId, parentToolCallId, content, isError }) => {
    const notes = [
      ...(toolName === "codemode" && isError
        ? session.discovery.explainMissing(joinText(content))
        : []),
      ...(parentToolCallId ? [] : extension.tools.calls.takeNotes(toolCallId)),
    ];
    return notes.length > 0
      ? { content: [...content, { type: "text", text: notes.join("\n") }] }
      : undefined;
  });
  pi.on("before_agent_start", async ({ systemPromptOptions: { sections } }) => {
    await session.manager.catchUp();
    const section = await session.beforePrompt();
    if (section) sections.mcp_servers = section;
    else delete sections.mcp_servers;
    const content = [...session.appContexts.values()].join("\n\n");
    session.appContexts.clear();
    return content ? { message: { ...APP_MESSAGE, content } } : undefined;
  });

  pi.events.on("tool-meta", (request) => {
    const { reply } = objectOr(request);
    if (typeof reply === "function") reply(extension.tools.meta());
  });
  // A resumed conversation may hold calls to tools that are gone.
  pi.registerToolRenderer?.(
    (name, next) =>
      next() ??
      (/^mcp__.+__./.test(name)
        ? renderersFor(modules, name.slice(5).replace("__", "/"))
        : undefined),
  );
  registerMcpCommand(pi, () => session);
}
