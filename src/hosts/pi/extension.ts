import type { ExtensionAPI, ToolResultEvent } from "@earendil-works/pi-coding-agent";
import { PROFILE_VARIABLE } from "../../config/session-variables.ts";
import { joinText } from "../../runtime/tools/results.ts";
import { objectOr } from "../../shared/json.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { registerMcpCommand } from "./command.ts";
import { APP_MESSAGE } from "./host.ts";
import { getProcessWideMap, isVersionAtLeast, type Mount, type PiModules } from "./modules.ts";
import { notify, showCommandResult } from "./notify.ts";
import { PromptCommands } from "./prompts.ts";
import { createRenderers } from "./renderers.ts";
import { type Extension, Session } from "./session.ts";
import { ToolSet } from "./tool-set.ts";

/** Pi's tools that run commands on this machine. */
const COMMAND_TOOLS = ["bash", "powershell"];

/** Registers a `/mcp` that only says why there are no servers. */
function registerDisabledCommand(pi: ExtensionAPI, reason: string): void {
  pi.registerCommand("mcp", {
    description: reason,
    handler: (_typed, context) => showCommandResult(pi, context, reason),
  });
}

/**
 * Pi reports a flag's value only after extensions have loaded, which is too late to choose the cached tools. So the
 * value comes from our own parse of the arguments. It is applied once, so that `/reload` keeps a later profile switch.
 */
function applyProfileFlag(pi: ExtensionAPI, flags: Map<string, boolean | string>): void {
  pi.registerFlag("mcp-profile", {
    type: "string",
    description: "Use only the MCP servers of this profile",
  });

  const profile = flags.get("mcp-profile");
  const appliedFlags = getProcessWideMap<boolean>("flags");

  if (typeof profile === "string" && !appliedFlags.has("mcp-profile"))
    process.env[PROFILE_VARIABLE] = profile;
  appliedFlags.set("mcp-profile", true);
}

/** Pi says whether it has a UI only when the session starts, but the cached tools are chosen before that. */
function guessHasUI({ mode, print }: Extension["args"]): boolean {
  if (mode === "rpc") return true;
  if (print || mode === "json") return false;

  return process.stdin.isTTY === true && process.stdout.isTTY === true;
}

/** What to add to a tool's result: why a script's tool was missing, and which servers restarted during the call. */
function collectResultNotes(
  { tools }: Extension,
  session: Session,
  { toolName, toolCallId, parentToolCallId, content, isError }: ToolResultEvent,
): string[] {
  const notes: string[] = [];

  if (toolName === "codemode" && isError)
    notes.push(...session.discovery.explainMissing(joinText(content)));
  if (!parentToolCallId) notes.push(...tools.calls.takeNotes(toolCallId));

  return notes;
}

function listenToToolCalls(extension: Extension, getSession: () => Session): void {
  const { pi, tools } = extension;

  pi.on("tool_execution_start", ({ toolCallId, args }) => tools.calls.beginCall(toolCallId, args));
  pi.on("tool_call", async (event, { signal }) => {
    const { discovery, skills, manager } = getSession();

    await discovery.prepareForCall(event, signal);
    if (!skills.areInUse || !COMMAND_TOOLS.includes(event.toolName)) return undefined;

    return (await skills.getLoader()).checkCommand({ ask: manager.ask, signal }).then(
      () => undefined,
      (error: unknown) => ({ block: true, reason: getErrorMessage(error) }),
    );
  });

  pi.on("tool_result", (event) => {
    const notes = collectResultNotes(extension, getSession(), event);
    if (notes.length === 0) return undefined;

    return { content: [...event.content, { type: "text", text: notes.join("\n") }] };
  });

  pi.on("tool_execution_end", async ({ toolCallId, toolName, result, isError }, { signal }) => {
    tools.calls.endCall(toolCallId);

    if (isError)
      await getSession().discovery.refreshAfterError(
        toolName,
        joinText(result?.content ?? []),
        signal,
      );
  });
}

function listenToTurns({ pi, tools }: Extension, getSession: () => Session): void {
  pi.on("before_agent_start", async ({ systemPromptOptions: { sections } }) => {
    await getSession().manager.applyOutsideChanges();

    for (const [name, section] of Object.entries(await getSession().beforePrompt())) {
      if (section) sections[name] = section;
      else delete sections[name];
    }

    const { appContexts } = getSession();
    const content = [...appContexts.values()].join("\n\n");
    appContexts.clear();

    return content ? { message: { ...APP_MESSAGE, content } } : undefined;
  });

  pi.on("turn_start", async () => {
    await getSession().manager.applyOutsideChanges();
    tools.calls.beginTurn();
  });
}

/** A resumed conversation may hold calls to MCP tools that no longer exist. They are drawn like the others. */
function registerFallbackRenderer({ pi, modules }: Extension): void {
  pi.registerToolRenderer?.((name, next) => {
    const renderers = next();
    if (renderers || !/^mcp__.+__./.test(name)) return renderers;

    return createRenderers(modules, name.slice("mcp__".length).replace("__", "/"));
  });
}

export function createExtension(
  pi: ExtensionAPI,
  modules: PiModules,
  loadMount: () => Promise<Mount>,
): void {
  const { VERSION, parseArgs } = modules.agent;
  if (!isVersionAtLeast(VERSION, 1, 4)) {
    const reason = `mcp-manager needs Pi 1.4 or later, and this is ${VERSION}. Update Pi to get your MCP servers.`;
    pi.on("session_start", (_event, context) => notify(context, reason, "warning"));
    registerDisabledCommand(pi, reason);
    return;
  }

  // Pi doesn't show its own flags, such as --no-mcp, to extensions. So we parse the arguments again.
  const args = parseArgs(process.argv.slice(2));
  applyProfileFlag(pi, args.unknownFlags);

  // In a program that embeds Pi, `-a` is that program's own flag, and must not trust the project.
  if (!/^pi(?:-rpc)?$/.test(process.title)) {
    args.projectTrustOverride &&= undefined;
  }

  if (args.noMcp) {
    pi.on("mcp_servers_change", () => {});
    registerDisabledCommand(pi, "MCP is off for this run (--no-mcp).");
    return;
  }

  const getManager = (): Session["manager"] => session.manager;
  const extension: Extension = {
    pi,
    modules,
    args,
    loadMount,
    tools: new ToolSet(pi, modules, getManager, (): Session["skills"] => session.skills),
    prompts: new PromptCommands(pi, getManager),
  };
  let session = new Session(extension, process.cwd(), guessHasUI(args));
  const getSession = (): Session => session;

  // Registering a tool is cheap while extensions load, and costs a rebuild of Pi's registry afterwards.
  extension.tools.sync();
  extension.prompts.sync();

  pi.on("session_start", async ({ reason }, context) => {
    // In RPC mode, Pi 1.4 announces a new session twice.
    if (session.isRunning(context)) return;

    if (!session.canStartWith(context)) {
      await session.close();
      session = new Session(extension, context.cwd, context.hasUI);
    }
    session.start(context, reason === "reload");
  });
  pi.on("session_shutdown", () => session.close());
  pi.on("mcp_servers_change", () => session.manager.reload());
  listenToTurns(extension, getSession);
  listenToToolCalls(extension, getSession);

  pi.events.on("tool-meta", (request) => {
    const { reply } = objectOr(request);
    if (typeof reply === "function") reply(extension.tools.copyToolMetadata());
  });

  registerFallbackRenderer(extension);
  registerMcpCommand(pi, getSession);
}
