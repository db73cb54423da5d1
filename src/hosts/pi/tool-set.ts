import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Exposure } from "../../policy/types.ts";
import type { HostCallHooks } from "../../runtime/host.ts";
import type { ServerRequester, ToolCalling, UserChannel } from "../../runtime/interfaces.ts";
import { listOfferedSkills } from "../../runtime/skills/access.ts";
import { GATEWAY } from "../../runtime/tools/gateway-declaration.ts";
import { buildOffer, type NamedTool, type ServerOffer } from "../../runtime/tools/offer.ts";
import { RESOURCE_TOOLS } from "../../runtime/tools/resource-tools.ts";
import { fingerprint, type JsonObject } from "../../shared/json.ts";
import { ToolNames } from "../../shared/naming.ts";
import {
  createPiNamespace,
  defineGatewayTool,
  defineResourceTool,
  defineServerTool,
  type PiTool,
  type ToolRuntime,
  toPiExposure,
} from "./definitions.ts";
import { ModelCalls } from "./model-calls.ts";
import type { PiModules } from "./modules.ts";
import { Registrar } from "./registrar.ts";

interface RegisteredTools {
  tools: NamedTool[];
  /** A fingerprint of the server's namespace. */
  namespace: string;
}

/** Keeps the tools that are registered with Pi equal to those that the servers offer. */
export class ToolSet {
  readonly registrar: Registrar;
  readonly calls: ModelCalls;
  /** The exposures that the enabled servers' tools have, or may have once they are listed. */
  exposures = new Set<Exposure>();
  readonly #pi: ExtensionAPI;
  readonly #runtime: ToolRuntime;
  readonly #names = new ToolNames();
  #registered = new Map<string, RegisteredTools>();

  constructor(
    pi: ExtensionAPI,
    modules: PiModules,
    manager: () => ToolCalling & ServerRequester & UserChannel,
    skills: ToolRuntime["skills"],
  ) {
    this.#pi = pi;
    this.registrar = new Registrar(pi);
    this.calls = new ModelCalls(manager);
    this.#runtime = {
      modules,
      manager,
      skills,
      calls: this.calls,
      reachable: (servers, signal) => this.reachable(servers, signal),
    };
  }

  sync(): void {
    const state = this.#runtime.manager().store.getState();
    const { servers, exposures, resourceTools, hasGateway } = buildOffer(state, this.#names);
    const hasSkills = !state.settings.disableProxyTool && listOfferedSkills(state).length > 0;

    const before = this.#registered;
    this.exposures = exposures;
    this.#registered = new Map(
      servers.map((offer) => [
        offer.server.name,
        this.#register(offer, before.get(offer.server.name)),
      ]),
    );

    this.#retireOldTools(before);
    this.#syncResourceTools(resourceTools);

    if (hasGateway || hasSkills)
      this.registrar.put(GATEWAY.name, String(hasSkills), () =>
        defineGatewayTool(this.#runtime, hasSkills),
      );
    else this.registrar.withdraw(GATEWAY.name);

    this.registrar.flush();
  }

  /** Withdraws the tools that are gone, and remembers the old version of each tool that changed. */
  #retireOldTools(before: Map<string, RegisteredTools>): void {
    const changed = [...before].filter(
      ([name, previous]) => this.#registered.get(name) !== previous,
    );
    if (changed.length === 0) return;

    const current = new Map(this.#tools().map(({ name, tool }) => [name, tool]));

    for (const old of changed.flatMap(([, { tools }]) => tools)) {
      if (!current.has(old.name)) this.registrar.withdraw(old.name);
      if (current.get(old.name)?.fingerprint !== old.tool.fingerprint)
        this.calls.rememberOldVersion(old);
    }
  }

  #syncResourceTools(exposure: PiTool["exposure"]): void {
    for (const tool of RESOURCE_TOOLS) {
      if (exposure)
        this.registrar.put(tool.name, exposure, () =>
          defineResourceTool(this.#runtime, tool, exposure),
        );
      else this.registrar.withdraw(tool.name);
    }
  }

  #register(
    { server, tools }: ServerOffer,
    previous: RegisteredTools | undefined,
  ): RegisteredTools {
    const namespace = createPiNamespace(server);
    const namespaceSignature = fingerprint(namespace);
    if (previous?.tools === tools && previous.namespace === namespaceSignature) return previous;

    for (const named of tools) {
      const exposure = toPiExposure(named);
      const signature = `${server.name} ${named.tool.fingerprint} ${exposure} ${namespaceSignature}`;
      this.registrar.put(named.name, signature, () =>
        defineServerTool(this.#runtime, named, { namespace, exposure }),
      );
    }

    return { tools, namespace: namespaceSignature };
  }

  #tools(servers: string[] = [...this.#registered.keys()]): NamedTool[] {
    return servers.flatMap((server) => this.#registered.get(server)?.tools ?? []);
  }

  /** Resolves once Pi has these servers' tools, or `signal` aborts. */
  waitForRegistration(servers: string[], signal?: AbortSignal): Promise<void> {
    return this.registrar.waitUntilRegistered(
      this.#tools(servers).map(({ name }) => name),
      signal,
    );
  }

  /** The tools of these servers that the model may call. Only Pi knows which ones `--tools` and `--exclude-tools` allow. */
  async reachable(servers: string[], signal?: AbortSignal): Promise<NamedTool[]> {
    await this.waitForRegistration(servers, signal);
    signal?.throwIfAborted();

    const allowed = new Set(
      this.#pi.getAllTools().flatMap(({ name, exposure }) => (exposure === "hidden" ? [] : name)),
    );

    return this.#tools(servers).filter(({ name }) => allowed.has(name));
  }

  createHooks(): HostCallHooks {
    const findPiName = async (server: string, tool: string): Promise<string | undefined> =>
      (await this.reachable([server])).find((named) => named.tool.name === tool)?.name;

    return {
      excludesTool: async (server, tool) => (await findPiName(server, tool)) === undefined,
      runWithHooks: async (server, tool, args, send) =>
        this.calls.sendThroughHooks((await findPiName(server, tool)) ?? "", args, send),
    };
  }

  /** A fresh copy of each tool's `_meta`, by Pi's name for the tool. */
  copyToolMetadata(): Record<string, JsonObject> {
    return Object.fromEntries(
      this.#tools().flatMap(({ name, tool }) =>
        tool._meta ? [[name, structuredClone(tool._meta)]] : [],
      ),
    );
  }
}
