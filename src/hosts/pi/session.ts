import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isActive } from "../../config/server.ts";
import { alwaysAllow } from "../../features/rules/always-allow.ts";
import { enableApps } from "../../runtime/apps/listener.ts";
import { Manager } from "../../runtime/manager.ts";
import type { AcceptedCommands } from "../../runtime/pending-commands.ts";
import { listOfferedSkills } from "../../runtime/skills/access.ts";
import { GATEWAY } from "../../runtime/tools/gateway-declaration.ts";
import type { Ask } from "../../shared/dialog.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { listAttentionLines } from "./attention.ts";
import { Discovery, hasIndirectTools } from "./discovery.ts";
import { createPiHost } from "./host.ts";
import { getProcessWideMap, isVersionAtLeast, type Mount, type PiModules } from "./modules.ts";
import { notify } from "./notify.ts";
import type { Overlay } from "./overlay.ts";
import type { PromptCommands } from "./prompts.ts";
import { buildServersSection } from "./servers-section.ts";
import { buildSkillsSection, ConversationSkills } from "./skills.ts";
import type { ToolSet } from "./tool-set.ts";

/** What lasts as long as this copy of the extension. */
export interface Extension {
  pi: ExtensionAPI;
  modules: PiModules;
  args: ReturnType<PiModules["agent"]["parseArgs"]>;
  tools: ToolSet;
  prompts: PromptCommands;
  loadMount(): Promise<Mount>;
}

const MAX_NOTICE_LINES = 10;

/**
 * One of Pi's sessions. It is created while extensions load, so that cached tools can be registered
 * early. No server starts before `start`.
 */
export class Session {
  readonly manager: Manager;
  readonly appContexts = new Map<string, string>();
  readonly discovery: Discovery;
  readonly skills: ConversationSkills;
  readonly #extension: Extension;
  readonly #reported = new Set<string>();
  #context: ExtensionContext | undefined;
  #conversationId: string | undefined;
  #overlay: Promise<Overlay> | undefined;
  #isOnScreen: () => boolean = () => false;

  constructor(extension: Extension, cwd: string, hasUI: boolean) {
    const { pi, modules, args, tools } = extension;
    const ask: Ask = async (dialog, signal) => {
      const { mode, ui } = this.context;
      if (mode !== "tui")
        return (await import("./rpc-dialogs.ts")).askThroughRpc(ui, dialog, signal);

      return (await this.loadOverlay()).ask(dialog, signal);
    };

    this.#extension = extension;
    this.manager = new Manager(
      createPiHost({
        pi,
        modules,
        cwd,
        approve: args.projectTrustOverride,
        ask: hasUI ? ask : undefined,
        hooks: tools.createHooks(),
        context: () => this.#context,
        appContexts: this.appContexts,
      }),
      alwaysAllow,
    );
    enableApps(this.manager);
    this.discovery = new Discovery(pi, this.manager, tools);
    this.skills = new ConversationSkills(this.manager);
  }

  get context(): ExtensionContext {
    if (!this.#context) throw new Error("Pi's session has not started");

    return this.#context;
  }

  /** Whether this session is unused, and was created with the right guesses for `cwd` and `hasUI`. */
  canStartWith({ cwd, hasUI }: ExtensionContext): boolean {
    return (
      !this.#context &&
      this.manager.places.cwd === cwd &&
      hasUI === (this.manager.ask !== undefined)
    );
  }

  /** Whether this session has started for that conversation, and has not ended. */
  isRunning({ sessionManager }: ExtensionContext): boolean {
    return this.#conversationId === sessionManager.getSessionId() && !this.manager.closing.aborted;
  }

  start(context: ExtensionContext, isReload: boolean): void {
    this.#context = context;
    this.#conversationId = context.sessionManager.getSessionId();
    this.#extension.tools.registrar.isLive = true;

    this.skills.resume(context);
    this.#loadConfig(context.cwd, isReload);
    this.manager.start("lazy");

    this.manager.store.subscribe((state, previous) => {
      if (state.servers !== previous.servers || state.links !== previous.links) this.#sync();
    });
    this.#sync();
    this.#activateDirectTools();
  }

  /** A command that was waiting for approval goes on waiting in a new conversation, until a reload. */
  #loadConfig(cwd: string, isReload: boolean): void {
    const { pendingCommands } = this.manager;
    const acceptedByFolder = getProcessWideMap<AcceptedCommands>("accepted");

    const acceptedEarlier = isReload ? undefined : acceptedByFolder.get(cwd);
    if (acceptedEarlier) pendingCommands.startHolding(acceptedEarlier);

    this.manager.reload();
    acceptedByFolder.set(cwd, pendingCommands.startHolding());
  }

