import type { ActiveServer } from "../../config/server.ts";
import { getStateProblem } from "../../config/state.ts";
import { listPossibleExposures } from "../../policy/exposure.ts";
import type { ServerStarter } from "../../runtime/interfaces.ts";
import { getToolRows } from "../../runtime/store/tools.ts";
import {
  buildOffer,
  listServersVisibleToModel,
  type NamedTool,
} from "../../runtime/tools/offer.ts";
import { getAppUri, requiresUserInteraction } from "../../shared/catalog.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { markAudience, ServedApps } from "./apps.ts";
import {
  createPlaceholderTool,
  declareTool,
  GATEWAY_TOOLS,
  type PlaceholderTool,
} from "./declarations.ts";
import type { Client } from "./exchange.ts";
import { buildInstructions, declareInstructionsTool } from "./instructions.ts";
import { ServedNames } from "./names.ts";
import type { ServedResources } from "./resources.ts";

/** How long we may delay a client's first list of tools. Codex and Claude Code wait briefly, and others 30 s or more. */
const LIST_TIMEOUTS_MS: [client: RegExp, ms: number][] = [
  [/codex/i, 500],
  [/claude/i, 1500],
  [/^/, 10_000],
];

export const getListTimeout = (client: string = ""): number =>
  LIST_TIMEOUTS_MS.find(([name]) => name.test(client))?.[1] ?? 0;

export interface ToolOptions {
  /** Every tool is declared, and there is no gateway. */
  isAllDirect: boolean;
  /** Several clients may connect, as with `--http`. */
  isShared: boolean;
  /** The value of `--client`. */
  clientId?: string | undefined;
}

/** The tools and the instructions that a client sees. */
export class ServedTools {
  readonly apps: ServedApps;
  readonly #manager: ServerStarter;
  readonly #resources: ServedResources;
  readonly #options: ToolOptions;
  readonly #names = new ServedNames();
  #cache: { servers: unknown; tools: Map<string, NamedTool> } | undefined;
  /** The servers' instructions that the last client got when it connected. */
  #quotedInstructions = new Set<string | undefined>();

  constructor(manager: ServerStarter, resources: ServedResources, options: ToolOptions) {
    this.apps = new ServedApps(manager);
    this.#manager = manager;
    this.#resources = resources;
    this.#options = options;
  }

  /** The tools that aren't hidden. The result is cached until the servers change. */
  getToolsByName(): Map<string, NamedTool> {
    const state = this.#manager.store.getState();
    if (this.#cache?.servers !== state.servers) {
      const all = buildOffer(state, this.#names).servers.flatMap(({ tools }) => tools);
      const visible = all.filter(({ exposure }) => exposure !== "hidden");
      this.#cache = {
        servers: state.servers,
        tools: new Map(visible.map((tool) => [tool.name, tool])),
      };
    }
    return this.#cache.tools;
  }

  listReachableTools(): NamedTool[] {
    return [...this.getToolsByName().values()];
  }

  /** A client can ask its user about a tool only if it sees that tool. */
  #isDeclared = ({ exposure, tool }: Pick<NamedTool, "exposure" | "tool">): boolean => {
    if (exposure === "hidden") return false;

    return exposure === "direct" || this.#options.isAllDirect || requiresUserInteraction(tool);
  };

  #mayHaveDirectTools = ({ config }: ActiveServer): boolean =>
    this.#options.isAllDirect || listPossibleExposures(config.policy).has("direct");

  listDirectTools(): NamedTool[] {
    return this.listReachableTools().filter(this.#isDeclared);
  }

  #hasDirectTools = (server: ActiveServer): boolean =>
    this.#options.isAllDirect || getToolRows(server).some(this.#isDeclared);

  instructions(): string {
    const { text, quoted } = buildInstructions(
      this.#manager.store.getState(),
      this.#hasDirectTools,
    );

    this.#quotedInstructions = quoted;

    return text;
  }

  /** The servers with direct tools whose instructions the model must fetch. */
  listUnquotedServers(): ActiveServer[] {
    return listServersVisibleToModel(this.#manager.store.getState())
      .filter(
        ({ catalog }) =>
          catalog?.instructions && !this.#quotedInstructions.has(catalog.instructions),
      )
      .filter(this.#hasDirectTools);
  }

  /** The gateway is declared whenever a tool might need it, because some clients never fetch the list again. */
  #chooseDeclaredTools(): { direct: NamedTool[]; hasGateway: boolean } {
    const tools = this.listReachableTools();
    const direct = tools.filter(this.#isDeclared);
    const isAllKnown = listServersVisibleToModel(this.#manager.store.getState()).every(
      ({ catalog }) => catalog,
    );
    const isComplete = isAllKnown && direct.length > 0 && direct.length === tools.length;

    return { direct, hasGateway: !isComplete && !this.#options.isAllDirect };
  }

  #listOwnTools(hasGateway: boolean): PlaceholderTool[] {
    const unquoted = this.listUnquotedServers();

    return [
      ...(hasGateway ? GATEWAY_TOOLS : this.#listPlaceholders()),
      ...(unquoted.length > 0 ? [declareInstructionsTool(unquoted)] : []),
    ];
  }

  /** A text that changes whenever the list of tools does. */
  signature(): string {
    const { direct, hasGateway } = this.#chooseDeclaredTools();

    return [
      ...[...direct, ...this.apps.listTools(direct)].map(
        ({ name, tool }) => name + tool.fingerprint,
      ),
      ...this.#listOwnTools(hasGateway).map(({ name }) => name),
    ].join();
  }

  #declareForModel(named: NamedTool, showsApps: boolean): JsonObject | undefined {
    const declaration = declareTool(named);
    if (!declaration || !showsApps) return declaration;

    const uri = getAppUri(named.tool);

    return markAudience(
      declaration,
      "model",
      uri && this.#resources.toClientUri({ server: named.server, uri }),
    );
  }

  async list(client: Client): Promise<JsonObject[]> {
    const unlisted = listServersVisibleToModel(this.#manager.store.getState())
      .filter(({ catalog, state }) => !catalog && ["idle", "connecting"].includes(state.kind))
      .filter(this.#mayHaveDirectTools);
    if (unlisted.length > 0)
      await this.#manager.connectAll(unlisted, AbortSignal.timeout(getListTimeout(client.name)));

    const { direct, hasGateway } = this.#chooseDeclaredTools();
    const showsApps = this.apps.areShownBy(client);
    const declared = direct
      .map((named) => this.#declareForModel(named, showsApps))
      .filter(isObject);
    const ownTools = this.#listOwnTools(hasGateway);
    if (!showsApps) return [...declared, ...ownTools];

    const forModel = [...declared, ...ownTools.map((tool) => markAudience(tool, "model"))];

    return [
      ...forModel,
      ...this.apps.declareTools(direct, new Set(forModel.map(({ name }) => name))),
    ];
  }

  /** Without the gateway, only a placeholder tool can tell the model that a server needs a key or a sign-in. */
  #listPlaceholders(): PlaceholderTool[] {
    const lackingInputs = this.#manager.servers().filter(({ state }) => "missing" in state);

    return [...listServersVisibleToModel(this.#manager.store.getState()), ...lackingInputs].flatMap(
      ({ name, state, catalog }) => {
        const problem = catalog ? undefined : getStateProblem(state);
        if (!problem) return [];
        if (!problem.unsetVariable && state.kind !== "needs-auth") return [];

        const [toolName] = this.#names.assign(name, ["unavailable"]);

        return createPlaceholderTool(toolName as string, problem);
      },
    );
  }
}
