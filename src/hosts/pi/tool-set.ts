import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Exposure } from "../../policy/types.ts";
import type { Hooks } from "../../runtime/host.ts";
import type { Calling, Requests, User } from "../../runtime/interfaces.ts";
import { GATEWAY } from "../../runtime/tools/gateway-declaration.ts";
import { type NamedTool, offerOf, type ServerOffer } from "../../runtime/tools/offer.ts";
import { RESOURCE_TOOLS } from "../../runtime/tools/resource-tools.ts";
import { fingerprint, type JsonObject } from "../../shared/json.ts";
import { ToolNames } from "../../shared/naming.ts";
import {
  gatewayTool,
  namespaceFor,
  type Owner,
  piExposure,
  resourceTool,
  serverTool,
} from "./definitions.ts";
import { ModelCalls } from "./model-calls.ts";
import type { PiModules } from "./modules.ts";
import { Registrar } from "./registrar.ts";

interface RegisteredTools {
  tools: NamedTool[];
  /** A fingerprint of the server's namespace. */
  namespace: string;
}

/** Keeps the tools that Pi has in step with what is offered. */
export class ToolSet {
  readonly registrar: Registrar;
  readonly calls: ModelCalls;
  /** The exposures that the enabled servers' tools have, or may have once they are listed. */
  exposures = new Set<Exposure>();
  readonly #pi: ExtensionAPI;
  readonly #owner: Owner;
  readonly #names = new ToolNames();
  #registered = new Map<string, RegisteredTools>();

  constructor(pi: ExtensionAPI, modules: PiModules, manager: () => Calling & Requests & User) {
    this.#pi = pi;
    this.registrar = new Registrar(pi);
    this.calls = new ModelCalls(manager);
    this.#owner = {
      modules,
      manager,
      calls: this.calls,
      reachable: (...wanted) => this.reachable(...wanted),
    };
  }

  sync(): void {
    const { registrar } = this;
    const { servers, exposures, resourceTools, hasGateway } = offerOf(
      this.#owner.manager().store.getState(),
      this.#names,
    );
    const before = this.#registered;
    this.exposures = exposures;
    this.#registered = new Map(
      servers.map((offer) => [
        offer.server.name,
        this.#register(offer, before.get(offer.server.name)),
      ]),
    );
    const stale = [...before].filter(([name, known]) => this.#registered.get(name) !== known);
    const current = new Map(
      stale.length > 0 ? this.#tools().map(({ name, tool }) => [name, tool]) : [],
    );
    for (const old of stale.flatMap(([, { tools }]) => tools)) {
      if (!current.has(old.name)) registrar.withdraw(old.name);
      if (current.get(old.name)?.fingerprint !== old.tool.fingerprint) this.calls.supersede(old);
    }

    for (const tool of RESOURCE_TOOLS) {
      if (resourceTools)
        registrar.put(tool.name, resourceTools, () =>
          resourceTool(this.#owner, tool, resourceTools),
        );
      else registrar.withdraw(tool.name);
    }
    if (hasGateway) registrar.put(GATEWAY.name, "on", () => gatewayTool(this.#owner));
    else registrar.withdraw(GATEWAY.name);
    registrar.flush();
  }

  #register({ server, tools }: ServerOffer, known: RegisteredTools | undefined): RegisteredTools {
    const namespace = namespaceFor(server);
    const namespaceSignature = fingerprint(namespace);
    if (known?.tools === tools && known.namespace === namespaceSignature) return known;
    for (const named of tools) {
      const exposure = piExposure(named);
      const signature = `${server.name} ${named.tool.fingerprint} ${exposure} ${namespaceSignature}`;
      this.registrar.put(named.name, signature, () =>
        serverTool(this.#owner, named, { namespace, exposure }),
      );
    }
    return { tools, namespace: namespaceSignature };
  }

  #tools(servers: string[] = [...this.#registered.keys()]): NamedTool[] {
    return servers.flatMap((server) => this.#registered.get(server)?.tools ?? []);
  }

  /** Resolves once Pi has these servers' tools, or `signal` aborts. */
  settled(servers: string[], signal?: AbortSignal): Promise<void> {
    return this.registrar.settled(
      this.#tools(servers).map(({ name }) => name),
      signal,
    );
  }

  /** Asks Pi, since `--tools` and `--exclude-tools` are its to apply. */
  async reachable(servers: string[], signal?: AbortSignal): Promise<NamedTool[]> {
    await this.settled(servers, signal);
    signal?.throwIfAborted();
    const allowed = new Set(
      this.#pi.getAllTools().flatMap(({ name, exposure }) => (exposure === "hidden" ? [] : name)),
    );
    return this.#tools(servers).filter(({ name }) => allowed.has(name));
  }

  hooks(): Hooks {
    const nameOf = async (server: string, tool: string): Promise<string | undefined> =>
      (await this.reachable([server])).find((each) => each.tool.name === tool)?.name;
    return {
      excludes: async (server, tool) => (await nameOf(server, tool)) === undefined,
      around: async (server, tool, args, send) =>
        this.calls.aroundHooks((await nameOf(server, tool)) ?? "", args, send),
    };
  }

  /** A fresh copy of each tool's `_meta`, by Pi's name for the tool. */
  meta(): Record<string, JsonObject> {
    return Object.fromEntries(
      this.#tools().flatMap(({ name, tool }) =>
        tool._meta ? [[name, structuredClone(tool._meta)]] : [],
      ),
    );
  }
}
