// MCP Apps, for a client that shows them.
//
// An app calls its server's tools by their own names, so those are listed once more, for apps only.
// To the client all our servers are one. So every other tool is marked as the model's, or any app could call it.
import { type ActiveServer, toServerTools } from "../../config/server.ts";
import { createDecider } from "../../policy/decide.ts";
import { APPS_EXTENSION } from "../../runtime/client-features/client-features.ts";
import type { ServerLookup } from "../../runtime/interfaces.ts";
import type { NamedTool } from "../../runtime/tools/offer.ts";
import { getAppUri } from "../../shared/catalog.ts";
import { type JsonObject, objectOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { declareTool } from "./declarations.ts";
import type { Client } from "./exchange.ts";

export type AppTool = Pick<NamedTool, "name" | "server" | "tool">;

/** `appUri` is the address under which the client reads the tool's app. */
export function markAudience(
  declaration: JsonObject,
  audience: "model" | "app",
  appUri?: string,
): JsonObject {
  const meta = objectOr(declaration._meta);
  const ui = { ...objectOr(meta.ui), visibility: [audience], resourceUri: appUri };

  // Early apps have their address under this other key.
  const olderKey = meta["ui/resourceUri"] === undefined ? {} : { "ui/resourceUri": appUri };

  return { ...declaration, _meta: { ...meta, ...olderKey, ui } };
}

export class ServedApps {
  readonly #manager: ServerLookup;
  /** The servers whose apps a client has been given. */
  readonly #opened = new Set<string>();

  constructor(manager: ServerLookup) {
    this.#manager = manager;
  }

  areShownBy({ capabilities }: Client): boolean {
    const { settings } = this.#manager.store.getState();

    return settings.apps !== false && APPS_EXTENSION in objectOr(capabilities.extensions);
  }

  markOpened(server: string): void {
    this.#opened.add(server);
  }

  /** What the apps of these direct tools may call. */
  listTools(direct: NamedTool[]): AppTool[] {
    const servers = new Set(
      direct.filter(({ tool }) => getAppUri(tool)).map(({ server }) => server),
    );

    return [...servers].flatMap((name) => {
      const server = this.#manager.server(name) as ActiveServer;
      const decide = createDecider(server.config.policy, toServerTools(server), "app");

      return (server.catalog?.tools ?? [])
        .filter((tool) => decide(tool).access !== "refuse")
        .map((tool) => ({ name: tool.name, server: name, tool }));
    });
  }

  /** `takenNames` are those of the model's tools. */
  declareTools(direct: NamedTool[], takenNames: Set<unknown>): JsonObject[] {
    const byName = new Map(
      this.listTools(direct)
        .toReversed()
        .map((each) => [each.name, each]),
    );

    return [...byName.values()].toReversed().flatMap((appTool) => {
      const declaration = takenNames.has(appTool.name) ? undefined : declareTool(appTool);

      return declaration ? [markAudience(declaration, "app")] : [];
    });
  }

  /** A client doesn't say which app calls. So if several servers have apps, the tool must be that of one whose app is open. */
  findTool(direct: NamedTool[], name: string): AppTool | undefined {
    const all = this.listTools(direct);
    const named = all.filter((appTool) => appTool.name === name);
    if (named.length === 0 || all.every(({ server }) => server === all[0]?.server)) return named[0];

    const [match, ...others] = named.filter(({ server }) => this.#opened.has(server));
    if (match && others.length === 0) return match;

    throw new Failure(
      `It is not clear which server's app calls ${name}, so it was not run`,
      match ? "Add the app's server directly to the client." : "Open the app again.",
    );
  }
}
