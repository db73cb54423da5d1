import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { appUriOf, type Tool, type ToolResult } from "../../shared/catalog.ts";
import { type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { LIMITS } from "../../shared/limits.ts";
import { messageOf } from "../../shared/problem.ts";
import type { Calling, Requests, User } from "../interfaces.ts";
import { allResources, readResource } from "../tools/resources.ts";
import { appPolicy, hostPolicy } from "./policy.ts";
import { AppRequests } from "./requests.ts";
import { openSite, type Reply, type Site } from "./site.ts";

/** Opening one more closes the oldest. */
const MOST_APPS = 10;
/** A script that calls a tool in a loop must not fill the browser with tabs. */
const BURST = { tabs: 3, ms: 5000 };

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

export interface Showing {
  server: string;
  tool: Tool;
  args: JsonObject;
  result: Promise<ToolResult>;
}

/** Serves MCP Apps to the browser. Each app and the page around it get a loopback origin of their own. */
export class AppHost {
  readonly #manager: Calling & Requests & User;
  readonly #open: Site[][] = [];
  #recent: number[] = [];

  constructor(manager: Calling & Requests & User) {
    this.#manager = manager;
    manager.closing.addEventListener("abort", () => this.#trim(0));
  }

  #trim(keep: number): void {
    for (const site of this.#open.splice(0, Math.max(0, this.#open.length - keep)).flat())
      site.close();
  }

  /** Opens the tool's app in the browser, and returns its address. Undefined when too many have just opened. */
  async open(
    { server, tool, args, result }: Showing,
    signal: AbortSignal | undefined,
  ): Promise<string | undefined> {
    const manager = this.#manager;
    this.#recent = [
      ...this.#recent.filter((at) => Date.now() - at < BURST.ms).slice(-BURST.tabs),
      Date.now(),
    ];
    if (this.#recent.length > BURST.tabs) return undefined;
    const uri = appUriOf(tool) ?? "";
    const [resource] = await readResource(manager, server, uri, signal);
    if (!resource || !String(resource.mimeType).startsWith("text/html"))
      throw new Error("its resource is not HTML");
    const html = stringOr(resource.text) ?? Buffer.from(String(resource.blob), "base64").toString();
    // An app may declare what it needs on its entry in the list of resources instead.
    const listed = async (): Promise<JsonObject | undefined> =>
      (await allResources(manager, server, "resources", signal).catch(() => [])).find(
        (each) => each.uri === uri,
      );
    const { csp, permissions } = objectOr(
      objectOr(resource._meta).ui ?? objectOr((await listed())?._meta).ui,
    );
    const requests = new AppRequests(manager, server);
    const asJson = (value: unknown): Reply => ({
      type: "application/json",
      body: JSON.stringify(value),
    });

    const app: Site = await openSite(async (path) =>
      path === ""
        ? { type: "text/html", body: html, policy: appPolicy(objectOr(csp), page.origin) }
        : undefined,
    );
    const page: Site = await openSite(async (path, request) => {
      if (path === "") return { type: "text/html", body: PAGE, policy: hostPolicy(app.origin) };
      if (path === "page.js")
        return {
          type: "text/javascript",
          body: await readFile(new URL("./app-page.js", import.meta.url), "utf8"),
        };
      if (path === "setup") {
        const { name, description, inputSchema } = tool;
        const canMessage = manager.host.sendMessage !== undefined;
        return asJson({
          server,
          tool: { name, description, inputSchema },
          args,
          permissions,
          canMessage,
          appUrl: app.url,
        });
      }
      if (path === "result")
        return asJson(
          await result.then(
            (value) => ({ value }),
            (error: unknown) => ({ reason: messageOf(error) }),
          ),
        );
      if (path !== "request" || request.method !== "POST") return undefined;
      const { method, params } = await readBody(request);
      return asJson(await requests.answer(String(method), objectOr(params)));
    });
    this.#open.push([app, page]);
    this.#trim(manager.closing.aborted ? 0 : MOST_APPS);
    await manager.openUrl(page.url);
    return page.url;
  }
}

async function readBody(request: IncomingMessage): Promise<JsonObject> {
  if (!(Number(request.headers["content-length"]) <= LIMITS.messageBytes))
    throw new Error("The request is too large");
  return objectOr(await json(request));
}
