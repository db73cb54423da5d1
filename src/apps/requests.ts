import { callTool, findTool } from "../manager/calls.ts";
import type { Manager } from "../manager/manager.ts";
import { isVisibleTo } from "../model/catalog.ts";
import { consent, type Menu } from "../model/dialog.ts";
import { exposureJudge } from "../model/exposure.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../model/json.ts";
import { isActive } from "../model/server.ts";
import { spelledOut } from "../model/text.ts";
import { isWebUrl } from "../model/url.ts";
import { readResource } from "../tools/resources.ts";

/** Answers what one app asks of its host. It reaches its own server only, and the user is asked first. */
export class AppRequests {
  readonly #manager: Manager;
  readonly #server: string;
  /** What the user has allowed for as long as this app is open. */
  readonly #standing = new Set<string>();

  constructor(manager: Manager, server: string) {
    this.#manager = manager;
    this.#server = server;
  }

  async answer(method: string, params: JsonObject): Promise<unknown> {
    if (method === "tools/call") return this.#call(String(params.name), objectOr(params.arguments));
    if (method === "resources/read")
      return { contents: await readResource(this.#manager, this.#server, String(params.uri)) };
    if (method === "ui/message" || method === "ui/update-model-context")
      return this.#say(params, method === "ui/message");
    if (method === "ui/open-link") return this.#openLink(String(params.url));
    throw new Error(`${method} is not supported`);
  }

  async #allows(permission: string, wish: string, body: string[]): Promise<boolean> {
    if (this.#standing.has(permission)) return true;
    const question: Menu = consent(
      `The app of the MCP server "${this.#server}" wants to ${wish}`,
      body.map(spelledOut),
      "Allow once",
      "Decline",
    );
    question.options.push({ value: "always", label: "Allow while this app is open" });
    const answer = (await this.#manager.ask?.(question))?.value;
    if (answer === "always") this.#standing.add(permission);
    return answer === "always" || answer === "yes";
  }

  async #checkReach(name: string): Promise<void> {
    const server = this.#manager.server(this.#server);
    const tool = findTool(this.#manager, this.#server, name);
    // Judged without its `_meta`: being kept from the model doesn't hide a tool from its app, but the user's rules do.
    const isOpen =
      isActive(server) &&
      exposureJudge(server.name, server.config)({ ...tool, _meta: undefined }).exposure !==
        "hidden";
    const isExcluded =
      isVisibleTo("model", tool) && (await this.#manager.host.excludes?.(this.#server, name));
    if (!isOpen || isExcluded || !isVisibleTo("app", tool))
      throw new Error(`${name} is not available to this app`);
  }

  async #call(name: string, args: JsonObject): Promise<unknown> {
    await this.#checkReach(name);
    if (
      !(await this.#allows(
        `call ${name}`,
        `call ${name}`,
        JSON.stringify(args, null, 2).split("\n"),
      ))
    ) {
      throw new Error("The user declined");
    }
    await this.#checkReach(name);
    return callTool(this.#manager, this.#server, name, args);
  }

  async #say({ content, structuredContent }: JsonObject, wake: boolean): Promise<JsonObject> {
    const { sendMessage } = this.#manager.host;
    const texts = arrayOr(content).flatMap((block) => stringOr(objectOr(block).text) ?? []);
    const text = [...texts, ...(structuredContent ? [JSON.stringify(structuredContent)] : [])].join(
      "\n",
    );
    if (
      !sendMessage ||
      !text ||
      !(await this.#allows("say", "add this to the conversation", text.split("\n")))
    )
      return { isError: true };
    sendMessage(this.#server, text, wake);
    return {};
  }

  async #openLink(url: string): Promise<JsonObject> {
    if (!isWebUrl(url)) return { isError: true };
    const { href, origin } = new URL(url);
    if (!(await this.#allows(`open ${origin}`, "open a web page", [href])))
      return { isError: true };
    await this.#manager.openUrl(href);
    return {};
  }
}
