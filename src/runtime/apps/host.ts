import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { getAppUri, type Tool, type ToolResult } from "../../shared/catalog.ts";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import type { ServerRequester, ToolCalling, UserChannel } from "../interfaces.ts";
import { fetchAllResources, readResource } from "../tools/resources.ts";
import { buildAppPolicy, buildHostPolicy } from "./content-security.ts";
import { AppRequests } from "./requests.ts";
import { openSite, type Reply, type Site } from "./site.ts";

/** Opening one more closes the oldest. */
const MAX_OPEN_APPS = 10;
/** A script that calls a tool in a loop must not fill the browser with tabs. */
const TAB_LIMIT = { tabs: 3, ms: 5000 };

// Nothing from a server goes into this markup: the script fetches it, and sets it as text.
const PAGE = `<!doctype html><meta charset="utf-8"><title>MCP App</title>
<style>
  :root { color-scheme: light dark; font: 14px system-ui }
  body { margin: 0; height: 100vh; display: flex; flex-direction: column }
  header { padding: 8px 12px; border-bottom: 1px solid gray; display: flex; justify-content: space-between }
  iframe { flex: 1; border: 0 }
</style>
<header><b id="title"></b><span id="status" role="status"></span></header>
<script type="module" src="page.js"></script>`;

export interface AppCall {
  server: string;
  tool: Tool;
  args: JsonObject;
  result: Promise<ToolResult>;
}

interface AppResource {
  html: string;
  csp: JsonObject;
  permissions: unknown;
}

interface PageContext {
  call: AppCall;
  app: Site;
  requests: AppRequests;
  permissions: unknown;
  /** Whether the host has a conversation that the app can write to. */
  canMessage: boolean;
}

/**
 * Serves MCP Apps to the browser. Each app and the page around it get a loopback origin of their
 * own.
 */
export class AppHost {
  readonly #manager: ToolCalling & ServerRequester & UserChannel;
  readonly #openApps: Site[][] = [];
  #openingTimes: number[] = [];

  constructor(manager: ToolCalling & ServerRequester & UserChannel) {
    this.#manager = manager;
    manager.closing.addEventListener("abort", () => this.#closeOldest(0));
  }

  #closeOldest(keep: number): void {
    const excess = Math.max(0, this.#openApps.length - keep);
    for (const site of this.#openApps.splice(0, excess).flat()) site.close();
  }

  /**
   * Opens the tool's app in the browser, and returns its address. Undefined if too many just
   * opened.
   */
  async open(call: AppCall, signal: AbortSignal | undefined): Promise<string | undefined> {
    if (!this.#countOpening()) return undefined;

    const manager = this.#manager;
    const { html, csp, permissions } = await this.#readApp(call, signal);
    const requests = new AppRequests(manager, call.server);
    const canMessage = manager.host.sendMessage !== undefined;

    const app: Site = await openSite(async (path) => {
      if (path !== "") return undefined;
      return { type: "text/html", body: html, policy: buildAppPolicy(csp, page.origin) };
    });

    const page: Site = await openSite((path, request) =>
      servePage(path, request, { call, app, requests, permissions, canMessage }),
    );

    this.#openApps.push([app, page]);
    this.#closeOldest(manager.closing.aborted ? 0 : MAX_OPEN_APPS);
    await manager.openUrl(page.url);

    return page.url;
  }

  /**
   * Returns false when this opening is over the limit. It still counts, so a loop stays blocked.
   */
  #countOpening(): boolean {
    const now = Date.now();
    const recent = this.#openingTimes.filter((time) => now - time < TAB_LIMIT.ms);

    this.#openingTimes = [...recent.slice(-TAB_LIMIT.tabs), now];

    return this.#openingTimes.length <= TAB_LIMIT.tabs;
  }

  async #readApp({ server, tool }: AppCall, signal: AbortSignal | undefined): Promise<AppResource> {
    const uri = getAppUri(tool) ?? "";
    const [resource] = await readResource(this.#manager, server, uri, signal);
    if (!resource || !String(resource.mimeType).startsWith("text/html"))
      throw new Error("its resource is not HTML");

    // An app declares what it needs on its resource, or else on its entry in the list of resources.
    let declared = objectOr(resource._meta).ui;
    if (declared == null) {
      const listed = await fetchAllResources(this.#manager, server, "resources", signal).catch(
        () => [],
      );
      declared = objectOr(listed.find((entry) => entry.uri === uri)?._meta).ui;
    }

    const html = stringOr(resource.text) ?? Buffer.from(String(resource.blob), "base64").toString();
    const { csp, permissions } = objectOr(declared);

    return { html, csp: objectOr(csp), permissions };
  }
}

const toJsonReply = (value: unknown): Reply => ({
  type: "application/json",
  body: JSON.stringify(value),
});

/** Serves the page around an app, and the endpoints that its script (`page.ts`) calls. */
async function servePage(
  path: string,
  request: IncomingMessage,
  { call, app, requests, permissions, canMessage }: PageContext,
): Promise<Reply | undefined> {
  if (path === "") return { type: "text/html", body: PAGE, policy: buildHostPolicy(app.origin) };

  if (path === "page.js") {
    const script = await readFile(new URL("./app-page.js", import.meta.url), "utf8");
    return { type: "text/javascript", body: script };
  }

  if (path === "setup") {
    const { server, args } = call;
    const { name, description, inputSchema } = call.tool;
    const tool = { name, description, inputSchema };

    return toJsonReply({ server, tool, args, permissions, canMessage, appUrl: app.url });
  }

  if (path === "result") {
    const outcome = await call.result.then(
      (value) => ({ value }),
      (error: unknown) => ({ reason: getErrorMessage(error) }),
    );

    return toJsonReply(outcome);
  }

  if (path === "request" && request.method === "POST") {
    const { method, params } = await readBody(request);
    return toJsonReply(await requests.answer(String(method), objectOr(params)));
  }

  return undefined;
}

async function readBody(request: IncomingMessage): Promise<JsonObject> {
  const length = Number(request.headers["content-length"]);
  if (Number.isNaN(length) || length > LIMITS.messageBytes)
    throw new Error("The request is too large");

  return objectOr(await json(request));
}
