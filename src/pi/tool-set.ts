import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Manager } from "../manager/manager.ts";
import { possibleExposures, serverExposure, UNDECLARABLE } from "../model/exposure.ts";
import { fingerprint, type JsonObject } from "../model/json.ts";
import { ToolNames } from "../model/naming.ts";
import type { Exposure } from "../model/schema.ts";
import { type ActiveServer, isActive } from "../model/server.ts";
import { type ToolRow, toolRows } from "../store/tools.ts";
import type { Reachable } from "../tools/gateway.ts";
import { GATEWAY } from "../tools/gateway-declaration.ts";
import { RESOURCE_TOOLS } from "../tools/resource-tools.ts";
import { resourceServers } from "../tools/resources.ts";
import {
  gatewayTool,
  namespaceFor,
  type Owner,
  piExposure,
  resourceTool,
  serverTool,
} from "./definitions.ts";
import type { Kit } from "./kit.ts";
import { Registrar } from "./registrar.ts";

interface Offered {
  rows: ToolRow[];
  namespace: string;
  tools: Reachable[];
  exposures: Set<Exposure>;
}

/** Keeps the tools that Pi has in step with the store. */
export class ToolSet {
  readonly registrar: Registrar;
  readonly #pi: ExtensionAPI;
  readonly #owner: Owner;
  readonly #names = new ToolNames();
  #offered = new Map<string, Offered>();

  constructor(pi: ExtensionAPI, kit: Kit, manager: () => Manager) {
    this.#pi = pi;
    this.registrar = new Registrar(pi);
    this.#owner = { kit, manager, reachable: () => this.reachable() };
  }

  sync(): void {
    const { registrar } = this;
    const manager = this.#owner.manager();
    const before = this.#offered;
    this.#offered = new Map(
      manager
        .servers()
        .filter(isActive)
        .map((server) => [server.name, this.#offer(server, before.get(server.name))]),
    );
    const stale = [...before].filter(([name, offered]) => this.#offered.get(name) !== offered);
    const current = new Set(stale.length > 0 ? this.#tools().map(({ name }) => name) : []);
    for (const { name } of stale.flatMap(([, { tools }]) => tools))
      if (!current.has(name)) registrar.withdraw(name);

    const withResources = resourceServers(manager).map(({ config }) => serverExposure(config));
    const widest = withResources.includes("direct") ? "direct" : withResources[0] && "deferred";
    for (const tool of RESOURCE_TOOLS) {
      if (widest) registrar.put(tool.name, widest, () => resourceTool(this.#owner, tool, widest));
      else registrar.withdraw(tool.name);
    }
    const hasIndirect = this.exposures().has("codemode") || this.exposures().has("deferred");
    if (hasIndirect && !manager.store.getState().settings.disableProxyTool)
      registrar.put(GATEWAY.name, "on", () => gatewayTool(this.#owner));
    else registrar.withdraw(GATEWAY.name);
    registrar.flush();
  }

  #offer(server: ActiveServer, known: Offered | undefined): Offered {
    const rows = toolRows(server);
    const namespace = namespaceFor(server);
    const namespaceSignature = fingerprint(namespace);
    if (server.catalog && known?.rows === rows && known.namespace === namespaceSignature)
      return known;
    const names = this.#names.assign(
      server.name,
      rows.map(({ tool }) => tool.name),
    );
    const tools = rows.map((row, at) => {
      const name = names[at] as string;
      const exposure = piExposure(row.exposure, row.because === UNDECLARABLE);
      const signature = `${server.name} ${row.tool.fingerprint} ${exposure} ${namespaceSignature}`;
      this.registrar.put(name, signature, () =>
        serverTool(this.#owner, name, row, { namespace, exposure }),
      );
      return { name, server: server.name, tool: row.tool };
    });
    const exposures = possibleExposures(server.config).union(
      new Set(rows.map(({ exposure }) => exposure)),
    );
    return { rows, namespace: namespaceSignature, tools, exposures };
  }

  /** The exposures that the enabled servers' tools have, or may have once they are listed. */
  exposures(): Set<Exposure> {
    return new Set([...this.#offered.values()].flatMap(({ exposures }) => [...exposures]));
  }

  #tools(): Reachable[] {
    return [...this.#offered.values()].flatMap(({ tools }) => tools);
  }

  /** Asks Pi, since `--tools` and `--exclude-tools` are its to apply. */
  async reachable(): Promise<Reachable[]> {
    await this.registrar.settled();
    const allowed = new Set(
      this.#pi.getAllTools().flatMap(({ name, exposure }) => (exposure === "hidden" ? [] : name)),
    );
    return this.#tools().filter(({ name }) => allowed.has(name));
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