  /** A resumed conversation restores its own list of tools, without any that became direct since. */
  #activateDirectTools(): void {
    const { pi, args, tools } = this.#extension;
    if (args.tools || args.noTools) return;

    const active = new Set(pi.getActiveTools());
    const missing = tools.registrar.listDeclaredNames().filter((name) => !active.has(name));

    if (missing.length > 0) pi.setActiveTools([...active, ...missing]);
  }

  /** Must not throw. It runs from timers and sockets, where an uncaught error would exit Pi. */
  #sync(): void {
    if (this.manager.closing.aborted) return;

    const { tools, prompts } = this.#extension;

    try {
      tools.sync();
      prompts.sync(this.context);
      this.discovery.sync();
      if (!this.manager.servers().some(({ state }) => state.kind === "connecting"))
        this.#report(listAttentionLines(this.manager.store.getState()));
    } catch (error) {
      try {
        this.#report([`mcp-manager could not update Pi's tools: ${getErrorMessage(error)}`]);
      } catch {
        // Pi can't show a notice either, so there is nothing more to do.
      }
    }
  }

  /** Shows each line only once, and not at all if the user saw it in the manager. */
  #report(lines: string[]): void {
    const newLines = lines.filter((line) => !this.#reported.has(line));

    for (const line of newLines) this.#reported.add(line);
    if (newLines.length === 0 || this.#isOnScreen()) return;

    const shown = newLines.slice(0, MAX_NOTICE_LINES);
    if (newLines.length > shown.length) shown.push(`and ${newLines.length - shown.length} more`);

    notify(this.context, ["MCP needs attention (/mcp):", ...shown].join("\n  "), "warning");
  }

  loadOverlay(): Promise<Overlay> {
    const { modules, loadMount } = this.#extension;
    this.#overlay ??= Promise.all([import("./overlay.ts"), loadMount()]).then(
      ([{ Overlay }, mount]) => {
        const overlay = new Overlay(this.manager, this.context, modules, mount);
        this.#isOnScreen = () => overlay.controller.ui.getState().showsManager;

        return overlay;
      },
    );
    return this.#overlay;
  }

  /** Readies the tools for a prompt, and returns our sections of it. */
  async beforePrompt(): Promise<Record<string, string | undefined>> {
    const { pi, modules, args } = this.#extension;
    const { discovery, manager } = this;
    if (!(await discovery.waitForDirectTools()))
      notify(this.context, "Some MCP servers are still connecting; their tools follow.", "info");

    discovery.activateHelperTools();
    if (discovery.hasUnreachableTools() && !args.noTools)
      this.#report([
        "Tools that aren't direct can't be called: none of codemode, tool_search and mcp is active. Turn one of them on, or make the tools direct in /mcp.",
      ]);

    const active = pi.getActiveTools();

    // From 1.9, codemode writes a section of its own, after ours, with the namespaces that it knows.
    const codemodeListsServers =
      active.includes("codemode") && isVersionAtLeast(modules.agent.VERSION, 1, 9);
    const pending = new Set(
      pi.getPendingNamespaces?.().flatMap(({ namespace }) => namespace.aliases ?? []),
    );
    const servers = manager.servers().filter(isActive).filter(hasIndirectTools);
    const unknownToCodemode = servers.filter(({ name, catalog }) => !catalog && !pending.has(name));

    const skills = active.includes(GATEWAY.name) ? listOfferedSkills(manager.store.getState()) : [];

    return {
      mcp_servers: buildServersSection(codemodeListsServers ? unknownToCodemode : servers, active),
      mcp_skills: buildSkillsSection(skills),
    };
  }

  async close(): Promise<void> {
    this.#extension.tools.registrar.isLive = false;
    await this.manager.close();
  }
}
