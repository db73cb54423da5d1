import { formatArgumentLines } from "../../shared/argument-lines.ts";
import { getToolEffect, isVisibleTo, type Tool, type ToolResult } from "../../shared/catalog.ts";
import { createConsentMenu } from "../../shared/dialog.ts";
import { arrayOr, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { escapeControls, type Line, quoteForReview, withTone } from "../../shared/text.ts";
import { isWebUrl } from "../../shared/url.ts";
import type { Call } from "../calls/caller.ts";
import { ToolUnavailable } from "../calls/calls.ts";
import type { ServerRequester, ToolCalling, UserChannel } from "../interfaces.ts";
import { fetchAllResources, readResource } from "../tools/resources.ts";

/**
 * Answers one app's requests. The app can reach only its own server. A tool call, a message or a
 * link needs the user's consent.
 */
export class AppRequests {
  readonly #manager: ToolCalling & ServerRequester & UserChannel;
  readonly #server: string;
  /** What the user has allowed for as long as this app is open. */
  readonly #allowedWhileOpen = new Set<string>();

  constructor(manager: ToolCalling & ServerRequester & UserChannel, server: string) {
    this.#manager = manager;
    this.#server = server;
  }

  async answer(method: string, params: JsonObject): Promise<unknown> {
    if (method === "tools/call")
      return this.#callTool(String(params.name), objectOr(params.arguments));
    if (method === "resources/read")
      return { contents: await readResource(this.#manager, this.#server, String(params.uri)) };
    if (method === "resources/list")
      return { resources: await fetchAllResources(this.#manager, this.#server, "resources") };
    if (method === "ui/message" || method === "ui/update-model-context")
      return this.#sendMessage(params, method === "ui/message");
    if (method === "ui/open-link") return this.#openLink(String(params.url));

    throw new Error(`${method} is not supported`);
  }

  /**
   * The user may grant `permission` while the app is open. Without one, they can only allow this
   * once.
   */
  async #askConsent(
    permission: string | undefined,
    action: string,
    body: Line[],
  ): Promise<boolean> {
    if (permission && this.#allowedWhileOpen.has(permission)) return true;

    const title = `The app of the MCP server "${this.#server}" wants to ${escapeControls(action)}`;
    const question = createConsentMenu(title, body, "Allow once", "Decline");
    if (permission)
      question.options.push({ value: "always", label: "Allow while this app is open" });

    const answer = (await this.#manager.ask?.(question))?.value;
    if (permission && answer === "always") this.#allowedWhileOpen.add(permission);

    return answer === "always" || answer === "yes";
  }

  #confirm({ tool, args }: Call, skipsHooks: boolean): Promise<boolean> {
    const action = `call ${tool.name}`;
    if (!skipsHooks || getToolEffect(tool) === "read-only")
      return this.#askConsent(action, action, formatArgumentLines(args));

    const warning = "Pi can't run its permission hooks for this call, so you are asked each time.";

    return this.#askConsent(undefined, action, [
      ...formatArgumentLines(args),
      "",
      [withTone("warn", warning)],
    ]);
  }

  /** A tool that the model can see gets the checks that the model's call would. */
  async #callTool(name: string, appArgs: JsonObject): Promise<ToolResult> {
    const server = this.#server;
    const { host, calls, ask } = this.#manager;
    const unavailable = new Error(`${name} is not available to this app`);

    const findTool = (): Tool | undefined =>
      this.#manager.server(server).catalog?.tools.find((tool) => tool.name === name);

    if (!findTool()) await this.#manager.refresh(server);

    const seen = findTool();
    if (!seen) throw unavailable;

    const hooks = isVisibleTo("model", seen) ? host.hooks : undefined;
    if (await hooks?.excludesTool(server, name)) throw unavailable;

    const send = (args: JsonObject, skipsHooks: boolean): Promise<ToolResult> =>
      calls
        .call(
          { server, name, args, seen },
          { kind: "app", ask, confirm: (call) => this.#confirm(call, skipsHooks) },
        )
        .catch((error: unknown) => {
          throw error instanceof ToolUnavailable ? unavailable : error;
        });

    const hookedResult = await hooks?.runWithHooks(server, name, appArgs, (args) =>
      send(args, false),
    );

    return hookedResult ?? send(appArgs, hooks !== undefined);
  }

  async #sendMessage(
    { content, structuredContent }: JsonObject,
    wake: boolean,
  ): Promise<JsonObject> {
    const { sendMessage } = this.#manager.host;
    const texts = arrayOr(content).flatMap((block) => stringOr(objectOr(block).text) ?? []);
    if (structuredContent) texts.push(JSON.stringify(structuredContent));

    const text = texts.join("\n");
    if (!sendMessage || !text) return { isError: true };

    const isAllowed = await this.#askConsent(
      "say",
      "add this to the conversation",
      quoteForReview(text),
    );
    if (!isAllowed) return { isError: true };

    sendMessage(this.#server, text, wake);

    return {};
  }

  async #openLink(url: string): Promise<JsonObject> {
    if (!isWebUrl(url)) return { isError: true };

    const { href, origin } = new URL(url);

    const isAllowed = await this.#askConsent(`open ${origin}`, "open a web page", [
      escapeControls(href),
    ]);

    if (!isAllowed) return { isError: true };

    await this.#manager.openUrl(href);

    return {};
  }
}
