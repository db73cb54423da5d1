import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isActive } from "../../config/server.ts";
import type { ServerRequester, UserChannel } from "../../runtime/interfaces.ts";
import type { Prompt } from "../../shared/catalog.ts";
import { ToolNames } from "../../shared/naming.ts";
import { getErrorMessage } from "../../shared/problem.ts";
import { firstLine, shorten, toPrintable } from "../../shared/text.ts";
import { notify } from "./notify.ts";

/** Registers each server's prompts as `/mcp__server__prompt` commands. Cached prompts count too. */
export class PromptCommands {
  readonly #pi: ExtensionAPI;
  readonly #manager: () => ServerRequester & UserChannel;
  readonly #names = new ToolNames();
  readonly #registeredLists = new WeakSet<Prompt[]>();

  constructor(pi: ExtensionAPI, manager: () => ServerRequester & UserChannel) {
    this.#pi = pi;
    this.#manager = manager;
  }

  sync(context?: ExtensionContext): void {
    let hasNewCommands = false;

    for (const { name: server, catalog } of this.#manager().servers().filter(isActive)) {
      if (!catalog?.prompts.length || this.#registeredLists.has(catalog.prompts)) continue;
      this.#registeredLists.add(catalog.prompts);

      const names = this.#names.assign(
        server,
        catalog.prompts.map(({ name }) => name),
      );
      for (const [index, prompt] of catalog.prompts.entries())
        this.#register(names[index] as string, server, prompt);
      hasNewCommands = true;
    }

    // Pi builds its list of commands to complete only once. Adding a provider, even one that changes nothing, makes
    // Pi build the list again.
    if (hasNewCommands && context?.mode === "tui")
      context.ui.addAutocompleteProvider((provider) => provider);
  }

  #register(command: string, server: string, prompt: Prompt): void {
    const usage = prompt.arguments.map(({ name, required }) =>
      required ? `<${name}>` : `[${name}]`,
    );
    const loadRunner = () => import("./run-prompt.ts");

    this.#pi.registerCommand(command, {
      description: shorten(toPrintable([...usage, firstLine(prompt.description)].join(" ")), 200),
      getArgumentCompletions: (typed) =>
        loadRunner()
          .then(({ completePrompt }) => completePrompt(this.#manager(), server, prompt, typed))
          .catch(() => null),
      handler: (typed, context) =>
        loadRunner()
          .then(({ runPrompt }) =>
            runPrompt(this.#pi, context, this.#manager(), server, prompt, typed),
          )
          .catch((error: unknown) => notify(context, getErrorMessage(error), "error")),
    });
  }
}
